"""What `linalg` does besides arithmetic: errors, dtypes, routes and costs."""

import pickle

import numpy as np
import pytest
from array_helpers import on_device
from costs import builds, commands
from linalg_checks import gaussian, wide

import clwrap as cl
import clwrap.array as xp
from clwrap.array import linalg

HOST_SIDE = 130  # too long for the small kernels on any device


def identities(*shape):
    return np.broadcast_to(np.eye(shape[-1], dtype="float32"), (*shape, shape[-1])).copy()


@pytest.mark.parametrize("n", [3, pytest.param(HOST_SIDE, marks=pytest.mark.slow)])
def test_an_error_names_the_matrix(n, either_style):
    a = identities(2, 3, n)
    a[1, 0, -1, -1] = a[1, 2, 0, 0] = 0
    x = xp.asarray(a)
    message = r"matrix \[1, 0\] of the stack is singular, and 1 more"
    with pytest.raises(np.linalg.LinAlgError, match=message):
        linalg.inv(x)
    with pytest.raises(linalg.LinAlgError, match=message):
        linalg.solve(x, x)
    with pytest.raises(linalg.LinAlgError, match=r"matrix \[1\] of the stack is not positive"):
        linalg.cholesky(x[1, 1:])
    with pytest.raises(linalg.LinAlgError, match=r"^the matrix is singular$"):
        linalg.solve(x[1, 0], x[0])


@pytest.mark.slow
def test_one_failure_among_very_many_is_found():
    a = identities(5000, 2)
    a[4321] = 1
    with pytest.raises(linalg.LinAlgError, match=r"matrix \[4321\] of the stack is singular$"):
        linalg.inv(xp.asarray(a))


@pytest.mark.parametrize("dtype", ["float32", pytest.param("complex64", marks=pytest.mark.slow)])
def test_equal_rows_are_singular(dtype):
    a = gaussian((200, 2, 2), dtype)
    a[:, 1] = a[:, 0]
    with pytest.raises(linalg.LinAlgError, match="199 more"):
        linalg.inv(xp.asarray(a))


@pytest.mark.slow
@pytest.mark.parametrize("style", ["cpu", "gpu"])
def test_what_is_not_finite_spoils_only_its_own_matrix(run_python, style):
    run_python(
        f"""
        import numpy as np, pytest, clwrap.array as xp
        from clwrap.array._core.stream import stream_of

        stream = stream_of(xp.empty(0).device)
        stream.limits = stream.limits._replace(is_cpu={style == "cpu"})
        for n in (5, {HOST_SIDE}):
            a = np.random.default_rng(0).standard_normal((4, n, n), np.float32)
            a[1, 2, 0], a[2, 3, 3] = np.nan, np.inf
            x = xp.asarray(a)
            for result in (*xp.linalg.eigh(x), *xp.linalg.svd(x), xp.linalg.pinv(x)):
                assert np.isnan(result.read()[1:3]).all() and np.isfinite(result.read()[::3]).all()
            for result in (xp.linalg.inv(x), *xp.linalg.qr(x)):
                assert np.isnan(result.read()[1]).any() and np.isfinite(result.read()[::3]).all()
            with pytest.raises(xp.linalg.LinAlgError, match="not positive definite"):
                xp.linalg.cholesky(x[1] + 99 * xp.eye(n, dtype=xp.float32))
            with pytest.raises(xp.linalg.LinAlgError, match="not finite"):
                xp.linalg.lstsq(x[2], x[0])
            with pytest.raises(xp.linalg.LinAlgError, match=r"matrix \\[1\\] .* not finite"):
                xp.linalg.eig(x)
            with pytest.raises(xp.linalg.LinAlgError, match=r"matrix \\[1\\] .* not finite"):
                xp.linalg.matrix_rank(x)
        """,
        timeout=170,
    )


def test_a_trace_shows_what_runs_on_the_host():
    x = xp.asarray(identities(HOST_SIDE))
    with commands() as names:
        linalg.eigh(x), linalg.svd(x)
    assert [x for x in names if "numpy" in x] == ["numpy_eigh_float32", "numpy_svd_float32"]


