"""Objects that kernels take as arguments, in the form that a launch needs them."""

from __future__ import annotations

import itertools
import sys
from typing import NamedTuple

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._driver.resource import Resource

POINTER_SIZE: int = ffi.sizeof("void *")

_serials = itertools.count(1)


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


_as_named = tuple.__new__  # a third of the cost of calling Argument


def new_argument(kind: object, size: int, data: bytes | None) -> Argument:
    return Argument(kind, next(_serials), size, data, False, None, None)


def handle_argument(
    kind: object, handle: Handle, borrowed: object = None, svm_address: int | None = None
) -> Argument:
    pointer = handle.ptr if svm_address is None else svm_address
    data = pointer.to_bytes(POINTER_SIZE, sys.byteorder)
    fields = (kind, next(_serials), POINTER_SIZE, data, svm_address is not None, handle, borrowed)
    return _as_named(Argument, fields)


class Prepared:
    """An argument that is no driver object and never changes, such as local memory."""

    __slots__ = ("_argument",)

    _argument: Argument


class Bindable(Resource):
    """A resource of a context that can be a kernel's argument."""

    __slots__ = ("_argument",)

    _context: Context
    _argument: Argument | None  # None until its first launch, and whenever each needs a check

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

    def _first_argument(self) -> Argument | None:
        """Lets the C module launch a new object. None, and no exception, leaves it to Python."""
        return None

    def _remember(self, argument: Argument) -> None:
        self._argument = argument
        if self._handle is None:  # closed meanwhile, by another thread
            self._argument = None

    def _close(self, wait: bool) -> None:
        super()._close(wait)
        self._argument = None
