"""Giving back the device memory that no array uses."""

from __future__ import annotations

from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.pool import empty_all_pools
from clwrap.array._planning.caches import drop_all_tables, drop_tables

__all__ = ["free_unused_memory"]


def free_unused_memory(device: DeviceLike | None = None) -> None:
    """Give the driver back the memory that is kept for reuse, on one queue or by default on all.

    That is the memory of arrays that are gone, and the tables of Fourier transforms, which the
    queues of a context share. It is needed only to make room for another library or process.
    Does not wait: what a pending command uses is freed after it. NumPy has no such function.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> del x
        >>> xp.free_unused_memory()
    """
    if device is None:
        empty_all_pools()
        drop_all_tables()
    else:
        stream = stream_for(device)
        stream.pool.empty()
        drop_tables(stream.queue.context)
