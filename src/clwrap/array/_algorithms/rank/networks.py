"""Networks of minima and maxima that select a rank from several overlapping windows.

What the windows have in common is sorted once, and cut down to the elements that could still be an
answer. Each half of the windows then goes on from there (Adams, "Fast median filters using
separable sorting networks", 2021).
"""

from __future__ import annotations

from collections.abc import Sequence

Place = tuple[int, ...]


class Network:
    """Values are numbered: first one for each of `places`, and then one for each step.

    Args:
        windows: Sets of the same number of places. Neighbours in the list should overlap most.
        rank: Which element to select from each, where 0 is the least.
        axis: That along which the windows are shifted.
    """

    def __init__(self, windows: Sequence[frozenset[Place]], rank: int, axis: int) -> None:
        self.places = sorted(frozenset.union(*windows), key=lambda place: (place[axis], place))
        self._numbers = {place: number for number, place in enumerate(self.places)}
        self._steps: dict[tuple[str, int, int], int] = {}
        self._axis, self._functions = axis, ("LESSER", "GREATER")
        if 2 * rank >= len(windows[0]):  # it takes fewer steps from the nearer end
            rank, self._functions = len(windows[0]) - 1 - rank, ("GREATER", "LESSER")
        self.results = self._select(windows, rank, frozenset(), [])

    def statements(self) -> list[str]:
        """OpenCL C for the steps that a result needs. The places' values are in an array `v`."""
        needed, lines = set(self.results), []
        for (function, a, b), number in reversed(self._steps.items()):
            if number in needed:
                needed |= {a, b}
                lines.append(f"Keys v{number} = {function}({self.name(a)}, {self.name(b)});")
        return lines[::-1]

    def name(self, number: int) -> str:
        return f"v[{number}]" if number < len(self.places) else f"v{number}"

    def _select(
        self,
        windows: Sequence[frozenset[Place]],
        rank: int,
        seen: frozenset[Place],
        candidates: list[int],
    ) -> list[int]:
        common = frozenset.intersection(*windows)
        new = self._sorted(sorted(self._numbers[place] for place in common - seen), rank + 1)
        too_small = max(rank - len(windows[0] - common), 0)
        candidates = self._merged(candidates, new)[too_small : rank + 1]
        if len(windows) == 1:
            return candidates
        middle = len(windows) // 2
        return [
            result
            for half in (windows[:middle], windows[middle:])
            for result in self._select(half, rank - too_small, common, candidates)
        ]

    def _sorted(self, values: list[int], most: int) -> list[int]:
        """The first `most` in order. Each row is sorted by itself, so that windows share that."""
        if len(values) <= 1:
            return values
        rows = [self.places[value][self._axis] for value in values]
        distinct = sorted(set(rows))
        middle = rows.index(distinct[len(distinct) // 2]) or len(values) // 2
        halves = self._sorted(values[:middle], most), self._sorted(values[middle:], most)
        return self._merged(*halves)[:most]

    def _merged(self, a: list[int], b: list[int]) -> list[int]:
        """Batcher's odd-even merge, for any two lengths."""
        if not a or not b:
            return a + b
        if len(a) == len(b) == 1:
            return self._ordered(a[0], b[0])
        first, *evens = self._merged(a[::2], b[::2])
        odds = self._merged(a[1::2], b[1::2])
        pairs = [each for pair in zip(odds, evens, strict=False) for each in self._ordered(*pair)]
        return [first, *pairs, *evens[len(odds) :], *odds[len(evens) :]]

    def _ordered(self, a: int, b: int) -> list[int]:
        return [
            self._steps.setdefault((function, a, b), len(self.places) + len(self._steps))
            for function in self._functions
        ]
