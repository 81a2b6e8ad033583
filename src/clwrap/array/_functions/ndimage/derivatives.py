"""Gaussian filters, and derivatives."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.filters import Window
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._functions.elementwise import sqrt
from clwrap.array._functions.ndimage.arguments import (
    ImageAxes,
    Output,
    PerAxis,
    check_taps,
    delivered,
    filter_mode,
    image_axes,
    output_type,
    per_axis,
)
from clwrap.array._functions.ndimage.passes import Pass, filtered, line

__all__ = [
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "laplace",
    "prewitt",
    "sobel",
]

_LEAST_SIGMA = 1e-15  # SciPy leaves an axis with less alone
_HIGHEST_ORDER = 300  # at about this order, Hermite polynomials overflow a double


@array_function
def gaussian_filter(
    input: Array,
    sigma: PerAxis[float],
    order: PerAxis[int] = 0,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: PerAxis[int | None] = None,
    axes: ImageAxes = None,
) -> Array:
    """Blur with a Gaussian whose standard deviation is `sigma`, or with its derivative of `order`.

    The window reaches `truncate` deviations to each side, or `radius` elements. A sigma of 0 leaves
    its axis alone. An integer result is truncated after each axis, as in SciPy, so pass
    `output=xp.float32` to keep the fractions. It does not wait.

    Examples:
        >>> ndimage.gaussian_filter(xp.asarray([0, 0, 100, 0, 0]), 1).tolist()
        [5, 24, 39, 24, 5]
    """
    chosen = image_axes(axes, input.ndim)
    given = {"sigma": sigma, "order": order, "radius": radius, "mode": mode}
    columns = [per_axis(value, len(chosen), name) for name, value in given.items()]
    passes = [
        Pass(_gaussian(input.ndim, axis, deviation, derivative, truncate, reach), filter_mode(name))
        for axis, deviation, derivative, reach, name in zip(chosen, *columns, strict=True)
        if deviation > _LEAST_SIGMA
    ]
    return filtered(input, passes, output, cval)


@array_function
def gaussian_filter1d(
    input: Array,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """Blur along one axis with a Gaussian, or with its derivative of `order`.

    The window reaches `truncate` times `sigma` to each side, or `radius` elements. It does not
    wait.

    Examples:
        >>> ndimage.gaussian_filter1d(xp.asarray([[0, 0, 100, 0, 0]]), 1).tolist()
        [[5, 24, 39, 24, 5]]
    """
    window = _gaussian(input.ndim, axis_index(axis, input.ndim), sigma, order, truncate, radius)
    return filtered(input, [Pass(window, filter_mode(mode))], output, cval)


def _gaussian(
    ndim: int, axis: int, sigma: float, order: int, truncate: float, radius: int | None
) -> Window:
    if radius is None:
        check_taps(2 * truncate * float(sigma))
        radius = int(truncate * float(sigma) + 0.5)
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"Radius must be a nonnegative integer, got {radius!r}")
    if not 0 <= order <= _HIGHEST_ORDER:
        raise ValueError(f"order must be non-negative and at most {_HIGHEST_ORDER}, got {order}")
    length = 2 * int(radius) + 1
    check_taps(length)
    weights = _gaussian_weights(float(sigma), operator.index(order), int(radius))
    return line("sum", ndim, axis, length, 0, weights)


@lru_cache(maxsize=64)
def _gaussian_weights(sigma: float, order: int, radius: int) -> bytes:
    """A derivative is the Gaussian times a Hermite polynomial. Correlation undoes its sign."""
    x = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 / (sigma * sigma) * x**2)
    hermite = np.polynomial.hermite_e.hermeval(x / sigma, [0] * order + [1])
    weights: Any = bell / bell.sum() * hermite / math.pow(sigma, order)
    return bytes(weights.tobytes())


@array_function
def sobel(
    input: Array,
    axis: int = -1,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
) -> Array:
    """Sobel's edge filter: a central difference along `axis`, smoothed by 1, 2, 1 along the others.

    As in SciPy, an unsigned result wraps where it would be negative, so pass a signed `output`.
    It does not wait.

    Examples:
        >>> ndimage.sobel(xp.asarray([[0, 0, 1, 1]] * 2)).tolist()
        [[0, 4, 4, 0], [0, 4, 4, 0]]
    """
    return filtered(input, _edge_passes(input.ndim, axis, (1, 2, 1), mode), output, cval)


@array_function
def prewitt(
    input: Array,
    axis: int = -1,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
) -> Array:
    """Prewitt's edge filter: a central difference along `axis`, summed over 3 along the others.

    As in SciPy, an unsigned result wraps where it would be negative, so pass a signed `output`.
    It does not wait.

    Examples:
        >>> ndimage.prewitt(xp.asarray([[0, 0, 1, 1]] * 2)).tolist()
        [[0, 3, 3, 0], [0, 3, 3, 0]]
    """
    return filtered(input, _edge_passes(input.ndim, axis, (1, 1, 1), mode), output, cval)


def _edge_passes(
    ndim: int, axis: int, smoothing: tuple[int, ...], mode: PerAxis[str]
) -> list[Pass]:
    axis, modes = axis_index(axis, ndim), per_axis(mode, ndim, "mode")
    others = [_stencil(ndim, each, smoothing, modes[each]) for each in range(ndim) if each != axis]
    return [_stencil(ndim, axis, (-1, 0, 1), modes[axis]), *others]


def _stencil(ndim: int, axis: int, weights: tuple[int, ...], mode: str) -> Pass:
    window = line("sum", ndim, axis, len(weights), 0, np.array(weights, np.float64).tobytes())
    return Pass(window, filter_mode(mode))


@array_function
def laplace(
    input: Array,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The sum of the second differences, 1, -2, 1, along each axis. It does not wait.

    Examples:
        >>> ndimage.laplace(xp.asarray([0, 0, 1, 0, 0])).tolist()
        [0, 1, -2, 1, 0]
    """
    dtype = output_type(output, input, input.shape)
    terms = [
        filtered(input, [_stencil(input.ndim, axis, (1, -2, 1), name)], dtype, cval)
        for axis, name in _with_modes(input.ndim, axes, mode)
    ]
    return delivered(_total(terms) if terms else input.astype(dtype), output)


