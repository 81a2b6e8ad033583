"""Arrays as buffers and as kernels' arguments, and buffers as arrays."""

from __future__ import annotations

from clwrap._driver.handle import Handle
from clwrap._memory.buffer import Buffer
from clwrap._memory.kernel_argument import OTHER_QUEUE, Argument
from clwrap._memory.layout import Layout as ByteLayout
from clwrap._memory.linear import LinearMemory
from clwrap._queue.queue import CommandQueue
from clwrap._queue.state import QueueState
from clwrap.array._core.array import Array, array_at
from clwrap.array._core.dtypes import as_dtype
from clwrap.array._core.pool import unpooled_block
from clwrap.array._core.stream import Stream
from clwrap.array._evaluation.fusion import settle_readers
from clwrap.errors import Error


class _ArrayBuffer(Buffer):
    """An array's elements, for one queue alone: only its order keeps the pool's memory safe."""

    _queue_state: QueueState

    def _new_argument(self) -> Argument:
        return super()._new_argument()._replace(queue=self._queue_state)

    def _state_for(self, queue: CommandQueue, written: bool, to_map: bool = False) -> QueueState:
        state = super()._state_for(queue, written, to_map)
        if state is not self._queue_state:
            raise ValueError(OTHER_QUEUE)
        return state

    def _own_handle(self) -> Handle:
        # A pool's block is longer than its array. That alone is not worth a sub-buffer.
        return super()._own_handle() if self._offset else self._open()

    def __repr__(self) -> str:
        return f"<Array {self.shape} of {self.dtype}>"


def elements_of(x: Array, kind: type[Buffer] = Buffer) -> Buffer:
    """A view of a contiguous array's memory. It is valid only for as long as the array is."""
    memory, offset = x._values
    layout = ByteLayout.dense(x.shape, x.itemsize, offset * x.itemsize)
    view = kind.__new__(kind)
    view._start_linear(memory._context, memory._open(), layout, x.dtype, memory._owner())  # type: ignore[arg-type]
    return view


def buffer_of(x: Array) -> Buffer:
    _check_contiguous(x, "has no Buffer")
    settle_readers(x)
    buffer = elements_of(x)
    x._layout.stream.pool.share(x._block)
    return buffer


def memory_of(x: Array) -> LinearMemory:
    """For a hand-written kernel, which may write."""
    _check_contiguous(x, "cannot be a kernel's argument")
    settle_readers(x)
    if not hasattr(x, "_slice"):
        stream, start = x._layout.stream, x._values[1] * x.itemsize
        alignment = stream.queue.context._slice_alignment
        if start % alignment:
            raise ValueError(
                f"{x._label()} starts at byte {start} of its memory, and a kernel's argument must "
                f"start at a multiple of {alignment}. Pass the whole array and an offset, or "
                "x.copy() if the kernel only reads it"
            )
        view = elements_of(x, _ArrayBuffer)
        view._queue_state = stream.state  # type: ignore[attr-defined]
        x._slice = view
    return x._slice


def argument_of(x: Array) -> Argument | None:
    """What the C module launches with. None leaves the launch, and its errors, to Python."""
    try:
        view = memory_of(x)
        return view._argument or view._as_argument(True)
    except (ValueError, Error):
        return None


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
    dtype, layout, owner = stream.dtype(as_dtype(buffer.dtype)), buffer._layout, buffer._owner()
    buffer._check_aligned(dtype.itemsize)
    if any(nbytes % dtype.itemsize for nbytes in (layout.offset, *layout.strides)):
        raise ValueError(f"the elements of {buffer!r} are not aligned to their size")
    strides = tuple(stride // dtype.itemsize for stride in layout.strides)
    place = (owner._bytes(0, owner.nbytes), layout.offset // dtype.itemsize)
    return array_at(stream.layout(dtype, buffer.shape, strides), unpooled_block(shared=True), place)
