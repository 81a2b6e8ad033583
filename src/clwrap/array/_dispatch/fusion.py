"""`fuse`: holding a function's elementwise work back, so that it runs in few kernels."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

from clwrap.array._core.array import Array
from clwrap.array._dispatch.pending import Pending, compute, sources
from clwrap.array._dispatch.readers import register

P = ParamSpec("P")
R = TypeVar("R")

_LEAST_TO_PRUNE = 1024


class _Call:
    """One call of a fused function. A task that it starts inherits this, and can outlive it."""

    def __init__(self) -> None:
        self.is_open = True
        self._results: list[weakref.ref[Array]] = []
        self._prune_at = _LEAST_TO_PRUNE

    def add(self, array: Array) -> None:
        self._results.append(weakref.ref(array))
        if len(self._results) > self._prune_at:
            self._results = [weakref.ref(each) for each in self.pending()]
            self._prune_at = 2 * len(self._results) + _LEAST_TO_PRUNE

    def pending(self) -> list[Array]:
        return [x for reference in self._results if type(x := reference()) is Pending]


current_call: ContextVar[_Call | None] = ContextVar("fuse", default=None)


def fuse(function: Callable[P, R]) -> Callable[P, R]:
    """Run a function's elementwise operations, and a reduction of their result, as one kernel.

    Any function keeps its meaning, up to rounding: whatever needs a value computes it first.
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, got {type(function).__name__}")

    @functools.wraps(function)
    def fused(*args: P.args, **kwargs: P.kwargs) -> R:
        outer = current_call.get()
        if outer is not None and outer.is_open:
            return function(*args, **kwargs)
        call = _Call()
        try:
            current_call.set(call)
            result = function(*args, **kwargs)
        finally:
            call.is_open = False
            current_call.set(None)
        # After an exception, what is left is computed only if something comes to need it.
        compute([x for x in call.pending() if not x.device.closed])
        return result

    return fused


def release(array: Array) -> Array:
    """Make a deferred array safe for the user to hold."""
    call = current_call.get()
    # A write through a Buffer cannot be seen coming, so what reads such memory cannot wait.
    if call is None or not call.is_open or any(x._values[0].is_shared for x in sources(array)):
        compute([array])
    else:
        register(array)
        call.add(array)
    return array
