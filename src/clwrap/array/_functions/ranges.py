"""Evenly spaced numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import (
    COMPLEX128,
    FLOAT64,
    INT64,
    UINT64,
    DType,
)
from clwrap.array._core.stream import Stream
from clwrap.array._evaluation.function import conversion, is_number, typed
from clwrap.array._evaluation.fusion import fuse
from clwrap.array._evaluation.pending import positions
from clwrap.array._functions.creation import full
from clwrap.array._functions.data_types import astype
from clwrap.array._functions.elementwise import floor, where
from clwrap.array._generators.operation import Scalar

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["arange", "linspace"]


def _python_number(value: Any) -> Any:
    number = value.item() if isinstance(value, Array | np.ndarray | np.generic) else value
    if not is_number(number):
        raise TypeError(f"a range is made of numbers, got {value!r}")
    return number


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """The numbers from `start` up to `stop`, without it. A single argument is `stop`."""
    given = (0, start, step) if stop is None else (start, stop, step)
    first, end, step = numbers = [_python_number(each) for each in given]
    if step == 0:
        raise ValueError("step must not be 0")
    is_integral = all(isinstance(each, int) for each in numbers)
    count = max(-((first - end) // step) if is_integral else math.ceil((end - first) / step), 0)
    stream = stream_for(device)
    dtype = stream.dtype(dtype, INT64 if is_integral else FLOAT64)
    if dtype.kind in "fc":
        return conversion(dtype).run(_ramp(stream, count, first, step, FLOAT64))
    first, step = int(first), int(first + step) - int(first)
    for each in (first, first + (count - 1) * step) if count else ():
        Scalar(dtype, each)  # raises if it is out of range
    ramp = typed("ramp", "a * b + c", (UINT64,) * 3, UINT64)
    return conversion(dtype).run(
        ramp.defer(positions(stream, (count,)), step % 2**64, first % 2**64)
    )


def _ramp(stream: Stream, count: int, start: complex, step: complex, widest: DType) -> Array:
    dtype = stream.narrowed(widest)
    ramp = typed("ramp", "OF(ramp)(a, b, c)", (dtype,) * 3, dtype)
    return ramp.defer(positions(stream, (count,)), step, start)


@fuse
def linspace(
    start: complex,
    stop: complex,
    /,
    num: int = 50,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced numbers. With `endpoint`, the last is `stop`."""
    start, stop, (count,) = _python_number(start), _python_number(stop), as_shape(num)
    stream = stream_for(device)
    widest = COMPLEX128 if isinstance(start + stop, complex) else FLOAT64
    dtype = stream.dtype(dtype, widest)
    x = _ramp(stream, count, start, (stop - start) / max(count - bool(endpoint), 1), widest)
    if count > 1:  # so that rounding, or an infinite step, moves neither end
        index = positions(stream, (count,))
        x = where(index == 0, start, where(index == count - 1, stop, x) if endpoint else x)
    elif count:
        x = full(1, start, dtype=x.dtype, device=stream.queue)
    return astype(floor(x) if dtype.kind in "iu" else x, dtype)
