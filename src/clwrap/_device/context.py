"""Contexts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.device import Device
from clwrap._device.selection import device_type, select_device
from clwrap._device.selection import devices as list_devices
from clwrap._driver.api import Api, query
from clwrap._driver.destructors import add_destructor_callback
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import Info, number, sizes
from clwrap._driver.resource import Resource, expect, foreign, retain_if
from clwrap._runtime import log, process
from clwrap._runtime.locks import RLock
from clwrap.enums import DeviceType
from clwrap.errors import NoDeviceError, UnsupportedError

T = TypeVar("T")


def _log_driver_message(message: Any, details: Any, details_size: int, user_data: Any) -> None:
    log.logger().error("the driver reports: %s", ffi.string(message).decode(errors="replace"))


_on_driver_message = process.immortal(
    ffi.callback("void __stdcall(char *, void *, size_t, void *)", _log_driver_message)
)


class Context(Resource):
    """A set of devices that share memory objects, programs and events.

    Closing a context cancels its unset user events, finishes its queues, and closes everything
    made in it. The driver's error notifications go to the `clwrap` logger.

    Args:
        devices: A device, several of one platform, or a query for `select_device`.
            The default is the best device.

    Examples:
        >>> with cl.Context() as context:
        ...     queue = cl.CommandQueue(context)
        >>> queue.closed
        True
    """

    reference_count = Info(c.CL_CONTEXT_REFERENCE_COUNT, number, changes=True)
    """The driver's count of references, for debugging."""

    def __init__(self, devices: Device | Iterable[Device] | DeviceType | str | None = None) -> None:
        self._create(_chosen(devices))

    def _create(self, devices: Sequence[Device], properties: Sequence[int] = ()) -> None:
        api = devices[0]._api
        handles = [device._open() for device in devices]
        listed = [c.CL_CONTEXT_PLATFORM, api.platform, *properties, 0]
        arguments = (listed, len(handles), handles, _on_driver_message, ffi.NULL)
        ptr = process.start_driver(lambda: api.clCreateContext(*arguments))
        handle = own(api, "Context", ptr, handles)
        self._start(api, handle, [device._ptr for device in devices])

    def _start(self, api: Api, handle: Handle, device_ptrs: Sequence[int] = ()) -> None:
        device_ptrs = device_ptrs or sizes(
            query(api.clGetContextInfo, handle, c.CL_CONTEXT_DEVICES)
        )
        # References of its own, so that the caller may close the sub-devices it passed.
        self._devices = tuple(Device.from_int_ptr(ptr) for ptr in device_ptrs)
        self._helpers: dict[object, object] = {}
        self._helpers_lock = RLock()
        self._tokens: dict[object, object] = {}
        self._recipes: dict[int, Any] = {}  # see _memory/recipes.py
        # The devices share a driver, so their quirks differ only between CPUs and GPUs. These are a
        # GPU's if there is one. For a quirk of CPUs alone (cuts_long_loops_short), ask the device.
        self._quirks = min(self._devices, key=lambda device: device._is_cpu)._quirks
        self._all_discrete = not any(d._is_cpu or d.host_unified_memory for d in self._devices)
        self._max_allocation = min(device.max_mem_alloc_size for device in self._devices)
        self._max_constant = min(device.max_constant_buffer_size for device in self._devices)
        self._slice_alignment = max(device.mem_base_addr_align for device in self._devices) // 8
        self._attach(api, handle)

    @classmethod
    def from_type(cls, type: DeviceType | str) -> Context:
        """A context of all the devices of one type, on the first platform that has any.

        `type` is a `DeviceType`, or its name such as `"gpu"`.
        """
        candidates = list_devices(type)
        if not candidates:
            raise NoDeviceError(f"there is no device of type {type!r}")
        api = candidates[0]._api
        listed = [c.CL_CONTEXT_PLATFORM, api.platform, 0]
        arguments = (listed, device_type(type), _on_driver_message, ffi.NULL)
        ptr = process.start_driver(lambda: api.clCreateContextFromType(*arguments))
        return cls.from_int_ptr(ptr, retain=False)

    @classmethod
    def from_int_ptr(cls, ptr: int, *, retain: bool = True) -> Context:
        """Wrap another library's `cl_context`. With `retain=False`, take over its reference."""
        api, ptr = foreign(ptr)
        retain_if(retain, api, "Context", ptr)
        context = cls.__new__(cls)
        context._start(api, own(api, "Context", ptr))
        return context

    @classmethod
    def _of_foreign(cls, ptr: int, given: Context | None) -> Context:
        """The context of another library's object: the one that the user gave, or a new wrapper."""
        if given is None:
            return cls.from_int_ptr(ptr)
        if open_context(given).ptr != ptr:
            raise ValueError(f"the handle belongs to another context than {given!r}")
        return given

    @property
    def devices(self) -> tuple[Device, ...]:
        """The context's devices."""
        return self._devices

    def add_destructor_callback(self, fn: Callable[[], object]) -> None:
        """Call `fn` on the dispatcher thread once the driver has destroyed the context."""
        add_destructor_callback(self._api.clSetContextDestructorCallback, self._open(), fn)

    def _device(self, device: Device | None) -> Device:
        """One of the context's devices: the given one, or the first."""
        if device is None:
            return self._devices[0]
        if expect(device, Device, "device") not in self._devices:
            device._open()
            raise ValueError(f"{device!r} is not in {self!r}")
        return self._devices[self._devices.index(device)]

    def _require(self, supports: Callable[[Device], object], feature: str) -> None:
        for device in self._devices:
            device._require(supports(device), feature)

    def _devices_of_program(self, ptr: int) -> tuple[Device, ...]:
        """Those of the devices that another library's program is for."""
        named = sizes(query(self._api.clGetProgramInfo, ptr, c.CL_PROGRAM_DEVICES))
        devices = tuple(device for device in self._devices if device._ptr in named)
        return devices or self._devices  # a driver may name the parents of sub-devices

    def _check_owns(self, other: Context, subject: object) -> None:
        if other._ptr != self._ptr:
            raise ValueError(f"{subject!r} belongs to another context")

    def _token(self, key: object) -> object:
        """An object that stands for `key` in this context, and is quick to look up in a set."""
        return self._tokens.get(key) or self._tokens.setdefault(key, object())

    def _helper(self, make: Callable[[Context], T]) -> T:
        """An object that is made once for the context, on first use, and goes with it."""
        with self._helpers_lock:
            self._open()
            if make not in self._helpers:
                self._helpers[make] = make(self)
            return cast(T, self._helpers[make])

    def _query(self, parameter: int) -> bytes:
        return query(self._api.clGetContextInfo, self._open(), parameter)

    def _close(self, wait: bool) -> None:
        try:
            # The context stays open meanwhile: pending native kernels and callbacks may use it.
            self._close_children(wait)
        finally:
            super()._close(wait=False)
            self._helpers.clear()

    def _describe(self) -> str:
        return "on " + ", ".join(repr(device._label) for device in self._devices)


def open_context(context: Context) -> Handle:
    """The handle of the context that a constructor was given."""
    process.check_not_forked()
    return expect(context, Context, "context")._open()


def _chosen(devices: Device | Iterable[Device] | DeviceType | str | None) -> list[Device]:
    if devices is None or isinstance(devices, DeviceType | str):
        chosen = [select_device(devices)]
    elif isinstance(devices, Iterable):
        chosen = list(dict.fromkeys(expect(each, Device, "each device") for each in devices))
    else:
        chosen = [expect(devices, Device, "devices")]
    if not chosen:
        raise ValueError("a context needs at least one device")
    if len({device._api for device in chosen}) > 1:
        raise ValueError(f"a context's devices must be of one platform, got {chosen}")
    for device in chosen:
        if device.numeric_version < (1, 2):
            raise UnsupportedError(f"clwrap needs OpenCL 1.2, but {device!r} has {device.version}")
    return chosen
