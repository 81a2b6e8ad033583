"""The check of one launch, in its turn on the queue."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial

from clwrap._queue.enqueue import dependencies, enqueue, enqueue_host_task
from clwrap._queue.event import Event, WaitFor, as_events, wait
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.wait import in_native_kernel
from clwrap._runtime.warn import warn_caller
from clwrap._sanitizer import blame
from clwrap._sanitizer.addresses import holds_addresses
from clwrap._sanitizer.arenas import Arena, arenas_for
from clwrap._sanitizer.simulator import Simulator, first_report
from clwrap._sanitizer.trials import Candidate, Trials, Workshop
from clwrap.errors import KernelError, OutOfMemoryError

workshops: weakref.WeakSet[Workshop] = weakref.WeakSet()


class _UncheckableError(Exception):
    """The launch cannot be tried on copies, for this reason."""


def check_and_launch(
    queue: CommandQueue, candidate: Candidate, wait_for: WaitFor, launch: Callable[[WaitFor], Event]
) -> Event:
    """Check a launch, carry it out if it is sound, and wait. `launch` enqueues the real one.

    Behind a user event, a wait could last for ever. The check is then a command of the queue.
    """
    state, workshop = open_state(queue), _workshop_of(queue)
    events = as_events(wait_for, state.context)
    # Planned now, since the arenas hold the memory.
    zoned = arenas_for(candidate.operands, has_zones=True)
    exact = arenas_for(candidate.operands, has_zones=False)

    def check(_: object = None) -> None:
        with workshop.lock:
            try:
                _check(workshop, candidate, zoned, exact)
            except _UncheckableError as reason:
                warn_unchecked(candidate.name, str(reason))
                if not candidate.is_repeatable:
                    candidate.launch(workshop.queue, {}).wait()

    state.await_transfers()
    _, unsettled = dependencies(state, events)
    if unsettled or state.order.held or state.order.unseen or in_native_kernel():
        checked = enqueue_host_task(state, candidate.name, check, events)
        return launch(checked) if candidate.is_repeatable else checked
    wait(events)
    queue.finish()
    check()
    event = launch(()) if candidate.is_repeatable else enqueue(state, candidate.name, (), ())
    event.wait()
    return event


def warn_unchecked(kernel: str, reason: str) -> None:
    warn_caller(f"the sanitizer cannot check kernel {kernel!r}, since {reason}")


def _check(
    workshop: Workshop, candidate: Candidate, zoned: list[Arena], exact: list[Arena]
) -> None:
    if holds_addresses(workshop.queue, exact, candidate.values):
        raise _UncheckableError("its arguments hold addresses in its SVM")
    is_simulated = workshop.queue._state.quirks.checks_each_access
    is_simulated &= not Simulator.has_fallen_silent
    if not all(zone.nbytes for arena in zoned for zone in arena.zones):
        raise _UncheckableError("an argument leaves no room for zones (max_mem_alloc_size)")
    try:
        trials = Trials(workshop, exact if is_simulated else zoned, candidate)
    except OutOfMemoryError:
        raise _UncheckableError("there is no room for copies of its memory") from None
    if is_simulated:
        _check_in_simulator(trials, partial(Trials, workshop, zoned, candidate))
    else:
        blame.check(trials)
    if not candidate.is_repeatable:
        trials.commit()


def _check_in_simulator(exact: Trials, zoned: Callable[[], Trials]) -> None:
    """The simulator knows the line. Only the zones can tell the parameter and the elements."""
    candidate = exact.candidate
    report = first_report(partial(blame.check_writes, exact), candidate.locate)
    if not report:
        return
    message = f"kernel {candidate.name!r}: {report}"
    try:
        if candidate.is_repeatable and report.startswith("Invalid"):
            first_report(partial(blame.check, zoned()), candidate.locate)
    except KernelError as error:
        message = f"{error}\n{report}"
    raise KernelError(message)


def _workshop_of(queue: CommandQueue) -> Workshop:
    workshop: Workshop | None = vars(queue).get("_workshop")
    if workshop is None:
        workshop = vars(queue).setdefault("_workshop", Workshop(queue))
        workshops.add(workshop)
    return workshop
