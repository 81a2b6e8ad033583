"""Derivatives and integrals of samples."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, Axes, Operand
from clwrap.array._core.dtypes import FLOAT64, is_number
from clwrap.array._core.shapes import axis_index, axis_indices, replaced
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.differences import difference
from clwrap.array._dispatch.function import converted
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.promotion import check_keeps_imaginary_part
from clwrap.array._dispatch.reshaping import part
from clwrap.array._functions import reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.creation import asarray, empty_like
from clwrap.array._functions.joining import diff
from clwrap.array._functions.views import reshape

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["gradient", "trapezoid"]


def _inexact(x: Array) -> Array:
    """Integers as floats, since their differences could wrap around."""
    return converted(x, x._layout.stream.narrowed(FLOAT64)) if x.dtype.kind in "iu" else x


def _along(vector: Array, axis: int, ndim: int) -> Array:
    return reshape(vector, replaced((1,) * ndim, axis, vector.size))


@array_function
def gradient(
    f: Array, *varargs: Array | ArrayLike, axis: Axes = None, edge_order: int = 1
) -> Array | tuple[Array, ...]:
    """The derivative of some samples along each axis, by central differences.

    Each has the shape of f, and several come as a tuple. Integers give the device's widest float.
    Does not wait.

    Args:
        f: The samples.
        *varargs: One spacing for all axes, by default 1. Or for each axis a spacing, or a vector of
            its coordinates, which may be on the host.
        axis: One axis or a tuple of them, by default all.
        edge_order: 1 or 2, the order of the one-sided differences at the two ends.

    Examples:
        >>> print(xp.gradient(xp.asarray([0.0, 1, 4, 9])))
        [1. 2. 4. 5.]
    """
    axes = axis_indices(axis, f.ndim)
    spacings = [x if is_number(x) else asarray(x, device=f.device) for x in varargs or [1]]
    if len(spacings) == 1 and not getattr(spacings[0], "ndim", 0):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient takes one spacing, or one for each of {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, got {edge_order!r}")
    results = [_derivative(f, *each, edge_order) for each in zip(axes, spacings, strict=True)]
    return results[0] if len(results) == 1 else tuple(results)


@fuse
def _derivative(f: Array, axis: int, spacing: Operand, edge_order: int) -> Array:
    count = f.shape[axis]
    if count <= edge_order:
        raise ValueError(f"axis {axis} of shape {f.shape} needs {edge_order + 1} elements or more")
    gaps = None
    if isinstance(spacing, Array) and spacing.ndim:
        if spacing.shape != (count,):
            raise ValueError(f"axis {axis} needs {count} coordinates, got shape {spacing.shape}")
        gaps = _along(difference(spacing[1:], spacing[:-1]), axis, f.ndim)
    elif isinstance(spacing, Array):
        spacing = _inexact(spacing)

    # These are for `length` points at once, of which `start` is the first.
    def value(start: int, length: int) -> Array:
        return part(f, axis, start, start + length)

    def gap(start: int, length: int) -> Operand:
        return spacing if gaps is None else part(gaps, axis, start, start + length)

    def slope(start: int, length: int) -> Array:
        return difference(value(start + 1, length), value(start, length)) / gap(start, length)

    def bend(start: int, length: int) -> Array:
        """Half the second derivative of the parabola through three points."""
        width = gap(start, length) + gap(start + 1, length)
        return (slope(start + 1, length) - slope(start, length)) / width

    first, last, inner = slope(0, 1), slope(count - 2, 1), count - 2
    if edge_order == 2:
        first = first - bend(0, 1) * gap(0, 1)
        last = last + bend(count - 3, 1) * gap(count - 2, 1)
    middle = difference(value(2, inner), value(0, inner)) / (gap(0, inner) + gap(1, inner))
    if gaps is not None:
        # With even gaps a point plays no part in its own derivative, not even if it is NaN.
        is_even = reductions.all(gaps == gap(0, 1))
        middle = where(is_even, middle, slope(0, inner) + bend(0, inner) * gap(0, inner))
    result = empty_like(f, dtype=_inexact(f).dtype)
    check_keeps_imaginary_part(middle.dtype, result.dtype)
    for start, piece in ((0, first), (1, middle), (count - 1, last)):
        assign(part(result, axis, start, start + piece.shape[axis]), piece)
    return result


@array_function
@fuse
def trapezoid(y: Array, x: Array | None = None, dx: Operand = 1.0, axis: int = -1) -> Array:
    """The integral of the samples y along an axis, by the trapezoidal rule.

    x has their coordinates, as a vector or in y's shape. Without it they are `dx` apart. The result
    lacks the axis. Does not wait.

    Examples:
        >>> print(xp.trapezoid(xp.asarray([0.0, 1, 4]), dx=2))
        6.0
    """
    index = axis_index(axis, y.ndim)
    if x is not None:
        dx = _along(diff(x), index, y.ndim) if x.ndim == 1 else diff(x, axis=axis)
    count = y.shape[index]
    heights = part(y, index, min(count, 1), count) + part(y, index, 0, max(count - 1, 0))
    return reductions.sum(heights * dx / 2.0, axis=axis)
