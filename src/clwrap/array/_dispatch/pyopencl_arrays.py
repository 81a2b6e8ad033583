"""Arrays over PyOpenCL's arrays, and those over ours. Any strides and offset cross."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, TypeGuard

from clwrap._device.context import Context
from clwrap._memory import pyopencl_links as links
from clwrap._memory.buffer import Buffer
from clwrap._memory.layout import ByteLayout, as_shape, offset_range
from clwrap._queue.event import wait
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.layout import Access
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import check_writable
from clwrap.array._dispatch.sharing import array_over, buffer_of

if TYPE_CHECKING:
    import pyopencl
    from pyopencl.array import Array as TheirArray


def is_pyopencl_array(value: object) -> TypeGuard[TheirArray]:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(value, getattr(module, "Array", ()))


def from_pyopencl_array(
    theirs: TheirArray, device: DeviceLike | None = None, context: Context | None = None
) -> Array:
    """On `device` if that has the memory's context, and otherwise on the array's own queue."""
    stream, memory = _stream_for(theirs, device, context), links.memory_of(theirs)
    dtype, shape = stream.dtype(theirs.dtype), as_shape(theirs.shape)
    if memory is None:
        return new_array(stream.layout(dtype, shape))
    size = dtype.itemsize
    if any(nbytes % size for nbytes in (theirs.offset, *theirs.strides)):
        raise ValueError(
            f"the array's offset {theirs.offset} and strides {theirs.strides} must be multiples "
            f"of its elements' {size} bytes"
        )
    strides = tuple(int(nbytes) // size for nbytes in theirs.strides)
    low, high = offset_range(shape, strides)
    start, count = int(theirs.offset) + low * size, high - low + 1
    links.check_inside(memory, start, count * size)
    _await_earlier_work(theirs, stream)
    whole = links.tied_to(
        memory, Buffer.from_int_ptr(memory.int_ptr, context or stream.queue.context)
    )
    span = whole._with_layout(ByteLayout.dense((count,), size, whole._layout.offset + start), dtype)
    is_broadcast = any(n > 1 and not step for n, step in zip(shape, strides, strict=True))
    access: Access | None = "read-only" if is_broadcast else None
    return array_over(stream, span)._view(shape, strides, -low, access)


def _stream_for(theirs: TheirArray, device: DeviceLike | None, context: Context | None) -> Stream:
    if device is not None or theirs.queue is None:
        stream = stream_for(device)
        if theirs.context is None or theirs.context.int_ptr == stream.queue.context._ptr:
            return stream
    if theirs.queue is None:
        raise ValueError(
            "the PyOpenCL array has no queue. Convert array.with_queue(queue), or pass "
            "xp.asarray a device= of its context"
        )
    return stream_for(links.queue_for(theirs.queue, context))


def _await_earlier_work(theirs: TheirArray, stream: Stream) -> None:
    """Wait for what the stream's own order does not cover, and raise a failure."""
    import pyopencl

    def is_ours(queue: pyopencl.CommandQueue | None) -> bool:
        return queue is not None and queue.int_ptr == stream.queue._ptr

    events = [
        event
        for event in theirs.events
        if not is_ours(event.command_queue) or event.command_execution_status < 0
    ]
    if theirs.queue is not None and not is_ours(theirs.queue):
        events.append(pyopencl.enqueue_marker(theirs.queue))  # `events` has no readers
    wait(events)


def to_pyopencl_array(x: Array, queue: pyopencl.CommandQueue) -> TheirArray:
    from pyopencl.array import Array as TheirArray

    if x._values[0].mode != "r":  # else the memory has that rule itself
        check_writable(x)
    if not x.size:
        return TheirArray(queue, x.shape, x.dtype)
    low, high = x._layout.reach()
    span = buffer_of(x._view((high - low + 1,), (1,), low, x._layout.access))
    span._state_for(x.device, written=span.mode != "r")
    x.device.marker().wait()  # PyOpenCL's commands would overtake any that the host still holds
    strides = tuple(step * x.itemsize for step in x._layout.strides)
    return TheirArray(
        queue,
        x.shape,
        x.dtype,
        data=links.lent(span),
        offset=span._layout.offset - low * x.itemsize,
        strides=None if x._layout.is_contiguous else strides,
    )
