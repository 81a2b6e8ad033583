"""The generator for scans.

A long line is cut into parts. One launch finds each part's total, a few small ones make a Fenwick
tree of those, and the last scans each part. So no work group waits for another.

Node n - 1 of a Fenwick tree has the total of the `n & -n` parts that end with its own. All that
comes before part n is then in one node for each bit of n.

A running sum of floats is nested: an element adds those nodes one by one, the nearest first, as in
`far + (near + own)`. The last element of a part thereby rounds just as the tree did, and the next
part goes on from that very value. So a sum of weights never falls, and a 0 never changes it.
Other scans combine the nodes once for many elements.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from clwrap._queue.queue import open_state
from clwrap.array._algorithms.reduce.planner import Scratch, can_unroll
from clwrap.array._codegen.axes import Axis, axes_of, collapse, leader_of, size_of
from clwrap.array._codegen.operation import Argument, Fold, Operation, Parameter
from clwrap.array._codegen.operation_source import SMALL, Form, Launch, Walk, form_of
from clwrap.array._core.stream import Shape, Stream, ceil_divide, floor_power_of_two

_RUN_BYTES = 60
_SHORTEST_SHARED_LINE = 384
_GROUPS_PER_UNIT = 32
_ITEMS_PER_UNIT = 2048
_SHORTEST_CHUNK = 16
_CPU_CHUNK = 1 << 14
_PART_BITS = 16  # of a part's number, where groups share a line
_TREE_BLOCK = 16
_CALL = re.compile(r"\w\s*\(")


class _Plan(NamedTuple):
    scan: Launch
    """Its last two arguments are the tree, and whether to find only the parts' totals."""
    tree_bytes: int
    """0 if a line has one part."""
    tree_levels: list[Launch]


def run_scan(
    stream: Stream, operation: Operation, shape: Shape, axis: int, operands: Sequence[Argument]
) -> None:
    """Scan one axis of a shape. The operation's code runs for each element, with its total."""
    key: tuple[Any, ...] = (operation, shape, axis, *[operand._layout for operand in operands])
    plan = stream.plans.get(key)
    if plan is None:
        if not size_of(axes_of(stream, operation, shape, key[3:])):
            open_state(stream.queue)
            return
        plan = stream.remember(key, _plan(stream, operation, shape, axis, key[3:]))
    memory = None
    if plan.tree_bytes:
        tree = Scratch(stream, plan.tree_bytes)
        memory = tree._values[0]
        plan.scan.run(operands, memory, True)
        for launch in plan.tree_levels:
            launch.run([tree])
    plan.scan.run(operands, memory, False)


def _plan(
    stream: Stream, operation: Operation, shape: Shape, axis: int, keys: Sequence[Any]
) -> _Plan:
    assert operation.fold is not None
    axes = axes_of(stream, operation, shape, keys)
    leader, line = leader_of(operation, axes, keys), axes.pop(axis)
    outer, forms = collapse(axes, leader), [form_of(key) for key in keys]
    lines, length = size_of(outer), line.length
    walk = Walk(stream, operation, forms, outer, [line], fixed=lines * length > SMALL)
    is_along = not outer or abs(line.strides[leader]) <= abs(outer[-1].strides[leader])
    is_narrow = is_along or outer[-1].length < 8
    if not stream.is_cpu and is_narrow and length >= _SHORTEST_SHARED_LINE:
        launch, parts = _by_groups(stream, operation, walk, lines, length)
    else:
        chunk = _chunk_of_an_item(stream, lines, length, is_narrow)
        launch, parts = _by_items(stream, operation, walk, lines, length, chunk)
    if parts == 1:
        return _Plan(launch, 0, [])
    tree_bytes = lines * parts * operation.fold.type.itemsize
    return _Plan(launch, tree_bytes, _tree_levels(stream, operation, lines, parts))


