"""Elementwise functions against NumPy's. test_accuracy.py has those of floats."""

import itertools
import operator

import numpy as np
import pytest
from array_helpers import DTYPES, check, has_doubles, on_device, pair, shapes, views
from hypothesis import given
from hypothesis import strategies as st

import clwrap.array as xp

UNARY = """abs acos acosh asin asinh atan atanh bitwise_invert ceil conj cos cosh exp expm1 floor
    imag isfinite isinf isnan log log1p log2 log10 logical_not negative positive real round sign
    signbit sin sinh sqrt square tan tanh trunc cbrt deg2rad exp2 fabs rad2deg rint"""
BINARY = """add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
    copysign divide equal floor_divide greater greater_equal hypot less less_equal logaddexp
    logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal pow remainder
    subtract fmax fmin fmod gcd heaviside lcm logaddexp2"""
ARITIES = {**dict.fromkeys(UNARY.split(), 1), **dict.fromkeys(BINARY.split(), 2)}

pytestmark = [
    pytest.mark.skipif(np.__version__ < "2.1", reason="compares with NumPy 2"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def hard_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    info = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, 31, 32, 64, 100, info.bits, info.max, info.min, -1, -2, -7]
    return np.array([value for value in values if value >= info.min], dtype)


def numpys_result(name, *operands):
    """None if NumPy refuses."""
    try:
        return getattr(np, name)(*operands)
    except TypeError:
        return None


@pytest.mark.parametrize("dtype", [np.dtype(each) for each in DTYPES[:9]], ids=str)
def test_every_function_on_hard_integers(dtype):
    a, b = (np.array(each) for each in np.meshgrid(*[hard_values(dtype)] * 2))
    expected, operands = {}, {}
    for name, arity in ARITIES.items():
        operands[name] = (a, b)[:arity]
        if name == "pow" and dtype.kind == "i":
            operands[name] = (a, np.maximum(b, 0))
        result = numpys_result(name, *operands[name])
        if result is not None and result.dtype.kind in "biu":
            expected[name] = result
    uploaded = {id(x): xp.asarray(x) for each in operands.values() for x in each}

    @xp.fuse  # a few kernels, where each function would take a build of its own
    def apply_all():
        return {n: getattr(xp, n)(*[uploaded[id(x)] for x in operands[n]]) for n in expected}

    for name, result in apply_all().items():
        check(result, expected[name], message=name)


def test_result_types_are_numpys():
    # Empty arrays need no kernel.
    empty = [(np.zeros(0, t), xp.zeros(0, dtype=t)) for t in DTYPES if on_device(t) == t]
    scalars = [(each, each) for each in (True, 3, 2.5, 1j, np.int16(3), np.float32(1))]
    for name, arity in ARITIES.items():
        for operands in itertools.product(empty, *[empty + scalars] * (arity - 1)):
            hosts, arrays = zip(*operands, strict=True)
            if (expected := numpys_result(name, *hosts)) is not None:
                check(getattr(xp, name)(*arrays), expected, message=f"{name} of {hosts}")


@pytest.mark.parametrize("source", ["bool", "int8", "uint64", "float32"])
def test_casts(source):
    data = np.array([0, 1, 1, 2.75, 100]).astype(source)
    targets, x = [each for each in DTYPES if on_device(each) == each], xp.asarray(data)
    check(xp.fuse(lambda: [x.astype(t) for t in targets])(), [data.astype(t) for t in targets])


@given(st.data(), shapes())
def test_operands_broadcast_in_any_layout(data, shape):
    other = [data.draw(st.sampled_from([n, 1])) for n in shape[data.draw(st.integers(0, 4)) :]]
    (a, x), (b, y) = data.draw(views(shape)), data.draw(views(other))
    check(x - y, a - b)


LARGE = {
    "flat": lambda a, b: (a[1:], b[:-1]),
    "transposed": lambda a, b: (a[:150, :150], b[:150, :150].T),
    "a row": lambda a, b: (a, b[3]),
    "a column": lambda a, b: (a[::-1, ::2], b[:, :1]),
    "narrow": lambda a, b: (a.reshape(-1, 3)[:, :2], b.reshape(-1, 3)[:, 1:]),
    "a stack": lambda a, b: (a.reshape(-1, 51, 37), b.reshape(-1, 37, 51).mT),
}


@pytest.mark.parametrize("layout", LARGE.values(), ids=LARGE)
def test_large_layouts(layout, either_style):
    (a, x), (b, y) = pair((153, 185)), pair((153, 185), seed=1)
    check(operator.sub(*layout(x, y)), operator.sub(*layout(a, b)))


def test_operators_are_the_functions():
    (a, x), (b, y) = pair(9, "uint8"), pair(9, "uint8", seed=1, most=3)
    names = "add sub mul floordiv mod pow and or xor lshift rshift"

    def apply_all(a, b):
        results = [-a, +a, ~a, abs(a), a < b, a <= b, a > b, a >= b, a == b, a != b]
        for name in names.split():
            plain, in_place = (getattr(operator, f"__{i}{name}__") for i in ("", "i"))
            results += [plain(a, b), plain(3, b)]
            if name in ("sub", "lshift"):
                results.append(in_place(a.copy(), b))
        return results

    check(xp.fuse(apply_all)(x, y), apply_all(a, b))


def test_python_numbers_are_weak():
    x = xp.asarray([1, 2], dtype=xp.uint8)
    assert (x.astype(xp.float32) * 0.1).dtype == xp.float32
    assert (x[:0] * 0.5).dtype == (xp.float64 if has_doubles() else xp.float32)
    with pytest.raises(OverflowError, match="300 is out of range for uint8"):
        x + 300
    check(x < 300, [np.True_] * 2)


def test_signed_and_unsigned_longs_compare_exactly():
    a, b = np.array([-1, 2**63 - 1, 5]), np.array([2**64 - 1, 2**63, 5], np.uint64)
    check(xp.asarray(a) < xp.asarray(b), np.array([True, True, False]))


def test_where_and_clip():
    a, x = pair(20, "float32")
    check(xp.fuse(lambda: xp.where(x > 0, x, 0.5))(), np.where(a > 0, a, 0.5))
    check(xp.clip(x, -3, x[:1]), np.clip(a, -3, a[:1]))


def test_bounds_beyond_the_dtype_do_not_wrap():
    x = xp.asarray([1, 200], dtype=xp.uint8)
    check(xp.clip(x, np.int64(300)), np.int64([300, 300]))
    check(xp.clip(x, -5, 300), np.uint8([1, 200]))
    check(x < 10**400, [True, True])
    assert [int(xp.searchsorted(x, value)) for value in (-1, 300)] == [0, 2]
    assert xp.clip(x) is not x


def test_incomplete_gamma_and_beta_functions():
    special = pytest.importorskip("scipy.special")
    lines = [0, 0.5, 3, 40, np.inf], [0, 0.25, 1, 2.5, 45], [-30, 0, 0.01, 0.4, 0.5, 0.9, 1, np.nan]
    hosts = [each.astype(on_device(float)) for each in np.meshgrid(*lines)]

    def apply_all(module, a, b, x):
        operands = {"betainc": (a, b, x), "gammainc": (a, b), "gammaincc": (a, b)}
        return [getattr(module, n)(*each) for n, each in operands.items()]

    results = xp.fuse(apply_all)(xp.special, *map(xp.asarray, hosts))
    check(results, apply_all(special, *[np.float64(each) for each in hosts]), 1024)


def test_can_cast_knows_an_arrays_device():
    assert xp.can_cast(xp.float32, xp.float64)
    for dtype in (xp.float64, xp.complex128):
        assert xp.can_cast(xp.empty(0, dtype=xp.float32), dtype) == has_doubles()
