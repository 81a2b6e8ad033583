"""Copies of the memory that a call can write, to put back after each trial."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.image import Image
from clwrap._memory.kernel_argument import QueueMemory
from clwrap._memory.linear import LinearMemory
from clwrap._memory.values import Array
from clwrap._queue.queue import CommandQueue
from clwrap._runtime.signals import uninterruptible
from clwrap._tuning.comparison import Results, difference
from clwrap._tuning.inspection import Named
from clwrap.errors import Error


class Snapshot:
    """The contents of some memory at one moment. Each copy is where its original is.

    Attributes:
        memory: Those of the given buffers, images, SVM and arrays that a call could write, by name.
    """

    def __init__(self, queue: CommandQueue, memory: list[Named]) -> None:
        self._queue = queue
        self.memory: dict[str, Any] = {}
        for name, each in memory:
            while name in self.memory:  # two functions' variables
                name += "'"
            if _is_writable(queue, each):
                self.memory[name] = each
        self._copies = {name: _copy_of(queue, each) for name, each in self.memory.items()}
        # Arrays have queues of their own.
        arrays: list[Any] = [x for x in self.memory.values() if isinstance(x, QueueMemory)]
        others = [array.device for array in arrays]
        self._queues = list(dict.fromkeys([queue, *others]))
        self.finish()

    def restore(self) -> None:
        """Put the contents back, and wait. If that is interrupted, the copies are still made."""
        try:
            with suppress(Error):  # a failure of the last trial would make the copies fail too
                self.finish()
        finally:
            self._start_restoring()
        self.finish()

    def is_all_of(self, results: Results) -> bool:
        """Whether some results are just what was there before."""
        for name, copy in self._copies.items():
            if difference({name: results[name]}, {name: contents_of(self._queue, copy)}, 0):
                return False
        return len(results) == len(self.memory)

    def finish(self) -> None:
        for queue in self._queues:
            queue.finish()

    @uninterruptible
    def _start_restoring(self) -> None:
        for name, original in self.memory.items():
            copy = self._copies[name]
            if isinstance(original, Memory):
                self._queue.barrier()  # it may be out of order, and views may overlap
                copy.copy_to(self._queue, original)
            else:
                original[...] = copy
        self._queue.barrier()


def contents_of(queue: CommandQueue, memory: Any) -> Array:
    """A new NumPy array of the elements."""
    if isinstance(memory, np.ndarray):
        return np.array(memory, order="C")
    if isinstance(memory, Image) and memory._padded:  # the kernels see the hidden channels too
        memory = _copy_of(queue, memory)
        queue.barrier()
    contents: Array = memory.read(queue) if isinstance(memory, Memory) else memory.read()
    return contents


def _is_writable(queue: CommandQueue, memory: Any) -> bool:
    if isinstance(memory, Memory):
        return not memory.closed and memory.context._ptr == queue.context._ptr
    if isinstance(memory, np.ndarray):
        return memory.flags.writeable and memory.dtype.kind in "biufcV"
    return bool(memory.flags.writeable and not memory.device.closed)


def _copy_of(queue: CommandQueue, memory: Any) -> Any:
    if not isinstance(memory, Memory):
        return memory.copy()
    copy: Memory
    if isinstance(memory, LinearMemory):
        copy = memory._temporary()
    else:  # an image, whose pixels may have more channels than the host sees
        copy = Buffer(memory.context, memory._device_shape(), memory.dtype)
    memory.copy_to(queue, copy)
    return copy
