"""Where the greatest and the least elements are."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import (
    INT64,
    DType,
    Record,
    c_name,
)
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._core.stream import dense_strides
from clwrap.array._evaluation.folds import reduce
from clwrap.array._functions.elementwise import TABLE
from clwrap.array._functions.reductions import check_not_empty, identity_of, index_type
from clwrap.array._generators.operation import Fold, Operation, Parameter, Positions

if TYPE_CHECKING:
    pass

__all__ = ["argmax", "argmin"]


@cache
def _finding(name: str, dtype: DType, index: DType) -> Operation:
    extreme, order = ("maximum", "greater") if name == "argmax" else ("minimum", "less")
    formulas = [TABLE[each].formula(dtype) for each in ("isnan", "equal", order)]
    is_nan, is_equal, is_ahead = (each.function for each in formulas)
    a_wins = (
        f"{is_nan}(a.value) ? !{is_nan}(b.value) | (a.index < b.index) : "
        f"{is_ahead}(a.value, b.value) | ({is_equal}(a.value, b.value) & (a.index < b.index))"
    )
    found = f"clwrap_found_{dtype}"
    declaration = f"typedef struct {{ {c_name(dtype)} value; {c_name(index)} index; }} {found};"
    record = Record(found, 2 * max(dtype.itemsize, index.itemsize), declaration)
    nothing = f"({found}){{{identity_of(extreme, dtype)}, {identity_of('minimum', index)}}}"
    fold = Fold(record, f"({found}){{x, index}}", f"({a_wins}) ? a : b", nothing)
    parameters = (Parameter("x", dtype), Parameter("index", index), Parameter("out", INT64, "out"))
    library = tuple(dict.fromkeys(text for each in formulas for text in each.library))
    return Operation(f"{name}_{dtype}", parameters, "out = clwrap_total.index;", fold, library)


def _find(x: Array, name: str, axis: int | None, keepdims: bool) -> Array:
    check_not_empty(x, name, axis)
    stream, strides = x._layout.stream, dense_strides(x.shape)
    if axis is not None:
        strides = replaced((0,) * x.ndim, axis_index(axis, x.ndim), 1)
    inputs = (x, Positions(stream.layout(INT64, x.shape, strides)))
    operation = _finding(name, x.dtype, index_type(x.size))
    return reduce(stream, operation, x.shape, inputs, axis, keepdims)


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the greatest element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmax", axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the least element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmin", axis, keepdims)
