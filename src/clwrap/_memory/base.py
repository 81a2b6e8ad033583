"""The commands that buffers, images and shared virtual memory have in common."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, overload

import numpy as np

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._memory.bools import has_odd_bools
from clwrap._memory.guard import Guard
from clwrap._memory.host import (
    PADDING_ADVICE,
    check_dtype,
    destination_array,
    for_driver,
    is_aligned,
    source_array,
)
from clwrap._memory.kernel_argument import Argument, Bindable, QueueMemory, handle_argument
from clwrap._memory.layout import Index, Shape
from clwrap._memory.mapped_regions import Bounds, MappedRegions, conflicting
from clwrap._memory.mapping import Mapping, MapPlan
from clwrap._memory.modes import Mode, check_mode
from clwrap._memory.staging import StagedTransfer
from clwrap._memory.transfer import start_transfer, transfer
from clwrap._memory.values import Array, DType, by_value
from clwrap._queue.enqueue import enqueue
from clwrap._queue.event import Event, WaitFor, has_events
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.state import QueueState, Step
from clwrap._queue.wait import check_may_wait

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Out = TypeVar("Out")

SHAPE_QUERIES = (np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj, np.result_type)
"""NumPy's functions that need no element, and so can answer for device memory."""


class Memory(Bindable):
    """Device memory with a shape and a dtype: the base of `Buffer`, `Image` and `SVM`.

    Indexing gives a view, as in NumPy. Each command takes the queue to run on, and in `wait_for`
    the events that must end before it starts.
    """

    __slots__ = ("_base", "_dtype", "_mapped", "_nbytes", "_shape")

    _shape: Shape
    _dtype: DType
    _nbytes: int
    _base: Self | None  # for a view, the object that owns the memory
    _mapped: MappedRegions  # shared by an object and its views
    _borrowed: object = None  # for `QueueState.borrowed`, if the memory is another's
    _guard: Guard | None = None  # shared by an object and its views
    _mode: Mode = "rw"  # a view's is its owner's
    _padded = False  # the device stores more than `shape` shows
    _host_alignment = 1  # what a driver may assume of host memory, beyond its dtype's alignment

    def _start(
        self, context: Context, handle: Handle, shape: Shape, dtype: DType, base: Self | None
    ) -> None:
        self._context, self._shape, self._dtype, self._base = context, shape, dtype, base
        self._nbytes = math.prod(shape) * dtype.itemsize
        self._mapped = {} if base is None else base._mapped
        if base is not None:
            self._borrowed, self._guard = base._borrowed, base._guard
        self._attach(context._api, handle, context if base is None else base)

    def _owner(self) -> Self:
        return self if self._base is None else self._base

    @property
    def shape(self) -> Shape:
        """The lengths of the axes. A vector type's lanes are the last one."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The type of an element."""
        return self._dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._nbytes // self._dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The size of the elements in bytes."""
        return self._nbytes

    @property
    def mode(self) -> Mode:
        """What kernels may do with it: `"r"`, `"w"` or `"rw"`. Other commands may do both."""
        return self._owner()._mode

    @overload
    def read(self, queue: CommandQueue, out: None = None, *, wait_for: WaitFor = ()) -> Array: ...

    @overload
    def read(self, queue: CommandQueue, out: Out, *, wait_for: WaitFor = ()) -> Out: ...

    def read(self, queue: CommandQueue, out: Any = None, *, wait_for: WaitFor = ()) -> Any:
        """Copy to the host, and wait. Returns a new NumPy array, or else `out`, which it fills.

        `out` needs this dtype, and this shape or one axis of as many elements.
        """
        if out is None:
            out = np.empty(self._shape, self._dtype)
        if has_events(wait_for) or not self._transfer_at_once(queue, out, False):
            state = self._state_for(queue, False)
            array = destination_array(out, self._shape, self._dtype, self)
            if self._is_direct(array):
                transfer(self, state, array, False, wait_for)
            else:
                received = np.empty(self._device_shape(), self._dtype)
                transfer(self, state, received, False, wait_for)
                self._deliver(received, array)
        if queue._state.suspects:
            queue._state.raise_fault()
        return out

    def read_async(self, queue: CommandQueue, out: object, *, wait_for: WaitFor = ()) -> Event:
        """Start copying into the host array `out`, which is as for `read`.

        Returns the command's event, without waiting. `out` holds the data once that has completed.
        """
        state = self._state_for(queue, False)
        array = destination_array(out, self._shape, self._dtype, self)
        if self._is_direct(array):
            return start_transfer(self, state, array, False, wait_for)
        received = np.empty(self._device_shape(), self._dtype)
        return start_transfer(
            self, state, received, False, wait_for, then=lambda: self._deliver(received, array)
        )

    def write(self, queue: CommandQueue, array: ArrayLike, *, wait_for: WaitFor = ()) -> None:
        """Copy from the host, and wait. An array needs this dtype, while a list is converted.

        It needs this shape too, or one axis of as many elements.
        """
        if not has_events(wait_for) and self._transfer_at_once(queue, array, True):
            return
        state = self._state_for(queue, True)
        source = source_array(array, self._shape, self._dtype, self)
        if self._is_direct(source) and not has_odd_bools(source):
            transfer(self, state, source, True, wait_for)
        elif _nothing_comes_first(state, wait_for):
            transfer(self, state, self._packed(source), True, wait_for)
        else:
            check_may_wait()
            self._pack_in_turn(state, source, wait_for).wait()

    def write_async(
        self, queue: CommandQueue, array: ArrayLike, *, wait_for: WaitFor = ()
    ) -> Event:
        """Start copying from the host array, which is as for `write`.

        Returns the command's event, without waiting. Do not change the array until that has
        completed.
        """
        state = self._state_for(queue, True)
        source = source_array(array, self._shape, self._dtype, self)
        if self._is_direct(source) and not has_odd_bools(source):
            return start_transfer(self, state, source, True, wait_for)
        # Another library's commands on this queue could overtake what the host carries out.
        if _nothing_comes_first(state, wait_for) or (state.shared and not has_events(wait_for)):
            return start_transfer(self, state, self._packed(source), True, wait_for)
        return self._pack_in_turn(state, source, wait_for)

    def copy_to(self, queue: CommandQueue, other: Memory, *, wait_for: WaitFor = ()) -> Event:
        """Copy on the device, to a buffer, an image or SVM of the same shape and dtype.

        Returns the command's event, without waiting.
        """
        state = self._state_for(queue, False)
        if not isinstance(other, Memory):
            advice = "To copy to the host, use read"
            if isinstance(other, QueueMemory):
                advice = "For a clwrap.array array x, pass x.buffer"
            raise TypeError(
                f"copy_to takes a Buffer, an Image or SVM, got {type(other).__name__}. {advice}"
            )
        other._state_for(queue, True)
        if other._dtype != self._dtype:
            check_dtype(other._dtype, self._dtype, self)
        steps = self._copy_steps(other)  # checks the shapes, of empty memory too
        return enqueue(state, "copy", steps if self._nbytes else [], wait_for, nbytes=self._nbytes)

    def fill(self, queue: CommandQueue, value: object, *, wait_for: WaitFor = ()) -> Event:
        """Set every element to a number or a record, or every last axis to a vector.

        Returns the command's event, without waiting.
        """
        state = self._state_for(queue, True)
        pattern = np.array(self._fill_value(value), order="C")
        if pattern.shape != self._shape[max(self.ndim - pattern.ndim, 0) :]:
            advice = PADDING_ADVICE * (pattern.shape == (3,) and self._shape[-1:] == (4,))
            raise ValueError(f"cannot fill {self!r} with a value of shape {pattern.shape}{advice}")
        steps, keep = self._fill_steps(pattern) if self._nbytes else ([], None)
        return enqueue(state, "fill", steps, wait_for, keep=keep, nbytes=self._nbytes)

    def map(self, queue: CommandQueue, mode: Mode = "rw", *, wait_for: WaitFor = ()) -> Mapping:
        """Map into the host's memory, and wait. A `with` block on the `Mapping` gets the array.

        Args:
            queue: The queue.
            mode: `"r"`, `"w"` or `"rw"`. In every mode the array has the current contents.
            wait_for: Events to wait for.

        Examples:
            >>> context = cl.Context()
            >>> queue = cl.CommandQueue(context)
            >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
            >>> with x.map(queue) as array:
            ...     array[0] = 9
            >>> x.read(queue)
            array([9, 2, 3], dtype=int32)
        """
        check_may_wait()
        mapping = self.map_async(queue, mode, wait_for=wait_for)
        try:
            mapping._region.wait()
        except BaseException:
            del mapping  # dropping it unmaps, but the traceback would keep it
            raise
        return mapping

    def map_async(
        self, queue: CommandQueue, mode: Mode = "rw", *, wait_for: WaitFor = ()
    ) -> Mapping:
        """Start mapping into the host's memory, for the mode `"r"`, `"w"` or `"rw"`.

        Returns a `Mapping` without waiting. Its `event` tells when its `array` is ready.
        """
        check_mode(mode)
        self._state_for(queue, mode != "r", to_map=True)
        return Mapping._of(self, queue, mode, wait_for)

    def migrate(
        self, queue: CommandQueue, *, to_host: bool = False, wait_for: WaitFor = ()
    ) -> Event:
        """Move the memory to the queue's device, or to the host, ahead of its use there.

        Returns the command's event, without waiting.
        """
        state = self._state_for(queue, True)
        step = self._migrate_step(c.CL_MIGRATE_MEM_OBJECT_HOST if to_host else 0)
        return enqueue(state, "migrate", [step] if self._nbytes else [], wait_for)

    def __getitem__(self, index: Index) -> Self:
        raise NotImplementedError

    def __setitem__(self, index: Index, value: NoReturn) -> None:
        raise TypeError("a transfer needs a queue: use memory[index].write(queue, array), or fill")

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError(f"{self!r} has no axes")
        return self._shape[0]

    def __bool__(self) -> bool:
        return True

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        raise TypeError(f"{self!r} is in device memory: use its read(queue) or map(queue) method")

    def __array_function__(self, function: Any, types: object, args: Any, kwargs: Any) -> Any:
        if function in SHAPE_QUERIES:
            return function.__wrapped__(*args, **kwargs)
        return self.__array__()  # NumPy's own code might catch the refusal, and answer False

    def _state_for(self, queue: CommandQueue, written: bool, to_map: bool = False) -> QueueState:
        """Check that this memory can be used on a queue now."""
        state = open_state(queue)
        if self._handle is None:
            self._raise_closed()
        if state.context is not self._context:
            self._context._check_owns(state.context, queue)
        if self._mapped:
            self._check_unmapped(written, to_map)
        if self._borrowed:
            state.borrowed.add(self._borrowed)
        if self._guard is not None:
            self._guard.admit(state, self)
        return state

    def _check_unmapped(self, written: bool, to_map: bool = False) -> None:
        """For commands, OpenCL counts all of an object as mapped. Only maps may go beside a map."""
        if not self._nbytes:
            return
        for region in conflicting(self._mapped, written, self._bounds() if to_map else None):
            if not region.is_abandoned():
                raise ValueError(f"{self!r} is mapped: close the mapping before using it again")
            region.unmap().wait()  # the next command may be on another queue

    def _as_argument(self, written: bool) -> Argument:
        argument = self._argument or self._new_argument()
        if self._guard is None or self._guard.is_lifted:
            self._remember(argument)
        else:
            argument = argument._replace(guard=self._guard)
        if self._mapped:
            self._check_unmapped(written)
        return argument

    def _argument_for(self, kind: object, handle: Handle, svm: int | None = None) -> Argument:
        return handle_argument(kind, handle, svm, self._borrowed, self._mapped)

    def _written_by(self, event: Event) -> None:
        """A command is to write the memory. If the host holds it, it may still be skipped."""

    def _is_direct(self, array: Array) -> bool:
        """Whether the driver can read or write an array's own memory."""
        flags, alignment = array.flags, self._host_alignment
        is_alike = flags.c_contiguous and not self._padded and array.dtype == self._dtype
        return is_alike and flags.aligned and (alignment == 1 or is_aligned(array, alignment))

    def _packed(self, array: Array) -> Array:
        """An array's values as the device stores them."""
        values = for_driver(by_value(array, self._dtype), self._host_alignment)
        return self._pad(values) if self._padded else values

    def _pack_in_turn(self, state: QueueState, array: Array, wait_for: WaitFor) -> Event:
        """Write an array that needs packing, and that an earlier command may have yet to fill."""
        sent = np.empty(self._device_shape(), self._dtype)

        def pack() -> None:
            sent[...] = self._packed(array).reshape(sent.shape)

        return start_transfer(self, state, sent, True, wait_for, first=pack)

    def _deliver(self, received: Array, array: Array) -> None:
        if self._padded:
            received = received[..., : self._shape[-1]]
        array[...] = by_value(received, array.dtype.newbyteorder("=")).reshape(array.shape)

    def _device_shape(self) -> Shape:
        return self._shape

    def _fill_value(self, value: object) -> Array:
        if self._dtype.names is not None and isinstance(value, int) and value == 0:
            return np.zeros((), self._dtype)
        return by_value(value, self._dtype)

    def _transfer_at_once(self, queue: CommandQueue, host: object, upload: bool) -> bool:
        """A shortcut that checks for an exact match, and leaves all else to the general way."""
        return False

    def _staged(self, host: Array, upload: bool) -> StagedTransfer | None:
        return None

    def _migrate_step(self, flags: int) -> Step:
        return self._api.clEnqueueMigrateMemObjects, (1, [self._open()], flags)

    def _pad(self, array: Array) -> Array:
        raise NotImplementedError

    def _new_argument(self) -> Argument:
        raise NotImplementedError

    def _bounds(self) -> Bounds:
        raise NotImplementedError

    def _transfer_steps(self, host: Any, upload: bool, blocking: bool) -> Sequence[Step]:
        raise NotImplementedError

    def _copy_steps(self, target: Memory) -> list[Step]:
        raise NotImplementedError

    def _copy_steps_from(self, buffer: Any) -> list[Step]:
        """The steps that copy a `Buffer` into this memory, when it is of another class."""
        raise NotImplementedError

    def _fill_steps(self, pattern: Array) -> tuple[list[Step], object]:
        """The steps, and the host memory that they need."""
        raise NotImplementedError

    def _map_plan(self, flags: int) -> MapPlan:
        raise NotImplementedError

    def _within(self, cover: Self, array: Array) -> Array:
        """This view's part of an array that shows `cover`, another view that contains it."""
        raise NotImplementedError


def _nothing_comes_first(state: QueueState, wait_for: WaitFor) -> bool:
    return not has_events(wait_for) and not state.held() and state.is_idle()
