"""A roll as one loop over a pointer, so that it is one launch, or part of a fused one."""

from __future__ import annotations

import string
from functools import cache
from typing import NamedTuple

from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._codegen.operands import (
    KernelOperand,
    Pointer,
    Positions,
    Uniform,
    pointer_layout,
)
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import DType, index_type, load, pointer_to
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.call import Call
from clwrap.array._dispatch.function import evaluate

_MOST_AXES = 3


class _Roll(NamedTuple):
    call: Call
    constants: tuple[KernelOperand, ...]
    later: tuple[tuple[int, int], ...]
    """The shifts of any axes that one kernel has no room for."""


def rolled(x: Array, moves: tuple[tuple[int, int], ...]) -> Array:
    """A copy that is shifted by each pair of an axis and a distance."""
    found = x._layout.stream.calls(_new_roll, x._layout, moves)
    result = evaluate(found.call, (Pointer(x), *found.constants))
    return rolled(result, found.later) if found.later else result


def _new_roll(stream: Stream, x: Layout, moves: tuple[tuple[int, int], ...]) -> _Roll:
    shifts: dict[int, int] = {}
    for axis, distance in moves:
        axis = axis_index(axis, len(x.shape))
        shifts[axis] = (shifts.get(axis, 0) + distance) % (x.shape[axis] or 1)
    axes = tuple(sorted(shifts))[:_MOST_AXES]
    low, high = x.reach()
    counter = index_type(max(high - low, x.size))
    constants = stream.calls(_axis_constants, x, axes, counter)
    constants += tuple(Uniform(counter, shifts.pop(axis)) for axis in axes)
    layouts = (pointer_layout(x.dtype), *[each._layout for each in constants])
    call = Call(_rolling(x.dtype, counter, len(axes)), stream.layout(x.dtype, x.shape), layouts)
    return _Roll(call, constants, tuple(shifts.items()))


def _axis_constants(
    stream: Stream, x: Layout, axes: tuple[int, ...], counter: DType
) -> tuple[KernelOperand, ...]:
    """Rolls by any distances share these, so a fused kernel takes them only once."""
    rest = tuple(0 if axis in axes else stride for axis, stride in enumerate(x.strides))
    constants: list[KernelOperand] = [Positions(x.shape, rest)]
    for axis in axes:
        constants.append(Positions(x.shape, replaced((0,) * len(x.shape), axis, 1)))
        stride = x.strides[axis] if x.shape[axis] > 1 else 0
        constants += [Uniform(counter, x.shape[axis]), Uniform(counter, stride)]
    return tuple(constants)


@cache
def _rolling(dtype: DType, counter: DType, count: int) -> Loop:
    """Of the array, the offset on its other axes, three numbers for each axis, and the shifts."""
    names = list(string.ascii_lowercase[2 : 2 + 4 * count])
    terms = ["b"]
    for axis, shift in enumerate(names[3 * count :]):
        position, length, stride = names[3 * axis : 3 * axis + 3]
        terms.append(f"({position} - {shift} + ({position} < {shift} ? {length} : 0)) * {stride}")
    inputs = (pointer_to(dtype), *[counter] * (1 + 4 * count))
    return loop("roll", load(dtype, "a", " + ".join(terms)), inputs, dtype)
