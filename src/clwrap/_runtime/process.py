"""What concerns the whole process: the optional C module, and whether drivers may be used."""

from __future__ import annotations

import ctypes
import importlib
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from clwrap._runtime.locks import RLock
from clwrap._runtime.signals import preserving_handlers, uninterruptible
from clwrap.errors import Error

T = TypeVar("T")

_starting = RLock()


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

sanitizers: list[Any] = []
"""One for each `cl.sanitize` that is in force. The C module launches nothing while there is any."""


class Drivers:
    """Where the process stands with its drivers."""

    started = False
    """A driver has been loaded."""
    forked = False
    """This is a forked child of a process that had loaded a driver."""
    running = True
    """False after a fork, and once Python has run its exit handlers.

    From then on objects are abandoned rather than given back to the driver, and since no other
    thread can run, each call does all its work by itself.
    """


def immortal(value: T) -> T:
    """Keep an object through interpreter shutdown, when a driver thread may still use it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    return value


def check_not_forked() -> None:
    if Drivers.forked:
        raise Error(
            "OpenCL cannot be used in a process that was forked after its parent used it. "
            "Start workers with the 'spawn' method: multiprocessing.get_context('spawn')"
        )


@uninterruptible
def start_driver(call: Callable[[], T]) -> T:
    """Make a call that may start a driver. These take turns: not every start is thread-safe."""
    check_not_forked()
    with _starting:
        return preserving_handlers(call)


@cache
def skip_driver_teardown() -> None:
    """End the process once Python has shut down, with its status but without C destructors.

    Those would free a driver's compiler under its running threads, wait for a kernel, or call
    back into a Python that is gone.
    """
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        if hasattr(libc, "on_exit"):  # glibc passes the exit status to these, newest first
            libc.on_exit(libc._exit, None)
            libc["__cxa_atexit"](libc.fflush, None, None)
