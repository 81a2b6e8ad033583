"""Running, checking and timing the choices, on the arguments of one call."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clwrap._queue.event import Event
from clwrap._queue.queue import CommandQueue
from clwrap._queue.timing import warm_up
from clwrap._tuning.choices import Choice
from clwrap._tuning.comparison import Results, difference
from clwrap._tuning.inspection import MEMORY, Reach, values_within
from clwrap._tuning.progress import Progress
from clwrap._tuning.record import Outcome, Record
from clwrap._tuning.snapshot import Snapshot, contents_of
from clwrap._tuning.trials import label_of
from clwrap.errors import BuildError, KernelError, OpenCLError

Run = Callable[[], object]

_FEWEST_RUNS, _MOST_RUNS = 3, 25
_SECONDS_A_CHOICE = 0.05
_HOPELESS = 2  # times the best so far. Such a choice needs no exact time.
_PATIENCE = 32  # the failures to get past on the way to a reference, however long they take

_NO_EFFECT = (
    "that changed no memory and returned no data, so a wrong choice could not be told from a right "
    "one. Pass real inputs, and outputs that do not hold the results already; or use "
    "tolerance=math.inf"
)


class Rules(NamedTuple):
    """The user's settings for a search."""

    tolerance: float | None
    seconds: float


class Untuned(NamedTuple):
    """The search could not go on from the reference's first run, so that run stands."""

    value: object
    """What it returned."""
    reason: str


