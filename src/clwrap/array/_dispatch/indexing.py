"""`x[key]` and `x[key] = value`, by NumPy's rules."""

from __future__ import annotations

import operator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from clwrap._memory.host_data import as_array, is_host_data
from clwrap.array._codegen.operation import Operation, Parameter, Scalar, check_same_stream
from clwrap.array._core.array import Array, array_at
from clwrap.array._core.dtypes import BOOL, INT64, DType
from clwrap.array._dispatch.assignment import assign, overwrite, prepare_write
from clwrap.array._dispatch.function import is_number
from clwrap.array._dispatch.scalars import element
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.data_types import check_keeps_imaginary_part
from clwrap.array._functions.selection import (
    Selection,
    check_indices,
    compress,
    nonzero,
    out_of_range,
)
from clwrap.array._functions.views import as_mutable, reshape

_BASIC = (int, slice, type(None), type(...))
_ENDLESS = 1 << 100  # a length at which no two slices that differ give the same indices


class _Key(NamedTuple):
    """What is left of an index after its integers and slices have made a view."""

    view: Array
    arrays: dict[int, Array]
    """Checked indices and masks, by the first axis of the view that each stands for."""
    position: int
    """Where the axes that those give go in the result."""

    def only_mask(self) -> tuple[int, Array] | None:
        (axis, array), *others = self.arrays.items()
        return None if others or array.dtype != BOOL else (axis, array)

    def selection(self) -> Selection:
        indices: dict[int, Array] = {}
        for axis, array in self.arrays.items():
            indices.update(enumerate(nonzero(array) if array.dtype == BOOL else [array], axis))
        return Selection(self.view, indices, self.position)


def _item(item: Any) -> Any:
    """One part of an index, as one of the basic types, an `Array` or a NumPy array."""
    if type(item) in _BASIC:
        return item
    if isinstance(item, Array):
        is_integer = item._layout.is_scalar and item.dtype.kind in "iu"
        return operator.index(item) if is_integer else item
    is_array = isinstance(item, bool | np.bool_ | np.ndarray) or getattr(item, "ndim", 0) > 0
    if hasattr(item, "__index__") and not is_array:
        return operator.index(item)
    if is_host_data(item) and not isinstance(item, float | complex | np.inexact):
        try:
            data = as_array(item)
        except TypeError:  # it holds arrays
            return asarray(item)
        return data if data.size or data is item else data.astype(INT64)
    raise IndexError(
        f"an index is made of integers, slices, ..., None, masks and integer arrays, got {item!r}"
    )


def _axes_taken(item: Any) -> int:
    if type(item) in _BASIC:
        return item is not None and item is not ...
    return item.ndim if item.dtype.kind == "b" else 1


def _parse(x: Array, key: object) -> _Key:
    items = [_item(each) for each in key] if isinstance(key, tuple) else [_item(key)]
    old_shape, old_strides = x._layout.shape, x._layout.strides
    spare, ellipses = len(old_shape) - sum(map(_axes_taken, items)), sum(i is ... for i in items)
    if spare < 0:
        raise IndexError(f"too many indices for shape {old_shape}: {len(old_shape) - spare}")
    if ellipses > 1:
        raise IndexError("an index can have only one ...")
    shape: list[int] = []
    strides: list[int] = []
    arrays: dict[int, Array] = {}
    picking = []  # the integers and arrays: each one's place in the index, and in the view
    axis = shift = 0
    for place, item in enumerate(items if ellipses else [*items, ...]):
        if type(item) is int:
            if not -old_shape[axis] <= item < old_shape[axis]:
                raise out_of_range(item, axis, old_shape[axis])
            picking.append((place, len(shape)))
            shift += item % old_shape[axis] * old_strides[axis]
            axis += 1
        elif type(item) is slice:
            start, stop, step = item.indices(old_shape[axis])
            shape.append(len(range(start, stop, step)))
            strides.append(old_strides[axis] * (step if shape[-1] > 1 else 1))
            shift += start * old_strides[axis]
            axis += 1
        else:
            count = spare if item is ... else _axes_taken(item)
            if item is not ... and item is not None:
                picking.append((place, len(shape)))
                arrays[len(shape)] = _checked(x, item, axis)
            is_new = not count and item is not ...  # None, or a mask without axes
            shape += (1,) if is_new else old_shape[axis : axis + count]
            strides += (0,) if is_new else old_strides[axis : axis + count]
            axis += count
    are_together = bool(arrays) and picking[-1][0] - picking[0][0] < len(picking)
    is_whole = bool(arrays) and tuple(shape) == old_shape and tuple(strides) == old_strides
    view = x if is_whole else x._view(tuple(shape), tuple(strides), shift)
    return _Key(view, arrays, picking[0][1] if are_together else 0)


