"""The factorisations that GPUs run on large matrices. A CPU runs the same kernels here."""

import numpy as np
import pytest
from array_helpers import change_limits, need, use_kernels_for
from linalg_checks import (
    check_cholesky,
    check_inv,
    check_qr,
    check_slogdet,
    check_solve,
    definite,
    gaussian,
    general,
    regular,
    wide,
)

import clwrap as cl
import clwrap.array as xp
from clwrap.array._dispatch import large_matrices, small_matrices

pytestmark = pytest.mark.slow  # each GPU kernel takes seconds to build on a CPU
DTYPES = ["float32", "float64", "complex64", "complex128"]


@pytest.fixture(autouse=True)
def gpu(queue):
    use_kernels_for("gpu", queue)


@pytest.fixture
def blocked(monkeypatch):
    """Every matrix gets these kernels, however small it is."""
    monkeypatch.setattr(large_matrices, "is_worthwhile", lambda *problem: True)
    monkeypatch.setattr(small_matrices, "suits", lambda *problem, **options: False)


def check_square(n, dtype):
    need(dtype)
    check_solve(regular(n, dtype), 1)
    check_inv(regular(n, dtype))
    check_slogdet(regular(n, dtype))
    check_cholesky(definite(n, dtype))


def test_hard_matrices(blocked):
    """At sizes that need few kernels, since a CPU is slow to build them."""
    check_solve(regular(30, "float32"), 3)
    check_cholesky(definite(30, "float32"))
    check_qr(general(16, 16, "float32"))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 64, 129, 290])
def test_square_matrices(n, dtype, blocked):
    check_square(n, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("m", "n"), [(48, 48), (290, 145), (130, 270), (600, 1), (1, 600)])
def test_qr(m, n, dtype, blocked, monkeypatch):
    need(dtype)
    # For a matrix of ones, the equal terms of a long sum all round the same way.
    monkeypatch.setattr("linalg_checks.MOST_ERROR", 10)
    check_qr(general(m, n, dtype))
    check_qr(general(m, n, dtype), "complete")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("m", "n"), [(2100, 3), (3333, 20)])
