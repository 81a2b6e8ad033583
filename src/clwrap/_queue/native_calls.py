"""Running a function inside clEnqueueNativeKernel.

The driver's thread only lends its pointers and waits. The function runs on a thread of ours, so one
that is still running at exit does not strand a driver's thread in Python.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from typing import Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._driver.handle import Handle
from clwrap._queue.state import QueueState
from clwrap._queue.wait import status_of
from clwrap._runtime.process import Drivers, immortal
from clwrap._runtime.threads import Latch
from clwrap.errors import Error

_ABANDON_SECONDS = 0.25


class NativeCall:
    """One native kernel. `function` gets the address of each of `buffers`."""

    def __init__(
        self, state: QueueState, buffers: list[Handle], function: Callable[[list[int]], None]
    ) -> None:
        self._state, self._buffers, self._function = state, buffers, function
        self._addresses: list[int] = []
        self._error: BaseException | None = None
        self.entered, self.may_leave = Latch(), Latch()

    def run(self) -> None:
        """Enqueue the kernel, call the function while the driver is in it, and wait for its end."""
        if not Drivers.running:
            raise Error("a native kernel cannot start while the program is exiting")
        state, count, token = self._state, len(self._buffers), next(_tokens)
        block = ffi.new("uintptr_t[]", [token, *self._buffers])
        places = [ffi.cast("void *", block + 1 + index) for index in range(count)]
        memory = (count, self._buffers or ffi.NULL, places or ffi.NULL)
        step = (state.api.clEnqueueNativeKernel, (_enter, block, ffi.sizeof(block), *memory))
        _pending[token] = self
        try:
            event = state.issue([step], [])[1]
            state.flush()
            if self._await_entry(event):
                self._call_function()
            self.may_leave.set()
            state.wait(event)
        finally:
            self.may_leave.set()
            _pending.pop(token, None)
        if self._error is not None:
            error, self._error = self._error, None
            raise error

    def enter(self, block: Any) -> None:
        """Called on the driver's thread."""
        self._addresses = [block[1 + index] for index in range(len(self._buffers))]
        self.entered.set()
        self.may_leave.wait()

    def _await_entry(self, event: Handle) -> bool:
        while not self.entered.wait(time.monotonic() + 0.05):
            if status_of(self._state.api, event) <= c.CL_COMPLETE:
                return False
        return not self.may_leave.is_set

    def _call_function(self) -> None:
        try:
            self._function(self._addresses)
        except BaseException as error:
            self._error = error


_tokens = itertools.count(1)
_pending: dict[int, NativeCall] = immortal({})


def _enter_from_driver(arguments: Any) -> None:
    block = ffi.cast("uintptr_t *", arguments)
    call = _pending.get(block[0])
    if call is not None:
        call.enter(block)
        _pending.pop(block[0], None)


_enter = immortal(ffi.callback("void __stdcall(void *)", _enter_from_driver))


def let_driver_threads_leave() -> None:
    """Get the drivers' threads out of Python, before the interpreter goes."""
    deadline = time.monotonic() + _ABANDON_SECONDS
    while _pending and time.monotonic() < deadline and not Drivers.forked:
        for call in _pending.copy().values():
            call.may_leave.set()
        time.sleep(0.005)
