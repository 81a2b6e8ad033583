"""The coordinates of a grid's points, their flat indices, and arrays written with slices."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array, ShapeLike
from clwrap.array._core.devices import default_device, stream_for
from clwrap.array._core.dtypes import BOOL, INT64
from clwrap.array._dispatch.arguments import (
    array_function,
    as_operands,
    device_of,
    numeric_function,
)
from clwrap.array._dispatch.facts import bounds, is_known_within
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.orders import Order, means_fortran
from clwrap.array._functions.creation import asarray, empty
from clwrap.array._functions.data_types import result_type
from clwrap.array._functions.joining import concatenate, stack
from clwrap.array._functions.ranges import arange, linspace
from clwrap.array._functions.selection import Mode, in_range, nonzero
from clwrap.array._functions.views import atleast_1d, broadcast_arrays, reshape

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

T = TypeVar("T")

__all__ = [
    "c_",
    "fromfunction",
    "indices",
    "ix_",
    "meshgrid",
    "mgrid",
    "ogrid",
    "r_",
    "ravel_multi_index",
    "unravel_index",
]


def _crossed(lines: Sequence[Array]) -> tuple[Array, ...]:
    """Views that each run along an axis of their own."""
    ones = (1,) * len(lines)
    return tuple(reshape(x, (*ones[:k], x.size, *ones[k + 1 :])) for k, x in enumerate(lines))


@array_function
def meshgrid(
    *xi: Array, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """The coordinates of a grid's points, as a tuple with an array for each of some vectors.

    Does not wait.

    Args:
        copy: False gives views. Unlike in NumPy, those that repeat elements are read-only.
        sparse: Leave each array at length 1 on the other axes, to broadcast.
        indexing: With `"ij"`, vector k runs along axis k. With `"xy"`, the first two are swapped,
            so that x runs along a row.

    Examples:
        >>> x, y = xp.meshgrid([1, 2, 3], [4, 5])
        >>> x + y
        Array([[5, 6, 7],
               [6, 7, 8]], dtype=int64)
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing must be "xy" or "ij", got {indexing!r}')
    grids = _crossed(xi)
    if indexing == "xy" and len(xi) > 1:
        grids = tuple(x.swapaxes(0, 1) for x in grids)
    if not sparse:
        grids = broadcast_arrays(*grids)
    return tuple(x.copy() for x in grids) if copy else grids


@array_function
def ix_(*args: Array) -> tuple[Array, ...]:
    """An index that takes every combination of some vectors, one for each axis.

    The vectors hold integers, or are masks. The result is a tuple of arrays that broadcast. Does
    not wait, except to count a mask.

    Examples:
        >>> x = xp.asarray([[1, 2, 3], [4, 5, 6]])
        >>> x[xp.ix_([1, 0], [0, 2])]
        Array([[4, 6],
               [1, 3]], dtype=int64)
    """
    if any(x.ndim != 1 for x in args):
        raise ValueError(f"ix_ takes vectors, got shapes {[x.shape for x in args]}")
    lines = [nonzero(x)[0] if x.dtype == BOOL else x for x in args]
    return _crossed([x if x.size else x.astype(INT64) for x in lines])


