"""The engine behind a command queue: order, failures, and what must outlive a command."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar, Literal, NamedTuple

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.api import Function, error_for
from clwrap._driver.resource import Handle, releaser
from clwrap._queue.held import HeldCommand, HostOutcome, Span, Start
from clwrap._queue.held import lock as held_lock
from clwrap._queue.poller import poller
from clwrap._queue.tail import Tail
from clwrap._queue.wait import (
    CPU_SPIN,
    GPU_SPIN,
    check_may_wait,
    quick_wait,
    status_of,
    wait_for_event,
)
from clwrap._runtime import log, process
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import run_in_background
from clwrap.errors import ClosedError, Error

Step = tuple[Function, tuple[Any, ...]]
"""A clEnqueue* function, and its arguments between the queue and the wait list."""

Scope = Literal["command", "marker", "barrier", "cleanup"]

_REAP_LENGTH = 32

live_queues: dict[int, QueueState] = process.immortal({})
"""Every state whose queue is open, or still has work."""

_competitors: dict[int | None, dict[int, QueueState]] = {}

tracers: list[Callable[[QueueState, HostOutcome, str, int], None]] = []
"""Each is told of every command: its state, its outcome, its name and the bytes it moves."""


class FastPath(NamedTuple):
    """What a launch needs to go straight to the driver. The C module reads it by position."""

    place: object
    ptr: int
    handle: Handle
    context: Context
    in_order: bool


class QueueState:
    """A queue's state. It outlives the queue object for as long as commands are pending."""

    __slots__ = ("__dict__", "__weakref__", "fast_path", "tail")  # the C module uses these two

    _CLOSING_RANK: ClassVar[int] = 1  # with the queues

    def __init__(self, context: Context, device: Device, handle: Handle, properties: int) -> None:
        self.context = context
        self.device = device
        self.api = context._api
        self.quirks = device._quirks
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
        self.shared = False
        """Another library has the handle, and may enqueue behind our back."""
        self.closed = False
        self.callbacks: set[object] = set()
        """A token for each callback on this state's events that has not returned yet."""
        self.transfers: set[HostOutcome] = set()
        """The transfers that the host is carrying out just now."""
        self.logged = log.debugging()
        self.release_event: Function = (
            releaser(self.api, "Event") if self.logged else self.api.raw.clReleaseEvent
        )
        self._held: set[HeldCommand] = set()
        # The held commands that no marker or barrier follows yet. The next one follows just these.
        self._frontier: set[HeldCommand] = set()
        # What later commands follow: the newest held command or, out of order, barrier.
        self._fence: HeldCommand | None = None
        # Failures that later commands inherit, by cause, until the program has seen them.
        self._unseen: dict[int, HostOutcome] = {}
        self._kept: deque[tuple[Handle, object]] = deque()
        self._reaping = threading.RLock()
        self._watching = threading.Lock()
        # All contexts compete for a CPU's cores, while a GPU takes turns between them.
        self._arena = None if device._is_cpu else context._ptr
        self.competing_queues = _competitors.setdefault(self._arena, {})
        """The lanes, this one too, whose commands can hold up a blocking call on it."""
        live_queues[id(self)] = self.competing_queues[id(self)] = self
        self.refresh()

    def refresh(self) -> None:
        with held_lock:
            handle = self.handle
            slow = self._held or self._unseen or tracers or self.logged or self.closed
            if slow or handle is None:
                self.fast_path = None
            else:
                self.fast_path = FastPath(
                    self.device_key, handle.ptr, handle, self.context, self.in_order
                )
                if self.closed:  # meanwhile: `retire` takes no lock
                    self.fast_path = None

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
        queue, first = self.open(), None
        event = ffi.new("uintptr_t *")
        try:
            for function, arguments in steps or [(self.api.clEnqueueMarkerWithWaitList, ())]:
                function(queue, *arguments, len(after), after or ffi.NULL, event)
                last = Handle(event[0], self.release_event)
                first, after = first or last, [last]
            self.tail.extend(last if self.in_order else None)
            if keep is not None:
                self._keep(last, keep)
        except BaseException:
            self.keep_until_finished(keep)
            raise
        return first or last, last

    def mark(self) -> Handle:
        """The event of a marker behind all that the driver has. The tail stays as it is."""
        event = ffi.new("uintptr_t *")
        # No retry when out of memory: that waits for the deferred releases, which call this.
        if code := self.api.raw.clEnqueueMarkerWithWaitList(self.open(), 0, ffi.NULL, event):
            raise error_for(code, "clEnqueueMarkerWithWaitList")
        return Handle(event[0], self.api.raw.clReleaseEvent)

    @uninterruptible
    def hold(
        self, start: Start, after: list[Handle], awaited: Sequence[HostOutcome], scope: Scope
    ) -> HostOutcome:
        """Start a command once the outcomes that it follows are kept, which may be at once."""
        command = HeldCommand(start, after, self._on_settled, cleanup=scope == "cleanup")
        waits_for_all = scope in ("marker", "barrier") and not after and not awaited
        with held_lock:
            ahead: list[HostOutcome] = [] if self._fence is None else [self._fence]
            if waits_for_all and not self.in_order:
                ahead, self._frontier = list(self._frontier), set()
            if waits_for_all or self.in_order:
                ahead += islice(self._unseen.values(), 1)  # one failure is enough to doom it
            self._held.add(command)
            self._frontier.add(command)
            if self.in_order or scope == "barrier":
                self._fence = command
            self.fast_path = None
            carry_out = command.follow(ahead, awaited)
        carry_out()
        return command

    def _on_settled(self, command: HeldCommand) -> None:
        self._held.discard(command)
        self._frontier.discard(command)
        if command.cause is not None:
            self._unseen.setdefault(id(command.cause), command)
        if self._fence is command and (self.in_order or command.cause is None):
            self._fence = None
        self.refresh()

    @uninterruptible
    def acknowledge(self, failed: HostOutcome) -> None:
        """The program has seen this failure, so later commands no longer inherit it."""
        with held_lock:
            self._unseen.pop(id(failed.cause), None)
            if self._fence is not None and self._fence.settled:
                self._fence = self._fence if id(self._fence.cause) in self._unseen else None
            self.refresh()

    def is_spreading(self, outcome: HostOutcome) -> bool:
        """Whether this is a failure that may still be on its way through the held commands."""
        return outcome.error is not None and not outcome.announced.is_set and bool(self._held)

    def take_failure(self) -> BaseException | None:
        """The first failure that the program has not seen. All of them count as seen now."""
        failures = list(self._unseen.copy().values())
        for failed in failures:
            self.acknowledge(failed)
        return failures[0].error if failures else None

    def flush(self) -> None:
        handle = self.handle
        if handle is not None:
            self.api.clFlush(handle.ptr)

    def held(self) -> list[HeldCommand]:
        with held_lock:
            return list(self._held)

    def await_transfers(self) -> None:
        """Wait until the driver has every command that only the host's transfers held up."""
        while running := self.transfers.copy():
            for transfer in running:
                transfer.announced.wait()
            time.sleep(0.0001)

    def finish(self) -> None:
        """Wait for every command so far, on the host and in the driver."""
        check_may_wait()
        if self._held:
            for command in self.held():
                command.announced.wait()
        self.drain()
        handle = self.handle
        if handle is not None:
            self.api.clFinish(handle.ptr)  # returns at once, unless the hint was wrong
        if self._kept:
            self._reap()

    def drain(self) -> None:
        """Wait for what the driver is believed to have, so that a blocking call will be short."""
        last = self.tail.event
        if not (self.tail.busy or self.shared) or self.handle is None:
            return
        if last is None or self.shared:
            try:
                last = self.mark()
            except ClosedError:  # by another thread, which has waited for the commands
                return
            self.tail.extend(last)
        self.wait(last)

    def wait(self, event: Handle) -> None:
        self.flush()
        if code := wait_for_event(self.api, event, self.spin, None):
            raise error_for(min(status_of(self.api, event), 0) or code, "clWaitForEvents")
        self.tail.reach(event)

    def is_idle(self) -> bool:
        if self.shared:
            return False
        last = self.tail.event
        return not self.tail.busy if last is None else status_of(self.api, last) <= c.CL_COMPLETE

    def competing_queues_are_idle(self) -> bool:
        for other in self.competing_queues.copy().values():
            if other is not self and (other.shared or other.tail.busy) and not other.is_idle():
                return False
        return True

    def keep_until_finished(self, keep: object) -> None:
        """After an interruption, keep host memory until whatever reached the driver has ended."""
        self.tail.extend()
        handle = self.handle
        if keep is not None and handle is not None:
            finish = self.api.raw.clFinish
            if not run_in_background(lambda: (finish(handle), keep)):
                process.immortal(keep)

    def _keep(self, event: Handle, value: object) -> None:
        self._kept.append((event, value))
        if len(self._kept) > _REAP_LENGTH:
            self._reap()
        if not self._watching.locked():
            self._watch_kept()

    def _reap(self) -> None:
        with self._reaping:
            kept = self._kept
            while kept and status_of(self.api, kept[0][0]) <= c.CL_COMPLETE:
                kept.popleft()

    @uninterruptible
    def _watch_kept(self) -> None:
        """Have the poller free the host memory, in case the program never waits."""
        if self._kept and self._watching.acquire(blocking=False):
            try:
                self.flush()
                oldest = self._kept[0][0]
            except BaseException as error:
                self._watching.release()
                if not isinstance(error, IndexError):  # which means: reaped by another thread
                    raise
            else:
                poller.watch(self.api, oldest, c.CL_COMPLETE, self._on_kept_due, urgent=False)

    def _on_kept_due(self) -> None:
        self._reap()
        self._watching.release()
        self._watch_kept()

    def await_callbacks(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.callbacks and time.monotonic() < deadline:
            time.sleep(0.0002)

    def retire(self) -> None:
        """Release the queue once its commands have ended. This never blocks and takes no lock."""
        self.closed, self.fast_path = True, None
        if not self._held and not self.tail.busy and not self._kept:
            self._release()
        else:
            run_in_background(self._finish_and_release)

    def _close(self, wait: bool) -> None:
        """The context is closing. If the queue was dropped, nothing else waits for its commands."""
        if wait and self.closed and self.handle is not None:
            self.finish()

    def _finish_and_release(self) -> None:
        try:
            with suppress(Error):
                self.finish()
        finally:
            self._release()

    def _release(self) -> None:
        self.handle = None
        self.tail.reach(self.tail.event)
        live_queues.pop(id(self), None)
        self.competing_queues.pop(id(self), None)
        if not self.competing_queues:
            _competitors.pop(self._arena, None)
        unseen, self._unseen = self._unseen, {}
        for failed in unseen.values():
            log.logger().warning("nothing waited for a command that failed: %s", failed.error)


def queues_of(context_ptr: int) -> list[QueueState]:
    return [state for state in live_queues.copy().values() if state.context._ptr == context_ptr]


def flush_all() -> None:
    for state in live_queues.copy().values():
        if not state.api.synchronous:
            state.shared = False
            with suppress(Error):
                state.tail.extend(state.mark())
                state.flush()


def any_busy() -> bool:
    return any(
        state._held or not (state.api.synchronous or _has_ended(state))
        for state in live_queues.copy().values()
    )


def _has_ended(state: QueueState) -> bool:
    if state.tail.busy and state.tail.event is None:  # a command has come since the last marker
        flush_all()
    return state.is_idle()


def close_all() -> None:
    for state in live_queues.values():
        state.fast_path, state.closed = None, True
