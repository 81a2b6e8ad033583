"""Elementwise work that has not run yet, and its merging into the kernel that needs the result.

An expression is a graph of shared nodes. Its `Graph` has the structure without the operands, so it
is a key that leads straight to a plan.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeAlias

from clwrap.array._codegen.loop import Loop
from clwrap.array._codegen.operands import KernelOperand, PointerLayout, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.dtypes import Element, c_name, cast
from clwrap.array._core.layout import OperandLayout

Term: TypeAlias = "Node | KernelOperand"
Step: TypeAlias = tuple[Any, ...]
"""A loop, and then the number of each of its inputs."""
Graph: TypeAlias = tuple["OperandLayout | Step", ...]
"""The values, each after its inputs: the layout of a leaf, or a step."""

MOST_STEPS = 128  # beyond this, a kernel takes long to build and runs out of registers
UNIFORM_WEIGHT = 0.25
"""How much of a kernel's arguments a number takes, where an array takes 1."""

_MOST_NAMED = 4
_LEAST_HEAVY_STEPS = 25


class Node:
    """A loop, applied to operands and to other nodes. What it computes never changes."""

    __slots__ = (
        *("generation", "inputs", "is_shared", "leaves"),
        *("loop", "next_generation", "steps", "weight"),
    )

    loop: Loop
    inputs: Sequence[Term]
    leaves: list[KernelOperand] | None
    """None until they are needed."""
    steps: int
    weight: float
    """Of its leaves. This and `steps` may count a shared node twice, until `measure` is used."""
    is_shared: bool
    """Some leaf is memory that the user has as a `Buffer`."""
    generation: int
    """How many kernels in a row have computed a part of it without storing that."""
    next_generation: int
    """That of a node which is built on this one."""


def flatten(terms: Iterable[Term]) -> tuple[Graph, list[int], list[KernelOperand], list[Node]]:
    """The graph of some terms, the number of each in it, and its leaves and nodes in order."""
    numbers: dict[int, int] = {}
    graph: list[OperandLayout | Step] = []
    leaves: list[KernelOperand] = []
    nodes: list[Node] = []

    def visit(term: Any) -> int:
        if type(term) is Node:
            step: list[Any] = [term.loop]
            for each in term.inputs:
                number = numbers.get(id(each))
                step.append(visit(each) if number is None else number)
            nodes.append(term)
            graph.append(tuple(step))
        else:
            leaves.append(term)
            graph.append(term._layout)
        number = numbers[id(term)] = len(graph) - 1
        return number

    roots = [numbers[id(term)] if id(term) in numbers else visit(term) for term in terms]
    visit = None  # type: ignore[assignment] # its cycle would keep the leaves' memory from the pool
    return tuple(graph), roots, leaves, nodes


def measure(terms: Iterable[Term]) -> tuple[int, float]:
    """The exact steps and weight of some terms together."""
    _, _, leaves, nodes = flatten(terms)
    uniforms = [*map(type, leaves)].count(Uniform)
    return len(nodes), len(leaves) - uniforms + UNIFORM_WEIGHT * uniforms


def merge(
    operation: Operation, count: int, graph: Graph, roots: tuple[tuple[int, int], ...]
) -> Operation:
    """An operation that computes some of its inputs itself.

    Args:
        operation: It has `count` operands. The result has the rest of them, and then the leaves.
        count: See above.
        graph: The expressions.
        roots: The position of each input to compute, and the number of its value in the graph.
    """
    typed = tuple(
        each if isinstance(each, tuple) else _leaf(number, each)
        for number, each in enumerate(graph)
    )
    return _merged(operation, count, typed, roots)


def _leaf(number: int, layout: OperandLayout) -> Variable:
    role: Any = "whole" if isinstance(layout, PointerLayout) else "in"
    return Variable(f"clwrap_in{number}", layout.dtype, role)


@lru_cache(maxsize=2048)
def _merged(
    operation: Operation, count: int, graph: tuple[Step, ...], roots: tuple[tuple[int, int], ...]
) -> Operation:
    leaves = [each for each in graph if isinstance(each, Variable)]
    values: list[tuple[str, Element]] = []
    lines: list[str] = []
    loops: dict[Loop, None] = {}
    for value in graph:
        if isinstance(value, Variable):
            values.append((f"v->{value.name}_", value.type))
            continue
        loop: Loop = value[0]
        pairs: Iterable[tuple[int, Element]] = zip(value[1:], loop.inputs, strict=True)
        arguments = ", ".join(cast(*values[number], dtype) for number, dtype in pairs)
        name = f"step{len(lines)}"
        lines.append(f"{c_name(loop.output)} {name} = {loop.function}({arguments});")
        values.append((name, loop.output))
        loops[loop] = None
    is_heavy = len(lines) >= _LEAST_HEAVY_STEPS or any(loop.is_heavy for loop in loops)
    kept, computed = list(operation.variables[:count]), list(operation.variables[count:])
    for position, number in reversed(roots):
        variable = kept.pop(position)
        computed.append(variable._replace(role="computed"))
        lines.append(f"v->{variable.name}_ = {cast(*values[number], variable.type)};")
    names = list(dict.fromkeys(loop.name for loop in loops if loop.name != "copy"))
    library = [text for loop in loops for text in loop.library]
    return replace(
        operation,
        name="_".join([operation.name, *names[:_MOST_NAMED]]),
        variables=(*kept, *leaves, *computed),
        library=tuple(dict.fromkeys([*library, *operation.library])),
        prologue="\n".join([*lines, operation.prologue]),
        is_heavy=operation.is_heavy or is_heavy,
    )
