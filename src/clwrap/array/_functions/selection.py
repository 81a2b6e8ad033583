"""The elements that integer arrays select, and where the true elements are."""

from __future__ import annotations

from types import EllipsisType, NoneType
from typing import TYPE_CHECKING, Literal

from clwrap.array._core.array import Array, Out
from clwrap.array._core.dtypes import BOOL, INT64
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.facts import check_indices
from clwrap.array._dispatch.joining import join
from clwrap.array._dispatch.masks import true_indices
from clwrap.array._dispatch.reshaping import flat, with_axis
from clwrap.array._dispatch.selection import Selection, along_axis
from clwrap.array._functions.creation import asarray, empty_like, ones_like
from clwrap.array._functions.elementwise import maximum, minimum

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["argwhere", "compress", "delete", "flatnonzero", "nonzero", "take", "take_along_axis"]

Mode = Literal["raise", "wrap", "clip"]


def as_indices(given: ArrayLike | Array, x: Array) -> Array:
    """Indices can be on the host, as they can in `x[indices]`."""
    if isinstance(given, Array):
        return given
    indices = asarray(given, device=x.device)
    return indices if indices.size else indices.astype(INT64)  # an empty list has floats


def in_range(indices: Array, length: int, mode: Mode) -> Array:
    """The indices, wrapped or clipped. Those of the mode "raise" are still to be checked."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f'mode must be "raise", "wrap" or "clip", got {mode!r}')
    if indices.dtype.kind not in "biu":
        raise TypeError(f"indices must be integers, got {indices.dtype}")
    if mode == "raise" and indices.dtype != BOOL:
        return indices
    wide = indices.astype(INT64, copy=False)
    if mode == "raise" or not length:
        return wide
    moved = wide % length if mode == "wrap" else minimum(maximum(wide, 0), length - 1)
    return moved._with_bounds(0, length - 1)


@array_function
def take(
    a: Array,
    indices: ArrayLike | Array,
    axis: int | None = None,
    out: Out = None,
    mode: Mode = "raise",
) -> Array:
    """The elements at some indices of an axis, or by default of the flattened array.

    An index out of range raises, unless `mode` wraps it around or clips it to the axis.
    """
    a, axis = with_axis(a, axis)
    picked = in_range(as_indices(indices, a), a.shape[axis], mode)
    check_indices(picked, axis, a.shape[axis])
    return deliver(Selection(a, axis, picked, axis).get(), out)


@array_function
def take_along_axis(arr: Array, indices: ArrayLike | Array, axis: int | None = -1) -> Array:
    """For each line of an array along an axis, the elements at the same line of `indices`."""
    arr, axis = with_axis(arr, axis)
    indices = as_indices(indices, arr)
    if indices.ndim != arr.ndim:
        raise ValueError(f"indices must have {arr.ndim} axes, got shape {indices.shape}")
    check_indices(indices, axis, arr.shape[axis])
    return along_axis(arr, indices, axis)


@array_function
def compress(
    condition: ArrayLike | Array, a: Array, axis: int | None = None, out: Out = None
) -> Array:
    """The positions of an axis at which a vector is true. This waits for the queue."""
    condition = as_indices(condition, a)
    if condition.ndim != 1:
        raise ValueError(f"condition must have one axis, got shape {condition.shape}")
    return take(a, nonzero(condition)[0], axis, out)


@array_function
def delete(arr: Array, obj: ArrayLike | Array | slice, axis: int | None = None) -> Array:
    """A copy without the positions that an index of one axis selects. This waits for the queue."""
    arr, axis = with_axis(arr, axis)
    if isinstance(obj, NoneType | EllipsisType):
        raise TypeError(f"delete takes integers, a mask or a slice, got {obj}")
    if getattr(obj, "dtype", type(obj)) == BOOL and not getattr(obj, "ndim", 0):
        obj = [bool(obj)]  # as an index, it would select a new axis
    is_kept = ones_like(arr, BOOL, shape=arr.shape[axis])
    is_kept[(obj,)] = False
    return compress(is_kept, arr, axis)


@array_function
def nonzero(a: Array) -> tuple[Array, ...]:
    """The indices of the true elements, as one array for each axis. This waits for the queue."""
    if not a.ndim:
        raise ValueError("nonzero needs an array with at least one axis")
    return tuple(true_indices(a))


@array_function
def flatnonzero(a: Array) -> Array:
    """The indices of the true elements in the flattened array. This waits for the queue."""
    return nonzero(flat(a))[0]


@array_function
def argwhere(a: Array) -> Array:
    """A row of indices for each true element. This waits for the queue."""
    if not a.ndim:
        return empty_like(a, INT64, shape=(int(bool(a)), 0))
    return join(nonzero(a), 1, is_new_axis=True)
