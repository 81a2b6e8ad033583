"""The mean, the variance and the standard deviation, each in one pass."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clwrap.array._algorithms.reduce.totals import float_sum, struct_of
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operands import KernelOperand, Uniform
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.array import Array, Axes, Operand, Out
from clwrap.array._core.dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT64,
    UINT64,
    DType,
    c_name,
    computed_type,
    index_type,
    nan_test,
    promote,
    real_part,
)
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_indices, broadcast_strides
from clwrap.array._dispatch.arguments import as_mask, numeric_function
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.differences import is_too_fine
from clwrap.array._dispatch.folds import Recipe, reduce, reduce_by
from clwrap.array._dispatch.function import filled
from clwrap.array._dispatch.promotion import check_keeps_imaginary_part
from clwrap.array._functions.complex_parts import imag, real
from clwrap.array._functions.elementwise import add, fmod, isnan, sqrt
from clwrap.array._functions.views import broadcast_to

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["mean", "nanmean", "nanstd", "nanvar", "std", "var"]


class _Sample(NamedTuple):
    """How a statistic reads its elements, and which it leaves out."""

    dtype: DType
    result: DType
    skips_nan: bool
    has_mask: bool

    @property
    def is_whole(self) -> bool:
        return not self.skips_nan and not self.has_mask

    @property
    def is_included(self) -> str:
        is_number = f"!{nan_test(self.dtype, 'x')}" if self.skips_nan else "1"
        return f"({is_number}) & {'mask' if self.has_mask else 1}"

    def variables(self, *numbers: Variable) -> tuple[Variable, ...]:
        masks = [Variable("mask", BOOL)] if self.has_mask else []
        return (Variable("x", self.dtype), *masks, *numbers, Variable("out", self.result, "out"))


def _sample(x: Layout, dtype: DType | None, skips_nan: bool, has_mask: bool) -> _Sample:
    if dtype is None and x.dtype.kind in "fc":
        dtype = x.dtype
    result = x.stream.narrowed(FLOAT64) if dtype is None else dtype
    if x.dtype.kind not in "fc" and result == FLOAT32:  # which would round the integers
        return _Sample(INT64 if x.dtype.kind == "i" else UINT64, result, False, has_mask)
    return _Sample(computed_type(result), result, skips_nan and x.dtype.kind in "fc", has_mask)


def mask_for(where: Operand, x: Array) -> Array:
    """A reduction's `where`, as bools that broadcast to x."""
    mask = as_mask(where, x)
    if not isinstance(mask, Array):
        return filled(x._layout.stream.layout(BOOL, ()), mask)
    broadcast_strides(mask._layout, x.shape)
    return mask


def _run(
    recipe: Recipe, x: Array, axis: Axes, keepdims: bool, where: Operand, *options: object
) -> Array:
    """The recipe's last option is whether there is a mask."""
    if where is True:
        return reduce_by(recipe, x, axis, keepdims, *options, False)
    operation, constants = recipe(x._layout, axis_indices(axis, x.ndim), *options, True)
    inputs = [x, mask_for(where, x), *constants]
    return reduce(x._layout.stream, operation, x.shape, inputs, axis, keepdims)


def _result_type(x: Array, given: DTypeLike | None, out: Out, name: str) -> DType | None:
    """The dtype that is asked for, if any. A wider `out` asks for its own."""
    if given is None:
        if isinstance(out, Array) and x.dtype.kind in "fc" and out.dtype.kind == x.dtype.kind:
            return promote([x.dtype, out.dtype])
        return None
    dtype = x._layout.stream.dtype(given)
    check_keeps_imaginary_part(x.dtype, dtype)
    if dtype.kind not in "fc":
        raise TypeError(f"{name} computes in floats, got dtype={dtype}. Convert its result instead")
    return dtype


def _summing(dtype: DType) -> tuple[Fold, tuple[str, ...], str]:
    """A fold, its library, and the function that divides its total by a count."""
    if dtype.kind in "fc":
        total = float_sum(dtype)
        return total.fold, total.library, f"clwrap_mean_of_{dtype}"
    fields = (("low", UINT64), ("high", UINT64))
    record = struct_of("clwrap_wide_sum", fields)
    term, plus = f"clwrap_wide_term_of_{dtype}(x)", f"clwrap_wide_plus_of_{dtype}(a, b)"
    fold = Fold(record, term, plus, f"({record.name}){{0}}", fields=fields)
    macros = {**macros_for(dtype), "Sum": record.name}
    library = with_defines(template(__file__, "integer_mean"), macros)
    return fold, (library,), f"clwrap_wide_mean_of_{dtype}"


