"""Events: the outcome of a command, to wait for, await or be called back about."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Protocol, Self

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._driver.api import error_for, query
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import Info, member, number
from clwrap._driver.resource import Resource, foreign, retain_if
from clwrap._queue.event_bridge import FAILED, cancel_at_exit, follow_driver, mirror_in_driver
from clwrap._queue.held import HostOutcome
from clwrap._queue.held import lock as held_lock
from clwrap._queue.poller import poller
from clwrap._queue.profile import Profile, profile_of
from clwrap._queue.state import QueueState
from clwrap._queue.wait import (
    CPU_SPIN,
    block_on,
    check_may_wait,
    native_threads,
    status_of,
    wait_for_event,
)
from clwrap._runtime import process
from clwrap._runtime.callbacks import check_callable, dispatcher
from clwrap._runtime.process import Drivers
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import Job, deadline_after
from clwrap.enums import CommandType, EventStatus
from clwrap.errors import Error, OpenCLError


class _Awaiters:
    """The tasks that await one event. They share a watch, so a cancelled one leaves nothing."""

    def __init__(self) -> None:
        self._wakers: dict[Job, None] = {}
        self._has_ended = False

    def add(self, wake: Job) -> None:
        self._wakers[wake] = None
        if self._has_ended:
            wake()

    def discard(self, wake: Job) -> None:
        self._wakers.pop(wake, None)

    def wake_all(self) -> None:
        self._has_ended = True
        for wake in self._wakers.copy():
            wake()


class Event(Resource):
    """The outcome of a command. Dropping or closing an event does not affect its command.

    `await event` waits under asyncio. Cancelling that wait does not cancel the command.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> event = cl.Buffer(context, 4, np.int32).fill(queue, 7)
        >>> event.wait()
        >>> event.status.name, event.error
        ('COMPLETE', None)
    """

    # A launch sets only these slots. The rest keep the class's defaults until they are needed.
    __slots__ = ("_context", "_handle", "_state")

    _TIMED: ClassVar[bool] = True

    _context: Context
    _state: QueueState | None
    _host_outcome: HostOutcome | None = None  # unless the command is one plain driver call
    _closed = False
    _ended = False
    _error: BaseException | None = None
    _key: int | None = None
    _awaiters: _Awaiters | None = None

    command_type = Info(c.CL_EVENT_COMMAND_TYPE, member(CommandType), changes=True)
    """The kind of command. One that the host holds back or runs is a `USER` or a `MARKER`."""

    def __init__(self) -> None:
        raise TypeError("events are returned by commands. To make your own, use UserEvent")

    @classmethod
    def from_int_ptr(
        cls, ptr: int, context: Context | None = None, *, retain: bool = True
    ) -> Event:
        """Wrap another library's `cl_event`.

        `ptr` is the handle, and `context` its context, if you have that wrapped already. With
        `retain=False`, this takes over the caller's reference.
        """
        if context is not None:
            api, ptr = foreign(ptr)
            Context._of_foreign(number(query(api.clGetEventInfo, ptr, c.CL_EVENT_CONTEXT)), context)
        return _wrap_foreign(ptr, retain, context)

    @property
    def closed(self) -> bool:
        """Whether the event or its context has been closed."""
        return self._closed or self._context._handle is None

    @property
    def int_ptr(self) -> int:
        """The OpenCL handle, for other libraries. It is valid until this object is closed."""
        handle = self._open()
        self._flush()  # OpenCL requires it before another queue waits
        return handle.ptr

    @property
    def context(self) -> Context:
        """The context of the command."""
        return self._context

    @property
    def status(self) -> EventStatus:
        """How far the command has come. It is negative if the command failed."""
        status = self._poll()
        if self._error is not None:
            status = self._error.code if isinstance(self._error, OpenCLError) else FAILED
        return EventStatus(status)

    @property
    def error(self) -> BaseException | None:
        """What `wait` would raise if the command has failed; else None."""
        self._poll()
        return self._error

    @property
    def profile(self) -> Profile:
        """The command's timings. This waits for it, and its queue needs `profiling=True`.

        Raises:
            UnsupportedError: The driver has not timed the command.
        """
        self.wait()
        last = self._open()
        span = self._host_outcome.span if self._host_outcome is not None else None
        if not self._TIMED or (self._state is not None and not self._state.profiling):
            raise OpenCLError(
                c.CL_PROFILING_INFO_NOT_AVAILABLE,
                "clGetEventProfilingInfo",
                "only commands on a CommandQueue(context, profiling=True) have timings",
            )
        quirks = self._context._quirks if self._state is None else self._state.quirks
        times = profile_of(self._context._api, quirks, *(span or (last, last)))
        submitted = times.submitted or times.start  # drivers leave some stages of a marker at 0
        return Profile(times.queued or submitted, submitted, times.start, times.end)

    def wait(self, timeout: float | None = None) -> None:
        """Wait for the command to end, and raise its error if it failed.

        Raises:
            KernelError: A kernel on the command's queue has used a bad index.
            TimeoutError: It is still pending after `timeout` seconds.
        """
        state, handle = self._state, self._handle
        # A driver may not start the command until the queue is flushed, so any Python before that
        # delays it. In the common case, one call of the C module flushes and polls.
        if state and state.quick_wait and handle and timeout is None and not native_threads:
            fast_path, is_plain = state.fast_path, self._host_outcome is None and not self._ended
            if fast_path and is_plain and state.quick_wait(fast_path.ptr, handle.ptr) == 0:
                self._end(handle, 0)
                if state.suspects:
                    state.raise_fault()
                return
        deadline = None if timeout is None else deadline_after(timeout)
        if not self._ended and not self._wait_until(deadline):
            raise TimeoutError(f"{self!r} did not end within {timeout} s")
        if self._error is not None:
            self._acknowledge()
            raise self._error
        if state and state.suspects:
            state.raise_fault()

    def add_done_callback(self, fn: Callable[[Self], object]) -> None:
        """Call `fn(event)` once, when the command has completed or failed. This does not wait.

        Callbacks run in order on a dispatcher thread, and may block or enqueue commands. Their
        exceptions go to the `clwrap` logger.
        """
        self.add_status_callback(EventStatus.COMPLETE, fn)

    def add_status_callback(self, status: EventStatus, fn: Callable[[Self], object]) -> None:
        """Call `fn(event)` once, when the command has reached `status` or failed.

        Does not wait.

        Args:
            status: `SUBMITTED`, `RUNNING` or `COMPLETE`.
            fn: Called as a done callback is.
        """
        check_callable(fn)
        if status not in (c.CL_SUBMITTED, c.CL_RUNNING, c.CL_COMPLETE):
            raise ValueError(f"status must be SUBMITTED, RUNNING or COMPLETE, got {status!r}")
        self._add_callback(status, fn)

    @uninterruptible
    def _add_callback(self, status: int, fn: Callable[[Self], object]) -> None:
        outcome, get_event = self._outcome(), self._reference()
        pending, token = (set() if self._state is None else self._state.callbacks), object()

        def call(event: Self) -> None:
            try:
                event._check(outcome)
                fn(event)
            finally:
                pending.discard(token)

        pending.add(token)
        try:
            self._when(outcome, status, lambda: dispatcher.submit(partial(call, get_event())))
        except Error:
            pending.discard(token)
            raise

    def _reference(self) -> Callable[[], Self]:
        """How a pending callback holds the event that it will be given."""
        return lambda: self

    def __await__(self) -> Generator[Any, None, None]:
        import asyncio

        loop = asyncio.get_running_loop()
        ended = asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop has been closed
                loop.call_soon_threadsafe(ended.set)

        if not self._ended:
            outcome = self._outcome()
            # At exit, an earlier watch has been abandoned.
            awaiters = (Drivers.running and self._awaiters) or self._start_awaiters(outcome)
            try:
                awaiters.add(wake)
                yield from ended.wait().__await__()
            finally:
                awaiters.discard(wake)
            self._check(outcome)
        self.wait()

    @uninterruptible
    def _start_awaiters(self, outcome: Handle | HostOutcome) -> _Awaiters:
        awaiters = _Awaiters()
        self._when(outcome, c.CL_COMPLETE, awaiters.wake_all)
        self._awaiters = awaiters
        return awaiters

    def _outcome(self) -> Handle | HostOutcome:
        process.check_not_forked()
        outcome = self._host_outcome or self._handle
        if outcome is None or self._closed or self._context._handle is None:
            self._raise_closed()
        return outcome

    def _flush(self) -> None:
        if self._state is not None:
            self._state.flush()

    def _wait_until(self, deadline: float | None) -> bool:
        check_may_wait()
        handle = self._outcome()
        if isinstance(handle, HostOutcome):
            if not handle.announced.wait(deadline):
                return False
            if handle.span is None:
                self._check(handle)
                return True
            handle = handle.span[1]
        if self._state is None:
            code = wait_for_event(self._context._api, handle, CPU_SPIN, deadline)
        else:
            self._state.flush()
            code = self._state.wait_until(handle, deadline)
        if code is None:
            return False
        self._end(handle, code)
        return True

    def _end(self, handle: Handle, code: int) -> None:
        if code:
            status = min(status_of(self._context._api, handle), 0)
            error = error_for(status or code, "clWaitForEvents", "the command failed")
            with held_lock:  # another thread may have seen the failure, and raised its error
                self._error = self._error or error
        self._ended = True
        if self._state is not None:
            self._state.tail.reach(handle)

    def _check(self, outcome: Handle | HostOutcome) -> int:
        """The status now, without waiting. An end is recorded."""
        if self._ended:
            return c.CL_COMPLETE
        if isinstance(outcome, HostOutcome):
            if not outcome.settled or (self._state and self._state.is_spreading(outcome)):
                return c.CL_QUEUED if self._state is not None else c.CL_SUBMITTED
            if outcome.span is None:
                self._error, self._ended = outcome.error, True
                return c.CL_COMPLETE
            outcome = outcome.span[1]
        api = self._context._api
        status = status_of(api, outcome)
        if status <= c.CL_COMPLETE:
            self._end(outcome, block_on(api, outcome) or status)
        return status

    def _poll(self) -> int:
        status = c.CL_COMPLETE
        if not self._ended:
            outcome = self._outcome()
            self._flush()  # or a loop that polls might never end
            status = self._check(outcome)
        self._acknowledge()
        return status

    def _acknowledge(self) -> None:
        host_outcome = self._host_outcome
        if self._state is not None and host_outcome is not None and self._error is not None:
            self._state.acknowledge(host_outcome)

    def _when(self, outcome: Handle | HostOutcome, status: int, action: Job) -> None:
        """Run an action that does not block once the command reaches `status` or fails."""
        self._flush()  # or the driver might never start the command
        if not isinstance(outcome, HostOutcome):
            poller.watch(self._context._api, outcome, status, action)
            return
        api = self._context._api

        def on_settled() -> None:
            if outcome.span is None:
                action()
            else:  # a held command is flushed when it starts
                poller.watch(api, outcome.span[1], status, action)

        outcome.listen(on_settled)

    def _open(self) -> Handle:
        outcome = self._outcome()
        if not isinstance(outcome, HostOutcome):
            return outcome
        if self._handle is None:
            span = outcome.span
            handle = span[1] if span else mirror_in_driver(self._context, outcome)
            with held_lock:
                self._handle = self._handle or handle
        return self._handle or self._raise_closed()

    def _query(self, parameter: int) -> bytes:
        return query(self._context._api.clGetEventInfo, self._open(), parameter)

    def _close(self, wait: bool) -> None:
        self._closed, self._handle = True, None

    def _identity(self) -> object:
        if self._key is None:
            self._key = id(self) if self.closed else self._open().ptr
        return self._key

    def _describe(self) -> str:
        if not self._ended and (self.closed or Drivers.forked):
            return "of unknown status"
        outcome = self._host_outcome or self._handle
        status = c.CL_COMPLETE if outcome is None else self._check(outcome)
        return "FAILED" if self._error is not None else EventStatus(status).name


class _ForeignEvent(Protocol):
    @property
    def int_ptr(self) -> int: ...


WaitFor = Event | _ForeignEvent | Iterable[Event | _ForeignEvent] | None
"""What `wait_for=` takes: an event or several, ours or any with an `int_ptr`."""


def wait(events: WaitFor, timeout: float | None = None) -> None:
    """Wait for all the events, which may be of several contexts. Then raise the first failure.

    Raises:
        TimeoutError: Some are still pending after `timeout` seconds.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer(context, (2, 4), np.int32)
        >>> cl.wait([x[0].fill(queue, 1), x[1].fill(queue, 2)], timeout=10)
    """
    deadline = deadline_after(timeout)
    own_events = as_events(events, None)
    states = {event._state for event in own_events if event._state is not None}
    for state in states:
        state.flush()
    for event in own_events:
        if not event._ended and not event._wait_until(deadline):
            raise TimeoutError(f"{event!r} did not end within {timeout} s")
    errors = [error for event in own_events if (error := event.error) is not None]
    if errors:
        raise errors[0]
    for state in states:
        if state.suspects:
            state.raise_fault()


def new_event(context: Context, state: QueueState | None, outcome: Handle | HostOutcome) -> Event:
    event = Event.__new__(Event)
    event._context, event._state = context, state
    if isinstance(outcome, HostOutcome):
        event._handle, event._host_outcome = None, outcome
    else:
        event._handle = outcome
    return event


def has_events(wait_for: WaitFor) -> bool:
    """False if a wait list is surely empty. An array has no truth value, so its size is asked."""
    return bool(getattr(wait_for, "size", wait_for))


def as_events(events: WaitFor, context: Context | None) -> list[Event]:
    if events is None:
        return []
    if hasattr(type(events), "int_ptr") or not isinstance(events, Iterable):
        return [_as_event(events, context)]
    return [_as_event(event, context) for event in events]


def _as_event(value: Any, context: Context | None) -> Event:
    if isinstance(value, Event):
        return value
    kind = type(value)
    # Other objects have an int_ptr too, and a driver given one as an event would crash.
    is_known = isinstance(value, Resource) or kind.__module__.startswith("pyopencl")
    is_other = is_known and not any(base.__name__ == "Event" for base in kind.__mro__)
    if is_other or not hasattr(value, "int_ptr"):
        hint = " (kernel.submit returns no event)" if value is None else ""
        raise TypeError(f"only events can be waited for, got {kind.__name__}{hint}")
    return _wrap_foreign(value.int_ptr, True, context)


def _wrap_foreign(ptr: int, retain: bool, context: Context | None) -> Event:
    api, ptr = foreign(ptr)
    context_ptr = number(query(api.clGetEventInfo, ptr, c.CL_EVENT_CONTEXT))
    retain_if(retain, api, "Event", ptr)
    handle = own(api, "Event", ptr)
    if context is None or context._ptr != context_ptr:
        context = Context.from_int_ptr(context_ptr)
    event = new_event(context, None, handle)
    queue = number(event._query(c.CL_EVENT_COMMAND_QUEUE))
    if event._check(handle) > c.CL_COMPLETE:
        if queue:
            api.clFlush(queue)
        else:  # a user event: commands behind it are held, as they are behind ours
            event._host_outcome = HostOutcome()
            cancel_at_exit(event._host_outcome)
            follow_driver(context, handle, event._host_outcome)
    return event
