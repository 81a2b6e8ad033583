"""Where the copies of a launch's memory lie, and the zones around them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from clwrap._memory.buffer import Buffer
from clwrap._memory.layout import ByteLayout, offset_range
from clwrap._memory.linear import WIDEST_TYPE, LinearMemory
from clwrap._memory.strided import StridedView
from clwrap._memory.svm import SVM
from clwrap._memory.values import DType
from clwrap._queue.event import Event
from clwrap.types import _round_up

_SHORTEST_ZONE = 256 << 10
_SHORTEST_SIMULATED_ZONE = 4 << 10
# A wrong stride can reach several times as far as the memory does.
_ZONE_PER_BYTE = 8
# A launch with a work item for each lane of a 4-vector reaches four times as far.
_MARGIN_PER_BYTE = 3
_LONGEST_ZONE_FOR_STRIDES = 8 << 20


class Span(NamedTuple):
    """Some bytes, by their offsets."""

    start: int
    end: int

    @property
    def nbytes(self) -> int:
        return self.end - self.start

    def shifted(self, shift: int) -> Span:
        return Span(self.start + shift, self.end + shift)


class Operand(NamedTuple):
    """The memory behind one of a kernel's parameters."""

    number: int
    """The parameter's position."""
    name: str
    label: str
    view: StridedView
    pointer: int
    """The offset in the allocation to which the parameter points."""
    element: DType
    """What the kernel's indices count."""
    work_items: int
    is_written: bool
    """Whether both the parameter and the memory allow it."""

    @property
    def span(self) -> Span:
        offset, shape, strides, itemsize = self.view.layout
        if 0 in shape:
            return Span(offset, offset)
        below, above = offset_range(shape, strides)
        return Span(offset + below, offset + above + itemsize)


class DescribedBuffer(Buffer):
    """A whole allocation, for a kernel that is to stay within the operand's part of it."""

    operand: Operand

    @classmethod
    def over(cls, whole: Buffer, operand: Operand) -> DescribedBuffer:
        buffer = cls.__new__(cls)
        owner: Any = whole._owner()
        buffer._start_linear(whole._context, whole._open(), whole._layout, whole.dtype, owner)
        buffer.operand = operand
        return buffer

    def _written_by(self, event: Event) -> None:
        self.operand.view.memory._written_by(event)


class Arena:
    """The plan for a copy of one operand, or of several that overlap. Its spans are the copy's.

    Args:
        operands: They are of one allocation, and leave no gap.
        room: The most bytes that the copy should have beyond theirs.
    """

    def __init__(self, operands: Sequence[Operand], room: int) -> None:
        memory = operands[0].view.memory
        (original,) = _merged(each.span for each in operands)
        self.operands, self.original = operands, _alias(memory, original)
        zone, margin = _surroundings(operands, original.nbytes, room)

        lowest = min(original.start - zone, *(each.pointer for each in operands))
        alignment = max(memory._context._slice_alignment, WIDEST_TYPE)
        self.shift = _round_up(-lowest, alignment)
        """From an offset in the allocation to that in the copy."""
        self.contents = start, end = original.shifted(self.shift)
        self.zones = [Span(start - zone, start), Span(end, end + zone)]
        self.nbytes = max(end + zone + margin, self.shift + original.start + 1)
        self.written = _merged(self.span_of(each) for each in operands if each.is_written)
        self.read_only = []
        for span in [*self.written, Span(end, end)]:
            self.read_only.append(Span(start, span.start))
            start = span.end

    def span_of(self, operand: Operand) -> Span:
        return operand.span.shifted(self.shift)

    def original_of(self, span: Span) -> LinearMemory:
        return self.original[slice(*span.shifted(-self.contents.start))]


def arenas_for(operands: Sequence[Operand], *, has_zones: bool) -> list[Arena]:
    """Operands that overlap share one, so that they still do. Those that only touch are parted."""
    groups: list[list[Operand]] = []
    for operand in sorted(operands, key=lambda each: (each.view.memory._ptr, each.span)):
        if groups and any(_overlap(operand, other) for other in groups[-1]):
            groups[-1].append(operand)
        else:
            groups.append([operand])
    if not groups or not has_zones:
        return [Arena(group, 0) for group in groups]
    device_bytes = min(each.global_mem_size for each in operands[0].view.memory._context.devices)
    return [Arena(group, device_bytes // 4 // len(groups)) for group in groups]


def _overlap(later: Operand, earlier: Operand) -> bool:
    is_together = later.view.memory._ptr == earlier.view.memory._ptr
    return is_together and later.span.start < earlier.span.end


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _surroundings(operands: Sequence[Operand], nbytes: int, room: int) -> tuple[int, int]:
    """The length of each zone, and of a margin behind the second.

    The margin only keeps a long overrun from crashing. It is never touched, so it costs no time.
    """
    context = operands[0].view.memory._context
    room = min(room, context._max_allocation - nbytes - 2 * context._slice_alignment)
    shortest = _SHORTEST_SIMULATED_ZONE if context._quirks.checks_each_access else _SHORTEST_ZONE
    for_strides = max(min(_ZONE_PER_BYTE * nbytes, _LONGEST_ZONE_FOR_STRIDES), shortest)
    overshoot = max(x.work_items * x.element.itemsize - x.span.nbytes for x in operands)
    zone = max(min(max(overshoot, 0) + for_strides, room // 2), 0)
    return zone, max(min(_MARGIN_PER_BYTE * nbytes, room - 2 * zone), 0)


def _alias(memory: LinearMemory, span: Span) -> LinearMemory:
    """Some bytes of an allocation, which any queue may use, and which outlive a `close`."""
    kind = SVM if memory._is_svm else Buffer
    alias: LinearMemory = kind.__new__(kind)
    whole = ByteLayout.dense((span.end,), 1)
    alias._start_linear(memory._context, memory._open(), whole, np.dtype(np.uint8))
    alias._borrowed = memory._borrowed
    return alias[span.start :]
