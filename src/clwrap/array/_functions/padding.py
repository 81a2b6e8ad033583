"""Borders around an array."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.differences import difference, is_too_fine
from clwrap.array._dispatch.padding import MODES, MOST_AXES, Widths, padded
from clwrap.array._dispatch.reshaping import part
from clwrap.array._dispatch.uploads import first_array
from clwrap.array._functions import reductions
from clwrap.array._functions.creation import full_like
from clwrap.array._functions.elementwise import rint
from clwrap.array._functions.files import asnumpy
from clwrap.array._functions.joining import concatenate
from clwrap.array._functions.moments import mean
from clwrap.array._functions.quantiles import median
from clwrap.array._functions.ranges import linspace
from clwrap.array._functions.views import flip, squeeze

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["pad"]

_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": reductions.max,
    "mean": mean,
    "median": median,
    "minimum": reductions.min,
}
_MODES = (*MODES, *_STATISTICS, "linear_ramp", "empty")
_MODES_OF_KEYWORDS = {
    "constant_values": ("constant",),
    "end_values": ("linear_ramp",),
    "stat_length": tuple(_STATISTICS),
    "reflect_type": ("reflect", "symmetric"),
}


def _pairs(given: Any, ndim: int) -> list[list[Any]]:
    """A value before and one after each axis, as Python's numbers."""
    if type(given) in (int, float):
        return [[given, given]] * ndim
    values = np.array(given, object) if first_array(given) is None else asnumpy(given)
    pairs: list[list[Any]] = np.broadcast_to(values, (ndim, 2)).tolist()
    return pairs


def _border(x: Array, axis: int, count: int, mode: str, option: Any) -> Array:
    """What goes before an axis. `option` is the end of a ramp, or the length of a statistic."""
    if mode == "linear_ramp":
        edge = squeeze(part(x, axis, 0, 1), axis)
        return linspace(option, edge, count, endpoint=False, dtype=x.dtype, axis=axis)
    length = x.shape[axis] if option is None else min(operator.index(option), x.shape[axis])
    if length < 1:
        raise ValueError(f"stat_length must be positive, got {option}")
    lines = part(x, axis, 0, length)
    if is_too_fine(x) and mode in ("mean", "median"):
        origin = reductions.min(lines, axis, keepdims=True) // 2 * 2  # so ties round the same way
        offset = _STATISTICS[mode](difference(lines, origin), axis, keepdims=True)
        value = origin + rint(offset).astype(x.dtype)
    else:
        value = _STATISTICS[mode](lines, axis, keepdims=True)
        value = rint(value) if value.dtype != x.dtype and x.dtype.kind in "iu" else value
    return full_like(x, value, shape=replaced(x.shape, axis, count))


def _bordered(x: Array, mode: str, widths: Widths, options: list[list[Any]]) -> Array:
    for axis, before, after in widths:
        first = _border(x, axis, before, mode, options[axis][0])
        last = _border(flip(x, axis), axis, after, mode, options[axis][1])
        x = concatenate([first, x, flip(last, axis)], axis)
    return x


def _copied(x: Array, mode: str, widths: Widths, constants: list[list[Any]]) -> Array:
    for first in range(0, len(widths), MOST_AXES):
        batch = widths[first : first + MOST_AXES]
        values = [v for axis, _, _ in batch for v in constants[axis]] if mode == "constant" else []
        x = padded(x, mode, batch, values)
    return x


def _widths(pad_width: Any, ndim: int) -> Widths:
    """Without the axes that get nothing."""
    counts = _pairs(0 if isinstance(pad_width, dict) else pad_width, ndim)
    for axis, pair in pad_width.items() if isinstance(pad_width, dict) else ():
        (counts[axis_index(axis, ndim)],) = _pairs(pair, 1)
    widths = [(axis, operator.index(x), operator.index(y)) for axis, (x, y) in enumerate(counts)]
    if any(min(each) < 0 for each in widths):
        raise ValueError(f"pad_width cannot be negative, got {pad_width!r}")
    return tuple(each for each in widths if each[1] or each[2])


@array_function
def pad(
    array: Array,
    pad_width: ArrayLike | dict[int, int | tuple[int, int]],
    mode: str = "constant",
    *,
    constant_values: ArrayLike | Array | None = None,
    end_values: ArrayLike | Array | None = None,
    stat_length: ArrayLike | Array | None = None,
    reflect_type: str | None = None,
) -> Array:
    """A copy with more elements before and after each axis.

    Does not wait, except for the `"linear_ramp"` of a vector, and to read an option that is on the
    device. Unlike NumPy's, it has no odd reflections, and `mode` cannot be a function.

    Args:
        array: What to pad.
        pad_width: A count, a pair of counts, a pair for each axis, or a dict of them by axis.
        mode: `"constant"`; `"edge"`, which repeats the last element; `"reflect"`, which mirrors
            around it; `"symmetric"`, which mirrors with it; `"wrap"`; `"linear_ramp"`; `"empty"`;
            or each line's `"maximum"`, `"mean"`, `"median"` or `"minimum"`.
        constant_values: The constants: one, a pair, or a pair for each axis. By default 0.
        end_values: In the same way, where the ramps end. By default 0.
        stat_length: In the same way, how many elements a statistic is of. By default all.
        reflect_type: Only `"even"` is supported.

    Examples:
        >>> xp.pad([1, 2, 3], (1, 2))
        Array([0, 1, 2, 3, 0, 0], dtype=int64)
        >>> xp.pad([1, 2, 3], 2, mode="reflect")
        Array([3, 2, 1, 2, 3, 2, 1], dtype=int64)
    """
    if mode not in _MODES:
        raise ValueError(f"pad supports the modes {', '.join(_MODES)}, got {mode!r}")
    option: Any = None if mode in _STATISTICS else 0
    keywords = (constant_values, end_values, stat_length, reflect_type)
    for (name, modes), value in zip(_MODES_OF_KEYWORDS.items(), keywords, strict=True):
        if value is not None:
            if mode not in modes:
                raise ValueError(f"{name} is for the mode {' or '.join(modes)}, got {mode!r}")
            option = value
    if reflect_type not in (None, "even"):
        raise ValueError(f"pad does not support reflect_type={reflect_type!r}")
    mode, widths = "constant" if mode == "empty" else mode, _widths(pad_width, array.ndim)
    for axis, _, _ in widths:
        if not array.shape[axis] and mode != "constant":
            raise ValueError(f"axis {axis} is empty, so only constants can pad it")
    extend = _copied if mode in MODES else _bordered
    result = extend(array, mode, widths, _pairs(option, array.ndim))
    return result if widths else array.copy()
