"""The coefficients of the B-spline that passes through an image's samples."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from clwrap.array._algorithms.resample.planner import BOUNDARIES
from clwrap.array._codegen.images import Mode
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT32, DType, computed_type, real_part
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._functions.ndimage.arguments import Output, output_type
from clwrap.array._functions.ndimage.passes import Pass, filtered, line

__all__ = ["spline_filter", "spline_filter1d"]

# In proportion to each order's B-spline at the whole numbers.
_SAMPLES = {2: (1, 6, 1), 3: (1, 4, 1), 4: (1, 76, 230, 76, 1), 5: (1, 26, 66, 26, 1)}
_LONGEST_PERIOD = (
    128  # within half of this, the inverse of each has faded below a double's last bit
)


@array_function
def spline_filter1d(
    input: Array, order: int = 3, axis: int = -1, output: Output = float, mode: str = "mirror"
) -> Array:
    """The coefficients of the B-splines that interpolate each line along one axis.

    They are float64 by default, or float32 on a device without doubles. Orders 0 and 1 give a copy.
    It does not wait.

    Examples:
        >>> ndimage.spline_filter1d(xp.asarray([0, 3, 0])).read().round(3).tolist()
        [-3.0, 6.0, -3.0]
    """
    order = checked_order(order)
    axes = [axis_index(axis, input.ndim)] if order > 1 else []
    return coefficients(input, order, axes, output, checked_mode(mode))


@array_function
def spline_filter(
    input: Array, order: int = 3, output: Output = float, mode: str = "mirror"
) -> Array:
    """The coefficients of the B-spline of order 2 to 5 that interpolates an image.

    To resample one image many times, compute these once and pass `prefilter=False`. They are
    float64 by default, or float32 on a device without doubles. It does not wait. A NaN spreads over
    at most 44 elements each way, where in SciPy it fills the whole result.

    Examples:
        >>> spline = ndimage.spline_filter(xp.asarray([0, 3, 0]), output=xp.float32)
        >>> ndimage.map_coordinates(spline, [[0.5, 1]], prefilter=False).read().round(3).tolist()
        [1.5, 3.0]
    """
    order = checked_order(order, least=2)
    return coefficients(input, order, range(input.ndim), output, checked_mode(mode))


def checked_order(order: int, least: int = 0) -> int:
    if not least <= operator.index(order) <= 5:
        raise RuntimeError(f"the spline's order must be from {least} to 5, got {order}")
    return int(order)


def checked_mode(mode: object) -> str:
    name = "reflect" if mode == "grid-mirror" else mode
    if not isinstance(name, str) or name not in BOUNDARIES:
        raise RuntimeError(
            f"mode must be one of {', '.join(BOUNDARIES)}, grid-mirror, got {mode!r}"
        )
    return name


def coefficients(x: Array, order: int, axes: Iterable[int], output: Output, mode: str) -> Array:
    dtype = output_type(output, x, x.shape, is_complex=x.dtype.kind == "c")
    boundary = "reflect" if mode == "nearest" else BOUNDARIES[mode]
    passes = []
    for axis in axes:
        if x.shape[axis] > 1:
            weights = _inverse(order, boundary, min(x.shape[axis], _LONGEST_PERIOD), dtype)
            window = line("sum", x.ndim, axis, len(weights) // 8, 0, weights)
            passes.append(Pass(window, boundary))
    return filtered(x, passes, output if isinstance(output, Array) else dtype, 0)


@lru_cache(maxsize=256)
def _inverse(order: int, boundary: Mode, length: int, dtype: DType) -> bytes:
    """The weights of the filter that undoes a B-spline's smoothing, as doubles.

    SciPy runs a recursion along each whole line. Its response fades so fast that a few dozen
    weights do the same to the last bit, and they can be applied everywhere at once. A boundary
    makes the line periodic, so a short line needs no more weights than its period.
    """
    samples = np.array(_SAMPLES[order]) / sum(_SAMPLES[order])
    period = {"mirror": 2 * length - 2, "reflect": 2 * length, "wrap": length}[boundary]
    smoothing = np.bincount((np.arange(len(samples)) - order // 2) % period, samples, period)
    response = np.fft.irfft(1 / np.fft.rfft(smoothing), period)
    decay = max(root for root in abs(np.roots(samples)) if root < 1)
    bits = 24 if computed_type(real_part(dtype)) == FLOAT32 else 53
    taps = min(2 * math.ceil(-bits / math.log2(decay)) + 1, period)
    return response[np.arange(taps) - taps // 2].tobytes()
