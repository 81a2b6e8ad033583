"""Views whose elements may overlap."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import SupportsIndex

from clwrap._memory.layout import as_shape, is_several
from clwrap.array._core.array import Array, Axes, ShapeLike
from clwrap.array._core.layout import OperandLayout, Shape, dense_strides
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function


@array_function
def sliding_window_view(
    x: Array, window_shape: ShapeLike, axis: Axes = None, *, writeable: bool = False
) -> Array:
    """A read-only view of every window of a shape, with the axes within a window last.

    `window_shape` has a length for each axis in `axis`, by default for all. Does not wait. Unlike
    NumPy's, it refuses `writeable=True`.

    Examples:
        >>> xp.lib.stride_tricks.sliding_window_view([1, 2, 3, 4], 3)
        Array([[1, 2, 3],
               [2, 3, 4]], dtype=int64)
    """
    if writeable:
        raise ValueError("windows overlap, so they cannot be writeable: write to the array itself")
    windows, given = as_shape(window_shape), range(x.ndim) if axis is None else axis
    axes = [axis_index(each, x.ndim) for each in (given if is_several(given) else [given])]  # type: ignore[union-attr]
    if len(windows) != len(axes):
        raise ValueError(f"a window of shape {windows} does not match the axes {axes}")
    lengths, strides = list(x.shape), x._layout.strides
    for window, each in zip(windows, axes, strict=True):
        if window > lengths[each]:
            raise ValueError(f"a window of shape {windows} does not fit in shape {x.shape}")
        lengths[each] -= window - 1
    steps = (*strides, *[strides[each] for each in axes])
    return x._view((*lengths, *windows), steps, access="read-only")


@array_function
def as_strided(
    x: Array,
    shape: ShapeLike | None = None,
    strides: Iterable[SupportsIndex] | None = None,
    *,
    writeable: bool | None = None,
) -> Array:
    """A view of an array's memory with any shape and strides, from its first element on.

    Unlike NumPy's, it is checked: a view that reaches below or above all the elements of `x` raises
    `ValueError`, and one whose elements may overlap is read-only. Does not wait.

    Args:
        shape: By default that of `x`.
        strides: The step along each axis in bytes, a multiple of `x.itemsize`. By default they are
            in C's order if `x` is, and else its own.
        writeable: False gives a read-only view, and True raises `ValueError` instead of giving one.

    Examples:
        >>> x = xp.asarray([1, 2, 3, 4, 5], dtype=xp.int32)
        >>> xp.lib.stride_tricks.as_strided(x, shape=(2, 3), strides=(8, 4))
        Array([[1, 2, 3],
               [3, 4, 5]], dtype=int32)
    """
    lengths = x.shape if shape is None else as_shape(shape)
    steps = _steps(x, lengths, strides)
    if 0 not in lengths:
        _check_within(x, lengths, steps)
    can_write = x._layout.access == "array" and not _may_overlap(lengths, steps)
    if writeable and not can_write:
        raise ValueError(
            "the view cannot be writeable: x is read-only, or its elements may overlap"
        )
    is_writeable = can_write if writeable is None else writeable
    return x._view(lengths, steps, access="array" if is_writeable else "read-only")


def _steps(x: Array, shape: Shape, strides: Iterable[SupportsIndex] | None) -> Shape:
    """The strides in elements. One that is never taken could be of any size, so it becomes 0."""
    if strides is None:
        steps = dense_strides(shape) if x._layout.is_contiguous else x._layout.strides
    else:
        in_bytes = tuple(map(operator.index, strides))
        if any(stride % x.itemsize for stride in in_bytes):
            raise ValueError(
                f"strides count bytes, and must be multiples of {x.itemsize} for {x.dtype}, "
                f"got {in_bytes}"
            )
        steps = tuple(stride // x.itemsize for stride in in_bytes)
    if len(steps) != len(shape):
        raise ValueError(f"shape {shape} needs {len(shape)} strides, got {len(steps)}")
    if 0 in shape:
        return (0,) * len(shape)
    return tuple(step if length > 1 else 0 for length, step in zip(shape, steps, strict=True))


def _check_within(x: Array, shape: Shape, steps: Shape) -> None:
    if not x.size:
        raise ValueError(f"x has no elements for a view of shape {shape}")
    low, high = OperandLayout("memory", x.dtype, shape, steps).reach()
    least, most = x._layout.reach()
    if low < least or high > most:
        raise ValueError(
            f"a view of shape {shape} with these strides reaches the elements from {low} to {high} "
            f"in memory, but x has only those from {least} to {most}"
        )


def _may_overlap(shape: Shape, steps: Shape) -> bool:
    """False if each axis steps past all that the axes with shorter steps reach."""
    reach = 0
    for step, length in sorted(zip(map(abs, steps), shape, strict=True)):
        if length > 1 and step <= reach:
            return 0 not in shape
        reach += step * (length - 1)
    return False
