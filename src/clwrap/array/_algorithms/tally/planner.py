"""Combining each element's weight with the total of its bin. A bin out of range gets nothing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._algorithms.tally.rules import PAIR, Rule
from clwrap.array._codegen.axes import Axis, axes_of, collapse, leader_of, size_of
from clwrap.array._codegen.indexer import SMALL, Indexer
from clwrap.array._codegen.operands import uniform_type
from clwrap.array._codegen.operation import Operation
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.dtypes import FLOAT32, INT64, DType, c_name, unsigned
from clwrap.array._core.integers import ceil_divide, floor_power_of_two
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Constant, Plan, Scratch
from clwrap.errors import UnsupportedError

MOST_BINS = 2**32 - 2

_SMALL_TABLE = 2048  # slots, so that local memory does not limit how many groups run at once
_LARGEST_TABLE_BYTES = 33 << 10
_MOST_COPIES = 32
_COPIES_IN_A_CACHE = 4
_ELEMENTS_PER_SLOT = 8  # from here, clearing and merging a table cost little beside filling it
_ELEMENTS_PER_ITEM = 32
_GROUPS_PER_UNIT = 4
_CACHE_LINE_BYTES = 128

_LONG_ATOMICS = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
_ATOMIC_HEADER = "#include <clwrap/atomic.h>\n"


def walks_in_chunks(limits: Limits) -> bool:
    return limits.is_cpu and not limits.quirks.cuts_long_loops_short


def plan_tally(
    limits: Limits,
    operation: Operation,
    shape: Shape,
    rule: Rule,
    has_long_atomics: bool,
    *layouts: OperandLayout,
) -> Plan:
    """The first operand is the table of totals, a contiguous vector."""
    plan, axes = Plan(len(layouts)), axes_of(operation, shape, layouts)
    count, (bins,) = size_of(axes), layouts[0].shape
    if not count or not bins:
        return plan
    if bins > MOST_BINS:
        raise UnsupportedError(f"there can be at most {MOST_BINS} bins, got {bins}: split them")
    axes = collapse(axes, leader_of(operation, axes, layouts))
    is_flat = len(axes) == 1 and set(axes[0].strides) <= {0, 1}
    indexer = Indexer(limits, operation, layouts, axes, fixed=is_flat or count > SMALL)
    swaps_longs = rule.dtype.itemsize == 8 and rule.dtype != PAIR and not _is_integer_sum(rule)
    if walks_in_chunks(limits) or (swaps_longs and not has_long_atomics):
        _add_chunks(plan, limits, indexer, rule, layouts[0], count)
    else:
        text = _source(rule, layouts[0].dtype, has_long_atomics)
        unroll = _unroll_for(operation, layouts, axes)
        _add_groups(plan, limits, indexer, text, rule, layouts[0], count, unroll)
    return plan


def _add_chunks(
    plan: Plan, limits: Limits, indexer: Indexer, rule: Rule, sums: OperandLayout, count: int
) -> None:
    (bins,), itemsize = sums.shape, sums.dtype.itemsize
    parts = max(min(limits.compute_units, count // max(_ELEMENTS_PER_SLOT * bins, SMALL)), 1)
    pitch = bins + _CACHE_LINE_BYTES // itemsize  # so that no two cores write to one line
    spare = plan.add(Scratch(max((parts - 1) * pitch, 1) * itemsize))
    kernel = indexer.kernel(template(__file__, "tally_chunks"), 1)
    sizes = (count, ceil_divide(count, parts), bins, pitch)
    plan.launch(kernel, parts, (spare, *plan.given), *indexer.arguments, *sizes)
    if parts > 1:
        places, number = OperandLayout("positions", INT64, (bins,), (1,)), uniform_type(INT64)[0]
        merging = plan_map(limits, rule.merging, (bins,), sums, sums, places, number, number)
        numbers = [plan.add(Constant((each,))) for each in (0, parts - 1, pitch)]
        plan.include(merging, (0, spare, *numbers))


def _add_groups(
    plan: Plan,
    limits: Limits,
    indexer: Indexer,
    text: str,
    rule: Rule,
    sums: OperandLayout,
    count: int,
    unroll: int,
) -> None:
    (bins,), group, itemsize = sums.shape, limits.group, rule.dtype.itemsize
    room = min(limits.local_bytes - group * itemsize, _LARGEST_TABLE_BYTES)
    slots = min(_SMALL_TABLE, floor_power_of_two(room // (itemsize + 4)))
    pitch = bins | 1  # which puts a bin's copies in different banks
    is_cache = pitch > room // itemsize
    if is_cache:
        copies, pitch = _COPIES_IN_A_CACHE, slots // _COPIES_IN_A_CACHE - 1
    else:
        slots = slots if pitch <= slots else room // itemsize
        copies = min(floor_power_of_two(_SMALL_TABLE // pitch), _MOST_COPIES)
        copies = min(copies, floor_power_of_two(slots // pitch))
    each = max(_ELEMENTS_PER_ITEM, _ELEMENTS_PER_SLOT * copies * pitch // group)
    each = min(each, ceil_divide(count, group * _GROUPS_PER_UNIT * limits.compute_units))
    rounds = ceil_divide(each, unroll)
    defines = {"Stored": c_name(sums.dtype), "AS_INTEGER": f"as_{c_name(unsigned(rule.dtype))}"}
    kernel = indexer.kernel(text, group, SLOTS=slots, IS_CACHE=is_cache, UNROLL=unroll, **defines)
    groups = ceil_divide(count, group * unroll * rounds)
    plan.launch(kernel, groups, plan.given, *indexer.arguments, count, rounds, bins, copies, pitch)


def _unroll_for(
    operation: Operation, layouts: Sequence[OperandLayout], axes: Sequence[Axis]
) -> int:
    """Enough loads must be in flight to fill a GPU's memory bus."""
    if operation.is_heavy or size_of(axes) <= SMALL:
        return 1
    pairs = zip(layouts, axes[-1].strides, strict=True)
    loaded = sum(x.dtype.itemsize for x, stride in pairs if stride and x.kind == "memory")
    return 8 if loaded <= 4 else 4


def _is_integer_sum(rule: Rule) -> bool:
    return rule.is_sum and rule.dtype.kind in "iu"


@cache
def _source(rule: Rule, stored: DType, has_long_atomics: bool) -> str:
    word = FLOAT32 if rule.dtype == PAIR else rule.dtype
    function = "add" if rule.is_sum else "max" if rule.name == "maximum" else "min"
    macros = {
        "IS_INTEGER_SUM": _is_integer_sum(rule),
        "IS_INTEGER": word.kind in "iu",
        "IS_PAIR": rule.dtype == PAIR,
        "HAS_LONG_ATOMICS": has_long_atomics,
        "UNSIGNED": c_name(unsigned(word)),
        "EXTREME": function,
    }
    texts = [_LONG_ATOMICS] if has_long_atomics else []
    if not _is_integer_sum(rule):
        texts.append(_ATOMIC_HEADER)
    for space, dtype, suffix in (("local", rule.dtype, "_local"), ("global", stored, "")):
        place = {"SPACE": space, "IS_GLOBAL": space == "global", "OF(f)": f"clwrap_##f##_{space}"}
        total = {"Sum": c_name(dtype), "SUM_BITS": 8 * dtype.itemsize}
        atomic = {"ATOMIC": f"atomic_{function}_{c_name(word)}{suffix}"}
        texts.append(with_defines(template(__file__, "merge"), macros | place | total | atomic))
    return "".join([*texts, template(__file__, "tally")])
