"""`clwrap info`."""

from __future__ import annotations

import enum
import json
import sys
from typing import Any

import clwrap as cl
from clwrap._cli import child
from clwrap._device.selection import _working_devices
from clwrap._driver import loader
from clwrap._driver.info import Info

Properties = dict[str, Any]


def run(as_json: bool) -> int:
    platforms = [_platform(index, platform) for index, platform in enumerate(cl.platforms())]
    if as_json:
        print(json.dumps({"platforms": platforms}, indent=2))
    elif platforms:
        print("\n\n".join(map(_platform_text, platforms)))
    if not any(platform["devices"] for platform in platforms):
        raise loader.no_device_error()
    if not as_json:
        _print_default()
    return 0


def _print_default() -> None:
    try:
        device = cl.select_device()
    except cl.NoDeviceError as error:
        print(f"clwrap: {error}", file=sys.stderr)
    else:
        print(f"\ncl.Context() uses {position_of(device)}, {device.name}")


def position_of(device: cl.Device) -> str:
    """The query that selects a device."""
    return f"{cl.platforms().index(device.platform)}:{device.platform.devices.index(device)}"


def _platform(index: int, platform: cl.Platform) -> Properties:
    devices = [
        {"query": position_of(device), **_properties(device)}
        for device in _working_devices(platform)
    ]
    return {"index": index, **_properties(platform), "devices": devices}


def _properties(subject: cl.Platform | cl.Device) -> Properties:
    """Every info property. One that the driver does not report is None."""
    members = [item for base in type(subject).__mro__ for item in vars(base).items()]
    names = [name for name, member in members if isinstance(member, Info)]
    properties: Properties = {}
    for name in [*names, "numeric_version"]:
        try:
            properties[name] = _plain(getattr(subject, name))
        except (cl.UnsupportedError, cl.OpenCLError):
            properties[name] = None
    return properties


def _plain(value: object) -> object:
    """A property's value in JSON's types."""
    if isinstance(value, enum.IntFlag):
        unknown = value.value & ~sum(type(value))
        return [member.name for member in type(value) if member in value] + (
            [hex(unknown)] if unknown else []
        )
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, cl.Version):
        return ".".join(map(str, value))
    if isinstance(value, cl.NameVersion):
        return {"name": value.name, "version": _plain(value.version)}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.hex()
    return value


def _platform_text(platform: Properties) -> str:
    lines = [f"Platform {platform['index']}: {platform['name']}", f"  {platform['version']}"]
    for device in platform["devices"]:
        lines.append(f"\n  Device {device['query']}: {device['name']}")
        lines += [f"    {label:<16}{value}" for label, value in _highlights(device).items()]
    if not platform["devices"]:
        lines.append("  no devices")
    return "\n".join(lines)


def _highlights(device: Properties) -> dict[str, str]:
    features = {
        "double": device["double_fp_config"],
        "half": "cl_khr_fp16" in (device["extensions"] or ()),
        "images": device["image_support"],
        "SVM": device["svm_capabilities"],
        "pipes": device["pipe_support"],
        "SPIR-V": device["il_version"],
        "sub-groups": device["max_num_sub_groups"],
        "sub-devices": device["partition_properties"],
        "out-of-order queues": "OUT_OF_ORDER" in (device["queue_properties"] or ()),
    }
    memory, largest = byte_size(device["global_mem_size"]), byte_size(device["max_mem_alloc_size"])
    return {
        "type": ", ".join(device["type"] or ()) + ("" if device["available"] else " (unavailable)"),
        "version": device["version"],
        "driver": device["driver_version"],
        "compute units": f"{device['max_compute_units']} at {device['max_clock_frequency']} MHz",
        "global memory": f"{memory}, up to {largest} in one buffer",
        "local memory": byte_size(device["local_mem_size"]),
        "work groups": f"up to {device['max_work_group_size']} work items",
        "features": ", ".join(name for name, present in features.items() if present) or "none",
    }


def send_highlights() -> None:
    """Describe the default device to the parent process."""
    for item in _highlights(_properties(cl.select_device())).items():
        child.send(item)


def byte_size(nbytes: int | None) -> str:
    if nbytes is None:
        return "unknown"
    for unit, size in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if nbytes >= size:
            return f"{nbytes / size:.1f} {unit}"
    return f"{nbytes} bytes"
