"""Evenly spaced numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.array import Array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import (
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT64,
    UINT64,
    DType,
    is_number,
    real_part,
)
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.arguments import device_of
from clwrap.array._dispatch.differences import difference
from clwrap.array._dispatch.function import conversion, typed
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.pending import positions
from clwrap.array._dispatch.promotion import check_keeps_imaginary_part
from clwrap.array._functions.choosing import where
from clwrap.array._functions.complex_parts import from_parts
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.data_types import result_type
from clwrap.array._functions.elementwise import floor, power
from clwrap.array._functions.views import broadcast_arrays, moveaxis, ndim

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["arange", "linspace", "logspace"]


def _python_number(value: Any) -> Any:
    number = value.item() if isinstance(value, Array | np.ndarray | np.generic) else value
    if not is_number(number):
        raise TypeError(f"a range is made of numbers, got {value!r}")
    return number


def arange(
    start: float | None = None,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A vector of the numbers from `start` up to `stop`, without it, `step` apart.

    A single argument is `stop`, and the range then starts at 0. By default, integers give int64,
    and floats float64, or float32 on a device without doubles. Where rounding could change how many
    floats there are, use `linspace`. Does not wait, unless an argument is a 0-d array.

    Examples:
        >>> xp.arange(3)
        Array([0, 1, 2], dtype=int64)
        >>> xp.arange(10, 0, -3)
        Array([10,  7,  4,  1], dtype=int64)
    """
    if stop is None:
        start, stop = 0, start
    given = (0 if start is None else start, stop, 1 if step is None else step)
    first, end, step = numbers = [_python_number(each) for each in given]
    if not all(abs(each) < math.inf for each in (first, end)) or step != step:
        raise ValueError(f"a range needs finite ends and a step, got {first}, {end} and {step}")
    if step == 0:
        raise ValueError("step must not be 0")
    is_integral = all(isinstance(each, int) for each in numbers)
    count = max(-((first - end) // step) if is_integral else math.ceil((end - first) / step), 0)
    if abs(step) == math.inf:
        count, step = int((end - first) * step > 0), 1
    stream = stream_for(device or device_of(given))
    dtype = stream.dtype(dtype, INT64 if is_integral else FLOAT64)
    if dtype.kind == "b" and count > 2:
        raise TypeError(f"a range of bools has at most 2 elements, got {count}")
    if dtype.kind in "fc":
        return _range_of_floats(stream, count, first, step, dtype)
    return _range_of_integers(stream, count, int(first), int(first + step) - int(first), dtype)


@fuse
def _range_of_floats(stream: Stream, count: int, first: float, step: float, dtype: DType) -> Array:
    return _rounded(_ramp(stream, count, first, step), dtype)


def _range_of_integers(stream: Stream, count: int, first: int, step: int, dtype: DType) -> Array:
    ends = sorted([first, first + (count - 1) * step]) if count else []
    for each in ends:
        Uniform(dtype, each)  # raises if it is out of range
    ramp = typed("ramp", "a * b + c", (UINT64,) * 3, UINT64)
    x = conversion(dtype).run(ramp.defer(positions(stream, (count,)), step % 2**64, first % 2**64))
    return x._with_bounds(*ends) if ends and dtype.kind != "b" else x


def _ramp(
    stream: Stream, count: int, start: float, step: float, last: float | None = None
) -> Array:
    """Deferred doubles, or the bits of emulated ones. Neither end is moved by the arithmetic."""
    index = positions(stream, (count,))
    held: Callable[[float], float]
    if stream.has_doubles:
        dtype, held, code = FLOAT64, float, "OF(ramp)(a, b, c)"
    else:
        dtype, held = UINT64, soft_doubles.bits_of
        code = "clwrap_soft_add(clwrap_soft_multiply(clwrap_soft_of_ulong(a), b), c)"
    x = typed("ramp", code, (dtype,) * 3, dtype).defer(index, held(step), held(start))
    if last is not None:
        x = where(index == count - 1, held(last), x)
    return where(index == 0, held(start), x)


def _rounded(ramp: Array, dtype: DType) -> Array:
    """A ramp in its final dtype. Integers are rounded down."""
    if ramp.dtype == FLOAT64:
        ramp = floor(ramp) if dtype.kind in "iu" else ramp
    elif dtype.kind in "iu":
        ramp = typed("floor_of_soft", "clwrap_soft_floor(a)", (UINT64,), UINT64).defer(ramp)
    else:
        ramp = typed("float_of_soft", "clwrap_soft_to_float(a)", (UINT64,), FLOAT32).defer(ramp)
    return conversion(dtype).run(ramp)


def _between_numbers(
    stream: Stream, start: complex, stop: complex, count: int, endpoint: bool, dtype: DType
) -> Array:
    def line(first: float, last: float, dtype: DType) -> Array:
        step = (last - first) / max(count - endpoint, 1)
        return _rounded(_ramp(stream, count, first, step, last if endpoint else None), dtype)

    if not isinstance(start + stop, complex):
        return line(float(start.real), float(stop.real), dtype)
    both = stream.narrowed(COMPLEX128)
    part = real_part(both)
    x = from_parts(line(start.real, stop.real, part), line(start.imag, stop.imag, part), both)
    return conversion(dtype).run(x)


def _between_arrays(start: Array, stop: Array, count: int, endpoint: bool, dtype: DType) -> Array:
    """The ends are floats, or integers that the device's floats would round."""
    index = arange(count, device=start.device).reshape(count, *[1] * start.ndim)
    step = difference(stop, start) / max(count - endpoint, 1)
    offsets = index.astype(step.dtype) * step
    x = start + (offsets if start.dtype.kind in "fc" else floor(offsets).astype(start.dtype))
    if endpoint and count > 1:
        x = where(index == count - 1, stop, x)
    return (floor(x) if dtype.kind in "iu" else x).astype(dtype)


@overload
def linspace(
    start: ArrayLike | Array,
    stop: ArrayLike | Array,
    num: int = ...,
    endpoint: bool = ...,
    retstep: Literal[False] = ...,
    dtype: DTypeLike | None = ...,
    axis: int = ...,
    *,
    device: DeviceLike | None = ...,
) -> Array: ...
@overload
def linspace(
    start: ArrayLike | Array,
    stop: ArrayLike | Array,
    num: int = ...,
    endpoint: bool = ...,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = ...,
    axis: int = ...,
    device: DeviceLike | None = ...,
) -> tuple[Array, Any]: ...
@fuse
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`.

    The ends are numbers, or arrays that broadcast. Does not wait, unless an end is a 0-d array and
    neither has axes.

    Args:
        endpoint: Whether `stop` is the last number, or comes one step after it.
        retstep: Return a pair of the numbers and their step.
        dtype: By default float64, or float32 on a device without doubles, unless the ends are
            complex or have a float dtype. Integers are rounded down.
        axis: Where the new axis goes among those of the ends.

    Examples:
        >>> xp.linspace(0, 1, 5, dtype=xp.float32)
        Array([0.  , 0.25, 0.5 , 0.75, 1.  ], dtype=float32)
    """
    (count,), endpoint = as_shape(num), bool(endpoint)
    stream = stream_for(device or device_of([start, stop]))
    has_axes = ndim(start) or ndim(stop)
    if has_axes:
        start, stop = (
            x if is_number(x) else asarray(x, device=stream.queue) for x in (start, stop)
        )
    own = stream.narrowed(result_type(start, stop, 1.0))
    wanted = stream.dtype(dtype, own)
    check_keeps_imaginary_part(own, wanted)
    if has_axes:
        common = result_type(start, stop)
        is_exact = wanted.kind in "iu" and soft_doubles.are_needed(stream, [common, float], 4)
        ends = [asarray(x, INT64 if is_exact else own, device=stream.queue) for x in (start, stop)]
        start, stop = broadcast_arrays(*ends)
        x = _between_arrays(start, stop, count, endpoint, wanted)
    else:
        start, stop = _python_number(start), _python_number(stop)
        x = _between_numbers(stream, start, stop, count, endpoint, wanted)
    x = moveaxis(x, 0, axis) if axis else x
    if not retstep:
        return x
    step = (stop - start) / (count - endpoint) if count > endpoint else math.nan
    return x, step if isinstance(step, Array) or count <= endpoint else np.asarray(step)[()]


@fuse
def logspace(
    start: ArrayLike | Array,
    stop: ArrayLike | Array,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """`num` numbers from `base ** start` to `base ** stop`, with one ratio between neighbours.

    Their exponents are those that `linspace` gives for the same arguments, so this does not wait
    either, unless an end is a 0-d array. Unlike NumPy's, it takes no `base` with axes.

    Examples:
        >>> print(xp.logspace(0, 3, 4, base=2, dtype=xp.float32).round(3))
        [1. 2. 4. 8.]
    """
    if ndim(base):
        raise ValueError("logspace supports only a number as its base")
    device = device_of([start, stop, base])
    x = power(base, linspace(start, stop, num, endpoint, axis=axis, device=device))
    return x if dtype is None else x.astype(dtype)
