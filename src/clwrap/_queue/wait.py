"""Waiting for a driver's event in a way that Ctrl-C and timeouts interrupt.

No signal is handled inside clWaitForEvents. So a wait polls for a moment, which catches short
commands at no cost, and then leaves the blocking call to another thread.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._driver.api import Api, error_for
from clwrap._driver.handle import Handle, own
from clwrap._runtime import process
from clwrap._runtime.process import Drivers
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import Latch, pause, run_in_background
from clwrap.errors import Error

_MOST_SLEEPERS = 16  # a wait that times out leaves its thread blocked until the command ends

_speedups = process.speedups
_yield_processor = getattr(os, "sched_yield", lambda: None)
_sleepers: dict[Handle, Latch] = {}


class SpinPolicy(NamedTuple):
    """How a wait polls before it sleeps."""

    seconds: float
    yields: bool


CPU_SPIN = SpinPolicy(100e-6, yields=True)  # the device needs the core that polling takes
GPU_SPIN = SpinPolicy(2e-3, yields=False)

native_threads: set[int] = set()
"""The threads that are running a native kernel's function."""


def in_native_kernel() -> bool:
    return threading.get_ident() in native_threads


def check_may_wait() -> None:
    if native_threads and in_native_kernel():
        raise Error(
            "a native kernel cannot wait for OpenCL commands: they may be waiting for it. "
            "Pass it the buffers that it needs, or use a done callback"
        )


def status_of(api: Api, event: Handle, unknown: int | None = None) -> int:
    """A command's execution status. A query that fails gives `unknown`, or else its own error."""
    status = ffi.new("cl_int *")
    code = api.raw.clGetEventInfo(
        event.ptr, c.CL_EVENT_COMMAND_EXECUTION_STATUS, 4, status, ffi.NULL
    )
    return int((unknown or code) if code else status[0])


def mark(api: Api, queue: Handle) -> Handle:
    """The event of a new marker, which ends after all that the driver has of a queue."""
    event = ffi.new("uintptr_t *")
    # No retry when out of memory: that waits for the retirement lists, which call this.
    if code := api.raw.clEnqueueMarkerWithWaitList(queue, 0, ffi.NULL, event):
        raise error_for(code, "clEnqueueMarkerWithWaitList")
    return own(api, "Event", event[0])


def block_on(api: Api, event: Handle) -> int:
    """Every wait ends here: only this call synchronises memory, and reports every failure."""
    return int(api.raw.clWaitForEvents(1, [event.ptr]))


def quick_wait(api: Api, spin: SpinPolicy) -> Callable[[int, int], int | None] | None:
    """With the C module: one call that flushes a queue and polls an event. 0 means complete."""
    if _speedups is None or api.synchronous:
        return None
    return partial(_speedups.poll, api.waiting_functions, *spin)


def wait_for_event(api: Api, event: Handle, spin: SpinPolicy, deadline: float | None) -> int | None:
    """Wait for a flushed command. Returns clWaitForEvents' code, or None at the deadline.

    Args:
        api: The event's platform.
        event: The command's event.
        spin: How to poll.
        deadline: When to give up, on the monotonic clock.
    """
    if api.synchronous:
        return block_on(api, event)
    seconds, yields = spin
    if deadline is not None:
        seconds = min(seconds, deadline - time.monotonic())
    code: int | None
    if _speedups is None:
        code = _poll(api, event, seconds, yields)
    else:
        code = _speedups.poll(api.waiting_functions, seconds, yields, 0, event.ptr)
    if code is not None:
        return code
    if deadline is None and threading.get_ident() != threading.main_thread().ident:
        return block_on(api, event)  # signals go to the main thread alone
    return block_on(api, event) if _sleep(api, event, deadline) else None


def _poll(api: Api, event: Handle, seconds: float, yields: bool) -> int | None:
    end = time.perf_counter() + seconds
    while status_of(api, event) > c.CL_COMPLETE:
        if time.perf_counter() >= end:
            return None
        if yields:
            _yield_processor()
    return block_on(api, event)


def _sleep(api: Api, event: Handle, deadline: float | None) -> bool:
    """Sleep until the command ends or the deadline comes. Returns whether it has ended."""
    if deadline is not None and time.monotonic() >= deadline:
        return False
    ended = _sleepers.get(event) if Drivers.running else None
    if ended is None and len(_sleepers) < _MOST_SLEEPERS:
        ended = _start_sleeper(api, event)
    if ended is not None:
        return ended.wait(deadline)
    while status_of(api, event) > c.CL_COMPLETE:
        if deadline is not None and time.monotonic() >= deadline:
            return False
        pause(0.001)
    return True


@uninterruptible
def _start_sleeper(api: Api, event: Handle) -> Latch | None:
    """Have a thread block on the event, for all its waits. At exit, none can be started."""
    ended = Latch()

    def block() -> None:
        try:
            _sleepers[event] = ended
            block_on(api, event)
        finally:
            _sleepers.pop(event, None)
            ended.set()

    return ended if run_in_background(block) else None
