"""The elements that integer arrays select, and where the true elements are."""

from __future__ import annotations

from clwrap.array._core.array import Array, expect_array
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.facts import check_indices
from clwrap.array._dispatch.masks import true_indices
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._dispatch.selection import Selection, along_axis

__all__ = ["nonzero", "take", "take_along_axis"]


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The elements at some indices of an axis, or by default of the flattened array."""
    x = flat(expect_array(x, "take")) if axis is None else expect_array(x, "take")
    axis = axis_index(0 if axis is None else axis, x.ndim)
    check_indices(expect_array(indices, "take"), axis, x.shape[axis])
    return Selection(x, axis, indices, axis).get()


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """For each line of x along an axis, the elements at the same line of `indices`."""
    axis = axis_index(axis, expect_array(x, "take_along_axis").ndim)
    if expect_array(indices, "take_along_axis").ndim != x.ndim:
        raise ValueError(f"indices must have {x.ndim} axes, as x has, got shape {indices.shape}")
    check_indices(indices, axis, x.shape[axis])
    return along_axis(x, indices, axis)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """The indices of the true elements, as one array for each axis. This waits for the queue."""
    if not expect_array(x, "nonzero").ndim:
        raise ValueError("nonzero needs an array with at least one axis")
    return tuple(true_indices(x))
