"""Releases that must wait for the commands in flight, without making anyone else wait.

NVIDIA's driver blocks the release of memory and programs for as long as any kernel runs, and
no driver knows which commands use shared virtual memory.
"""

from __future__ import annotations

import _thread
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from clwrap._device.context import Context
from clwrap._driver import api
from clwrap._driver.resource import Handle, Release, releaser
from clwrap._queue.state import queues_of
from clwrap._runtime import process
from clwrap._runtime.process import Drivers
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import Job, run_in_background
from clwrap.errors import Error

_RECLAIM_SECONDS = 5.0

_working: set[Releases] = process.immortal(set())
_waiting: dict[object, Job] = process.immortal({})


class Releases:
    """One context's deferred releases. Its methods never block, so finalizers can call them."""

    def __init__(self, context: Context) -> None:
        self._context_ptr = context._ptr
        self._jobs: deque[Job] = deque()
        self._running = _thread.allocate_lock()

    def when_idle(self, job: Job) -> None:
        """Run a job now if no command seems to be in flight, else after those that are."""
        if all(state.is_idle() for state in queues_of(self._context_ptr)):
            job()
        else:
            self.after_commands(job)

    def after_commands(self, job: Job) -> None:
        """Run a job in the background, when every command enqueued so far has ended."""
        self._jobs.append(job)
        self._ensure_running()

    @uninterruptible
    def _ensure_running(self) -> None:
        if self._jobs and self._running.acquire(blocking=False):
            _working.add(self)
            if not run_in_background(self._run):
                self._stop()

    def _stop(self) -> None:
        _working.discard(self)
        self._running.release()

    def _run(self) -> None:
        try:
            while self._jobs and Drivers.releasing:
                count = len(self._jobs)
                self._finish_commands()
                for _ in range(count):
                    if Drivers.releasing:
                        self._jobs.popleft()()
        finally:
            self._stop()
        if Drivers.releasing:
            self._ensure_running()

    def _finish_commands(self) -> None:
        for state in queues_of(self._context_ptr):
            queue = state.handle
            if queue is None:
                continue
            # Not clFinish, which a busy program could keep from ever returning.
            try:
                state.wait(state.mark())
            except Error:
                with suppress(Error):
                    state.api.clFinish(queue)


def deferred(defer: Callable[[Job], None], job: Job) -> Release:
    """A handle's release that passes `job` to `defer`.

    The job is held from here, not by the handle: the collector finalizes all of a cycle at once,
    which would release the handles that the job keeps or uses before it has run.
    """
    token = object()
    _waiting[token] = job
    return lambda _: defer(_waiting.pop(token))


def own_deferred(
    context: Context, kind: str, ptr: int, owner: object = None, *, after_commands: bool = False
) -> Handle:
    """Like `own`, for an object whose release may block. On CPU devices none does.

    Args:
        context: The object's context, which the handle keeps alive.
        kind: As in `clRelease<kind>`.
        ptr: The reference to take over.
        owner: What must outlive the object.
        after_commands: Wait for commands on any device: the driver does not hold what they use.
    """
    release = releaser(context._api, kind)
    owners = (context._handle, owner)
    if not (after_commands or context._quirks.release_waits_for_kernels):
        return Handle(ptr, release, owners)
    holder = [Handle(ptr, release, owners)]  # emptying this list is what releases the object
    releases = context._helper(Releases)
    defer = releases.after_commands if after_commands else releases.when_idle
    return Handle(ptr, deferred(defer, holder.clear))


def _await_releases() -> None:
    deadline = time.monotonic() + _RECLAIM_SECONDS
    while _working and time.monotonic() < deadline:
        time.sleep(0.001)


def busy() -> bool:
    return bool(_working)


api.reclaim_hooks.append(_await_releases)
