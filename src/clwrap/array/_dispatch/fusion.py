"""`fuse`: holding a function's elementwise work back, so that it runs in few kernels."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

from clwrap._driver.resource import WeakKey, living
from clwrap.array._core.array import Array
from clwrap.array._dispatch.call import Call, Input
from clwrap.array._dispatch.expression import MOST_STEPS, Flat, Node
from clwrap.array._dispatch.pending import Pending, compute, computing, defer
from clwrap.array._dispatch.readers import register

P = ParamSpec("P")
R = TypeVar("R")

# Together these keep an expression within the steps of one kernel.
_REVIEW_INTERVAL = 96
_MOST_STEPS_KEPT = MOST_STEPS - _REVIEW_INTERVAL


class FusedCall:
    """One call of a fused function. A task that it starts inherits this, and can outlive it."""

    __slots__ = ("is_open", "recent", "reviewed")

    def __init__(self) -> None:
        self.is_open = True
        self.recent: list[weakref.ref[Array]] = []
        self.reviewed: dict[WeakKey, None] = {}

    def hold(self, call: Call, inputs: Sequence[Input]) -> Array:
        """A pending array that is safe for the user to hold."""
        with computing:  # another thread may be about to write an input's source
            array = defer(call, inputs)
            self.add(array)
        return array

    def add(self, array: Array) -> None:
        """From now on the user may hold a pending array."""
        self.recent.append(register(array))
        if len(self.recent) >= _REVIEW_INTERVAL:
            self._review()

    def _review(self) -> None:
        """Compute the long expressions, which would otherwise keep ever more memory."""
        arrays, self.recent = self.recent_pending(), []
        for array in arrays:
            self.reviewed[WeakKey(array, self.reviewed.pop)] = None
        nodes = [(x, node) for x in arrays if type(node := x._expression) is Node]
        compute([x for x, node in nodes if len(Flat([node]).nodes) > _MOST_STEPS_KEPT])

    def recent_pending(self) -> list[Array]:
        return [x for reference in self.recent if type(x := reference()) is Pending]


current_call: ContextVar[FusedCall | None] = ContextVar("fuse", default=None)


def fuse(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function, so that its elementwise operations run as one kernel.

    A reduction of their result joins that kernel, and no temporaries are stored. Any function keeps
    its meaning, up to rounding: its Python runs on every call, and whatever needs a value, such as
    a branch or a sort, computes that first. A call does not wait, unless the function does.

    Fusing saves passes over memory, so it pays on large arrays. On tiny ones, only long expressions
    gain.

    Examples:
        >>> @xp.fuse
        ... def squared_distance(x, y):
        ...     return xp.sum((x - y) ** 2)
        >>> squared_distance(xp.asarray([1, 2, 3]), xp.asarray([1, 0, 0]))
        Array(13, dtype=int64)
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, got {type(function).__name__}")

    @functools.wraps(function)
    def fused(*args: P.args, **kwargs: P.kwargs) -> R:
        outer = current_call.get()
        # At exit, a thread that Python has frozen may hold the lock.
        if (outer is not None and outer.is_open) or sys.is_finalizing():
            return function(*args, **kwargs)
        call = FusedCall()
        try:
            current_call.set(call)
            result = function(*args, **kwargs)
        finally:
            call.is_open = False
            current_call.set(None)
        # After an exception, what is left is computed only if something comes to need it.
        left = call.recent_pending()
        if call.reviewed:
            left += living(call.reviewed)
        if left:
            compute([x for x in left if not x._layout.stream.state.closed])
        return result

    return fused
