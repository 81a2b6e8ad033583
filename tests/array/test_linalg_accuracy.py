"""Residuals and orthogonality on hard matrices, by each route that a factorisation can take."""

import linalg_checks as checks
import numpy as np
import pytest
from array_helpers import need, use_kernels_for
from costs import commands
from linalg_checks import gaussian, general, wide

import clwrap.array as xp

slow = pytest.mark.slow
DTYPES = ["float32", "complex64", "float64", "complex128"]
MANY = 1030  # matrices, for which a tiny shape has a kernel of its own


def test_the_commonest_kernels():
    for n in (1, 2, 7, 8):
        checks.check_inv(checks.regular(n, "float32"))
        checks.check_cholesky(checks.definite(n, "float32"))
        checks.check_eigh(general(n, n, "float32", is_hermitian=True))
        checks.check_qr(general(7, n, "float32"))
        checks.check_svd(general(7, n, "float32"))


@slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_tiny_matrices(dtype, either_style):
    need(dtype)
    for n in (1, 2, 3, 6, 8):
        checks.check_square_ones(n, dtype)
    for m, n in [(1, 1), (1, 5), (5, 1), (3, 7), (8, 2), (8, 8)]:
        checks.check_any_shape(m, n, dtype)


@slow
@pytest.mark.parametrize(
    ("n", "dtype"),
    [(1, "float32"), (2, "complex128"), (3, "float32"), (3, "complex64"), (4, "float64")],
)
def test_matrices_in_registers(n, dtype):
    need(dtype)
    checks.check_square_ones(n, dtype, MANY)
    checks.check_any_shape(n + 1, n, dtype, MANY)
    checks.check_qr(checks.repeated(general(n, n + 1, dtype), MANY))


@slow
@pytest.mark.parametrize(
    ("n", "dtype", "count"),
    [
        (13, "complex128", 1),
        (16, "float32", MANY),
        (31, "complex64", 1),
        (32, "float64", 1),
        (64, "float32", 1),
    ],
)
def test_small_matrices(n, dtype, count, either_style):
    need(dtype)
    checks.check_square_ones(n, dtype, count)
    checks.check_any_shape(n, n - 1, dtype, count)


@slow
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_matrices_beyond_the_small_kernels(dtype, either_style):
    need(dtype)
    checks.check_square_ones(70, dtype)
    for m, n in [(100, 3), (300, 20), (20, 300)]:
        checks.check_any_shape(m, n, dtype)


@slow
def test_a_tall_matrix_keeps_its_digits_and_stays_on_a_gpu(queue):
    if queue.device._quirks.cuts_long_loops_short:
        pytest.skip("the driver cuts long loops short")
    use_kernels_for("gpu", queue)
    values = np.geomspace(1, 1e-4, 12)  # through a.T @ a, the least would have no digit right
    a = checks.with_values(values, 20_000, 12, "float32").astype("float32")
    wanted = gaussian((12,), "float32")
    x, b = xp.asarray(a), xp.asarray(a @ wanted)
    with commands() as names:
        s, inverse = xp.linalg.svdvals(x), xp.linalg.pinv(x, rtol=1e-6)
        solution, residuals, rank, _ = xp.linalg.lstsq(x, b, rcond=1e-6)
    assert not [name for name in names if name.startswith("numpy")]
    np.testing.assert_allclose(s.read(), values, rtol=1e-3)
    np.testing.assert_allclose(wide(inverse) @ a, np.eye(12), atol=1e-2)
    np.testing.assert_allclose(solution.read(), wanted, atol=1e-2)
    assert (int(rank), residuals.shape) == (12, (1,))
    assert float(residuals[0]) < 1e-10


@slow
@pytest.mark.parametrize("shape", [(7, 4), (4, 7), (90, 70), (9000, 9), (9, 9000)])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_least_squares_of_deficient_rank(shape, dtype, either_style):
    a = checks.with_values([3, 2, 1], *shape, dtype).astype(dtype)
    b = gaussian((shape[0], 2), dtype)
    x, residuals, rank, s = xp.linalg.lstsq(xp.asarray(a), xp.asarray(b), 1e-5)
    inverse = np.linalg.pinv(wide(a), 1e-4)
    np.testing.assert_allclose(x.read(), inverse @ b, atol=2e-5)
    np.testing.assert_allclose(xp.linalg.pinv(xp.asarray(a), 1e-5).read(), inverse, atol=1e-5)
    np.testing.assert_allclose(s.read()[:4], [3, 2, 1, 0], atol=1e-5)
    assert (int(rank), int(xp.linalg.matrix_rank(xp.asarray(a))), residuals.size) == (3, 3, 0)


