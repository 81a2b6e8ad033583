"""Copying host data to an array."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap._queue.event import Event
from clwrap._queue.state import QueueState
from clwrap._queue.wait import native_threads
from clwrap._runtime.threads import deadline_after
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.sharing import elements_of

_SMALLEST_UNCOPIED = 1 << 16
_MOST_PENDING_BYTES = 256 << 20
_BATCH_BYTES = 4 << 20  # one event stands for this much
_BYTES_PER_COMMAND = 1024  # about what the driver and clwrap keep for each
_POLL_SECONDS = 0.005


def upload(stream: Stream, data: NDArray[Any]) -> Array:
    """An array with a copy of the data, which has one of the arrays' dtypes.

    On a busy queue the copy stays on the host until its turn. It waits only if those pile up.
    """
    x = new_array(stream.layout(stream.dtype(data.dtype), data.shape))
    state, memory = stream.state, elements_of(x)
    if data.dtype.kind == "b":
        data = np.asarray(data.view(np.uint8) != 0)
    _make_room(state, stream.uploads, data.nbytes)
    if data.nbytes >= _SMALLEST_UNCOPIED and state.fast_path is not None and state.is_idle():
        memory.write(stream.queue, data)
        return x
    event = memory.write_async(stream.queue, np.array(data, x.dtype, order="C"))
    x._written_by(event)
    _count(stream.uploads, event, data.nbytes + _BYTES_PER_COMMAND)
    return x


def _count(uploads: deque[tuple[Event, int]], event: Event, nbytes: int) -> None:
    try:
        if uploads[-1][1] < _BATCH_BYTES:
            nbytes += uploads.pop()[1]
    except IndexError:
        pass
    uploads.append((event, nbytes))


def _make_room(state: QueueState, uploads: deque[tuple[Event, int]], nbytes: int) -> None:
    """Wait for the oldest uploads, until the rest and one more are within the limit."""
    if not uploads or (len(uploads) == 1 and uploads[0][1] + nbytes <= _MOST_PENDING_BYTES):
        return
    excess = sum(size for _, size in uploads.copy()) + nbytes - _MOST_PENDING_BYTES
    while excess > 0:
        try:
            event, size = uploads[0]
            if not _has_ended(state, event):
                return
            uploads.popleft()
        except IndexError:
            return
        excess -= size
        state._sweep_unless_blocking()  # which frees the copy


def _has_ended(state: QueueState, event: Event) -> bool:
    """Wait for a command, unless it may be waiting for something that the program has yet to do."""
    outcome = event._host_outcome
    while outcome is not None and not outcome.settled:
        if not state.transfers:  # then a user event or a native kernel holds it up
            return False
        outcome.announced.wait(deadline_after(_POLL_SECONDS))
    if native_threads or state.shared:  # another library can have user events of its own
        return event._check(event._outcome()) <= 0
    return event._ended or event._wait_until(None)
