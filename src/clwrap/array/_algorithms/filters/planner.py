"""Planning a filter: along one axis, or over any window. All arrays are contiguous."""

from __future__ import annotations

import math
from functools import cache

from clwrap.array._algorithms.filters.arithmetic import Arithmetic, Style, filter_kernel
from clwrap.array._codegen.axes import Axis, collapse
from clwrap.array._codegen.images import Mode, boundary_source
from clwrap.array._codegen.indexer import NARROW_LIMIT
from clwrap.array._codegen.template import KernelSource
from clwrap.array._core.dtypes import INT32, INT64, UINT64, DType, c_name
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Scratch

_RUN_ALONG, _RUN_ACROSS = 4, 8
_GPU_ROWS, _CPU_ROWS = 8, 4
_CPU_LANES = 16
_CPU_STEPS = 2048  # the taps that a work item takes, to be worth its start
_MOST_ROUNDS = 30_000  # within the quirk `cuts_long_loops_short`, for two loops


def plan_separable(
    limits: Limits,
    arithmetic: Arithmetic,
    mode: Mode,
    axis: int,
    taps: int,
    before: int,
    x: OperandLayout,
    y: OperandLayout,
) -> Plan:
    """Of x, y, the weights and `cval`."""
    length, inner = y.shape[axis], math.prod(y.shape[axis + 1 :])
    style = _style(limits, arithmetic, taps, 1, x, y)
    run = _RUN_ALONG if inner == 1 else _RUN_ACROSS
    items = math.prod(y.shape[:axis]) * ceil_divide(length, run) * inner
    plan, groups = Plan(4), ceil_divide(items, style.group)
    kernel = _separable(style, mode, run, inner == 1)
    plan.launch(kernel, groups, plan.given, taps, before, items, length, inner)
    return plan


@cache
def _separable(style: Style, mode: Mode, run: int, is_last_axis: bool) -> KernelSource:
    defines = {"RUN": run, "IS_LAST_AXIS": is_last_axis, "IS_CONSTANT": mode == "constant"}
    return filter_kernel("separable", style, defines, [boundary_source(mode, c_name(style.offset))])


def plan_box(
    limits: Limits, arithmetic: Arithmetic, axis: int, x: OperandLayout, y: OperandLayout
) -> Plan:
    """Of x, which is padded for the window, and y."""
    length, inner = y.shape[axis], math.prod(y.shape[axis + 1 :])
    taps = x.shape[axis] - length + 1
    style = _style(limits, arithmetic, taps, inner, x, y)
    items = math.prod(y.shape[:axis]) * ceil_divide(length, taps) * ceil_divide(inner, style.lanes)
    rounds = max(8 * _CPU_STEPS // taps, 1) if limits.is_cpu else 1
    groups, ends = ceil_divide(items, style.group * rounds), min(taps, length)
    plan, workers = Plan(2), groups * style.group
    scratch = plan.add(Scratch(workers * ends * style.lanes * arithmetic.computed.itemsize))
    steps = (ends, 1) if limits.is_cpu else (1, workers)
    plan.launch(_box(style), groups, (0, 1, scratch), *steps, taps, rounds, items, length, inner)
    return plan


@cache
def _box(style: Style) -> KernelSource:
    return filter_kernel("box", style, {})


def plan_neighbourhood(
    limits: Limits, arithmetic: Arithmetic, taps: int, x: OperandLayout, y: OperandLayout
) -> Plan:
    """Of x, which is padded for the window, y, the offsets, the weights, and those as doubles."""
    *outer, rows, columns = _walked_axes(y.shape, x.strides)
    style = _style(limits, arithmetic, taps, columns.length, x, y)
    run = _CPU_ROWS if limits.is_cpu else _GPU_ROWS
    if rows.length < run:
        run = 1
    items = math.prod(axis.length for axis in outer)
    items *= ceil_divide(rows.length, run) * ceil_divide(columns.length, style.lanes)
    rounds = max(_CPU_STEPS // (taps + 8), 1) if limits.is_cpu else 1
    sizes = [rounds, items, columns.length, rows.length, *rows.strides]
    for axis in reversed(outer):
        sizes += axis.length, *axis.strides
    # No sum errs by more than this. To be taken for whole, one must be within its likely error.
    tolerance = (taps + 4 if arithmetic.is_settled else math.sqrt(taps) + 2) * 2.0**-24
    plan, groups = Plan(5), ceil_divide(items, style.group * rounds)
    plan.launch(_neighbourhood(style, run, len(outer)), groups, plan.given, taps, tolerance, *sizes)
    return plan


@cache
def _neighbourhood(style: Style, run: int, outer_axes: int) -> KernelSource:
    defines = {
        "RUN": run,
        "EACH_OUTER_AXIS(MACRO)": " ".join(f"MACRO({k})" for k in range(outer_axes)),
        "DECLARE_AXIS(k)": ", Index length##k, Index stride##k",
        "MOVE_ON_AXIS(k)": "first += plane % length##k * stride##k, plane /= length##k;",
    }
    return filter_kernel("neighbourhood", style, defines)


def _walked_axes(shape: Shape, strides: Shape) -> list[Axis]:
    """At least three, of which the last has a stride of 1."""
    axes = collapse((Axis(n, (stride,)) for n, stride in zip(shape, strides, strict=True)), None)
    if not axes or axes[-1].strides != (1,):
        axes.append(Axis(1, (1,)))
    return [Axis(1, (0,))] * (3 - len(axes)) + axes


def offset_type(x: OperandLayout) -> DType:
    """With room for twice the size and a window, which reflection needs."""
    return INT32 if 4 * math.prod(x.shape) < NARROW_LIMIT else INT64


def _style(
    limits: Limits,
    arithmetic: Arithmetic,
    taps: int,
    width: int,
    x: OperandLayout,
    y: OperandLayout,
) -> Style:
    """A CPU computes vectors of results, if rows are this wide."""
    if limits.quirks.cuts_long_loops_short and taps > _MOST_ROUNDS:
        raise ValueError(
            f"this driver cuts long loops short, so a window has at most {_MOST_ROUNDS:,} "
            f"elements, got {taps:,}"
        )
    has_lanes = limits.is_cpu and width >= _CPU_LANES and y.dtype.kind != "c" and y.dtype != UINT64
    lanes, group = _CPU_LANES if has_lanes else 1, 1 if limits.is_cpu else limits.group
    return Style(arithmetic, x.dtype, y.dtype, offset_type(x), lanes, group)
