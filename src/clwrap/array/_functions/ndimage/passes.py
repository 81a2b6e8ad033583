"""Applying windows to an image, one after another, as separable filters do."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from clwrap.array._algorithms.filters.planner import Fold
from clwrap.array._codegen.images import Mode, real_type
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT64, UINT8, DType
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.shapes import replaced
from clwrap.array._dispatch.filters import Window, able_to_hold, extended, run_filter
from clwrap.array._dispatch.function import converted
from clwrap.array._dispatch.reshaping import part
from clwrap.array._functions import elementwise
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
from clwrap.array._functions.views import flip, reshape

_LONGEST_DIRECT_BOX = 200  # beyond this, two scans cost less than the taps


class Pass(NamedTuple):
    window: Window
    mode: Mode


@lru_cache(maxsize=256)
def line(
    fold: Fold, ndim: int, axis: int, length: int, origin: int, weights: bytes | None = None
) -> Window:
    """A window along one axis."""
    if length < 1:
        raise RuntimeError(f"a window needs at least 1 element, got {length}")
    check_taps(length)
    starts = replaced((0,) * ndim, axis, window_start(length, origin))
    return Window(fold, replaced((1,) * ndim, axis, length), starts, axis, weights=weights)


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
        Pass(line(fold, ndim, axis, int(length), operator.index(shift)), filter_mode(name))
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
    for count, (window, mode) in enumerate(passes, 1):
        if _is_long_box(window):
            x, window = _long_box(x, window, mode, float(cval), dtype), _only_element(x.ndim)
        target = target_for(output if count == len(passes) else None, dtype, x.shape, x)
        run_filter(x, target, window, mode, float(cval))
        x = target
    return delivered(x, output)


def _is_long_box(window: Window) -> bool:
    is_box = window.axis is not None and window.weights is None
    return is_box and max(window.shape) > _LONGEST_DIRECT_BOX


def _only_element(ndim: int) -> Window:
    """Its filter just converts to the target's dtype, as SciPy does."""
    return line("maximum", ndim, 0, 1, 0)


def _long_box(x: Array, window: Window, mode: Mode, cval: float, target: DType) -> Array:
    """Van Herk's method, whose cost does not grow with the window.

    Cut the line into blocks of the window's length less one. Each window is then the end of one
    block and the start of the next, which scans in the two directions give.
    """
    assert window.axis is not None
    axis, length, block = window.axis, x.shape[window.axis], max(window.shape) - 1
    x = able_to_hold(x, cval if mode == "constant" else 0, target)
    dtype = UINT8 if x.dtype.kind == "b" else x.dtype
    if window.fold == "mean":
        is_whole = x.dtype.kind != "f" or target.kind != "f"
        dtype = x._layout.stream.narrowed(FLOAT64 if is_whole else real_type(x.dtype, target))
    blocks = ceil_divide(length, block) + 1
    margins = replaced(window.shape, axis, blocks * block - length + 1)
    x = converted(extended(x, margins, window.starts, mode, cval), dtype)
    split = reshape(x, replaced(x.shape, axis, blocks, block))
    fold = {"mean": elementwise.add, "minimum": elementwise.fmin, "maximum": elementwise.fmax}[
        window.fold
    ]
    starts = reshape(fold.accumulate(split, axis + 1, dtype), x.shape)
    ends = reshape(flip(fold.accumulate(flip(split, axis + 1), axis + 1, dtype), axis + 1), x.shape)
    total: Array = fold(part(ends, axis, 0, length), part(starts, axis, block, block + length))
    return total / (block + 1) if window.fold == "mean" else total
