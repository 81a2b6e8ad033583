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
    """A matrix of N rows and M columns, with ones on diagonal k and zeros elsewhere.

    By default it is square, and has float64, or float32 on a device without doubles. A positive k
    is above the main diagonal. Does not wait.

    Examples:
        >>> xp.eye(2, 3, k=1, dtype=int)
        Array([[0, 1, 0],
               [0, 0, 1]], dtype=int64)
    """
    return in_order(_pattern("on", N, M, k, dtype, device), order)


def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    """An n by n matrix with ones on its main diagonal and zeros elsewhere. Does not wait.

    By default it has float64, or float32 on a device without doubles.

    Examples:
        >>> xp.identity(2, int)
        Array([[1, 0],
               [0, 1]], dtype=int64)
    """
    return eye(n, dtype=dtype)


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None) -> Array:
    """A matrix of N rows and M columns, with ones on and below diagonal k and zeros above.

    By default it is square, and has float64, or float32 on a device without doubles. A positive k
    is above the main diagonal. Does not wait.

    Examples:
        >>> xp.tri(2, 3, dtype=int)
        Array([[1, 0, 0],
               [1, 1, 0]], dtype=int64)
    """
    return _pattern("below", N, M, k, dtype)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """A pair of the rows and the columns of the elements on and below diagonal k of a matrix.

    The matrix has n rows, and m columns or by default n. This waits for the queue.

    Examples:
        >>> print(*xp.tril_indices(2))
        [0 1 1] [0 0 1]
    """
    return nonzero(_pattern("below", n, m, k, BOOL))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """A pair of the rows and the columns of the elements on and above diagonal k of a matrix.

    The matrix has n rows, and m columns or by default n. This waits for the queue.

    Examples:
        >>> print(*xp.triu_indices(2))
        [0 0 1] [0 1 1]
    """
    return nonzero(_pattern("above", n, m, k, BOOL))


def _triangle(x: Array, side: str, k: int) -> Array:
    if not x.ndim:
        raise ValueError("a triangle needs an array with at least one axis")
    shape = x.shape[-2:] if x.ndim > 1 else x.shape * 2  # a vector is each row
    return where(_diagonals(x._layout.stream, shape, side, k), x, False)


@array_function
def tril(m: Array, k: int = 0) -> Array:
    """A copy of a matrix, or of a stack of them, with zeros above diagonal k. Does not wait.

    A positive k is above the main diagonal.

    Examples:
        >>> xp.tril([[1, 2], [3, 4]])
        Array([[1, 0],
               [3, 4]], dtype=int64)
    """
    return _triangle(m, "below", k)


@array_function
def triu(m: Array, k: int = 0) -> Array:
    """A copy of a matrix, or of a stack of them, with zeros below diagonal k. Does not wait.

    A positive k is above the main diagonal.

    Examples:
        >>> xp.triu([[1, 2], [3, 4]])
        Array([[1, 2],
               [0, 4]], dtype=int64)
    """
    return _triangle(m, "above", k)


@array_function
def diag(v: Array, k: int = 0) -> Array:
    """A new matrix with a vector on diagonal k, or a read-only view of that diagonal of a matrix.

    A positive k is above the main diagonal. Does not wait.

    Examples:
        >>> xp.diag([1, 2])
        Array([[1, 0],
               [0, 2]], dtype=int64)
        >>> xp.diag([[1, 2], [3, 4]])
        Array([1, 4], dtype=int64)
    """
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
    """The sum of a matrix's diagonal, or with more axes an array of such sums. Does not wait.

    The matrices lie along `axis1` and `axis2`, and a positive `offset` is above their main
    diagonal. `dtype` is the one to add in, and `out` an array to write the result to.

    Examples:
        >>> xp.trace([[1, 2], [3, 4]])
        Array(5, dtype=int64)
    """
    return reductions.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)
