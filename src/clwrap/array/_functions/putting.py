"""The functions that write into an array that exists."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.array import Array, expect_array
from clwrap.array._core.dtypes import promote, python_type_of
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.arguments import as_mask, as_operand
from clwrap.array._dispatch.assignment import assign_where, check_writable
from clwrap.array._dispatch.indexing import without_extra_axes
from clwrap.array._dispatch.promotion import Casting, check_casting
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.joining import tile
from clwrap.array._functions.ranges import arange
from clwrap.array._functions.selection import Mode, as_indices, in_range

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["copyto", "fill_diagonal", "put", "put_along_axis"]


def copyto(
    dst: Array, src: ArrayLike | Array, casting: Casting = "same_kind", where: Array | bool = True
) -> None:
    """Copy values into an array, as `dst[...] = src` does. Does not wait.

    Args:
        src: An array, host data or a number, which broadcasts to `dst`.
        casting: Which casts to the dtype of `dst` are allowed.
        where: A mask. Where it is false, `dst` keeps its elements.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> xp.copyto(x, 0, where=[True, False, True])
        >>> x
        Array([0, 2, 0], dtype=int64)
    """
    dtype = expect_array(dst, "copyto").dtype
    given: Any = src if isinstance(src, np.ndarray) else as_operand(src, "copyto", dst.device)
    kind = python_type_of(given)
    check_casting(promote([dtype], [kind]) if kind else given.dtype, dtype, casting, "src")
    if isinstance(given, np.ndarray):
        given = asarray(given, dtype, device=dst.device)
    mask = as_mask(where, dst)
    if isinstance(mask, Array):
        given = without_extra_axes(given, dst.ndim)
        assign_where(dst, mask, given if isinstance(given, Array) else Uniform(dtype, given))
    elif mask:
        dst[...] = given


def set_flat(x: Array, key: object, values: object) -> None:
    """Assign to the elements that an index selects from the flattened array."""
    check_writable(x)
    line = flat(x if x._layout.is_contiguous else x.copy())
    line[key] = values
    if not x._layout.is_contiguous:
        x[...] = line.reshape(x.shape)


def _cycled(values: ArrayLike | Array, count: int, x: Array) -> Array:
    """So many values for x, which repeat if there are fewer."""
    line = flat(asarray(values, x.dtype, device=x.device))
    if count and not line.size:
        raise ValueError(f"there are no values for {count} elements")
    return line if line.size == 1 else tile(line, math.ceil(count / max(line.size, 1)))[:count]


def put(a: Array, ind: ArrayLike | Array, v: ArrayLike | Array, mode: Mode = "raise") -> None:
    """Set the elements at the flat indices `ind` to the values `v`, in place.

    The values repeat if there are too few, and of repeated indices the last wins. An index out of
    range raises `IndexError`, unless `mode` is `"wrap"` or `"clip"`. Does not wait, except for that
    check of indices that were computed on the device.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> xp.put(x, [0, 2], [7, 8])
        >>> x
        Array([7, 2, 8], dtype=int64)
    """
    indices = in_range(flat(as_indices(ind, expect_array(a, "put"))), a.size, mode)
    set_flat(a, indices, _cycled(v, indices.size, a))


def put_along_axis(
    arr: Array, indices: ArrayLike | Array, values: ArrayLike | Array, axis: int | None
) -> None:
    """In each line of an array along an axis, set the elements at the same line of `indices`.

    `indices` has as many axes as the array, and the values broadcast to it. With `axis=None`, the
    array counts as flat. An index out of range raises `IndexError`. Does not wait, except to check
    indices whose range is unknown. That of `argsort` or `argmax` is known.

    Examples:
        >>> x = xp.asarray([[1, 2], [3, 4]])
        >>> xp.put_along_axis(x, [[1], [0]], 0, axis=1)
        >>> x
        Array([[1, 0],
               [0, 4]], dtype=int64)
    """
    indices = as_indices(indices, expect_array(arr, "put_along_axis"))
    ndim = 1 if axis is None else arr.ndim
    if indices.ndim != ndim:
        raise ValueError(f"indices must have {ndim} axes, got shape {indices.shape}")
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, got {indices.dtype}")
    if axis is None:
        return set_flat(arr, indices, values)
    axis = axis_index(axis, ndim)
    key: list[Any] = list(np.ix_(*map(np.arange, replaced(arr.shape, axis, 0))))
    key[axis] = indices
    arr[tuple(key)] = values


def fill_diagonal(a: Array, val: ArrayLike | Array, wrap: bool = False) -> None:
    """Set the main diagonal of a matrix in place, or that of more axes of one length.

    `val` is a number, or values that repeat if there are too few. With `wrap`, the diagonal of a
    tall matrix starts again after a gap of one row. Does not wait.

    Examples:
        >>> x = xp.asarray([[1, 2], [3, 4]])
        >>> xp.fill_diagonal(x, 0)
        >>> x
        Array([[0, 2],
               [3, 0]], dtype=int64)
    """
    if expect_array(a, "fill_diagonal").ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(f"fill_diagonal takes a matrix, or equal axes, got shape {a.shape}")
    if wrap and a.ndim == 2:
        return put(a, arange(0, a.size, a.shape[1] + 1, device=a.device), val)
    diagonal = a._view((min(a.shape),), (sum(a._layout.strides),))
    diagonal[...] = _cycled(val, diagonal.size, a)
