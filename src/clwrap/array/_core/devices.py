"""Which queue a new array goes on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._device.selection import select_device
from clwrap._queue.queue import CommandQueue
from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.array._core.stream import Stream, stream_of
from clwrap.enums import QueueProperties

DeviceLike: TypeAlias = CommandQueue | Device

_chosen: ContextVar[CommandQueue | None] = ContextVar("default_device", default=None)
_default_queues: dict[Device, CommandQueue] = {}
_selected: dict[str | None, Device] = {}  # by the value of CLWRAP_DEVICE
_lock = RLock()


def stream_for(device: DeviceLike | None) -> Stream:
    """The stream that a `device=` argument means."""
    if device is None:
        device = _chosen.get() or _selected_device()
    if isinstance(device, Device):
        device = _default_queue(device)
    if not isinstance(device, CommandQueue):
        hint = ". cl.select_device takes a query" if isinstance(device, str) else ""
        raise TypeError(f"device must be a CommandQueue or a Device, got {device!r}{hint}")
    return stream_of(device)


def _selected_device() -> Device:
    query = os.environ.get("CLWRAP_DEVICE")
    return _selected.get(query) or _selected.setdefault(query, select_device())


def _default_queue(device: Device) -> CommandQueue:
    with unless_finalizing(_lock):
        queue = _default_queues.get(device)
        if queue is None or queue.closed:
            # A trace can time only a profiling queue, and the user has no say in this one.
            profiling = QueueProperties.PROFILING in device.queue_properties
            queue = _default_queues[device] = CommandQueue(Context(device), profiling=profiling)
        return queue


@contextmanager
def default_device(device: DeviceLike) -> Iterator[CommandQueue]:
    """Make new arrays on a queue, or on a `Device`'s default queue, inside a `with` block.

    It holds for this thread or asyncio task, gives the queue, and does not wait. Arrays that exist
    stay where they are, and so do the results of operations on them. Outside any block, new arrays
    go on the device that `cl.select_device()` picks.

    Examples:
        >>> queue = cl.CommandQueue(cl.Context())
        >>> with xp.default_device(queue):
        ...     x = xp.asarray([1, 2, 3])
        >>> x.device is queue
        True
    """
    queue = stream_for(device).queue
    token = _chosen.set(queue)
    try:
        yield queue
    finally:
        _chosen.reset(token)
