"""Counts, sums and extremes by index, in whatever order is fastest.

Sums of floats are kept in doubles, or in pairs of floats, so that none stalls as it grows.
"""

from __future__ import annotations

from typing import get_args

from clwrap.array._algorithms.tally.planner import MOST_BINS, plan_tally, walks_in_chunks
from clwrap.array._algorithms.tally.rules import PAIR, Name, Rule, rule_for, settling
from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._codegen.operands import KernelOperand, Pointer, Positions, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    UINT32,
    DType,
    pointer_to,
    real_part,
)
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import apart, prepare_write
from clwrap.array._dispatch.call import call_on
from clwrap.array._dispatch.facts import bounds
from clwrap.array._dispatch.function import filled, typed
from clwrap.array._dispatch.pending import defer, launch, launch_map
from clwrap.array._dispatch.selection import Selection

_MOST_BINS_PER_ELEMENT = 32  # up to here, to go through all bins beats finding those in use
_FEW_BINS = 1 << 16
_MOST_CACHED_BINS = 1 << 21  # beyond this, a table of doubles does not stay in a GPU's cache
_MOST_PLAIN_REPEATS = 16  # a float32 sum of this many terms loses only its last bits

_NAMES: dict[str, Name] = {name: name for name in get_args(Name)}
_CLAIMING = Operation(
    "tally_claim",
    (
        Variable("owners", UINT32, "whole out"),
        *(Variable(name, INT64) for name in ("bin", "bins", "number")),
    ),
    "if ((ulong)bin < (ulong)bins) atomic_xchg(owners + bin, (uint)number);",
)
_OWNER = loop(
    "owner", "(ulong)b < (ulong)c ? (long)a[b] : -1", (pointer_to(UINT32), INT64, INT64), INT64
)
_LANE = typed("lane", "2 * a + b", (INT64, INT64), INT64)


def count(counts: Array, bins: Array) -> None:
    """Add 1 to a new vector of int64, for each of the bins that is in range."""
    stream = counts._layout.stream
    rule = rule_for("add", INT64 if walks_in_chunks(stream.limits) else UINT32)
    problem = (bins.shape, rule, stream.calls(_has_long_atomics))
    launch(stream, plan_tally, rule.counting, problem, (counts, bins))


def tally(name: Name, totals: Array, bins: Array, weights: Array) -> None:
    """Combine weights with a contiguous vector, which is ready to be written and apart from them.

    The weights broadcast to the bins. A bin that is out of range gets nothing.
    """
    dtype, stream = totals.dtype, totals._layout.stream
    if dtype.kind == "c":
        lanes = totals._lanes(real_part(dtype), 2)._view((2 * totals.size,), (1,))
        wide = weights.dtype if weights.dtype.kind == "c" else dtype
        for lane, code in enumerate(("a.x", "a.y")):
            part = typed("part", code, (wide,), real_part(wide)).defer(weights)
            tally(name, lanes, _LANE.defer(bins, lane), part)
        return
    rule = stream.calls(_accurate_rule, name, dtype)
    if rule.dtype == dtype:
        return _run(rule, totals, bins, weights)
    places: KernelOperand = Positions(totals.shape)
    shape = totals.shape
    if totals.size > max(_MOST_BINS_PER_ELEMENT * bins.size, _FEW_BINS):
        places, shape, bins = bins, bins.shape, _representatives(bins, totals.size)
    sums = new_array(stream.layout(rule.dtype, shape))
    launch_map(stream, rule.clearing, shape, (sums,))
    _run(rule, sums._view((sums.size,), (1,)), bins, weights)
    launch_map(stream, settling(rule, dtype), shape, (totals, places, sums))


def _run(rule: Rule, totals: Array, bins: Array, weights: Array) -> None:
    stream = totals._layout.stream
    problem = (bins.shape, rule, stream.calls(_has_long_atomics))
    launch(stream, plan_tally, rule.tallying, problem, (totals, bins, weights))


def _has_long_atomics(stream: Stream) -> bool:
    return "cl_khr_int64_base_atomics" in stream.queue.device.extensions


def _accurate_rule(stream: Stream, name: Name, dtype: DType) -> Rule:
    if dtype.kind != "f":
        name = "maximum" if dtype == BOOL and name == "add" else name
        return rule_for(name, dtype if dtype.itemsize >= INT32.itemsize else INT32)
    if name in ("add", "subtract"):
        return rule_for(name, FLOAT64 if stream.has_doubles else PAIR)
    return rule_for(name, FLOAT64 if dtype == FLOAT64 else FLOAT32)


def _representatives(bins: Array, length: int) -> Array:
    """For each element, the flat index of one that stands for all in its bin."""
    stream, bound = bins._layout.stream, Uniform(INT64, length)
    owners = new_array(stream.layout(UINT32, (length,)))
    launch_map(stream, _CLAIMING, bins.shape, (owners, bins, bound, Positions(bins.shape)))
    operands: list[KernelOperand] = [Pointer(owners), bins, bound]
    return defer(call_on(_OWNER, stream.layout(INT64, bins.shape), operands), operands)


def can_regroup(name: str, work: Loop, x: Array) -> bool:
    """Whether a ufunc's updates of x give the same in any order, but for rounding."""
    kinds, (low, high) = {x.dtype.kind, work.output.kind}, x._layout.reach()
    if name not in _NAMES or 2 * (high - low) >= MOST_BINS:
        return False
    if name in ("add", "subtract"):
        return len(kinds) == 1 or kinds == {"i", "u"}
    return kinds == {"f"} or (work.output == x.dtype and "c" not in kinds)


def update(name: str, selection: Selection, values: Array) -> None:
    """`ufunc.at`, if it can be regrouped."""
    x, (low, high) = selection.x, selection.x._layout.reach()
    prepare_write(x)
    offsets = selection.offsets(-low)
    if not offsets.size:
        return
    # Nothing is stored between the elements of x, so all that they span can be the table.
    span = x._view((high - low + 1,), (1,), low)
    offsets, values = apart(offsets, span), apart(values, span)
    if x.dtype == FLOAT32 and span.size > _MOST_CACHED_BINS and _repeats_rarely(selection):
        _run(rule_for(_NAMES[name], FLOAT32), span, offsets, values)
    else:
        tally(_NAMES[name], span, offsets, values)


def _repeats_rarely(selection: Selection) -> bool:
    """If so, float32 needs no wider totals, which would cost nearly as much time again.

    To find out costs more than that, and a wait. So only indices that come back are looked at.
    """
    x, axis, indices, _ = selection
    if type(indices) is not Array:
        return False
    (storage, offset), stream, length = indices._values, x._layout.stream, x.shape[axis]
    facts, key = storage.open_facts(), (_repeats_rarely, indices._layout, offset, length)
    if key not in facts:
        facts[key] = None
    elif facts[key] is None:
        counts = filled(stream.layout(INT64, (length,)), 0)
        count(counts, Selection(counts, 0, indices, 0).offsets())
        facts[key] = bounds(counts)[1] <= _MOST_PLAIN_REPEATS
    return bool(facts.get(key))
