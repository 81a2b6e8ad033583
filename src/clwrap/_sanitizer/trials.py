"""Running a kernel on copies of its memory, and seeing what it has changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from clwrap._device.context import Context
from clwrap._kernel.faults import Locate
from clwrap._kernel.kernel import Kernel
from clwrap._memory.allocation import create_buffer
from clwrap._memory.buffer import Buffer
from clwrap._memory.image import Image
from clwrap._memory.layout import ByteLayout
from clwrap._memory.linear import LinearMemory
from clwrap._memory.pinned import pinned_empty
from clwrap._memory.svm import SVM
from clwrap._memory.transfer import transfer
from clwrap._memory.values import Array, DType
from clwrap._program.program import Program
from clwrap._queue.event import Event
from clwrap._queue.queue import CommandQueue
from clwrap._runtime.locks import RLock
from clwrap._sanitizer import poison as poisons
from clwrap._sanitizer.arenas import Arena, Operand, Span
from clwrap._sanitizer.poison import PERIOD, Poison
from clwrap.types import _round_up

_BYTE = np.dtype(np.uint8)
_BLOCK = 16
_ROW = 64  # the sums of one checksum, so that a GPU's atomics do not all meet
_CPU_RUN = 4096  # blocks for each work item
_GPU_RUNS = {"paint": 4, "find_damage": 4, "checksum": 64}


class Candidate(NamedTuple):
    """A launch that is to be checked."""

    name: str
    operands: list[Operand]
    values: list[bytes]
    """Its arguments that go by value."""
    images: list[Image]
    """Those that it writes."""
    launch: Callable[[CommandQueue, Mapping[int, Operand]], Event]
    """Enqueues it, with copies in place of the operands that have these numbers."""
    locate: Locate
    is_repeatable: bool
    """If not, its one trial is the launch."""


class Region(NamedTuple):
    """A span of one of a launch's arenas."""

    arena: Arena
    span: Span


class Outcome(NamedTuple):
    damaged: list[Region]
    """The zones and the read-only spans that the kernel has changed."""
    checksums: dict[Region, bytes]
    """Of each span that it may write."""


class Workshop:
    """A queue for trials, and the last launch's copies, since a GPU is slow to allocate."""

    _CLOSING_RANK: ClassVar[int] = 2

    def __init__(self, like: CommandQueue) -> None:
        self.queue = CommandQueue(like.context, like.device)
        self.queue._state.is_traced = False
        self.lock = RLock()
        self.spare: list[LinearMemory] = []
        self.poison = lru_cache(256)(partial(_upload_poison, like.context))
        like._adopt(self)

    def _close(self, wait: bool) -> None:
        self.spare = []

    def take(self, arena: Arena) -> LinearMemory:
        context, is_svm = self.queue.context, arena.original._is_svm
        for memory in self.spare:
            if memory._is_svm == is_svm and memory.nbytes == arena.nbytes:
                self.spare.remove(memory)
                return memory
        if is_svm:
            return SVM(context, arena.nbytes, np.uint8)
        # The constructor would mark all of it as unwritten.
        layout = ByteLayout.dense((arena.nbytes,), 1)
        return Buffer._over(context, create_buffer(context, arena.nbytes), layout, _BYTE)


