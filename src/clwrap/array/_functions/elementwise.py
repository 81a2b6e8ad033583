"""The ufuncs. Each is declared once, with its OpenCL C for each kind of dtype.

`Loops` explains the keywords, and `macros_for` the macros in the code.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from clwrap.array._algorithms.reduce.totals import product_of_floats, sum_of_floats
from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._core.dtypes import FLOAT16, FLOAT64, INT32, INT64, real_part
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.declaring import declare, publish
from clwrap.array._dispatch.function import Function
from clwrap.array._dispatch.loops import Comparison, Logical, Power, truth
from clwrap.array._dispatch.promotion import Type, common_type
from clwrap.array._dispatch.ufunc import ufunc
from clwrap.array._dispatch.ufunc_pair import UfuncPair


def _arithmetic(name: str, doc: str, **keywords: Any) -> ufunc:
    keywords.setdefault("soft", f"clwrap_soft_to_float(clwrap_soft_{name}({{0}}, {{1}}))")
    return declare(name, 2, doc, **keywords)


def _transcendental(name: str, doc: str) -> ufunc:
    return declare(name, 1, doc, f=f"{name}(a)", c=f"C(c{name})(a)")


def _comparison(name: str, sign: str, for_complex: str = "") -> ufunc:
    doc = f"Whether `x1 {sign} x2`, as bools. Integers of any two dtypes compare exactly."
    if not for_complex:
        doc += "\n\nComplex numbers go by their real parts first."
    return ufunc(Comparison(name, sign, for_complex), doc)


def _extreme(name: str, doc: str, sign: str, neutral: float) -> ufunc:
    ahead = f"!OF(has_nan)(b) && (a.x == b.x ? a.y {sign} b.y : a.x {sign} b.x)"
    return declare(
        name,
        2,
        f"{doc} A NaN wins, and complex numbers go by their real parts first.",
        neutral=neutral,
        needs_elements=True,
        biu=f"a {sign} b ? a : b",
        f=f"a {sign} b || a != a ? a : b",
        c=f"OF(has_nan)(a) || ({ahead}) ? a : b",
    )


def _extreme_number(name: str, doc: str, sign: str, neutral: float) -> ufunc:
    ahead = f"!OF(has_nan)(a) && (a.x == b.x ? a.y {sign} b.y : a.x {sign} b.x)"
    return declare(
        name,
        2,
        f"{doc} A NaN loses, unless both are NaN.",
        neutral=math.copysign(math.nan, neutral),
        needs_elements=True,
        biuf=f"a {sign} b || b != b ? a : b",
        c=f"OF(has_nan)(b) || ({ahead}) ? a : b",
    )


# Arithmetic

add = _arithmetic(
    "add",
    "`x1 + x2`. Integers wrap around, and bools add as by `or`.",
    neutral=0,
    float_totals=sum_of_floats,
    b="a || b",
    iu="(U)a + (U)b",
    fc="a + b",
)
subtract = _arithmetic(
    "subtract", "`x1 - x2`. Integers wrap around.", b="", iu="(U)a - (U)b", fc="a - b"
)
multiply = _arithmetic(
    "multiply",
    "`x1 * x2`. Integers wrap around, and bools multiply as by `and`.",
    neutral=1,
    float_totals=product_of_floats,
    b="a && b",
    iu="(U)a * (U)b",
    f="a * b",
    c="C(cmul)(a, b)",
)
divide = _arithmetic(
    "divide",
    "`x1 / x2`. Two integers give float64, or float32 on a device without doubles.",
    least_float=FLOAT64,
    f="CLWRAP_DIVIDE(a, b)",
    c="C(cdiv)(a, b)",
)
floor_divide = _arithmetic(
    "floor_divide",
    "`x1 // x2`: the quotient, rounded down. An integer over 0 gives 0.\n\n"
    "Unlike in NumPy, infinities follow the array API standard, so `inf // 2` is `inf`.",
    soft="clwrap_soft_floor_divide({0}, {1})",
    iuf="OF(floor_divide)(a, b)",
)
remainder = _arithmetic(
    "remainder",
    "`x1 % x2`, with the sign of x2. An integer over 0 leaves 0.",
    iuf="OF(remainder)(a, b)",
)
divmod = UfuncPair(
    "divmod", "The quotient `x1 // x2` and the remainder `x1 % x2`.", floor_divide, remainder
)
fmod = _arithmetic(
    "fmod",
    "What is left of x1 after division by x2, with the sign of x1 as in C.",
    iu="OF(fmod)(a, b)",
    f="CLWRAP_FMOD(a, b)",
)
negative = declare("negative", 1, "`-x`. Integers wrap around.", b="", iu="0 - (U)a", fc="-a")
positive = declare(
    "positive", 1, "`+x`, which is a copy. Unlike NumPy's, it takes bools.", biufc="a"
)
square = declare(
    "square", 1, "`x * x`, in the dtype of x.", iu="(U)a * (U)a", f="a * a", c="C(cmul)(a, a)"
)
reciprocal = declare(
    "reciprocal",
    1,
    "`1 / x`, in the dtype of x. Of integers, only 1 and -1 give anything but 0.",
    i="(a == 1) - (a == -1)",  # with `||`, rusticl 25 crashes on bytes
    u="a == 1",
    f="CLWRAP_DIVIDE(1, a)",
    c="C(cdiv)((T)(1, 0), a)",
)
abs = declare(
    "abs",
    1,
    "The distance of x from 0. That of a complex number is real.\n\n"
    "The least number of a signed integer dtype stays negative, since it wraps around.",
    result=real_part,
    bu="a",
    i="abs(a)",
    f="fabs(a)",
    c="C(cabs)(a)",
)
fabs = declare("fabs", 1, "The distance of a real x from 0, always as a float.", f="fabs(a)")
heaviside = declare(
    "heaviside",
    2,
    "0 where x1 is negative, 1 where it is positive, and x2 where it is 0.",
    f="a != a ? a : a == 0 ? b : a > 0",
)
sign = declare(
    "sign",
    1,
    "`x / abs(x)`, or 0 for a zero. A NaN stays one.",
    b="",
    iu="(a > 0) - (a < 0)",
    f="a != a ? a : (a > 0) - (a < 0)",
    c="OF(sign)(a)",
)
conj = declare("conj", 1, "x with its imaginary part negated.", iuf="a", c="C(conj)(a)")
maximum = _extreme("maximum", "The greater of x1 and x2.", ">", -math.inf)
minimum = _extreme("minimum", "The lesser of x1 and x2.", "<", math.inf)
fmax = _extreme_number("fmax", "The greater of x1 and x2.", ">=", -math.inf)
fmin = _extreme_number("fmin", "The lesser of x1 and x2.", "<=", math.inf)
pow = ufunc(
    Power("pow", square._function, iu="OF(pow)(a, b)", f="pow(a, b)", c="C(cpow)(a, b)"),
    "`x1 ** x2`. Integers wrap around.\n\n"
    "For an integer base, a negative integer as the exponent raises `ValueError`. Unlike in\n"
    "NumPy, one in an array does not, since the check would wait: the power is cut towards 0.",
)

# Rounding, and the parts of a float

ceil = declare("ceil", 1, "The least whole number that is not below x.", biu="a", f="ceil(a)")
floor = declare("floor", 1, "The greatest whole number that is not above x.", biu="a", f="floor(a)")
trunc = declare("trunc", 1, "x without its fraction, in the same dtype.", biu="a", f="trunc(a)")
rint = declare("rint", 1, "The nearest whole float. A tie goes to the even one.", fc="rint(a)")
modf = UfuncPair(
    "modf",
    "The fraction and the whole part, as floats with the sign of x.",
    declare("fraction", 1, "", f="copysign(isinf(a) ? 0 : a - trunc(a), a)"),
    declare("whole_part", 1, "", f="trunc(a)"),
)
frexp = UfuncPair(
    "frexp",
    "A mantissa whose magnitude is from 0.5 up to 1, and the exponent of 2 that makes it x.",
    declare("mantissa", 1, "", f="OF(mantissa)(a)"),
    declare("exponent", 1, "", result=lambda dtype: INT32, f="OF(exponent)(a)"),
)


def _scaling(stream: Stream, types: list[Type]) -> Loop:
    mantissa, exponent = (common_type(stream, [each]) for each in types)
    if mantissa.kind == "c" or exponent.kind not in "biu":
        raise TypeError(f"ldexp takes a real number and an integer, got {mantissa} and {exponent}")
    dtype = common_type(stream, [FLOAT16, mantissa])
    return loop("ldexp", "ldexp(a, (int)clamp(b, -4096L, 4096L))", (dtype, INT64), dtype)


ldexp = ufunc(
    Function("ldexp", 2, _scaling),
    "`x1 * 2 ** x2`, the inverse of `frexp`.\n\n"
    "x1 is real, x2 is an integer, and the result is a float. Unlike NumPy's, it takes no `dtype`\n"
    "if x2 is an array.",
)
copysign = declare("copysign", 2, "The magnitude of x1 with the sign of x2.", f="copysign(a, b)")
nextafter = declare(
    "nextafter",
    2,
    "The float next to x1, towards x2.",
    e="clwrap_half_after(a, b)",
    f="a == b ? b : nextafter(a, b)",
)
signbit = declare(
    "signbit",
    1,
    "Whether the sign bit of x is set, as it is for -0.0 too.",
    result=truth,
    biu="a < 0",
    f="signbit(a)",
)
isnan = declare(
    "isnan",
    1,
    "Whether x, or a part of it, is NaN.",
    result=truth,
    biu="0",
    f="a != a",
    c="any(isnan(a))",
)
isinf = declare(
    "isinf",
    1,
    "Whether x, or a part of it, is infinite.",
    result=truth,
    biu="0",
    f="isinf(a) != 0",
    c="any(isinf(a))",
)
isfinite = declare(
    "isfinite",
    1,
    "Whether no part of x is infinite or NaN.",
    result=truth,
    biu="1",
    f="isfinite(a)",
    c="all(isfinite(a))",
)

# Powers, logarithms and angles. Integers become floats.

sqrt = _transcendental("sqrt", "The square root. That of a negative real number is NaN.")
cbrt = declare("cbrt", 1, "The real cube root.", f="cbrt(a)")
exp2 = declare("exp2", 1, "`2 ** x`, the inverse of `log2`.", f="exp2(a)", c="C(cexp)(a * M(LN2))")
exp = _transcendental("exp", "`e ** x`, the inverse of `log`.")
expm1 = _transcendental("expm1", "`exp(x) - 1`, accurate near 0.")
log = _transcendental("log", "The logarithm to base e. That of a negative real number is NaN.")
log1p = _transcendental("log1p", "`log(1 + x)`, accurate near 0.")
log2 = declare(
    "log2",
    1,
    "The logarithm to base 2. That of a negative real number is NaN.",
    f="log2(a)",
    c="C(clog)(a) * M(LOG2E)",
)
log10 = declare(
    "log10",
    1,
    "The logarithm to base 10. That of a negative real number is NaN.",
    f="log10(a)",
    c="C(clog)(a) * M(LOG10E)",
)
logaddexp = declare(
    "logaddexp",
    2,
    "`log(exp(x1) + exp(x2))`, without overflow.",
    neutral=-math.inf,
    f="OF(logaddexp)(a, b)",
)
logaddexp2 = declare(
    "logaddexp2",
    2,
    "`log2(2 ** x1 + 2 ** x2)`, without overflow.",
    neutral=-math.inf,
    f="OF(logaddexp2)(a, b)",
)
deg2rad = declare("deg2rad", 1, "An angle of x degrees, in radians.", f="a * (M(PI) / 180)")
rad2deg = declare("rad2deg", 1, "An angle of x radians, in degrees.", f="a * (180 / M(PI))")
hypot = declare(
    "hypot", 2, "`sqrt(x1 * x1 + x2 * x2)`, without overflow.", neutral=0, f="hypot(a, b)"
)
sin = _transcendental("sin", "The sine of an angle in radians.")
cos = _transcendental("cos", "The cosine of an angle in radians.")
tan = _transcendental("tan", "The tangent of an angle in radians.")
asin = _transcendental(
    "asin", "The angle from -pi/2 to pi/2 whose sine is x. A real x beyond 1 or -1 gives NaN."
)
acos = _transcendental(
    "acos", "The angle from 0 to pi whose cosine is x. A real x beyond 1 or -1 gives NaN."
)
atan = _transcendental("atan", "The angle from -pi/2 to pi/2 whose tangent is x.")
atan2 = declare(
    "atan2",
    2,
    "The angle from -pi to pi of the point whose y is x1 and whose x is x2.",
    f="atan2(a, b)",
)
sinh = _transcendental("sinh", "The hyperbolic sine, `(exp(x) - exp(-x)) / 2`.")
cosh = _transcendental("cosh", "The hyperbolic cosine, `(exp(x) + exp(-x)) / 2`.")
tanh = declare(
    "tanh", 1, "The hyperbolic tangent, `sinh(x) / cosh(x)`.", f="CLWRAP_TANH(a)", c="C(ctanh)(a)"
)
asinh = _transcendental("asinh", "The number whose `sinh` is x.")
acosh = _transcendental(
    "acosh", "The number from 0 up whose `cosh` is x. A real x below 1 gives NaN."
)
atanh = _transcendental("atanh", "The number whose `tanh` is x. A real x beyond 1 or -1 gives NaN.")

# Comparisons, logic and bits

equal = _comparison("equal", "==", "a.x == b.x && a.y == b.y")
not_equal = _comparison("not_equal", "!=", "a.x != b.x || a.y != b.y")
less = _comparison("less", "<")
less_equal = _comparison("less_equal", "<=")
greater = _comparison("greater", ">")
greater_equal = _comparison("greater_equal", ">=")
logical_and = ufunc(
    Logical("logical_and", 2, b="a & b"), "Whether both x1 and x2 are true.", neutral=True
)
logical_or = ufunc(
    Logical("logical_or", 2, b="a | b"), "Whether x1 or x2 is true, or both.", neutral=False
)
logical_xor = ufunc(
    Logical("logical_xor", 2, b="a ^ b"), "Whether just one of x1 and x2 is true.", neutral=False
)
logical_not = ufunc(Logical("logical_not", 1, b="!a"), "Whether x is false.")
bitwise_and = declare("bitwise_and", 2, "`x1 & x2`: the bits set in both.", neutral=-1, biu="a & b")
bitwise_or = declare("bitwise_or", 2, "`x1 | x2`: the bits set in either.", neutral=0, biu="a | b")
bitwise_xor = declare("bitwise_xor", 2, "`x1 ^ x2`: the bits that differ.", neutral=0, biu="a ^ b")
bitwise_invert = declare(
    "bitwise_invert", 1, "`~x`: each bit flipped, or a bool negated.", b="!a", iu="~a"
)
# OpenCL takes a shift modulo the width, where NumPy shifts all the bits out.
bitwise_left_shift = declare(
    "bitwise_left_shift",
    2,
    "`x1 << x2`. A shift by the width or more gives 0.",
    iu="(U)b < BITS ? (U)a << b : 0",
)
bitwise_right_shift = declare(
    "bitwise_right_shift",
    2,
    "`x1 >> x2`, which keeps the sign. A shift by the width or more gives 0 or -1.",
    iu="(U)b < BITS ? a >> b : a < 0 ? -1 : 0",
)
gcd = declare(
    "gcd",
    2,
    "The greatest common divisor of x1 and x2, whatever their signs.",
    neutral=0,
    b="",
    iu="OF(gcd)(a, b)",
)
lcm = declare(
    "lcm",
    2,
    "The least common multiple of x1 and x2, whatever their signs.",
    b="",
    iu="OF(lcm)(a, b)",
)

# NumPy's own spellings

absolute, conjugate, mod, power, true_divide = abs, conj, remainder, pow, divide
arcsin, arccos, arctan, arctan2 = asin, acos, atan, atan2
arcsinh, arccosh, arctanh = asinh, acosh, atanh
degrees, radians = rad2deg, deg2rad
invert = bitwise_not = bitwise_invert
left_shift, right_shift = bitwise_left_shift, bitwise_right_shift

if not TYPE_CHECKING:  # a type checker finds the same names, but cannot run this
    __all__ = publish(globals())
