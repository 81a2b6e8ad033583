"""Filters at the edges of their tiles, for a simulator to watch. The argument is cpu or gpu."""

import sys

import numpy as np
from array_helpers import use_kernels_for

import clwrap.array as xp
from clwrap.array import ndimage

use_kernels_for(sys.argv[1], xp.empty(0).device)

for shape in [(1, 1), (3, 17), (9, 5), (2, 9, 19)]:
    for dtype in ("float32", "uint8"):
        x, cross = xp.full(shape, 7, dtype=dtype), np.indices((3,) * len(shape)).sum(axis=0) % 2
        results = [
            ndimage.uniform_filter(x, 12, mode="mirror", origin=-6),
            ndimage.uniform_filter1d(x, 130, 0),
            ndimage.gaussian_filter(x, 0.6, mode="wrap"),
            ndimage.correlate(x, cross / cross.sum(), origin=1),
            ndimage.maximum_filter(x, 2, mode="constant"),
            ndimage.minimum_filter(x, footprint=cross, mode="nearest"),
        ]
        for result in results:  # each axis may truncate an integer
            assert np.allclose(result.read(), 7, atol=x.ndim if dtype == "uint8" else 1e-5)
