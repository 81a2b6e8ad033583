"""Whether two views of some memory have an element in common."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import broadcast_strides
from clwrap.array._core.stream import Stream

_MOST_CANDIDATES: Any = 10_000  # the exact answer can take exponential time
_MADE_UP_ADDRESS = 1 << 48


def overlap(a: Array, b: Array, *, in_step: bool = False) -> bool:
    """Whether writing `b` could change an element of `a` before that is read.

    `in_step` means that a work item reads only the position that it then writes.
    """
    (storage, offset), (other_storage, other_offset) = a._values, b._values
    if storage._ptr != other_storage._ptr:
        return False
    first, second = a._layout, b._layout
    distance = offset * first.dtype.itemsize - other_offset * second.dtype.itemsize
    return second.stream.calls(_overlap, first, second, distance, in_step)


def _overlap(stream: Stream, a: Layout, b: Layout, distance: int, in_step: bool) -> bool:
    is_aligned = in_step and not distance and a.dtype.itemsize == b.dtype.itemsize
    if is_aligned and broadcast_strides(a, b.shape) == broadcast_strides(b, b.shape):
        return False
    try:
        return np.shares_memory(_stand_in(a, distance), _stand_in(b, 0), _MOST_CANDIDATES)
    except (np.exceptions.TooHardError, OverflowError):
        return True


def _stand_in(layout: Layout, start: int) -> Any:
    """A NumPy array with a layout, at an address that is never read."""
    interface = {
        "version": 3,
        "data": (_MADE_UP_ADDRESS + start, True),
        "shape": layout.shape,
        "strides": tuple(stride * layout.dtype.itemsize for stride in layout.strides),
        "typestr": f"|V{layout.dtype.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
