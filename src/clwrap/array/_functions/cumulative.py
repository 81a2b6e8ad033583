"""Running sums and products."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, Out, new_array
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import assign, deliver
from clwrap.array._dispatch.reshaping import flat, part
from clwrap.array._dispatch.ufunc import ufunc
from clwrap.array._functions.elementwise import add, multiply

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum"]


def _accumulate(
    function: ufunc,
    name: str,
    x: Array,
    axis: int | None,
    dtype: DTypeLike | None,
    out: Out,
    initial: bool = False,
) -> Array:
    dtype, stream = function._total_type(x._layout, dtype, out), x._layout.stream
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
    return deliver(result, out)


@array_function
def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis, which only a vector can leave out.

    With `include_initial` a 0 comes first, so the axis is one longer. `dtype` is by default x's
    own, but 64 bits for integers and bools. `out` is an array to hold the result.

    Does not wait. The last bits of floats can differ from NumPy's, but the sums of those that are
    not negative never fall, and a 0 repeats the sum before it.

    Examples:
        >>> print(xp.cumulative_sum(xp.asarray([1, 2, 3]), include_initial=True))
        [0 1 3 6]
    """
    return _accumulate(add, "cumulative_sum", x, axis, dtype, out, include_initial)


@array_function
def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis, which only a vector can leave out.

    With `include_initial` a 1 comes first, so the axis is one longer. `dtype` is by default x's
    own, but 64 bits for integers and bools. `out` is an array to hold the result. Does not wait.

    Examples:
        >>> print(xp.cumulative_prod(xp.asarray([2, 3, 4])))
        [ 2  6 24]
    """
    return _accumulate(multiply, "cumulative_prod", x, axis, dtype, out, include_initial)


@array_function
def cumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running sums along an axis, or by default through the flattened array.

    `dtype` is by default a's own, but 64 bits for integers and bools. `out` is an array to hold the
    result. Does not wait. The last bits of floats can differ from NumPy's.

    Examples:
        >>> print(xp.cumsum(xp.asarray([[1, 2], [3, 4]])))
        [ 1  3  6 10]
    """
    return cumulative_sum(flat(a) if axis is None else a, axis=axis, dtype=dtype, out=out)


@array_function
def cumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running products along an axis, or by default through the flattened array.

    `dtype` is by default a's own, but 64 bits for integers and bools. `out` is an array to hold the
    result. Does not wait. The last bits of floats can differ from NumPy's.

    Examples:
        >>> print(xp.cumprod(xp.asarray([[1, 2], [3, 4]])))
        [ 1  2  6 24]
    """
    return cumulative_prod(flat(a) if axis is None else a, axis=axis, dtype=dtype, out=out)
