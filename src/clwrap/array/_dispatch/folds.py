"""Running a reduction or a scan into a new array."""

from __future__ import annotations

from collections.abc import Sequence

from clwrap.array._algorithms.reduce.planner import run_reduction
from clwrap.array._algorithms.scan.planner import run_scan
from clwrap.array._codegen.operation import Argument, Operation
from clwrap.array._core.array import Array, Axes, new_array
from clwrap.array._core.shapes import axis_indices
from clwrap.array._core.stream import Shape, Stream
from clwrap.array._dispatch.pending import inline


def reduce(
    stream: Stream,
    operation: Operation,
    shape: Shape,
    inputs: Sequence[Argument],
    axis: Axes,
    keepdims: bool,
) -> Array:
    """The operation's last parameter is the result."""
    axes, element = axis_indices(axis, len(shape)), operation.parameters[-1].type
    kept = tuple([1 if i in axes else length for i, length in enumerate(shape)])
    result = new_array(stream.layout(element, kept))
    _, operation, _, operands = inline(stream, operation, shape, [*inputs, result])
    run_reduction(stream, operation, shape, axes, operands)
    if not keepdims:
        kept = tuple([length for i, length in enumerate(shape) if i not in axes])
    result._layout = stream.result_layout(element, kept)
    return result


def scan(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[Argument], axis: int
) -> None:
    """The outputs must be arrays that the user does not hold yet."""
    _, operation, _, operands = inline(stream, operation, shape, operands)
    run_scan(stream, operation, shape, axis, operands)
