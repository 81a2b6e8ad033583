"""The driver's calls that create, build and export programs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.api import Api, enumerate_handles, error_for, query
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import number, sizes, text, words
from clwrap._kernel.signature import Declaration, read_declarations
from clwrap._program.source.options import ARGUMENT_INFO
from clwrap._queue.release import own_deferred
from clwrap._runtime.threads import interruptibly
from clwrap.enums import BinaryType
from clwrap.errors import OpenCLError

if TYPE_CHECKING:
    from clwrap._program.source.listing import Listing

PROBE_KERNEL = "clwrap_probe"
"""The layout probe's kernel, which a program may have besides the user's."""

Declarations = dict[str, tuple[Declaration, ...] | None]
"""Each kernel's parameters, in the driver's words."""

_FAILURES = {
    c.CL_BUILD_PROGRAM_FAILURE: "the program does not build",
    c.CL_COMPILE_PROGRAM_FAILURE: "the program does not compile",
    c.CL_LINK_PROGRAM_FAILURE: "the programs do not link",
    c.CL_INVALID_BINARY: "the binary is not valid",
    c.CL_INVALID_BUILD_OPTIONS: "the options {options!r} are not valid",
    c.CL_INVALID_COMPILER_OPTIONS: "the options {options!r} are not valid",
    c.CL_INVALID_LINKER_OPTIONS: "the options {options!r} are not valid",
}
_FAILURE_OF = {
    "clBuildProgram": c.CL_BUILD_PROGRAM_FAILURE,
    "clCompileProgram": c.CL_COMPILE_PROGRAM_FAILURE,
    "clLinkProgram": c.CL_LINK_PROGRAM_FAILURE,
}


def _c_string(string: str) -> Any:
    return ffi.new("char[]", string.encode(errors="replace"))


def _c_options(context: Context, options: str) -> Any:
    words = options.split(" ")
    if context._quirks.warning_options_outlast_their_build:
        words = [word for word in words if word not in ("-w", "-Werror")]
    if _is_ours_to_refuse_warnings(context, options):  # the driver's cache would hide them
        words.append(f"-DCLWRAP_BUILD_{os.urandom(8).hex()}")
    return _c_string(" ".join(words))


def _is_ours_to_refuse_warnings(context: Context, options: str) -> bool:
    words = options.split(" ")
    is_strict = "-Werror" in words and "-w" not in words
    return is_strict and context._quirks.warning_options_outlast_their_build


def from_text(context: Context, source: str) -> Handle:
    api, string = context._api, _c_string(source)
    ptr = api.clCreateProgramWithSource(context._open(), 1, [string], ffi.NULL)
    return own_deferred(context, "Program", ptr)


def from_binaries(context: Context, binaries: Sequence[bytes]) -> Handle:
    """Load one binary for each of the context's devices."""
    if not all(x.startswith(context._quirks.aborts_unless_binary_starts_with) for x in binaries):
        _check(context, None, c.CL_INVALID_BINARY, "clCreateProgramWithBinary")
    devices = [device._open() for device in context.devices]
    lengths = [len(binary) for binary in binaries]
    buffers = [ffi.new("unsigned char[]", binary) for binary in binaries]
    statuses = ffi.new("cl_int[]", len(devices))
    try:
        ptr = context._api.clCreateProgramWithBinary(
            context._open(), len(devices), devices, lengths, buffers, statuses
        )
    except OpenCLError as error:
        _check(context, None, error.code, error.function)
        raise
    return own_deferred(context, "Program", ptr)


def from_built_ins(context: Context, names: Sequence[str]) -> Handle:
    devices = [device._open() for device in context.devices]
    ptr = context._api.clCreateProgramWithBuiltInKernels(
        context._open(), len(devices), devices, ";".join(names).encode()
    )
    program = own_deferred(context, "Program", ptr)
    if context._quirks.built_in_kernels_need_building:
        interruptibly(lambda: build(context, program, ARGUMENT_INFO))
    return program


def build(context: Context, program: Handle, options: str, listing: Listing | None = None) -> None:
    function = context._api.raw.clBuildProgram
    code = function(program, 0, ffi.NULL, _c_options(context, options), ffi.NULL, ffi.NULL)
    _check(context, program, code, "clBuildProgram", options, listing)


def compile_object(context: Context, program: Handle, options: str, listing: Listing) -> None:
    programs = [from_text(context, text) for text in listing.headers.values()]
    names = [_c_string(name) for name in listing.headers]
    embedded = (len(names), programs or ffi.NULL, names or ffi.NULL)
    function = context._api.raw.clCompileProgram
    code = function(
        program, 0, ffi.NULL, _c_options(context, options), *embedded, ffi.NULL, ffi.NULL
    )
    _check(context, program, code, "clCompileProgram", options, listing)


