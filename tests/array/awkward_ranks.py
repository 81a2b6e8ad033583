"""Rank filters and morphology for a simulator to watch. The argument is cpu or gpu."""

import sys

import numpy as np
from array_helpers import change_limits, check, pair, use_kernels_for

import clwrap as cl
import clwrap.array as xp
from clwrap.array import ndimage
from clwrap.array._algorithms.rank import planner
from clwrap.array._core.pool import MemoryPool

# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
queue = xp.empty(0).device
use_kernels_for(sys.argv[1], queue)
change_limits(queue, compute_units=2)
planner._LEAST_FOR_GPU_HEAPS = 0


def rank_filter(shape, dtype, rank, size, mode):
    a, x = pair(shape, dtype)
    widths = [(n // 2, (n - 1) // 2) for n in size]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(a, widths, mode), size)
    expected = np.sort(windows.reshape(*shape, -1))[..., rank]
    check(ndimage.rank_filter(x, rank, size, mode=mode), expected)


with cl.trace() as trace:
    rank_filter((43, 51), "float32", 5, (3, 4), "constant")
    rank_filter((7, 6, 53), "uint8", 4, (2, 2, 3), "wrap")
    rank_filter((5, 11), "int16", 11, (7, 3), "constant")
    rank_filter((5, 11), "int64", -2, (7, 3), "wrap")
    rank_filter((3, 9), "uint8", 17, (9, 9), "wrap")
    rank_filter((601, 2), "float32", 100, (257, 1), "constant")
    seeds = xp.asarray(np.eye(1, 35, dtype=bool).reshape(5, 7))
    check(ndimage.binary_propagation(seeds, np.ones((3, 4))), np.ones((5, 7), bool))

kernels = {command.name.rpartition("_")[0] for command in trace.commands}
assert kernels >= {"rank_network", "rank_search", "rank_heaps"}, kernels
