"""The planner for stable sorts of a matrix's rows.

Short rows go through a sorting network in local memory. Long ones get a radix sort, with a pass
for each byte of the keys. In a pass, one launch counts the digits in each part of a row, the next
makes running totals of those counts, and the last moves the elements to the places that they give.

A median needs only the middle of each row, which a GPU can select without sorting.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._codegen.template import KernelSource, kernel_source, template
from clwrap.array._core.dtypes import UINT32, UINT64, DType, c_name, unsigned
from clwrap.array._core.integers import ceil_divide, ceil_power_of_two, floor_power_of_two
from clwrap.array._core.layout import Layout, OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Launch, Plan, Scratch

_DIGITS = 256
_LONGEST_NETWORK = 2048
_LONGEST_CPU_NETWORK = 64
_TEAM = 16  # work items that share a row of counters in sort_tiles.cl
_LONG_LINE = 1 << 19
_PARTS_PER_UNIT = 8
_PARTS_PER_LANE = 16
_CPU_TILE = 1 << 15  # within the quirk `cuts_long_loops_short`
_SHORTEST_SELECTED, _LONGEST_SELECTED = 257, 1 << 30  # a network is quicker for less
_SHORTEST_CHUNK, _LONGEST_CHUNK = 1 << 14, 1 << 18  # of a line, for a group that selects
_CLEARING = Operation("sort_clear", (Variable("total", UINT32, "out"),), "total = 0;")

# The operands, and then a radix sort's scratch memory. Only an argsort has the last two.
_SOURCE, _OUT, _COUNTS, _TILE_COUNTS, _SPARE, _EVEN_KEYS, _ODD_KEYS = range(7)


class _NetworkArguments(NamedTuple):
    flip: int
    lines: int
    length: int
    width_bits: int


class _PassArguments(NamedTuple):
    flip: int
    shift: int
    length: int
    parts: int
    tiles: int
    tiles_per_part: int


class _TotalsArguments(NamedTuple):
    parts: int
    lanes: int


def plan_sort(limits: Limits, x: Layout, descending: bool, as_indices: bool, digits: int) -> Plan:
    """The operands are x and the result. The keys differ only in their lowest `digits` bytes."""
    if not x.size:
        return Plan(2)
    lines, length = x.shape
    flip = (1 << 8 * x.dtype.itemsize) - 1 if descending else 0
    slot_bytes = x.dtype.itemsize + 2  # a key and its column
    tile = min(_LONGEST_NETWORK, floor_power_of_two(limits.local_bytes // slot_bytes))
    if length > (_LONGEST_CPU_NETWORK if limits.is_cpu else tile):
        return _plan_radix_sort(limits, x, flip, as_indices, digits)
    group = 1 if limits.is_cpu else limits.group
    code = _code(["sort_network"], x.dtype, group, AS_INDICES=as_indices, TILE=tile)
    width = ceil_power_of_two(length)
    arguments = _NetworkArguments(flip, lines, length, width_bits=width.bit_length() - 1)
    return Plan(2, [Launch(code, ceil_divide(lines, tile // width), (_SOURCE, _OUT), arguments)])


def suits_selection(limits: Limits, lines: int, length: int) -> bool:
    """Whether `plan_middles` is for this matrix."""
    return not limits.is_cpu and lines > 0 and _SHORTEST_SELECTED <= length <= _LONGEST_SELECTED


def plan_middles(limits: Limits, x: Layout, skips_nan: bool) -> Plan:
    """The operands are x, and a matrix of two columns for the middle elements of its rows."""
    (lines, length), passes, plan = x.shape, x.dtype.itemsize, Plan(2)
    wanted_parts = ceil_divide(_PARTS_PER_UNIT * limits.compute_units, 2 * lines)
    chunk = min(max(ceil_divide(length, wanted_parts), _SHORTEST_CHUNK), _LONGEST_CHUNK)
    parts = ceil_divide(length, chunk)
    code = _code(["sort_middles"], x.dtype, limits.group, IS_SPLIT=parts > 1)
    operands = (_SOURCE, _OUT, _OUT)  # a line that is not split needs no totals
    if parts > 1:
        totals = OperandLayout("memory", UINT32, (2 * lines * passes * (_DIGITS + 1),), (1,))
        operands = (_SOURCE, _OUT, plan.add(Scratch(totals.shape[0] * UINT32.itemsize)))
        plan.include(plan_map(limits, _CLEARING, totals.shape, totals), operands[-1:])
        for current in range(passes):
            plan.launch(code, (2 * lines, parts), operands, length, chunk, current, int(skips_nan))
    plan.launch(code, 2 * lines, operands, length, chunk, passes, int(skips_nan))
    return plan


def _plan_radix_sort(limits: Limits, x: Layout, flip: int, as_indices: bool, digits: int) -> Plan:
    (lines, length), dtype = x.shape, x.dtype
    counter = UINT32 if length < 2**32 else UINT64
    if limits.is_cpu:
        template, group, rounds = "sort_chunks", 1, _CPU_TILE
    else:
        slot_bytes = max(dtype.itemsize, counter.itemsize) if as_indices else dtype.itemsize
        template, (group, rounds) = "sort_tiles", _tile_shape(limits, length, slot_bytes, counter)
    name = c_name(counter)
    defines = {"Count": name, "Count2": f"{name}2", "TILE": group * rounds, "ROUNDS": rounds}
    count = _code(["sort_parts", "sort_count"], dtype, group, IS_CPU=limits.is_cpu, **defines)
    move = _code(["sort_parts", template], dtype, group, AS_INDICES=as_indices, **defines)
    tiles = ceil_divide(length, group * rounds)
    wanted_parts = ceil_divide(_PARTS_PER_UNIT * limits.compute_units, lines)
    tiles_per_part = 1 if limits.is_cpu else ceil_divide(tiles, wanted_parts)
    parts = ceil_divide(tiles, tiles_per_part)

    launches = []
    shifts = [8 * byte for byte in range(digits)]
    if as_indices and digits < dtype.itemsize:  # it is the top byte's pass that widens the indices
        shifts.append(8 * (dtype.itemsize - 1))
    passes = len(shifts)
    keys = indices = _SOURCE  # which also stands in for memory that a pass does not read
    for index, shift in enumerate(shifts):
        # The result goes back and forth, so that the last pass leaves it in place.
        target = _OUT if (passes - index) % 2 else _SPARE
        is_last = index == passes - 1
        new_keys = _EVEN_KEYS + index % 2 if as_indices and not is_last else target
        arguments = _PassArguments(flip, shift, length, parts, tiles, tiles_per_part)
        launches.append(Launch(count, lines * parts, (keys, _COUNTS, _TILE_COUNTS), arguments))
        if parts > 1:
            launches.append(_running_totals(limits, counter, lines, parts))
        operands = (keys, indices, _COUNTS, _TILE_COUNTS, new_keys, target)
        launches.append(Launch(move, lines * tiles, operands, arguments))
        keys, indices = new_keys, target

    counted_tiles = lines * tiles if tiles_per_part > 1 else 1
    scratch_bytes = [
        lines * parts * _DIGITS * counter.itemsize,
        counted_tiles * _DIGITS * UINT32.itemsize,
    ]
    if passes > 1:
        scratch_bytes.append(x.size * (counter if as_indices else dtype).itemsize)
    if as_indices:
        scratch_bytes += [x.size * dtype.itemsize] * min(passes - 1, 2)
    return Plan(2, launches, map(Scratch, scratch_bytes))


def _tile_shape(limits: Limits, length: int, slot_bytes: int, counter: DType) -> tuple[int, int]:
    """The size of a group for sort_tiles.cl, and how many elements each work item takes."""
    group = min(limits.group, _DIGITS)
    # The tile shares its memory with the teams' counters. `sums` and `distances` need their own.
    room = limits.local_bytes - (_DIGITS + 2 * (group + _TEAM)) * counter.itemsize
    while group > _TEAM and group // _TEAM * _DIGITS * UINT32.itemsize > room:
        group //= 2
    # A larger tile writes longer runs of memory, but a short line would leave much of it empty.
    wanted_rounds = 32 if length >= _LONG_LINE else 16
    fitting_rounds = room // (group * slot_bytes)
    return group, min(fitting_rounds - fitting_rounds % 4, wanted_rounds)


def _running_totals(limits: Limits, counter: DType, lines: int, parts: int) -> Launch:
    group = min(limits.group, _DIGITS)
    code = kernel_source(
        "sort_totals", template(__file__, "sort_totals"), group, {"Count": c_name(counter)}
    )
    lanes = min(ceil_power_of_two(ceil_divide(parts, _PARTS_PER_LANE)), group)
    return Launch(
        code, lines * _DIGITS * lanes // group, (_COUNTS,), _TotalsArguments(parts, lanes)
    )


def _code(templates: list[str], dtype: DType, group: int, **defines: object) -> KernelSource:
    bits = unsigned(dtype)
    infinity = int(np.array(np.inf, dtype).view(bits)) if dtype.kind == "f" else 0
    defines |= {
        "Bits": c_name(bits),
        "KIND": f"'{dtype.kind}'",
        "INFINITY_BITS": f"(Bits){infinity}UL",
    }
    text = "".join(template(__file__, each) for each in ("sort_keys", *templates))
    return kernel_source(f"{templates[-1]}_{dtype}", text, group, defines)
