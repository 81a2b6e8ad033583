"""The elementwise functions, as a table of OpenCL C for each kind of dtype.

The keywords are NumPy's letters: b(ool), i(nteger), u(nsigned), f(loat) and c(omplex). The macros
in the code are those of `macros_for`.
"""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from clwrap.array._codegen.loop import Formula, formula
from clwrap.array._codegen.operation import Argument, Scalar
from clwrap.array._core.array import Array, Operand, expect_array
from clwrap.array._core.dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT8,
    INT64,
    UINT64,
    DType,
    promote,
    real_part,
)
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.assignment import IN_PLACE
from clwrap.array._dispatch.function import Function, Plan, Type, common_type, type_of, typed
from clwrap.array._dispatch.fusion import fuse

# fmt: off
__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "ceil",
    "clip",
    "conj",
    "copysign",
    "cos",
    "cosh",
    "divide",
    "equal",
    "exp",
    "expm1",
    "floor",
    "floor_divide",
    "greater",
    "greater_equal",
    "hypot",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "real",
    "reciprocal",
    "remainder",
    "round",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "trunc",
    "where",
]
# fmt: on

F = TypeVar("F", bound=Callable[..., Array])
Unary = Callable[[Array], Array]
Binary = Callable[[Operand, Operand], Array]

TABLE: dict[str, Entry] = {}


class Entry(Function):
    """A function whose operands all take their common type.

    If there is no code for that type, bools compute as int8, and integers as floats of at least
    the size `least_float`. An empty code refuses a kind.
    """

    def __init__(
        self,
        name: str,
        arity: int,
        codes: dict[str, str],
        result: Callable[[DType], DType] | None = None,
        least_float: DType = FLOAT32,
    ) -> None:
        super().__init__(name, self._for_operands)
        self._codes = {kind: code for kinds, code in codes.items() for kind in kinds}
        self._arity, self._result, self._least_float = arity, result, least_float
        TABLE[name] = self

    def _for_operands(self, stream: Stream, types: list[Type]) -> Formula:
        dtype = given = common_type(stream, types)
        if dtype.kind == "b" and "b" not in self._codes:
            dtype = INT8
        if dtype.kind in "iu" and dtype.kind not in self._codes:
            # Each array converts on its own: an int8 with a uint16 is a float32, not an int32.
            own = [dtype] if any(each is int for each in types) else types
            dtype = common_type(stream, [self._least_float, *own])
        if not self._codes.get(dtype.kind):
            raise TypeError(f"{self.name} does not take {given}")
        return self.formula(dtype)

    def formula(self, dtype: DType) -> Formula:
        output = dtype if self._result is None else self._result(dtype)
        return formula(self.name, self._codes[dtype.kind], (dtype,) * self._arity, output)


class Arithmetic(Entry):
    """An entry of two operands, with `soft` code for where a device must emulate doubles."""

    # Narrower integers are exact as float32, and compute as fast as those do.
    _least_soft_bytes = 4

    def __init__(
        self,
        name: str,
        codes: dict[str, str],
        soft: str,
        result: Callable[[DType], DType] | None = None,
        least_float: DType = FLOAT32,
    ) -> None:
        super().__init__(name, 2, codes, result, least_float)
        self._soft = soft

    def _plan(self, stream: Stream, arguments: Sequence[Any]) -> Plan:
        plan = super()._plan(stream, arguments)
        types = [type_of(each, self.name) for each in arguments]
        if self._least_float == FLOAT64:  # it divides even two integers as doubles
            types.append(float)
        is_single = plan.formula.inputs[0] == FLOAT32
        if is_single and soft_doubles.are_needed(stream, types, self._least_soft_bytes):
            output = plan.formula.output
            plan.formula = soft_doubles.formula_for(self.name, self._soft, arguments, output)
            plan.scalars = []  # `prepare` converts them
        return plan

    def prepare(self, arguments: Sequence[Any]) -> tuple[Plan, list[Argument]]:
        plan, operands = Entry.prepare(self, arguments)
        if plan.formula.is_soft:
            operands = [
                each if isinstance(each, Array) else Scalar(UINT64, soft_doubles.bits_of(each))
                for each in arguments
            ]
        return plan, operands


