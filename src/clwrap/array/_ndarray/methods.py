"""The methods that are functions too, with the array as their first argument."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._core.array import Array, Operand, Out, ShapeLike
from clwrap.array._core.devices import DeviceLike
from clwrap.array._dispatch.function import conversion
from clwrap.array._dispatch.orders import Order, is_ordered, means_fortran
from clwrap.array._dispatch.promotion import Casting, check_casting
from clwrap.array._functions import (
    choosing,
    cumulative,
    data_types,
    elementwise,
    extremes,
    joining,
    linear_algebra,
    matrices,
    moments,
    numerics,
    putting,
    reductions,
    selection,
    sorting,
    views,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Methods:
    __slots__ = ()

    all, any, max, min = reductions.all, reductions.any, reductions.max, reductions.min
    sum, prod = reductions.sum, reductions.prod
    argmax, argmin = extremes.argmax, extremes.argmin
    cumsum, cumprod = cumulative.cumsum, cumulative.cumprod
    mean, std, var = moments.mean, moments.std, moments.var
    argpartition, argsort = sorting.argpartition, sorting.argsort
    searchsorted = sorting.searchsorted
    diagonal, ravel, squeeze, swapaxes = views.diagonal, views.ravel, views.squeeze, views.swapaxes
    nonzero, take, put, repeat = selection.nonzero, selection.take, putting.put, joining.repeat
    clip, round = choosing.clip, numerics.round
    dot, trace = linear_algebra.dot, matrices.trace

    def to_device(self: Array, device: DeviceLike, /, *, stream: None = None) -> Array:
        """A copy on another queue, or this array if it is on that queue."""
        if stream is not None:
            raise ValueError("stream must be None: the device is a queue already")
        return data_types.astype(self, self.dtype, copy=False, device=device)

    def astype(
        self: Array,
        dtype: DTypeLike,
        order: Order = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """As `xp.astype`. `casting` is a rule that the cast must keep."""
        if casting != "unsafe":
            check_casting(self.dtype, np.dtype(dtype), casting, "the array")
        if order != "K" and means_fortran(order, self):
            return self.T.astype(dtype, "C", copy=copy).T
        return data_types.astype(self, dtype, copy=copy or not is_ordered(self, order))

    def copy(self: Array, order: Order = "C") -> Array:
        """A contiguous copy."""
        if order != "C" and means_fortran(order, self):
            return self.T.copy().T
        return conversion(self.dtype).run(self)

    def flatten(self: Array, order: Order = "C") -> Array:
        """As `xp.ravel`, but always a copy."""
        line = views.ravel(self, order)
        return line.copy() if views.shares_memory(line, self) else line

    def reshape(
        self: Array, shape: ShapeLike, /, *more: int, order: Order = "C", copy: bool | None = None
    ) -> Array:
        """As `xp.reshape`. The lengths can also be separate arguments."""
        return views.reshape(self, (shape, *more) if more else shape, order, copy=copy)  # type: ignore[arg-type]

    def transpose(self: Array, *axes: int | Iterable[int] | None) -> Array:
        """As `xp.transpose`. The axes can also be separate arguments."""
        order: Any = axes[0] if len(axes) == 1 else axes or None
        return views.transpose(self, order)

    def compress(self: Array, condition: Array, axis: int | None = None, out: Out = None) -> Array:
        """As `xp.compress`."""
        return selection.compress(condition, self, axis, out)

    def conj(self: Array) -> Array:
        """The complex conjugate. That of a real array is the array itself."""
        return elementwise.conj(self) if self.dtype.kind == "c" else self

    conjugate = conj

    def fill(self: Array, value: Operand) -> None:
        """Set every element to one value."""
        if views.ndim(value):
            raise ValueError(f"fill takes one value, got shape {views.shape(value)}")
        self[...] = value

    def sort(self: Array, axis: int = -1, *options: Any, **keywords: Any) -> None:
        """As `xp.sort`, in place."""
        self[...] = sorting.sort(self, operator.index(axis), *options, **keywords)

    def partition(self: Array, kth: Any, axis: int = -1, *options: Any, **keywords: Any) -> None:
        """As `xp.partition`, in place."""
        self[...] = sorting.partition(self, kth, operator.index(axis), *options, **keywords)
