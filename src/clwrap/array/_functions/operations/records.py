"""Vectors and structs, which arrays cannot hold, as the user gives and gets them.

Vectors are an array whose last axis has the lanes. Structs are a dict with an array for each field,
or a `Buffer`. A kernel takes either as an array of a `Record`: a view if it can be, or else a copy.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from clwrap._memory.buffer import Buffer
from clwrap._memory.values import by_value, layout_mismatch, same_layout
from clwrap.array._codegen.operation import Variable
from clwrap.array._core.array import Array, array_at, expect_array, new_array
from clwrap.array._core.dtypes import UINT8, DType, as_dtype, is_number
from clwrap.array._core.layout import Shape, dense_strides
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import assign, check_writable
from clwrap.array._dispatch.promotion import check_same_kind
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._dispatch.sharing import array_over
from clwrap.array._dispatch.uploads import upload
from clwrap.array._functions.operations.declarations import CType
from clwrap.array._functions.operations.signature import check_readable_output

_WIDEST_ALIGNMENT = 128

Copy = tuple[Array, Array]
"""A target and its source."""


def first_array(values: Iterable[object]) -> Array | None:
    """Among some arguments, and the fields of those that are dicts."""
    for value in values:
        found = first_array(value.values()) if isinstance(value, dict) else value
        if isinstance(found, Array):
            return found
    return None


def host_value(value: Any, type: CType, subject: str) -> np.ndarray[Any, Any]:
    """One vector or struct, from what a kernel would take for it."""
    assert type.dtype is not None
    try:
        given = by_value(value, type.dtype.base)
    except (TypeError, ValueError, OverflowError) as error:
        raise error.__class__(f"{subject}: {error}") from None
    if given.shape != ((type.lanes,) if type.lanes else ()):
        wanted = f"{type.lanes} numbers" if type.lanes else "a dict or a record"
        raise TypeError(
            f"{subject} is one {type.name}, which is {wanted}, got shape {given.shape}. "
            "Upload data for many with xp.asarray, or structs with Buffer.from_array"
        )
    return given


def unpacked(records: Array, type: CType) -> Any:
    """Views of the numbers in an array of records."""
    assert type.dtype is not None
    shape = (type.lanes,) if type.lanes else ()
    return _field(records, type.dtype.base, 0, shape, _steps(type.dtype.base, shape))


def _steps(dtype: DType, shape: Shape) -> Shape:
    return tuple(dtype.itemsize * each for each in dense_strides(shape))


def _field(records: Array, dtype: DType, start: int, shape: Shape, steps: Shape) -> Any:
    """What is `start` bytes into each record, with more axes whose `steps` are in bytes too."""
    if dtype.fields is not None:
        fields = {}
        for name, (field, offset, *_) in dtype.fields.items():
            axes = shape + field.shape, steps + _steps(field.base, field.shape)
            fields[name] = _field(records, field.base, start + offset, *axes)
        return fields
    layout, (storage, first), size = records._layout, records._values, records.itemsize
    steps = tuple(size * each for each in layout.strides) + steps
    strides = tuple(each // dtype.itemsize for each in steps)
    view = layout.stream.layout(as_dtype(dtype), layout.shape + shape, strides, "array")
    start = (first * size + start) // dtype.itemsize if view.size else 0
    return array_at(view, records._block, (storage, start))


def packed(
    stream: Stream, value: Any, type: CType, subject: str, variable: Variable
) -> tuple[Array, list[Copy]]:
    """An argument as an array of records. If that is a copy, what would bring it back."""
    is_whole, is_written = variable.is_whole, variable.is_written
    assert type.dtype is not None and type.record is not None
    if isinstance(value, Buffer) and not type.lanes:
        numbers = _bytes_of(stream, value, type.dtype, subject)
        if (view := _viewed(numbers, type)) is None:
            raise ValueError(f"{subject}: the structs of {value!r} are not aligned to their size")
        return view, []
    if is_whole or is_written or first_array([value]) is not None or isinstance(value, Buffer):
        if type.lanes:
            value = _with_lanes(expect_array(value, subject), type, subject, is_whole)
            if is_written:  # now, so that the error shows the user's array
                check_writable(value)
            if value.dtype == type.dtype.base and (view := _viewed(value, type)) is not None:
                return view, []
        return _copied(stream, value, type, subject, is_written)
    data = host_value(value, type, subject).tobytes().ljust(type.record.itemsize, b"\0")
    view = _viewed(upload(stream, np.frombuffer(data, UINT8)), type)
    assert view is not None
    return view, []


def _bytes_of(stream: Stream, buffer: Buffer, struct: DType, subject: str) -> Array:
    """A buffer of structs, with their bytes on another axis."""
    if buffer.dtype.names is None or not same_layout(buffer.dtype, struct):
        raise TypeError(f"{subject}: {layout_mismatch(buffer.dtype, struct)}")
    if buffer.context != stream.queue.context:
        raise ValueError(f"{subject} is of another context than the arrays, or than the default")
    return array_over(stream, buffer.view((UINT8, struct.itemsize)))


def _with_lanes(x: Array, type: CType, subject: str, is_whole: bool) -> Array:
    """Check an array of vectors. A pointer also takes a flat one, and 3-vectors with padding."""
    assert type.dtype is not None
    lanes, (width,), lane = type.lanes, type.dtype.shape, type.dtype.base
    if is_whole and x.dtype != lane:
        raise TypeError(
            f"{subject} points to vectors of {lane}, got {x.dtype}. Convert it with astype"
        )
    if is_whole and x.ndim == 1 and x.size % width == 0 and lanes == width:
        return reshaped(x, (x.size // width, width))
    if x.shape[-1:] != (lanes,) and not (is_whole and x.shape[-1:] == (width,)):
        raise ValueError(
            f"{subject} is {type.name}, so its last axis must have the {lanes} lanes, "
            f"got shape {x.shape}"
        )
    return x


def _viewed(x: Array, type: CType) -> Array | None:
    """The records whose numbers, or bytes, are an array's last axis, if it is laid out for that."""
    assert type.dtype is not None and type.record is not None
    layout, (storage, offset) = x._layout, x._values
    width = layout.shape[-1]
    starts = [step for n, step in zip(layout.shape, layout.strides[:-1], strict=False) if n > 1]
    is_dense = layout.strides[-1] == 1 and width * x.itemsize == type.record.itemsize
    alignment = min(type.record.itemsize & -type.record.itemsize, _WIDEST_ALIGNMENT)
    is_aligned = storage._alignment() >= alignment and not any(x % width for x in (offset, *starts))
    if not (is_dense and is_aligned):
        return None
    strides = tuple(step // width for step in layout.strides[:-1])
    view = layout.stream.layout(type.record, layout.shape[:-1], strides, layout.access_of_views)
    return array_at(view, x._block, (storage, offset // width))


def _copied(
    stream: Stream, value: Any, type: CType, subject: str, is_written: bool
) -> tuple[Array, list[Copy]]:
    assert type.dtype is not None and type.record is not None
    if type.lanes:
        value = value[..., : type.lanes]
    one = unpacked(new_array(stream.layout(type.record, ())), type)
    shapes = [_shape_around(*each) for each in _leaves(one, value, subject, is_written)]
    if is_written and len(set(shapes)) > 1:
        raise ValueError(f"the fields of {subject} must have one shape, got {shapes}")
    records = new_array(stream.layout(type.record, common_shape(shapes)))
    copies = []
    for part, given, _ in _leaves(unpacked(records, type), value, subject, is_written):
        assign(part, given)
        copies.append((given, part))
    return records, copies if is_written else []


def _leaves(
    parts: Any, value: Any, subject: str, is_written: bool
) -> Iterator[tuple[Array, Any, str]]:
    """Each array among the parts of some records, with what the user has given for it."""
    if isinstance(parts, dict):
        if not isinstance(value, dict) or value.keys() != parts.keys():
            given = list(value) if isinstance(value, dict) else type(value).__name__
            raise TypeError(f"{subject} takes a Buffer, or a dict of {list(parts)}, got {given}")
        for name, part in parts.items():
            yield from _leaves(part, value[name], f"{subject}[{name!r}]", is_written)
        return
    if not is_written and (is_number(value) or isinstance(value, tuple)):
        value = upload(parts._layout.stream, by_value(value, parts.dtype))
    check_same_kind(expect_array(value, subject).dtype, parts.dtype, subject)
    if is_written:
        check_writable(value)
        check_readable_output(value, parts.dtype, subject)
    yield parts, value, subject


def _shape_around(one: Array, given: Array, subject: str) -> Shape:
    """The shape of the records that an array has a part of each of."""
    count = given.ndim - one.ndim
    if count < 0 or given.shape[count:] != one.shape:
        raise ValueError(f"the shape of {subject} must end in {one.shape}, got {given.shape}")
    return given.shape[:count]


def deliver_structs(records: Array, type: CType, out: Any) -> Any:
    """Copy some results to `out`, and return that."""
    stream = records._layout.stream
    target, copies = packed(stream, out, type, "out", Variable("out", records.dtype, "inout"))
    if target.shape != records.shape:
        raise ValueError(f"the result has shape {records.shape}, but out has {target.shape}")
    check_writable(target)
    assign(_bytes_in(target), _bytes_in(records))
    for field, source in copies:
        assign(field, source)
    return out


def _bytes_in(records: Array) -> Array:
    return records._lanes(UINT8, records.itemsize)


def copy_of(records: Array) -> Array:
    """A contiguous one."""
    copy = new_array(records._layout.stream.layout(records.dtype, records.shape))
    assign(_bytes_in(copy), _bytes_in(records))
    return copy
