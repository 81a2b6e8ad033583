"""Typed properties for OpenCL's info queries."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    NamedTuple,
    NoReturn,
    Protocol,
    Self,
    TypeVar,
    overload,
)

from clwrap._cdef import constants as c
from clwrap._runtime.pickling import pickled_as_public
from clwrap.errors import OpenCLError, UnsupportedError

T = TypeVar("T")

_ANSWER_PREFIX = "_answer_to_"


@pickled_as_public
class Version(NamedTuple):
    """A version number. It compares like a tuple: `device.numeric_version >= (2, 0)`."""

    major: int
    minor: int
    patch: int = 0


@pickled_as_public
class NameVersion(NamedTuple):
    """The name and version of an extension, language or built-in kernel."""

    name: str
    version: Version


class _Queryable(Protocol):
    @property
    def closed(self) -> bool: ...

    def _query(self, parameter: int) -> bytes: ...


class Info(property, Generic[T]):
    def __init__(
        self, parameter: int, decode: Callable[[bytes], T], *, changes: bool = False
    ) -> None:
        """A read-only property that asks the driver: `name = Info(CL_DEVICE_NAME, text)`.

        Unless it `changes`, the answer is kept in an attribute, which is read without any Python.
        """
        self._parameter, self._decode, self._changes = parameter, decode, changes

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name, self._attribute = owner, name, _ANSWER_PREFIX + name
        setattr(owner, self._attribute, _UntilSet(self._ask))
        super().__init__(attrgetter(self._attribute), self._refuse, doc="")

    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        """For `help`: the string under the property's line in the source, which Python drops."""
        return _attribute_docstrings(self._owner).get(self._name)

    def _ask(self, instance: _Queryable) -> T:
        answer = self._decode(ask(instance, self._parameter, self._name))
        if not self._changes:
            setattr(instance, self._attribute, answer)
            if instance.closed:  # meanwhile, by another thread
                forget_answers(instance)
        return answer

    def _refuse(self, instance: object, value: object) -> None:
        raise AttributeError(f"{type(instance).__name__}.{self._name} is read-only")

    if TYPE_CHECKING:

        @overload
        def __get__(self, instance: None, owner: type, /) -> Self: ...
        @overload
        def __get__(self, instance: _Queryable, owner: type | None = None, /) -> T: ...
        def __get__(self, instance: Any, owner: type | None = None, /) -> T | Self: ...
        def __set__(self, instance: Any, value: NoReturn, /) -> None: ...


@cache
def _attribute_docstrings(owner: type) -> dict[str, str]:
    import ast
    import inspect

    try:
        (definition,) = ast.parse(inspect.getsource(owner)).body
    except OSError:  # a frozen program has no source
        return {}
    found = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.Assign([ast.Name(name)]), ast.Expr(ast.Constant(str(docstring))):
                found[name] = docstring
    return found


class _UntilSet:
    """Computes an attribute for as long as the instance has none of that name."""

    def __init__(self, compute: Callable[[Any], object]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> object:
        return self if instance is None else self._compute(instance)


def forget_answers(instance: object) -> None:
    """Make each property of a closed object ask again, so that it raises `ClosedError`."""
    attributes = vars(instance)
    for name in list(attributes):
        if name.startswith(_ANSWER_PREFIX):
            attributes.pop(name, None)


def ask(subject: _Queryable, parameter: int, name: str) -> bytes:
    try:
        return subject._query(parameter)
    except OpenCLError as error:
        if error.code != c.CL_INVALID_VALUE:  # how every driver answers a query that it lacks
            raise
        raise UnsupportedError(f"{subject!r} does not report {name}") from error


def number(data: bytes) -> int:
    return int.from_bytes(data, sys.byteorder)


def signed(data: bytes) -> int:
    return int.from_bytes(data, sys.byteorder, signed=True)


def boolean(data: bytes) -> bool:
    return any(data)


def text(data: bytes) -> str:
    return data.split(b"\0", 1)[0].decode(errors="replace").strip()


def words(data: bytes) -> tuple[str, ...]:
    """A list separated by spaces or semicolons."""
    return tuple(text(data).replace(";", " ").split())


def sizes(data: bytes) -> tuple[int, ...]:
    """An array of size_t, or of anything else as wide as a pointer."""
    return tuple(memoryview(data).cast("P"))


def uints(data: bytes) -> tuple[int, ...]:
    return tuple(memoryview(data).cast("I"))


def version(data: bytes) -> Version:
    minor_and_major, patch = divmod(number(data), 1 << c.CL_VERSION_PATCH_BITS)
    return Version(*divmod(minor_and_major, 1 << c.CL_VERSION_MINOR_BITS), patch)


def name_versions(data: bytes) -> tuple[NameVersion, ...]:
    size = 4 + c.CL_NAME_VERSION_MAX_NAME_SIZE
    records = [data[start : start + size] for start in range(0, len(data), size)]
    return tuple(NameVersion(text(record[4:]), version(record[:4])) for record in records)


def member(kind: Callable[[int], T]) -> Callable[[bytes], T]:
    """A decoder for an enumeration or flags."""
    return lambda data: kind(number(data))
