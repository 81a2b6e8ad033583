"""What a function can reach: for the memory that it may write, and to tell when it was edited."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MemberDescriptorType, NoneType
from typing import Any

import numpy as np

from clwrap._memory.base import Memory
from clwrap._memory.kernel_argument import QueueMemory

Named = tuple[str, object]
"""A value, and how a message refers to it."""

MEMORY: tuple[type[Any], ...] = (Memory, QueueMemory, np.ndarray)
CONTAINERS = (tuple, list, dict)

_CONSTANTS = (bool, int, float, complex, str, bytes, slice, NoneType, np.number, np.dtype)


def named_arguments(
    function: FunctionType, args: tuple[object, ...], kwargs: dict[str, object]
) -> list[Named]:
    """A call's arguments after `queue`, `kernels` and `choice`. Raises if they do not fit."""
    try:
        bound = inspect.signature(function).bind(*[None] * 3, *args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{function.__name__}(): {error}") from None
    return list(bound.arguments.items())


def values_within(values: Iterable[Named]) -> Iterator[Named]:
    """Some values, and all that is in their tuples, lists and dicts."""
    for name, value in values:
        yield name, value
        yield from values_within(_items(name, value))


def values_of_call(function: FunctionType, arguments: list[Named]) -> list[Named]:
    """What is in a call's arguments, and in the variables and attributes that its code names."""
    functions = _with_helpers(function)
    variables = [variable for each in functions for variable in _variables(each)]
    attributes = {name for each in functions for name in _names(each.__code__)}
    return list(_walk([*arguments, *variables], attributes))


def fingerprint(function: FunctionType) -> str:
    """A text that changes with the code, or the constants, of a function and of its helpers.

    It is the same in every process. Comments and line numbers do not count.
    """
    described = [
        (_described(each.__code__), [(name, _described(value)) for name, value in _variables(each)])
        for each in _with_helpers(function)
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


def _with_helpers(function: FunctionType) -> list[FunctionType]:
    """A function, any that it wraps, and those of their own modules that they name."""
    found = [function]
    for each in found:  # which grows meanwhile
        wrapped = getattr(each, "__wrapped__", None)
        for _, value in _variables(each):
            if not isinstance(value, FunctionType) or value in found:
                continue
            if value.__globals__ is each.__globals__ or value is wrapped:
                found.append(value)
    return found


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
        if isinstance(value, CONTAINERS):
            pending += _items(name, value)
        elif not isinstance(value, MEMORY):
            pending += [(f"{name}.{key}", _stored(value, key)) for key in sorted(attributes)]


def _items(name: str, value: object) -> list[Named]:
    if not isinstance(value, CONTAINERS):
        return []
    pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
    return [(f"{name}[{key!r}]", item) for key, item in pairs]


def _stored(owner: object, name: str) -> object:
    """An attribute, or None. No property is run to find it."""
    found = inspect.getattr_static(owner, name, None)
    return getattr(owner, name, None) if isinstance(found, MemberDescriptorType) else found
