"""The functions that only rearrange an array's shape and strides."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from clwrap._memory.layout import as_shape, shape_of_size
from clwrap.array._core.array import Array, Axes, ShapeLike, expect_array
from clwrap.array._core.shapes import (
    axis_index,
    axis_indices,
    broadcast_shapes,
    broadcast_strides,
    common_shape,
)
from clwrap.array._dispatch.function import as_mutable
from clwrap.array._dispatch.reshaping import reshaped

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "expand_dims",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "reshape",
    "squeeze",
    "unstack",
]


def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """The same elements in another shape, as a view if the strides allow. A length can be -1."""
    return reshaped(x, shape_of_size(shape, expect_array(x, "reshape").size), copy=copy)


def broadcast_to(x: Array, /, shape: ShapeLike) -> Array:
    """A read-only view that repeats x to fill a shape."""
    lengths = as_shape(shape)
    strides = broadcast_strides(expect_array(x, "broadcast_to")._layout, lengths)
    return x._view(lengths, strides, access="read-only")


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays that all have one shape. Those that had another are read-only."""
    shape = common_shape([expect_array(x, "broadcast_arrays").shape for x in arrays])
    return tuple(as_mutable(x) if x.shape == shape else broadcast_to(x, shape) for x in arrays)


def expand_dims(x: Array, /, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with new axes of length 1 at these positions."""
    shape, strides = list(expect_array(x, "expand_dims").shape), list(x._layout.strides)
    axes = axis if isinstance(axis, tuple | list) else (axis,)
    for position in sorted(axis_indices(axes, x.ndim + len(axes))):
        shape.insert(position, 1)
        strides.insert(position, 0)
    return as_mutable(x)._view(tuple(shape), tuple(strides))


def squeeze(x: Array, /, axis: Axes = None) -> Array:
    """A view without these axes, which have length 1. By default, without all such."""
    shape = expect_array(x, "squeeze").shape
    axes = [i for i in axis_indices(axis, x.ndim) if axis is not None or shape[i] == 1]
    if any(shape[i] != 1 for i in axes):
        raise ValueError(f"cannot squeeze axis {axis} of shape {shape}: its length is not 1")
    return _with_axes(x, [i for i in range(x.ndim) if i not in axes])


def _with_axes(x: Array, axes: Sequence[int], shift: int = 0) -> Array:
    if x._layout.is_scalar:
        return x
    shape, strides = x.shape, x._layout.strides
    return x._view(tuple([shape[i] for i in axes]), tuple([strides[i] for i in axes]), shift)


def permute_dims(x: Array, /, axes: Iterable[int]) -> Array:
    """A view with the axes in this order."""
    order = axis_indices(tuple(axes), expect_array(x, "permute_dims").ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes must name each of the {x.ndim} axes, got {axes}")
    return _with_axes(x, order)


def moveaxis(
    x: Array, source: int | tuple[int, ...], destination: int | tuple[int, ...], /
) -> Array:
    """A view with some axes moved, and the others in their order."""
    ndim = expect_array(x, "moveaxis").ndim
    sources, destinations = axis_indices(source, ndim), axis_indices(destination, ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"source {source} and destination {destination} differ in length")
    order = [i for i in range(ndim) if i not in sources]
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(position, axis)
    return _with_axes(x, order)


def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    if expect_array(x, "matrix_transpose").ndim < 2:
        raise ValueError(f"a matrix has at least two axes, got shape {x.shape}")
    return _with_axes(x, [*range(x.ndim - 2), -1, -2])


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    """A view that runs backwards along these axes, by default along all."""
    strides, shift = list(expect_array(x, "flip")._layout.strides), 0
    for i in axis_indices(axis, x.ndim):
        shift += (x.shape[i] - 1) * strides[i]
        strides[i] *= -1
    return x._view(x.shape, tuple(strides), shift) if x.shape else x[()]


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each position on an axis. Those of a vector are scalars."""
    axis = axis_index(axis, expect_array(x, "unstack").ndim)
    if x.ndim == 1:
        return tuple(x)
    others, stride = [i for i in range(x.ndim) if i != axis], x._layout.strides[axis]
    return tuple(_with_axes(x, others, i * stride) for i in range(x.shape[axis]))
