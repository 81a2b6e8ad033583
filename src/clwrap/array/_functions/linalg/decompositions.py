"""Orthogonal decompositions and eigenvalues."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import COMPLEX64, promote, real_part
from clwrap.array._dispatch import factorisations, lapack
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.factorisations import Vectors
from clwrap.array._functions.choosing import where
from clwrap.array._functions.linalg.stacks import (
    adjoint,
    as_stack,
    check_finite,
    check_matrices,
    check_square,
    identities,
    unstacked,
    zeros_beside,
)
from clwrap.array._functions.selection import take_along_axis
from clwrap.array._functions.sorting import argsort, sort

__all__ = ["eig", "eigh", "eigvals", "eigvalsh", "qr", "svd", "svdvals"]


class QRResult(NamedTuple):
    """What `qr` returns: `Q` with orthonormal columns, and the upper triangular `R`."""

    Q: Array
    R: Array


class EighResult(NamedTuple):
    """What `eigh` returns: the ascending `eigenvalues`, and a column of `eigenvectors` for each."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """What `eig` returns: the complex `eigenvalues`, and a column of `eigenvectors` for each."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """What `svd` returns: the columns `U`, the descending singular values `S`, the rows `Vh`."""

    U: Array
    S: Array
    Vh: Array


def _check_square_factor_fits(stack: Array, side: int) -> None:
    """Let the device refuse an absurd size, before LAPACK has tried to fill it."""
    new_array(stack._layout.stream.layout(stack.dtype, (len(stack), side, side)))


@overload
def qr(a: Array, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(a: Array, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: Array, mode: Literal["raw"]) -> tuple[Array, Array]: ...
@array_function
def qr(a: Array, mode: Literal["reduced", "complete", "r", "raw"] = "reduced") -> Any:
    """Factorise each matrix as `Q @ R`, where Q has orthonormal columns and R is upper triangular.

    The result is a named tuple of Q and R, with NumPy's signs. This waits only where NumPy's LAPACK
    does the work, on the host: for large matrices on a CPU device, for a few of middling size on a
    GPU, and in the mode `"raw"`.

    Args:
        a: A matrix of m by n, or a stack of them.
        mode: With `"reduced"`, Q has min(m, n) columns, and with `"complete"`, m. `"r"` gives only
            the reduced R, and `"raw"` LAPACK's reflectors and their factors.

    Examples:
        >>> q, r = xp.linalg.qr(xp.asarray([[3.0, 1], [4, 3]]))
        >>> print(r.round(2))
        [[-5. -3.]
         [ 0.  1.]]
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f'mode must be "reduced", "complete", "r" or "raw", got {mode!r}')
    check_matrices("qr", a)
    stack = as_stack(a)
    count, m, n = stack.shape
    if mode == "raw":
        return tuple(
            unstacked(x, a) for x in lapack.call("qr", partial(np.linalg.qr, mode=mode), stack)
        )
    if mode == "complete":
        _check_square_factor_fits(stack, m)
    if stack.size:
        factors = factorisations.qr(stack, mode)
    else:
        inner = m if mode == "complete" else min(m, n)
        factors = identities(stack, m, inner), zeros_beside(a, (count, inner, n), stack.dtype)
    r = unstacked(factors[-1], a)
    return r if mode == "r" else QRResult(unstacked(factors[0], a), r)


def _eigh(name: str, a: Array, triangle: str, has_vectors: bool) -> list[Array]:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f'UPLO must be "L" or "U", got {triangle!r}')
    check_square(name, a)
    stack = as_stack(a if triangle in "Ll" else adjoint(a))
    if stack.size:
        return [unstacked(x, a) for x in factorisations.eigh(stack, has_vectors)]
    values = zeros_beside(a, a.shape[:-1], real_part(stack.dtype))
    return [values, zeros_beside(a, a.shape, stack.dtype)]


@array_function
def eigh(a: Array, UPLO: str = "L") -> EighResult:
    """The eigenvalues and eigenvectors of each symmetric or Hermitian matrix, as a named tuple.

    `eigenvalues` are real and ascend, and `eigenvectors` has a unit column for each. Only the
    triangle that `UPLO` names is read: `"L"` for the lower, or `"U"`.

    This waits only where NumPy's LAPACK does the work, on the host: for all but small matrices. A
    vector's sign or phase may not be NumPy's. A matrix that is not finite gives NaNs, where NumPy
    may raise.

    Examples:
        >>> values, vectors = xp.linalg.eigh(xp.asarray([[2.0, 1], [1, 2]]))
        >>> print(values.round(2))
        [1. 3.]
    """
    return EighResult(*_eigh("eigh", a, UPLO, has_vectors=True))


