"""Images."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context, open_context
from clwrap._driver.api import query
from clwrap._driver.handle import Handle
from clwrap._driver.info import Info, number, uints
from clwrap._driver.resource import expect
from clwrap._memory import image_format
from clwrap._memory.allocation import create_buffer
from clwrap._memory.buffer import Buffer
from clwrap._memory.driver_object import ForeignMemory, MemoryObject
from clwrap._memory.host import for_driver
from clwrap._memory.image_backing import Backing, require_2d, whole_rows
from clwrap._memory.image_commands import ImageCommands
from clwrap._memory.image_creation import AXES, check_image, create_image
from clwrap._memory.image_format import (
    FormatLike,
    ImageFormat,
    as_format,
    choose_format,
)
from clwrap._memory.kernel_argument import Argument
from clwrap._memory.layout import ByteLayout, Index, Selection, Shape, ShapeLike, as_shape, select
from clwrap._memory.linear import initial_array
from clwrap._memory.modes import Mode
from clwrap._memory.values import Array
from clwrap.enums import ChannelOrder, ChannelType, ImageKind
from clwrap.errors import OpenCLError, UnsupportedError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_IMAGE_QUERIES = range(c.CL_IMAGE_FORMAT, c.CL_IMAGE_NUM_SAMPLES + 1)
_EXTENT_QUERIES = {
    "image_width": c.CL_IMAGE_WIDTH,
    "image_height": c.CL_IMAGE_HEIGHT,
    "image_depth": c.CL_IMAGE_DEPTH,
    "image_array_size": c.CL_IMAGE_ARRAY_SIZE,
}


class Image(ImageCommands, MemoryObject):
    """Pixels in device memory, which kernels read through the texture hardware.

    It has a buffer's commands. `image[a:b, c:d]` is a region for them, but not for a kernel.

    Args:
        context: The context.
        shape: In NumPy's order: (H, W) or (H, W, C) in two dimensions, (D, H, W) or (D, H, W, C)
            in three, with layers first in an array of images.
        format: An `ImageFormat`, or a pair of names such as `("rgba", "float")`. With RGBA, the
            shape may end in 2 or 3: the host then sees only those channels.
        kind: An `ImageKind`, or its name such as `"3d"`. The default is 2-D.
        mode: What kernels may do with it: `"r"`, `"w"` or `"rw"`. Some formats need `"r"`.
        properties: Keys and values for `clCreateImageWithProperties`, in turn (3.0).

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> image = cl.Image(context, (2, 3, 4), ("rgba", "float"))
        >>> event = image.fill(queue, (1, 0, 0, 1))
        >>> image.extent, image.read(queue)[0, 0]
        ((3, 2), array([1., 0., 0., 1.], dtype=float32))
    """

    element_size = Info(c.CL_IMAGE_ELEMENT_SIZE, number)
    """The bytes in a pixel on the device."""
    row_pitch = Info(c.CL_IMAGE_ROW_PITCH, number)
    """The bytes from one row to the next on the device."""
    slice_pitch = Info(c.CL_IMAGE_SLICE_PITCH, number)
    """The bytes from one slice or layer to the next on the device; 0 if there is only one."""

    def __init__(
        self,
        context: Context,
        shape: ShapeLike,
        format: FormatLike,
        *,
        kind: ImageKind | str = ImageKind.IMAGE_2D,
        mode: Mode = "rw",
        properties: Sequence[int] | None = None,
    ) -> None:
        open_context(context)
        kind, format = ImageKind._of(kind), as_format(format)
        pixels, channel_axis = _split(as_shape(shape), kind)
        if channel_axis:
            image_format.check_channels(format, *channel_axis)
        self._create(context, kind, format, pixels, channel_axis, mode, None, properties)

    @classmethod
    def from_array(
        cls,
        context: Context,
        array: ArrayLike,
        *,
        kind: ImageKind | str = ImageKind.IMAGE_2D,
        format: FormatLike | None = None,
        normalized: bool | None = None,
        mode: Mode = "rw",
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
            mode: What kernels may do with it: `"r"`, `"w"` or `"rw"`.
        """
        open_context(context)
        if getattr(array, "mode", None) in ("P", "PA"):
            raise ValueError("the picture holds palette indices: pass picture.convert('RGBA')")
        kind, data = ImageKind._of(kind), initial_array(array, None)
        pixels, channel_axis = _split(data.shape, kind)
        format = choose_format(context, kind, data.dtype, channel_axis, format, normalized, mode)
        image = cls.__new__(cls)
        image._create(context, kind, format, pixels, channel_axis, mode, data, None)
        return image

    @classmethod
    def from_buffer(
        cls,
        buffer: Buffer,
        *,
        kind: ImageKind | str = ImageKind.IMAGE_1D_BUFFER,
        format: FormatLike | None = None,
        normalized: bool | None = None,
        mode: Mode | None = None,
    ) -> Image:
        """An image over a buffer's memory. The other arguments are as for `from_array`.

        Args:
            buffer: The pixels. In two dimensions it can be the first columns of a wider buffer.
            kind: `"1d_buffer"`, or `"2d"` where the device has an `image_pitch_alignment`.
            mode: The default is the buffer's, and it cannot allow more than that.
        """
        context, kind = expect(buffer, Buffer, "buffer").context, ImageKind._of(kind)
        if kind == ImageKind.IMAGE_2D:
            require_2d(context)
        elif kind != ImageKind.IMAGE_1D_BUFFER:
            raise ValueError(
                f"an image over a buffer has kind '1d_buffer' or '2d', not {kind.name}"
            )
        mode = buffer.mode if mode is None else mode
        pixels, channel_axis = _split(buffer.shape, kind)
        format = choose_format(context, kind, buffer.dtype, channel_axis, format, normalized, mode)
        if format.channels != math.prod(channel_axis):
            raise ValueError(f"the device stores {format!r}: pad {buffer!r} to four channels")
        check_image(context, kind, pixels[::-1], format, mode)
        if mode not in buffer.mode:
            raise ValueError(
                f"{buffer!r} has mode {buffer.mode!r}, so its image cannot have {mode!r}"
            )
        is_2d = kind == ImageKind.IMAGE_2D
        memory, pitch = whole_rows(buffer, format._pixel_size) if is_2d else (buffer, 0)
        context._require(
            lambda device: not (buffer._offset and device._quirks.images_ignore_slice_offsets),
            "images that start within a buffer. Use copy_to and an Image",
        )
        memory._kind()
        memory._check_aligned(format._pixel_size)
        under = memory._own_handle()
        try:
            handle = create_image(
                context, kind, pixels[::-1], format, mode, buffer=under, row_pitch=pitch
            )
        except OpenCLError as error:
            if error.code != c.CL_INVALID_MEM_OBJECT or under is buffer._open():
                raise
            raise UnsupportedError(
                f"{context._api.name} does not support images over part of a buffer, such as "
                f"{buffer!r}. Use copy_to and an Image"
            ) from error
        image = cls.__new__(cls)
        image._backing, image._mode = Backing(buffer._open(), buffer._layout), mode
        image._describe_pixels(kind, format, pixels, channel_axis)
        image._start_image(context, handle)
        image._borrowed, image._mapped = buffer._borrowed, buffer._mapped
        image._guard = buffer._guard
        return image

    @classmethod
    def from_int_ptr(
        cls, ptr: int, context: Context | None = None, *, retain: bool = True
    ) -> Image:
        """Wrap another library's image.

        `ptr` is the handle, and `context` its context, if you have that wrapped already. With
        `retain=False`, this takes over the caller's reference.
        """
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
        image._mode, under = memory.mode, None
        # An image that was made from a GL buffer texture has no OpenCL buffer under it.
        if kind == ImageKind.IMAGE_1D_BUFFER and (backing := number(ask(c.CL_IMAGE_BUFFER))):
            under = ForeignMemory(backing, memory.context).take(True)
            image._backing = Backing(under, ByteLayout.dense(image._shape, image._dtype.itemsize))
        image._start_image(memory.context, memory.take(retain, under))
        return image

    @staticmethod
    def supported_formats(
        context: Context, *, kind: ImageKind | str = ImageKind.IMAGE_2D, mode: Mode = "rw"
    ) -> tuple[ImageFormat, ...]:
        """The formats that a context has for a kind of image and a mode."""
        open_context(context)
        return image_format.supported_formats(context, ImageKind._of(kind), mode)

    def _create(
        self,
        context: Context,
        kind: ImageKind,
        format: ImageFormat,
        pixels: Shape,
        channel_axis: Shape,
        mode: Mode,
        data: Array | None,
        properties: Sequence[int] | None,
    ) -> None:
        extent = pixels[::-1]
        check_image(context, kind, extent, format, mode)
        self._mode, under = mode, None
        self._describe_pixels(kind, format, pixels, channel_axis)
        if data is not None:
            data = self._pad(data) if self._padded else for_driver(data, self._host_alignment)
        host = ffi.NULL if data is None else ffi.from_buffer(data)
        if kind == ImageKind.IMAGE_1D_BUFFER:
            layout = ByteLayout.dense(self._device_shape(), self._dtype.itemsize)
            flags = 0 if data is None else c.CL_MEM_COPY_HOST_PTR
            under = create_buffer(context, layout.nbytes, flags, host)
            self._backing, host = Backing(under, layout), ffi.NULL
        handle = create_image(
            context, kind, extent, format, mode, host=host, buffer=under, properties=properties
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
        """A view of a region, for transfers, fills and maps. Nothing is copied."""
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

    def _new_argument(self) -> Argument:
        if self._pixel_bounds() != self._owner()._pixel_bounds():
            raise ValueError(f"{self!r} is a region: pass the whole image, and launch with offset=")
        kind = self._context._token((Image, self._kind, self._format, self.mode))
        return self._argument_for(kind, self._open())

    def _new_layer(self, width: int) -> Image:
        return Image(self._context, (1, width), self._format, kind=self._kind, mode=self.mode)

    def _query(self, parameter: int) -> bytes:
        if parameter in _IMAGE_QUERIES:
            return query(self._api.clGetImageInfo, self._open(), parameter)
        return super()._query(parameter)

    def _close(self, wait: bool) -> None:
        super()._close(wait)
        self._backing = None

    def _identity(self) -> object:
        return self._ptr, self._pixel_bounds()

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
