"""The buffer under an image that was made over one."""

from __future__ import annotations

from typing import NamedTuple

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.handle import Handle
from clwrap._memory.buffer import Buffer
from clwrap._memory.layout import ByteLayout
from clwrap._memory.values import DType


class Backing(NamedTuple):
    """Where an image's pixels lie in a buffer. It outlasts the `Buffer` that it was taken from."""

    handle: Handle
    layout: ByteLayout

    def as_buffer(self, context: Context, dtype: DType) -> Buffer:
        everything = ByteLayout.dense((self.layout.offset + self.layout.reach,), 1)
        return Buffer._over(context, self.handle, everything, dtype)._with_layout(
            self.layout, dtype
        )


def require_2d(context: Context) -> None:
    context._require(_pitch_alignment, "2-D images over buffers. Use copy_to and an Image")


def whole_rows(buffer: Buffer, pixel_size: int) -> tuple[Buffer, int]:
    """The bytes under a 2-D image, with the gap after each row, and the pitch of the rows."""
    devices, start, pitch = buffer.context.devices, buffer._offset, buffer._layout.strides[0]
    end = start + len(buffer) * pitch
    if not buffer[0]._contiguous or end > buffer._owner().nbytes:
        raise ValueError(f"{buffer!r} is not the first columns of a buffer: copy_to a new one")
    multiple = max(map(_pitch_alignment, devices))
    if pitch % (multiple * pixel_size):
        raise ValueError(
            f"the rows of {buffer!r} are {pitch / pixel_size:g} pixels apart, which is no multiple "
            f"of {multiple} (image_pitch_alignment). Make a buffer of round_up(width, {multiple}) "
            "columns, and pass buffer[:, :width]"
        )
    rows = buffer._bytes(start, end)
    if address := buffer._owner()._host_address:
        alignment = max(device.image_base_address_alignment for device in devices) * pixel_size
        if (address + start) % (alignment or 1):
            raise ValueError(
                f"{buffer!r} wraps memory whose address is no multiple of {alignment} bytes "
                "(image_base_address_alignment). Use Buffer.from_array"
            )
    return rows, pitch


def _pitch_alignment(device: Device) -> int:
    """In pixels, or 0 if the device has no such images."""
    return device._reported(c.CL_DEVICE_IMAGE_PITCH_ALIGNMENT)
