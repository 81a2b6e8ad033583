"""Where the copies of a launch's memory lie, and the zones around them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from clwrap._memory.buffer import Buffer
from clwrap._memory.layout import ByteLayout
from clwrap._memory.linear import WIDEST_TYPE, LinearMemory
from clwrap._memory.strided import StridedView
from clwrap._memory.svm import SVM
from clwrap._memory.values import DType
from clwrap.types import _round_up

_SHORTEST_ZONE = 256 << 10
_SHORTEST_SIMULATED_ZONE = 4 << 10
# A wrong stride can reach several times as far as the memory does.
_ZONE_PER_BYTE = 8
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

    name: str
    label: str
    view: StridedView
    element: DType
    """What the kernel's indices count."""
    is_written: bool
    """Whether both the parameter and the memory allow it."""

    @property
    def span(self) -> Span:
        offset, shape, strides, itemsize = self.view.layout
        if 0 in shape:
            return Span(offset, offset)
        ends = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
        below, above = sum(end for end in ends if end < 0), sum(end for end in ends if end > 0)
        return Span(offset + below, offset + above + itemsize)


class Arena:
    """The plan for a copy of one operand, or of several that overlap. Its spans are the copy's.

    Args:
        operands: They are of one allocation, and leave no gap.
        work_items: The launch's, or 0 for a copy without zones.
    """

    def __init__(self, operands: Sequence[Operand], work_items: int) -> None:
        memory = operands[0].view.memory
        (original,) = _merged(each.span for each in operands)
        alignment = max(memory._context._slice_alignment, WIDEST_TYPE)
        zone = _round_up(_zone_length(operands, work_items), alignment)

        self.operands, self.original = operands, _alias(memory, original)
        self.shift = zone + original.start % alignment - original.start
        """From an offset in the allocation to that in the copy."""
        self.contents = original.shifted(self.shift)
        self.nbytes = max(self.contents.end + zone, 1)
        self.zones = [Span(0, self.contents.start), Span(self.contents.end, self.nbytes)]
        self.written = _merged(self.span_of(each) for each in operands if each.is_written)
        edges = [
            self.contents.start,
            *(e for span in self.written for e in span),
            self.contents.end,
        ]
        self.read_only = [Span(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]

    def span_of(self, operand: Operand) -> Span:
        return operand.span.shifted(self.shift)

    def original_of(self, span: Span) -> LinearMemory:
        return self.original[slice(*span.shifted(-self.contents.start))]


def arenas_for(operands: Sequence[Operand], work_items: int) -> list[Arena]:
    """Operands that overlap share one, so that they still do. Those that only touch are parted."""
    groups: list[list[Operand]] = []
    for operand in sorted(operands, key=lambda each: (each.view.memory._ptr, each.span)):
        if groups and any(_overlap(operand, other) for other in groups[-1]):
            groups[-1].append(operand)
        else:
            groups.append([operand])
    return [Arena(group, work_items) for group in groups]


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


def _zone_length(operands: Sequence[Operand], work_items: int) -> int:
    if not work_items:
        return 0
    context = operands[0].view.memory._context
    nbytes = max(each.span.end for each in operands) - operands[0].span.start
    shortest = _SHORTEST_SIMULATED_ZONE if context._quirks.checks_each_access else _SHORTEST_ZONE
    for_strides = min(_ZONE_PER_BYTE * nbytes, _LONGEST_ZONE_FOR_STRIDES)
    overshoot = max(work_items * each.element.itemsize - each.span.nbytes for each in operands)
    # A kernel may well have far more work items than one of its arguments has elements.
    device_bytes = min(device.global_mem_size for device in context.devices)
    room = min((context._max_allocation - nbytes) // 4, device_bytes // 64)
    return max(min(max(overshoot, 0) + max(shortest, for_strides), room), shortest)


def _alias(memory: LinearMemory, span: Span) -> LinearMemory:
    """Some bytes of an allocation, which any queue may use, and which outlive a `close`."""
    kind = SVM if memory._is_svm else Buffer
    alias: LinearMemory = kind.__new__(kind)
    whole = ByteLayout.dense((span.end,), 1)
    alias._start_linear(memory._context, memory._open(), whole, np.dtype(np.uint8))
    alias._borrowed = memory._borrowed
    return alias[span.start :]
