"""Running a kernel on copies of its memory, and seeing what it has changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from clwrap._device.context import Context
from clwrap._kernel.kernel import Kernel
from clwrap._memory.buffer import Buffer
from clwrap._memory.linear import LinearMemory
from clwrap._memory.strided import StridedView
from clwrap._memory.svm import SVM
from clwrap._memory.values import Array, DType
from clwrap._program.program import Program
from clwrap._queue.queue import CommandQueue
from clwrap._runtime.locks import RLock
from clwrap._sanitizer import poison as poisons
from clwrap._sanitizer.arenas import Arena, Operand, Span
from clwrap._sanitizer.poison import PERIOD, Poison
from clwrap.types import _round_up

_BLOCK = 16
_ROW = 64  # the sums of one checksum, so that a GPU's atomics do not all meet
_BLOCKS_PER_GROUP = 4096

Launch = Callable[[CommandQueue, Mapping[str, StridedView]], object]
"""Enqueues the kernel, with another view for each operand, by name."""


class Place(NamedTuple):
    """A span of one of a launch's arenas."""

    arena: Arena
    span: Span


class Outcome(NamedTuple):
    damaged: list[Place]
    """The zones and the read-only spans that the kernel has changed."""
    checksums: dict[Place, bytes]
    """Of each span that it may write."""


class Workshop:
    """A queue for trials, and the last launch's copies, since a GPU is slow to allocate."""

    _CLOSING_RANK: ClassVar[int] = 2

    def __init__(self, like: CommandQueue) -> None:
        self.queue = CommandQueue(like.context, like.device)
        self.lock = RLock()
        self.spare: list[LinearMemory] = []
        self.poison = lru_cache(256)(partial(_upload_poison, like.context))
        like._adopt(self)

    def _close(self, wait: bool) -> None:
        self.spare = []

    def take(self, arena: Arena) -> LinearMemory:
        kind = SVM if arena.original._is_svm else Buffer
        for memory in self.spare:
            if type(memory) is kind and memory.nbytes == arena.nbytes:
                self.spare.remove(memory)
                return memory
        return kind(self.queue.context, arena.nbytes, np.uint8)


class Trials:
    """The copies for one launch. Use it while holding the workshop's lock."""

    def __init__(self, workshop: Workshop, arenas: Sequence[Arena], launch: Launch) -> None:
        self.arenas, self._launch = arenas, launch
        self._workshop, self._queue = workshop, workshop.queue
        self._kernels = self._queue.context._helper(_build_kernels)
        self._copies = {arena: workshop.take(arena) for arena in arenas}
        workshop.spare = list(self._copies.values())
        self._views = {
            operand.name: self._view_of(arena, operand)
            for arena in arenas
            for operand in arena.operands
        }
        self.zones = self._places(lambda arena: arena.zones)
        self._written = self._places(lambda arena: arena.written)
        self._read_only = self._places(lambda arena: arena.read_only)
        self._rows = len(self.zones) + len(self._written) + 2 * len(self._read_only)
        self._findings = Buffer(self._queue.context, (self._rows or 1, _ROW), np.uint32)
        self._is_first = True

    def run(self, poison: Poison, patch: tuple[Place, Poison] | None = None) -> Outcome:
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
        before = {place: self._checksum(place, next(rows)) for place in read_only}
        self._launch(self._queue, self._views)
        after = {place: self._checksum(place, next(rows)) for place in [*read_only, *self._written]}
        zones = {zone: self._find_damage(zone, poison, next(rows)) for zone in self.zones}

        findings = self._findings.read(self._queue)
        damaged = [zone for zone, row in zones.items() if findings[row].any()]
        damaged += [x for x in read_only if (findings[before[x]] != findings[after[x]]).any()]
        return Outcome(damaged, {x: findings[after[x]].tobytes() for x in self._written})

    def commit(self) -> None:
        """Make the last trial's results the launch's."""
        try:
            for place in self._written:
                self._copy_of(place).copy_to(self._queue, place.arena.original_of(place.span))
        finally:  # after Ctrl-C too, or the copies would race the program's next commands
            self._queue.finish()

    def read(self, place: Place) -> Array:
        return self._copy_of(place).read(self._queue)

    def changes(self, place: Place, poison: Poison) -> Array:
        """The offsets of the bytes that the last trial has changed in a damaged place."""
        arena, span = place
        if place in self.zones:
            period = poisons.bytes_of(poison, *self._recipe(arena))
            expected = np.resize(np.roll(period, -(span.start % PERIOD)), span.nbytes)
        else:
            expected = arena.original_of(span).read(self._queue)
        return span.start + np.flatnonzero(self.read(place) != expected)

    def _places(self, spans: Callable[[Arena], list[Span]]) -> list[Place]:
        return [Place(arena, span) for arena in self.arenas for span in spans(arena) if span.nbytes]

    def _view_of(self, arena: Arena, operand: Operand) -> StridedView:
        layout = operand.view.layout
        moved = layout._replace(offset=layout.offset + arena.shift)
        return operand.view._replace(memory=self._copies[arena], layout=moved, guard=None)

    def _copy_of(self, place: Place) -> LinearMemory:
        return self._copies[place.arena][slice(*place.span)]

    def _load(self, places: list[Place]) -> None:
        for place in places:
            place.arena.original_of(place.span).copy_to(self._queue, self._copy_of(place))

    def _recipe(self, arena: Arena) -> tuple[DType, int]:
        return poisons.lane_of(arena.operands[0].element.base), self.arenas.index(arena)

    def _paint(self, place: Place, poison: Poison) -> None:
        period = self._workshop.poison(poison, *self._recipe(place.arena))
        self._submit("paint", place, 1, period)

    def _find_damage(self, place: Place, poison: Poison, row: int) -> int:
        period = self._workshop.poison(poison, *self._recipe(place.arena))
        self._submit("find_damage", place, 1, period, self._findings, row)
        return row

    def _checksum(self, place: Place, row: int) -> int:
        run = _BLOCKS_PER_GROUP // self._group("checksum")
        self._submit("checksum", place, run, run, self._findings, row)
        return row

    def _group(self, name: str) -> int:
        device = self._queue.device
        if name == "checksum" and device._is_cpu:
            return 1
        return min(_ROW, device.max_work_group_size, device.max_work_item_sizes[0])

    def _submit(self, name: str, place: Place, run: int, *arguments: object) -> None:
        """Launch one of our kernels on a span, with a work item for each `run` blocks."""
        (start, end), group = place.span, self._group(name)
        blocks = (end - 1) // _BLOCK + 1 - start // _BLOCK
        size = _round_up(blocks, run * group) // run
        memory = self._copies[place.arena]
        self._kernels[name].submit(
            self._queue, size, memory, start, end, *arguments, local_size=group
        )


def _build_kernels(context: Context) -> dict[str, Kernel]:
    source = Path(__file__).with_name("zones.cl").read_text(encoding="utf-8")
    kernels = dict(Program(context, source, defines={"PERIOD": PERIOD, "ROW": _ROW}).kernels)
    for kernel in kernels.values():
        kernel._is_sanitized = False
    return kernels


def _upload_poison(context: Context, poison: Poison, lane: DType, number: int) -> Buffer:
    return Buffer.from_array(context, poisons.bytes_of(poison, lane, number).view(np.uint32))
