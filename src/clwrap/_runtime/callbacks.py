"""Runs the program's own functions, such as callbacks, on a bounded number of threads."""

from __future__ import annotations

import threading
import time
from collections import deque
from functools import partial

from clwrap._runtime import log
from clwrap._runtime.locks import RLock
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import Job, run_in_background


class ThreadPool:
    """Starts jobs in order, and runs up to `width` at once.

    A job may be waiting for a later one. So if none has started for `stall_seconds`, the oldest
    thread gives up its place: it leaves after its job, and a new thread goes on with the rest.
    """

    def __init__(self, width: int, stall_seconds: float) -> None:
        self._width, self._stall_seconds = width, stall_seconds
        self._jobs: deque[Job] = deque()
        self._lock = RLock()
        self._places: list[object] = []
        self._is_supervised = False
        self._last_start = 0.0
        self.threads: set[int] = set()
        """The identifiers of the threads that are running jobs."""

    @uninterruptible
    def submit(self, job: Job) -> None:
        """Queue a job. It runs on the calling thread only if no other can be had."""
        self._jobs.append(job)
        self._start_thread()

    def busy(self) -> bool:
        return bool(self._jobs or self._places or self.threads)

    def abandon(self) -> None:
        """Drop the jobs that have not started, and stop counting the threads that have."""
        self._jobs.clear()
        self._places.clear()

    def _start_thread(self) -> None:
        place = object()
        with self._lock:
            is_full = len(self._places) >= self._width
            if not self._jobs or (is_full and self._is_supervised):
                return
            if is_full:
                self._is_supervised = True
            else:
                self._places.append(place)
                self._last_start = time.monotonic()
        if is_full:
            if not run_in_background(self._supervise):
                self._is_supervised = False
        elif not run_in_background(partial(self._run, place)):
            self._run(place)

    def _supervise(self) -> None:
        while self._jobs:
            time.sleep(self._stall_seconds / 10)
            if time.monotonic() - self._last_start >= self._stall_seconds:
                with self._lock:
                    del self._places[:1]
                self._start_thread()
        self._is_supervised = False
        self._start_thread()

    def _run(self, place: object) -> None:
        self.threads.add(threading.get_ident())
        while place in self._places and self._call_next():
            pass
        with self._lock:
            if place in self._places:
                self._places.remove(place)
        self.threads.discard(threading.get_ident())
        self._start_thread()  # a job may have come since this thread found none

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


dispatcher = ThreadPool(width=1, stall_seconds=0.1)
"""Runs callbacks one after another, away from the drivers' threads."""
host_tasks = ThreadPool(width=32, stall_seconds=1.0)
"""Runs native kernels, and the transfers that need the host's work."""


def check_callable(function: object) -> None:
    if not callable(function):
        raise TypeError(f"a callback must be callable, got {type(function).__name__}")
