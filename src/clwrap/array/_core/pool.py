"""A queue's spare memory, so that a loop of temporaries allocates nothing after its first round.

The queue runs in order, so a block can serve a new array while commands still use it for the old.
"""

from __future__ import annotations

import math
import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from clwrap._driver import api
from clwrap._driver.handle import Handle
from clwrap._driver.resource import WeakKey
from clwrap._queue.queue import CommandQueue, open_state
from clwrap.array._core.storage import Storage

Block = Handle
"""A claim on some `Storage`, which is its `owner`. An array shares it with its views.

When the last of them goes, `retire` puts an heir on a free list. Only the block holds its storage,
so one that an interrupt makes miss the list goes back to the driver: none is lost or used twice.
"""

LARGE_BYTES = 64 << 10

before_growing: list[Callable[[], object]] = []
"""Called before a pool asks the driver for `LARGE_BYTES` or more. They may free some blocks."""

_SMALLEST_CLASS = 256
_CLASS_BITS = 3  # eight sizes for each doubling, so at most an eighth of a block is wasted
_LEAST_SPARE_BYTES = 256 << 20

_pools: weakref.WeakSet[MemoryPool] = weakref.WeakSet()


class MemoryPool:
    """Before it asks the driver for more memory, it trims its spare blocks to a limit.

    That is twice the most that arrays have used at once, or 256 MiB if that is more, and at most a
    quarter of the device's memory.
    """

    _CLOSING_RANK: ClassVar[int] = 2

    def __init__(self, queue: CommandQueue) -> None:
        self._queue = queue
        self._most_spare = queue.device.global_mem_size // 4
        self._largest = queue.context._max_allocation
        self._is_exact = queue.device._quirks.checks_each_access
        # Both are by size class. A class that grows moves to the end of `spare`, so it is trimmed
        # last. No lock guards them: a block belongs to whoever has popped it.
        self.spare: defaultdict[int, list[Block]] = defaultdict(list)
        self._made: dict[int, dict[WeakKey, None]] = {}
        self._peak = 0
        queue._adopt(self)
        _pools.add(self)

    @property
    def nbytes(self) -> int:
        """The memory that the pool has got from the driver, in use or spare."""
        return _total(self._made)

    def size_class(self, nbytes: int) -> int:
        if self._is_exact:
            return max(nbytes, 1)
        step = 1 << max(nbytes.bit_length() - 1 - _CLASS_BITS, 0)
        rounded = max(nbytes + -nbytes % step, _SMALLEST_CLASS)
        return max(min(rounded, self._largest), nbytes)

    def take(self, size_class: int, nbytes: int) -> Block:
        """`_csrc/arrays.c` has a twin of this."""
        free = self.spare[size_class]
        try:
            # After a plain call of `pop`, a signal's handler could drop the block unclaimed.
            for block in iter(free.pop, None):
                block.retire = free.append
                break
        except IndexError:
            block = self._grow(size_class)
            block.retire = free.append
        storage: Any = block.owner
        storage.notes, storage.is_watched, storage.used = None, False, nbytes
        return block

    def _grow(self, size_class: int) -> Block:
        open_state(self._queue)
        if size_class >= LARGE_BYTES:
            for hook in before_growing:
                hook()
            try:
                return self.spare[size_class].pop()
            except IndexError:
                pass
        spare = _total(self.spare)
        self._peak = max(self._peak, self.nbytes - spare + size_class)
        allowed = min(max(2 * self._peak, _LEAST_SPARE_BYTES), self._most_spare)
        self._release(spare - allowed)
        storage = Storage(self._queue.context, size_class, np.uint8)
        made = self._made.setdefault(size_class, {})
        made[WeakKey(storage, made.pop)] = None
        self.spare[size_class] = self.spare.pop(size_class, [])
        return Handle(0, None, storage)

    def _release(self, nbytes: float) -> None:
        if nbytes <= 0:
            return
        for size, free in self.spare.copy().items():
            while nbytes > 0:
                try:
                    free.pop()
                except IndexError:
                    break
                nbytes -= size

    def empty(self) -> None:
        self._release(math.inf)
        self._peak = 0

    def _close(self, wait: bool) -> None:
        self.empty()
        self.spare.clear()


def _total(by_size: dict[int, Any]) -> int:
    return sum(size * len(members) for size, members in by_size.copy().items())


def unpooled_block(storage: Storage) -> Block:
    return Handle(0, None, storage)


def empty_all_pools() -> None:
    for pool in list(_pools):
        pool.empty()


api.reclaim_hooks.append(empty_all_pools)
