"""Where each factorisation runs: in the kernels for small or for large matrices, or in LAPACK.

The functions take stacks of shape (count, m, n) that are not empty, of one floating dtype.
"""

from __future__ import annotations

from functools import partial
from typing import Literal

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._dispatch import lapack

Flagged = tuple[Array, Array | None]
"""A result, and an int32 for each matrix that is not 0 if it failed. None says that none did."""
QRMode = Literal["reduced", "complete", "r"]
Vectors = Literal["reduced", "complete", "none"]


def solve(a: Array, b: Array) -> Flagged:
    return lapack.call_flagging("solve", np.linalg.solve, a, b)


def invert(a: Array) -> Flagged:
    return lapack.call_flagging("inv", np.linalg.inv, a)


def pivots(a: Array) -> Array | None:
    """Rows whose products are the determinants, or None if LAPACK is to find those."""
    return None


def cholesky(a: Array) -> Flagged:
    return lapack.call_flagging("cholesky", lapack.cholesky, a)


def has_device_qr(a: Array) -> bool:
    return False


def qr(a: Array, mode: QRMode) -> tuple[Array, ...]:
    """Q and R, or only R."""
    return lapack.call("qr", partial(np.linalg.qr, mode=mode), a)


def eigh(a: Array, has_vectors: bool) -> tuple[Array, ...]:
    """The eigenvalues, and the vectors if they are wanted, from the lower triangle."""
    routine = np.linalg.eigh if has_vectors else np.linalg.eigvalsh
    return lapack.call_on_finite("eigh", routine, a)


def has_device_svd(a: Array) -> bool:
    return False


def svd(a: Array, vectors: Vectors) -> tuple[Array, ...]:
    """U, S and Vh, or only S."""
    options = {"full_matrices": vectors == "complete", "compute_uv": vectors != "none"}
    return lapack.call_on_finite("svd", partial(np.linalg.svd, **options), a)
