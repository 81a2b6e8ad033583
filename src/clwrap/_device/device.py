"""Platforms and devices."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import cache, cached_property, partial

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.properties import DeviceInfo
from clwrap._driver import loader
from clwrap._driver.api import Api, enumerate_handles, parse_version, query
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import Info, Version, ask, name_versions, number, text, version, words
from clwrap._driver.quirks import Quirks
from clwrap._driver.resource import Resource, foreign, retain_if
from clwrap._runtime import process
from clwrap._runtime.pickling import pickled_as_public
from clwrap._runtime.tables import Table
from clwrap.enums import AffinityDomain, DeviceType, PartitionType
from clwrap.errors import NoDeviceError, OpenCLError, UnsupportedError

_CHANGING_INFO = (c.CL_DEVICE_AVAILABLE, c.CL_DEVICE_REFERENCE_COUNT)
_FIRST_EXTENSION_QUERY = 0x2000


class Platform(Resource):
    """One vendor's OpenCL driver. Get them from `platforms()`.

    A platform lasts as long as the process, so closing it does nothing.

    Examples:
        >>> device = cl.select_device()
        >>> device in device.platform.devices
        True
    """

    name = Info(c.CL_PLATFORM_NAME, text)
    """The platform's name."""
    vendor = Info(c.CL_PLATFORM_VENDOR, text)
    """The vendor's name."""
    profile = Info(c.CL_PLATFORM_PROFILE, text)
    """"FULL_PROFILE" or "EMBEDDED_PROFILE"."""
    extensions = Info(c.CL_PLATFORM_EXTENSIONS, words)
    """The extensions that all of its devices support."""
    extensions_with_version = Info(c.CL_PLATFORM_EXTENSIONS_WITH_VERSION, name_versions)
    """The same, with their versions (3.0)."""
    host_timer_resolution = Info(c.CL_PLATFORM_HOST_TIMER_RESOLUTION, number)
    """The resolution of `Device.host_timer` in nanoseconds; 0 if there is none (2.1)."""
    version = Info(c.CL_PLATFORM_VERSION, text)
    """"OpenCL", the supported version, and the vendor's own words."""

    def __init__(self) -> None:
        raise TypeError("platforms are not constructed: get them from cl.platforms()")

    @classmethod
    def from_int_ptr(cls, ptr: int, *, retain: bool = True) -> Platform:
        """The platform with this handle. Platforms have no reference count to retain."""
        for platform in platforms():
            if platform.int_ptr == ptr:
                return platform
        raise ValueError(f"{ptr!r} is not the handle of a platform that clwrap has found")

    @property
    def numeric_version(self) -> Version:
        """The supported OpenCL version, on drivers of any age."""
        if self._api.version < (3, 0):
            return Version(*self._api.version)
        return version(self._query(c.CL_PLATFORM_NUMERIC_VERSION))

    @cached_property
    def devices(self) -> tuple[Device, ...]:
        """The platform's devices."""
        api = self._api
        try:
            found = process.start_driver(
                partial(enumerate_handles, api.clGetDeviceIDs, self._ptr, c.CL_DEVICE_TYPE_ALL)
            )
        except OpenCLError as error:
            if error.code != c.CL_DEVICE_NOT_FOUND:
                raise
            found = []
        return tuple(Device._wrap(api, Handle(ptr, None)) for ptr in found)

    def info(self, parameter: int) -> bytes:
        """Ask for a vendor's info parameter by number. Returns the raw answer."""
        return ask(self, parameter, f"info parameter {parameter:#x}")

    def unload_compiler(self) -> None:
        """Let the driver free its compiler. The next build loads it again."""
        self._api.clUnloadPlatformCompiler(self._ptr)

    def _query(self, parameter: int) -> bytes:
        return query(self._api.clGetPlatformInfo, self._ptr, parameter)

    def _close(self, wait: bool) -> None:
        pass

    def _describe(self) -> str:
        return repr(self._api.name)


