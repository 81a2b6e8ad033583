"""What a function can reach: for the memory that it may write, and to tell when it was edited."""

from __future__ import annotations

import dis
import inspect
import sys
from collections import deque
from collections.abc import Iterable, Iterator, ValuesView
from contextlib import suppress
from types import CodeType, FunctionType, MemberDescriptorType, NoneType
from typing import Any, NamedTuple

import numpy as np

from clwrap._memory.base import Memory
from clwrap._memory.kernel_argument import QueueMemory

Named = tuple[str, object]
"""A value, and how a message refers to it."""

MEMORY: tuple[type[Any], ...] = (Memory, QueueMemory, np.ndarray)
CONTAINERS = (tuple, list, dict, deque, set, frozenset, ValuesView)

_CONSTANTS = (bool, int, float, complex, str, bytes, slice, NoneType, np.number, np.dtype)
_UNNAMED_ATTRIBUTES = {
    *("__call__", "__getitem__", "__iter__"),  # behind operators
    *("__self__", "__func__", "fget", "__wrapped__"),  # of methods, properties and decorators
    *("func", "args", "keywords", "_arguments"),  # of partial functions and bound kernels
}
"""Those that code uses without naming them."""


def named_arguments(
    function: FunctionType, args: tuple[object, ...], kwargs: dict[str, object]
) -> list[Named]:
    """A call's arguments after `queue`, `kernels` and `choice`. Raises if they do not fit."""
    signature = inspect.signature(function)
    try:
        bound = signature.bind(*[None] * 3, *args, **kwargs)
    except TypeError as error:
        raise TypeError(
            f"{function.__name__}(): {error}. autotune calls {function.__name__}{signature} with "
            "the queue, the kernels and the choice, and then the caller's other arguments"
        ) from None
    return list(bound.arguments.items())


def values_within(values: Iterable[Named]) -> Iterator[Named]:
    """Some values, and all that is in their containers."""
    for name, value in values:
        yield name, value
        yield from values_within(_items(name, value))


class Reach(NamedTuple):
    """What a call can get at, as far as its code tells."""

    functions: list[FunctionType]
    """The called one, and the user's functions, methods and properties that those lead to."""
    values: list[Named]
    """What is in the arguments, and in the variables and attributes that the functions name."""

    @property
    def memory(self) -> list[Named]:
        return [(name, value) for name, value in self.values if isinstance(value, MEMORY)]


def reach_of(function: FunctionType, arguments: list[Named]) -> Reach:
    functions = [function]
    while True:  # each new function may name more attributes, of any value so far
        variables = [variable for each in functions for variable in _variables(each)]
        attributes = _UNNAMED_ATTRIBUTES.union(*(_names(each.__code__) for each in functions))
        values = list(_walk([*arguments, *variables], attributes))
        found = [x for _, x in values if isinstance(x, FunctionType) and x not in functions]
        new = [x for x in found if _package(x) == _package(function) or not _is_in_library(x)]
        if not new:
            return Reach(functions, values)
        functions += new


def fingerprint(functions: list[FunctionType]) -> str:
    """A text that changes with the code, or the constants, of some functions.

    It is the same in every process. Comments and line numbers do not count.
    """
    described = [
        (_described(each.__code__), [(name, _described(value)) for name, value in _variables(each)])
        for each in functions
    ]
    return ascii(described)


def _described(value: object) -> object:
    if isinstance(value, CodeType):
        parameters = (value.co_argcount, value.co_kwonlyargcount, value.co_varnames)
        return value.co_code, value.co_names, parameters, _described(value.co_consts)
    if isinstance(value, tuple):
        return [_described(item) for item in value]
    if isinstance(value, frozenset):  # its order differs between processes
        return sorted(ascii(_described(item)) for item in value)
    return value if isinstance(value, _CONSTANTS) else None


def _package(function: FunctionType) -> str:
    return str(function.__module__).partition(".")[0]


def _is_in_library(function: FunctionType) -> bool:
    is_installed = "-packages" in function.__code__.co_filename  # site-packages or dist-packages
    return is_installed or _package(function) in {"clwrap", *sys.stdlib_module_names}


def _variables(function: FunctionType) -> Iterator[Named]:
    """The function's defaults, and the values of the outer variables that it names."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    yield from zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has not been assigned yet
            yield name, cell.cell_contents
    for name in sorted(_names(code, "LOAD_GLOBAL") & function.__globals__.keys()):
        yield name, function.__globals__[name]


def _names(code: CodeType, instruction: str = "") -> set[str]:
    """The globals and attributes that some code names, or those that one instruction takes."""
    names = set(code.co_names)
    if instruction:
        names = {each.argval for each in dis.get_instructions(code) if each.opname == instruction}
    inner = [_names(each, instruction) for each in code.co_consts if isinstance(each, CodeType)]
    return names.union(*inner)


def _walk(values: Iterable[Named], attributes: set[str]) -> Iterator[Named]:
    """Each value once, with the items of containers, and these attributes of other objects."""
    pending = list(values)
    seen: set[int] = set()
    for name, value in pending:  # which grows meanwhile
        if id(value) in seen or isinstance(value, _CONSTANTS):
            continue
        seen.add(id(value))
        yield name, value
        pending += _items(name, value)
        if type(value) not in CONTAINERS and not isinstance(value, MEMORY):
            pending += [(f"{name}.{key}", each) for key, each in _stored(value, attributes)]
            classes = (value if isinstance(value, type) else type(value)).__mro__
            pending += [(name, each) for each in classes]  # which hold the methods


def _items(name: str, value: object) -> list[Named]:
    if not isinstance(value, CONTAINERS):
        return []
    pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
    return [(f"{name}[{key!r}]", item) for key, item in pairs]


def _stored(owner: object, names: set[str]) -> Iterator[Named]:
    """Those of some attributes that are in an object's own dict or slots. No property is run."""
    with suppress(AttributeError):  # it has no dict
        own = object.__getattribute__(owner, "__dict__")
        yield from [(name, own[name]) for name in sorted(names & own.keys())]
    for members in map(vars, type(owner).__mro__):
        for name in sorted(names & members.keys()):
            if isinstance(members[name], MemberDescriptorType):
                yield name, getattr(owner, name, None)
