"""Counting and summing by bin."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import BOOL, FLOAT64, INT64, UINT8, as_dtype
from clwrap.array._dispatch import tallies
from clwrap.array._dispatch.arguments import array_function, as_device_array, numeric_function
from clwrap.array._dispatch.binning import MOST_BINS, Binning, comparable, equal_bins, given_bins
from clwrap.array._dispatch.differences import difference, is_too_fine
from clwrap.array._dispatch.facts import bounds
from clwrap.array._dispatch.function import converted, filled, typed
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.uploads import first_array, from_host
from clwrap.array._functions import reductions
from clwrap.array._functions.creation import zeros
from clwrap.array._functions.data_types import astype
from clwrap.array._functions.joining import stack
from clwrap.array._functions.moments import std
from clwrap.array._functions.quantiles import quantile
from clwrap.array._functions.sorting import searchsorted
from clwrap.array._functions.views import reshape

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["bincount", "digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

Range = Sequence[Any] | None

_FLAT_BIN = typed("flat_bin", "(a | b) >> 63 ? -1 : a * c + b", (INT64,) * 3, INT64)


@array_function
def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2 and so on is in a vector of integers that are not negative.

    The counts are int64. They go up to the greatest element, and there are at least `minlength`.
    With `weights` of x's shape, each is a sum of weights instead, in the device's widest float.
    Unlike in NumPy, its last bits can differ between runs.

    This waits for the range of x, unless that was found before and x has not changed since.

    Examples:
        >>> print(xp.bincount(xp.asarray([1, 3, 1])))
        [0 2 0 1]
    """
    if x.ndim != 1:
        raise ValueError(f"bincount takes an array of one axis, got shape {x.shape}")
    if x.dtype.kind not in "biu" and x.size:
        raise TypeError(f"bincount counts integers, got {x.dtype}. For floats there is histogram")
    if (length := operator.index(minlength)) < 0:
        raise ValueError(f"minlength must not be negative, got {length}")
    if weights is not None:
        _check_weights(weights, x.shape)
        _check_real(weights, "bincount's weights")
    if not x.size:
        return zeros(length, dtype=INT64, device=x.device)
    low, high = bounds(x)
    if low < 0:
        raise ValueError(f"bincount takes no negative numbers, got {low}")
    dtype = INT64 if weights is None else x._layout.stream.narrowed(FLOAT64)
    return _totals(zeros(max(length, high + 1), dtype=dtype, device=x.device), x, weights)


def _totals(empty: Array, bins: Array, weights: Array | None) -> Array:
    if weights is None:
        tallies.count(empty, bins)
    else:
        tallies.tally("add", empty, bins, weights)
    return empty


def _check_weights(weights: Array, shape: tuple[int, ...]) -> None:
    if weights.shape != shape:
        raise ValueError(f"the weights must have shape {shape}, got {weights.shape}")


def _check_real(x: Array | NDArray[Any], what: str) -> None:
    if x.dtype.kind == "c":
        raise TypeError(f"{what} must be real, got {x.dtype}")


@array_function
def histogram(
    a: Array,
    bins: ArrayLike | Array = 10,
    range: Range = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, Array]:
    """How many elements fall in each bin, and the edges of the bins, as a pair of arrays.

    A bin includes its lower edge, and the last includes both. This does not wait if it has a count
    and a `range`, or edges, that are on the host. Otherwise it does.

    Args:
        a: Real numbers, of any shape.
        bins: A count of equal bins, the rising edges, or a rule for the count: `"auto"`, `"fd"`,
            `"scott"`, `"rice"`, `"sturges"` or `"sqrt"`. NumPy's other two raise.
        range: The two ends of equal bins, by default a's extremes. What is outside is left out.
        density: Scale the result so that its integral over the bins is 1.
        weights: What each element adds, in place of 1. A sum's last bits can differ between runs.

    Examples:
        >>> counts, edges = xp.histogram(xp.asarray([0.5, 1.5, 2]), bins=2, range=(0, 2))
        >>> print(counts, edges)
        [1 2] [0. 1. 2.]
    """
    binning = _binning(a, bins, range, weights)
    dtype = INT64 if weights is None else weights.dtype
    layout = a._layout.stream.layout(dtype, (max(binning.edges.size - 1, 0),))
    totals = _totals(filled(layout, 0), binning.bins, weights)
    return (_density(totals, [binning]) if density else totals), binning.edges


