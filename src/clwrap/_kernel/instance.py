"""A `cl_kernel` that one launch at a time uses, and what has been set on it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._driver.api import Api, error_for
from clwrap._driver.handle import Handle
from clwrap._kernel.converters import Converter, Setting, size_of
from clwrap._memory.kernel_argument import Argument
from clwrap._queue.state import QueueState

_UNSET = object()


class Instance:
    """Sets only the arguments that differ from the last launch's."""

    def __init__(self, api: Api, handle: Handle, converters: Sequence[Converter]) -> None:
        self.ptr = handle.ptr
        self.event = ffi.new("uintptr_t *")
        self._api, self._handle, self._converters = api, handle, converters
        self._set_value = api.raw.clSetKernelArg
        self._serials = [0] * len(converters)
        self._numbers: list[object] = [_UNSET] * len(converters)
        self._indirect: tuple[int, ...] = ()

    def take(self, arguments: Sequence[object], state: QueueState) -> object:
        """Check and set a call's arguments. Hold the result until the launch is enqueued."""
        serials, numbers, held = self._serials, self._numbers, []
        for index, value in enumerate(arguments):
            if value is numbers[index]:
                continue
            if type(value) is int or type(value) is float:  # immutable, so `is` finds a repeat
                self._set(index, self._converters[index].convert(value))
                numbers[index] = value
                continue
            setting: Any = getattr(value, "_argument", None)
            if type(setting) is not Argument or setting.serial != serials[index] or setting.mapped:
                setting = self._converters[index].convert(value)
                self._set(index, setting)
            if type(setting) is Argument:
                held.append(setting)
                if setting.borrowed or setting.queue:
                    setting.admit_to(state, self._converters[index].label)
        return held

    def set_all(self, settings: Sequence[Setting]) -> None:
        for index, setting in enumerate(settings):
            if isinstance(setting, bytes) or setting.serial != self._serials[index]:
                self._set(index, setting)

    def _set(self, index: int, setting: Setting) -> None:
        self._numbers[index] = _UNSET
        if isinstance(setting, bytes):
            self._serials[index] = 0
            code = self._set_value(self.ptr, index, len(setting), setting)
        else:
            self._serials[index] = setting.serial
            if setting.is_svm:
                code = self._api.raw.clSetKernelArgSVMPointer(self.ptr, index, _pointer(setting))
            else:
                code = self._set_value(self.ptr, index, setting.size, setting.data or ffi.NULL)
        if code:
            converter = self._converters[index]
            if code == c.CL_INVALID_ARG_SIZE and converter.dtype is None:
                raise TypeError(
                    f"{converter.label}: its type does not have {size_of(setting)} bytes"
                )
            raise error_for(code, "clSetKernelArg", f"{converter.label}: the driver refused it")

    def set_indirect(self, allocations: Sequence[Argument]) -> None:
        serials = tuple(argument.serial for argument in allocations)
        if serials and serials != self._indirect:
            pointers = ffi.new("void *[]", [_pointer(argument) for argument in allocations])
            self._api.clSetKernelExecInfo(
                self.ptr, c.CL_KERNEL_EXEC_INFO_SVM_PTRS, ffi.sizeof(pointers), pointers
            )
            self._indirect = serials


def _pointer(argument: Argument) -> Any:
    return ffi.cast("void *", int.from_bytes(argument.data or b"", sys.byteorder))
