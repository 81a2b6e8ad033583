"""Creating the driver's buffers, within the device's limits."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle, releaser
from clwrap._queue.release import own_deferred, sweep_crowded, when_idle
from clwrap._queue.state import crowded
from clwrap._runtime import log
from clwrap._runtime.process import Drivers, speedups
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
) -> Handle:
    api, handle = context._api, context._open()
    check_allocation(context, nbytes, "clCreateBuffer")
    if crowded:
        sweep_crowded()
    if not nbytes:  # OpenCL has no empty buffers
        nbytes, flags, host = 1, 0, ffi.NULL
    with allocating(context, nbytes):
        if properties is None:
            ptr = api.clCreateBuffer(handle.ptr, flags, nbytes, host)
        else:
            listed = property_list(properties)
            ptr = api.clCreateBufferWithProperties(handle, listed, flags, nbytes, host)
    return own_deferred(context, "MemObject", ptr)


class Allocator:
    """Makes one context's plain buffers, with all that can be worked out once at hand."""

    def __init__(self, context: Context) -> None:
        api = context._api
        self.create: Callable[[int], int]
        """Takes the size, and gives 0 if the driver refuses."""
        if speedups is None or api.synchronous:
            function, ptr = api.raw.clCreateBuffer, context._ptr
            self.create = lambda nbytes: function(ptr, 0, nbytes, ffi.NULL, ffi.NULL)
        else:
            self.create = partial(
                speedups.create_buffer, api.address("clCreateBuffer"), context._ptr
            )
        self.release = releaser(api, "MemObject")
        self.retire = when_idle(context)


def create_plain_buffer(context: Context, nbytes: int) -> Handle:
    """`create_buffer` without its options, for less. It leaves every failure to that function."""
    owner = context._handle
    allocator: Any = context._helpers.get(Allocator) or context._helper(Allocator)
    is_routine = Drivers.running and not crowded and not log.debugging()
    if is_routine and owner is not None and 0 < nbytes <= context._max_allocation:
        ptr = allocator.create(nbytes)
        if ptr:
            return Handle(ptr, allocator.release, owner, allocator.retire)
    return create_buffer(context, nbytes)