class Comparison(Arithmetic):
    """An entry that rounds no integer, unless NumPy does."""

    _least_soft_bytes = 1

    def __init__(self, name: str, sign: str, for_complex: str) -> None:
        ordered = f"a.x == b.x ? a.y {sign} b.y : a.x {sign} b.x && a.y == a.y && b.y == b.y"
        soft = (
            f"clwrap_soft_unordered({{0}}, {{1}}) ? {int(sign == '!=')} : "
            f"clwrap_soft_rank({{0}}) {sign} clwrap_soft_rank({{1}})"
        )
        super().__init__(name, {"biuf": f"a {sign} b", "c": for_complex or ordered}, soft, _truth)
        self._sign = sign

    def _for_operands(self, stream: Stream, types: list[Type]) -> Formula:
        # No integer holds both a signed one and a uint64, and a float would round them.
        name, sign = self.name, self._sign
        kinds = [each.kind for each in types if not isinstance(each, type)]
        if sorted(kinds) != ["i", "u"] or common_type(stream, types).kind != "f":
            return super()._for_operands(stream, types)
        if kinds[0] == "i":
            return formula(name, f"a < 0 ? 0 {sign} 1 : (ulong)a {sign} b", (INT64, UINT64), BOOL)
        return formula(name, f"b < 0 ? 1 {sign} 0 : a {sign} (ulong)b", (UINT64, INT64), BOOL)

    def prepare(self, arguments: Sequence[Any]) -> tuple[Plan, list[Argument]]:
        try:
            return Arithmetic.prepare(self, arguments)
        except OverflowError:  # a Python int lies beyond every element, as an infinity does
            return super().prepare([_infinity(x) if isinstance(x, int) else x for x in arguments])


def _truth(dtype: DType) -> DType:
    return BOOL


def _published(function: F, name: str, doc: str) -> F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def unary(
    name: str, doc: str, result: Callable[[DType], DType] | None = None, **codes: str
) -> Unary:
    run = Entry(name, 1, codes, result).run

    def function(x: Array, /) -> Array:
        return run(x)

    return _published(function, name, doc)


def _binary(name: str, doc: str, **codes: str) -> Binary:
    return _of_two(Entry(name, 2, codes), doc)


def _arithmetic(
    name: str, doc: str, least_float: DType = FLOAT32, soft: str = "", **codes: str
) -> Binary:
    soft = soft or f"clwrap_soft_to_float(clwrap_soft_{name}({{0}}, {{1}}))"
    return _of_two(Arithmetic(name, codes, soft, None, least_float), doc)


def _of_two(entry: Function, doc: str) -> Binary:
    run = entry.run

    def function(x1: Operand, x2: Operand, /) -> Array:
        return run(x1, x2)

    IN_PLACE[function] = entry
    return _published(function, entry.name, doc)


def _transcendental(name: str, doc: str) -> Unary:
    return unary(name, doc, f=f"{name}(a)", c=f"C(c{name})(a)")


def _logical(name: str, code: str, arity: int) -> Function:
    return typed(name, code, (BOOL,) * arity, BOOL)


def _comparison(name: str, sign: str, for_complex: str = "") -> Binary:
    return _of_two(Comparison(name, sign, for_complex), f"Whether `x1 {sign} x2`.")


def _infinity(number: int) -> np.float32:
    return np.float32(math.inf if number > 0 else -math.inf)


def _extreme(name: str, doc: str, sign: str) -> Binary:
    ahead = f"!OF(has_nan)(b) && (a.x == b.x ? a.y {sign} b.y : a.x {sign} b.x)"
    return _binary(
        name,
        f"{doc} A NaN wins.",
        biu=f"a {sign} b ? a : b",
        f=f"a {sign} b || a != a ? a : b",
        c=f"OF(has_nan)(a) || ({ahead}) ? a : b",
    )


# Arithmetic

