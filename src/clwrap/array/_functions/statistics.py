"""The reductions and the scans."""

from __future__ import annotations

import builtins
import math
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from clwrap.array._core.array import Array, Axes, expect_array, new_array
from clwrap.array._core.dtypes import (
    BOOL,
    FLOAT64,
    INT32,
    INT64,
    UINT64,
    DType,
    Record,
    c_name,
    real_part,
)
from clwrap.array._core.shapes import axis_index, axis_indices, replaced
from clwrap.array._core.stream import dense_strides
from clwrap.array._evaluation.assignment import assign
from clwrap.array._evaluation.folds import reduce, scan
from clwrap.array._evaluation.formula import macros_for
from clwrap.array._evaluation.function import converted
from clwrap.array._functions.data_types import check_keeps_imaginary_part
from clwrap.array._functions.elementwise import TABLE, imag, real, sqrt
from clwrap.array._functions.views import flat, part
from clwrap.array._generators.operation import Fold, Operation, Parameter, Positions, Scalar
from clwrap.array._generators.source import kernel_text, with_defines

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "cumulative_prod",
    "cumulative_sum",
    "max",
    "mean",
    "min",
    "prod",
    "std",
    "sum",
    "var",
]


def _identity(function: str, dtype: DType) -> str:
    """OpenCL C for the value that changes nothing."""
    name = c_name(dtype)
    if function in ("add", "multiply"):
        return f"({name})({int(function == 'multiply')}{', 0' * (dtype.kind == 'c')})"
    if dtype.kind in "fc":
        return f"({name})({'-' * (function == 'maximum')}INFINITY)"
    low, high = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return f"({name}){(low if function == 'maximum' else high) % 2**64}UL"


def fold_of(function: str, dtype: DType, value: str = "x") -> tuple[Fold, tuple[str, ...]]:
    """How an elementwise function accumulates a value, and the definitions that it needs."""
    formula = TABLE[function].formula(dtype)
    fold = Fold(dtype, value, f"{formula.function}(a, b)", _identity(function, dtype))
    return fold, formula.library


@cache
def _folding(name: str, function: str, dtype: DType) -> Operation:
    fold, library = fold_of(function, dtype)
    if name == "cumulative_sum" and dtype.kind in "fc":  # 0.0 would change a first -0.0
        fold = fold._replace(identity=f"-{fold.identity}")
    parameters = (Parameter("x", dtype), Parameter("out", dtype, "out"))
    return Operation(f"{name}_{dtype}", parameters, "out = clwrap_total;", fold, library)


def _reduce(x: Array, name: str, function: str, dtype: DType, axis: Axes, keepdims: bool) -> Array:
    return reduce(x._layout.stream, _folding(name, function, dtype), x.shape, [x], axis, keepdims)


def _total_type(x: Array, name: str, dtype: DTypeLike | None) -> DType:
    own = expect_array(x, name).dtype
    if dtype is None:
        return UINT64 if own.kind == "u" else INT64 if own.kind in "bi" else own
    dtype = x._layout.stream.dtype(dtype)
    check_keeps_imaginary_part(own, dtype)
    return dtype


