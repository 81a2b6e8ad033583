"""A distribution's parameters. Host data is checked on the host, so that nothing waits for it."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from clwrap._memory.buffer import Buffer
from clwrap._memory.host_data import as_array
from clwrap._memory.layout import as_shape
from clwrap.array._codegen.operands import KernelOperand, Uniform
from clwrap.array._core.array import Array, ShapeLike
from clwrap.array._core.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT64,
    UINT8,
    UINT64,
    DType,
    is_number,
)
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.function import typed
from clwrap.array._dispatch.uploads import first_array
from clwrap.array._functions import reductions
from clwrap.array._functions.creation import asarray

Parameter: TypeAlias = Any
"""A Python number, a NumPy array, or an array on the generator's queue."""

_WIDER = {FLOAT16: FLOAT32, BOOL: UINT8}


def parameter(stream: Stream, given: Any) -> Parameter:
    if type(given) in (int, float):
        return given
    is_on_host = first_array(given) is None and not isinstance(given, Buffer)
    value = as_array(given) if is_on_host else asarray(given, device=stream.queue)
    if value.dtype.kind not in "biuf":
        raise TypeError(f"the parameters of a distribution must be real, got {value.dtype}")
    return value.item() if is_number(given) else value


def _widened(value: Parameter) -> Parameter:
    """float16 would round a range's width or overflow, and NumPy's bools refuse a huge bound."""
    if is_number(value) or value.dtype not in _WIDER:
        return value
    return value.astype(_WIDER[value.dtype])


def parameters(
    stream: Stream, size: ShapeLike | None, *given: Any
) -> tuple[Shape, list[Parameter]]:
    """The result's shape, and the parameters, which broadcast to it."""
    values = [_widened(parameter(stream, each)) for each in given]
    shape = common_shape([each.shape for each in values if not is_number(each)])
    if size is None:
        return shape, values
    if common_shape([shape, wanted := as_shape(size)]) != wanted:
        raise ValueError(f"parameters of shape {shape} do not broadcast to size {wanted}")
    return wanted, values


def bounds(
    stream: Stream, size: ShapeLike | None, low: Any, high: Any
) -> tuple[Shape, list[Parameter]]:
    """As `parameters`, for two that are compared. If either is on the device, both go there."""
    shape, ends = parameters(stream, size, low, high)
    if any(isinstance(each, Array) for each in ends):
        ends = [uploaded(stream, each) for each in ends]
    return shape, ends


def require(condition: Any, message: str) -> None:
    if isinstance(condition, Array):
        condition = reductions.all(condition)
    if not (condition.all() if isinstance(condition, np.ndarray) else condition):
        raise ValueError(message)


def refuse_negative(value: Parameter, name: str) -> None:
    """As in NumPy, a NaN passes, and gives NaN."""
    require((value < 0) ^ True, f"{name} must be 0 or more")  # `not`, for arrays too


def uploaded(stream: Stream, value: Parameter, dtype: DType | None = None) -> Any:
    """A number or an array. A host array gets this dtype, or by default the nearest to its own."""
    if not isinstance(value, np.ndarray):
        return value
    dtype = stream.narrowed(value.dtype) if dtype is None else dtype
    return asarray(value, dtype=dtype, device=stream.queue)


def operand(stream: Stream, value: Parameter, dtype: DType) -> KernelOperand:
    return Uniform(dtype, value) if is_number(value) else uploaded(stream, value, dtype)


def double_bits(stream: Stream, value: Parameter) -> KernelOperand:
    """The bits of a parameter as a double, which even a device without doubles does not round."""
    if not isinstance(value, Array):
        return operand(stream, np.asarray(value, FLOAT64).view(UINT64)[()], UINT64)
    if stream.has_doubles:
        code, dtype = "as_ulong(a)", FLOAT64
    elif value.dtype.kind == "f":
        code, dtype = "clwrap_soft_of_float(a)", FLOAT32
    else:
        code, dtype = "clwrap_soft_of_long(a)", INT64
    return typed("double_bits", code, (dtype,), UINT64).defer(value)