@pytest.mark.parametrize("dtype", ["float32", *(pytest.param(x, marks=slow) for x in DTYPES[1:])])
def test_the_euclidean_norm_has_the_range_of_its_dtype(dtype):
    need(dtype)
    info, a = np.finfo(dtype), gaussian((1, 9), dtype)
    scales = np.array(
        [1, 0, info.max / 16, info.max**0.5, info.tiny**0.5, info.tiny * 1e3], info.dtype
    )
    lengths = xp.linalg.norm(xp.asarray(a * scales[:, None]), axis=1).read()
    np.testing.assert_allclose(lengths, np.linalg.norm(a) * scales, rtol=4 * info.eps)
    odd = np.array([[np.inf] * 9, [np.nan] * 9], dtype)
    np.testing.assert_equal(xp.linalg.norm(xp.asarray(odd), axis=1).read(), [np.inf, np.nan])


def test_values_far_apart_on_a_diagonal_are_exact():
    a = xp.asarray(np.diag(np.float32([1e-25, 1e25, 1])))
    assert xp.linalg.eigh(a).eigenvalues.tolist() == np.float32([1e-25, 1, 1e25]).tolist()
    np.testing.assert_allclose(xp.linalg.svd(a).S.read(), [1e25, 1, 1e-25], rtol=2e-7)


@slow
@pytest.mark.parametrize("rows", [5, 128, 100_000])
def test_default_cutoffs_keep_small_values_and_drop_rounding(rows, either_style):
    a = checks.with_values([1, 1e-5], rows, 2, "float32").astype("float32")
    x, b = xp.asarray(a), xp.asarray(a[:, 0])
    assert int(xp.linalg.lstsq(x, b)[2]) == 2
    assert float(xp.linalg.norm(xp.linalg.pinv(x))) == pytest.approx(1e5, rel=0.1)
    for deficient in (np.full_like(a, 0.1), a[:, [0, 0]] * np.float32([1, 2])):
        assert int(xp.linalg.lstsq(xp.asarray(deficient), b)[2]) == 1
    if rows > 100:  # then the standard's cutoff is the higher
        assert float(xp.linalg.norm(xp.linalg.pinv(x, rtol=None))) == pytest.approx(1, rel=1e-3)


@slow
@pytest.mark.parametrize("shape", [(4, 4), (150, 150), (9000, 4)])
def test_the_default_cutoff_is_the_same_on_every_route(shape, either_style):
    a = np.eye(*shape, dtype="float32")
    a[0, 0], a[1, 1] = 1e-8, 1e-5
    x = xp.asarray(a)
    assert int(xp.linalg.lstsq(x, x[:, 2])[2]) == shape[1] - 1
    assert abs(xp.linalg.pinv(x).read()).max() == pytest.approx(1e5, rel=0.01)


@slow
def test_single_precision_fits_what_numpy_fits(either_style):
    years = np.arange(1990, 2025, dtype="float32")
    line = xp.linalg.lstsq(xp.asarray(np.stack([years, years**0], 1)), xp.asarray(2 * years - 3000))
    np.testing.assert_allclose(line[0].read(), [2, -3000], rtol=1e-3)
    a = checks.with_values(np.geomspace(1, 1e-5, 300), 300, 300, "float32").astype("float32")
    assert abs(wide(xp.linalg.pinv(xp.asarray(a))) @ a - np.eye(300)).max() < 0.01
    apart = xp.asarray(np.diag(np.float32([1, 1e-9])))
    assert [int(xp.linalg.lstsq(apart, apart, rcond)[2]) for rcond in (0, -1)] == [2, 2]


@slow
def test_the_top_of_the_range(either_style):
    full = xp.full((3, 3), 2e38, dtype=xp.float32)
    x, _, rank, s = xp.linalg.lstsq(full, full[0])
    np.testing.assert_allclose(x.read(), 1 / 3, rtol=1e-6)
    assert (int(rank), float(s[0])) == (1, np.inf)
    both = xp.stack([full, 1e-35 * xp.eye(3, dtype=xp.float32)])
    assert xp.linalg.matrix_rank(both).tolist() == [1, 3]
    assert xp.linalg.matrix_rank(both, 1e35).tolist() == [1, 0]
    a = np.float32([[2e38, 2e38], [1e38, 1e38]])
    r = xp.linalg.qr(xp.asarray(a), "r")
    np.testing.assert_allclose(r.read(), np.linalg.qr(a, "r"), atol=1e32)