@array_function
def histogram_bin_edges(
    a: Array, bins: ArrayLike | Array = 10, range: Range = None, weights: Array | None = None
) -> Array:
    """The edges of the bins that `histogram` gives for these arguments, without the counting.

    This does not wait if it has a count and a `range`, or edges, that are on the host. Otherwise it
    does.

    Examples:
        >>> print(xp.histogram_bin_edges(xp.asarray([0.5, 1.5]), bins=2, range=(0, 2)))
        [0. 1. 2.]
    """
    return _binning(a, bins, range, weights).edges


def _binning(a: Array, bins: Any, ends: Range, weights: Array | None) -> Binning:
    _check_real(a, "a histogram's values")
    if weights is not None:
        _check_weights(weights, a.shape)
    if a.dtype == BOOL:
        a = astype(a, UINT8)
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError(f"bins={bins!r} takes no weights: give a count, or the edges")
        bins = _count_by_rule(a, bins, ends)
    if isinstance(count := _count_or_edges(bins), int):
        return equal_bins(a, *_outer_edges(a, ends), count)
    return given_bins(a, count)


def _span(first: Any, last: Any) -> float:
    """Integers are subtracted as Python's, which do not wrap around."""
    are_integers = isinstance(first, np.integer) and isinstance(last, np.integer)
    return float(int(last) - int(first) if are_integers else last - first)


def _freedman_diaconis(a: Array, span: float) -> float:
    a = difference(a, reductions.min(a)) if is_too_fine(a) else a
    return 2 * _span(*quantile(a, [0.25, 0.75]).read()) * math.pow(a.size, -1 / 3)


def _automatic(a: Array, span: float) -> float:
    """Where most values are close together, the rule "fd" alone would give countless bins."""
    robust = max(_freedman_diaconis(a, span), _WIDTHS["sqrt"](a, span) / 2)
    return min(robust, _WIDTHS["sturges"](a, span))


# The width of a bin, from the values and their span.
_WIDTHS: dict[str, Callable[[Array, float], float]] = {
    "auto": _automatic,
    "fd": _freedman_diaconis,
    "scott": lambda a, span: (24 * math.sqrt(math.pi) / a.size) ** (1 / 3) * float(std(a)),
    "rice": lambda a, span: span / (2 * a.size ** (1 / 3)),
    "sturges": lambda a, span: span / (math.log2(a.size) + 1),
    "sqrt": lambda a, span: span / math.sqrt(a.size),
}


def _count_by_rule(a: Array, rule: str, ends: Range) -> int:
    if rule not in _WIDTHS:
        raise ValueError(f"bins supports the rules {', '.join(_WIDTHS)}, got {rule!r}")
    first, last = _outer_edges(a, ends)
    if ends is not None:
        a = a[(a >= first) & (a <= last)]
    width = _WIDTHS[rule](a, _span(*_extremes(a).read())) if a.size else 0
    if not width:
        return 1
    return math.ceil(_span(first, last) / (width if a.dtype.kind == "f" else max(width, 1)))


def _count_or_edges(bins: Any) -> int | Array | NDArray[Any]:
    if isinstance(bins, str):
        raise TypeError(f"bins={bins!r} is for one axis only: give a count, or the edges")
    if type(bins) is not int:
        edges = _as_edges(bins)
        if edges.ndim:
            if _ever(operator.gt, edges):
                raise ValueError("the edges of the bins must not decrease")
            return edges
    if not 0 < (count := operator.index(bins)) <= MOST_BINS:
        raise ValueError(f"the number of bins must be from 1 to {MOST_BINS}, got {count}")
    return count


