"""Keeping the package's private layout out of what users store."""

from collections.abc import Iterable
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


class _PublicName(str):
    """The `__module__` of a class that a public module has from a private one.

    Python gives that attribute two jobs. Pickles and reprs write out its text, which is the public
    name. `inspect` looks it up in `sys.modules` to find the source, so as a key it is the private
    name. Either module has the class.
    """

    private: str

    def __hash__(self) -> int:
        return hash(self.private)

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.private)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def pickled_as_public(cls: Class, module: str = "clwrap") -> Class:
    """Make pickles name the class as `clwrap.Name`, so that its own module is free to move."""
    name = _PublicName(module)
    name.private = cls.__module__
    first_line = vars(cls).get("__firstlineno__")
    cls.__module__ = name
    if first_line is not None:  # from Python 3.13, `inspect` needs it, and that assignment drops it
        cls.__firstlineno__ = first_line  # type: ignore[attr-defined]
    return cls


def pickle_under(module: str, values: Iterable[Any]) -> None:
    """The same for those of a public module's functions and classes that it has from its parts."""
    for each in values:
        if callable(each) and each.__module__.startswith("clwrap.array._"):
            if isinstance(each, type):
                pickled_as_public(each, module)
            else:
                each.__module__ = module
