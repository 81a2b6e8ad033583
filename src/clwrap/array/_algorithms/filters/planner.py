"""Planning a filter: along one axis on a GPU, or over any window of a padded image."""

from __future__ import annotations

import math
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from clwrap.array._codegen.axes import Axis, collapse
from clwrap.array._codegen.images import Mode, boundary_source, truncating_store
from clwrap.array._codegen.indexer import NARROW_LIMIT
from clwrap.array._codegen.template import KernelSource, kernel_source, template
from clwrap.array._core.dtypes import FLOAT16, FLOAT32, DType, c_name, load, stored_name
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan

Fold = Literal["sum", "mean", "minimum", "maximum"]

_RUN_ALONG, _RUN_ACROSS = 4, 8
_GPU_ROWS, _CPU_ROWS = 8, 4
_CPU_LANES = 16
_CPU_STEPS = 2048  # the taps that a work item takes, to be worth its start
_MOST_ROUNDS = 30_000  # within the quirk `cuts_long_loops_short`, for two loops


class Arithmetic(NamedTuple):
    """How a filter combines the elements of a window."""

    fold: Fold
    computed: DType
    has_weights: bool = False
    """They multiply the terms of a sum, and are added to those of a minimum or a maximum."""
    skips_zeros: bool = False
    is_truncated: bool = False
    pairing: int = 0
    is_settled: bool = False
    """See neighbourhood.cl for these three."""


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
    """Of contiguous x and y, the weights and `cval`."""
    _check_rounds(limits, taps)
    length, inner = x.shape[axis], math.prod(x.shape[axis + 1 :])
    run = _RUN_ALONG if inner == 1 else _RUN_ACROSS
    items = math.prod(x.shape[:axis]) * ceil_divide(length, run) * inner
    is_wide = max(math.prod(x.shape), 2 * (length + taps)) >= NARROW_LIMIT
    kernel = _separable(arithmetic, mode, x.dtype, y.dtype, run, inner == 1, is_wide, limits.group)
    plan = Plan(4)
    groups = ceil_divide(items, limits.group)
    plan.launch(kernel, groups, plan.given, taps, before, items, length, inner)
    return plan


@cache
def _separable(
    arithmetic: Arithmetic,
    mode: Mode,
    source: DType,
    target: DType,
    run: int,
    is_last_axis: bool,
    is_wide: bool,
    group: int,
) -> KernelSource:
    index = "long" if is_wide else "int"
    defines = {
        **_shared_defines(arithmetic, source, target, 1),
        "Index": index,
        "RUN": run,
        "IS_LAST_AXIS": is_last_axis,
        "IS_CONSTANT": mode == "constant",
    }
    name, text = f"{arithmetic.fold}_filter1d_{source}", template(__file__, "separable")
    return kernel_source(name, text, group, defines, [boundary_source(mode, index)])


