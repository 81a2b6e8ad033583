"""Page-locked host memory, which a discrete GPU reads and writes at the link's full rate."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context, open_context
from clwrap._driver.handle import Handle
from clwrap._memory.allocation import allocating, create_buffer
from clwrap._memory.host import RawMemory, device_dtype, owner_of
from clwrap._memory.layout import ShapeLike, as_shape
from clwrap._memory.values import Array
from clwrap._queue.queue import private_queue
from clwrap._queue.release import when_idle
from clwrap._runtime import housekeeping

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class _Pin(NamedTuple):
    """A buffer in host memory, mapped for as long as an array views it."""

    context_ptr: int
    handle: Handle


def pinned_empty(context: Context, shape: ShapeLike, dtype: DTypeLike) -> Array:
    """An uninitialised NumPy array in page-locked memory, for the fastest transfers in a context.

    It stays valid for as long as it or a view of it lives, even after the context is closed.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
        >>> host = cl.pinned_empty(context, x.shape, x.dtype)
        >>> x.read(queue, host)
        array([1, 2, 3], dtype=int32)
    """
    open_context(context)
    lengths, element = as_shape(shape), device_dtype(dtype)
    nbytes = math.prod(lengths) * element.itemsize
    if not nbytes:
        return np.empty(lengths, element)
    api, queue = context._api, private_queue(context)
    buffer = create_buffer(context, nbytes, c.CL_MEM_ALLOC_HOST_PTR)
    access = c.CL_MAP_READ | c.CL_MAP_WRITE
    with allocating(context, nbytes):
        pointer = api.clEnqueueMapBuffer(queue, buffer, True, access, 0, nbytes, 0, *[ffi.NULL] * 2)

    def unmap() -> None:
        api.raw.clEnqueueUnmapMemObject(queue, buffer, pointer, 0, ffi.NULL, ffi.NULL)
        api.raw.clFinish(queue)

    # A transfer keeps its array, so no command uses the memory once that is gone. But unmapping
    # takes a wait, which a finalizer must leave to another thread.
    address = int(ffi.cast("uintptr_t", pointer))
    handle = Handle(address, lambda _: housekeeping.run_soon(unmap), None, when_idle(context))
    block = RawMemory(address, nbytes, _Pin(context._ptr, handle))
    return block.array(lengths + element.shape, element.base)


def is_pinned(array: Array, context: Context) -> bool:
    owner = owner_of(array)
    return isinstance(owner, _Pin) and owner.context_ptr == context._ptr
