"""Python functions as commands."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

import numpy as np

from clwrap._driver.handle import Handle
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.kernel_argument import QueueMemory
from clwrap._memory.linear import LinearMemory
from clwrap._memory.mapping import MAP_FLAGS, MapPlan
from clwrap._memory.values import Array
from clwrap._queue.enqueue import enqueue_host_task
from clwrap._queue.event import Event, WaitFor
from clwrap._queue.native_calls import NativeCall
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.state import QueueState
from clwrap._queue.wait import native_threads
from clwrap._runtime.pickling import pickled_as_public
from clwrap._runtime.process import Drivers
from clwrap.enums import ExecutionCapabilities


@pickled_as_public
class NativeKernel:
    """A Python function that runs as a command, in its queue's order.

    It runs on a background thread. It must not wait for OpenCL commands, and must not keep its
    arrays: they turn read-only when it returns.

    Args:
        function: Gets buffers, images and SVM as writable NumPy arrays, and other arguments as
            they are. The event's `wait` re-raises its exception.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
        >>> negate = cl.NativeKernel(lambda array: np.negative(array, out=array))
        >>> event = negate(queue, x)
        >>> x.read(queue)
        array([-1, -2, -3], dtype=int32)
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
        """Enqueue `function(*args)`. Returns the command's event, without waiting."""
        arrays = [each for each in args if isinstance(each, QueueMemory)]
        args = tuple(x._as_memory(True) if isinstance(x, QueueMemory) else x for x in args)
        event = enqueue_function(queue, self._name, self._function, args, wait_for)
        for array in arrays:
            array._written_by(event)
        return event

    def __repr__(self) -> str:
        return f"<NativeKernel {self._name}>"


def enqueue_function(
    queue: CommandQueue,
    name: str,
    function: Callable[..., object],
    arguments: Sequence[object],
    wait_for: WaitFor,
    nbytes: int = 0,
) -> Event:
    """With `nbytes`, it counts as a transfer: work of clwrap's own, which ends by itself."""
    state = open_state(queue)
    for each in arguments:
        if isinstance(each, Memory):
            each._state_for(queue, True)
    call = _Call(function, arguments)
    runner = _InDriver(state, call) if _driver_can_run(state, call) else _Mapped(state, call)
    return enqueue_host_task(state, name, runner.run, wait_for, nbytes=nbytes)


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


def _driver_can_run(state: QueueState, call: _Call) -> bool:
    if not Drivers.running:  # at exit, a driver's thread cannot enter Python
        return False
    if state.api.synchronous:  # the function would run inside a call that holds the driver's lock
        return False
    if ExecutionCapabilities.NATIVE_KERNEL not in state.device.execution_capabilities:
        return False
    if len(call.regions) > 1 and state.device._quirks.native_kernels_mix_up_buffers:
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

    def __init__(self, state: QueueState, call: _Call) -> None:
        self._state, self._call = state, call
        self._plans: list[MapPlan] = [each._map_plan(MAP_FLAGS["rw"]) for each in call.regions]

    def run(self, queue: Handle) -> None:
        state, plans = self._state, self._plans
        try:
            state.wait(state.issue([step for plan in plans for step in plan.map_steps], [])[1])
            self._call.run([plan.view(None) for plan in plans])
        finally:
            unmaps = [step for plan in plans for step in plan.unmap_steps]
            state.wait(state.issue(unmaps, [])[1])


class _InDriver:
    """Runs a call inside clEnqueueNativeKernel."""

    def __init__(self, state: QueueState, call: _Call) -> None:
        self._call = call
        self._handles = [region._open() for region in call.regions]
        self._state = state

    def run(self, queue: Handle) -> None:
        NativeCall(self._state, self._handles, self._call_function).run()

    def _call_function(self, addresses: list[int]) -> None:
        regions = zip(self._call.regions, addresses, self._handles, strict=True)
        self._call.run(
            [
                region._array_at(address + region._layout.offset, handle)
                for region, address, handle in regions
                if isinstance(region, Buffer)
            ]
        )
