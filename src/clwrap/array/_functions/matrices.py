"""Diagonal and triangular matrices."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array, Out
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import BOOL, INT64
from clwrap.array._core.layout import Shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.function import conversion, typed
from clwrap.array._dispatch.orders import Order, in_order
from clwrap.array._dispatch.pending import positions
from clwrap.array._functions import reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.creation import zeros_like
from clwrap.array._functions.selection import nonzero
from clwrap.array._functions.views import diagonal, diagonal_view

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "diag",
    "eye",
    "identity",
    "trace",
    "tri",
    "tril",
    "tril_indices",
    "triu",
    "triu_indices",
]

_SIGNS = {"on": "==", "below": "<=", "above": ">="}


def _diagonals(stream: Stream, shape: Shape, side: str, k: int) -> Array:
    """Whether each element of a matrix is on diagonal k, or on that or one side of it."""
    test = typed(side, f"a {_SIGNS[side]} b", (INT64,) * 2, BOOL)
    k = min(max(operator.index(k), -shape[0]), shape[1])
    return test.defer(positions(stream, shape, (-1, 1)), k)


def _pattern(
    side: str,
    rows: int,
    columns: int | None,
    k: int,
    dtype: DTypeLike | None,
    device: DeviceLike | None = None,
) -> Array:
    stream, shape = stream_for(device), as_shape((rows, rows if columns is None else columns))
    return conversion(stream.dtype(dtype)).run(_diagonals(stream, shape, side, k))


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An N by M matrix with ones on diagonal k, which is above the main one if k is positive."""
    return in_order(_pattern("on", N, M, k, dtype, device), order)


def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    """A square matrix with ones on its main diagonal."""
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None) -> Array:
    """An N by M matrix with ones on and below diagonal k."""
    return _pattern("below", N, M, k, dtype)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns on and below diagonal k of an n by m matrix. This waits."""
    return nonzero(_pattern("below", n, m, k, BOOL))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns on and above diagonal k of an n by m matrix. This waits."""
    return nonzero(_pattern("above", n, m, k, BOOL))


def _triangle(x: Array, side: str, k: int) -> Array:
    if not x.ndim:
        raise ValueError("a triangle needs an array with at least one axis")
    shape = x.shape[-2:] if x.ndim > 1 else x.shape * 2  # a vector is each row
    return where(_diagonals(x._layout.stream, shape, side, k), x, False)


@array_function
def tril(m: Array, k: int = 0) -> Array:
    """A copy of some matrices, with zeros above diagonal k."""
    return _triangle(m, "below", k)


@array_function
def triu(m: Array, k: int = 0) -> Array:
    """A copy of some matrices, with zeros below diagonal k."""
    return _triangle(m, "above", k)


@array_function
def diag(v: Array, k: int = 0) -> Array:
    """A matrix with a vector on diagonal k, or a read-only view of that diagonal of a matrix."""
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix, got shape {v.shape}")
    matrix = zeros_like(v, shape=(v.size + abs(k),) * 2)
    diagonal_view(matrix, k)[...] = v
    return matrix


@array_function
def trace(
    a: Array,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The sums along what `diagonal` gives."""
    return reductions.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)
