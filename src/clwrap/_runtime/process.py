"""What concerns the whole process: the optional C module, signals, fork and exit."""

from __future__ import annotations

import atexit
import ctypes
import importlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from clwrap._signals import handlers_preserved
from clwrap.errors import Error

T = TypeVar("T")

_EXIT_GRACE_SECONDS = 1.0

_starting = threading.RLock()


def env_flag(name: str) -> bool:
    return os.environ.get(name, "") not in ("", "0")


def _import_speedups() -> Any:
    if env_flag("CLWRAP_NO_SPEEDUPS"):
        return None
    try:
        return importlib.import_module("clwrap._speedups")
    except ImportError:
        return None


speedups = _import_speedups()


class State:
    """Where the process stands with its drivers."""

    started = False
    """A driver has been loaded."""
    forked = False
    """This is a forked child of a process that had loaded a driver."""
    releasing = True
    """Objects are given back to the driver. After a fork, and at exit, they are abandoned."""


on_fork: list[Callable[[], None]] = []
"""Run in a forked child, to close the ways into the driver."""
on_exit: list[Callable[[], None]] = []
"""Run at exit, to cancel or hurry what is pending."""
busy_checks: list[Callable[[], bool]] = []
"""Each says whether work is pending that exit should give a moment to end."""
callback_checks: list[Callable[[], bool]] = []
"""Each says whether a driver has a callback into Python, which its teardown would call."""
on_abandon: list[Callable[[], None]] = []
"""Run last at exit, to get driver threads out of Python before the interpreter goes."""


def immortal(value: T) -> T:
    """Keep an object through interpreter shutdown, when a driver thread may still use it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    return value


def check_not_forked() -> None:
    if State.forked:
        raise Error(
            "OpenCL cannot be used in a process that was forked after its parent used it. "
            "Start workers with the 'spawn' method: multiprocessing.get_context('spawn')"
        )


@contextmanager
def starting_driver() -> Iterator[None]:
    """For calls that may start a driver. They take turns, since not every start is thread-safe."""
    check_not_forked()
    with _starting, handlers_preserved():
        yield


def _stop_releasing() -> None:
    State.releasing = False
    if speedups is not None:
        speedups.stop()


def _after_fork_in_child() -> None:
    if State.started:
        State.forked = True
        _stop_releasing()
        for hook in on_fork:
            hook()


def _skip_driver_teardown() -> None:
    """End the process once Python has shut down, with its status but without C destructors.

    Those would free a driver's compiler under its running threads, wait for a kernel, or call
    back into a Python that is gone.
    glibc's on_exit passes the exit status to its handlers, newest first.
    """
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        if hasattr(libc, "on_exit"):
            libc.on_exit(libc._exit, None)
            libc["__cxa_atexit"](libc.fflush, None, None)


def _shut_down() -> None:
    if not State.started:
        return
    idle = False
    try:
        if not State.forked:
            for hook in on_exit:
                hook()
            deadline = time.monotonic() + _EXIT_GRACE_SECONDS
            while any(busy() for busy in busy_checks) and time.monotonic() < deadline:
                time.sleep(0.001)
            idle = not any(busy() for busy in busy_checks)
    finally:
        _stop_releasing()
        if not idle or any(pending() for pending in callback_checks):
            _skip_driver_teardown()
        for hook in on_abandon:
            hook()


atexit.register(_shut_down)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
