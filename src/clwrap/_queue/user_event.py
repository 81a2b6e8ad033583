"""Events that the program sets."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from clwrap._cdef import constants as c
from clwrap._device.context import Context, open_context
from clwrap._driver.handle import Handle
from clwrap._driver.info import signed
from clwrap._queue.event import Event
from clwrap._queue.event_bridge import cancel_at_exit, cancellation, follow_driver, settle_as
from clwrap._queue.held import HostOutcome
from clwrap._runtime import housekeeping, log
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import Job, Latch
from clwrap.enums import EventStatus
from clwrap.errors import Error, OpenCLError


class UserEvent(Event):
    """An event that the program sets, to hold commands back until the host is ready.

    If it is dropped or closed unset it fails, since nothing could set it any more.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> ready = cl.UserEvent(context)
        >>> held = cl.Buffer(context, 4, np.int32).fill(queue, 7, wait_for=[ready])
        >>> ready.complete()
        >>> held.wait()
    """

    _CLOSING_RANK = 0
    _TIMED = False
    _host_outcome: HostOutcome
    _exposed: Latch
    """Set once another library has the handle, and so may set the event."""

    def __init__(self, context: Context) -> None:
        open_context(context)
        outcome, exposed = HostOutcome(), Latch()
        self._context, self._state, self._exposed = context, None, exposed
        # The driver's event is made only on demand: NVIDIA's take ever longer as they pile up.
        self._handle, self._host_outcome = None, outcome

        def fail_if_unreachable() -> None:
            if not exposed.is_set:
                outcome.settle(error=cancellation("a user event was dropped before it was set"))

        cancel_at_exit(outcome, housekeeping.when_dropped(self, fail_if_unreachable))
        context._adopt(self)
        log.debug("created UserEvent at %#x", id(self))

    @property
    def int_ptr(self) -> int:
        """The OpenCL handle, for other libraries. It is valid until this object is closed."""
        handle = self._open()
        if not self._exposed.is_set:
            follow_driver(self._context, handle, self._host_outcome)
            self._exposed.set()
        return handle.ptr

    def complete(self) -> None:
        """Let the commands that wait for this event run. An event can be set only once."""
        self._set(None)

    def fail(self) -> None:
        """Make this event, and every command that waits for it, fail."""
        self._set(cancellation("a user event was set to fail"))

    @uninterruptible
    def _set(self, error: OpenCLError | None) -> None:
        self._outcome()
        self._catch_up()
        if not self._host_outcome.settle(error=error):
            raise ValueError(f"{self!r} has been set already, and can be set only once")

    def _catch_up(self) -> None:
        if self._exposed.is_set:  # the other library may have just set it
            settle_as(self._host_outcome, signed(self._query(c.CL_EVENT_COMMAND_EXECUTION_STATUS)))

    @uninterruptible
    def _close(self, wait: bool) -> None:
        with suppress(Error):
            self._catch_up()
        self._host_outcome.settle(error=cancellation("a user event was closed before it was set"))
        self._error, self._ended = self._host_outcome.error, True
        super()._close(wait)

    def _when(self, outcome: Handle | HostOutcome, status: int, action: Job) -> None:
        if status == EventStatus.SUBMITTED:  # which a user event is from the start
            action()
        else:
            super()._when(outcome, status, action)

    def _reference(self) -> Callable[[], Self]:
        """A weak reference, so that dropping an unset event makes it fail despite its callbacks.

        After that drop, a callback is given a copy of the event with the same outcome.
        """
        original, copy = weakref.ref(self), object.__new__(type(self))
        copy._context, copy._state, copy._handle = self._context, None, self._handle
        copy._host_outcome, copy._exposed = self._host_outcome, Latch()
        return lambda: copy if (event := original()) is None else event
