"""The generator for stable sorts of a matrix's rows.

Short rows go through a sorting network in local memory. Long ones get a radix sort: for each byte
of the keys, one launch counts the digits in each part of a row, a scan turns the counts into
places, and another launch moves the elements there.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from clwrap._kernel.kernel import Kernel
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import INT64, UINT32, UINT64, DType, c_name, unsigned
from clwrap.array._core.stream import Stream, ceil_divide, ceil_power_of_two, floor_power_of_two
from clwrap.array._generators.operation import Fold, Operation, Parameter
from clwrap.array._generators.scan import run_scan
from clwrap.array._generators.source import kernel_text, with_defines

_DIGITS = 256
_LONGEST_NETWORK = 2048
_LONGEST_CPU_NETWORK = 64
_COUNTER_BYTES = 12 << 10  # of local memory, in sort_tiles.cl
_MOST_ITEMS = 16
_PARTS_PER_UNIT = 32
_CPU_CHUNK = 1 << 15  # within the quirk `cuts_long_loops_short`


def run_sort(x: Array, *, descending: bool, as_indices: bool) -> Array:
    """Sort the rows of a contiguous matrix of real numbers. If `as_indices`, give the indices."""
    stream, (lines, length) = x._layout.stream, x.shape
    if not x.size:
        return new_array(stream.layout(INT64 if as_indices else x.dtype, x.shape))
    flip = (1 << 8 * x.itemsize) - 1 if descending else 0
    tile = min(_LONGEST_NETWORK, floor_power_of_two(stream.local_bytes // 2 // (x.itemsize + 2)))
    if length > (_LONGEST_CPU_NETWORK if stream.is_cpu else tile):
        return _radix_sort(x, flip, as_indices)
    result = new_array(stream.layout(INT64 if as_indices else x.dtype, x.shape))
    wanted = 1 if stream.is_cpu else stream.group
    kernel, group = _build(
        stream, "sort_network", x.dtype, wanted, AS_INDICES=as_indices, TILE=tile
    )
    width = ceil_power_of_two(length)
    arguments = (*x._values, result._values[0], flip, lines, length, width.bit_length() - 1)
    groups = ceil_divide(lines, tile // width)
    kernel.submit(stream.queue, groups * group, *arguments, local_size=group)
    return result


def _radix_sort(x: Array, flip: int, as_indices: bool) -> Array:
    stream, (lines, length) = x._layout.stream, x.shape
    counter = UINT32 if length < 2**32 else UINT64
    defines = {"Count": c_name(counter), "AS_INDICES": as_indices}
    room = (stream.local_bytes - _COUNTER_BYTES) // _DIGITS
    items = min(floor_power_of_two(room // (max(x.itemsize, 4) + 2 * as_indices)), _MOST_ITEMS)
    group = 1
    if not stream.is_cpu and stream.group == _DIGITS and items >= 8:
        move, group = _build(stream, "sort_tiles", x.dtype, _DIGITS, ITEMS=items, **defines)
    if group == _DIGITS:
        wanted, tile = ceil_divide(_PARTS_PER_UNIT * stream.compute_units, lines), items * group
        chunk = tile * ceil_divide(length, wanted * tile)
    else:
        move, group = _build(stream, "sort_chunks", x.dtype, 1, **defines)
        chunk = _CPU_CHUNK
    count, counting_group = _build(stream, "sort_count", x.dtype, group, Count=c_name(counter))
    parts = ceil_divide(length, chunk)
    places = new_array(stream.layout(counter, (lines, _DIGITS * parts)))
    order: Array | None = None
    for shift in range(0, 8 * x.itemsize, 8):
        shared = (*x._values, flip, shift, length, chunk, parts, places._values[0])
        count.submit(
            stream.queue, lines * parts * counting_group, *shared, local_size=counting_group
        )
        run_scan(stream, _placing(counter), places.shape, 1, [places])
        moved = new_array(stream.layout(x.dtype, x.shape))
        new_order = new_array(stream.layout(INT64, x.shape)) if as_indices else None
        memories = [None if each is None else each._values[0] for each in (moved, order, new_order)]
        move.submit(stream.queue, lines * parts * group, *shared, *memories, local_size=group)
        x, order = moved, new_order
    return x if order is None else order


@cache
def _placing(counter: DType) -> Operation:
    fold = Fold(counter, "count", "a + b", "0", exclusive=True)
    parameters = (Parameter("count", counter, "inout"),)
    return Operation("sort_places", parameters, "count = clwrap_total;", fold)


def _build(
    stream: Stream, template: str, dtype: DType, group: int, **defines: Any
) -> tuple[Kernel, int]:
    key, name = (template, dtype, group, *defines.values()), f"{template}_{dtype}"
    if key in stream.plans:
        return stream.plans[key]  # type: ignore[no-any-return]
    bits = unsigned(dtype)
    infinity = int(np.array(np.inf, dtype).view(bits)) if dtype.kind == "f" else 0
    defines |= {
        "KERNEL": f"kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void {name}",
        "Bits": c_name(bits),
        "KIND": f"'{dtype.kind}'",
        "INFINITY_BITS": f"(Bits){infinity}UL",
    }
    text = kernel_text("common") + kernel_text("sort_keys") + kernel_text(template)
    fitted = stream.fit(name, lambda size: with_defines(text, {**defines, "GROUP": size}), group)
    return stream.remember(key, fitted)
