"""What may stand for an array in a public function's call. The annotations say where."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from clwrap._queue.queue import CommandQueue
from clwrap.array._core.array import Array, expect_array
from clwrap.array._core.devices import stream_for
from clwrap.array._core.dtypes import BOOL, COMMON_NUMBERS, PYTHON_TYPES, is_number, python_type_of
from clwrap.array._dispatch.differences import check_upload
from clwrap.array._dispatch.function import ARRAYS, filled
from clwrap.array._dispatch.uploads import first_array, from_host

F = TypeVar("F", bound=Callable[..., Any])

OPERANDS = ARRAYS | COMMON_NUMBERS

_MOST_CHECKED = 8  # a call with more arguments by position takes the long way


def as_operand(value: Any, function: str, device: CommandQueue | None) -> Any:
    """An array or a number. A list is uploaded, but an array on the host is refused."""
    if isinstance(value, Array) or is_number(value):
        return value
    if _is_0d(value):
        return value[()]
    if isinstance(value, list | tuple | range):
        return from_host(value, None, device)
    return expect_array(value, function)


def as_operands(values: Sequence[Any], function: str, *others: Any) -> list[Any]:
    """`others` are arguments that count only for the choice of the queue."""
    device = device_of([*values, *others])
    for each in values:
        if isinstance(each, list | tuple):
            check_upload(each, values)
    return [as_operand(each, function, device) for each in values]


def as_device_array(value: Any, function: str, device: CommandQueue | None) -> Array:
    """As `as_operand`, but a number becomes a scalar of its default dtype."""
    operand = as_operand(value, function, device)
    if isinstance(operand, Array):
        return operand
    stream, kind = stream_for(device), python_type_of(operand)
    dtype = stream.dtype(None, PYTHON_TYPES[kind] if kind else operand.dtype)
    return filled(stream.result_layout(dtype, ()), operand)


def _as_device_arrays(values: Iterable[Any], function: str, device: CommandQueue | None) -> Any:
    if isinstance(values, np.ndarray):
        expect_array(values, function)
    arrays = list(values)
    if ARRAYS.issuperset(map(type, arrays)):
        return arrays
    return [as_device_array(each, function, device) for each in arrays]


def as_mask(where: Any, x: Array | None) -> Array | bool:
    """A `where=`, for the queue of x."""
    mask = as_operand(where, "where=", None if x is None else x.device)
    if isinstance(mask, bool | np.bool_):
        return bool(mask)
    if expect_array(mask, "where=").dtype != BOOL:
        raise TypeError(f"where= takes a mask of bools, got {mask.dtype}")
    return cast(Array, mask)


def device_of(values: Sequence[Any]) -> CommandQueue | None:
    """That of the first array among some arguments, or in their lists."""
    array = first_array(values)
    return None if array is None else array.device


def is_wrapper(value: object) -> bool:
    """Whether it is another library's array that may hold ours, as xarray's and Dask's do."""
    is_known = isinstance(value, Array | np.ndarray)
    return not is_known and getattr(type(value), "__array_ufunc__", None) is not None


def are_wrapped(values: Sequence[Any]) -> bool:
    """Whether our arrays come only inside xarray's or Dask's, which NumPy's functions open."""
    inner = [getattr(each, "data", each) for each in values if is_wrapper(each)]
    holds_one = any(isinstance(getattr(each, "_meta", each), Array) for each in inner)
    return holds_one and first_array(values) is None


class _Rule(NamedTuple):
    convert: Callable[[Any, str, CommandQueue | None], Any]
    ready: frozenset[object]
    """The classes that need no conversion."""


_RULES = {
    "Array": _Rule(as_device_array, ARRAYS),
    "Array | None": _Rule(as_device_array, ARRAYS | {type(None)}),
    "Operand": _Rule(as_operand, OPERANDS),
    "Operand | None": _Rule(as_operand, OPERANDS | {type(None)}),
    "Sequence[Array]": _Rule(_as_device_arrays, frozenset()),
}


