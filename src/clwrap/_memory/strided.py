"""Any view of linear memory, as the argument for an `ARRAY` parameter of <clwrap/array.h>."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

from clwrap._memory.guard import Guard
from clwrap._memory.kernel_argument import POINTER_SIZE, Argument, serials
from clwrap._memory.layout import ByteLayout
from clwrap._memory.values import DType
from clwrap._queue.state import QueueState

_MOST_LANES = 16


class Traits(NamedTuple):
    """All that an `ARRAY` parameter checks."""

    dtype: DType
    ndim: int
    is_writable: bool
    alignment: int
    """Of every element."""
    lanes: int
    """The length of the last axis, if that could be a vector. Else 0."""
    row_alignment: int
    """Of the first element along the last axis."""


class StridedView(NamedTuple):
    """Some elements of an allocation. Strides may be negative or 0."""

    memory: Any
    """A `LinearMemory` of that allocation."""
    layout: ByteLayout
    dtype: DType
    is_writable: bool
    guard: Guard | QueueState | None

    def traits(self) -> Traits:
        offset, shape, strides, itemsize = self.layout
        steps = [stride if length > 1 else 0 for length, stride in zip(shape, strides, strict=True)]
        bits = self.memory._owner()._alignment() | offset
        for step in steps[:-1]:
            bits |= step
        last = steps[-1] if steps else 0
        lanes = shape[-1] if last == itemsize and shape[-1] <= _MOST_LANES else 0
        alignments = _lowest_bit(bits | last), _lowest_bit(bits)
        return Traits(self.dtype, len(shape), self.is_writable, alignments[0], lanes, alignments[1])

    def argument(self) -> Argument:
        """Its data is the allocation's pointer, and then a `clwrap_view` with all the axes."""
        memory, layout = self.memory, self.layout
        handle = memory._open()
        axes = [n for axis in zip(layout.shape, layout.strides, strict=True) for n in axis]
        data = struct.pack("P", handle.ptr) + struct.pack(f"{1 + len(axes)}q", layout.offset, *axes)
        kind = memory._context._token(self.traits())
        rules = memory._borrowed, memory._mapped, self.guard
        return Argument(kind, next(serials), POINTER_SIZE, data, memory._is_svm, handle, *rules)


def _lowest_bit(number: int) -> int:
    return number & -number
