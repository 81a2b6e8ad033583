"""The generator for scans.

A long line is cut into parts. One launch finds each part's total, those totals are scanned in
turn, and a last launch scans each part from its carry. So no work group waits for another.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from clwrap._queue.queue import open_state
from clwrap.array._core.stream import Shape, Stream, ceil_divide, floor_power_of_two
from clwrap.array._generators.axes import Axis, axes_of, collapse, leader_of, size_of
from clwrap.array._generators.operation import Argument, Operation, Parameter
from clwrap.array._generators.reduce import Scratch
from clwrap.array._generators.source import SMALL, Form, Launch, Walk, form_of

_RUN_BYTES = 60
_SHORTEST_SHARED_LINE = 384
_GROUPS_PER_UNIT = 32
_ITEMS_PER_UNIT = 2048
_SHORTEST_CHUNK = 16
_CPU_CHUNK = 1 << 14


class _Plan(NamedTuple):
    launch: Launch
    carry_bytes: int
    of_carries: _Plan | None

    def run(self, operands: Sequence[Argument]) -> None:
        launch, carry_bytes, of_carries = self
        memory = None
        if of_carries is not None:
            carries = Scratch(launch.stream, carry_bytes)
            memory = carries._values[0]
            launch.run(operands, memory, True)
            of_carries.run([carries])
        launch.run(operands, memory, False)


def run_scan(
    stream: Stream, operation: Operation, shape: Shape, axis: int, operands: Sequence[Argument]
) -> None:
    """Scan one axis of a shape. The operation's code runs for each element, with its total."""
    key: tuple[Any, ...] = (operation, shape, axis, *[operand._layout for operand in operands])
    plan = stream.plans.get(key)
    if plan is None:
        keys = key[3:]
        axes = axes_of(stream, operation, shape, keys)
        if not size_of(axes):
            open_state(stream.queue)
            return
        leader, line = leader_of(operation, axes, keys), axes.pop(axis)
        forms = [form_of(each) for each in keys]
        plan = _plan(stream, operation, forms, collapse(axes, leader), line, leader)
        stream.remember(key, plan)
    plan.run(operands)


def _plan(
    stream: Stream,
    operation: Operation,
    forms: list[Form],
    outer: list[Axis],
    line: Axis,
    leader: int,
) -> _Plan:
    fold = operation.fold
    assert fold is not None
    lines, length, itemsize = size_of(outer), line.length, fold.type.itemsize
    walk = Walk(stream, operation, forms, outer, [line], fixed=lines * length > SMALL)
    is_along = not outer or abs(line.strides[leader]) <= abs(outer[-1].strides[leader])
    is_narrow = is_along or outer[-1].length < 8
    is_shared = not stream.is_cpu and is_narrow and length >= _SHORTEST_SHARED_LINE
    if is_shared:
        run = min(max(_RUN_BYTES // itemsize, 1), 3 if operation.is_heavy else 7) - 1 | 1
        fitting = floor_power_of_two((stream.local_bytes - 1024) // ((run + 1) * itemsize))
        defines = {"RUN": run, "COMMUTES": fold.commutes, "EXCLUSIVE": fold.exclusive}
        tile = run * walk.build("scan", min(stream.group, fitting), **defines)
        wanted = ceil_divide(_GROUPS_PER_UNIT * stream.compute_units, lines)
        chunk = tile * max(ceil_divide(length, wanted * tile), 2)
        parts = ceil_divide(length, chunk)
        groups, strides = lines * parts, (parts, 1)
    else:
        if stream.is_cpu:  # short strided chunks leave the next line's data in the cache
            chunk = _CPU_CHUNK if is_narrow or lines * length <= SMALL else _SHORTEST_CHUNK
        else:
            wanted = ceil_divide(_ITEMS_PER_UNIT * stream.compute_units, lines)
            chunk = max(ceil_divide(length, wanted), 4 * _SHORTEST_CHUNK)
        unroll = 1 if stream.is_cpu or operation.is_heavy else 4
        wanted = 1 if stream.is_cpu else stream.group
        group = walk.build("scan_chunks", wanted, UNROLL=unroll, EXCLUSIVE=fold.exclusive)
        parts = ceil_divide(length, chunk)
        groups, strides = ceil_divide(lines * parts, group), (1, lines)
    launch = walk.launch(groups, lines, length, chunk, parts)
    if parts == 1:
        return _Plan(launch, 0, None)
    carry_lines = [Axis(lines, strides[:1])] if lines > 1 else []
    carry_forms, carry_line = [Form("memory", fold.type)], Axis(parts, strides[1:])
    of_carries = _plan(stream, _in_place(operation), carry_forms, carry_lines, carry_line, 0)
    return _Plan(launch, lines * parts * itemsize, of_carries)


@lru_cache(maxsize=1024)
def _in_place(operation: Operation) -> Operation:
    """The inclusive scan of an operation's stored totals."""
    assert operation.fold is not None
    carry = Parameter("clwrap_carry", operation.fold.type, "inout")
    fold = operation.fold._replace(map=carry.name, exclusive=False)
    code = f"{carry.name} = clwrap_total;"
    return replace(
        operation, parameters=(carry,), code=code, fold=fold, prologue="", is_heavy=False
    )
