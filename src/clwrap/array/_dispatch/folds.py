"""Running a reduction or a scan."""

from __future__ import annotations

from collections.abc import Sequence

from clwrap.array._algorithms.reduce.planner import plan_reduction
from clwrap.array._algorithms.scan.planner import plan_scan
from clwrap.array._codegen.operands import KernelOperand
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, Axes, new_array
from clwrap.array._core.layout import Layout, Shape
from clwrap.array._core.shapes import axis_indices
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.pending import launch


def reduce(
    stream: Stream,
    operation: Operation,
    shape: Shape,
    inputs: Sequence[KernelOperand],
    axis: Axes,
    keepdims: bool,
) -> Array:
    """Reduce into a new array, which is the operation's last variable."""
    if axis is not None and type(axis) is not int:  # as a key, 1.0 would pass for 1
        axis = axis_indices(axis, len(shape))
    axes, kept, dropped = stream.calls(_reduced_layouts, operation, shape, axis)
    result = new_array(kept)
    launch(stream, plan_reduction, operation, (shape, axes), [*inputs, result])
    if not keepdims or not shape:
        result._layout = dropped
    return result


def _reduced_layouts(
    stream: Stream, operation: Operation, shape: Shape, axis: Axes
) -> tuple[tuple[int, ...], Layout, Layout]:
    axes, element = axis_indices(axis, len(shape)), operation.variables[-1].type
    kept = tuple([1 if i in axes else length for i, length in enumerate(shape)])
    dropped = tuple([length for i, length in enumerate(shape) if i not in axes])
    return axes, stream.layout(element, kept), stream.result_layout(element, dropped)


def scan(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[KernelOperand], axis: int
) -> None:
    """The outputs must be ready to be written, and apart from the inputs."""
    launch(stream, plan_scan, operation, (shape, axis), operands)
