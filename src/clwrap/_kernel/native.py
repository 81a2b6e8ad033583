"""Python functions as commands."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clwrap import _process
from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._commands import enqueue_host_task
from clwrap._event import Event, WaitFor
from clwrap._lane import Lane
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.linear import LinearMemory
from clwrap._memory.mapping import MAP_FLAGS, MapPlan
from clwrap._memory.values import Array
from clwrap._queue import CommandQueue, open_lane
from clwrap._resource import Handle
from clwrap._threads import Latch
from clwrap._wait import native_threads, status_of
from clwrap.enums import ExecutionCapabilities
from clwrap.errors import Error

_ABANDON_SECONDS = 0.25


class NativeKernel:
    """A Python function that runs as a command, in its queue's order.

    It runs on a thread of its own. It must not wait for OpenCL commands, and must not keep its
    arrays: they turn read-only when it returns.

    Args:
        function: Gets buffers, images and SVM as writable NumPy arrays, and other arguments as
            they are. The event's `wait` re-raises its exception.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        if not callable(function):
            raise TypeError(f"a native kernel needs a function, got {type(function).__name__}")
        if _only_makes_an_object(function):
            raise TypeError(
                "a native kernel needs a plain function: calling an async or a generator function "
                "would not run its body"
            )
        self._function = function
        self._name = str(getattr(function, "__name__", type(function).__name__))

    def __call__(self, queue: CommandQueue, *args: object, wait_for: WaitFor = ()) -> Event:
        """Enqueue `function(*args)`."""
        lane = open_lane(queue)
        for each in args:
            if isinstance(each, Memory):
                each._lane_for(queue, True)
        call = _Call(self._function, args)
        runner = _InDriver(lane, call) if _driver_can_run(lane, call) else _Mapped(lane, call)
        return enqueue_host_task(lane, self._name, runner.run, wait_for)

    def __repr__(self) -> str:
        return f"<NativeKernel {self._name}>"


def _only_makes_an_object(function: Callable[..., object]) -> bool:
    import inspect

    tests = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    return any(test(function) for test in tests)


class _Call:
    """A function, its arguments, and the regions of device memory that cover them."""

    def __init__(self, function: Callable[..., object], arguments: Sequence[object]) -> None:
        self._function, self._arguments = function, arguments
        # Views of one allocation share a region: mappings for writing must not overlap.
        groups: dict[int, list[Memory]] = {}
        for each in arguments:
            if isinstance(each, Memory) and each.nbytes:
                groups.setdefault(each._ptr, []).append(each)
        self.regions = [_cover(group) for group in groups.values()]

    def run(self, region_arrays: Sequence[Array]) -> None:
        pairs = zip(self.regions, region_arrays, strict=True)
        mapped = {region._ptr: (region, array) for region, array in pairs}
        arrays = {
            id(each): each._within(*mapped[each._ptr]) if each.nbytes else _empty(each)
            for each in self._arguments
            if isinstance(each, Memory)
        }
        native_threads.add(threading.get_ident())
        try:
            self._function(*(arrays.get(id(each), each) for each in self._arguments))
        finally:
            native_threads.discard(threading.get_ident())
            for array in arrays.values():
                array.flags.writeable = False


def _driver_can_run(lane: Lane, call: _Call) -> bool:
    if ExecutionCapabilities.NATIVE_KERNEL not in lane.device.execution_capabilities:
        return False
    # PoCL 3 sorts the buffers by age, and so gives each pointer to the wrong argument.
    if len(call.regions) > 1 and lane.api.is_pocl:
        return False
    return all(isinstance(region, Buffer) for region in call.regions)


def _cover(views: list[Memory]) -> Memory:
    first = views[0]
    if not isinstance(first, LinearMemory):
        return first._owner()
    starts, ends = zip(*(view._bounds()[0] for view in views), strict=True)
    return first._bytes(min(starts), max(ends))


def _empty(memory: Memory) -> Array:
    return np.empty(memory.shape, memory.dtype)


class _Mapped:
    """Runs a call with its memory mapped, where the driver cannot run it as a native kernel."""

    def __init__(self, lane: Lane, call: _Call) -> None:
        self._lane, self._call = lane, call
        self._plans: list[MapPlan] = [each._map_plan(MAP_FLAGS["rw"]) for each in call.regions]

    def run(self, queue: Handle) -> None:
        lane, plans = self._lane, self._plans
        try:
            lane.wait(lane.issue([step for plan in plans for step in plan.map_steps], [])[1])
            self._call.run([plan.view(None) for plan in plans])
        finally:
            if _process.State.releasing:
                lane.wait(lane.issue([step for plan in plans for step in plan.unmap_steps], [])[1])


class _InDriver:
    """Runs a call inside clEnqueueNativeKernel.

    The driver's thread only lends its pointers and waits. The function runs on ours, so a function
    that is still running at exit does not strand a driver's thread in Python.
    """

    def __init__(self, lane: Lane, call: _Call) -> None:
        self._lane, self._call = lane, call
        self._handles = [region._open() for region in call.regions]
        self._addresses: list[int] = []
        self._error: BaseException | None = None
        self.entered, self.may_leave = Latch(), Latch()

    def run(self, queue: Handle) -> None:
        if not _process.State.releasing:
            raise Error("a native kernel cannot start while the program is exiting")
        lane, count, token = self._lane, len(self._handles), next(_tokens)
        block = ffi.new("uintptr_t[]", [token, *self._handles])
        places = [ffi.cast("void *", block + 1 + index) for index in range(count)]
        memory = (count, self._handles or ffi.NULL, places or ffi.NULL)
        step = (lane.api.clEnqueueNativeKernel, (_enter, block, ffi.sizeof(block), *memory))
        _pending[token] = self
        try:
            event = lane.issue([step], [])[1]
            lane.flush()
            if not lane.api.synchronous and self._await_entry(event):
                self._call_function()
            self.may_leave.set()
            lane.wait(event)
        finally:
            self.may_leave.set()
            _pending.pop(token, None)
        if self._error is not None:
            error, self._error = self._error, None
            raise error

    def enter(self, block: Any) -> None:
        """Called on the driver's thread."""
        self._addresses = [block[1 + index] for index in range(len(self._handles))]
        if self._lane.api.synchronous:
            self._call_function()
        else:
            self.entered.set()
            self.may_leave.wait()

    def _await_entry(self, event: Handle) -> bool:
        while not self.entered.wait(time.monotonic() + 0.05):
            if status_of(self._lane.api, event) <= c.CL_COMPLETE:
                return False
        return not self.may_leave.is_set

    def _call_function(self) -> None:
        try:
            regions = zip(self._call.regions, self._addresses, self._handles, strict=True)
            self._call.run(
                [
                    region._array_at(address + region._layout.offset, handle)
                    for region, address, handle in regions
                    if isinstance(region, Buffer)
                ]
            )
        except BaseException as error:
            self._error = error


_tokens = itertools.count(1)
_pending: dict[int, _InDriver] = _process.immortal({})


def _enter_from_driver(arguments: Any) -> None:
    block = ffi.cast("uintptr_t *", arguments)
    call = _pending.get(block[0])
    if call is not None:
        call.enter(block)
        _pending.pop(block[0], None)


_enter = _process.immortal(ffi.callback("void __stdcall(void *)", _enter_from_driver))


def _let_drivers_leave() -> None:
    deadline = time.monotonic() + _ABANDON_SECONDS
    while _pending and time.monotonic() < deadline and not _process.State.forked:
        for call in _pending.copy().values():
            call.may_leave.set()
        time.sleep(0.005)


_process.on_abandon.append(_let_drivers_leave)
