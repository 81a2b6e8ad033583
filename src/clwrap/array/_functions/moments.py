"""The mean, the variance and the standard deviation."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, Axes
from clwrap.array._core.dtypes import (
    FLOAT64,
    DType,
    Record,
    c_name,
    real_part,
)
from clwrap.array._evaluation.folds import reduce
from clwrap.array._evaluation.formula import macros_for
from clwrap.array._functions.elementwise import imag, real, sqrt
from clwrap.array._functions.reductions import count_of, fold_of
from clwrap.array._generators.operation import Fold, Operation, Parameter, Scalar
from clwrap.array._generators.source import kernel_text, with_defines

if TYPE_CHECKING:
    pass

__all__ = ["mean", "std", "var"]


def _floating(x: Array) -> DType:
    return x.dtype if x.dtype.kind in "fc" else x._layout.stream.narrowed(FLOAT64)


@cache
def _averaging(dtype: DType) -> Operation:
    x, count = Parameter("x", dtype), Parameter("count", real_part(dtype))
    parameters = (x, count, Parameter("out", dtype, "out"))
    code = "out = clwrap_total / count;"
    return Operation(f"mean_{dtype}", parameters, code, *fold_of("add", dtype))


def mean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The mean over some axes, by default all."""
    count, dtype = count_of(x, "mean", axis), _floating(x)
    inputs = (x, Scalar(real_part(dtype), count))
    return reduce(x._layout.stream, _averaging(dtype), x.shape, inputs, axis, keepdims)


@cache
def _spreading(name: str, dtype: DType) -> Operation:
    record = Record(f"{c_name(dtype)}4", 4 * dtype.itemsize)
    merge = f"clwrap_merge_moments_of_{dtype}(a, b)"
    fold = Fold(record, f"({record.name})(1, x, 0, x - x)", merge, f"({record.name})(0)")
    parameters = (
        Parameter("x", dtype),
        Parameter("divisor", dtype),
        Parameter("out", dtype, "out"),
    )
    code = f"out = {'sqrt' * (name == 'std')}(clwrap_total.w / divisor);"
    library = with_defines(kernel_text("moments"), {**macros_for(dtype), "Moments": record.name})
    return Operation(f"{name}_{dtype}", parameters, code, fold, (library,))


def _spread(x: Array, name: str, axis: Axes, correction: float, keepdims: bool) -> Array:
    count, dtype = count_of(x, name, axis), _floating(x)
    if dtype.kind == "c":
        first, second = (_spread(f(x), "var", axis, correction, keepdims) for f in (real, imag))
        return sqrt(first + second) if name == "std" else first + second
    inputs = (x, Scalar(dtype, max(count - float(correction), 0) if count else 0))
    return reduce(x._layout.stream, _spreading(name, dtype), x.shape, inputs, axis, keepdims)


def var(
    x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The variance over some axes, by default all. It divides by the count less `correction`."""
    return _spread(x, "var", axis, correction, keepdims)


def std(
    x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The standard deviation: the square root of `var`."""
    return _spread(x, "std", axis, correction, keepdims)
