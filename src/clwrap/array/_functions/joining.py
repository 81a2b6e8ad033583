"""The functions that copy arrays, or pieces of them, side by side."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array, Axes, Out, ShapeLike, expect_array
from clwrap.array._core.dtypes import BOOL, INT64
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.joining import join
from clwrap.array._dispatch.pending import positions
from clwrap.array._dispatch.promotion import Casting, check_casting, common_type
from clwrap.array._dispatch.reshaping import flat, part, with_axis
from clwrap.array._dispatch.rolling import rolled
from clwrap.array._dispatch.selection import Selection
from clwrap.array._functions import cumulative, reductions
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.sorting import searchsorted
from clwrap.array._functions.views import (
    atleast_1d,
    atleast_2d,
    atleast_3d,
    broadcast_to,
    expand_dims,
    reshape,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "append",
    "column_stack",
    "concat",
    "concatenate",
    "diff",
    "dstack",
    "hstack",
    "repeat",
    "roll",
    "stack",
    "tile",
    "vstack",
]


def _join(
    arrays: Sequence[Array],
    axis: int,
    out: Out,
    dtype: DTypeLike | None,
    casting: Casting,
    *,
    is_new_axis: bool,
) -> Array:
    if not arrays:
        raise ValueError("there must be at least one array to join")
    axis, stream = operator.index(axis), arrays[0]._layout.stream
    if out is None and dtype is None and casting == "same_kind":
        return join(arrays, axis, is_new_axis=is_new_axis)
    if out is not None:
        if dtype is not None:
            raise TypeError("pass out= or dtype=, but not both")
        dtype = expect_array(out, "out=").dtype
    wanted = stream.dtype(dtype, common_type(stream, [x.dtype for x in arrays]))
    for x in arrays:
        check_casting(x.dtype, wanted, casting, "an array to join")
    return deliver(join(arrays, axis, is_new_axis=is_new_axis, dtype=wanted), out)


@array_function
def concatenate(
    arrays: Sequence[Array],
    /,
    axis: int | None = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """A new array of some arrays, joined along an axis that they have. Does not wait.

    Their other axes must match. `concat` is the same function.

    Args:
        axis: The axis to join along. With None, the arrays are flattened first.
        out: An array to write the result to, and return.
        dtype: That of the result. By default the arrays' common one.
        casting: Which casts to that dtype are allowed.

    Examples:
        >>> xp.concatenate([xp.asarray([1, 2]), xp.asarray([3])])
        Array([1, 2, 3], dtype=int64)
    """
    if axis is None:
        arrays, axis = [flat(x) for x in arrays], 0
    return _join(arrays, axis, out, dtype, casting, is_new_axis=False)


concat = concatenate


@array_function
def stack(
    arrays: Sequence[Array],
    axis: int = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """A new array of some arrays of one shape, joined along a new axis. Does not wait.

    Args:
        axis: Where the new axis is in the result.
        out: An array to write the result to, and return.
        dtype: That of the result. By default the arrays' common one.
        casting: Which casts to that dtype are allowed.

    Examples:
        >>> xp.stack([xp.asarray([1, 2]), xp.asarray([3, 4])])
        Array([[1, 2],
               [3, 4]], dtype=int64)
    """
    return _join(arrays, axis, out, dtype, casting, is_new_axis=True)


@array_function
def vstack(
    tup: Sequence[Array], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """A new array of some arrays, joined along their first axis. A vector counts as a row.

    By default it has their common dtype. `casting` limits the casts to it. Does not wait.

    Examples:
        >>> xp.vstack([[1, 2], [3, 4]])
        Array([[1, 2],
               [3, 4]], dtype=int64)
    """
    return concatenate([atleast_2d(x) for x in tup], 0, dtype=dtype, casting=casting)


@array_function
def hstack(
    tup: Sequence[Array], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """A new array of some arrays, joined along their second axis, or of vectors end to end.

    By default it has their common dtype. `casting` limits the casts to it. Does not wait.

    Examples:
        >>> xp.hstack([[1, 2], [3, 4]])
        Array([1, 2, 3, 4], dtype=int64)
    """
    axis = 1 if tup and tup[0].ndim > 1 else 0
    return concatenate([atleast_1d(x) for x in tup], axis, dtype=dtype, casting=casting)


@array_function
def dstack(tup: Sequence[Array]) -> Array:
    """A new array of some arrays, joined along their third axis. Does not wait.

    Those with fewer axes get them as in `atleast_3d`, so matrices become an image's channels.

    Examples:
        >>> red = green = blue = xp.asarray([[1, 2], [3, 4]])
        >>> xp.dstack([red, green, blue]).shape
        (2, 2, 3)
    """
    return concatenate([atleast_3d(x) for x in tup], 2)


@array_function
def column_stack(tup: Sequence[Array]) -> Array:
    """A new array of some arrays, joined along their second axis. A vector counts as a column.

    Does not wait.

    Examples:
        >>> xp.column_stack([[1, 2], [3, 4]])
        Array([[1, 3],
               [2, 4]], dtype=int64)
    """
    return concatenate([x if x.ndim > 1 else atleast_2d(x).T for x in tup], 1)


@array_function
def append(arr: Array, values: Array, axis: int | None = None) -> Array:
    """A copy of an array with more values at the end of an axis. Does not wait.

    Without an `axis`, both are flattened first. With one, their other axes must match.

    Examples:
        >>> xp.append([1, 2], [3])
        Array([1, 2, 3], dtype=int64)
    """
    return concatenate([arr, values], axis)


def _integers(given: Any) -> list[int]:
    """One integer or several, as Python's, which no size overflows."""
    if not isinstance(given, tuple | list):
        given = given.read() if isinstance(given, Array) else given
        given = [given] if isinstance(given, int) else np.ravel(given)
    return [*map(operator.index, given)]


