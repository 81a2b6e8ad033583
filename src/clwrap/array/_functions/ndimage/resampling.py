"""Interpolating an image at new points."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap._runtime.warn import warn_caller
from clwrap.array._algorithms.resample.planner import Interpolation, PointsKind, plan_resample
from clwrap.array._codegen.images import real_type
from clwrap.array._codegen.operands import uniform_type
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT64, DType, computed_type, promote, real_part
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import axis_indices
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.filters import extended
from clwrap.array._functions.ndimage.arguments import (
    Output,
    PerAxis,
    Small,
    check_real,
    delivered,
    on_host,
    output_type,
    per_axis,
    target_for,
)
from clwrap.array._functions.ndimage.splines import checked_mode, checked_order, coefficients
from clwrap.array._planning.executable import prepare

__all__ = ["affine_transform", "map_coordinates", "rotate", "shift", "zoom"]

_MARGIN = 12  # SciPy pads by this much for the two modes that its prefilter has no rule for


class _Spline(NamedTuple):
    order: int
    mode: str
    cval: complex
    prefilter: bool

    @property
    def meets_samples(self) -> bool:
        """If so, an axis that is not moved needs no interpolation."""
        return self.order < 2 or self.prefilter


class _Points(NamedTuple):
    """Where in the image each element of the result comes from."""

    kind: PointsKind
    shape: Shape
    values: Array | NDArray[np.float64]
    """The coordinates, or for each axis that is not kept, a row of the terms of resample.cl."""
    kept: tuple[int, ...] = ()


@array_function
def map_coordinates(
    input: Array,
    coordinates: Array,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """An image's values at any points, interpolated by a spline. It does not wait.

    Args:
        input: The image.
        coordinates: `coordinates[k]` has each point's position on axis k, and the result's shape.
        output: The result's dtype, or an array to fill. Integers are rounded and clipped.
        order: The spline's degree, up to 5. 0 takes the nearest sample, and 1 is linear.
        mode: What lies beyond the edge. `"constant"` gives `cval` at once, and `"grid-constant"`
            interpolates towards it. `"nearest"` repeats the last sample. `"mirror"` turns back at
            that sample, and `"reflect"` or `"grid-mirror"` half a step later. `"grid-wrap"` starts
            again a step after it, and `"wrap"` at it.
        cval: The value beyond the edge, for the two constant modes.
        prefilter: False if `input` is already the result of `spline_filter`.

    Examples:
        >>> image = xp.asarray([[0.0, 2.0], [4.0, 6.0]])
        >>> ndimage.map_coordinates(image, [[0.5, 1, 9], [0.5, 0.25, 0]], order=1).tolist()
        [3.0, 4.5, 0.0]
    """
    spline = _spline(order, mode, cval, prefilter)
    check_real(coordinates)
    if coordinates.shape[:1] != (input.ndim,):
        raise RuntimeError(
            f"coordinates needs a row for each of the image's {input.ndim} axes, got shape "
            f"{coordinates.shape}"
        )
    return _resampled(input, _Points("array", coordinates.shape[1:], coordinates), output, spline)


@array_function
def affine_transform(
    input: Array,
    matrix: Small,
    offset: PerAxis[float] | Small = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """The image whose element at `index` is the input's value at `matrix @ index + offset`.

    A vector stands for a diagonal matrix. A matrix with one more column than the image has axes
    holds the offset there, and may have the last row of a homogeneous one. The result has
    `output_shape`, or else the shape of `output` or of the input. `map_coordinates` describes the
    other arguments. It waits only to read a matrix or an offset that is on the device.

    Examples:
        >>> image = xp.asarray([[1, 2, 3], [4, 5, 6]])
        >>> ndimage.affine_transform(image, [[1, 0], [1, 1]], order=0).tolist()
        [[1, 2, 3], [5, 6, 0]]
    """
    spline, ndim = _spline(order, mode, cval, prefilter), input.ndim
    if output_shape is None:
        output_shape = output.shape if isinstance(output, Array) else input.shape
    shape, factors = _checked_shape(output_shape), on_host(matrix, FLOAT64)
    if factors.shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1)):
        if len(factors) > ndim and factors[ndim].tolist() != [0] * ndim + [1]:
            raise ValueError(f"a homogeneous matrix's last row is [0, ..., 1], got {factors[ndim]}")
        factors, offset = factors[:ndim, :ndim], factors[:ndim, ndim]
    offsets = _floats(offset, ndim, "offset")
    if factors.shape == (ndim,) == (len(shape),):
        if factors.all():
            points = _scaled(input.shape, shape, offsets / factors, factors, 0, spline)
            return _resampled(input, points, output, spline)
        factors = np.diag(factors)
    if factors.shape != (ndim, len(shape)):
        raise RuntimeError(
            f"the matrix needs a row for each of the input's {ndim} axes and a column for each of "
            f"the output's {len(shape)}, got shape {factors.shape}"
        )
    is_kept = np.zeros(ndim, bool)
    if ndim == len(shape):
        as_identity = factors == np.eye(ndim)
        is_kept = as_identity.all(0) & as_identity.all(1) & (offsets == 0)
    kept = _kept_axes(is_kept, input.shape, shape, spline)
    terms = np.column_stack([factors, offsets])
    if kept:
        terms = np.delete(np.delete(terms, kept, 0), kept, 1)
    return _resampled(input, _Points("matrix", shape, terms, kept), output, spline)


@array_function
def shift(
    input: Array,
    shift: PerAxis[float] | Small,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """An image moved towards higher indices, by one distance for all axes or one for each.

    `map_coordinates` describes the other arguments. It waits only to read distances that are on the
    device.

    Examples:
        >>> ndimage.shift(xp.asarray([0, 10, 20, 30]), 1.5, order=1, mode="nearest").tolist()
        [0, 0, 5, 15]
    """
    spline, distances = _spline(order, mode, cval, prefilter), _floats(shift, input.ndim, "shift")
    points = _scaled(input.shape, input.shape, -distances, 1, 0, spline)
    return _resampled(input, points, output, spline)


@array_function
def zoom(
    input: Array,
    zoom: PerAxis[float] | Small,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """An image with its lengths multiplied by one factor, or by one for each axis, and rounded.

    The first and the last samples stay at the ends. With `grid_mode`, the outer edges of their
    pixels do. Nothing is smoothed before it shrinks. `map_coordinates` describes the other
    arguments. It waits only to read factors that are on the device.

    Examples:
        >>> ndimage.zoom(xp.asarray([[0, 30]]), (1, 2), order=1).tolist()
        [[0, 10, 20, 30]]
    """
    spline, factors = _spline(order, mode, cval, prefilter), per_axis(zoom, input.ndim, "zoom")
    shape = _checked_shape([round(n * k) for n, k in zip(input.shape, factors, strict=True)])
    if shape and prefilter and all(factor == 1 for factor in factors):
        dtype = output_type(output, input, shape, is_complex=input.dtype.kind == "c")
        return delivered(input.astype(dtype), output)
    if grid_mode and mode in ("constant", "wrap"):
        warn_caller(f"It is recommended to use mode='grid-{mode}' with grid_mode", UserWarning)
    ends, half = (0, 0.5) if grid_mode else (1, 0)
    pairs = zip(input.shape, shape, strict=True)
    scales = [(old - ends) / (new - ends) if new != ends else 1 for old, new in pairs]
    points = _scaled(input.shape, shape, half, scales, -half, spline)
    return _resampled(input, points, output, spline)


@array_function
def rotate(
    input: Array,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """An image turned about its centre by `angle` degrees, anticlockwise as it is printed.

    Each plane of the two `axes` turns by itself. With `reshape`, the result is large enough for all
    of it. `map_coordinates` describes the other arguments. It does not wait.

    Examples:
        >>> ndimage.rotate(xp.asarray([[1, 2, 3], [4, 5, 6]]), 90).tolist()
        [[3, 6], [2, 5], [1, 4]]
    """
    spline, given = _spline(order, mode, cval, prefilter), list(axes)
    if len(given) != 2 or not all(float(axis).is_integer() for axis in given):
        raise ValueError(f"axes must be two integers, got {axes}")
    plane = sorted(axis_indices(tuple(map(int, given)), input.ndim))
    matrix, lengths = _rotation(float(angle)), np.array(input.shape)
    old = lengths[plane]
    if reshape:
        corners = matrix @ [[0, 0, old[0], old[0]], [0, old[1], 0, old[1]]]
        lengths[plane] = np.ptp(corners, axis=1) + 0.5
    offsets = (old - 1) / 2 - matrix @ ((lengths[plane] - 1) / 2)
    kept = tuple(axis for axis in range(input.ndim) if axis not in plane)
    points = _Points("matrix", tuple(lengths.tolist()), np.column_stack([matrix, offsets]), kept)
    return _resampled(input, points, output, spline)


def _rotation(degrees: float) -> NDArray[np.float64]:
    """Whole right angles are taken out first, so that they are exact."""
    if not math.isfinite(degrees):
        raise ValueError(f"the angle must be finite, got {degrees}")
    quarters = (abs(degrees) % 360 + 45) // 90
    rest = math.radians(abs(degrees) % 360 - 90 * quarters)
    cos, sin = math.cos(rest), math.sin(rest)
    for _ in range(int(quarters)):
        cos, sin = -sin, cos
    return np.array([[cos, sin], [-sin, cos]] if degrees >= 0 else [[cos, -sin], [sin, cos]])


def _spline(order: int, mode: str, cval: complex, prefilter: bool) -> _Spline:
    return _Spline(checked_order(order), checked_mode(mode), cval, bool(prefilter))


def _floats(value: Any, count: int, name: str) -> NDArray[np.float64]:
    return np.array([float(each) for each in per_axis(value, count, name)])


def _checked_shape(lengths: Sequence[int]) -> Shape:
    shape = tuple(map(operator.index, lengths))
    if min(shape, default=0) < 0:
        raise ValueError(f"the result cannot have negative lengths, got {shape}")
    return shape


def _scaled(
    old: Shape, new: Shape, before: Any, scale: Any, after: Any, spline: _Spline
) -> _Points:
    """The points `(index + before) * scale + after`, with each term for all axes or for each."""
    terms = np.empty((len(new), 3))
    terms[:, 0], terms[:, 1], terms[:, 2] = before, scale, after
    is_kept = [factor == 1 and first == -last for first, factor, last in terms.tolist()]
    kept = _kept_axes(is_kept, old, new, spline)
    return _Points("scales", new, np.delete(terms, kept, 0) if kept else terms, kept)


def _kept_axes(is_identity: Any, old: Shape, new: Shape, spline: _Spline) -> tuple[int, ...]:
    """Those that need no interpolation, such as one of colours. The kernel needs one that does."""
    kept = [axis for axis in range(len(old)) if is_identity[axis] and new[axis] <= old[axis]]
    return tuple(kept[: len(old) - 1]) if spline.meets_samples else ()


def _resampled(x: Array, points: _Points, output: Output, spline: _Spline) -> Array:
    if not x.ndim or not points.shape:
        raise RuntimeError("the input and the output need at least one axis")
    dtype = output_type(output, x, points.shape, is_complex=x.dtype.kind == "c")
    if dtype.kind == "c":
        result, cval = target_for(None, dtype, points.shape, x), complex(spline.cval)
        for part, value in (("real", cval.real), ("imag", cval.imag)):
            plane = _resampled(
                getattr(x, part), points, real_part(dtype), spline._replace(cval=value)
            )
            assign(getattr(result, part), plane)
        return delivered(result, output)
    stream, (order, mode, _, prefilter) = x._layout.stream, spline
    if isinstance(spline.cval, complex | np.complexfloating):
        raise TypeError(f"a real image needs a real cval, got {spline.cval}")
    cval = float(spline.cval)
    given = points.values if isinstance(points.values, Array) else x
    stream.check_owns(given._layout)
    target = target_for(output, dtype, points.shape, x, given)
    if not target.size:
        return delivered(target, output)
    if not x.size and mode != "constant":
        raise ValueError(f"an image of shape {x.shape} has no samples to interpolate")

    computed, margin = stream.narrowed(_computed_type(x.dtype, dtype, order)), 0
    if prefilter and order > 1:
        axes = [axis for axis in range(x.ndim) if axis not in points.kept]
        if mode in ("nearest", "grid-constant"):
            x, margin = _with_margin(x, axes, mode, cval), _MARGIN
        x = coefficients(x, order, axes, computed, mode)
    numbers = uniform_type(computed)[1](cval if computed.kind == "f" else _rounded(cval, computed))
    if isinstance(points.values, Array):
        given = points.values
    else:
        given, numbers = target, (*numbers, *points.values.ravel().view(np.int64).tolist())
    how = Interpolation(points.kind, points.kept, order, mode, margin, computed, stream.has_doubles)
    plan = stream.plans(prepare, plan_resample, how, x._layout, target._layout, given._layout)
    plan.run_on([x._values, target._values, given._values, numbers])
    return delivered(target, output)


def _computed_type(source: DType, target: DType, order: int) -> DType:
    common = promote([source, target])
    if order == 0 and (source == target or {target.kind, common.kind} <= {"i", "u"}):
        return computed_type(common)  # so that any label is copied exactly
    if order == 1 and target.kind != "f":
        return FLOAT64  # halves are common here, and only the same sums round them as SciPy does
    return real_type(source, target)


def _rounded(value: float, dtype: DType) -> int:
    """As the kernel would store it."""
    if dtype.kind == "b" or math.isnan(value):
        return abs(value) >= 1
    limits = np.iinfo(dtype)
    return int(min(max(value + math.copysign(0.5, value), limits.min), limits.max))


def _with_margin(x: Array, axes: Sequence[int], mode: str, cval: float) -> Array:
    starts = tuple(_MARGIN if axis in axes else 0 for axis in range(x.ndim))
    window = tuple(2 * start + 1 for start in starts)
    if mode == "nearest":
        return extended(x, window, starts, "nearest", 0)
    held = np.pad(np.empty(0, x.dtype), 1, constant_values=cval)[0]  # cast, as in SciPy
    return extended(x, window, starts, "constant", held)
