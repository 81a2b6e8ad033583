"""Discrete Fourier transforms, of any length and along any axes, as in `numpy.fft`.

They are enqueued like any other operation, and leave their inputs as they were. A new length builds
its kernels first. float16, float32 and complex64 are transformed in single precision, and all else
in double precision if the device has it.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

import numpy as np

from clwrap._memory.layout import is_several
from clwrap.array._core.array import Array, Out
from clwrap.array._core.lacking import lacking
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function, device_of
from clwrap.array._dispatch.fourier import Kind, Request, transformed
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.rolling import rolled
from clwrap.array._functions.ranges import arange

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from clwrap.array._core.devices import DeviceLike

__all__ = [
    *("fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift"),
    *("ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn"),
]

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Lengths: TypeAlias = Sequence[int | None] | None
Axes: TypeAlias = Sequence[int] | None


@array_function
def fft(
    a: Array, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None
) -> Array:
    """The transform along one axis: for each k, the sum of `a[j] * exp(-2j * pi * j * k / n)`.

    The results are complex, for the frequencies that `fftfreq` lists. Does not wait.

    Args:
        a: Numbers of any dtype.
        n: The length, to which the axis is cut or padded with zeros. By default, its own.
        axis: The axis to transform.
        norm: Which direction divides by n: `"backward"`, the default, or `"forward"`. With
            `"ortho"`, both divide by its square root.
        out: An array of the result's shape to hold it. It may be `a`.

    Examples:
        >>> print(xp.fft.fft(xp.asarray([3.0, 1])))
        [4.+0.j 2.+0.j]
    """
    return transformed(a, _on_axis("complex", n, axis), norm, out, is_inverse=False)


@array_function
def ifft(
    a: Array, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None
) -> Array:
    """The inverse of `fft` along one axis: a complex signal from its spectrum.

    By default it divides by the length. `n` cuts the axis, or pads it with zeros, to that length
    first. `norm` and `out` are as for `fft`. Does not wait.

    Examples:
        >>> print(xp.fft.ifft(xp.asarray([4.0, 2])).real)
        [3. 1.]
    """
    return transformed(a, _on_axis("complex", n, axis), norm, out, is_inverse=True)


@array_function
def rfft(
    a: Array, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None
) -> Array:
    """The transform of real numbers along one axis: the first `n // 2 + 1` results of `fft`.

    The others are their conjugates. An even length takes about half the time of `fft`, and complex
    input raises `TypeError`. `n` cuts the axis, or pads it with zeros, to that length first. `norm`
    and `out` are as for `fft`. Does not wait.

    Examples:
        >>> print(xp.fft.rfft(xp.asarray([2.0, 1, 0, 1])).real)
        [4. 2. 0.]
    """
    return transformed(a, _on_axis("from real", n, axis), norm, out, is_inverse=False)


@array_function
def irfft(
    a: Array, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None
) -> Array:
    """The inverse of `rfft`: n real numbers, from the first `n // 2 + 1` elements of an axis.

    By default n is `2 * (a.shape[axis] - 1)`, so an odd length must be given. The imaginary parts
    at frequency 0, and at n / 2, are ignored. `norm` and `out` are as for `fft`. Does not wait.

    Examples:
        >>> print(xp.fft.irfft(xp.asarray([8.0, 2, 0])))
        [3. 2. 1. 2.]
    """
    return transformed(a, _on_axis("to real", n, axis), norm, out, is_inverse=True)


@array_function
def hfft(
    a: Array, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None
) -> Array:
    """The real spectrum of a Hermitian signal, from the first `n // 2 + 1` elements of an axis.

    The rest of the signal is their conjugates, in reverse. By default n, the result's length, is
    `2 * (a.shape[axis] - 1)`. `norm` and `out` are as for `fft`. Does not wait.

    Examples:
        >>> print(xp.fft.hfft(xp.asarray([3.0, 1, 0])))
        [5. 3. 1. 3.]
    """
    return transformed(a, _on_axis("to real", n, axis), norm, out, is_inverse=False)


@array_function
def ihfft(
    a: Array, n: int | None = None, axis: int = -1, norm: Norm = None, out: Out = None
) -> Array:
    """The inverse of `hfft`: the first `n // 2 + 1` results of `ifft`, for real numbers.

    `n` cuts the axis, or pads it with zeros, to that length first. `norm` and `out` are as for
    `fft`. Does not wait.

    Examples:
        >>> print(xp.fft.ihfft(xp.asarray([5.0, 3, 1, 3])).real)
        [3. 1. 0.]
    """
    return transformed(a, _on_axis("from real", n, axis), norm, out, is_inverse=True)


@array_function
def fftn(
    a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Out = None
) -> Array:
    """The transform along several axes, by default all: `fft` along each in turn.

    The results are complex. Does not wait.

    Args:
        a: Numbers of any dtype.
        s: The length to cut or pad each of the axes to. -1 keeps an axis as it is.
        axes: By default all of them, or the last `len(s)`. One named twice is transformed twice.
        norm: As in `fft`, for the product of the lengths.
        out: An array of the result's shape to hold it. It may be `a`.

    Examples:
        >>> xp.fft.fftn(xp.asarray([[4.0, 2], [1, 0]])).real.tolist()
        [[7.0, 3.0], [5.0, 1.0]]
    """
    return transformed(a, _on_axes("complex", a, s, axes), norm, out, is_inverse=False)


@array_function
def ifftn(
    a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Out = None
) -> Array:
    """The inverse of `fftn`, along several axes, by default all. The results are complex.

    The arguments are those of `fftn`. By default it divides by the product of the lengths. Does not
    wait.

    Examples:
        >>> xp.fft.ifftn(xp.asarray([[8.0, 4], [4, 4]])).real.tolist()
        [[5.0, 1.0], [1.0, 1.0]]
    """
    return transformed(a, _on_axes("complex", a, s, axes), norm, out, is_inverse=True)


@array_function
def rfftn(
    a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Out = None
) -> Array:
    """The transform of real numbers along several axes, by default all.

    It is `fftn` with the same arguments, but keeps only the first `n // 2 + 1` results along the
    last of the axes. Does not wait.

    Examples:
        >>> xp.fft.rfftn(xp.asarray([[1.0, 2, 3, 4], [5, 6, 7, 8]])).shape
        (2, 3)
    """
    return transformed(a, _on_axes("from real", a, s, axes), norm, out, is_inverse=False)


@array_function
def irfftn(
    a: Array, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Out = None
) -> Array:
    """The inverse of `rfftn`: real numbers, along several axes, by default all.

    `s` has the result's lengths, and is needed if the last is odd. The other arguments are those of
    `fftn`. Does not wait.

    Examples:
        >>> xp.fft.irfftn(xp.asarray([[8.0, 0, 0], [0, 0, 0]])).tolist()
        [[1.0, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0]]
    """
    return transformed(a, _on_axes("to real", a, s, axes), norm, out, is_inverse=True)


@array_function
def fft2(
    a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None, out: Out = None
) -> Array:
    """The transform of an image or a stack of them, along the last two axes.

    The results are complex. `s`, `axes`, `norm` and `out` are as for `fftn`. Does not wait.

    Examples:
        >>> xp.fft.fft2(xp.asarray([[4.0, 2], [1, 0]])).real.tolist()
        [[7.0, 3.0], [5.0, 1.0]]
    """
    return fftn(a, s, axes, norm, out)


@array_function
def ifft2(
    a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None, out: Out = None
) -> Array:
    """The inverse of `fft2`, along the last two axes.

    The results are complex. `s`, `axes`, `norm` and `out` are as for `fftn`. Does not wait.

    Examples:
        >>> xp.fft.ifft2(xp.asarray([[8.0, 4], [4, 4]])).real.tolist()
        [[5.0, 1.0], [1.0, 1.0]]
    """
    return ifftn(a, s, axes, norm, out)


@array_function
def rfft2(
    a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None, out: Out = None
) -> Array:
    """The transform of a real image or a stack of them, along the last two axes.

    Of n columns, it keeps the first `n // 2 + 1`. `s`, `axes`, `norm` and `out` are as for `fftn`.
    Does not wait.

    Examples:
        >>> xp.fft.rfft2(xp.asarray([[1.0, 2, 3, 4], [5, 6, 7, 8]])).shape
        (2, 3)
    """
    return rfftn(a, s, axes, norm, out)


@array_function
def irfft2(
    a: Array, s: Lengths = None, axes: Axes = (-2, -1), norm: Norm = None, out: Out = None
) -> Array:
    """The inverse of `rfft2`: a real image or a stack of them, along the last two axes.

    `s` is an image's shape, and is needed if its width is odd. `axes`, `norm` and `out` are as for
    `fftn`. Does not wait.

    Examples:
        >>> xp.fft.irfft2(xp.asarray([[8.0, 0, 0], [0, 0, 0]])).tolist()
        [[1.0, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, 1.0]]
    """
    return irfftn(a, s, axes, norm, out)


@fuse
def fftfreq(
    n: int,
    d: float | Array = 1.0,
    device: DeviceLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The frequency of each result of `fft`, in cycles per unit, for n samples that are d apart.

    Zero and the positive ones come first, and then the negative ones. `dtype`, which NumPy's lacks,
    is a real float, by default the device's widest. Does not wait.

    Examples:
        >>> print(xp.fft.fftfreq(4, d=0.25))
        [ 0.  1. -2. -1.]
    """
    n = _count(n)
    index = arange(n, device=device or device_of([d]))
    return _frequencies(index - n * (index > (n - 1) // 2), n * d, dtype)


@fuse
def rfftfreq(
    n: int,
    d: float | Array = 1.0,
    device: DeviceLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The frequency of each result of `rfft`, in cycles per unit, for n samples that are d apart.

    There are `n // 2 + 1`, from 0 upwards. `dtype`, which NumPy's lacks, is a real float, by
    default the device's widest. Does not wait.

    Examples:
        >>> print(xp.fft.rfftfreq(4, d=0.25))
        [0. 1. 2.]
    """
    n = _count(n)
    return _frequencies(arange(n // 2 + 1, device=device or device_of([d])), n * d, dtype)


@array_function
def fftshift(x: Array, axes: int | Axes = None) -> Array:
    """A copy of a spectrum with frequency 0 in the middle of some axes, by default of all.

    The frequencies then rise along each. Does not wait.

    Examples:
        >>> print(xp.fft.fftshift(xp.asarray([0, 1, -2, -1])))
        [-2 -1  0  1]
    """
    return rolled(x, tuple((axis, x.shape[axis] // 2) for axis in _shifted_axes(x, axes)))


@array_function
def ifftshift(x: Array, axes: int | Axes = None) -> Array:
    """The inverse of `fftshift`: a copy with frequency 0 first on some axes, by default on all.

    The two differ only for odd lengths. Does not wait.

    Examples:
        >>> print(xp.fft.ifftshift(xp.asarray([-1, 0, 1])))
        [ 0  1 -1]
    """
    return rolled(x, tuple((axis, -(x.shape[axis] // 2)) for axis in _shifted_axes(x, axes)))


def __dir__() -> list[str]:
    return __all__


def _on_axis(kind: Kind, n: int | None, axis: int) -> tuple[Request]:
    return ((kind, operator.index(axis), None if n is None else operator.index(n)),)


def _on_axes(kind: Kind, a: Array, s: Lengths, axes: Axes) -> tuple[Request, ...]:
    """The last of the axes is the real one. It comes first, unless the result is real."""
    if axes is None:
        axes = range(a.ndim) if s is None else range(-len(s), 0)
    axes = [axis_index(axis, a.ndim) for axis in axes]
    if s is None:
        s = [a.shape[axis] for axis in axes]
        s = [*s[:-1], None] if kind == "to real" and axes else s
    if len(s) != len(axes):
        raise ValueError(f"s has {len(s)} lengths, but there are {len(axes)} axes")
    if not axes and kind != "complex":
        raise IndexError("a real transform needs at least one axis")
    requests: list[Request] = []
    for number, (axis, n) in enumerate(zip(axes, s, strict=True), 1):
        length = a.shape[axis] if n == -1 else n
        requests += _on_axis(kind if number == len(axes) else "complex", length, axis)
    return tuple(requests if kind == "to real" else reversed(requests))


def _count(n: int) -> int:
    try:
        count = operator.index(n)
    except TypeError:
        raise ValueError(f"n must be an integer, got {n!r}") from None
    if count < 0:
        raise ValueError(f"n must not be negative, got {count}")
    return count


def _frequencies(cycles: Array, duration: float | Array, dtype: DTypeLike | None) -> Array:
    frequencies = cycles * (1.0 / duration)
    if dtype is None:
        return frequencies
    if np.dtype(dtype).kind != "f":
        raise TypeError(f"frequencies are real floats, got dtype {np.dtype(dtype)}")
    return frequencies.astype(dtype)


def _shifted_axes(x: Array, axes: int | Axes) -> list[int]:
    several = range(x.ndim) if axes is None else axes if is_several(axes) else [axes]
    return [axis_index(axis, x.ndim) for axis in cast(Sequence[int], several)]


if not TYPE_CHECKING:  # a type checker would take any name to exist

    def __getattr__(name: str) -> object:
        raise lacking(__name__, name, np.fft)
