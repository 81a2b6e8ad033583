"""A fold regroups its arithmetic and may lack doubles. Neither may show in its results."""

import math
from fractions import Fraction

import numpy as np
import pytest
from array_helpers import check, has_doubles, need, numbers
from helpers import skip_if_simulated

import clwrap.array as xp

slow = pytest.mark.slow


# Products


def test_a_zero_outweighs_factors_that_overflow(either_style):
    x = xp.arange(100, dtype=xp.float32)
    check(xp.prod(x), np.float32(0))
    check(xp.cumulative_prod(x), np.zeros(100, np.float32))


@pytest.mark.parametrize(
    ("dtype", "axis"),
    [
        ("float32", 1),
        pytest.param("complex64", 0, marks=slow),
        pytest.param("float32", 0, marks=slow),
        pytest.param("complex64", 1, marks=slow),
        pytest.param("float64", 0, marks=slow),
        pytest.param("float64", 1, marks=slow),
        pytest.param("complex128", 0, marks=slow),
        pytest.param("complex128", 1, marks=slow),
    ],
)
def test_partial_products_never_leave_the_range(dtype, axis, either_style):
    need(dtype)
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    # The running products leap across the range, so the factors are large and their groups larger.
    exponents = rng.integers(-limits.maxexp // 2 + 2, limits.maxexp // 2 - 2, (9, 5000))
    units = rng.choice([1, -1, 1j, -1j] if dtype[0] == "c" else [1, -1], exponents.shape)
    a = (units * 2.0 ** np.diff(exponents, prepend=0)).astype(dtype)
    a = a if axis else a.T.copy()
    x, expected = xp.asarray(a), np.cumprod(a, axis)
    # In a complex product, the sign of a part that is 0 depends on the grouping.
    np.testing.assert_array_equal(xp.cumulative_prod(x, axis=axis).read(), expected)
    np.testing.assert_array_equal(xp.prod(x, axis=axis).read(), expected.take(-1, axis))


@pytest.mark.parametrize("dtype", ["float32", pytest.param("float64", marks=slow)])
def test_products_of_special_values(dtype):
    need(dtype)
    huge, tiny = np.finfo(dtype).max, np.finfo(dtype).tiny
    cases = [
        ([np.inf, 2, 0, 1], np.nan),
        ([np.nan, 0, 1, 1], np.nan),
        ([tiny, tiny, tiny, -np.inf], -np.inf),
        ([huge, huge, huge, -0.0], -0.0),
        ([-0.0, -1, 3, 1], 0.0),
        ([huge, huge, -1, 1], -np.inf),
        ([tiny, tiny, -1, 1], -0.0),
        ([huge, 4, 0.25, 1], huge),
        ([tiny, tiny, 1 / tiny, 1], tiny),
    ]
    factors, products = (np.array(each, dtype) for each in zip(*cases, strict=True))
    x = xp.asarray(factors)
    check(xp.prod(x, axis=1), products)
    check(xp.cumulative_prod(x, axis=1)[:, -1], products)


def test_a_lone_complex_factor_is_its_own_product():
    a = np.array([[1e30 + 1e-30j], [complex(2, -0.0)], [complex(np.inf, 1)]], np.complex64)
    check(xp.prod(xp.asarray(a), axis=1), a[:, 0])
    check(xp.cumulative_prod(xp.asarray(a), axis=1), a)


# Sums


@pytest.mark.parametrize("dtype", ["float32", pytest.param("complex128", marks=slow)])
def test_partial_sums_that_overflow_both_ways(dtype, either_style):
    need(dtype)
    huge = 2.0 ** (np.finfo(dtype).maxexp - 1)
    a = np.tile(np.array([huge, -huge], dtype), 10_000)[:-1]
    check(xp.sum(xp.asarray(a)), a[0])
    check(xp.sum(xp.asarray(abs(a).astype(dtype))), np.array(np.inf, dtype))
    check(xp.mean(xp.asarray(abs(a).astype(dtype))), a[0])
    a[:2] = np.inf, -np.inf
    assert np.isnan(xp.sum(xp.asarray(a)).read())


def weights(shape, dtype):
    """Half are 0, and many of the others are too small to change a total."""
    rng = np.random.default_rng(0)
    return (rng.random(shape) ** 8 * rng.integers(0, 2, shape)).astype(dtype)


def check_running_sums(totals, a, axis):
    rises = np.diff(totals, axis=axis, prepend=0)
    assert (rises >= 0).all()
    assert (rises[a == 0] == 0).all()
    exact = np.cumsum(a, axis, np.longdouble)
    np.testing.assert_allclose(totals, exact, rtol=200 * np.finfo(a.dtype).eps)


@pytest.mark.parametrize("dtype", ["float32", pytest.param("float64", marks=slow)])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1_000_003,), 0), ((3, 40_001), 1), ((20_001, 9), 0), ((5, 301), 1)],
    ids=str,
)
def test_running_sums_of_weights_never_fall(shape, axis, dtype, either_style):
    need(dtype)
    a = weights(shape, dtype)
    check_running_sums(xp.cumulative_sum(xp.asarray(a), axis=axis).read(), a, axis)


