"""Borders around an array."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.padding import MODES, MOST_AXES, padded

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["pad"]


def _pairs(given: Any, ndim: int) -> list[list[Any]]:
    """A value before and one after each axis, as Python's numbers."""
    if type(given) in (int, float):
        return [[given, given]] * ndim
    values = given.read() if isinstance(given, Array) else np.array(given, object)
    pairs: list[list[Any]] = np.broadcast_to(values, (ndim, 2)).tolist()
    return pairs


@array_function
def pad(
    array: Array,
    pad_width: ArrayLike | dict[int, int | tuple[int, int]],
    mode: str = "constant",
    *,
    constant_values: ArrayLike | Array | None = None,
    reflect_type: str | None = None,
) -> Array:
    """A copy with more elements before and after each axis.

    Args:
        array: What to pad.
        pad_width: A count, a pair of counts, a pair for each axis, or a dict of them by axis.
        mode: `"constant"`; `"edge"`, which repeats the last element; `"reflect"`, which mirrors
            around it; `"symmetric"`, which mirrors with it; or `"wrap"`.
        constant_values: As `pad_width`, the constants. By default 0.
        reflect_type: Only `"even"` is supported.
    """
    if mode not in MODES:
        raise ValueError(f"pad supports the modes {', '.join(MODES)}, got {mode!r}")
    if constant_values is not None and mode != "constant":
        raise ValueError(f'constant_values needs mode="constant", got {mode!r}')
    if reflect_type is not None and (
        reflect_type != "even" or mode not in ("reflect", "symmetric")
    ):
        raise ValueError(f"pad does not support reflect_type={reflect_type!r} with mode {mode!r}")
    counts = _pairs(0 if isinstance(pad_width, dict) else pad_width, array.ndim)
    for axis, pair in pad_width.items() if isinstance(pad_width, dict) else ():
        (counts[axis_index(axis, array.ndim)],) = _pairs(pair, 1)
    widths = [(axis, operator.index(x), operator.index(y)) for axis, (x, y) in enumerate(counts)]
    widths = [each for each in widths if each[1] or each[2]]
    for axis, before, after in widths:
        if before < 0 or after < 0:
            raise ValueError(f"pad_width cannot be negative, got {pad_width!r}")
        if not array.shape[axis] and mode != "constant":
            raise ValueError(f"axis {axis} is empty, so only constants can pad it")
    constants = _pairs(0 if constant_values is None else constant_values, array.ndim)
    result = array
    for first in range(0, len(widths), MOST_AXES):
        batch = tuple(widths[first : first + MOST_AXES])
        values = [x for axis, _, _ in batch for x in constants[axis]] if mode == "constant" else []
        result = padded(result, mode, batch, values)
    return result if widths else array.copy()
