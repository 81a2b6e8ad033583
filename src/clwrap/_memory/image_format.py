"""Image formats: their NumPy equivalents, and which of them a context supports."""

from __future__ import annotations

import math
from typing import NamedTuple, Self

import numpy as np

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._memory.host import check_dtype
from clwrap._memory.layout import Shape
from clwrap._memory.modes import Mode, flags_for
from clwrap._memory.values import Array, DType
from clwrap._runtime.pickling import pickled_as_public
from clwrap.enums import ChannelOrder, ChannelType, ImageKind
from clwrap.errors import UnsupportedError

_ORDERS_BY_CHANNELS = {
    1: "R A INTENSITY LUMINANCE DEPTH",
    2: "RG RA RX",
    3: "RGB RGX SRGB",
    4: "RGBA BGRA ARGB ABGR RGBX SRGBA SBGRA SRGBX",
}
_CHANNELS = {
    ChannelOrder[name]: count
    for count, names in _ORDERS_BY_CHANNELS.items()
    for name in names.split()
}
_PLAIN: dict[ChannelType, type[np.generic]] = {
    ChannelType.SIGNED_INT8: np.int8,
    ChannelType.SIGNED_INT16: np.int16,
    ChannelType.SIGNED_INT32: np.int32,
    ChannelType.UNSIGNED_INT8: np.uint8,
    ChannelType.UNSIGNED_INT16: np.uint16,
    ChannelType.UNSIGNED_INT32: np.uint32,
    ChannelType.HALF_FLOAT: np.float16,
    ChannelType.FLOAT: np.float32,
}
NORMALIZED: dict[ChannelType, type[np.generic]] = {
    ChannelType.SNORM_INT8: np.int8,
    ChannelType.SNORM_INT16: np.int16,
    ChannelType.UNORM_INT8: np.uint8,
    ChannelType.UNORM_INT16: np.uint16,
}
_PACKED: dict[ChannelType, type[np.generic]] = {
    ChannelType.UNORM_SHORT_565: np.uint16,
    ChannelType.UNORM_SHORT_555: np.uint16,
    ChannelType.UNORM_INT_101010: np.uint32,
    ChannelType.UNORM_INT_101010_2: np.uint32,
}
_SCALARS = _PLAIN | NORMALIZED | _PACKED


class _Format(NamedTuple):
    channel_order: ChannelOrder
    channel_type: ChannelType


@pickled_as_public
class ImageFormat(_Format):
    """How an image stores a pixel, by enum members or names: `ImageFormat("rgba", "float")`."""

    __slots__ = ()

    def __new__(cls, channel_order: ChannelOrder | str, channel_type: ChannelType | str) -> Self:
        return super().__new__(cls, ChannelOrder._of(channel_order), ChannelType._of(channel_type))

    @property
    def dtype(self) -> DType:
        """The type of a channel on the host, or of a whole pixel if the channels are packed."""
        if self.channel_type not in _SCALARS or self.channel_order not in _CHANNELS:
            raise UnsupportedError(f"clwrap does not know the layout of {self!r}")
        return np.dtype(_SCALARS[self.channel_type])

    @property
    def channels(self) -> int:
        """How many values of `dtype` make a pixel."""
        return 1 if self.channel_type in _PACKED else _CHANNELS.get(self.channel_order, 0)

    @property
    def _pixel_size(self) -> int:
        return self.channels * self.dtype.itemsize

    def __repr__(self) -> str:
        return f"ImageFormat({self.channel_order.name}, {self.channel_type.name})"


FormatLike = ImageFormat | tuple[ChannelOrder | str, ChannelType | str]


def as_format(format: FormatLike) -> ImageFormat:
    if not isinstance(format, tuple) or len(format) != 2:
        raise TypeError(f"a format is an ImageFormat, or a pair like ('rgba', 'float'): {format!r}")
    return ImageFormat(*format)