@pickled_as_public
class Device(DeviceInfo):
    """A GPU, CPU or accelerator. Get one from `select_device()` or `devices()`.

    A device can be pickled, to tell another process which one to use. Closing has an effect
    only on sub-devices; the others last as long as the process.

    Its properties are OpenCL's queries, without `CL_DEVICE_`. A version in brackets in the help of
    one is the OpenCL version that added it, and a driver without it raises `UnsupportedError`.

    Examples:
        >>> device = cl.select_device()
        >>> device.name, device.max_compute_units
        ('...', ...)
        >>> device.numeric_version >= (1, 2)
        True
    """

    _answers: dict[int, bytes]
    _label: str

    def __init__(self) -> None:
        raise TypeError("devices are not constructed: get one from cl.select_device()")

    @classmethod
    def _wrap(cls, api: Api, handle: Handle) -> Device:
        device = cls.__new__(cls)
        device._answers = {}
        device._attach(api, handle)
        device._label = device.name
        return device

    @classmethod
    def from_int_ptr(cls, ptr: int, *, retain: bool = True) -> Device:
        """Wrap another library's `cl_device_id`. With `retain=False`, take over its reference."""
        api, ptr = foreign(ptr)
        for device in _platform(api).devices:
            if device._ptr == ptr:
                return device
        retain_if(retain, api, "Device", ptr)
        return cls._wrap(api, _own_sub_device(api, ptr))

    @property
    def platform(self) -> Platform:
        """The platform that the device belongs to."""
        return _platform(self._api)

    @property
    def numeric_version(self) -> Version:
        """The supported OpenCL version, on drivers of any age."""
        major_and_minor = parse_version(self.version)
        if major_and_minor < (3, 0):
            return Version(*major_and_minor)
        return version(self._query(c.CL_DEVICE_NUMERIC_VERSION))

    @property
    def parent_device(self) -> Device | None:
        """The device that a sub-device was split from, or None."""
        ptr = number(self._query(c.CL_DEVICE_PARENT_DEVICE))
        return Device.from_int_ptr(ptr) if ptr else None

    def info(self, parameter: int) -> bytes:
        """Ask for a vendor's info parameter by number. Returns the raw answer."""
        return ask(self, parameter, f"info parameter {parameter:#x}")

    def partition(
        self,
        *,
        equally: int | None = None,
        counts: Sequence[int] | None = None,
        affinity: AffinityDomain | None = None,
    ) -> tuple[Device, ...]:
        """Split the device into sub-devices, in one of three ways.

        Args:
            equally: As many sub-devices as fit, each with this many compute units.
            counts: One sub-device for each of these numbers of compute units.
            affinity: One sub-device for each cache or NUMA node of this kind.
        """
        if sum(way is not None for way in (equally, counts, affinity)) != 1:
            raise TypeError("partition takes exactly one of equally=, counts= and affinity=")
        if affinity is not None:
            way, values = PartitionType.BY_AFFINITY_DOMAIN, [int(affinity)]
        elif counts is not None:
            way, values = PartitionType.BY_COUNTS, [operator.index(count) for count in counts]
        elif equally is not None:
            way, values = PartitionType.EQUALLY, [operator.index(equally)]
        self._require(way in self.partition_properties, f"partitioning {way.name}")
        if affinity is not None:
            self._require(affinity in self.partition_affinity_domain, f"partitioning {affinity!r}")
        elif min(values, default=0) < 1 or sum(values) > self.max_compute_units:
            raise ValueError(
                f"cannot give sub-devices {values} compute units: "
                f"{self!r} has {self.max_compute_units}, and each needs at least 1"
            )
        api, handle = self._api, self._open()
        properties = ffi.new("intptr_t[]", [way, *values, 0, 0])
        parts = enumerate_handles(api.clCreateSubDevices, handle, properties)
        handles = [_own_sub_device(api, ptr, handle) for ptr in parts]
        return tuple(Device._wrap(api, part) for part in handles)

    def host_timer(self) -> int:
        """The host clock that `device_and_host_timer` uses, in nanoseconds."""
        self._require_timers()
        host = ffi.new("cl_ulong *")
        self._api.clGetHostTimer(self._open(), host)
        return int(host[0])

    def device_and_host_timer(self) -> tuple[int, int]:
        """The device's profiling clock and the host clock at one moment, in nanoseconds."""
        self._require_timers()
        times = ffi.new("cl_ulong[2]")
        self._api.clGetDeviceAndHostTimer(self._open(), times, times + 1)
        return times[0], times[1]

    def _require_timers(self) -> None:
        has_timers = self.numeric_version >= (2, 1) and self.platform.host_timer_resolution > 0
        self._require(has_timers, "device and host timers")

    def _require(self, supported: object, feature: str) -> None:
        if not supported:
            raise UnsupportedError(f"device {self._label!r} does not support {feature}")

    def _reported(self, parameter: int) -> int:
        """A numeric capability, or 0 from a driver that is too old to know the query."""
        try:
            return number(self.info(parameter))
        except UnsupportedError:
            return 0

    @cached_property
    def _is_cpu(self) -> bool:
        return DeviceType.CPU in self.type

    @cached_property
    def _quirks(self) -> Quirks:
        return Quirks(self._api.name, self.driver_version, self._is_cpu, self._label)

    def _query(self, parameter: int) -> bytes:
        handle = self._open()
        answer = self._answers.get(parameter)
        if answer is None:
            answer = query(self._api.clGetDeviceInfo, handle, parameter)
            if parameter < _FIRST_EXTENSION_QUERY and parameter not in _CHANGING_INFO:
                self._answers[parameter] = answer
        return answer

    def _close(self, wait: bool) -> None:
        if self._handle is not None and self._handle.release is not None:
            super()._close(wait)

    def _describe(self) -> str:
        return f"{self._label!r} on {self._api.name!r}"

    def _repr_html_(self) -> str | None:
        return DeviceList([self])._repr_html_()

    def __reduce__(self) -> tuple[object, ...]:
        if self.parent_device is not None:
            raise TypeError("a sub-device cannot be pickled: pickle its parent, and partition that")
        # Names survive a change in the order of platforms, which positions would not.
        position = _namesakes(self._api.name, self._label).index(self)
        return Device._unpickle, (self._api.name, self._label, position)

    @classmethod
    def _unpickle(cls, platform_name: str, device_name: str, position: int) -> Device:
        """Stored pickles name this method: it must keep its name and its parameters."""
        namesakes = _namesakes(platform_name, device_name)
        if position >= len(namesakes):
            raise NoDeviceError(f"this machine lacks the pickled device, {device_name!r}")
        return namesakes[position]


