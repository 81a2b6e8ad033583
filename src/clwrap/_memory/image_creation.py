"""Creating the driver's images, within the device's limits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.handle import Handle
from clwrap._memory.allocation import allocating, check_allocation, property_list
from clwrap._memory.image_format import ImageFormat, check_supported
from clwrap._memory.layout import Shape
from clwrap._memory.modes import Mode, flags_for
from clwrap._queue.release import own_deferred
from clwrap.enums import ImageKind

_WIDTH_2D = ("image_width", "image2d_max_width")
_HEIGHT_2D = ("image_height", "image2d_max_height")
_LAYERS = ("image_array_size", "image_max_array_size")

AXES: dict[ImageKind, tuple[tuple[str, str], ...]] = {
    ImageKind.IMAGE_1D: (_WIDTH_2D,),
    ImageKind.IMAGE_1D_BUFFER: (("image_width", "image_max_buffer_size"),),
    ImageKind.IMAGE_1D_ARRAY: (_WIDTH_2D, _LAYERS),
    ImageKind.IMAGE_2D: (_WIDTH_2D, _HEIGHT_2D),
    ImageKind.IMAGE_2D_ARRAY: (_WIDTH_2D, _HEIGHT_2D, _LAYERS),
    ImageKind.IMAGE_3D: (
        ("image_width", "image3d_max_width"),
        ("image_height", "image3d_max_height"),
        ("image_depth", "image3d_max_depth"),
    ),
}
"""For x, y and z: the field of `cl_image_desc`, and the device's property that limits it."""


def check_image(
    context: Context, kind: ImageKind, extent: Shape, format: ImageFormat, mode: Mode
) -> None:
    check_supported(context, kind, format, mode)
    for device in context.devices:
        _check_extent(device, kind, extent)
    nbytes = math.prod(extent) * format._pixel_size
    check_allocation(context, nbytes, "clCreateImage")


def _check_extent(device: Device, kind: ImageKind, extent: Shape) -> None:
    for length, (_, limit_name) in zip(extent, AXES[kind], strict=True):
        limit = getattr(device, limit_name)
        if not 1 <= length <= limit:
            raise ValueError(
                f"an {kind.name} cannot have extent {extent}: {length} is not between 1 and "
                f"{limit}, the {limit_name} of {device!r}"
            )


def create_image(
    context: Context,
    kind: ImageKind,
    extent: Shape,
    format: ImageFormat,
    mode: Mode,
    *,
    host: Any = ffi.NULL,
    buffer: Handle | None = None,
    row_pitch: int = 0,
    properties: Sequence[int] | None = None,
) -> Handle:
    """Create a checked image, from a copy of `host` or over the memory of `buffer`."""
    api, handle = context._api, context._open()
    fields = {field: length for length, (field, _) in zip(extent, AXES[kind], strict=True)}
    description = ffi.new("cl_image_desc *", {"image_type": kind, **fields})
    description.buffer = 0 if buffer is None else buffer.ptr
    description.image_row_pitch = row_pitch
    flags = flags_for(mode) | (0 if host is ffi.NULL else c.CL_MEM_COPY_HOST_PTR)
    arguments = (flags, ffi.new("cl_image_format *", tuple(format)), description, host)
    with allocating(context, math.prod(extent) * format._pixel_size):
        if properties is None:
            ptr = api.clCreateImage(handle, *arguments)
        else:
            ptr = api.clCreateImageWithProperties(handle, property_list(properties), *arguments)
    return own_deferred(context, "MemObject", ptr, buffer)
