"""Recording commands, for a timeline and a table of totals."""

from __future__ import annotations

import os
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TextIO

from clwrap._cdef import constants as c
from clwrap._driver.api import error_for
from clwrap._queue.held import HostOutcome, Span
from clwrap._queue.held import lock as held_lock
from clwrap._queue.profile import profile_of
from clwrap._queue.state import QueueState, live_queues, refresh_queues, tracers, traces
from clwrap._queue.wait import block_on, check_may_wait, status_of, wait_for_event
from clwrap._runtime.locks import RLock
from clwrap._runtime.pickling import pickled_as_public
from clwrap._runtime.process import Drivers
from clwrap._runtime.tables import Table
from clwrap._runtime.threads import pause
from clwrap._runtime.warn import warn_caller
from clwrap.errors import OpenCLError, UnsupportedError

__all__ = ["Trace", "TracedCommand", "trace"]

_FEWEST_TO_COLLECT = 64
_HOST_POLL_SECONDS = 0.002
_UNFINISHED = "unfinished"
_FAILED = "failed"


class _Clock:
    """One device. Its profiling clock starts wherever its driver likes."""

    def __init__(self, number: int, label: str) -> None:
        self.number, self.label = number, label
        self.offset: int | None = None
        """What to add to the device's times to get the host's."""

    def observe(self, device_time: int, host_time: int) -> None:
        """Take in a moment on the device, and one on the host that is known to be later."""
        if self.offset is None or host_time - device_time < self.offset:
            self.offset = host_time - device_time


class _Track(NamedTuple):
    """One queue."""

    number: int
    clock: _Clock
    in_order: bool
    profiling: bool

    @property
    def label(self) -> str:
        return f"queue {self.number}"


class _Record(NamedTuple):
    """What is remembered of a command. It holds nothing of the driver's."""

    number: int  # the clock may be too coarse to give the order
    track: _Track
    name: str
    nbytes: int
    enqueued: int  # on the host's clock
    times: tuple[int, int] | None = None  # its start and end, on the device's clock
    status: str | None = _UNFINISHED  # None once it has completed
    error: str | None = None


class _Pending:
    """A command whose end has not been seen yet."""

    def __init__(self, state: QueueState, outcome: HostOutcome, record: _Record) -> None:
        self.state, self.outcome, self.record = state, outcome, record
        self._issued: int | None = None
        outcome.listen(self._on_issued)

    def _on_issued(self) -> None:
        self._issued = time.perf_counter_ns()

    def final_record(self) -> _Record | None:
        """The record, if the command has ended. This does not wait."""
        outcome, api = self.outcome, self.state.api
        if not outcome.settled:
            return None
        error, times = outcome.error, None
        if outcome.span is not None:
            status = status_of(api, outcome.span[1])
            if status > c.CL_COMPLETE:
                return None
            if code := status or block_on(api, outcome.span[1]):
                error = error_for(code, "clWaitForEvents")
            elif self.state.profiling:
                times = self._times(outcome.span)
        if error is not None:
            return self.record._replace(status=_FAILED, error=f"{type(error).__name__}: {error}")
        return self.record._replace(status=None, times=times)

    def _times(self, span: Span) -> tuple[int, int] | None:
        first, last = span
        api, quirks = self.state.api, self.state.quirks
        try:
            whole = profile_of(api, quirks, first, last)
            final = whole if first is last else profile_of(api, quirks, last, last)
        except (OpenCLError, UnsupportedError):
            return None
        clock = self.record.track.clock
        clock.observe(final.end, time.perf_counter_ns())
        if final.queued and self._issued:  # Intel's markers have no time of queueing
            clock.observe(final.queued, self._issued)
        return whole.start, whole.end


@pickled_as_public
class TracedCommand(NamedTuple):
    """One of `trace.commands`: its `name`, the `nbytes` that it moves, and its `duration`.

    That is in nanoseconds on the device, or None if it has failed, has not ended or was not timed.
    """

    name: str
    """A kernel's name, or a word such as `"read"`, `"copy"` or `"fill"`."""
    nbytes: int
    """The bytes that it moves; 0 for a kernel."""
    duration: int | None
    """Its nanoseconds on the device. None if it has failed, has not ended or was not timed."""


