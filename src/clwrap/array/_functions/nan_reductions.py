"""Sums, products and extremes that skip NaNs. Each reads its array once."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._algorithms.reduce.totals import Total, folding, literal
from clwrap.array._codegen.operands import KernelOperand
from clwrap.array._codegen.operation import Fold, Operation
from clwrap.array._core.array import Array, Axes, Operand, Out
from clwrap.array._core.dtypes import BOOL, DType, c_name, computed_type, nan_test
from clwrap.array._core.layout import Layout
from clwrap.array._dispatch.arguments import array_function, numeric_function
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.facts import bounds
from clwrap.array._dispatch.folds import reduce, reduce_by
from clwrap.array._dispatch.function import typed
from clwrap.array._dispatch.reshaping import with_axis
from clwrap.array._dispatch.ufunc import check_not_empty, reduction, ufunc
from clwrap.array._functions import extremes
from clwrap.array._functions.creation import full_like
from clwrap.array._functions.elementwise import add, maximum, minimum, multiply
from clwrap.array._functions.moments import mask_for

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmin",
    "nanprod",
    "nansum",
]


def _without_nans(x: Array, stand_in: Operand) -> Array:
    """Deferred, so that the reduction's own kernel replaces them."""
    dtype = x.dtype
    if dtype.kind not in "fc":
        return x
    code = f"{nan_test(dtype, 'a')} ? b : a"
    return typed("without_nans", code, (dtype, dtype), dtype).defer(x, stand_in)


@cache
def _with_neutral_nans(plain: Operation, neutral: float) -> Operation:
    """A reduction of `x`, changed to compute that from its operand."""
    x, out = plain.variables
    dtype = np.dtype(x.type)  # type: ignore[arg-type]
    variables = (x._replace(name="given"), out, x._replace(role="computed"))
    prologue = f"v->x_ = {nan_test(dtype, 'v->given_')} ? {literal(neutral, dtype)} : v->given_;"
    return replace(plain, variables=variables, prologue=prologue)


def _skip_recipe(
    x: Layout, axes: tuple[int, ...], function: ufunc, name: str
) -> tuple[Operation, tuple[()]]:
    return _with_neutral_nans(reduction(x, axes, function, name)[0], function.identity), ()


def _skipping(
    name: str,
    function: ufunc,
    x: Array,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Out,
    keepdims: bool,
    initial: Operand | None,
    where: Any,
) -> Array:
    is_plain = dtype is None and out is None and initial is None and where is True
    if is_plain and x.dtype.kind in "fc" and x.ndim:  # this costs the host half as much
        return reduce_by(_skip_recipe, x, axis, keepdims, function, name)
    x = _without_nans(x, function.identity)
    return function._reduce(name, x, axis, dtype, out, keepdims, initial, where)


