"""The functions that only rearrange an array's shape and strides."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from clwrap._memory.layout import as_shape, is_several, shape_of_size
from clwrap.array._core.array import Array, Axes, ShapeLike
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import (
    axis_index,
    axis_indices,
    broadcast_shapes,
    broadcast_strides,
    common_shape,
)
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.function import as_mutable, contiguous
from clwrap.array._dispatch.orders import Order, means_fortran
from clwrap.array._dispatch.overlap import overlap
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._dispatch.uploads import first_array

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "diagonal",
    "expand_dims",
    "flip",
    "fliplr",
    "flipud",
    "matrix_transpose",
    "may_share_memory",
    "moveaxis",
    "ndim",
    "permute_dims",
    "ravel",
    "reshape",
    "rot90",
    "shape",
    "shares_memory",
    "size",
    "squeeze",
    "swapaxes",
    "transpose",
]


def shape(a: Any) -> Shape:
    """The lengths of the axes of an array, a nested list or a number. This never waits."""
    if isinstance(a, list | tuple) and first_array(a) is not None:
        if len(shapes := set(map(shape, a))) > 1:
            raise ValueError(f"the items of a sequence must have one shape, got {sorted(shapes)}")
        return (len(a), *shapes.pop())
    return a.shape if isinstance(a, Array) else np.shape(a)


def ndim(a: Any) -> int:
    """The number of axes of whatever `shape` takes."""
    return len(shape(a))


def size(a: Any, axis: Axes = None) -> int:
    """The number of elements along some axes, by default all."""
    lengths = shape(a)
    return math.prod(lengths[i] for i in axis_indices(axis, len(lengths)))


@array_function
def shares_memory(a: Array, b: Array, /) -> bool:
    """Whether two arrays have an element in common, or that is too hard to rule out."""
    return overlap(a, b)


may_share_memory = shares_memory


@array_function
def reshape(
    a: Array, /, shape: ShapeLike, order: Order = "C", *, copy: bool | None = None
) -> Array:
    """The same elements in another shape, as a view if the strides allow. A length can be -1."""
    lengths = shape_of_size(shape, a._layout.size)
    if order == "K":
        raise ValueError('reshape takes the order "C", "F" or "A"')
    if order != "C" and means_fortran(order, a):
        return reshaped(a.T, lengths[::-1], copy=copy).T
    return reshaped(a, lengths, copy=copy)


@array_function
def ravel(a: Array, order: Order = "C") -> Array:
    """The elements as a contiguous vector: a view if they are contiguous, and else a copy."""
    if order == "K":
        strides = a._layout.strides
        # An axis that only repeats has no place in memory, so it stays where it is.
        placed = [axis for axis in range(a.ndim) if strides[axis] and a.shape[axis] > 1]
        moves = dict(zip(placed, sorted(placed, key=lambda x: -abs(strides[x])), strict=True))
        a = _with_axes(a, [moves.get(axis, axis) for axis in range(a.ndim)])
    return reshaped(contiguous(a.T if means_fortran(order, a) else a), (a.size,))


@array_function
def broadcast_to(array: Array, shape: ShapeLike) -> Array:
    """A read-only view that repeats an array to fill a shape."""
    lengths = as_shape(shape)
    return array._view(lengths, broadcast_strides(array._layout, lengths), access="read-only")


@array_function
def broadcast_arrays(*args: Array) -> tuple[Array, ...]:
    """Views of the arrays that all have one shape. Those that had another are read-only."""
    common = common_shape([x.shape for x in args])
    return tuple(as_mutable(x) if x.shape == common else broadcast_to(x, common) for x in args)


@array_function
def expand_dims(a: Array, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with new axes of length 1 at these positions."""
    lengths, strides = list(a.shape), list(a._layout.strides)
    axes = axis if isinstance(axis, tuple | list) else (axis,)
    for position in sorted(axis_indices(axes, a.ndim + len(axes))):
        lengths.insert(position, 1)
        strides.insert(position, 0)
    return as_mutable(a)._view(tuple(lengths), tuple(strides))


def _at_least(arrays: Sequence[Array], *new_axes: tuple[int, ...]) -> Any:
    """`new_axes` are those to add to an array of no axes, of one, and so on."""
    views = [expand_dims(x, new_axes[x.ndim]) if x.ndim < len(new_axes) else x for x in arrays]
    return views[0] if len(views) == 1 else tuple(views)


@array_function
def atleast_1d(*arys: Array) -> Any:
    """A view with at least one axis, or a tuple of them for several arrays."""
    return _at_least(arys, (0,))


@array_function
def atleast_2d(*arys: Array) -> Any:
    """As `atleast_1d`, with two axes. A vector becomes a row."""
    return _at_least(arys, (0, 1), (0,))


@array_function
def atleast_3d(*arys: Array) -> Any:
    """As `atleast_1d`, with three axes. A vector takes the second, a matrix the first two."""
    return _at_least(arys, (0, 1, 2), (0, 2), (2,))


