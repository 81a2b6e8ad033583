"""The stages inside one kernel, and how a GPU's work group shares them out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.fft.factors import fewest_factors
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.limits import Limits

_HELD_BYTES = 256  # of points in a work item's registers
_LOCAL_BYTES_PER_ITEM = 160  # with more, too few groups fit at once
_GPU_RADIX = 16
_BANKS_BYTES = 128  # what local memory serves at once
_WARP = 32


class Lines(NamedTuple):
    """What a kernel does to each of its lines."""

    points: int
    itemsize: int
    convolves: bool
    untangles: bool
    mirrors: bool
    """To untangle, each line is next to the one that has its points' mirror images."""
    reads_along: bool
    """Whether a line's points are nearer each other in the source than the lines are."""
    writes_along: bool


class Stage(NamedTuple):
    radix: int
    span: int
    """The length of the transforms that it joins."""
    butterflies: int
    """In each line."""
    convolves: bool = False
    untangles: bool = False
    is_along: bool = False
    """Neighbouring work items take the same line, and not neighbouring lines."""

    @property
    def write_span(self) -> int:
        return 1 if self.convolves else self.span


class Padding(NamedTuple):
    """Where an exchange puts its points in local memory."""

    pitch: int
    """From one line to the next."""
    gap: int
    """After each transform that the stage has made."""


class Tile(NamedTuple):
    stages: tuple[Stage, ...]
    width: int
    """The lines that a group takes."""
    group: int
    parts: int = 1
    """2 if real and imaginary parts are exchanged in turn, which halves the local memory."""

    def held_in(self, stage: Stage) -> int:
        """The points in a work item's registers."""
        return ceil_divide(self.width * stage.butterflies, self.group) * stage.radix

    @property
    def held(self) -> int:
        return max(map(self.held_in, self.stages))


def stages_of(radices: Sequence[int], points: int, *, convolves: bool) -> list[Stage]:
    """To convolve, the last stage turns round, and the others follow again in reverse."""
    stages, span = [], 1
    for radix in radices:
        stages.append(Stage(radix, span, points // radix))
        span *= radix
    if convolves:
        stages[-1] = stages[-1]._replace(convolves=True)
        stages += stages_of(radices[::-1], points, convolves=False)[1:]
    return stages


def tile_capacity(limits: Limits, itemsize: int) -> int:
    """The points that a group can hold."""
    in_local_memory = limits.local_bytes // (itemsize // 2) * 7 // 8
    return min(limits.group * _HELD_BYTES // itemsize, in_local_memory)


def tile_stages(lines: Lines, radices: Sequence[int]) -> tuple[Stage, ...]:
    stages = stages_of(radices, lines.points, convolves=lines.convolves)
    if lines.untangles:
        stages.append(Stage(2, lines.points, lines.points // 2 + 1, untangles=True))
    # A stage of radix 1 only moves points, so that short lines are read and written in long runs.
    if lines.reads_along and stages[0].butterflies * lines.itemsize < 32:
        stages.insert(0, Stage(1, 1, lines.points))
    if lines.writes_along and stages[-1].butterflies * lines.itemsize < 32 and not lines.untangles:
        stages.append(Stage(1, lines.points, lines.points))
    stages = [each._replace(is_along=lines.reads_along and lines.writes_along) for each in stages]
    stages[0] = stages[0]._replace(is_along=lines.reads_along)
    stages[-1] = stages[-1]._replace(is_along=lines.writes_along)
    return tuple(stages)


@lru_cache(maxsize=1024)
def tile_for(limits: Limits, lines: Lines) -> Tile:
    stages = tile_stages(lines, fewest_factors(lines.points, _GPU_RADIX))
    least_width = 2 if lines.mirrors else 1
    most_points = tile_capacity(limits, lines.itemsize) * 17 // 16  # wider runs are worth a squeeze
    most_width = max(most_points // lines.points, least_width)
    widths = [1 << bits for bits in range(least_width - 1, most_width.bit_length())]
    groups = range(min(2 * _WARP, limits.group), limits.group + 1, _WARP)
    tiles = [Tile(stages, width, group) for width in widths for group in groups]
    tile = min(tiles, key=lambda tile: _cost(tile, lines))
    room = min(limits.local_bytes * 7 // 8, tile.group * _LOCAL_BYTES_PER_ITEM)
    return tile._replace(parts=1 if tile.width * lines.points * lines.itemsize <= room else 2)


def _cost(tile: Tile, lines: Lines) -> float:
    """An estimate of the time for each point, after a sweep of tiles on an H100."""
    slots = sum(tile.held_in(stage) for stage in tile.stages) * tile.group
    cost = 8 + slots / (tile.width * lines.points)  # memory, and each stage with its idle items
    # With many registers few work items fit at once, and with few points each has a larger share
    # of the indexing.
    crowding = tile.held * lines.itemsize / _HELD_BYTES
    cost *= max(2 * crowding, 1) ** 0.12 * max(crowding, 1) ** 0.3 + 0.25 / tile.held
    cost *= 1 + 0.005 * abs(math.log2(tile.group / 128))
    if not (lines.reads_along and lines.writes_along):
        run_bytes = min(tile.width * lines.itemsize // (2 if lines.mirrors else 1), 128)
        cost *= 1 + 400 / run_bytes**2
    return float(cost)


@lru_cache(maxsize=1024)
def paddings(tile: Tile, lines: Lines, local_bytes: int) -> list[Padding]:
    """For each exchange, the padding with the fewest bank conflicts, and then the smallest."""
    word_bytes = lines.itemsize // tile.parts
    banks = _BANKS_BYTES // word_bytes
    most_pitch = min(local_bytes // word_bytes // tile.width, lines.points * 9 // 8 + banks)
    gaps, extras = np.indices((banks, banks)).reshape(2, -1, 1)
    chosen = []
    for writer, reader in zip(tile.stages, tile.stages[1:], strict=False):
        span, block = writer.write_span, writer.write_span * writer.radix
        pitches = lines.points + (lines.points // block - 1) * gaps + extras
        row, t = _dealt(writer, tile.width)
        cost = _conflicts(row * pitches + t // span * (block + gaps) + t % span, banks)
        row, t = _dealt(reader, tile.width)
        cost += _conflicts(row * pitches + t + t // block * gaps, banks)
        best = np.lexsort((pitches[:, 0], cost, pitches[:, 0] > most_pitch))[0]
        chosen.append(Padding(int(pitches[best, 0]), int(gaps[best, 0])))
    return chosen


def _dealt(stage: Stage, width: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The row and the butterfly of the first few work items, as in fft_tile_stage.cl."""
    numbers = np.arange(min(width * stage.butterflies, 4 * _WARP))
    if stage.is_along:
        return numbers // stage.butterflies, numbers % stage.butterflies
    return numbers % width, numbers // width


def _conflicts(addresses: NDArray[Any], banks: int) -> NDArray[Any]:
    """For each row of addresses, the turns that it takes if each bank serves one at a time."""
    choices, count = addresses.shape
    batches = ceil_divide(count, banks)
    batch = np.arange(choices)[:, None] * batches + np.arange(count) // banks
    uses = np.bincount((batch * banks + addresses % banks).ravel(), None, choices * batches * banks)
    return np.asarray(uses.reshape(choices, batches, banks).max(2).sum(1))
