"""Choosing how a read or a write is carried out.

The aims are the lowest latency for small transfers, the highest rate for large ones, and never a
driver call that could block for long: Ctrl-C cannot interrupt one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from clwrap._cdef.binding import ffi
from clwrap._commands import enqueue, enqueue_host_task
from clwrap._event import Event, WaitFor
from clwrap._lane import Lane, Step
from clwrap._memory.pinned import is_pinned
from clwrap._memory.staging import SMALLEST_FORCED, StagedTransfer, should_stage
from clwrap._memory.values import Array
from clwrap._resource import Handle
from clwrap._wait import check_may_wait, native_threads

_LONGEST_BLOCKING = 64 << 20
_LONGEST_PINNED_BLOCKING = 512 << 20
_LONGEST_PAGEABLE = 256 << 10  # NVIDIA enqueues more than this only once the queue is empty

_NULL = ffi.NULL


class Transferable(Protocol):
    def _transfer_steps(self, host: Any, upload: bool, blocking: bool) -> Sequence[Step]: ...

    def _staged(self, host: Array, upload: bool) -> StagedTransfer | None: ...


def transfer(
    memory: Transferable, lane: Lane, host: Array, upload: bool, wait_for: WaitFor
) -> None:
    """Move a contiguous host array's bytes, and wait."""
    check_may_wait()
    nbytes, direct = host.nbytes, lane.direct
    if direct is not None and type(wait_for) is tuple and not wait_for:
        if lane.rivals_are_idle():  # so after a drain nothing can hold it up
            if should_stage(lane.context, host) and (staged := memory._staged(host, upload)):
                lane.drain()
                return staged.run(direct.handle)
            if nbytes <= _LONGEST_BLOCKING or _is_fast_for_its_size(lane, host):
                steps = memory._transfer_steps(ffi.from_buffer(host), upload, True)
                lane.drain()
                if upload and _can_be_overtaken(lane):
                    return _poll(lane, steps, host)
                return run_blocking(direct.ptr, steps)
        if not _enqueue_may_block(lane, host) and not should_stage(lane.context, host):
            return _poll(lane, memory._transfer_steps(ffi.from_buffer(host), upload, False), host)
    return start_transfer(memory, lane, host, upload, wait_for, awaited=True).wait()


def transfer_at_once(lane: Lane, buffer: int, offset: int, host: Array, upload: bool) -> bool:
    """A buffer's commonest transfer, on an idle device, with the least work around it.

    Returns False, having done nothing, if this is not that case or the driver refuses.
    """
    direct, nbytes = lane.direct, host.nbytes
    if direct is None or lane.last or lane.shared or native_threads or not nbytes:
        return False
    if nbytes >= SMALLEST_FORCED and (
        nbytes > _LONGEST_BLOCKING or should_stage(lane.context, host)
    ):
        return False
    api = lane.api
    move = api.blocking_transfers[upload]
    try:
        if len(lane.rivals) == 1 and lane.in_order and not api.is_intel:
            return not move(direct.ptr, buffer, offset, host, upload)
        if not lane.rivals_are_idle() or move(direct.ptr, buffer, offset, host, upload):
            return False
    except (ValueError, BufferError):  # the array is strided or read-only
        return False
    if upload:
        api.clFinish(direct.ptr)  # see _can_be_overtaken
    return True


def _can_be_overtaken(lane: Lane) -> bool:
    """Whether a later command need not wait for a blocking write that has returned too soon.

    OpenCL 1.2 let a driver return once it had a copy of the data. Intel's does so for a few bytes,
    and early enough for a queue that is made afterwards to overtake the write.
    """
    return len(lane.rivals) > 1 or not lane.in_order or lane.shared or lane.api.is_intel


def run_blocking(queue: Handle | int, steps: Sequence[Step]) -> None:
    for function, arguments in steps:
        function(queue, *arguments, 0, _NULL, _NULL)


def _is_fast_for_its_size(lane: Lane, host: Array) -> bool:
    return host.nbytes <= _LONGEST_PINNED_BLOCKING and is_pinned(host, lane.context)


def _poll(lane: Lane, steps: Sequence[Step], host: Array) -> None:
    try:
        lane.wait(lane.issue(steps, [])[1])
    except BaseException:
        lane.park(host)
        raise


def start_transfer(
    memory: Transferable,
    lane: Lane,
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
        lane: The queue.
        host: The host's side.
        upload: Whether this is a write.
        wait_for: The user's wait list.
        awaited: The caller is going to wait for it.
        first: Host work that fills `host`, once the transfer's turn has come.
        then: Host work that the transfer is not complete without.
    """
    name, nbytes = "write" if upload else "read", host.nbytes
    # Another library's commands on this queue could overtake what the host carries out.
    may_defer = awaited or not lane.shared
    staged = (
        memory._staged(host, upload) if may_defer and should_stage(lane.context, host) else None
    )
    has_host_work = staged is not None or first is not None or then is not None
    if not has_host_work and not (may_defer and _enqueue_may_block(lane, host)):
        steps = memory._transfer_steps(ffi.from_buffer(host), upload, False)
        return enqueue(lane, name, steps, wait_for, keep=host, nbytes=nbytes)
    steps = memory._transfer_steps(ffi.from_buffer(host), upload, True)

    def work(queue: Handle, host: Array = host) -> None:  # the steps only point to the array
        if first is not None:
            first()
        if staged is not None:
            staged.run(queue)
        elif upload and steps and _can_be_overtaken(lane):
            _poll(lane, steps, host)
        else:
            run_blocking(queue, steps)
        if then is not None:
            then()

    return enqueue_host_task(lane, name, work, wait_for, nbytes=nbytes)


def _enqueue_may_block(lane: Lane, host: Array) -> bool:
    if lane.device._is_cpu or host.nbytes <= _LONGEST_PAGEABLE or is_pinned(host, lane.context):
        return False
    is_quiet = lane.direct is not None and lane.is_idle() and lane.rivals_are_idle()
    return host.nbytes > _LONGEST_BLOCKING or not is_quiet