def _is_nested(fold: Fold) -> bool:
    """Nesting takes about ten more combinations for each element, too many if that calls out."""
    return fold.type.kind in "fc" and not _CALL.search(fold.combine)


def _by_groups(
    stream: Stream, operation: Operation, walk: Walk, lines: int, length: int
) -> tuple[Launch, int]:
    """The launch in which a work group scans a part, and the number of parts in a line."""
    fold = operation.fold
    assert fold is not None
    itemsize = fold.type.itemsize
    longest = min(_RUN_BYTES // itemsize, 3 if operation.is_heavy else 7)
    run = max(range(1, longest + 1, 2), default=1) if can_unroll(stream, fold) else 1
    room = (stream.local_bytes - 1024) // itemsize - _PART_BITS
    group = walk.build(
        "scan",
        min(stream.group, floor_power_of_two(room // (run + 1))),
        RUN=run,
        PART_BITS=_PART_BITS,
        COMMUTES=fold.commutes,
        EXCLUSIVE=fold.exclusive,
        NESTED=_is_nested(fold),
    )
    tile = run * group
    wanted = min(ceil_divide(_GROUPS_PER_UNIT * stream.compute_units, lines), 1 << _PART_BITS)
    chunk = tile * max(ceil_divide(length, wanted * tile), 2)
    parts = ceil_divide(length, chunk)
    return walk.launch(lines * parts, lines, length, chunk, parts), parts


def _chunk_of_an_item(stream: Stream, lines: int, length: int, is_narrow: bool) -> int:
    if stream.is_cpu:  # short strided chunks leave the next line's data in the cache
        return _CPU_CHUNK if is_narrow or lines * length <= SMALL else _SHORTEST_CHUNK
    wanted = ceil_divide(_ITEMS_PER_UNIT * stream.compute_units, lines)
    return max(ceil_divide(length, wanted), 4 * _SHORTEST_CHUNK)


def _by_items(
    stream: Stream, operation: Operation, walk: Walk, lines: int, length: int, chunk: int
) -> tuple[Launch, int]:
    """The launch in which a work item scans a part, and the number of parts in a line."""
    fold = operation.fold
    assert fold is not None
    is_nested = _is_nested(fold)
    if operation.is_heavy or not can_unroll(stream, fold):
        run = 1
    elif is_nested:  # a run shares its loads from the tree
        run = 8
    else:
        run = 1 if stream.is_cpu else 4
    wanted = 1 if stream.is_cpu else stream.group
    group = walk.build("scan_chunks", wanted, RUN=run, EXCLUSIVE=fold.exclusive, NESTED=is_nested)
    parts = ceil_divide(length, chunk)
    return walk.launch(ceil_divide(lines * parts, group), lines, length, chunk, parts), parts


def _tree_levels(stream: Stream, operation: Operation, lines: int, parts: int) -> list[Launch]:
    """The launches that turn the parts' totals into a tree."""
    fold = operation.fold
    assert fold is not None
    block = _TREE_BLOCK if can_unroll(stream, fold) else 2
    every_total = Axis(lines * parts, (0,))
    forms = [Form("memory", fold.type)]
    walk = Walk(stream, _on_tree(operation), forms, [every_total], fixed=True)
    launches, width = [], 1
    while (nodes := (parts - 1) // width) > 1:  # nothing reads the last part's total
        group = walk.build("scan_tree", stream.group, BLOCK=block)
        groups = ceil_divide(lines * ceil_divide(nodes, block), group)
        launches.append(walk.launch(groups, lines, nodes, width))
        width *= block
    return launches


@lru_cache(maxsize=1024)
def _on_tree(operation: Operation) -> Operation:
    """An operation's fold, with the tree as its only operand."""
    assert operation.fold is not None
    tree = Parameter("clwrap_tree", operation.fold.type, "whole out")
    fold = operation.fold._replace(map=f"*{tree.name}")
    return replace(operation, parameters=(tree,), code="", fold=fold, prologue="", is_heavy=False)
