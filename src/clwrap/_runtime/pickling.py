"""Keeping the package's private layout out of what users store."""

from collections.abc import Iterable
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


def pickled_as_public(cls: Class) -> Class:
    """Make pickles name the class as `clwrap.Name`, so that its module is free to move."""
    cls.__module__ = "clwrap"
    return cls


def pickle_under(module: str, values: Iterable[Any]) -> None:
    """The same for those of a public module's functions and classes that it has from its parts."""
    for each in values:
        if callable(each) and each.__module__.startswith("clwrap.array._"):
            each.__module__ = module
