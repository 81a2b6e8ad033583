"""How a region of an image is transferred, copied, filled and mapped."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from clwrap._cdef.binding import ffi
from clwrap._driver.handle import Handle
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.host import RawMemory, check_shape
from clwrap._memory.image_backing import Backing
from clwrap._memory.image_format import (
    NORMALIZED,
    ImageFormat,
    fill_color,
)
from clwrap._memory.layout import ByteLayout, Selection, Shape
from clwrap._memory.mapped_regions import Bounds
from clwrap._memory.mapping import MapPlan, unmap_step
from clwrap._memory.svm import SVM
from clwrap._memory.values import Array, by_value
from clwrap._queue.state import Step
from clwrap.enums import ImageKind
from clwrap.errors import UnsupportedError


class ImageCommands(Memory):
    _kind: ImageKind
    _format: ImageFormat
    _region: tuple[Selection, ...]  # of the whole image, in NumPy's order
    _backing: Backing | None = None  # a view's is its owner's
    _channel_axis: Shape  # the end of `shape`: empty, or the channels that the host sees

    def _origin_and_region(self) -> tuple[list[int], list[int]]:
        missing = 3 - len(self._region)
        origin = [axis.start for axis in reversed(self._region)]
        return origin + [0] * missing, [axis.length for axis in reversed(self._region)] + [
            1
        ] * missing

    def _bounds(self) -> Bounds:
        """An image over a buffer shares that buffer's mappings, which count bytes."""
        in_buffer = self._as_buffer()
        return self._pixel_bounds() if in_buffer is None else in_buffer._bounds()

    def _pixel_bounds(self) -> Bounds:
        return tuple((axis.start, axis.start + axis.length) for axis in self._region)

    def _device_shape(self) -> Shape:
        return (*self._shape[:-1], self._format.channels) if self._padded else self._shape

    def _pad(self, array: Array) -> Array:
        channels = self._channel_axis[0]
        pixels = array.reshape(-1, channels)
        padded = np.zeros((len(pixels), 4), self._dtype)
        padded[:, :channels] = pixels
        is_normalized = self._format.channel_type in NORMALIZED
        padded[:, 3] = np.iinfo(self._dtype).max if is_normalized else 1
        return padded

    def _transfer_steps(self, host: Any, upload: bool, blocking: bool) -> Sequence[Step]:
        if self._context._quirks.transfers_miss_1d_images and (buffer := self._as_buffer()):
            return buffer._transfer_steps(host, upload, blocking)
        function = self._api.clEnqueueWriteImage if upload else self._api.clEnqueueReadImage
        arguments = (self._open(), blocking, *self._origin_and_region(), 0, 0, host)
        return [(function, arguments)] if self._nbytes else []

    def _as_buffer(self) -> Buffer | None:
        """These pixels in the buffer that holds them, if one does.

        Copies and fills go to that buffer. OpenCL forbids a copy between the image and its own
        buffer, and some drivers crash on any other.
        """
        backing = self._owner()._backing
        return backing and backing.as_buffer(self._context, self._dtype)[self._index()]

    def _lies_in_a_buffer(self) -> bool:
        return self._kind == ImageKind.IMAGE_1D_BUFFER or self._owner()._backing is not None

    def _check_stored_shape(self, shape: Shape) -> None:
        if self._padded and self.size and math.prod(shape) == self.size:
            raise ValueError(
                f"the device stores {self!r} with four channels, so a copy needs shape "
                f"{self._device_shape()}, got {shape}"
            )
        check_shape(shape, self._device_shape(), self)

    def _copy_steps(self, target: Memory) -> list[Step]:
        if isinstance(target, ImageCommands):
            return self._copy_steps_to_image(target)
        buffer = target._as_buffer() if isinstance(target, SVM) else target
        assert isinstance(buffer, Buffer)
        self._check_stored_shape(buffer.shape)
        if (ours := self._as_buffer()) is not None:
            return ours._copy_steps(buffer)
        if not self._can_copy_directly(buffer):
            dense = buffer._temporary()
            return self._copy_steps(dense) + dense._copy_steps(buffer)
        if layers := self._single_layers(buffer):
            return [
                step
                for layer, single, row in layers
                for step in layer._copy_steps(single) + single._copy_steps(row)
            ]
        arguments = (
            self._open(),
            buffer._open(),
            *self._origin_and_region(),
            buffer._layout.offset,
        )
        return [(self._api.clEnqueueCopyImageToBuffer, arguments)]

    def _copy_steps_to_image(self, target: ImageCommands) -> list[Step]:
        if target._format != self._format:
            raise ValueError(f"cannot copy {self!r} to {target!r}: their formats differ")
        self._check_stored_shape(target._device_shape())
        origin, region = self._origin_and_region()
        target_origin, target_region = target._origin_and_region()
        is_alike = self._kind == target._kind and region == target_region
        in_buffers = self._lies_in_a_buffer() or target._lies_in_a_buffer()
        if not is_alike or self._ptr == target._ptr or in_buffers:
            between = Buffer(self._context, self._device_shape(), self._dtype)
            return self._copy_steps(between) + target._copy_steps_from(between)
        arguments = (self._open(), target._open(), origin, target_origin, region)
        return [(self._api.clEnqueueCopyImage, arguments)]

    def _copy_steps_from(self, buffer: Buffer) -> list[Step]:
        self._check_stored_shape(buffer.shape)
        if (ours := self._as_buffer()) is not None:
            return buffer._copy_steps(ours)
        if not self._can_copy_directly(buffer):
            dense = buffer._temporary()
            return buffer._copy_steps(dense) + self._copy_steps_from(dense)
        if layers := self._single_layers(buffer):
            return [
                step
                for layer, single, row in layers
                for step in row._copy_steps(single) + single._copy_steps(layer)
            ]
        arguments = (
            buffer._open(),
            self._open(),
            buffer._layout.offset,
            *self._origin_and_region(),
        )
        return [(self._api.clEnqueueCopyBufferToImage, arguments)]

    def _single_layers(self, buffer: Buffer) -> list[tuple[Self, ImageCommands, Buffer]]:
        """Each layer of a 1-D array, a one-layer image to pass it through, and its buffer row.

        The list is empty where the driver can copy all the layers at once.
        """
        if not self._context._quirks.copies_one_layer_of_1d_arrays:
            return []
        if self._kind != ImageKind.IMAGE_1D_ARRAY or not self._nbytes:
            return []
        (first, end), (left, right) = self._pixel_bounds()
        if end == 1:
            return []
        single = self._new_layer(right - left)
        rows = ByteLayout.dense(
            (end - first, single.size), self._dtype.itemsize, buffer._layout.offset
        )
        owner, by_row = self._owner(), buffer._with_layout(rows, self._dtype)
        return [
            (owner[y : y + 1, left:right], single, by_row[y - first]) for y in range(first, end)
        ]

    def _can_copy_directly(self, buffer: Buffer) -> bool:
        pixel_size = self._format._pixel_size
        return buffer._contiguous and buffer._layout.offset % pixel_size == 0

    def _fill_value(self, value: object) -> Array:
        given = np.asarray(value)
        if self._format.channel_type in NORMALIZED and given.dtype.kind == "f":
            if not (np.abs(given) <= 1).all():
                raise ValueError(f"floats for a normalized image go up to 1.0, got {value!r}")
            value = np.rint(given.astype(float) * np.iinfo(self._dtype).max).astype(np.int64)
        pixel = by_value(value, self._dtype)
        if pixel.shape not in ((), self._channel_axis):
            raise ValueError(f"cannot fill {self!r} with a value of shape {pixel.shape}")
        return pixel

    def _fill_steps(self, pattern: Array) -> tuple[list[Step], object]:
        pixel = np.broadcast_to(pattern, self._channel_axis).reshape(-1)
        pixel = self._pad(pixel)[0] if self._padded else pixel
        color = fill_color(self._format, pixel)
        if color is not None and not self._lies_in_a_buffer():
            arguments = (self._open(), color.tobytes(), *self._origin_and_region())
            return [(self._api.clEnqueueFillImage, arguments)], None
        dense = Buffer(self._context, self._device_shape(), self._dtype)
        steps, keep = dense._fill_steps(pixel)
        return steps + self._copy_steps_from(dense), keep

    def _map_plan(self, flags: int) -> MapPlan:
        if self._context._quirks.transfers_miss_1d_images:
            is_part = self._region != self._owner()._region
            if self._lies_in_a_buffer() or (is_part and self._kind == ImageKind.IMAGE_1D_ARRAY):
                raise UnsupportedError(f"this driver maps the wrong pixels of {self!r}: use read")
        api, handle = self._api, self._open()
        pointers: list[Any] = []
        pitches = ffi.new("size_t[2]")

        def map_region(queue: Handle, *events: Any) -> None:
            where = (*self._origin_and_region(), pitches, pitches + 1)
            pointers.append(api.clEnqueueMapImage(queue, handle, False, flags, *where, *events))

        def view(owner: object) -> Array:
            strides = self._mapped_strides(*pitches)
            reach = ByteLayout(0, self._shape, strides, self._dtype.itemsize).reach
            address = int(ffi.cast("uintptr_t", pointers[0])) if pointers else 0
            return RawMemory(address, reach, (owner, handle)).array(
                self._shape, self._dtype, strides
            )

        unmap = unmap_step(api, handle, pointers)
        return MapPlan([(map_region, ())] if self._nbytes else [], [unmap], view)

    def _within(self, cover: Self, array: Array) -> Array:
        part: Array = array[(*self._index(), ...)]
        return part

    def _index(self) -> tuple[int | slice, ...]:
        """What selects this region from the whole image."""
        return tuple(
            slice(axis.start, axis.start + axis.length) if axis.keeps_axis else axis.start
            for axis in self._region
        )

    def _mapped_strides(self, row_pitch: int, slice_pitch: int) -> Shape:
        itemsize = self._dtype.itemsize
        if self._kind == ImageKind.IMAGE_1D_ARRAY:
            row_pitch = slice_pitch
        strides = [slice_pitch, row_pitch, self._format.channels * itemsize][-len(self._region) :]
        axes = zip(self._region, strides, strict=True)
        kept = tuple(stride for axis, stride in axes if axis.keeps_axis)
        return kept + (itemsize,) * len(self._channel_axis)

    def _new_layer(self, width: int) -> ImageCommands:
        """A new 1-D array of one layer, in this format."""
        raise NotImplementedError
