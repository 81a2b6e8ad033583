"""Linear filters with the user's own weights, and means."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.filters.taps import Footprint
from clwrap.array._codegen.images import real_type
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import real_part
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.filters import Window
from clwrap.array._dispatch.function import contiguous, converted
from clwrap.array._functions.ndimage.arguments import (
    ImageAxes,
    Output,
    PerAxis,
    Small,
    delivered,
    filter_mode,
    image_axes,
    on_host,
    output_type,
    window_on_axes,
)
from clwrap.array._functions.ndimage.passes import Pass, box_passes, filtered, line

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "uniform_filter",
    "uniform_filter1d",
]

_Weights = Array | NDArray[Any]


@array_function
def correlate(
    input: Array,
    weights: Small,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The sum of the weights times the window around each element.

    `weights` has an axis for each of `axes`, and complex ones are conjugated. A positive `origin`
    moves the window towards lower indices. It waits only for an integer result of weights that are
    on the device, which it reads.

    Examples:
        >>> ndimage.correlate(xp.asarray([[0, 1, 0, 0]]), [[1, 2, 3]]).tolist()
        [[3, 2, 1, 0]]
    """
    window = partial(_box, input.ndim, image_axes(axes, input.ndim), origin)
    return _weighted(input, _as_weights(weights).conj(), window, output, mode, cval)


@array_function
def convolve(
    input: Array,
    weights: Small,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The convolution of an image with some weights: `correlate`, with the weights reversed.

    It adds the terms directly, so for a very large window `xp.fft` is faster. It waits only for an
    integer result of weights that are on the device, which it reads.

    Examples:
        >>> ndimage.convolve(xp.asarray([[0, 1, 0, 0]]), [[1, 2, 3]]).tolist()
        [[1, 2, 3, 0]]
    """
    chosen, values = image_axes(axes, input.ndim), _as_weights(weights)
    shape, starts = window_on_axes(values.shape, origin, chosen, input.ndim)
    origins = [(shape[axis] - 1) // 2 - starts[axis] for axis in sorted(chosen)]
    window = partial(_box, input.ndim, tuple(sorted(chosen)), origins)
    return _weighted(
        input, values[(slice(None, None, -1),) * values.ndim], window, output, mode, cval
    )


@array_function
def correlate1d(
    input: Array,
    weights: Small,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """The sum of a vector of weights times the elements around each one, along one axis.

    Complex weights are conjugated. It waits only for an integer result of weights that are on the
    device, which it reads.

    Examples:
        >>> ndimage.correlate1d(xp.asarray([1, 2, 4, 8]), [-1, 0, 1]).tolist()
        [1, 3, 6, 4]
    """
    window = partial(_line, input.ndim, axis_index(axis, input.ndim), origin)
    return _weighted(input, _as_vector(weights).conj(), window, output, mode, cval)


@array_function
def convolve1d(
    input: Array,
    weights: Small,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """The convolution of each line along one axis with a vector of weights.

    It waits only for an integer result of weights that are on the device, which it reads.

    Examples:
        >>> ndimage.convolve1d(xp.asarray([1, 2, 4, 8]), [-1, 0, 1]).tolist()
        [-1, -3, -6, -4]
    """
    values = _as_vector(weights)
    mirrored = len(values) % 2 - 1 - operator.index(origin)
    window = partial(_line, input.ndim, axis_index(axis, input.ndim), mirrored)
    return _weighted(input, values[::-1], window, output, mode, cval)


@array_function
def uniform_filter(
    input: Array,
    size: PerAxis[int] = 3,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The mean of a box of `size` around each element.

    An integer result is truncated after each axis, as in SciPy. Unlike there, a NaN or an infinity
    reaches only the windows that hold it. It does not wait.

    Examples:
        >>> ndimage.uniform_filter(xp.asarray([0, 0, 9, 0, 0]), 3).tolist()
        [0, 3, 3, 3, 0]
    """
    return filtered(input, box_passes("mean", input.ndim, size, origin, mode, axes), output, cval)


@array_function
def uniform_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """The mean of the `size` elements around each one, along one axis.

    Unlike in SciPy, a NaN or an infinity reaches only the windows that hold it. It does not wait.

    Examples:
        >>> ndimage.uniform_filter1d(xp.asarray([[0, 0, 9, 0]]), 3).tolist()
        [[0, 3, 3, 3]]
    """
    window = line("mean", input.ndim, axis_index(axis, input.ndim), size, origin)
    return filtered(input, [Pass(window, filter_mode(mode))], output, cval)


def _as_weights(weights: Small) -> _Weights:
    return weights if isinstance(weights, Array) else np.asarray(weights)


def _as_vector(weights: Small) -> _Weights:
    values = _as_weights(weights)
    if values.ndim != 1 or not values.size:
        raise RuntimeError(f"weights must be a vector with elements, got shape {values.shape}")
    return values


def _line(ndim: int, axis: int, origin: int, weights: _Weights) -> Window:
    window = line("sum", ndim, axis, len(weights), origin)
    return window._replace(weights=weights if isinstance(weights, Array) else weights.tobytes())


def _box(ndim: int, axes: tuple[int, ...], origin: PerAxis[int], weights: _Weights) -> Window:
    shape, starts = window_on_axes(weights.shape, origin, axes, ndim)
    if isinstance(weights, Array):
        return Window("sum", Footprint(shape, starts), None, weights)
    counted = (weights != 0).tobytes()
    footprint = Footprint(shape, starts, counted if b"\1" in counted else None)
    return Window("sum", footprint, None, weights.tobytes())


def _weighted(
    x: Array,
    weights: _Weights,
    window_of: Callable[[_Weights], Window],
    output: Output,
    mode: str,
    cval: complex,
) -> Array:
    """Correlate, without conjugating."""
    is_complex = "c" in (x.dtype.kind, weights.dtype.kind)
    dtype, stream = output_type(output, x, x.shape, is_complex=is_complex), x._layout.stream
    if weights.dtype.kind == "c":
        each = dtype if x.dtype.kind == "c" else real_part(dtype)
        real = _weighted(x, weights.real, window_of, each, mode, cval)
        imaginary = _weighted(x, weights.imag, window_of, each, mode, cval)
        return delivered(real + 1j * imaginary, output)
    if isinstance(weights, Array) and dtype.kind in "fc":
        stream.check_owns(weights._layout)
        computed = stream.narrowed(real_type(real_part(x.dtype), real_part(dtype)))
        weights = contiguous(converted(weights, computed))
    else:
        weights = on_host(weights, np.float64)
    passes = [Pass(window_of(weights), filter_mode(mode))]
    return filtered(x, passes, output if isinstance(output, Array) else dtype, cval)
