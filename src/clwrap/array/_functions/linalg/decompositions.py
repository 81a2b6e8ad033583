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
    """What `qr` returns."""

    Q: Array
    R: Array


class EighResult(NamedTuple):
    """What `eigh` returns."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """What `eig` returns."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """What `svd` returns."""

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
    """Q with orthonormal columns and an upper triangular R, whose product is a, by Householder.

    Args:
        a: Matrices of m by n.
        mode: With "reduced", Q has min(m, n) columns, and with "complete", m. "r" gives only the
            reduced R. "raw" gives LAPACK's reflectors and their factors, from the host.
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
    """The ascending eigenvalues of symmetric or Hermitian matrices, and their vectors as columns.

    `UPLO` names the triangle that is read, "L" or "U". A vector's sign or phase may not be
    NumPy's. A matrix that is not finite gives NaNs, where NumPy may raise.
    """
    return EighResult(*_eigh("eigh", a, UPLO, has_vectors=True))


@array_function
def eigvalsh(a: Array, UPLO: str = "L") -> Array:
    """The eigenvalues that `eigh` gives, without the work for the vectors."""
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
    """The eigenvalues of any square matrices, in no order, and their unit vectors as columns.

    Both are always complex, as the standard asks. This runs on the host, and so waits.
    """
    return EigResult(*_eig("eig", a))


@array_function
def eigvals(a: Array) -> Array:
    """The eigenvalues that `eig` gives, without the work for the vectors."""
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
    """The singular value decomposition: a is `U * S[..., None, :] @ Vh`, with S descending.

    A vector's sign or phase may not be NumPy's. A matrix that is not finite gives NaNs, where NumPy
    raises.

    Args:
        a: Matrices of m by n.
        full_matrices: Make U and Vh square. Otherwise they have min(m, n) vectors each.
        compute_uv: If false, return only S.
        hermitian: Take a to be Hermitian, and use `eigh`.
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
    """The singular values of each matrix, descending."""
    return svd(x, compute_uv=False)
