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
    """`dst[...] = src`, with a rule for the cast, and only where a mask is true."""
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
    """Set the elements at some flat indices. The values repeat, and `mode` is as for `take`."""
    indices = in_range(flat(as_indices(ind, expect_array(a, "put"))), a.size, mode)
    set_flat(a, indices, _cycled(v, indices.size, a))


def put_along_axis(
    arr: Array, indices: ArrayLike | Array, values: ArrayLike | Array, axis: int | None
) -> None:
    """Set the elements that `take_along_axis` would give."""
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
    """Set the main diagonal. The values repeat. With `wrap`, it goes on down a tall matrix."""
    if expect_array(a, "fill_diagonal").ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(f"fill_diagonal takes a matrix, or equal axes, got shape {a.shape}")
    if wrap and a.ndim == 2:
        return put(a, arange(0, a.size, a.shape[1] + 1, device=a.device), val)
    diagonal = a._view((min(a.shape),), (sum(a._layout.strides),))
    diagonal[...] = _cycled(val, diagonal.size, a)