class _Parameters:
    """Where a function takes arrays."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function.__name__
        self.by_name: dict[str, _Rule] = {}
        self.by_position: list[tuple[int, int, _Rule]] = []
        """The first position and the end, which differ by more than 1 only for `*args`."""
        for position, each in enumerate(inspect.signature(function).parameters.values()):
            if (rule := _RULES.get(each.annotation)) is None:
                continue
            self.by_name[each.name] = rule
            if each.kind is not each.KEYWORD_ONLY:
                end = sys.maxsize if each.kind is each.VAR_POSITIONAL else position + 1
                self.by_position.append((position, end, rule))

    def ready_at(self, position: int) -> frozenset[object] | None:
        """The classes that need no conversion there, or None if none does."""
        return next(
            (x.ready for start, end, x in self.by_position if start <= position < end), None
        )

    def given(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        values = [x for start, end, _ in self.by_position for x in args[start:end]]
        values += [x for name, x in kwargs.items() if name in self.by_name]
        return [x for x in values if x is not None]

    def convert(self, args: list[Any], kwargs: dict[str, Any]) -> None:
        given = [*args, *kwargs.values()]
        device = device_of(given)

        def converted(value: Any, rule: _Rule) -> Any:
            if type(value) in rule.ready:
                return value
            result = rule.convert(value, self.function, device)
            if isinstance(result, Array):
                check_upload(value, given)
            return result

        for start, end, rule in self.by_position:
            args[start:end] = [converted(each, rule) for each in args[start:end]]
        for name in kwargs.keys() & self.by_name:
            kwargs[name] = converted(kwargs[name], self.by_name[name])


def _are_numbers(values: Iterable[Any]) -> bool:
    """Lists count too, so that `prod(x.shape)` is NumPy's integer."""
    return all(isinstance(x, list | tuple | range) or is_number(x) or _is_0d(x) for x in values)


def _is_0d(value: object) -> bool:
    return type(value) is np.ndarray and not value.ndim and is_number(value[()])


def _taking_array_likes(function: F, of_numbers: Callable[..., Any] | None) -> F:
    parameters = _Parameters(function)
    names, namesake = frozenset(parameters.by_name), vars(np).get(function.__qualname__)
    ready = [parameters.ready_at(position) for position in range(_MOST_CHECKED)]
    # In most calls, only the first argument is for such a parameter.
    later = [position for position, classes in enumerate(ready) if position and classes is not None]
    most_plain = min(later, default=_MOST_CHECKED) if ready[0] else 0

    def convert_and_call(args: list[Any], kwargs: dict[str, Any]) -> Any:
        if namesake and are_wrapped([*args, *kwargs.values()]):
            return namesake(*args, **kwargs)
        is_of_numbers = of_numbers and _are_numbers(parameters.given(args, kwargs))
        if of_numbers and is_of_numbers and device_of([*args, *kwargs.values()]) is None:
            result = of_numbers(*args, **kwargs)
            if not any(map(np.ndim, result if isinstance(result, tuple) else [result])):
                return result[()] if isinstance(result, np.ndarray) else result
        parameters.convert(args, kwargs)
        return function(*args, **kwargs)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if len(args) > _MOST_CHECKED or (kwargs and not names.isdisjoint(kwargs)):
            return convert_and_call([*args], kwargs)
        if 0 < len(args) <= most_plain and type(args[0]) in ARRAYS:
            return function(*args, **kwargs)
        for position, each in enumerate(args):
            if (classes := ready[position]) is not None and type(each) not in classes:
                return convert_and_call([*args], kwargs)
        if of_numbers and args and type(args[0]) not in ARRAYS:
            return convert_and_call([*args], kwargs)
        return function(*args, **kwargs)

    return cast(F, call)


def array_function(function: F) -> F:
    """Let a public function take what NumPy's does, while its body sees only what it declares.

    A list, a tuple or a range is uploaded to the other arguments' queue, and a host array refused.
    That holds for the parameters annotated `Array`, `Operand`, either `| None`, or
    `Sequence[Array]`. Only an `Operand` stays a number.
    """
    return _taking_array_likes(function, None)


def numeric_function(function: F) -> F:
    """As `array_function`, but for nothing but numbers, NumPy's namesake gives its own scalar."""
    return _taking_array_likes(function, getattr(np, function.__name__))