@array_function
def roll(a: Array, shift: int | tuple[int, ...], axis: Axes = None) -> Array:
    """A copy whose elements are shifted along an axis. Those that leave one end enter the other.

    A positive shift is towards the end. `shift` and `axis` can be tuples. Without an axis, the
    elements move as in the flattened array. Does not wait, unless `shift` is on the device.

    Examples:
        >>> xp.roll([1, 2, 3], 1)
        Array([3, 1, 2], dtype=int64)
    """
    if axis is None:
        return reshape(roll(flat(a), shift, axis=0), a.shape)
    shifts, axes = _integers(shift), _integers(axis)
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    if len(shifts) != len(axes):
        raise ValueError(f"{len(shifts)} shifts do not match {len(axes)} axes")
    return rolled(a, tuple(zip(axes, shifts, strict=True)))


def _repeated(x: Array, axis: int, count: int, *, singly: bool) -> Array:
    """A copy with the whole axis, or each of its elements, `count` times in a row."""
    spread = expand_dims(x, axis + singly)
    spread = broadcast_to(spread, replaced(spread.shape, axis + singly, count))
    return reshape(spread, replaced(x.shape, axis, x.shape[axis] * count), copy=True)


@array_function
def tile(A: Array, reps: ShapeLike) -> Array:
    """A new array that repeats the whole of an array, `reps` times along each axis. Does not wait.

    The last count is for the last axis, and more counts than axes add new first axes.

    Examples:
        >>> xp.tile([1, 2], (2, 2))
        Array([[1, 2, 1, 2],
               [1, 2, 1, 2]], dtype=int64)
    """
    counts = as_shape(reps)
    result = first = reshape(A, (1,) * (len(counts) - A.ndim) + A.shape)
    for axis, count in enumerate(counts, first.ndim - len(counts)):
        if count != 1:
            result = _repeated(result, axis, count, singly=False)
    return result.copy() if result is first else result


@array_function
def repeat(a: Array, repeats: int | Array, axis: int | None = None) -> Array:
    """A new array that repeats each element along an axis, by default of the flattened array.

    `repeats` is one integer for all, and then this does not wait. A list or an array has a count
    for each position, and makes it wait for the queue to learn the result's length.

    Examples:
        >>> xp.repeat([1, 2], 2)
        Array([1, 1, 2, 2], dtype=int64)
    """
    x, axis = with_axis(a, axis)
    if isinstance(repeats, int | np.integer):
        if repeats < 0:
            raise ValueError(f"repeats cannot be negative, got {repeats}")
        return _repeated(x, axis, int(repeats), singly=True)
    counts = repeats if isinstance(repeats, Array) else asarray(repeats, device=x.device)
    if counts.dtype.kind not in "biu":
        raise TypeError(f"repeats must be integers, got {counts.dtype}")
    counts = broadcast_to(counts, x.shape[axis])
    if reductions.any(counts < 0):
        raise ValueError(f"repeats cannot be negative, got {int(reductions.min(counts))}")
    ends = cumulative.cumulative_sum(counts, dtype=INT64)
    # The first count or sum that is too large wraps around to a negative one.
    if reductions.any((ends < 0) | (counts > 2**63 - 1)):
        raise OverflowError("repeats add up to 2**63 or more, which no array can hold")
    places = positions(x._layout.stream, as_shape(int(ends[-1]) if ends.size else 0))
    return Selection(x, axis, searchsorted(ends, places, side="right"), axis).get()


@array_function
def diff(
    a: Array,
    n: int = 1,
    axis: int = -1,
    prepend: Array | None = None,
    append: Array | None = None,
) -> Array:
    """Each element minus the one before it along an axis, which gets shorter by 1. Does not wait.

    For bools, it is whether the two differ.

    Args:
        n: How many times to take the differences.
        prepend: Values to put before the axis first. A number fills one position.
        append: The same, after the axis.

    Examples:
        >>> xp.diff([1, 4, 9])
        Array([3, 5], dtype=int64)
    """
    axis = axis_index(axis, a.ndim)
    if (n := operator.index(n)) < 0:
        raise ValueError(f"n cannot be negative, got {n}")
    if n and (prepend is not None or append is not None):
        edge, pieces = replaced(a.shape, axis, 1), (prepend, a, append)
        a = concat([x if x.ndim else broadcast_to(x, edge) for x in pieces if x is not None], axis)
    for _ in range(min(n, a.shape[axis])):
        later, earlier = part(a, axis, 1, a.shape[axis]), part(a, axis, 0, a.shape[axis] - 1)
        a = later != earlier if a.dtype == BOOL else later - earlier
    return a
