"""Ties between the host's outcomes and the driver's user events, in both directions."""

from __future__ import annotations

from contextlib import suppress

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._driver.api import error_for
from clwrap._driver.handle import Handle, own
from clwrap._queue.held import HostOutcome
from clwrap._queue.poller import poller
from clwrap._queue.wait import block_on, status_of
from clwrap._runtime import housekeeping, log
from clwrap._runtime.signals import uninterruptible
from clwrap.errors import Error, OpenCLError

FAILED = c.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST

_unset: dict[HostOutcome, object] = {}
"""The outcome of each user event that is not set, and what is to be kept until then."""


@uninterruptible
def cancel_at_exit(outcome: HostOutcome, keep: object = None) -> None:
    _unset[outcome] = keep
    outcome.listen(lambda: _unset.pop(outcome, None))


@uninterruptible
def mirror_in_driver(context: Context, outcome: HostOutcome) -> Handle:
    """A user event in the driver that ends as the outcome does."""
    api = context._api
    handle = own(api, "Event", api.clCreateUserEvent(context._open()))

    def finish(status: int) -> None:
        code = api.raw.clSetUserEventStatus(handle, status)
        if code and status_of(api, handle) > c.CL_COMPLETE:  # not just set by another library
            log.logger().error("%s", error_for(code, "clSetUserEventStatus"))

    def on_settled() -> None:
        if outcome.span is None:
            finish(c.CL_COMPLETE if outcome.error is None else FAILED)
        else:
            last = outcome.span[1]
            poller.watch(api, last, c.CL_COMPLETE, lambda: finish(block_on(api, last)))

    outcome.listen(on_settled)
    return handle


@uninterruptible
def follow_driver(context: Context, handle: Handle, outcome: HostOutcome) -> None:
    """Settle an outcome when a user event in the driver is set."""
    api = context._api

    def settle() -> None:
        status = status_of(api, handle, unknown=c.CL_SUBMITTED)
        if status <= c.CL_COMPLETE:
            # Not on the poller's thread, since starting the commands behind it may block.
            housekeeping.run_soon(lambda: settle_as(outcome, status))
        elif not outcome.settled:  # the poller also calls this if its query fails: watch again
            follow_driver(context, handle, outcome)

    poller.watch(api, handle, c.CL_COMPLETE, settle, or_when=outcome.announced)


def settle_as(outcome: HostOutcome, status: int) -> None:
    """Settle an outcome if this status of its user event says that it has been set."""
    if status == c.CL_COMPLETE:
        outcome.settle()
    elif status < c.CL_COMPLETE:
        outcome.settle(error=error_for(status, "clSetUserEventStatus", "a user event failed"))


def cancellation(reason: str) -> OpenCLError:
    return OpenCLError(FAILED, "clWaitForEvents", reason)


@uninterruptible
def cancel_unset_user_events() -> None:
    for outcome in _unset.copy():
        with suppress(Error):
            outcome.settle(error=cancellation("the program ended before a user event was set"))
