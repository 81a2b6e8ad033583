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
    """A new array of the elements at some indices of an axis, by default of the flattened array.

    The axes of `indices` take the place of that axis. `out` is an array to write the result to.
    An index out of range raises `IndexError`, unless `mode` is `"wrap"` or `"clip"`. Does not wait,
    except for that check of indices that were computed on the device.

    Examples:
        >>> xp.take([10, 20, 30], [2, 0, -1])
        Array([30, 10, 30], dtype=int64)
    """
    a, axis = with_axis(a, axis)
    picked = in_range(as_indices(indices, a), a.shape[axis], mode)
    check_indices(picked, axis, a.shape[axis])
    return deliver(Selection(a, axis, picked, axis).get(), out)


@array_function
def take_along_axis(arr: Array, indices: ArrayLike | Array, axis: int | None = -1) -> Array:
    """From each line of an array along an axis, the elements at the same line of `indices`.

    `indices` has as many axes as the array. With `axis=None`, the array counts as flat. An index
    out of range raises `IndexError`. Does not wait, except to check indices whose range is unknown.
    That of `argsort` or `argmax` is known.

    Examples:
        >>> xp.take_along_axis([[1, 2], [3, 4]], [[1], [0]], axis=1)
        Array([[2],
               [3]], dtype=int64)
    """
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
    """A new array of the positions on an axis at which a vector is true.

    Without an axis, the array is flattened first. Positions beyond the vector's end are left out.
    `out` is an array to write the result to. This waits for the queue, to learn the result's shape.

    Examples:
        >>> xp.compress([True, False, True], [1, 2, 3])
        Array([1, 3], dtype=int64)
    """
    condition = as_indices(condition, a)
    if condition.ndim != 1:
        raise ValueError(f"condition must have one axis, got shape {condition.shape}")
    return take(a, nonzero(condition)[0], axis, out)


@array_function
def delete(arr: Array, obj: ArrayLike | Array | slice, axis: int | None = None) -> Array:
    """A copy without some positions of an axis, by default of the flattened array.

    `obj` names them: an integer, a slice, a vector of integers or a mask. This waits for the queue,
    to learn the result's shape.

    Examples:
        >>> xp.delete([10, 20, 30], 1)
        Array([10, 30], dtype=int64)
    """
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
    """The indices of the elements that are not 0, as a tuple with a vector for each axis.

    They come in C's order, and `a[xp.nonzero(a)]` gives those elements. This waits for the queue,
    to learn how many there are.

    Examples:
        >>> rows, columns = xp.nonzero([[False, True], [True, True]])
        >>> print(rows, columns)
        [0 1 1] [1 0 1]
    """
    if not a.ndim:
        raise ValueError("nonzero needs an array with at least one axis")
    return tuple(true_indices(a))


@array_function
def flatnonzero(a: Array) -> Array:
    """The flat indices of the elements that are not 0, as a vector.

    This waits for the queue, to learn how many there are.

    Examples:
        >>> xp.flatnonzero([[False, True], [True, True]])
        Array([1, 2, 3], dtype=int64)
    """
    return nonzero(flat(a))[0]


@array_function
def argwhere(a: Array) -> Array:
    """A matrix with a row of indices for each element that is not 0.

    This waits for the queue, to learn how many there are. For use as an index, take `nonzero`.

    Examples:
        >>> xp.argwhere([[False, True], [True, False]])
        Array([[0, 1],
               [1, 0]], dtype=int64)
    """
    if not a.ndim:
        return empty_like(a, INT64, shape=(int(bool(a)), 0))
    return join(nonzero(a), 1, is_new_axis=True)
