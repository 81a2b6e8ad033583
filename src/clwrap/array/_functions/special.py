"""The special functions that SciPy looks for in an array library."""

from __future__ import annotations

from clwrap.array._codegen.loop import Formula, formula
from clwrap.array._core.array import Array, Operand
from clwrap.array._core.dtypes import FLOAT32, FLOAT64
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.function import Function, Type, common_type
from clwrap.array._functions.elementwise import unary

__all__ = [
    "betainc",
    "entr",
    "erf",
    "erfc",
    "expit",
    "gammainc",
    "gammaincc",
    "gammaln",
    "logit",
    "ndtr",
]

entr = unary("entr", "`-x * log(x)`.", f="a < 0 ? -INFINITY : a == 0 ? 0 : -a * log(a)")
erf = unary("erf", "The error function.", f="erf(a)")
erfc = unary("erfc", "`1 - erf(x)`, accurate for large x.", f="erfc(a)")
expit = unary("expit", "The logistic function, `1 / (1 + exp(-x))`.", f="OF(expit)(a)")
gammaln = unary("gammaln", "The logarithm of the gamma function's magnitude.", f="OF(gammaln)(a)")
logit = unary(
    "logit", "The inverse of `expit`.", f="a < 0.25f ? log(a / (1 - a)) : 2 * atanh(2 * a - 1)"
)
ndtr = unary("ndtr", "The normal distribution function.", f="OF(ndtr)(a)")
for _function in (entr, erf, erfc, expit, gammaln, logit, ndtr):
    _function.__module__ = __name__  # where pickle looks for it


def _in_doubles(name: str, code: str) -> Function:
    """A function that computes in doubles, since large parameters cost it precision."""

    def choose(stream: Stream, types: list[Type]) -> Formula:
        result = common_type(stream, [FLOAT32, *types])
        if result.kind != "f":
            raise TypeError(f"{name} does not take {result}")
        return formula(name, code, (stream.narrowed(FLOAT64),) * len(types), result)

    return Function(name, choose)


_lower_gamma = _in_doubles("gammainc", "OF(incomplete_gamma)(a, b, false)")
_upper_gamma = _in_doubles("gammaincc", "OF(incomplete_gamma)(a, b, true)")
_beta = _in_doubles("betainc", "OF(incomplete_beta)(a, b, c)")


def gammainc(a: Operand, x: Operand, /) -> Array:
    """The regularised lower incomplete gamma function."""
    return _lower_gamma.run(a, x)


def gammaincc(a: Operand, x: Operand, /) -> Array:
    """The regularised upper incomplete gamma function."""
    return _upper_gamma.run(a, x)


def betainc(a: Operand, b: Operand, x: Operand, /) -> Array:
    """The regularised incomplete beta function."""
    return _beta.run(a, b, x)
