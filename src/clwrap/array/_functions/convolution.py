"""Convolution and correlation of vectors, as sums over sliding windows."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from clwrap.array._codegen.operands import Positions, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import INT64, DType
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.folds import reduce
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.reshaping import flat, part
from clwrap.array._functions.contraction import dotting, product_type, sum_products
from clwrap.array._functions.creation import empty
from clwrap.array._functions.elementwise import conj
from clwrap.array._functions.views import flip

__all__ = ["convolve", "correlate"]

_MODES = ("valid", "same", "full")


@array_function
def convolve(a: Array, v: Array, mode: str = "full") -> Array:
    """The convolution of two vectors: for each k, the sum of `a[n] * v[k - n]`.

    The mode `"full"` gives every shift at which they overlap, `"same"` the middle ones, as many as
    the longer has elements, and `"valid"` those at which the shorter lies within the longer. The
    sums are direct, so `fft` is quicker if both are long. Does not wait.

    Examples:
        >>> print(xp.convolve(xp.asarray([1.0, 2, 3]), [1.0, 10]))
        [ 1. 12. 23. 30.]
    """
    a, v = (x if x.ndim else flat(x) for x in (a, v))
    signal, weights = (v, a) if v.size > a.size else (a, v)
    before, after = _margins(a, v, mode)
    return _slide(signal, flip(weights), before, after)


@array_function
def correlate(a: Array, v: Array, mode: str = "valid") -> Array:
    """The cross-correlation of two vectors: for each shift k, the sum of `a[n + k] * conj(v[n])`.

    The mode `"valid"` gives the shifts at which the shorter lies within the longer, `"full"` all at
    which they overlap, and `"same"` the middle ones, as many as the longer has elements. Does not
    wait.

    Examples:
        >>> print(xp.correlate(xp.asarray([1.0, 2, 3]), [1.0, 10]))
        [21. 32.]
    """
    before, after = _margins(a, v, mode)
    v = conj(v) if v.dtype.kind == "c" else v
    if v.size > a.size:
        return _slide(flip(v), flip(a), after, before)
    return _slide(a, v, before, after)


def _margins(a: Array, v: Array, mode: str | int) -> tuple[int, int]:
    """How far the shorter vector goes beyond the two ends of the longer."""
    if not (a.ndim == v.ndim == 1 and a.size and v.size):
        raise ValueError(
            f"two vectors with elements are needed, got shapes {a.shape} and {v.shape}"
        )
    if mode not in (*_MODES, 0, 1, 2):
        raise ValueError(f'mode must be "valid", "same" or "full", got {mode!r}')
    most = min(a.size, v.size) - 1
    margins = [(0, 0), (most - most // 2, most // 2), (most, most)]
    return margins[_MODES.index(mode) if isinstance(mode, str) else mode]


@cache
def _sliding(dtype: DType) -> Operation:
    """Outside the signal there are no terms. Zeros there would make an infinite weight NaN."""
    plain = dotting("correlate", dtype)
    assert plain.fold is not None
    term = f"(ulong)place < (ulong)count ? {plain.fold.map} : {plain.fold.identity}"
    variables = (Variable("place", INT64), Variable("count", INT64), *plain.variables)
    return replace(plain, variables=variables, fold=plain.fold._replace(map=term))


def _slide(signal: Array, weights: Array, before: int, after: int) -> Array:
    """The sum of the weights times each window of the signal, which has margins at its ends."""
    dtype, count = product_type(signal._layout, weights._layout), signal.size
    weights = contiguous(weights)  # every window reads them
    if before or after:
        # The margins are never used, but they keep every window inside the memory.
        padded = empty(before + count + after, dtype=dtype, device=signal.device)
        assign(part(padded, 0, before, before + count), signal)
        signal = padded
    shape = (signal.size - weights.size + 1, weights.size)
    windows = signal._view(shape, signal._layout.strides * 2)
    if not (before or after):
        return sum_products(windows, weights, "correlate", dtype)
    inputs = Positions(shape, (1, 1), -before), Uniform(INT64, count), windows, weights
    return reduce(signal._layout.stream, _sliding(dtype), shape, inputs, 1, False)
