"""The one reader of host data, for buffers, images, kernels' values and arrays."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]

PYTHON_VALUES = (list, tuple, range, dict, int, float, complex)

_DLPACK_HOST_MEMORY = (1, 3, 11, 13)  # the CPU's; pinned by CUDA, or by ROCm; managed by CUDA
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__", "__dlpack__")
_MOST_AXES = 64  # NumPy refuses what is nested deeper, such as a list that holds itself
_PLAIN = (int, float, complex, str, bytes, np.generic)


def as_array(data: Any) -> Array:
    """The data as an array, without a copy where it has memory to share. Masks are refused."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, bytes):
        return np.frombuffer(data, np.uint8)
    if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        if not is_in_host_memory(data):
            raise TypeError(f"the {type(data).__name__} is not in host memory")
        return np.from_dlpack(data)
    if isinstance(data, Sequence):
        _refuse_inner_masks(data, _MOST_AXES)
    array = np.asanyarray(data)
    _refuse_mask(array)
    return np.asarray(array)


def is_in_host_memory(data: Any) -> bool:
    """Whether the host can read what a DLPack producer has."""
    return data.__dlpack_device__()[0] in _DLPACK_HOST_MEMORY


def is_host_data(value: object) -> bool:
    """Whether NumPy would take something for numbers, rather than for one opaque object."""
    if isinstance(value, str | bytes):
        return False
    has_protocol = any(hasattr(type(value), name) for name in _ARRAY_PROTOCOLS)
    return has_protocol or isinstance(value, Sequence | numbers.Number)


def _refuse_mask(array: Array) -> None:
    if hasattr(array, "mask"):
        raise TypeError("a masked array's mask would be lost: pass array.filled(value)")


def _refuse_inner_masks(items: Sequence[Any], depth: int) -> None:
    """NumPy drops the masks of the arrays in a sequence."""
    if isinstance(items, str | range | bytearray | memoryview) or not depth:
        return
    if all(issubclass(kind, _PLAIN) for kind in set(map(type, items))):
        return
    for item in items:
        if isinstance(item, Sequence):
            _refuse_inner_masks(item, depth - 1)
        elif hasattr(item, "__array__"):
            _refuse_mask(np.asanyarray(item))


def check_complete(data: object, array: Array, dtype: np.dtype[Any]) -> None:
    """Refuse missing values that a cast of `array`, which was read from `data`, would fill in."""
    kind = array.dtype.kind
    if kind in "mM":
        is_missing = bool(np.isnat(array).any())
    elif dtype.kind not in "biu":
        return
    elif kind == "O":
        is_missing = any(map(_is_missing, array.flat))
    else:
        # To NumPy a NaN is true, but a table's column marks its gaps with one.
        is_true = dtype.kind == "b" and isinstance(data, (np.ndarray, np.generic, *PYTHON_VALUES))
        is_missing = kind == "f" and not is_true and bool(np.isnan(array).any())
    if is_missing:
        raise ValueError(
            f"{dtype} cannot hold NaN or a missing value: replace it first, as np.nan_to_num or "
            "a table's fillna does"
        )


def _is_missing(item: Any) -> bool:
    """None, and what does not equal itself: NaN, NaT and pandas' NA, which is no truth value."""
    equality = item == item
    return item is None or not (equality is True or equality is np.True_)
