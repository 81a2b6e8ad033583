"""Idiomatic, safe and fast OpenCL for Python.

Each name is imported on first use, so a program pays only for the parts that it needs.
"""

import importlib
from typing import TYPE_CHECKING

# Exit handlers run newest first, and ours must come after the program's own.
from clwrap import _process  # noqa: F401

if TYPE_CHECKING:
    from clwrap import gl as gl
    from clwrap import interop as interop
    from clwrap import types
    from clwrap._context import Context
    from clwrap._device import Device, Platform, platforms
    from clwrap._device_queue import DeviceQueue
    from clwrap._event import Event, Profile, WaitFor, wait
    from clwrap._info import NameVersion, Version
    from clwrap._kernel.kernel import BoundKernel, Kernel, SubGroupInfo, WorkGroupInfo
    from clwrap._kernel.local_memory import LocalMemory
    from clwrap._kernel.native import NativeKernel
    from clwrap._kernel.signature import Parameter
    from clwrap._kernel.work_size import Size
    from clwrap._memory.base import Memory
    from clwrap._memory.buffer import Buffer
    from clwrap._memory.image import Image
    from clwrap._memory.image_format import ImageFormat
    from clwrap._memory.mapping import Mapping
    from clwrap._memory.pinned import pinned_empty
    from clwrap._memory.pipe import Pipe
    from clwrap._memory.sampler import Sampler
    from clwrap._memory.svm import SVM
    from clwrap._program.program import Program
    from clwrap._queue import CommandQueue
    from clwrap._resource import Resource
    from clwrap._selection import devices, select_device
    from clwrap._trace import Trace, trace
    from clwrap._user_event import UserEvent
    from clwrap.enums import (
        AddressingMode,
        AddressSpace,
        AffinityDomain,
        AtomicCapabilities,
        BinaryType,
        CacheType,
        ChannelOrder,
        ChannelType,
        CommandType,
        DeviceEnqueueCapabilities,
        DeviceType,
        DotProductCapabilities,
        EventStatus,
        ExecutionCapabilities,
        FilterMode,
        FloatConfig,
        ImageKind,
        LocalMemoryType,
        PartitionType,
        QueueProperties,
        SVMCapabilities,
    )
    from clwrap.errors import (
        BuildError,
        BuildWarning,
        ClosedError,
        Error,
        NoDeviceError,
        OpenCLError,
        OutOfMemoryError,
        UnsupportedError,
    )
    from clwrap.types import struct

__version__ = "1.0.0"

__all__ = [
    "SVM",
    "AddressSpace",
    "AddressingMode",
    "AffinityDomain",
    "AtomicCapabilities",
    "BinaryType",
    "BoundKernel",
    "Buffer",
    "BuildError",
    "BuildWarning",
    "CacheType",
    "ChannelOrder",
    "ChannelType",
    "ClosedError",
    "CommandQueue",
    "CommandType",
    "Context",
    "Device",
    "DeviceEnqueueCapabilities",
    "DeviceQueue",
    "DeviceType",
    "DotProductCapabilities",
    "Error",
    "Event",
    "EventStatus",
    "ExecutionCapabilities",
    "FilterMode",
    "FloatConfig",
    "Image",
    "ImageFormat",
    "ImageKind",
    "Kernel",
    "LocalMemory",
    "LocalMemoryType",
    "Mapping",
    "Memory",
    "NameVersion",
    "NativeKernel",
    "NoDeviceError",
    "OpenCLError",
    "OutOfMemoryError",
    "Parameter",
    "PartitionType",
    "Pipe",
    "Platform",
    "Profile",
    "Program",
    "QueueProperties",
    "Resource",
    "SVMCapabilities",
    "Sampler",
    "Size",
    "SubGroupInfo",
    "Trace",
    "UnsupportedError",
    "UserEvent",
    "Version",
    "WaitFor",
    "WorkGroupInfo",
    "devices",
    "pinned_empty",
    "platforms",
    "select_device",
    "struct",
    "trace",
    "types",
    "wait",
]

_NAMES_BY_MODULE = {
    "_context": "Context",
    "_device": "Device Platform platforms",
    "_device_queue": "DeviceQueue",
    "_kernel.work_size": "Size",
    "_memory.base": "Memory",
    "_resource": "Resource",
    "_event": "Event WaitFor Profile wait",
    "_info": "NameVersion Version",
    "_kernel.kernel": "BoundKernel Kernel SubGroupInfo WorkGroupInfo",
    "_kernel.local_memory": "LocalMemory",
    "_kernel.native": "NativeKernel",
    "_kernel.signature": "Parameter",
    "_memory.buffer": "Buffer",
    "_memory.image": "Image",
    "_memory.image_format": "ImageFormat",
    "_memory.mapping": "Mapping",
    "_memory.pinned": "pinned_empty",
    "_memory.pipe": "Pipe",
    "_memory.sampler": "Sampler",
    "_memory.svm": "SVM",
    "_program.program": "Program",
    "_queue": "CommandQueue",
    "_selection": "devices select_device",
    "_trace": "Trace trace",
    "_user_event": "UserEvent",
    "types": "struct",
}
_SUBMODULES = ("enums", "errors", "gl", "interop", "types")


def _load(name: str) -> object:
    if name in _SUBMODULES:
        return importlib.import_module(f"clwrap.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'clwrap' has no attribute {name!r}")
    homes = [module for module, names in _NAMES_BY_MODULE.items() if name in names.split()]
    home = homes[0] if homes else "errors" if name.endswith(("Error", "Warning")) else "enums"
    value = globals()[name] = getattr(importlib.import_module(f"clwrap.{home}"), name)
    return value


if not TYPE_CHECKING:  # a type checker would take it to mean that any name exists
    __getattr__ = _load


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
