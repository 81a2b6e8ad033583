"""The functions that only rearrange an array's shape and strides."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from clwrap._memory.layout import as_shape, shape_of_size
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
    """The lengths of the axes of an array, a nested list or a number, as a tuple. Does not wait.

    Examples:
        >>> xp.shape([[1, 2, 3], [4, 5, 6]])
        (2, 3)
    """
    if isinstance(a, list | tuple) and first_array(a) is not None:
        if len(shapes := set(map(shape, a))) > 1:
            raise ValueError(f"the items of a sequence must have one shape, got {sorted(shapes)}")
        return (len(a), *shapes.pop())
    return a.shape if isinstance(a, Array) else np.shape(a)


def ndim(a: Any) -> int:
    """The number of axes of an array, a nested list or a number. Does not wait.

    Examples:
        >>> xp.ndim([[1, 2, 3], [4, 5, 6]]), xp.ndim(7)
        (2, 0)
    """
    return len(shape(a))


def size(a: Any, axis: Axes = None) -> int:
    """The number of elements of an array or a list, in all or along some axes. Does not wait.

    Examples:
        >>> x = xp.asarray([[1, 2, 3], [4, 5, 6]])
        >>> xp.size(x), xp.size(x, axis=1)
        (6, 3)
    """
    lengths = shape(a)
    return math.prod(lengths[i] for i in axis_indices(axis, len(lengths)))


@array_function
def shares_memory(a: Array, b: Array, /) -> bool:
    """Whether two arrays have an element in common, as Python's bool. Does not wait.

    Strides that are too tangled to decide quickly count as sharing. Unlike in NumPy,
    `may_share_memory` is this same function, and neither takes `max_work`.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> xp.shares_memory(x, x[1:]), xp.shares_memory(x[::2], x[1::2])
        (True, False)
    """
    return overlap(a, b)


may_share_memory = shares_memory


@array_function
def reshape(
    a: Array, /, shape: ShapeLike, order: Order = "C", *, copy: bool | None = None
) -> Array:
    """The same elements in another shape: a view if the strides allow, and else a copy.

    Does not wait.

    Args:
        shape: The new lengths. One can be -1, for whatever is left.
        order: `"C"` counts the last axis fastest in both shapes, and `"F"` the first.
        copy: True always copies, and False raises `ValueError` if a copy is needed.

    Examples:
        >>> xp.reshape(xp.arange(6), (2, -1))
        Array([[0, 1, 2],
               [3, 4, 5]], dtype=int64)
    """
    lengths = shape_of_size(shape, a._layout.size)
    if order == "K":
        raise ValueError('reshape takes the order "C", "F" or "A"')
    if order != "C" and means_fortran(order, a):
        return reshaped(a.T, lengths[::-1], copy=copy).T
    return reshaped(a, lengths, copy=copy)


@array_function
def ravel(a: Array, order: Order = "C") -> Array:
    """The elements as a contiguous vector: a view if they lie so already, and else a copy.

    The order `"C"` goes row by row, `"F"` column by column, and `"K"` by the sizes of the strides.
    Does not wait.

    Examples:
        >>> xp.ravel([[1, 2], [3, 4]], order="F")
        Array([1, 3, 2, 4], dtype=int64)
    """
    if order == "K":
        strides = a._layout.strides
        # An axis that only repeats has no place in memory, so it stays where it is.
        placed = [axis for axis in range(a.ndim) if strides[axis] and a.shape[axis] > 1]
        moves = dict(zip(placed, sorted(placed, key=lambda x: -abs(strides[x])), strict=True))
        a = _with_axes(a, [moves.get(axis, axis) for axis in range(a.ndim)])
    return reshaped(contiguous(a.T if means_fortran(order, a) else a), (a.size,))


@array_function
def broadcast_to(array: Array, shape: ShapeLike) -> Array:
    """A read-only view that repeats an array to fill a shape. Does not wait.

    New axes come first, and only an axis of length 1 can grow.

    Examples:
        >>> xp.broadcast_to([1, 2, 3], (2, 3))
        Array([[1, 2, 3],
               [1, 2, 3]], dtype=int64)
    """
    lengths = as_shape(shape)
    return array._view(lengths, broadcast_strides(array._layout, lengths), access="read-only")


@array_function
def broadcast_arrays(*args: Array) -> tuple[Array, ...]:
    """A tuple of the arrays, broadcast to one shape. Does not wait.

    Those that had another shape become views, which unlike NumPy's are read-only.

    Examples:
        >>> row, column = xp.broadcast_arrays([1, 2, 3], [[4], [5]])
        >>> row.shape, column.shape
        ((2, 3), (2, 3))
    """
    common = common_shape([x.shape for x in args])
    return tuple(as_mutable(x) if x.shape == common else broadcast_to(x, common) for x in args)


@array_function
def expand_dims(a: Array, axis: int | tuple[int, ...] = 0) -> Array:
    """A view with a new axis of length 1, or several, at these positions of the result.

    Does not wait.

    Examples:
        >>> xp.expand_dims([1, 2, 3], 1).shape
        (3, 1)
    """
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
    """An array with at least one axis, or a tuple of them for several arguments.

    A number or a 0-d array becomes a vector, and the rest stay as they are. Does not wait.

    Examples:
        >>> xp.atleast_1d(7)
        Array([7], dtype=int64)
    """
    return _at_least(arys, (0,))


@array_function
def atleast_2d(*arys: Array) -> Any:
    """A view with at least two axes, or a tuple of them for several arguments.

    A vector becomes a row. Does not wait.

    Examples:
        >>> xp.atleast_2d([1, 2, 3]).shape
        (1, 3)
    """
    return _at_least(arys, (0, 1), (0,))


@array_function
def atleast_3d(*arys: Array) -> Any:
    """A view with at least three axes, or a tuple of them for several arguments.

    A vector takes the second axis, and a matrix the first two. Does not wait.

    Examples:
        >>> xp.atleast_3d([1, 2, 3]).shape
        (1, 3, 1)
    """
    return _at_least(arys, (0, 1, 2), (0, 2), (2,))


@array_function
def squeeze(a: Array, axis: Axes = None) -> Array:
    """A view without the axes of length 1: all of them, or those in `axis`. Does not wait.

    Naming an axis of another length raises `ValueError`.

    Examples:
        >>> xp.squeeze([[1], [2], [3]])
        Array([1, 2, 3], dtype=int64)
    """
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
    """A view with the axes in another order, by default in reverse. Does not wait.

    Axis k of the result is axis `axes[k]` of the array. `permute_dims` is the same function.

    Examples:
        >>> xp.transpose([[1, 2, 3], [4, 5, 6]])
        Array([[1, 4],
               [2, 5],
               [3, 6]], dtype=int64)
    """
    if axes is None:
        return a.T
    order = axis_indices(axes, a.ndim)  # type: ignore[arg-type]
    if len(order) != a.ndim:
        raise ValueError(f"axes must name each of the {a.ndim} axes, got {axes}")
    return _with_axes(a, order)


permute_dims = transpose


@array_function
def moveaxis(a: Array, source: Axes, destination: Axes) -> Array:
    """A view with the axis `source` moved to `destination`, and the others in their order.

    Both can be tuples, to move several. Does not wait.

    Examples:
        >>> xp.moveaxis(xp.empty((2, 3, 4)), 0, -1).shape
        (3, 4, 2)
    """
    sources, destinations = axis_indices(source, a.ndim), axis_indices(destination, a.ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"source {source} and destination {destination} differ in length")
    order = [i for i in range(a.ndim) if i not in sources]
    for position, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(position, axis)
    return _with_axes(a, order)


@array_function
def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped. Does not wait.

    Examples:
        >>> xp.swapaxes(xp.empty((2, 3, 4)), 0, 2).shape
        (4, 3, 2)
    """
    first, second, order = axis_index(axis1, a.ndim), axis_index(axis2, a.ndim), [*range(a.ndim)]
    order[first], order[second] = second, first
    return _with_axes(a, order)