def plan_neighbourhood(
    limits: Limits, arithmetic: Arithmetic, taps: int, x: OperandLayout, y: OperandLayout
) -> Plan:
    """Of the padded x, y, the offsets, the weights, and those as doubles. All are contiguous."""
    _check_rounds(limits, taps)
    *outer, rows, columns = _walked_axes(y.shape, x.strides)
    lanes = _CPU_LANES if limits.is_cpu and columns.length >= _CPU_LANES else 1
    run = _CPU_ROWS if limits.is_cpu else _GPU_ROWS
    if rows.length < run:
        run = 1
    items = math.prod(axis.length for axis in outer)
    items *= ceil_divide(rows.length, run) * ceil_divide(columns.length, lanes)
    group, rounds = (1, max(_CPU_STEPS // (taps + 8), 1)) if limits.is_cpu else (limits.group, 1)
    index = offset_type(x)
    kernel = _neighbourhood(arithmetic, x.dtype, y.dtype, lanes, run, len(outer), index, group)
    sizes = [items, columns.length, rows.length, *rows.strides]
    for axis in reversed(outer):
        sizes += axis.length, *axis.strides
    # No sum errs by more than this. To be taken for whole, one must be within its likely error.
    tolerance = (taps + 4 if arithmetic.is_settled else math.sqrt(taps) + 2) * 2.0**-24
    plan = Plan(5)
    plan.launch(
        kernel, ceil_divide(items, group * rounds), plan.given, taps, tolerance, rounds, *sizes
    )
    return plan


def offset_type(x: OperandLayout) -> DType:
    return np.dtype(np.int32 if 2 * math.prod(x.shape) < NARROW_LIMIT else np.int64)


def _walked_axes(shape: Shape, strides: Shape) -> list[Axis]:
    """At least three, of which the last has a stride of 1."""
    axes = collapse((Axis(n, (stride,)) for n, stride in zip(shape, strides, strict=True)), None)
    if not axes or axes[-1].strides != (1,):
        axes.append(Axis(1, (1,)))
    return [Axis(1, (0,))] * (3 - len(axes)) + axes


@cache
def _neighbourhood(
    arithmetic: Arithmetic,
    source: DType,
    target: DType,
    lanes: int,
    run: int,
    outer_axes: int,
    index: DType,
    group: int,
) -> KernelSource:
    value = c_name(arithmetic.computed)
    defines = {
        **_shared_defines(arithmetic, source, target, lanes),
        "Index": c_name(index),
        "Values": f"{value}{lanes}" if lanes > 1 else value,
        "SPLIT(v, lanes)": f"vstore{lanes}(v, 0, lanes)" if lanes > 1 else "lanes[0] = v",
        "LANES": lanes,
        "RUN": run,
        "EACH_OUTER_AXIS(MACRO)": " ".join(f"MACRO({k})" for k in range(outer_axes)),
        "DECLARE_AXIS(k)": ", Index length##k, Index stride##k",
        "MOVE_ON_AXIS(k)": "first += plane % length##k * stride##k, plane /= length##k;",
        "SKIPS_ZEROS": arithmetic.skips_zeros,
        "IS_TRUNCATED": arithmetic.is_truncated,
        "PAIRING": f"({arithmetic.pairing})",
        "IS_SINGLE": arithmetic.computed == FLOAT32,
        "IS_SETTLED": arithmetic.is_settled,
    }
    name = f"{arithmetic.fold}_filter_{source}"
    return kernel_source(name, template(__file__, "neighbourhood"), group, defines)


def _shared_defines(
    arithmetic: Arithmetic, source: DType, target: DType, lanes: int
) -> dict[str, object]:
    fold, computed = arithmetic.fold, arithmetic.computed
    identity, step = _fold_code(arithmetic, f"{c_name(computed)}{lanes if lanes > 1 else ''}")
    return {
        "Source": stored_name(source),
        "Target": stored_name(target),
        "Value": c_name(computed),
        "HAS_WEIGHTS": arithmetic.has_weights,
        "IDENTITY": f"(Value){identity}",
        "FOLD(total, term, weight)": step,
        "FINISH(total, taps)": "CLWRAP_DIVIDE(total, (Value)taps)" if fold == "mean" else "total",
        "LOAD(at, i)": _load(source, computed, lanes),
        "STORE(at, i, value)": truncating_store("value", computed, target, "at", "i"),
    }


def _fold_code(arithmetic: Arithmetic, values: str) -> tuple[str, str]:
    """The identity, and a step. Extremes pass over NaNs."""
    fold, dtype = arithmetic.fold, arithmetic.computed
    if fold in ("sum", "mean"):
        return "0", "(total + term * weight)" if arithmetic.has_weights else "(total + term)"
    term = f"({values})(term + weight)" if arithmetic.has_weights else "term"
    if dtype.kind == "f":
        return "NAN", f"f{fold[:3]}(total, {term})"
    largest = np.iinfo(dtype).max
    return f"{largest}UL" if fold == "minimum" else f"~{largest}UL", f"{fold[:3]}(total, {term})"


def _load(source: DType, computed: DType, lanes: int) -> str:
    if lanes == 1:
        return f"((Value){load(source, '(at)', 'i')})"
    loaded = f"vload{'_half' if source == FLOAT16 else ''}{lanes}(0, at + (i))"
    if source.kind == "b":
        loaded = f"min({loaded}, (uchar)1)"
    return f"convert_{c_name(computed)}{lanes}({loaded})"


def _check_rounds(limits: Limits, taps: int) -> None:
    if limits.quirks.cuts_long_loops_short and taps > _MOST_ROUNDS:
        raise ValueError(
            f"this driver cuts long loops short, so a window has at most {_MOST_ROUNDS:,} "
            f"elements, got {taps:,}"
        )
