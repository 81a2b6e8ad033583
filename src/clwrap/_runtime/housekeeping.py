"""One thread that cleans up after the objects that the program drops.

Its jobs may block in a driver, but never wait for the program.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from clwrap._runtime import log
from clwrap._runtime.process import Drivers
from clwrap._runtime.threads import Job, Service

Chore = Callable[[], bool]
"""Makes some progress, and returns whether it must be called again."""

_CHORE_SECONDS = 0.005
_LONGEST_REST_SECONDS = 0.1
_CHORE_REST = 10  # times a round's own duration, so that many chores cost a fixed share of the time


class DropWatch(weakref.ref[object]):
    """A weak reference that runs a job once its object is gone. Dropping it cancels the job."""

    __slots__ = ("job",)

    job: Job


_inbox: SimpleQueue[Job | DropWatch] = SimpleQueue()
# Jobs wait here, so that `busy` sees them until they start. The inbox cannot show that: it is empty
# as soon as it has handed an item to the thread, which is not yet in `_working` then.
_due: deque[Job] = deque()
_chores: set[Chore] = set()
_working: set[int] = set()  # holds the thread's identifier, except while it sleeps


def when_dropped(value: object, job: Job) -> DropWatch:
    """Unlike `__del__`, this runs no Python at the drop, so no signal handler can cut it short."""
    service.start()
    watch = DropWatch(value, _inbox.put)
    watch.job = job
    return watch


def run_soon(job: Job) -> None:
    service.start()
    _due.append(job)
    _inbox.put(_run_due)


def _run_due() -> None:
    while _due:
        _attempt(_due.popleft())


def repeat(chore: Chore) -> None:
    """Call a chore every few milliseconds until it is done, unless that is so already."""
    if chore not in _chores:
        run_soon(partial(_chores.add, chore))


def busy() -> bool:
    """Whether the thread has work, and the caller could wait for that."""
    has_work = _due or not _inbox.empty() or _working or _chores
    return bool(has_work) and service.is_running and threading.get_ident() not in _working


def abandon() -> None:
    _chores.clear()
    _due.clear()
    with suppress(Empty):
        while True:
            _inbox.get_nowait()


def _serve() -> None:
    next_round = 0.0
    while Drivers.running:
        had_chores = bool(_chores)
        _run_next_job(max(next_round - time.monotonic(), 0) if had_chores else None)
        start = time.monotonic()
        if not had_chores:
            next_round = start + _CHORE_SECONDS
        elif start >= next_round:
            _do_chores()
            now = time.monotonic()
            next_round = now + min(
                _CHORE_SECONDS + (now - start) * _CHORE_REST, _LONGEST_REST_SECONDS
            )
        _working.clear()


def _run_next_job(timeout: float | None) -> None:
    try:
        item = _inbox.get(timeout=timeout)
    except Empty:
        return
    _working.add(threading.get_ident())
    _attempt(item.job if isinstance(item, DropWatch) else item)


def _do_chores() -> None:
    _working.add(threading.get_ident())
    for chore in _chores.copy():
        _chores.discard(chore)  # first, so that work which arrives during the call asks again
        if _attempt(chore):
            _chores.add(chore)


def _attempt(job: Job) -> object:
    try:
        return Drivers.running and job()
    except Exception:
        log.logger().exception("cleaning up in the background failed")
        return False


service = Service(_serve)
