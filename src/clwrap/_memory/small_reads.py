"""Reading a few bytes behind a queue's commands, with one round trip to the device.

A blocking read is as quick, but Ctrl-C could not interrupt it behind a long kernel. A read that
does not block is that quick only into pinned memory.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.api import error_for
from clwrap._driver.handle import Handle
from clwrap._memory.buffer import Buffer
from clwrap._memory.pinned import pinned_empty
from clwrap._memory.values import Array
from clwrap._queue.queue import CommandQueue
from clwrap._queue.state import QueueState
from clwrap._queue.wait import check_may_wait

LONGEST_SMALL_READ = 4096


class _Landing(NamedTuple):
    """Where one read at a time arrives."""

    memory: Array
    pointer: Any
    event: Any


def read_small(queue: CommandQueue, buffer: Buffer, start: int, nbytes: int) -> bytes:
    """Some bytes of a buffer's allocation, by their offset from its start."""
    state = buffer._state_for(queue, False)
    fast_path, handle = state.fast_path, buffer._open()
    if fast_path is None:
        return buffer._bytes(start, start + nbytes).read(queue).tobytes()
    check_may_wait()
    spare = state.context._helper(_spare_landings)
    try:
        landing = spare.pop()
    except IndexError:
        landing = _new_landing(state)
    _, pointer, event = landing

    def read() -> None:
        enqueue = state.api.raw.clEnqueueReadBuffer
        if code := enqueue(
            fast_path.ptr, handle.ptr, 0, start, nbytes, pointer, 0, ffi.NULL, event
        ):
            raise error_for(code, "clEnqueueReadBuffer")
        ended = Handle(event[0], state.release_event)
        state.tail.extend(ended)
        if state.quick_wait and state.quick_wait(fast_path.ptr, ended.ptr) == 0:
            state.tail.reach(ended)
        else:
            state.wait(ended)

    state.retirement.protecting(landing, read)
    data = bytes(ffi.buffer(pointer, nbytes))
    spare.append(landing)  # not after an exception, when the read may be still to come
    if state.suspects:
        state.raise_fault()
    return data


def _spare_landings(context: Context) -> list[_Landing]:
    return []


def _new_landing(state: QueueState) -> _Landing:
    if state.device._is_cpu:
        memory = np.empty(LONGEST_SMALL_READ, np.uint8)
    else:
        memory = pinned_empty(state.context, LONGEST_SMALL_READ, np.uint8)
    return _Landing(memory, ffi.from_buffer(memory), ffi.new("uintptr_t *"))
