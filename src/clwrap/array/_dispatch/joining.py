"""Copying arrays side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from clwrap.array._algorithms.concat.planner import plan_concat
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import DType
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.pending import Pending, compute
from clwrap.array._dispatch.promotion import common_type
from clwrap.array._dispatch.reshaping import part
from clwrap.array._planning.executable import Executable, prepare

_FEWEST_AT_ONCE = 3


class _Join(NamedTuple):
    layout: Layout
    axis: int
    at_once: Executable | None
    """None if the arrays need a launch each."""


def join(
    arrays: Sequence[Array], axis: int, *, is_new_axis: bool, dtype: DType | None = None
) -> Array:
    """Join some arrays along an axis that they have, or stack them along a new one."""
    layouts = [x._layout for x in arrays]
    layout, axis, at_once = layouts[0].stream.calls(_new_join, axis, is_new_axis, dtype, *layouts)
    result = new_array(layout)
    if at_once is not None:
        if Pending in map(type, arrays):
            compute(arrays)
        at_once.run([result, *arrays])
        return result
    start = 0
    for x in arrays:
        length = 1 if is_new_axis else x.shape[axis]
        target = part(result, axis, start, start + length)
        if is_new_axis:
            target = target._view(x.shape, replaced(layout.strides, axis))
        assign(target, x)
        start += length
    return result


def _new_join(
    stream: Stream, axis: int, is_new_axis: bool, dtype: DType | None, *pieces: Layout
) -> _Join:
    first = pieces[0].shape
    axis = axis_index(axis, len(first) + is_new_axis)
    if is_new_axis:
        if len(shapes := {piece.shape for piece in pieces}) > 1:
            raise ValueError(f"stack takes arrays of one shape, got {sorted(shapes)}")
        shape = (*first[:axis], len(pieces), *first[axis:])
    else:
        for other in {piece.shape for piece in pieces}:
            if len(other) != len(first) or replaced(other, axis) != replaced(first, axis):
                raise ValueError(f"shapes {first} and {other} may differ only on axis {axis}")
        shape = replaced(first, axis, sum(piece.shape[axis] for piece in pieces))
    if dtype is None:
        dtype = common_type(stream, [piece.dtype for piece in pieces])
    layout, at_once = stream.layout(dtype, shape), None
    if len(pieces) >= _FEWEST_AT_ONCE and all(x.is_contiguous and x.dtype == dtype for x in pieces):
        at_once = prepare(stream, plan_concat, axis, layout, *pieces)
    return _Join(layout, axis, at_once)
