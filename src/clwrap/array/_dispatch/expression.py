"""Elementwise work that has not run yet, and its merging into the kernel that needs the result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

from clwrap.array._codegen.loop import Formula
from clwrap.array._codegen.operation import Argument, Operation, Parameter, Scalar
from clwrap.array._codegen.operation_source import form_of
from clwrap.array._core.dtypes import DType, c_name, cast
from clwrap.array._core.stream import Stream

Term: TypeAlias = "Expression | Argument"
_Step = tuple[Formula, tuple[int, ...]]

# Beyond these, a kernel takes long to build and runs out of registers.
_MOST_STEPS = 128
_MOST_ARRAYS = 32
_MOST_NAMED = 4


class Expression:
    """A formula, applied to operands and to other expressions. It never changes."""

    __slots__ = ("formula", "inputs", "leaves", "steps")

    def __init__(self, formula: Formula, inputs: Sequence[Term]) -> None:
        self.formula, self.inputs = formula, inputs
        self.steps, self.leaves = _parts(inputs)


def _parts(terms: Iterable[Term]) -> tuple[dict[Expression, None], dict[int, Argument]]:
    """The expressions in some terms, each after its inputs, and the operands by their ids."""
    steps: dict[Expression, None] = {}
    leaves: dict[int, Argument] = {}
    for term in terms:
        if isinstance(term, Expression):
            steps |= term.steps
            steps[term] = None
            leaves |= term.leaves
        else:
            leaves[id(term)] = term
    return steps, leaves


def fit_one_kernel(stream: Stream, ndim: int, terms: Iterable[Term], outputs: int = 1) -> bool:
    steps, leaves = _parts(terms)
    scalars = [*map(type, leaves.values())].count(Scalar)
    arrays = len(leaves) - scalars + outputs
    axes = ndim + -ndim % 4 + 2  # `Walk` pads them to a multiple of 4, and a reduction adds 2
    # The size of the arguments: a pointer, an offset and strides for each array, with two arrays'
    # worth for the lengths, then the scalars and the template's own.
    nbytes = (arrays + 2) * (16 + 8 * axes) + 16 * scalars + 64
    return len(steps) < _MOST_STEPS and arrays <= _MOST_ARRAYS and nbytes <= stream.parameter_bytes


def merge(operation: Operation, terms: Sequence[Term]) -> tuple[Operation, list[Argument]]:
    """An operation that computes the expressions among its operands itself, and its operands."""
    roots = {i: term for i, term in enumerate(terms) if isinstance(term, Expression)}
    steps, leaves = _parts(roots.values())
    numbers = {key: number for number, key in enumerate([*leaves, *map(id, steps)])}
    merged = _merged(
        operation,
        len(terms),
        tuple([form_of(leaf._layout).type for leaf in leaves.values()]),
        tuple([(step.formula, tuple([numbers[id(x)] for x in step.inputs])) for step in steps]),
        tuple([(i, numbers[id(root)]) for i, root in roots.items()]),
    )
    return merged, [*(term for term in terms if not isinstance(term, Expression)), *leaves.values()]


@lru_cache(maxsize=2048)
def _merged(
    operation: Operation,
    count: int,
    leaves: tuple[DType, ...],
    steps: tuple[_Step, ...],
    roots: tuple[tuple[int, int], ...],
) -> Operation:
    """Values are numbered: the leaves, and then the steps. `roots` pairs parameters with them."""
    inputs = [Parameter(f"clwrap_in{number}", dtype) for number, dtype in enumerate(leaves)]
    values = [(f"v->{each.name}_", dtype) for each, dtype in zip(inputs, leaves, strict=True)]
    lines: list[str] = []
    for formula, numbers in steps:
        pairs = zip(numbers, formula.inputs, strict=True)
        arguments = ", ".join(cast(*values[number], dtype) for number, dtype in pairs)
        name = f"step{len(lines)}"
        lines.append(f"{c_name(formula.output)} {name} = {formula.function}({arguments});")
        values.append((name, formula.output))
    kept, computed = list(operation.parameters[:count]), list(operation.parameters[count:])
    for index, number in reversed(roots):
        parameter = kept.pop(index)
        computed.append(parameter._replace(role="computed"))
        lines.append(f"v->{parameter.name}_ = {cast(*values[number], parameter.type)};")
    formulas = dict.fromkeys(formula for formula, _ in steps)
    names = list(dict.fromkeys(each.name for each in formulas if each.name != "copy"))
    library = [text for each in formulas for text in each.library]
    return replace(
        operation,
        name="_".join([operation.name, *names[:_MOST_NAMED]]),
        parameters=(*kept, *inputs, *computed),
        library=tuple(dict.fromkeys([*library, *operation.library])),
        prologue="\n".join([*lines, operation.prologue]),
        is_heavy=operation.is_heavy or len(steps) > 24 or any(f.is_heavy for f in formulas),
    )
