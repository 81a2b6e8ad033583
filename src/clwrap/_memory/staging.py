"""Large transfers between ordinary memory and a discrete GPU, through pinned chunks.

A driver copies ordinary memory on one thread, at a tenth of the link's rate. Here several
threads copy pieces to or from pinned chunks, while the calling thread moves those over the link.
That does not pay on every host: one thread is fast while its array stays in the processor's cache.
So the transfers themselves are timed, and each takes the route that has lately been faster.
"""

from __future__ import annotations

import math
import os
import time
from collections import deque
from typing import NamedTuple

import numpy as np

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle, own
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
_DRIVER_PIECE = 64 << 20  # a blocking call moves this well within the 100 ms that Ctrl-C may take
_PAST_THE_CACHE = 64 << 20  # on most hosts
_CLEAR_LEAD = 1.2  # staging's times scatter more, so its best one flatters it
_LARGEST_SIZE_CLASS = 256 << 20


def should_stage(context: Context, host: Array) -> bool:
    """Whether a transfer is one for `StagedTransfer`, which may yet leave it to the driver."""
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


class _Race:
    """Staging against the driver, for one direction and about one size."""

    def __init__(self, staging_is_favourite: bool) -> None:
        self._staging_is_favourite = staging_is_favourite
        self._turns = 0
        # The latest seconds for each byte, by whether the transfer was staged.
        self.costs = {is_staged: deque[float](maxlen=3) for is_staged in (False, True)}

    def choose_staging(self) -> bool:
        """Whether to stage the next transfer.

        Each route gets two turns in a row, since the first finds its threads or its cache cold.
        The slower one gets two more whenever the count has doubled, in case it was unlucky.
        """
        pair = self._turns // 2
        self._turns += 1
        if pair == 0:
            return self._staging_is_favourite
        if pair == 1:
            return not self._staging_is_favourite
        staged, direct = (
            min(self.costs[route].copy(), default=math.inf) for route in (True, False)
        )
        is_rematch = pair >= 16 and pair.bit_count() == 1
        staging_wins = staged * _CLEAR_LEAD < direct
        return not staging_wins if is_rematch else staging_wins


class _Races:
    """A context's races: one for each direction and each power of two."""

    def __init__(self, context: Context) -> None:
        self._races: dict[tuple[bool, int], _Race] = {}

    def of(self, upload: bool, nbytes: int) -> _Race:
        key = (upload, min(nbytes, _LARGEST_SIZE_CLASS).bit_length())
        return self._races.setdefault(key, _Race(nbytes >= _PAST_THE_CACHE))


class _Copy(NamedTuple):
    """A piece that a thread is copying between the host's array and a pinned chunk."""

    start: int
    chunk: Array
    ended: Latch


class StagedTransfer:
    """A large transfer between a contiguous host array and `buffer`, from `offset` on."""

    def __init__(
        self, context: Context, buffer: Handle, offset: int, host: Array, upload: bool
    ) -> None:
        self._api = context._api
        self._buffer, self._offset, self._upload = buffer, offset, upload
        self._bytes = host.reshape(-1).view(np.uint8)
        self._race = context._helper(_Races).of(upload, host.nbytes)
        is_forced = bool(os.environ.get("CLWRAP_STAGING"))
        self._is_staged = is_forced or self._race.choose_staging()
        threads = min(_MOST_THREADS, max(_processor_count(), 2))
        share = -(-host.nbytes // threads)
        self._piece = min(_CHUNK_BYTES, max(_SMALLEST_PIECE, share + -share % 4096))
        self._starts = deque(range(0, host.nbytes, self._piece))
        # Made now: by the time the transfer starts, the context may be closing.
        self._ring = context._helper(_Ring)
        wanted_chunks = min(threads, len(self._starts)) if self._is_staged else 0
        self._chunks = self._ring.chunks(context, wanted_chunks)

    def run(self, queue: Handle) -> None:
        """Carry the transfer out with blocking commands."""
        started = time.perf_counter()
        if self._chunks:
            with self._ring.lock:
                while self._starts:
                    self._run_until_signalled(queue)
        else:  # the driver has been chosen, or pinned memory was refused
            for start in range(0, self._bytes.size, _DRIVER_PIECE):
                self._move_and_wait(queue, start, self._bytes[start : start + _DRIVER_PIECE])
        seconds = time.perf_counter() - started
        self._race.costs[self._is_staged].append(seconds / self._bytes.size)

    @uninterruptible
    def _run_until_signalled(self, queue: Handle) -> None:
        """Move pieces. A signal's handler runs only once no thread is using a chunk."""
        free, copies = self._chunks.copy(), deque[_Copy]()
        try:
            while (has_more := self._starts and not is_postponing()) or copies:
                if has_more and free:
                    start, chunk = self._starts.popleft(), free.pop()
                    if not self._upload:
                        self._move(queue, start, self._part_of(chunk, start))
                    copies.append(self._start_copy(start, chunk))
                else:
                    start, chunk, ended = copies.popleft()
                    ended.wait()
                    if self._upload:
                        self._move(queue, start, self._part_of(chunk, start))
                    free.append(chunk)
        finally:
            for copy in copies:
                copy.ended.wait()

    def _start_copy(self, start: int, chunk: Array) -> _Copy:
        piece, ended = self._bytes[start : start + self._piece], Latch()
        pinned = self._part_of(chunk, start)
        target, source = (pinned, piece) if self._upload else (piece, pinned)

        def copy() -> None:
            try:
                np.copyto(target, source)
            finally:
                ended.set()

        if not run_in_background(copy):
            copy()
        return _Copy(start, chunk, ended)

    def _part_of(self, chunk: Array, start: int) -> Array:
        """As much of a chunk as the piece at `start` fills."""
        return chunk[: min(self._piece, self._bytes.size - start)]

    def _move(self, queue: Handle, start: int, data: Array, event: object = ffi.NULL) -> None:
        enqueue = self._api.clEnqueueWriteBuffer if self._upload else self._api.clEnqueueReadBuffer
        offset, pointer = self._offset + start, ffi.from_buffer(data)
        enqueue(queue, self._buffer, True, offset, data.size, pointer, 0, ffi.NULL, event)

    @uninterruptible
    def _move_and_wait(self, queue: Handle, start: int, data: Array) -> None:
        """A blocking write of ordinary memory may return once the driver has a copy of it."""
        event = ffi.new("uintptr_t *")
        self._move(queue, start, data, event)
        _kept = own(self._api, "Event", event[0])
        self._api.clWaitForEvents(1, event)