@array_function
def eigvalsh(a: Array, UPLO: str = "L") -> Array:
    """The real eigenvalues of each symmetric or Hermitian matrix, ascending.

    They are those of `eigh`, without the work for the vectors. Only the triangle that `UPLO` names
    is read: `"L"` for the lower, or `"U"`. This waits only where NumPy's LAPACK does the work, on
    the host: for all but small matrices.

    Examples:
        >>> print(xp.linalg.eigvalsh(xp.asarray([[2.0, 1], [1, 2]])).round(2))
        [1. 3.]
    """
    return _eigh("eigvalsh", a, UPLO, has_vectors=False)[0]


def _eig(name: str, a: Array) -> list[Array]:
    check_square(name, a)
    stack = as_stack(a)
    check_finite(a)
    dtype = promote([stack.dtype, COMPLEX64])

    def routine(matrices: lapack.Host) -> tuple[lapack.Host, ...]:
        results = np.linalg.eig(matrices) if name == "eig" else [np.linalg.eigvals(matrices)]
        return tuple(x.astype(dtype, copy=False) for x in results)

    return [unstacked(x, a) for x in lapack.call(name, routine, stack)]


@array_function
def eig(a: Array) -> EigResult:
    """The eigenvalues and eigenvectors of each square matrix, as a named tuple.

    `eigenvalues` are in no order, and `eigenvectors` has a unit column for each. Both are always
    complex, as the standard asks, also where NumPy's are real. A matrix that is not finite raises
    `LinAlgError`.

    This always waits, since NumPy's LAPACK does the work on the host. For symmetric matrices, use
    `eigh`.

    Examples:
        >>> values, vectors = xp.linalg.eig(xp.asarray([[2.0, 1], [0, 3]]))
        >>> print(values)
        [2.+0.j 3.+0.j]
    """
    return EigResult(*_eig("eig", a))


@array_function
def eigvals(a: Array) -> Array:
    """The eigenvalues of each square matrix, in no order.

    They are those of `eig`, so they are always complex, also where NumPy's are real. This always
    waits, since NumPy's LAPACK does the work on the host.

    Examples:
        >>> print(xp.linalg.eigvals(xp.asarray([[2.0, 1], [0, 3]])))
        [2.+0.j 3.+0.j]
    """
    return _eig("eigvals", a)[0]


def _hermitian_svd(a: Array, has_vectors: bool) -> Array | SVDResult:
    if not has_vectors:
        return sort(abs(eigvalsh(a)), descending=True)
    values, vectors = eigh(a)
    order = argsort(abs(values), descending=True)
    values, u = (
        take_along_axis(values, order, -1),
        take_along_axis(vectors, order[..., None, :], -1),
    )
    return SVDResult(u, abs(values), where(values[..., None] < 0, -adjoint(u), adjoint(u)))


@overload
def svd(
    a: Array, full_matrices: bool = ..., compute_uv: Literal[True] = ..., hermitian: bool = ...
) -> SVDResult: ...
@overload
def svd(
    a: Array, full_matrices: bool = ..., *, compute_uv: Literal[False], hermitian: bool = ...
) -> Array: ...
@array_function
def svd(
    a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Array | SVDResult:
    """The singular value decomposition of each matrix, as a named tuple of U, S and Vh.

    S descends, and with `full_matrices=False`, a is `(U * S[..., None, :]) @ Vh`. A vector's sign
    or phase may not be NumPy's. A matrix that is not finite gives NaNs, where NumPy raises.

    This waits only where NumPy's LAPACK does the work, on the host. That is for large matrices,
    though a GPU keeps those that have one short side.

    Args:
        a: A matrix of m by n, or a stack of them.
        full_matrices: Make U and Vh square. Otherwise they have min(m, n) vectors each.
        compute_uv: If false, return only S.
        hermitian: Take a to be symmetric or Hermitian, and use `eigh`.

    Examples:
        >>> u, s, vh = xp.linalg.svd(xp.asarray([[2.0, 1], [1, 2]]))
        >>> print(s.round(2))
        [3. 1.]
    """
    if hermitian:
        return _hermitian_svd(a, compute_uv)
    check_matrices("svd", a)
    stack = as_stack(a)
    count, m, n = stack.shape
    vectors: Vectors = "none" if not compute_uv else "complete" if full_matrices else "reduced"
    if vectors == "complete" and m != n:
        _check_square_factor_fits(stack, max(m, n))
    if stack.size:
        results = factorisations.svd(stack, vectors)
    else:
        results = (zeros_beside(a, (count, min(m, n)), real_part(stack.dtype)),)
        if compute_uv:
            columns, rows = (m, n) if full_matrices else (min(m, n),) * 2
            results = identities(stack, m, columns), results[0], identities(stack, rows, n)
    return (
        SVDResult(*(unstacked(x, a) for x in results)) if compute_uv else unstacked(results[0], a)
    )


@array_function
def svdvals(x: Array, /) -> Array:
    """The singular values of each matrix, descending: min(m, n) for one of m by n.

    They are those of `svd`, without the work for the vectors. This waits only where `svd` does.

    Examples:
        >>> print(xp.linalg.svdvals(xp.asarray([[2.0, 1], [1, 2]])).round(2))
        [3. 1.]
    """
    return svd(x, compute_uv=False)
