"""Objects that kernels take as arguments, in the form that a launch needs them."""

from __future__ import annotations

import itertools
import sys
from typing import Any, NamedTuple

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._driver.resource import Resource
from clwrap._memory.guard import Guard
from clwrap._queue.event import Event
from clwrap._queue.state import QueueState

POINTER_SIZE: int = ffi.sizeof("void *")

OTHER_QUEUE = "the array is on another queue. Launch on x.device, or pass x.to_device(queue)"

serials = itertools.count(1)

_NEVER_MAPPED: dict[Any, Any] = {}


class Argument(NamedTuple):
    """What clSetKernelArg gets for an object. The C module reads it by position."""

    kind: object
    """Objects of one kind pass the same checks, so a parameter checks each kind only once."""
    serial: int
    """Tells whether a kernel has this already. An address would not: drivers reuse them."""
    size: int
    data: bytes | None
    """None for local memory."""
    is_svm: bool
    handle: Handle | None
    """Keeps the object alive until the launch has been enqueued."""
    borrowed: object
    """For `QueueState.borrowed`, if the memory is another's. Else None."""
    mapped: dict[Any, Any]
    """The memory's open mappings. While it has any, each launch must check them."""
    guard: Guard | QueueState | None = None
    """What must admit each launch. A queue's state admits only itself, which C can check."""

    def admit_to(self, state: QueueState, label: str) -> None:
        """Check that a queue may use the object, and note that it does."""
        if isinstance(self.guard, Guard):
            self.guard.admit(state, label)
        elif self.guard is not None and self.guard is not state:
            raise ValueError(f"{label}: {OTHER_QUEUE}")
        if self.borrowed:
            state.borrowed.add(self.borrowed)


def new_argument(kind: object, size: int, data: bytes | None) -> Argument:
    return Argument(kind, next(serials), size, data, False, None, None, _NEVER_MAPPED)


def handle_argument(
    kind: object,
    handle: Handle,
    svm_address: int | None = None,
    borrowed: object = None,
    mapped: dict[Any, Any] = _NEVER_MAPPED,
) -> Argument:
    is_svm = svm_address is not None
    data = (svm_address or handle.ptr).to_bytes(POINTER_SIZE, sys.byteorder)
    return Argument(kind, next(serials), POINTER_SIZE, data, is_svm, handle, borrowed, mapped)


class Prepared:
    """An argument that is no driver object and never changes, such as local memory."""

    __slots__ = ("_argument",)

    _argument: Argument


class QueueMemory(Prepared):
    """An array of `clwrap.array`, as the core sees it. Its `_argument` is None until ready."""

    __slots__ = ()

    def _as_memory(self, written: bool) -> Any:
        """A `Buffer` of the elements, whose argument is tied to the array's queue."""
        raise NotImplementedError

    def _as_view(self, written: bool) -> Any:
        """A `StridedView` of the elements, which is tied to the array's queue."""
        raise NotImplementedError

    def _written_by(self, event: Event) -> None:
        """A command is to write the memory. If the host holds it, it may still be skipped."""
        raise NotImplementedError


class Bindable(Resource):
    """A resource of a context that can be a kernel's argument."""

    # The C module sets these, and the subclasses' slots, for the buffers that it makes.
    __slots__ = ("_api", "_argument", "_children", "_context", "_handle", "_ptr")

    _context: Context
    _argument: Argument | None  # None until its first launch

    def _attach(self, api: Api, handle: Handle, parent: Resource | None = None) -> None:
        self._argument = None
        super()._attach(api, handle, parent)

    @property
    def context(self) -> Context:
        """The context that the object belongs to."""
        return self._context

    def _as_argument(self, written: bool) -> Argument:
        argument = handle_argument(self._context._token(type(self)), self._open())
        self._remember(argument)
        return argument

    def _remember(self, argument: Argument) -> None:
        self._argument = argument
        if self._handle is None:  # closed meanwhile, by another thread
            self._argument = None

    def _close(self, wait: bool) -> None:
        super()._close(wait)
        self._argument = None