@array_function
def squeeze(a: Array, axis: Axes = None) -> Array:
    """A view without these axes, which have length 1. By default, without all such."""
    axes = [i for i in axis_indices(axis, a.ndim) if axis is not None or a.shape[i] == 1]
    if any(a.shape[i] != 1 for i in axes):
        raise ValueError(f"cannot squeeze axis {axis} of shape {a.shape}: its length is not 1")
    return _with_axes(a, [i for i in range(a.ndim) if i not in axes])


def _with_axes(x: Array, axes: Sequence[int]) -> Array:
    if x._layout.is_scalar:
        return x
    lengths, strides = x.shape, x._layout.strides
    return x._view(tuple([lengths[i] for i in axes]), tuple([strides[i] for i in axes]))


@array_function
def transpose(a: Array, axes: Iterable[int] | None = None) -> Array:
    """A view with the axes in this order, by default in reverse."""
    if axes is None:
        return a.T
    order = axis_indices(axes, a.ndim)  # type: ignore[arg-type]
    if len(order) != a.ndim:
        raise ValueError(f"axes must name each of the {a.ndim} axes, got {axes}")
    return _with_axes(a, order)


permute_dims = transpose


@array_function
def moveaxis(a: Array, source: Axes, destination: Axes) -> Array:
    """A view with some axes moved, and the others in their order."""
    sources, destinations = axis_indices(source, a.ndim), axis_indices(destination, a.ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"source {source} and destination {destination} differ in length")
    order = [i for i in range(a.ndim) if i not in sources]
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(position, axis)
    return _with_axes(a, order)


@array_function
def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    first, second, order = axis_index(axis1, a.ndim), axis_index(axis2, a.ndim), [*range(a.ndim)]
    order[first], order[second] = second, first
    return _with_axes(a, order)


@array_function
def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped."""
    if x.ndim < 2:
        raise ValueError(f"a matrix has at least two axes, got shape {x.shape}")
    return _with_axes(x, [*range(x.ndim - 2), -1, -2])


@array_function
def flip(m: Array, axis: Axes = None) -> Array:
    """A view that runs backwards along these axes, by default along all."""
    strides, shift = list(m._layout.strides), 0
    for i in axis_indices(axis, m.ndim):
        shift += (m.shape[i] - 1) * strides[i]
        strides[i] *= -1
    return m._view(m.shape, tuple(strides), shift) if m.shape else m[()]


@array_function
def flipud(m: Array) -> Array:
    """A view with the rows in reverse order."""
    return flip(m, 0)


@array_function
def fliplr(m: Array) -> Array:
    """A view with the columns in reverse order."""
    return flip(m, 1)


@array_function
def rot90(m: Array, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """A view that is turned by k right angles, from the first of two axes towards the second."""
    first, second = axis_indices(tuple(axes), m.ndim)
    turned = m[...]
    for _ in range(operator.index(k) % 4):
        turned = swapaxes(flip(turned, second), first, second)
    return turned


def diagonal_view(x: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """As `diagonal`, but it can be written."""
    if x.ndim < 2:
        raise ValueError(f"a diagonal needs at least two axes, got shape {x.shape}")
    k, matrices = operator.index(offset), moveaxis(x, (axis1, axis2), (-2, -1))
    matrices = matrices[..., max(-k, 0) :, max(k, 0) :]
    (*others, rows, columns), (*steps, down, across) = matrices.shape, matrices._layout.strides
    return matrices._view((*others, min(rows, columns)), (*steps, down + across))


@array_function
def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the diagonals of two axes, on a new last axis.

    A positive `offset` is above the main diagonal. To write one, use `fill_diagonal`.
    """
    view = diagonal_view(a, offset, axis1, axis2)
    return broadcast_to(view, view.shape)


@array_function
def sliding_window_view(
    x: Array, window_shape: ShapeLike, axis: Axes = None, *, writeable: bool = False
) -> Array:
    """A read-only view of every window of a shape. The axes within a window come last."""
    if writeable:
        raise ValueError("windows overlap, so they cannot be writeable: write to the array itself")
    windows, given = as_shape(window_shape), range(x.ndim) if axis is None else axis
    axes = [axis_index(each, x.ndim) for each in (given if is_several(given) else [given])]  # type: ignore[union-attr]
    if len(windows) != len(axes):
        raise ValueError(f"a window of shape {windows} does not match the axes {axes}")
    lengths, strides = list(x.shape), x._layout.strides
    for window, each in zip(windows, axes, strict=True):
        if window > lengths[each]:
            raise ValueError(f"a window of shape {windows} does not fit in shape {x.shape}")
        lengths[each] -= window - 1
    steps = (*strides, *[strides[each] for each in axes])
    return x._view((*lengths, *windows), steps, access="read-only")
