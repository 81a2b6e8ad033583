"""Running a kernel on host arrays: copies in before the launch, and back after it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from clwrap._argument import Bindable
from clwrap._kernel.slots import IMAGE_KINDS, ImageSlot, PointerSlot, Slot
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.host import as_array, destination_array, shared_array
from clwrap._memory.image import Image
from clwrap._memory.values import Array
from clwrap._queue import CommandQueue
from clwrap.enums import ImageKind


class HostArrays:
    """A call's arguments, with each host array replaced by device memory."""

    def __init__(self, slots: Sequence[Slot], arguments: Sequence[object]) -> None:
        self._uploads: list[tuple[Slot, Array, Memory]] = []
        self.arguments = list(arguments)
        for index, (slot, value) in enumerate(zip(slots, arguments, strict=False)):
            if isinstance(slot, PointerSlot | ImageSlot) and _is_host_data(value):
                try:
                    self.arguments[index] = self._upload(slot, value)
                except (TypeError, ValueError, OverflowError) as error:
                    raise type(error)(f"{slot.label}: {error}") from None

    def _upload(self, slot: Slot, value: Any) -> Memory:
        if isinstance(value, list | tuple) and not slot.written:
            return Buffer.from_array(slot.context, value, slot.dtype)
        array = shared_array(value, "what the kernel writes") if slot.written else as_array(value)
        if slot.written:
            if not array.flags.writeable:
                raise ValueError("the array is read-only, but the parameter is not const")
            destination_array(array, array.shape, array.dtype, "the result")
        memory = self._earlier_copy(slot, array)
        if memory is None and isinstance(slot, PointerSlot):
            memory = Buffer.from_array(slot.context, array)
        elif memory is None:
            kind = IMAGE_KINDS.get(slot.parameter._type) if slot.parameter else None
            memory = Image.from_array(slot.context, value, kind=kind or ImageKind.IMAGE_2D)
        self._uploads.append((slot, array, memory))
        return memory

    def _earlier_copy(self, slot: Slot, array: Array) -> Memory | None:
        """One array passed twice is one buffer, as it would be in C."""
        for earlier_slot, earlier, memory in self._uploads:
            if earlier.__array_interface__ == array.__array_interface__:
                return memory if isinstance(slot, PointerSlot) else None
            if slot.written and earlier_slot.written and np.shares_memory(array, earlier):
                raise ValueError("the array overlaps another that the kernel writes")
        return None

    def copy_back(self, queue: CommandQueue) -> None:
        for slot, array, memory in self._uploads:
            if slot.written:
                memory.read(queue, array)


def _is_host_data(value: object) -> bool:
    if value is None or isinstance(value, Bindable | np.generic | int | float | complex | str):
        return False
    return not hasattr(value, "_argument")
