"""Enqueueing a command: straight to the driver if it can go there, or else held on the host."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from clwrap._cdef import constants as c
from clwrap._driver.handle import Handle, own
from clwrap._queue.event import Event, WaitFor, as_events, new_event
from clwrap._queue.held import HeldCommand, HostOutcome, Span, Start
from clwrap._queue.order import Scope
from clwrap._queue.poller import poller
from clwrap._queue.state import QueueState, Step, tracers
from clwrap._queue.wait import status_of
from clwrap._runtime import log
from clwrap._runtime.callbacks import host_tasks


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
    after, awaited = dependencies(state, wait_for)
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
    """Run `work` on a host thread, as one command in the queue's order.

    It gets the queue's handle, for blocking commands of its own. Its exception fails the command.
    """

    def start(command: HeldCommand, after: list[Handle]) -> None:
        # The task's turn comes when this marker ends. Until then it needs no thread.
        marker = state.issue((), after or _empty_wait_list(state))[1]
        state.flush()
        if nbytes:
            state.transfers.add(command)
        submit = partial(host_tasks.submit, partial(run, command, marker))
        if status_of(state.api, marker) <= c.CL_COMPLETE:
            submit()
        else:
            poller.watch(state.api, marker, c.CL_COMPLETE, submit)

    def run(command: HeldCommand, marker: Handle) -> None:
        try:
            state.wait(marker)
            work(state.open())
            span = (marker, state.issue((), [marker])[1]) if state.profiling else None
            state.flush()
        except BaseException as error:
            command.settle(error=error)
        else:
            command.settle(span)
        finally:
            state.transfers.discard(command)  # only now, when what it held up has started

    return _hold(state, name, nbytes, start, *dependencies(state, wait_for), "command")


def _empty_wait_list(state: QueueState) -> list[Handle]:
    """One that waits for nothing. Out of order, a marker without any would wait for all."""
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
    for tracer in tracers if state.is_traced else ():
        tracer(state, outcome, name, nbytes)
    return new_event(state.context, state, outcome)


def dependencies(state: QueueState, wait_for: WaitFor) -> tuple[list[Handle], list[HostOutcome]]:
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
        if other.suspects:
            state.inherit_suspects(other)
    return after, awaited
