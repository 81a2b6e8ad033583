"""Planning a filter: along one axis, or over any window. All arrays are contiguous."""

from __future__ import annotations

import math
from functools import cache, lru_cache

from clwrap.array._algorithms.filters.arithmetic import Arithmetic, Style, filter_kernel
from clwrap.array._codegen.axes import Axis, collapse
from clwrap.array._codegen.images import Mode, boundary_source
from clwrap.array._codegen.indexer import NARROW_LIMIT
from clwrap.array._codegen.template import KernelSource
from clwrap.array._core.dtypes import INT32, INT64, UINT64, c_name
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._core.shapes import replaced
from clwrap.array._planning.plan import Plan, Scratch

_RUN_ALONG, _RUN_ACROSS = 7, 12  # an odd run spreads a warp's loads over the cache's banks
_CPU_ROWS, _CPU_LANES = 4, 16
_CPU_STEPS = 2048  # the taps that a work item takes, to be worth its start
_MOST_ROUNDS = 30_000  # within the quirk `cuts_long_loops_short`, for two loops


def plan_sliding(
    limits: Limits,
    arithmetic: Arithmetic,
    mode: Mode,
    shape: Shape,
    window: Shape,
    x: OperandLayout,
    y: OperandLayout,
) -> Plan:
    """Of x, y, and the kernel's other arguments. The shapes are those of `merged_axes`."""
    style, slide = _style(limits, arithmetic, math.prod(window), 1, x, y), slide_axis(window)
    run = _RUN_ALONG if slide == len(shape) - 1 else _RUN_ACROSS
    items = math.prod(replaced(shape, slide, ceil_divide(shape[slide], run)))
    plan, kernel = Plan(3), _sliding(style, mode, tuple(n > 1 for n in window), slide, run)
    plan.launch(kernel, ceil_divide(items, style.group), plan.given, items, *shape)
    return plan


@lru_cache(maxsize=1024)
def merged_axes(shape: Shape, window: Shape, starts: Shape) -> tuple[Shape, Shape, Shape]:
    """The same three, with the axes that are not filtered joined. The first is one of those."""
    axes = [(1, 1, 0)]
    for length, taps, before in zip(shape, window, starts, strict=True):
        if taps == 1 and axes[-1][1] == 1:
            length *= axes.pop()[0]
        axes.append((length, taps, before))
    if len(axes) > 1 and axes[-1] == (1, 1, 0):
        axes.pop()
    lengths, all_taps, befores = zip(*axes, strict=True)
    return lengths, all_taps, befores


def slide_axis(window: Shape) -> int:
    """The window's longest, but the last axis only if it must be, since it coalesces no loads."""
    longest = max(window[:-1], default=1)
    return window.index(longest) if longest > 1 else len(window) - 1


@cache
def _sliding(
    style: Style, mode: Mode, filtered: tuple[bool, ...], slide: int, run: int
) -> KernelSource:
    lengths = [f"length{axis}" for axis in range(len(filtered))]
    defines = {
        "AXES": len(filtered),
        "FILTERED": sum(is_filtered << axis for axis, is_filtered in enumerate(filtered)),
        "SLIDE": slide,
        "RUN": run,
        "IS_CONSTANT": mode == "constant",
        "LENGTH_PARAMETERS": ", ".join(f"Index {name}" for name in lengths),
        "LENGTHS": ", ".join(lengths),
    }
    return filter_kernel("sliding", style, defines, [boundary_source(mode, c_name(style.offset))])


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


def plan_vectors(
    limits: Limits, arithmetic: Arithmetic, taps: int, x: OperandLayout, y: OperandLayout
) -> Plan:
    """Of x, which is padded for the window, y, and the weights with the table of taps."""
    *outer, rows, columns = _walked_axes(y.shape, x.strides)
    style = _style(limits, arithmetic, taps, columns.length, x, y)
    run = _CPU_ROWS if rows.length >= _CPU_ROWS else 1
    items = math.prod(axis.length for axis in outer)
    items *= ceil_divide(rows.length, run) * ceil_divide(columns.length, style.lanes)
    rounds = max(_CPU_STEPS // (taps + 8), 1)
    sizes = [taps, rounds, items, columns.length, rows.length, *rows.strides]
    for axis in reversed(outer):
        sizes += axis.length, *axis.strides
    plan = Plan(3)
    plan.launch(_vectors(style, run, len(outer)), ceil_divide(items, rounds), plan.given, *sizes)
    return plan


@cache
def _vectors(style: Style, run: int, outer_axes: int) -> KernelSource:
    defines = {
        "RUN": run,
        "EACH_OUTER_AXIS(MACRO)": " ".join(f"MACRO({k})" for k in range(outer_axes)),
        "DECLARE_AXIS(k)": ", Index length##k, Index stride##k",
        "MOVE_ON_AXIS(k)": "x += plane % length##k * stride##k, plane /= length##k;",
    }
    return filter_kernel("vectors", style, defines)


def _walked_axes(shape: Shape, strides: Shape) -> list[Axis]:
    """At least three, of which the last has a stride of 1."""
    axes = collapse((Axis(n, (stride,)) for n, stride in zip(shape, strides, strict=True)), None)
    if not axes or axes[-1].strides != (1,):
        axes.append(Axis(1, (1,)))
    return [Axis(1, (0,))] * (3 - len(axes)) + axes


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
    has_lanes = limits.is_cpu and width >= _CPU_LANES and y.dtype != UINT64
    lanes, group = _CPU_LANES if has_lanes else 1, 1 if limits.is_cpu else limits.group
    # Reflection counts up to twice an axis, and a window more.
    offset = INT32 if 2 * math.prod(x.shape) + taps < NARROW_LIMIT else INT64
    return Style(arithmetic, x.dtype, y.dtype, offset, lanes, group)