def _as_edges(bins: Any) -> Array | NDArray[Any]:
    """Edges on the host stay there, to be checked without a wait."""
    edges: Array | NDArray[Any]
    if first_array(bins) is None:
        edges = np.asarray(bins)
        edges = edges.astype(as_dtype(edges.dtype), copy=False)
    else:
        edges = bins if isinstance(bins, Array) else from_host(bins, None, None)
    _check_real(edges, "the edges of bins")
    if edges.ndim > 1 or edges.size > MOST_BINS:
        raise ValueError(f"the edges of bins must be a vector, got shape {edges.shape}")
    return edges


def _ever(compare: Any, edges: Array | NDArray[Any]) -> bool:
    """Whether a comparison holds for some edge and the next."""
    holds = compare(edges[:-1], edges[1:])
    return bool(reductions.any(holds) if isinstance(holds, Array) else holds.any())


def _extremes(a: Array) -> Array:
    return stack([reductions.min(a), reductions.max(a)])


def _outer_edges(a: Array, ends: Range) -> tuple[Any, Any]:
    if ends is None and a.size:
        ends = _extremes(a)  # type: ignore[assignment]
    first, last = (0, 1) if ends is None else map(_on_host, _on_host(ends))
    if not (math.isfinite(first) and math.isfinite(last) and first <= last):
        raise ValueError(
            f"a histogram's range must be finite and not decrease, got {first} to {last}. "
            "With range=, other values are left out"
        )
    return (first - 0.5, last + 0.5) if first == last else (first, last)


def _on_host(value: Any) -> Any:
    value = value.read() if isinstance(value, Array) else value
    return value[()] if isinstance(value, np.ndarray) else value


def _widths(binning: Binning) -> Array:
    edges = binning.edges
    if binning.exact_edges is not None:
        return from_host(np.diff(binning.exact_edges), edges.dtype, edges.device)
    return edges[1:] != edges[:-1] if edges.dtype == BOOL else edges[1:] - edges[:-1]


@fuse
def _density(totals: Array, binnings: Sequence[Binning]) -> Array:
    wide, result = totals._layout.stream.narrowed(FLOAT64), totals
    for axis, widths in enumerate(map(_widths, binnings)):
        shape = (widths.size,) + (1,) * (len(binnings) - axis - 1)
        result = result / reshape(astype(widths, wide), shape)
    return result / reductions.sum(totals)


@array_function
def histogramdd(
    sample: Array | Sequence[Array],
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, list[Array]]:
    """How many points fall in each cell of a grid, and a list of the edges along each axis.

    `sample` is a matrix with a row for each point, or a list with a vector for each coordinate.
    `bins` is one count, or has a count or the edges for each axis. `range` has two ends for each
    axis. `density` and `weights` are as for `histogram`. The counts are in the device's widest
    float.

    This waits unless each axis has a count and a range, or edges, that are on the host.

    Examples:
        >>> points = xp.asarray([[0.5, 0.5], [0.5, 1.5], [0.5, 1.5]])
        >>> counts, edges = xp.histogramdd(points, bins=2, range=[(0, 2), (0, 2)])
        >>> counts.tolist()
        [[1.0, 2.0], [0.0, 0.0]]
    """
    device = None if weights is None else weights.device
    points = as_device_array(sample, "histogramdd", device)
    if points.ndim > 2 or (points.shape[1:] == (0,) and points is sample):
        raise ValueError(f"the sample must be a matrix of points, got shape {points.shape}")
    rows = reshape(points, (1, points.size)) if points.ndim < 2 else points
    coordinates = list(rows.T if rows is sample else rows)
    return _of_points(coordinates, bins, range, density, weights)