def indices(dimensions: ShapeLike, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """For an array of shape `dimensions`, each element's index on each axis. Does not wait.

    The result has a new first axis, for the axes. If `sparse`, it is a tuple of arrays that
    broadcast to the same.

    Examples:
        >>> rows, columns = xp.indices((2, 3))
        >>> columns
        Array([[0, 1, 2],
               [0, 1, 2]], dtype=int64)
    """
    lines = _crossed([arange(length, dtype=dtype) for length in as_shape(dimensions)])
    if sparse:
        return lines
    return stack(broadcast_arrays(*lines)) if lines else empty(0, dtype)


def fromfunction(
    function: Callable[..., T], shape: ShapeLike, *, dtype: DTypeLike = float, **kwargs: Any
) -> T:
    """The result of calling a function once, with an array of indices for each axis of a shape.

    The indices have `dtype`. Other keywords go to the function. Does not wait, unless that does.

    Examples:
        >>> xp.fromfunction(lambda i, j: i + j, (2, 3), dtype=int)
        Array([[0, 1, 2],
               [1, 2, 3]], dtype=int64)
    """
    return function(*indices(shape, dtype), **kwargs)


class _Grid:
    """Evenly spaced coordinates, from slices. A step such as `5j` is a count, with the stop."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"<{self._name}>"

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        if not all(isinstance(each, slice) for each in items):
            raise TypeError(f"{self._name} takes slices, got {key!r}")
        lines = [_line(each.start or 0, each.stop, each.step) for each in items]
        if not isinstance(key, tuple):
            return lines[0]
        numbers = [abs(x) for s in items for x in (s.start, s.stop, s.step) if x is not None]
        dtype = stream_for(None).narrowed(result_type(0, *numbers))
        grids = _crossed([x.astype(dtype, copy=False) for x in lines])
        return grids if self._name == "ogrid" else stack(broadcast_arrays(*grids))


def _line(start: Any, stop: Any, step: Any) -> Array:
    if isinstance(step, complex | np.complexfloating):
        return linspace(start, stop, int(abs(complex(step))))
    return arange(start, stop, step)


mgrid, ogrid = _Grid("mgrid"), _Grid("ogrid")
mgrid.__doc__ = """The coordinates of a grid, when indexed with a slice for each axis.

They are stacked along a new first axis, and a lone slice gives a vector. A slice counts as in
`arange`, but a step such as `5j` is a number of points that ends with the stop. Does not wait.

Examples:
    >>> rows, columns = xp.mgrid[0:2, 1:4]
    >>> columns
    Array([[1, 2, 3],
           [1, 2, 3]], dtype=int64)
"""
ogrid.__doc__ = """A tuple of coordinates that broadcast to a grid, when indexed with slices.

Each runs along an axis of its own, and a lone slice gives a vector. A slice counts as in
`arange`, but a step such as `5j` is a number of points that ends with the stop. Does not wait.

Examples:
    >>> rows, columns = xp.ogrid[0:2, 1:4]
    >>> rows.shape, columns.shape
    ((2, 1), (1, 3))
"""


class _Joiner:
    """Joins arrays, numbers, and slices as `mgrid` reads them: `r_` end to end, `c_` as columns."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"<{self._name}>"

    def __getitem__(self, key: Any) -> Array:
        items = key if isinstance(key, tuple) else (key,)
        if any(isinstance(each, str) for each in items):
            raise ValueError(f"{self._name} does not support strings: use concatenate or stack")
        with default_device(stream_for(device_of(items)).queue):
            pieces = as_operands([mgrid[x] if type(x) is slice else x for x in items], self._name)
            dtype = stream_for(None).narrowed(result_type(*pieces))
            arrays = [atleast_1d(asarray(x, dtype)) for x in pieces]
        if self._name == "r_":
            return concatenate(arrays)
        return concatenate([x if x.ndim > 1 else x[:, None] for x in arrays], -1)


r_, c_ = _Joiner("r_"), _Joiner("c_")
r_.__doc__ = """A new array of the arrays, numbers and slices that it is indexed with, end to end.

A slice counts as in `arange`, but a step such as `5j` is a number of points that ends with the
stop. Does not wait. Unlike NumPy's, it takes no strings.

Examples:
    >>> xp.r_[1:4, 0, [7, 8]]
    Array([1, 2, 3, 0, 7, 8], dtype=int64)
"""
c_.__doc__ = """A new array of the arrays and slices that it is indexed with, side by side.

They are joined along their last axis, and a vector counts as a column. A slice is a vector, as
in `r_`. Does not wait. Unlike NumPy's, it takes no strings.

Examples:
    >>> xp.c_[1:3, [7, 8]]
    Array([[1, 7],
           [2, 8]], dtype=int64)
"""


def _steps(shape: tuple[int, ...], order: Order) -> list[int]:
    if math.prod(shape) >= 2**63:
        raise ValueError(f"shape {shape} has more elements than an index can count")
    if order in ("A", "K"):
        raise ValueError(f'flat indices have the order "C" or "F", got {order!r}')
    is_fortran = means_fortran(order)
    return [math.prod(shape[:k] if is_fortran else shape[k + 1 :]) for k in range(len(shape))]


def _check_within(x: Array, length: int) -> None:
    if x.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, got {x.dtype}")
    if not x.size or is_known_within(x, 0, length):
        return
    low, high = bounds(x)
    if low < 0 or high >= length:
        raise ValueError(f"index {low if low < 0 else high} is not from 0 up to {length}")


@numeric_function
@fuse
def unravel_index(indices: Array, shape: ShapeLike, order: Order = "C") -> tuple[Array, ...]:
    """Turn flat indices into a tuple with the indices on each axis of `shape`.

    `order` is how the flat ones count: `"C"` or `"F"`. One that is negative or too large raises
    `ValueError`. That check waits for the queue, unless their range is known, as that of a list or
    of `argmax` is. Integers alone give NumPy's own scalars.

    Examples:
        >>> rows, columns = xp.unravel_index([1, 5], (2, 3))
        >>> print(rows, columns)
        [0 1] [1 2]
    """
    lengths = as_shape(shape)
    pairs = zip(_steps(lengths, order), lengths, strict=True)
    _check_within(indices, math.prod(lengths))
    return tuple(indices.astype(INT64) // step % length for step, length in pairs)


@numeric_function
@fuse
def ravel_multi_index(
    multi_index: Sequence[Array],
    dims: ShapeLike,
    mode: Mode | Sequence[Mode] = "raise",
    order: Order = "C",
) -> Array:
    """Turn indices on each axis of the shape `dims` into flat indices.

    Args:
        multi_index: An array of integers for each axis. They broadcast.
        mode: What to do with an index out of range, for all axes or for each: `"raise"` a
            `ValueError`, `"wrap"` it around, or `"clip"` it. Only the first waits for the queue,
            and not if the range is known, as that of a list is.
        order: How flat indices count: `"C"` or `"F"`.

    Examples:
        >>> xp.ravel_multi_index(([0, 1], [1, 2]), (2, 3))
        Array([1, 5], dtype=int64)
    """
    lengths = as_shape(dims)
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    if not lengths or not len(multi_index) == len(modes) == len(lengths):
        raise ValueError(f"shape {lengths} needs an index and a mode for each of its axes")
    total: Any = 0
    for x, each, length, step in zip(
        multi_index, modes, lengths, _steps(lengths, order), strict=True
    ):
        if each == "raise" or not length:
            _check_within(x, length)
        total = total + in_range(x, length, each).astype(INT64) * step
    return total  # type: ignore[no-any-return]
