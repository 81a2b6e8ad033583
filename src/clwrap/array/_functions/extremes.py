"""Where the greatest and the least elements are."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from clwrap.array._algorithms.reduce.totals import identity_of, struct_of
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operation import Fold, Operation, Parameter, Positions
from clwrap.array._codegen.operation_source import kernel_text, with_defines
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import (
    INT32,
    INT64,
    DType,
)
from clwrap.array._core.shapes import axis_index, replaced
from clwrap.array._core.stream import dense_strides
from clwrap.array._dispatch.folds import reduce
from clwrap.array._functions.elementwise import TABLE
from clwrap.array._functions.reductions import check_not_empty, index_type

if TYPE_CHECKING:
    pass

__all__ = ["argmax", "argmin"]


@cache
def _finding(name: str, dtype: DType, index: DType) -> Operation:
    extreme, order = ("maximum", "greater") if name == "argmax" else ("minimum", "less")
    formulas = [TABLE[each].formula(dtype) for each in ("isnan", "equal", order)]
    fields = (("value", dtype), ("index", index))
    record = struct_of(f"clwrap_found_{dtype}", fields)
    macros = {**macros_for(dtype), "Found": record.name}
    for macro, formula in zip(("IS_NAN", "IS_EQUAL", "IS_AHEAD"), formulas, strict=True):
        macros[macro] = formula.function
    library = dict.fromkeys(text for each in formulas for text in each.library)
    found = with_defines(kernel_text("found"), macros)
    nothing = f"({record.name}){{{identity_of(extreme, dtype)}, {identity_of('minimum', index)}}}"
    combine = f"clwrap_first_extreme_of_{dtype}(a, b)"
    fold = Fold(record, f"({record.name}){{x, index}}", combine, nothing, fields=fields)
    if dtype.kind != "c":
        fold = fold._replace(seeks="greatest" if name == "argmax" else "least")
    parameters = (Parameter("x", dtype), Parameter("index", index), Parameter("out", INT64, "out"))
    code = "out = clwrap_total.index;"
    return Operation(f"{name}_{dtype}", parameters, code, fold, (*library, found))


def _find(x: Array, name: str, axis: int | None, keepdims: bool) -> Array:
    check_not_empty(x, name, axis)
    stream, strides = x._layout.stream, dense_strides(x.shape)
    if axis is not None:
        strides = replaced((0,) * x.ndim, axis_index(axis, x.ndim), 1)
    inputs = (x, Positions(stream.layout(INT64, x.shape, strides)))
    # rusticl 22.3 miscompiles a struct of a byte and an int.
    dtype = INT32 if x.dtype.itemsize < 4 else x.dtype
    operation = _finding(name, dtype, index_type(x.size))
    return reduce(stream, operation, x.shape, inputs, axis, keepdims)


def argmax(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the greatest element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmax", axis, keepdims)


def argmin(x: Array, /, *, axis: int | None = None, keepdims: bool = False) -> Array:
    """Where the least element first is, along an axis or in the flattened array. A NaN wins."""
    return _find(x, "argmin", axis, keepdims)
