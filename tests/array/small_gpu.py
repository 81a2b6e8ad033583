"""Sorts, products and folds for a simulator that has a small GPU's limits.

The arguments are the largest group, the bytes of local memory, and some dtypes.
"""

import sys

import numpy as np
from array_helpers import change_limits, check, gemm, numbers, pair, use_kernels_for

import clwrap as cl
import clwrap.array as xp
from clwrap.array._core.pool import MemoryPool

group, local_bytes, *dtypes = sys.argv[1:]
# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
queue = xp.empty(0).device
use_kernels_for("gpu", queue)
assert queue.device.max_work_group_size == int(group)
assert queue.device.local_mem_size == int(local_bytes)
change_limits(queue, compute_units=2)  # so that a small product has its inner axis cut


def sorts(dtype):
    for shape in [(3, 37), (1, 2100)]:
        a, x = pair(shape, dtype, most=120)
        check(xp.argsort(x), np.argsort(a, kind="stable"))
        check(xp.sort(x, descending=True), np.sort(a)[:, ::-1])


def products(dtype):
    (a, x), (b, y) = pair((66, 19), dtype, most=3), pair((19, 67), dtype, 1, most=3)
    check(x @ y, a @ b)
    dtype = "float32" if dtype == "float16" else dtype  # as which halves reach the planner
    (a, x), (b, y) = pair((530, 7), dtype, most=3), pair((530, 5), dtype, 1, most=3)
    c, out = pair((7, 5), dtype, 2)
    gemm(1, x.T, y, 1, out)
    check(out, a.T @ b + c)


def maps_and_folds(dtype):
    a = numbers((131, 127), dtype, most=3)
    x = xp.asarray(a)
    check(x.T.copy(), a.T)
    check(xp.sum(x, axis=0), a.sum(0))
    check(xp.cumulative_sum(xp.reshape(x[:9], -1)), a[:9].cumsum())


with cl.trace() as trace:
    for dtype in dtypes:
        sorts(dtype)
        products(dtype)
        maps_and_folds(dtype)

kernels = {command.name.rpartition("_")[0] for command in trace.commands}
assert kernels >= {"sort_network", "sort_tiles", "matmul_tiles", "matmul_sum"}, kernels
assert not kernels & {"sort_chunks", "matmul_panels"}, kernels
