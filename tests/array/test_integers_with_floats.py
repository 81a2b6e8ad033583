"""Where integers meet floats, the answer is NumPy's, with doubles or without."""

import operator

import numpy as np
import pytest
from array_helpers import check, has_doubles, on_device

import clwrap as cl
import clwrap.array as xp

pytestmark = [
    pytest.mark.skipif(np.__version__ < "2.1", reason="compares with NumPy 2"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv]
SIZES = [0, 1, 3, 2**24 + 1, 999_999_990, 10**9, 1_700_000_005, 2**53 + 1, 2**63 - 1, 2**64 - 1]
FLOATS = [0.0, -0.0, 0.1, -1.0000000001, 60.0, 2.0**24, 1e9, -1.7e9, 1.7e9 + 0.5, 2.0**63]
FLOATS += [1e-20, 1e300, np.inf, -np.inf, np.nan]


def integers(dtype):
    info = np.iinfo(dtype)
    values = {*SIZES, *(-each for each in SIZES), info.min}
    return np.array(sorted(each for each in values if info.min <= each <= info.max), dtype)


def check_all(functions, hosts, ulps):
    def apply_all(a, b):
        return [function(a, b) for function in functions]

    arrays = [xp.asarray(each) if isinstance(each, np.ndarray) else each for each in hosts]
    results = xp.fuse(apply_all)(*arrays)
    for function, got, expected in zip(functions, results, apply_all(*hosts), strict=True):
        if function is operator.floordiv:  # there the standard and NumPy differ
            expected = np.where(
                np.isinf(hosts[0]) | np.isinf(hosts[1]), np.divide(*hosts), expected
            )
        check(got, expected, ulps, f"{function.__name__} of {hosts}")


@pytest.mark.parametrize("dtype", ["int32", pytest.param("uint64", marks=pytest.mark.slow)])
def test_operators(dtype):
    a = integers(dtype)
    for functions in (COMPARISONS, ARITHMETIC, [operator.mod], [operator.floordiv]):
        for number in FLOATS:
            check_all(functions, (a, number), 0.51)
            check_all(functions, (number, a), 0.51)
        check_all(functions, (a[:, None], np.float32(FLOATS)), 0.51)


def test_narrow_integers_compare_with_the_number_as_given():
    check_all(COMPARISONS, (np.uint8([0, 1, 2]), 1.0000000001), 0)


def test_a_quotient_of_large_integers_is_rounded_once():
    a = np.random.default_rng(0).integers(2**24, 2**50, 1000)
    check(xp.asarray(a * 7) / xp.asarray(a), np.full(1000, 7.0))
    check(xp.asarray(a) / 1_000_000_007, a / 1_000_000_007, 0.51)


def test_in_place():
    x = xp.asarray([-1.7e9], dtype=xp.float32)
    x += xp.asarray([1_700_000_005])
    check(x, np.float32([5]))


def test_searchsorted_and_isin():
    a, b = integers("int64"), np.sort(np.float32(FLOATS))
    x, y = xp.asarray(a), xp.asarray(b)
    for side in ("left", "right"):
        check(xp.searchsorted(x, y, side=side), np.searchsorted(a, b, side))
        check(xp.searchsorted(y, x, side=side), np.searchsorted(b, a, side))
        for number in FLOATS:
            check(xp.searchsorted(x, number, side=side), np.searchsorted(a, number, side))
    check([xp.isin(x, y), xp.isin(y, x)], [np.isin(a, b), np.isin(b, a)])
    check(xp.isin(x, 1e9), np.isin(a, 1e9))


def test_python_numbers_are_not_weak_in_searches_or_at_the_ends_of_diff():
    a = np.float32([0.1, 2**24])
    x, small = xp.asarray(a), xp.asarray([5, 2], dtype=xp.uint8)
    for number in (2**24 + 1, on_device(float).type(0.1).item()):
        check(xp.searchsorted(x, number, side="right"), np.searchsorted(a, number, "right"))
        check([xp.isin(x, number), xp.isin(number, x)], [np.isin(a, number), np.isin(number, a)])
    check(xp.diff(small, prepend=0, append=-300), np.int64([5, -3, -302]))
    assert xp.diff(x, prepend=0.0).dtype == on_device(float)
    assert xp.diff(small, prepend=np.uint8(0), append=small[0]).dtype == xp.uint8


@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_linspace(dtype):
    ranges = [(0, 1000, 31), (-1, 1, 99), (1.7e9, 1.7e9 + 50, 51), (10**15, -7, 1001), (5, 9, 1)]
    for arguments in ranges:
        for endpoint in (True, False):
            expected = np.linspace(*arguments, dtype=dtype, endpoint=endpoint)
            check(xp.linspace(*arguments, dtype=dtype, endpoint=endpoint), expected)


def test_ranges_of_floats_are_rounded_once():
    check(xp.linspace(-1, 2j, 9), np.linspace(-1, 2j, 9))
    check(xp.arange(-100, 100, 0.1), np.arange(2000) * 0.1 - 100)
    check(xp.arange(2**24 + 1, 2**24 + 9, dtype=float), np.arange(2.0**24 + 1, 2**24 + 9))


@pytest.mark.parametrize(
    "call",
    [
        "np.gradient(t)",
        "np.gradient(y, t)",
        "np.interp(t + 100, t, y)",
        "np.cov(t, y)",
        "np.corrcoef(t, y)",
        "np.isclose(t, t[0], rtol=0, atol=1500)",
        "np.isclose(1.7e12 + 1000, t, rtol=0)",
        "np.histogram(t, 'fd')[0]",
        "np.histogram2d(t, y, 3)[0]",
        "np.fmod(-t, 7000.5)",
        "np.histogram(t, 2, density=True)[0]",
        "np.histogram2d(t, y, 3, density=True)[0]",
        "np.linspace(t[:2], t[3:], 5, dtype=int) - t[0]",
        "np.mean(-t, dtype=int) + t[0]",
        "np.pad(t, 1, 'mean') - t[0]",
        "np.pad(t[:4], 1, 'median') - t[0]",
        "np.pad(t, 2, 'linear_ramp', end_values=1_700_000_000_004) - t[0]",
    ],
)
def test_timestamps_stay_apart(call):
    t, y = 1_700_000_000_000 + np.int64([0, 1000, 2500, 4000, 9000]), np.float32([3, 1, 5, 2, 7])
    got = eval(call, {"np": xp, "t": xp.asarray(t), "y": xp.asarray(y)})
    np.testing.assert_allclose(got.read(), eval(call, {"np": np, "t": t, "y": y}), rtol=1e-5)


@pytest.mark.parametrize(
    "call",
    [
        "t == [1700000010.0]",
        "np.isin(t, [1700000010.0])",
        "np.searchsorted(t, (1700000005.5,))",
        "np.isclose(t, [1700000010.0], rtol=0)",
        "np.interp(t, [1700000000.0, 1700000020.0], [0, 20])",
        "np.interp(1700000005.0, t, [0, 10, 20])",
    ],
)
def test_host_floats_are_not_rounded_past_the_integers_that_they_meet(call):
    t = np.int64([1700000000, 1700000010, 1700000020])
    ours = {"np": xp, "t": xp.asarray(t)}
    if has_doubles():
        check(eval(call, ours), eval(call, {"np": np, "t": t}))
    else:
        with pytest.raises(cl.UnsupportedError, match="float32 would round 17000000"):
            eval(call, ours)
    check(ours["t"] < [0.1, 2.0**31, 1e30], t < [0.1, 2.0**31, 1e30])
