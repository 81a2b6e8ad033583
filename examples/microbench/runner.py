"""Carrying out the tests' plans."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console

import clwrap as cl

from . import terminal
from .benchmarks import BENCHMARKS
from .benchmarks.base import Bench, Case, MeasurementError, OptionError, Options
from .results import Point, Result, Run
from .tables import place


def measure(
    run: Run,
    bench: Bench,
    tests: Sequence[str],
    options: Options,
    console: Console,
    on_point: Callable[[Result], None],
) -> None:
    """Add each point to `run` as it is measured, so that an interruption loses none."""
    # All the plans come first: a bad option should not surface minutes into a report.
    plans = {name: BENCHMARKS[name].plan(bench, options) for name in tests}
    if not any(plan.cases for plan in plans.values()):
        notes = [note for plan in plans.values() for note in plan.notes]
        raise OptionError(" ".join(["there is nothing to measure.", *notes]))
    console.print(f"{run.device.name} ({run.device.platform})\n", style="bold", soft_wrap=True)
    for name in tests:
        plan, benchmark = plans.pop(name), BENCHMARKS[name]  # popped, to free its memory after
        result = Result(name, benchmark.title, benchmark.unit, plan.settings, plan.notes)
        run.tests.append(result)
        bench.stopwatch.assume_cold()
        try:
            with (
                terminal.live_table(console, result, len(plan.cases)) as announce,
                _lasting_interrupts() as raise_if_interrupted,
            ):
                for case in plan.cases:
                    announce(place(case.series, case.size))
                    result.points.append(_point(case))
                    on_point(result)
                    raise_if_interrupted()
        finally:
            terminal.print_result(console, result)
    run.complete = True


@contextmanager
def _lasting_interrupts() -> Iterator[Callable[[], None]]:
    """Remember Ctrl-C: Python drops a KeyboardInterrupt that lands in a finalizer."""
    interrupted = False

    def interrupt(number: int, frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def raise_if_interrupted() -> None:
        if interrupted:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield raise_if_interrupted
    finally:
        signal.signal(signal.SIGINT, previous)


def _point(case: Case) -> Point:
    try:
        return Point.of(case.series, case.size, case.measure())
    except (cl.Error, MemoryError, MeasurementError) as error:
        return Point(case.series, case.size, error=str(error) or type(error).__name__)
