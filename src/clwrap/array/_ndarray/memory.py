"""How an array lies in memory, and the other views of that memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partialmethod
from operator import eq, ge, gt, le, lt, ne
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from clwrap._memory.buffer import Buffer
from clwrap.array._core.array import Array, Operand, ShapeLike, array_at
from clwrap.array._core.lacking import explain_lacking
from clwrap.array._core.layout import Shape
from clwrap.array._dispatch.orders import is_f_contiguous
from clwrap.array._dispatch.readers import announce_write
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._dispatch.sharing import buffer_of
from clwrap.array._functions import complex_parts, views
from clwrap.array._functions.putting import set_flat
from clwrap.array._functions.ranges import arange

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_FLAG_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}


@dataclass(frozen=True)
class Flags:
    """Facts about an array's memory. They can be keys too, as in `flags["C_CONTIGUOUS"]`."""

    c_contiguous: bool
    f_contiguous: bool
    writeable: bool

    @property
    def contiguous(self) -> bool:
        """The same as `c_contiguous`."""
        return self.c_contiguous

    def __getitem__(self, key: str) -> bool:
        flags = {**vars(self), "contiguous": self.contiguous}
        return bool(flags[_FLAG_LETTERS.get(key, key.lower())])


class Flat:
    """An array's elements as one sequence, to read and to write."""

    def __init__(self, array: Array) -> None:
        self._array = array

    def __len__(self) -> int:
        return self._array.size

    def __iter__(self) -> Iterator[Array]:
        return iter(flat(self._array))

    def __getitem__(self, key: object) -> Array:
        if type(key) is int and -len(self) <= key < len(self):  # flattening could need a copy
            return self._array[np.unravel_index(key % len(self), self._array.shape)]
        picked = flat(self._array)[key]
        return picked.copy() if picked.ndim else picked

    def __setitem__(self, key: object, values: Any) -> None:
        x = self._array
        if views.ndim(values):
            x.put(arange(x.size, device=x.device)[key], values)
        else:
            set_flat(x, key, values)

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("x.flat is only for indexing, loops and comparisons: use x.ravel()")

    def copy(self) -> Array:
        """The elements as a new vector."""
        return self._array.flatten()

    def _compared(self, compare: Callable[[Any, Any], Any], other: object) -> Any:
        return compare(flat(self._array), flat(other._array) if isinstance(other, Flat) else other)

    __eq__, __ne__ = partialmethod(_compared, eq), partialmethod(_compared, ne)
    __lt__, __le__ = partialmethod(_compared, lt), partialmethod(_compared, le)
    __gt__, __ge__ = partialmethod(_compared, gt), partialmethod(_compared, ge)


explain_lacking(Flags, type(np.empty(0).flags))
explain_lacking(Flat, np.flatiter)


def _reinterpreted(x: Array, dtype: DTypeLike) -> Array:
    """The same bytes as another dtype. If its size differs, the last axis takes that up."""
    own, (storage, offset) = x._layout, x._values
    wanted = own.stream.dtype(dtype)
    shape, steps, size = own.shape, x.strides, wanted.itemsize
    if size != x.itemsize:
        if not shape or (steps[-1] != x.itemsize and shape[-1] > 1 and x.size):
            raise ValueError(f"to view {x._label()} as {wanted}, it needs a contiguous last axis")
        nbytes = shape[-1] * x.itemsize
        if any(each % size for each in (nbytes, offset * x.itemsize, *steps[:-1])):
            raise ValueError(f"the rows of {x._label()} are no whole, aligned elements of {wanted}")
        shape, steps = (*shape[:-1], nbytes // size), (*steps[:-1], size)
    strides = tuple(step // size for step in steps)
    layout = own.stream.layout(wanted, shape, strides, own.access_of_views)
    view = array_at(layout, x._block, (storage, offset * x.itemsize // size))
    return view[()] if own.is_scalar else view


class Memory:
    __slots__ = ()

    def _set_shape(self: Array, shape: ShapeLike) -> None:
        view = views.reshape(self, shape)
        if self._layout.is_scalar or view._values[0] is not self._values[0]:
            raise AttributeError(f"{self._label()} needs a copy for shape {shape}: use reshape")
        announce_write(self, anywhere=True)  # what is pending on it expects the old shape
        self._layout, self._strided = view._layout, None
        if hasattr(self, "_slice"):
            del self._slice

    @property
    def strides(self: Array) -> Shape:
        """The bytes from one element to the next, along each axis. It cannot be set."""
        return tuple(stride * self.itemsize for stride in self._layout.strides)

    @property
    def flags(self: Array) -> Flags:
        """Whether the array is `c_contiguous`, `f_contiguous` and `writeable`.

        Unlike NumPy's, the flags cannot be set, and there are no others.
        """
        layout = self._layout
        return Flags(layout.is_contiguous, is_f_contiguous(layout), layout.access == "array")

    @property
    def buffer(self: Array) -> Buffer:
        """A `Buffer` that shares a contiguous array's memory, for mapping and other libraries.

        Taking it does not wait. That memory then never returns to the pool, and operations on it
        are not fused. A kernel needs no buffer, since it takes the array itself.

        Examples:
            >>> x = xp.asarray([1, 2, 3])
            >>> x.buffer.write(x.device, np.array([4, 5, 6]))
            >>> x
            Array([4, 5, 6], dtype=int64)
        """
        return buffer_of(self)

    @property
    def T(self: Array) -> Array:
        """A view with the axes in reverse order, which transposes a matrix."""
        layout = self._layout
        return self if layout.is_scalar else self._view(layout.shape[::-1], layout.strides[::-1])

    @property
    def mT(self: Array) -> Array:
        """A view with the last two axes swapped, which transposes each matrix of a stack."""
        return views.matrix_transpose(self)

    @property
    def real(self: Array) -> Array:
        """A view of the real parts, or the array itself if it is not complex. It can be set."""
        return complex_parts.real(self)

    @real.setter
    def real(self: Array, values: Operand) -> None:
        complex_parts.real(self)[...] = values

    @property
    def imag(self: Array) -> Array:
        """A view of the imaginary parts, which can be set, or read-only zeros if there are none."""
        parts = complex_parts.imag(self)
        is_own = self.dtype.kind == "c" or not self.ndim
        return parts if is_own else views.broadcast_to(parts, self.shape)

    @imag.setter
    def imag(self: Array, values: Operand) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"{self._label()} has no imaginary parts to set")
        complex_parts.imag(self)[...] = values

    @property
    def flat(self: Array) -> Flat:
        """The elements as one sequence in C's order, to index, assign to or loop over.

        Unlike NumPy's, it cannot be an operand: use `ravel` for that.

        Examples:
            >>> x = xp.asarray([[1, 2], [3, 4]])
            >>> x.flat[1:3] = 0
            >>> x
            Array([[1, 0],
                   [0, 4]], dtype=int64)
        """
        return Flat(self)

    @flat.setter
    def flat(self: Array, values: Any) -> None:
        self.flat[:] = values

    def view(self: Array, dtype: DTypeLike | None = None) -> Array:
        """A view of the same bytes as another dtype, without a conversion. Does not wait.

        If the dtype has another size, the last axis must be contiguous, and its length changes.

        Examples:
            >>> xp.asarray([-1, 1], dtype=xp.int8).view(xp.uint8)
            Array([255,   1], dtype=uint8)
        """
        return _reinterpreted(self, self.dtype if dtype is None or dtype is Array else dtype)
