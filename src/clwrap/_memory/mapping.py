"""Device memory mapped into the host's address space."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from clwrap._cdef import constants as c
from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._driver.resource import Resource
from clwrap._memory import mapped_regions
from clwrap._memory.mapped_regions import Bounds, MappedRegions
from clwrap._memory.modes import Mode
from clwrap._memory.values import Array
from clwrap._queue.enqueue import enqueue
from clwrap._queue.event import Event, WaitFor, as_events
from clwrap._queue.queue import CommandQueue
from clwrap._queue.state import Step
from clwrap._queue.user_event import UserEvent
from clwrap._runtime import housekeeping
from clwrap._runtime.locks import RLock
from clwrap._runtime.process import Drivers
from clwrap._runtime.signals import uninterruptible
from clwrap.enums import EventStatus
from clwrap.errors import ClosedError

_CLOSED = "the mapping has been closed: map the memory again"
# "w" keeps the old contents: with WRITE_INVALIDATE_REGION, what is left unwritten is undefined.
MAP_FLAGS = {"r": c.CL_MAP_READ, "w": c.CL_MAP_WRITE, "rw": c.CL_MAP_READ | c.CL_MAP_WRITE}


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
    _mapped: MappedRegions

    def _open(self) -> Handle: ...
    def _bounds(self) -> Bounds: ...
    def _map_plan(self, flags: int) -> MapPlan: ...


class _Tie:
    """A mapped array's reference to its `Mapping`, which unmapping clears.

    The garbage collector does not follow a NumPy array's references, so it never frees a cycle
    through one. A direct reference could close such a cycle: the mapping keeps the error of a
    failed unmap, whose traceback keeps the frame that holds the array.
    """

    def __init__(self, mapping: Mapping) -> None:
        self.mapping: Mapping | None = mapping


class MappedRegion(Resource):
    """A mapping's state. The memory holds it until it is unmapped, and the queue closes it."""

    def __init__(self, memory: _Mappable, queue: CommandQueue, mode: Mode, after: WaitFor) -> None:
        handle = memory._open()
        self.bounds, self.writes = memory._bounds(), mode != "r"
        self.plan = memory._map_plan(MAP_FLAGS[mode])
        self._array: Callable[[], Array | None] = lambda: None  # a weak reference, once it is made
        self._ties: weakref.WeakSet[_Tie] = weakref.WeakSet()
        self._watches: list[housekeeping.DropWatch] = []
        self._queue, self._nbytes = queue, memory._nbytes
        self._siblings = memory._mapped if self._nbytes else {}  # an empty map bars nothing
        self._lock = RLock()
        self._unmapped: Event | None = None
        self.event = enqueue(queue._state, "map", self.plan.map_steps, after, nbytes=self._nbytes)
        queue._state.mappings[id(self)] = self
        mapped_regions.add(self._siblings, self)
        self._attach(queue._api, handle, queue)

    def watch(self, mapping: Mapping, exit_function: object) -> None:
        """Unmap once the program has dropped the mapping, and has left its `with` block if any."""
        self._watches = [
            housekeeping.when_dropped(each, self._unmap_if_dropped)
            for each in (mapping, exit_function)
        ]

    def is_abandoned(self) -> bool:
        """Whether the program is done with the mapping, even if it is not unmapped yet."""
        # The second watch is on the exit function, which a `with` block drops as it ends.
        # `closed` is read last: another thread's unmap sets it and then clears the watches, so in
        # the other order both tests could miss that unmap.
        return any(watch() is None for watch in self._watches[1:]) or self.closed

    def _unmap_if_dropped(self) -> None:
        if all(watch() is None for watch in self._watches):
            try:
                self.unmap()
            finally:  # this was the last try, so a refusal must not leak the region
                self._queue._state.mappings.pop(id(self), None)

    def wait(self) -> None:
        """Wait for the map command. If it has failed, the memory is free for others again."""
        try:
            self.event.wait()
        except Exception as error:
            if error is self.event._error:  # and not a signal handler's
                self.unmap()
            raise

    def array_for(self, mapping: Mapping) -> Array:
        # Under the lock there is only one array, so `unmap` cannot miss one and leave it writable.
        with self._lock:
            if self.closed:
                raise ClosedError(_CLOSED)
            array = self._array()
            if array is None:
                # The array holds the mapping, so the memory stays mapped for as long as it is used.
                tie = _Tie(mapping)
                self._ties.add(tie)
                array = self.plan.view(tie)
                array.flags.writeable = self.writes
                self._array = weakref.ref(array)
            return array

    @uninterruptible
    def unmap(self, wait_for: list[Event] | None = None) -> Event:
        with self._lock:
            if self._unmapped is None:
                state, steps = self._queue._state, self.plan.unmap_steps
                # Out of order, nothing else keeps the unmap behind its map.
                earlier = [] if state.in_order or self.event._error else [self.event]
                waits = [event for event in earlier if not event.closed] + (wait_for or [])
                if state.quirks.unmap_needs_finished_map:
                    waits += _on_the_host(self.event)
                self._unmapped = enqueue(
                    state, "unmap", steps, waits, nbytes=self._nbytes, scope="cleanup"
                )
                self._handle = None
                mapped_regions.remove(self._siblings, self)
                state.mappings.pop(id(self), None)
                self._watches = []
                if (array := self._array()) is not None:
                    array.flags.writeable = False
                for tie in self._ties:
                    tie.mapping = None
                state.flush()
            return self._unmapped

    def _close(self, wait: bool) -> None:
        if self._handle is not None:
            self.unmap()  # the queue, which is closing this, does the waiting

    def _identity(self) -> object:
        return id(self)


