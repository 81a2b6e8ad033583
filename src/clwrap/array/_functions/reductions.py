"""Sums, products, extremes and counts."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from clwrap.array._algorithms.reduce.totals import folding, multiplying, summing
from clwrap.array._core.array import Array, Axes, expect_array
from clwrap.array._core.dtypes import (
    BOOL,
    INT32,
    INT64,
    UINT64,
    DType,
)
from clwrap.array._core.shapes import axis_indices
from clwrap.array._dispatch.folds import reduce
from clwrap.array._dispatch.function import converted
from clwrap.array._functions.data_types import check_keeps_imaginary_part

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["all", "any", "count_nonzero", "max", "min", "prod", "sum"]


def index_type(count: int) -> DType:
    """What a kernel counts in. A GPU is faster with 32 bits."""
    return INT32 if count < 2**31 else INT64


def _reduce(x: Array, name: str, function: str, dtype: DType, axis: Axes, keepdims: bool) -> Array:
    return reduce(x._layout.stream, folding(name, function, dtype), x.shape, [x], axis, keepdims)


def total_type(x: Array, name: str, dtype: DTypeLike | None) -> DType:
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
    operation = summing(total_type(x, "sum", dtype))
    return reduce(x._layout.stream, operation, x.shape, [x], axis, keepdims)


def prod(
    x: Array, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The product over some axes, by default all. Integers and bools multiply in 64 bits."""
    operation = multiplying("prod", total_type(x, "prod", dtype), x.size)
    return reduce(x._layout.stream, operation, x.shape, [x], axis, keepdims)


def count_of(x: Array, name: str, axis: Axes) -> int:
    """The number of elements that go into each of the result's."""
    return math.prod([x.shape[i] for i in axis_indices(axis, expect_array(x, name).ndim)])


def check_not_empty(x: Array, name: str, axis: Axes) -> None:
    if not count_of(x, name, axis):
        raise ValueError(f"{name} of no elements has no value: shape {x.shape}, axis {axis}")


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element over some axes, by default all. A NaN wins."""
    check_not_empty(x, "max", axis)
    return _reduce(x, "max", "maximum", x.dtype, axis, keepdims)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element over some axes, by default all. A NaN wins."""
    check_not_empty(x, "min", axis)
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