@cache
def _averaging_all(sample: _Sample) -> Operation:
    fold, library, divide = _summing(sample.dtype)
    variables = sample.variables(Variable("count", real_part(sample.dtype)))
    code = f"out = {divide}(clwrap_total, count);"
    return Operation(f"mean_{sample.dtype}", variables, code, fold, library)


@cache
def _averaging_some(sample: _Sample, counter: DType) -> Operation:
    dtype = sample.dtype
    plain, library, divide = _summing(dtype)
    (first, _), (second, _) = plain.fields
    fields = (*plain.fields, ("count", counter))
    record, sum_type = struct_of("clwrap_counted_sum", fields), plain.type
    assert not isinstance(sum_type, np.dtype)
    term = f"clwrap_counted_of_{dtype}({plain.map}, {sample.is_included})"
    plus = f"clwrap_counted_plus_of_{dtype}(a, b)"
    fold = Fold(record, term, plus, f"({record.name}){{0}}", fields=fields)
    macros = {"Counted": record.name, "Sum": sum_type.name, "FIRST": first, "SECOND": second}
    counting = with_defines(
        template(__file__, "counted_sum"), {**macros_for(dtype), **macros, "PLUS": plain.combine}
    )
    code = f"out = {divide}(clwrap_uncounted_of_{dtype}(clwrap_total), clwrap_total.count);"
    library = (sum_type.declaration, *library, counting)
    return Operation(f"counted_mean_{dtype}", sample.variables(), code, fold, library)


def _mean_recipe(
    x: Layout, axes: tuple[int, ...], dtype: DType | None, skips_nan: bool, has_mask: bool
) -> tuple[Operation, list[KernelOperand]]:
    count = math.prod(x.shape[axis] for axis in axes)
    sample = _sample(x, dtype, skips_nan, has_mask)
    if sample.is_whole:
        return _averaging_all(sample), [Uniform(real_part(sample.dtype), count)]
    return _averaging_some(sample, index_type(count)), []


