"""Labels, boxes and distances for a simulator to watch. The argument is cpu or gpu."""

import sys

import numpy as np
from array_helpers import check, use_kernels_for
from scipy import ndimage as scipy

import clwrap.array as xp
from clwrap.array import ndimage
from clwrap.array._algorithms.label import planner as labelling
from clwrap.array._core.pool import MemoryPool

# A block is then no longer than its array, so that the simulator sees any overrun.
MemoryPool.size_class = lambda self, nbytes: max(nbytes, 1)
use_kernels_for(sys.argv[1], xp.empty(0).device)
# Small images then have seams on a CPU too.
labelling._LEAST_CPU_TILE, labelling._CPU_CHUNK = 8, 100

rng = np.random.default_rng(0)
for shape, structure in [
    ((35, 290), np.ones((3, 3))),
    ((9, 30, 31), None),
    ((70, 3), np.eye(3)),
    ((1,), None),
]:
    image = rng.random(shape) < 0.6
    expected, count = scipy.label(image, structure)
    labels, found = ndimage.label(xp.asarray(image), structure)
    check(labels, expected)
    assert found == count
    assert ndimage.find_objects(labels, 9) == scipy.find_objects(expected, 9)

for shape, share in [((3, 200), 0.1), ((130, 2, 3), 0.01), ((2, 70), 0)]:
    image = rng.random(shape) >= share
    found = ndimage.distance_transform_edt(xp.asarray(image), return_indices=True)
    check(found, scipy.distance_transform_edt(image, return_indices=True))
