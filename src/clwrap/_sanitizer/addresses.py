"""Finding addresses of SVM among a launch's data. They would lead a trial to the real memory."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clwrap._queue.queue import CommandQueue
from clwrap._sanitizer.arenas import Arena, Operand


def holds_addresses(queue: CommandQueue, arenas: Sequence[Arena], values: Sequence[bytes]) -> bool:
    """Whether any word of the memory, or of the values, is an address in the launch's SVM."""
    memories = [operand.view.memory for arena in arenas for operand in arena.operands]
    shared = [memory._owner() for memory in memories if memory._is_svm]
    if not shared:
        return False
    holders = [arena for arena in arenas if any(map(_may_hold_addresses, arena.operands))]
    for data in [*values, *(arena.original.read(queue).tobytes() for arena in holders)]:
        words = np.frombuffer(data, np.uint64, len(data) // 8)
        for memory in shared:
            if ((words >= memory._ptr) & (words <= memory._ptr + memory.nbytes)).any():
                return True
    return False


def _may_hold_addresses(operand: Operand) -> bool:
    element = operand.element.base
    return element.kind == "V" or (element.kind in "iu" and element.itemsize in (1, 8))
