"""What is known of the choices for one kind of call. It is kept in the build cache."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from clwrap._tuning.choices import Choice
from clwrap._tuning.trials import Trial, Trials

FORMAT = "tuning 1"
"""Part of each key. Change it with the content of records, or with the rules of a trial."""


class Outcome(NamedTuple):
    """How one choice fared."""

    verdict: Literal["timed", "failed", "unlucky", "faulty", "differs"]
    """An unlucky choice failed for a cause that may pass, such as a lack of memory. A faulty
    one raised `KernelError`."""
    time: int | None = None
    reason: str | None = None

    @property
    def has_run(self) -> bool:
        return self.verdict in ("timed", "differs")


_UNTRIED = Outcome("unlucky", reason="not tried")


class Record:
    """The outcomes of some choices.

    Attributes:
        choices: The present list.
        outcomes: By the choice's key. They may include choices that are not on the present list.
        reference: The key of the choice that the others' results were compared with.
        shapes: The exact shapes of the call that the times are for.
        spent: The seconds that have gone into this list of choices, in all processes.
    """

    def __init__(self, choices: Sequence[Choice], key: str | None) -> None:
        from hashlib import blake2b

        from clwrap._program import cache

        self.choices, self._key = choices, key
        listed = ascii([choice.key for choice in choices])
        self._list_digest = blake2b(listed.encode(), digest_size=16).hexdigest()
        self.outcomes: dict[str, Outcome] = {}
        self.reference: str | None = None
        self.shapes = ""
        self.spent = 0.0
        if key is not None and (entry := cache.load(key)) is not None:
            self._take(entry[0])

    def _take(self, stored: dict[str, Any]) -> None:
        self.outcomes = {key: Outcome(*fields) for key, fields in stored["outcomes"].items()}
        first = self.first_candidate()
        if first is None or first.key != stored["reference"]:  # the list has another reference
            self.forget()
            return
        self.reference, self.shapes = stored["reference"], stored["shapes"]
        if stored["list"] == self._list_digest:
            self.spent = stored["spent"]

    def store(self) -> None:
        """Replace the stored record, whole. Without a reference, the call may be what is wrong."""
        from clwrap._program import cache

        if self._key is not None and self.reference is not None:
            lasting = {key: x for key, x in self.outcomes.items() if x.verdict != "unlucky"}
            search = {"list": self._list_digest, "spent": self.spent, "shapes": self.shapes}
            cache.store(self._key, {"outcomes": lasting, "reference": self.reference, **search})

    def is_settled(self, seconds: float) -> bool:
        """Whether a search with this limit has nothing to add."""
        return self.reference is not None and (self.spent >= seconds or not self.untried())

    def forget(self) -> None:
        self.outcomes, self.reference = {}, None

    def first_candidate(self) -> Choice | None:
        """The first choice that is not known to fail: the reference, if it runs."""
        for choice in self.choices:
            if choice.key not in self.outcomes or self.outcomes[choice.key].has_run:
                return choice
        return None

    def untried(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.key not in self.outcomes]

    def next_to_try(self) -> Choice | None:
        """A neighbour of the best so far, so that even a search that is cut short climbs.

        Values that no choice has had yet go first.
        """
        best = self.best().macros
        seen = {macro for x in self.choices if x.key in self.outcomes for macro in x.macros}

        def rank(choice: Choice) -> tuple[int, bool]:
            return len(choice.macros - best), choice.macros <= seen

        return min(self.untried(), key=rank, default=None)

    def times(self) -> dict[Choice, int]:
        return {choice: each.time for choice, each in self._listed() if each.time is not None}

    def best(self) -> Choice:
        times = self.times()
        return min(times, key=times.__getitem__)

    def wrong(self) -> dict[Choice, Outcome]:
        """The choices that point to a mistake in the kernel or the function."""
        return {choice: x for choice, x in self._listed() if x.verdict in ("faulty", "differs")}

    def scale_times(self, factor: float) -> None:
        for key, outcome in self.outcomes.items():
            if outcome.time is not None:
                self.outcomes[key] = outcome._replace(time=round(outcome.time * factor))

    def trials(self) -> Trials:
        return Trials(Trial(dict(choice.values), x.time, x.reason) for choice, x in self._listed())

    def _listed(self) -> list[tuple[Choice, Outcome]]:
        return [(choice, self.outcomes.get(choice.key, _UNTRIED)) for choice in self.choices]