def supported_formats(context: Context, kind: ImageKind, mode: Mode) -> tuple[ImageFormat, ...]:
    context._require(lambda device: device.image_support, "images")
    known, flags = context._helper(_new_format_table), flags_for(mode)
    if (kind, mode) not in known:
        ask = context._api.clGetSupportedImageFormats
        subject = (context._open(), flags)
        count = ffi.new("cl_uint *")
        ask(*subject, kind, 0, ffi.NULL, count)
        formats = ffi.new("cl_image_format[]", count[0])
        if count[0]:
            ask(*subject, kind, count[0], formats, ffi.NULL)
        pairs = [(each.image_channel_order, each.image_channel_data_type) for each in formats]
        known[kind, mode] = tuple(
            ImageFormat(ChannelOrder(order), ChannelType(type))
            for order, type in dict.fromkeys(pairs)
        )
    return known[kind, mode]


def _new_format_table(context: Context) -> dict[tuple[ImageKind, Mode], tuple[ImageFormat, ...]]:
    return {}


def check_supported(context: Context, kind: ImageKind, format: ImageFormat, mode: Mode) -> None:
    supported = supported_formats(context, kind, mode)
    if format in supported:
        return

    def distance(other: ImageFormat) -> tuple[bool, bool, bool, int]:
        return (
            other.channels < format.channels,
            other.channel_type != format.channel_type,
            other.channel_order != format.channel_order,
            other.channels,
        )

    nearest = ", ".join(map(repr, sorted(supported, key=distance)[:3])) or "none"
    modes: tuple[Mode, ...] = ("r", "w")
    others = [f"mode={x!r}" for x in modes if format in supported_formats(context, kind, x)]
    condition = f", except with {' or '.join(others)}" if others else ""
    raise UnsupportedError(
        f"{context!r} does not support {format!r} for an {kind.name}{condition}. "
        f"The nearest supported formats are: {nearest}"
    )


def _default_format(
    context: Context,
    kind: ImageKind,
    dtype: DType,
    channels: int,
    normalized: bool | None,
    mode: Mode,
) -> ImageFormat:
    """The format for host data. It may have more channels: few devices store two or three."""
    if normalized is None:
        normalized = dtype.itemsize == 1
    table = NORMALIZED if normalized else _PLAIN
    channel_type = next((each for each, scalar in table.items() if dtype == scalar), None)
    if channel_type is None:
        names = ", ".join(np.dtype(scalar).name for scalar in table.values())
        which = "a normalized image" if normalized else "an image"
        raise TypeError(f"{which} cannot hold {dtype}: convert it with astype to one of {names}")
    if not 1 <= channels <= 4:
        raise ValueError(
            f"a pixel has 1 to 4 channels, but the last axis has {channels}. "
            "For a volume or a stack of images, pass kind="
        )
    format = ImageFormat(ChannelOrder["RGBA"[:channels]], channel_type)
    if channels in (2, 3) and (
        channels == 3 or format not in supported_formats(context, kind, mode)
    ):
        return ImageFormat(ChannelOrder.RGBA, channel_type)
    return format


def choose_format(
    context: Context,
    kind: ImageKind,
    dtype: DType,
    channel_axis: Shape,
    given: FormatLike | None,
    normalized: bool | None,
    mode: Mode,
) -> ImageFormat:
    channels = math.prod(channel_axis)
    if given is None:
        return _default_format(context, kind, dtype, channels, normalized, mode)
    if normalized is not None:
        raise TypeError("pass format= or normalized=, not both")
    format = as_format(given)
    check_dtype(dtype, format.dtype, format)
    check_channels(format, channels)
    return format


def check_channels(format: ImageFormat, channels: int) -> None:
    """The host sees all of a format's channels, or the first two or three of RGBA or sRGBA."""
    is_rgba = format.channel_order in (ChannelOrder.RGBA, ChannelOrder.SRGBA)
    is_padded = is_rgba and 2 <= channels < format.channels
    if channels != format.channels and not is_padded:
        raise ValueError(f"{format!r} has {format.channels} channel(s), the shape has {channels}")


def fill_color(format: ImageFormat, pixel: Array) -> Array | None:
    """The color that makes clEnqueueFillImage store exactly this pixel, if there surely is one."""
    name = format.channel_type.name
    is_plain_order = format.channel_order in (ChannelOrder.R, ChannelOrder.RG, ChannelOrder.RGBA)
    if not is_plain_order or not name.startswith(("SIGNED", "UNSIGNED", "FLOAT")):
        return None
    color = np.zeros(4, f"{pixel.dtype.kind}4")
    color[: pixel.size] = pixel
    return color
