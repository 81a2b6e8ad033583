"""Between the user's arrays of matrices, and the stacks of three axes that are factorised."""

from __future__ import annotations

import math

import numpy as np
from numpy.linalg import LinAlgError

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT16, FLOAT64, DType, promote
from clwrap.array._core.layout import Shape
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.function import conversion
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.reshaping import flat, reshaped
from clwrap.array._functions import reductions
from clwrap.array._functions.creation import zeros
from clwrap.array._functions.elementwise import conj, isfinite
from clwrap.array._functions.matrices import eye
from clwrap.array._functions.views import broadcast_to

_MOST_FLAGS_READ = 1024  # more are first reduced on the device


def check_matrices(name: str, a: Array) -> None:
    if len(a.shape) < 2:
        raise LinAlgError(f"{name} takes a matrix or a stack of them, got shape {a.shape}")


def check_square(name: str, a: Array) -> None:
    check_matrices(name, a)
    if a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"{name} takes square matrices, got shape {a.shape}")


def working_type(*arrays: Array) -> DType:
    """As in NumPy, integers and bools count as the widest floats."""
    stream, dtypes = arrays[0]._layout.stream, []
    for x in arrays:
        stream.check_owns(x._layout)
        if x.dtype == FLOAT16:
            raise TypeError("linalg does not factorise float16. Convert it with astype(xp.float32)")
        dtypes.append(x.dtype if x.dtype.kind in "fc" else FLOAT64)
    return stream.narrowed(promote(dtypes))


def in_type(x: Array, dtype: DType) -> Array:
    return x if x.dtype == dtype else conversion(dtype).run(x)


def as_stack(a: Array) -> Array:
    """In its working type, and with one axis before those of the matrices."""
    a, shape = in_type(a, working_type(a)), a.shape
    return a if len(shape) == 3 else reshaped(a, (math.prod(shape[:-2]), *shape[-2:]))


def unstacked(x: Array, a: Array) -> Array:
    """A result for `as_stack(a)`, with a's leading axes."""
    return x if len(a.shape) == 3 else reshaped(x, a.shape[:-2] + x.shape[1:])


def value_of(x: Array) -> Array:
    """Without axes, a result is a scalar."""
    return x if x.shape else x[()]


def adjoint(a: Array) -> Array:
    return conj(a.mT) if a.dtype.kind == "c" else a.mT


def zeros_beside(a: Array, shape: Shape, dtype: DType) -> Array:
    return zeros(shape, dtype, device=a.device)


def identities(a: Array, rows: int, columns: int) -> Array:
    """One for each matrix of a."""
    shape = (*a.shape[:-2], rows, columns)
    if not math.prod(shape):
        return zeros_beside(a, shape, a.dtype)
    one = eye(rows, columns, dtype=a.dtype, device=a.device)
    return broadcast_to(one, shape).copy()


def check_none_failed(failed: Array | None, batch: Shape, fault: str) -> None:
    """Wait for a factorisation's flags, and name the first matrix that has one."""
    if failed is None or (failed.size > _MOST_FLAGS_READ and not reductions.any(failed)):
        return
    (culprits,) = read(failed).nonzero()
    if not len(culprits):
        return
    if not batch:
        raise LinAlgError(f"the matrix is {fault}")
    index = [int(each) for each in np.unravel_index(culprits[0], batch)]
    others = f", and {len(culprits) - 1} more" if len(culprits) > 1 else ""
    raise LinAlgError(f"matrix {index} of the stack is {fault}{others}")


@fuse
def check_finite(a: Array) -> None:
    """This waits."""
    failed = reductions.any(~isfinite(a), (-2, -1))
    check_none_failed(flat(failed), a.shape[:-2], "not finite")
