"""Where the greatest and the least elements are."""

from __future__ import annotations

import math
from functools import cache

from clwrap.array._algorithms.reduce.totals import literal, struct_of
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operands import KernelOperand, Positions
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.array import Array, Axes, Out
from clwrap.array._core.dtypes import (
    INT32,
    INT64,
    DType,
    computed_type,
    index_type,
)
from clwrap.array._core.layout import Layout, dense_strides
from clwrap.array._core.shapes import axis_indices
from clwrap.array._dispatch.arguments import numeric_function
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.folds import reduce_by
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


def _search(x: Layout, axes: tuple[int, ...], name: str) -> tuple[Operation, list[KernelOperand]]:
    check_not_empty(x, axes, name)
    steps = dense_strides(tuple(n if axis in axes else 1 for axis, n in enumerate(x.shape)))
    strides = tuple(step if axis in axes else 0 for axis, step in enumerate(steps))
    # rusticl 22.3 miscompiles a struct of a byte and an int.
    dtype = computed_type(x.dtype)
    dtype = INT32 if dtype.itemsize < 4 else dtype
    return _finding(name, dtype, index_type(x.size)), [Positions(x.shape, strides)]


def searched_length(x: Array, axis: Axes) -> int:
    """How many elements each index chooses from."""
    return x.size if axis is None else math.prod(x.shape[i] for i in axis_indices(axis, x.ndim))


def _find(x: Array, name: str, axis: Axes, keepdims: bool) -> Array:
    axis = None if not x.ndim and axis in (0, -1) else axis
    found = reduce_by(_search, x, axis, keepdims, name)
    return found._with_bounds(0, searched_length(x, axis) - 1)


@numeric_function
def argmax(a: Array, axis: Axes = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the greatest element, as int64, along an axis or in the flattened array.

    Of equal elements the first counts, and a NaN comes before any number. `keepdims` leaves the
    axis in the result with length 1. `out` is an array to hold the result. Does not wait.

    As in CuPy, and unlike in NumPy, `axis` can be a tuple. The index then counts through those axes
    in C's order.

    Examples:
        >>> print(xp.argmax(xp.asarray([1, 5, 5, 2])))
        1
    """
    return deliver(_find(a, "argmax", axis, keepdims), out)


@numeric_function
def argmin(a: Array, axis: Axes = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the least element, as int64, along an axis or in the flattened array.

    Of equal elements the first counts, and a NaN comes before any number. `keepdims` leaves the
    axis in the result with length 1. `out` is an array to hold the result. Does not wait.

    As in CuPy, and unlike in NumPy, `axis` can be a tuple. The index then counts through those axes
    in C's order.

    Examples:
        >>> print(xp.argmin(xp.asarray([3, 1, 2])))
        1
    """
    return deliver(_find(a, "argmin", axis, keepdims), out)
