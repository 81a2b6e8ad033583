"""`x[key]` and `x[key] = value`, by NumPy's rules."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from types import EllipsisType, NoneType
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from clwrap._memory.host_data import as_array, is_host_data
from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.array import Array, view_of
from clwrap.array._core.dtypes import BOOL, INT64, is_number
from clwrap.array._dispatch.assignment import assign, assign_where, prepare_write
from clwrap.array._dispatch.facts import check_indices, check_range, count_true, out_of_range
from clwrap.array._dispatch.function import as_mutable
from clwrap.array._dispatch.masks import compress, expand, true_indices
from clwrap.array._dispatch.promotion import check_keeps_imaginary_part
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._dispatch.scalars import element
from clwrap.array._dispatch.selection import Selection, select
from clwrap.array._dispatch.uploads import from_host, upload

_BASIC = frozenset([int, slice, NoneType, EllipsisType])
_WHOLE_AXIS = slice(None)


class Key(NamedTuple):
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
            indices.update(enumerate(true_indices(array) if array.dtype == BOOL else [array], axis))
        return select(self.view, indices, self.position)


def _basic_view(x: Array, items: Sequence[Any]) -> Array:
    """The view for integers, slices, None and `...`."""
    layout = x._layout
    lengths, steps = layout.shape, layout.strides
    shape: list[int] = []
    strides: list[int] = []
    axis = shift = 0
    for item in items:
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is ...:
            end = axis + _spare_axes(x, items)
            shape += lengths[axis:end]
            strides += steps[axis:end]
            axis = end
        elif axis == len(lengths):
            _spare_axes(x, items)  # which raises
        elif type(item) is slice:
            start, stop, step = item.indices(lengths[axis])
            length = stop - start if step == 1 and stop > start else len(range(start, stop, step))
            shape.append(length)
            strides.append(steps[axis] * step if length > 1 else steps[axis])
            shift += start * steps[axis]
            axis += 1
        elif -lengths[axis] <= item < lengths[axis]:
            shift += item % lengths[axis] * steps[axis]
            axis += 1
        else:
            raise out_of_range(item, axis, lengths[axis])
    new_shape, new_strides = (*shape, *lengths[axis:]), (*strides, *steps[axis:])
    access = layout.access_of_views
    return view_of(x, layout.stream.layout(layout.dtype, new_shape, new_strides, access), shift)


def _spare_axes(x: Array, items: Sequence[Any]) -> int:
    """The number of axes that no item takes."""
    taken = sum(map(_axes_taken, items))
    if taken > x.ndim:
        raise IndexError(f"too many indices for shape {x.shape}: {taken}")
    if [*map(type, items)].count(EllipsisType) > 1:
        raise IndexError("an index can have only one ...")
    return x.ndim - taken


def _axes_taken(item: Any) -> int:
    if type(item) in _BASIC:
        return item is not None and item is not ...
    return item.ndim if item.dtype.kind == "b" else 1


def _item(x: Array, item: Any) -> Any:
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
        except TypeError:  # it may hold arrays
            return from_host(item, None, x.device)
        return data if data.size or data is item else data.astype(INT64)
    raise IndexError(
        f"an index is made of integers, slices, ..., None, masks and integer arrays, got {item!r}"
    )


def parse(x: Array, given: Sequence[Any]) -> Key:
    items = [_item(x, each) for each in given]
    spare = _spare_axes(x, items)
    basic: list[Any] = []
    arrays: dict[int, Array] = {}
    picking = []  # the integers and arrays: each one's place in the index, and in the view
    axis = view_axis = 0
    for place, item in enumerate(items):
        taken = spare if item is ... else _axes_taken(item)
        if type(item) is int:
            picking.append((place, view_axis))
        if type(item) in _BASIC:
            basic.append(item)
            view_axis += 1 if item is None else 0 if type(item) is int else taken
        else:
            picking.append((place, view_axis))
            arrays[view_axis] = _checked(x, item, axis)
            basic += [_WHOLE_AXIS] * taken or [None]  # a mask without axes makes one
            view_axis += taken or 1
        axis += taken
    are_together = bool(arrays) and picking[-1][0] - picking[0][0] < len(picking)
    # A view would compute a pending array.
    is_whole = bool(arrays) and all(each is _WHOLE_AXIS or each is ... for each in basic)
    view = x if is_whole else _basic_view(x, basic)
    return Key(view, arrays, picking[0][1] if are_together else 0)


def _checked(x: Array, item: Any, axis: int) -> Array:
    stream = x._layout.stream
    if isinstance(item, Array):
        stream.check_owns(item._layout)
    if item.dtype.kind == "b":
        covered = x.shape[axis : axis + item.ndim]
        if item.shape != covered and any(map(_differ, item.shape, covered)):
            raise IndexError(
                f"a mask of shape {item.shape} does not match axes of lengths {covered}"
            )
        mask = item if isinstance(item, Array) else upload(stream, item)
        return mask if mask.ndim else reshaped(mask, (1,))
    if isinstance(item, Array):
        check_indices(item, axis, x.shape[axis])
        return item
    if item.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, got {item.dtype}")
    if item.size:
        check_range(int(item.min()), int(item.max()), axis, x.shape[axis])
    return upload(stream, item)


def _differ(mask_length: int, length: int) -> bool:
    return mask_length not in (0, length)


def get_items(x: Array, key: object, /) -> Array:
    """`x[key]`, by NumPy's rules.

    Integers, slices, None and `...` give a view, or for one element a scalar, and do not wait.
    Masks and integer arrays give a copy, and can be on the host. An index out of range raises
    `IndexError`. It waits for the queue to count a mask, to read a scalar that is an index, and to
    check indices that were computed on the device. A count or a check holds until the next write.

    Examples:
        >>> x = xp.asarray([[1, 2, 3], [4, 5, 6]])
        >>> x[1, ::2]
        Array([4, 6], dtype=int64)
        >>> x[x > 4]
        Array([5, 6], dtype=int64)
    """
    items = key if isinstance(key, tuple) else (key,)
    if x._layout.is_scalar:
        if not items:
            return x
        x = as_mutable(x)
    if _BASIC.issuperset(map(type, items)):
        view = _basic_view(x, items)
    elif _is_whole_mask(key, x):
        return compress(key, x)[0]
    elif type(key) is Array and key._layout.dtype is not BOOL and key.shape and x._layout.shape:
        check_indices(key, 0, x._layout.shape[0])
        return Selection(x, 0, key, 0).get()
    else:
        parsed = parse(x, items)
        if parsed.arrays:
            picked = _pick(parsed)
            return as_mutable(picked) if EllipsisType in map(type, items) else picked
        view = parsed.view
    return view if view._layout.shape or EllipsisType in map(type, items) else element(view, x)


def _is_whole_mask(key: object, x: Array) -> TypeGuard[Array]:
    if not isinstance(key, Array) or key._layout.dtype is not BOOL:
        return False
    mask, layout = key._layout, x._layout
    return mask.shape == layout.shape != () and mask.stream is layout.stream


def _pick(parsed: Key) -> Array:
    mask = parsed.only_mask()
    if mask is not None and mask[1].shape == parsed.view.shape:
        return compress(mask[1], parsed.view)[0]
    return parsed.selection().get()


def set_items(x: Array, key: object, value: Any, /) -> None:
    """`x[key] = value`, for an array, host data or a number, which broadcasts and is cast.

    The key is as for `x[key]`, and waits as it does, except that setting one value through a mask
    does not wait. Of repeated indices, the last wins. A value that overlaps x is read first.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> x[x > 1] = 0
        >>> x
        Array([1, 0, 0], dtype=int64)
    """
    if isinstance(value, Array):
        check_keeps_imaginary_part(value._layout.dtype, x._layout.dtype)
    elif not is_number(value):
        value = from_host(value, x.dtype, x.device)
    if x._layout.is_scalar:  # array libraries' generic code sets the elements of 0-d results
        prepare_write(x)
        x = x._view((), (), access="array")
    items = key if isinstance(key, tuple) else (key,)
    if _BASIC.issuperset(map(type, items)):
        view = _basic_view(x, items)
    elif _is_whole_mask(key, x):
        return _put(Key(x, {0: key}, 0), value)
    else:
        parsed = parse(x, items)
        if parsed.arrays:
            return _put(parsed, value)
        view = parsed.view
    assign(view, without_extra_axes(value, len(view._layout.shape)))


def _put(parsed: Key, value: Any) -> None:
    view, found = parsed.view, parsed.only_mask()
    if not isinstance(value, Array):
        value = Uniform(view.dtype, value)
    if found is not None and found[1].size:
        axis, mask = found
        if not value._layout.shape:  # this needs no count of the mask, and so no wait
            trailing = view.ndim - axis - mask.ndim
            mask = reshaped(mask, mask.shape + (1,) * trailing) if trailing else mask
            return assign_where(view, mask, value)
        is_whole = mask.shape == view.shape and view._layout.is_contiguous
        if is_whole and value.shape == (count_true(mask),):
            return expand(view, mask, value)
    selection = parsed.selection()
    selection.set(without_extra_axes(value, len(selection.shape)), are_distinct=found is not None)


def without_extra_axes(value: Any, ndim: int) -> Any:
    """NumPy lets an assigned value have more axes than its target, if their length is 1."""
    if isinstance(value, Array) and len(shape := value._layout.shape) > ndim:
        extra = len(shape) - ndim
        if set(shape[:extra]) == {1}:
            return reshaped(value, shape[extra:])
    return value
