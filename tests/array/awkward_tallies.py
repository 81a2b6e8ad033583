"""Counts and sums by index for a simulator to watch. The argument is cpu or gpu."""

import sys

import numpy as np
from array_helpers import change_limits, check, pair, use_kernels_for

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.pool import MemoryPool
from clwrap.array._core.stream import stream_of

# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
queue = xp.empty(0).device
use_kernels_for(sys.argv[1], queue)
change_limits(queue, compute_units=2)


def indices(count, bins):
    """They reach both ends, and the first is popular."""
    picked = np.random.default_rng(0).integers(-bins, bins, count).clip(0)
    picked[-1] = bins - 1
    return picked, xp.asarray(picked)


def update(name, dtype, count, bins):
    (i, j), (a, x), (b, y) = indices(count, bins), pair(bins, dtype), pair(count, dtype, 1)
    getattr(np, name).at(a[::-1], i, b)
    getattr(xp, name).at(x[::-1], j, y)
    check(x, a)


with cl.trace() as trace:
    for count, bins in [(1, 1), (33_001, 3), (2051, 2049), (1031, 9001)]:
        i, j = indices(count, bins)
        check(xp.bincount(j), np.bincount(i))
    for bins in (5, 9001):
        for name, dtype in [("add", "float32"), ("subtract", "int64"), ("maximum", "int16")]:
            update(name, dtype, 1031, bins)
    update("add", "complex64", 131, 40_001)  # only the bins in use get a total
    a, x = pair((37, 29), "float32")
    check(xp.histogram(x.T, 7, (-40, 50)), np.histogram(a, 7, (-40, 50)))
    check(xp.histogram(x, [-40, 0, 3, 50]), np.histogram(a, [-40, 0, 3, 50]))

    # Another queue, as if of a device without doubles, sums in pairs of floats.
    with xp.default_device(other := cl.CommandQueue(queue.context)):
        use_kernels_for(sys.argv[1], other)
        stream_of(other).has_doubles = False
        for bins in (5, 9001):
            update("add", "float32", 1031, bins)

names = {command.name for command in trace.commands}
for start in ["tally_count", "tally_claim", "tally_add_float64", "tally_add_complex64"]:
    assert any(name.startswith(start) for name in names), (start, names)
