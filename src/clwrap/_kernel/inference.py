"""Finding out what a kernel's parameters are when the driver has no argument info.

A number passed for a pointer crashes the driver. But each class of parameter accepts different
trial values, and that is enough to tell them apart.
"""

from __future__ import annotations

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._kernel.converters import CONVERTERS, Converter
from clwrap._memory.kernel_argument import POINTER_SIZE

_KINDS_BY_REFUSAL = {
    c.CL_INVALID_MEM_OBJECT: "image",
    c.CL_INVALID_SAMPLER: "sampler",
    c.CL_INVALID_DEVICE_QUEUE: "queue",
}


def inferred_converters(
    name: str, context: Context, scratch_kernel: Handle, count: int
) -> list[Converter]:
    return [
        CONVERTERS[_kind(context, scratch_kernel, index)](
            f"kernel {name!r}, parameter {index}", context, None
        )
        for index in range(count)
    ]


def _kind(context: Context, kernel: Handle, index: int) -> str:
    set_argument = context._api.raw.clSetKernelArg
    refusal = set_argument(kernel, index, POINTER_SIZE, bytes(POINTER_SIZE))
    if refusal in _KINDS_BY_REFUSAL:
        return _KINDS_BY_REFUSAL[refusal]
    if refusal == c.CL_INVALID_ARG_VALUE:
        return "image" if set_argument(kernel, index, 3, ffi.NULL) else "local"
    if refusal:
        return "value"
    if set_argument(kernel, index, POINTER_SIZE, ffi.NULL) == c.CL_SUCCESS:
        return "pointer"
    if context._quirks.accepts_any_argument_handle:
        # This driver takes six bytes for an eight-byte value, which it treats as a 3-vector
        # without its padding. For an image or a sampler it insists on a whole pointer.
        shortened = POINTER_SIZE * 3 // 4
        if set_argument(kernel, index, shortened, bytes(POINTER_SIZE)):
            return "image or sampler"
    return "value"
