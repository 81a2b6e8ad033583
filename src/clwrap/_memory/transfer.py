"""Choosing how a read or a write is carried out.

The aims are the lowest latency for small transfers, the highest rate for large ones, and never a
driver call that could block for long: Ctrl-C cannot interrupt one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from clwrap._cdef.binding import ffi
from clwrap._driver.handle import Handle
from clwrap._memory.pinned import is_pinned
from clwrap._memory.staging import SMALLEST_FORCED, StagedTransfer, should_stage
from clwrap._memory.values import Array
from clwrap._queue.enqueue import enqueue, enqueue_host_task
from clwrap._queue.event import Event, WaitFor
from clwrap._queue.state import QueueState, Step
from clwrap._queue.wait import check_may_wait, native_threads

# The bytes that a blocking call moves well within the 100 ms that Ctrl-C may take.
_LONGEST_BLOCKING = 64 << 20
_LONGEST_PINNED_BLOCKING = 512 << 20
_LONGEST_PAGEABLE = 256 << 10  # see the quirk ordinary_memory_blocks_enqueue

_NULL = ffi.NULL


class Transferable(Protocol):
    def _transfer_steps(self, host: Any, upload: bool, blocking: bool) -> Sequence[Step]: ...

    def _staged(self, host: Array, upload: bool) -> StagedTransfer | None: ...


def transfer(
    memory: Transferable, state: QueueState, host: Array, upload: bool, wait_for: WaitFor
) -> None:
    """Move a contiguous host array's bytes, and wait."""
    check_may_wait()
    fast_path = state.fast_path
    if fast_path is not None and type(wait_for) is tuple and not wait_for:
        # With the other queues idle and this one drained, nothing can hold up a blocking call.
        if state.competing_queues_are_idle():
            if should_stage(state.context, host) and (staged := memory._staged(host, upload)):
                state.drain()
                return staged.run(fast_path.handle)
            if host.nbytes <= _LONGEST_BLOCKING or _is_fast_for_its_size(state, host):
                steps = memory._transfer_steps(ffi.from_buffer(host), upload, True)
                state.drain()
                if _may_return_early(state, upload):
                    return _issue_and_wait(state, steps, host)
                return run_blocking(fast_path.ptr, steps)
        if not _enqueue_may_block(state, host) and not should_stage(state.context, host):
            steps = memory._transfer_steps(ffi.from_buffer(host), upload, False)
            return _issue_and_wait(state, steps, host)
    return start_transfer(memory, state, host, upload, wait_for, awaited=True).wait()


def transfer_at_once(
    state: QueueState, buffer: int, offset: int, host: Array, upload: bool
) -> bool:
    """A buffer's commonest transfer, on an idle device, with the least work around it.

    Returns False, having done nothing, if this is not that case or the driver refuses.
    """
    fast_path, nbytes = state.fast_path, host.nbytes
    if fast_path is None or state.tail.busy or state.shared or native_threads or not nbytes:
        return False
    if nbytes >= SMALLEST_FORCED and (
        nbytes > _LONGEST_BLOCKING or should_stage(state.context, host)
    ):
        return False
    if len(state.competing_queues) > 1 and not state.competing_queues_are_idle():
        return False
    try:
        if state.api.blocking_transfers[upload](fast_path.ptr, buffer, offset, host, upload):
            return False
    except (ValueError, BufferError):
        if host.flags.c_contiguous and (upload or host.flags.writeable):
            raise  # not the array's refusal, but a signal handler's exception
        return False
    if _may_return_early(state, upload):
        state.api.clFinish(fast_path.ptr)
    return True


def _may_return_early(state: QueueState, upload: bool) -> bool:
    """Whether a blocking transfer that has returned might not be done, in a way that could show.

    OpenCL 1.2 lets a write return as soon as the driver has a copy of the data. Only the order of
    one in-order queue then keeps later commands behind it.
    """
    quirks = state.quirks
    if not upload or quirks.blocking_calls_return_early:
        return quirks.blocking_calls_return_early
    is_alone = len(state.competing_queues) == 1 and state.in_order and not state.shared
    return not is_alone or quirks.blocking_write_returns_early


def run_blocking(queue: Handle | int, steps: Sequence[Step]) -> None:
    for function, arguments in steps:
        function(queue, *arguments, 0, _NULL, _NULL)


def _is_fast_for_its_size(state: QueueState, host: Array) -> bool:
    return host.nbytes <= _LONGEST_PINNED_BLOCKING and is_pinned(host, state.context)


def _issue_and_wait(state: QueueState, steps: Sequence[Step], host: Array) -> None:
    state.retirement.protecting(host, lambda: state.wait(state.issue(steps, [])[1]))


def start_transfer(
    memory: Transferable,
    state: QueueState,
    host: Array,
    upload: bool,
    wait_for: WaitFor,
    *,
    awaited: bool = False,
    first: Callable[[], None] | None = None,
    then: Callable[[], None] | None = None,
) -> Event:
    """Start moving a contiguous host array's bytes.

    Args:
        memory: The device's side.
        state: The queue.
        host: The host's side.
        upload: Whether this is a write.
        wait_for: The user's wait list.
        awaited: The caller is going to wait for it.
        first: Host work that fills `host`, once the transfer's turn has come.
        then: Host work that the transfer is not complete without.
    """
    name, nbytes = "write" if upload else "read", host.nbytes
    # Another library's commands on this queue would overtake a host task, unless we wait for it.
    may_use_host_task = awaited or not state.shared
    staged = (
        memory._staged(host, upload)
        if may_use_host_task and should_stage(state.context, host)
        else None
    )
    has_host_work = staged is not None or first is not None or then is not None
    if not has_host_work and not (may_use_host_task and _enqueue_may_block(state, host)):
        steps = memory._transfer_steps(ffi.from_buffer(host), upload, False)
        return enqueue(state, name, steps, wait_for, keep=host, nbytes=nbytes)
    steps = memory._transfer_steps(ffi.from_buffer(host), upload, True)

    def work(queue: Handle, host: Array = host) -> None:  # holds the array: the steps do not
        if first is not None:
            first()
        if staged is not None:
            staged.run(queue)
        elif steps and _may_return_early(state, upload):
            _issue_and_wait(state, steps, host)
        else:
            run_blocking(queue, steps)
        if then is not None:
            then()

    return enqueue_host_task(state, name, work, wait_for, nbytes=nbytes)


def _enqueue_may_block(state: QueueState, host: Array) -> bool:
    """Whether even a non-blocking transfer could keep the caller in the driver for long."""
    if not state.quirks.ordinary_memory_blocks_enqueue:
        return False
    if host.nbytes <= _LONGEST_PAGEABLE or is_pinned(host, state.context):
        return False
    is_quiet = state.fast_path is not None and state.is_idle() and state.competing_queues_are_idle()
    return host.nbytes > _LONGEST_BLOCKING or not is_quiet
