"""Maps, folds, sorts and products for a simulator to watch. The argument is cpu or gpu."""

import sys

import numpy as np
from array_helpers import check, pair, use_kernels_for

import clwrap.array as xp
from clwrap.array._core.pool import MemoryPool

# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
use_kernels_for(sys.argv[1], xp.empty(0).device)

for shape in [(1, 1), (3, 257), (131, 127), (16_411, 1), (3, 5471)]:
    a, x = pair(shape)
    check(x[::-1] - x[:1], a[::-1] - a[:1])
    check(x.T.copy(), a.T)
    check(x[x > 0], a[a > 0])
    check(xp.sum(x), a.sum())
    check(xp.var(x.astype(xp.float32), axis=0), a.var(0).astype(np.float32), ulps=64)
    for axis in (0, 1):
        check(xp.argmax(x, axis=axis), a.argmax(axis))
        check(xp.cumulative_sum(x, axis=axis), a.cumsum(axis))
    rows = np.arange(7) % len(a)
    a[rows] = a[rows[::-1]]
    x[xp.asarray(rows)] = x[xp.asarray(rows[::-1])]
    check(x, a)

for shape, axis in [((2, 11_003), 1), ((1201, 15), 0)]:
    a, x = pair(shape, "float32", most=1)
    check(xp.cumulative_sum(x, axis=axis), a.cumsum(axis))
    check(xp.cumulative_prod(x, axis=axis), a.cumprod(axis))

for shape in [(1, 1), (37, 33), (1, 2047), (2, 4099), (5, 8195)]:
    a, x = pair(shape, "int16", most=999)
    check(xp.sort(x), np.sort(a))
    check(xp.argsort(x), np.argsort(a, kind="stable"))

for shape in [(3, 259), (1, 16_411)]:
    a, x = pair(shape, "float32")
    check(xp.median(x, axis=1), np.median(a, axis=1))
    check(xp.pad(x, ((0, 1), (2, 3)), "reflect"), np.pad(a, ((0, 1), (2, 3)), "reflect"))

for rows, depth, columns in [(33, 17, 35), (67, 19, 65), (33, 531, 33)]:
    (a, x), (b, y) = pair((rows, depth), "float32"), pair((columns, depth), "float32")
    check(x @ y.T, a @ b.T)
    check(x.T.copy().T @ y.T.copy(), a @ b.T)

assert xp.random.default_rng(0).random(259, xp.float32).read().max() < 1
