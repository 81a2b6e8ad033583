"""The check of one launch, whether of a kernel or of a user's operation on arrays."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from clwrap._kernel.faults import Locate
from clwrap._queue.enqueue import enqueue_host_task
from clwrap._queue.event import Event, WaitFor, as_events
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.wait import in_native_kernel
from clwrap._sanitizer import blame
from clwrap._sanitizer.arenas import Arena, Operand, arenas_for
from clwrap._sanitizer.simulator import Simulator, first_report
from clwrap._sanitizer.trials import Launch, Trials, Workshop
from clwrap.errors import KernelError

workshops: weakref.WeakSet[Workshop] = weakref.WeakSet()


class Suspect(NamedTuple):
    """A launch that is to be checked."""

    name: str
    operands: list[Operand]
    work_items: int
    launch: Launch
    locate: Locate
    is_repeatable: bool
    """Whether it does nothing but write its operands. If not, its one trial is the launch."""


def check_then(
    queue: CommandQueue,
    suspect: Suspect,
    wait_for: WaitFor,
    launch: Callable[[WaitFor], Event],
    is_checkable: Callable[[CommandQueue], bool] = lambda queue: True,
) -> Event:
    """Check a launch in its turn on the queue, carry it out if it is sound, and wait.

    Behind a user event, a wait could last for ever. The check is then a command of the queue.

    Args:
        queue: The user's queue.
        suspect: What to check.
        wait_for: The user's wait list.
        launch: Enqueues the real launch, after some events.
        is_checkable: Asked, with a queue to read on, when the launch's turn has come.
    """
    state, workshop = open_state(queue), _workshop_of(queue)
    events = as_events(wait_for, state.context)
    # Planned now, since the arenas hold the memory.
    zoned = arenas_for(suspect.operands, suspect.work_items)
    exact = arenas_for(suspect.operands, 0) if state.quirks.checks_each_access else None

    def check(_: object = None) -> None:
        with workshop.lock:
            if not suspect.is_repeatable or is_checkable(workshop.queue):
                _check(workshop, suspect, zoned, exact)

    state.await_transfers()
    turn = queue.marker(wait_for=events)
    is_with_driver = turn._host_outcome is None or turn._host_outcome.span is not None
    if not is_with_driver or in_native_kernel():
        checked = enqueue_host_task(state, suspect.name, check, events)
        return launch(checked) if suspect.is_repeatable else checked
    turn.wait()
    check()
    event = launch(()) if suspect.is_repeatable else queue.marker(wait_for=turn)
    event.wait()
    return event


def _check(
    workshop: Workshop, suspect: Suspect, zoned: list[Arena], exact: list[Arena] | None
) -> None:
    if exact is not None and not Simulator.has_fallen_silent:
        trials = Trials(workshop, exact, suspect.launch)
        _check_in_simulator(trials, suspect, partial(Trials, workshop, zoned, suspect.launch))
    else:
        trials = Trials(workshop, zoned, suspect.launch)
        _check_in_zones(trials, suspect)
    if not suspect.is_repeatable:
        trials.commit()


def _check_in_zones(trials: Trials, suspect: Suspect) -> None:
    if suspect.is_repeatable:
        blame.check_writes_and_reads(trials)
    else:
        blame.check_writes(trials)


def _check_in_simulator(exact: Trials, suspect: Suspect, zoned: Callable[[], Trials]) -> None:
    """The simulator knows the line. Only the zones can tell the parameter and the elements."""
    report = first_report(partial(blame.check_writes, exact), suspect.locate)
    if not report:
        return
    message = f"kernel {suspect.name!r}: {report}"
    try:
        if suspect.is_repeatable and report.startswith("Invalid"):
            first_report(partial(_check_in_zones, zoned(), suspect), suspect.locate)
    except KernelError as error:
        message = f"{error}\n{report}"
    raise KernelError(message)


def _workshop_of(queue: CommandQueue) -> Workshop:
    workshop: Workshop | None = vars(queue).get("_workshop")
    if workshop is None:
        workshop = vars(queue).setdefault("_workshop", Workshop(queue))
        workshops.add(workshop)
    return workshop
