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
from clwrap._driver.resource import Handle
from clwrap._queue.wait import status_of
from clwrap._runtime import log, process
from clwrap._runtime.process import Drivers
from clwrap._runtime.threads import Job, Latch, run_unless_running

_SHORTEST_SLEEP = 50e-6
_LONGEST_SLEEP = 5e-3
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
        self._running = _thread.allocate_lock()
        self._bell = _speedups or _PythonBell()
        self._next_sweep = 0.0

    def watch(
        self,
        api: Api,
        event: Handle,
        status: int,
        action: Job,
        urgent: bool = True,
        or_when: Latch | None = None,
    ) -> None:
        """Run `action`, which must not block, once a flushed command reaches `status` or fails."""
        self._incoming.append(_Watch(api, event, status, action, or_when))
        if urgent:
            if _speedups is not None:
                ring = ffi.cast("void __stdcall(*)(uintptr_t, cl_int, void *)", _speedups.BELL)
                api.raw.clSetEventCallback(event, status, ring, ffi.NULL)
            self._bell.ring()
        self._ensure_running()

    def busy(self) -> bool:
        return self._running.locked()

    def _ensure_running(self) -> None:
        if self._incoming and not self._running.locked():
            run_unless_running(self._running, self._run)

    def _run(self) -> None:
        sleep = _SHORTEST_SLEEP
        while (self._incoming or self._pending) and Drivers.releasing:
            sleep = _SHORTEST_SLEEP if self._step() else min(sleep * 1.25, _LONGEST_SLEEP)
            self._bell.sleep(sleep)
        self._running.release()
        if Drivers.releasing:
            self._ensure_running()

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


poller = process.immortal(_Poller())
