"""Arrays whose elements are computed only when something needs them, and launches that use them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.loop import COMPLEX_HEADER, Loop, identity
from clwrap.array._codegen.operands import KernelOperand, Pointer, Positions, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Place, new_array
from clwrap.array._core.dtypes import INT64, DType
from clwrap.array._core.layout import Layout, OperandLayout, Shape
from clwrap.array._core.pool import Block
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.expression import (
    MOST_STEPS,
    UNIFORM_WEIGHT,
    Graph,
    Node,
    Term,
    flatten,
    measure,
    merge,
)
from clwrap.array._planning.executable import Executable, Planner, prepare, run
from clwrap.errors import Error

# A loop that looks at its array in every round would compute all earlier rounds again each time.
_MOST_GENERATIONS = 1
_ROOM_TO_GROW = 0.75  # an expression that is fuller than this would soon be measured again

computing = RLock()
"""Held from reading pending arrays' expressions until their launch, which no write may overtake."""

_new = object.__new__


class Pending(Array):
    """An array that has an expression, and no memory yet. Computing it makes it an `Array`."""

    __slots__ = ()

    @property
    def _block(self) -> Block:  # type: ignore[override]
        compute([self])
        return self._block

    @property
    def _values(self) -> Place:  # type: ignore[override]
        compute([self])
        return self._values


def defer(loop: Loop, layout: Layout, operands: Sequence[KernelOperand]) -> Array:
    """A loop's result, for clwrap's own use before any write. `fusion.hold` makes the user's."""
    node = _new(Node)
    inputs: list[Term] = []
    steps, weight, generation, is_shared = 1, 0.0, 0, False
    for operand in operands:
        kind = type(operand)
        if kind is Uniform:
            weight += UNIFORM_WEIGHT
        elif kind is Pending and type(inner := term_of(operand)) is Node:
            steps += inner.steps
            weight += inner.weight
            is_shared |= inner.is_shared
            if inner.next_generation > generation:
                generation = inner.next_generation
            inputs.append(inner)
            continue
        else:
            weight += 1
            if kind is not Positions and (notes := operand._values[0].notes) is not None:
                is_shared |= notes.is_shared
        inputs.append(operand)
    if generation > _MOST_GENERATIONS:
        compute([x for x in operands if _generation_after(x) > _MOST_GENERATIONS])
        return defer(loop, layout, operands)
    if steps > MOST_STEPS or weight >= layout.most_arrays:
        steps, weight = measure(inputs)
        steps += 1
        is_full = max(steps / MOST_STEPS, weight / layout.most_arrays) > _ROOM_TO_GROW
        if is_full and _compute_largest(operands):
            return defer(loop, layout, operands)
    node.loop, node.inputs, node.steps, node.weight = loop, inputs, steps, weight
    node.is_shared, node.generation, node.next_generation = is_shared, generation, generation
    node.leaves = None
    array = _new(Pending)
    array._layout, array._expression = layout, node
    return array


def positions(stream: Stream, shape: Shape, strides: Shape | None = None) -> Array:
    """Each element's offset under some strides, by default its flat index. It takes no memory."""
    return defer(identity(INT64), stream.layout(INT64, shape), [Positions(shape, strides)])


def abandon(array: Array, error: Error) -> None:
    """Let go of what a pending array reads. Any use of it then raises."""
    array._expression = error.with_traceback(None)


def term_of(operand: Any) -> Term:
    """A pending array's node, or any other operand itself."""
    expression = operand._expression if type(operand) is Pending else None
    if type(expression) is Node:
        return expression
    if expression is not None:
        raise Error("the array could not be computed before its input changed") from expression
    return operand  # type: ignore[no-any-return]


def leaves_of(operand: KernelOperand) -> list[KernelOperand]:
    """What reading an operand reads."""
    expression = operand._expression if type(operand) is Pending else None
    if expression is None:
        return [operand]
    if type(expression) is not Node:
        return []
    if expression.leaves is None:
        expression.leaves = flatten([expression])[2]
    return expression.leaves


def sources(array: Array) -> list[Array]:
    """The arrays in memory that reading an array reads."""
    leaves = [leaf.array if type(leaf) is Pointer else leaf for leaf in leaves_of(array)]
    return [leaf for leaf in leaves if isinstance(leaf, Array)]


def _generation_after(operand: KernelOperand) -> int:
    term = term_of(operand)
    return term.next_generation if type(term) is Node else 0


def _compute_largest(operands: Sequence[KernelOperand]) -> bool:
    """Returns False if none is pending."""
    nodes = [(node, x) for x in operands if type(node := term_of(x)) is Node]
    if nodes:
        compute([max(nodes, key=lambda pair: pair[0].steps + 4 * pair[0].weight)[1]])
    return bool(nodes)


