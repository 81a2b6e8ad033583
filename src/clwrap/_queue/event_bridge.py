"""Ties between the host's promises and the driver's user events, in both directions."""

from __future__ import annotations

from contextlib import suppress

from clwrap import _log, _process
from clwrap._api import error_for
from clwrap._backlog import Promise
from clwrap._cdef import constants as c
from clwrap._context import Context
from clwrap._monitor import monitor
from clwrap._resource import Handle, own
from clwrap._threads import run_in_background
from clwrap._wait import block_on, status_of
from clwrap.errors import Error, OpenCLError

FAILED = c.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST

_unset: set[Promise] = set()
"""The promises behind the user events of ours that are not set."""


def cancel_at_exit(promise: Promise) -> None:
    _unset.add(promise)
    promise.listen(lambda: _unset.discard(promise))


def stand_in(context: Context, promise: Promise) -> Handle:
    """A user event in the driver that ends as the promise does."""
    api = context._api
    handle = own(api, "Event", api.clCreateUserEvent(context._open()))

    def finish(status: int) -> None:
        code = api.raw.clSetUserEventStatus(handle, status)
        if code and status_of(api, handle) > c.CL_COMPLETE:  # not just set by another library
            _log.logger().error("%s", error_for(code, "clSetUserEventStatus"))

    def on_settled() -> None:
        if promise.span is None:
            finish(c.CL_COMPLETE if promise.error is None else FAILED)
        else:
            last = promise.span[1]
            monitor.watch(api, last, c.CL_COMPLETE, lambda: finish(block_on(api, last)))

    promise.listen(on_settled)
    return handle


def follow_driver(context: Context, handle: Handle, promise: Promise) -> None:
    """Settle a promise when a user event in the driver is set."""
    api = context._api

    def settle() -> None:
        status = status_of(api, handle)
        if status <= c.CL_COMPLETE:
            run_in_background(lambda: settle_as(promise, status))  # starting commands may block
        elif not promise.settled:  # a query that failed has woken us
            follow_driver(context, handle, promise)

    monitor.watch(api, handle, c.CL_COMPLETE, settle, or_when=promise.announced)


def settle_as(promise: Promise, status: int) -> None:
    """Settle a promise if this status of its user event says that it has been set."""
    if status == c.CL_COMPLETE:
        promise.settle()
    elif status < c.CL_COMPLETE:
        promise.settle(error=error_for(status, "clSetUserEventStatus", "a user event failed"))


def cancellation(reason: str) -> OpenCLError:
    return OpenCLError(FAILED, "clWaitForEvents", reason)


def _cancel_unset() -> None:
    for promise in _unset.copy():
        with suppress(Error):
            promise.settle(error=cancellation("the program ended before a user event was set"))


_process.on_exit.insert(0, _cancel_unset)