def link(context: Context, inputs: list[Handle], options: str) -> Handle:
    if context._quirks.link_drops_argument_info:
        options += f" {ARGUMENT_INFO}"
    code = ffi.new("cl_int *")
    devices = [device._open() for device in context.devices]
    # Unchecked, because a failed link may still return a program: it holds the log.
    given = (len(devices), devices, _c_options(context, options), len(inputs), inputs)
    ptr = context._api.raw.clLinkProgram(context._open(), *given, ffi.NULL, ffi.NULL, code)
    program = own_deferred(context, "Program", ptr) if ptr else None
    _check(context, program, code[0], "clLinkProgram", options)
    if program is None:
        raise error_for(c.CL_LINK_PROGRAM_FAILURE, "clLinkProgram")
    return program


def _check(
    context: Context,
    program: Handle | None,
    code: int,
    function: str,
    options: str = "",
    listing: Listing | None = None,
) -> None:
    if code == c.CL_SUCCESS and not _is_ours_to_refuse_warnings(context, options):
        return
    if code != c.CL_SUCCESS and code not in _FAILURES:
        raise error_for(code, function)

    from clwrap._program.diagnostics import build_error, warnings_as_errors

    log = "" if program is None else read_log(context._api, program, context.devices)
    if code == c.CL_SUCCESS:
        if (strict_log := warnings_as_errors(log)) == log:
            return
        code, log = _FAILURE_OF[function], strict_log
    summary = f"{_FAILURES[code].format(options=options)} {context._describe()}"
    files = listing.source.includes.files if listing else ()
    raise build_error(code, function, summary, listing.retell(log) if listing else log, files)


def read_log(api: Api, program: Handle, devices: Sequence[Device]) -> str:
    """The devices' build logs, without repeats."""
    logs = [
        text(query(api.clGetProgramBuildInfo, program, device._open(), c.CL_PROGRAM_BUILD_LOG))
        for device in devices
    ]
    return "\n".join(dict.fromkeys(log for log in logs if log))


def needs_linking(api: Api, program: Handle, device: Device) -> bool:
    answer = query(api.clGetProgramBuildInfo, program, device._open(), c.CL_PROGRAM_BINARY_TYPE)
    return number(answer) in (BinaryType.COMPILED_OBJECT, BinaryType.LIBRARY)


def is_executable(api: Api, program: Handle, device: Device) -> bool:
    status = query(api.clGetProgramBuildInfo, program, device._open(), c.CL_PROGRAM_BUILD_STATUS)
    return number(status) == c.CL_BUILD_SUCCESS and not needs_linking(api, program, device)


def read_binaries(api: Api, program: Handle, devices: Sequence[Device]) -> list[bytes]:
    """The driver's binary for each of `devices`, in that order."""
    order = sizes(query(api.clGetProgramInfo, program, c.CL_PROGRAM_DEVICES))
    lengths = sizes(query(api.clGetProgramInfo, program, c.CL_PROGRAM_BINARY_SIZES))
    buffers = [ffi.new("unsigned char[]", length) for length in lengths]
    if any(lengths):
        pointers = ffi.new("unsigned char *[]", buffers)
        size = ffi.sizeof(pointers)
        api.clGetProgramInfo(program, c.CL_PROGRAM_BINARIES, size, pointers, ffi.NULL)
    # Drivers may answer for sub-devices with their parent's one binary.
    by_device = dict(zip(order, buffers, strict=False))
    return [bytes(ffi.buffer(by_device.get(device._ptr, buffers[0]))) for device in devices]


def read_kernel_names(api: Api, program: Handle) -> tuple[str, ...]:
    if not number(query(api.clGetProgramInfo, program, c.CL_PROGRAM_NUM_KERNELS)):
        return ()
    return words(query(api.clGetProgramInfo, program, c.CL_PROGRAM_KERNEL_NAMES))


def create_kernel(api: Api, program: Handle, name: str) -> Handle:
    return own(api, "Kernel", api.clCreateKernel(program, name.encode()), owner=program)


def read_all_declarations(api: Api, program: Handle) -> Declarations:
    if not read_kernel_names(api, program):  # some drivers call that an error
        return {}
    found = enumerate_handles(api.clCreateKernelsInProgram, program)
    kernels = [own(api, "Kernel", ptr, owner=program) for ptr in found]
    return {
        text(query(api.clGetKernelInfo, x, c.CL_KERNEL_FUNCTION_NAME)): read_declarations(api, x)
        for x in kernels
    }
