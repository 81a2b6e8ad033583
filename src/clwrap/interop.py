"""Conversions to and from PyOpenCL's objects. Nothing is copied: both sides use one handle.

Each side holds a reference of its own, so either can be closed or dropped first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, cast, overload

from clwrap._device.context import Context
from clwrap._device.device import Device, Platform
from clwrap._driver.resource import expect
from clwrap._memory import pyopencl_links as links
from clwrap._memory.buffer import Buffer
from clwrap._memory.kernel_argument import QueueMemory
from clwrap._memory.linear import dense_layout
from clwrap._queue.event import Event, wait
from clwrap._queue.queue import CommandQueue

if TYPE_CHECKING:
    import pyopencl
    from pyopencl.array import Array

    import clwrap.array as xp

__all__ = ["from_pyopencl", "to_pyopencl"]

_CONVERTIBLE = "a platform, device, context, queue, event, buffer or array"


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
@overload
def to_pyopencl(value: xp.Array, /) -> Array: ...


def to_pyopencl(value: object, /, queue: CommandQueue | None = None) -> object:
    """PyOpenCL's object for a platform, device, context, queue, event, buffer or array.

    A buffer or a contiguous view becomes a `pyopencl.array.Array` of its shape, dtype and offset.
    So does an array of `clwrap.array`, with its strides and its queue, which this waits for.

    Args:
        value: The clwrap object.
        queue: For a buffer, the queue that the array's operations use.

    Examples:
        >>> from clwrap.interop import to_pyopencl
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
        >>> to_pyopencl(x, queue).get()
        array([1, 2, 3], dtype=int32)
    """
    import pyopencl

    if isinstance(value, Buffer):
        return _to_array(value, queue)
    if queue is not None:
        raise TypeError(f"only a Buffer is converted with a queue, got {type(value).__name__}")
    if isinstance(value, QueueMemory):
        from clwrap.array._dispatch.pyopencl_arrays import to_pyopencl_array

        x = cast("xp.Array", value)
        return to_pyopencl_array(x, to_pyopencl(x.device))
    if isinstance(value, Platform):
        return pyopencl.Platform.from_int_ptr(value.int_ptr)
    if isinstance(value, Device):
        device = pyopencl.Device.from_int_ptr(value.int_ptr)
        vars(device)["_clwrap_handle"] = value._open()  # PyOpenCL does not retain a sub-device
        return device
    if isinstance(value, Context):
        return pyopencl.Context.from_int_ptr(value.int_ptr)
    if isinstance(value, CommandQueue):
        links.note_crossing(value)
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
@overload
def from_pyopencl(
    value: Array, /, context: Context | None = None, *, as_array: Literal[True]
) -> xp.Array: ...


def from_pyopencl(
    value: object, /, context: Context | None = None, *, as_array: bool = False
) -> object:
    """clwrap's object for a PyOpenCL platform, device, context, queue, event, buffer or array.

    A C-contiguous `pyopencl.array.Array` becomes a `Buffer` of its shape, dtype and offset, once
    its pending `events` have ended. A plain buffer becomes a `Buffer` of bytes.

    Args:
        value: The PyOpenCL object.
        context: For a queue, buffer or array, its context, if you have that converted already.
            Closing that context then closes the result too.
        as_array: Give an array of `clwrap.array`, on the PyOpenCL array's queue, with any strides.
            This waits only for `events` of other queues.

    Examples:
        >>> import pyopencl.array
        >>> from clwrap.interop import from_pyopencl, to_pyopencl
        >>> queue = cl.CommandQueue(cl.Context())
        >>> theirs = pyopencl.array.to_device(to_pyopencl(queue), np.int32([1, 2, 3]))
        >>> from_pyopencl(theirs).read(queue)
        array([1, 2, 3], dtype=int32)
    """
    import pyopencl
    from pyopencl.array import Array

    if as_array:
        from clwrap.array._dispatch.pyopencl_arrays import from_pyopencl_array

        if not isinstance(value, Array):
            raise TypeError(f"as_array takes a pyopencl.array.Array, got {_full_name(value)}")
        return from_pyopencl_array(value, context=context)
    if isinstance(value, Array):
        return _from_array(value, context)
    if isinstance(value, pyopencl.MemoryObjectHolder):
        return links.tied_to(value, Buffer.from_int_ptr(value.int_ptr, context))
    if isinstance(value, pyopencl.CommandQueue):
        links.note_crossing(queue := CommandQueue.from_int_ptr(value.int_ptr, context))
        return queue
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
    data = links.lent(buffer)
    return Array(parent, buffer.shape, buffer.dtype, data=data, offset=buffer._layout.offset)


def _from_array(array: Array, context: Context | None) -> Buffer:
    layout, dtype = dense_layout(array.shape, array.dtype)
    if (memory := links.memory_of(array)) is None:
        if array.context is not None:
            context = Context._of_foreign(array.context.int_ptr, context)
        return Buffer(expect(context, Context, "context"), layout.shape, dtype)
    axes = zip(array.shape, array.strides, layout.strides, strict=False)
    if any(length > 1 and stride != dense for length, stride, dense in axes):
        raise ValueError(
            f"an array of shape {array.shape} and strides {array.strides} is not C-contiguous. "
            "Pass as_array=True, or convert the whole array and slice the Buffer"
        )
    links.check_inside(memory, array.offset, layout.nbytes)
    wait(array.events)  # a Buffer has no such list, and may be used on another queue
    if not array.offset:
        return links.tied_to(
            memory, Buffer.from_int_ptr(memory.int_ptr, context, layout.shape, dtype)
        )
    whole = links.tied_to(memory, Buffer.from_int_ptr(memory.int_ptr, context))
    return whole._with_layout(layout._replace(offset=whole._layout.offset + array.offset), dtype)
