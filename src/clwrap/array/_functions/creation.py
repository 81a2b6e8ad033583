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
    """An array of some data: a NumPy array, a nested list, a number, or an array already.

    Host data is copied at once, so you may change it afterwards. That does not wait, unless 256 MiB
    of uploads are still queued. An array is returned as it is, and a `Buffer` or a PyOpenCL array
    shares its memory, unless another argument needs a copy. `asanyarray` is the same function.

    Args:
        dtype: By default the data's own. A device without doubles takes a float64 NumPy array
            only with a narrower one.
        order: `"C"` or `"F"`, for a result that is contiguous in that order.
        device: A queue or a `Device`. By default an array's own, or else the default device.
            A move from another context waits.
        copy: True always copies, and False raises `ValueError` if a copy is needed.

    Examples:
        >>> xp.asarray(np.array([1, 2, 3]), dtype=xp.float32)
        Array([1., 2., 3.], dtype=float32)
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
            raise _refusal_to_copy("another dtype, order or device")
        return x
    if copy is False:
        raise _refusal_to_copy(f"the host's {type(a).__name__}")
    return in_order(from_host(a, dtype, device), order)


def _refusal_to_copy(cause: str) -> ValueError:
    return ValueError(
        f"copy is False, but {cause} needs a copy. To copy only if needed, as False means in CuPy "
        "and NumPy 1, pass copy=None"
    )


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
    """A new array with a copy of some data, and with at least `ndmin` axes.

    It is `asarray` with `copy=True` as the default, and like that does not wait. Unlike NumPy's,
    the copy is in C's order unless `order` asks for Fortran's, and `subok` makes no difference.

    Examples:
        >>> xp.array([1, 2, 3], ndmin=2)
        Array([[1, 2, 3]], dtype=int64)
    """
    x = asarray(object, dtype, order, device=device, copy=copy)
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def copy(a: object, order: Order = "K", subok: bool = False) -> Array:
    """A contiguous copy of an array, or of anything that `asarray` takes. Does not wait.

    Unlike in NumPy, the default order `"K"` means C's, whatever the strides of `a`.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> y = xp.copy(x)
        >>> x[0] = 9
        >>> y
        Array([1, 2, 3], dtype=int64)
    """
    return array(a, order=order)


def ascontiguousarray(a: object, dtype: DTypeLike | None = None) -> Array:
    """An array that is contiguous in C's order, and has at least one axis. Does not wait.

    It takes what `asarray` does, and copies only if it must. A kernel's plain pointer needs such
    an array.

    Examples:
        >>> x = xp.asarray([[1, 2], [3, 4]])
        >>> x.T.flags.c_contiguous, xp.ascontiguousarray(x.T).flags.c_contiguous
        (False, True)
    """
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: object, dtype: DTypeLike | None = None) -> Array:
    """An array that is contiguous in Fortran's order, and has at least one axis. Does not wait.

    It takes what `asarray` does, and copies only if it must.

    Examples:
        >>> xp.asfortranarray([[1, 2], [3, 4]]).strides
        (8, 16)
    """
    return array(a, dtype, copy=None, order="F", ndmin=1)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """A copy of another library's array that speaks DLPack. One of clwrap's is shared instead.

    Unlike in NumPy, foreign memory is never shared, so `copy=False` raises for it. The copy goes by
    way of the host, and then as in `asarray`, which does not wait for our queue.

    Examples:
        >>> xp.from_dlpack(np.array([1, 2, 3]))
        Array([1, 2, 3], dtype=int64)
    """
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
    """A new array whose elements are whatever its memory held. Does not wait.

    By default it has float64, or float32 on a device without doubles. `order="F"` lays it out in
    Fortran's order, and `device` is a queue or a `Device` to use in place of the default.

    Examples:
        >>> x = xp.empty(3, xp.int64)
        >>> x[:] = 7
        >>> x
        Array([7, 7, 7], dtype=int64)
    """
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
    """A new array of one value, or of an array's values, which broadcast. Does not wait.

    By default it has the value's dtype. `order="F"` lays it out in Fortran's order, and `device` is
    a queue or a `Device` to use in place of the default.

    Examples:
        >>> xp.full((2, 3), 7)
        Array([[7, 7, 7],
               [7, 7, 7]], dtype=int64)
    """
    given: Any = fill_value
    if not is_number(given):
        given = asarray(given, dtype=dtype, device=device)
        device = given.device
    stream, kind = stream_for(device), python_type_of(given)
    own = PYTHON_TYPES[kind] if kind else given.dtype
    return _made(stream, stream.dtype(dtype, own), as_shape(shape), means_fortran(order), given)


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A new array of zeros, whose `shape` is a length or a tuple of them. Does not wait.

    By default it has float64, or float32 on a device without doubles. `order="F"` lays it out in
    Fortran's order, and `device` is a queue or a `Device` to use in place of the default.

    Examples:
        >>> xp.zeros(3, xp.float32)
        Array([0., 0., 0.], dtype=float32)
    """
    return full(shape, 0.0, dtype, order, device=device)


def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A new array of ones, whose `shape` is a length or a tuple of them. Does not wait.

    By default it has float64, or float32 on a device without doubles. `order="F"` lays it out in
    Fortran's order, and `device` is a queue or a `Device` to use in place of the default.

    Examples:
        >>> xp.ones(3, xp.float32)
        Array([1., 1., 1.], dtype=float32)
    """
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
    """A new array whose elements are whatever its memory held. Does not wait.

    By default it has the shape, the dtype and the device of `prototype`. Unlike in NumPy, the
    default order `"K"` means C's.

    Examples:
        >>> xp.empty_like(xp.asarray([1, 2, 3])).shape
        (3,)
    """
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
    """A new array of one value, or of an array's values, which broadcast. Does not wait.

    By default it has the shape, the dtype and the device of `a`, so the value is cast to that
    dtype. Unlike in NumPy, the default order `"K"` means C's.

    Examples:
        >>> xp.full_like(xp.asarray([1, 2, 3]), 7)
        Array([7, 7, 7], dtype=int64)
    """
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
    """A new array of zeros, by default with the shape, the dtype and the device of `a`.

    Does not wait. Unlike in NumPy, the default order `"K"` means C's.

    Examples:
        >>> xp.zeros_like(xp.asarray([1, 2, 3]))
        Array([0, 0, 0], dtype=int64)
    """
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
    """A new array of ones, by default with the shape, the dtype and the device of `a`.

    Does not wait. Unlike in NumPy, the default order `"K"` means C's.

    Examples:
        >>> xp.ones_like(xp.asarray([1, 2, 3]))
        Array([1, 1, 1], dtype=int64)
    """
    return _like(a, 1, dtype, order, shape, device)
