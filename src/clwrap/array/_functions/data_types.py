"""The functions about dtypes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._core.array import Array, expect_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import (
    KINDS,
    DType,
    Number,
    as_dtype,
    is_number,
    promote,
    python_type_of,
)
from clwrap.array._dispatch.function import conversion
from clwrap.array._dispatch.promotion import Casting, check_keeps_imaginary_part
from clwrap.array._dispatch.uploads import from_host, move

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

__all__ = [
    "astype",
    "can_cast",
    "finfo",
    "iinfo",
    "iscomplexobj",
    "isdtype",
    "isrealobj",
    "isscalar",
    "min_scalar_type",
    "result_type",
]


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point type, as Python numbers: NumPy's would not be weak."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    def __getattr__(self, name: str) -> Any:
        """NumPy's other limits, such as `resolution` and `nmant`."""
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        value = getattr(np.finfo(self.dtype), name)
        return value.item() if isinstance(value, np.generic) else value

    @property
    def tiny(self) -> float:
        """NumPy's name for `smallest_normal`."""
        return self.smallest_normal


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer type."""

    bits: int
    max: int
    min: int
    dtype: DType


def astype(
    x: Array | NDArray[Any],
    dtype: DTypeLike,
    /,
    *,
    copy: bool = True,
    device: DeviceLike | None = None,
) -> Array:
    """A contiguous copy in another dtype, or with `copy=False` x itself if nothing would change.

    Floats lose their fractions as integers. Unlike in NumPy, a cast of complex numbers to real ones
    raises `TypeError`: use `x.real`. A NumPy array is uploaded, as by `asarray`. Does not wait,
    unless `device` moves the array to another context.

    Examples:
        >>> xp.astype(xp.asarray([1, 2, 3]), xp.float32)
        Array([1., 2., 3.], dtype=float32)
    """
    if isinstance(x, np.ndarray):
        return from_host(x, dtype, device)
    if isinstance(x, np.generic):  # which a function of nothing but numbers gives
        return x.astype(dtype) if device is None else from_host(x, dtype, device)
    own = expect_array(x, "astype")._layout.stream
    stream = own if device is None else stream_for(device)
    dtype = stream.dtype(dtype, x.dtype)
    check_keeps_imaginary_part(x.dtype, dtype)
    if stream is own:
        return conversion(dtype).run(x) if copy or dtype != x.dtype else x
    # The conversion runs on the side that has doubles, if only one has.
    if own.has_doubles:
        return move(astype(x, dtype, copy=False), stream)
    return astype(move(x, stream), dtype, copy=False)


def _dtype_of(value: Any) -> DType:
    return as_dtype(value.dtype if isinstance(value, Array | np.ndarray | np.generic) else value)


def can_cast(from_: DTypeLike | Array, to: DTypeLike, casting: Casting = "safe") -> bool:
    """Whether a dtype, or that of an array, can be cast to another. Does not wait.

    The rule `"safe"` only widens, `"same_kind"` also narrows within a kind, `"unsafe"` allows
    anything, and `"no"` and `"equiv"` allow no other dtype. For an array, the answer is also False
    if its device lacks the dtype.

    Examples:
        >>> xp.can_cast(xp.int16, xp.float32), xp.can_cast(xp.float32, xp.int64)
        (True, False)
    """
    if not isinstance(from_, Array):
        return bool(np.can_cast(from_, to, casting))
    dtype = as_dtype(to)
    return from_._layout.stream.narrowed(dtype) == dtype and np.can_cast(from_.dtype, to, casting)


def finfo(dtype: DTypeLike | Array) -> FloatInfo:
    """The limits of a float or complex dtype, or of an array's. Does not wait.

    The result has `bits`, `eps`, `max`, `min`, `smallest_normal`, the real `dtype` and NumPy's
    other fields. Unlike NumPy's, its numbers are Python's, so they never widen an array's dtype.

    Examples:
        >>> xp.finfo(xp.float16).max
        65504.0
    """
    info = np.finfo(_dtype_of(dtype))
    limits = (info.eps, info.max, info.min, info.smallest_normal)
    eps, largest, lowest, smallest_normal = map(float, limits)
    return FloatInfo(info.bits, eps, largest, lowest, smallest_normal, as_dtype(info.dtype))


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """The `bits`, `min`, `max` and `dtype` of an integer dtype, or of an array's. Does not wait.

    Examples:
        >>> xp.iinfo(xp.int8).min, xp.iinfo(xp.int8).max
        (-128, 127)
    """
    dtype = _dtype_of(type)
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether a dtype is of a kind, or is a given dtype, or is any of a tuple of those.

    The kinds are `"bool"`, `"signed integer"`, `"unsigned integer"`, `"integral"`,
    `"real floating"`, `"complex floating"` and `"numeric"`. Does not wait.

    Examples:
        >>> xp.isdtype(xp.uint8, "integral"), xp.isdtype(xp.bool, ("numeric", xp.int8))
        (True, False)
    """
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return as_dtype(dtype) == as_dtype(kind)
    if kind not in KINDS:
        raise ValueError(f"kind must be a dtype or one of {', '.join(KINDS)}, got {kind!r}")
    return as_dtype(dtype).kind in KINDS[kind]


def result_type(*arrays_and_dtypes: Array | DTypeLike | Number) -> DType:
    """The dtype that arithmetic on some arrays, dtypes and numbers promotes to. Does not wait.

    Python's numbers can change its kind, but not its size. With an array on a device without
    doubles, it has single precision where NumPy's has double.

    Examples:
        >>> xp.result_type(xp.int8, xp.uint8), xp.result_type(xp.float32, 2.5)
        (dtype('int16'), dtype('float32'))
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    strong, weak = [], []
    for each in arrays_and_dtypes:
        if is_number(each) and (python_type := python_type_of(each)):
            weak.append(python_type)
        else:
            strong.append(_dtype_of(each))
    dtype = promote(strong, weak)
    array = next((each for each in arrays_and_dtypes if isinstance(each, Array)), None)
    return dtype if array is None else array._layout.stream.narrowed(dtype)


def isscalar(element: object) -> bool:
    """Whether something is a number, a string or a scalar on the device. Does not wait.

    Such a scalar is what stands for NumPy's: an element, or a full reduction. Any other 0-d array
    can change, and is no scalar.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> xp.isscalar(x[0]), xp.isscalar(x[0, ...])
        (True, False)
    """
    return element._layout.is_scalar if isinstance(element, Array) else np.isscalar(element)


def iscomplexobj(x: Any) -> bool:
    """Whether an array, a list or a number has a complex dtype. Does not wait.

    The values do not matter. `iscomplex` tests those.

    Examples:
        >>> xp.iscomplexobj(xp.asarray([1 + 0j]))
        True
    """
    if isinstance(x, list | tuple):
        return any(map(iscomplexobj, x))
    return x.dtype.kind == "c" if isinstance(x, Array) else bool(np.iscomplexobj(x))


def isrealobj(x: object) -> bool:
    """Whether an array, a list or a number has any dtype but a complex one. Does not wait.

    The values do not matter. `isreal` tests those.

    Examples:
        >>> xp.isrealobj(xp.asarray([1 + 0j]))
        False
    """
    return not iscomplexobj(x)


def min_scalar_type(a: Any, /) -> DType:
    """The smallest dtype that holds a number, or for an array with axes its own dtype.

    Does not wait, except to read a 0-d array.

    Examples:
        >>> xp.min_scalar_type(300)
        dtype('uint16')
    """
    if isinstance(a, Array):
        return a.dtype if a.ndim else np.min_scalar_type(a.read())
    return np.min_scalar_type(a)
