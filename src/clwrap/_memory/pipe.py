"""Pipes."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

import numpy as np

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context, open_context
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.handle import Handle
from clwrap._driver.info import number
from clwrap._memory.allocation import allocating, check_allocation
from clwrap._memory.driver_object import ForeignMemory, MemoryObject
from clwrap._memory.host import device_dtype
from clwrap._memory.kernel_argument import Argument, handle_argument
from clwrap._memory.values import DType, describe
from clwrap._queue.release import own_deferred

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Pipe(MemoryObject):
    """A first-in, first-out channel between kernels. The host cannot read or write it.

    Args:
        context: The context.
        capacity: How many packets it holds.
        dtype: The type of a packet.
    """

    def __init__(self, context: Context, capacity: int, dtype: DTypeLike) -> None:
        handle = open_context(context)
        packet, capacity = device_dtype(dtype), operator.index(capacity)
        context._require(_has_pipes, "pipes")
        largest = min(device.pipe_max_packet_size for device in context.devices)
        if packet.itemsize > largest:
            raise ValueError(f"a packet of {packet.itemsize} bytes is over the limit of {largest}")
        if not 0 < capacity < 2**32:
            raise ValueError(f"a pipe holds 1 to {2**32 - 1} packets, got {capacity}")
        check_allocation(context, capacity * packet.itemsize, "clCreatePipe")
        with allocating(context, capacity * packet.itemsize):
            ptr = context._api.clCreatePipe(handle, 0, packet.itemsize, capacity, ffi.NULL)
        self._start(context, own_deferred(context, "MemObject", ptr), capacity, packet)

    def _start(self, context: Context, handle: Handle, capacity: int, dtype: DType) -> None:
        self._context, self._capacity, self._dtype = context, capacity, dtype
        self._attach(context._api, handle, context)

    @classmethod
    def from_int_ptr(
        cls,
        ptr: int,
        context: Context | None = None,
        dtype: DTypeLike | None = None,
        *,
        retain: bool = True,
    ) -> Pipe:
        """Wrap another library's pipe, whose packets are of `dtype`, or by default bytes.

        `ptr` is the handle, and `context` its context, if you have that wrapped already. With
        `retain=False`, this takes over the caller's reference.
        """
        memory = ForeignMemory(ptr, context)
        if memory.type != c.CL_MEM_OBJECT_PIPE:
            raise ValueError(f"{ptr:#x} is a buffer or an image, not a pipe")
        size, capacity = (
            number(query(memory.api.clGetPipeInfo, memory.ptr, parameter))
            for parameter in (c.CL_PIPE_PACKET_SIZE, c.CL_PIPE_MAX_PACKETS)
        )
        packet = np.dtype((np.void, size)) if dtype is None else device_dtype(dtype)
        if packet.itemsize != size:
            raise ValueError(
                f"the pipe's packets have {size} bytes, {packet} has {packet.itemsize}"
            )
        pipe = cls.__new__(cls)
        pipe._start(memory.context, memory.take(retain), capacity, packet)
        return pipe

    @property
    def capacity(self) -> int:
        """How many packets it holds."""
        return self._capacity

    @property
    def dtype(self) -> DType:
        """The type of a packet."""
        return self._dtype

    def _as_argument(self, written: bool) -> Argument:
        argument = handle_argument(self._context._token((Pipe, self._dtype)), self._open())
        self._remember(argument)
        return argument

    def _describe(self) -> str:
        return f"of {self._capacity} {describe(self._dtype)}"


def _has_pipes(device: Device) -> bool:
    return device.numeric_version >= (2, 0) and device.max_pipe_args > 0
