"""The functions that make arrays."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from clwrap._memory.buffer import Buffer
from clwrap._memory.host_data import is_in_host_memory
from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array, Operand, ShapeLike, expect_array, new_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import (
    BOOL,
    INT64,
    PYTHON_TYPES,
    is_number,
    python_type_of,
)
from clwrap.array._core.layout import Layout
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.function import conversion, filled, typed
from clwrap.array._dispatch.pending import positions
from clwrap.array._dispatch.pyopencl_arrays import from_pyopencl_array, is_pyopencl_array
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._dispatch.sharing import array_over
from clwrap.array._dispatch.uploads import from_host
from clwrap.array._functions.data_types import astype
from clwrap.array._functions.elementwise import where
from clwrap.array._functions.views import broadcast_arrays, reshape

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "asarray",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "full",
    "full_like",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def asarray(
    obj: object,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of some data.

    Host data is copied at once, without waiting for the queue. An array is returned as it is, and a
    `Buffer` shares its memory, unless `copy`, `dtype` or `device` need a copy.
    """
    if isinstance(obj, Buffer):
        stream = stream_for(device)
        if device is None and obj.context != stream.queue.context:
            raise ValueError(f"pass device=, with a queue of the context of {obj!r}")
        obj = array_over(stream, obj)
    elif is_pyopencl_array(obj):
        obj = from_pyopencl_array(obj, device)
    if isinstance(obj, Array):
        if obj._layout.is_scalar and copy is not False:  # the result can change, as in NumPy
            obj = obj[...]
        x = astype(obj, obj.dtype if dtype is None else dtype, copy=bool(copy), device=device)
        if copy is False and x is not obj:
            raise ValueError("copy is False, but another dtype or device needs a copy")
        return x
    if copy is False:
        raise ValueError(f"copy is False, but a {type(obj).__name__} must be copied to the device")
    return from_host(obj, dtype, device)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """A copy of another library's array, by way of the host. One of clwrap's is shared."""
    if not isinstance(x, Array):
        is_remote = hasattr(x, "__dlpack_device__") and not is_in_host_memory(x)
        x = np.from_dlpack(x, device="cpu") if is_remote else np.from_dlpack(x)
    return asarray(x, device=device, copy=copy)


def empty(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """An array whose elements are whatever its memory held."""
    stream = stream_for(device)
    return new_array(stream.layout(stream.dtype(dtype), as_shape(shape)))


def full(
    shape: ShapeLike,
    fill_value: Operand,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """An array of one value."""
    given: Any = fill_value
    if is_number(fill_value):
        stream = stream_for(device)
        own = PYTHON_TYPES[kind] if (kind := python_type_of(given)) else given.dtype
        return filled(stream.layout(stream.dtype(dtype, own), as_shape(shape)), given)
    given = asarray(given, dtype=dtype, device=device)
    x = empty(shape, dtype=given.dtype, device=given.device)
    assign(x, given)
    return x


def zeros(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """An array of zeros."""
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """An array of ones."""
    return full(shape, 1.0, dtype=dtype, device=device)


def empty_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """As `empty`, with the shape of x, and by default its dtype and its device."""
    return new_array(_layout_like(x, dtype, device))


def _layout_like(x: Array, dtype: DTypeLike | None, device: DeviceLike | None) -> Layout:
    like = expect_array(x, "a function named ..._like")._layout
    if dtype is None and device is None:
        return like.stream.layout(like.dtype, like.shape)
    stream = like.stream if device is None else stream_for(device)
    return stream.layout(stream.dtype(like.dtype if dtype is None else dtype), like.shape)


def full_like(
    x: Array,
    /,
    fill_value: Operand,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """As `full`, with the shape of x, and by default its dtype and its device."""
    layout = _layout_like(x, dtype, device)
    if is_number(fill_value):
        return filled(layout, fill_value)
    return full(layout.shape, fill_value, dtype=layout.dtype, device=layout.stream.queue)


def zeros_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """As `zeros`, with the shape of x, and by default its dtype and its device."""
    return filled(_layout_like(x, dtype, device), 0)


def ones_like(
    x: Array, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """As `ones`, with the shape of x, and by default its dtype and its device."""
    return filled(_layout_like(x, dtype, device), 1)


def _diagonals(stream: Stream, shape: tuple[int, ...], sign: str, k: int) -> Array:
    """Compares with k the number of the diagonal that each element of a matrix is on."""
    test = typed(
        {"==": "on", "<=": "below", ">=": "above"}[sign], f"a {sign} b", (INT64,) * 2, BOOL
    )
    k = min(max(operator.index(k), -shape[0]), shape[1])
    return test.defer(positions(stream, shape, (-1, 1)), k)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on diagonal k, which is above the main one if k is positive."""
    stream, shape = stream_for(device), as_shape((n_rows, n_rows if n_cols is None else n_cols))
    return conversion(stream.dtype(dtype)).run(_diagonals(stream, shape, "==", k))


def _triangle(x: Array, name: str, sign: str, k: int) -> Array:
    if expect_array(x, name).ndim < 2:
        raise ValueError(f"{name} takes matrices, got shape {x.shape}")
    return where(_diagonals(x._layout.stream, x.shape[-2:], sign, k), x, False)


def tril(x: Array, /, *, k: int = 0) -> Array:
    """A copy of some matrices, with zeros above diagonal k."""
    return _triangle(x, "tril", "<=", k)


def triu(x: Array, /, *, k: int = 0) -> Array:
    """A copy of some matrices, with zeros below diagonal k."""
    return _triangle(x, "triu", ">=", k)


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """The coordinates of a grid's points. With `"xy"`, the first two axes are swapped."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing must be "xy" or "ij", got {indexing!r}')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        reshape(flat(expect_array(x, "meshgrid")), (x.size, *[1] * (len(axes) - 1 - axis)))
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(x.copy() for x in broadcast_arrays(*lines))
