"""NumPy's `order=`. A new array is in C's order, unless Fortran's is asked for."""

from __future__ import annotations

from typing import Literal

from clwrap.array._core.array import Array
from clwrap.array._core.layout import Layout
from clwrap.array._dispatch.function import conversion

Order = Literal["C", "F", "A", "K", None]


def is_f_contiguous(layout: Layout) -> bool:
    return layout.stream.layout(
        layout.dtype, layout.shape[::-1], layout.strides[::-1]
    ).is_contiguous


def means_fortran(order: Order, like: Array | None = None) -> bool:
    """`"A"` means Fortran's order if that is the only one that `like` is contiguous in."""
    if order not in ("C", "F", "A", "K", "c", "f", None):
        raise ValueError(f'order must be "C", "F", "A" or "K", got {order!r}')
    if order == "A" and like is not None:
        return is_f_contiguous(like._layout) and not like._layout.is_contiguous
    return order in ("F", "f")


def is_ordered(x: Array, order: Order) -> bool:
    """Whether x is in C's order, if that is asked for."""
    return order not in ("C", "c") or x._layout.is_contiguous


def in_order(x: Array, order: Order) -> Array:
    """The array itself, or a copy if `order` is "C" or "F" and x is not contiguous in it."""
    if means_fortran(order) and not is_f_contiguous(x._layout):
        return conversion(x.dtype).run(x.T).T
    return x if is_ordered(x, order) else conversion(x.dtype).run(x)
