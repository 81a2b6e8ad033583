"""Large transfers between ordinary memory and a discrete GPU, through pinned chunks.

A driver copies ordinary memory on one thread, at a tenth of the link's rate. Here several
threads each fill a pinned chunk while the others' chunks are in flight.
"""

from __future__ import annotations

import os
import threading
from collections import deque

import numpy as np

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.resource import Handle
from clwrap._memory.pinned import is_pinned, pinned_empty
from clwrap._memory.values import Array
from clwrap._runtime import log
from clwrap._runtime.threads import Latch, run_in_background
from clwrap.errors import OpenCLError

_SMALLEST_STAGED = 32 << 20  # below this, starting the threads costs what they gain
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
        self.lock = threading.Lock()
        self._chunks: list[Array] = []

    def chunks(self, context: Context, count: int) -> list[Array]:
        try:
            while len(self._chunks) < count:
                self._chunks.append(pinned_empty(context, _CHUNK_BYTES, np.uint8))
        except OpenCLError as error:
            log.debug("staging with %d chunks only: %s", len(self._chunks), error)
        return self._chunks[:count]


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
        self._errors: list[BaseException] = []
        # Made now: by the time the transfer starts, the context may be closing.
        self._ring = context._helper(_Ring)
        self._chunks = self._ring.chunks(context, min(threads, len(self._starts)))

    def run(self, queue: Handle) -> None:
        """Carry the transfer out with blocking commands."""
        if not self._chunks:  # pinned memory was refused
            self._move(queue, 0, self._bytes)
            return
        with self._ring.lock:
            helpers: list[Latch] = []
            try:
                helpers.extend(self._start_helper(queue, chunk) for chunk in self._chunks[1:])
                self._work(queue, self._chunks[0])
            finally:
                self._join(helpers)
        if self._errors:
            raise self._errors[0]

    def _join(self, helpers: list[Latch]) -> None:
        """Even after Ctrl-C, wait the moment it takes helpers to let go of the ring."""
        self._starts.clear()
        while helpers:
            try:
                helpers[-1].wait()
                helpers.pop()
            except BaseException as error:
                self._errors.append(error)

    def _start_helper(self, queue: Handle, chunk: Array) -> Latch:
        ended = Latch()

        def help_out() -> None:
            self._work(queue, chunk)
            ended.set()

        if not run_in_background(help_out):
            ended.set()
        return ended

    def _work(self, queue: Handle, chunk: Array) -> None:
        try:
            while (start := self._next_start()) is not None:
                piece = self._bytes[start : start + self._piece]
                pinned = chunk[: piece.size]
                if self._upload:
                    np.copyto(pinned, piece)
                self._move(queue, start, pinned)
                if not self._upload:
                    np.copyto(piece, pinned)
        except BaseException as error:
            self._errors.append(error)

    def _next_start(self) -> int | None:
        try:
            return None if self._errors else self._starts.popleft()
        except IndexError:
            return None

    def _move(self, queue: Handle, start: int, data: Array) -> None:
        offset, pointer = self._offset + start, ffi.from_buffer(data)
        self._enqueue(queue, self._buffer, True, offset, data.size, pointer, 0, ffi.NULL, ffi.NULL)
