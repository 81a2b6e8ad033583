"""Where the greatest and the least elements are."""

from __future__ import annotations

import math
from functools import cache

from clwrap.array._algorithms.reduce.totals import literal, struct_of
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operands import Positions
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.array import Array, expect_array
from clwrap.array._core.dtypes import (
    INT32,
    INT64,
    DType,
    index_type,
)
from clwrap.array._core.layout import dense_strides
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._dispatch.folds import reduce
from clwrap.array._dispatch.ufunc import check_not_empty
from clwrap.array._functions.elementwise import equal, greater, isnan, less

__all__ = ["argmax", "argmin"]


@cache
def _finding(name: str, dtype: DType, index: DType) -> Operation:
    worst, order = (-math.inf, greater) if name == "argmax" else (math.inf, less)
    loops = [each._loop(dtype) for each in (isnan, equal, order)]
    fields = (("value", dtype), ("index", index))
    record = struct_of(f"clwrap_found_{dtype}", fields)
    macros = {**macros_for(dtype), "Found": record.name}
    for macro, each in zip(("IS_NAN", "IS_EQUAL", "IS_AHEAD"), loops, strict=True):
        macros[macro] = each.function
    library = dict.fromkeys(text for each in loops for text in each.library)
    found = with_defines(template(__file__, "found"), macros)
    nothing = f"({record.name}){{{literal(worst, dtype)}, {literal(math.inf, index)}}}"
    combine = f"clwrap_first_extreme_of_{dtype}(a, b)"
    fold = Fold(record, f"({record.name}){{x, index}}", combine, nothing, fields=fields)
    if dtype.kind != "c":
        fold = fold._replace(seeks="greatest" if name == "argmax" else "least")
    variables = (Variable("x", dtype), Variable("index", index), Variable("out", INT64, "out"))
    code = "out = clwrap_total.index;"
    return Operation(f"{name}_{dtype}", variables, code, fold, (*library, found))


def _find(x: Array, name: str, axis: int | None, keepdims: bool) -> Array:
    if not expect_array(x, name).size:
        check_not_empty(x, name, axis)
    stream, strides = x._layout.stream, dense_strides(x.shape)
    if axis is not None:
        strides = replaced((0,) * x.ndim, axis_index(axis, x.ndim), 1)
    inputs = (x, Positions(x.shape, strides))
    # rusticl 22.3 miscompiles a struct of a byte and an int.
    dtype = INT32 if x.dtype.itemsize < 4 else x.dtype
    operation = _finding(name, dtype, index_type(x.size))
    found = reduce(stream, operation, x.shape, inputs, axis, keepdims)
    return found._with_bounds(0, (x.size if axis is None else x.shape[axis]) - 1)


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the greatest element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmax", axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the least element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmin", axis, keepdims)
