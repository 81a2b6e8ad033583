"""Arrays whose elements are computed only when something needs them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.array._algorithms.map.planner import run_map
from clwrap.array._codegen.loop import Formula, identity
from clwrap.array._codegen.operation import Argument, Operation, Parameter, Positions
from clwrap.array._core.array import Array, Place, new_array
from clwrap.array._core.dtypes import INT64, DType
from clwrap.array._core.pool import Block
from clwrap.array._core.stream import Layout, Shape, Stream
from clwrap.array._dispatch.expression import Expression, Term, fit_one_kernel, merge
from clwrap.errors import Error

computing = RLock()
"""Held from reading pending arrays' expressions until their launch, which no write may overtake."""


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


def defer(formula: Formula, layout: Layout, operands: Sequence[Argument]) -> Array:
    """A formula's result, for clwrap's own use before any write. `release` hands it out."""
    array = object.__new__(Pending)
    array._layout = layout
    array._expression = Expression(formula, _terms(layout.stream, len(layout.shape), operands))
    return array


def positions(stream: Stream, shape: Shape, strides: Shape | None = None) -> Array:
    """Each element's offset under some strides, by default its flat index. It takes no memory."""
    ramp = Positions(stream.layout(INT64, shape, strides))
    return defer(identity(INT64), stream.layout(INT64, shape), [ramp])


def sources(array: Array) -> list[Array]:
    """The arrays in memory that reading an array reads."""
    term = array._expression if type(array) is Pending else None
    if not isinstance(term, Expression):
        return [] if term else [array]
    return [leaf for leaf in term.leaves.values() if isinstance(leaf, Array)]


def abandon(array: Array, error: Error) -> None:
    """Let go of what a pending array reads. Any use of it then raises."""
    array._expression = error.with_traceback(None)


def inline(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[Argument]
) -> tuple[Stream, Operation, Shape, Sequence[Argument]]:
    """A generator's arguments, with the pending inputs merged into the operation."""
    if Pending in map(type, operands):
        for parameter, operand in zip(operation.parameters, operands, strict=False):
            if parameter.role != "in":
                compute([operand])
        operation, operands = merge(operation, _terms(stream, len(shape), operands))
    return stream, operation, shape, operands


def compute(arrays: Sequence[Any]) -> None:
    """Give pending arrays their memory. Those of one shape share a kernel, as far as they fit."""
    with unless_finalizing(computing):
        batches: dict[object, list[Array]] = {}
        for array in {id(each): each for each in arrays}.values():
            if type(array) is Pending:
                stream, shape = array._layout.stream, array.shape
                batch = batches.setdefault((stream, shape), [])
                terms = map(_term, [*batch, array])
                if batch and not fit_one_kernel(stream, len(shape), terms, len(batch) + 1):
                    _compute_together(batch)
                    batch.clear()
                batch.append(array)
        for batch in batches.values():
            _compute_together(batch)


def _compute_together(arrays: Sequence[Array]) -> None:
    results = [new_array(array._layout) for array in arrays]
    storing = _storing(tuple(array.dtype for array in arrays))
    operation, operands = merge(storing, [*map(_term, arrays), *results])
    run_map(results[0]._layout.stream, operation, results[0].shape, operands)
    for array, result in zip(arrays, results, strict=True):
        # The slots first and the class last, so that another thread never finds half an array.
        for slot in ("_block", "_values"):
            vars(Array)[slot].__set__(array, getattr(result, slot))
        array.__class__ = Array
        array._expression = None


@functools.lru_cache(maxsize=256)
def _storing(dtypes: tuple[DType, ...]) -> Operation:
    values = [Parameter(f"value{i}", dtype) for i, dtype in enumerate(dtypes)]
    outputs = [Parameter(f"out{i}", dtype, "out") for i, dtype in enumerate(dtypes)]
    code = " ".join(f"out{i} = value{i};" for i in range(len(dtypes)))
    return Operation("fused", (*values, *outputs), code)


def _term(operand: Argument) -> Term:
    expression = operand._expression if type(operand) is Pending else None
    if isinstance(expression, Error):
        raise Error("the array could not be computed before its input changed") from expression
    return expression or operand


def _terms(stream: Stream, ndim: int, operands: Sequence[Argument]) -> list[Term]:
    """The operands' expressions. If they are too much for one kernel, the longest run first."""
    while True:
        terms = [*map(_term, operands)]
        if Expression not in map(type, terms) or fit_one_kernel(stream, ndim, terms):
            return terms
        lengths = [len(t.steps) + len(t.leaves) if type(t) is Expression else 0 for t in terms]
        compute([operands[lengths.index(max(lengths))]])