class Trials:
    """The copies for one launch. Use it while holding the workshop's lock."""

    def __init__(self, workshop: Workshop, arenas: Sequence[Arena], candidate: Candidate) -> None:
        self.arenas, self.candidate = arenas, candidate
        self._workshop, self._queue = workshop, workshop.queue
        self._kernels = self._queue.context._helper(_build_kernels)
        self._copies = {arena: workshop.take(arena) for arena in arenas}
        workshop.spare = list(self._copies.values())
        self._moved = {
            operand.number: self._move(arena, operand)
            for arena in arenas
            for operand in arena.operands
        }
        self._images = [(image, self._download(image)) for image in candidate.images]
        self.zones = self._regions(lambda arena: arena.zones)
        self._written = self._regions(lambda arena: arena.written)
        self._read_only = self._regions(lambda arena: arena.read_only)
        self._rows = len(self.zones) + len(self._written) + 2 * len(self._read_only)
        self._findings = Buffer(self._queue.context, (self._rows or 1, _ROW), np.uint32)
        self._is_first = True

    def run(self, poison: Poison, patch: tuple[Region, Poison] | None = None) -> Outcome:
        """One trial from the original contents. A patch is part of a zone, with another poison."""
        # What is read-only is copied and checked only once, to save time.
        read_only = self._read_only if self._is_first else []
        self._is_first = False
        self._findings.fill(self._queue, 0)
        self._load([*read_only, *self._written])
        for zone in self.zones:
            self._paint(zone, poison)
        if patch is not None:
            self._paint(*patch)

        rows = iter(range(self._rows))
        before = {region: self._checksum(region, next(rows)) for region in read_only}
        self._launch()
        after = {
            region: self._checksum(region, next(rows)) for region in [*read_only, *self._written]
        }
        zones = {zone: self._find_damage(zone, poison, next(rows)) for zone in self.zones}

        findings = self._findings.read(self._queue)
        damaged = [zone for zone, row in zones.items() if findings[row].any()]
        damaged += [x for x in read_only if (findings[before[x]] != findings[after[x]]).any()]
        return Outcome(damaged, {x: findings[after[x]].tobytes() for x in self._written})

    def commit(self) -> None:
        """Make the last trial's results the launch's."""
        try:
            for region in self._written:
                self._copy_of(region).copy_to(self._queue, region.arena.original_of(region.span))
        finally:  # after Ctrl-C too, or the copies would race the program's next commands
            self._queue.finish()

    def read(self, region: Region) -> Array:
        return self._copy_of(region).read(self._queue)

    def changes(self, region: Region, poison: Poison) -> Array:
        """The offsets of the bytes that the last trial has changed in a damaged region."""
        arena, span = region
        if region in self.zones:
            period = poisons.bytes_of(poison, *self._recipe(arena))
            expected = np.resize(np.roll(period, -(span.start % PERIOD)), span.nbytes)
        else:
            expected = arena.original_of(span).read(self._queue)
        return span.start + np.flatnonzero(self.read(region) != expected)

    def _regions(self, spans: Callable[[Arena], list[Span]]) -> list[Region]:
        return [
            Region(arena, span) for arena in self.arenas for span in spans(arena) if span.nbytes
        ]

    def _move(self, arena: Arena, operand: Operand) -> Operand:
        layout = operand.view.layout
        layout = layout._replace(offset=layout.offset + arena.shift)
        view = operand.view._replace(memory=self._copies[arena], layout=layout, guard=None)
        return operand._replace(view=view, pointer=operand.pointer + arena.shift)

    def _download(self, image: Image) -> Array:
        pixels = pinned_empty(self._queue.context, image._device_shape(), image.dtype)
        transfer(image, self._queue._state, pixels, False, ())
        return pixels

    def _launch(self) -> None:
        """Images are not copied, but put back as they were."""
        try:
            self.candidate.launch(self._queue, self._moved)
        finally:
            for image, pixels in self._images if self.candidate.is_repeatable else ():
                transfer(image, self._queue._state, pixels, True, ())

    def _copy_of(self, region: Region) -> LinearMemory:
        return self._copies[region.arena][slice(*region.span)]

    def _load(self, regions: list[Region]) -> None:
        for region in regions:
            region.arena.original_of(region.span).copy_to(self._queue, self._copy_of(region))

    def _recipe(self, arena: Arena) -> tuple[DType, int]:
        return poisons.lane_of(arena.operands[0].element.base), self.arenas.index(arena)

    def _paint(self, region: Region, poison: Poison) -> None:
        period = self._workshop.poison(poison, *self._recipe(region.arena))
        self._submit("paint", region, period)

    def _find_damage(self, region: Region, poison: Poison, row: int) -> int:
        period = self._workshop.poison(poison, *self._recipe(region.arena))
        self._submit("find_damage", region, period, self._findings, row)
        return row

    def _checksum(self, region: Region, row: int) -> int:
        self._submit("checksum", region, self._findings, row)
        return row

    def _submit(self, name: str, region: Region, *arguments: object) -> None:
        """Launch one of the kernels of zones.cl."""
        device, (start, end) = self._queue.device, region.span
        if device._is_cpu and not device._quirks.cuts_long_loops_short:
            group, run = 1, _CPU_RUN
        else:
            group = min(_ROW, device.max_work_group_size, device.max_work_item_sizes[0])
            run = _GPU_RUNS[name]
        blocks = (end - 1) // _BLOCK + 1 - start // _BLOCK
        size = _round_up(blocks, run * group) // run
        where = self._copies[region.arena], start, end, run
        self._kernels[name].submit(self._queue, size, *where, *arguments, local_size=group)


def _build_kernels(context: Context) -> dict[str, Kernel]:
    source = Path(__file__).with_name("zones.cl").read_text(encoding="utf-8")
    kernels = dict(Program(context, source, defines={"PERIOD": PERIOD, "ROW": _ROW}).kernels)
    for kernel in kernels.values():
        kernel._is_sanitized = False
    return kernels


def _upload_poison(context: Context, poison: Poison, lane: DType, number: int) -> Buffer:
    return Buffer.from_array(context, poisons.bytes_of(poison, lane, number))
