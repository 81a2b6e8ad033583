"""Notifications that the driver has destroyed an object."""

from __future__ import annotations

import itertools
from typing import Any

from clwrap._cdef.binding import ffi
from clwrap._driver.api import Function
from clwrap._driver.handle import Handle
from clwrap._runtime import process
from clwrap._runtime.callbacks import check_callable, dispatcher
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import Job

_tokens = itertools.count(1)
_callbacks: dict[int, Job] = {}
_kept: dict[int, object] = process.immortal({})


def _on_destroyed_in_python(ptr: int, user_data: Any) -> None:
    token = int(ffi.cast("uintptr_t", user_data))
    _kept.pop(token, None)
    if (function := _callbacks.pop(token, None)) is not None:
        dispatcher.submit(function)


_on_destroyed = process.immortal(
    ffi.callback("void __stdcall(uintptr_t, void *)", _on_destroyed_in_python)
)


def add_destructor_callback(register: Function, handle: Handle, function: Job) -> None:
    """Dispatch a user's callback through `register`, one of the clSet*DestructorCallback."""
    check_callable(function)
    _register(register, handle, _callbacks, function)


def keep_until_destroyed(register: Function, handle: Handle, value: object) -> None:
    _register(register, handle, _kept, value)


@uninterruptible
def _register(register: Function, handle: Handle, table: dict[int, Any], value: object) -> None:
    token = next(_tokens)
    register(handle, _on_destroyed, ffi.cast("void *", token))
    table[token] = value  # the callback cannot come first, since `handle` keeps the object alive


def any_pending() -> bool:
    """Whether a driver has a callback into Python, which its teardown would call."""
    return bool(_callbacks or _kept)


def abandon_callbacks() -> None:
    _callbacks.clear()