class DeviceList(list[Device]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str | None:
        if not self or not all(isinstance(each, Device) and not each.closed for each in self):
            return None  # which asks for the plain `repr`
        figures = ["compute units", "memory GiB", "local KiB", "work group"]
        headings = ["device", "platform", "type", "version", *figures]
        return Table(headings, list(map(_table_row, self)), figures).html()

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)  # so that no pickle names this class


def _table_row(device: Device) -> list[str]:
    kinds = [DeviceType.GPU, DeviceType.CPU, DeviceType.ACCELERATOR, DeviceType.CUSTOM]
    return [
        device.name,
        device.platform.name,
        ", ".join(str(kind.name) for kind in kinds if kind in device.type),
        "{}.{}".format(*device.numeric_version),
        str(device.max_compute_units),
        f"{device.global_mem_size / 2**30:.1f}",
        str(device.local_mem_size // 1024),
        str(device.max_work_group_size),
    ]


def _namesakes(platform_name: str, device_name: str) -> list[Device]:
    matching = [platform for platform in platforms() if platform.name == platform_name.strip()]
    return [each for platform in matching for each in platform.devices if each.name == device_name]


def _own_sub_device(api: Api, ptr: int, parent: Handle | None = None) -> Handle:
    if api.quirks.frees_sub_devices_in_use:
        return Handle(ptr, None, parent)  # nothing tells when the driver is done with it
    return own(api, "Device", ptr, parent)


@cache
def _platform(api: Api) -> Platform:
    platform = Platform.__new__(Platform)
    platform._attach(api, Handle(api.platform, None))
    return platform


def platforms() -> list[Platform]:
    """Every OpenCL platform on this machine. The list is empty if there is no driver.

    Examples:
        >>> [platform.name for platform in cl.platforms()]
        [...]
    """
    return [_platform(api) for api in loader.apis()]
