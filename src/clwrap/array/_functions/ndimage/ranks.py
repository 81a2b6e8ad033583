"""Median, rank and percentile filters."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from clwrap.array._algorithms.rank.planner import Ranking, plan_ranks
from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import BOOL, UINT8, DType, unsigned
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.function import contiguous, conversion, converted
from clwrap.array._functions.ndimage.arguments import (
    ImageAxes,
    Output,
    PerAxis,
    Small,
    check_real,
    delivered,
    filter_mode,
    footprint_of,
    image_axes,
    output_type,
    per_axis,
    target_for,
    window_on_axes,
)
from clwrap.array._functions.ndimage.extremes import Extreme, as_element, extreme_filter
from clwrap.array._planning.executable import run

__all__ = ["median_filter", "percentile_filter", "rank_filter"]


@array_function
def rank_filter(
    input: Array,
    rank: int,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The element that would stand at index `rank` if each window were sorted.

    The first and last ranks are `minimum_filter` and `maximum_filter`. For the others, a NaN sorts
    after every number, as in `sort`; SciPy's result then depends on where the NaN lies. A footprint
    with gaps counts on a 1-D signal too, and 64-bit integers stay exact. It waits only to read a
    footprint that is on the device.

    Args:
        input: Real numbers or bools, with any number of axes.
        rank: 0 is the least element, and -1 the greatest.
        size: The lengths of a box-shaped window, or one length for all axes.
        footprint: In place of `size`, bools that mark the window's elements.
        output: The result's dtype, which is the input's by default, or an array to fill.
        mode: What lies beyond the edges: "reflect", "mirror", "nearest", "wrap" or "constant".
        cval: The constant, which is converted to the input's dtype.
        origin: How far to shift the window towards lower indices, on each axis.
        axes: The axes that the window has. By default, all.

    Examples:
        >>> ndimage.rank_filter(xp.asarray([4, 1, 7, 3, 9, 2]), -2, size=5).read().tolist()
        [4, 4, 7, 7, 7, 9]
    """
    index = operator.index(rank)
    return _ranked(input, lambda _: index, size, footprint, output, mode, cval, origin, axes)


@array_function
def median_filter(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The middle element of each window, or the greater of the middle two.

    A NaN counts as greater than every number, so a few of them vanish as other outliers do. The
    arguments, and the rest, are as for `rank_filter`.

    Examples:
        >>> ndimage.median_filter(xp.asarray([1, 2, 90, 4, 5]), size=3).read().tolist()
        [1, 2, 4, 5, 5]
    """
    return _ranked(input, lambda taps: taps // 2, size, footprint, output, mode, cval, origin, axes)


@array_function
def percentile_filter(
    input: Array,
    percentile: float,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The element of each window that has `percentile` percent of them before it, rounded down.

    A negative percentile counts back from 100. Nothing is interpolated. The other arguments, and
    the rest, are as for `rank_filter`.

    Examples:
        >>> ndimage.percentile_filter(xp.asarray([4, 1, 7, 3, 9, 2]), 25, size=5).read().tolist()
        [1, 3, 3, 2, 2, 2]
    """
    if not -100 <= percentile <= 100:
        raise RuntimeError(f"percentile must be from -100 to 100, got {percentile}")
    percent = float(percentile) + 100 if percentile < 0 else float(percentile)

    def rank_among(taps: int) -> int:
        return min(int(taps * percent / 100), taps - 1)

    return _ranked(input, rank_among, size, footprint, output, mode, cval, origin, axes)


def _ranked(
    x: Array,
    rank_among: Callable[[int], int],
    size: PerAxis[int] | None,
    footprint: Small | None,
    output: Output,
    mode: PerAxis[str],
    cval: float,
    origin: PerAxis[int],
    axes: ImageAxes,
) -> Array:
    check_real(x)
    axes = image_axes(axes, x.ndim)
    window = footprint_of(size, footprint, len(axes))
    shape, befores = window_on_axes(window.shape, origin, axes, x.ndim)
    taps = int(np.count_nonzero(window))
    rank = rank_among(taps)
    if not -taps <= rank < taps:
        raise RuntimeError(f"rank {rank} is out of range for a window of {taps} elements")
    rank %= taps
    if rank in (0, taps - 1):
        fold: Extreme = "maximum" if rank else "minimum"
        origins = [before - length // 2 for before, length in zip(befores, shape, strict=True)]
        if not isinstance(mode, str):  # one for each of `axes`
            modes = dict(zip(axes, per_axis(mode, len(axes), "mode"), strict=True))
            mode = [modes.get(axis, "constant") for axis in range(x.ndim)]
        return extreme_filter(
            fold, x, None, window.reshape(shape), output, mode, cval, origins, None
        )

    job = Ranking(window.tobytes(), shape, befores, taps, rank, filter_mode(mode))
    stream, dtype = x._layout.stream, output_type(output, x, x.shape)
    cval = as_element(cval, x) if job.mode == "constant" else 0
    x = contiguous(x)
    result = target_for(output, x.dtype, x.shape, x)
    run(stream, plan_ranks, (job,), (x, result, _bits_of(cval, x.dtype)))
    if dtype != result.dtype:
        result = conversion(dtype).run(converted(result, UINT8) if dtype == BOOL else result)
    return delivered(result, output)


def _bits_of(number: Any, dtype: DType) -> Uniform:
    with np.errstate(over="ignore"):
        return Uniform(unsigned(dtype), dtype.type(number).view(unsigned(dtype)))
