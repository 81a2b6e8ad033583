"""Filters that take the least or the greatest element of a window."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.filters.taps import Footprint
from clwrap.array._core.array import Array
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.filters import Window
from clwrap.array._functions.ndimage.arguments import (
    ImageAxes,
    Output,
    PerAxis,
    Small,
    check_real,
    filter_mode,
    footprint_of,
    image_axes,
    window_on_axes,
)
from clwrap.array._functions.ndimage.passes import Pass, box_passes, filtered, line

__all__ = ["maximum_filter", "maximum_filter1d", "minimum_filter", "minimum_filter1d"]

Extreme = Literal["minimum", "maximum"]


def extreme_filter(
    fold: Extreme,
    x: Array,
    size: PerAxis[int] | None,
    footprint: Small | None,
    output: Output,
    mode: PerAxis[str],
    cval: float,
    origin: PerAxis[int],
    axes: ImageAxes,
    heights: NDArray[Any] | None = None,
) -> Array:
    """`heights` has the footprint's shape, and is added to a window's elements in x's dtype."""
    check_real(x)
    if footprint is None and size is not None:
        return filtered(x, box_passes(fold, x.ndim, size, origin, mode, axes), output, cval)
    chosen = image_axes(axes, x.ndim)
    counted = footprint_of(size, footprint, len(chosen))
    if not counted.any():
        raise ValueError("the footprint has no true element")
    if counted.all() and heights is None:
        passes = box_passes(fold, x.ndim, counted.shape, origin, mode, chosen)
        return filtered(x, passes, output, cval)
    shape, starts = window_on_axes(counted.shape, origin, chosen, x.ndim)
    if heights is not None and heights.shape != counted.shape:
        raise RuntimeError(f"structure has shape {heights.shape}, and footprint {counted.shape}")
    if heights is not None and x.dtype.kind != "f" and not np.isfinite(heights[counted]).all():
        raise ValueError(f"an image of {x.dtype} needs a finite structure. Use a footprint instead")
    weights = None if heights is None else np.where(counted, heights, 0.0).astype(float).tobytes()
    window = Window(fold, Footprint(shape, starts, counted.tobytes()), None, weights)
    return filtered(x, [Pass(window, filter_mode(mode))], output, as_element(cval, x))


def as_element(cval: float, x: Array) -> float:
    """SciPy converts `cval` to an integer image's dtype, except along a line."""
    if x.dtype.kind == "f" or not math.isfinite(cval):
        return float(cval)
    return int(np.array(int(cval) % 2**64, np.uint64).astype(x.dtype))


@array_function
def minimum_filter(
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
    """The least element in a window around each one.

    The window is a box of `size`, or the true elements of `footprint`. A positive `origin` moves it
    towards lower indices. NaNs are passed over, where SciPy's result depends on their places. It
    waits only to read a footprint that is on the device.

    Examples:
        >>> ndimage.minimum_filter(xp.asarray([4, 2, 7, 9, 8]), 3).tolist()
        [2, 2, 2, 7, 8]
    """
    return extreme_filter("minimum", input, size, footprint, output, mode, cval, origin, axes)


@array_function
def maximum_filter(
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
    """The greatest element in a window around each one.

    The window is a box of `size`, or the true elements of `footprint`. A positive `origin` moves it
    towards lower indices. NaNs are passed over, where SciPy's result depends on their places. It
    waits only to read a footprint that is on the device.

    Examples:
        >>> ndimage.maximum_filter(xp.asarray([4, 2, 7, 9, 8]), 3).tolist()
        [4, 7, 9, 9, 9]
    """
    return extreme_filter("maximum", input, size, footprint, output, mode, cval, origin, axes)


@array_function
def minimum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The least of the `size` elements around each one, along one axis.

    NaNs are passed over. It does not wait.

    Examples:
        >>> ndimage.minimum_filter1d(xp.asarray([[4, 2, 7, 9]]), 3).tolist()
        [[2, 2, 2, 7]]
    """
    return filtered(input, [_line("minimum", input, size, axis, mode, origin)], output, cval)


@array_function
def maximum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The greatest of the `size` elements around each one, along one axis.

    NaNs are passed over. It does not wait.

    Examples:
        >>> ndimage.maximum_filter1d(xp.asarray([[4, 2, 7, 9]]), 3).tolist()
        [[4, 7, 9, 9]]
    """
    return filtered(input, [_line("maximum", input, size, axis, mode, origin)], output, cval)


def _line(fold: Extreme, x: Array, size: int, axis: int, mode: str, origin: int) -> Pass:
    check_real(x)
    window = line(fold, x.ndim, axis_index(axis, x.ndim), size, origin)
    return Pass(window, filter_mode(mode))
