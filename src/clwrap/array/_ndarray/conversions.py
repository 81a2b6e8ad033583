"""An array as NumPy's, as Python's numbers and as text. These wait for the queue."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._dispatch.downloads import read, read_into
from clwrap.array._dispatch.orders import Order, means_fortran
from clwrap.array._functions.creation import asarray
from clwrap.array._ndarray.printing import show

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _number(x: Array) -> Any:
    if x._layout.shape:
        raise TypeError(f"only a 0-d array is a number, got shape {x.shape}")
    return read(x).item()


class Conversions:
    __slots__ = ()

    def read(self: Array, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Copy the elements into a new NumPy array. This waits for the queue.

        `out` is a NumPy array of the same shape and dtype, to fill and return instead.

        Examples:
            >>> xp.asarray([1, 2, 3]).read()
            array([1, 2, 3])
        """
        return read(self) if out is None else read_into(self, out)

    def get(self: Array, *, order: Order = "C", out: NDArray[Any] | None = None) -> NDArray[Any]:
        """`read`, as CuPy and PyOpenCL call it: a NumPy copy. This waits for the queue.

        `order="F"` gives Fortran's order, and `out` is a NumPy array to fill and return instead.

        Examples:
            >>> xp.asarray([1, 2, 3]).get()
            array([1, 2, 3])
        """
        return read(self.T).T if means_fortran(order, self) and out is None else self.read(out)

    def to_numpy(self: Array) -> NDArray[Any]:
        """`read`, as xarray calls it: a NumPy copy. This waits for the queue.

        Examples:
            >>> xp.asarray([1, 2, 3]).to_numpy()
            array([1, 2, 3])
        """
        return read(self)

    def tobytes(self: Array, order: Order = "C") -> bytes:
        """The elements as `bytes`, in C's order or with `"F"` in Fortran's.

        This waits for the queue.

        Examples:
            >>> xp.asarray([72, 105], dtype=xp.uint8).tobytes()
            b'Hi'
        """
        return read(self.T if means_fortran(order, self) else self).tobytes()

    def item(self: Array, *index: Any) -> Any:
        """One element as a Python number. This waits for the queue.

        Pass a flat index, or an index for each axis, or nothing if there is only one element.

        Examples:
            >>> x = xp.asarray([[1, 2], [3, 4]])
            >>> x.item(3), x.item(0, 1)
            (4, 2)
        """
        if len(index) == 1 and not isinstance(index[0], tuple):
            return self.flat[operator.index(index[0])].item()
        x = self[index[0] if len(index) == 1 else index] if index else self
        if x.size != 1:
            raise ValueError(f"item needs an array of one element, got shape {x.shape}")
        return read(x).item()

    def tolist(self: Array) -> Any:
        """The elements as nested lists of Python numbers, or for a 0-d array as one number.

        This waits for the queue.

        Examples:
            >>> xp.asarray([[1, 2], [3, 4]]).tolist()
            [[1, 2], [3, 4]]
        """
        return read(self).tolist()

    def __bool__(self: Array, /) -> bool:
        """Whether the only element is not 0. This waits for the queue."""
        if self.size != 1:
            raise ValueError(
                f"an array of shape {self.shape} is neither true nor false: use xp.any or xp.all"
            )
        return bool(read(self).item())

    def __int__(self: Array, /) -> int:
        """A 0-d array as Python's integer. This waits for the queue."""
        return int(_number(self))

    def __float__(self: Array, /) -> float:
        """A 0-d array as Python's float. This waits for the queue."""
        return float(_number(self))

    def __complex__(self: Array, /) -> complex:
        """A 0-d array as Python's complex number. This waits for the queue."""
        return complex(_number(self))

    def __index__(self: Array, /) -> int:
        """A 0-d integer array, wherever Python takes an index. This waits for the queue."""
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array can be an index, got {self.dtype}")
        return operator.index(_number(self))

    def __round__(self: Array, ndigits: int | None = None, /) -> Any:
        if ndigits is None:
            return round(_number(self))
        rounded = np.round(self.dtype.type(_number(self)), ndigits)
        return asarray(rounded, device=self.device)[()]

    def __trunc__(self: Array, /) -> int:
        return int(_number(self))

    def __floor__(self: Array, /) -> int:
        number: float = _number(self)
        return math.floor(number)

    def __ceil__(self: Array, /) -> int:
        number: float = _number(self)
        return math.ceil(number)

    def __hash__(self: Array, /) -> int:
        if not self._layout.is_scalar:
            raise TypeError(f"{self._label()} is unhashable, since it can change")
        return hash(_number(self))

    def __repr__(self: Array) -> str:
        """The elements, or the ends of a large array, and the dtype. This waits for the queue."""
        return show(self, in_full=True)

    def __str__(self: Array) -> str:
        """The elements, or the ends of a large array. This waits for the queue."""
        return show(self, in_full=False)

    def __format__(self: Array, specification: str) -> str:
        return format(_number(self), specification) if specification else str(self)
