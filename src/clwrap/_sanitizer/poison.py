"""The values that surround a kernel's memory during a trial.

Those of a bad read may become an index or a count, so they are small: a wild one would crash the
process before the fault could be reported. They vary with their place, so that a kernel which
moves one of them is seen to write.
"""

from __future__ import annotations

from enum import Enum, auto

import numpy as np

from clwrap._memory.values import Array, DType

PERIOD = 128
"""The bytes after which a poison repeats."""

_LARGE = 30_000  # as an index, it stays within the shortest zone


class Poison(Enum):
    """A negative number could be a huge bound to an unsigned loop, so `LOW` is tried last."""

    SMALL = auto()
    OTHER_SMALL = auto()
    HIGH = auto()
    """With `LOW`, for a maximum or a minimum, which may ignore the small ones."""
    LOW = auto()
    UNUSUAL = auto()
    """For a trial that is the only one: no kernel is likely to store just this."""


def lane_of(dtype: DType) -> DType:
    """The type of number that some memory is made of."""
    if dtype.names:
        lanes = {lane_of(dtype[name].base) for name in dtype.names}
        if len(lanes) == 1:
            return lanes.pop()
        # Small negative integers are NaNs to a struct's floats.
        return np.dtype(np.uint8 if dtype.itemsize % 4 else np.int32)
    if dtype.kind == "c":
        return np.dtype(f"f{dtype.itemsize // 2}")
    return np.dtype(dtype.str) if dtype.kind in "iuf" else np.dtype(np.uint8)


def bytes_of(poison: Poison, lane: DType, number: int) -> Array:
    """One period, for the launch's copy with that number."""
    steps = (np.arange(PERIOD // lane.itemsize) + 3 * number + 5) % 16
    values = _floats(poison, steps) if lane.kind == "f" else _integers(poison, steps, lane)
    return np.asarray(values, lane).view(np.uint8)


def _floats(poison: Poison, steps: Array) -> Array:
    if poison == Poison.LOW:
        return np.full(steps.shape, -np.inf)
    if poison == Poison.HIGH:
        return np.asarray(_LARGE + 64 * steps)
    whole = 2 if poison == Poison.SMALL else 5
    return np.asarray(whole + (2 * steps + 1) / 64)


def _integers(poison: Poison, steps: Array, lane: DType) -> Array:
    """The small ones have a 0 in each period, which ends a search for the end of a string."""
    high: Array = min(_LARGE, np.iinfo(lane).max) - steps
    values: dict[Poison, Array] = {
        Poison.SMALL: steps,
        Poison.OTHER_SMALL: (steps + 7) % 16,
        Poison.HIGH: high,
        Poison.LOW: -high if lane.kind == "i" else np.zeros_like(high),
        Poison.UNUSUAL: 101 + steps,
    }
    return values[poison]
