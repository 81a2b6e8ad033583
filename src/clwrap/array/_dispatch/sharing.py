"""Arrays as buffers and as kernels' arguments, and buffers as arrays."""

from __future__ import annotations

from clwrap._driver.handle import Handle
from clwrap._memory.buffer import Buffer
from clwrap._memory.guard import Guard
from clwrap._memory.kernel_argument import OTHER_QUEUE, Argument
from clwrap._memory.layout import ByteLayout
from clwrap._memory.linear import LinearMemory
from clwrap._memory.strided import StridedView
from clwrap._queue.enqueue import enqueue
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.state import QueueState
from clwrap.array._core.array import Array, array_at
from clwrap.array._core.dtypes import as_dtype
from clwrap.array._core.layout import Access
from clwrap.array._core.pool import unpooled_block
from clwrap.array._core.storage import Notes, Storage
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import check_writable
from clwrap.array._dispatch.readers import announce_write
from clwrap.errors import Error


class _OwnQueue(Guard):
    """Only the order of its own queue keeps the pool's memory safe."""

    def __init__(self, state: QueueState, inner: Guard | None) -> None:
        self.state, self.inner = state, inner

    def admit(self, state: QueueState, subject: object) -> None:
        if state is not self.state:
            raise ValueError(f"{subject}: {OTHER_QUEUE}")
        if self.inner is not None:
            self.inner.admit(state, subject)


class _ArrayBuffer(Buffer):
    """An array's elements, as the argument of a hand-written kernel."""

    _guard: _OwnQueue

    def _as_argument(self, written: bool) -> Argument:
        argument, inner = super()._as_argument(written), self._guard.inner
        if inner is None or inner.is_lifted:  # then the C module can check all there is
            self._remember(argument := argument._replace(guard=self._guard.state))
        return argument

    def _own_handle(self) -> Handle:
        # A pool's block is longer than its array. That alone is not worth a sub-buffer.
        return super()._own_handle() if self._offset else self._open()

    def __repr__(self) -> str:
        return f"<Array {self.shape} of {self.dtype}>"


class _AfterEarlierWork(Guard):
    """Puts other queues behind what an array's queue had when the array became a `Buffer`.

    That work may still use the memory, for this array or for the last one that the pool gave it to.
    """

    def __init__(self, queue: CommandQueue, notes: Notes) -> None:
        self._marker, self._notes = queue.marker(), notes
        self._ordered = {queue._state}

    @property
    def is_lifted(self) -> bool:
        marker = self._marker
        has_ended = marker._ended or marker.closed or marker._check(marker._outcome()) <= 0
        return has_ended and self._notes.skipped is None

    def admit(self, state: QueueState, subject: object) -> None:
        self._notes.check_written()
        if state not in self._ordered and not self.is_lifted:
            barrier = (state.api.clEnqueueBarrierWithWaitList, ())
            enqueue(state, "barrier", [barrier], self._marker, scope="barrier")
            self._ordered.add(state)

    def lend(self) -> None:
        if not self.is_lifted:
            self._marker.wait()
        self._notes.check_written()


def elements_of(x: Array, kind: type[Buffer] = Buffer) -> Buffer:
    """A view of a contiguous array's memory. It is valid only for as long as the array is."""
    storage, offset = x._values
    storage.check_written()
    layout = ByteLayout.dense(x.shape, x.itemsize, offset * x.itemsize)
    view = kind.__new__(kind)
    view._start_linear(storage._context, storage._open(), layout, x.dtype, storage._owner())
    return view


def buffer_of(x: Array) -> Buffer:
    _check_contiguous(x, "has no Buffer")
    storage = x._values[0]
    if storage.mode != "r":  # else the buffer has that rule itself
        check_writable(x)
    if not storage.is_shared:
        announce_write(x, anywhere=True)
        notes, state = storage.open_notes(), open_state(x.device)
        if state.fast_path is None or not state.is_idle():
            storage._guard = _AfterEarlierWork(x.device, notes)
        x._block.retire = None  # so that it never returns to the pool
        notes.is_shared = True
    return elements_of(x)


def memory_of(x: Array, written: bool) -> LinearMemory:
    """For a hand-written kernel."""
    _check_contiguous(x, "cannot be a kernel's argument")
    storage, offset = x._values
    storage.check_written()
    if written:
        if storage.mode != "r":  # a Buffer of that mode can go to any pointer too
            check_writable(x, ", or make the parameter const")
        announce_write(x, anywhere=True)
    if not hasattr(x, "_slice"):
        stream, start = x._layout.stream, offset * x.itemsize
        alignment = stream.queue.context._slice_alignment
        if start % alignment:
            raise ValueError(
                f"{x._label()} starts at byte {start} of its memory, and a kernel's argument must "
                f"start at a multiple of {alignment}. Pass the whole array and an offset, or "
                "x.copy() if the kernel only reads it"
            )
        view = elements_of(x, _ArrayBuffer)
        view._guard = _OwnQueue(stream.state, view._guard)
        x._slice = view
    return x._slice


def argument_of(x: Array) -> Argument | None:
    """What the C module launches with. None leaves the launch, and its errors, to Python."""
    if x._layout.is_scalar:  # it may be meant as a number
        return None
    try:
        view = memory_of(x, written=True)
        return view._argument or view._as_argument(True)
    except (ValueError, Error):
        return None


def strided_view_of(x: Array, written: bool) -> StridedView:
    """For an `ARRAY` parameter."""
    storage, offset = x._values
    storage.check_written()
    if written:
        check_writable(x, ", or make the parameter const")
        announce_write(x, anywhere=True)
    own, state, inner = x._layout, x._layout.stream.state, storage._as_view(written).guard
    layout = ByteLayout(offset * x.itemsize, own.shape, x.strides, x.itemsize)
    guard = _OwnQueue(state, inner) if isinstance(inner, Guard) else state
    return StridedView(storage, layout, own.dtype, own.access == "array", guard)


def view_argument_of(x: Array) -> Argument | None:
    """What the C module gives an `ARRAY` parameter. None leaves the launch to Python."""
    argument = getattr(x, "_strided", None)
    if argument is None or x._values[0].is_watched:
        try:
            view = strided_view_of(x, written=x._layout.access == "array")
        except (ValueError, Error):
            return None
        if isinstance(view.guard, Guard):
            return None
        argument = x._strided = argument or view.argument()
    return argument


def _check_contiguous(x: Array, consequence: str) -> None:
    if not x._layout.is_contiguous:
        raise ValueError(
            f"{x._label()} is not contiguous, so it {consequence}. "
            "Use y = x.copy(), and x[...] = y afterwards if y is written"
        )


def array_over(stream: Stream, buffer: Buffer) -> Array:
    """An array in a buffer's own memory."""
    buffer._open()
    buffer.context._check_owns(stream.queue.context, stream.queue)
    dtype, layout = stream.dtype(as_dtype(buffer.dtype)), buffer._layout
    buffer._check_aligned(dtype.itemsize)
    if any(nbytes % dtype.itemsize for nbytes in (layout.offset, *layout.strides)):
        raise ValueError(f"the elements of {buffer!r} are not aligned to their size")
    strides = tuple(stride // dtype.itemsize for stride in layout.strides)
    access: Access = "read-only" if buffer.mode == "r" else "array"
    storage = Storage.over(buffer)
    place = (storage, layout.offset // dtype.itemsize)
    return array_at(
        stream.layout(dtype, buffer.shape, strides, access), unpooled_block(storage), place
    )
