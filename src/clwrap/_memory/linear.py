"""What buffers and shared virtual memory have in common: elements at offsets and strides."""

from __future__ import annotations

import math
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, SupportsIndex

import numpy as np

from clwrap import types
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._memory.allocation import allocating
from clwrap._memory.base import Memory
from clwrap._memory.host import RawMemory, device_dtype, for_driver
from clwrap._memory.host_data import PYTHON_VALUES, as_array
from clwrap._memory.kernel_argument import Argument
from clwrap._memory.layout import ByteLayout, Index, Shape, ShapeLike, as_shape, shape_of_size
from clwrap._memory.mapped_regions import Bounds
from clwrap._memory.strided import StridedView
from clwrap._memory.transfer import run_blocking
from clwrap._memory.values import Array, DType, by_value, cast, describe
from clwrap._queue.queue import private_queue
from clwrap._queue.state import Step

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

WIDEST_TYPE = 128  # long16: the longest fill pattern, and the strictest alignment


class LinearMemory(Memory):
    __slots__ = ("_offset",)

    _offset: int
    _contiguous = True
    _is_svm = False
    _view: Argument | None = None  # once an ARRAY parameter has taken it

    @cached_property
    def _layout(self) -> ByteLayout:
        """For memory that the C module has made, which is contiguous."""
        return ByteLayout.dense(self._shape, self._dtype.itemsize, self._offset)

    def _start_linear(
        self,
        context: Context,
        handle: Handle,
        layout: ByteLayout,
        dtype: DType,
        base: Self | None = None,
    ) -> None:
        self._layout, self._offset = layout, layout.offset
        self._contiguous = base is None or layout.reach == layout.nbytes
        self._start(context, handle, layout.shape, dtype, base)

    def _with_layout(self, layout: ByteLayout, dtype: DType) -> Self:
        view = type(self).__new__(type(self))
        view._start_linear(self._context, self._open(), layout, dtype, self._owner())
        return view

    def __getitem__(self, index: Index) -> Self:
        """A view of some of the elements, by integers and slices. Nothing is copied."""
        return self._with_layout(self._layout.selected(index), self._dtype)

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes as another dtype. As in NumPy, the last axis changes its length."""
        element = device_dtype(dtype)
        layout = self._layout.reinterpreted(element.base.itemsize, element.shape)
        return self._with_layout(layout, element.base)

    def reshape(self, shape: ShapeLike, *lengths: SupportsIndex) -> Self:
        """A view of contiguous memory in another shape: `reshape(4, 3)` or `reshape((4, 3))`.

        As in NumPy, one length may be -1.
        """
        if not self._contiguous:
            raise ValueError(f"{self!r} is not contiguous: copy_to a new one, and reshape that")
        new_shape = shape_of_size((shape, *lengths) if lengths else shape, self.size)
        layout = ByteLayout.dense(new_shape, self._dtype.itemsize, self._offset)
        return self._with_layout(layout, self._dtype)

    def _bytes(self, start: int, end: int) -> Self:
        """A view of the allocation, by offsets from its start."""
        return self._with_layout(ByteLayout.dense((end - start,), 1, start), np.dtype(np.uint8))

    def _bounds(self) -> Bounds:
        return ((self._layout.offset, self._layout.offset + self._layout.reach),)

    def _array_at(self, pointer: Any, owner: object) -> Array:
        """An array over this view's elements, the first of which is at `pointer`."""
        block = RawMemory(int(ffi.cast("uintptr_t", pointer)), self._layout.reach, owner)
        return block.array(self._shape, self._dtype, self._layout.strides)

    def _within(self, cover: Self, array: Array) -> Array:
        offset = self._layout.offset - cover._layout.offset
        return np.ndarray(self._shape, self._dtype, array, offset, self._layout.strides)

    def _kind(self) -> object:
        if not self._contiguous:
            raise ValueError(
                f"{self!r} is not contiguous, so it cannot be a kernel's argument: "
                "pass the whole buffer and an offset, or copy_to a new one"
            )
        fits_constant = self._nbytes <= self._context._max_constant
        grouping = grouping_of(self._shape)
        return pointer_kind(self._context, self._dtype, grouping, self._alignment(), fits_constant)

    def _as_view(self, written: bool) -> StridedView:
        """For an `ARRAY` parameter."""
        self._open()
        if self._mapped:
            self._check_unmapped(written)
        guard = None if self._guard is None or self._guard.is_lifted else self._guard
        return StridedView(self, self._layout, self._dtype, self.mode != "r", guard)

    @property
    def _view_argument(self) -> Argument | None:
        """What the C module gives an `ARRAY` parameter. None leaves the launch to Python."""
        if self._view is None and self._handle is not None and not self._mapped:
            view = self._as_view(False)
            self._view = view.argument() if view.guard is None else None
        if self._handle is None:  # closed, perhaps just now by another thread
            self._view = None
        return self._view

    def _close(self, wait: bool) -> None:
        super()._close(wait)
        if self._view is not None:
            self._view = None

    def _alignment(self) -> int:
        """The alignment of the first element, as far as it is known."""
        return WIDEST_TYPE

    def _check_aligned(self, alignment: int) -> None:
        if self._alignment() < min(alignment, WIDEST_TYPE):
            raise ValueError(
                f"the address must be a multiple of {alignment}, but {self!r} is aligned to "
                f"{self._alignment()}. Use Buffer.from_array, or wrap pinned_empty"
            )

    def _fill_steps(self, pattern: Array) -> tuple[list[Step], object]:
        data = pattern.tobytes()
        if data == data[:1] * len(data):
            data = data[:1]
        if not self._contiguous:
            dense = self._temporary()
            steps, keep = dense._fill_steps(pattern)
            return steps + dense._copy_steps(self), keep
        start, nbytes = self._layout.offset, self._nbytes
        fits_pattern = WIDEST_TYPE % len(data) == 0 and start % len(data) == 0
        would_fault = start + nbytes >= 2**31 and self._context._quirks.fill_faults_past_2_gib
        if fits_pattern and not would_fault:
            return [self._fill_step(data, start, nbytes)], None
        # The driver cannot do this fill: write some of it, and keep doubling that.
        seed = data * min(nbytes // len(data), math.ceil(65536 / len(data)))
        done, pointer = len(seed), ffi.from_buffer(seed)
        steps = list(self._bytes(start, start + done)._transfer_steps(pointer, True, False))
        while done < nbytes:
            count = min(done, nbytes - done)
            target = self._bytes(start + done, start + done + count)
            steps += self._bytes(start, start + count)._copy_steps(target)
            done += count
        return steps, seed

    def _fill_at_once(self, pattern: Array) -> None:
        """Fill new memory, and wait, so that it is ready for any queue."""
        if not self._nbytes:
            return
        queue = private_queue(self._context)
        steps, _host_memory = self._fill_steps(pattern)
        with allocating(self._context, self._nbytes):
            try:
                run_blocking(queue, steps)
            finally:  # these steps do not block, and may be reading `_host_memory`
                self._api.clFinish(queue)

    def _overlaps(self, other: LinearMemory) -> bool:
        ((start, end),), ((other_start, other_end),) = self._bounds(), other._bounds()
        return self._ptr == other._ptr and max(start, other_start) < min(end, other_end)

    def _temporary(self) -> Self:
        """New contiguous memory of the same shape and dtype."""
        raise NotImplementedError

    def _fill_step(self, pattern: bytes, offset: int, nbytes: int) -> Step:
        raise NotImplementedError

    def _identity(self) -> object:
        layout = self._layout
        return self._ptr, layout.offset, self._nbytes, None if self._contiguous else layout

    def _describe(self) -> str:
        name = types._metadata(self._dtype).get("name") or describe(self._dtype)
        place = "" if self._base is None else f", a view at byte {self._layout.offset}"
        return f"{self._shape} of {name}{place}"


class Grouping(IntEnum):
    """What a shape says about the vectors that it can hold. The C module has these numbers."""

    NEITHER = 0
    FOURS = 1
    THREES = 2


def grouping_of(shape: Shape) -> Grouping:
    if len(shape) > 1 and shape[-1] == 3:
        return Grouping.THREES
    return Grouping.NEITHER if math.prod(shape) % 4 else Grouping.FOURS


def pointer_kind(
    context: Context, dtype: DType, grouping: Grouping, alignment: int, fits_constant: bool
) -> object:
    """A token for all that a pointer parameter checks."""
    return context._token((dtype, grouping, alignment, fits_constant))


def dense_layout(shape: ShapeLike, dtype: DTypeLike) -> tuple[ByteLayout, DType]:
    """The layout of new memory, and its dtype. A vector type's lanes become the last axis."""
    element = device_dtype(dtype)
    return ByteLayout.dense(as_shape(shape) + element.shape, element.base.itemsize), element.base


def initial_array(data: Any, dtype: DTypeLike | None) -> Array:
    """The logical values of `data` as a contiguous array, cast to `dtype` if there is one."""
    if dtype is None:
        array = as_array(data)
        return for_driver(np.asarray(array, device_dtype(array.dtype), order="C"))
    element = device_dtype(dtype)
    if isinstance(data, PYTHON_VALUES):
        array = by_value(data, element.base)
    else:
        array = _cast(data, element.base)
    lanes: Shape = array.shape[max(array.ndim - element.ndim, 0) :]
    if types._lanes(element) == 3 and lanes == (3,):
        return np.pad(np.ascontiguousarray(array), [(0, 0)] * (array.ndim - 1) + [(0, 1)])
    if lanes != element.shape:
        raise ValueError(f"data of shape {array.shape} does not end in the type's {element.shape}")
    return for_driver(array)


def _cast(data: Any, dtype: DType) -> Array:
    array = as_array(data)
    device_dtype(array.dtype)
    if dtype.names is None and array.dtype.names is None:
        return cast(array, dtype, source=data, wraps=False)
    if array.dtype == dtype or set(array.dtype.names or ()) != set(dtype.names or ()):
        return by_value(array, dtype)
    records = np.zeros(array.shape, dtype)  # NumPy would match the fields by position
    for name in dtype.names or ():
        records[name] = _cast(array[name], dtype[name].base)
    return records
