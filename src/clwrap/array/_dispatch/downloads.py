"""Copying an array's elements to the host."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap._memory.small_reads import LONGEST_SMALL_READ, read_small
from clwrap.array._core.array import Array
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.scalars import viewed_by
from clwrap.array._dispatch.sharing import elements_of


def read(x: Array) -> NDArray[Any]:
    if type(x) is not Array and (view := viewed_by(x)) is not None:
        data = read(view)
        if viewed_by(x) is view:  # else another thread's write may have come first
            return data
    x = contiguous(x)
    layout, (storage, offset) = x._layout, x._values
    if 0 < layout.nbytes <= LONGEST_SMALL_READ:
        start = offset * layout.dtype.itemsize
        raw = read_small(layout.stream.queue, storage, start, layout.nbytes)
        data = np.ndarray(layout.shape, layout.dtype, raw).copy()
    else:
        data = elements_of(x).read(x.device)
    if layout.dtype.kind == "b":  # a kernel may have left any byte there
        np.not_equal(data.view(np.uint8), 0, out=data)
    return data


def read_into(x: Array, out: NDArray[Any]) -> NDArray[Any]:
    if not isinstance(out, np.ndarray) or out.dtype != x.dtype:
        given = out.dtype if isinstance(out, np.ndarray) else type(out).__name__
        raise TypeError(f"out must be a NumPy array of {x.dtype}, got {given}")
    if out.shape != x.shape:
        raise ValueError(f"out must have shape {x.shape}, got {out.shape}")
    if x.nbytes <= LONGEST_SMALL_READ or x.dtype.kind == "b":
        out[...] = read(x)
        return out
    x = contiguous(x)
    return elements_of(x).read(x.device, out)
