"""The values that surround a kernel's memory during a trial.

Those of a bad read may become an index or a count, so they are small: a wild one would crash the
process before the fault could be reported. They vary with their place, so that a kernel which
moves one of them is seen to write.
"""

from __future__ import annotations

from enum import Enum

import numpy as np

from clwrap._memory.values import Array, DType

PERIOD = 128
"""The bytes after which a poison repeats."""

_LARGE = 30_000  # as an index, it stays within the shortest zone


class Poison(Enum):
    """In the order of use. The last two are for a maximum or a minimum, which ignores the first."""

    POSITIVE = 0
    NEGATIVE = 1
    HIGH = 2
    LOW = 3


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
    # Each period has a 0, which ends a search for the end of a string.
    small = (np.arange(PERIOD // lane.itemsize) + 3 * number + 5) % 16
    if lane.kind == "f":
        fraction = (small + 1) / 32
        values = [2 + fraction, -1 - fraction, _LARGE + 64 * small, np.full(small.shape, -np.inf)]
    else:
        high = min(_LARGE, np.iinfo(lane).max) - small
        negative = (small + 7) % 16
        is_signed = lane.kind == "i"
        values = [small, -negative if is_signed else negative, high, -high * is_signed]
    return np.asarray(values[poison.value]).astype(lane).view(np.uint8)