@array_function
def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Array | None = None,
) -> tuple[Array, Array, Array]:
    """How many points (x, y) fall in each cell of a grid, the edges for x, and those for y.

    x and y are vectors of one length, and the first axis of the counts is x's. `bins` is a count or
    some edges for both, or a pair of those. `range` has two ends for each. `density` and `weights`
    are as for `histogram`. The counts are in the device's widest float.

    This waits unless each axis has a count and a range, or edges, that are on the host.

    Examples:
        >>> x, y = xp.asarray([0.5, 0.5, 0.5]), xp.asarray([0.5, 1.5, 1.5])
        >>> counts, x_edges, y_edges = xp.histogram2d(x, y, bins=2, range=[(0, 2), (0, 2)])
        >>> counts.tolist()
        [[1.0, 2.0], [0.0, 0.0]]
    """
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError(f"x and y must be vectors of one length, got {x.shape} and {y.shape}")
    if not _is_number(bins) and len(bins) > 2:
        bins = [bins, bins]
    dtype = x._layout.stream.narrowed(np.promote_types(x.dtype, y.dtype))
    both = [each if is_too_fine(each) else astype(each, dtype, copy=False) for each in (x, y)]
    totals, edges = _of_points(both, bins, range, density, weights)
    return totals, edges[0], edges[1]


def _is_number(bins: Any) -> bool:
    return isinstance(bins, str) or not getattr(bins, "ndim", hasattr(bins, "__len__"))


def _of_points(
    coordinates: list[Array], bins: Any, ranges: Any, density: bool | None, weights: Array | None
) -> tuple[Array, list[Array]]:
    first, ndim = coordinates[0], len(coordinates)
    bins = [bins] * ndim if _is_number(bins) else bins
    ranges = [None] * ndim if ranges is None else ranges
    if len(bins) != ndim or len(ranges) != ndim:
        raise ValueError(f"bins and range need {ndim} entries, got {len(bins)} and {len(ranges)}")
    for each in coordinates:
        _check_real(each, "a histogram's values")
    if weights is not None:
        _check_weights(weights, first.shape)
        _check_real(weights, "the weights")
    axes = [_count_or_edges(each) for each in bins]
    shape = tuple(each if isinstance(each, int) else max(each.size - 1, 0) for each in axes)
    wide = first._layout.stream.narrowed(FLOAT64)
    empty = zeros(math.prod(shape), dtype=INT64 if weights is None else wide, device=first.device)
    binnings = [
        given_bins(x, np.linspace(*_outer_edges(x, ends), n + 1) if isinstance(n, int) else n)
        for x, n, ends in zip(coordinates, axes, ranges, strict=True)
    ]
    flat = converted(binnings[0].bins, INT64)
    for length, binning in zip(shape[1:], binnings[1:], strict=True):
        flat = _FLAT_BIN.defer(flat, binning.bins, length)
    totals = reshape(astype(_totals(empty, flat, weights), wide, copy=False), shape)
    edges = [each.edges for each in binnings]
    return (_density(totals, binnings) if density else totals), edges


@numeric_function
def digitize(x: Array, bins: ArrayLike | Array, right: bool = False) -> Array:
    """The bin of each element, as int64: how many of the edges `bins` come before it.

    The edges may rise or fall. An element on an edge belongs to the bin of greater values, or with
    `right` to that of lesser ones. This waits only if the edges are on the device, to check their
    order.

    Examples:
        >>> print(xp.digitize(xp.asarray([0.5, 1, 2.5]), [1.0, 2]))
        [0 1 2]
    """
    _check_real(x, "digitize's values")
    edges = _as_edges(bins)
    if edges.ndim != 1:
        raise ValueError("digitize takes a vector of edges, got a number")
    if falls := _ever(operator.gt, edges):
        if _ever(operator.lt, edges):
            raise ValueError("the edges of the bins must not both rise and fall")
        edges = edges[::-1]
    values, table = comparable(x, edges)
    found = searchsorted(table, values, side="left" if right else "right")
    return edges.size - found if falls else found
