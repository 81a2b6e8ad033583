"""What follows from singular values with a cutoff: ranks, pseudo-inverses and least squares."""

from __future__ import annotations

import math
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
_ROUNDING_EPSILONS = 4  # above what the kernels make of a singular value that should be 0
_SHRINK = 2.0**-32  # after this, no singular value can overflow
_NOT_GIVEN: Any = ...


def _epsilon(dtype: DType) -> float:
    return float(np.finfo(dtype).eps)


def _per_matrix(tolerance: Operand, s: Array) -> Operand:
    """A tolerance, as it broadcasts with the singular values."""
    if isinstance(tolerance, Array):
        return in_type(tolerance, s.dtype)[..., None]
    return float(tolerance)  # type: ignore[arg-type]


def _route(a: Array) -> str | None:
    """That of `svd_route`, or None for an empty stack."""
    (m, n), count = a.shape[-2:], math.prod(a.shape[:-2])
    if not a.size:
        return None
    # The route depends only on the shape and the dtype.
    outline = a._view((count, max(m, n), min(m, n)), (0, 0, 0))
    return factorisations.svd_route(outline, "reduced")


def _standard_rtol(a: Array, dtype: DType) -> float:
    return max(a.shape[-2:]) * _epsilon(dtype)


def _above_rounding(rcond: float, a: Array) -> float:
    """One of NumPy's default cutoffs, which rely on its computing everything in doubles.

    LAPACK's route could keep it in single precision too, but a rank would then depend on the route.
    """
    return rcond if real_part(a.dtype) == FLOAT64 else _ROUNDING_EPSILONS * _epsilon(a.dtype)


@fuse
def _shrinkage(a: Array) -> Array | None:
    """A factor for each matrix, if any is so large that its singular values could overflow.

    This waits, and raises for a matrix that is not finite.
    """
    is_safe = reductions.all(abs(a) < float(np.finfo(a.dtype).max) * _SHRINK, (-2, -1))
    if reductions.all(is_safe):
        return None
    check_finite(a)
    return in_type(where(is_safe, 1, _SHRINK), real_part(a.dtype))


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
    """The rank of each matrix, as int64: how many of its singular values are above a cutoff.

    That is `tol`, or else `rtol` times the largest. Either can have a value for each matrix. By
    default, `rtol` is the longer side times the dtype's epsilon. `hermitian` is as for `svd`. This
    waits, so as to raise `LinAlgError` for a matrix that is not finite.

    Examples:
        >>> print(xp.linalg.matrix_rank(xp.asarray([[1.0, 2], [2, 4]])))
        1
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes tol or rtol, but not both")
    if A.ndim < 2:
        return reductions.count_nonzero(reductions.any(A))
    a = in_type(A, working_type(A))
    if (factor := _shrinkage(a)) is not None:
        a, tol = a * factor[..., None, None], None if tol is None else factor * tol
    s = svd(a, compute_uv=False, hermitian=hermitian)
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
    """The pseudo-inverse of each matrix: the one that gives least-squares solutions.

    Matrices of m by n give ones of n by m. One that is not finite gives NaNs. This waits only where
    `svd` does.

    Args:
        a: A matrix, or a stack of them.
        rcond: Singular values up to this times the largest count as zero. It can have a value for
            each matrix. The default is NumPy's 1e-15 in double precision, but 4 epsilons (about
            5e-7) in single precision, where anything smaller may be rounding.
        hermitian: Take a to be symmetric or Hermitian, and use `eigh`.
        rtol: The standard's name for `rcond`. None means epsilon times max(m, n).

    Examples:
        >>> print(xp.linalg.pinv(xp.asarray([[1.0, 2], [2, 4]])).round(2))
        [[0.04 0.08]
         [0.08 0.16]]
    """
    if rcond is not None and rtol is not _NOT_GIVEN:
        raise ValueError("pinv takes rcond or rtol, but not both")
    check_matrices("pinv", a)
    a = in_type(a, working_type(a))
    u, s, vh = svd(a, full_matrices=False, hermitian=hermitian)
    if rtol is not _NOT_GIVEN:
        rcond = _standard_rtol(a, s.dtype) if rtol is None else rtol
    elif rcond is None:
        rcond = _above_rounding(_NUMPYS_PINV_RCOND, a)
    return adjoint(_divided(vh, s, _cutoff(s, rcond))) @ adjoint(u)


@array_function
def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """Fit by least squares: the shortest x of those that make `b - a @ x` shortest.

    This always waits. An a that is not finite raises `LinAlgError`.

    Args:
        a: One matrix of m by n.
        b: A vector of m, or a matrix with such a column for each problem.
        rcond: Singular values up to this times the largest count as zero. The default is NumPy's in
            double precision, epsilon times max(m, n). In single precision it is 4 epsilons (about
            5e-7), so the rank can be lower than NumPy's. One that is not between 0 and 1 means a
            double's epsilon.

    Returns:
        x; each problem's sum of squared residuals, or an empty array unless m > n and a has rank n;
        a's rank; and its singular values.

    Examples:
        >>> a = xp.asarray([[0.0, 1], [1, 1], [2, 1]])
        >>> line, residuals, rank, s = xp.linalg.lstsq(a, [1.0, 3, 5])
        >>> print(line.round(2), rank)
        [2. 1.] 2
    """
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(
            f"lstsq takes a matrix, and a vector or matrix of as many rows, got shapes {a.shape} "
            f"and {b.shape}"
        )
    dtype, (m, n) = working_type(a, b), a.shape
    a, columns = in_type(a, dtype), in_type(b if b.ndim == 2 else b[:, None], dtype)
    if rcond is None:
        rcond = _above_rounding(_standard_rtol(a, FLOAT64), a)
    rcond = float(rcond) if 0 < rcond < 1 else _epsilon(FLOAT64)
    if (factor := _shrinkage(a)) is None:
        x, rank, s = _least_squares(a, columns, rcond)
    else:
        x, rank, s = _least_squares(a * factor, columns * factor, rcond)
        s = s / factor
    if m > n and int(rank) == n:
        residuals = _squared_distances(columns, a @ x)
    else:
        residuals = zeros_beside(a, (0,), real_part(dtype))
    return x if b.ndim == 2 else x[:, 0], residuals, value_of(conversion(INT32).run(rank)), s


def _least_squares(a: Array, b: Array, rcond: float) -> tuple[Array, ...]:
    """The solutions, the rank and the singular values."""
    (m, n), route = a.shape, _route(a)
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
