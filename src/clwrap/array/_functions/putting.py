"""The functions that write into an array that exists."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.array import Array, Operand, expect_array
from clwrap.array._core.dtypes import promote, python_type_of
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.arguments import array_function, as_mask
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

Target = Array
"""An argument that is written. A list cannot stand for it, since the write would be lost."""


@array_function
def copyto(
    dst: Target, src: Operand, casting: Casting = "same_kind", where: Array | bool = True
) -> None:
    """`dst[...] = src`, with a rule for the cast, and only where a mask is true."""
    dtype, kind = expect_array(dst, "copyto").dtype, python_type_of(src)
    given: Any = src
    check_casting(promote([dtype], [kind]) if kind else given.dtype, dtype, casting, "src")
    mask = as_mask(where, dst)
    if isinstance(mask, Array):
        src = without_extra_axes(src, dst.ndim)
        assign_where(dst, mask, src if isinstance(src, Array) else Uniform(dtype, src))
    elif mask:
        dst[...] = src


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


def put(a: Target, ind: ArrayLike | Array, v: ArrayLike | Array, mode: Mode = "raise") -> None:
    """Set the elements at some flat indices. The values repeat, and `mode` is as for `take`."""
    indices = in_range(flat(as_indices(ind, expect_array(a, "put"))), a.size, mode)
    set_flat(a, indices, _cycled(v, indices.size, a))


@array_function
def put_along_axis(arr: Target, indices: Array, values: Operand, axis: int | None) -> None:
    """Set the elements that `take_along_axis` would give."""
    ndim = 1 if axis is None else expect_array(arr, "put_along_axis").ndim
    if indices.ndim != ndim:
        raise ValueError(f"indices must have {ndim} axes, got shape {indices.shape}")
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, got {indices.dtype}")
    if axis is None:
        return set_flat(expect_array(arr, "put_along_axis"), indices, values)
    axis = axis_index(axis, ndim)
    key: list[Any] = list(np.ix_(*map(np.arange, replaced(arr.shape, axis, 0))))
    key[axis] = indices
    arr[tuple(key)] = values


def fill_diagonal(a: Target, val: ArrayLike | Array, wrap: bool = False) -> None:
    """Set the main diagonal. The values repeat. With `wrap`, it goes on down a tall matrix."""
    if expect_array(a, "fill_diagonal").ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(f"fill_diagonal takes a matrix, or equal axes, got shape {a.shape}")
    if wrap and a.ndim == 2:
        return put(a, arange(0, a.size, a.shape[1] + 1, device=a.device), val)
    diagonal = a._view((min(a.shape),), (sum(a._layout.strides),))
    diagonal[...] = _cycled(val, diagonal.size, a)
