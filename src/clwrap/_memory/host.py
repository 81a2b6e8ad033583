"""The host's side of a transfer: checking sources and destinations, and viewing raw memory."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._memory.bools import with_plain_bools
from clwrap._memory.host_data import PYTHON_VALUES, as_array
from clwrap._memory.layout import Shape
from clwrap._memory.values import Array, DType, by_value, describe, layout_mismatch, same_layout

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

PADDING_ADVICE = ". For 3-vectors without their padding, use memory[..., :3]"


def device_dtype(dtype: DTypeLike) -> DType:
    """Check that a dtype is plain bytes, and give it the host's byte order."""
    if dtype is None:
        raise TypeError("a dtype is needed, such as np.float32")
    checked = np.dtype(dtype)
    while checked.base.shape:  # an array of vectors, whose axes NumPy keeps apart
        checked = np.dtype((checked.base.base, checked.shape + checked.base.shape))
    if checked.hasobject or checked.base.kind == "U" or not checked.itemsize:
        raise TypeError(f"device memory cannot hold dtype {checked}: it takes numbers and structs")
    native = checked.base.isnative and checked.base.names is None
    swapped = checked if native else checked.newbyteorder("=")
    return checked if swapped == checked else swapped


def is_aligned(array: Array, alignment: int) -> bool:
    return array.ctypes.data % alignment == 0


def for_driver(array: Array, alignment: int = 1) -> Array:
    """The array, or a copy if it is not contiguous and aligned, or has a True that is not 1.

    NumPy aligns a copy to 16 bytes, which is the size of the largest pixel.
    """
    flags = array.flags
    is_fit = (
        flags.c_contiguous and flags.aligned and (alignment == 1 or is_aligned(array, alignment))
    )
    return with_plain_bools(array if is_fit else array.copy())


def source_array(data: Any, shape: Shape, dtype: DType, memory: object) -> Array:
    """`data` as an array, in any memory or byte order, checked to be fit to write to `memory`."""
    if isinstance(data, PYTHON_VALUES):
        array = by_value(data, dtype)
    else:
        array = as_array(data)
        if array.dtype != dtype:
            check_dtype(array.dtype, dtype, memory)
    if array.shape != shape:
        if not array.ndim and math.prod(shape) != 1:
            raise ValueError(f"cannot write a single value to {memory!r}: use fill")
        check_shape(array.shape, shape, memory)
    return array


def destination_array(out: Any, shape: Shape, dtype: DType, memory: object) -> Array:
    """An array over the memory of `out`, checked to be fit to read `memory` into."""
    array = out if type(out) is np.ndarray else shared_array(out, "out")
    if array.dtype != dtype:
        check_dtype(array.dtype, dtype, memory)
    if array.shape != shape:
        check_shape(array.shape, shape, memory)
    flags = array.flags
    if not flags.writeable:
        raise ValueError(f"cannot read {memory!r} into a read-only array")
    if not flags.c_contiguous and any(
        length > 1 and not stride for length, stride in zip(array.shape, array.strides, strict=True)
    ):
        raise ValueError(f"cannot read {memory!r} into a broadcast array: its elements overlap")
    return array


def shared_array(data: Any, role: str) -> Array:
    """An array through which changes reach `data` itself."""
    if not isinstance(data, (*PYTHON_VALUES, np.generic)):
        array = as_array(data)
        if isinstance(data, np.ndarray) or not array.size:
            return array
        if np.may_share_memory(array, as_array(data)):
            return array
    raise TypeError(f"{role} must be an array with memory of its own, got {type(data).__name__}")


def check_dtype(given: DType, wanted: DType, memory: object) -> None:
    if given.names is not None and wanted.names is not None:
        if not same_layout(given, wanted):
            raise TypeError(f"{memory!r}: {layout_mismatch(given, wanted)}")
    elif given.hasobject or given.newbyteorder("=") != wanted:
        raise TypeError(
            f"{memory!r} holds {describe(wanted)}, but the other side has {describe(given)}. "
            "Convert the values with astype, or reinterpret the bytes with view"
        )


def check_shape(given: Shape, wanted: Shape, memory: object) -> None:
    """Shapes must be equal, but for axes of length 1, unless one is flat and the sizes agree."""
    axes = [[length for length in shape if length != 1] for shape in (given, wanted)]
    is_flat = min(len(given), len(wanted)) <= 1
    if math.prod(given) != math.prod(wanted) or not (is_flat or axes[0] == axes[1]):
        raise ValueError(
            f"{memory!r} has shape {wanted} ({math.prod(wanted)} elements), but the other side has "
            f"shape {given} ({math.prod(given)} elements). Slice the larger one"
            + PADDING_ADVICE
            * (given[-1:] == (3,) and wanted[-1:] == (4,))
        )


class RawMemory:
    """Raw memory that NumPy can view. Every such view keeps `owner` alive."""

    def __init__(self, address: int, nbytes: int, owner: object) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": (nbytes,),
            "typestr": "|u1",
        }

    def array(self, shape: Shape, dtype: DType, strides: Shape | None = None) -> Array:
        if 0 in shape:
            return np.empty(shape, dtype)
        return np.ndarray(shape, dtype, np.asarray(self), strides=strides)


def owner_of(array: Array) -> object:
    """The owner of the block that an array views, or None for ordinary memory."""
    base: object = array
    while isinstance(base, np.ndarray):
        base = base.base
    return base.owner if isinstance(base, RawMemory) else None
