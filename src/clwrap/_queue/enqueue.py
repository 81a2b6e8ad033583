"""The one way to enqueue: it owns wait lists, events, and what a command keeps alive."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from clwrap import _log
from clwrap._backlog import HeldCommand, Promise, Span, Start
from clwrap._cdef import constants as c
from clwrap._event import Event, WaitFor, as_events, new_event
from clwrap._lane import Lane, Scope, Step, tracers
from clwrap._resource import Handle, own
from clwrap._threads import run_in_background


def enqueue(
    lane: Lane,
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
        lane: The queue.
        name: What a trace calls the command.
        steps: The driver's commands, run one after another.
        wait_for: The user's wait list.
        keep: Host memory that must live until the command ends.
        nbytes: The bytes moved, for a trace.
        scope: How the command is ordered among the others.
    """
    after, awaited = _dependencies(lane, wait_for)
    if not awaited and lane.direct is not None:
        first, last = lane.issue(steps, after, keep)
        if first is last:
            return new_event(lane.context, lane, last)
        promise = Promise()
        promise.settle((first, last))
        return new_event(lane.context, lane, promise)

    def start(command: HeldCommand, after: list[Handle]) -> Span:
        span = lane.issue(steps, after, keep)
        lane.flush()  # someone may be waiting already
        if lane.logged:
            _log.debug("created Event %#x", span[1].ptr)
        return span

    event = _hold(lane, name, nbytes, start, after, awaited, scope)
    held = event._promise
    if held is not None and held.error is not None and held.error is held.cause:
        event.wait()  # the driver refused it on the spot, which the caller should hear now
    return event


def enqueue_host_task(
    lane: Lane, name: str, work: Callable[[Handle], object], wait_for: WaitFor, *, nbytes: int = 0
) -> Event:
    """Run `work` on a thread of its own, as one command in the queue's order.

    It gets the queue's handle, for blocking commands of its own. Its exception fails the command.
    """

    def run(command: HeldCommand, after: list[Handle]) -> None:
        try:
            first = lane.issue((), after or _nothing(lane))[1]
            lane.wait(first)
            work(lane.open())
            span = (first, lane.issue((), [first])[1]) if lane.profiling else None
            lane.flush()
        except BaseException as error:
            command.settle(error=error)
        else:
            command.settle(span)
        finally:
            lane.transfers.discard(command)  # only now, when what it held up has started

    def start(command: HeldCommand, after: list[Handle]) -> None:
        if nbytes:
            lane.transfers.add(command)
        if not run_in_background(lambda: run(command, after)):
            run(command, after)

    return _hold(lane, name, nbytes, start, *_dependencies(lane, wait_for), "command")


def _nothing(lane: Lane) -> list[Handle]:
    """A wait list that is no wait. Out of order, a marker with an empty one waits for all."""
    if lane.in_order:
        return []
    api = lane.api
    event = own(api, "Event", api.clCreateUserEvent(lane.context._ptr))
    api.clSetUserEventStatus(event, c.CL_COMPLETE)
    return [event]


def _hold(
    lane: Lane,
    name: str,
    nbytes: int,
    start: Start,
    after: list[Handle],
    awaited: list[Promise],
    scope: Scope,
) -> Event:
    promise = lane.hold(start, after, awaited, scope)
    for tracer in tracers:
        tracer(lane, promise, name, nbytes)
    return new_event(lane.context, lane, promise)


def _dependencies(lane: Lane, wait_for: WaitFor) -> tuple[list[Handle], list[Promise]]:
    """Split a wait list into what the driver can wait for, and what only the host can."""
    after: list[Handle] = []
    awaited: list[Promise] = []
    if type(wait_for) is tuple and not wait_for:
        return after, awaited
    other_lanes = set()
    for event in as_events(wait_for, lane.context):
        lane.context._check_owns(event._context, event)
        outcome = event._outcome()
        if event._lane is not lane and event._lane is not None:
            other_lanes.add(event._lane)
        if isinstance(outcome, Promise):
            if outcome.span is None:
                awaited.append(outcome)
            else:
                after.append(outcome.span[1])
        elif event._error is None:
            after.append(outcome)
        else:
            awaited.append(Promise())
            awaited[-1].settle(error=event._error)
    for other in other_lanes:
        other.flush()  # OpenCL requires it before another queue waits
    return after, awaited
