"""Sums, products, extremes and counts.

Each goes over some axes, by default all. `initial` comes before the elements, and a mask `where`
leaves some out.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, Axes, Operand, Out
from clwrap.array._core.dtypes import BOOL
from clwrap.array._dispatch.arguments import numeric_function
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

__all__ = ["all", "amax", "amin", "any", "count_nonzero", "max", "min", "prod", "sum"]


@numeric_function
def sum(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Array | bool = True,
) -> Array:
    """The sum over some axes, by default all. Integers and bools add up in 64 bits."""
    return add._reduce("sum", a, axis, dtype, out, keepdims, initial, where)


@numeric_function
def prod(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Array | bool = True,
) -> Array:
    """The product over some axes, by default all. Integers and bools multiply in 64 bits."""
    return multiply._reduce("prod", a, axis, dtype, out, keepdims, initial, where)


@numeric_function
def max(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Array | bool = True,
) -> Array:
    """The greatest element over some axes, by default all. A NaN wins."""
    return maximum._reduce("max", a, axis, None, out, keepdims, initial, where)


@numeric_function
def min(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Array | bool = True,
) -> Array:
    """The least element over some axes, by default all. A NaN wins."""
    return minimum._reduce("min", a, axis, None, out, keepdims, initial, where)


amax, amin = max, min


@numeric_function
def any(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Array | bool = True,
) -> Array:
    """Whether any element is true, over some axes, by default all."""
    return logical_or._reduce("any", a, axis, None, out, keepdims, None, where)


@numeric_function
def all(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Array | bool = True,
) -> Array:
    """Whether every element is true, over some axes, by default all."""
    return logical_and._reduce("all", a, axis, None, out, keepdims, None, where)


@numeric_function
def count_nonzero(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of true elements over some axes, by default all."""
    return add._reduce("count_nonzero", converted(a, BOOL), axis, None, None, keepdims, None, True)
