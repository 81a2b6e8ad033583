"""Checking the arguments that SciPy's image functions share. The errors have SciPy's types."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from clwrap._runtime.warn import warn_caller
from clwrap.array._codegen.images import Mode
from clwrap.array._core.array import Array, expect_array, new_array
from clwrap.array._core.dtypes import COMPLEX64, DType, promote
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import axis_indices
from clwrap.array._dispatch.assignment import assign, check_writable, prepare_write
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.overlap import overlap

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

T = TypeVar("T")

Output: TypeAlias = "Array | DTypeLike | None"
Small: TypeAlias = "Array | ArrayLike"
"""Weights, a footprint or a matrix, on the host or on the device."""
PerAxis: TypeAlias = T | Sequence[T]
ImageAxes: TypeAlias = int | Sequence[int] | None

MOST_TAPS = 1 << 26  # a window of more elements is surely a mistake

_MODES: dict[str, Mode] = {
    "reflect": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
    "wrap": "wrap",
    "constant": "constant",
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
    "grid-constant": "constant",
}


def check_real(x: Array) -> None:
    if x.dtype.kind == "c":
        raise TypeError(f"this function takes real numbers, got {x.dtype}")


def on_host(values: Small, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A small parameter that a plan depends on. For one on the device, this waits."""
    array = np.asarray(read(values) if isinstance(values, Array) else values)
    if array.dtype.kind == "c" and dtype is not None:
        raise TypeError(f"this parameter takes real numbers, got {array.dtype}")
    return np.asarray(array, dtype)


def filter_mode(mode: object) -> Mode:
    if not isinstance(mode, str) or mode not in _MODES:
        raise RuntimeError(f"mode must be one of {', '.join(_MODES)}, got {mode!r}")
    return _MODES[mode]


def per_axis(value: Any, count: int, name: str) -> list[Any]:
    """One value for each of `count` axes, from one for all or a sequence."""
    if isinstance(value, Array):
        value = read(value)
    if isinstance(value, str | int | float) or not np.iterable(value):
        return [value] * count
    values = list(value)
    if len(values) != count:
        raise RuntimeError(f"{name} needs one value, or {count} for the axes, got {len(values)}")
    return values


def image_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    """The axes in the order given, or all."""
    if axes is None:
        return tuple(range(ndim))
    return axis_indices(tuple(axes) if np.iterable(axes) else axes, ndim)


def check_taps(count: float) -> None:
    if count > MOST_TAPS:
        raise ValueError(f"a window has at most {MOST_TAPS:,} elements, got {count:,}")


def window_start(length: int, origin: int) -> int:
    """How many of a window's elements lie before the one that it is computed for."""
    before = length // 2 + operator.index(origin)
    if not 0 <= before < length:
        raise ValueError(
            f"origin must be from {-(length // 2)} to {(length - 1) // 2} for a window of "
            f"{length}, got {origin}"
        )
    return before


def window_on_axes(
    shape: Shape, origin: PerAxis[int], axes: Sequence[int], ndim: int
) -> tuple[Shape, Shape]:
    """A window's shape and `window_start` for each of the image's axes.

    As in SciPy, its axes go to the chosen ones in ascending order, and origins in the order given
    unless all axes are chosen.
    """
    origins = tuple(map(operator.index, per_axis(origin, len(axes), "origin")))
    return _window_on_axes(shape, origins, tuple(axes), ndim)


@lru_cache(maxsize=256)
def _window_on_axes(shape: Shape, given: Shape, axes: Shape, ndim: int) -> tuple[Shape, Shape]:
    if len(shape) != len(axes) or 0 in shape:
        raise RuntimeError(f"the window needs {len(axes)} axes, none empty, got shape {shape}")
    lengths = dict(zip(sorted(axes), shape, strict=True))
    order = sorted(axes) if len(axes) == ndim else axes
    origins = dict(zip(order, given, strict=True))
    full = tuple(lengths.get(axis, 1) for axis in range(ndim))
    return full, tuple(window_start(full[axis], origins.get(axis, 0)) for axis in range(ndim))


def footprint_of(size: PerAxis[int] | None, footprint: Small | None, count: int) -> NDArray[Any]:
    """The bools that `size` or `footprint` stand for, on `count` axes."""
    if footprint is not None:
        if size is not None:
            warn_caller("ignoring size because footprint is set", UserWarning)
        return on_host(footprint, bool)
    if size is None:
        raise RuntimeError("give the window's size or its footprint")
    shape = [operator.index(length) for length in per_axis(size, count, "size")]
    check_taps(math.prod(shape))
    return np.ones(shape, bool)


def output_type(output: Output, x: Array, shape: Shape, *, is_complex: bool = False) -> DType:
    """Check `output`, and give the result's dtype. That is x's by default."""
    stream = x._layout.stream
    if isinstance(output, np.ndarray):
        expect_array(output, "output=")
    if isinstance(output, Array):
        stream.check_owns(output._layout)
        check_writable(output)
        if output.shape != shape:
            raise RuntimeError(f"output must have shape {shape}, got {output.shape}")
        dtype = output.dtype
    else:
        dtype = x.dtype if output is None else stream.dtype(output)
    if not is_complex or dtype.kind == "c":
        return dtype
    if isinstance(output, Array | str):
        raise RuntimeError(f"output must have complex dtype, got {dtype}")
    if output is not None:
        warn_caller("promoting specified output dtype to complex", UserWarning)
    return stream.narrowed(promote([dtype, COMPLEX64]))


def target_for(output: Output, dtype: DType, shape: Shape, *inputs: Array) -> Array:
    """A contiguous array for a kernel to fill: `output` if it can be, or else a new one."""
    layout = inputs[0]._layout.stream.layout(dtype, shape)
    if not isinstance(output, Array) or output._layout is not layout:
        return new_array(layout)
    if any(overlap(each, output) for each in inputs):
        return new_array(layout)
    prepare_write(output)
    return output


def delivered(result: Array, output: Output) -> Array:
    """What the function returns: `output` with the result in it, if it is an array."""
    if not isinstance(output, Array):
        return result
    if result is not output:
        assign(output, result)
    return output