class Search:
    """Adds to a record until its choices, or the seconds, run out.

    Args:
        queue: The call's queue.
        prepare: Builds a choice's program, and gives the call with that choice.
        record: What is known already.
        rules: The tolerance and the limit.
        progress: Where to show how far it has come.
    """

    def __init__(
        self,
        queue: CommandQueue,
        prepare: Callable[[Choice], Run],
        record: Record,
        rules: Rules,
        progress: Progress,
    ) -> None:
        self._queue, self._prepare, self._record = queue, prepare, record
        self._rules, self._progress = rules, progress
        self._compares = rules.tolerance != math.inf and len(record.choices) > 1

    def run(self, look: Callable[[], Reach], shapes: str) -> Untuned | None:
        """Search. Unless that gives `Untuned`, the memory is then as it was, even if it raises.

        Args:
            look: Finds all that the call can reach at that moment.
            shapes: The call's exact shapes.
        """
        self._queue.finish()  # an earlier failure is the caller's to hear of, and no choice's
        self._look, self._reach = look, look()
        for _, value in self._reach.values:
            if isinstance(value, Event) and not value.closed:
                value.wait()  # another queue may still be writing the call's inputs
        try:
            self._snapshot = Snapshot(self._queue, self._reach.memory)
        except Exception as error:
            error.add_note("autotune was copying the call's memory, to restore it between trials")
            raise
        self._start = time.monotonic() - self._record.spent  # the waits above do not count
        try:
            untuned = self._search(shapes)
            if untuned is None:
                self._snapshot.restore()
        except BaseException:
            self._snapshot.restore()
            raise
        finally:
            self._progress.clear()
            self._record.spent = time.monotonic() - self._start
        return untuned

    def _search(self, shapes: str) -> Untuned | None:
        expected = self._find_reference(shapes)
        if isinstance(expected, Untuned):
            return expected
        while not self._is_late() and (choice := self._record.next_to_try()) is not None:
            self._show(choice)
            try:
                outcome = self._trial(choice, expected)
            except Exception as error:
                outcome = self._outcome_of(choice, error)
            self._record.outcomes[choice.key] = outcome
        return None

    def _find_reference(self, shapes: str) -> Results | Untuned:
        """Run choices in their order until one works, and give its results."""
        record = self._record
        errors: list[tuple[Choice, Exception]] = []
        while (choice := record.first_candidate()) is not None:
            if len(errors) >= _PATIENCE and self._is_late():
                break
            self._show(choice)
            try:
                return self._adopt(choice, shapes)
            except Exception as error:
                outcome = self._outcome_of(choice, error)
                errors.append((choice, error))
            if choice.key == record.reference:  # the stored verdicts rest on it
                record.forget()
            record.outcomes[choice.key] = outcome
        choice, first = errors[0]
        first.add_note(
            f"autotune tried {len(errors)} of {len(record.choices)} choices, and none ran. "
            f"This is the error of {label_of(choice.values)}"
        )
        raise first

    def _adopt(self, choice: Choice, shapes: str) -> Results | Untuned:
        record, run = self._record, self._prepare(choice)
        value = self._first_run(run)
        if name := self._replaced_memory():
            return Untuned(
                value,
                f"that swapped or replaced {name}, which could not be undone between trials. "
                "Leave that to the caller",
            )
        results = self._results(value)
        if self._compares and self._snapshot.is_all_of(results):
            return Untuned(value, _NO_EFFECT)
        if record.reference is None:
            record.outcomes[choice.key] = Outcome("timed", self._time(run, math.inf))
        elif record.shapes != shapes:  # new times must be comparable with the stored ones
            record.scale_times(self._time(run, math.inf) / record.times()[choice])
        record.reference, record.shapes = choice.key, shapes
        return results

    def _replaced_memory(self) -> str | None:
        """A variable, an attribute or an item that no longer holds the memory that it held."""
        now = {(name, id(each)) for name, each in self._look().memory}
        return next((name for name, x in self._reach.memory if (name, id(x)) not in now), None)

    def _trial(self, choice: Choice, expected: Results) -> Outcome:
        run = self._prepare(choice)
        results = self._results(self._first_run(run))
        if described := difference(results, expected, self._rules.tolerance):
            return Outcome("differs", reason=f"differs from the reference: {described}")
        return Outcome("timed", self._time(run, min(self._record.times().values())))

    def _first_run(self, run: Run) -> object:
        self._snapshot.restore()
        value = warm_up(self._queue, run)
        self._snapshot.finish()
        return value

    def _results(self, value: object) -> Results:
        """What a run has left in memory, and the memory and the numbers that it returned."""
        if not self._compares:
            return {}
        memory = self._snapshot.memory
        results = {name: contents_of(self._queue, each) for name, each in memory.items()}
        known = set(map(id, memory.values()))
        for name, each in values_within([("the result", value)]):
            if isinstance(each, numbers.Number | np.bool_):
                results[name] = np.array(each)
            elif isinstance(each, MEMORY) and id(each) not in known:
                results[name] = contents_of(self._queue, each)
        return results

    def _time(self, run: Run, best: float) -> int:
        """The nanoseconds of the fastest run, since noise only adds.

        Each run starts from the caller's data. On its own results, a kernel that sorts would have
        less to do, and one that appends would overrun its buffer.
        """
        times: list[int] = []
        enough = time.monotonic() + _SECONDS_A_CHOICE
        while len(times) < _MOST_RUNS:
            self._snapshot.restore()
            start = time.perf_counter_ns()
            run()
            self._queue.finish()
            times.append(max(time.perf_counter_ns() - start, 1))
            is_settled = min(times) > _HOPELESS * best or time.monotonic() > enough
            if self._is_late() or (len(times) >= _FEWEST_RUNS and is_settled):
                break
        return min(times)

    def _outcome_of(self, choice: Choice, error: Exception) -> Outcome:
        """Why a choice is dropped. Raises if the search cannot go on."""
        if isinstance(error, Warning):  # the user has made warnings into errors
            raise error
        try:
            self._snapshot.restore()
        except Exception as fatal:
            fatal.add_note(f"autotune was trying {label_of(choice.values)}")
            raise
        reason = f"{type(error).__name__}: {_headline(error)}"
        if isinstance(error, KernelError):
            return Outcome("faulty", reason=reason)
        may_pass = isinstance(error, MemoryError | OSError | OpenCLError)
        if may_pass and not isinstance(error, BuildError):
            return Outcome("unlucky", reason=reason)
        return Outcome("failed", reason=reason)

    def _is_late(self) -> bool:
        return time.monotonic() - self._start >= self._rules.seconds

    def _show(self, choice: Choice) -> None:
        total = len(self._record.choices)
        number = min(total - len(self._record.untried()) + 1, total)
        self._progress.show(f"{number} of {total}, {label_of(choice.values)}")


def _headline(error: Exception) -> str:
    """An error's first line, or the next if the first only introduces it."""
    first, *rest = str(error).splitlines() or [""]
    return rest[0] if rest and first.endswith(":") else first
