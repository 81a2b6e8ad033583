"""Device memory mapped into the host's address space."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from types import TracebackType
from typing import Any, Literal, NamedTuple, Protocol

from clwrap._cdef import constants as c
from clwrap._driver.api import Api
from clwrap._driver.resource import Handle, Resource
from clwrap._memory.values import Array
from clwrap._queue.enqueue import enqueue
from clwrap._queue.event import Event, WaitFor, as_events
from clwrap._queue.queue import CommandQueue
from clwrap._queue.state import Step
from clwrap._runtime import process
from clwrap._runtime.process import Drivers
from clwrap._runtime.threads import run_in_background
from clwrap.errors import ClosedError

Mode = Literal["r", "w", "rw"]
Bounds = tuple[tuple[int, int], ...]
"""The start and the end of a region on each axis."""

# "w" keeps the old contents: with WRITE_INVALIDATE_REGION, what is left unwritten is undefined.
MAP_FLAGS = {"r": c.CL_MAP_READ, "w": c.CL_MAP_WRITE, "rw": c.CL_MAP_READ | c.CL_MAP_WRITE}

# Held from here, since the collector would release a cycle's handles before its unmap had run.
_regions: set[MappedRegion] = process.immortal(set())


class MapPlan(NamedTuple):
    """How one region is mapped, viewed and unmapped."""

    map_steps: list[Step]
    unmap_steps: list[Step]
    view: Callable[[object], Array]
    """Once mapped: an array that keeps its argument alive."""


def unmap_step(api: Api, handle: Handle, pointers: list[Any]) -> Step:
    """A step that unmaps what a map step has put in `pointers`, if that step ever ran."""

    def unmap(queue: Handle, *events: Any) -> None:
        if pointers:
            api.clEnqueueUnmapMemObject(queue, handle, pointers[0], *events)
        else:
            api.clEnqueueMarkerWithWaitList(queue, *events)

    return unmap, ()


class _Mappable(Protocol):
    _nbytes: int
    _mapped: list[MappedRegion]

    def _open(self) -> Handle: ...
    def _bounds(self) -> Bounds: ...
    def _map_plan(self, flags: int) -> MapPlan: ...
    def _forget_arguments(self) -> None: ...


class _Tie:
    """An array's hold on its mapping, which unmapping cuts.

    The collector cannot see through arrays, so a cycle through one never goes. The traceback of a
    failed unmap would make one.
    """

    def __init__(self, mapping: Mapping) -> None:
        self.mapping: Mapping | None = mapping


class MappedRegion(Resource):
    """A mapping's state. The memory holds it until it is unmapped, and the queue closes it."""

    def __init__(
        self, memory: _Mappable, queue: CommandQueue, mode: Mode, wait_for: WaitFor
    ) -> None:
        handle = memory._open()
        self.bounds, self.writes, self.abandoned = memory._bounds(), mode != "r", False
        self.plan = memory._map_plan(MAP_FLAGS[mode])
        self.arrays: list[weakref.ref[Array]] = []
        self.ties: weakref.WeakSet[_Tie] = weakref.WeakSet()
        self._queue, self._nbytes, self._siblings = queue, memory._nbytes, memory._mapped
        self._lock = threading.RLock()
        self._unmapped: Event | None = None
        self.event = enqueue(
            queue._state, "map", self.plan.map_steps, wait_for, nbytes=self._nbytes
        )
        self._siblings.append(self)
        _regions.add(self)
        memory._forget_arguments()
        self._attach(queue._api, handle, queue)

    def conflicts(self, written: bool, bounds: Bounds | None) -> bool:
        """Whether this rules out a use of the memory: of some bounds, or else of any part."""
        if not self._nbytes or not (written or self.writes):
            return False
        if bounds is None:
            return True
        pairs = zip(self.bounds, bounds, strict=True)
        return all(max(ours[0], theirs[0]) < min(ours[1], theirs[1]) for ours, theirs in pairs)

    def unmap(self, wait_for: list[Event] | None = None) -> Event:
        with self._lock:
            if self._unmapped is None:
                state, steps = self._queue._state, self.plan.unmap_steps
                # Out of order, nothing else keeps the unmap behind its map.
                earlier = [] if state.in_order or self.event._error else [self.event]
                waits = [event for event in earlier if not event.closed] + (wait_for or [])
                self._unmapped = enqueue(
                    state, "unmap", steps, waits, nbytes=self._nbytes, scope="cleanup"
                )
                self._handle = None
                self._siblings.remove(self)
                _regions.discard(self)
                for reference in self.arrays:
                    if (array := reference()) is not None:
                        array.flags.writeable = False
                for tie in self.ties:
                    tie.mapping = None
                state.flush()
            return self._unmapped

    def unmap_or_give_up(self) -> None:
        """The last try, once the program has dropped the mapping. A refusal must not leak it."""
        try:
            self.unmap()
        finally:
            _regions.discard(self)

    def _close(self, wait: bool) -> None:
        if self._handle is not None:
            self.unmap()  # the queue, which is closing this, does the waiting

    def _identity(self) -> object:
        return id(self)


class Mapping:
    """Mapped memory, from `map` or `map_async`. A `with` block gives its array, and unmaps it.

    Once unmapped, the array is read-only and no longer follows the device's memory.
    Meanwhile no command can use any part of the memory, unless both only read it.
    """

    def __init__(self) -> None:
        raise TypeError("mappings are not constructed: call map on a buffer, an image or SVM")

    _region: MappedRegion

    @classmethod
    def _of(cls, region: MappedRegion) -> Mapping:
        mapping = cls.__new__(cls)
        mapping._region = region
        return mapping

    @property
    def event(self) -> Event:
        """The event of the map command."""
        return self._region.event

    @property
    def array(self) -> Array:
        """The mapped memory. This waits for the map command."""
        region = self._region
        if region.closed:
            raise ClosedError("the mapping has been closed: map the memory again")
        try:
            region.event.wait()
        except Exception:
            region.unmap()
            raise
        array = region.arrays[-1]() if region.arrays else None
        if array is None:
            # The array holds this object, so the memory stays mapped for as long as it is used.
            tie = _Tie(self)
            region.ties.add(tie)
            array = region.plan.view(tie)
            array.flags.writeable = region.writes
            region.arrays[:] = [weakref.ref(array)]
        return array

    @property
    def closed(self) -> bool:
        """Whether it has been unmapped."""
        return self._region.closed

    def unmap_async(self, *, wait_for: WaitFor = ()) -> Event:
        """Unmap without waiting."""
        if self.closed:
            raise ClosedError("the mapping has been closed already")
        return self._region.unmap(as_events(wait_for, self._region._queue.context))

    def close(self) -> None:
        """Unmap, and wait for that. Closing twice is harmless."""
        if not self.closed and not Drivers.forked:
            self._region.unmap().wait()

    def __enter__(self) -> Array:
        return self.array

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            self.close()
        elif not Drivers.forked:
            self._region._close(wait=False)

    def __del__(self, drivers: type[Drivers] = Drivers) -> None:
        region = getattr(self, "_region", None)
        if drivers.releasing and region is not None and not region.closed:
            region.abandoned = True  # so the next command need not wait for the thread
            run_in_background(region.unmap_or_give_up)

    def __repr__(self) -> str:
        state = "closed" if self.closed else "writable" if self._region.writes else "read-only"
        return f"<Mapping of {self._region._nbytes} bytes ({state})>"