def _checked(x: Array, item: Any, axis: int) -> Array:
    if isinstance(item, Array):
        check_same_stream(x._layout.stream, item._layout.stream)
    if item.dtype.kind == "b":
        covered = x.shape[axis : axis + item.ndim]
        if any(own not in (0, length) for own, length in zip(item.shape, covered, strict=True)):
            raise IndexError(
                f"a mask of shape {item.shape} does not match axes of lengths {covered}"
            )
        mask = asarray(item, device=x.device)
        return mask if mask.ndim else reshape(mask, 1)
    length = x.shape[axis]
    if isinstance(item, Array) or item.dtype.kind not in "iu":
        check_indices(item, axis, length)
    elif item.size:
        for end in (int(item.max()), int(item.min())):
            if not -length <= end < length:
                raise out_of_range(end, axis, length)
    return asarray(item, device=x.device)


def _basic_view(x: Array, key: object) -> Array | None:
    """The view for an index without arrays. Loops repeat theirs, so its layout is remembered."""
    parts: list[object] = [x._layout]
    for item in key if type(key) is tuple else (key,):
        if type(item) not in _BASIC:
            return None
        parts.append(item.indices(_ENDLESS) if type(item) is slice else item)
    stream, (memory, offset), known = x._layout.stream, x._values, tuple(parts)
    if plan := stream.plans.get(known):
        layout, shift = plan
        return array_at(layout, x._block, (memory, offset + shift if layout.size else 0))
    view = _parse(x, key).view
    stream.remember(known, (view._layout, view._values[1] - offset))
    return view


def _has_ellipsis(key: object) -> bool:
    return key is ... or (isinstance(key, tuple) and any(each is ... for each in key))


def get_items(x: Array, key: object) -> Array:
    if x._layout.is_scalar:
        if type(key) is tuple and not key:
            return x
        x = as_mutable(x)
    view = _basic_view(x, key)
    if view is None:
        parsed = _parse(x, key)
        if parsed.arrays:
            picked = _pick(parsed)
            if not picked.shape and not _has_ellipsis(key):
                picked._layout = picked._layout.stream.result_layout(x.dtype, ())
            return picked
        view = parsed.view
    return view if view._layout.shape or _has_ellipsis(key) else element(view, x)


def _pick(parsed: _Key) -> Array:
    mask = parsed.only_mask()
    if mask is not None and mask[1].shape == parsed.view.shape:
        return compress(mask[1], parsed.view)[0]
    return parsed.selection().get()


@cache
def _masked_assignment(dtype: DType) -> Operation:
    parameters = (
        Parameter("mask", BOOL),
        Parameter("value", dtype),
        Parameter("x", dtype, "inout"),
    )
    return Operation(f"assign_where_{dtype}", parameters, "if (mask) x = value;")


def set_items(x: Array, key: object, value: Any) -> None:
    if not is_number(value):
        if not isinstance(value, Array):
            value = asarray(value, dtype=x.dtype, device=x.device)
        check_keeps_imaginary_part(value.dtype, x.dtype)
    if x._layout.is_scalar:  # array libraries' generic code sets the elements of 0-d results
        prepare_write(x)
        x = x._view((), (), access="array")
    basic = _basic_view(x, key)
    parsed = _parse(x, key) if basic is None else _Key(basic, {}, 0)
    view = parsed.view
    if not parsed.arrays:
        assign(view, _without_extra_axes(value, view.ndim))
        return
    operand = value if isinstance(value, Array) else Scalar(x.dtype, value)
    is_single = isinstance(operand, Scalar) or not operand.ndim
    if (found := parsed.only_mask()) is not None and is_single and found[1].size:
        # This needs no count of the mask, and so no wait.
        axis, mask = found
        if trailing := view.ndim - axis - mask.ndim:
            mask = reshape(mask, mask.shape + (1,) * trailing)
        overwrite(_masked_assignment(x.dtype), view.shape, [mask, operand, view])
        return
    selection = parsed.selection()
    selection.set(_without_extra_axes(operand, len(selection.shape)), distinct=found is not None)


def _without_extra_axes(value: Any, ndim: int) -> Any:
    """NumPy lets an assigned value have more axes than its target, if their length is 1."""
    if isinstance(value, Array) and value.ndim > ndim and set(value.shape[: -ndim or None]) == {1}:
        return reshape(value, value.shape[value.ndim - ndim :])
    return value
