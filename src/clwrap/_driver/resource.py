"""Ownership and disposal, for every kind of OpenCL object."""

from __future__ import annotations

import operator
import sys
import weakref
from types import TracebackType
from typing import Any, ClassVar, NoReturn, Protocol, Self, TypeVar

from clwrap._driver import loader
from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._driver.info import forget_answers
from clwrap._runtime import log
from clwrap._runtime.process import Drivers
from clwrap.errors import ClosedError

T = TypeVar("T")


def foreign(ptr: int) -> tuple[Api, int]:
    """Check a handle from another library, as far as that is possible, and find its platform."""
    ptr = operator.index(ptr)
    if not 4096 <= ptr <= 2 * sys.maxsize + 1:
        raise ValueError(f"{ptr:#x} is not an OpenCL handle")
    return loader.api_for(ptr), ptr


def retain_if(retain: bool, api: Api, kind: str, ptr: int) -> None:
    if retain:
        getattr(api, f"clRetain{kind}")(ptr)


def expect(value: object, kind: type[T], role: str) -> T:
    """Refuse an argument of the wrong class."""
    if not isinstance(value, kind):
        raise TypeError(f"{role} must be a {kind.__name__}, got {type(value).__name__}")
    return value


class _Child(Protocol):
    """What is closed with its parent."""

    _CLOSING_RANK: ClassVar[int]

    def _close(self, wait: bool) -> None: ...


class WeakKey(weakref.ref[Any]):
    """A weak reference that is compared by identity, since equal resources are closed apart.

    `table[WeakKey(value, table.pop)] = None` makes an entry that goes with its value.
    """

    __slots__ = ()
    __hash__ = object.__hash__
    __eq__ = object.__eq__


def living(table: dict[WeakKey, None]) -> list[Any]:
    """The values that are left. In a `WeakSet`, their ends would run Python and lose Ctrl-C."""
    values = [reference() for reference in table.copy()]
    return [value for value in values if value is not None]


class Resource:
    """An OpenCL object. `with` closes it at the end of the block; garbage collection does too."""

    _CLOSING_RANK: ClassVar[int] = 2
    """Children are closed in rising rank: user events (0), queues (1), then the rest."""

    _handle: Handle | None
    _api: Api
    _ptr: int
    _children: dict[WeakKey, None]

    def _attach(self, api: Api, handle: Handle, parent: Resource | None = None) -> None:
        """Finish construction. The object is closed when its parent is."""
        self._api = api
        self._ptr = handle.ptr
        self._children = {}
        self._handle = handle
        if parent is not None:
            parent._adopt(self)
        log.debug("created %s %#x", type(self).__name__, handle.ptr)

    def _adopt(self, child: _Child) -> None:
        children = self._children
        children[WeakKey(child, children.pop)] = None
        if self._handle is None:  # closed meanwhile, by another thread
            child._close(wait=False)
            self._raise_closed()

    def _living_children(self) -> list[_Child]:
        return living(self._children)

    def _open(self) -> Handle:
        """The handle, to be held for as long as the driver is being called with it."""
        handle = self._handle
        if handle is None:
            self._raise_closed()
        return handle

    def _raise_closed(self) -> NoReturn:
        raise ClosedError(f"{self!r} cannot be used: it, or what it belongs to, has been closed")

    def _close(self, wait: bool) -> None:
        handle, self._handle = self._handle, None
        forget_answers(self)
        self._close_children(wait)
        del handle  # released only now, after its children

    def _close_children(self, wait: bool) -> None:
        interruption = None
        for child in sorted(self._living_children(), key=lambda child: child._CLOSING_RANK):
            try:
                child._close(wait and interruption is None)
            except BaseException as error:  # close the rest all the same
                interruption = interruption or error
        if interruption is not None:
            raise interruption

    def _describe(self) -> str:
        """The details in the repr. This must work on a closed object."""
        return f"{self._ptr:#x}"

    @property
    def int_ptr(self) -> int:
        """The OpenCL handle, for other libraries. It is valid until this object is closed."""
        return self._open().ptr

    @property
    def closed(self) -> bool:
        """Whether this object has been closed, by itself or with what it belongs to."""
        return self._handle is None

    def close(self) -> None:
        """Release the object. Commands that use it still complete. Closing twice is harmless.

        What belongs to it is closed too, such as a buffer's views. A context's queues are among
        that, so closing a context waits for their commands.
        """
        if not Drivers.forked:
            self._close(wait=True)

    def __enter__(self) -> Self:
        if self.closed:
            self._raise_closed()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            self.close()
        elif not Drivers.forked:
            self._close(wait=False)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Resource):
            return NotImplemented
        if self is other or self.closed or other.closed:  # a closed handle's address is reused
            return self is other
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> object:
        return self._ptr

    def __reduce__(self) -> str | tuple[object, ...]:
        raise TypeError(
            f"a {type(self).__name__} cannot be pickled or copied: it lives in this process's "
            "OpenCL driver. Pass a Device and host arrays instead"
        )

    def __repr__(self) -> str:
        try:
            return f"<{type(self).__name__} {self._describe()}{' (closed)' * self.closed}>"
        except AttributeError:  # construction failed, and a traceback is showing it
            return f"<{type(self).__name__}>"