def _on_the_host(event: Event) -> list[Event]:
    """A wait list that keeps a command from the driver until an event has ended, in any way."""
    if event.closed or event.status <= EventStatus.COMPLETE:
        return []
    gate = UserEvent(event.context)
    event.add_done_callback(lambda _: None if gate.closed else gate.complete())
    return [gate]


class _Exit(property):
    """A property that `ExitStack` can call on the class, as it does a method."""

    def __call__(self, mapping: Mapping, *exception: object) -> None:
        mapping.__exit__(*exception)  # type: ignore[arg-type]


class Mapping:
    """Mapped memory, from `map` or `map_async`. A `with` block gives its array, and unmaps it.

    Once unmapped, the array is read-only and no longer follows the device's memory.
    Meanwhile no command can use any part of the memory, unless both only read it.
    """

    def __init__(self) -> None:
        raise TypeError("mappings are not constructed: call map on a buffer, an image or SVM")

    _region: MappedRegion
    _take_exit: Callable[[], object]

    @classmethod
    @uninterruptible
    def _of(cls, memory: _Mappable, queue: CommandQueue, mode: Mode, wait_for: WaitFor) -> Mapping:
        mapping = cls.__new__(cls)
        mapping._region = MappedRegion(memory, queue, mode, wait_for)
        mapping._prepare_exit()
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
            raise ClosedError(_CLOSED)
        region.wait()
        if region.is_abandoned():  # `__exit__` was only looked at, as by a debugger
            self._prepare_exit()
        return region.array_for(self)

    @property
    def closed(self) -> bool:
        """Whether it has been unmapped."""
        return self._region.closed

    def unmap_async(self, *, wait_for: WaitFor = ()) -> Event:
        """Start unmapping. Returns the command's event, without waiting."""
        if self.closed:
            raise ClosedError("the mapping has been closed already")
        return self._region.unmap(as_events(wait_for, self._region._queue.context))

    def close(self) -> None:
        """Unmap, and wait for that. Closing twice is harmless."""
        _leave(self._region, None)

    def __enter__(self) -> Array:
        return self.array

    if TYPE_CHECKING:

        def __exit__(
            self,
            kind: type[BaseException] | None,
            error: BaseException | None,
            traceback: TracebackType | None,
        ) -> None: ...

    else:
        # A signal's handler can raise on entry to any Python function, so a method might never
        # unmap. But `with` fetches `__exit__` before it enters, and drops it however it leaves.
        # This hands it, without running any Python, the only reference to a function whose drop
        # the region watches.
        __exit__ = _Exit(methodcaller("_take_exit"))

    def _prepare_exit(self) -> None:
        first, later = partial(_leave, self._region), partial(_leave, self._region)
        self._take_exit = partial({None: first}.pop, None, later)
        self._region.watch(self, first)

    def __repr__(self) -> str:
        state = "closed" if self.closed else "writable" if self._region.writes else "read-only"
        return f"<Mapping of {self._region._nbytes} bytes ({state})>"


def _leave(region: MappedRegion, exception_kind: object, *details: object) -> None:
    if not region.closed and not Drivers.forked:
        unmapped = region.unmap()
        if exception_kind is None:
            unmapped.wait()
