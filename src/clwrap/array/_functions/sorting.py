"""Sorting, and searching in what is sorted."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, Literal

import numpy as np

from clwrap.array._codegen.loop import loop
from clwrap.array._codegen.operands import Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Operand, expect_array, new_array
from clwrap.array._core.dtypes import (
    BOOL,
    INT64,
    PYTHON_TYPES,
    UINT8,
    DType,
    c_name,
    cast,
    load,
    python_type_of,
)
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.function import contiguous, typed
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.promotion import common_type, type_of
from clwrap.array._dispatch.selection import along_axis
from clwrap.array._dispatch.sorting import sort_rows
from clwrap.array._functions.elementwise import imag, real
from clwrap.array._functions.selection import take
from clwrap.array._functions.views import moveaxis, reshape

__all__ = ["argsort", "searchsorted", "sort"]


def _sort(x: Array, axis: int, descending: bool, as_indices: bool) -> Array:
    lines = moveaxis(x, axis_index(axis, x.ndim), -1)
    rows = reshape(contiguous(lines), (math.prod(lines.shape[:-1]), lines.shape[-1]))
    if x.dtype.kind != "c":
        result = sort_rows(rows, descending=descending, as_indices=as_indices)
    else:
        order = _complex_order(rows, descending)
        result = order if as_indices else along_axis(rows, order, 1)
    result = contiguous(moveaxis(reshape(result, lines.shape), -1, axis))
    return result._with_bounds(0, x.shape[axis] - 1) if as_indices else result


def _complex_order(rows: Array, descending: bool) -> Array:
    """A stable sort for each key, from the least important to the most."""
    nans = typed("nan_parts", "2 * (a.x != a.x) + (a.y != a.y)", (rows.dtype,), UINT8)
    order = sort_rows(contiguous(imag(rows)), descending=descending, as_indices=True)
    for keys in (real(rows), nans.defer(rows)):
        refined = sort_rows(along_axis(keys, order, 1), descending=descending, as_indices=True)
        order = along_axis(order, refined, 1)
    return order


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """A copy that is sorted along an axis. NaN is the greatest. The sort is always stable."""
    return _sort(expect_array(x, "sort"), axis, descending, as_indices=False)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """The indices that sort x along an axis. Those of equal elements keep their order."""
    return _sort(expect_array(x, "argsort"), axis, descending, as_indices=True)


@cache
def _searching(stored: DType, dtype: DType, side: str) -> Operation:
    before = loop("sorts_before", "OF(sorts_before)(a, b)", (dtype, dtype), BOOL)
    is_beyond = "{}(element, value)" if side == "left" else "!{}(value, element)"
    code = f"""
        out = 0;
        for (long end = count; out < end;) {{
            long middle = (out + end) >> 1;
            {c_name(dtype)} element = {cast(load(stored, "table", "middle"), stored, dtype)};
            if ({is_beyond.format(before.function)}) out = middle + 1;
            else end = middle;
        }}"""
    inputs = (
        Variable("table", stored, "whole"),
        Variable("count", INT64),
        Variable("value", dtype),
    )
    variables = (*inputs, Variable("out", INT64, "out"))
    return Operation(f"searchsorted_{dtype}", variables, code, None, before.library, is_heavy=True)


def strong_beside(x: Array, value: Operand) -> Operand:
    """A Python number with its default dtype, so that it is not rounded to the floats of x."""
    if x.dtype.kind not in "fc" or not (python_type := python_type_of(value)):
        return value
    number: Any = value
    if python_type is int and not -(2**63) <= number < 2**63:
        python_type = float
    strong: Operand = PYTHON_TYPES[python_type].type(number)
    return strong


def searchsorted(
    x1: Array,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """Where each of x2 would go in the sorted x1: on the left of equal elements, or the right."""
    if expect_array(x1, "searchsorted").ndim != 1:
        raise ValueError(f"searchsorted looks in an array of one axis, got shape {x1.shape}")
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", got {side!r}')
    if sorter is not None:
        if expect_array(sorter, "searchsorted").shape != x1.shape:
            raise ValueError(f"sorter must have shape {x1.shape}, got {sorter.shape}")
        x1 = take(x1, sorter)
    if type(x2) is int and x1.dtype.kind in "iu":
        limits = np.iinfo(x1.dtype)
        if not limits.min <= x2 <= limits.max:  # it lies beyond every element
            x2, side = (limits.min, "left") if x2 < 0 else (limits.max, "right")
    stream, x2 = x1._layout.stream, strong_beside(x1, x2)
    types = [x1.dtype, type_of(x2, "searchsorted")]
    dtype = common_type(stream, types)
    if soft_doubles.are_needed(stream, types):
        x1, x2, dtype = soft_doubles.rank_of(x1), soft_doubles.rank_of(x2), INT64
    table = contiguous(x1)
    values, shape = (x2, x2.shape) if isinstance(x2, Array) else (Uniform(dtype, x2), ())
    result = new_array(stream.result_layout(INT64, shape))
    operands = (table, Uniform(INT64, x1.size), values, result)
    launch_map(stream, _searching(table.dtype, dtype, side), shape, operands)
    return result._with_bounds(0, x1.size)
