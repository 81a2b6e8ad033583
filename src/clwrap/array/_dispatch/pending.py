"""Arrays whose elements are computed only when something needs them, and launches that use them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.loop import COMPLEX_HEADER, identity
from clwrap.array._codegen.operands import KernelOperand, Pointer, Positions
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Place, new_array
from clwrap.array._core.dtypes import INT64, DType
from clwrap.array._core.integers import ceil_power_of_two
from clwrap.array._core.layout import Layout, OperandLayout, Shape
from clwrap.array._core.pool import Block
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.call import Call, Input, call_on
from clwrap.array._dispatch.expression import Flat, Node, Structure, merge
from clwrap.array._planning.executable import Executable, Planner, prepare, run
from clwrap.errors import Error

# A loop that looks at its array in every round would compute all earlier rounds again each time.
_MOST_GENERATIONS = 1

computing = RLock()
"""Held from reading pending arrays' expressions until their launch, which no write may overtake."""

_IN_MEMORY = frozenset([Array, Pointer])
_new = object.__new__


class Pending(Array):
    """An array that has an expression, and no memory yet. Computing it makes it an `Array`."""

    __slots__ = ()

    @property
    def _block(self) -> Block:  # type: ignore[override]
        compute_one(self)
        return self._block

    @property
    def _values(self) -> Place:  # type: ignore[override]
        compute_one(self)
        return self._values


Pending.__name__ = "Array"  # in Python's own messages


def defer(call: Call, inputs: Sequence[Input]) -> Array:
    """A call's result, for clwrap's own use before any write. `evaluate` makes the user's.

    A write through a Buffer cannot be seen coming, so what reads such memory is computed at once.
    """
    terms: list[Any] = []
    reads_shared = False
    term: Any
    for term in inputs:
        kind = type(term)
        if kind is Pending:
            node = term._expression
            if type(node) is Node and node.generation <= _MOST_GENERATIONS:
                terms.append(node)
                continue
            compute_one(term)
            kind = Array
        if kind is Array or kind is Pointer:
            storage = term._values[0]
            storage.is_watched = True
            if storage.notes is not None and storage.notes.is_shared:
                reads_shared = True
        terms.append(term)
    array = _new(Pending)
    array._layout = call.layout
    array._expression = node = _new(Node)
    node.call, node.inputs, node.generation = call, terms, 0
    if reads_shared:
        compute_one(array)
    return array


def positions(stream: Stream, shape: Shape, strides: Shape | None = None) -> Array:
    """Each element's offset under some strides, by default its flat index. It takes no memory."""
    operands = [Positions(shape, strides)]
    return defer(call_on(identity(INT64), stream.layout(INT64, shape), operands), operands)


def abandon(array: Array, error: Error) -> None:
    """Let go of what a pending array reads. Any use of it then raises."""
    array._expression = error.with_traceback(None)


def _node_of(array: Array) -> Node:
    """Call this under the lock, for a pending array."""
    expression = array._expression
    if type(expression) is not Node:
        raise Error("the array could not be computed before its input changed") from expression
    return expression


def leaves_of(operand: KernelOperand) -> list[KernelOperand]:
    """What reading an operand reads, apart from numbers."""
    expression = operand._expression if type(operand) is Pending else None
    if expression is None:
        return [operand]
    return Flat([expression]).leaves if type(expression) is Node else []


def sources(array: Array) -> list[Array]:
    """The arrays in memory that reading an array reads."""
    leaves: list[Any] = leaves_of(array)
    return [x.array if type(x) is Pointer else x for x in leaves if type(x) in _IN_MEMORY]


def launch(
    stream: Stream,
    planner: Planner,
    operation: Operation,
    problem: tuple[Any, ...],
    operands: Sequence[Any],
) -> None:
    """Run `planner(limits, operation, *problem, *layouts)`, whose problem starts with a shape.

    The operation computes its pending inputs itself, as far as they fit.
    """
    if Pending not in map(type, operands):
        run(stream, planner, (operation, *problem), operands)
        return
    with unless_finalizing(computing):
        signature: list[OperandLayout | None] = []
        roots, values = [], []
        for position, operand in enumerate(operands):
            if type(operand) is Pending and _may_merge(operation, position, operand):
                roots.append(_node_of(operand))
                signature.append(None)
            else:
                values.append(operand._values)
                signature.append(operand._layout)
        flat = _fitted(roots, stream.limits.most_arrays(len(problem[0])) - len(values))
        key = (planner, operation, problem, tuple(flat.tokens), *signature)
        stream.plans(_prepare_merged, *key).run_on(values + flat.values)
        _count_generation(flat.nodes)


def launch_map(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[KernelOperand]
) -> None:
    """Apply an operation to each element of a shape, which the operands broadcast to."""
    launch(stream, plan_map, operation, (shape,), operands)


def _may_merge(operation: Operation, position: int, array: Array) -> bool:
    variable = operation.variables[position]
    if variable.role != "in" or variable.name in operation.shared:
        return False
    if operation.user and operation.user.flags:  # such as fast math, which is for their code alone
        return False
    if not operation.preamble or COMPLEX_HEADER in operation.library:
        return True
    # The header's names are not reserved, so the user's own definitions may have them too.
    return not any(COMPLEX_HEADER in x.call.loop.library for x in Flat([_node_of(array)]).nodes)


