"""Keeping the package's private layout out of what users store."""

from typing import TypeVar

Class = TypeVar("Class", bound=type)


def pickled_as_public(cls: Class) -> Class:
    """Make pickles name the class as `clwrap.Name`, so that its module is free to move."""
    cls.__module__ = "clwrap"
    return cls
