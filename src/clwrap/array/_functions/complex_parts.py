"""The parts of complex numbers."""

from __future__ import annotations

import math

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import DType, c_name, real_part
from clwrap.array._dispatch.arguments import numeric_function
from clwrap.array._dispatch.function import typed
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.loops import Loops
from clwrap.array._functions.elementwise import atan2

__all__ = ["angle", "imag", "iscomplex", "isreal", "real"]

_zero = Loops("imag", 1, biuf="0")


def _part(x: Array, which: int) -> Array:
    lanes = x._lanes(real_part(x.dtype), 2)
    return lanes[which] if x._layout.is_scalar else lanes[..., which]


def from_parts(first: Array, second: Array, dtype: DType) -> Array:
    """Complex numbers, whose parts can be infinite, unlike in `first + 1j * second`."""
    parts = (real_part(dtype),) * 2
    return typed("complex", f"({c_name(dtype)})(a, b)", parts, dtype).run(first, second)


@numeric_function
def real(val: Array) -> Array:
    """A view of the real parts, or the array itself if it is not complex. Does not wait.

    Examples:
        >>> xp.real(xp.asarray([1 + 2j, 3], dtype=xp.complex64))
        Array([1., 3.], dtype=float32)
    """
    return _part(val, 0) if val.dtype.kind == "c" else val


@numeric_function
def imag(val: Array) -> Array:
    """A view of the imaginary parts, or new zeros if the array is not complex. Does not wait.

    Examples:
        >>> xp.imag(xp.asarray([1 + 2j, 3], dtype=xp.complex64))
        Array([2., 0.], dtype=float32)
    """
    return _part(val, 1) if val.dtype.kind == "c" else _zero.run(val)


@numeric_function
@fuse
def angle(z: Array, deg: bool = False) -> Array:
    """Each complex number's angle from the positive real axis, as floats. Does not wait.

    It is from -pi to pi, or with `deg` from -180 to 180 degrees.

    Examples:
        >>> xp.angle(xp.asarray([1j, -1], dtype=xp.complex64), deg=True).round()
        Array([ 90., 180.], dtype=float32)
    """
    radians = atan2(imag(z) if z.dtype.kind == "c" else 0, real(z))
    return radians * (180 / math.pi) if deg else radians


@numeric_function
@fuse
def isreal(x: Array) -> Array:
    """Whether each element's imaginary part is 0, as bools. Does not wait.

    To ask about the dtype instead, use `isrealobj`.

    Examples:
        >>> xp.isreal(xp.asarray([1 + 2j, 3], dtype=xp.complex64))
        Array([False,  True], dtype=bool)
    """
    return imag(x) == 0


@numeric_function
@fuse
def iscomplex(x: Array) -> Array:
    """Whether each element's imaginary part is anything but 0, as bools. Does not wait.

    To ask about the dtype instead, use `iscomplexobj`.

    Examples:
        >>> xp.iscomplex(xp.asarray([1 + 2j, 3], dtype=xp.complex64))
        Array([ True, False], dtype=bool)
    """
    return imag(x) != 0
