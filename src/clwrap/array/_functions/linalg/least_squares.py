"""What follows from singular values with a cutoff: ranks, pseudo-inverses and least squares."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from clwrap.array._core.array import Array, Operand
from clwrap.array._core.dtypes import FLOAT64, INT32, DType, real_part
from clwrap.array._dispatch import factorisations, lapack
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.function import conversion
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._functions import reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.joining import concat
from clwrap.array._functions.linalg.decompositions import qr, svd
from clwrap.array._functions.linalg.stacks import (
    adjoint,
    check_finite,
    check_matrices,
    in_type,
    value_of,
    working_type,
    zeros_beside,
)

__all__ = ["lstsq", "matrix_rank", "pinv"]

_NUMPYS_PINV_RCOND = 1e-15
_MOST_EPSILONS = 128  # of rounding in singular values. A million would drop all that are under 0.1.
_NOT_GIVEN: Any = ...


def _epsilon(dtype: DType) -> float:
    return float(np.finfo(dtype).eps)


def _per_matrix(tolerance: Operand, s: Array) -> Operand:
    """A tolerance, as it broadcasts with the singular values."""
    if isinstance(tolerance, Array):
        return in_type(tolerance, s.dtype)[..., None]
    return float(tolerance)  # type: ignore[arg-type]


def _standard_rtol(a: Array, dtype: DType) -> float:
    return max(a.shape[-2:]) * _epsilon(dtype)


def _above_rounding(rcond: float, a: Array, dtype: DType) -> float:
    """One of NumPy's default cutoffs, which rely on its computing everything in doubles."""
    if real_part(dtype) == FLOAT64:
        return rcond
    return min(max(a.shape[-2:]), _MOST_EPSILONS) * _epsilon(dtype)


def _cutoff(s: Array, rtol: Operand) -> Array:
    return s[..., :1] * _per_matrix(rtol, s)


@fuse
def _divided(rows: Array, s: Array, cutoff: Array) -> Array:
    """Each row over its singular value, or zeros if that is negligible. A NaN is not."""
    return where((s <= cutoff)[..., None], 0, rows / s[..., None])


@array_function
def matrix_rank(
    A: Array, tol: Operand | None = None, hermitian: bool = False, *, rtol: Operand | None = None
) -> Array:
    """How many singular values of each matrix are above a cutoff.

    That is `tol`, or else `rtol` times the largest. Either can have a value for each matrix. By
    default, `rtol` is max(m, n) times the dtype's epsilon. `hermitian` is as for `svd`.
    This waits, so as to raise `LinAlgError` for a matrix that is not finite.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes tol or rtol, but not both")
    if A.ndim < 2:
        return reductions.count_nonzero(reductions.any(A))
    s = svd(A, compute_uv=False, hermitian=hermitian)
    check_finite(s[..., None])
    if tol is not None:
        return reductions.count_nonzero(s > _per_matrix(tol, s), -1)
    cutoff = _cutoff(s, _standard_rtol(A, s.dtype) if rtol is None else rtol)
    return reductions.count_nonzero(s > cutoff, -1)


@array_function
def pinv(
    a: Array,
    rcond: Operand | None = None,
    hermitian: bool = False,
    *,
    rtol: Operand | None = _NOT_GIVEN,
) -> Array:
    """The Moore-Penrose pseudo-inverse of each matrix, from its SVD.

    Args:
        a: Matrices of m by n. One that is not finite gives NaNs.
        rcond: Singular values up to this times the largest count as zero. It can have a value for
            each matrix. The default is NumPy's 1e-15, but in single precision it is the dtype's
            epsilon times max(m, n), or at most times 128.
        hermitian: As for `svd`.
        rtol: The standard's name for `rcond`. None means epsilon times max(m, n).
    """
    if rcond is not None and rtol is not _NOT_GIVEN:
        raise ValueError("pinv takes rcond or rtol, but not both")
    check_matrices("pinv", a)
    u, s, vh = svd(a, full_matrices=False, hermitian=hermitian)
    if rtol is not _NOT_GIVEN:
        rcond = _standard_rtol(a, s.dtype) if rtol is None else rtol
    elif rcond is None:
        rcond = _above_rounding(_NUMPYS_PINV_RCOND, a, s.dtype)
    return adjoint(_divided(vh, s, _cutoff(s, rcond))) @ adjoint(u)


@array_function
def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """The shortest x of those that make `b - a @ x` shortest. This waits.

    Args:
        a: One matrix of m by n. If it is not finite, `LinAlgError` is raised.
        b: A vector of m, or a matrix with such a column for each problem.
        rcond: Singular values up to this times the largest count as zero. The default is
            the dtype's epsilon times max(m, n), or in single precision at most times 128. As in
            LAPACK, one that is not between 0 and 1 means just epsilon.

    Returns:
        x; each problem's sum of squared residuals, or an empty array unless m > n and a has rank
        n; a's rank; and its singular values.
    """
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(
            f"lstsq takes a matrix, and a vector or matrix of as many rows, got shapes {a.shape} "
            f"and {b.shape}"
        )
    dtype, (m, n) = working_type(a, b), a.shape
    if rcond is None:
        rcond = _above_rounding(_standard_rtol(a, dtype), a, dtype)
    if not 0 < rcond < 1:
        rcond = _epsilon(dtype)
    a, columns = in_type(a, dtype), in_type(b if b.ndim == 2 else b[:, None], dtype)
    check_finite(a)
    x, rank, s = _least_squares(a, columns, float(rcond))
    if m > n and int(rank) == n:
        residuals = _squared_distances(columns, a @ x)
    else:
        residuals = zeros_beside(a, (0,), real_part(dtype))
    return x if b.ndim == 2 else x[:, 0], residuals, value_of(conversion(INT32).run(rank)), s


def _least_squares(a: Array, b: Array, rcond: float) -> tuple[Array, ...]:
    """The solutions, the rank and the singular values."""
    m, n = a.shape
    route = factorisations.svd_route((a if m >= n else a.T)[None], "reduced") if a.size else None
    if route == "qr" and m > n >= b.shape[1]:
        # The reflections act on b as on a's own columns, so Q is never formed.
        r = qr(concat([a, b], axis=1), "r")
        return _least_squares(r[:n, :n], r[:n, n:], rcond)
    if route == "lapack":

        def routine(matrix: lapack.Host, columns: lapack.Host) -> tuple[lapack.Host, ...]:
            x, _, rank, s = np.linalg.lstsq(matrix, columns, rcond)
            return x, np.asarray(rank), s

        return lapack.call("lstsq", routine, a, b)
    u, s, vh = svd(a, full_matrices=False)
    cutoff = _cutoff(s, rcond)
    x = adjoint(vh) @ _divided(adjoint(u) @ b, s, cutoff)
    return x, reductions.count_nonzero(s > cutoff), s


@fuse
def _squared_distances(first: Array, second: Array) -> Array:
    return reductions.sum(abs(first - second) ** 2, 0)
