"""Running a kernel on host arrays: copies in before the launch, and back after it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from clwrap import types
from clwrap._kernel.converters import IMAGE_KINDS, Converter, ImageConverter, PointerConverter
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.host import destination_array, shared_array
from clwrap._memory.host_data import as_array
from clwrap._memory.image import Image
from clwrap._memory.kernel_argument import Bindable
from clwrap._memory.modes import Mode
from clwrap._memory.values import Array, DType
from clwrap._queue.queue import CommandQueue


class HostArrays:
    """A call's arguments, with each host array replaced by device memory."""

    def __init__(self, converters: Sequence[Converter], arguments: Sequence[object]) -> None:
        self._uploads: list[tuple[Converter, Array, Memory]] = []
        self.arguments = list(arguments)
        for index, (converter, value) in enumerate(zip(converters, arguments, strict=False)):
            if isinstance(converter, PointerConverter | ImageConverter) and _is_host_data(value):
                try:
                    self.arguments[index] = self._upload(converter, value)
                except (TypeError, ValueError, OverflowError) as error:
                    raise type(error)(f"{converter.label}: {error}") from None

    def _upload(self, converter: Converter, value: Any) -> Memory:
        if isinstance(value, list | tuple) and not converter.written:
            if converter.dtype is None:
                raise TypeError("the type of its elements is unknown, so it takes a NumPy array")
            return Buffer.from_array(converter.context, value, _dtype_for(value, converter.dtype))
        array = self._written_array(converter, value) if converter.written else as_array(value)
        memory: Memory
        if isinstance(converter, PointerConverter):
            memory = self._earlier_buffer(array) or Buffer.from_array(converter.context, array)
        else:
            kind = IMAGE_KINDS.get(converter.parameter._type) if converter.parameter else None
            mode: Mode = "rw" if converter.written else "r"
            memory = Image.from_array(converter.context, value, kind=kind or "2d", mode=mode)
        self._uploads.append((converter, array, memory))
        return memory

    def _written_array(self, converter: Converter, value: object) -> Array:
        """The array to copy a result back to, which must not overwrite another result."""
        array = shared_array(value, "what the kernel writes")
        if not array.flags.writeable:
            raise ValueError("the array is read-only, but the parameter is not const")
        destination_array(array, array.shape, array.dtype, "the result")
        for earlier_converter, earlier, memory in self._uploads:
            if isinstance(converter, PointerConverter) and memory is self._earlier_buffer(array):
                continue
            if earlier_converter.written and np.shares_memory(array, earlier):
                raise ValueError("the array overlaps another that the kernel writes")
        return array

    def _earlier_buffer(self, array: Array) -> Buffer | None:
        """One array passed twice is one buffer, as it would be in C."""
        for _, earlier, memory in self._uploads:
            is_same = earlier.__array_interface__ == array.__array_interface__
            if is_same and isinstance(memory, Buffer):
                return memory
        return None

    def copy_back(self, queue: CommandQueue) -> None:
        for converter, array, memory in self._uploads:
            if converter.written:
                memory.read(queue, array)


def _dtype_for(values: Sequence[Any], pointee: DType) -> DType:
    """The dtype to upload a list as. Like an array, it may give vectors as a run of numbers."""
    lane = pointee.base
    # A flat list for 3-vectors would not say whether it includes their padding.
    if pointee.ndim != 1 or lane.kind == "V" or types._lanes(pointee) == 3:
        return pointee
    given = np.asarray(values)
    if given.dtype.kind == "c" and lane in (np.float32, np.float64):
        lane = np.result_type(lane, np.complex64)
    elif given.ndim != 1:
        return pointee
    return pointee if given.size * lane.itemsize % pointee.itemsize else lane


def _is_host_data(value: object) -> bool:
    if value is None or isinstance(value, Bindable | np.generic | int | float | complex | str):
        return False
    return not hasattr(value, "_argument")
