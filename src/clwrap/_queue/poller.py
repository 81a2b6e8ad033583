"""A thread that notices when commands reach a status.

Drivers lose callbacks, call them with the wrong status, and crash if one enters Python while the
interpreter shuts down. So no Python runs on their threads: this one asks for the status instead.
With the C module, a driver's callback rings a bell that cuts the thread's sleep short.
"""

from __future__ import annotations

import _thread
import time
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from clwrap._cdef.binding import ffi
from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._queue.wait import CPU_SPIN, status_of, wait_for_event
from clwrap._runtime import log, process
from clwrap._runtime.process import Drivers
from clwrap._runtime.threads import Job, Latch, Service

_SHORTEST_SLEEP = 50e-6
_LONGEST_SLEEP = 5e-3
_IDLE_SLEEP = 3600.0
_ABANDON_SECONDS = 0.25
_SWEEP_REST = 10  # times its own duration, so that long lists cost a fixed share of the time

_speedups = process.speedups


class _Watch(NamedTuple):
    api: Api
    event: Handle
    status: int
    action: Job
    or_when: Latch | None

    def is_due(self) -> bool:
        if self.or_when is not None and self.or_when.is_set:
            return True
        return status_of(self.api, self.event) <= self.status


class _PythonBell:
    def __init__(self) -> None:
        self._lock = _thread.allocate_lock()

    def ring(self) -> None:
        with suppress(RuntimeError):
            self._lock.release()

    def sleep(self, seconds: float) -> None:
        self._lock.acquire(timeout=seconds)


class _Poller:
    def __init__(self) -> None:
        self._incoming: deque[_Watch] = deque()
        self._pending: deque[_Watch] = deque()
        self._is_stepping = False
        self._bell = _speedups or _PythonBell()
        self._next_sweep = 0.0
        self.service = Service(self._run)

    def watch(
        self, api: Api, event: Handle, status: int, action: Job, or_when: Latch | None = None
    ) -> None:
        """Run `action`, which must not block, once a flushed command reaches `status` or fails.

        Args:
            api: The event's platform.
            event: The event to watch.
            status: The status to wait for.
            action: What to run.
            or_when: For a user event, which might never be set: a latch that ends the watch too.
        """
        self.service.start()
        if self.service.is_running:
            self._incoming.append(_Watch(api, event, status, action, or_when))
            if _speedups is not None:
                ring = ffi.cast("void __stdcall(*)(uintptr_t, cl_int, void *)", _speedups.BELL)
                api.raw.clSetEventCallback(event, status, ring, ffi.NULL)
            self._bell.ring()
        elif or_when is None:  # at exit there is no other thread, so the caller waits
            wait_for_event(api, event, CPU_SPIN, None)
            action()

    def busy(self) -> bool:
        return bool(self._incoming or self._pending) or self._is_stepping

    def abandon(self) -> None:
        """Drop the watches, once `Drivers.running` is false and the thread has noticed."""
        deadline = time.monotonic() + _ABANDON_SECONDS
        while self._is_stepping and time.monotonic() < deadline:
            time.sleep(0.0002)
        self._incoming.clear()
        self._pending.clear()

    def _run(self) -> None:
        sleep = _SHORTEST_SLEEP
        while Drivers.running:
            self._is_stepping = True
            sleep = _SHORTEST_SLEEP if self._step() else min(sleep * 1.25, _LONGEST_SLEEP)
            self._is_stepping = False
            self._bell.sleep(sleep if self._pending else _IDLE_SLEEP)

    def _step(self) -> bool:
        """Act on what is due. Returns whether anything has changed."""
        arrivals = len(self._incoming)
        self._pending.extend(self._incoming.popleft() for _ in range(arrivals))
        before = len(self._pending)
        while self._pending and self._pending[0].is_due():
            _act(self._pending.popleft())
        if len(self._pending) > 1 and time.monotonic() >= self._next_sweep:
            self._sweep()
        return arrivals > 0 or len(self._pending) < before

    def _sweep(self) -> None:
        """Check every watch, since those of other queues may be due before the oldest is."""
        start = time.monotonic()
        due: deque[_Watch] = deque()
        waiting: deque[_Watch] = deque()
        # Asking the newest first means that no command is seen to overtake an earlier one.
        for watch in reversed(self._pending):
            (due if watch.is_due() else waiting).appendleft(watch)
        self._pending = waiting
        now = time.monotonic()
        self._next_sweep = now + (now - start) * _SWEEP_REST
        for watch in due:
            _act(watch)


def _act(watch: _Watch) -> None:
    try:
        watch.action()
    except Exception:
        log.logger().exception("acting on a command's status failed")


poller = _Poller()
