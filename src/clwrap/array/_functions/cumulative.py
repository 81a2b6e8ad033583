"""Running sums and products."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap.array._algorithms.reduce.totals import multiplying, running_summing
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.folds import scan
from clwrap.array._functions.reductions import total_type
from clwrap.array._functions.views import flat, part

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["cumulative_prod", "cumulative_sum"]


def _accumulate(
    x: Array, name: str, operation: Operation, axis: int | None, initial: bool | None
) -> Array:
    """`initial` comes first unless it is None. It is a bool, which every dtype takes."""
    dtype, stream = operation.parameters[-1].type, x._layout.stream
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name} needs an axis for an array of shape {x.shape}")
    x = x if x.ndim else flat(x)
    axis = axis_index(0 if axis is None else axis, x.ndim)
    length = x.shape[axis] + (initial is not None)
    result = totals = new_array(stream.layout(dtype, replaced(x.shape, axis, length)))
    if initial is not None:
        assign(part(result, axis, 0, 1), initial)
        totals = part(result, axis, 1, length)
    scan(stream, operation, x.shape, [x, totals], axis)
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
    operation = running_summing(total_type(x, "cumulative_sum", dtype))
    return _accumulate(x, "cumulative_sum", operation, axis, False if include_initial else None)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis. With `include_initial`, a 1 comes first."""
    operation = multiplying("cumulative_prod", total_type(x, "cumulative_prod", dtype), x.size)
    return _accumulate(x, "cumulative_prod", operation, axis, True if include_initial else None)
