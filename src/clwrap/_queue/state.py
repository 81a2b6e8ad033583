"""The engine behind a command queue: order, failures, and what must outlive a command."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar, Literal, NamedTuple

from clwrap import _backlog, _log, _process
from clwrap._api import Function, error_for
from clwrap._backlog import HeldCommand, Promise, Span, Start
from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._context import Context
from clwrap._device import Device
from clwrap._monitor import monitor
from clwrap._resource import Handle, releaser
from clwrap._signals import uninterruptible
from clwrap._threads import run_in_background
from clwrap._wait import (
    CPU_PATIENCE,
    GPU_PATIENCE,
    check_may_wait,
    quick_wait,
    status_of,
    wait_for_event,
)
from clwrap.errors import ClosedError, Error

Step = tuple[Function, tuple[Any, ...]]
"""A clEnqueue* function, and its arguments between the queue and the wait list."""

Scope = Literal["command", "marker", "barrier", "cleanup"]

_REAP_LENGTH = 32

lanes: dict[int, Lane] = _process.immortal({})
"""Every lane whose queue is open, or still has work."""

_rivals: dict[int | None, dict[int, Lane]] = {}

tracers: list[Callable[[Lane, Promise, str, int], None]] = []
"""Each is told of every command: its lane, its outcome, its name and the bytes it moves."""


class Direct(NamedTuple):
    """What a launch needs to go straight to the driver. The C module reads it by position."""

    place: object
    ptr: int
    handle: Handle
    context: Context
    in_order: bool


class Lane:
    """A queue's state. It outlives the queue object for as long as commands are pending."""

    __slots__ = ("__dict__", "__weakref__", "direct", "last")  # the C module uses these two

    _CLOSING_RANK: ClassVar[int] = 1  # with the queues

    def __init__(self, context: Context, device: Device, handle: Handle, properties: int) -> None:
        self.context = context
        self.device = device
        self.api = context._api
        self.handle: Handle | None = handle
        self.in_order = not properties & c.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.profiling = bool(properties & c.CL_QUEUE_PROFILING_ENABLE)
        self.patience = CPU_PATIENCE if device._is_cpu else GPU_PATIENCE
        self.quick_wait = quick_wait(self.api, self.patience)
        self.place = context._token(device._ptr)
        """Stands for the context and the device together."""
        self.direct: Direct | None = None
        """None whenever a command needs more than a call to the driver."""
        self.last: Handle | bool = False
        """A hint: the newest command's event; else whether commands may be pending."""
        self.shared = False
        """Another library has the handle, and may enqueue behind our back."""
        self.closed = False
        self.callbacks: set[object] = set()
        """A token for each callback on this lane's events that has not returned yet."""
        self.transfers: set[Promise] = set()
        """The transfers that the host is carrying out just now."""
        self.logged = _log.debugging()
        self.release_event: Function = (
            releaser(self.api, "Event") if self.logged else self.api.raw.clReleaseEvent
        )
        self._held: set[HeldCommand] = set()
        # The held commands that no marker or barrier follows yet. The next one follows just these.
        self._frontier: set[HeldCommand] = set()
        # What later commands follow: the newest held command or, out of order, barrier.
        self._fence: HeldCommand | None = None
        # Failures that later commands inherit, by cause, until the program has seen them.
        self._unseen: dict[int, Promise] = {}
        self._kept: deque[tuple[Handle, object]] = deque()
        self._reaping = threading.RLock()
        self._watching = threading.Lock()
        # All contexts compete for a CPU's cores, while a GPU takes turns between them.
        self._arena = None if device._is_cpu else context._ptr
        self.rivals = _rivals.setdefault(self._arena, {})
        """The lanes, this one too, whose commands can hold up a blocking call on it."""
        lanes[id(self)] = self.rivals[id(self)] = self
        self.refresh()

    def refresh(self) -> None:
        with _backlog.lock:
            handle = self.handle
            slow = self._held or self._unseen or tracers or self.logged or self.closed
            if slow or handle is None:
                self.direct = None
            else:
                self.direct = Direct(self.place, handle.ptr, handle, self.context, self.in_order)
                if self.closed:  # meanwhile: `retire` takes no lock
                    self.direct = None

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
            self.last = last if self.in_order else True
            if keep is not None:
                self._keep(last, keep)
        except BaseException:
            self.park(keep)
            raise
        return first or last, last

    def mark(self) -> Handle:
        """The event of a marker behind all that the driver has. The `last` hint stays as it is."""
        event = ffi.new("uintptr_t *")
        # No retry when out of memory: that waits for the deferred releases, which call this.
        if code := self.api.raw.clEnqueueMarkerWithWaitList(self.open(), 0, ffi.NULL, event):
            raise error_for(code, "clEnqueueMarkerWithWaitList")
        return Handle(event[0], self.api.raw.clReleaseEvent)

    @uninterruptible
    def hold(
        self, start: Start, after: list[Handle], awaited: Sequence[Promise], scope: Scope
    ) -> Promise:
        """Start a command once the promises that it follows are kept, which may be at once."""
        command = HeldCommand(start, after, self._on_settled, cleanup=scope == "cleanup")
        waits_for_all = scope in ("marker", "barrier") and not after and not awaited
        with _backlog.lock:
            ahead: list[Promise] = [] if self._fence is None else [self._fence]
            if waits_for_all and not self.in_order:
                ahead, self._frontier = list(self._frontier), set()
            if waits_for_all or self.in_order:
                ahead += islice(self._unseen.values(), 1)  # one failure is enough to doom it
            self._held.add(command)
            self._frontier.add(command)
            if self.in_order or scope == "barrier":
                self._fence = command
            self.direct = None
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
    def acknowledge(self, failed: Promise) -> None:
        """The program has seen this failure, so later commands no longer inherit it."""
        with _backlog.lock:
            self._unseen.pop(id(failed.cause), None)
            if self._fence is not None and self._fence.settled:
                self._fence = self._fence if id(self._fence.cause) in self._unseen else None
            self.refresh()

    def is_spreading(self, promise: Promise) -> bool:
        """Whether this is a failure that may still be on its way through the held commands."""
        return promise.error is not None and not promise.announced.is_set and bool(self._held)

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
        with _backlog.lock:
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
        last = self.last
        if (last is False and not self.shared) or self.handle is None:
            return
        if isinstance(last, bool) or self.shared:
            try:
                last = self.last = self.mark()
            except ClosedError:  # by another thread, which has waited for the commands
                return
        self.wait(last)

    def wait(self, event: Handle) -> None:
        self.flush()
        if code := wait_for_event(self.api, event, self.patience, None):
            raise error_for(min(status_of(self.api, event), 0) or code, "clWaitForEvents")
        if self.last is event:
            self.last = False

    def is_idle(self) -> bool:
        last = self.last
        if self.shared or last is True:
            return False
        return last is False or status_of(self.api, last) <= c.CL_COMPLETE

    def rivals_are_idle(self) -> bool:
        for rival in self.rivals.copy().values():
            if rival is not self and (rival.shared or rival.last) and not rival.is_idle():
                return False
        return True

    def park(self, keep: object) -> None:
        """After an interruption, keep host memory until whatever reached the driver has ended."""
        self.last = True
        handle = self.handle
        if keep is not None and handle is not None:
            finish = self.api.raw.clFinish
            if not run_in_background(lambda: (finish(handle), keep)):
                _process.immortal(keep)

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
        """Have the monitor free the host memory, in case the program never waits."""
        if self._kept and self._watching.acquire(blocking=False):
            try:
                self.flush()
                oldest = self._kept[0][0]
            except BaseException as error:
                self._watching.release()
                if not isinstance(error, IndexError):  # which means: reaped by another thread
                    raise
            else:
                monitor.watch(self.api, oldest, c.CL_COMPLETE, self._on_kept_due, urgent=False)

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
        self.closed, self.direct = True, None
        if not self._held and self.last is False and not self._kept:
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
        self.handle, self.last = None, False
        lanes.pop(id(self), None)
        self.rivals.pop(id(self), None)
        if not self.rivals:
            _rivals.pop(self._arena, None)
        unseen, self._unseen = self._unseen, {}
        for failed in unseen.values():
            _log.logger().warning("nothing waited for a command that failed: %s", failed.error)


def lanes_of(context_ptr: int) -> list[Lane]:
    return [lane for lane in lanes.copy().values() if lane.context._ptr == context_ptr]


def _hurry() -> None:
    for lane in lanes.copy().values():
        if not lane.api.synchronous:
            lane.shared = False
            with suppress(Error):
                lane.last = lane.mark()
                lane.flush()


def _any_busy() -> bool:
    return any(
        lane._held or not (lane.api.synchronous or _has_ended(lane))
        for lane in lanes.copy().values()
    )


def _has_ended(lane: Lane) -> bool:
    if lane.last is True:  # a command has come since the last marker
        _hurry()
    return lane.is_idle()


def _close_all() -> None:
    for lane in lanes.values():
        lane.direct, lane.closed = None, True


_process.on_exit.append(_hurry)
_process.busy_checks.append(_any_busy)
_process.on_fork.append(_close_all)
