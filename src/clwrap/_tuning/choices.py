"""The choices to try."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Set
from types import MappingProxyType
from typing import Any

from clwrap._program.source.options import define

Choices = Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]

_MOST_CHOICES = 10_000  # each takes a build, so this many take about an hour
_EXAMPLE = "{'TILE': [8, 16]} or [{'TILE': 8}, {'TILE': 16}]"


class Choice:
    """One value for each name.

    Attributes:
        values: What the user's function gets.
        macros: The `#define` lines, which tell choices apart.
        key: The same as one text, for stored results.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = MappingProxyType(dict(values))
        self.macros = frozenset(itertools.starmap(define, values.items()))
        self.key = "\n".join(sorted(self.macros))


def list_choices(given: Choices) -> list[Choice]:
    """Each distinct choice, in order: the last name's values vary fastest."""
    if isinstance(given, Mapping):
        values = {name: _in_order(each, f"the values of {name!r}") for name, each in given.items()}
        _check_count(math.prod(map(len, values.values())))
        rows = itertools.product(*values.values()) if values else ()
        listed = [dict(zip(values, row, strict=True)) for row in rows]
    else:
        listed = _in_order(given, "choices")
    if not listed or not all(isinstance(each, Mapping) for each in listed):
        raise TypeError(f"choices must be like {_EXAMPLE}, got {given!r:.80}")
    distinct: dict[str, Choice] = {}
    for choice in map(Choice, listed):
        distinct.setdefault(choice.key, choice)
    return list(distinct.values())


def _in_order(given: object, role: str) -> list[Any]:
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Set):
        raise TypeError(f"{role} must be a list, with the reference first, got {given!r:.80}")
    listed = list(itertools.islice(given, _MOST_CHOICES + 1))
    if not listed:
        raise ValueError(f"{role} cannot be an empty list")
    _check_count(len(listed))
    return listed


def _check_count(count: int) -> None:
    if count > _MOST_CHOICES:
        raise ValueError(
            f"there are at least {count:,} choices, and autotune takes {_MOST_CHOICES:,}: give "
            "fewer values, or a list of the combinations that make sense"
        )
