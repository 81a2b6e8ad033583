"""The planner for labelling, by union-find.

The image is padded with background, so that a neighbour is just a distance back in memory, and
packed into words of 32 pixels. The forest's nodes are the runs of pixels in a word. Each tile joins
its own, on a GPU in local memory, and then the seams between tiles are joined. A region's root is
its first run, so counting the roots numbers the regions in the order of their first pixels.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.scan.planner import plan_scan
from clwrap.array._algorithms.tally.planner import walks_in_chunks
from clwrap.array._codegen.axes import axes_of, collapse, size_of, unit_axis
from clwrap.array._codegen.indexer import Indexer
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import kernel_source, template
from clwrap.array._core.dtypes import UINT32, c_name
from clwrap.array._core.integers import ceil_divide, floor_power_of_two
from clwrap.array._core.layout import OperandLayout, Shape, dense_strides
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Scratch, Table
from clwrap.errors import UnsupportedError

WORD = 32

_MOST_PIXELS = 2**32 - WORD
_TILE_WIDTH = 8
_CPU_TILES_PER_UNIT, _LEAST_CPU_TILE = 2, 4096
_CPU_CHUNK, _BOX_CHUNK, _UNROLL = 1 << 16, 16, 4
_MOST_SQUARES, _MOST_TRIANGLES = 4, 13  # the links before a pixel in a plane, and in a volume
_MOST_LINKS_IN_SHORT_LOOPS = 400  # within the quirk `cuts_long_loops_short`

_COUNTING = Operation(
    "label_count",
    (Variable("roots", UINT32), Variable("total", UINT32, "out")),
    "total = clwrap_total;",
    Fold(UINT32, "popcount(roots)", "a + b", "0"),
)
_WRITING = Operation(
    "label_write",
    (
        *(Variable(name, UINT32, "whole") for name in ("bits", "parents", "roots", "totals")),
        Variable("place", UINT32),
        Variable("out", UINT32, "out"),
    ),
    "",
)


class Grid(NamedTuple):
    """A padded image."""

    strides: Shape
    words: int
    pitch: int
    """The words from one row of a tile to the next."""
    links: tuple[int, ...]
    """How far back each of a pixel's earlier neighbours is, the nearest first."""

    @property
    def runs(self) -> int:
        """The most in a word."""
        return WORD // 2 if 1 in self.links else WORD


def grid_for(shape: Shape, offsets: Sequence[Shape]) -> Grid:
    """For an image with some pixels, and the offsets from a pixel to its neighbours."""
    offsets = [each for each in offsets if all(map(operator.lt, map(abs, each), shape))]
    padded = list(shape)
    for axis in range(1, len(shape)):
        padded[axis] += max((abs(each[axis]) for each in offsets), default=0)
    # Tiles lie over the shortest rows that are as wide as they are.
    pitch = _TILE_WIDTH
    for axis in reversed(range(1, len(shape))):
        inner = math.prod(padded[axis + 1 :])
        if padded[axis] * inner >= _TILE_WIDTH * WORD:
            pitch = ceil_divide(padded[axis] * inner, WORD)
            outer = [pitch * WORD * each for each in dense_strides(tuple(padded[:axis]))]
            strides = (*outer, *dense_strides(tuple(padded[axis:])))
            break
    else:
        strides = dense_strides(tuple(padded))
    size = shape[0] * strides[0] if shape else 1
    if size > _MOST_PIXELS:
        raise UnsupportedError(
            f"shape {shape} has {size} elements with its margins, and at most {_MOST_PIXELS} "
            "can be labelled: split the image"
        )
    links = {abs(sum(map(operator.mul, each, strides))) for each in offsets} - {0}
    return Grid(strides, ceil_divide(size, WORD), pitch, tuple(sorted(links)))


