"""Running a reduction or a scan."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from clwrap.array._algorithms.reduce.planner import plan_reduction
from clwrap.array._algorithms.scan.planner import plan_scan
from clwrap.array._codegen.operands import KernelOperand
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, Axes, new_array
from clwrap.array._core.layout import Layout, Shape
from clwrap.array._core.shapes import axis_indices, reduced_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.pending import launch
from clwrap.array._planning.executable import Executable, prepare

Recipe = Callable[..., tuple[Operation, Sequence[KernelOperand]]]
"""`recipe(layout, axes, *options)` gives a reduction of one array, and its other inputs."""


@dataclass(eq=False)
class _Reduction:
    operation: Operation
    problem: tuple[Shape, tuple[int, ...]]
    kept: Layout
    """The result's, with the reduced axes."""
    dropped: Layout
    constants: Sequence[KernelOperand] = ()
    executable: Executable | None = None
    """For an input that is in memory, once one has come."""


def reduce_by(recipe: Recipe, x: Array, axis: Axes, keepdims: bool, *options: object) -> Array:
    """Reduce one array. The recipe is asked only once for each signature."""
    layout = x._layout
    if axis is not None and type(axis) is not int:  # as a key, 1.0 would pass for 1
        axis = axis_indices(axis, len(layout.shape))
    found = layout.stream.calls(_follow, recipe, layout, axis, *options)
    if type(x) is not Array:
        return _run(found, [x, *found.constants], keepdims)
    if found.executable is None:
        layouts = [layout, *[each._layout for each in found.constants], found.kept]
        problem = (found.operation, *found.problem, *layouts)
        found.executable = prepare(layout.stream, plan_reduction, *problem)
    result = new_array(found.kept if keepdims else found.dropped)
    found.executable.run((x, *found.constants, result))
    return result


def _follow(stream: Stream, recipe: Recipe, x: Layout, axis: Axes, *options: object) -> _Reduction:
    axes = axis_indices(axis, len(x.shape))
    operation, constants = recipe(x, axes, *options)
    return replace(_new_reduction(stream, operation, x.shape, axes), constants=constants)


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
    kept = stream.result_layout(element, reduced_shape(shape, axes, keepdims=True))
    dropped = stream.result_layout(element, reduced_shape(shape, axes, keepdims=False))
    return _Reduction(operation, (shape, axes), kept, dropped)


def _run(reduction: _Reduction, operands: list[KernelOperand], keepdims: bool) -> Array:
    operands.append(result := new_array(reduction.kept))
    launch(reduction.kept.stream, plan_reduction, reduction.operation, reduction.problem, operands)
    if not keepdims:
        result._layout = reduction.dropped
    return result


def scan(
    stream: Stream, operation: Operation, shape: Shape, operands: Sequence[KernelOperand], axis: int
) -> None:
    """The outputs must be ready to be written, and apart from the inputs."""
    launch(stream, plan_scan, operation, (shape, axis), operands)
