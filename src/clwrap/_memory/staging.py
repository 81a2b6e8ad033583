"""Large transfers between ordinary memory and a discrete GPU, through pinned chunks.

A driver copies ordinary memory on one thread, at a tenth of the link's rate. Here several
threads copy pieces to or from pinned chunks, while the calling thread moves those over the link.
"""

from __future__ import annotations

import os
from collections import deque
from typing import NamedTuple

import numpy as np

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._memory.pinned import is_pinned, pinned_empty
from clwrap._memory.values import Array
from clwrap._runtime import log
from clwrap._runtime.locks import RLock
from clwrap._runtime.signals import is_postponing, uninterruptible
from clwrap._runtime.threads import Latch, run_in_background
from clwrap.errors import OpenCLError

_SMALLEST_STAGED = 16 << 20  # below this, waking the threads costs what they gain
SMALLEST_FORCED = 4 << 20
_CHUNK_BYTES = 8 << 20
_SMALLEST_PIECE = 2 << 20
_MOST_THREADS = 12


def should_stage(context: Context, host: Array) -> bool:
    if host.nbytes < SMALLEST_FORCED:
        return False
    setting = os.environ.get("CLWRAP_STAGING", "")
    if setting:
        wanted = setting != "0"
    else:
        wanted = host.nbytes >= _SMALLEST_STAGED and context._all_discrete
    return wanted and not is_pinned(host, context)


def _processor_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Ring:
    """A context's pinned chunks, one for each thread. They are made as transfers need them."""

    def __init__(self, context: Context) -> None:
        self.lock = RLock()
        self._chunks: list[Array] = []

    def chunks(self, context: Context, count: int) -> list[Array]:
        try:
            while len(self._chunks) < count:
                self._chunks.append(pinned_empty(context, _CHUNK_BYTES, np.uint8))
        except OpenCLError as error:
            log.debug("staging with %d chunks only: %s", len(self._chunks), error)
        return self._chunks[:count]


class _Copy(NamedTuple):
    """A piece that a thread is copying between the host's array and a pinned chunk."""

    start: int
    chunk: Array
    ended: Latch


class StagedTransfer:
    """A transfer between a contiguous host array and `buffer`, from `offset` on."""

    def __init__(
        self, context: Context, buffer: Handle, offset: int, host: Array, upload: bool
    ) -> None:
        api = context._api
        self._buffer, self._offset, self._upload = buffer, offset, upload
        self._bytes = host.reshape(-1).view(np.uint8)
        self._enqueue = api.clEnqueueWriteBuffer if upload else api.clEnqueueReadBuffer
        threads = min(_MOST_THREADS, max(_processor_count(), 2))
        share = -(-host.nbytes // threads)
        self._piece = min(_CHUNK_BYTES, max(_SMALLEST_PIECE, share + -share % 4096))
        self._starts = deque(range(0, host.nbytes, self._piece))
        # Made now: by the time the transfer starts, the context may be closing.
        self._ring = context._helper(_Ring)
        self._chunks = self._ring.chunks(context, min(threads, len(self._starts)))

    def run(self, queue: Handle) -> None:
        """Carry the transfer out with blocking commands."""
        if not self._chunks:  # pinned memory was refused
            self._move(queue, 0, self._bytes)
            return
        with self._ring.lock:
            while self._starts:
                self._run_until_signalled(queue)

    @uninterruptible
    def _run_until_signalled(self, queue: Handle) -> None:
        """Move pieces. A signal's handler runs only once no thread is using a chunk."""
        free, copies = self._chunks.copy(), deque[_Copy]()
        try:
            while (has_more := self._starts and not is_postponing()) or copies:
                if has_more and free:
                    start, chunk = self._starts.popleft(), free.pop()
                    if not self._upload:
                        self._move(queue, start, chunk)
                    copies.append(self._start_copy(start, chunk))
                else:
                    start, chunk, ended = copies.popleft()
                    ended.wait()
                    if self._upload:
                        self._move(queue, start, chunk)
                    free.append(chunk)
        finally:
            for copy in copies:
                copy.ended.wait()

    def _start_copy(self, start: int, chunk: Array) -> _Copy:
        piece, ended = self._bytes[start : start + self._piece], Latch()
        pinned = chunk[: piece.size]
        target, source = (pinned, piece) if self._upload else (piece, pinned)

        def copy() -> None:
            try:
                np.copyto(target, source)
            finally:
                ended.set()

        if not run_in_background(copy):
            copy()
        return _Copy(start, chunk, ended)

    def _move(self, queue: Handle, start: int, data: Array) -> None:
        nbytes = min(self._piece if self._chunks else data.size, self._bytes.size - start)
        offset, pointer = self._offset + start, ffi.from_buffer(data)
        self._enqueue(queue, self._buffer, True, offset, nbytes, pointer, 0, ffi.NULL, ffi.NULL)
