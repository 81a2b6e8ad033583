"""Statistics of labelled regions."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT64, DType, accumulated_type, index_type
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import replaced
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.function import converted
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.pending import positions
from clwrap.array._functions import quantiles
from clwrap.array._functions.choosing import where
from clwrap.array._functions.cumulative import cumsum
from clwrap.array._functions.elementwise import isnan, sqrt
from clwrap.array._functions.joining import stack
from clwrap.array._functions.ndimage.arguments import Small
from clwrap.array._functions.ndimage.selections import (
    Extreme,
    OneRegion,
    Regions,
    clipped_take,
    select_regions,
)
from clwrap.array._functions.selection import take
from clwrap.array._functions.sorting import lexsort

__all__ = [
    "center_of_mass",
    "extrema",
    "maximum",
    "maximum_position",
    "mean",
    "median",
    "minimum",
    "minimum_position",
    "standard_deviation",
    "sum",
    "sum_labels",
    "variance",
]

Points: TypeAlias = tuple[Any, ...] | list[tuple[Any, ...]]
"""The coordinates for one region, or a list of them."""


def _widest_float(x: Array) -> DType:
    return x._layout.stream.narrowed(FLOAT64)


def _coordinates(x: Array, axis: int) -> Array:
    """Each element's index on one axis. It takes no memory."""
    return positions(x._layout.stream, x.shape, replaced((0,) * x.ndim, axis, 1))


@array_function
@fuse
def sum_labels(input: Array, labels: Array | None = None, index: Small | None = None) -> Array:
    """The sum of the input over each of some regions. Its last bits can differ between runs.

    It waits only for an `index` on the device, to find its range.

    Args:
        input: The values.
        labels: Each element's region. It broadcasts with the input. Without it, the whole input
            is the one region.
        index: The label of a region, or a sequence or an array of labels in any order. Without it,
            all positive labels are the one region.

    Returns:
        For one region, a scalar with the dtype that `xp.sum` gives. For many, an array with the
        shape of `index`: float64, or float32 without doubles. An absent label gives 0.

    Examples:
        >>> x, labels = xp.asarray([1, 2, 3, 4]), xp.asarray([1, 1, 0, 2])
        >>> ndimage.sum_labels(x, labels, [2, 1, 7]).tolist()
        [4.0, 3.0, 0.0]
    """
    regions = select_regions(input, labels, index)
    dtype = accumulated_type(input.dtype) if type(regions) is OneRegion else _widest_float(input)
    return regions.pick(regions.sums(regions.values, dtype))


@array_function
def sum(input: Array, labels: Array | None = None, index: Small | None = None) -> Array:
    """SciPy's older name for `sum_labels`.

    Examples:
        >>> int(ndimage.sum(xp.asarray([1, 2, 4]), xp.asarray([1, 0, 1])))
        5
    """
    return sum_labels(input, labels, index)


def _means(regions: Regions, terms: Array, counts: Array) -> Array:
    dtype = _widest_float(terms)
    return regions.sums(terms, dtype) / converted(counts, dtype)


@array_function
@fuse
def mean(input: Array, labels: Array | None = None, index: Small | None = None) -> Array:
    """The mean of each region, as float64, or float32 without doubles. An absent label gives NaN.

    It takes its arguments, and waits, as `sum_labels` does.

    Examples:
        >>> ndimage.mean(xp.asarray([1, 2, 4]), xp.asarray([1, 1, 2]), [1, 2]).tolist()
        [1.5, 4.0]
    """
    regions = select_regions(input, labels, index)
    return regions.pick(_means(regions, regions.values, regions.counts()))


@array_function
@fuse
def variance(input: Array, labels: Array | None = None, index: Small | None = None) -> Array:
    """The mean squared deviation of each region from its own mean. Otherwise it is as `mean`.

    Examples:
        >>> ndimage.variance(xp.asarray([1, 5, 4]), xp.asarray([1, 1, 2]), [1, 2]).tolist()
        [4.0, 0.0]
    """
    regions = select_regions(input, labels, index)
    counts, values = regions.counts(), converted(regions.values, _widest_float(input))
    deviations = values - regions.spread(_means(regions, values, counts))
    return regions.pick(_means(regions, deviations * deviations, counts))


@array_function
def standard_deviation(
    input: Array, labels: Array | None = None, index: Small | None = None
) -> Array:
    """The square root of `variance`.

    Examples:
        >>> float(ndimage.standard_deviation(xp.asarray([1, 5])))
        2.0
    """
    return sqrt(variance(input, labels, index))


def _extremes(name: Extreme, regions: Regions) -> Array:
    """SciPy sorts for many regions, so there a NaN is the minimum only if all are NaN."""
    values = regions.values
    if isinstance(regions, OneRegion):
        if not (values.size if regions.mask is True else int(regions.counts())):
            raise ValueError(f"the region has no elements, and so no {name}")
        return regions.extremes(name, values)
    if name == "minimum" and values.dtype.kind == "f":
        found = regions.extremes(name, where(isnan(values), math.inf, values))
        has_only_nans = regions.extremes(name, isnan(values))
        found = where(has_only_nans, math.nan, found)
    else:
        found = regions.extremes(name, values)
    return where(regions.counts() > 0, found, values.dtype.type(0))


@array_function
@fuse
def minimum(input: Array, labels: Array | None = None, index: Small | None = None) -> Array:
    """The least element of each region, in the input's dtype. The arguments are `sum_labels`'s.

    For one region of `labels`, it waits, and raises `ValueError` if that is empty. For many, an
    absent label gives 0, and a NaN counts as greater than all numbers. Both are as in SciPy.

    Examples:
        >>> ndimage.minimum(xp.asarray([3, 2, 4]), xp.asarray([1, 1, 2]), [1, 2]).tolist()
        [2, 4]
    """
    regions = select_regions(input, labels, index)
    return regions.pick(_extremes("minimum", regions))


