"""Grey morphology."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._core.array import Array
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._functions import elementwise
from clwrap.array._functions.ndimage.arguments import (
    ImageAxes,
    Output,
    PerAxis,
    Small,
    footprint_of,
    image_axes,
    on_host,
    output_type,
    per_axis,
)
from clwrap.array._functions.ndimage.extremes import Extreme, extreme_filter

__all__ = [
    "black_tophat",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "morphological_gradient",
    "morphological_laplace",
    "white_tophat",
]


@array_function
def grey_erosion(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The least element in a window around each one, which shrinks bright regions.

    NaNs are passed over. It waits only to read a footprint or a structure that is on the device.

    Args:
        input: Real numbers or bools, with any number of axes.
        size: The lengths of a box-shaped window, or one length for all axes.
        footprint: In place of `size`, bools that mark the window's elements.
        structure: Heights to subtract from the window's elements. Alone, it is the window too.
            For an integer image they are truncated, and the differences wrap around.
        output: The result's dtype, which is the input's by default, or an array to fill.
        mode: What lies beyond the edges: "reflect", "mirror", "nearest", "wrap" or "constant".
        cval: The constant.
        origin: How far to shift the window towards lower indices, on each axis.
        axes: The axes that the window has. By default, all.

    Examples:
        >>> ndimage.grey_erosion(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [1, 1, 1, 1, 5, 0, 0, 0]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    return element.erode(input, output)


@array_function
def grey_dilation(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The greatest element in a mirrored window, with `structure` added. Bright regions grow.

    The arguments and the waits are those of `grey_erosion`.

    Examples:
        >>> ndimage.grey_dilation(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [9, 9, 9, 5, 5, 5, 5, 5]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    return element.dilate(input, output)


@array_function
def grey_opening(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """An erosion and then a dilation, which removes peaks that are narrower than the window.

    The arguments and the waits are those of `grey_erosion`.

    Examples:
        >>> ndimage.grey_opening(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [1, 1, 1, 5, 5, 5, 0, 0]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    return element.dilate(element.erode(input), output)


@array_function
def grey_closing(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """A dilation and then an erosion, which fills dips that are narrower than the window.

    The arguments and the waits are those of `grey_erosion`.

    Examples:
        >>> ndimage.grey_closing(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [9, 9, 5, 5, 5, 5, 5, 5]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    return element.erode(element.dilate(input), output)


@array_function
def white_tophat(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The input less its opening: the peaks that are narrower than the window.

    The arguments and the waits are those of `grey_erosion`.

    Examples:
        >>> ndimage.white_tophat(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [0, 8, 0, 0, 0, 0, 0, 5]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    opened = element.dilate(element.erode(input), output_type(output, input, input.shape))
    return _difference(input, opened, output, spare=opened)


@array_function
def black_tophat(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The input's closing less the input: the dips that are narrower than the window.

    The arguments and the waits are those of `grey_erosion`.

    Examples:
        >>> ndimage.black_tophat(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [8, 0, 4, 0, 0, 0, 5, 0]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    closed = element.erode(element.dilate(input), output_type(output, input, input.shape))
    return _difference(closed, input, output, spare=closed)


@array_function
def morphological_gradient(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The dilation less the erosion, which is large at edges.

    The arguments and the waits are those of `grey_erosion`. SciPy ignores a dtype for `output`.

    Examples:
        >>> ndimage.morphological_gradient(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [8, 8, 8, 4, 0, 5, 5, 5]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    eroded = element.erode(input, output_type(output, input, input.shape))
    return _difference(element.dilate(input), eroded, output, spare=eroded)


@array_function
def morphological_laplace(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Small | None = None,
    structure: Small | None = None,
    output: Output = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The dilation plus the erosion, less twice the input.

    The arguments and the waits are those of `grey_erosion`. SciPy ignores a dtype for `output`.

    Examples:
        >>> ndimage.morphological_laplace(xp.asarray([1, 9, 1, 5, 5, 5, 0, 5]), 3).tolist()
        [8, -8, 8, -4, 0, -5, 5, -5]
    """
    element = _element(input, size, footprint, structure, mode, cval, origin, axes)
    total = element.erode(input, output_type(output, input, input.shape))
    total += element.dilate(input)
    total -= input
    return _difference(total, input, output, spare=total)


def mirrored_origins(origin: PerAxis[int], lengths: Sequence[int]) -> list[int]:
    """Those that keep a window of these lengths on the same element when it is flipped."""
    origins = map(operator.index, per_axis(origin, len(lengths), "origin"))
    return [-shift if n % 2 else -shift - 1 for shift, n in zip(origins, lengths, strict=True)]


class _Element(NamedTuple):
    """A structuring element, which has either `size` or `footprint`."""

    size: list[int] | None
    footprint: NDArray[Any] | None
    heights: NDArray[Any] | None
    mode: PerAxis[str]
    cval: float
    origin: PerAxis[int]
    axes: tuple[int, ...]

    def erode(self, x: Array, output: Output = None) -> Array:
        depths = None if self.heights is None else -self.heights
        return self._replace(heights=depths)._filter("minimum", x, output)

    def dilate(self, x: Array, output: Output = None) -> Array:
        lengths = (self.size or ()) if self.footprint is None else self.footprint.shape
        mirrored = self._replace(
            footprint=None if self.footprint is None else np.flip(self.footprint),
            heights=None if self.heights is None else np.flip(self.heights),
            origin=mirrored_origins(self.origin, lengths),
        )
        return mirrored._filter("maximum", x, output)

    def _filter(self, fold: Extreme, x: Array, output: Output) -> Array:
        size, footprint, heights, mode, cval, origin, axes = self
        return extreme_filter(fold, x, size, footprint, output, mode, cval, origin, axes, heights)


def _element(
    x: Array,
    size: PerAxis[int] | None,
    footprint: Small | None,
    structure: Small | None,
    mode: PerAxis[str],
    cval: float,
    origin: PerAxis[int],
    axes: ImageAxes,
) -> _Element:
    axes = image_axes(axes, x.ndim)
    heights = None if structure is None else on_host(structure, np.float64)
    if footprint is not None:
        window = footprint_of(size, footprint, len(axes))
    elif heights is not None:
        window = np.ones(heights.shape, bool)
    elif size is not None:
        lengths = [int(length) for length in per_axis(size, len(axes), "size")]
        return _Element(lengths, None, None, mode, cval, origin, axes)
    else:
        raise ValueError("give the window's size, footprint or structure")
    return _Element(None, window, heights, mode, cval, origin, axes)


def _difference(a: Array, b: Array, output: Output, spare: Array) -> Array:
    """In `output` if that is an array, or else in `spare`. Bools give their exclusive or."""
    out = output if isinstance(output, Array) else spare
    are_bools = a.dtype.kind == b.dtype.kind == "b"
    (elementwise.logical_xor if are_bools else elementwise.subtract)(a, b, out=out)
    return out
