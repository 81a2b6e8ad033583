"""Shared virtual memory."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context, open_context
from clwrap._driver.api import reclaim_memory
from clwrap._driver.handle import Handle
from clwrap._memory.allocation import check_allocation, out_of_memory
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.host import check_shape
from clwrap._memory.kernel_argument import Argument
from clwrap._memory.layout import ByteLayout, ShapeLike, rectangles
from clwrap._memory.linear import WIDEST_TYPE, LinearMemory, dense_layout, initial_array
from clwrap._memory.mapping import MapPlan
from clwrap._memory.transfer import run_blocking
from clwrap._memory.unwritten import unwritten_value
from clwrap._memory.values import Array
from clwrap._queue.queue import private_queue
from clwrap._queue.release import after_all_commands, own_deferred
from clwrap._queue.state import Step, queues_of
from clwrap._runtime import housekeeping, log
from clwrap._runtime.process import sanitizers
from clwrap.enums import SVMCapabilities
from clwrap.errors import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


class SVM(LinearMemory):
    """An array at one address for the host and the devices, so it can hold pointers.

    It has a buffer's commands and views, and `int_ptr` is its address. It is freed only after
    the commands that were enqueued before it was closed, and the arrays that view it, are gone.

    Args:
        context: The context.
        shape: The number of elements, or a tuple of them.
        dtype: A NumPy dtype, a vector from `types`, or a struct.
        fine: Make it fine-grained: the host uses `array`, and need not map it.
        atomics: Make it fine-grained, with atomics that work between host and device.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.SVM.from_array(context, [1, 2, 3], np.int32)
        >>> x[1:].int_ptr - x.int_ptr, x.read(queue)
        (4, array([1, 2, 3], dtype=int32))
    """

    _fine: bool
    _has_atomics = False
    _is_svm = True

    def __init__(
        self,
        context: Context,
        shape: ShapeLike,
        dtype: DTypeLike,
        *,
        fine: bool = False,
        atomics: bool = False,
    ) -> None:
        open_context(context)
        layout, element = dense_layout(shape, dtype)
        self._fine, self._has_atomics = fine or atomics, atomics
        _require(context, SVMCapabilities.COARSE_GRAIN_BUFFER, "shared virtual memory")
        flags = c.CL_MEM_READ_WRITE
        if self._fine:
            _require(context, SVMCapabilities.FINE_GRAIN_BUFFER, "fine-grained SVM")
            flags |= c.CL_MEM_SVM_FINE_GRAIN_BUFFER
        if atomics:
            _require(context, SVMCapabilities.ATOMICS, "SVM atomics")
            flags |= c.CL_MEM_SVM_ATOMICS
        self._start_linear(context, _allocate(context, layout.nbytes, flags), layout, element)
        if sanitizers:
            self._fill_at_once(unwritten_value(element))

    @classmethod
    def from_array(
        cls,
        context: Context,
        array: ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        fine: bool = False,
        atomics: bool = False,
    ) -> SVM:
        """Shared memory with a copy of an array's values, cast to `dtype` if that is given.

        The copy is complete on return. `fine` and `atomics` are as for `SVM`.
        """
        data = initial_array(array, dtype)
        memory = cls.__new__(cls)  # a subclass's constructor may take other arguments
        SVM.__init__(memory, context, data.shape, data.dtype, fine=fine, atomics=atomics)
        queue = private_queue(context)
        run_blocking(queue, memory._transfer_steps(ffi.from_buffer(data), True, True))
        context._api.clFinish(queue)
        return memory

    @classmethod
    def from_int_ptr(
        cls,
        ptr: int,
        context: Context,
        shape: ShapeLike,
        dtype: DTypeLike,
        *,
        fine: bool = False,
        retain: bool = True,
    ) -> SVM:
        """Wrap another library's allocation.

        SVM has no reference count: its owner must keep it alive, or hand it over for clwrap to
        free, with `retain=False`.
        """
        open_context(context)
        _require(context, SVMCapabilities.COARSE_GRAIN_BUFFER, "shared virtual memory")
        if operator.index(ptr) <= 0:
            raise ValueError(f"{ptr:#x} is not the address of shared virtual memory")
        layout, element = dense_layout(shape, dtype)
        memory = cls.__new__(cls)
        memory._fine = fine
        handle = Handle(operator.index(ptr), None) if retain else _own(context, ptr)
        memory._start_linear(context, handle, layout, element)
        return memory

    @property
    def int_ptr(self) -> int:
        """The address of the first element, on the host and on the devices."""
        return self._open().ptr + self._layout.offset

    @property
    def fine(self) -> bool:
        """Whether the memory is fine-grained."""
        return self._owner()._fine

    @property
    def array(self) -> Array:
        """Fine-grained memory as an array. Wait for the commands that write it before reading."""
        if not self.fine:
            raise ValueError(f"{self!r} is coarse-grained: map it, or make it with fine=True")
        return self._array_at(self.int_ptr, self._open())

    def _new_argument(self) -> Argument:
        return self._argument_for(self._kind(), self._open(), self.int_ptr)

    def _alignment(self) -> int:
        address = self._ptr + self._layout.offset
        return min(address & -address, WIDEST_TYPE)

    def _pointer(self, offset: int) -> Any:
        """A pointer into the allocation, which keeps it alive as a handle would."""
        handle = self._open()
        return ffi.gc(ffi.cast("char *", handle.ptr + offset), lambda _: handle)

    def _transfer_steps(self, host: Any, upload: bool, blocking: bool) -> Sequence[Step]:
        layout = self._layout
        dense = ByteLayout.dense(layout.shape, layout.itemsize)
        steps: list[Step] = []
        for (nbytes, _, _), ours, theirs in rectangles(layout, dense, 1) if self._nbytes else ():
            ends = (self._pointer(ours.offset), host + theirs.offset)
            target, source = ends if upload else ends[::-1]
            steps.append((self._api.clEnqueueSVMMemcpy, (blocking, target, source, nbytes)))
        return steps

    def _copy_steps(self, target: Memory) -> list[Step]:
        if not isinstance(target, SVM):
            return self._as_buffer()._copy_steps(target)
        check_shape(target._shape, self._shape, self)
        if not self._nbytes:
            return []
        if self._overlaps(target):
            between = self._temporary()
            return self._copy_steps(between) + between._copy_steps(target)
        copy = self._api.clEnqueueSVMMemcpy
        return [
            (copy, (False, target._pointer(theirs.offset), self._pointer(ours.offset), nbytes))
            for (nbytes, _, _), ours, theirs in rectangles(self._layout, target._layout, 1)
        ]

    def _copy_steps_from(self, buffer: Buffer) -> list[Step]:
        return buffer._copy_steps(self._as_buffer())

    def _as_buffer(self) -> Buffer:
        """A buffer over the same memory, for the commands that SVM lacks."""
        context, handle, owner = self._context, self._open(), self._owner()
        ptr = self._api.clCreateBuffer(
            context._open(), c.CL_MEM_USE_HOST_PTR, owner._nbytes or 1, self._pointer(0)
        )
        wrapper = own_deferred(context, "MemObject", ptr, handle)
        whole = Buffer._over(context, wrapper, owner._layout, owner._dtype)
        return whole._with_layout(self._layout, self._dtype)

    def _temporary(self) -> SVM:
        return SVM(self._context, self._shape, self._dtype)

    def _fill_step(self, pattern: bytes, offset: int, nbytes: int) -> Step:
        return self._api.clEnqueueSVMMemFill, (self._pointer(offset), pattern, len(pattern), nbytes)

    def _migrate_step(self, flags: int) -> Step:
        self._context._require(lambda device: device.numeric_version >= (2, 1), "migrating SVM")
        pointers, sizes = [self._pointer(self._layout.offset)], [self._layout.reach]
        return self._api.clEnqueueSVMMigrateMem, (1, pointers, sizes, flags)

    def _map_plan(self, flags: int) -> MapPlan:
        api, pointer = self._api, self._pointer(self._layout.offset)
        mapped: list[bool] = []

        def map_region(queue: Handle, *events: Any) -> None:
            api.clEnqueueSVMMap(queue, False, flags, pointer, self._layout.reach, *events)
            mapped.append(True)

        def unmap(queue: Handle, *events: Any) -> None:
            if mapped:
                api.clEnqueueSVMUnmap(queue, pointer, *events)
            else:
                api.clEnqueueMarkerWithWaitList(queue, *events)

        return MapPlan(
            [(map_region, ())] if self._nbytes else [],
            [(unmap, ())],
            lambda owner: self._array_at(pointer, (owner, pointer)),
        )


def _require(context: Context, capability: SVMCapabilities, feature: str) -> None:
    context._require(
        lambda device: device.numeric_version >= (2, 0) and capability in device.svm_capabilities,
        feature,
    )


def _allocate(context: Context, nbytes: int, flags: int) -> Handle:
    check_allocation(context, nbytes, "clSVMAlloc")
    arguments = (context._open(), flags, nbytes or 1, 0)
    pointer = context._api.clSVMAlloc(*arguments)
    if not pointer:
        reclaim_memory()
        pointer = context._api.clSVMAlloc(*arguments)
    if not pointer:
        raise out_of_memory(context, nbytes, c.CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc")
    return _own(context, int(ffi.cast("uintptr_t", pointer)))


def _own(context: Context, address: int) -> Handle:
    api, context_ptr = context._api, context._ptr
    pointer = ffi.cast("void *", address)

    def free() -> None:
        # A queue frees it in order with whatever was enqueued since it was retired.
        state = next((each for each in queues_of(context_ptr) if not each.closed), None)
        queue = None if state is None else state.handle
        nothing = (ffi.NULL, ffi.NULL, 0, ffi.NULL, ffi.NULL)
        if queue is None or api.raw.clEnqueueSVMFree(queue, 1, [pointer], *nothing):
            api.raw.clSVMFree(context_ptr, pointer)
        elif state is not None:
            api.raw.clFlush(queue)
            state.retirement.keep_until_finished(address)  # so a lack of memory waits for the free
        api.raw.clReleaseContext(context_ptr)
        log.debug("released SVM %#x", address)

    # Unlike a buffer, SVM does not hold its context, and the collector may release ours first.
    try:
        api.clRetainContext(context._open())
    except Error:
        api.raw.clSVMFree(context_ptr, pointer)
        raise
    retire = after_all_commands(context)
    return Handle(address, lambda _: housekeeping.run_soon(free), None, retire)
