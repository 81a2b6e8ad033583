"""The generator for elementwise work. Copies, casts, gathers and scatters are that too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from clwrap._queue.queue import open_state
from clwrap.array._codegen.axes import Axis, axes_of, collapse, size_of
from clwrap.array._codegen.operation import Argument, Operation
from clwrap.array._codegen.operation_source import SMALL, Form, Launch, Walk, form_of
from clwrap.array._core.stream import Shape, Stream, ceil_divide

_TILE = 32
_SHORTEST_TILED = 16
_SHORTEST_ROW = 32
_BYTES_IN_FLIGHT = 32  # that each work item of a GPU should be loading at once
_MOST_UNROLLED = 16


def run_map(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[Argument]
) -> None:
    """Apply an operation to each element of a shape, which the operands broadcast to."""
    key = (operation, shape, *[operand._layout for operand in operands])
    launch = stream.plans.get(key) or stream.remember(
        key, plan_map(stream, operation, shape, key[2:])
    )
    launch.run(operands)


def plan_map(stream: Stream, operation: Operation, shape: Shape, keys: Sequence[Any]) -> Launch:
    axes = axes_of(stream, operation, shape, keys)
    size = size_of(axes)
    if not size:
        return Launch(stream, lambda queue, *_, **__: open_state(queue), 0, 0, ())
    roles = [parameter.role for parameter in operation.parameters]
    leader = next((i for i, role in enumerate(roles) if role in ("out", "inout")), 0)
    axes, forms = collapse(axes, leader), [form_of(key) for key in keys]
    is_flat = len(axes) == 1 and set(axes[0].strides) <= {0, 1}
    if size > SMALL and len(axes) > 1:
        if launch := _plan_tiles(stream, operation, forms, axes):
            return launch
        if stream.is_cpu and axes[-1].length >= _SHORTEST_ROW:
            return _plan_rows(stream, operation, forms, axes)
    walk = Walk(stream, operation, forms, axes, fixed=is_flat or size > SMALL)
    unroll = 1
    if not stream.is_cpu and not operation.is_heavy and (is_flat or size > SMALL):
        unroll = _unroll_for(roles, forms, axes)
    group = walk.build("map", stream.group, UNROLL=unroll, TESTS_GROUPS=_tests_groups(stream))
    return walk.launch(ceil_divide(size, group * unroll), size)


def _tests_groups(stream: Stream) -> bool:
    """Whether a kernel asks first if its whole group is within bounds."""
    return stream.queue.device._quirks.bounds_checks_are_slow


def _unroll_for(roles: Sequence[str], forms: Sequence[Form], axes: Sequence[Axis]) -> int:
    moved = [
        (role, form.type.itemsize)
        for role, form, stride in zip(roles, forms, axes[-1].strides, strict=False)
        if form.kind == "memory" and stride
    ]
    loaded = sum(itemsize for role, itemsize in moved if role != "out")
    widest = max((itemsize for _, itemsize in moved), default=8)
    return min(max(_BYTES_IN_FLIGHT // max(loaded, widest), 2), _MOST_UNROLLED)


def _plan_rows(
    stream: Stream, operation: Operation, forms: Sequence[Form], axes: Sequence[Axis]
) -> Launch:
    *outer, row = axes
    walk = Walk(stream, operation, forms, outer, [row], fixed=True)
    wanted = stream.group if row.length >= 2 * stream.group else min(stream.group, _SHORTEST_ROW)
    group = walk.build("map_rows", wanted, TESTS_GROUPS=_tests_groups(stream))
    return walk.launch(ceil_divide(row.length, group), row.length, rows=size_of(outer))


def _plan_tiles(
    stream: Stream, operation: Operation, forms: Sequence[Form], axes: Sequence[Axis]
) -> Launch | None:
    """A launch for inputs whose fastest axis is not the output's, if there are such."""
    *outer, across = axes
    fastest = {}
    for index, (parameter, form) in enumerate(zip(operation.parameters, forms, strict=False)):
        steps = [abs(axis.strides[index]) or float("inf") for axis in axes]
        is_loaded = parameter.role == "in" and form.kind == "memory" and across.strides[index]
        if is_loaded and (position := steps.index(min(steps))) < len(outer):
            fastest[index] = position
    if not fastest or stream.group < _TILE:
        return None
    position = next(iter(fastest.values()))
    down = outer.pop(position)
    if min(across.length, down.length) < _SHORTEST_TILED:
        return None
    staged, room = [], stream.local_bytes - 1024
    for index in fastest:
        room -= forms[index].type.itemsize * _TILE * (_TILE + 1)
        if fastest[index] == position and room >= 0:
            staged.append(index)
    walk = Walk(stream, operation, forms, outer, [across, down], fixed=True, staged=staged)
    if walk.build("map_tiles", stream.group, TILE=_TILE) < _TILE:
        return None
    tiles = (ceil_divide(across.length, _TILE), ceil_divide(down.length, _TILE))
    return walk.launch(tiles[0] * tiles[1] * size_of(outer), across.length, down.length, *tiles)
