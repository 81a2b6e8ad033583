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
        """A copy on another queue or `Device`, or this array if it is there already.

        Within a context this does not wait. To another one, it goes through the host, and waits for
        the queue. `stream` is the standard's, and must be None.

        Examples:
            >>> x = xp.asarray([1, 2, 3])
            >>> queue = cl.CommandQueue(x.device.context)
            >>> x.to_device(queue).device is queue
            True
        """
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
        """A copy in another dtype, or with `copy=False` this array if nothing would change.

        `casting` is a rule that the cast must keep. Does not wait. Unlike in NumPy, the order `"K"`
        gives a copy in C's order, and a cast of complex numbers to real ones raises: use `real`.

        Examples:
            >>> xp.asarray([1, 2, 3]).astype(xp.float32)
            Array([1., 2., 3.], dtype=float32)
        """
        if casting != "unsafe":
            check_casting(self.dtype, np.dtype(dtype), casting, "the array")
        if order != "K" and means_fortran(order, self):
            return self.T.astype(dtype, "C", copy=copy).T
        return data_types.astype(self, dtype, copy=copy or not is_ordered(self, order))

    def copy(self: Array, order: Order = "C") -> Array:
        """A contiguous copy, in C's order or with `"F"` in Fortran's. Does not wait.

        Examples:
            >>> x = xp.asarray([1, 2, 3])
            >>> xp.shares_memory(x, x.copy())
            False
        """
        if order != "C" and means_fortran(order, self):
            return self.T.copy().T
        return conversion(self.dtype).run(self)

    def flatten(self: Array, order: Order = "C") -> Array:
        """The elements as a new vector, row by row or with `"F"` column by column.

        Unlike `ravel`, it always copies. Does not wait.

        Examples:
            >>> xp.asarray([[1, 2], [3, 4]]).flatten()
            Array([1, 2, 3, 4], dtype=int64)
        """
        line = views.ravel(self, order)
        return line.copy() if views.shares_memory(line, self) else line

    def reshape(
        self: Array, shape: ShapeLike, /, *more: int, order: Order = "C", copy: bool | None = None
    ) -> Array:
        """The same elements in another shape: a view if the strides allow, and else a copy.

        The lengths are a tuple or separate arguments, and one can be -1, for whatever is left.
        `order` and `copy` are as for `xp.reshape`. Does not wait.

        Examples:
            >>> xp.arange(6).reshape(2, -1)
            Array([[0, 1, 2],
                   [3, 4, 5]], dtype=int64)
        """
        return views.reshape(self, (shape, *more) if more else shape, order, copy=copy)  # type: ignore[arg-type]

    def transpose(self: Array, *axes: int | Iterable[int] | None) -> Array:
        """A view with the axes in another order, by default in reverse. Does not wait.

        The axes are a tuple or separate arguments.

        Examples:
            >>> xp.empty((2, 3, 4)).transpose(1, 0, 2).shape
            (3, 2, 4)
        """
        order: Any = axes[0] if len(axes) == 1 else axes or None
        return views.transpose(self, order)

    def compress(self: Array, condition: Array, axis: int | None = None, out: Out = None) -> Array:
        """A new array of the positions on an axis at which a vector is true, as by `xp.compress`.

        Without an axis, the array is flattened first. This waits for the queue.

        Examples:
            >>> xp.asarray([1, 2, 3]).compress([True, False, True])
            Array([1, 3], dtype=int64)
        """
        return selection.compress(condition, self, axis, out)

    def conj(self: Array) -> Array:
        """A copy with the imaginary parts negated, or the array itself if it is not complex.

        `conjugate` is the same method. Does not wait.

        Examples:
            >>> xp.asarray([1 + 2j], dtype=xp.complex64).conj()
            Array([1.-2.j], dtype=complex64)
        """
        return elementwise.conj(self) if self.dtype.kind == "c" else self

    conjugate = conj

    def fill(self: Array, value: Operand) -> None:
        """Set every element to one value, which is a number or a 0-d array. Does not wait.

        Examples:
            >>> x = xp.asarray([1, 2, 3])
            >>> x.fill(7)
            >>> x
            Array([7, 7, 7], dtype=int64)
        """
        if views.ndim(value):
            raise ValueError(f"fill takes one value, got shape {views.shape(value)}")
        self[...] = value

    def sort(self: Array, axis: int = -1, *options: Any, **keywords: Any) -> None:
        """Sort this array in place along an axis, with the options of `xp.sort`.

        It is always stable, and needs memory for a sorted copy. Does not wait.

        Examples:
            >>> x = xp.asarray([3, 1, 2])
            >>> x.sort()
            >>> x
            Array([1, 2, 3], dtype=int64)
        """
        self[...] = sorting.sort(self, operator.index(axis), *options, **keywords)

    def partition(self: Array, kth: Any, axis: int = -1, *options: Any, **keywords: Any) -> None:
        """In place, put at position `kth` of an axis the element that sorting would put there.

        No greater one comes before it, and no lesser one after. Unlike NumPy's, it sorts the whole
        axis. Does not wait.

        Examples:
            >>> x = xp.asarray([3, 1, 2])
            >>> x.partition(1)
            >>> x
            Array([1, 2, 3], dtype=int64)
        """
        self[...] = sorting.partition(self, kth, operator.index(axis), *options, **keywords)
