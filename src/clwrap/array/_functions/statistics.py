"""The range, weighted means, and covariances."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from clwrap.array._core.array import Array, Axes, Out
from clwrap.array._core.dtypes import FLOAT64, DType, computed_type, promote, real_part
from clwrap.array._core.shapes import axis_indices
from clwrap.array._dispatch.arguments import array_function, numeric_function
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.differences import difference, is_too_fine
from clwrap.array._dispatch.function import converted, filled
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._functions import reductions
from clwrap.array._functions.choosing import clip
from clwrap.array._functions.complex_parts import imag, real
from clwrap.array._functions.elementwise import conj, maximum, sqrt
from clwrap.array._functions.joining import concat
from clwrap.array._functions.moments import mean
from clwrap.array._functions.numerics import round
from clwrap.array._functions.views import broadcast_to, diagonal, moveaxis, reshape

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["average", "corrcoef", "cov", "ptp"]


@numeric_function
def ptp(a: Array, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The greatest element minus the least ("peak to peak"), of all or along some axes.

    The result has a's dtype, so signed integers can wrap around. `axis` is one axis or a tuple of
    them, and `keepdims` leaves those in the result with length 1. `out` is an array to hold the
    result. Does not wait.

    Examples:
        >>> print(xp.ptp(xp.asarray([3, 1, 7])))
        6
    """
    greatest = reductions.max(a, axis=axis, keepdims=keepdims)
    return deliver(greatest - reductions.min(a, axis=axis, keepdims=keepdims), out)


def _aligned(weights: Array, x: Array, axis: Axes) -> Array:
    """Weights that have the shape of x, or of its given axes, with all the axes of x."""
    if weights.shape == x.shape:
        return weights
    if axis is None:
        raise TypeError(f"weights of shape {weights.shape} for shape {x.shape} need an axis=")
    axes = axis_indices(axis, x.ndim)
    if weights.shape != (wanted := tuple(x.shape[i] for i in axes)):
        raise ValueError(f"weights must have shape {x.shape} or {wanted}, got {weights.shape}")
    padded = reshape(weights, wanted + (1,) * (x.ndim - len(axes)))
    return moveaxis(padded, tuple(range(len(axes))), axes)


@fuse
def _weighted_mean(
    x: Array, weights: Array, axis: Axes, keepdims: bool, dtype: DType
) -> tuple[Array, Array]:
    """The mean, and the sum of the weights, which broadcasts to it."""
    weights = converted(weights, computed_type(dtype))
    total = reductions.sum(weights, axis=axis, keepdims=keepdims)
    result = reductions.sum(converted(x, weights.dtype) * weights, axis=axis, keepdims=keepdims)
    result = (result / total).astype(dtype, copy=False)
    if not reductions.all(total):
        raise ZeroDivisionError("the weights add up to 0, so they give no mean")
    return result, total


