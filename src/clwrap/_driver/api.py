"""A platform's OpenCL functions: resolved on first use, version-checked, raising on errors."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._cdef.commands import COMMANDS
from clwrap._driver.quirks import Quirks
from clwrap._runtime import process
from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.errors import OpenCLError, OutOfMemoryError, UnsupportedError

Function = Callable[..., Any]

_OUT_OF_MEMORY = (c.CL_MEM_OBJECT_ALLOCATION_FAILURE, c.CL_OUT_OF_HOST_MEMORY)
_ICD2_TAG = 0x4F50454E434C3331 if ffi.sizeof("void *") == 8 else 0x434C3331
_ALLOCATORS = ("clCreateBuffer", "clCreateImage", "clCreatePipe")

reclaim_hooks: list[Callable[[], None]] = []
"""Run after a garbage collection for lack of memory, the highest layer's first, to free more."""


def error_for(code: int, function: str, message: str = "") -> OpenCLError:
    # From other functions, CL_OUT_OF_RESOURCES more often means that a kernel has faulted.
    exhausted = code == c.CL_OUT_OF_RESOURCES and function.startswith(_ALLOCATORS)
    kind = OutOfMemoryError if exhausted or code in _OUT_OF_MEMORY else OpenCLError
    return kind(code, function, message)


def reclaim_memory() -> None:
    gc.collect()
    for hook in reversed(reclaim_hooks):
        hook()


def parse_version(text: str) -> tuple[int, int]:
    """The numbers in a version string such as "OpenCL 3.0 CUDA"."""
    match = re.search(r"(\d+)\.(\d+)", text)
    return (int(match[1]), int(match[2])) if match else (1, 0)


def query(function: Function, *subject: object) -> bytes:
    """Call a clGet*Info function, whose first arguments are `subject`."""
    size = ffi.new("size_t *")
    function(*subject, 0, ffi.NULL, size)
    if not size[0]:
        return b""
    value = ffi.new("char[]", size[0])
    function(*subject, size[0], value, ffi.NULL)
    return bytes(ffi.buffer(value))


def enumerate_handles(function: Function, *subject: object) -> list[int]:
    """Call a function that ends in (capacity, handles, count), such as clGetDeviceIDs."""
    count = ffi.new("cl_uint *")
    function(*subject, 0, ffi.NULL, count)
    if not count[0]:
        return []
    handles = ffi.new("uintptr_t[]", count[0])
    function(*subject, count[0], handles, ffi.NULL)
    return list(handles)


def checked(name: str, function: Function) -> Function:
    """Wrap a C function to raise its errors. An `errcode_ret` argument is supplied here."""

    def recover(code: int) -> None:
        error = error_for(code, name)
        if not (isinstance(error, OutOfMemoryError) and name.startswith(("clCreate", "clEnqueue"))):
            raise error
        reclaim_memory()

    def call_with_status(*arguments: object) -> None:
        if code := function(*arguments):
            recover(code)
            if code := function(*arguments):
                raise error_for(code, name)

    def call_with_errcode(*arguments: object) -> Any:
        code = ffi.new("cl_int *")
        result = function(*arguments, code)
        if code[0]:
            recover(code[0])
            result = function(*arguments, code)
            if code[0]:
                raise error_for(code[0], name)
        return result

    wrappers = {"status": call_with_status, "errcode": call_with_errcode, "none": function}
    return wrappers[COMMANDS[name][1]]


class _Functions:
    """A namespace whose attributes are resolved once, and withdrawn in a forked child."""

    def __init__(self, resolve: Callable[[str], Function]) -> None:
        self._resolve = resolve
        _namespaces.append(self)

    def __getattr__(self, name: str) -> Function:
        if name not in COMMANDS:
            raise AttributeError(name)
        process.check_not_forked()
        function = self._resolve(name)
        setattr(self, name, function)
        return function


_namespaces: list[_Functions] = []


def withdraw_all_functions() -> None:
    """Make every call resolve its function again, which raises in a forked child."""
    for namespace in _namespaces:
        for name in COMMANDS:
            vars(namespace).pop(name, None)


