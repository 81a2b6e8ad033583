"""Running sums and products."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, expect_array, new_array
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.reshaping import flat, part
from clwrap.array._dispatch.ufunc import ufunc
from clwrap.array._functions.elementwise import add, multiply

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["cumulative_prod", "cumulative_sum"]


def _accumulate(
    function: ufunc, name: str, x: Array, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> Array:
    dtype, stream = function._total_type(expect_array(x, name)._layout, dtype), x._layout.stream
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name} needs an axis for an array of shape {x.shape}")
    x = x if x.ndim else flat(x)
    axis = axis_index(0 if axis is None else axis, x.ndim)
    length = x.shape[axis] + bool(initial)
    result = totals = new_array(stream.layout(dtype, replaced(x.shape, axis, length)))
    if initial:
        assign(part(result, axis, 0, 1), function.identity)
        totals = part(result, axis, 1, length)
    function._scan(name, x, axis, totals)
    return result


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis. With `include_initial`, a 0 comes first.

    The sums of floats that are not negative never fall, and a 0 repeats the sum before it.
    """
    return _accumulate(add, "cumulative_sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis. With `include_initial`, a 1 comes first."""
    return _accumulate(multiply, "cumulative_prod", x, axis, dtype, include_initial)