@numeric_function
def average(
    a: Array,
    axis: Axes = None,
    weights: Array | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean of all the elements, or along some axes. Without weights it is `mean`.

    `weights` has the shape of a, or of the axes in `axis`. `keepdims` leaves those axes in the
    result with length 1. With `returned`, the result is a pair: the means, and the sums of their
    weights.

    This waits only if it has weights, so as to raise `ZeroDivisionError` if they add up to 0.

    Examples:
        >>> print(xp.average(xp.asarray([1.0, 5]), weights=[3.0, 1]))
        2.0
    """
    stream = a._layout.stream
    if weights is None:
        result = mean(a, axis, keepdims=keepdims)
        return (result, filled(result._layout, a.size / result.size)) if returned else result
    floats = [] if a.dtype.kind in "fc" else [FLOAT64]
    dtype = stream.narrowed(promote([a.dtype, weights.dtype, *floats]))
    result, total = _weighted_mean(a, _aligned(weights, a, axis), axis, keepdims, dtype)
    if not returned:
        return result
    return result, (broadcast_to(total, result.shape) if result.ndim else total).astype(dtype)


def _variables(x: Array, rowvar: bool) -> Array:
    """A matrix with a row for each variable."""
    if x.ndim > 2:
        raise ValueError(f"observations can have at most 2 axes, got shape {x.shape}")
    if x.ndim < 2:
        return reshape(x, (1, x.size))
    return x if rowvar else x.T


def _checked_weights(weights: Array, name: str, x: Array) -> Array:
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"{name} must have shape {x.shape[1:]}, got {weights.shape}")
    if (
        name == "fweights"
        and weights.dtype.kind == "f"
        and reductions.any(weights != round(weights))
    ):
        raise TypeError("fweights are counts, so they must be whole. Pass others as aweights")
    if reductions.any(weights < 0):
        raise ValueError(f"{name} cannot be negative")
    return weights.astype(real_part(x.dtype), copy=False)


@array_function
def cov(
    m: Array,
    y: Array | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Array | None = None,
    aweights: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix of some variables. That of a single variable has no axes.

    This waits only if it has weights, to check them.

    Args:
        m: A row of observations for each variable, or one vector of them.
        y: More variables, in the same form.
        rowvar: If false, the variables are the columns.
        bias: Divide by the number of observations, rather than by one less.
        ddof: Divide by that number less this, whatever `bias` says.
        fweights: How many times each observation counts.
        aweights: How much each observation matters.
        dtype: By default the device's widest float, so `xp.float32` can be much faster.

    Examples:
        >>> print(xp.cov(xp.asarray([[0.0, 1, 2], [4, 2, 0]])).round(2))
        [[ 1. -2.]
         [-2.  4.]]
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be a whole number, got {ddof}")
    ddof = int(not bias) if ddof is None else ddof
    parts = [_variables(each, rowvar) for each in (m, y) if each is not None]
    result_type = m._layout.stream.dtype(dtype, promote([FLOAT64, *[x.dtype for x in parts]]))
    if result_type.kind not in "fc":
        raise TypeError(f"cov computes in floats, got dtype={result_type}")
    parts = [difference(each, each[:, :1]) if is_too_fine(each) else each for each in parts]
    parts = [each.astype(computed_type(result_type), copy=False) for each in parts]
    x = parts[0] if y is None or not len(parts[0]) else concat(parts)
    weights = None if fweights is None else _checked_weights(fweights, "fweights", x)
    importance = None if aweights is None else _checked_weights(aweights, "aweights", x)
    if importance is not None:
        weights = importance if weights is None else weights * importance
    x = x - average(x, 1, weights, keepdims=True)
    freedom: Array | int = max(x.shape[1] - ddof, 0)
    if weights is not None:
        total = reductions.sum(weights)
        lost = 1 if importance is None else reductions.sum(weights * importance) / total
        freedom = maximum(total - ddof * lost, 0)
    weighted = x if weights is None else x * weights
    products = x @ (conj(weighted) if x.dtype.kind == "c" else weighted).T
    result = (products / freedom).astype(result_type, copy=False)
    return reshape(result, ()) if result.size == 1 else result


@array_function
def corrcoef(
    x: Array, y: Array | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """The matrix of Pearson's correlations between some variables, each from -1 to 1.

    x has a row of observations for each variable, or with `rowvar=False` a column, and y has more
    variables. `dtype` is by default the device's widest float, so `xp.float32` can be much faster.
    Does not wait.

    Examples:
        >>> print(xp.corrcoef(xp.asarray([[0.0, 1, 2], [4, 2, 0]])).round(2))
        [[ 1. -1.]
         [-1.  1.]]
    """
    result = cov(x, y, rowvar, dtype=dtype)
    if not result.ndim:
        return result / result
    deviations = sqrt(real(diagonal(result)))
    result = result / deviations[:, None] / deviations
    for part in (real(result), imag(result)) if result.dtype.kind == "c" else (result,):
        part[...] = clip(part, -1, 1)  # rounding can leave the range
    return result
