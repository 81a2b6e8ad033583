"""What a context keeps for its plans: kernels, and tables. Each stream keeps its own plans."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver import api
from clwrap._kernel.kernel import Kernel
from clwrap._memory.buffer import Buffer
from clwrap._program.program import Program
from clwrap.array._codegen.template import KernelSource
from clwrap.array._planning.plan import Table
from clwrap.array._planning.programs import pass_on_warnings, program_of

_MOST_KERNELS = 2048
_MOST_TABLE_BYTES = 1 << 30
_MEMORY_PER_TABLE_BYTE = 16
_LEAST_BUFFER_BYTES = 16 << 10  # what a table counts for, so that tiny ones are limited too


class Built(NamedTuple):
    program: Program
    kernel: Kernel
    fits_group: bool
    """Whether the device can run it in groups of the size that it needs."""
    fits_local_memory: bool
    """A driver may count more than the kernel declares: rusticl 22 counts it twice."""


def kernel_for(context: Context, device: Device, source: KernelSource) -> Built:
    built = context._helper(_kernel_cache)(device, source)
    if source.user is not None:
        pass_on_warnings(source.user, built.program)
    return built


def _kernel_cache(context: Context) -> Callable[[Device, KernelSource], Built]:
    return lru_cache(_MOST_KERNELS)(partial(_build, context))


def _build(context: Context, device: Device, source: KernelSource) -> Built:
    program = program_of(context, source.text, source.user)
    kernel = program.kernels[source.name]
    kernel._is_sanitized = source.user is not None
    info = kernel.work_group_info(device)
    return Built(
        program,
        kernel,
        info.work_group_size >= source.group,
        info.local_mem_size <= device.local_mem_size,
    )


def table_for(context: Context, table: Table) -> Buffer:
    return context._helper(_TableCache).get(context, table)


class _TableCache:
    """Drops the least recently used tables beyond its limit, and all if memory runs out."""

    def __init__(self, context: Context) -> None:
        self._buffers: OrderedDict[Table, Buffer] = OrderedDict()
        memory = min(device.global_mem_size for device in context.devices)
        self._most_bytes = min(memory // _MEMORY_PER_TABLE_BYTE, _MOST_TABLE_BYTES)
        _table_caches.add(self)

    def get(self, context: Context, table: Table) -> Buffer:
        # There is no lock. At worst, a race or an interrupt has a table made twice.
        buffer = self._buffers.pop(table, None)
        if buffer is None:
            buffer = Buffer.from_array(context, table.make(*table.arguments).view("u1"))
            self._make_room(buffer.nbytes)
        self._buffers[table] = buffer
        return buffer

    def _make_room(self, nbytes: int) -> None:
        for table, buffer in reversed(self._buffers.copy().items()):
            nbytes += max(buffer.nbytes, _LEAST_BUFFER_BYTES)
            if nbytes > self._most_bytes:
                self._buffers.pop(table, None)

    def empty(self) -> None:
        self._buffers.clear()


_table_caches: weakref.WeakSet[_TableCache] = weakref.WeakSet()


def drop_tables(context: Context) -> None:
    context._helper(_TableCache).empty()


def drop_all_tables() -> None:
    for cache in list(_table_caches):
        cache.empty()


api.reclaim_hooks.append(drop_all_tables)
