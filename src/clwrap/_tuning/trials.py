"""What tuning has found, as the user sees it."""

from __future__ import annotations

from typing import Any, NamedTuple

from clwrap._runtime.pickling import pickled_as_public
from clwrap._runtime.tables import Table


@pickled_as_public
class Trial(NamedTuple):
    """One `choice` of a tuned function, with its `time` in nanoseconds or the `reason` for none."""

    choice: dict[str, Any]
    """A value for each name."""
    time: int | None
    """The nanoseconds of its fastest call, with the wait for the queue. None if it was dropped."""
    reason: str | None
    """Why it was dropped or not tried. None if it has a time."""


@pickled_as_public
class Trials(tuple[Trial, ...]):
    """A `Trial` for each choice, in the order in which they were given. It prints as a table."""

    __slots__ = ()

    @property
    def best(self) -> Trial | None:
        """The trial whose choice the function uses. None if no choice has been timed."""
        timed = [trial for trial in self if trial.time is not None]
        return min(timed, key=lambda trial: trial.time or 0, default=None)

    def __repr__(self) -> str:
        return self._table().text() if self else "<no trials>"

    def _repr_html_(self) -> str | None:
        return self._table().html() if self else None

    def _table(self) -> Table:
        best = self.best
        rows = [
            [
                label_of(trial.choice),
                "-" if trial.time is None else f"{trial.time / 1e3:,.1f}",
                "fastest" if trial is best else trial.reason or "",
            ]
            for trial in self
        ]
        return Table(["choice", "us", ""], rows, figures=["us"])


def label_of(choice: Any) -> str:
    """A choice's mapping, as `TILE=16 RUN=2`."""
    shown = {name: getattr(value, "__name__", value) for name, value in choice.items()}
    return " ".join(f"{name}={value}" for name, value in shown.items())