def sum(
    x: Array, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The sum over some axes, by default all. Integers and bools add up in 64 bits."""
    return _reduce(x, "sum", "add", _total_type(x, "sum", dtype), axis, keepdims)


def prod(
    x: Array, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The product over some axes, by default all. Integers and bools multiply in 64 bits."""
    return _reduce(x, "prod", "multiply", _total_type(x, "prod", dtype), axis, keepdims)


def _count(x: Array, name: str, axis: Axes) -> int:
    """The number of elements that go into each of the result's."""
    return math.prod([x.shape[i] for i in axis_indices(axis, expect_array(x, name).ndim)])


def _check_not_empty(x: Array, name: str, axis: Axes) -> None:
    if not _count(x, name, axis):
        raise ValueError(f"{name} of no elements has no value: shape {x.shape}, axis {axis}")


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element over some axes, by default all. A NaN wins."""
    _check_not_empty(x, "max", axis)
    return _reduce(x, "max", "maximum", x.dtype, axis, keepdims)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element over some axes, by default all. A NaN wins."""
    _check_not_empty(x, "min", axis)
    return _reduce(x, "min", "minimum", x.dtype, axis, keepdims)


def any(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether any element is true, over some axes, by default all."""
    return _reduce(expect_array(x, "any"), "any", "maximum", BOOL, axis, keepdims)


def all(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether every element is true, over some axes, by default all."""
    return _reduce(expect_array(x, "all"), "all", "minimum", BOOL, axis, keepdims)


def count_nonzero(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The number of true elements over some axes, by default all."""
    truths = converted(expect_array(x, "count_nonzero"), BOOL)
    return _reduce(truths, "count_nonzero", "add", INT64, axis, keepdims)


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
    count, dtype = _count(x, "mean", axis), _floating(x)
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
    count, dtype = _count(x, name, axis), _floating(x)
    if dtype.kind == "c":
        first, second = (_spread(f(x), "var", axis, correction, keepdims) for f in (real, imag))
        return sqrt(first + second) if name == "std" else first + second
    inputs = (x, Scalar(dtype, builtins.max(count - float(correction), 0) if count else 0))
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


@cache
def _finding(name: str, dtype: DType, index: DType) -> Operation:
    extreme, order = ("maximum", "greater") if name == "argmax" else ("minimum", "less")
    formulas = [TABLE[each].formula(dtype) for each in ("isnan", "equal", order)]
    is_nan, is_equal, is_ahead = (each.function for each in formulas)
    a_wins = (
        f"{is_nan}(a.value) ? !{is_nan}(b.value) | (a.index < b.index) : "
        f"{is_ahead}(a.value, b.value) | ({is_equal}(a.value, b.value) & (a.index < b.index))"
    )
    found = f"clwrap_found_{dtype}"
    declaration = f"typedef struct {{ {c_name(dtype)} value; {c_name(index)} index; }} {found};"
    record = Record(found, 2 * builtins.max(dtype.itemsize, index.itemsize), declaration)
    nothing = f"({found}){{{_identity(extreme, dtype)}, {_identity('minimum', index)}}}"
    fold = Fold(record, f"({found}){{x, index}}", f"({a_wins}) ? a : b", nothing)
    parameters = (Parameter("x", dtype), Parameter("index", index), Parameter("out", INT64, "out"))
    library = tuple(dict.fromkeys(text for each in formulas for text in each.library))
    return Operation(f"{name}_{dtype}", parameters, "out = clwrap_total.index;", fold, library)


def index_type(count: int) -> DType:
    """What a kernel counts in. A GPU is faster with 32 bits."""
    return INT32 if count < 2**31 else INT64


def _find(x: Array, name: str, axis: int | None, keepdims: bool) -> Array:
    _check_not_empty(x, name, axis)
    stream, strides = x._layout.stream, dense_strides(x.shape)
    if axis is not None:
        strides = replaced((0,) * x.ndim, axis_index(axis, x.ndim), 1)
    inputs = (x, Positions(stream.layout(INT64, x.shape, strides)))
    operation = _finding(name, x.dtype, index_type(x.size))
    return reduce(stream, operation, x.shape, inputs, axis, keepdims)


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the greatest element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmax", axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the least element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmin", axis, keepdims)


def _accumulate(
    x: Array, name: str, function: str, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> Array:
    dtype, stream = _total_type(x, name, dtype), x._layout.stream
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name} needs an axis for an array of shape {x.shape}")
    x = x if x.ndim else flat(x)
    axis = axis_index(0 if axis is None else axis, x.ndim)
    length = x.shape[axis] + bool(initial)
    result = totals = new_array(stream.layout(dtype, replaced(x.shape, axis, length)))
    if initial:
        assign(part(result, axis, 0, 1), function == "multiply")
        totals = part(result, axis, 1, length)
    scan(stream, _folding(name, function, dtype), x.shape, [x, totals], axis)
    return result


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis. With `include_initial`, a 0 comes first."""
    return _accumulate(x, "cumulative_sum", "add", axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis. With `include_initial`, a 1 comes first."""
    return _accumulate(x, "cumulative_prod", "multiply", axis, dtype, include_initial)
