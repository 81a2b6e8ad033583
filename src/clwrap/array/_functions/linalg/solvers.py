"""What follows from LU and Cholesky factorisations: solutions, inverses and determinants."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import real_part
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import axis_indices, common_shape
from clwrap.array._dispatch import factorisations, lapack
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.reshaping import flat, reshaped
from clwrap.array._functions import reductions
from clwrap.array._functions.elementwise import log, sign
from clwrap.array._functions.linalg.stacks import (
    adjoint,
    as_stack,
    check_none_failed,
    check_square,
    identities,
    in_type,
    unstacked,
    value_of,
    working_type,
    zeros_beside,
)
from clwrap.array._functions.views import broadcast_to, moveaxis

__all__ = ["cholesky", "det", "inv", "matrix_power", "slogdet", "solve", "tensorinv", "tensorsolve"]


class SlogdetResult(NamedTuple):
    """What `slogdet` returns: the determinant is `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


@array_function
def solve(a: Array, b: Array) -> Array:
    """Solve linear equations: the x for which `a @ x` is b, for a square matrix or a stack.

    b is one vector if it has one axis. Otherwise it is matrices, with a column for each problem,
    whose stack broadcasts with a's. For a stack of vectors, pass `b[..., None]`.

    This waits, so as to raise `LinAlgError` for a singular matrix: one whose LU factorisation has a
    pivot of exactly zero.

    Examples:
        >>> print(xp.linalg.solve(xp.asarray([[2.0, 1], [1, 3]]), [4.0, 7]).round(2))
        [1. 2.]
    """
    check_square("solve", a)
    n, is_vector = a.shape[-1], b.ndim == 1
    if not b.ndim or b.shape[0 if is_vector else -2] != n:
        raise ValueError(
            f"solve needs {n} rows in b for a of shape {a.shape}, got shape {b.shape}. "
            "For a stack of vectors, pass b[..., None]"
        )
    dtype = working_type(a, b)
    a, b = in_type(a, dtype), in_type(b[:, None] if is_vector else b, dtype)
    batch = common_shape([a.shape[:-2], b.shape[:-2]])
    shape = batch + b.shape[-2:]
    if not math.prod(shape):
        if n and math.prod(batch):  # b has no columns, but a may still be singular
            solve(a, zeros_beside(a, (n,), dtype))
        x = zeros_beside(a, shape, dtype)
    elif a.size == n * n and math.prod(batch) > 1:
        x = reshaped(_solve_as_columns(a, b), shape)
    else:
        a, b = _broadcast(a, batch), _broadcast(b, batch)
        x, failed = factorisations.solve(as_stack(a), as_stack(b))
        check_none_failed(failed, batch, "singular")
        x = unstacked(x, b)
    return reshaped(x, shape[:-1]) if is_vector else x


def _broadcast(x: Array, batch: Shape) -> Array:
    return x if x.shape[:-2] == batch else broadcast_to(x, batch + x.shape[-2:])


def _solve_as_columns(a: Array, b: Array) -> Array:
    """One matrix serves a whole stack of b, whose columns go side by side."""
    n, columns = a.shape[-1], moveaxis(b, -2, 0)
    x, failed = factorisations.solve(as_stack(a), reshaped(columns, (1, n, b.size // n)))
    check_none_failed(failed, a.shape[:-2], "singular")
    return contiguous(moveaxis(reshaped(x, columns.shape), 0, -2))


@array_function
def inv(a: Array) -> Array:
    """The inverse of each square matrix. To solve equations, `solve` is quicker and more exact.

    This waits, so as to raise `LinAlgError` for a singular matrix: one whose LU factorisation has a
    pivot of exactly zero.

    Examples:
        >>> print(xp.linalg.inv(xp.asarray([[2.0, 1], [1, 1]])).round(2))
        [[ 1. -1.]
         [-1.  2.]]
    """
    check_square("inv", a)
    if not a.size:
        return zeros_beside(a, a.shape, working_type(a))
    inverse, failed = factorisations.invert(as_stack(a))
    check_none_failed(failed, a.shape[:-2], "singular")
    return unstacked(inverse, a)


@array_function
def cholesky(a: Array, /, *, upper: bool = False) -> Array:
    """The lower triangular L for which `L @ conj(L.mT)` is a, for each positive definite matrix.

    Only a's lower triangle is read. With `upper`, the result is `conj(L.mT)`, from the upper
    triangle. This waits, so as to raise `LinAlgError` for a matrix that is not positive definite.

    Examples:
        >>> print(xp.linalg.cholesky(xp.asarray([[4.0, 2], [2, 10]])).round(2))
        [[2. 0.]
         [1. 3.]]
    """
    check_square("cholesky", a)
    if not a.size:
        return zeros_beside(a, a.shape, working_type(a))
    lower, failed = factorisations.cholesky(as_stack(adjoint(a) if upper else a))
    check_none_failed(failed, a.shape[:-2], "not positive definite")
    return unstacked(contiguous(adjoint(lower)) if upper else lower, a)


def _pivots(stack: Array) -> Array | None:
    if not stack.size:
        return zeros_beside(stack, stack.shape[:2], stack.dtype)
    return factorisations.pivots(stack)


@array_function
def det(a: Array) -> Array:
    """The determinant of each square matrix. Where that may overflow, use `slogdet`.

    This waits only where NumPy's LAPACK does the work, on the host: for large matrices on a CPU
    device, and for a few of middling size on a GPU.

    Examples:
        >>> print(xp.linalg.det(xp.asarray([[2.0, 1], [1, 3]])).round(2))
        5.0
    """
    check_square("det", a)
    if (pivots := _pivots(stack := as_stack(a))) is None:
        return value_of(unstacked(lapack.call("det", np.linalg.det, stack)[0], a))
    return reductions.prod(unstacked(pivots, a), -1)


@array_function
def slogdet(a: Array) -> SlogdetResult:
    """The `sign` of each square matrix's determinant, and `logabsdet`, the log of its magnitude.

    They come as a named tuple, and do not overflow where `det` would. A complex sign has magnitude
    1. A singular matrix gives 0 and minus infinity. This waits only where `det` does.

    Examples:
        >>> sign, logarithm = xp.linalg.slogdet(xp.asarray([[0.0, 1], [1, 0]]))
        >>> print(sign, logarithm)
        -1.0 0.0
    """
    check_square("slogdet", a)
    if (pivots := _pivots(stack := as_stack(a))) is None:
        results = lapack.call("slogdet", np.linalg.slogdet, stack)
        return SlogdetResult(*(value_of(unstacked(x, a)) for x in results))
    return _sign_and_logarithm(unstacked(pivots, a))


@fuse
def _sign_and_logarithm(pivots: Array) -> SlogdetResult:
    signs = reductions.prod(sign(pivots), -1) + 0  # which makes 0 of -0
    logarithm = reductions.sum(log(abs(pivots)), -1, real_part(pivots.dtype))
    return SlogdetResult(signs, logarithm)


@array_function
def matrix_power(a: Array, n: int) -> Array:
    """Each square matrix to the whole power n, by squaring. The power 0 is the identity.

    A negative power is that of `inv(a)`, and only that waits.

    Examples:
        >>> xp.linalg.matrix_power(xp.asarray([[1.0, 1], [1, 0]]), 5).tolist()
        [[8.0, 5.0], [5.0, 3.0]]
    """
    check_square("matrix_power", a)
    n = operator.index(n)
    if n in (0, 1):
        return a.copy() if n else identities(a, *a.shape[-2:])
    power = base = inv(a) if n < 0 else a
    for bit in f"{abs(n):b}"[1:]:
        power = power @ power
        if bit == "1":
            power = power @ base
    return power


@array_function
def tensorsolve(a: Array, b: Array, axes: Sequence[int] | None = None) -> Array:
    """The x for which `tensordot(a, x, x.ndim)` is b.

    The shape of a is that of b and then that of x, which have equally many elements. `axes` names
    axes of a to move to its end first. This waits, so as to raise `LinAlgError` if the equations
    are singular.

    Examples:
        >>> a = xp.asarray([[2.0, 1], [1, 3]]).reshape(2, 1, 2)
        >>> print(xp.linalg.tensorsolve(a, [4.0, 7]).round(2))
        [[1. 2.]]
    """
    if axes is not None:
        moved = axis_indices(tuple(axes), a.ndim)
        a = moveaxis(a, moved, tuple(range(-len(moved), 0)))
    unknowns = a.shape[b.ndim :]
    size = math.prod(unknowns)
    if a.size != size * size:
        raise LinAlgError(f"shape {a.shape} is not square if split after {b.ndim} axes")
    return reshaped(solve(reshaped(a, (size, size)), flat(b)), unknowns)


@array_function
def tensorinv(a: Array, ind: int = 2) -> Array:
    """The inverse of a as a matrix whose rows are its first `ind` axes, and columns the others.

    The result has those first axes last, so `tensordot(result, a, ind)` is an identity. This waits,
    so as to raise `LinAlgError` if the matrix is singular.

    Examples:
        >>> a = xp.asarray([[2.0, 1], [1, 1]]).reshape(1, 2, 2)
        >>> xp.linalg.tensorinv(a).shape
        (2, 1, 2)
    """
    if operator.index(ind) <= 0:
        raise ValueError(f"ind must be positive, got {ind}")
    first, last = a.shape[:ind], a.shape[ind:]
    return reshaped(inv(reshaped(a, (math.prod(first), math.prod(last)))), last + first)
