"""Running a filter: the type that it computes in, its kernel, and its tables."""

from __future__ import annotations

import math
import sys
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.filters.arithmetic import Arithmetic, Fold
from clwrap.array._algorithms.filters.planner import (
    offset_type,
    plan_box,
    plan_neighbourhood,
    plan_separable,
)
from clwrap.array._codegen.images import Mode, real_type
from clwrap.array._codegen.operands import uniform_type
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT32, FLOAT64, UINT8, DType, computed_type
from clwrap.array._core.layout import Shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.call import Values
from clwrap.array._dispatch.function import contiguous, converted
from clwrap.array._dispatch.padding import MOST_AXES, padded
from clwrap.array._planning.caches import table_for
from clwrap.array._planning.executable import prepare, run
from clwrap.array._planning.plan import Table

_PAD_MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}
_EXACT_IN_FLOAT32 = 2**24
_LONGEST_CPU_BOX, _LONGEST_GPU_BOX = 20, 128  # beyond these, the taps cost more than box.cl

_Order = Literal["plain", "last first", "centre and half"]
"""That in which taps are added. The last two are SciPy's for a line, and for a symmetric one."""


class Window(NamedTuple):
    """The elements that a filter combines. Arrays are held as bytes, which a cache can look up."""

    fold: Fold
    shape: Shape
    starts: Shape
    """On each axis, how many elements lie before the one that is computed."""
    axis: int | None = None
    """Set if it is a whole line along this axis."""
    footprint: bytes | None = None
    """Bools that say which elements of the shape count, unless all do."""
    weights: bytes | Array | None = None
    """A double for each element that counts, or a contiguous array for the whole shape."""


def run_filter(x: Array, target: Array, window: Window, mode: Mode, cval: float) -> None:
    """Fill a contiguous target, which does not overlap x."""
    if not x.size:
        return
    stream, cval = x._layout.stream, cval if mode == "constant" else 0
    x = able_to_hold(x, cval, target.dtype)
    arithmetic = _arithmetic(stream, window, x.dtype, target.dtype)
    longest = _LONGEST_CPU_BOX if stream.limits.is_cpu else _LONGEST_GPU_BOX
    if window.axis is not None and window.weights is None and max(window.shape) > longest:
        x = extended(x, window.shape, window.starts, mode, cval)
        return run(stream, plan_box, (arithmetic, window.axis), (x, target))
    weights = _weights(stream, window, arithmetic, arithmetic.computed) or target._values
    if window.axis is None or arithmetic.is_truncated or stream.limits.is_cpu:
        x = extended(x, window.shape, window.starts, mode, cval)
        return _run_neighbourhood(x, target, window, arithmetic, weights)
    x, fill = contiguous(x), uniform_type(arithmetic.computed)[1](cval)
    line = window.axis, window.shape[window.axis], window.starts[window.axis]
    plan = stream.plans(prepare, plan_separable, arithmetic, mode, *line, x._layout, target._layout)
    plan.run_on([x._values, target._values, weights, fill])


def _run_neighbourhood(
    x: Array, target: Array, window: Window, arithmetic: Arithmetic, weights: Values
) -> None:
    stream, layout = x._layout.stream, x._layout
    recipe = window.shape, window.footprint, _order(window, arithmetic)
    table = Table(_offsets, (*recipe, layout.strides, offset_type(layout)))
    offsets = table_for(stream.queue.context, table)
    taps = offsets.nbytes // offset_type(layout).itemsize
    doubles = _weights(stream, window, arithmetic, FLOAT64) if arithmetic.is_settled else weights
    plan = stream.plans(prepare, plan_neighbourhood, arithmetic, taps, layout, target._layout)
    plan.run_on([x._values, target._values, (offsets, 0), weights, doubles])


