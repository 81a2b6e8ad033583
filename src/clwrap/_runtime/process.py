"""What concerns the whole process: the optional C module, and whether drivers may be used."""

from __future__ import annotations

import ctypes
import importlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from clwrap._runtime.signals import handlers_preserved
from clwrap.errors import Error

T = TypeVar("T")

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


class Drivers:
    """Where the process stands with its drivers."""

    started = False
    """A driver has been loaded."""
    forked = False
    """This is a forked child of a process that had loaded a driver."""
    releasing = True
    """Objects are given back to the driver. After a fork, and at exit, they are abandoned."""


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


@contextmanager
def starting_driver() -> Iterator[None]:
    """For calls that may start a driver. They take turns, since not every start is thread-safe."""
    check_not_forked()
    with _starting, handlers_preserved():
        yield
