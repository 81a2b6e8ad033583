"""The axes that a kernel walks: as few as the operands' strides allow."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clwrap.array._codegen.operation import Operation
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.shapes import broadcast_strides


class Axis(NamedTuple):
    length: int
    strides: tuple[int, ...]
    """One for each operand. It is 0 for a number and for a whole array."""


def axes_of(operation: Operation, shape: Shape, layouts: Sequence[OperandLayout]) -> list[Axis]:
    """One axis for each of the shape's, which the operands broadcast to."""
    columns = [
        (0,) * len(shape) if variable.is_whole else broadcast_strides(layout, shape)
        for variable, layout in zip(operation.variables, layouts, strict=False)
    ]
    return [Axis(*each) for each in zip(shape, zip(*columns, strict=True), strict=True)]


def collapse(axes: Iterable[Axis], leader: int | None) -> list[Axis]:
    """Order axes as one operand's memory has them, and join those that all operands walk as one.

    The fastest comes last. Axes of length 1 are dropped. Without a leader, the order stays.
    """
    joined: list[Axis] = []
    if leader is not None:
        axes = sorted(axes, key=lambda axis: -abs(axis.strides[leader]) or -math.inf)
    for axis in axes:
        if axis.length == 1:
            continue
        if joined and joined[-1].strides == tuple(axis.length * each for each in axis.strides):
            axis = Axis(joined.pop().length * axis.length, axis.strides)
        joined.append(axis)
    return joined


def leader_of(operation: Operation, axes: Sequence[Axis], layouts: Sequence[OperandLayout]) -> int:
    """The input in memory that has the most elements, whose order a fold should follow."""

    def weight(index: int) -> tuple[bool, int]:
        is_read = operation.variables[index].role == "in" and layouts[index].kind == "memory"
        return is_read, math.prod(axis.length for axis in axes if axis.strides[index])

    return max(range(len(layouts)), key=weight)


def unit_axis(count: int) -> Axis:
    """An axis of length 1, for `count` operands."""
    return Axis(1, (0,) * count)


def size_of(axes: Iterable[Axis]) -> int:
    return math.prod(axis.length for axis in axes)


def scaled(axis: Axis, step: int, length: int) -> Axis:
    """The axis that moves `step` elements of another at a time."""
    return Axis(length, tuple(stride * step * (length > 1) for stride in axis.strides))
