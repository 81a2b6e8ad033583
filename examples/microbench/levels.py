"""Reading cache levels off the plateaus of a latency curve."""

import statistics
from itertools import accumulate
from typing import NamedTuple

from .results import Result
from .sizes import MIB, format_size

_FLAT = 1.2  # a plateau rises by no more than this
_STEP = 1.5  # a level is slower than the one before by at least this
_BEYOND_CACHES = 256 * MIB

_Curve = list[tuple[int, float]]


class Level(NamedTuple):
    name: str
    smallest: int
    largest: int
    nanoseconds: float
    ends: bool
    """Whether the curve goes on past it, so that `largest` is its capacity."""

    @property
    def reach(self) -> str:
        if self.ends:
            return f"up to {format_size(self.largest)}"
        return f"from {format_size(self.smallest)}"


def cache_levels(result: Result) -> list[Level]:
    """The levels on a latency test's global memory curve. Other tests have none."""
    points = result.measured("global scalar") or result.measured("global vector")
    curve = [(point.size, point.median) for point in points if point.size and point.median]
    if result.name != "latency" or not curve:
        return []
    # Noise only adds time, and a larger set is never faster: this removes the spikes.
    sizes, latencies = zip(*reversed(curve), strict=True)
    curve = list(zip(sizes, accumulate(latencies, min), strict=True))[::-1]

    plateaus: list[_Curve] = []
    for plateau in _flat_runs(curve):
        is_new = not plateaus or (
            _latency(plateau) >= _STEP * _latency(plateaus[-1])
            and plateaus[-1][-1][0] <= _BEYOND_CACHES
        )
        if is_new:
            plateaus.append(plateau)
        else:
            plateaus[-1] += plateau

    levels = []
    for number, plateau in enumerate(plateaus, 1):
        smallest, largest = plateau[0][0], plateau[-1][0]
        is_memory = largest > _BEYOND_CACHES
        name = "Memory" if is_memory else f"Level {number}"
        ends = not is_memory and largest < curve[-1][0]
        levels.append(Level(name, smallest, largest, _latency(plateau), ends))
    return levels


def _flat_runs(curve: _Curve) -> list[_Curve]:
    """The stretches that stay flat while the size at least doubles."""
    runs, start = [], 0
    while start < len(curve):
        first_size, first_latency = curve[start]
        run = [point for point in curve[start:] if point[1] <= _FLAT * first_latency]
        if run[-1][0] >= 2 * first_size:
            # The first point may still be on the slope, so the median decides where the run ends.
            run = [point for point in curve[start:] if point[1] <= _FLAT * _latency(run)]
            runs.append(run)
            start += len(run)
        else:
            start += 1
    return runs


def _latency(plateau: _Curve) -> float:
    return statistics.median(latency for _, latency in plateau)
