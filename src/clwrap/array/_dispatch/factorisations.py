"""Where each factorisation runs: in the kernels for small or for large matrices, or in LAPACK.

The functions take stacks of shape (count, m, n) that are not empty, of one floating dtype.
"""

from __future__ import annotations

from functools import partial
from typing import Literal

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._dispatch import lapack
from clwrap.array._dispatch import large_matrices as large
from clwrap.array._dispatch import small_matrices as small
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.reshaping import part
from clwrap.array._dispatch.uploads import upload

Flagged = tuple[Array, Array | None]
"""A result, and an int32 for each matrix that is not 0 if it failed. None says that none did."""
Vectors = Literal["reduced", "complete", "none"]


def solve(a: Array, b: Array) -> Flagged:
    if small.suits("direct", a):
        return small.solve(a, b)
    if large.is_worthwhile("lu", a, b):
        return large.solve(a, b)
    return lapack.call_flagging("solve", np.linalg.solve, a, b)


def invert(a: Array) -> Flagged:
    if small.suits("direct", a):
        return small.invert(a)
    if large.is_worthwhile("lu", a, a):
        return large.solve(a, _identities(a))
    return lapack.call_flagging("inv", np.linalg.inv, a)


def _identities(a: Array) -> Array:
    """A view of one row that is 0 but for its middle element."""
    n = a.shape[1]
    row = upload(a._layout.stream, np.eye(1, 2 * n - 1, n - 1, a.dtype))
    return row._view(a.shape, (0, -1, 1), n - 1)


def pivots(a: Array) -> Array | None:
    """Rows whose products are the determinants, or None if LAPACK is to find those."""
    if small.suits("direct", a):
        return small.pivots(a)
    return large.pivots(a) if large.is_worthwhile("lu", a) else None


def cholesky(a: Array) -> Flagged:
    if small.suits("direct", a):
        return small.cholesky(a)
    if large.is_worthwhile("cholesky", a):
        return large.cholesky(a)
    return lapack.call_flagging("cholesky", lapack.cholesky, a)


def qr(a: Array, mode: large.Mode) -> tuple[Array, ...]:
    """Q and R, or only R."""
    if small.suits("direct", a, is_complete=mode == "complete"):
        q, r = small.qr(a, mode)
    elif large.is_worthwhile("qr", a):
        q, r = large.qr(a, mode)
    else:
        return lapack.call("qr", partial(np.linalg.qr, mode=mode), a)
    return (r,) if q is None else (q, r)


def eigh(a: Array, has_vectors: bool) -> tuple[Array, ...]:
    """The eigenvalues, and the vectors if they are wanted, from the lower triangle."""
    if small.suits("jacobi", a):
        return small.eigh(a, has_vectors)
    routine = np.linalg.eigh if has_vectors else np.linalg.eigvalsh
    return lapack.call_on_finite("eigh", routine, a, is_lower=True)


def svd_route(a: Array, vectors: Vectors) -> Literal["jacobi", "qr", "lapack"]:
    """For matrices that are not wide. By "qr", the device first makes them square."""
    if small.suits("jacobi", a, is_complete=vectors == "complete"):
        return "jacobi"
    _, m, n = a.shape
    is_gain = m >= 2 * n or (m > n and small.suits("jacobi", part(a, 1, 0, n)))
    has_kernel = small.suits("direct", a) or large.is_worthwhile("qr", a)
    return "qr" if is_gain and has_kernel else "lapack"


def svd(a: Array, vectors: Vectors) -> tuple[Array, ...]:
    """U, S and Vh, or only S."""
    _, m, n = a.shape
    route = svd_route(a.mT if m < n else a, vectors)
    if route == "lapack":
        options = {"full_matrices": vectors == "complete", "compute_uv": vectors != "none"}
        return lapack.call_on_finite("svd", partial(np.linalg.svd, **options), a)
    if m < n:
        return tuple(x if x.ndim == 2 else contiguous(x.mT) for x in svd(a.mT, vectors)[::-1])
    if route == "jacobi":
        return small.svd(a, vectors)
    if vectors == "none":
        return svd(qr(a, "r")[0], vectors)
    q, r = qr(a, vectors)
    u, s, vh = svd(part(r, 1, 0, n), "reduced")
    if vectors == "reduced":
        return q @ u, s, vh
    q[..., :n] = q[..., :n] @ u
    return q, s, vh
