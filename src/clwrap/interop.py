"""Conversions to and from PyOpenCL's objects. Nothing is copied: both sides use one handle.

Each side holds a reference of its own, so either can be closed or dropped first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._device.device import Device, Platform
from clwrap._driver.resource import expect
from clwrap._memory.buffer import Buffer
from clwrap._memory.kernel_argument import QueueMemory
from clwrap._memory.linear import dense_layout
from clwrap._queue.event import Event, wait
from clwrap._queue.queue import CommandQueue

if TYPE_CHECKING:
    import pyopencl
    from pyopencl.array import Array

__all__ = ["from_pyopencl", "to_pyopencl"]

_CONVERTIBLE = "a platform, device, context, queue, event or buffer"


@overload
def to_pyopencl(value: Platform, /) -> pyopencl.Platform: ...
@overload
def to_pyopencl(value: Device, /) -> pyopencl.Device: ...
@overload
def to_pyopencl(value: Context, /) -> pyopencl.Context: ...
@overload
def to_pyopencl(value: CommandQueue, /) -> pyopencl.CommandQueue: ...
@overload
def to_pyopencl(value: Event, /) -> pyopencl.Event: ...
@overload
def to_pyopencl(value: Buffer, /, queue: CommandQueue | None = None) -> Array: ...


def to_pyopencl(value: object, /, queue: CommandQueue | None = None) -> object:
    """PyOpenCL's object for a platform, device, context, queue, event or buffer.

    A buffer or a contiguous view becomes a `pyopencl.array.Array` of its shape, dtype and offset.

    Args:
        value: The clwrap object.
        queue: For a buffer, the queue that the array's operations use.
    """
    import pyopencl

    if isinstance(value, Buffer):
        return _to_array(value, queue)
    if isinstance(value, QueueMemory):
        raise TypeError("convert an array's memory: to_pyopencl(x.buffer, x.device)")
    if queue is not None:
        raise TypeError(f"only a Buffer is converted with a queue, got {type(value).__name__}")
    if isinstance(value, Platform):
        return pyopencl.Platform.from_int_ptr(value.int_ptr)
    if isinstance(value, Device):
        device = pyopencl.Device.from_int_ptr(value.int_ptr)
        vars(device)["_clwrap_handle"] = value._open()  # PyOpenCL does not retain a sub-device
        return device
    if isinstance(value, Context):
        return pyopencl.Context.from_int_ptr(value.int_ptr)
    if isinstance(value, CommandQueue):
        return pyopencl.CommandQueue.from_int_ptr(value.int_ptr)
    if isinstance(value, Event):
        return pyopencl.Event.from_int_ptr(value.int_ptr)
    raise TypeError(_refusal("to_pyopencl", "clwrap", value))


@overload
def from_pyopencl(value: pyopencl.Platform, /) -> Platform: ...
@overload
def from_pyopencl(value: pyopencl.Device, /) -> Device: ...
@overload
def from_pyopencl(value: pyopencl.Context, /) -> Context: ...
@overload
def from_pyopencl(value: pyopencl.Event, /) -> Event: ...
@overload
def from_pyopencl(
    value: pyopencl.CommandQueue, /, context: Context | None = None
) -> CommandQueue: ...
@overload
def from_pyopencl(
    value: Array | pyopencl.MemoryObjectHolder, /, context: Context | None = None
) -> Buffer: ...


def from_pyopencl(value: object, /, context: Context | None = None) -> object:
    """clwrap's object for a PyOpenCL platform, device, context, queue, event, buffer or array.

    A C-contiguous `pyopencl.array.Array` becomes a `Buffer` of its shape, dtype and offset, once
    its pending `events` have ended. A plain buffer becomes a `Buffer` of bytes.

    Args:
        value: The PyOpenCL object.
        context: For a queue, buffer or array, its context, if you have that converted already.
            Closing that context then closes the result too.
    """
    import pyopencl
    from pyopencl.array import Array

    if isinstance(value, Array):
        return _from_array(value, context)
    if isinstance(value, pyopencl.MemoryObjectHolder):
        return _tied_to(value, Buffer.from_int_ptr(value.int_ptr, context))
    if isinstance(value, pyopencl.CommandQueue):
        return CommandQueue.from_int_ptr(value.int_ptr, context)
    if context is not None:
        raise TypeError(
            f"only a queue, buffer or array is converted with a context, got {type(value).__name__}"
        )
    if isinstance(value, pyopencl.Platform):
        return Platform.from_int_ptr(value.int_ptr)
    if isinstance(value, pyopencl.Device):
        return Device.from_int_ptr(value.int_ptr)
    if isinstance(value, pyopencl.Context):
        return Context.from_int_ptr(value.int_ptr)
    if isinstance(value, pyopencl.Event):
        return Event.from_int_ptr(value.int_ptr)
    raise TypeError(_refusal("from_pyopencl", "PyOpenCL", value))


def _refusal(function: str, library: str, value: object) -> str:
    return (
        f"{function} takes {_CONVERTIBLE} of {library}, got {_full_name(value)}. "
        "Other OpenCL objects cross by their int_ptr and the other side's from_int_ptr"
    )


def _full_name(value: object) -> str:
    """A class's name with its module, since the two libraries use the same names."""
    return f"{type(value).__module__}.{type(value).__name__}"


