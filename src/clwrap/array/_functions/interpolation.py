"""The values of a function that a table or a polynomial gives."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING

from clwrap.array._algorithms.gemm.arithmetic import arithmetic
from clwrap.array._codegen.operands import KernelOperand, Positions, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Operand, new_array
from clwrap.array._core.dtypes import (
    COMPLEX128,
    FLOAT64,
    INT64,
    DType,
    c_name,
    computed_type,
    load,
    real_part,
)
from clwrap.array._core.shapes import common_shape
from clwrap.array._dispatch.arguments import numeric_function
from clwrap.array._dispatch.differences import check_upload, difference, is_too_fine
from clwrap.array._dispatch.function import contiguous, converted
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.promotion import check_keeps_imaginary_part, common_type, type_of
from clwrap.array._functions.choosing import clip
from clwrap.array._functions.contraction import product_type
from clwrap.array._functions.creation import asarray, zeros_like
from clwrap.array._functions.joining import concat
from clwrap.array._functions.selection import take
from clwrap.array._functions.sorting import argsort

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["interp", "polyval"]

_MOST_TERMS = 1024  # for one launch, since some drivers cut long loops short


@cache
def _interpolating(dtype: DType) -> Operation:
    value, real = c_name(dtype), real_part(dtype)
    # For a complex value, the comparisons and the choices are for each part.
    code = f"""
        long below = 0;
        for (long above = count; above - below > 1;) {{
            long middle = (below + above) >> 1;
            if (knots[middle] <= x) below = middle;
            else above = middle;
        }}
        if (x != x && count > 1) out = {f"({value})(x, 0)" if dtype.kind == "c" else "x"};
        else if (x > knots[count - 1]) out = right;
        else if (x < knots[0]) out = left;
        else if (below == count - 1 || x == knots[below]) out = values[below];
        else {{
            {value} low = values[below], high = values[below + 1];
            {value} slope = (high - low) / (knots[below + 1] - knots[below]);
            out = slope * (x - knots[below]) + low;
            // An infinity at one end can make that NaN.
            out = out == out ? out : slope * (x - knots[below + 1]) + high;
            out = out == out || low != high ? out : low;
        }}"""
    tables = (Variable("knots", real, "whole"), Variable("values", dtype, "whole"))
    ends = (Variable("left", dtype), Variable("right", dtype))
    inputs = (Variable("x", real), *tables, Variable("count", INT64), *ends)
    variables = (*inputs, Variable("out", dtype, "out"))
    return Operation(f"interp_{dtype}", variables, code, is_heavy=True)


@numeric_function
def interp(
    x: Array,
    xp: Array | ArrayLike,
    fp: Array | ArrayLike,
    left: Operand | None = None,
    right: Operand | None = None,
    period: Operand | None = None,
) -> Array:
    """Interpolate linearly: at each x, the value of the lines that join the points (xp, fp).

    The result has the shape of x, and the device's widest float or complex type. This waits only
    for a `period` that is on the device.

    Args:
        x: Where to find values.
        xp: The points' coordinates, which must rise. That is not checked. It may be on the host.
        fp: The points' values. It may be on the host.
        left: The value before the first point, by default that point's.
        right: The value after the last point, by default that point's.
        period: The points repeat at this distance, as angles do, and may be in any order.

    Examples:
        >>> print(xp.interp(xp.asarray([0.5, 9]), [0.0, 2], [10.0, 50]))
        [20. 50.]
    """
    stream = x._layout.stream
    check_upload(xp, [x])
    knots, values = asarray(xp, device=x.device), asarray(fp, device=x.device)
    if knots.ndim != 1 or knots.shape != values.shape or (x.size and not knots.size):
        shapes = f"{knots.shape} and {values.shape}"
        raise ValueError(f"xp and fp must be vectors of one length above 0, got shapes {shapes}")
    dtype = stream.narrowed(COMPLEX128 if values.dtype.kind == "c" else FLOAT64)
    for each in (x, knots):
        check_keeps_imaginary_part(each.dtype, real_part(dtype))
    result = new_array(stream.result_layout(dtype, x.shape))
    if is_too_fine(knots) and period is None and x.size:
        # No knot is farther from this than from 0.
        origin = clip(zeros_like(knots[0]), knots[0], knots[-1])
        x, knots = difference(x, origin), difference(knots, origin)
    knots, values = converted(knots, real_part(dtype)), converted(values, dtype)
    if period is not None:
        if not (length := math.fabs(period)):  # type: ignore[arg-type]
            raise ValueError("period cannot be 0")
        x, left, right = converted(x, knots.dtype) % length, None, None
        knots, values = _one_period(knots % length, values, length)
    if x.size:
        ends = _end_value(left, values, 0), _end_value(right, values, -1)
        tables = contiguous(knots), contiguous(values), Uniform(INT64, knots.size)
        launch_map(stream, _interpolating(dtype), x.shape, (x, *tables, *ends, result))
    return result


def _one_period(knots: Array, values: Array, length: float) -> tuple[Array, Array]:
    """The points in order, with the nearest one of the period on either side."""
    order = argsort(knots)
    knots, values = take(knots, order), take(values, order)
    knots = concat([knots[-1:] - length, knots, knots[:1] + length])
    return knots, concat([values[-1:], values, values[:1]])


def _end_value(given: Operand | None, values: Array, index: int) -> KernelOperand:
    if given is None:
        return values[index, ...]
    dtype = common_type(values._layout.stream, [type_of(given, "interp")])
    check_keeps_imaginary_part(dtype, values.dtype)
    if isinstance(given, Array) and given.ndim:
        raise TypeError(f"left and right must be numbers, got shape {given.shape}")
    return given if isinstance(given, Array) else Uniform(values.dtype, given)


@cache
def _horner(dtype: DType) -> Operation:
    computed = computed_type(dtype)
    functions, term = arithmetic(computed), load(computed, "terms", "first + k * step")
    code = f"""
        {c_name(computed)} total = start;
        for (long k = 0; k < count; k++) total = {functions.multiply_add}(total, x, {term});
        out = total;"""
    inputs = (
        Variable("x", computed),
        Variable("start", computed),
        Variable("terms", computed, "whole"),
    )
    counts = [Variable(name, INT64) for name in ("first", "step", "count")]
    variables = (*inputs, *counts, Variable("out", dtype, "out"))
    return Operation(f"polyval_{dtype}", variables, code, None, functions.library, is_heavy=True)


@numeric_function
def polyval(p: Array | ArrayLike, x: Array) -> Array:
    """A polynomial's value at each x, by Horner's rule.

    `p` has the coefficients, from the highest power down to the constant, and may be on the host.
    Does not wait.

    Examples:
        >>> print(xp.polyval([1.0, 0, 5], xp.asarray([2.0, 3])))  # x**2 + 5
        [ 9. 14.]
    """
    terms, stream = asarray(p, device=x.device), x._layout.stream
    if not len(terms):
        return zeros_like(x)
    dtype, shape = product_type(x._layout, terms._layout), common_shape([x.shape, terms.shape[1:]])
    terms = contiguous(converted(terms, computed_type(dtype)))
    step = terms.size // len(terms)
    total: KernelOperand = Uniform(terms.dtype, 0)
    for start in range(0, len(terms), _MOST_TERMS):
        first = Positions(terms.shape[1:], None, start * step)
        counts = Uniform(INT64, step), Uniform(INT64, min(len(terms) - start, _MOST_TERMS))
        result = new_array(stream.result_layout(dtype, shape))
        launch_map(stream, _horner(dtype), shape, (x, total, terms, first, *counts, result))
        total = result
    return result