def _count_generation(nodes: Sequence[Node]) -> None:
    generation = 1
    for node in nodes:
        if node.generation >= generation:
            generation = node.generation + 1
    for node in nodes:
        if not node.generation:
            node.generation = generation


def _prepare_merged(
    stream: Stream,
    planner: Planner,
    operation: Operation,
    problem: tuple[Any, ...],
    structure: Structure,
    *signature: OperandLayout | None,
) -> Executable:
    """In the signature, None stands for an operand that the structure computes."""
    computed = [position for position, layout in enumerate(signature) if layout is None]
    for token in structure:
        if isinstance(token, Call):
            stream.check_owns(token.layout)
    merged, leaves = merge(operation, len(signature), computed, structure)
    kept = [layout for layout in signature if layout is not None]
    return prepare(stream, planner, merged, *problem, *kept, *leaves)


def _fitted(roots: Sequence[Node], most_arrays: int) -> Flat:
    """Some expressions, of which parts have been stored if they are too much for one kernel."""
    while not (flat := Flat(roots)).fits(most_arrays):
        parts = [(node, Flat([node])) for node in flat.nodes]
        candidates = [
            (len(part.tokens), number)
            for number, (node, part) in enumerate(parts)
            if len(part.tokens) > 2 and part.fits(node.call.layout.most_arrays - 1)
        ]
        if not candidates:
            break
        _store(flat.nodes[max(candidates)[1]])
    return flat


def _store(node: Node) -> None:
    """Make a node a copy of memory that nothing else can reach, and so nothing can write."""
    layout = node.call.layout
    store(Flat([node]), stored := new_array(layout))
    node.call, node.inputs = call_on(identity(layout.dtype), layout, [stored]), [stored]


def store(flat: Flat, target: Array) -> None:
    """Write one expression's values to an array, which they broadcast to."""
    layout = target._layout
    executable = layout.stream.plans(_prepare_storing, tuple(flat.tokens), layout)
    executable.run_on([target._values, *flat.values])
    _count_generation(flat.nodes)


def flatten(array: Array, target: Layout) -> Flat:
    """A pending array's expression, for a kernel that stores it. Call this under the lock."""
    return _fitted((_node_of(array),), target.most_arrays - 1)


def compute_one(array: Array) -> None:
    """Give an array its memory, if it is pending."""
    with unless_finalizing(computing):
        if type(array) is Pending:
            layout = array._layout
            store(flatten(array, layout), result := new_array(layout))
            _adopt(array, result)


def compute(arrays: Iterable[Any]) -> None:
    """Give pending arrays their memory. Those of one shape share a kernel, as far as they fit."""
    with unless_finalizing(computing):
        batches: dict[object, dict[int, Array]] = {}
        for array in arrays:
            if type(array) is Pending:
                layout = array._layout
                batches.setdefault((layout.stream, layout.shape), {})[id(array)] = array
        for batch in batches.values():
            _compute_together([*batch.values()])


def _compute_together(batch: Sequence[Array]) -> None:
    if len(batch) == 1:
        return compute_one(batch[0])
    arrays: list[Array] = [x for x in batch if type(x) is Pending]  # a pool's growth computes some
    if not arrays:
        return
    room = arrays[0]._layout.most_arrays - len(arrays)
    if room <= 0 or not (flat := Flat(map(_node_of, arrays))).fits(room):
        half = ceil_power_of_two(len(batch)) // 2  # so that few counts need kernels
        _compute_together(batch[:half])
        _compute_together(batch[half:])
        return
    layouts = [array._layout for array in arrays]
    results = [*map(new_array, layouts)]
    executable = layouts[0].stream.plans(_prepare_storing, tuple(flat.tokens), *layouts)
    executable.run_on([result._values for result in results] + flat.values)
    _count_generation(flat.nodes)
    for array in reversed(arrays):
        _adopt(array, results.pop())


_set_block, _set_values = vars(Array)["_block"].__set__, vars(Array)["_values"].__set__


def _adopt(array: Array, result: Array) -> None:
    # The slots first and the class last, so that another thread never finds half an array.
    _set_block(array, result._block)
    _set_values(array, result._values)
    array.__class__ = Array
    array._expression = None


def _prepare_storing(stream: Stream, structure: Structure, *layouts: OperandLayout) -> Executable:
    storing, signature = _storing(*[x.dtype for x in layouts]), (*[None] * len(layouts), *layouts)
    return _prepare_merged(stream, plan_map, storing, (layouts[0].shape,), structure, *signature)


@lru_cache(maxsize=256)
def _storing(*dtypes: DType) -> Operation:
    values = [Variable(f"value{i}", dtype) for i, dtype in enumerate(dtypes)]
    outputs = [Variable(f"out{i}", dtype, "out") for i, dtype in enumerate(dtypes)]
    code = " ".join(f"out{i} = value{i};" for i in range(len(dtypes)))
    return Operation("fused", (*values, *outputs), code)
