"""Checking shapes and axes, and broadcasting."""

from __future__ import annotations

import operator
from collections.abc import Container, Iterable
from typing import Any

from numpy.exceptions import AxisError

from clwrap._memory.layout import as_shape, is_several
from clwrap.array._core.array import Axes
from clwrap.array._core.layout import OperandLayout, Shape


def axis_index(axis: Any, ndim: int) -> int:
    number = operator.index(axis)
    if not -ndim <= number < ndim:
        raise AxisError(f"axis {number} is out of range for an array of {ndim} axes")
    return number % ndim


def axis_indices(axes: Axes, ndim: int) -> tuple[int, ...]:
    """The given axes, in the given order. None means all."""
    if axes is None:
        return tuple(range(ndim))
    if type(axes) is int or not is_several(axes):
        return (axis_index(axes, ndim),)
    indices = tuple(axis_index(axis, ndim) for axis in axes)  # type: ignore[union-attr]
    if len(set(indices)) < len(indices):
        raise ValueError(f"an axis is named twice in {axes}")
    return indices


def replaced(values: Shape, axis: int, *new: int) -> Shape:
    return (*values[:axis], *new, *values[axis + 1 :])


def reduced_shape(shape: Shape, axes: Container[int], keepdims: bool) -> Shape:
    if keepdims:
        return tuple([1 if i in axes else length for i, length in enumerate(shape)])
    return tuple([length for i, length in enumerate(shape) if i not in axes])


def broadcast_shapes(*shapes: Iterable[int]) -> Shape:
    """The shape that arrays of these shapes broadcast to, as a tuple.

    Shapes that do not fit raise `ValueError`. This uses no device, and does not wait.

    Examples:
        >>> xp.broadcast_shapes((2, 1), (3,))
        (2, 3)
    """
    return common_shape([as_shape(shape) for shape in shapes])


def common_shape(shapes: list[Shape]) -> Shape:
    common = max(shapes, key=len, default=())
    for shape in shapes:
        if shape != common:
            pairs = list(zip((1,) * (len(common) - len(shape)) + shape, common, strict=True))
            if any(a != b and 1 not in (a, b) for a, b in pairs):
                raise ValueError(f"shapes {' and '.join(map(str, shapes))} do not broadcast")
            common = tuple(b if a == 1 else a for a, b in pairs)
    return common


def broadcast_strides(layout: OperandLayout, shape: Shape) -> Shape:
    """The strides with which a layout covers a shape."""
    extra = len(shape) - len(layout.shape)
    if not layout.shape:
        return (0,) * extra
    if extra < 0 or any(a not in (1, b) for a, b in zip(layout.shape, shape[extra:], strict=True)):
        raise ValueError(f"shape {layout.shape} does not broadcast to {shape}")
    own = zip(layout.shape, layout.strides, strict=True)
    return (0,) * extra + tuple(0 if length == 1 else stride for length, stride in own)
