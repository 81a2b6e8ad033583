"""The planner for scans.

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

from clwrap.array._algorithms.reduce.planner import can_unroll
from clwrap.array._codegen.axes import Axis, axes_of, collapse, leader_of, size_of
from clwrap.array._codegen.indexer import SMALL, Indexer
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import KernelSource, template
from clwrap.array._core.integers import ceil_divide, floor_power_of_two
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Constant, Plan, Scratch

_RUN_BYTES = 60
_SHORTEST_SHARED_LINE = 384
_GROUPS_PER_UNIT = 32
_MOST_TILES_UNCUT = 4  # these take less time than another launch
_ITEMS_PER_UNIT = 2048
_SHORTEST_CHUNK = 16
_CPU_CHUNK = 1 << 14
_PART_BITS = 16  # of a part's number, where groups share a line
_TREE_BLOCK = 16
_CALL = re.compile(r"\w\s*\(")


def plan_scan(
    limits: Limits, operation: Operation, shape: Shape, axis: int, *layouts: OperandLayout
) -> Plan:
    """Scan one axis of a shape. The operation's code runs for each element, with its total."""
    assert operation.fold is not None
    plan, axes = Plan(len(layouts)), axes_of(operation, shape, layouts)
    if not size_of(axes):
        return plan
    leader, line = leader_of(operation, axes, layouts), axes.pop(axis)
    outer = collapse(axes, leader)
    lines, length = size_of(outer), line.length
    indexer = Indexer(limits, operation, layouts, outer, [line], fixed=lines * length > SMALL)
    is_along = not outer or abs(line.strides[leader]) <= abs(outer[-1].strides[leader])
    is_narrow = is_along or outer[-1].length < 8
    if not limits.is_cpu and is_narrow and length >= _SHORTEST_SHARED_LINE:
        kernel, chunk = _by_groups(limits, operation, indexer, lines, length)
        parts_per_group = 1
    else:
        kernel = _by_items(limits, operation, indexer)
        chunk, parts_per_group = _chunk_of_an_item(limits, lines, length, is_narrow), kernel.group
    parts = ceil_divide(length, chunk)
    groups = ceil_divide(lines * parts, parts_per_group)
    if parts == 1:
        tree = plan.add(Constant((None, 0)))
    else:
        tree = plan.add(Scratch(lines * parts * operation.fold.type.itemsize))

    def launch(*, totals_only: bool) -> None:
        sizes = plan.add(Constant((*indexer.arguments, lines, length, chunk, parts)))
        plan.launch(kernel, groups, (*plan.given, sizes, tree), totals_only)

    if parts > 1:
        launch(totals_only=True)
        _add_tree_levels(plan, limits, operation, layouts, tree, lines, parts)
    launch(totals_only=False)
    return plan


def _is_nested(fold: Fold) -> bool:
    """Nesting takes about ten more combinations for each element, too many if that calls out."""
    return fold.type.kind in "fc" and not _CALL.search(fold.combine)


def _by_groups(
    limits: Limits, operation: Operation, indexer: Indexer, lines: int, length: int
) -> tuple[KernelSource, int]:
    """The kernel in which a work group scans a part, and the length of a part."""
    fold = operation.fold
    assert fold is not None
    itemsize = fold.type.itemsize
    longest = min(_RUN_BYTES // itemsize, 3 if operation.is_heavy else 7)
    run = max(range(1, longest + 1, 2), default=1) if can_unroll(limits, fold) else 1
    room = (limits.local_bytes - 1024) // itemsize - _PART_BITS
    kernel = indexer.kernel(
        template(__file__, "scan"),
        min(limits.group, floor_power_of_two(room // (run + 1))),
        RUN=run,
        PART_BITS=_PART_BITS,
        COMMUTES=fold.commutes,
        EXCLUSIVE=fold.exclusive,
        GIVES_PREVIOUS=fold.gives_previous,
        NESTED=_is_nested(fold),
    )
    tile = run * kernel.group
    if length <= _MOST_TILES_UNCUT * tile:
        return kernel, _MOST_TILES_UNCUT * tile
    wanted = min(ceil_divide(_GROUPS_PER_UNIT * limits.compute_units, lines), 1 << _PART_BITS)
    return kernel, tile * max(ceil_divide(length, wanted * tile), 2)


def _chunk_of_an_item(limits: Limits, lines: int, length: int, is_narrow: bool) -> int:
    if limits.is_cpu:  # short strided chunks leave the next line's data in the cache
        return _CPU_CHUNK if is_narrow or lines * length <= SMALL else _SHORTEST_CHUNK
    wanted = ceil_divide(_ITEMS_PER_UNIT * limits.compute_units, lines)
    return max(ceil_divide(length, wanted), 4 * _SHORTEST_CHUNK)


def _by_items(limits: Limits, operation: Operation, indexer: Indexer) -> KernelSource:
    """The kernel in which a work item scans a part."""
    fold = operation.fold
    assert fold is not None
    is_nested = _is_nested(fold)
    if operation.is_heavy or not can_unroll(limits, fold):
        run = 1
    elif is_nested:  # a run shares its loads from the tree
        run = 8
    else:
        run = 1 if limits.is_cpu else 4
    text, group = template(__file__, "scan_chunks"), 1 if limits.is_cpu else limits.group
    return indexer.kernel(
        text,
        group,
        RUN=run,
        EXCLUSIVE=fold.exclusive,
        GIVES_PREVIOUS=fold.gives_previous,
        NESTED=is_nested,
    )


def _add_tree_levels(
    plan: Plan,
    limits: Limits,
    operation: Operation,
    layouts: Sequence[OperandLayout],
    tree: int,
    lines: int,
    parts: int,
) -> None:
    """The launches that turn the parts' totals into a tree."""
    fold = operation.fold
    assert fold is not None
    block = _TREE_BLOCK if can_unroll(limits, fold) else 2
    shared = [i for i, each in enumerate(operation.variables) if each.name in fold.shared]
    taken = [OperandLayout("memory", fold.type), *(layouts[i] for i in shared)]
    every_total = Axis(lines * parts, (0,) * len(taken))
    indexer = Indexer(limits, _on_tree(operation), taken, [every_total], fixed=True)
    width = 1
    while (nodes := (parts - 1) // width) > 1:  # nothing reads the last part's total
        kernel = indexer.kernel(template(__file__, "scan_tree"), limits.group, BLOCK=block)
        groups = ceil_divide(lines * ceil_divide(nodes, block), limits.group)
        plan.launch(kernel, groups, [tree, *shared], *indexer.arguments, lines, nodes, width)
        width *= block


@lru_cache(maxsize=1024)
def _on_tree(operation: Operation) -> Operation:
    """An operation's fold, with the tree and what the fold shares as its operands."""
    assert operation.fold is not None
    tree = Variable("clwrap_tree", operation.fold.type, "whole out")
    variables = (tree, *(each for each in operation.variables if each.name in operation.shared))
    fold = operation.fold._replace(map="clwrap_identity(clwrap_v)")  # the tree needs no map
    return replace(operation, variables=variables, code="", fold=fold, prologue="", is_heavy=False)