@numeric_function
def mean(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """The mean of all the elements, or the means along some axes.

    `axis` is one axis or a tuple of them, and `keepdims` leaves those in the result with length 1.
    Only the elements where the mask `where` is true count. The result has the type `dtype`: by
    default a's own, or the device's widest float for integers and bools. `out` is an array to hold
    the result.

    Does not wait. The mean of no elements is NaN, without NumPy's warning.

    Examples:
        >>> print(xp.mean(xp.asarray([[1.0, 2], [3, 5]]), axis=1))
        [1.5 4. ]
    """
    if dtype is None and out is None and where is True:
        return reduce_by(_mean_recipe, a, axis, keepdims, None, False, False)
    if dtype is not None and np.dtype(dtype).kind in "biu":
        mask = mask_for(where, a)
        total = add.reduce(a, axis, dtype, keepdims=keepdims, where=mask)
        count = add.reduce(broadcast_to(mask, a.shape), axis, keepdims=keepdims)
        if is_too_fine(total):
            count = count.astype(total.dtype)
            return deliver((total - fmod(total, count)) // count, out)
        return deliver((total / count).astype(dtype), out)
    chosen = _result_type(a, dtype, out, "mean")
    return deliver(_run(_mean_recipe, a, axis, keepdims, where, chosen, False), out)


@numeric_function
def nanmean(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """The mean of the elements that are not NaN, in the whole array or along some axes.

    It is NaN if there are none, without NumPy's warning. The arguments are those of `mean`. Does
    not wait.

    Examples:
        >>> print(xp.nanmean(xp.asarray([1, xp.nan, 3])))
        2.0
    """
    if a.dtype.kind not in "fc":
        return mean(a, axis, dtype, out, keepdims, where=where)
    chosen = _result_type(a, dtype, out, "nanmean")
    return deliver(_run(_mean_recipe, a, axis, keepdims, where, chosen, True), out)


@cache
def _spreading(name: str, sample: _Sample) -> Operation:
    dtype, wide = sample.dtype, computed_type(sample.result)
    fields = (("sample", dtype), ("count", wide), ("offset", wide), ("squares", wide))
    record = struct_of(f"clwrap_moments_{dtype}", fields)
    one = f"clwrap_moments_of_{dtype}(x, {sample.is_included})"
    merge = f"clwrap_merge_moments_of_{dtype}(a, b)"
    fold = Fold(record, one, merge, f"({record.name}){{0}}", fields=fields)
    number = Variable("divisor" if sample.is_whole else "ddof", wide)
    divisor = "divisor" if sample.is_whole else f"clwrap_freedom_of_{dtype}(clwrap_total, ddof)"
    code = f"out = clwrap_{name}_of_{dtype}(clwrap_total, {divisor});"
    macros = {**macros_for(dtype), "Moments": record.name, "Real": c_name(wide)}
    library = with_defines(template(__file__, "moments"), macros)
    return Operation(f"{name}_{dtype}", sample.variables(number), code, fold, (library,))


def _spread_recipe(
    x: Layout,
    axes: tuple[int, ...],
    name: str,
    ddof: float,
    dtype: DType | None,
    skips_nan: bool,
    has_mask: bool,
) -> tuple[Operation, list[KernelOperand]]:
    count = math.prod(x.shape[axis] for axis in axes)
    sample = _sample(x, dtype, skips_nan, has_mask)
    divisor = count - ddof if count and count > ddof else math.nan
    number = Uniform(computed_type(sample.result), divisor if sample.is_whole else ddof)
    return _spreading(name, sample), [number]


def _spread(
    name: str,
    x: Array,
    axis: Axes,
    dtype: DTypeLike | None,
    out: Out,
    ddof: float,
    keepdims: bool,
    where: Operand,
    correction: float | None,
) -> Array:
    if correction is not None and ddof != 0:
        raise ValueError(f"ddof={ddof} and correction={correction} mean the same. Pass only one")
    ddof = float(ddof if correction is None else correction)
    kind, skips_nan = name.removeprefix("nan"), name.startswith("nan")
    chosen = _result_type(x, dtype, out, name)
    if (x.dtype if chosen is None else chosen).kind != "c":
        result = _run(_spread_recipe, x, axis, keepdims, where, kind, ddof, chosen, skips_nan)
        return deliver(result, out)
    if skips_nan:  # a NaN in one part takes the other out too
        where = ~isnan(x) & mask_for(where, x)
    options = ("var", ddof, None if chosen is None else real_part(chosen), False)
    parts = [_run(_spread_recipe, f(x), axis, keepdims, where, *options) for f in (real, imag)]
    result = sqrt(add(*parts)) if kind == "std" else add(*parts)
    return deliver(result if chosen is None else result.astype(chosen), out)


@numeric_function
def var(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    correction: float | None = None,
) -> Array:
    """The variance of all the elements, or the variances along some axes.

    That is the sum of the squared distances from the mean, over the count less `ddof`. Pass
    `ddof=1` to estimate from a sample; `correction` is the standard's name for it. `axis`, `dtype`,
    `out`, `keepdims` and `where` are as for `mean`.

    Does not wait. Unlike NumPy's, it has no `mean=`, and is NaN if `ddof` is at least the count.

    Examples:
        >>> x = xp.asarray([1.0, 5])
        >>> print(xp.var(x), xp.var(x, ddof=1))
        4.0 8.0
    """
    return _spread("var", a, axis, dtype, out, ddof, keepdims, where, correction)


@numeric_function
def std(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    correction: float | None = None,
) -> Array:
    """The standard deviation of all the elements, or along some axes: the square root of `var`.

    The variance divides by the count less `ddof`. Pass `ddof=1` to estimate from a sample;
    `correction` is the standard's name for it. `axis`, `dtype`, `out`, `keepdims` and `where` are
    as for `mean`.

    Does not wait. Unlike NumPy's, it has no `mean=`, and is NaN if `ddof` is at least the count.

    Examples:
        >>> print(xp.std(xp.asarray([1.0, 5])).round(2))
        2.0
    """
    return _spread("std", a, axis, dtype, out, ddof, keepdims, where, correction)


@numeric_function
def nanvar(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    correction: float | None = None,
) -> Array:
    """The variance of the elements that are not NaN, in the whole array or along some axes.

    It divides by their count less `ddof`, and is NaN unless that is positive. The arguments are
    those of `var`. Does not wait.

    Examples:
        >>> print(xp.nanvar(xp.asarray([1, xp.nan, 5])))
        4.0
    """
    return _spread("nanvar", a, axis, dtype, out, ddof, keepdims, where, correction)


@numeric_function
def nanstd(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    correction: float | None = None,
) -> Array:
    """The standard deviation of the elements that are not NaN, of all or along some axes.

    It is the square root of `nanvar`. The arguments are those of `std`. Does not wait.

    Examples:
        >>> print(xp.nanstd(xp.asarray([1, xp.nan, 5])).round(2))
        2.0
    """
    return _spread("nanstd", a, axis, dtype, out, ddof, keepdims, where, correction)
