"""Medians and quantiles: a sort or a selection, and one launch that reads the sorted lines."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from clwrap.array._algorithms.sort.planner import suits_selection
from clwrap.array._codegen.loop import loop, macros_for
from clwrap.array._codegen.operands import KernelOperand, Positions, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.array import Array, Axes, Out, new_array
from clwrap.array._core.dtypes import (
    FLOAT64,
    INT64,
    UINT64,
    DType,
    c_name,
    computed_type,
    load,
    nan_test,
    promote,
    python_type_of,
    stored_name,
)
from clwrap.array._core.layout import Shape, dense_strides
from clwrap.array._core.shapes import axis_indices, reduced_shape
from clwrap.array._dispatch.arguments import numeric_function
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._dispatch.sorting import middles_of_rows
from clwrap.array._dispatch.uploads import from_host
from clwrap.array._functions.files import asnumpy
from clwrap.array._functions.sorting import sorted_rows
from clwrap.array._functions.views import permute_dims

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]


class _Method(NamedTuple):
    """Among n sorted elements, the quantile q is at the index `(n + stretch) * q + shift`."""

    stretch: float
    shift: float
    weight: str = "FRACTION"
    """That of the element after the index, in the terms of quantiles.cl."""
    picks: bool = False
    """The weight is 0 or 1, so the result is an element."""


_METHODS = {
    "linear": _Method(-1, 0),
    "lower": _Method(-1, 0, "false", picks=True),
    "higher": _Method(-1, 0, "is_between", picks=True),
    "nearest": _Method(-1, -0.5, "(is_between | is_odd)", picks=True),
    "midpoint": _Method(-1, 0, "is_between ? 0.5f : 0"),
    "inverted_cdf": _Method(0, -1, "is_between", picks=True),
    "averaged_inverted_cdf": _Method(0, -1, "is_between ? 1 : 0.5f"),
    "closest_observation": _Method(0, -1.5, "(is_between | !is_odd)", picks=True),
    "interpolated_inverted_cdf": _Method(0, -1),
    "hazen": _Method(0, -0.5),
    "weibull": _Method(1, -1),
    "median_unbiased": _Method(1 / 3, -2 / 3),
    "normal_unbiased": _Method(1 / 4, -5 / 8),
}


@cache
def _reading(
    stored: DType, result: DType, skips_nan: bool, weight: str | None = None, picks: bool = False
) -> Operation:
    """Without a weight, this finds the median."""
    integer = INT64 if stored.kind == "i" else UINT64
    dtype = computed_type(result) if stored.kind in "fc" else integer
    to_float = "as_double" if result == FLOAT64 else "clwrap_soft_to_float"
    macros = {
        **macros_for(dtype),
        "Stored": stored_name(stored),
        "Result": c_name(result),
        "AT(index)": f"((T){load(stored, 'line', 'index')})",
        "IS_NAN(x)": nan_test(dtype, "x"),
        "NOTHING": "NAN" if result.kind == "f" else 0,
        "FRACTION": f"{to_float}(fraction)",
        "SKIPS_NAN": skips_nan,
        "IS_MEDIAN": weight is None,
        "WEIGHT": weight,
        "PICKS": picks,
    }
    name, numbers = ("median", []) if weight is None else ("quantile", ["q", "stretch", "shift"])
    variables = (
        Variable("lines", stored, "whole"),
        *[Variable(each, INT64) for each in ("start", "length", *numbers)],
        Variable("out", result, "out"),
    )
    code = f"out = clwrap_{name}_of_{dtype}({', '.join(['lines + start', 'length', *numbers])});"
    soft_doubles = loop("soft_floor", "clwrap_soft_floor(a)", (UINT64,), UINT64).library
    library = (*soft_doubles, with_defines(template(__file__, "quantiles"), macros))
    return Operation(f"{name}_{stored}", variables, code, None, library, is_heavy=True)


def _as_rows(x: Array, axis: Axes, keepdims: bool) -> tuple[Array, Shape]:
    """A contiguous matrix with a row for each element of a reduction's result, and its shape."""
    axes = sorted(axis_indices(axis, x.ndim))
    shape = reduced_shape(x.shape, axes, keepdims)
    length = math.prod([x.shape[i] for i in axes])
    order = (*[i for i in range(x.ndim) if i not in axes], *axes)
    lines = x if order == tuple(range(x.ndim)) else permute_dims(x, order)
    return reshaped(contiguous(lines), (math.prod(shape), length)), shape


