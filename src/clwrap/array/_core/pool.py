"""A queue's spare memory, so that a loop of temporaries allocates nothing after its first round.

The queue runs in order, so a block can serve a new array while commands still use it for the old.
"""

from __future__ import annotations

import itertools
import weakref
from collections import defaultdict
from typing import ClassVar

import numpy as np

from clwrap._driver import api
from clwrap._driver.handle import Handle
from clwrap._memory.buffer import Buffer
from clwrap._memory.linear import LinearMemory
from clwrap._queue.queue import CommandQueue, open_state

Block = Handle
"""A claim on memory, which an array shares with its views.

When the last of them goes, the handle puts its serial number back on a free list. With the C
module that runs no Python, so Ctrl-C cannot get lost in it.
"""
Place = tuple[LinearMemory, int]
"""Bytes, and the offset of an array's first element in them. Kernels take the two as they are."""

_SMALLEST_CLASS = 256
_CLASS_BITS = 3  # eight sizes for each doubling, so at most an eighth of a block is wasted
_LEAST_SPARE_BYTES = 256 << 20
_SHARED = object()

_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


class Pool:
    """Before it asks the driver for more memory, it trims its spare blocks to a limit.

    That is twice the most that arrays have used at once, or 256 MiB if that is more, and at most a
    quarter of the device's memory.
    """

    _CLOSING_RANK: ClassVar[int] = 2

    def __init__(self, queue: CommandQueue) -> None:
        self._queue = queue
        self._most_spare = queue.device.global_mem_size // 4
        self._largest = queue.context._max_allocation
        self._serials = itertools.count(1)
        self._places: dict[int, Place] = {}
        # The spare blocks' numbers, by size class. A class that grows moves to the end, so it is
        # trimmed last. No lock guards this: a block belongs to whoever has popped its number.
        self._free: defaultdict[int, list[int]] = defaultdict(list)
        self._held = self._peak = 0
        queue._adopt(self)
        _pools.add(self)

    def size_class(self, nbytes: int) -> int:
        step = 1 << max(nbytes.bit_length() - 1 - _CLASS_BITS, 0)
        rounded = max(nbytes + -nbytes % step, _SMALLEST_CLASS)
        return max(min(rounded, self._largest), nbytes)

    def take(self, size_class: int) -> tuple[Block, Place]:
        free = self._free[size_class]
        while True:
            try:
                serial = free.pop()
            except IndexError:
                serial = self._allocate(size_class)
            if place := self._places.get(serial):  # else it has left the pool
                return Handle(serial, free.append), place

    def _allocate(self, size_class: int) -> int:
        open_state(self._queue)
        spare = sum(size * len(free) for size, free in self._free.copy().items())
        self._peak = max(self._peak, self._held - spare + size_class)
        allowed = min(max(2 * self._peak, _LEAST_SPARE_BYTES), self._most_spare)
        if spare > allowed:
            self._release(spare - allowed)
        buffer = Buffer(self._queue.context, size_class, np.uint8)
        serial = next(self._serials)
        self._places[serial] = (buffer, 0)
        self._held += size_class
        self._free[size_class] = self._free.pop(size_class, [])
        return serial

    def _release(self, nbytes: float) -> None:
        for size, free in self._free.copy().items():
            while nbytes > 0:
                try:
                    self._forget(free.pop())
                except IndexError:
                    break
                nbytes -= size

    def _forget(self, serial: int) -> None:
        if place := self._places.pop(serial, None):
            self._held -= place[0]._nbytes

    def share(self, block: Block) -> None:
        """A `Buffer` of this block has been handed out, so the block must never be reused."""
        block.owner = _SHARED
        self._forget(block.ptr)

    def empty(self) -> None:
        self._release(float("inf"))
        self._peak = 0

    def _close(self, wait: bool) -> None:
        self._places.clear()
        self._free.clear()


def unpooled_block(*, shared: bool) -> Block:
    """A block for memory that no pool has made."""
    return Handle(0, None, _SHARED if shared else None)


def is_shared(block: Block) -> bool:
    """Whether the user has the memory as a `Buffer`, and so may change it unseen."""
    return block.owner is _SHARED


def empty_all_pools() -> None:
    for pool in list(_pools):
        pool.empty()


api.reclaim_hooks.append(empty_all_pools)
