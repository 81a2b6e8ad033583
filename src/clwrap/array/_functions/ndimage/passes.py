"""Applying windows to an image, one after another, as separable filters do."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from clwrap.array._algorithms.filters.arithmetic import Fold
from clwrap.array._algorithms.filters.taps import Footprint
from clwrap.array._codegen.images import Mode
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import real_part
from clwrap.array._core.shapes import replaced
from clwrap.array._dispatch.filters import Window, run_filter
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
    target_for,
    window_start,
)


class Pass(NamedTuple):
    window: Window
    mode: Mode


def line(
    fold: Fold, ndim: int, axis: int, length: int, origin: int, weights: bytes | None = None
) -> Window:
    """A window along one axis."""
    return _line(fold, ndim, axis, operator.index(length), operator.index(origin), weights)


@lru_cache(maxsize=256)
def _line(
    fold: Fold, ndim: int, axis: int, length: int, origin: int, weights: bytes | None
) -> Window:
    if length < 1:
        raise RuntimeError(f"a window needs at least 1 element, got {length}")
    check_taps(length)
    starts = replaced((0,) * ndim, axis, window_start(length, origin))
    return Window(fold, Footprint(replaced((1,) * ndim, axis, length), starts), axis, weights)


def box_passes(
    fold: Fold,
    ndim: int,
    size: PerAxis[int],
    origin: PerAxis[int],
    mode: PerAxis[str],
    axes: ImageAxes,
) -> list[Pass]:
    """Those of a box without weights. As in SciPy, a size below 2 leaves its axis alone."""
    chosen = image_axes(axes, ndim)
    sizes, origins = per_axis(size, len(chosen), "size"), per_axis(origin, len(chosen), "origin")
    modes = per_axis(mode, len(chosen), "mode")
    return [
        Pass(line(fold, ndim, axis, int(length), shift), filter_mode(name))
        for axis, length, shift, name in zip(chosen, sizes, origins, modes, strict=True)
        if length > 1
    ]


def filtered(x: Array, passes: Sequence[Pass], output: Output, cval: complex) -> Array:
    """As in SciPy, the result of each pass has the output's dtype."""
    dtype = output_type(output, x, x.shape, is_complex=x.dtype.kind == "c")
    if x.dtype.kind == "c":
        result = target_for(None, dtype, x.shape, x)
        filtered(x.real, passes, result.real, cval.real)
        filtered(x.imag, passes, result.imag, cval.imag)
        return delivered(result, output)
    if isinstance(cval, complex):
        raise ValueError(f"a real image needs a real cval, got {cval}")
    if not passes or not x.size:
        return delivered(x.astype(dtype), output)
    if dtype.kind == "c":
        return delivered(filtered(x, passes, real_part(dtype), cval).astype(dtype), output)
    for count, (window, mode) in enumerate(passes, 1):
        inputs = [each for each in (x, window.weights) if isinstance(each, Array)]
        target = target_for(output if count == len(passes) else None, dtype, x.shape, *inputs)
        run_filter(x, target, window, mode, float(cval))
        x = target
    return delivered(x, output)
