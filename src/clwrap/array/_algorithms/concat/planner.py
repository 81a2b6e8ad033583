"""Joining many contiguous arrays of one dtype, with a launch for each few dozen."""

from __future__ import annotations

import itertools
import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap.array._codegen.indexer import NARROW_LIMIT
from clwrap.array._codegen.template import KernelSource, kernel_source, template
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Table

_FEW_PIECES, _MANY_PIECES = 8, 56  # the most whose arguments fit in every device's 1024 bytes
_ELEMENTS_PER_ITEM = 4
_MOST_ROUNDS, _CPU_CHUNK = 1024, 8192  # both within the quirk `cuts_long_loops_short`
_BITS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2"}


def plan_concat(limits: Limits, axis: int, result: OperandLayout, *pieces: OperandLayout) -> Plan:
    plan, rows = Plan(1 + len(pieces)), math.prod(result.shape[:axis])
    widths = [math.prod(piece.shape[axis:]) for piece in pieces]
    starts = (0, *itertools.accumulate(widths))
    if not rows * starts[-1]:
        return plan
    table = plan.add(Table(_as_longs, starts))
    batch = _FEW_PIECES if len(pieces) <= _FEW_PIECES else _MANY_PIECES
    is_wide = limits.is_cpu or 2 * rows * starts[-1] >= NARROW_LIMIT
    group, chunk = (1, _CPU_CHUNK) if limits.is_cpu else (limits.group, 0)
    kernel = _kernel(result.dtype.itemsize, batch, group, chunk, is_wide)
    for first in range(0, len(pieces), batch):
        sizes = [rows * width for width in widths[first : first + batch]]
        groups = _groups_for_each(sizes, group, chunk)
        numbers = [1 + first + min(k, len(sizes) - 1) for k in range(batch)]
        plan.launch(kernel, (groups, len(sizes)), (*numbers, 0, table), first, rows, starts[-1])
    return plan


def _groups_for_each(sizes: list[int], group: int, chunk: int) -> int:
    if chunk:
        return ceil_divide(max(*sizes, 1), chunk)
    # Enough for a piece of the mean size. Those of a larger one take more rounds.
    covered = max(sum(sizes) // len(sizes), max(sizes) // _MOST_ROUNDS, 1)
    return ceil_divide(covered, group * _ELEMENTS_PER_ITEM)


def _as_longs(*numbers: int) -> NDArray[Any]:
    return np.array(numbers, np.int64)


@cache
def _kernel(itemsize: int, pieces: int, group: int, chunk: int, is_wide: bool) -> KernelSource:
    defines = {
        "Bits": _BITS[itemsize],
        "CHUNK": chunk,
        "index_t": "long" if is_wide else "int",
        "EACH_PIECE(MACRO)": " ".join(f"MACRO({k})" for k in range(pieces)),
        "DECLARE(k)": "global const uchar *memory##k, long offset##k,",
        "SELECT(k)": "case k: piece = (global const Bits *)memory##k + offset##k; break;",
    }
    return kernel_source(
        f"concat_{8 * itemsize}_bits", template(__file__, "concat"), group, defines
    )
