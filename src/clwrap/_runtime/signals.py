"""Keeping the program's signal handlers, and their exceptions out of the engine's bookkeeping."""

from __future__ import annotations

import ctypes
import importlib
import sys
import threading
from collections.abc import Callable
from functools import wraps
from itertools import compress
from types import FrameType
from typing import Any, ClassVar, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# The `signal` module only adds conversions to enums, which cost ten times the call itself.
_signal = importlib.import_module("_signal")
_NUMBERS = range(1, _signal.NSIG)

_Action = ctypes.c_void_p * 32  # larger than any struct sigaction. Its first word is the handler.
_libc: Any = None if sys.platform == "win32" else ctypes.PyDLL(None)
_sigaction = _libc.sigaction if _libc else lambda *_: -1


def _action_of(number: int) -> Any:
    """What the system does on a signal. A C library may have put its own code before Python's."""
    action = _Action()
    _sigaction(number, None, action)
    return action


def preserving_handlers(call: Callable[[], T]) -> T:
    """Make a call that may start a driver, and take back the signals that the driver takes over."""
    # CPU drivers need SIGFPE to survive a kernel's division by zero.
    numbers = [number for number in _NUMBERS[:31] if number != _signal.SIGFPE]
    before = [(number, _python_handler(number), _action_of(number)) for number in numbers]
    try:
        return call()
    finally:
        for number, handler, action in before:
            current = _action_of(number)[0]
            if current != action[0] and not _is_set_by_python(current):
                _take_back(number, handler, action)


def _python_handler(number: int) -> Any:
    handler = _signal.getsignal(number)
    return handler.handler if isinstance(handler, _Postponer) else handler


def _is_set_by_python(address: int | None) -> bool:
    """Whether a handler is the default, is "ignore", or lies in the interpreter's own code."""

    def library_of(function: object) -> object:
        found = (ctypes.c_void_p * 4)()  # a Dl_info, whose second word is the library's address
        _libc.dladdr(function, found)
        return found[1]

    is_special = (address or 0) in (_signal.SIG_DFL, _signal.SIG_IGN)
    return is_special or library_of(ctypes.c_void_p(address)) == library_of(_libc.Py_IncRef)


def _take_back(number: int, handler: Any, action: Any) -> None:
    _sigaction(number, action, None)
    # The main thread may have set another handler since `action` was saved. Only that thread can
    # call signal.signal, but PyErr_SetInterruptEx passes a signal to Python just as well.
    while (newer := _python_handler(number)) is not handler:
        handler = newer
        target = _libc.PyErr_SetInterruptEx if callable(handler) else handler
        _libc.PyOS_setsig(number, ctypes.cast(target, ctypes.c_void_p))


class _Postponer:
    """Stands in for a signal's Python handler while an uninterruptible function runs.

    At any other time it just calls the handler, so one that is left in place does no harm.
    """

    is_active = False
    postponed: ClassVar[dict[int, Any]] = {}

    def __init__(self, number: int, handler: Any) -> None:
        self.number, self.action = number, _action_of(number)
        self.handler: Any = handler.handler if isinstance(handler, _Postponer) else handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self.is_active:
            self.postponed[number] = self.handler
        else:
            self.handler(number, frame)


def uninterruptible(function: Callable[P, T]) -> Callable[P, T]:
    """Make signal handlers wait until a short function has returned. This costs about 10 us.

    A handler can raise anywhere on the main thread, as Ctrl-C's does. Use this for changes that
    would leave a queue, a mapping or a thread stuck if they were half made.
    """

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        if _Postponer.is_active or threading.get_ident() != threading.main_thread().ident:
            return function(*args, **kwargs)
        postponers = [_Postponer(*pair) for pair in _python_handlers()]
        try:
            for postponer in postponers:
                _set_handler(postponer.number, postponer)
            _Postponer.is_active = True
            return function(*args, **kwargs)
        finally:
            try:
                _restore(postponers)
            finally:
                _Postponer.is_active = False
                if _Postponer.postponed:
                    _call_postponed()

    return guarded


def is_postponing() -> bool:
    """Whether a signal is waiting for an uninterruptible function, which should then be brief."""
    return bool(_Postponer.postponed) and threading.get_ident() == threading.main_thread().ident


def _python_handlers() -> list[tuple[int, Any]]:
    # The default handler is 0, and one that Python did not set is None: both are false.
    handlers = list(map(_signal.getsignal, _NUMBERS))
    return [pair for pair in compress(enumerate(handlers, 1), handlers) if callable(pair[1])]


def _set_handler(number: int, handler: object) -> None:
    try:
        _signal.signal(number, handler)
    except ValueError as error:
        # If `threading` was first imported on another thread, it takes that one for the main one.
        if "main thread" not in str(error):
            raise


def _restore(postponers: list[_Postponer]) -> None:
    if postponers:
        newest = postponers.pop()
        try:
            if _signal.getsignal(newest.number) is newest:
                _set_handler(newest.number, newest.handler)
                _sigaction(newest.number, newest.action, None)
        finally:  # a handler that is back in place may have raised
            _restore(postponers)


def _call_postponed() -> None:
    if _Postponer.postponed:
        number, handler = _Postponer.postponed.popitem()
        try:
            handler(number, sys._getframe())
        finally:
            _call_postponed()
