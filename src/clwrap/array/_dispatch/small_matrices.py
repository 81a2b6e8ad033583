"""Running the kernels for stacks of small matrices. Nothing here waits."""

from __future__ import annotations

from typing import Any, Literal

from clwrap.array._algorithms.small_matrices import planner
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import INT32, DType, real_part
from clwrap.array._planning.executable import Planner, prepare

Method = Literal["direct", "jacobi"]

_MOST_ROWS = 128
_MOST_COLUMNS = 64
_MOST_COLUMNS_ON_CPU = 32  # beyond this, LAPACK is quicker
# Jacobi's method does more work than LAPACK's, so it needs more cores than the one that NumPy uses.
_JACOBI_COLUMNS_PER_CORE, _FEWEST_JACOBI_COLUMNS = 4, 8
_MOST_COLUMNS_OF_ONE_FOR_JACOBI = 32  # on a GPU, where a lone matrix has only one compute unit
_LONGEST_WITH_SHORT_LOOPS = 8  # for the quirk `cuts_long_loops_short`


def suits(method: Method, a: Array, *, is_complete: bool = False) -> bool:
    """Whether the matrices are small, even if they are to be completed to squares."""
    limits, (count, rows, columns) = a._layout.stream.limits, a.shape
    if is_complete:
        columns = max(rows, columns)
    if limits.quirks.cuts_long_loops_short:
        return max(rows, columns) <= _LONGEST_WITH_SHORT_LOOPS
    if limits.is_cpu:
        cores = min(count, limits.compute_units)
        is_quick = method == "direct" or columns <= max(
            cores * _JACOBI_COLUMNS_PER_CORE, _FEWEST_JACOBI_COLUMNS
        )
        return is_quick and rows <= _MOST_ROWS and columns <= _MOST_COLUMNS_ON_CPU
    if method == "jacobi" and count == 1 and columns > _MOST_COLUMNS_OF_ONE_FOR_JACOBI:
        return False
    fits = planner.workspace_bytes(a.dtype, rows, columns, 2) <= limits.local_bytes
    return fits and rows <= _MOST_ROWS and columns <= _MOST_COLUMNS


def _new(a: Array, dtype: DType, *lengths: int) -> Array:
    """A result with these lengths for each matrix of a."""
    return new_array(a._layout.stream.layout(dtype, (a.shape[0], *lengths)))


def _run(plan: Planner, operands: tuple[Array, ...], *options: Any) -> None:
    layout = operands[0]._layout
    layout.stream.plans(prepare, plan, layout, *options).run(operands)


def solve(a: Array, b: Array) -> tuple[Array, Array]:
    x, failed = _new(a, a.dtype, *b.shape[1:]), _new(a, INT32)
    _run(planner.plan_solve, (a, b, x, failed), b._layout)
    return x, failed


def invert(a: Array) -> tuple[Array, Array]:
    inverse, failed = _new(a, a.dtype, *a.shape[1:]), _new(a, INT32)
    _run(planner.plan_invert, (a, inverse, failed))
    return inverse, failed


def pivots(a: Array) -> Array:
    result = _new(a, a.dtype, a.shape[1])
    _run(planner.plan_pivots, (a, result))
    return result


def cholesky(a: Array) -> tuple[Array, Array]:
    lower, failed = _new(a, a.dtype, *a.shape[1:]), _new(a, INT32)
    _run(planner.plan_cholesky, (a, lower, failed))
    return lower, failed


def qr(a: Array, mode: str) -> tuple[Array | None, Array]:
    _, m, n = a.shape
    inner = m if mode == "complete" else min(m, n)
    q, r = None if mode == "r" else _new(a, a.dtype, m, inner), _new(a, a.dtype, inner, n)
    _run(planner.plan_qr, (a, r if q is None else q, r), mode == "complete", q is not None, True)
    return q, r


def eigh(a: Array, has_vectors: bool) -> tuple[Array, ...]:
    n = a.shape[1]
    values = _new(a, real_part(a.dtype), n)
    results = (values, _new(a, a.dtype, n, n)) if has_vectors else (values,)
    _run(planner.plan_eigh, (a, *results), has_vectors)
    return results


def svd(a: Array, vectors: str) -> tuple[Array, ...]:
    """For matrices that are not wide."""
    _, m, n = a.shape
    s = _new(a, real_part(a.dtype), n)
    if vectors == "none":
        _run(planner.plan_singular_values, (a, s))
        return (s,)
    u, vh = _new(a, a.dtype, m, m if vectors == "complete" else n), _new(a, a.dtype, n, n)
    _run(planner.plan_svd, (a, u, s, vh), vectors == "complete")
    return u, s, vh
