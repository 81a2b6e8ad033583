"""Images."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context, open_context
from clwrap._driver.api import query
from clwrap._driver.handle import Handle
from clwrap._driver.info import Info, number, uints
from clwrap._driver.resource import expect
from clwrap._memory import image_format
from clwrap._memory.allocation import create_buffer
from clwrap._memory.base import Memory
from clwrap._memory.buffer import Buffer
from clwrap._memory.driver_object import ForeignMemory, MemoryObject
from clwrap._memory.host import Block, check_shape, for_driver
from clwrap._memory.image_creation import AXES, check_image, create_image
from clwrap._memory.image_format import (
    NORMALIZED,
    FormatLike,
    ImageFormat,
    as_format,
    choose_format,
    fill_color,
)
from clwrap._memory.kernel_argument import Argument
from clwrap._memory.layout import Index, Layout, Selection, Shape, ShapeLike, as_shape, select
from clwrap._memory.linear import initial_array
from clwrap._memory.mapped_regions import Bounds
from clwrap._memory.mapping import MapPlan, unmap_step
from clwrap._memory.svm import SVM
from clwrap._memory.values import Array, by_value
from clwrap._queue.state import Step
from clwrap.enums import ChannelOrder, ChannelType, ImageKind
from clwrap.errors import UnsupportedError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_IMAGE_QUERIES = range(c.CL_IMAGE_FORMAT, c.CL_IMAGE_NUM_SAMPLES + 1)
_EXTENT_QUERIES = {
    "image_width": c.CL_IMAGE_WIDTH,
    "image_height": c.CL_IMAGE_HEIGHT,
    "image_depth": c.CL_IMAGE_DEPTH,
    "image_array_size": c.CL_IMAGE_ARRAY_SIZE,
}


class Image(Memory, MemoryObject):
    """Pixels in device memory, which kernels read through the texture hardware.

    It has a buffer's commands. `image[a:b, c:d]` is a region for them, but not for a kernel.

    Args:
        context: The context.
        shape: In NumPy's order: (H, W) or (H, W, C) in two dimensions, (D, H, W) or (D, H, W, C)
            in three, with layers first in an array of images.
        format: An `ImageFormat`, or a pair of names such as `("rgba", "float")`. With RGBA, the
            shape may end in 2 or 3: the host then sees only those channels.
        kind: An `ImageKind`, or its name such as `"3d"`. The default is 2-D.
        properties: Keys and values for `clCreateImageWithProperties`, in turn (3.0).
    """

    element_size = Info(c.CL_IMAGE_ELEMENT_SIZE, number)
    """The bytes in a pixel on the device."""
    row_pitch = Info(c.CL_IMAGE_ROW_PITCH, number)
    """The bytes from one row to the next on the device."""
    slice_pitch = Info(c.CL_IMAGE_SLICE_PITCH, number)
    """The bytes from one slice or layer to the next on the device; 0 if there is only one."""

    _kind: ImageKind
    _format: ImageFormat
    _region: tuple[Selection, ...]  # of the whole image, in NumPy's order
    _backing: Handle | None = None  # the buffer under an IMAGE_1D_BUFFER
    _channel_axis: Shape  # the end of `shape`: empty, or the channels that the host sees

    def __init__(
        self,
        context: Context,
        shape: ShapeLike,
        format: FormatLike,
        *,
        kind: ImageKind | str = ImageKind.IMAGE_2D,
        properties: Sequence[int] | None = None,
    ) -> None:
        open_context(context)
        kind, format = ImageKind._of(kind), as_format(format)
        pixels, channel_axis = _split(as_shape(shape), kind)
        if channel_axis:
            image_format.check_channels(format, *channel_axis)
        self._create(context, kind, format, pixels, channel_axis, None, properties)

    @classmethod
    def from_array(
        cls,
        context: Context,
        array: ArrayLike,
        *,
        kind: ImageKind | str = ImageKind.IMAGE_2D,
        format: FormatLike | None = None,
        normalized: bool | None = None,
    ) -> Image:
        """An image with a copy of an array's or a Pillow picture's pixels.

        Where the device cannot store two or three channels it stores four, with an opaque
        alpha. Kernels and copies on the device see those; reads, writes and maps do not.

        Args:
            context: The context.
            array: The pixels, in the shape that `Image` describes.
            kind: An `ImageKind`, or its name such as `"3d"`.
            format: The default follows from the dtype and the number of channels.
            normalized: Whether kernels see integers as floats up to 1. By default 8-bit ones are.
        """
        open_context(context)
        if getattr(array, "mode", None) in ("P", "PA"):
            raise ValueError("the picture holds palette indices: pass picture.convert('RGBA')")
        kind, data = ImageKind._of(kind), initial_array(array, None)
        pixels, channel_axis = _split(data.shape, kind)
        format = choose_format(context, kind, data.dtype, channel_axis, format, normalized)
        image = cls.__new__(cls)
        image._create(context, kind, format, pixels, channel_axis, data, None)
        return image

    @classmethod
    def from_buffer(
        cls, buffer: Buffer, *, format: FormatLike | None = None, normalized: bool | None = None
    ) -> Image:
        """A 1-D image over the memory of a buffer of shape (W,) or (W, C). See `from_array`."""
        context, kind = expect(buffer, Buffer, "buffer").context, ImageKind.IMAGE_1D_BUFFER
        pixels, channel_axis = _split(buffer.shape, kind)
        format = choose_format(context, kind, buffer.dtype, channel_axis, format, normalized)
        if format.channels != math.prod(channel_axis):
            raise ValueError(f"the device stores {format!r}: pad {buffer!r} to four channels")
        check_image(context, kind, pixels, format)
        buffer._kind()
        buffer._check_aligned(format._pixel_size)
        image = cls.__new__(cls)
        image._backing, image._borrowed = buffer._own_handle(), buffer._borrowed
        handle = create_image(context, kind, pixels, format, buffer=image._backing)
        image._describe_pixels(kind, format, pixels, channel_axis)
        image._start_image(context, handle)
        return image

    @classmethod
    def from_int_ptr(
        cls, ptr: int, context: Context | None = None, *, retain: bool = True
    ) -> Image:
        """Wrap another library's image, as `Buffer.from_int_ptr` does."""
        memory = ForeignMemory(ptr, context)
        kind = ImageKind(memory.type)
        if kind not in AXES:
            raise ValueError(f"{ptr:#x} is a buffer or a pipe, not an image")

        def ask(parameter: int) -> bytes:
            return query(memory.api.clGetImageInfo, memory.ptr, parameter)

        order, channel_type = uints(ask(c.CL_IMAGE_FORMAT))
        extent = tuple(number(ask(_EXTENT_QUERIES[field])) for field, _ in AXES[kind])
        image = cls.__new__(cls)
        format = ImageFormat(ChannelOrder(order), ChannelType(channel_type))
        image._describe_pixels(kind, format, extent[::-1], ())
        # An image that was made from a GL buffer texture has no OpenCL buffer under it.
        if kind == ImageKind.IMAGE_1D_BUFFER and (backing := number(ask(c.CL_IMAGE_BUFFER))):
            image._backing = ForeignMemory(backing, memory.context).take(True)
        image._start_image(memory.context, memory.take(retain, image._backing))
        return image

    @staticmethod
    def supported_formats(
        context: Context, *, kind: ImageKind | str = ImageKind.IMAGE_2D
    ) -> tuple[ImageFormat, ...]:
        """The formats that a context's kernels can both read and write, for a kind of image."""
        open_context(context)
        return image_format.supported_formats(context, ImageKind._of(kind))

    def _create(
        self,
        context: Context,
        kind: ImageKind,
        format: ImageFormat,
        pixels: Shape,
        channel_axis: Shape,
        data: Array | None,
        properties: Sequence[int] | None,
    ) -> None:
        extent = pixels[::-1]
        check_image(context, kind, extent, format)
        self._describe_pixels(kind, format, pixels, channel_axis)
        if data is not None:
            data = self._pad(data) if self._padded else for_driver(data, self._host_alignment)
        host = ffi.NULL if data is None else ffi.from_buffer(data)
        if kind == ImageKind.IMAGE_1D_BUFFER:
            nbytes = math.prod(self._device_shape()) * self._dtype.itemsize
            flags = 0 if data is None else c.CL_MEM_COPY_HOST_PTR
            self._backing, host = create_buffer(context, nbytes, flags, host), ffi.NULL
        handle = create_image(
            context, kind, extent, format, host=host, buffer=self._backing, properties=properties
        )
        self._start_image(context, handle)

    def _describe_pixels(
        self, kind: ImageKind, format: ImageFormat, pixels: Shape, channel_axis: Shape
    ) -> None:
        if not channel_axis and format.channels > 1:
            channel_axis = (format.channels,)
        self._kind, self._format, self._channel_axis = kind, format, channel_axis
        self._region = tuple(Selection(0, length, True) for length in pixels)
        self._shape, self._dtype = pixels + channel_axis, format.dtype
        self._padded = math.prod(channel_axis) < format.channels
        self._host_alignment = format._pixel_size & -format._pixel_size

    def _start_image(self, context: Context, handle: Handle, base: Self | None = None) -> None:
        self._start(context, handle, self._shape, self._dtype, base)
        expected = self._format._pixel_size
        # Drivers disagree on the padding of the "x" orders, and a transfer would overrun.
        if self._base is None and self.element_size != expected:
            raise UnsupportedError(
                f"the driver stores {self._format!r} in {self.element_size} bytes, not {expected}"
            )

    @property
    def kind(self) -> ImageKind:
        """The kind of image."""
        return self._kind

    @property
    def format(self) -> ImageFormat:
        """How the device stores a pixel."""
        return self._format

    @property
    def extent(self) -> Shape:
        """The size in pixels in OpenCL's order, such as (W, H): the size to launch with."""
        return tuple(axis.length for axis in reversed(self._region))

    def __getitem__(self, index: Index) -> Self:
        chosen = select(self._shape, index)
        if self._channel_axis and chosen.pop() != (0, self._channel_axis[0], True):
            raise ValueError("a region of an image has whole pixels: select channels on the host")
        shape = tuple(axis.length for axis in chosen if axis.keeps_axis)
        region = []
        for axis in self._region:
            part = chosen.pop(0) if axis.keeps_axis else axis._replace(start=0)
            region.append(part._replace(start=axis.start + part.start))
        view = type(self).__new__(type(self))
        view._describe_pixels(self._kind, self._format, shape, self._channel_axis)
        view._region = tuple(region)
        view._start_image(self._context, self._open(), self._owner())
        return view

    def _origin_and_region(self) -> tuple[list[int], list[int]]:
        missing = 3 - len(self._region)
        origin = [axis.start for axis in reversed(self._region)]
        return origin + [0] * missing, list(self.extent) + [1] * missing

    def _bounds(self) -> Bounds:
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

    def _new_argument(self) -> Argument:
        if self._bounds() != self._owner()._bounds():
            raise ValueError(f"{self!r} is a region: pass the whole image, and launch with offset=")
        return self._argument_for(self._context._token((Image, self._kind)), self._open())

    def _transfer_steps(self, host: Any, upload: bool, blocking: bool) -> Sequence[Step]:
        function = self._api.clEnqueueWriteImage if upload else self._api.clEnqueueReadImage
        arguments = (self._open(), blocking, *self._origin_and_region(), 0, 0, host)
        return [(function, arguments)] if self._nbytes else []

    def _as_buffer(self) -> Buffer | None:
        """These pixels in the buffer that holds them, if one does.

        Copies and fills go to that buffer. OpenCL forbids a copy between the image and its own
        buffer, and some drivers crash on any other.
        """
        owner = self._owner()
        if owner._backing is None:
            return None
        layout = Layout.dense(owner._device_shape(), self._dtype.itemsize)
        whole = Buffer._over(self._context, owner._backing, layout, self._dtype)
        return whole[self._index()]

    def _check_stored_shape(self, shape: Shape) -> None:
        if self._padded and self.size and math.prod(shape) == self.size:
            raise ValueError(
                f"the device stores {self!r} with four channels, so a copy needs shape "
                f"{self._device_shape()}, got {shape}"
            )
        check_shape(shape, self._device_shape(), self)

    def _copy_steps(self, target: Memory) -> list[Step]:
        if isinstance(target, Image):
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

    def _copy_steps_to_image(self, target: Image) -> list[Step]:
        if target._format != self._format:
            raise ValueError(f"cannot copy {self!r} to {target!r}: their formats differ")
        self._check_stored_shape(target._device_shape())
        origin, region = self._origin_and_region()
        target_origin, target_region = target._origin_and_region()
        is_alike = self._kind == target._kind and region == target_region
        if not is_alike or self._ptr == target._ptr or self._kind == ImageKind.IMAGE_1D_BUFFER:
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

    def _single_layers(self, buffer: Buffer) -> list[tuple[Image, Image, Buffer]]:
        """Each layer of a 1-D array, a one-layer image to pass it through, and its buffer row.

        The list is empty where the driver can copy all the layers at once.
        """
        if not self._context._quirks.copies_one_layer_of_1d_arrays:
            return []
        if self._kind != ImageKind.IMAGE_1D_ARRAY or not self._nbytes:
            return []
        (first, end), (left, right) = self._bounds()
        if end == 1:
            return []
        single = Image(self._context, (1, right - left), self._format, kind=self._kind)
        rows = Layout.dense((end - first, single.size), self._dtype.itemsize, buffer._layout.offset)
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
        if color is not None and self._kind != ImageKind.IMAGE_1D_BUFFER:
            arguments = (self._open(), color.tobytes(), *self._origin_and_region())
            return [(self._api.clEnqueueFillImage, arguments)], None
        dense = Buffer(self._context, self._device_shape(), self._dtype)
        steps, keep = dense._fill_steps(pixel)
        return steps + self._copy_steps_from(dense), keep

    def _map_plan(self, flags: int) -> MapPlan:
        api, handle = self._api, self._open()
        pointers: list[Any] = []
        pitches = ffi.new("size_t[2]")

        def map_region(queue: Handle, *events: Any) -> None:
            where = (*self._origin_and_region(), pitches, pitches + 1)
            pointers.append(api.clEnqueueMapImage(queue, handle, False, flags, *where, *events))

        def view(owner: object) -> Array:
            strides = self._mapped_strides(*pitches)
            reach = Layout(0, self._shape, strides, self._dtype.itemsize).reach
            address = int(ffi.cast("uintptr_t", pointers[0])) if pointers else 0
            return Block(address, reach, (owner, handle)).array(self._shape, self._dtype, strides)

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

    def _query(self, parameter: int) -> bytes:
        if parameter in _IMAGE_QUERIES:
            return query(self._api.clGetImageInfo, self._open(), parameter)
        return super()._query(parameter)

    def _close(self, wait: bool) -> None:
        super()._close(wait)
        self._backing = None

    def _identity(self) -> object:
        return self._ptr, self._bounds()

    def _describe(self) -> str:
        order, channel_type = self._format
        return f"{self._kind.name} {self._shape} of {order.name} {channel_type.name}"


def _split(shape: Shape, kind: ImageKind) -> tuple[Shape, Shape]:
    """A shape's pixel axes, and its channel axis if it has one."""
    count = len(AXES[kind])
    if len(shape) not in (count, count + 1):
        raise ValueError(
            f"an {kind.name} has {count} axes and perhaps channels, got shape {shape}. "
            "For another kind of image, pass kind="
        )
    return shape[:count], shape[count:]
