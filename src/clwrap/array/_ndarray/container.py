"""An array as a sequence of its rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from clwrap.array._core.array import Array, Operand, ShapeLike
from clwrap.array._dispatch import indexing
from clwrap.array._dispatch.orders import Order
from clwrap.array._functions import creation, elementwise, reductions

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Container:
    __slots__ = ()

    def __init__(
        self: Array, shape: ShapeLike, dtype: DTypeLike | None = None, *, order: Order = "C"
    ) -> None:
        x = creation.empty(shape, dtype, order)
        self._layout, self._block, self._values = x._layout, x._block, x._values

    __getitem__ = indexing.get_items
    __setitem__ = indexing.set_items

    def __len__(self: Array) -> int:
        if not self._layout.shape:
            raise TypeError("a 0-d array has no length")
        return self._layout.shape[0]

    def __iter__(self: Array) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self: Array, value: Operand) -> bool:
        """Whether any element equals a value. This waits for the queue."""
        return bool(reductions.any(elementwise.equal(self, value)))
