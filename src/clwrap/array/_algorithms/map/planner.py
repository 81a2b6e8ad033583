"""Elementwise work. Copies, casts and gathers are that too."""

from __future__ import annotations

from collections.abc import Sequence

from clwrap.array._codegen.axes import Axis, axes_of, collapse, size_of
from clwrap.array._codegen.indexer import SMALL, Indexer
from clwrap.array._codegen.operation import Operation
from clwrap.array._codegen.template import template
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan

_TILE = 32
_SHORTEST_TILED = 16
_SHORTEST_ROW = 32
_BYTES_IN_FLIGHT = 32  # that each work item of a GPU should be loading at once
_MOST_UNROLLED = 16

Layouts = Sequence[OperandLayout]


def plan_map(limits: Limits, operation: Operation, shape: Shape, *layouts: OperandLayout) -> Plan:
    """At most one launch, which applies an operation to each element of a shape."""
    plan, axes = Plan(len(layouts)), axes_of(operation, shape, layouts)
    size = size_of(axes)
    if not size:
        return plan
    roles = [variable.role for variable in operation.variables]
    leader = next((i for i, role in enumerate(roles) if role in ("out", "inout")), 0)
    axes = collapse(axes, leader)
    if size > SMALL and len(axes) > 1:
        if _add_tiles(plan, limits, operation, layouts, axes):
            return plan
        if limits.is_cpu and axes[-1].length >= _SHORTEST_ROW:
            _add_rows(plan, limits, operation, layouts, axes)
            return plan
    is_flat = len(axes) == 1 and set(axes[0].strides) <= {0, 1}
    fixed = is_flat or size > SMALL
    is_unrolled = fixed and not limits.is_cpu and not operation.is_heavy
    unroll = _unroll_for(roles, layouts, axes) if is_unrolled else 1
    indexer = Indexer(limits, operation, layouts, axes, fixed=fixed)
    defines = {"UNROLL": unroll, "TESTS_GROUPS": limits.quirks.bounds_checks_are_slow}
    kernel = indexer.kernel(template(__file__, "map"), limits.group, **defines)
    groups = ceil_divide(size, limits.group * unroll)
    plan.launch(kernel, groups, plan.given, *indexer.arguments, size)
    return plan


def _unroll_for(roles: Sequence[str], layouts: Layouts, axes: Sequence[Axis]) -> int:
    moved = [
        (role, layout.dtype.itemsize)
        for role, layout, stride in zip(roles, layouts, axes[-1].strides, strict=False)
        if layout.kind == "memory" and stride
    ]
    loaded = sum(itemsize for role, itemsize in moved if role != "out")
    widest = max((itemsize for _, itemsize in moved), default=8)
    return min(max(_BYTES_IN_FLIGHT // max(loaded, widest), 2), _MOST_UNROLLED)


def _add_rows(
    plan: Plan, limits: Limits, operation: Operation, layouts: Layouts, axes: Sequence[Axis]
) -> None:
    *outer, row = axes
    indexer = Indexer(limits, operation, layouts, outer, [row], fixed=True)
    group = limits.group if row.length >= 2 * limits.group else min(limits.group, _SHORTEST_ROW)
    tests_groups = limits.quirks.bounds_checks_are_slow
    kernel = indexer.kernel(template(__file__, "map_rows"), group, TESTS_GROUPS=tests_groups)
    groups = (ceil_divide(row.length, group), size_of(outer))
    plan.launch(kernel, groups, plan.given, *indexer.arguments, row.length)


def _add_tiles(
    plan: Plan, limits: Limits, operation: Operation, layouts: Layouts, axes: Sequence[Axis]
) -> bool:
    """A launch for inputs whose fastest axis is not the output's. False if there are none."""
    *outer, across = axes
    fastest = {}
    for index, (variable, layout) in enumerate(zip(operation.variables, layouts, strict=False)):
        steps = [abs(axis.strides[index]) or float("inf") for axis in axes]
        is_loaded = variable.role == "in" and layout.kind == "memory" and across.strides[index]
        if is_loaded and (position := steps.index(min(steps))) < len(outer):
            fastest[index] = position
    if not fastest or limits.group < _TILE:
        return False
    position = next(iter(fastest.values()))
    down = outer.pop(position)
    if min(across.length, down.length) < _SHORTEST_TILED:
        return False
    staged, room = [], limits.local_bytes - 1024
    for index in fastest:
        room -= max(layouts[index].dtype.itemsize, 4) * _TILE * (_TILE + 1)
        if fastest[index] == position and room >= 0:
            staged.append(index)
    indexer = Indexer(limits, operation, layouts, outer, [across, down], fixed=True, staged=staged)
    kernel = indexer.kernel(template(__file__, "map_tiles"), limits.group, TILE=_TILE)
    tiles = (ceil_divide(across.length, _TILE), ceil_divide(down.length, _TILE))
    groups = tiles[0] * tiles[1] * size_of(outer)
    plan.launch(kernel, groups, plan.given, *indexer.arguments, across.length, down.length, *tiles)
    return True
