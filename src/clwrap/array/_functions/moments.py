"""The mean, the variance and the standard deviation."""

from __future__ import annotations

import math
from functools import cache

from clwrap.array._algorithms.reduce.totals import float_sum, struct_of
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operands import KernelOperand, Uniform
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.array import Array, Axes, expect_array
from clwrap.array._core.dtypes import (
    FLOAT32,
    FLOAT64,
    INT64,
    UINT64,
    DType,
    c_name,
    real_part,
)
from clwrap.array._core.layout import Layout
from clwrap.array._dispatch.folds import reduce_by
from clwrap.array._functions.elementwise import imag, real, sqrt

__all__ = ["mean", "std", "var"]


def _sample_type(x: Layout) -> DType:
    """What the elements are read as. Integers stay integers if there are no doubles."""
    if x.dtype.kind in "fc":
        return x.dtype
    if x.stream.has_doubles:
        return FLOAT64
    return INT64 if x.dtype.kind == "i" else UINT64


@cache
def _averaging_floats(dtype: DType) -> Operation:
    x, count = Variable("x", dtype), Variable("count", real_part(dtype))
    variables = (x, count, Variable("out", dtype, "out"))
    total, code = float_sum(dtype), f"out = clwrap_mean_of_{dtype}(clwrap_total, count);"
    return Operation(f"mean_{dtype}", variables, code, total.fold, total.library)


@cache
def _averaging_integers(dtype: DType) -> Operation:
    fields = (("low", UINT64), ("high", UINT64))
    record = struct_of("clwrap_wide_sum", fields)
    term, plus = f"clwrap_wide_term_of_{dtype}(x)", f"clwrap_wide_plus_of_{dtype}(a, b)"
    fold = Fold(record, term, plus, f"({record.name}){{0}}", fields=fields)
    x, count = Variable("x", dtype), Variable("count", UINT64)
    variables = (x, count, Variable("out", FLOAT32, "out"))
    code = f"out = clwrap_wide_mean_of_{dtype}(clwrap_total, count);"
    library = with_defines(
        template(__file__, "integer_mean"), {**macros_for(dtype), "Sum": record.name}
    )
    return Operation(f"mean_{dtype}", variables, code, fold, (library,))


def _averaging(x: Layout, axes: tuple[int, ...]) -> tuple[Operation, list[KernelOperand]]:
    count, dtype = math.prod(x.shape[axis] for axis in axes), _sample_type(x)
    operation = _averaging_floats(dtype) if dtype.kind in "fc" else _averaging_integers(dtype)
    return operation, [Uniform(real_part(dtype), count)]


def mean(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The mean over some axes, by default all."""
    return reduce_by(_averaging, expect_array(x, "mean"), axis, keepdims)


def _spread_type(sample: DType) -> DType:
    return sample if sample.kind == "f" else FLOAT32


@cache
def _spreading(name: str, dtype: DType) -> Operation:
    result = _spread_type(dtype)
    fields = (("sample", dtype), ("count", result), ("offset", result), ("squares", result))
    record = struct_of(f"clwrap_moments_{dtype}", fields)
    one, merge = f"clwrap_moments_of_{dtype}(x)", f"clwrap_merge_moments_of_{dtype}(a, b)"
    fold = Fold(record, one, merge, f"({record.name}){{0}}", fields=fields)
    x, divisor = Variable("x", dtype), Variable("divisor", result)
    variables = (x, divisor, Variable("out", result, "out"))
    code = f"out = clwrap_{name}_of_{dtype}(clwrap_total, divisor);"
    macros = {**macros_for(dtype), "Moments": record.name, "Real": c_name(result)}
    library = with_defines(template(__file__, "moments"), macros)
    return Operation(f"{name}_{dtype}", variables, code, fold, (library,))


def _spread_recipe(
    x: Layout, axes: tuple[int, ...], name: str, correction: float
) -> tuple[Operation, list[KernelOperand]]:
    count, dtype = math.prod(x.shape[axis] for axis in axes), _sample_type(x)
    freedom = count - correction
    divisor = Uniform(_spread_type(dtype), freedom if count and freedom > 0 else math.nan)
    return _spreading(name, dtype), [divisor]


def _spread(x: Array, name: str, axis: Axes, correction: float, keepdims: bool) -> Array:
    if expect_array(x, name).dtype.kind == "c":
        first, second = (_spread(f(x), "var", axis, correction, keepdims) for f in (real, imag))
        return sqrt(first + second) if name == "std" else first + second
    return reduce_by(_spread_recipe, x, axis, keepdims, name, float(correction))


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
