"""Events that the program sets."""

from __future__ import annotations

from contextlib import suppress

from clwrap import _log, _process
from clwrap._backlog import Promise
from clwrap._cdef import constants as c
from clwrap._context import Context, open_context
from clwrap._event import Event
from clwrap._info import signed
from clwrap._resource import Handle
from clwrap._signals import uninterruptible
from clwrap._stand_in import cancel_at_exit, cancellation, follow_driver, settle_as
from clwrap._threads import Job, run_in_background
from clwrap.enums import EventStatus
from clwrap.errors import Error, OpenCLError


class UserEvent(Event):
    """An event that the program sets, to hold commands back until the host is ready.

    If it is dropped or closed unset it fails, since nothing could set it any more.
    """

    _CLOSING_RANK = 0
    _TIMED = False
    _promise: Promise
    _exposed = False

    def __init__(self, context: Context) -> None:
        open_context(context)
        promise = Promise()
        self._context, self._lane = context, None
        # The driver's event is made only on demand: NVIDIA's take ever longer as they pile up.
        self._handle, self._promise = None, promise
        cancel_at_exit(promise)
        context._adopt(self)
        _log.debug("created UserEvent at %#x", id(self))

    @property
    def int_ptr(self) -> int:
        """The OpenCL handle, for other libraries. It is valid until this object is closed."""
        handle = self._open()
        if not self._exposed:  # from now on, the other library may set it
            self._exposed = True
            follow_driver(self._context, handle, self._promise)
        return handle.ptr

    def complete(self) -> None:
        """Let the commands that wait for this event run."""
        self._set(None)

    def fail(self) -> None:
        """Make this event, and every command that waits for it, fail."""
        self._set(cancellation("a user event was set to fail"))

    @uninterruptible
    def _set(self, error: OpenCLError | None) -> None:
        self._outcome()
        self._catch_up()
        if not self._promise.settle(error=error):
            raise ValueError(f"{self!r} has been set already, and can be set only once")

    def _catch_up(self) -> None:
        if self._exposed:  # the other library may have just set it
            settle_as(self._promise, signed(self._query(c.CL_EVENT_COMMAND_EXECUTION_STATUS)))

    @uninterruptible
    def _close(self, wait: bool) -> None:
        with suppress(Error):
            self._catch_up()
        self._promise.settle(error=cancellation("a user event was closed before it was set"))
        self._error, self._ended = self._promise.error, True
        super()._close(wait)

    def _when(self, outcome: Handle | Promise, status: int, action: Job) -> None:
        if status == EventStatus.SUBMITTED:  # which a user event is from the start
            action()
        else:
            super()._when(outcome, status, action)

    def __del__(self, state: type[_process.State] = _process.State) -> None:
        promise = self._promise
        if state.releasing and promise is not None and not promise.settled and not self._exposed:
            error = cancellation("a user event was dropped before it was set")
            run_in_background(lambda: promise.settle(error=error))