def _to_array(buffer: Buffer, queue: CommandQueue | None) -> Array:
    import pyopencl
    from pyopencl.array import Array

    buffer._open()
    if not buffer._contiguous:
        raise ValueError(
            f"{buffer!r} is not contiguous, which PyOpenCL's operations need: "
            "convert the whole buffer, or copy_to a new one"
        )
    if queue is None:
        buffer._check_unmapped(written=True)
    elif isinstance(queue, CommandQueue):
        buffer._state_for(queue, written=True)
    else:
        raise TypeError(f"queue must be a clwrap CommandQueue, got {_full_name(queue)}")
    parent = to_pyopencl(buffer.context) if queue is None else to_pyopencl(queue)
    if not buffer.nbytes:
        return Array(parent, buffer.shape, buffer.dtype)
    data = pyopencl.MemoryObject.from_int_ptr(buffer._owner().int_ptr)
    return Array(parent, buffer.shape, buffer.dtype, data=data, offset=buffer._layout.offset)


def _from_array(array: Array, context: Context | None) -> Buffer:
    import pyopencl

    layout, dtype = dense_layout(array.shape, array.dtype)
    if dtype != array.dtype.base:
        raise TypeError(f"the array's dtype {array.dtype} is not in the host's byte order")
    memory = array.base_data
    if memory is None or not layout.nbytes:
        if array.context is not None:
            context = Context._of_foreign(array.context.int_ptr, context)
        return Buffer(expect(context, Context, "context"), layout.shape, dtype)
    if not isinstance(memory, pyopencl.MemoryObjectHolder):
        raise TypeError("the array is in shared virtual memory, not in a buffer")
    axes = zip(array.shape, array.strides, layout.strides, strict=False)
    if any(length > 1 and stride != dense for length, stride, dense in axes):
        raise ValueError(
            f"an array of shape {array.shape} and strides {array.strides} is not C-contiguous. "
            "Convert the whole array and slice the Buffer; in Fortran order, convert array.T"
        )
    if not 0 <= array.offset <= memory.size - layout.nbytes:
        raise ValueError(
            f"the array takes {layout.nbytes} bytes from byte {array.offset}, "
            f"but its buffer has {memory.size}"
        )
    wait(array.events)  # a Buffer has no such list, and may be used on another queue
    if not array.offset:
        return _tied_to(memory, Buffer.from_int_ptr(memory.int_ptr, context, layout.shape, dtype))
    whole = _tied_to(memory, Buffer.from_int_ptr(memory.int_ptr, context))
    return whole._with_layout(layout._replace(offset=whole._layout.offset + array.offset), dtype)


def _tied_to(memory: pyopencl.MemoryObjectHolder, buffer: Buffer) -> Buffer:
    """Keep PyOpenCL's object alive where the driver's reference does not protect the data.

    Dropping a pooled buffer hands its memory to the next allocation, and dropping one over
    host memory frees that memory.
    """
    import pyopencl

    if not isinstance(memory, pyopencl.MemoryObject) or memory.flags & c.CL_MEM_USE_HOST_PTR:
        buffer._borrow_from(memory)
    return buffer