@array_function
def matrix_transpose(x: Array, /) -> Array:
    """A view with the last two axes swapped, which transposes each matrix of a stack.

    It is the same as `x.mT`. Does not wait.

    Examples:
        >>> xp.matrix_transpose(xp.empty((2, 3, 4))).shape
        (2, 4, 3)
    """
    if x.ndim < 2:
        raise ValueError(f"a matrix has at least two axes, got shape {x.shape}")
    return _with_axes(x, [*range(x.ndim - 2), -1, -2])


@array_function
def flip(m: Array, axis: Axes = None) -> Array:
    """A view that runs backwards along an axis or several, by default along all. Does not wait.

    Examples:
        >>> xp.flip([1, 2, 3])
        Array([3, 2, 1], dtype=int64)
    """
    strides, shift = list(m._layout.strides), 0
    for i in axis_indices(axis, m.ndim):
        shift += (m.shape[i] - 1) * strides[i]
        strides[i] *= -1
    return m._view(m.shape, tuple(strides), shift) if m.shape else m[()]


@array_function
def flipud(m: Array) -> Array:
    """A view that runs backwards along the first axis, so the last row is on top. Does not wait.

    Examples:
        >>> xp.flipud([[1, 2], [3, 4]])
        Array([[3, 4],
               [1, 2]], dtype=int64)
    """
    return flip(m, 0)


@array_function
def fliplr(m: Array) -> Array:
    """A view that runs backwards along the second axis, so each row is mirrored. Does not wait.

    Examples:
        >>> xp.fliplr([[1, 2], [3, 4]])
        Array([[2, 1],
               [4, 3]], dtype=int64)
    """
    return flip(m, 1)


@array_function
def rot90(m: Array, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """A view that is turned by k right angles, from the first of two axes towards the second.

    By default, that turns a printed matrix anticlockwise. Does not wait.

    Examples:
        >>> xp.rot90([[1, 2], [3, 4]])
        Array([[2, 4],
               [1, 3]], dtype=int64)
    """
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
    """A read-only view of the diagonals of two axes, on a new last axis. Does not wait.

    A positive `offset` is above the main diagonal. To write the main one, use `fill_diagonal`.

    Examples:
        >>> xp.diagonal([[1, 2, 3], [4, 5, 6]], offset=1)
        Array([2, 6], dtype=int64)
    """
    view = diagonal_view(a, offset, axis1, axis2)
    return broadcast_to(view, view.shape)
