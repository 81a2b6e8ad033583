"""Interpolation at and beyond the edges, for a simulator to watch. The argument is cpu or gpu."""

import sys

import numpy as np
from array_helpers import change_limits, pair, use_kernels_for

import clwrap.array as xp
from clwrap.array import ndimage
from clwrap.array._core.pool import MemoryPool
from clwrap.array._core.stream import stream_of

# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
queue = xp.empty(0).device
use_kernels_for(sys.argv[1], queue)
change_limits(queue, compute_units=1, group=32)

wild = [np.nan, np.inf, -np.inf, 3e38, -(2.0**62), 2.0**31, -(2.0**31), *np.arange(-9, 12) / 2]
points = xp.asarray(np.array([wild, wild[::-1]], "float32"))
modes = ["wrap", "constant", "reflect", "nearest", "mirror", "grid-constant", "grid-wrap"]
for has_doubles in (True, False):
    stream_of(queue).has_doubles = has_doubles
    for number, mode in enumerate(modes):
        for shape in [(1, 2), (5, 3)]:
            ones = xp.ones(shape, dtype="float32")[::-1]
            got = ndimage.map_coordinates(ones, points, None, number % 6, mode, 1, False).read()
            np.testing.assert_allclose(got[1:-1], 1, rtol=1e-5)

for shape in [(37, 41), (2, 17, 19, 3)]:
    a, x = pair(shape, "int16")
    axes = (0, 1) if a.ndim == 2 else (1, 2)
    np.testing.assert_array_equal(ndimage.rotate(x, 90, axes, order=1).read(), np.rot90(a, 1, axes))
a, x = pair((9, 7), "uint8")
np.testing.assert_array_equal(ndimage.shift(x, 1, mode="nearest")[1:, 1:].read(), a[:-1, :-1])
