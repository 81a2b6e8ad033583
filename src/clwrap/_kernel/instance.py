"""A `cl_kernel` that one launch at a time uses, and what has been set on it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.api import error_for
from clwrap._driver.handle import Handle
from clwrap._kernel.converters import Converter, Setting, size_of
from clwrap._kernel.faults import REPORT_PART, TAG_PART, VIEW_PART
from clwrap._memory.kernel_argument import POINTER_SIZE, Argument
from clwrap._queue.state import QueueState

_UNSET = object()


class Instance:
    """Sets only the arguments that differ from the last launch's."""

    def __init__(
        self,
        context: Context,
        handle: Handle,
        new_kernel: Callable[[], Handle],
        converters: Sequence[Converter],
    ) -> None:
        self.event = ffi.new("uintptr_t *")
        self._api, self._new_kernel, self._converters = context._api, new_kernel, converters
        self._set_value = context._api.raw.clSetKernelArg
        self._svm_sticks = context._quirks.svm_argument_sticks
        self._start_with(handle)

    def _start_with(self, handle: Handle) -> None:
        self._handle, self.ptr = handle, handle.ptr
        self._serials = [0] * len(self._converters)
        self._numbers: list[object] = [_UNSET] * len(self._converters)
        self._indirect: tuple[int, ...] = ()
        self._stuck: set[int] = set()  # the parameters that can take only SVM from now on
        self._is_spoiled = False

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
                if setting.borrowed or setting.guard:
                    setting.admit_to(state, self._converters[index].label)
        if self._is_spoiled:
            self._start_with(self._new_kernel())
            return self.take(arguments, state)
        return held

    def set_all(self, settings: Sequence[Setting]) -> None:
        for index, setting in enumerate(settings):
            if isinstance(setting, bytes) or setting.serial != self._serials[index]:
                self._set(index, setting)
        if self._is_spoiled:
            self._start_with(self._new_kernel())
            self.set_all(settings)

    def _set(self, index: int, setting: Setting) -> None:
        self._numbers[index] = _UNSET
        if index in self._stuck and (isinstance(setting, bytes) or not setting.is_svm):
            self._is_spoiled = True
        converter = self._converters[index]
        position = converter.position
        if isinstance(setting, bytes):
            self._serials[index] = 0
            code = self._set_value(self.ptr, position, len(setting), setting)
        else:
            self._serials[index] = setting.serial
            if setting.is_svm:
                code = self._api.raw.clSetKernelArgSVMPointer(self.ptr, position, _pointer(setting))
                if self._svm_sticks:
                    self._stuck.add(index)
            else:
                code = self._set_value(self.ptr, position, setting.size, setting.data or ffi.NULL)
            if converter.view_size and setting.data and not code:
                view = setting.data[POINTER_SIZE:]
                code = self._set_value(self.ptr, position + VIEW_PART, converter.view_size, view)
        if code:
            if code == c.CL_INVALID_ARG_SIZE and converter.dtype is None:
                raise TypeError(
                    f"{converter.label}: its type does not have {size_of(setting)} bytes"
                )
            raise error_for(code, "clSetKernelArg", f"{converter.label}: the driver refused it")

    def set_report(self, report: Argument, tags: dict[int, bytes]) -> None:
        """Tell each checked array where to note a fault, and under what tag."""
        for position, tag in tags.items():
            self._api.clSetKernelArg(self.ptr, position + REPORT_PART, report.size, report.data)
            self._api.clSetKernelArg(self.ptr, position + TAG_PART, len(tag), tag)

    def set_indirect(self, allocations: Sequence[Argument]) -> None:
        serials = tuple(argument.serial for argument in allocations)
        if serials and serials != self._indirect:
            pointers = ffi.new("void *[]", [_pointer(argument) for argument in allocations])
            self._api.clSetKernelExecInfo(
                self.ptr, c.CL_KERNEL_EXEC_INFO_SVM_PTRS, ffi.sizeof(pointers), pointers
            )
            self._indirect = serials


def _pointer(argument: Argument) -> Any:
    address = (argument.data or b"")[:POINTER_SIZE]
    return ffi.cast("void *", int.from_bytes(address, sys.byteorder))
