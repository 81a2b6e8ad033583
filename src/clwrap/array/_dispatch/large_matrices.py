"""Factorising large matrices on a GPU.

The functions take stacks of shape (count, m, n) that are not empty, of one real or complex dtype
in single or double precision, in any view. They change no input and wait for nothing.
"""

from __future__ import annotations

from functools import cache
from typing import Literal, NamedTuple

from clwrap.array._algorithms.blocked.planner import plan_cholesky, plan_lu, plan_qr, plan_times_q
from clwrap.array._codegen.operands import Positions
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import INT32, INT64, DType, c_name
from clwrap.array._core.layout import Shape
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.function import conversion
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.reshaping import part, reshaped
from clwrap.array._planning.executable import run

Factorisation = Literal["lu", "cholesky", "qr"]
Mode = Literal["reduced", "complete", "r"]

# Where an H100 overtakes its host. At such sizes, NumPy's time goes by the number of elements.
_LEAST_ELEMENTS = {"lu": 110 * 110, "cholesky": 80 * 80, "qr": 80 * 80}
_SHORTEST_CHUNK = 1024
_LEAST_CHUNK_RATIO = 4  # of rows to columns


def is_worthwhile(operation: Factorisation, a: Array, b: Array | None = None) -> bool:
    """Whether the device is faster than a download and NumPy's LAPACK. b is that of `solve`."""
    elements = a.size if b is None else a.size + b.size
    return elements >= _LEAST_ELEMENTS[operation] and not a._layout.stream.limits.is_cpu


def solve(a: Array, b: Array) -> tuple[Array, Array]:
    """The x of `a @ x = b`, and for each matrix an int32 that is nonzero if a pivot is zero."""
    count, n, k = b.shape
    both = _by_columns(a, (count, n, n + k))
    x = part(both, 2, n, n + k)
    assign(part(both, 2, 0, n), a)
    assign(x, b)
    _, failed = _eliminate(both)
    return _copy(x), failed


def pivots(a: Array) -> Array:
    """U's diagonal, of shape (count, n), with signs such that its product is the determinant."""
    return _eliminate(_working_copy(a))[0]


def _eliminate(work: Array) -> tuple[Array, Array]:
    count, n, _ = work.shape
    diagonal, failed = _empty(work, (count, 1, n)), _no_failures(work)
    run(work._layout.stream, plan_lu, (), (work, diagonal, failed))
    return reshaped(diagonal, (count, n)), failed


def cholesky(a: Array) -> tuple[Array, Array]:
    """The lower factor, from a's lower triangle, and an int32 that is nonzero if there is none."""
    work, failed = _working_copy(a), _no_failures(a)
    run(work._layout.stream, plan_cholesky, (), (work, failed))
    return _triangle(work, is_lower=True), failed


def qr(a: Array, mode: Mode) -> tuple[Array | None, Array]:
    """Q, unless the mode is "r", and R. Their signs are LAPACK's."""
    _, m, n = a.shape
    chunks = (m - n) // max(_SHORTEST_CHUNK, _LEAST_CHUNK_RATIO * n)
    if chunks > 1 and mode != "complete":
        return _tall_qr(a, mode, chunks)
    work = _working_copy(a)
    reflectors, inner = _triangularise(work), m if mode == "complete" else min(m, n)
    r = _triangle(part(work, 1, 0, inner), is_lower=False)
    return None if mode == "r" else _copy(reflectors.q(inner)), r


def _tall_qr(a: Array, mode: Mode, chunks: int) -> tuple[Array | None, Array]:
    """TSQR: factorise chunks of rows side by side, and then the matrix of their triangles.

    At least n rows at the top join no chunk. The diagonal's signs depend only on those, and on
    lengths that a chunk's Q preserves, so they are the same as without chunks.
    """
    count, m, n = a.shape
    height = (m - n) // chunks
    top = m - chunks * height

    def below_top(x: Array) -> Array:
        """A view of the chunks' rows, with an axis that counts the chunks."""
        rows = x.shape[1]
        return reshaped(part(x, 1, top, rows), (count, chunks, (rows - top) // chunks, n))

    def by_matrix(x: Array) -> Array:
        """A view of a stack of all the chunks, with the same axes."""
        return reshaped(x, (count, chunks, *x.shape[1:]))

    work = _by_columns(a, (count * chunks, height, n))
    assign(by_matrix(work), below_top(a))
    reflectors = _triangularise(work)
    shorter = _empty(a, (count, top + chunks * n, n))
    assign(part(shorter, 1, 0, top), part(a, 1, 0, top))
    assign(below_top(shorter), by_matrix(_triangle(part(work, 1, 0, n), is_lower=False)))
    shorter_q, r = qr(shorter, mode)
    if shorter_q is None:
        return None, r

    # A chunk's rows of Q are its own Q times its rows of the shorter one.
    assign(work, 0)
    assign(by_matrix(part(work, 1, 0, n)), below_top(shorter_q))
    reflectors.multiply(work)
    q = _empty(a, a.shape)
    assign(part(q, 1, 0, top), part(shorter_q, 1, 0, top))
    assign(below_top(q), by_matrix(work))
    return q, r


class _Reflectors(NamedTuple):
    """Q, as `plan_qr` leaves it."""

    v: Array
    z: Array

    def multiply(self, x: Array, *, is_identity: bool = False) -> None:
        """Replace x by `Q @ x`."""
        run(x._layout.stream, plan_times_q, (is_identity,), (self.v, self.z, x))

    def q(self, columns: int) -> Array:
        count, rows, _ = self.v.shape
        q = _by_columns(self.v, (count, rows, columns))
        batch_stride, row_stride, column_stride = q._layout.strides
        assign(q, 0)
        assign(q._view((count, columns), (batch_stride, row_stride + column_stride)), 1)
        self.multiply(q, is_identity=True)
        return q


def _triangularise(work: Array) -> _Reflectors:
    count, m, n = work.shape
    v, z = (_by_columns(work, (count, m, min(m, n))) for _ in range(2))
    assign(v, 0)
    assign(z, 0)
    run(work._layout.stream, plan_qr, (), (work, v, z))
    return _Reflectors(v, z)


def _empty(like: Array, shape: Shape) -> Array:
    return new_array(like._layout.stream.layout(like.dtype, shape))


def _by_columns(like: Array, shape: Shape) -> Array:
    """An empty stack whose columns are contiguous, as the planners need."""
    count, rows, columns = shape
    return _empty(like, (count, columns, rows))._view(shape, (columns * rows, 1, rows))


def _working_copy(a: Array) -> Array:
    work = _by_columns(a, a.shape)
    assign(work, a)
    return work


def _copy(x: Array) -> Array:
    return conversion(x.dtype).run(x)


def _no_failures(a: Array) -> Array:
    failed = new_array(a._layout.stream.layout(INT32, a.shape[:1]))
    assign(failed, 0)
    return failed


def _triangle(x: Array, *, is_lower: bool) -> Array:
    out, depths = _empty(x, x.shape), Positions(x.shape, (0, 1, -1) if is_lower else (0, -1, 1))
    launch_map(x._layout.stream, _masking(x.dtype), x.shape, (x, depths, out))
    return out


@cache
def _masking(dtype: DType) -> Operation:
    variables = (Variable("x", dtype), Variable("depth", INT64), Variable("out", dtype, "out"))
    return Operation(f"triangle_{dtype}", variables, f"out = depth < 0 ? ({c_name(dtype)})(0) : x;")
