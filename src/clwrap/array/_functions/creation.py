"""The functions that make arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._memory.buffer import Buffer
from clwrap._memory.host_data import is_in_host_memory
from clwrap._memory.layout import as_shape
from clwrap._memory.unwritten import unwritten_value
from clwrap._runtime.process import sanitizers
from clwrap.array._core.array import Array, Operand, ShapeLike, new_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import (
    PYTHON_TYPES,
    DType,
    is_number,
    python_type_of,
)
from clwrap.array._core.layout import Shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.function import filled
from clwrap.array._dispatch.orders import Order, in_order, means_fortran
from clwrap.array._dispatch.pyopencl_arrays import from_pyopencl_array, is_pyopencl_array
from clwrap.array._dispatch.sharing import array_over
from clwrap.array._dispatch.uploads import from_host
from clwrap.array._functions.data_types import astype

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = [
    "array",
    "asanyarray",
    "asarray",
    "ascontiguousarray",
    "asfortranarray",
    "copy",
    "empty",
    "empty_like",
    "from_dlpack",
    "full",
    "full_like",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]


def asarray(
    a: object,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of some data.

    Host data is copied at once, without waiting for the queue. An array is returned as it is, and a
    `Buffer` or a PyOpenCL array shares its memory, unless another argument needs a copy.
    """
    if isinstance(a, Buffer):
        stream = stream_for(device)
        if device is None and a.context != stream.queue.context:
            raise ValueError(f"pass device=, with a queue of the context of {a!r}")
        a = array_over(stream, a)
    elif is_pyopencl_array(a):
        a = from_pyopencl_array(a, device)
    if isinstance(a, Array):
        if a._layout.is_scalar and copy is not False:  # the result can change, as in NumPy
            a = a[...]
        wanted = a.dtype if dtype is None else dtype
        if means_fortran(order, a):
            return asarray(a.T, wanted, "C", device=device, copy=copy).T
        x = in_order(astype(a, wanted, copy=bool(copy), device=device), order)
        if copy is False and x is not a:
            raise ValueError("copy is False, but another dtype, order or device needs a copy")
        return x
    if copy is False:
        raise ValueError(f"copy is False, but a {type(a).__name__} must be copied to the device")
    return in_order(from_host(a, dtype, device), order)


asanyarray = asarray


def array(
    object: object,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DeviceLike | None = None,
) -> Array:
    """As `asarray`, but a copy by default, with at least `ndmin` axes.

    Arrays have no subclasses, so `subok` makes no difference.
    """
    x = asarray(object, dtype, order, device=device, copy=copy)
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def copy(a: object, order: Order = "K", subok: bool = False) -> Array:
    """A contiguous copy."""
    return array(a, order=order)


def ascontiguousarray(a: object, dtype: DTypeLike | None = None) -> Array:
    """As `asarray`, but contiguous, and with at least one axis."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: object, dtype: DTypeLike | None = None) -> Array:
    """As `ascontiguousarray`, in Fortran's order."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """A copy of another library's array, by way of the host. One of clwrap's is shared."""
    if not isinstance(x, Array):
        is_remote = hasattr(x, "__dlpack_device__") and not is_in_host_memory(x)
        x = np.from_dlpack(x, device="cpu") if is_remote else np.from_dlpack(x)
    return asarray(x, device=device, copy=copy)


def _made(stream: Stream, dtype: DType, shape: Shape, is_fortran: bool, value: Any) -> Array:
    """A new array of a value, which broadcasts. None leaves the memory as it is."""
    layout = stream.layout(dtype, shape[::-1] if is_fortran else shape)
    if value is None and sanitizers:
        value = unwritten_value(dtype)[()]
    is_filled = type(value) is int or is_number(value)
    x = filled(layout, value) if is_filled else new_array(layout)
    x = x.T if is_fortran else x
    if value is not None and not is_filled:
        x[...] = asarray(value, dtype, device=stream.queue)
    return x


def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array whose elements are whatever its memory held."""
    stream = stream_for(device)
    return _made(stream, stream.dtype(dtype), as_shape(shape), means_fortran(order), None)


def full(
    shape: ShapeLike,
    fill_value: Operand,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of one value, or of an array's values, which broadcast."""
    given: Any = fill_value
    if not is_number(given):
        given = asarray(given, dtype=dtype, device=device)
        device = given.device
    stream, own = (
        stream_for(device),
        PYTHON_TYPES[k] if (k := python_type_of(given)) else given.dtype,
    )
    return _made(stream, stream.dtype(dtype, own), as_shape(shape), means_fortran(order), given)


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of zeros."""
    return full(shape, 0.0, dtype, order, device=device)


def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ones."""
    return full(shape, 1.0, dtype, order, device=device)


def _like(
    a: Array,
    value: Any,
    dtype: DTypeLike | None,
    order: Order,
    shape: ShapeLike | None,
    device: DeviceLike | None,
) -> Array:
    like = a._layout
    stream = like.stream if device is None else stream_for(device)
    is_same = dtype is None and device is None
    wanted = like.dtype if is_same else stream.dtype(like.dtype if dtype is None else dtype)
    lengths = like.shape if shape is None else as_shape(shape)
    return _made(stream, wanted, lengths, order != "K" and means_fortran(order, a), value)


@array_function
def empty_like(
    prototype: Array,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `empty`, by default with another array's dtype, shape and device."""
    return _like(prototype, None, dtype, order, shape, device)


@array_function
def full_like(
    a: Array,
    fill_value: ArrayLike | Array,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `full`, by default with another array's dtype, shape and device."""
    if fill_value is None:
        raise TypeError("fill_value must be a number or an array, got None")
    return _like(a, fill_value, dtype, order, shape, device)


@array_function
def zeros_like(
    a: Array,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `zeros`, by default with another array's dtype, shape and device."""
    return _like(a, 0, dtype, order, shape, device)


@array_function
def ones_like(
    a: Array,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """As `ones`, by default with another array's dtype, shape and device."""
    return _like(a, 1, dtype, order, shape, device)