add = _arithmetic("add", "`x1 + x2`.", b="a || b", iu="(U)a + (U)b", fc="a + b")
subtract = _arithmetic("subtract", "`x1 - x2`.", b="", iu="(U)a - (U)b", fc="a - b")
multiply = _arithmetic(
    "multiply", "`x1 * x2`.", b="a && b", iu="(U)a * (U)b", f="a * b", c="C(cmul)(a, b)"
)
divide = _arithmetic("divide", "`x1 / x2`.", FLOAT64, f="CLWRAP_DIVIDE(a, b)", c="C(cdiv)(a, b)")
floor_divide = _arithmetic(
    "floor_divide",
    "`x1 // x2`.",
    soft="clwrap_soft_floor_divide({0}, {1})",
    iuf="OF(floor_divide)(a, b)",
)
remainder = _arithmetic("remainder", "`x1 % x2`, with the sign of x2.", iuf="OF(remainder)(a, b)")
negative = unary("negative", "`-x`.", b="", iu="0 - (U)a", fc="-a")
positive = unary("positive", "`+x`.", b="", iufc="a")
square = unary("square", "`x * x`.", iu="(U)a * (U)a", f="a * a", c="C(cmul)(a, a)")
reciprocal = unary(
    "reciprocal",
    "`1 / x`, in the dtype of x.",
    i="(a == 1) - (a == -1)",  # with `||`, rusticl 25 crashes on bytes
    u="a == 1",
    f="CLWRAP_DIVIDE(1, a)",
    c="C(cdiv)((T)(1, 0), a)",
)
abs = unary(
    "abs",
    "The magnitude.",
    real_part,
    bu="a",
    i="abs(a)",
    f="fabs(a)",
    c="C(cabs)(a)",
)
sign = unary(
    "sign",
    "`x / abs(x)`, or 0.",
    b="",
    iu="(a > 0) - (a < 0)",
    f="a != a ? a : (a > 0) - (a < 0)",
    c="OF(sign)(a)",
)
conj = unary("conj", "The complex conjugate.", iuf="a", c="C(conj)(a)")
maximum = _extreme("maximum", "The greater of each pair.", ">")
minimum = _extreme("minimum", "The lesser of each pair.", "<")
_power = Entry("pow", 2, {"iu": "OF(pow)(a, b)", "f": "pow(a, b)", "c": "C(cpow)(a, b)"})

# Rounding, and the parts of a float

ceil = unary("ceil", "Round up.", biu="a", f="ceil(a)")
floor = unary("floor", "Round down.", biu="a", f="floor(a)")
trunc = unary("trunc", "Round towards zero.", biu="a", f="trunc(a)")
round = unary("round", "Round to the nearest integer, and a tie to even.", biu="a", fc="rint(a)")
copysign = _binary("copysign", "The magnitude of x1 with the sign of x2.", f="copysign(a, b)")
nextafter = _binary(
    "nextafter", "The float next to x1, towards x2.", f="a == b ? b : nextafter(a, b)"
)
signbit = unary("signbit", "Whether the sign bit is set.", _truth, biu="a < 0", f="signbit(a)")
isnan = unary("isnan", "Whether x is NaN.", _truth, biu="0", f="a != a", c="any(isnan(a))")
isinf = unary(
    "isinf", "Whether x is infinite.", _truth, biu="0", f="isinf(a) != 0", c="any(isinf(a))"
)
isfinite = unary(
    "isfinite", "Whether x is finite.", _truth, biu="1", f="isfinite(a)", c="all(isfinite(a))"
)

# Powers, logarithms and angles

sqrt = _transcendental("sqrt", "The square root.")
exp = _transcendental("exp", "`e ** x`.")
expm1 = _transcendental("expm1", "`exp(x) - 1`, accurate near 0.")
log = _transcendental("log", "The natural logarithm.")
log1p = _transcendental("log1p", "`log(1 + x)`, accurate near 0.")
log2 = unary("log2", "The logarithm to base 2.", f="log2(a)", c="C(clog)(a) * M(LOG2E)")
log10 = unary("log10", "The logarithm to base 10.", f="log10(a)", c="C(clog)(a) * M(LOG10E)")
logaddexp = _binary("logaddexp", "`log(exp(x1) + exp(x2))`.", f="OF(logaddexp)(a, b)")
hypot = _binary("hypot", "`sqrt(x1 * x1 + x2 * x2)`, without overflow.", f="hypot(a, b)")
sin = _transcendental("sin", "The sine.")
cos = _transcendental("cos", "The cosine.")
tan = _transcendental("tan", "The tangent.")
asin = _transcendental("asin", "The inverse sine.")
acos = _transcendental("acos", "The inverse cosine.")
atan = _transcendental("atan", "The inverse tangent.")
atan2 = _binary("atan2", "The angle of the point (x2, x1).", f="atan2(a, b)")
sinh = _transcendental("sinh", "The hyperbolic sine.")
cosh = _transcendental("cosh", "The hyperbolic cosine.")
tanh = unary("tanh", "The hyperbolic tangent.", f="CLWRAP_TANH(a)", c="C(ctanh)(a)")
asinh = _transcendental("asinh", "The inverse hyperbolic sine.")
acosh = _transcendental("acosh", "The inverse hyperbolic cosine.")
atanh = _transcendental("atanh", "The inverse hyperbolic tangent.")

