"""Background threads, and a way to wait for them that Ctrl-C interrupts."""

from __future__ import annotations

import _thread
import sys
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from clwrap._runtime import log, process
from clwrap._runtime.process import Drivers
from clwrap._runtime.signals import uninterruptible

T = TypeVar("T")

Job = Callable[[], object]

_SIGNAL_CHECK_SECONDS = 0.025
# Without the GIL, what a thread has made is not freed while that thread sleeps.
_IDLE_THREAD_SECONDS = 10.0 if getattr(sys, "_is_gil_enabled", lambda: True)() else 0.05


class Latch:
    """A flag that is set once. It is cheaper than `threading.Event`, and safe in finalizers."""

    __slots__ = ("_lock", "is_set")

    def __init__(self) -> None:
        self.is_set = False
        self._lock = _thread.allocate_lock()
        self._lock.acquire()

    def set(self) -> None:
        self.is_set = True
        self._wake_one()

    def wait(self, deadline: float | None = None) -> bool:
        """Wait until set, or until `deadline` on the monotonic clock. Returns whether it is set."""
        while not self.is_set:
            process.check_not_forked()
            # A signal that lands on a driver's thread does not end this wait, so wake up often.
            step = _SIGNAL_CHECK_SECONDS
            if deadline is not None:
                step = min(step, deadline - time.monotonic())
                if step <= 0:
                    return False
            if self._lock.acquire(timeout=step):
                self._wake_one()
        return True

    def _wake_one(self) -> None:
        try:  # noqa: SIM105 (contextlib.suppress would double the cost of a wake-up)
            self._lock.release()
        except RuntimeError:
            pass


def pause(seconds: float) -> None:
    """`time.sleep`, which on Windows fails in the finalizers that run as Python exits."""
    if Drivers.running:
        time.sleep(seconds)
    else:
        held = _thread.allocate_lock()
        held.acquire()
        held.acquire(timeout=seconds)


class _Worker:
    """A daemon thread that stays around for a while, in case there is another job."""

    def __init__(self) -> None:
        self.job: Job | None = None
        self.assigned = _thread.allocate_lock()

    def serve(self) -> None:
        while self._next_job():
            assert self.job is not None
            try:
                self.job()
            except BaseException:
                log.logger().exception("a background job failed")
            self.job = None
            _idle.append(self)

    def _next_job(self) -> bool:
        if self.assigned.acquire(timeout=_IDLE_THREAD_SECONDS):
            return True
        try:
            _idle.remove(self)
        except ValueError:  # someone has just picked this worker
            return self.assigned.acquire()
        return False


_idle: list[_Worker] = []


@uninterruptible
def run_in_background(job: Job) -> bool:
    """Start a job at once on a thread of its own. Returns False if no thread can be had.

    This takes no lock, not even the `threading` module's, so finalizers can call it.
    """
    if not Drivers.running:
        return False
    try:
        worker = _idle.pop()
    except IndexError:
        worker = _Worker()
        worker.job = job
        try:
            _thread.start_new_thread(worker.serve, ())
        except RuntimeError:  # as in Python 3.12's exit handlers
            return False
    else:
        worker.job = job
        worker.assigned.release()
    return True


class Service:
    """A loop that gets a thread on first use, and keeps it until the process exits."""

    def __init__(self, loop: Job) -> None:
        self._loop = loop
        self._started = _thread.allocate_lock()

    def start(self) -> None:
        if not self._started.locked():
            self._start()

    @uninterruptible
    def _start(self) -> None:
        if self._started.acquire(blocking=False) and not run_in_background(self._loop):
            self._started.release()

    @property
    def is_running(self) -> bool:
        return Drivers.running and self._started.locked()


def deadline_after(timeout: float | None) -> float | None:
    if timeout is None:
        return None
    if not timeout >= 0:
        raise ValueError(f"timeout must be None or at least 0 seconds, got {timeout!r}")
    return time.monotonic() + timeout


_long_calls: set[Latch] = set()


def interruptibly(call: Callable[[], T]) -> T:
    """Make a long driver call that Ctrl-C can walk away from. The call itself runs to its end."""
    if threading.current_thread() is not threading.main_thread():
        return call()
    done = Latch()
    results: list[T] = []
    errors: list[Exception] = []

    def job() -> None:
        _long_calls.add(done)
        try:
            results.append(call())
        except Exception as error:
            errors.append(error)
        finally:
            _long_calls.discard(done)
            done.set()

    if not run_in_background(job):
        return call()
    done.wait()
    if errors:
        raise errors.pop()
    return results.pop()


def any_long_call() -> bool:
    return bool(_long_calls)
