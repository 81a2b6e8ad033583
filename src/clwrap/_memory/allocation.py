"""Creating the driver's buffers, within the device's limits."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._memory.modes import Mode, flags_for
from clwrap._queue.release import own_deferred, sweep_crowded
from clwrap._queue.state import crowded
from clwrap.errors import OutOfMemoryError


def check_allocation(context: Context, nbytes: int, function: str) -> None:
    if nbytes > context._max_allocation:
        device = min(context.devices, key=lambda device: device.max_mem_alloc_size)
        raise OutOfMemoryError(
            c.CL_INVALID_BUFFER_SIZE,
            function,
            f"cannot allocate {nbytes} bytes: {device!r} allows {context._max_allocation} in one "
            "object (max_mem_alloc_size). Split the data",
        )


def out_of_memory(context: Context, nbytes: int, code: int, function: str) -> OutOfMemoryError:
    total = min(device.global_mem_size for device in context.devices)
    message = f"no room for {nbytes} bytes, even after collecting garbage; the device has {total}"
    return OutOfMemoryError(code, function, message)


@contextmanager
def allocating(context: Context, nbytes: int) -> Iterator[None]:
    """Add the request and the limit to the driver's bare error."""
    try:
        yield
    except OutOfMemoryError as error:
        raise out_of_memory(context, nbytes, error.code, error.function) from None


def property_list(properties: Sequence[int]) -> list[int]:
    listed = [operator.index(each) for each in properties]
    if len(listed) % 2:
        raise ValueError(f"properties are pairs of a key and a value, got {listed}")
    return [*listed, 0]


def create_buffer(
    context: Context,
    nbytes: int,
    flags: int = 0,
    host: Any = ffi.NULL,
    properties: Sequence[int] | None = None,
    mode: Mode = "rw",
) -> Handle:
    api, handle, access = context._api, context._open(), flags_for(mode)
    check_allocation(context, nbytes, "clCreateBuffer")
    if crowded:
        sweep_crowded()
    if not nbytes:  # OpenCL has no empty buffers
        nbytes, flags, host = 1, 0, ffi.NULL
    with allocating(context, nbytes):
        if properties is None:
            ptr = api.clCreateBuffer(handle.ptr, flags | access, nbytes, host)
        else:
            listed = property_list(properties)
            ptr = api.clCreateBufferWithProperties(handle, listed, flags | access, nbytes, host)
    return own_deferred(context, "MemObject", ptr)