@numeric_function
def nansum(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The sum of the elements that are not NaN, in the whole array or along some axes.

    It is 0 if there are none. The arguments are those of `sum`. Does not wait.

    Examples:
        >>> print(xp.nansum(xp.asarray([1, xp.nan, 3])))
        4.0
    """
    return _skipping("nansum", add, a, axis, dtype, out, keepdims, initial, where)


@numeric_function
def nanprod(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The product of the elements that are not NaN, in the whole array or along some axes.

    It is 1 if there are none. The arguments are those of `prod`. Does not wait.

    Examples:
        >>> print(xp.nanprod(xp.asarray([2, xp.nan, 3])))
        6.0
    """
    return _skipping("nanprod", multiply, a, axis, dtype, out, keepdims, initial, where)


def _accumulate(
    function: ufunc, x: Array, axis: int | None, dtype: DTypeLike | None, out: Out
) -> Array:
    x, axis = with_axis(x, axis)
    return function.accumulate(_without_nans(x, function.identity), axis, dtype, out)


@array_function
def nancumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running sums along an axis, where a NaN counts as 0.

    Without an `axis`, they run through the flattened array. `dtype` is their type. `out` is an
    array to hold the result. Does not wait.

    Examples:
        >>> print(xp.nancumsum(xp.asarray([1, xp.nan, 3])))
        [1. 1. 4.]
    """
    return _accumulate(add, a, axis, dtype, out)


@array_function
def nancumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The running products along an axis, where a NaN counts as 1.

    Without an `axis`, they run through the flattened array. `dtype` is their type. `out` is an
    array to hold the result. Does not wait.

    Examples:
        >>> print(xp.nancumprod(xp.asarray([2, xp.nan, 3])))
        [2. 2. 6.]
    """
    return _accumulate(multiply, a, axis, dtype, out)


@cache
def _bounding(name: str, function: ufunc, dtype: DType) -> Operation:
    """The total starts as NaN, and stays so until it meets a number."""
    work = function._loop(computed_type(dtype))
    combine = f"{nan_test(dtype, 'a')} ? b : {nan_test(dtype, 'b')} ? a : {work.function}(a, b)"
    fold = Fold(work.output, "x", combine, f"({c_name(dtype)})(NAN)")
    return folding(name, dtype, Total(fold, work.library))


def _bound_recipe(
    x: Layout, axes: tuple[int, ...], name: str, function: ufunc
) -> tuple[Operation, tuple[()]]:
    check_not_empty(x, axes, name)
    return _bounding(name, function, x.dtype), ()


def _extreme(
    name: str, x: Array, axis: Axes, keepdims: bool, initial: Operand | None, where: Any
) -> Array:
    function = minimum if name == "nanmin" else maximum
    if x.dtype.kind in "fc" and initial is None and where is True:
        return reduce_by(_bound_recipe, x, axis, keepdims, name, function)
    if x.dtype.kind not in "fc" or initial is None:
        return function.reduce(x, axis, None, None, keepdims, initial, where)
    if where is not True:
        mask = mask_for(where, x)
        x = typed("or_nan", "a ? b : (T)(NAN)", (BOOL, x.dtype), x.dtype).defer(mask, x)
    operation = _bounding(name, function, x.dtype)
    found = reduce(x._layout.stream, operation, x.shape, [x], axis, keepdims)
    first = full_like(found, initial)
    return function(_without_nans(found, first), _without_nans(first, found))


@numeric_function
def nanmin(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The least element that is not NaN, in the whole array or along some axes.

    Where all are NaN, so is the result, without NumPy's warning. The arguments are those of `min`.
    Does not wait.

    Examples:
        >>> print(xp.nanmin(xp.asarray([1, xp.nan, 3])))
        1.0
    """
    return deliver(_extreme("nanmin", a, axis, keepdims, initial, where), out)


@numeric_function
def nanmax(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """The greatest element that is not NaN, in the whole array or along some axes.

    Where all are NaN, so is the result, without NumPy's warning. The arguments are those of `max`.
    Does not wait.

    Examples:
        >>> print(xp.nanmax(xp.asarray([1, xp.nan, 3])))
        3.0
    """
    return deliver(_extreme("nanmax", a, axis, keepdims, initial, where), out)


@cache
def _skipping_nans(search: Operation) -> Operation:
    """A NaN becomes the fold's identity, whose index is beyond every element."""
    fold = search.fold
    assert fold is not None
    found = f"{nan_test(dict(fold.fields)['value'], 'x')} ? {fold.identity} : {fold.map}"
    return replace(search, name=f"nan{search.name}", fold=fold._replace(map=found, seeks=None))


def _search_recipe(
    x: Layout, axes: tuple[int, ...], name: str
) -> tuple[Operation, list[KernelOperand]]:
    search, positions = extremes._search(x, axes, name)
    return _skipping_nans(search), positions


def _find(name: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    if x.dtype.kind not in "fc":
        return extremes._find(x, name, axis, keepdims)
    found = reduce_by(_search_recipe, x, axis, keepdims, name)
    length = extremes.searched_length(x, axis)
    if found.size and (bounds(found)[1] if found.ndim else int(found)) >= length:
        raise ValueError(f"nan{name} has no value for a slice of nothing but NaNs")
    return found._with_bounds(0, length - 1)


@numeric_function
def nanargmin(a: Array, axis: Axes = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the least element that is not NaN, along an axis or in the flattened array.

    Of equal elements, the first counts. The arguments are those of `argmin`. For floats this waits,
    so as to raise `ValueError` where all are NaN.

    Examples:
        >>> print(xp.nanargmin(xp.asarray([3, xp.nan, 1])))
        2
    """
    return deliver(_find("argmin", a, axis, keepdims), out)


@numeric_function
def nanargmax(a: Array, axis: Axes = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the greatest element that is not NaN, along an axis or in the flattened array.

    Of equal elements, the first counts. The arguments are those of `argmax`. For floats this waits,
    so as to raise `ValueError` where all are NaN.

    Examples:
        >>> print(xp.nanargmax(xp.asarray([3, xp.nan, 1])))
        0
    """
    return deliver(_find("argmax", a, axis, keepdims), out)
