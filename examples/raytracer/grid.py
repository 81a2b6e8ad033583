"""Builds a voxel grid: the triangles near each cube of space, which grid.cl walks."""

from typing import NamedTuple

import numpy as np

import clwrap as cl

Lattice = cl.struct("Lattice", low="float3", high="float3", voxel_size="float")

VOXELS_PER_TRIANGLE = 16


class Grid(NamedTuple):
    lattice: np.ndarray
    voxels: np.ndarray
    """(depth, height, width, 2): where each voxel's triangles start and end in `members`."""
    members: np.ndarray


def build_grid(low: np.ndarray, high: np.ndarray) -> Grid:
    """The grid over triangles with these bounding boxes."""
    origin = low.min(axis=0)
    span = high.max(axis=0) - origin
    voxel_size = np.cbrt(span.prod() / (VOXELS_PER_TRIANGLE * len(low)))
    extent = (span / voxel_size).astype(int) + 1
    firsts = ((low - origin) / voxel_size).astype(int)
    lasts = ((high - origin) / voxel_size).astype(int)

    # Pair each triangle with every voxel that its box touches.
    sides = lasts - firsts + 1
    counts = sides.prod(axis=1)
    triangle = np.repeat(np.arange(len(low), dtype=np.int32), counts)
    nth = np.arange(len(triangle)) - (counts.cumsum() - counts)[triangle]
    width, height, _ = sides[triangle].T
    within_box = np.stack([nth % width, nth // width % height, nth // (width * height)])
    x, y, z = firsts[triangle].T + within_box
    voxel = np.ravel_multi_index((z, y, x), extent[::-1])

    sizes = np.bincount(voxel, minlength=extent.prod())
    ends = sizes.cumsum()
    return Grid(
        np.array((origin, origin + extent * voxel_size, voxel_size), Lattice),
        np.stack([ends - sizes, ends], axis=-1).astype(np.int32).reshape(*extent[::-1], 2),
        triangle[np.argsort(voxel, kind="stable")],
    )
