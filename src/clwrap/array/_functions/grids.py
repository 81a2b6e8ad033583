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
    """The coordinates of a grid's points. With `"xy"`, the first two axes are swapped.

    If `sparse`, they are left to broadcast. Without `copy`, they are views.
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
    """An index that takes every combination of some vectors of indices, or masks."""
    if any(x.ndim != 1 for x in args):
        raise ValueError(f"ix_ takes vectors, got shapes {[x.shape for x in args]}")
    lines = [nonzero(x)[0] if x.dtype == BOOL else x for x in args]
    return _crossed([x if x.size else x.astype(INT64) for x in lines])


def indices(dimensions: ShapeLike, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """Each element's index on each axis, stacked. If `sparse`, a tuple that broadcasts to that."""
    lines = _crossed([arange(length, dtype=dtype) for length in as_shape(dimensions)])
    if sparse:
        return lines
    return stack(broadcast_arrays(*lines)) if lines else empty(0, dtype)


def fromfunction(
    function: Callable[..., T], shape: ShapeLike, *, dtype: DTypeLike = float, **kwargs: Any
) -> T:
    """Call a function with each of the arrays that `indices` gives."""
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
    """The index on each axis, from flat indices. Their check waits for the queue."""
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
    """Flat indices, from one on each axis. `mode` is as for `take`, or one for each axis."""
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
