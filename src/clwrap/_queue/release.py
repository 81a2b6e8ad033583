"""Handles for objects that cannot be released while commands are in flight.

At its drop, such an object goes on the retirement lists of the queues that it must wait for.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from clwrap._device.context import Context
from clwrap._driver import api
from clwrap._driver.handle import Handle, releaser
from clwrap._queue.state import crowded, queues_of
from clwrap._runtime import housekeeping
from clwrap._runtime.threads import pause

Retire = Callable[[Handle], object]

_RECLAIM_SECONDS = 5.0
_CROWDED_LENGTH = 128


class Loan:
    """A token for another's memory. It holds the lender until the buffer has been retired.

    So a signal's handler that cuts the buffer's finalizer short cannot free memory that is in use.
    """

    def __init__(self, lender: object) -> None:
        self.lender = lender


def own_deferred(context: Context, kind: str, ptr: int, owner: object = None) -> Handle:
    """Like `own`, for memory and programs, whose release blocks on some drivers."""
    return Handle(ptr, releaser(context._api, kind), (context._handle, owner), when_idle(context))


def when_idle(context: Context) -> Retire | None:
    """Retires an object so that its release does not block. None if no release does."""
    blocks = context._quirks.release_waits_for_kernels
    return partial(_keep_on_busy_queues, context._ptr) if blocks else None


def after_all_commands(context: Context) -> Retire:
    """Retires an object that any command might use without the driver's knowledge, as with SVM."""
    return partial(_keep_on_all_queues, context._ptr)


def after_its_commands(context: Context, token: Loan) -> Retire:
    """Retires a buffer over another's memory, on the queues that have `token` in `borrowed`."""
    return partial(_keep_on_its_queues, context._ptr, token, when_idle(context))


def _keep_on_busy_queues(context_ptr: int, handle: Handle) -> None:
    for state in queues_of(context_ptr):
        if state.tail.busy or state.shared:
            retirement = state.retirement
            retirement.keep_until_finished(handle)
            if len(retirement.unsealed) >= _CROWDED_LENGTH:
                crowded.add(state)


def _keep_on_all_queues(context_ptr: int, handle: Handle) -> None:
    for state in queues_of(context_ptr):
        state.retirement.keep_until_finished(handle)


def _keep_on_its_queues(context_ptr: int, token: Loan, also: Retire | None, handle: Handle) -> None:
    for state in queues_of(context_ptr):
        if token in state.borrowed:
            state.retirement.keep_until_finished(handle)
            state.borrowed.discard(token)
    token.lender = None  # the handle has it
    if also is not None:
        also(handle)


def sweep_crowded() -> None:
    for state in crowded.copy():
        crowded.discard(state)
        state.sweep_if_nearly_idle()


def _await_releases() -> None:
    deadline = time.monotonic() + _RECLAIM_SECONDS
    while housekeeping.busy() and time.monotonic() < deadline:
        pause(0.001)


api.reclaim_hooks.append(_await_releases)
