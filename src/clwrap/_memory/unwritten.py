"""What new memory holds under the sanitizer, so that a use of it before any write shows."""

import numpy as np

from clwrap._memory.values import Array, DType

_TELLING_BYTE = 0xCD


def unwritten_value(dtype: DType) -> Array:
    """A 0-d array: NaN in every float, True in every bool, and the telling byte in all else."""
    value = np.full(dtype.itemsize, _TELLING_BYTE, np.uint8).view(dtype).reshape(())
    _mark(value)
    return value


def _mark(values: Array) -> None:
    for name in values.dtype.names or ():
        _mark(values[name])
    if values.dtype.kind in "fcb":
        values[...] = complex(np.nan, np.nan) if values.dtype.kind == "c" else np.nan
