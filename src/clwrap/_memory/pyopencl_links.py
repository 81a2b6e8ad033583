"""What `interop` and the arrays both need of PyOpenCL's objects."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._memory.buffer import Buffer
from clwrap._memory.kept_slices import KeptSlices
from clwrap._queue.queue import CommandQueue

if TYPE_CHECKING:
    import pyopencl
    from pyopencl.array import Array

_crossed: weakref.WeakValueDictionary[int, CommandQueue] = weakref.WeakValueDictionary()
"""By handle, the first open queue that was converted. Arrays mix only on one such object."""


def note_crossing(queue: CommandQueue) -> CommandQueue:
    """Gives the queue that stands for this one's handle."""
    first = _crossed.setdefault(queue.int_ptr, queue)
    if first.closed:
        first = _crossed[queue.int_ptr] = queue
    return first


def queue_for(theirs: pyopencl.CommandQueue, context: Context | None) -> CommandQueue:
    queue = _crossed.get(theirs.int_ptr)
    if queue is None or queue.closed:
        queue = note_crossing(CommandQueue.from_int_ptr(theirs.int_ptr, context))
        vars(theirs)["_clwrap_queue"] = queue  # so that its kernels outlast each array
    return queue


def memory_of(array: Array) -> pyopencl.MemoryObjectHolder | None:
    """The buffer under an array, which an empty one lacks."""
    import pyopencl

    if not array.dtype.base.isnative:
        raise TypeError(f"the array's dtype {array.dtype} is not in the host's byte order")
    if array.base_data is None or not array.nbytes:
        return None
    if not isinstance(array.base_data, pyopencl.MemoryObjectHolder):
        raise TypeError("the array is in shared virtual memory, not in a buffer")
    return array.base_data


def check_inside(memory: pyopencl.MemoryObjectHolder, start: int, nbytes: int) -> None:
    if not 0 <= start <= memory.size - nbytes:
        raise ValueError(
            f"the array takes {nbytes} bytes from byte {start}, but its buffer has {memory.size}"
        )


def tied_to(memory: pyopencl.MemoryObjectHolder, buffer: Buffer) -> Buffer:
    """Keep PyOpenCL's object alive where the driver's reference does not protect the data.

    Dropping a pooled buffer hands its memory to the next allocation, and dropping one over
    host memory frees that memory.
    """
    import pyopencl

    if not isinstance(memory, pyopencl.MemoryObject) or memory.flags & c.CL_MEM_USE_HOST_PTR:
        buffer._borrow_from(memory)
    _share_kept_slices(memory, buffer._owner())
    return buffer


def lent(buffer: Buffer) -> Any:
    """PyOpenCL's object for all the memory that a buffer is part of."""
    import pyopencl

    owner = buffer._owner()
    memory = pyopencl.MemoryObject.from_int_ptr(owner.int_ptr)
    if owner._borrowed:  # then its lender must outlast this object too
        vars(memory)["_clwrap_handle"] = owner._open()
    _share_kept_slices(memory, owner)
    return memory


def _share_kept_slices(memory: object, owner: Buffer) -> None:
    """PyOpenCL may go on using the memory after our buffer is dropped, with a slice in use."""
    if owner._context._quirks.freeing_slices_crashes_enqueues:
        kept = owner._kept_slices or KeptSlices(owner._api)
        owner._kept_slices = vars(memory).setdefault("_clwrap_slices", kept)
