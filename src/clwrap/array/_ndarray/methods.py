"""The methods that are shorthands for functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clwrap._memory.buffer import Buffer
from clwrap.array._core.array import Array, Axes, ShapeLike
from clwrap.array._core.devices import DeviceLike
from clwrap.array._dispatch.function import conversion
from clwrap.array._dispatch.sharing import buffer_of
from clwrap.array._functions import data_types, moments, reductions, views

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Methods:
    __slots__ = ()

    @property
    def T(self: Array) -> Array:
        """A view with the axes in reverse order."""
        layout = self._layout
        return self if layout.is_scalar else self._view(layout.shape[::-1], layout.strides[::-1])

    @property
    def mT(self: Array) -> Array:
        """A view with the last two axes swapped."""
        return views.matrix_transpose(self)

    @property
    def buffer(self: Array) -> Buffer:
        """A `Buffer` of a contiguous array's memory. That memory never returns to the pool."""
        return buffer_of(self)

    def to_device(self: Array, device: DeviceLike, /, *, stream: None = None) -> Array:
        """A copy on another queue, or this array if it is on that queue."""
        if stream is not None:
            raise ValueError("stream must be None: the device is a queue already")
        return data_types.astype(self, self.dtype, copy=False, device=device)

    def astype(self: Array, dtype: DTypeLike, /, *, copy: bool = True) -> Array:
        """As `xp.astype`."""
        return data_types.astype(self, dtype, copy=copy)

    def copy(self: Array) -> Array:
        """A contiguous copy."""
        return conversion(self.dtype).run(self)

    def reshape(self: Array, shape: ShapeLike, /, *more: int) -> Array:
        """As `xp.reshape`. The lengths can also be separate arguments."""
        return views.reshape(self, (shape, *more) if more else shape)  # type: ignore[arg-type]

    def sum(
        self: Array, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Array:
        """As `xp.sum`."""
        return reductions.sum(self, axis=axis, dtype=dtype, keepdims=keepdims)

    def mean(self: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.mean`."""
        return moments.mean(self, axis=axis, keepdims=keepdims)

    def min(self: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.min`."""
        return reductions.min(self, axis=axis, keepdims=keepdims)

    def max(self: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.max`."""
        return reductions.max(self, axis=axis, keepdims=keepdims)

    def any(self: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.any`."""
        return reductions.any(self, axis=axis, keepdims=keepdims)

    def all(self: Array, axis: Axes = None, *, keepdims: bool = False) -> Array:
        """As `xp.all`."""
        return reductions.all(self, axis=axis, keepdims=keepdims)
