"""References to a driver's objects, given back by Python's own reference counting."""

from __future__ import annotations

import _thread
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from clwrap._driver.api import Api
from clwrap._runtime import log
from clwrap._runtime.process import Drivers, immortal, speedups
from clwrap._runtime.threads import run_in_background

Release = Any
"""A function of the driver's handle. With the C module, it may be a C function's address."""

_claimed: dict[weakref.ref[Handle], object] = {}
"""The owners of handles that release nothing, and so hand their owner on when they are retired.

The collector runs every finalizer in a cycle, so it would free an owner that it reached only
through such a handle. It cannot see into the C twin at all.
"""


class Handle:
    """One reference to a driver object, given back when Python drops the last one to this.

    Closing a resource only drops its handle. Whoever is in the middle of a driver call holds the
    handle too, so a `close()` on another thread cannot free the object under that call.
    cffi accepts a handle wherever it takes the integer.

    The C module has a twin of this class, which runs no Python to release an object.

    Args:
        ptr: The driver's handle.
        release: Gives the reference back.
        owner: What must outlive the object, such as its context's handle.
        retire: For an object that cannot always be released at once. At the drop it gets a new
            handle for the same reference, and keeps that for as long as is needed. The C twin
            calls it again if a signal's handler has interrupted it.
    """

    __slots__ = ("__weakref__", "owner", "ptr", "release", "retire")

    def __init__(
        self,
        ptr: int,
        release: Release | None,
        owner: object = None,
        retire: Callable[[Handle], object] | None = None,
        /,
    ) -> None:
        self.ptr, self.owner, self.retire = ptr, owner, retire
        self.release = release
        if release is None:
            _claimed[weakref.ref(self, _claimed.pop)] = owner

    def __int__(self) -> int:
        return self.ptr

    __index__ = __int__

    # The default arguments outlive this module's globals at shutdown.
    def __del__(self, drivers: type[Drivers] = Drivers, immortal: Any = immortal) -> None:
        try:
            if self.retire is None:
                if drivers.running and self.release is not None:
                    self.release(self.ptr)
            elif drivers.running:
                self.retire(Handle(self.ptr, self.release, self.owner))
            else:
                immortal(self.owner)  # it may be host memory that a command still uses
        except KeyboardInterrupt:  # Python would swallow it here, so raise it again outside
            run_in_background(_thread.interrupt_main)
        except AttributeError:
            if hasattr(self, "release"):  # else a signal's handler has interrupted __init__
                raise


def own(api: Api, kind: str, ptr: int, owner: object = None) -> Handle:
    """Take over a reference to an object of the kind that `clRelease<kind>` releases."""
    return Handle(ptr, releaser(api, kind), owner)


def releaser(api: Api, kind: str) -> Release:
    name = f"clRelease{kind}"
    if speedups is not None and not api.synchronous and not log.debugging():
        address = api.address(name)
        _function_names[address] = name
        return address
    release = getattr(api.raw, name)

    def release_and_log(ptr: int) -> None:
        if code := release(ptr):
            _report_failure(name, ptr, code)
        else:
            log.debug("released %s %#x", kind, ptr)

    return release_and_log


def _report_failure(function: str | int, ptr: int, code: int) -> None:
    name = _function_names.get(function, function)
    log.logger().warning("%s(%#x) failed with error %d", name, ptr, code)


_function_names: dict[object, str] = {}  # by their addresses, which are all that the C module has

if not TYPE_CHECKING and speedups is not None:
    Handle = speedups.Handle
    speedups.configure_handles(_report_failure, threading.main_thread().ident)
