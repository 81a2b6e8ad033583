"""The functions that copy arrays, or pieces of them, side by side."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array, Axes, Operand, ShapeLike, expect_array
from clwrap.array._core.dtypes import BOOL, INT64, is_number
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.joining import join
from clwrap.array._dispatch.pending import positions
from clwrap.array._dispatch.reshaping import flat, part
from clwrap.array._dispatch.rolling import rolled
from clwrap.array._dispatch.selection import Selection
from clwrap.array._functions import cumulative, reductions
from clwrap.array._functions.creation import asarray, full
from clwrap.array._functions.sorting import searchsorted
from clwrap.array._functions.views import broadcast_to, expand_dims, reshape

__all__ = ["concat", "diff", "repeat", "roll", "stack", "tile"]


def _expect_arrays(arrays: Sequence[Array], name: str) -> list[Array]:
    arrays = list(arrays)
    if not arrays:
        raise ValueError(f"{name} needs at least one array")
    if set(map(type, arrays)) != {Array}:
        for x in arrays:
            expect_array(x, name)
    return arrays


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """Join arrays along an axis that they have. With None, they are flattened first."""
    arrays = _expect_arrays(arrays, "concat")
    if axis is None:
        arrays, axis = [flat(x) for x in arrays], 0
    return join(arrays, operator.index(axis), is_new_axis=False)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    return join(_expect_arrays(arrays, "stack"), operator.index(axis), is_new_axis=True)


def _integers(given: Any) -> list[int]:
    """One integer or several, as Python's, which no size overflows."""
    if not isinstance(given, tuple | list):
        given = given.read() if isinstance(given, Array) else given
        given = [given] if isinstance(given, int) else np.ravel(given)
    return [*map(operator.index, given)]


def roll(x: Array, /, shift: int | tuple[int, ...], *, axis: Axes = None) -> Array:
    """Shift the elements along some axes, or the flattened array. Those that leave come round."""
    expect_array(x, "roll")
    if axis is None:
        return reshape(roll(flat(x), shift, axis=0), x.shape)
    shifts, axes = _integers(shift), _integers(axis)
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    if len(shifts) != len(axes):
        raise ValueError(f"{len(shifts)} shifts do not match {len(axes)} axes")
    return rolled(x, tuple(zip(axes, shifts, strict=True)))


def _repeated(x: Array, axis: int, count: int, *, singly: bool) -> Array:
    """A copy with the whole axis, or each of its elements, `count` times in a row."""
    spread = expand_dims(x, axis + singly)
    spread = broadcast_to(spread, replaced(spread.shape, axis + singly, count))
    return reshape(spread, replaced(x.shape, axis, x.shape[axis] * count), copy=True)


def tile(x: Array, repetitions: ShapeLike, /) -> Array:
    """Repeat the whole array along each axis. The last count is for the last axis."""
    counts = as_shape(repetitions)
    result = first = reshape(x, (1,) * (len(counts) - expect_array(x, "tile").ndim) + x.shape)
    for axis, count in enumerate(counts, first.ndim - len(counts)):
        if count != 1:
            result = _repeated(result, axis, count, singly=False)
    return result.copy() if result is first else result


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    """Repeat each element along an axis, or of the flattened array.

    An array of counts makes this wait for the queue.
    """
    x = flat(expect_array(x, "repeat")) if axis is None else expect_array(x, "repeat")
    axis = axis_index(0 if axis is None else axis, x.ndim)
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


def diff(
    x: Array,
    /,
    n: int = 1,
    *,
    axis: int = -1,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Array:
    """The n-th differences of neighbours along an axis, after adding values at its ends."""
    axis = axis_index(axis, expect_array(x, "diff").ndim)
    if (n := operator.index(n)) < 0:
        raise ValueError(f"n cannot be negative, got {n}")
    if n and (prepend is not None or append is not None):
        edge = replaced(x.shape, axis, 1)
        # As in NumPy, a Python number has its default dtype here.
        pieces = [
            full(edge, each, device=x.device) if is_number(each) else expect_array(each, "diff")
            for each in (prepend, x, append)
            if each is not None
        ]
        x = concat([each if each.ndim else broadcast_to(each, edge) for each in pieces], axis=axis)
    for _ in range(min(n, x.shape[axis])):
        later, earlier = part(x, axis, 1, x.shape[axis]), part(x, axis, 0, x.shape[axis] - 1)
        x = later != earlier if x.dtype == BOOL else later - earlier
    return x
