"""`fuse`: holding a function's elementwise work back, so that it runs in few kernels."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

from clwrap._runtime.locks import unless_finalizing
from clwrap.array._codegen.loop import Loop
from clwrap.array._codegen.operands import KernelOperand
from clwrap.array._core.array import Array
from clwrap.array._core.layout import Layout
from clwrap.array._dispatch.pending import Pending, compute, computing, defer
from clwrap.array._dispatch.readers import register

P = ParamSpec("P")
R = TypeVar("R")

_LEAST_TO_PRUNE = 1024


class FusedCall:
    """One call of a fused function. A task that it starts inherits this, and can outlive it."""

    __slots__ = ("is_open", "prune_at", "results")

    def __init__(self) -> None:
        self.is_open = True
        self.results: list[weakref.ref[Array]] = []
        self.prune_at = _LEAST_TO_PRUNE

    def pending(self) -> list[Array]:
        return [x for reference in self.results if type(x := reference()) is Pending]

    def prune(self) -> None:
        self.results = [weakref.ref(each) for each in self.pending()]
        self.prune_at = 2 * len(self.results) + _LEAST_TO_PRUNE


current_call: ContextVar[FusedCall | None] = ContextVar("fuse", default=None)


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
        call = FusedCall()
        try:
            current_call.set(call)
            result = function(*args, **kwargs)
        finally:
            call.is_open = False
            current_call.set(None)
        # After an exception, what is left is computed only if something comes to need it.
        if left := call.pending():
            compute([x for x in left if not x._layout.stream.state.closed])
        return result

    return fused


def hold(call: FusedCall, loop: Loop, layout: Layout, operands: Sequence[KernelOperand]) -> Array:
    """A pending array that is safe for the user to hold."""
    with unless_finalizing(computing):
        array = defer(loop, layout, operands)
        # A write through a Buffer cannot be seen coming, so what reads such memory cannot wait.
        if array._expression.is_shared:
            compute([array])
        else:
            call.results.append(register(array))
            if len(call.results) > call.prune_at:
                call.prune()
    return array
