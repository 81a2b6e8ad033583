"""Finding the open mappings that a use of memory conflicts with, however many there are.

Regions of like size share a grid, whose cells are at least as large as they are. Each is filed in
the cell where it starts, so it can reach no further than the next one on each axis.
"""

from __future__ import annotations

import itertools
import math
from typing import Protocol

from clwrap._queue.event import Event
from clwrap._runtime.locks import RLock

Bounds = tuple[tuple[int, int], ...]
"""The start and the end of a region on each axis."""


class Region(Protocol):
    bounds: Bounds
    writes: bool

    def is_abandoned(self) -> bool: ...
    def unmap(self) -> Event: ...


_Cell = tuple[int, ...]
_Grid = dict[_Cell, dict[int, Region]]
MappedRegions = dict[tuple[bool, tuple[int, ...]], _Grid]
"""One allocation's grids, by whether their regions write and by the log2 of their cells' sides.

It is a plain dict, so that it costs next to nothing for memory that is never mapped.
"""

_lock = RLock()


def _place(region: Region) -> tuple[tuple[bool, tuple[int, ...]], _Cell]:
    shifts = tuple((end - start).bit_length() for start, end in region.bounds)
    starts = zip(region.bounds, shifts, strict=True)
    return (region.writes, shifts), tuple(start >> shift for (start, _), shift in starts)


def add(regions: MappedRegions, region: Region) -> None:
    grid, cell = _place(region)
    with _lock:
        regions.setdefault(grid, {}).setdefault(cell, {})[id(region)] = region


def remove(regions: MappedRegions, region: Region) -> None:
    grid, cell = _place(region)
    with _lock:
        del regions[grid][cell][id(region)]
        if not regions[grid][cell]:
            del regions[grid][cell]
        if not regions[grid]:
            del regions[grid]


def conflicting(regions: MappedRegions, written: bool, bounds: Bounds | None) -> list[Region]:
    """The regions that overlap `bounds`, or all if that is None, unless both sides only read."""
    with _lock:
        nearby = [
            region
            for (writes, shifts), grid in regions.copy().items()
            if written or writes
            for cell in _cells_near(grid, shifts, bounds)
            for region in grid.get(cell, {}).copy().values()
        ]
    return [region for region in nearby if bounds is None or _overlap(region.bounds, bounds)]


def _cells_near(grid: _Grid, shifts: tuple[int, ...], bounds: Bounds | None) -> list[_Cell]:
    if bounds is not None:
        axes = zip(bounds, shifts, strict=True)
        ranges = [range((start >> shift) - 1, (end >> shift) + 1) for (start, end), shift in axes]
        if math.prod(map(len, ranges)) < len(grid):
            return list(itertools.product(*ranges))
    return list(grid)


def _overlap(ours: Bounds, theirs: Bounds) -> bool:
    return all(max(a[0], b[0]) < min(a[1], b[1]) for a, b in zip(ours, theirs, strict=True))
