"""What a queue keeps alive until its commands so far have ended."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from clwrap._cdef import constants as c
from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._queue.wait import mark, status_of
from clwrap._runtime import housekeeping
from clwrap._runtime.process import Drivers, immortal
from clwrap.errors import OpenCLError

T = TypeVar("T")


class _Batch:
    """Values that may go once an event has ended."""

    __slots__ = ("event", "values")

    def __init__(self, event: Handle, values: object) -> None:
        self.event, self.values = event, values


class RetirementList:
    """Holds host memory that commands use, and dropped objects that cannot be released yet.

    To retire a value is just to drop it, so one that several queues keep goes with the last.
    A value comes with the event to wait for, or else it is *unsealed* until a marker is enqueued
    for all such values together. The housekeeping thread tends the list if nobody else does.

    There is no lock, because finalizers add to the list. Each step leaves a value in both places
    rather than in neither, so a race or a signal's exception can only keep it for longer.
    """

    def __init__(self, api: Api, queue: Handle) -> None:
        self._api = api
        self._queue: Handle | None = queue
        self.unsealed: dict[object, object] = {}
        self._sealed: deque[_Batch] = deque()
        self._was_swept = False

    def __bool__(self) -> bool:
        return bool(self.unsealed or self._sealed)

    def keep_until_finished(self, value: object, event: Handle | None = None) -> None:
        """Keep a value until an event has ended or, without one, all the commands so far have."""
        if not Drivers.running:
            immortal(value)
        elif event is None:
            self.unsealed[object()] = value
        else:
            self._sealed.append(_Batch(event, value))
        housekeeping.repeat(self._tend)

    def protecting(self, value: object, call: Callable[[], T]) -> T:
        """Make a call that gives the driver host memory. Keep that if the call does not return."""
        key = object()
        try:
            return call()
        except BaseException:
            # A plain store comes first: a signal's handler could raise on entry to the method.
            self.unsealed[key] = value
            self.keep_until_finished(value)
            raise

    def seal(self) -> Handle | None:
        """Enqueue a marker for the unsealed values, if there are any, and return its event."""
        values, queue = self.unsealed.copy(), self._queue
        if not values or queue is None:
            return None
        marker = mark(self._api, queue)
        self.keep_until_finished(values, marker)  # another thread may have emptied the list since
        for key in values:
            self.unsealed.pop(key, None)
        return marker

    def sweep(self) -> None:
        """Drop what has become due. That can block: see the quirk release_waits_for_kernels."""
        self._was_swept = True
        while (oldest := self._oldest()) and status_of(self._api, oldest.event) <= c.CL_COMPLETE:
            if self._oldest() is oldest:  # else another thread has removed it
                with suppress(ValueError):
                    self._sealed.remove(oldest)

    def _oldest(self) -> _Batch | None:
        try:
            return self._sealed[0]
        except IndexError:
            return None

    def advance(self) -> None:
        """Do all that is needed for the list to become empty, without waiting for a command."""
        queue = self._queue
        if queue is None:
            return self.close()
        try:
            self.seal()
            self._api.clFlush(queue)
        except OpenCLError:  # only a wait for the whole queue can stand in for the marker
            values = self.unsealed.copy()
            self._api.raw.clFinish(queue)
            for key in values:
                self.unsealed.pop(key, None)
        self.sweep()

    def _tend(self) -> bool:
        # A program that sweeps by itself is left alone: releases on two threads slow its launches.
        if not self._was_swept:
            self.advance()
        self._was_swept = False
        return bool(self)

    def close(self) -> None:
        """Drop everything. The queue's commands must have ended."""
        self._queue = None
        self.unsealed.clear()
        self._sealed.clear()

    def abandon(self) -> None:
        """Keep everything for good, because the process exits while commands may be running."""
        immortal((self.unsealed.copy(), self._sealed.copy()))
