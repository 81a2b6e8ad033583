"""The state behind a command queue, and the tables of all such states."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.api import Function, error_for
from clwrap._driver.handle import Handle, releaser
from clwrap._queue.held import HeldCommand, HostOutcome, Span, Start
from clwrap._queue.held import lock as held_lock
from clwrap._queue.order import HostOrder, Scope
from clwrap._queue.retirement import RetirementList
from clwrap._queue.suspects import FaultWatch
from clwrap._queue.tail import Tail
from clwrap._queue.wait import (
    CPU_SPIN,
    GPU_SPIN,
    check_may_wait,
    mark,
    quick_wait,
    status_of,
    wait_for_event,
)
from clwrap._runtime import housekeeping, log
from clwrap._runtime.process import Drivers, skip_driver_teardown
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import pause
from clwrap.errors import ClosedError, Error

Step = tuple[Function, tuple[Any, ...]]
"""A clEnqueue* function, and its arguments between the queue and the wait list."""

_NEARLY_IDLE_SECONDS = 200e-6

live_queues: dict[QueueState, None] = {}
"""Every queue that is open, or still has work."""
crowded: set[QueueState] = set()
"""The queues on which dropped objects are piling up, for the next allocation to sweep."""
tracers: list[Callable[[QueueState, HostOutcome, str, int], None]] = []
"""Each is told of every command: its queue, its outcome, its name and the bytes it moves.

It is called on the thread that enqueues. After a change to this list, call `refresh_queues`.
"""
traces: list[object] = []
"""The traces that are recording. While there is one, new queues get profiling."""

_by_context: dict[int, dict[QueueState, None]] = {}
_on_cpus: dict[QueueState, None] = {}


class FastPath(NamedTuple):
    """What a command needs to go straight to the driver. The C module reads it by position."""

    device_key: object
    ptr: int
    handle: Handle
    context: Context
    in_order: bool
    tail: Tail
    borrowed: set[object]
    suspects: set[object]
    fault_report: object
    """The report as a kernel's argument, or None."""


