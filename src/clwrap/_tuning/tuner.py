"""Finding the winner for one kind of call: from the stored record, or by a search."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

from clwrap._kernel.kernel import Kernel
from clwrap._queue.queue import CommandQueue
from clwrap._runtime.process import sanitizers
from clwrap._runtime.warn import warn_caller
from clwrap._tuning.choices import Choice
from clwrap._tuning.inspection import (
    MEMORY,
    Reach,
    fingerprint,
    named_arguments,
    reach_of,
    values_within,
)
from clwrap._tuning.programs import Programs, Sources
from clwrap._tuning.progress import Progress
from clwrap._tuning.record import FORMAT, Record
from clwrap._tuning.search import Rules, Run, Search, Untuned
from clwrap._tuning.trials import Trials, label_of

_MOST_LISTED = 5


class Call:
    """The arguments of a call that has no winner yet.

    Attributes:
        shapes: The dtypes and the shapes of their memory, in the order of the parameters.
        kind: The same, with each length rounded up to a power of two.
    """

    def __init__(
        self,
        function: FunctionType,
        queue: CommandQueue,
        args: tuple[object, ...],
        kwargs: dict[str, object],
    ) -> None:
        self._function, self.queue, self.args, self.kwargs = function, queue, args, kwargs
        self.arguments = named_arguments(function, args, kwargs)
        memory: list[Any] = [x for _, x in values_within(self.arguments) if isinstance(x, MEMORY)]
        self.shapes = ascii([(str(x.dtype), x.shape) for x in memory])
        self.kind = tuple((str(x.dtype), tuple(map(_power_of_two, x.shape))) for x in memory)

    def reach(self) -> Reach:
        return reach_of(self._function, self.arguments)


def _power_of_two(length: int) -> int:
    return 1 << (length - 1).bit_length() if length else 0


@dataclass(frozen=True)
class Winner:
    kernels: Mapping[str, Kernel]
    choice: Mapping[str, Any]
    trials: Trials


class Tuner:
    """A function, with all that `autotune` was given for it."""

    def __init__(
        self, function: FunctionType, sources: Sources, choices: list[Choice], rules: Rules
    ) -> None:
        self.function, self.choices = function, choices
        self._sources, self._rules, self._name = sources, rules, function.__name__
        self.trials = Trials()
        """Those of the latest call, even if that raised."""

    def tune(self, call: Call) -> Winner | Untuned:
        programs = Programs(call.queue.context, self._sources)
        record = Record(self.choices, self._key_on_disk(call, programs))
        is_settled = record.is_settled(self._rules.seconds)
        if not is_settled and (untuned := self._search(call, programs, record)) is not None:
            warn_caller(
                f"{self._name} ran with its first choice, and was not tuned: {untuned.reason}"
            )
            return untuned
        self._warn_of_wrong_choices(record)
        best = record.best()
        return Winner(programs.for_choice(best).kernels, best.values, record.trials())

    def _search(self, call: Call, programs: Programs, record: Record) -> Untuned | None:
        def prepare(choice: Choice) -> Run:
            first = (call.queue, programs.for_choice(choice).kernels, choice.values)
            return partial(self.function, *first, *call.args, **call.kwargs)

        search = Search(call.queue, prepare, record, self._rules, Progress(f"tuning {self._name}"))
        is_sanitized = bool(sanitizers)
        try:
            return search.run(call.reach, call.shapes)
        finally:
            self.trials = record.trials()
            if not (is_sanitized or sanitizers):  # its times say nothing of the real ones
                record.store()

    def _key_on_disk(self, call: Call, programs: Programs) -> str | None:
        from clwrap._program import cache

        if not programs.common.cacheable:
            return None
        device = call.queue.device  # the cache's own key has only all of the context's
        described = ascii((device.name, device.max_compute_units, call.kind, self._rules.tolerance))
        code = (programs.common.contents, fingerprint(call.reach().functions))
        return cache.key_for(call.queue.context, FORMAT, described, *code)

    def _warn_of_wrong_choices(self, record: Record) -> None:
        wrong, reference = record.wrong(), record.first_candidate()
        lines = [f"  {label_of(choice.values)}: {each.reason}" for choice, each in wrong.items()]
        if len(lines) > _MOST_LISTED:
            lines[_MOST_LISTED:] = [f"  and {len(lines) - _MOST_LISTED} more, in its trials"]
        if reference and any(each.verdict == "differs" for each in wrong.values()):
            lines.append(
                f"The reference is {label_of(reference.values)}. If such differences are right, "
                "raise tolerance=, or make scratch memory inside the function"
            )
        if lines:
            warn_caller("\n".join([f"{self._name} dropped choices that are wrong:", *lines]))