def _arithmetic(stream: Stream, window: Window, source: DType, target: DType) -> Arithmetic:
    fold, weights = window.fold, window.weights
    if fold in ("minimum", "maximum"):
        computed = UINT8 if source.kind == "b" else computed_type(source)
        return Arithmetic(fold, computed, weights is not None)
    computed = stream.narrowed(real_type(source, target))
    if isinstance(weights, Array):
        return Arithmetic(fold, computed_type(weights.dtype), True, skips_zeros=window.axis is None)
    if target.kind in "fc":
        return Arithmetic(fold, computed, weights is not None)
    factors = np.array([math.prod(window.shape)]) if weights is None else np.frombuffer(weights)
    if source.kind != "f" and (factors == np.rint(factors)).all():
        is_exact = np.abs(factors).sum() * 256.0**source.itemsize <= _EXACT_IN_FLOAT32
        computed = FLOAT32 if is_exact else stream.narrowed(FLOAT64)
        return Arithmetic(fold, computed, weights is not None)
    if weights is None or stream.limits.is_cpu:  # a CPU's doubles are too fast to avoid
        computed = stream.narrowed(FLOAT64)
    if weights is None:
        return Arithmetic(fold, computed)
    pairing = 0 if window.axis is None else _symmetry(factors)
    is_settled = stream.has_doubles and computed == FLOAT32
    return Arithmetic(
        fold, computed, True, is_truncated=True, pairing=pairing, is_settled=is_settled
    )


def _symmetry(weights: NDArray[Any]) -> int:
    """1 or -1 if the weights after the centre are those before it, times that."""
    half = len(weights) // 2
    for sign in (1, -1) if len(weights) % 2 else ():
        if (abs(weights[:half] - sign * weights[:half:-1]) <= sys.float_info.epsilon).all():
            return sign
    return 0


def _order(window: Window, arithmetic: Arithmetic) -> _Order:
    if arithmetic.is_truncated and window.axis is not None:
        return "centre and half" if arithmetic.pairing else "last first"
    return "plain"


def _in_order(values: NDArray[Any], order: _Order) -> NDArray[Any]:
    if order == "centre and half":
        values = values[: len(values) // 2 + 1]
    return values if order == "plain" else np.roll(values, 1)


def _offsets(
    shape: Shape, footprint: bytes | None, order: _Order, strides: Shape, dtype: DType
) -> NDArray[Any]:
    counted = np.ones(shape, bool) if footprint is None else np.frombuffer(footprint, bool)
    return _in_order(np.argwhere(counted.reshape(shape)) @ np.array(strides), order).astype(dtype)


def _weights(stream: Stream, window: Window, arithmetic: Arithmetic, dtype: DType) -> Values:
    if not isinstance(window.weights, bytes):
        return () if window.weights is None else window.weights._values
    table = Table(_converted_weights, (window.weights, _order(window, arithmetic), dtype))
    return table_for(stream.queue.context, table), 0


def _converted_weights(weights: bytes, order: _Order, dtype: DType) -> NDArray[Any]:
    values = _in_order(np.frombuffer(weights), order)
    # A negative height wraps around an unsigned type.
    return values.astype(dtype) if dtype.kind == "f" else values.astype(np.int64).astype(dtype)


def able_to_hold(x: Array, cval: float, target: DType) -> Array:
    """x, or if its dtype lacks `cval`, a copy in floats that are wide enough for the target."""
    if cval == 0 or (x.dtype == FLOAT32 and target != FLOAT64):
        return x
    if x.dtype.kind in "iu" and float(cval).is_integer():
        limits = np.iinfo(x.dtype)
        if limits.min <= cval <= limits.max:
            return x
    if x.dtype.kind == "b" and cval == 1:
        return x
    wide = real_type(x.dtype, target) if target.kind == "f" else FLOAT64
    return converted(x, x._layout.stream.narrowed(wide))


def extended(x: Array, shape: Shape, starts: Shape, mode: Mode, cval: float) -> Array:
    """A contiguous copy of x with the margins that a window reads. x's dtype must hold `cval`."""
    widths = [
        (axis, before, length - 1 - before)
        for axis, (length, before) in enumerate(zip(shape, starts, strict=True))
        if length > 1
    ]
    for first in range(0, len(widths), MOST_AXES):
        some = tuple(widths[first : first + MOST_AXES])
        values = [cval] * 2 * len(some) if mode == "constant" else []
        x = padded(x, _PAD_MODES.get(mode, mode), some, values)
    return contiguous(x)