class Trace:
    """The commands that `trace` has recorded."""

    def __init__(self) -> None:
        raise TypeError("traces are not constructed: use `with cl.trace() as trace:`")

    @classmethod
    def _new(cls) -> Trace:
        self = cls.__new__(cls)
        self._reset()
        return self

    def _reset(self) -> None:
        self._lock = RLock()
        self._origin = time.perf_counter_ns()
        self._recording = True
        self._clocks: dict[int, _Clock] = {}
        self._tracks: list[_Track] = []
        self._track_of: weakref.WeakKeyDictionary[QueueState, _Track] = weakref.WeakKeyDictionary()
        self._pending: deque[_Pending] = deque()
        self._records: list[_Record] = []
        self._collect_at = _FEWEST_TO_COLLECT

    @property
    def commands(self) -> tuple[TracedCommand, ...]:
        """The commands so far, in the order in which they were enqueued. This does not wait."""
        return tuple(
            TracedCommand(each.name, each.nbytes, each.times and each.times[1] - each.times[0])
            for each in sorted(self._all_records(), key=lambda record: record.number)
        )

    def summary(self) -> str:
        """A table of the calls, time and bytes of each kernel and transfer, the longest first.

        Inside the `with` block it gives the state so far, without waiting.
        """
        return _summary(self._all_records()).text()

    def _repr_html_(self) -> str:
        return _summary(self._all_records()).html()

    def _all_records(self) -> list[_Record]:
        with self._lock:
            self._collect()
            return self._records + [command.record for command in self._pending]

    def __repr__(self) -> str:
        count = len(self._records) + len(self._pending)
        return f"<Trace of {count} commands on {len(self._tracks)} queues>"

    def _add(self, state: QueueState, outcome: HostOutcome, name: str, nbytes: int) -> None:
        now = time.perf_counter_ns()
        with self._lock:
            if not self._recording:
                return
            track = self._track_of.get(state) or self._new_track(state)
            record = _Record(len(self._records) + len(self._pending), track, name, nbytes, now)
            self._pending.append(_Pending(state, outcome, record))
            if len(self._pending) >= self._collect_at:
                self._collect()

    def _new_track(self, state: QueueState) -> _Track:
        device = state.device
        label = f"{device._label} ({state.api.name})"
        clock = self._clocks.setdefault(device._ptr, _Clock(len(self._clocks) + 1, label))
        track = _Track(len(self._tracks) + 1, clock, state.in_order, state.profiling)
        self._tracks.append(track)
        self._track_of[state] = track
        return track

    def _collect(self) -> None:
        """Exchange the driver's events for records, for the commands that have ended."""
        if Drivers.forked:
            return
        for _ in range(len(self._pending)):
            record = self._pending[0].final_record()
            if record is None:
                self._pending.rotate(-1)
            else:
                self._pending.popleft()
                self._records.append(record)
        # Doubling keeps the cost of each command constant, however far the device lags.
        self._collect_at = max(_FEWEST_TO_COLLECT, 2 * len(self._pending))

    def _stop(self, wait: bool) -> None:
        with self._lock:
            self._recording = False
            pending = list(self._pending)
        try:
            if wait and pending:
                _await_commands(pending)
        finally:
            with self._lock:
                self._collect()
                self._records += [command.record for command in self._pending]
                self._pending.clear()

    def _warn_of_unprofiled_queues(self) -> None:
        for track in self._tracks:
            if not track.profiling:
                warn_caller(
                    f"the trace counts the commands of {track.label} on {track.clock.label}, but "
                    "has no times for them, because the queue has no profiling. Create it inside "
                    "the `with cl.trace()` block, or with profiling=True",
                    RuntimeWarning,
                )


@contextmanager
def trace(path: str | os.PathLike[str] | None = None) -> Iterator[Trace]:
    """Record every command of every queue and thread: `with cl.trace("run.json") as trace:`.

    Queues that are created inside the block get profiling. Any other queue needs `profiling=True`
    for its commands to be timed. The end of the block waits for the commands that can end
    without the program's help, unless an exception is leaving it.

    The block gets a `Trace`, whose `summary()` is a table of where the time went.

    Args:
        path: Where to write a timeline for Perfetto or Chrome. Without it there is only the
            summary.

    Examples:
        >>> context = cl.Context()
        >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
        >>> with cl.trace() as trace:
        ...     values = x.read(cl.CommandQueue(context))
        >>> [(command.name, command.nbytes) for command in trace.commands]
        [('read', 12)]
    """
    with ExitStack() as stack:
        # Opened first, so that a bad path is reported before the work and not after it.
        file = None
        if path is not None:
            file = stack.enter_context(open(os.fspath(path), "w", encoding="utf-8"))
        recorded, owner_pid, succeeded = Trace._new(), os.getpid(), False
        tracers.append(recorded._add)
        traces.append(recorded)
        try:
            refresh_queues()
            yield recorded
            succeeded = True
        finally:
            tracers.remove(recorded._add)
            traces.remove(recorded)
            if os.getpid() == owner_pid:  # a forked child leaves the file to its parent
                refresh_queues()
                try:
                    recorded._stop(wait=succeeded)
                finally:
                    if file is not None:
                        _write_timeline(file, recorded._records, recorded._origin)
    recorded._warn_of_unprofiled_queues()


