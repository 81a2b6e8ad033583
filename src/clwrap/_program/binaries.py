"""Programs from binaries and from SPIR-V, checked before a driver sees them."""

import operator
import struct
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from typing_extensions import Buffer as Bytes

from clwrap._cdef import constants as c
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._program import container
from clwrap._program.container import Header
from clwrap._queue.release import own_deferred
from clwrap.errors import OpenCLError

_SPIRV_MAGIC = 0x07230203
_SPIRV_HEADER_WORDS = 5
_OP_MEMORY_MODEL = 14
_OP_FUNCTION_END = 56
_OPENCL_MEMORY_MODEL = 2


def _as_bytes(data: object, role: str) -> bytes:
    if not isinstance(data, Bytes):
        raise TypeError(f"{role} must be bytes, got {type(data).__name__}")
    if not memoryview(data).nbytes:
        raise ValueError(f"{role} is empty")
    return bytes(data)


def unwrap(context: Context, given: Bytes | Iterable[Bytes]) -> tuple[Header, list[bytes]]:
    """The driver's binary for each device, and what was stored with them, if anything."""
    count = len(context.devices)
    if isinstance(given, Iterable) and not isinstance(given, Bytes | str):
        binaries = [_as_bytes(each, "a binary") for each in given]
    else:
        binaries = [_as_bytes(given, "a binary")] * count
    if len(binaries) != count:
        raise ValueError(f"got {len(binaries)} binaries for a context of {count} devices")
    header: Header = {}
    for index, binary in enumerate(binaries):
        if binary.startswith(container.MAGIC):
            header, (binaries[index],) = container.unpack(binary)
            if header["platform"] != context._api.name:
                raise ValueError(
                    f"the binary was built on platform {header['platform']!r}, so it cannot be "
                    f"loaded on {context._api.name!r}: build the program from source there"
                )
    return header, binaries


def from_il(context: Context, il: Bytes, constants: Mapping[int, Any]) -> Handle:
    """Create a program and set its specialization constants."""
    api, data = context._api, _as_bytes(il, "il")
    if not isinstance(constants, Mapping):
        raise TypeError(f"constants must map IDs to values, as in {{0: True}}, got {constants!r}")
    context._require(
        lambda device: device.numeric_version >= (2, 1) and device.il_version,
        "programs in an intermediate language such as SPIR-V",
    )
    values = {operator.index(key): _constant_bytes(key, value) for key, value in constants.items()}
    if values:
        context._require(lambda device: api.version >= (2, 2), "specialization constants")
    if all(name.startswith("SPIR-V") for name in context.devices[0].il_version):
        _check_spirv(data)
    ptr = api.clCreateProgramWithIL(context._open(), data, len(data))
    program = own_deferred(context, "Program", ptr)
    for identifier, value in values.items():
        _specialize(context, program, identifier, value)
    return program


def _constant_bytes(identifier: object, value: object) -> bytes:
    if not isinstance(value, (bool, np.bool_, np.integer, np.floating)):
        raise TypeError(
            f"specialization constant {identifier} must be a bool or a NumPy scalar of the "
            f"module's type, such as np.int32(4); got {value!r}"
        )
    return np.asarray(value).tobytes()


def _specialize(context: Context, program: Handle, identifier: int, value: bytes) -> None:
    try:
        context._api.clSetProgramSpecializationConstant(program, identifier, len(value), value)
    except OpenCLError as error:
        if error.code == c.CL_INVALID_SPEC_ID:
            raise ValueError(f"the module has no specialization constant {identifier}") from error
        if error.code == c.CL_INVALID_VALUE:
            raise TypeError(
                f"specialization constant {identifier} is not {len(value)} bytes wide: "
                "give a NumPy scalar of the module's type"
            ) from error
        raise


def _check_spirv(data: bytes) -> None:
    """Refuse what is plainly not a whole OpenCL module, which drivers answer by aborting."""
    orders = [order for order in "<>" if data.startswith(struct.pack(f"{order}I", _SPIRV_MAGIC))]
    if not orders:
        raise ValueError("il is not a SPIR-V module: it does not start with SPIR-V's magic number")
    words = struct.unpack_from(f"{orders[0]}{len(data) // 4}I", data)
    position, opcode, memory_model = _SPIRV_HEADER_WORDS, 0, None
    while position < len(words):
        length, opcode = divmod(words[position], 1 << 16)
        if length == 0:
            break
        if opcode == _OP_MEMORY_MODEL:
            memory_model = words[position + 2 : position + 3]
        position += length
    if position * 4 != len(data) or opcode != _OP_FUNCTION_END:
        raise ValueError("the SPIR-V module is cut short or damaged, or has no functions")
    if memory_model != (_OPENCL_MEMORY_MODEL,):
        raise ValueError("the SPIR-V module is a shader: OpenCL needs the OpenCL memory model")
