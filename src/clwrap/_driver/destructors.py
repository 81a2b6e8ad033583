"""Notifications that the driver has destroyed an object."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any

from clwrap._cdef.binding import ffi
from clwrap._driver.api import Function
from clwrap._driver.resource import Handle
from clwrap._runtime import process
from clwrap._runtime.callbacks import check_callable, dispatcher
from clwrap._runtime.threads import Job

_tokens = itertools.count(1)
_actions: dict[int, Job] = process.immortal({})


def any_pending() -> bool:
    """Whether a driver has a callback into Python, which its teardown would call."""
    return bool(_actions)


def _run_action(ptr: int, user_data: Any) -> None:
    _actions.pop(int(ffi.cast("uintptr_t", user_data)))()


_on_destroyed = process.immortal(ffi.callback("void __stdcall(uintptr_t, void *)", _run_action))


def add_destructor_callback(register: Function, handle: Handle, function: Job) -> None:
    """Dispatch a user's callback through `register`, one of the clSet*DestructorCallback."""
    check_callable(function)
    _register(register, handle, partial(dispatcher.submit, function))


def keep_until_destroyed(register: Function, handle: Handle, value: object) -> None:
    _register(register, handle, lambda: value)


def _register(register: Function, handle: Handle, action: Job) -> None:
    token = next(_tokens)
    _actions[token] = action
    try:
        register(handle, _on_destroyed, ffi.cast("void *", token))
    except Exception:
        del _actions[token]
        raise
