"""The one way to enqueue: it owns wait lists, events, and what a command keeps alive."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from clwrap._cdef import constants as c
from clwrap._driver.resource import Handle, own
from clwrap._queue.event import Event, WaitFor, as_events, new_event
from clwrap._queue.held import HeldCommand, HostOutcome, Span, Start
from clwrap._queue.state import QueueState, Scope, Step, tracers
from clwrap._runtime import log
from clwrap._runtime.threads import run_in_background


def enqueue(
    state: QueueState,
    name: str,
    steps: Sequence[Step],
    wait_for: WaitFor,
    *,
    keep: object = None,
    nbytes: int = 0,
    scope: Scope = "command",
) -> Event:
    """Enqueue a command.

    Args:
        state: The queue.
        name: What a trace calls the command.
        steps: The driver's commands, run one after another.
        wait_for: The user's wait list.
        keep: Host memory that must live until the command ends.
        nbytes: The bytes moved, for a trace.
        scope: How the command is ordered among the others.
    """
    after, awaited = _dependencies(state, wait_for)
    if not awaited and state.fast_path is not None:
        first, last = state.issue(steps, after, keep)
        if first is last:
            return new_event(state.context, state, last)
        outcome = HostOutcome()
        outcome.settle((first, last))
        return new_event(state.context, state, outcome)

    def start(command: HeldCommand, after: list[Handle]) -> Span:
        span = state.issue(steps, after, keep)
        state.flush()  # someone may be waiting already
        if state.logged:
            log.debug("created Event %#x", span[1].ptr)
        return span

    event = _hold(state, name, nbytes, start, after, awaited, scope)
    held = event._host_outcome
    if held is not None and held.error is not None and held.error is held.cause:
        event.wait()  # the driver refused it on the spot, which the caller should hear now
    return event


def enqueue_host_task(
    state: QueueState,
    name: str,
    work: Callable[[Handle], object],
    wait_for: WaitFor,
    *,
    nbytes: int = 0,
) -> Event:
    """Run `work` on a thread of its own, as one command in the queue's order.

    It gets the queue's handle, for blocking commands of its own. Its exception fails the command.
    """

    def run(command: HeldCommand, after: list[Handle]) -> None:
        try:
            first = state.issue((), after or _nothing(state))[1]
            state.wait(first)
            work(state.open())
            span = (first, state.issue((), [first])[1]) if state.profiling else None
            state.flush()
        except BaseException as error:
            command.settle(error=error)
        else:
            command.settle(span)
        finally:
            state.transfers.discard(command)  # only now, when what it held up has started

    def start(command: HeldCommand, after: list[Handle]) -> None:
        if nbytes:
            state.transfers.add(command)
        if not run_in_background(lambda: run(command, after)):
            run(command, after)

    return _hold(state, name, nbytes, start, *_dependencies(state, wait_for), "command")


def _nothing(state: QueueState) -> list[Handle]:
    """A wait list that is no wait. Out of order, a marker with an empty one waits for all."""
    if state.in_order:
        return []
    api = state.api
    event = own(api, "Event", api.clCreateUserEvent(state.context._ptr))
    api.clSetUserEventStatus(event, c.CL_COMPLETE)
    return [event]


def _hold(
    state: QueueState,
    name: str,
    nbytes: int,
    start: Start,
    after: list[Handle],
    awaited: list[HostOutcome],
    scope: Scope,
) -> Event:
    outcome = state.hold(start, after, awaited, scope)
    for tracer in tracers:
        tracer(state, outcome, name, nbytes)
    return new_event(state.context, state, outcome)


def _dependencies(state: QueueState, wait_for: WaitFor) -> tuple[list[Handle], list[HostOutcome]]:
    """Split a wait list into what the driver can wait for, and what only the host can."""
    after: list[Handle] = []
    awaited: list[HostOutcome] = []
    if type(wait_for) is tuple and not wait_for:
        return after, awaited
    other_queues = set()
    for event in as_events(wait_for, state.context):
        state.context._check_owns(event._context, event)
        outcome = event._outcome()
        if event._state is not state and event._state is not None:
            other_queues.add(event._state)
        if isinstance(outcome, HostOutcome):
            if outcome.span is None:
                awaited.append(outcome)
            else:
                after.append(outcome.span[1])
        elif event._error is None:
            after.append(outcome)
        else:
            awaited.append(HostOutcome())
            awaited[-1].settle(error=event._error)
    for other in other_queues:
        other.flush()  # OpenCL requires it before another queue waits
    return after, awaited