class Api(_Functions):
    """The functions of one platform. `api.clFoo(...)` raises; `api.raw.clFoo(...)` does not.

    Args:
        platform: The platform's handle.
        loader: The library to call through, or None to use the driver's own dispatch table.
    """

    def __init__(self, platform: int, loader: Any) -> None:
        super().__init__(lambda name: checked(name, getattr(self.raw, name)))
        self.raw = _Functions(self._resolve_raw)
        self.platform = platform
        self._loader = loader
        self._addresses: dict[str, int] = {}
        self._has_table = loader is None
        self._lock: RLock | None = None
        self.name = self._text(c.CL_PLATFORM_NAME)
        self.version_text = self._text(c.CL_PLATFORM_VERSION)
        self.version = parse_version(self.version_text)
        self._has_table |= "cl_khr_icd" in self._text(c.CL_PLATFORM_EXTENSIONS).split()
        self.quirks = Quirks(self.name)
        self.synchronous = self.quirks.runs_commands_in_the_caller
        if self.synchronous:
            self._lock = RLock()
        if self._has_table:
            self._supply_dispatch_data()

    def _supply_dispatch_data(self) -> None:
        """Do for an ICD 2 driver what an old loader, or none, has left undone.

        A newer loader, such as PyOpenCL's, calls through the second word of each handle, which
        objects copy from their platform when they are made. Left at 0, it crashes.
        """
        words = ffi.cast("uintptr_t *", self.platform)  # other drivers' handles may have only one
        table = words[0]
        if ffi.cast("uintptr_t *", table)[0] == _ICD2_TAG and not words[1]:
            name = b"clIcdSetPlatformDispatchDataKHR"
            if address := self.raw.clGetExtensionFunctionAddressForPlatform(self.platform, name):
                ffi.cast("cl_int __stdcall(*)(uintptr_t, uintptr_t)", address)(self.platform, table)

    def owns(self, handle: int) -> bool:
        """Whether a handle is this driver's: each starts with its driver's dispatch table."""
        return not self._has_table or bool(_table(handle) == _table(self.platform))

    def address(self, name: str) -> int:
        """A function's address, for the C module."""
        function = getattr(self.raw, name)  # in a forked child, this raises
        if name not in self._addresses:
            self._addresses[name] = int(ffi.cast("uintptr_t", function))
        return self._addresses[name]

    @cached_property
    def waiting_functions(self) -> tuple[int, ...]:
        """The addresses that the C module's `poll` calls."""
        return tuple(map(self.address, ("clFlush", "clGetEventInfo", "clWaitForEvents")))

    @cached_property
    def blocking_transfers(self) -> list[Function]:
        """A buffer's read, then its write: `(queue, buffer, offset, array, is_write) -> code`."""
        names, speedups = ("clEnqueueReadBuffer", "clEnqueueWriteBuffer"), process.speedups
        if speedups is None or self.synchronous:
            return [partial(_blocking_transfer, getattr(self.raw, name)) for name in names]
        return [partial(speedups.transfer, self.address(name)) for name in names]

    def _text(self, parameter: int) -> str:
        get_info = checked("clGetPlatformInfo", self._find("clGetPlatformInfo"))
        return query(get_info, self.platform, parameter).rstrip(b"\0").decode(errors="replace")

    def _resolve_raw(self, name: str) -> Function:
        # Callers check extensions, since those belong to devices.
        needs = COMMANDS[name][0]
        if isinstance(needs, tuple) and needs > self.version:
            raise UnsupportedError(
                f"{name} needs OpenCL {needs[0]}.{needs[1]}, but platform {self.name!r} "
                f"has OpenCL {self.version[0]}.{self.version[1]}"
            )
        if name == "clFinish" and self.quirks.blocking_calls_return_early:
            return self._finish_by_marker
        function, lock = self._find(name), self._lock
        if lock is None:
            return function

        def serialized(*arguments: object) -> Any:
            with unless_finalizing(lock):
                return function(*arguments)

        return serialized

    def _finish_by_marker(self, queue: object) -> Any:
        raw, marker = self.raw, ffi.new("uintptr_t *")
        if code := raw.clEnqueueMarkerWithWaitList(queue, 0, ffi.NULL, marker):
            return code
        try:
            return raw.clFlush(queue) or raw.clWaitForEvents(1, marker)
        finally:
            raw.clReleaseEvent(marker[0])

    def _find(self, name: str) -> Function:
        function: Function | None = symbol(self._loader, name)
        slot = COMMANDS[name][2]
        if self._has_table and slot is not None:
            entry = _table(self.platform)[slot]
            if not entry:  # the loader would jump to address 0
                function = None
            elif function is None:  # no loader, or one older than the driver
                function = ffi.cast(f"{name}_fn", entry)
        if function is None:
            raise UnsupportedError(f"the OpenCL driver does not implement {name}")
        return function


def _blocking_transfer(
    function: Function, queue: int, buffer: int, offset: int, array: Any, is_write: bool
) -> Any:
    pointer = ffi.from_buffer(array, require_writable=not is_write)
    return function(queue, buffer, True, offset, len(pointer), pointer, 0, ffi.NULL, ffi.NULL)


def symbol(library: Any, name: str) -> Function | None:
    """A library's function, or None if it has none of that name."""
    try:
        function: Function = getattr(library, name)
    except (AttributeError, ffi.error):
        return None
    return function


def _table(handle: int) -> Any:
    return ffi.cast("void ***", handle)[0]
