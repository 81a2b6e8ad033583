"""Running a reduction or a scan."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from clwrap.array._algorithms.reduce.planner import plan_reduction
from clwrap.array._algorithms.scan.planner import plan_scan
from clwrap.array._codegen.operands import KernelOperand
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, Axes, new_array
from clwrap.array._core.layout import Layout, Shape
from clwrap.array._core.shapes import axis_indices
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.pending import launch

Recipe = Callable[..., tuple[Operation, Sequence[KernelOperand]]]
"""`recipe(layout, axes, *options)` gives a reduction of one array, and its other inputs."""


class _Reduction(NamedTuple):
    operation: Operation
    constants: Sequence[KernelOperand]
    problem: tuple[Shape, tuple[int, ...]]
    kept: Layout
    """The result's, with the reduced axes."""
    dropped: Layout


def reduce_by(recipe: Recipe, x: Array, axis: Axes, keepdims: bool, *options: object) -> Array:
    """Reduce one array. The recipe is asked only once for each signature."""
    layout = x._layout
    if axis is not None and type(axis) is not int:  # as a key, 1.0 would pass for 1
        axis = axis_indices(axis, len(layout.shape))
    found = layout.stream.calls(_follow, recipe, layout, axis, *options)
    return _run(found, [x, *found.constants], keepdims)


def _follow(stream: Stream, recipe: Recipe, x: Layout, axis: Axes, *options: object) -> _Reduction:
    axes = axis_indices(axis, len(x.shape))
    operation, constants = recipe(x, axes, *options)
    return _new_reduction(stream, operation, x.shape, axes)._replace(constants=constants)


def reduce(
    stream: Stream,
    operation: Operation,
    shape: Shape,
    inputs: Sequence[KernelOperand],
    axis: Axes,
    keepdims: bool,
) -> Array:
    """Reduce into a new array, which is the operation's last variable."""
    found = stream.calls(_new_reduction, operation, shape, axis_indices(axis, len(shape)))
    return _run(found, [*inputs], keepdims)


def _new_reduction(
    stream: Stream, operation: Operation, shape: Shape, axes: tuple[int, ...]
) -> _Reduction:
    element = operation.variables[-1].type
    kept = tuple([1 if i in axes else length for i, length in enumerate(shape)])
    dropped = tuple([length for i, length in enumerate(shape) if i not in axes])
    layouts = stream.result_layout(element, kept), stream.result_layout(element, dropped)
    return _Reduction(operation, (), (shape, axes), *layouts)


def _run(reduction: _Reduction, operands: list[KernelOperand], keepdims: bool) -> Array:
    operation, _, problem, kept, dropped = reduction
    operands.append(result := new_array(kept))
    launch(kept.stream, plan_reduction, operation, problem, operands)
    if not keepdims:
        result._layout = dropped
    return result


def scan(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[KernelOperand], axis: int
) -> None:
    """The outputs must be ready to be written, and apart from the inputs."""
    launch(stream, plan_scan, operation, (shape, axis), operands)