def _await_commands(pending: list[_Pending]) -> None:
    check_may_wait()
    # A held command is worth waiting for only while the host is running one, such as a native
    # kernel. Once it runs none, those that are left wait for a user event.
    held = [command for state in live_queues.copy() for command in state.held()]
    while not all(command.outcome.settled for command in pending):
        with held_lock:
            held = [command for command in held if not command.settled]
            if not any(command.has_started for command in held):
                break
        pause(_HOST_POLL_SECONDS)
    for command in reversed(pending):  # after the newest, the others rarely need a wait
        if command.outcome.span is not None:
            wait_for_event(command.state.api, command.outcome.span[1], command.state.spin, None)


def _write_timeline(file: TextIO, records: list[_Record], origin: int) -> None:
    import json

    file.write('{"displayTimeUnit": "ns", "traceEvents": [')
    for index, entry in enumerate(_timeline(records, origin)):
        file.write((",\n" if index else "\n") + json.dumps(entry))
    file.write("\n]}\n")


def _timeline(records: list[_Record], origin: int) -> Iterator[dict[str, object]]:
    """Entries in the Trace Event Format, where a device is a process and a queue is a thread."""
    by_track: dict[_Track, list[_Record]] = {}
    for record in sorted(records, key=lambda record: (record.track.number, _start(record))):
        by_track.setdefault(record.track, []).append(record)
    for clock in dict.fromkeys(track.clock for track in by_track):
        yield {"ph": "M", "name": "process_name", "pid": clock.number, "args": _named(clock.label)}
    # A device's clock is only roughly aligned with the host's, so a command may seem to be early.
    origin = min([origin, *(_start(each) for group in by_track.values() for each in group)])
    threads: dict[tuple[_Track, int], int] = {}
    for track, commands in by_track.items():
        for record, row in zip(commands, _rows(commands), strict=True):
            is_new = (track, row) not in threads
            thread = threads.setdefault((track, row), len(threads) + 1)
            place = {"pid": track.clock.number, "tid": thread}
            if is_new:
                label = f"{track.label}, row {row + 1}" if row else track.label
                yield {"ph": "M", "name": "thread_name", **place, "args": _named(label)}
            yield {**_entry(record, origin), **place}


def _named(label: str) -> dict[str, str]:
    return {"name": label}


def _start(record: _Record) -> int:
    """When a command started on the host's clock or, if it has no times, was enqueued."""
    if record.times is None:
        return record.enqueued
    return record.times[0] + (record.track.clock.offset or 0)


def _rows(commands: Iterable[_Record]) -> Iterator[int]:
    """A row for each of a queue's commands. Viewers cannot show two that overlap in one row."""
    ends: list[int] = []
    for record in commands:
        row = 0
        if record.times is not None and not record.track.in_order:
            start, end = record.times
            row = next((row for row, busy in enumerate(ends) if busy <= start), len(ends))
            ends[row : row + 1] = [end]
        yield row


def _entry(record: _Record, origin: int) -> dict[str, object]:
    details = {"bytes": record.nbytes, "status": record.status, "error": record.error}
    entry: dict[str, object] = {
        "name": record.name,
        "cat": "transfer" if record.nbytes else "command",
        "ts": (_start(record) - origin) / 1000,
        "args": {key: value for key, value in details.items() if value},
    }
    if record.times is None:
        return {"ph": "i", "s": "t", **entry}
    return {"ph": "X", "dur": (record.times[1] - record.times[0]) / 1000, **entry}


def _summary(records: list[_Record]) -> Table:
    groups: dict[tuple[str, bool], list[_Record]] = {}
    for record in records:  # a kernel may be called "copy" too
        groups.setdefault((record.name, record.nbytes > 0), []).append(record)
    rows = [_summary_row(each) for each in sorted(groups.values(), key=_total_time, reverse=True)]
    figures = ["calls", "total ms", "mean us", "bytes", "GB/s"]
    return Table(["command", *figures, ""], rows, figures)


def _total_time(records: list[_Record]) -> int:
    return sum(record.times[1] - record.times[0] for record in records if record.times)


def _summary_row(records: list[_Record]) -> list[str]:
    timed = [record for record in records if record.times]
    nanoseconds, timed_bytes = _total_time(timed), sum(record.nbytes for record in timed)
    moved = sum(record.nbytes for record in records if record.status is None)
    states = [record.status or "untimed" for record in records if not record.times]
    return [
        records[0].name,
        str(len(records)),
        f"{nanoseconds / 1e6:.3f}" if timed else "-",
        f"{nanoseconds / len(timed) / 1e3:.1f}" if timed else "-",
        f"{moved:,}" if records[0].nbytes else "-",
        f"{timed_bytes / nanoseconds:.2f}" if timed_bytes and nanoseconds else "-",
        ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states))),
    ]
