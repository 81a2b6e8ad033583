"""Running a filter: the type that it computes in, its kernel, and its tables."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap._memory.buffer import Buffer
from clwrap.array._algorithms.filters.arithmetic import Arithmetic, Fold
from clwrap.array._algorithms.filters.planner import (
    merged_axes,
    plan_box,
    plan_sliding,
    plan_vectors,
    slide_axis,
)
from clwrap.array._algorithms.filters.taps import (
    Footprint,
    Order,
    lines_along,
    padded_taps,
    single_taps,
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
_MOST_DOUBT = 0.1
_LONGEST_CPU_BOX, _LONGEST_GPU_BOX = 20, 256  # beyond these, the taps cost more than box.cl


class Window(NamedTuple):
    """The elements that a filter combines. Arrays are held as bytes, which a cache can look up."""

    fold: Fold
    footprint: Footprint
    axis: int | None = None
    """Set if it is a whole line along this axis."""
    weights: bytes | Array | None = None
    """For each element of the footprint's shape: doubles, or a contiguous array."""


def run_filter(x: Array, target: Array, window: Window, mode: Mode, cval: float) -> None:
    """Fill a contiguous target, which does not overlap x."""
    stream, cval = x._layout.stream, cval if mode == "constant" else 0
    if x.dtype.kind in "iu" and window.weights is None:
        cval = _clamped(cval, window.fold, x.dtype)
    x, (shape, starts, _) = able_to_hold(x, cval, target.dtype), window.footprint
    arithmetic = _arithmetic(stream, window, x.dtype, target.dtype)
    longest = _LONGEST_CPU_BOX if stream.limits.is_cpu else _LONGEST_GPU_BOX
    if window.axis is not None and window.weights is None and shape[window.axis] > longest:
        x = extended(x, shape, starts, mode, cval)
        run(stream, plan_box, (arithmetic, window.axis), (x, target))
    elif stream.limits.is_cpu:
        _run_vectors(extended(x, shape, starts, mode, cval), target, window, arithmetic)
    else:
        _run_sliding(contiguous(x), target, window, arithmetic, mode, cval)


def _clamped(cval: float, fold: Fold, dtype: DType) -> float:
    """The dtype's limit, for a `cval` beyond it that never wins. Floats would round the image."""
    if fold == "minimum":
        return min(cval, np.iinfo(dtype).max)
    return max(cval, np.iinfo(dtype).min) if fold == "maximum" else cval


def _run_vectors(x: Array, target: Array, window: Window, arithmetic: Arithmetic) -> None:
    stream, layout = x._layout.stream, x._layout
    taps = _table(stream, padded_taps, window.footprint, _order(window, arithmetic), layout.strides)
    weights = _weights(stream, window, arithmetic.computed) or (taps, 0)
    count = taps.nbytes // 16
    plan = stream.plans(prepare, plan_vectors, arithmetic, count, layout, target._layout)
    plan.run_on([x._values, target._values, (*weights, taps)])


def _run_sliding(
    x: Array, target: Array, window: Window, arithmetic: Arithmetic, mode: Mode, cval: float
) -> None:
    stream, computed = x._layout.stream, arithmetic.computed
    shape, box, starts = merged_axes(x.shape, window.footprint.shape, window.footprint.starts)
    footprint, slide = Footprint(box, starts, window.footprint.counted), slide_axis(box)
    lines, row_bytes = _table(stream, lines_along, footprint, slide), 4 * (2 + len(box))
    arguments = [*(_weights(stream, window, computed) or (lines, 0)), math.prod(box[slide + 1 :])]
    arguments += *uniform_type(computed)[1](cval), lines, lines.nbytes // row_bytes, math.prod(box)
    if arithmetic.is_settled:
        assert isinstance(window.weights, bytes)
        taps = _table(stream, single_taps, footprint, _order(window, arithmetic))
        tolerance = _facts(window.weights).error * float(np.finfo(computed).eps)
        arguments += taps, taps.nbytes // row_bytes, _weights(stream, window, FLOAT64)[0], tolerance
    problem = arithmetic, mode, shape, box, x._layout, target._layout
    stream.plans(prepare, plan_sliding, *problem).run_on(
        [x._values, target._values, tuple(arguments)]
    )


def _arithmetic(stream: Stream, window: Window, source: DType, target: DType) -> Arithmetic:
    fold, weights = window.fold, window.weights
    if fold in ("minimum", "maximum"):
        computed = UINT8 if source.kind == "b" else computed_type(source)
        return Arithmetic(fold, computed, weights is not None)
    if isinstance(weights, Array):
        return Arithmetic(fold, weights.dtype, True, skips_zeros=window.axis is None)
    computed, widest = stream.narrowed(real_type(source, target)), stream.narrowed(FLOAT64)
    if target.kind == "f":
        return Arithmetic(fold, computed, weights is not None)
    if weights is None or (source.kind != "f" and _facts(weights).are_whole):
        gain = max(window.footprint.shape) if weights is None else _facts(weights).gain
        is_exact = source.kind != "f" and gain * 256.0**source.itemsize <= _EXACT_IN_FLOAT32
        return Arithmetic(fold, FLOAT32 if is_exact else widest, weights is not None)
    # A CPU's doubles are too fast to avoid, and floats are no help if many sums stay in doubt.
    is_vague = _facts(weights).error * 2.0**-23 * 256.0**source.itemsize > _MOST_DOUBT
    return Arithmetic(
        fold,
        widest if stream.limits.is_cpu or is_vague else computed,
        has_weights=True,
        is_truncated=True,
        pairing=0 if window.axis is None else _facts(weights).symmetry,
        has_doubles=stream.has_doubles,
    )


class _Facts(NamedTuple):
    are_whole: bool
    gain: float
    error: float
    """The most that a sum can err by, in epsilons of its largest element."""
    symmetry: int
    """1 or -1 if the weights after the centre are those before it, times that."""


@lru_cache(maxsize=16)
def _facts(weights: bytes) -> _Facts:
    values = np.frombuffer(weights)
    half, gain = len(values) // 2, float(abs(values).sum())
    signs = (1, -1) if len(values) % 2 else ()
    fitting = (s for s in signs if np.allclose(values[:half], s * values[:half:-1], 0, 2**-52))
    error = gain * (np.count_nonzero(values) / 2 + 2)
    return _Facts(bool((values == np.rint(values)).all()), gain, error, next(fitting, 0))


def _order(window: Window, arithmetic: Arithmetic) -> Order:
    if arithmetic.is_truncated and window.axis is not None:
        return "centre and half" if arithmetic.pairing else "last first"
    return "plain"


def _table(stream: Stream, make: Callable[..., NDArray[Any]], *arguments: object) -> Buffer:
    return table_for(stream.queue.context, Table(make, arguments))


def _weights(stream: Stream, window: Window, dtype: DType) -> Values:
    if isinstance(window.weights, bytes):
        return _table(stream, _converted_weights, window.weights, dtype), 0
    return () if window.weights is None else window.weights._values


def _converted_weights(weights: bytes, dtype: DType) -> NDArray[Any]:
    values = np.frombuffer(weights)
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
