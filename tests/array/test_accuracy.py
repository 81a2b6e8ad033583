"""Every function of floats over tiny, huge and special values, against long doubles."""

import math

import numpy as np
import pytest
from array_helpers import check, has_doubles, need, ulps_between
from helpers import is_simulator

import clwrap as cl
import clwrap.array as xp

pytestmark = [
    pytest.mark.skipif(np.__version__ < "2.1", reason="compares with NumPy 2"),
    pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="needs long doubles"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def bounds(text):
    """From "sin cos: 4, tan: 5"."""
    groups = (group.split(":") for group in text.split(","))
    return {name: float(ulps) for names, ulps in groups for name in names.split()}


# The bounds are those of "Relative Error as ULPs" in the OpenCL C specification, where it has one.
REAL_UNARY = bounds("""
    abs ceil conj floor imag isfinite isinf isnan logical_not negative positive real round sign
    signbit trunc fabs rint: 0, square reciprocal: 0.501, cbrt deg2rad log1p rad2deg: 2,
    exp exp2 expm1 log log2 log10 sqrt: 3,
    acos acosh asin asinh cos cosh sin sinh: 4, atan atanh tan tanh: 5""")
REAL_BINARY = bounds("""
    copysign equal greater greater_equal less less_equal logical_and logical_or logical_xor
    fmax fmin fmod heaviside maximum minimum nextafter not_equal: 0,
    add subtract multiply divide remainder: 0.501,
    floor_divide: 2, hypot: 4, atan2 logaddexp logaddexp2: 6, pow: 16""")
COMPLEX_UNARY = bounds("""
    conj isfinite isinf isnan logical_not negative positive round: 0, square: 2,
    abs reciprocal sign sqrt: 4, cos cosh exp expm1 log log1p log2 log10 sin sinh: 8,
    acos acosh asin asinh atan atanh tan tanh: 16""")
COMPLEX_BINARY = bounds("""
    equal greater greater_equal less less_equal maximum minimum not_equal: 0, add subtract: 0.501,
    multiply: 2, divide: 4""")
# Their parts are sums of products, whose zeros have a sign that depends on the formula.
OF_PRODUCTS = ("square", "multiply", "divide", "reciprocal", "pow")
SPECIAL = bounds("entr: 4, expit: 6, logit: 8, erf erfc: 16, ndtr: 24, gammaln: 32")


def reals(dtype, spread=0):
    """Both signs of the hard values, and of `spread` more over all sizes and near 1."""
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    overflow = np.log(info.max)
    sizes = [0, info.smallest_subnormal, info.tiny / 3, info.tiny, info.tiny**0.6, 1e-9, 1e-4, 0.1]
    sizes += [0.5, 1 - info.epsneg, 1, 1 + info.eps, 1.5, np.pi / 2, 2.5, 3, 10, 19.5, 40]
    sizes += [overflow - 0.1, overflow + 0.5, 1e9, info.max**0.6, info.max / 3, info.max, np.inf]
    sizes += [*np.exp(rng.uniform(-overflow, overflow, spread)), *np.exp(rng.normal(0, 2, spread))]
    return np.array([*sizes, *np.negative(sizes), np.nan], dtype)


def pairs(values):
    return [each.ravel() for each in np.meshgrid(values, values)]


def complexes(values):
    return np.stack(pairs(values), axis=1).view(np.result_type(values, 1j)).ravel()


def wider(x):
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def is_denormal(x, dtype):
    return np.any([(abs(p) > 0) & (abs(p) < np.finfo(dtype).tiny) for p in (x.real, x.imag)], 0)


def assert_within(limits, reference, *operands, module=xp):
    """`reference(name, *operands)` gives the exact results, masked where none is defined."""
    dtype, arrays = operands[0].dtype, [xp.asarray(each) for each in operands]
    device = arrays[0].device.device
    config = device.single_fp_config if dtype.char in "efF" else device.double_fp_config
    # Fewer kernels build sooner, but a long one of complex functions takes llvmpipe minutes.
    batch = 1 if dtype.kind == "c" and not has_doubles() else 6
    apply = xp.fuse(lambda names: [getattr(module, name)(*arrays) for name in names])
    results = [x for i in range(0, len(limits), batch) for x in apply([*limits][i : i + batch])]
    failures = []
    for (name, limit), result in zip(limits.items(), results, strict=True):
        got, masked = result.read(), reference(name, *operands)
        exact, is_free = np.ma.getdata(masked), np.ma.getmaskarray(masked)
        if got.dtype.kind == "c" and name in OF_PRODUCTS:
            got, exact = got + 0, exact + 0  # which makes each zero positive
        if got.dtype == bool:
            errors = np.where(got == exact, 0, np.inf)
        else:
            errors = ulps_between(got, exact) - is_denormal(exact, dtype) / 2  # may round twice
        if cl.FloatConfig.DENORM not in config:
            is_free = is_free | np.any([is_denormal(x, dtype) for x in (exact, *operands)], 0)
            if got.dtype != bool:  # a term on the way can be flushed too
                is_free = is_free | ((got != exact) & (abs(got - exact) < 2 * np.finfo(dtype).tiny))
        errors[is_free] = 0
        for i in np.argsort(-errors)[: min((errors > limit).sum(), 3)]:
            call = f"{name}({', '.join(str(each[i]) for each in operands)})"
            failures.append(f"{call} is {got[i]}, not {exact[i]}: {errors[i]:.3g} ULPs")
    assert not failures, "\n".join(failures)


def real_reference(name, *operands):
    a, b = wider(operands[0]), wider(operands[-1])
    if name == "nextafter":  # before 2.5, NumPy's halves keep the first zero
        return np.where(a == b, operands[1], np.nextafter(*operands))
    if name == "signbit" and operands[0].dtype == np.float16:  # a GPU's load drops a NaN's sign
        return np.ma.array(np.signbit(a), mask=np.isnan(a))
    exact = getattr(np, name)(*map(wider, operands))
    if name in ("maximum", "minimum", "fmax", "fmin"):  # either zero will do
        return np.ma.array(exact, mask=(a == 0) & (b == 0))
    if name == "floor_divide":  # there the standard and NumPy differ
        return np.where(np.isinf(a) | np.isinf(b), a / b, exact)
    if name.startswith("logaddexp"):  # a sum that cancels is only as good as its terms
        return np.ma.array(exact, mask=abs(exact) < abs(np.maximum(a, b)) / 2)
    return exact


def complex_reference(name, *operands):
    z = wider(operands[0])
    exact = getattr(np, name)(*map(wider, operands))
    is_finite = np.all([np.isfinite(each) for each in operands], 0)
    if name == "log1p":  # NumPy's adds 1 first
        size = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2
        exact.real = np.where(abs(z) < 0.5, size, exact.real)
    if name in ("square", "multiply"):  # the parts' products overflow, as in NumPy
        is_finite &= abs(z) * abs(wider(operands[-1])) < np.finfo(operands[0].dtype).max
    if name == "reciprocal":
        exact = 1 / z
    if (
        name == "expm1"
    ):  # NumPy's multiplies an infinity by 0, and keeps a -0 that the standard drops
        exact = np.where(z.real > 100, np.exp(z), exact)
        is_finite &= z != 0
    if name in (*OF_PRODUCTS, "sign", "expm1", "tan", "tanh"):
        return np.ma.array(exact, mask=~is_finite)  # C leaves these open, or the standard differs
    if name == "exp":
        return np.ma.array(exact, mask=np.isinf(z.real) & ~np.isfinite(z.imag))
    # Beside a NaN, the sign of a zero or of an infinity is mostly open.
    return np.ma.array(exact, mask=~is_finite & (np.isnan(exact.real) != np.isnan(exact.imag)))


def special_reference(name, x):
    special = pytest.importorskip("scipy.special")
    wide = wider(x)
    if name == "entr":
        return np.where(x < 0, -np.inf, np.where(x == 0, 0, -wide * np.log(wide)))
    if name == "logit":
        return np.where(x < 0.25, np.log(wide / (1 - wide)), 2 * np.atanh(2 * wide - 1))
    if name == "expit":
        return special.expit(wide)
    if name == "gammaln":  # OpenCL gives no bound, and SciPy too loses digits near its zeros
        exact = np.array([lgamma(each) for each in x.tolist()])
        return np.ma.array(exact, mask=(abs(exact) < 1) & ((x < 0) | (x.dtype == float)))
    if name == "ndtr":
        # The slope corrects for the rounding of the argument to a double.
        t = -wide / np.sqrt(np.longdouble(2))
        slope = np.nan_to_num(2 / np.sqrt(np.pi) * np.exp(-t * t) * (t - t.astype(float)))
        return (np.array([math.erfc(each) for each in t.astype(float)]) - slope) / 2
    return np.array([getattr(math, name)(each) for each in x.tolist()])


def lgamma(x):
    special = pytest.importorskip("scipy.special")
    return (
        -math.log(abs(x)) if 0 < abs(x) < 1e-30 else special.gammaln(abs(x) if math.isinf(x) else x)
    )


@pytest.fixture(params=["float32", "float64"])
def dtype(request):
    need(request.param)
    return np.dtype(request.param)


def test_every_function_has_a_bound():
    ufuncs = [each for each in vars(xp).values() if isinstance(each, xp.ufunc)]
    unbounded = {each.__name__ for each in ufuncs} - {*REAL_UNARY, *REAL_BINARY}
    exact = {"divmod", "frexp", "gcd", "lcm", "ldexp", "modf"}
    assert {name for name in unbounded if not name.startswith("bitwise_")} == exact


def test_functions_of_every_half():
    limits = {name: min(ulps, 0.51) for name, ulps in REAL_UNARY.items()}
    assert_within(limits, real_reference, np.arange(2**16, dtype=np.uint16).view(np.float16))


def test_functions_of_two_halves():
    limits = {name: min(ulps, 0.51) for name, ulps in REAL_BINARY.items()}
    assert_within(limits, real_reference, *pairs(reals(np.float16, 12)))


def test_floats_come_apart_and_together_exactly(dtype):
    a = reals(dtype, 50)
    a = a[~is_denormal(a, dtype)]
    x = xp.asarray(a)
    check(xp.modf(x) + xp.frexp(x), np.modf(a) + np.frexp(a))
    check(xp.ldexp(*xp.frexp(x)), a)
    check(xp.ldexp(x, -(2**40)), np.where(np.isinf(a), a, a * 0))


def test_functions_of_a_real(dtype, device):
    limits = REAL_UNARY | ({"cbrt": 4} if is_simulator(device) else {})  # it calls glibc's
    assert_within(limits, real_reference, reals(dtype, 500))


def test_functions_of_two_reals(dtype):
    assert_within(REAL_BINARY, real_reference, *pairs(reals(dtype, 12)))


def test_functions_of_a_complex(dtype):
    assert_within(COMPLEX_UNARY, complex_reference, complexes(reals(dtype, 6)))


def test_functions_of_two_complexes(dtype):
    info = np.finfo(dtype)
    values = np.array([0, 1, -3, 0.1, info.tiny * 5, -1e-9, 1e9, info.max, -np.inf, np.nan], dtype)
    assert_within(COMPLEX_BINARY, complex_reference, *pairs(complexes(values)))


def test_complex_powers(dtype):
    # The error grows with the size of `w * log(z)`, so these are moderate.
    values = complexes(np.array([0, 0.5, -1, 2, -0.3], dtype))[1:]
    assert_within({"pow": 32}, complex_reference, *pairs(values))


def test_special_functions(dtype):
    assert_within(SPECIAL, special_reference, reals(dtype, 300), module=xp.special)
