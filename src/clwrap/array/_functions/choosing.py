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
    """x where the condition is true, and y elsewhere. Without the two, as `nonzero`."""
    if x is None and y is None:
        return nonzero(condition)
    if x is None or y is None:
        raise ValueError("where takes both x and y, or neither")
    return _where.run(condition, x, y)


@array_function
@fuse
def select(condlist: Sequence[Array], choicelist: Sequence[Operand], default: Operand = 0) -> Array:
    """For each element, the choice of the first condition that is true, or else `default`."""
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
    """Limit the elements to a range. `a_min` and `a_max` are other names for its ends.

    `casting` is the rule for the cast to `out`.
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
