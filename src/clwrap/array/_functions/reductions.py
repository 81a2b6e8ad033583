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
    """The sum of all the elements, or the sums along some axes.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    Only the elements where the mask `where` is true count. The sum starts from `initial`, and has
    the type `dtype`: by default a's own, but 64 bits for integers and bools. `out` is an array to
    hold the result.

    Does not wait. Floats are added in another order than NumPy's, so the last bits can differ.

    Examples:
        >>> x = xp.asarray([[1, 2], [3, 4]])
        >>> print(xp.sum(x), xp.sum(x, axis=1))
        10 [3 7]
    """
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
    """The product of all the elements, or the products along some axes.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    Only the elements where the mask `where` is true count. The product starts from `initial`, and
    has the type `dtype`: by default a's own, but 64 bits for integers and bools. `out` is an array
    to hold the result.

    Does not wait. Unlike NumPy's, a product of floats overflows only if its result does.

    Examples:
        >>> print(xp.prod(xp.asarray([2, 3, 4])))
        24
    """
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
    """The greatest element, or the greatest along some axes. It is NaN if any of them is.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    `initial` counts as one more element. It is needed with a mask `where`, which picks the elements
    that count, and for an empty axis. `out` is an array to hold the result. Does not wait.

    Examples:
        >>> print(xp.max(xp.asarray([[1, 4], [3, 2]]), axis=1))
        [4 3]
    """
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
    """The least element, or the least along some axes. It is NaN if any of them is.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    `initial` counts as one more element. It is needed with a mask `where`, which picks the elements
    that count, and for an empty axis. `out` is an array to hold the result. Does not wait.

    Examples:
        >>> print(xp.min(xp.asarray([3, 1, 2])))
        1
    """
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
    """Whether any element is true or not zero, in the whole array or along some axes.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    Only the elements where the mask `where` is true count. `out` is an array to hold the result.
    Does not wait. The result is on the device, so it is `if xp.any(a)` that waits.

    Examples:
        >>> print(xp.any(xp.asarray([False, True])))
        True
    """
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
    """Whether every element is true or not zero, in the whole array or along some axes.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    Only the elements where the mask `where` is true count. `out` is an array to hold the result.
    Does not wait. The result is on the device, so it is `if xp.all(a)` that waits.

    Examples:
        >>> print(xp.all(xp.asarray([False, True])))
        False
    """
    return logical_and._reduce("all", a, axis, None, out, keepdims, None, where)


@numeric_function
def count_nonzero(a: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are true or not zero, in the whole array or along some axes.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    Does not wait. The counts are int64 on the device, also where NumPy gives a number: `int` waits
    for one.

    Examples:
        >>> print(xp.count_nonzero(xp.asarray([True, False, True])))
        2
    """
    return add._reduce("count_nonzero", converted(a, BOOL), axis, None, None, keepdims, None, True)