def test_qr_of_very_tall_matrices(m, n, dtype, blocked):
    need(dtype)
    check_qr(general(m, n, dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("shape", [(2, 70, 70), (2, 40, 150), (2, 3100, 18), (1, 70_001, 33)])
def test_qr_has_numpys_signs(shape, dtype, blocked):
    a = gaussian(shape, dtype)
    wanted_q, wanted_r = np.linalg.qr(a)
    q, r = xp.linalg.qr(xp.asarray(a))
    # These are tighter than a bound that grows with the number of rows.
    np.testing.assert_allclose(q.read(), wanted_q, atol=1e-4 * abs(wanted_q).max())
    np.testing.assert_allclose(r.read(), wanted_r, atol=1e-5 * abs(wanted_r).max())
    np.testing.assert_array_equal(xp.linalg.qr(xp.asarray(a), "r").read(), r.read())


@pytest.mark.parametrize("m", [40, 2100])
def test_a_triangle_is_its_own_r(m, blocked):
    a = np.triu(gaussian((m, 40), "float32"))
    q, r = xp.linalg.qr(xp.asarray(a))
    np.testing.assert_array_equal(q.read(), np.eye(m, 40))
    np.testing.assert_array_equal(r.read(), a[:40])


@pytest.mark.parametrize("scale", [1e-42, 1e-37, 1e35])
def test_q_is_orthonormal_at_the_ends_of_the_range(scale, blocked):
    a = (gaussian((70, 40), "float64") * scale).astype("float32")
    q = wide(xp.linalg.qr(xp.asarray(a))[0])
    np.testing.assert_allclose(q.T @ q, np.eye(40), atol=1e-5)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(("group", "kibibytes"), [(64, 16), (256, 16), (8, 16)])
def test_small_gpus(group, kibibytes, dtype, queue, blocked):
    change_limits(queue, group=group, local_bytes=kibibytes * 1024 - 256)
    check_square(150, dtype)
    check_qr(general(150, 140, dtype))


def test_any_view_is_taken_and_left_as_it_was(blocked):
    whole = gaussian((3, 90, 140), "float32")
    x = xp.asarray(whole)
    a, b = whole[::-1, 80:10:-2, 1:106:3], whole[0, 5:9, :35].T
    solution = xp.linalg.solve(x[::-1, 80:10:-2, 1:106:3], x[0, 5:9, :35].T)
    np.testing.assert_allclose(a @ solution.read(), np.broadcast_to(b, (3, 35, 4)), atol=1e-3)
    r = xp.linalg.qr(x.mT[:, ::-1, ::2], "r")
    wanted = np.linalg.qr(whole.swapaxes(1, 2)[:, ::-1, ::2], "r")
    np.testing.assert_allclose(r.read(), wanted, atol=1e-4)
    assert solution.flags.c_contiguous and r.flags.c_contiguous
    np.testing.assert_array_equal(x.read(), whole)


@pytest.mark.parametrize("place", [0, 17, 149])
def test_a_failure_names_its_matrix(place, blocked):
    a = np.array([np.eye(150) + 0.001] * 4, "float32")
    a[2, :, place] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[2\] of the stack is singular$"):
        xp.linalg.inv(xp.asarray(a))
    with pytest.raises(
        np.linalg.LinAlgError, match=r"\[2\] of the stack is not positive definite$"
    ):
        xp.linalg.cholesky(xp.asarray(a))
    assert [each == 0 for each in xp.linalg.det(xp.asarray(a)).read()] == [0, 0, 1, 0]


@pytest.mark.parametrize("value", [0, 3, 41, 0.3 + 0.7j])
def test_a_constant_matrix_is_exactly_singular(value, blocked):
    a = xp.full((50, 50), value, dtype="complex64" if value.imag else "float32")
    assert xp.linalg.det(a) == 0
    for function in (xp.linalg.inv, xp.linalg.cholesky):
        with pytest.raises(np.linalg.LinAlgError):
            function(a)


@pytest.mark.parametrize("place", [(0, 0), (40, 3), (49, 49)])
def test_nan_shows_in_its_own_matrix_alone(place, blocked):
    a = np.array([np.eye(50)] * 2, "float32")
    a[(0, *place)] = np.nan
    x = xp.asarray(a)
    for result in (xp.linalg.inv(x), xp.linalg.det(x), xp.linalg.qr(x, "r")):
        assert [np.isnan(each).any() for each in result.read()] == [True, False]
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[0\]"):
        xp.linalg.cholesky(x)


@pytest.mark.filterwarnings("ignore:the trace counts")  # it needs only the names
@pytest.mark.parametrize(
    ("shape", "is_blocked"), [((1, 70, 70), False), ((100, 70, 70), True), ((1, 600, 600), True)]
)
def test_numpy_gets_only_what_it_does_faster(shape, is_blocked):
    a = xp.broadcast_to(xp.eye(shape[1], dtype=xp.float32), shape)
    with cl.trace() as trace:
        xp.linalg.det(a), xp.linalg.cholesky(a), xp.linalg.qr(a)
    names = {command.name.rpartition("_")[0] for command in trace.commands}
    kernels, routines = (
        {"lu_panel", "cholesky_block", "qr_panel"},
        {"numpy_det", "numpy_cholesky", "numpy_qr"},
    )
    assert names & (kernels | routines) == (kernels if is_blocked else routines)


def test_a_fused_function_can_factorise(blocked):
    def factorise(square, tall):
        square, tall = square * 2, tall * 2
        q, r = xp.linalg.qr(tall)
        return q + 1, r + 1, xp.linalg.solve(square, square + 1), xp.linalg.cholesky(square) + 1

    inputs = xp.asarray(definite(30, "float32")[0]), xp.asarray(gaussian((2100, 3), "float32"))
    for fused, plain in zip(xp.fuse(factorise)(*inputs), factorise(*inputs), strict=True):
        np.testing.assert_array_equal(fused.read(), plain.read())
