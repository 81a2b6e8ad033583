"""The functions that copy arrays, or pieces of them, side by side."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array, Axes, Operand, ShapeLike, expect_array, new_array
from clwrap.array._core.dtypes import BOOL, INT64
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.function import common_type, is_number
from clwrap.array._dispatch.pending import positions
from clwrap.array._functions import cumulative, reductions
from clwrap.array._functions.creation import asarray, full
from clwrap.array._functions.selection import Selection
from clwrap.array._functions.sorting import searchsorted
from clwrap.array._functions.views import broadcast_to, expand_dims, flat, part, reshape

__all__ = ["concat", "diff", "repeat", "roll", "stack", "tile"]


def _expect_arrays(arrays: Sequence[Array], name: str) -> list[Array]:
    checked = [expect_array(x, name) for x in arrays]
    if not checked:
        raise ValueError(f"{name} needs at least one array")
    return checked


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    """Join arrays along an axis that they have. With None, they are flattened first."""
    arrays = [flat(x) if axis is None else x for x in _expect_arrays(arrays, "concat")]
    stream, shape = arrays[0]._layout.stream, arrays[0].shape
    axis = axis_index(0 if axis is None else axis, len(shape))
    for x in arrays:
        if x.ndim != len(shape) or replaced(x.shape, axis) != replaced(shape, axis):
            raise ValueError(f"shapes {shape} and {x.shape} may differ only on axis {axis}")
    shape = replaced(shape, axis, sum(x.shape[axis] for x in arrays))
    result = new_array(stream.layout(common_type(stream, [x.dtype for x in arrays]), shape))
    start = 0
    for x in arrays:
        assign(part(result, axis, start, start + x.shape[axis]), x)
        start += x.shape[axis]
    return result


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    arrays = _expect_arrays(arrays, "stack")
    if len(shapes := {x.shape for x in arrays}) > 1:
        raise ValueError(f"stack takes arrays of one shape, got {sorted(shapes)}")
    return concat([expand_dims(x, axis) for x in arrays], axis=axis)


def _integers(given: Any) -> NDArray[np.object_]:
    """One integer or several, as Python's, which no size overflows."""
    given = given.read() if isinstance(given, Array) else given
    items = given if isinstance(given, Sequence) else np.ravel(given)
    return np.array([operator.index(each) for each in items], object)


def roll(x: Array, /, shift: int | tuple[int, ...], *, axis: Axes = None) -> Array:
    """Shift the elements along some axes, or the flattened array. Those that leave come round."""
    result = expect_array(x, "roll")
    if axis is None:
        return reshape(roll(flat(x), shift, axis=0), x.shape)
    for distance, each in zip(*np.broadcast_arrays(_integers(shift), _integers(axis)), strict=True):
        index = axis_index(each, x.ndim)
        length = x.shape[index]
        cut = length and -distance % length
        result = concat([part(result, index, cut, length), part(result, index, 0, cut)], axis=index)
    return x.copy() if result is x else result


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
    return Selection(x, {axis: searchsorted(ends, places, side="right")}, axis).get()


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
