"""Padding as one loop over a pointer, so that it is one launch, or part of a fused one."""

from __future__ import annotations

import string
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._codegen.operands import (
    KernelOperand,
    Pointer,
    Positions,
    Uniform,
    pointer_layout,
    uniform_type,
)
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import DType, index_type, load, pointer_to
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import replaced
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.call import Call
from clwrap.array._dispatch.function import evaluate

MOST_AXES = 3

# For each mode, the index that stands in for a position p outside a length n.
_MIRRORED = "min({distance} % {period}, {last} - {distance} % {period})"
_SOURCES = {
    "edge": "({p} < 0 ? 0 : {n} - 1)",
    "reflect": _MIRRORED.format(
        distance="max({p}, -{p})", period="(2 * {n} - 2 + ({n} == 1))", last="2 * {n} - 2"
    ),
    "symmetric": _MIRRORED.format(
        distance="max({p}, ~{p})", period="(2 * {n})", last="2 * {n} - 1"
    ),
    "wrap": "({p} % {n} + {n}) % {n}",
}
MODES = ("constant", *_SOURCES)

Widths = tuple[tuple[int, int, int], ...]
"""Axes, each with the counts before and after it."""


class _Padding(NamedTuple):
    call: Call
    constants: tuple[KernelOperand, ...]


def padded(x: Array, mode: str, widths: Widths, values: Sequence[Any]) -> Array:
    """Pad at most `MOST_AXES` axes. For constants, `values` has two numbers for each."""
    call, constants = x._layout.stream.calls(_new_padding, x._layout, mode, widths)
    convert = uniform_type(x.dtype)[1]
    return evaluate(call, (Pointer(x), *constants, *map(convert, values)))


def _new_padding(stream: Stream, x: Layout, mode: str, widths: Widths) -> _Padding:
    shape, rest = x.shape, x.strides
    for axis, before, after in widths:
        shape, rest = replaced(shape, axis, before + shape[axis] + after), replaced(rest, axis, 0)
    result, (low, high) = stream.layout(x.dtype, shape), x.reach()
    counter = index_type(max(high - low, 2 * result.size))
    constants: list[KernelOperand] = [Positions(shape, rest)]
    for axis, before, _ in widths:
        constants.append(Positions(shape, replaced((0,) * len(shape), axis, 1), -before))
        stride = x.strides[axis] if x.shape[axis] > 1 and x.size else 0
        constants += [Uniform(counter, x.shape[axis]), Uniform(counter, stride)]
    layouts = [pointer_layout(x.dtype), *[each._layout for each in constants]]
    if mode == "constant":
        layouts += [uniform_type(x.dtype)[0]] * 2 * len(widths)
    work = _padding(mode, x.dtype, counter, len(widths))
    return _Padding(Call(work, result, layouts), tuple(constants))


@cache
def _padding(mode: str, dtype: DType, counter: DType, count: int) -> Loop:
    """Of the array, the offset on its other axes, three numbers for each axis, and any values."""
    names = iter(string.ascii_lowercase[2:])
    axes = [(next(names), next(names), next(names)) for _ in range(count)]
    inputs = (pointer_to(dtype), *[counter] * (1 + 3 * count))
    terms = ["b"]
    for p, n, stride in axes:
        index = p
        if mode != "constant":
            index = f"({p} >= 0 && {p} < {n} ? {p} : {_SOURCES[mode].format(p=p, n=n)})"
        terms.append(f"{index} * {stride}")
    code = load(dtype, "a", " + ".join(terms))
    if mode == "constant":
        border = "0"
        for p, n, _ in axes:  # in a corner, the later axis wins
            border = f"{p} < 0 ? {next(names)} : {p} >= {n} ? {next(names)} : ({border})"
        # One test around the load, which a CPU's compiler can make a mask of.
        is_inside = " & ".join(f"({p} >= 0) & ({p} < {n})" for p, n, _ in axes)
        code = f"({is_inside}) ? {code} : ({border})"
        inputs += (dtype,) * 2 * count
    return loop(f"pad_{mode}", code, inputs, dtype)