def test_a_small_matrix_costs_few_commands_and_its_size_no_build():
    def work(n):
        x = xp.asarray(identities(n))
        with commands() as names:
            linalg.inv(x), linalg.eigh(x), linalg.svd(x)
        return [name.removesuffix("_float32") for name in names]

    assert work(3) == ["small_solve", "read", "small_eigh", "small_svd", "small_qr"]
    with builds() as built:
        work(5)
    assert not built


def test_numpys_functions_run_on_the_device():
    a = gaussian((3, 3), "float32")
    inverse = np.linalg.inv(xp.asarray(a))
    assert isinstance(inverse, xp.Array)
    np.testing.assert_allclose(wide(inverse) @ a, np.eye(3), atol=1e-5)
    assert set(np.linalg.__all__) <= set(linalg.__all__)
    with pytest.raises(TypeError, match="Upload it"):
        linalg.solve(inverse, a)


@pytest.mark.slow
def test_results_have_numpys_fields_and_pickle():
    x = xp.asarray(identities(2))
    for name, fields in {
        "qr": "Q R",
        "svd": "U S Vh",
        "eigh": "eigenvalues eigenvectors",
        "eig": "eigenvalues eigenvectors",
        "slogdet": "sign logabsdet",
    }.items():
        result = getattr(linalg, name)(x)
        stored = pickle.dumps((result, getattr(linalg, name)))
        assert b"_functions" not in stored
        loaded, _ = pickle.loads(stored)
        assert (type(loaded), loaded._fields) == (type(result), tuple(fields.split()))
        assert [each.tolist() for each in loaded] == [each.tolist() for each in result]


@pytest.mark.slow
def test_eigenvalues_are_always_complex():
    values, vectors = linalg.eig(xp.asarray(np.float32([[2, 0], [0, 3]])))
    assert (values.dtype, vectors.dtype, values.tolist()) == (xp.complex64, xp.complex64, [2, 3])


@pytest.mark.slow
def test_dtypes_promote_as_in_numpy():
    single = xp.asarray(identities(2))
    assert linalg.solve(single, single.astype(xp.int8)).dtype == on_device("float64")
    assert linalg.solve(single, single.astype(xp.complex64)).dtype == xp.complex64
    assert linalg.det(single > 0).dtype == on_device("float64")
    assert linalg.pinv(single, np.float64(0.1)).dtype == xp.float32
    assert linalg.norm(single.astype(xp.float16)).dtype == xp.float16
    with pytest.raises(TypeError, match="astype"):
        linalg.inv(single.astype(xp.float16))


def test_operands_must_share_a_queue(context):
    other = xp.asarray(identities(2), device=cl.CommandQueue(context))
    with pytest.raises(ValueError, match="two queues"):
        linalg.solve(xp.asarray(identities(2)), other)


@pytest.mark.parametrize("call", [linalg.svd, lambda a: linalg.qr(a, "complete")])
def test_an_absurd_square_factor_is_refused(call):
    column = xp.broadcast_to(xp.asarray(np.float32([1])), (10**7, 1))
    with pytest.raises(MemoryError):
        call(column)


@pytest.mark.slow
def test_multi_dot_takes_the_cheap_order():
    """From the left, the first product would not fit in memory."""
    column = xp.broadcast_to(xp.asarray(np.float32([1])), (10**6, 1))
    assert linalg.multi_dot([column, column.T, column])[-1].tolist() == [10**6]


@pytest.mark.slow
def test_inside_fuse():
    def work(a):
        return (
            linalg.norm(a * 2) + linalg.det(a + 1) + linalg.solve(a * 2, a - 1) + linalg.svd(-a).S
        )

    x = xp.asarray(gaussian((3, 3), "float32"))
    np.testing.assert_allclose(xp.fuse(work)(x).read(), work(x).read(), rtol=1e-5)


def test_an_empty_stack_of_huge_matrices_costs_nothing():
    a = xp.empty((0, 10**6, 10**6), dtype=xp.float32)
    assert (
        linalg.svd(a).U.shape == linalg.qr(a).Q.shape == linalg.matrix_power(a, 0).shape == a.shape
    )
