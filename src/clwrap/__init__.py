"""Idiomatic, safe and fast OpenCL for Python."""

from clwrap import types
from clwrap._context import Context
from clwrap._device import Device, Platform, platforms
from clwrap._device_queue import DeviceQueue
from clwrap._event import Event, Profile, UserEvent, wait
from clwrap._info import NameVersion, Version
from clwrap._kernel.kernel import BoundKernel, Kernel, SubGroupInfo, WorkGroupInfo
from clwrap._kernel.local_memory import LocalMemory
from clwrap._kernel.native import NativeKernel
from clwrap._kernel.signature import Parameter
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
from clwrap._selection import devices, select_device
from clwrap._trace import Trace, trace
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
    "SVMCapabilities",
    "Sampler",
    "SubGroupInfo",
    "Trace",
    "UnsupportedError",
    "UserEvent",
    "Version",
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
