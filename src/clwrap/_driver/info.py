"""Typed properties for OpenCL's info queries."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, NoReturn, Protocol, Self, TypeVar, overload

from clwrap._cdef import constants as c
from clwrap._runtime.pickling import pickled_as_public
from clwrap.errors import OpenCLError, UnsupportedError

T = TypeVar("T")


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
    def _query(self, parameter: int) -> bytes: ...


class Info(Generic[T]):
    """A read-only property that asks the driver: `name = Info(CL_DEVICE_NAME, text)`."""

    def __init__(self, parameter: int, decode: Callable[[bytes], T]) -> None:
        self._parameter = parameter
        self._decode = decode

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...

    @overload
    def __get__(self, instance: _Queryable, owner: type | None = None) -> T: ...

    def __get__(self, instance: _Queryable | None, owner: type | None = None) -> T | Self:
        if instance is None:
            return self
        return self._decode(ask(instance, self._parameter, self._name))

    def __set__(self, instance: Any, value: NoReturn) -> None:
        raise AttributeError(f"{type(instance).__name__}.{self._name} is read-only")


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
