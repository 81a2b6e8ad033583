"""Buffers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context, open_context
from clwrap._driver.api import Api, error_for, reclaim_memory
from clwrap._driver.destructors import keep_until_destroyed
from clwrap._driver.handle import Handle, own
from clwrap._driver.resource import Resource, WeakKey
from clwrap._memory.allocation import allocating, create_buffer
from clwrap._memory.base import Memory
from clwrap._memory.bools import has_odd_bools, mend_bools
from clwrap._memory.driver_object import ForeignMemory, MemoryObject
from clwrap._memory.host import check_shape, device_dtype, shared_array
from clwrap._memory.kept_slices import KeptSlices
from clwrap._memory.kernel_argument import Argument, serials
from clwrap._memory.layout import ByteLayout, Index, ShapeLike, rectangles
from clwrap._memory.linear import (
    WIDEST_TYPE,
    LinearMemory,
    dense_layout,
    initial_array,
)
from clwrap._memory.mapping import MapPlan, unmap_step
from clwrap._memory.modes import Mode, flags_for
from clwrap._memory.recipes import Recipe, recipe_for
from clwrap._memory.staging import StagedTransfer, should_stage
from clwrap._memory.transfer import run_blocking, transfer_at_once
from clwrap._memory.unwritten import unwritten_value
from clwrap._memory.values import Array, DType
from clwrap._queue.queue import CommandQueue, private_queue
from clwrap._queue.release import Loan, after_its_commands
from clwrap._queue.state import QueueState, Step, crowded, live_queues
from clwrap._runtime import log
from clwrap._runtime.process import sanitizers, speedups
from clwrap.errors import OutOfMemoryError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

_SMALLEST_WRITTEN = 1 << 20
_REGION = ffi.typeof("size_t[2]")


class Buffer(LinearMemory, MemoryObject):
    """An array in device memory. Its contents start undefined.

    `buffer[a:b]` and `buffer[a:b, c:d]` are views. Transfers work on any view; a contiguous one
    that starts at a multiple of the device's `mem_base_addr_align` is also a kernel argument.

    Args:
        context: The context.
        shape: The number of elements, or a tuple of them.
        dtype: A NumPy dtype, a vector from `types`, or a struct.
        mode: What kernels may do with it: `"r"`, `"w"` or `"rw"`.
        properties: Keys and values for `clCreateBufferWithProperties`, in turn (3.0).

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer(context, 4, np.int32)
        >>> x.write(queue, [1, 2, 3, 4])
        >>> event = x[2:].fill(queue, 0)
        >>> x.read(queue)
        array([1, 2, 0, 0], dtype=int32)
    """

    __slots__ = ("_recipe", "_sub_buffer")

    _recipe: Recipe | None
    _host_address = 0  # of wrapped memory
    _wrapped: object = None  # that memory, until another library gets the handle
    _sub_buffer: Handle | None
    _kept_slices: KeptSlices | None = None

    def __init__(
        self,
        context: Context,
        shape: ShapeLike,
        dtype: DTypeLike,
        *,
        mode: Mode = "rw",
        properties: Sequence[int] | None = None,
    ) -> None:
        is_plain = mode == "rw" and properties is None and not sanitizers
        if speedups is not None and is_plain and not log.debugging():
            code = speedups.start_buffer(self, context, shape, dtype)
            if code == c.CL_SUCCESS:
                return
            if code and isinstance(error_for(code, "clCreateBuffer"), OutOfMemoryError):
                reclaim_memory()
        open_context(context)
        layout, element = dense_layout(shape, dtype)
        handle = create_buffer(context, layout.nbytes, properties=properties, mode=mode)
        self._mode = mode
        self._start_linear(context, handle, layout, element)
        self._allow_c_module(dtype)
        if sanitizers:
            self._fill_at_once(unwritten_value(element))

    def _attach(self, api: Api, handle: Handle, parent: Resource | None = None) -> None:
        self._recipe = self._sub_buffer = None
        super()._attach(api, handle, parent)

    def _allow_c_module(self, given_dtype: object = None) -> None:
        """For a new buffer in the driver's own memory: let the C module slice it and pass it."""
        if self._nbytes:
            self._recipe = recipe_for(self._context, self._dtype, given_dtype)

    def __getitem__(self, index: Index) -> Self:
        """A view of some of the elements, by integers and slices. Nothing is copied."""
        view: Self | None = None
        if self._recipe is not None and not log.debugging():
            view = speedups.slice_buffer(self, index)
        return super().__getitem__(index) if view is None else view

    @classmethod
    def _over(
        cls, context: Context, handle: Handle, layout: ByteLayout, dtype: DType, mode: Mode = "rw"
    ) -> Buffer:
        buffer = cls.__new__(cls)
        buffer._mode = mode
        buffer._start_linear(context, handle, layout, dtype)
        return buffer

    @classmethod
    def zeros(
        cls, context: Context, shape: ShapeLike, dtype: DTypeLike, *, mode: Mode = "rw"
    ) -> Buffer:
        """A buffer of zeros, which is ready for any queue. The arguments are those of `Buffer`."""
        open_context(context)
        layout, element = dense_layout(shape, dtype)
        is_small = layout.nbytes < _SMALLEST_WRITTEN
        flags = c.CL_MEM_COPY_HOST_PTR if is_small else 0
        host = ffi.from_buffer(bytes(layout.nbytes)) if is_small else ffi.NULL
        handle = create_buffer(context, layout.nbytes, flags, host, mode=mode)
        buffer = cls._over(context, handle, layout, element, mode)
        if not is_small:
            buffer._fill_at_once(np.zeros((), np.uint8))
        buffer._allow_c_module()
        return buffer

    @classmethod
    def from_array(
        cls,
        context: Context,
        array: ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        mode: Mode = "rw",
    ) -> Buffer:
        """A buffer with a copy of an array's values.

        It has the array's shape. The copy is complete on return, so the array may then change.

        Args:
            context: The context.
            array: Anything array-like, in any memory order or byte order.
            dtype: Cast the values to this. With a 3-vector, (N, 3) data is padded to (N, 4).
            mode: What kernels may do with it: `"r"`, `"w"` or `"rw"`.

        Examples:
            >>> x = cl.Buffer.from_array(cl.Context(), [[1, 2, 3], [4, 5, 6]], np.float32)
            >>> x.shape, x.nbytes
            ((2, 3), 24)
        """
        open_context(context)
        data = initial_array(array, dtype)
        layout = ByteLayout.dense(data.shape, data.itemsize)
        if should_stage(context, data) or _is_faster_written(data):
            handle = create_buffer(context, data.nbytes, mode=mode)
            buffer = cls._over(context, handle, layout, data.dtype, mode)
            with allocating(context, data.nbytes):
                buffer._upload(data)
        else:
            flags, host = c.CL_MEM_COPY_HOST_PTR, ffi.from_buffer(data)
            handle = create_buffer(context, data.nbytes, flags, host, mode=mode)
            buffer = cls._over(context, handle, layout, data.dtype, mode)
        buffer._allow_c_module()
        return buffer

    def _upload(self, data: Array) -> None:
        queue = private_queue(self._context)
        if should_stage(self._context, data):
            StagedTransfer(self._context, self._open(), 0, data, True).run(queue)
        else:
            run_blocking(queue, self._transfer_steps(ffi.from_buffer(data), True, True))
        self._api.clFinish(queue)  # a blocking write may return before other queues can see it

    @classmethod
    def wrap(cls, context: Context, array: ArrayLike, *, mode: Mode = "rw") -> Buffer:
        """A buffer that uses a contiguous, writable array's memory, and keeps it alive.

        A device may work on a copy, so touch the array only while the buffer is mapped.
        Each True in it becomes the byte 1.
        """
        open_context(context)
        data = shared_array(array, "the memory to wrap")
        flags = data.flags
        is_native = device_dtype(data.dtype) == data.dtype
        if not (flags.c_contiguous and flags.writeable and flags.aligned and is_native):
            raise ValueError(
                "only a C-contiguous, writable, aligned array in the host's byte order can be "
                "wrapped. Buffer.from_array copies any other"
            )
        if has_odd_bools(data):
            mend_bools(data)
        pointer = ffi.from_buffer(data)
        handle = create_buffer(context, data.nbytes, c.CL_MEM_USE_HOST_PTR, pointer, mode=mode)
        layout = ByteLayout.dense(data.shape, data.itemsize)
        buffer = cls._over(context, handle, layout, data.dtype, mode)
        buffer._host_address, buffer._wrapped = int(ffi.cast("uintptr_t", pointer)), pointer
        buffer._borrow_from(pointer)
        return buffer

    def _borrow_from(self, lender: object) -> None:
        """Keep the owner of this new buffer's memory while the buffer or its commands last."""
        handle, token = self._open(), Loan(lender)
        handle.owner = (handle.owner, lender)
        handle.retire = after_its_commands(self._context, token)
        self._borrowed = self._owner()._borrowed = token

    @classmethod
    def from_int_ptr(
        cls,
        ptr: int,
        context: Context | None = None,
        shape: ShapeLike | None = None,
        dtype: DTypeLike = np.uint8,
        *,
        retain: bool = True,
    ) -> Buffer:
        """Wrap another library's `cl_mem`.

        Args:
            ptr: The handle.
            context: Its context, if you have that wrapped already.
            shape: The default is one axis, with as many elements as fit.
            dtype: The type of an element.
            retain: Take a reference of our own, rather than take over the caller's.
        """
        memory = ForeignMemory(ptr, context)
        if memory.type != c.CL_MEM_OBJECT_BUFFER:
            raise ValueError(f"{ptr:#x} is an image or a pipe, not a buffer")
        nbytes = memory.ask(c.CL_MEM_SIZE)
        if shape is None:
            shape = nbytes // device_dtype(dtype).itemsize
        layout, element = dense_layout(shape, dtype)
        if layout.nbytes > nbytes:
            raise ValueError(f"shape {layout.shape} takes {layout.nbytes} bytes, of {nbytes}")
        parent_ptr = memory.ask(c.CL_MEM_ASSOCIATED_MEMOBJECT)
        if not parent_ptr:
            mode = memory.mode  # asked first, since a failure must leave the caller's reference
            buffer = cls._over(memory.context, memory.take(retain), layout, element, mode)
            buffer._host_address = memory.ask(c.CL_MEM_HOST_PTR)
            return buffer
        parent = cls.from_int_ptr(parent_ptr, memory.context)
        if parent._mode == "rw":  # a sub-buffer may allow less, and views have their owner's mode
            parent._mode = memory.mode
        view = parent._with_layout(layout._replace(offset=memory.ask(c.CL_MEM_OFFSET)), element)
        view._sub_buffer = memory.take(retain, parent._open())
        return view

    @property
    def int_ptr(self) -> int:
        """The OpenCL handle, for other libraries. For a view, it is a sub-buffer's."""
        self._kind()
        self._lend()
        return self._own_handle().ptr

    def _lend(self) -> None:
        """Another library gets the handle. Wrapped memory must then outlive this object."""
        owner, register = self._owner(), self._api.clSetMemObjectDestructorCallback
        if self._guard is not None:
            self._guard.lend()
        if owner._wrapped is not None:
            keep_until_destroyed(register, self._open(), owner._wrapped)
            owner._wrapped = None

    def _own_handle(self) -> Handle:
        """A handle to the bytes of this contiguous view alone."""
        whole, base = self._open(), self._base
        if self._sub_buffer is not None:
            return self._sub_buffer
        if base is None or self._nbytes in (0, base._nbytes):
            return whole
        offset, alignment = self._layout.offset, self._context._slice_alignment
        if offset % alignment:
            raise ValueError(
                f"{self!r} cannot be given to a kernel or an image: a slice must start at a "
                f"multiple of {alignment} bytes (mem_base_addr_align). "
                "Pass the whole buffer and an offset"
            )
        region = ffi.new(_REGION, (offset, self._nbytes))
        flags = 0 if base._mode == "rw" else flags_for(base._mode)
        ptr = self._api.clCreateSubBuffer(whole, flags, c.CL_BUFFER_CREATE_TYPE_REGION, region)
        # Its release frees no memory, so it never blocks.
        handle = self._sub_buffer = own(self._api, "MemObject", ptr, whole)
        if self._context._quirks.freeing_slices_crashes_enqueues:
            kept = base._kept_slices = base._kept_slices or KeptSlices(self._api)
            kept.add(handle)
        return handle

    def _new_argument(self) -> Argument:
        return self._argument_for(self._kind(), self._own_handle())

    def _alignment(self) -> int:
        address = self._owner()._host_address
        if not address or not self._nbytes:
            return WIDEST_TYPE
        return min(address & -address, WIDEST_TYPE)

    def _transfer_steps(self, host: Any, upload: bool, blocking: bool) -> Sequence[Step]:
        api, handle, layout = self._api, self._open(), self._layout
        if not self._nbytes:
            return []
        if self._contiguous:
            function = api.clEnqueueWriteBuffer if upload else api.clEnqueueReadBuffer
            return [(function, (handle, blocking, layout.offset, self._nbytes, host))]
        function = api.clEnqueueWriteBufferRect if upload else api.clEnqueueReadBufferRect
        steps: list[Step] = []
        for region, ours, theirs in rectangles(
            layout, ByteLayout.dense(layout.shape, layout.itemsize)
        ):
            pitches = (ours.row_pitch, ours.slice_pitch, theirs.row_pitch, theirs.slice_pitch)
            where = (ours.origin, (0, 0, 0), region, *pitches)
            steps.append((function, (handle, blocking, *where, host + theirs.offset)))
        return steps

    def _transfer_at_once(self, queue: CommandQueue, host: object, upload: bool) -> bool:
        handle = self._handle
        if type(host) is not np.ndarray or type(queue) is not CommandQueue or handle is None:
            return False
        state = queue._state
        if host.dtype is not self._dtype or host.shape != self._shape or not self._contiguous:
            return False
        if self._mapped or state.context is not self._context or not host.flags.aligned:
            return False
        if self._guard is not None:
            self._guard.admit(state, self)
        if upload and self._dtype.kind in "bV" and has_odd_bools(host):
            return False
        if self._borrowed:
            state.borrowed.add(self._borrowed)
        return transfer_at_once(state, handle.ptr, self._offset, host, upload)

    def _staged(self, host: Array, upload: bool) -> StagedTransfer | None:
        if not self._contiguous or self._owner()._host_address:
            return None
        return StagedTransfer(self._context, self._open(), self._layout.offset, host, upload)

    def _copy_steps(self, target: Memory) -> list[Step]:
        if not isinstance(target, Buffer):
            return target._copy_steps_from(self)
        check_shape(target._shape, self._shape, self)
        api, ends = self._api, (self._open(), target._open())
        if not self._nbytes:
            return []
        if self._contiguous and target._contiguous and not self._overlaps(target):
            offsets = (self._layout.offset, target._layout.offset)
            return [(api.clEnqueueCopyBuffer, (*ends, *offsets, self._nbytes))]
        if self._ptr == target._ptr:  # OpenCL refuses overlaps, and two pitches in one buffer
            between = self._temporary()
            return self._copy_steps(between) + between._copy_steps(target)
        steps: list[Step] = []
        for region, ours, theirs in rectangles(self._layout, target._layout):
            pitches = (ours.row_pitch, ours.slice_pitch, theirs.row_pitch, theirs.slice_pitch)
            where = (ours.origin, theirs.origin, region, *pitches)
            steps.append((api.clEnqueueCopyBufferRect, (*ends, *where)))
        return steps

    def _temporary(self) -> Buffer:
        return Buffer(self._context, self._shape, self._dtype)

    def _fill_step(self, pattern: bytes, offset: int, nbytes: int) -> Step:
        return self._api.clEnqueueFillBuffer, (self._open(), pattern, len(pattern), offset, nbytes)

    def _map_plan(self, flags: int) -> MapPlan:
        api, handle, layout = self._api, self._open(), self._layout
        pointers: list[Any] = []

        def map_region(queue: Handle, *events: Any) -> None:
            region = (layout.offset, layout.reach)
            pointers.append(api.clEnqueueMapBuffer(queue, handle, False, flags, *region, *events))

        def view(owner: object) -> Array:
            return self._array_at(pointers[0] if pointers else 0, (owner, handle))

        unmap = unmap_step(api, handle, pointers)
        return MapPlan([(map_region, ())] if self._nbytes else [], [unmap], view)

    def _close(self, wait: bool) -> None:
        super()._close(wait)
        self._sub_buffer = self._wrapped = self._kept_slices = None


def _is_faster_written(data: Array) -> bool:
    """Drivers take initial contents at a fraction of a write's rate. But a write can be held up."""
    return data.nbytes >= _SMALLEST_WRITTEN and all(map(QueueState.is_idle, live_queues.copy()))


if speedups is not None:
    _SLOTS = "handle api ptr children context argument shape dtype nbytes mapped base offset recipe"
    speedups.configure_buffers(
        (Buffer, Context, WeakKey, Argument),
        tuple(getattr(Buffer, f"_{name}") for name in [*_SLOTS.split(), "sub_buffer"]),
        serials,
        crowded,
    )
