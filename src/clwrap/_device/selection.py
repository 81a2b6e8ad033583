"""Listing devices, and choosing one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from clwrap._device.device import Device, DeviceList, Platform, _platform, platforms
from clwrap._driver import loader
from clwrap._driver.quirks import short_name
from clwrap._runtime import log
from clwrap.enums import DeviceType
from clwrap.errors import NoDeviceError, OpenCLError

_TYPE_NAMES = {
    "gpu": DeviceType.GPU,
    "cpu": DeviceType.CPU,
    "accelerator": DeviceType.ACCELERATOR,
    "custom": DeviceType.CUSTOM,
}


def devices(type: DeviceType | str | None = None) -> list[Device]:
    """A list of every device on this machine, or of those of one type, such as `"gpu"`.

    Examples:
        >>> [device.name for device in cl.devices()]
        [...]
    """
    wanted = None if type is None else device_type(type)
    found = [device for group in _devices_by_platform() for device in group]
    return DeviceList(device for device in found if wanted is None or device.type & wanted)


def select_device(query: DeviceType | str | None = None) -> Device:
    """The best `Device` that matches a query.

    Args:
        query: `"gpu"`, `"cpu"`, a platform and device position such as `"0:1"`, or part of a
            device's or platform's name, in any case. The default is the `CLWRAP_DEVICE` environment
            variable, or else any device. Of several matches the best is taken: a GPU first, then
            the one with the most compute power.

    Raises:
        NoDeviceError: Nothing matches.

    Examples:
        >>> cl.select_device() in cl.devices()
        True
    """
    if isinstance(query, DeviceType):
        query = next((name for name, each in _TYPE_NAMES.items() if each == query), repr(query))
    if query is not None and not isinstance(query, str):
        raise TypeError(f"a device query is a string such as 'gpu', got {query!r}")
    origin = "" if query is not None else " (from CLWRAP_DEVICE)"
    query = (os.environ.get("CLWRAP_DEVICE", "") if query is None else query).strip()
    matches = _matches(query.lower())
    if matches:
        return max(matches, key=_merit)
    listing = [
        f"\n  {i}:{j}  {device.name} ({platform.name})"
        for i, platform in enumerate(platforms())
        for j, device in enumerate(_working_devices(platform))
    ]
    if not listing:
        raise loader.no_device_error()
    listing += [
        f"\n{cure}."
        for platform in platforms()
        if (cure := platform._api.quirks.cure_for_no_devices) and not _working_devices(platform)
    ]
    raise NoDeviceError(f"no device matches {query!r}{origin}. There are:{''.join(listing)}")


def device_type(type: DeviceType | str) -> DeviceType:
    if not isinstance(type, str):
        return DeviceType(type)
    if type.lower() not in _TYPE_NAMES:
        raise ValueError(f"unknown device type {type!r}: use one of {', '.join(_TYPE_NAMES)}")
    return _TYPE_NAMES[type.lower()]


def _matches(query: str) -> list[Device]:
    position = re.fullmatch(r"(\d+):(\d+)", query)
    found: list[Device] = []
    for index, group in enumerate(_devices_by_platform()):
        if position is None:
            found += [device for device in group if _fits(device, query) and device.available]
        elif index == int(position[1]):
            return list(group[int(position[2]) :][:1])
    return found


def _fits(device: Device, query: str) -> bool:
    if query in _TYPE_NAMES:
        return _TYPE_NAMES[query] in device.type
    platform = device.platform.name
    names = (device.name, platform, short_name(platform))
    return any(query in name.lower() for name in names)


def _merit(device: Device) -> tuple[bool, bool, bool, int]:
    is_gpu = DeviceType.GPU in device.type and not device._is_cpu  # simulators claim every type
    return (
        is_gpu,
        DeviceType.CUSTOM not in device.type,
        is_gpu and not device.host_unified_memory,
        # CPU drivers report one processor's clock differently, so only GPUs compare theirs.
        device.max_compute_units * (device.max_clock_frequency if is_gpu else 1),
    )


def _devices_by_platform() -> Iterator[tuple[Device, ...]]:
    for api in loader.apis():
        yield _working_devices(_platform(api))


def _working_devices(platform: Platform) -> tuple[Device, ...]:
    try:
        return platform.devices
    except OpenCLError as error:  # one broken driver must not hide the others
        log.logger().warning("skipping %r: %s", platform, error)
        return ()
