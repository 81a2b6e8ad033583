"""The same elements in another shape."""

from __future__ import annotations

from clwrap.array._core.array import Array, view_of
from clwrap.array._core.layout import Layout, Shape, dense_strides
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.function import as_mutable, conversion


def reshaped(x: Array, shape: Shape, *, copy: bool | None = None) -> Array:
    """A view if the strides allow, or else a copy. The shape has as many elements as x."""
    if x._layout.is_scalar:
        if not shape:
            return x
        x = as_mutable(x)
    layout = None if copy else x._layout.stream.calls(_view_layout, x._layout, shape)
    if layout is not None:
        return view_of(x, layout)
    if copy is False:
        raise ValueError(f"{x._label()} is not contiguous, so shape {shape} needs a copy")
    return conversion(x.dtype).run(x)._view(shape, dense_strides(shape))


def _view_layout(stream: Stream, layout: Layout, shape: Shape) -> Layout | None:
    strides = dense_strides(shape) if layout.is_contiguous else _strides_for(layout, shape)
    if strides is None:
        return None
    return stream.layout(layout.dtype, shape, strides, layout.access_of_views)


def _strides_for(layout: Layout, shape: Shape) -> Shape | None:
    """The strides that give a layout's elements a new shape in the same order, if any do."""
    runs: list[tuple[int, int]] = []  # the lengths and strides of evenly spaced elements
    for length, stride in zip(layout.shape, layout.strides, strict=True):
        if length > 1:
            joined = runs.pop()[0] if runs and runs[-1][1] == length * stride else 1
            runs.append((joined * length, stride))
    strides, left, stride = [], 1, 1
    for length in reversed(shape):
        if left == 1 and runs:
            left, stride = runs.pop()
        if left % length:
            return None
        strides.append(stride)
        left, stride = left // length, stride * length
    return tuple(reversed(strides))


def flat(x: Array) -> Array:
    return x if len(x._layout.shape) == 1 else reshaped(x, (x._layout.size,))


def with_axis(x: Array, axis: int | None) -> tuple[Array, int]:
    """An array and one of its axes. No axis means that of the flattened array."""
    x = flat(x) if axis is None or not x.ndim else x
    return x, axis_index(0 if axis is None else axis, x.ndim)


def part(x: Array, axis: int, start: int, stop: int) -> Array:
    """A slice of one axis, whose ends are in range."""
    strides = x._layout.strides
    return x._view(replaced(x.shape, axis, stop - start), strides, start * strides[axis])