@array_function
def gaussian_laplace(
    input: Array,
    sigma: PerAxis[float],
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: ImageAxes = None,
    **kwargs: Any,
) -> Array:
    """The sum of the second derivatives of the blurred image, which finds blobs of about `sigma`.

    `truncate` and `radius` go to `gaussian_filter`. It does not wait.

    Examples:
        >>> ndimage.gaussian_laplace(xp.asarray([0, 0, 100, 0, 0]), 1).tolist()
        [19, 0, -39, 0, 19]
    """
    dtype = output_type(output, input, input.shape)
    terms = _gaussian_derivatives(input, 2, sigma, dtype, mode, cval, axes, kwargs)
    return delivered(_total(terms) if terms else input.astype(dtype), output)


@array_function
def gaussian_gradient_magnitude(
    input: Array,
    sigma: PerAxis[float],
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: ImageAxes = None,
    **kwargs: Any,
) -> Array:
    """The length of the gradient of the blurred image.

    `truncate` and `radius` go to `gaussian_filter`. As in SciPy, squares are taken in the result's
    dtype, so pass a float `output` for an integer image. It does not wait.

    Examples:
        >>> ndimage.gaussian_gradient_magnitude(xp.asarray([0, 0, 100, 0, 0]), 1).tolist()
        [9, 24, 0, 24, 9]
    """
    dtype = output_type(output, input, input.shape)
    terms = _gaussian_derivatives(input, 1, sigma, dtype, mode, cval, axes, kwargs)
    return delivered(_length(terms) if terms else input.astype(dtype), output)


def _with_modes(ndim: int, axes: ImageAxes, mode: PerAxis[str]) -> Iterable[tuple[int, str]]:
    chosen = image_axes(axes, ndim)
    return zip(chosen, per_axis(mode, len(chosen), "mode"), strict=True)


def _gaussian_derivatives(
    x: Array,
    order: int,
    sigma: PerAxis[float],
    output: Output,
    mode: PerAxis[str],
    cval: complex,
    axes: ImageAxes,
    options: dict[str, Any],
) -> list[Array]:
    """One for each axis. As in SciPy, that axis's mode then holds for all."""
    chosen = image_axes(axes, x.ndim)
    blurred = chosen if len(chosen) < x.ndim else range(x.ndim)
    return [
        gaussian_filter(
            x,
            sigma,
            [order if each == axis else 0 for each in blurred],
            output,
            name,
            cval,
            axes=blurred,
            **options,
        )
        for axis, name in _with_modes(x.ndim, axes, mode)
    ]


@fuse
def _total(terms: list[Array]) -> Array:
    return sum(terms[1:], terms[0])


@fuse
def _length(terms: list[Array]) -> Array:
    return sqrt(_total([each * each for each in terms])).astype(terms[0].dtype, copy=False)
