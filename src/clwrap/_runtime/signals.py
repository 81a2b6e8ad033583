"""Keeping the program's signal handlers, and keeping Ctrl-C out of the engine's bookkeeping."""

from __future__ import annotations

import ctypes
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import FrameType
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# The `signal` module only adds conversions to enums, which cost ten times the call itself.
_signal = importlib.import_module("_signal")
_SIGINT = _signal.SIGINT

_Action = ctypes.c_char * 256  # more than any system's struct sigaction
_sigaction = (lambda *_: -1) if sys.platform == "win32" else ctypes.PyDLL(None).sigaction

_postponed: list[FrameType | None] = []


@contextmanager
def handlers_preserved() -> Iterator[None]:
    """Undo the changes that a starting driver makes to the program's signal handlers."""
    saved = {}
    for number in range(1, 32):
        action = _Action()
        # CPU drivers need SIGFPE to survive a kernel's division by zero.
        if number != _signal.SIGFPE and _sigaction(number, None, action) == 0:
            saved[number] = action
    try:
        yield
    finally:
        for number, action in saved.items():
            _sigaction(number, action, None)


def _postpone(number: int, frame: FrameType | None) -> None:
    _postponed.append(frame)


def uninterruptible(function: Callable[P, T]) -> Callable[P, T]:
    """Make Ctrl-C wait until a short function has returned. This costs a few microseconds.

    It is for changes that would leave a queue or a background thread stuck if they were half made.
    """

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        handler = _signal.getsignal(_SIGINT)
        is_main = threading.get_ident() == threading.main_thread().ident
        if not is_main or handler is _postpone or not callable(handler):
            return function(*args, **kwargs)
        action = _Action()  # a C library may have put a handler of its own before Python's
        _sigaction(_SIGINT, None, action)
        try:
            _set_handler(_postpone)
            return function(*args, **kwargs)
        finally:
            _set_handler(handler)
            _sigaction(_SIGINT, action, None)
            if _postponed:
                frame = _postponed.pop()
                _postponed.clear()
                handler(_SIGINT, frame)

    return guarded


def _set_handler(handler: object) -> None:
    try:  # noqa: SIM105 (contextlib.suppress is slow)
        _signal.signal(_SIGINT, handler)
    except ValueError:  # `threading` was first imported on another thread, and takes it for main
        pass