# Comparisons, logic and bits

equal = _comparison("equal", "==", "a.x == b.x && a.y == b.y")
not_equal = _comparison("not_equal", "!=", "a.x != b.x || a.y != b.y")
less = _comparison("less", "<")
less_equal = _comparison("less_equal", "<=")
greater = _comparison("greater", ">")
greater_equal = _comparison("greater_equal", ">=")
logical_and = _of_two(_logical("logical_and", "a & b", 2), "Whether both are true.")
logical_or = _of_two(_logical("logical_or", "a | b", 2), "Whether either is true.")
logical_xor = _of_two(_logical("logical_xor", "a ^ b", 2), "Whether just one is true.")
_logical_not = _logical("logical_not", "!a", 1)
bitwise_and = _binary("bitwise_and", "`x1 & x2`.", biu="a & b")
bitwise_or = _binary("bitwise_or", "`x1 | x2`.", biu="a | b")
bitwise_xor = _binary("bitwise_xor", "`x1 ^ x2`.", biu="a ^ b")
bitwise_invert = unary("bitwise_invert", "`~x`.", b="!a", iu="~a")
# OpenCL takes a shift modulo the width, where NumPy shifts all the bits out.
bitwise_left_shift = _binary("bitwise_left_shift", "`x1 << x2`.", iu="(U)b < BITS ? (U)a << b : 0")
bitwise_right_shift = _binary(
    "bitwise_right_shift", "`x1 >> x2`.", iu="(U)b < BITS ? a >> b : a < 0 ? -1 : 0"
)


def logical_not(x: Array, /) -> Array:
    """Whether x is false."""
    return _logical_not.run(x)


def pow(x1: Operand, x2: Operand, /) -> Array:
    """`x1 ** x2`."""
    if isinstance(x1, Array) and not isinstance(x2, Array):
        if type(x2) in (int, float) and x2 == 2 and promote([x1.dtype], [type(x2)]) == x1.dtype:
            return square(x1)
        if x1.dtype.kind in "biu" and isinstance(x2, int | np.integer) and x2 < 0:
            raise ValueError("integers have no negative powers: convert them to floats first")
    return _power.run(x1, x2)


@fuse
def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """Limit the elements to a range. The bounds take part in promotion, as in NumPy."""
    dtype = expect_array(x, "clip").dtype
    bounds: list[Any] = [min, max]
    if dtype.kind in "iu":  # a bound that is beyond every element changes none
        info = np.iinfo(dtype)
        for index, inwards, end in ((0, builtins.max, info.min), (1, builtins.min, info.max)):
            if type(bounds[index]) is int:
                bounds[index] = inwards(bounds[index], end)
    for limit, bound in zip((maximum, minimum), bounds, strict=True):
        if bound is not None:
            x = limit(x, bound)
    return x.copy() if min is None and max is None else x


def _choice(stream: Stream, types: list[Type]) -> Formula:
    dtype = common_type(stream, types[1:])
    return formula("where", "a ? b : c", (BOOL, dtype, dtype), dtype)


_where = Function("where", _choice)


def where(condition: Array, x1: Operand, x2: Operand, /) -> Array:
    """x1 where the condition is true, and x2 elsewhere."""
    return _where.run(condition, x1, x2)


def real(x: Array, /) -> Array:
    """A view of the real parts."""
    return _part(x, 0) if expect_array(x, "real").dtype.kind == "c" else x


def imag(x: Array, /) -> Array:
    """A view of the imaginary parts, or zeros if x is not complex."""
    return _part(x, 1) if expect_array(x, "imag").dtype.kind == "c" else _zero.run(x)


_zero = Entry("imag", 1, {"biuf": "0"})


def _part(x: Array, which: int) -> Array:
    return x._lanes(real_part(x.dtype), 2)[..., which]
