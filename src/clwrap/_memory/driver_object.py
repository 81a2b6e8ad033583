"""What the driver's own memory objects have in common: buffers, images and pipes."""

from __future__ import annotations

from collections.abc import Callable

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._driver.api import Api, query
from clwrap._driver.destructors import add_destructor_callback
from clwrap._driver.handle import Handle
from clwrap._driver.info import Info, ask, number
from clwrap._driver.resource import foreign, retain_if
from clwrap._memory.kernel_argument import Bindable
from clwrap._memory.modes import Mode, mode_of
from clwrap._queue.release import own_deferred


class MemoryObject(Bindable):
    reference_count = Info(c.CL_MEM_REFERENCE_COUNT, number, changes=True)
    """The driver's count of references to the allocation, for debugging."""

    def info(self, parameter: int) -> bytes:
        """Ask for an info parameter of the allocation by number. Returns the raw answer."""
        return ask(self, parameter, f"info parameter {parameter:#x}")

    def add_destructor_callback(self, fn: Callable[[], object]) -> None:
        """Call `fn` on the dispatcher thread once the driver has freed the allocation."""
        add_destructor_callback(self._api.clSetMemObjectDestructorCallback, self._open(), fn)

    def _query(self, parameter: int) -> bytes:
        return query(self._api.clGetMemObjectInfo, self._open(), parameter)


class ForeignMemory:
    """Another library's `cl_mem`, to be examined before a reference to it is taken."""

    def __init__(self, ptr: int, context: Context | None) -> None:
        self.api: Api
        self.api, self.ptr = foreign(ptr)
        self.type = self.ask(c.CL_MEM_TYPE)
        self.context = Context._of_foreign(self.ask(c.CL_MEM_CONTEXT), context)

    @property
    def mode(self) -> Mode:
        return mode_of(self.ask(c.CL_MEM_FLAGS))

    def ask(self, parameter: int) -> int:
        return number(query(self.api.clGetMemObjectInfo, self.ptr, parameter))

    def take(self, retain: bool, owner: object = None) -> Handle:
        retain_if(retain, self.api, "MemObject", self.ptr)
        return own_deferred(self.context, "MemObject", self.ptr, owner)