class QueueState(FaultWatch):
    """A queue's state. It outlives the queue object for as long as commands are pending.

    Args:
        queue: The public object, whose drop closes this.
        context: The queue's context.
        device: Its device.
        handle: The driver's queue.
        properties: Its `cl_command_queue_properties`.
    """

    __slots__ = ("fast_path",)  # the C module reads the slot

    _CLOSING_RANK: ClassVar[int] = 1  # with the queues

    def __init__(
        self, queue: object, context: Context, device: Device, handle: Handle, properties: int
    ) -> None:
        super().__init__()
        self.context, self.device = context, device
        self.api, self.quirks = context._api, device._quirks
        self.handle: Handle | None = handle
        self.in_order = not properties & c.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.profiling = bool(properties & c.CL_QUEUE_PROFILING_ENABLE)
        self.spin = CPU_SPIN if device._is_cpu else GPU_SPIN
        self.quick_wait = quick_wait(self.api, self.spin)
        self.device_key = context._token(device._ptr)
        """Stands for the context and the device together."""
        self.fast_path: FastPath | None = None
        """None whenever a command needs more than a call to the driver."""
        self.tail = Tail()
        self.order = HostOrder(self.in_order)
        self.retirement = RetirementList(self.api, handle)
        self.borrowed: set[object] = set()
        """A token for each buffer over another's memory, such as an array's, that was used here.

        The driver does not hold that memory, so a dropped one is retired on these queues.
        """
        self.is_traced = True
        """False for the sanitizer's own queue."""
        self.mappings: dict[int, object] = {}
        """Holds each mapped region, so that it can be unmapped after the program drops it."""
        self.shared = False
        """Another library has the handle, and may enqueue without our knowledge."""
        self.closed = False
        self.callbacks: set[object] = set()
        """A token for each callback on this queue's events that has not returned yet."""
        self.transfers: set[HostOutcome] = set()
        """The transfers that the host is carrying out just now."""
        self.logged = log.debugging()
        self.release_event = releaser(self.api, "Event")
        self._is_ending = self._is_marked_final = False
        self._drop_watch: object = housekeeping.when_dropped(queue, self.retire)
        self._list()
        self.refresh()

    @uninterruptible
    def _list(self) -> None:
        with held_lock:
            in_context = _by_context.setdefault(self.context._ptr, {})
            # All contexts compete for a CPU's cores, while a GPU takes turns between them.
            self.competing_queues = _on_cpus if self.device._is_cpu else in_context
            """The queues, this one too, whose commands can hold up a blocking call on it."""
            live_queues[self] = in_context[self] = self.competing_queues[self] = None

    def refresh(self) -> None:
        """Work out whether commands can take the fast path."""
        with held_lock:
            handle, order = self.handle, self.order
            is_watched = (tracers and self.is_traced) or self.logged or not Drivers.running
            if order.held or order.unseen or is_watched or self.closed or handle is None:
                self.fast_path = None
                return
            place = (self.device_key, handle.ptr, handle, self.context, self.in_order)
            report = self.fault_report and self.fault_report.argument
            self.fast_path = FastPath(*place, self.tail, self.borrowed, self.suspects, report)

    def open(self) -> Handle:
        handle = self.handle
        if handle is None:
            raise ClosedError("the command queue has been closed")
        return handle

    def issue(self, steps: Sequence[Step], after: list[Handle], keep: object = None) -> Span:
        """Give the driver a command's steps, each after the one before.

        Args:
            steps: The driver's commands. None at all still gives an event, in the queue's order.
            after: The events to wait for.
            keep: Host memory that the driver uses until the command ends.
        """
        if keep is None:
            return self._issue(steps, after)

        def issue_and_keep() -> Span:
            span = self._issue(steps, after)
            self.retirement.keep_until_finished(keep, span[1])
            return span

        return self.retirement.protecting(keep, issue_and_keep)

    def _issue(self, steps: Sequence[Step], after: list[Handle]) -> Span:
        queue, first = self.open(), None
        event = ffi.new("uintptr_t *")
        if not Drivers.running:  # a `__del__` at exit: nothing will see that the command ends
            skip_driver_teardown()
        self.tail.extend()  # first, in case a later step fails
        for function, arguments in steps or [(self.api.clEnqueueMarkerWithWaitList, ())]:
            function(queue, *arguments, len(after), after or ffi.NULL, event)
            last = Handle(event[0], self.release_event)
            first, after = first or last, [last]
        self.tail.extend(last if self.in_order else None)
        self.finish_if_too_late(queue.ptr)
        return first or last, last

    def finish_if_too_late(self, queue: int) -> None:
        """Call this after an enqueue, while the command's memory is still held.

        If another thread has closed the queue meanwhile, the command may have missed its last
        wait. Nothing would keep the memory for it then.
        """
        if self._is_ending:
            self.api.raw.clFinish(queue)

    @uninterruptible
    def hold(
        self, start: Start, after: list[Handle], awaited: Sequence[HostOutcome], scope: Scope
    ) -> HostOutcome:
        """Start a command once all that it follows has been settled, which may be at once."""
        command = HeldCommand(start, after, self._on_settled, cleanup=scope == "cleanup")
        with held_lock:
            self.fast_path = None
            carry_out = self.order.add(command, awaited, scope, bool(after or awaited))
        carry_out()
        return command

    def _on_settled(self, command: HeldCommand) -> None:
        self.order.remove(command)
        self.refresh()
        if self.closed and not self.order.held:
            housekeeping.repeat(self._release_if_finished)

    def held(self) -> list[HeldCommand]:
        with held_lock:
            return list(self.order.held)

    @uninterruptible
    def acknowledge(self, failed: HostOutcome) -> None:
        """The program has seen this failure, so later commands no longer inherit it."""
        with held_lock:
            self.order.acknowledge(failed)
            self.refresh()

    def is_spreading(self, outcome: HostOutcome) -> bool:
        """Whether this is a failure that may still be on its way through the held commands."""
        return outcome.error is not None and not outcome.announced.is_set and bool(self.order.held)

    def take_failure(self) -> BaseException | None:
        """The first failure that the program has not seen. All of them count as seen now."""
        failures = list(self.order.unseen.copy().values())
        for failed in failures:
            self.acknowledge(failed)
        return failures[0].error if failures else None

    def flush(self) -> None:
        handle = self.handle
        if handle is not None:
            self.api.clFlush(handle.ptr)

    def await_transfers(self) -> None:
        """Wait until the driver has every command that only the host's transfers held up."""
        while running := self.transfers.copy():
            for transfer in running:
                transfer.announced.wait()
            pause(0.0001)

    def await_callbacks(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.callbacks and time.monotonic() < deadline:
            pause(0.0002)

    def finish(self) -> None:
        """Wait for every command so far, on the host and in the driver."""
        check_may_wait()
        if self.order.held:
            for command in self.held():
                command.announced.wait()
        if self.retirement.unsealed:
            self._seal()
        self.drain()
        handle = self.handle
        if handle is not None:
            self.api.clFinish(handle.ptr)  # returns at once, unless the tail's hint was wrong
        if self.retirement:
            self._sweep_unless_blocking()

    def drain(self) -> None:
        """Wait for what the driver is believed to have, so that a blocking call will be short."""
        last, handle = self.tail.event, self.handle
        if not (self.tail.busy or self.shared) or handle is None:
            return
        if last is None or self.shared:
            last = mark(self.api, handle)
            self.tail.extend(last)
        self.api.clFlush(handle.ptr)  # `flush` does nothing if the queue has been released since
        self._wait_flushed(last)

    def wait(self, event: Handle) -> None:
        self.flush()
        self._wait_flushed(event)

    def _wait_flushed(self, event: Handle) -> None:
        if code := self.wait_until(event, None):
            raise error_for(min(status_of(self.api, event), 0) or code, "clWaitForEvents")
        self.tail.reach(event)

    def is_idle(self) -> bool:
        if self.shared:
            return False
        last = self.tail.event
        return not self.tail.busy if last is None else status_of(self.api, last) <= c.CL_COMPLETE

    def competing_queues_are_idle(self) -> bool:
        for other in self.competing_queues.copy():
            if other is not self and (other.shared or other.tail.busy) and not other.is_idle():
                return False
        return True

    def sweep_if_nearly_idle(self) -> None:
        """Free the dropped objects now, if the device catches up with the host within a moment.

        That is the case in a loop of short kernels, which releases on another thread would slow.
        """
        with suppress(Error):  # the housekeeping thread gets to them then
            if (marker := self._seal()) is not None:
                self.flush()
                deadline = time.monotonic() + _NEARLY_IDLE_SECONDS
                if wait_for_event(self.api, marker, self.spin, deadline) == c.CL_SUCCESS:
                    self.tail.reach(marker)
                    self._sweep_unless_blocking()

    def _seal(self) -> Handle | None:
        marker = self.retirement.seal()
        if marker is not None:
            self.tail.extend(marker)
        return marker

    def _sweep_unless_blocking(self) -> None:
        may_block = self.quirks.release_waits_for_kernels
        if not may_block or (self.is_idle() and self.competing_queues_are_idle()):
            self.retirement.sweep()

    @uninterruptible
    def retire(self) -> None:
        """Take no more commands, and release the queue once it has finished. This does not wait."""
        with held_lock:
            self.closed, self.fast_path, self._drop_watch = True, None, None
            self._is_ending = not self.order.held
        if self.order.held or self.tail.busy or self.retirement:
            housekeeping.repeat(self._release_if_finished)
        else:
            self._release()

    def _release_if_finished(self) -> bool:
        """Release the closed queue if its commands have ended. Returns whether to call this again.

        It gives up while the host holds commands: `_on_settled` schedules it after the last one.
        """
        if self.handle is None or self.order.held:
            return False
        if not self._is_marked_final:
            self._is_ending = self._is_marked_final = True
            # This entry keeps the retirement list from being empty until every command has ended.
            self.retirement.keep_until_finished(None)
        if self.retirement:
            return True
        self._release()
        return False

    def _close(self, wait: bool) -> None:
        """The context is closing. If the queue was dropped, nothing else waits for its commands."""
        if wait and self.handle is not None:
            self.finish()
            self.log_fault()
        self.retire()

    def _release(self) -> None:
        with held_lock:
            handle, self.handle = self.handle, None
            report = self.fault_report
            if not self.suspects:  # else a wait for one of its events may still ask
                self.fault_report = None
            in_context = _by_context.get(self.context._ptr, {})
            for table in (live_queues, in_context, _on_cpus):
                table.pop(self, None)
            if not in_context:
                _by_context.pop(self.context._ptr, None)
            unseen, self.order.unseen = self.order.unseen, {}
        crowded.discard(self)
        self.tail.reach(self.tail.event)
        self.retirement.close()
        del handle, report  # not under the lock: this calls the driver
        for failed in unseen.values():
            log.logger().warning("nothing waited for a command that failed: %s", failed.error)


def queues_of(context_ptr: int) -> list[QueueState]:
    return [*_by_context.get(context_ptr, ())]


def refresh_queues() -> None:
    for state in live_queues.copy():
        state.refresh()


def forget_queues() -> None:
    """Empty the tables, which would keep whatever the queues refer to through Python's shutdown."""
    crowded.clear()
    for table in (live_queues, _on_cpus, *_by_context.values()):
        table.clear()