def plan_label(limits: Limits, grid: Grid, *layouts: OperandLayout) -> Plan:
    """The operands are the padded image's bytes, and then the forest's four tables."""
    if limits.quirks.cuts_long_loops_short and len(grid.links) > _MOST_LINKS_IN_SHORT_LOOPS:
        raise UnsupportedError(f"this driver cannot follow {len(grid.links)} links from a pixel")
    plan = Plan(len(layouts))
    image, bits, parents, roots, totals = plan.given
    packing = kernel_source("label_pack", template(__file__, "label_pack"), limits.group, {})
    plan.launch(packing, ceil_divide(grid.words, limits.group), (image, bits), grid.words)

    is_alone = walks_in_chunks(limits)
    if is_alone:
        share = ceil_divide(grid.words, _CPU_TILES_PER_UNIT * limits.compute_units)
        group, width, pitch = 1, 1, max(share, _LEAST_CPU_TILE)
        tiles = ceil_divide(grid.words, pitch)
    else:
        word_bytes = 4 * grid.runs + 4  # with the gaps between banks
        group = min(limits.group, floor_power_of_two(limits.local_bytes // word_bytes))
        width, pitch = min(group, _TILE_WIDTH), grid.pitch
        tiles = ceil_divide(pitch, width) * ceil_divide(grid.words, pitch * group // width)
    links, reach = (
        plan.add(Table(_link_table, (grid.links,))),
        max(grid.links, default=0) // WORD + 1,
    )
    operands = (bits, links, parents, roots, plan.add(Scratch(4 * grid.words)))
    text = template(__file__, "runs") + template(__file__, "label_forest")
    defines = {"IS_ALONE": is_alone, "WIDTH": width, "RUNS": grid.runs}
    defines["CHECKS_RACES"] = limits.quirks.checks_each_access
    for step in ("tiles", "seams", "roots") if tiles > 1 else ("tiles",):
        kernel = kernel_source(f"label_{step}", text, group, {"STEP": step.upper(), **defines})
        plan.launch(kernel, tiles, operands, grid.words, pitch, reach)

    counting = plan_scan(limits, _COUNTING, (grid.words,), 0, layouts[roots], layouts[totals])
    plan.include(counting, (roots, totals))
    return plan


def _link_table(links: tuple[int, ...]) -> NDArray[Any]:
    """For each link: its distance, a count, and so many detours. A 0 ends the table.

    A detour is two distances. If both pixels there are set, other links already join this one's
    ends, around a triangle or a square. So a solid or a regular region needs few unions.
    """
    table, known = [], set(links)
    for number, link in enumerate(links):
        detours = []
        for rank, nearer in enumerate(links[: min(number, _MOST_TRIANGLES)]):
            if link - nearer in known:
                detours += [nearer, nearer]
            elif rank < _MOST_SQUARES and link + nearer < _MOST_PIXELS:
                detours += [nearer, nearer + link]
        table += [link, len(detours) // 2, *detours]
    return np.array([*table, 0], np.uint32)


def plan_writing(limits: Limits, runs: int, *layouts: OperandLayout) -> Plan:
    """The operands are the forest's four tables, the pixels' places, and the labels to write."""
    plan, axes = Plan(len(layouts)), axes_of(_WRITING, layouts[-1].shape, layouts)
    count, text = size_of(axes), template(__file__, "runs") + template(__file__, "label_write")
    if walks_in_chunks(limits):
        *outer, row = axes or [unit_axis(len(layouts))]
        indexer = Indexer(limits, _WRITING, layouts, outer, [row], fixed=True)
        kernel, each = indexer.kernel(text, 1, RUNS=runs, CHUNK=_CPU_CHUNK), _CPU_CHUNK
        columns = row.length
    else:
        indexer = Indexer(limits, _WRITING, layouts, collapse(axes, len(layouts) - 1), fixed=True)
        kernel = indexer.kernel(text, limits.group, RUNS=runs, CHUNK=0, UNROLL=_UNROLL)
        each, columns = limits.group * _UNROLL, 0
    plan.launch(kernel, ceil_divide(count, each), plan.given, *indexer.arguments, count, columns)
    return plan


def plan_boxes(limits: Limits, labels: OperandLayout, boxes: OperandLayout) -> Plan:
    """For contiguous integers, and zeros with a row for each label: see label_boxes.cl."""
    plan, shape, size = Plan(2), labels.shape, math.prod(labels.shape)
    if max(shape) > _MOST_PIXELS:
        raise UnsupportedError(f"an axis can have at most {_MOST_PIXELS} elements, got {shape}")
    group, chunk = (1, _CPU_CHUNK) if walks_in_chunks(limits) else (limits.group, _BOX_CHUNK)
    defines = {"Label": c_name(labels.dtype), "CHUNK": chunk}
    defines["CHECKS_RACES"] = limits.quirks.checks_each_access
    kernel = kernel_source("label_boxes", template(__file__, "label_boxes"), group, defines)
    operands = (*plan.given, plan.add(Table(np.array, (shape, UINT32))))
    plan.launch(
        kernel, ceil_divide(size, group * chunk), operands, size, boxes.shape[0], len(shape) - 1
    )
    return plan