def test_running_sums_of_a_constant_never_fall(either_style, device):
    skip_if_simulated(device)
    totals = xp.cumulative_sum(xp.full(1 << 22, 0.1, dtype=xp.float32)).read()
    assert (np.diff(totals) > 0).all()


def test_a_scan_kernel_that_adds_never_falls(either_style):
    a = weights(100_003, "float32")
    kernel = xp.ScanKernel("float x", "float", map="x * x", combine="a + b", identity="0")
    before = kernel(xp.asarray(a), exclusive=True).read()
    assert before[0] == 0
    check_running_sums(before[1:], (a * a)[:-1], 0)


def test_a_long_scan_keeps_the_order_of_its_operands(either_style):
    a = numbers(1_000_003) * (np.random.default_rng(1).random(1_000_003) < 2e-5)
    latest = xp.ScanKernel("int x", "int", map="x", combine="b ? b : a", identity="0")
    places = np.maximum.accumulate(np.where(a != 0, np.arange(len(a)), 0))
    check(latest(xp.asarray(a)), a[places])


# Moments

TIMES = 1_700_000_000 + np.arange(100)
INTEGERS = {
    "seconds": TIMES,
    "nanoseconds": TIMES[0] * 10**9 + np.arange(100) * 10**10,
    "negative int32": -TIMES.astype(np.int32),
    "uint64": np.uint64(2**64 - 1) - np.arange(100, dtype=np.uint64) * np.uint64(2**34),
    "cancelling": np.array([2**40 + 1, -(2**40), 2**45 + 3, -(2**45)] * 25),
    "the whole range": np.array([2**63 - 1, -(2**63), -(2**63), -(2**63)] * 25),
    "bools": np.arange(100) % 3 == 0,
}


@pytest.mark.parametrize("a", INTEGERS.values(), ids=INTEGERS)
def test_moments_of_integers(a):
    mean = Fraction(sum(a.tolist()), len(a))
    variance = sum((each - mean) ** 2 for each in a.tolist()) / len(a)
    x = xp.asarray(a)
    assert float(xp.mean(x)) == pytest.approx(float(mean), rel=2**-24)
    assert float(xp.var(x)) == pytest.approx(float(variance), rel=5e-7)
    assert float(xp.std(x)) == pytest.approx(math.sqrt(variance), rel=5e-7)


def test_moments_of_more_integers_than_a_float32_counts(either_style):
    if has_doubles():
        pytest.skip("the device has doubles")
    count = 2**24 + 3
    x = xp.arange(count) - 2**40
    assert float(xp.mean(x)) == np.float32((count - 1) / 2 - 2**40)
    assert float(xp.var(x)) == pytest.approx((count**2 - 1) / 12, rel=5e-7)
    assert float(xp.mean(xp.broadcast_to(xp.asarray(2**24 - 1), (count,)))) == 2**24 - 1


@pytest.mark.parametrize("function", [xp.var, xp.std])
def test_no_degrees_of_freedom_give_nan(function):
    x = xp.asarray([1, 2], dtype=xp.float32)
    for correction in (2, 2.5):
        assert math.isnan(function(x, correction=correction))
    assert math.isnan(function(x[:0], correction=-1))
    assert math.isfinite(function(x, correction=1.5))


# Extremes


@pytest.mark.parametrize(
    "dtype",
    ["float32", *(pytest.param(each, marks=slow) for each in ("bool", "int8", "complex64"))],
)
def test_the_first_extreme_of_long_lines(dtype):
    a = numbers((6, 9001), dtype, most=100)
    a[0], a[1, :-1] = a.min(), a.min()
    if dtype[0] in "fc":
        a[2, [4200, 4300, 8500]], a[3] = np.nan, -np.inf
    x = xp.asarray(a)
    check(xp.argmax(x, axis=1), a.argmax(1))
    check(xp.argmin(x[:, ::-1], axis=1), a[:, ::-1].argmin(1))
    check(xp.argmax(x[4:].T), a[4:].T.argmax())
