"""The elementwise functions that are no ufuncs, and the comparisons of whole arrays."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from clwrap.array._core.array import Array, Operand, Out
from clwrap.array._core.dtypes import INT64, UINT64
from clwrap.array._dispatch.arguments import numeric_function
from clwrap.array._dispatch.assignment import assign, check_holds, deliver
from clwrap.array._dispatch.differences import difference, is_too_fine
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._functions import elementwise, reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.complex_parts import from_parts, imag, real
from clwrap.array._functions.creation import zeros_like
from clwrap.array._functions.data_types import astype, result_type
from clwrap.array._functions.elementwise import isfinite, isinf, isnan, rint, signbit

__all__ = [
    "allclose",
    "around",
    "array_equal",
    "isclose",
    "isneginf",
    "isposinf",
    "nan_to_num",
    "round",
    "sinc",
]


def _round_floats(x: Array, decimals: int) -> Array:
    if not decimals:
        return rint(x)
    if x.dtype.kind == "c":
        first, second = _round_floats(real(x), decimals), _round_floats(imag(x), decimals)
        return from_parts(first, second, x.dtype)
    scale = 10.0 ** abs(decimals) if abs(decimals) <= 308 else math.inf
    return rint(x * scale) / scale if decimals > 0 else rint(x / scale) * scale


def _round_integers(x: Array, decimals: int) -> Array:
    if decimals >= 0:
        return +x
    wide = x.astype(UINT64 if x.dtype.kind == "u" else INT64)
    if (step := 10 ** min(-decimals, 20)) > np.iinfo(wide.dtype).max:
        return zeros_like(x)
    steps, rest = wide // step, wide % step
    goes_up = (rest > step // 2) | ((rest == step // 2) & (steps % 2 == 1))
    return astype((steps + goes_up) * step, x.dtype)


@numeric_function
@fuse
def round(a: Array, decimals: int = 0, out: Out = None) -> Array:
    """A copy that is rounded to so many decimal places. A tie goes to the even digit.

    Negative `decimals` round to tens, hundreds and so on. Numbers keep their dtype, and `out` is an
    array to write the result to. `around` is the same function. Does not wait.

    Examples:
        >>> xp.round(xp.asarray([0.5, 1.5, 2.7], dtype=xp.float32))
        Array([0., 2., 3.], dtype=float32)
    """
    decimals = operator.index(decimals)
    if a.dtype.kind == "b" and decimals:
        raise TypeError("bools have no decimal places to round to")
    rounding = _round_integers if a.dtype.kind in "iu" else _round_floats
    return deliver(rounding(a, decimals), out)


around = round


@numeric_function
@fuse
def sinc(x: Array) -> Array:
    """`sin(pi * x) / (pi * x)` of each element, or 1 at 0. Integers give floats. Does not wait.

    Examples:
        >>> xp.sinc(xp.asarray([0, 0.5], dtype=xp.float32)).round(3)
        Array([1.   , 0.637], dtype=float32)
    """
    angles = x * math.pi
    return where(x == 0, 1, elementwise.sin(angles) / angles)


@numeric_function
@fuse
def isposinf(x: Array, out: Out = None) -> Array:
    """Whether each element is `inf`, as bools. Does not wait.

    Complex numbers raise `TypeError`. `out` is an array to write the result to.

    Examples:
        >>> xp.isposinf(xp.asarray([-xp.inf, 1, xp.inf], dtype=xp.float32))
        Array([False, False,  True], dtype=bool)
    """
    return deliver(isinf(x) & ~signbit(x), out)


@numeric_function
@fuse
def isneginf(x: Array, out: Out = None) -> Array:
    """Whether each element is `-inf`, as bools. Does not wait.

    Complex numbers raise `TypeError`. `out` is an array to write the result to.

    Examples:
        >>> xp.isneginf(xp.asarray([-xp.inf, 1, xp.inf], dtype=xp.float32))
        Array([ True, False, False], dtype=bool)
    """
    return deliver(isinf(x) & signbit(x), out)


@numeric_function
@fuse
def nan_to_num(
    x: Array,
    copy: bool = True,
    nan: Operand = 0.0,
    posinf: Operand | None = None,
    neginf: Operand | None = None,
) -> Array:
    """A copy with `nan` in place of NaNs, and `posinf` and `neginf` in place of infinities.

    The last two are by default the dtype's greatest and least finite values. A complex number's
    parts count separately. With `copy=False`, x itself is changed and returned. Does not wait.

    Examples:
        >>> xp.nan_to_num(xp.asarray([xp.nan, 1, xp.inf], dtype=xp.float32), posinf=99)
        Array([ 0.,  1., 99.], dtype=float32)
    """
    if x.dtype.kind not in "fc":
        return x.copy() if copy else x
    most = float(np.finfo(x.dtype).max)
    highest, lowest = most if posinf is None else posinf, -most if neginf is None else neginf

    def mended(part: Array) -> Array:
        limit = where(part > 0, highest, where(isnan(part), nan, where(part < 0, lowest, part)))
        return where(isfinite(part), part, limit.astype(part.dtype))

    is_real = x.dtype.kind == "f"
    result = mended(x) if is_real else from_parts(mended(real(x)), mended(imag(x)), x.dtype)
    check_holds(x._layout, result._layout)
    if copy or x._layout.is_scalar:
        return result
    assign(x, result)
    return x


@numeric_function
@fuse
def isclose(
    a: Operand,
    b: Operand,
    rtol: Operand = 1e-05,
    atol: Operand = 1e-08,
    equal_nan: bool = False,
) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` for each element, as bools. Does not wait.

    The arguments broadcast. An infinity is close only to itself, and a NaN only to another with
    `equal_nan`.

    Examples:
        >>> xp.isclose(xp.asarray([1, 1.1], dtype=xp.float32), 1.000001)
        Array([ True, False], dtype=bool)
    """
    first: Any = a
    second: Any = b.astype(result_type(b, 1.0), copy=False) if isinstance(b, Array) else b * 1.0
    exact = b if isinstance(b, Array) and is_too_fine(b) else second
    gap = elementwise.subtract(first, second) if exact is second else difference(first, exact)
    is_near = abs(gap) <= atol + rtol * abs(second)
    result: Array = (is_near & isfinite(second)) | (first == exact)
    return result | (isnan(first) & isnan(second)) if equal_nan else result


@numeric_function
@fuse
def allclose(
    a: Operand,
    b: Operand,
    rtol: Operand = 1e-05,
    atol: Operand = 1e-08,
    equal_nan: bool = False,
) -> bool:
    """Whether `abs(a - b) <= atol + rtol * abs(b)` for all elements, as Python's bool.

    This waits for the queue. The arguments broadcast. An infinity is close only to itself, and a
    NaN only to another with `equal_nan`. To compare with a NumPy array, use `xp.testing`.

    Examples:
        >>> xp.allclose(xp.asarray([1, 1.1], dtype=xp.float32), 1, atol=0.2)
        True
    """
    return bool(reductions.all(isclose(a, b, rtol, atol, equal_nan)))


@numeric_function
@fuse
def array_equal(a1: Array, a2: Array, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and equal elements, as Python's bool.

    This waits for the queue, unless the shapes differ. A NaN equals another only with `equal_nan`.
    To compare with a NumPy array, use `xp.testing`.

    Examples:
        >>> xp.array_equal(xp.asarray([1, 2, 3]), [1, 2, 3])
        True
    """
    if a1.shape != a2.shape:
        return False
    return bool(reductions.all((a1 == a2) | (isnan(a1) & isnan(a2)) if equal_nan else a1 == a2))