def _fit_one_kernel(terms: Sequence[Term], most_arrays: int) -> bool:
    steps, weight = 0, 0.0
    for term in terms:
        if type(term) is Node:
            steps += term.steps
            weight += term.weight
        else:
            weight += 1
    if steps > MOST_STEPS or weight > most_arrays:
        steps, weight = measure(terms)
        weight += len(terms) - [*map(type, terms)].count(Node)  # as operands, they count again
    return steps <= MOST_STEPS and weight <= most_arrays


def launch(
    stream: Stream,
    planner: Planner,
    operation: Operation,
    problem: tuple[Any, ...],
    operands: Sequence[KernelOperand],
) -> None:
    """Run `planner(limits, operation, *problem, *layouts)`, whose problem starts with a shape.

    The operation computes its pending inputs itself, as far as they fit.
    """
    if Pending not in map(type, operands):
        run(stream, planner, (operation, *problem), operands)
        return
    with unless_finalizing(computing):
        for variable, operand in zip(operation.variables, operands, strict=False):
            if type(operand) is Pending and not _can_merge(operation, variable, operand):
                compute([operand])
        most_arrays = stream.limits.most_arrays(len(problem[0]))
        while not _fit_one_kernel(terms := [*map(term_of, operands)], most_arrays):
            if not _compute_largest(operands):
                break
        _launch_terms(stream, planner, operation, problem, terms)


def launch_map(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[KernelOperand]
) -> None:
    """Apply an operation to each element of a shape, which the operands broadcast to."""
    launch(stream, plan_map, operation, (shape,), operands)


def _can_merge(operation: Operation, variable: Variable, operand: KernelOperand) -> bool:
    if variable.role != "in":
        return False
    if not operation.preamble or COMPLEX_HEADER in operation.library:
        return True
    # The header's names are not reserved, so the user's own definitions may have them too.
    return not any(COMPLEX_HEADER in node.loop.library for node in flatten([term_of(operand)])[3])


def _launch_terms(
    stream: Stream, planner: Planner, operation: Operation, problem: Any, terms: Sequence[Term]
) -> None:
    graph, numbers, leaves, nodes = flatten([term for term in terms if type(term) is Node])
    signature: list[OperandLayout | int] = []
    operands: list[Any] = []
    roots = iter(numbers)
    for term in terms:
        if isinstance(term, Node):
            signature.append(next(roots))
        else:
            signature.append(term._layout)
            operands.append(term)
    executable = stream.plans(_prepare_merged, planner, operation, problem, graph, *signature)
    executable.run(operands + leaves)
    for node in nodes:
        node.next_generation = node.generation + 1


def _prepare_merged(
    stream: Stream,
    planner: Planner,
    operation: Operation,
    problem: tuple[Any, ...],
    graph: Graph,
    *signature: OperandLayout | int,
) -> Executable:
    roots = tuple((i, each) for i, each in enumerate(signature) if isinstance(each, int))
    layouts = [each for each in (*signature, *graph) if isinstance(each, OperandLayout)]
    merged = merge(operation, len(signature), graph, roots) if roots else operation
    return prepare(stream, planner, merged, *problem, *layouts)


def compute(arrays: Iterable[Any]) -> None:
    """Give pending arrays their memory. Those of one shape share a kernel, as far as they fit."""
    with unless_finalizing(computing):
        batches: dict[object, list[Array]] = {}
        for array in {id(each): each for each in arrays}.values():
            if type(array) is Pending:
                layout = array._layout
                batch = batches.setdefault((layout.stream, layout.shape), [])
                room = layout.most_arrays - len(batch) - 1  # each takes an output too
                if batch and not _fit_one_kernel([*map(term_of, batch), term_of(array)], room):
                    _compute_together(batch)
                    batch.clear()
                batch.append(array)
        for batch in batches.values():
            _compute_together(batch)


_set_block, _set_values = vars(Array)["_block"].__set__, vars(Array)["_values"].__set__


def _compute_together(arrays: Sequence[Array]) -> None:
    results = [new_array(array._layout) for array in arrays]
    layout = results[0]._layout
    storing = _storing(*[array._layout.dtype for array in arrays])
    terms = [*map(term_of, arrays), *results]
    _launch_terms(layout.stream, plan_map, storing, (layout.shape,), terms)
    for array, result in zip(arrays, results, strict=True):
        # The slots first and the class last, so that another thread never finds half an array.
        _set_block(array, result._block)
        _set_values(array, result._values)
        array.__class__ = Array
        array._expression = None


@lru_cache(maxsize=256)
def _storing(*dtypes: DType) -> Operation:
    values = [Variable(f"value{i}", dtype) for i, dtype in enumerate(dtypes)]
    outputs = [Variable(f"out{i}", dtype, "out") for i, dtype in enumerate(dtypes)]
    code = " ".join(f"out{i} = value{i};" for i in range(len(dtypes)))
    return Operation("fused", (*values, *outputs), code)
