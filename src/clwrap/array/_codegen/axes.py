"""The axes that a kernel walks: as few as the operands' strides allow."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from clwrap.array._codegen.operation import Operation, check_same_stream, layout_in
from clwrap.array._core.shapes import broadcast_strides
from clwrap.array._core.stream import Shape, Stream


class Axis(NamedTuple):
    length: int
    strides: tuple[int, ...]
    """One for each operand. It is 0 for a scalar and for a whole array."""


def axes_of(stream: Stream, operation: Operation, shape: Shape, keys: Sequence[Any]) -> list[Axis]:
    """One axis for each of the shape's, for operands whose `_layout` attributes are `keys`."""
    columns = []
    for parameter, key in zip(operation.parameters, keys, strict=False):
        layout = layout_in(key)
        if layout is not None:
            check_same_stream(stream, layout.stream)
        if layout is None or parameter.role.startswith("whole"):
            columns.append((0,) * len(shape))
        else:
            columns.append(broadcast_strides(layout, shape))
    return [Axis(*each) for each in zip(shape, zip(*columns, strict=True), strict=True)]


def collapse(axes: Iterable[Axis], leader: int) -> list[Axis]:
    """Order axes as one operand's memory has them, and join those that all operands walk as one.

    The fastest comes last. Axes of length 1 are dropped.
    """
    joined: list[Axis] = []
    for axis in sorted(axes, key=lambda axis: -abs(axis.strides[leader]) or -math.inf):
        if axis.length == 1:
            continue
        if joined and joined[-1].strides == tuple(axis.length * each for each in axis.strides):
            axis = Axis(joined.pop().length * axis.length, axis.strides)
        joined.append(axis)
    return joined


def leader_of(operation: Operation, axes: Sequence[Axis], keys: Sequence[Any]) -> int:
    """The input in memory that has the most elements, whose order a fold should follow."""

    def weight(index: int) -> tuple[bool, int]:
        is_read = operation.parameters[index].role == "in" and layout_in(keys[index]) is keys[index]
        return is_read, math.prod(axis.length for axis in axes if axis.strides[index])

    return max(range(len(keys)), key=weight)


def still(count: int) -> Axis:
    """An axis of length 1, for `count` operands."""
    return Axis(1, (0,) * count)


def size_of(axes: Iterable[Axis]) -> int:
    return math.prod(axis.length for axis in axes)


def scaled(axis: Axis, step: int, length: int) -> Axis:
    """The axis that moves `step` elements of another at a time."""
    return Axis(length, tuple(stride * step * (length > 1) for stride in axis.strides))