def _read(
    operation: Operation, rows: Array, shape: Shape, front: Shape = (), *numbers: KernelOperand
) -> Array:
    """Apply an operation to sorted rows. The result has the axes `front` before their shape."""
    stream, length = rows._layout.stream, rows.shape[1]
    starts = Positions(shape, tuple([step * length for step in dense_strides(shape)]))
    result = new_array(stream.result_layout(operation.variables[-1].type, front + shape))
    operands: list[KernelOperand] = [rows, starts, Uniform(INT64, length), *numbers, result]
    launch_map(stream, operation, result.shape, operands)
    return result


def _median(x: Array, axis: Axes, keepdims: bool, skips_nan: bool) -> Array:
    stream, (rows, shape) = x._layout.stream, _as_rows(x, axis, keepdims)
    if x.dtype.kind != "c" and suits_selection(stream.limits, *rows.shape):
        rows = middles_of_rows(rows, skips_nan=skips_nan)
    else:
        rows = sorted_rows(rows)
    result = x.dtype if x.dtype.kind in "fc" else stream.narrowed(FLOAT64)
    return _read(_reading(x.dtype, result, skips_nan), rows, shape)


@numeric_function
def median(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle element in sorted order, or the mean of the middle two, of all or along axes.

    It is NaN if any element is. Integers give the device's widest float. `axis` is one axis or a
    tuple of them, and `keepdims` leaves those in the result with length 1. `out` is an array to
    hold the result.

    Does not wait. The input stays as it is, even where `overwrite_input` allows a change.

    Examples:
        >>> print(xp.median(xp.asarray([9.0, 1, 2, 3])))
        2.5
    """
    return deliver(_median(a, axis, keepdims, skips_nan=False), out)


@numeric_function
def nanmedian(
    a: Array,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median of the elements that are not NaN, in the whole array or along some axes.

    It is NaN if there are none, without NumPy's warning. The arguments are those of `median`. Does
    not wait.

    Examples:
        >>> print(xp.nanmedian(xp.asarray([9, xp.nan, 1, 2])))
        2.0
    """
    return deliver(_median(a, axis, keepdims, skips_nan=True), out)


def _fractions(q: Any, name: str) -> NDArray[Any]:
    """From 0 to 1, and on the host."""
    given = asnumpy(q)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{name} takes real numbers for q, got {given.dtype}")
    if given.ndim > 2:
        raise ValueError(f"q can have at most 2 axes, got shape {given.shape}")
    whole = 100 if name.endswith("percentile") else 1
    if not (is_valid := (given >= 0) & (given <= whole)).all():
        raise ValueError(f"{name} takes q from 0 to {whole}, got {given[~is_valid][0]}")
    return given if whole == 1 else np.asarray(given / whole)


def _bits_of(number: float) -> Uniform:
    return Uniform(INT64, np.float64(number).view(INT64))


def _quantile(
    name: str, x: Array, q: Any, axis: Axes, method: str, keepdims: bool, weights: object
) -> Array:
    if weights is not None:
        raise TypeError(f"{name} does not support weights=. Use argsort, cumsum and searchsorted")
    if method not in _METHODS:
        raise ValueError(f"method must be one of {', '.join(_METHODS)}, got {method!r}")
    fractions, skips_nan = _fractions(q, name), name.startswith("nan")
    is_whole = fractions.dtype.kind != "f"
    stretch, shift, weight, picks = _METHODS["lower" if is_whole and method == "linear" else method]
    if x.dtype.kind == "c" or (x.dtype.kind == "b" and not picks):
        raise TypeError(f"{name} by the method {method!r} cannot take an array of {x.dtype}")
    if picks or (x.dtype.kind == "f" and python_type_of(q)):
        result = x.dtype
    else:
        result = promote([x.dtype, FLOAT64 if is_whole else fractions.dtype])
    rows, shape = _as_rows(x, axis, keepdims)
    if not rows.shape[1] and not (skips_nan and result.kind == "f"):
        raise IndexError(f"{name} of no elements has no value: shape {x.shape}, axis={axis}")
    bits = fractions.astype(FLOAT64).view(INT64).reshape(fractions.shape + (1,) * len(shape))
    places = from_host(bits, None, x.device) if fractions.ndim else _bits_of(float(fractions))
    operation = _reading(x.dtype, x._layout.stream.narrowed(result), skips_nan, weight, picks)
    numbers = (places, _bits_of(stretch), _bits_of(shift))
    return _read(operation, sorted_rows(rows), shape, fractions.shape, *numbers)


@numeric_function
def quantile(
    a: Array,
    q: Array | ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Array:
    """The values below which given fractions of the elements lie, of all or along some axes.

    A value is NaN if any of its elements is. This waits only if q is on the device, to check it.

    Args:
        a: Real numbers.
        q: A fraction from 0 to 1, or several, whose axes come first in the result.
        axis: One axis or a tuple of them.
        out: An array to hold the result.
        overwrite_input: It allows a change of a, but none is made.
        method: What to give between two elements: `"linear"`, `"lower"`, `"higher"`, `"nearest"`,
            `"midpoint"`, or any other of NumPy's.
        keepdims: Leave the axes in the result, with length 1.
        weights: Unlike in NumPy, any but None raises `TypeError`.

    Examples:
        >>> print(xp.quantile(xp.asarray([0.0, 10, 20]), [0.25, 0.5]))
        [ 5. 10.]
    """
    return deliver(_quantile("quantile", a, q, axis, method, keepdims, weights), out)


@numeric_function
def percentile(
    a: Array,
    q: Array | ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Array:
    """The values below which given percentages of the elements lie, of all or along some axes.

    q is from 0 to 100. If it has axes, they come first in the result. The other arguments are those
    of `quantile`, and `weights` is not supported. This waits only if q is on the device, to check
    it.

    Examples:
        >>> print(xp.percentile(xp.asarray([0.0, 10, 20]), [25, 50]))
        [ 5. 10.]
    """
    return deliver(_quantile("percentile", a, q, axis, method, keepdims, weights), out)


@numeric_function
def nanquantile(
    a: Array,
    q: Array | ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Array:
    """The quantiles of the elements that are not NaN, for fractions q from 0 to 1.

    They are NaN if there are no such elements. The arguments are those of `quantile`, and `weights`
    is not supported. This waits only if q is on the device, to check it.

    Examples:
        >>> print(xp.nanquantile(xp.asarray([0, xp.nan, 20]), 0.25))
        5.0
    """
    return deliver(_quantile("nanquantile", a, q, axis, method, keepdims, weights), out)


@numeric_function
def nanpercentile(
    a: Array,
    q: Array | ArrayLike,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Array:
    """The percentiles of the elements that are not NaN, for q from 0 to 100.

    They are NaN if there are no such elements. The other arguments are those of `quantile`, and
    `weights` is not supported. This waits only if q is on the device, to check it.

    Examples:
        >>> print(xp.nanpercentile(xp.asarray([0, xp.nan, 20]), 25))
        5.0
    """
    return deliver(_quantile("nanpercentile", a, q, axis, method, keepdims, weights), out)
