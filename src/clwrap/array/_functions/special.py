"""The special functions that SciPy looks for in an array library."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._codegen.template import template
from clwrap.array._core.dtypes import FLOAT32, FLOAT64
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.declaring import declare, publish
from clwrap.array._dispatch.function import Function
from clwrap.array._dispatch.promotion import Type, common_type
from clwrap.array._dispatch.ufunc import ufunc

_declare = partial(declare, least_float=FLOAT32)  # SciPy has no halves

entr = _declare(
    "entr",
    1,
    "A term of an entropy: `-x * log(x)`, or 0 at 0, or `-inf` for a negative x.",
    f="a < 0 ? -INFINITY : a == 0 ? 0 : -a * log(a)",
)
erf = _declare("erf", 1, "The error function, which rises from -1 to 1.", f="erf(a)")
erfc = _declare("erfc", 1, "`1 - erf(x)`, accurate for large x.", f="erfc(a)")
expit = _declare("expit", 1, "The logistic function, `1 / (1 + exp(-x))`.", f="OF(expit)(a)")
gammaln = _declare(
    "gammaln", 1, "The logarithm of the gamma function's magnitude.", f="OF(gammaln)(a)"
)
logit = _declare(
    "logit",
    1,
    "`log(x / (1 - x))`, the inverse of `expit`.",
    f="a < 0.25f ? log(a / (1 - a)) : 2 * atanh(2 * a - 1)",
)
ndtr = _declare("ndtr", 1, "The chance that a standard normal number is below x.", f="OF(ndtr)(a)")


def _in_doubles(name: str, arity: int, doc: str, code: str) -> ufunc:
    """A function that computes in doubles, since large parameters cost it precision."""

    def choose(stream: Stream, types: list[Type]) -> Loop:
        result = common_type(stream, [FLOAT32, *types])
        if result.kind != "f":
            raise TypeError(f"{name} does not take {result}")
        inputs = (stream.narrowed(FLOAT64),) * arity
        return loop(name, code, inputs, result, template(__file__, "special"))

    precision = (
        "It takes real numbers, and gives floats. It loses about one digit for each digit of a\n"
        "shape, and so computes in doubles where the device has them."
    )
    return ufunc(Function(name, arity, choose), f"{doc}\n\n{precision}")


gammainc = _in_doubles(
    "gammainc",
    2,
    "The regularised lower incomplete gamma function of the shape x1, at x2.",
    "OF(incomplete_gamma)(a, b, false)",
)
gammaincc = _in_doubles(
    "gammaincc",
    2,
    "`1 - gammainc(x1, x2)`, accurate where that is small.",
    "OF(incomplete_gamma)(a, b, true)",
)
betainc = _in_doubles(
    "betainc",
    3,
    "The regularised incomplete beta function of the shapes x1 and x2, at x3.",
    "OF(incomplete_beta)(a, b, c)",
)

if not TYPE_CHECKING:  # a type checker finds the same names, but cannot run this
    __all__ = publish(globals(), "clwrap.array.special")
