"""NumPy takes any byte but 0 for True, and a 1-bit picture has 255. Kernels must see 1."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]


def has_odd_bools(array: _Array) -> bool:
    """Whether some True, perhaps in a field, is stored as another byte than 1."""
    return array.dtype.kind in "bV" and any(x.max(initial=0) > 1 for x in _bool_bytes(array))


def with_plain_bools(array: _Array) -> _Array:
    """The array itself if each True is 1, and else a copy in which it is."""
    if has_odd_bools(array):
        array = array.copy()
        mend_bools(array)
    return array


def mend_bools(array: _Array) -> None:
    for stored in _bool_bytes(array):
        np.minimum(stored, 1, out=stored)


def _bool_bytes(array: _Array) -> Iterator[_Array]:
    if array.dtype.kind == "b":
        yield array.view(np.uint8)
    dtype = array.dtype
    fields: Mapping[str, Any] = dtype.fields or {}
    for name in dtype.names or ():
        if dtype[name].base.kind in "bV":
            start, end = fields[name][1], fields[name][1] + dtype[name].itemsize
            others = (fields[other][:2] for other in dtype.names or () if other != name)
            # In a union, the byte may be another field's.
            if not any(at < end and start < at + field.itemsize for field, at in others):
                yield from _bool_bytes(array[name])
