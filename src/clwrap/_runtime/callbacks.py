"""Runs the user's callbacks, in order, away from driver threads."""

from __future__ import annotations

import threading
import time
from collections import deque
from functools import partial

from clwrap._runtime import log
from clwrap._runtime.threads import Job, Latch, run_in_background, run_unless_running

_STALL_SECONDS = 0.1


class _Dispatcher:
    """One thread calls the callbacks. If one of them blocks, a new thread takes over the rest."""

    def __init__(self) -> None:
        self._jobs: deque[Job] = deque()
        self._supervising = threading.Lock()
        self._runner: Latch | None = None
        self._last_start = 0.0
        self._running: set[int] = set()

    def submit(self, job: Job) -> None:
        """Queue a callback. This never blocks, so drivers and finalizers can call it."""
        self._jobs.append(job)
        self._ensure_supervised()

    def is_calling(self) -> bool:
        """Whether the caller is itself a callback."""
        return threading.get_ident() in self._running

    def busy(self) -> bool:
        return bool(self._jobs or self._running) or self._supervising.locked()

    def _ensure_supervised(self) -> None:
        if self._jobs and not self._supervising.locked():
            run_unless_running(self._supervising, self._supervise)

    def _supervise(self) -> None:
        while self._jobs:
            self._last_start = time.monotonic()
            self._runner = finished = Latch()
            if not run_in_background(partial(self._run, finished)):
                self._run(finished)
            while not finished.wait(self._last_start + _STALL_SECONDS):
                if time.monotonic() >= self._last_start + _STALL_SECONDS:
                    break
        self._runner = None
        self._supervising.release()
        self._ensure_supervised()

    def _run(self, finished: Latch) -> None:
        self._running.add(threading.get_ident())
        while self._runner is finished and self._call_next():
            pass
        self._running.discard(threading.get_ident())
        finished.set()

    def _call_next(self) -> bool:
        try:
            job = self._jobs.popleft()
        except IndexError:
            return False
        self._last_start = time.monotonic()
        try:
            job()
        except BaseException:
            log.logger().exception("a callback raised an exception")
        return True


dispatcher = _Dispatcher()


def check_callable(function: object) -> None:
    if not callable(function):
        raise TypeError(f"a callback must be callable, got {type(function).__name__}")
