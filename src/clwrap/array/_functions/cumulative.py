"""Running sums and products."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, new_array
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._evaluation.assignment import assign
from clwrap.array._evaluation.folds import scan
from clwrap.array._functions.reductions import folding, total_type
from clwrap.array._functions.views import flat, part

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["cumulative_prod", "cumulative_sum"]


def _accumulate(
    x: Array, name: str, function: str, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> Array:
    dtype, stream = total_type(x, name, dtype), x._layout.stream
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name} needs an axis for an array of shape {x.shape}")
    x = x if x.ndim else flat(x)
    axis = axis_index(0 if axis is None else axis, x.ndim)
    length = x.shape[axis] + bool(initial)
    result = totals = new_array(stream.layout(dtype, replaced(x.shape, axis, length)))
    if initial:
        assign(part(result, axis, 0, 1), function == "multiply")
        totals = part(result, axis, 1, length)
    scan(stream, folding(name, function, dtype), x.shape, [x, totals], axis)
    return result


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis. With `include_initial`, a 0 comes first."""
    return _accumulate(x, "cumulative_sum", "add", axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis. With `include_initial`, a 1 comes first."""
    return _accumulate(x, "cumulative_prod", "multiply", axis, dtype, include_initial)
