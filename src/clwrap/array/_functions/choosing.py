"""Choosing among values, element by element."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._core.array import Array, Operand, Out
from clwrap.array._core.dtypes import BOOL
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.arguments import array_function, as_operand, numeric_function
from clwrap.array._dispatch.assignment import deliver_cast
from clwrap.array._dispatch.function import Function, conversion, converted
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.promotion import Casting, Type, common_type, type_of
from clwrap.array._functions.elementwise import maximum, minimum
from clwrap.array._functions.selection import nonzero

__all__ = ["clip", "select", "where"]


def _choice(stream: Stream, types: list[Type]) -> Loop:
    dtype = common_type(stream, types[1:])
    return loop("where", "a ? b : c", (BOOL, dtype, dtype), dtype)


_where = Function("where", 3, _choice)


@overload
def where(condition: Array, /) -> tuple[Array, ...]: ...
@overload
def where(condition: Array, x: Operand, y: Operand, /) -> Array: ...
@numeric_function
def where(condition: Array, x: Operand | None = None, y: Operand | None = None, /) -> Any:
    """A new array of x where a condition is true, and of y elsewhere. Does not wait.

    The three broadcast, and x and y can be numbers. With the condition alone, this is `nonzero`,
    which waits for the queue.

    Examples:
        >>> xp.where([True, False, True], xp.asarray([1, 2, 3]), 0)
        Array([1, 0, 3], dtype=int64)
    """
    if x is None and y is None:
        return nonzero(condition)
    if x is None or y is None:
        raise ValueError("where takes both x and y, or neither")
    return _where.run(condition, x, y)


@array_function
@fuse
def select(condlist: Sequence[Array], choicelist: Sequence[Operand], default: Operand = 0) -> Array:
    """For each element, the choice that goes with the first true condition, or else `default`.

    The conditions are masks, each with an array or a number as its choice. All broadcast, and the
    result has the common dtype of the choices and the default. Does not wait.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> xp.select([x < 2, x < 3], [10, 20], default=-1)
        Array([10, 20, -1], dtype=int64)
    """
    if not condlist or len(condlist) != len(choicelist):
        raise ValueError(
            f"select needs a choice for each condition, and at least one: got {len(choicelist)} "
            f"for {len(condlist)}"
        )
    if any(each.dtype != BOOL for each in condlist):
        raise TypeError("the conditions of select must be bools")
    stream = condlist[0]._layout.stream
    values = [as_operand(each, "select", stream.queue) for each in (*choicelist, default)]
    dtype = common_type(stream, [type_of(each, "select") for each in values])
    *choices, result = [
        converted(x, dtype) if isinstance(x, Array) else dtype.type(x) for x in values
    ]
    for condition, choice in zip(reversed(condlist), reversed(choices), strict=True):
        result = where(condition, choice, result)
    return result


@numeric_function
@fuse
def clip(
    a: Array,
    min: Operand | None = None,
    max: Operand | None = None,
    out: Out = None,
    *,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """A copy whose elements are limited to the range from `min` to `max`. Does not wait.

    A NaN stays one. Unlike NumPy's, it takes no `where` and no `dtype`.

    Args:
        min: A number, an array that broadcasts, or None for no limit. `a_min` is another name.
        max: The same, and `a_max`. It wins where it is below `min`.
        out: An array to write the result to, and return.
        casting: Which casts to `out` are allowed.

    Examples:
        >>> xp.clip([1, 5, 9], 2, 6)
        Array([2, 5, 6], dtype=int64)
    """
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError("clip got a bound twice: min is a_min, and max is a_max")
    bounds: list[Any] = [a_min if min is None else min, a_max if max is None else max]
    if a.dtype.kind in "iu":  # a bound that is beyond every element changes none
        info = np.iinfo(a.dtype)
        for index, inwards, end in ((0, builtins.max, info.min), (1, builtins.min, info.max)):
            if type(bounds[index]) is int:
                bounds[index] = inwards(bounds[index], end)
    result = a
    for limit, bound in zip((maximum, minimum), bounds, strict=True):
        if bound is not None:
            result = limit(result, bound)
    return deliver_cast(conversion(a.dtype).run(a) if result is a else result, out, casting)
