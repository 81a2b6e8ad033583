"""Sums, products, extremes and counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, Axes, expect_array
from clwrap.array._core.dtypes import BOOL
from clwrap.array._dispatch.function import converted
from clwrap.array._functions.elementwise import (
    add,
    logical_and,
    logical_or,
    maximum,
    minimum,
    multiply,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["all", "any", "count_nonzero", "max", "min", "prod", "sum"]


def sum(
    x: Array, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The sum over some axes, by default all. Integers and bools add up in 64 bits."""
    return add._reduce("sum", x, axis, dtype, keepdims)


def prod(
    x: Array, /, *, axis: Axes = None, dtype: DTypeLike | None = None, keepdims: bool = False
) -> Array:
    """The product over some axes, by default all. Integers and bools multiply in 64 bits."""
    return multiply._reduce("prod", x, axis, dtype, keepdims)


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The greatest element over some axes, by default all. A NaN wins."""
    return maximum._reduce("max", x, axis, None, keepdims)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The least element over some axes, by default all. A NaN wins."""
    return minimum._reduce("min", x, axis, None, keepdims)


def any(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether any element is true, over some axes, by default all."""
    return logical_or._reduce("any", x, axis, None, keepdims)


def all(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """Whether every element is true, over some axes, by default all."""
    return logical_and._reduce("all", x, axis, None, keepdims)


def count_nonzero(x: Array, /, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The number of true elements over some axes, by default all."""
    truths = converted(expect_array(x, "count_nonzero"), BOOL)
    return add._reduce("count_nonzero", truths, axis, None, keepdims)
