"""Elementwise work that has not run yet, and its merging into the kernel that needs the result.

An expression is a graph of shared nodes. Its `Structure` is the same without the operands' values,
so that is a key which leads straight to a plan.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from clwrap.array._codegen.loop import Loop
from clwrap.array._codegen.operands import PointerLayout
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.dtypes import Element, c_name, cast
from clwrap.array._core.layout import OperandLayout
from clwrap.array._dispatch.call import Call, Input, Values

Term: TypeAlias = "Node | Input"
Structure: TypeAlias = tuple[Call | int | None, ...]
"""Expressions in postfix order. None is a new leaf, a call takes its inputs from the stack, and a
number repeats the value that the token at that position gave."""
Step: TypeAlias = tuple[Any, ...]
"""A loop, and then the number of each of its inputs among the values."""

MOST_STEPS = 128  # beyond this, a kernel takes long to build and runs out of registers

_NUMBERS_PER_ARRAY = 4  # that take as much of a kernel's arguments
_MOST_NAMED = 4
_LEAST_HEAVY_STEPS = 25


class Node:
    """A call on operands and on other nodes. Its value never changes."""

    __slots__ = ("call", "generation", "inputs")

    call: Call
    inputs: Sequence[Term]
    generation: int
    """0 until a kernel has computed it without storing it. Then 1 more than any node under it."""


class Flat:
    """Some expressions, in the order in which a kernel computes them and takes their leaves."""

    __slots__ = ("_positions", "leaves", "nodes", "tokens", "values")

    def __init__(self, roots: Iterable[Node]) -> None:
        self.tokens: list[Call | int | None] = []
        self.nodes: list[Node] = []
        self.leaves: list[Any] = []
        """Those that are more than a number's values."""
        self.values: list[Values] = []
        self._positions: dict[int, int] = {}
        self._visit(roots)

    def _visit(self, terms: Iterable[Any]) -> None:
        tokens, positions = self.tokens, self._positions
        for term in terms:
            kind = type(term)
            if kind is tuple:
                tokens.append(None)
                self.values.append(term)
            elif (key := id(term)) in positions:
                tokens.append(positions[key])
            elif kind is Node:
                self._visit(term.inputs)
                positions[key] = len(tokens)
                tokens.append(term.call)
                self.nodes.append(term)
            else:
                positions[key] = len(tokens)
                tokens.append(None)
                self.leaves.append(term)
                self.values.append(term._values)

    def fits(self, most_arrays: float) -> bool:
        """Whether one kernel can compute it."""
        if len(self.nodes) > MOST_STEPS:
            return False
        if len(self.values) <= most_arrays:
            return True
        arrays = [leaf._layout.kind != "uniform" for leaf in self.leaves].count(True)
        return arrays + (len(self.values) - arrays) / _NUMBERS_PER_ARRAY <= most_arrays


class Merged(NamedTuple):
    operation: Operation
    leaves: list[OperandLayout]
    """The layouts of the operands that it takes after those that the original operation keeps."""


def merge(
    operation: Operation, count: int, computed: Sequence[int], structure: Structure
) -> Merged:
    """An operation of `count` operands that computes those at some positions itself."""
    stack: list[int] = []
    values: dict[int, Any] = {}  # a leaf's layout or a step, by the position of its token
    for position, token in enumerate(structure):
        if isinstance(token, Call):
            inputs = stack[len(stack) - len(token.layouts) :]
            del stack[len(stack) - len(inputs) :]
            for each, layout in zip(inputs, token.layouts, strict=True):
                values.setdefault(each, layout)
            values[position] = (token.loop, *inputs)
        stack.append(token if isinstance(token, int) else position)
    ordered = sorted(values.items())
    graph = tuple((i, x if isinstance(x, tuple) else _leaf(i, x)) for i, x in ordered)
    merged = _merged(operation, count, graph, tuple(zip(computed, stack, strict=True)))
    return Merged(merged, [x for _, x in ordered if isinstance(x, OperandLayout)])


def _leaf(number: int, layout: OperandLayout) -> Variable:
    if isinstance(layout, PointerLayout):
        return Variable(f"clwrap_in{number}", layout.dtype, "whole")
    return Variable(f"clwrap_in{number}", layout.dtype)


@lru_cache(maxsize=2048)
def _merged(
    operation: Operation,
    count: int,
    graph: tuple[tuple[int, Variable | Step], ...],
    roots: tuple[tuple[int, int], ...],
) -> Operation:
    """No shape is left in these arguments, so calls on any shapes share the result."""
    values: dict[int, tuple[str, Element]] = {}
    lines: list[str] = []
    loops: dict[Loop, None] = {}
    for number, value in graph:
        if isinstance(value, Variable):
            values[number] = (f"v->{value.name}_", value.type)
            continue
        loop: Loop = value[0]
        pairs: Iterable[tuple[int, Element]] = zip(value[1:], loop.inputs, strict=True)
        arguments = ", ".join(cast(*values[each], dtype) for each, dtype in pairs)
        lines.append(f"{c_name(loop.output)} step{number} = {loop.function}({arguments});")
        values[number] = (f"step{number}", loop.output)
        loops[loop] = None
    is_heavy = len(lines) >= _LEAST_HEAVY_STEPS or any(loop.is_heavy for loop in loops)
    kept, computed = list(operation.variables[:count]), list(operation.variables[count:])
    for position, number in reversed(roots):
        variable = kept.pop(position)
        computed.append(variable._replace(role="computed"))
        lines.append(f"v->{variable.name}_ = {cast(*values[number], variable.type)};")
    leaves = [value for _, value in graph if isinstance(value, Variable)]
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