@array_function
@fuse
def maximum(input: Array, labels: Array | None = None, index: Small | None = None) -> Array:
    """The greatest element of each region. Otherwise it is as `minimum`.

    Examples:
        >>> ndimage.maximum(xp.asarray([3, 2, 4]), xp.asarray([1, 1, 2]), [1, 2]).tolist()
        [3, 4]
    """
    regions = select_regions(input, labels, index)
    return regions.pick(_extremes("maximum", regions))


def _located(name: Extreme, regions: Regions) -> tuple[Array, Points]:
    """Each region's extreme, and where it first is."""
    values, extremes = regions.values, _extremes(name, regions)
    wanted = regions.spread(extremes)
    is_there = (values == wanted) | (isnan(values) & isnan(wanted))
    places = converted(positions(values._layout.stream, values.shape), index_type(values.size))
    first = read(regions.pick(regions.extremes("minimum", where(is_there, places, values.size))))
    return regions.pick(extremes), _unravelled(
        np.where(first < values.size, first, 0), values.shape
    )


def _unravelled(places: Any, shape: Shape) -> Points:
    columns = [places // math.prod(shape[axis + 1 :]) % n for axis, n in enumerate(shape)]
    return _as_points(columns)


def _as_points(columns: Any) -> Points:
    """From an array of coordinates for each axis."""
    table = np.asarray(columns)
    if table.ndim == 1:
        return tuple(table.tolist())
    return list(zip(*table.reshape(len(table), -1).tolist(), strict=True))


@array_function
@fuse
def minimum_position(
    input: Array, labels: Array | None = None, index: Small | None = None
) -> Points:
    """Where each region's `minimum` is: a tuple of integers, or a list of them. It waits.

    Of equal elements it gives the first, where SciPy may give any. An absent label gives zeros.

    Examples:
        >>> ndimage.minimum_position(xp.asarray([[3, 2], [1, 1]]))
        (1, 0)
    """
    return _located("minimum", select_regions(input, labels, index))[1]


@array_function
@fuse
def maximum_position(
    input: Array, labels: Array | None = None, index: Small | None = None
) -> Points:
    """Where each region's `maximum` is. Otherwise it is as `minimum_position`.

    Examples:
        >>> ndimage.maximum_position(xp.asarray([3, 5, 4]), xp.asarray([1, 1, 2]), [1, 2])
        [(1,), (2,)]
    """
    return _located("maximum", select_regions(input, labels, index))[1]


@array_function
@fuse
def extrema(
    input: Array, labels: Array | None = None, index: Small | None = None
) -> tuple[Array, Array, Points, Points]:
    """What `minimum`, `maximum`, `minimum_position` and `maximum_position` give. It waits.

    Examples:
        >>> least, greatest, *places = ndimage.extrema(xp.asarray([3, 5, 1]))
        >>> int(least), int(greatest), places
        (1, 5, [(2,), (1,)])
    """
    regions = select_regions(input, labels, index)
    least, of_least = _located("minimum", regions)
    greatest, of_greatest = _located("maximum", regions)
    return least, greatest, of_least, of_greatest


@array_function
@fuse
def median(input: Array, labels: Array | None = None, index: Small | None = None) -> Array:
    """The median of each region. The arguments are `sum_labels`'s. With `labels`, it waits.

    Integers give float64, or float32 without doubles. An absent label gives NaN, where SciPy's
    result has no meaning.

    Examples:
        >>> ndimage.median(xp.asarray([1, 2, 9, 4]), xp.asarray([1, 1, 1, 2]), [1, 2]).tolist()
        [2.0, 4.0]
    """
    regions = select_regions(input, labels, index)
    if isinstance(regions, OneRegion):
        return quantiles.median(input if regions.mask is True else regions.values[regions.mask])
    counts = regions.counts()
    is_kept = (regions.bins >= 0) & (regions.bins < counts.size)
    values, bins = regions.values[is_kept], regions.bins[is_kept]
    dtype = input.dtype if input.dtype.kind == "f" else _widest_float(input)
    middles = converted(counts, dtype)
    if values.size:
        ordered = converted(take(values, lexsort([values, bins])), dtype)
        starts = cumsum(counts) - counts
        low, high = (clipped_take(ordered, starts + (counts - k) // 2) for k in (1, 0))
        middles = (low + high) / 2
    return regions.pick(where(counts > 0, middles, math.nan))


@array_function
@fuse
def center_of_mass(input: Array, labels: Array | None = None, index: Small | None = None) -> Points:
    """Each region's mean index, weighted by the input. The arguments are `sum_labels`'s. It waits.

    Returns:
        A tuple of floats for one region, or a list of them for many. Without mass they are NaN.

    Examples:
        >>> ndimage.center_of_mass(xp.asarray([[0, 1], [0, 3]]))
        (0.75, 1.0)
    """
    if not input.ndim:
        raise IndexError("a centre of mass needs an input with at least one axis")
    regions, dtype = select_regions(input, labels, index), _widest_float(input)
    masses = converted(regions.values, dtype)
    moments = [masses * converted(_coordinates(masses, axis), dtype) for axis in range(masses.ndim)]
    sums = read(stack([regions.pick(regions.sums(each, dtype)) for each in (masses, *moments)]))
    with np.errstate(all="ignore"):
        return _as_points(sums[1:].astype(FLOAT64) / sums[0])
