"""The mean, the variance and the standard deviation."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING

from clwrap.array._algorithms.reduce.totals import float_sum, struct_of
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operation import Fold, Operation, Parameter, Scalar
from clwrap.array._codegen.operation_source import kernel_text, with_defines
from clwrap.array._core.array import Array, Axes
from clwrap.array._core.dtypes import (
    FLOAT32,
    FLOAT64,
    INT64,
    UINT64,
    DType,
    c_name,
    real_part,
)
from clwrap.array._dispatch.folds import reduce
from clwrap.array._functions.elementwise import imag, real, sqrt
from clwrap.array._functions.reductions import count_of

if TYPE_CHECKING:
    pass

__all__ = ["mean", "std", "var"]


def _sample_type(x: Array) -> DType:
    """What the elements are read as. Integers stay integers if there are no doubles."""
    if x.dtype.kind in "fc":
        return x.dtype
    if x._layout.stream.has_doubles:
        return FLOAT64
    return INT64 if x.dtype.kind == "i" else UINT64


@cache
def _averaging_floats(dtype: DType) -> Operation:
    x, count = Parameter("x", dtype), Parameter("count", real_part(dtype))
    parameters = (x, count, Parameter("out", dtype, "out"))
    total, code = float_sum(dtype), f"out = clwrap_mean_of_{dtype}(clwrap_total, count);"
    return Operation(f"mean_{dtype}", parameters, code, total.fold, total.library)


@cache
def _averaging_integers(dtype: DType) -> Operation:
    fields = (("low", UINT64), ("high", UINT64))
    record = struct_of("clwrap_wide_sum", fields)
    term, plus = f"clwrap_wide_term_of_{dtype}(x)", f"clwrap_wide_plus_of_{dtype}(a, b)"
    fold = Fold(record, term, plus, f"({record.name}){{0}}", fields=fields)
    x, count = Parameter("x", dtype), Parameter("count", UINT64)
    parameters = (x, count, Parameter("out", FLOAT32, "out"))
    code = f"out = clwrap_wide_mean_of_{dtype}(clwrap_total, count);"
    library = with_defines(kernel_text("integer_mean"), {**macros_for(dtype), "Sum": record.name})
    return Operation(f"mean_{dtype}", parameters, code, fold, (library,))


def mean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The mean over some axes, by default all."""
    count, dtype = count_of(x, "mean", axis), _sample_type(x)
    operation = _averaging_floats(dtype) if dtype.kind in "fc" else _averaging_integers(dtype)
    inputs = (x, Scalar(real_part(dtype), count))
    return reduce(x._layout.stream, operation, x.shape, inputs, axis, keepdims)


def _spread_type(sample: DType) -> DType:
    return sample if sample.kind == "f" else FLOAT32


@cache
def _spreading(name: str, dtype: DType) -> Operation:
    result = _spread_type(dtype)
    fields = (("sample", dtype), ("count", result), ("offset", result), ("squares", result))
    record = struct_of(f"clwrap_moments_{dtype}", fields)
    one, merge = f"clwrap_moments_of_{dtype}(x)", f"clwrap_merge_moments_of_{dtype}(a, b)"
    fold = Fold(record, one, merge, f"({record.name}){{0}}", fields=fields)
    x, divisor = Parameter("x", dtype), Parameter("divisor", result)
    parameters = (x, divisor, Parameter("out", result, "out"))
    code = f"out = clwrap_{name}_of_{dtype}(clwrap_total, divisor);"
    macros = {**macros_for(dtype), "Moments": record.name, "Real": c_name(result)}
    library = with_defines(kernel_text("moments"), macros)
    return Operation(f"{name}_{dtype}", parameters, code, fold, (library,))


def _spread(x: Array, name: str, axis: Axes, correction: float, keepdims: bool) -> Array:
    count, dtype = count_of(x, name, axis), _sample_type(x)
    if dtype.kind == "c":
        first, second = (_spread(f(x), "var", axis, correction, keepdims) for f in (real, imag))
        return sqrt(first + second) if name == "std" else first + second
    freedom = count - float(correction)
    divisor = Scalar(_spread_type(dtype), freedom if count and freedom > 0 else math.nan)
    return reduce(x._layout.stream, _spreading(name, dtype), x.shape, (x, divisor), axis, keepdims)


def var(
    x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The variance over some axes, by default all.

    It divides by the count less `correction`, and is NaN unless that is positive.
    """
    return _spread(x, "var", axis, correction, keepdims)


def std(
    x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """The standard deviation: the square root of `var`."""
    return _spread(x, "std", axis, correction, keepdims)
