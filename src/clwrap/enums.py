"""OpenCL's enumerations and flags. They accept values they do not know: vendors add their own."""

from enum import IntEnum, IntFlag
from typing import Self

from clwrap._cdef import constants as c

__all__ = [
    "AddressSpace",
    "AddressingMode",
    "AffinityDomain",
    "AtomicCapabilities",
    "BinaryType",
    "CacheType",
    "ChannelOrder",
    "ChannelType",
    "CommandType",
    "DeviceEnqueueCapabilities",
    "DeviceType",
    "DotProductCapabilities",
    "EventStatus",
    "ExecutionCapabilities",
    "FilterMode",
    "FloatConfig",
    "ImageKind",
    "LocalMemoryType",
    "PartitionType",
    "QueueProperties",
    "SVMCapabilities",
]


class _OpenEnum(IntEnum):
    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, int):
            return None
        member = int.__new__(cls, value)
        member._name_ = f"UNKNOWN_{value:#x}" if value >= 0 else c.ERROR_NAMES.get(value, "FAILED")
        member._value_ = value
        return member

    @classmethod
    def _of(cls, value: object) -> Self:
        """The member that an argument means: itself, or its name in any case."""
        if isinstance(value, cls):
            return value
        names = {
            name.removeprefix("IMAGE_").lower(): each for name, each in cls.__members__.items()
        }
        if not isinstance(value, str):
            raise TypeError(f"expected a {cls.__name__} or its name, got {value!r}")
        if value.lower() not in names:
            raise ValueError(f"{value!r} is no {cls.__name__}: use one of {', '.join(names)}")
        return names[value.lower()]


class DeviceType(IntFlag):
    """What kind of processor a device is."""

    DEFAULT = c.CL_DEVICE_TYPE_DEFAULT
    CPU = c.CL_DEVICE_TYPE_CPU
    GPU = c.CL_DEVICE_TYPE_GPU
    ACCELERATOR = c.CL_DEVICE_TYPE_ACCELERATOR
    CUSTOM = c.CL_DEVICE_TYPE_CUSTOM


class FloatConfig(IntFlag):
    """What a device's floating-point arithmetic supports."""

    DENORM = c.CL_FP_DENORM
    INF_NAN = c.CL_FP_INF_NAN
    ROUND_TO_NEAREST = c.CL_FP_ROUND_TO_NEAREST
    ROUND_TO_ZERO = c.CL_FP_ROUND_TO_ZERO
    ROUND_TO_INF = c.CL_FP_ROUND_TO_INF
    FMA = c.CL_FP_FMA
    SOFT_FLOAT = c.CL_FP_SOFT_FLOAT
    CORRECTLY_ROUNDED_DIVIDE_SQRT = c.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT


class CacheType(_OpenEnum):
    """The kind of cache in front of global memory."""

    NONE = c.CL_NONE
    READ_ONLY_CACHE = c.CL_READ_ONLY_CACHE
    READ_WRITE_CACHE = c.CL_READ_WRITE_CACHE


class LocalMemoryType(_OpenEnum):
    """Whether local memory is dedicated, or lives in global memory."""

    NONE = c.CL_NONE
    LOCAL = c.CL_LOCAL
    GLOBAL = c.CL_GLOBAL


class ExecutionCapabilities(IntFlag):
    """The kinds of kernel that a device runs."""

    KERNEL = c.CL_EXEC_KERNEL
    NATIVE_KERNEL = c.CL_EXEC_NATIVE_KERNEL


class QueueProperties(IntFlag):
    """The options that a queue has, or that a device offers."""

    OUT_OF_ORDER = c.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    PROFILING = c.CL_QUEUE_PROFILING_ENABLE
    ON_DEVICE = c.CL_QUEUE_ON_DEVICE
    ON_DEVICE_DEFAULT = c.CL_QUEUE_ON_DEVICE_DEFAULT


class PartitionType(_OpenEnum):
    """A way to split a device into sub-devices."""

    EQUALLY = c.CL_DEVICE_PARTITION_EQUALLY
    BY_COUNTS = c.CL_DEVICE_PARTITION_BY_COUNTS
    BY_AFFINITY_DOMAIN = c.CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN


class AffinityDomain(IntFlag):
    """The cache or memory that the compute units of a sub-device share."""

    NUMA = c.CL_DEVICE_AFFINITY_DOMAIN_NUMA
    L4_CACHE = c.CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE
    L3_CACHE = c.CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE
    L2_CACHE = c.CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE
    L1_CACHE = c.CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE
    NEXT_PARTITIONABLE = c.CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE


class SVMCapabilities(IntFlag):
    """The kinds of shared virtual memory that a device has."""

    COARSE_GRAIN_BUFFER = c.CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
    FINE_GRAIN_BUFFER = c.CL_DEVICE_SVM_FINE_GRAIN_BUFFER
    FINE_GRAIN_SYSTEM = c.CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
    ATOMICS = c.CL_DEVICE_SVM_ATOMICS


class AtomicCapabilities(IntFlag):
    """The memory orders and scopes of a device's atomics and fences."""

    ORDER_RELAXED = c.CL_DEVICE_ATOMIC_ORDER_RELAXED
    ORDER_ACQ_REL = c.CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    ORDER_SEQ_CST = c.CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    SCOPE_WORK_ITEM = c.CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM
    SCOPE_WORK_GROUP = c.CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    SCOPE_DEVICE = c.CL_DEVICE_ATOMIC_SCOPE_DEVICE
    SCOPE_ALL_DEVICES = c.CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES


class DeviceEnqueueCapabilities(IntFlag):
    """Whether kernels on a device can enqueue kernels."""

    SUPPORTED = c.CL_DEVICE_QUEUE_SUPPORTED
    REPLACEABLE_DEFAULT = c.CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT


class DotProductCapabilities(IntFlag):
    """The inputs that a device's integer dot products take."""

    INPUT_4X8BIT = c.CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT
    INPUT_4X8BIT_PACKED = c.CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED


class ImageKind(_OpenEnum):
    """The six kinds of image."""

    IMAGE_1D = c.CL_MEM_OBJECT_IMAGE1D
    IMAGE_1D_BUFFER = c.CL_MEM_OBJECT_IMAGE1D_BUFFER
    IMAGE_1D_ARRAY = c.CL_MEM_OBJECT_IMAGE1D_ARRAY
    IMAGE_2D = c.CL_MEM_OBJECT_IMAGE2D
    IMAGE_2D_ARRAY = c.CL_MEM_OBJECT_IMAGE2D_ARRAY
    IMAGE_3D = c.CL_MEM_OBJECT_IMAGE3D


class ChannelOrder(_OpenEnum):
    """The channels of a pixel, in the order in which they are stored."""

    R = c.CL_R
    A = c.CL_A
    RG = c.CL_RG
    RA = c.CL_RA
    RGB = c.CL_RGB
    RGBA = c.CL_RGBA
    BGRA = c.CL_BGRA
    ARGB = c.CL_ARGB
    ABGR = c.CL_ABGR
    INTENSITY = c.CL_INTENSITY
    LUMINANCE = c.CL_LUMINANCE
    DEPTH = c.CL_DEPTH
    RX = c.CL_Rx
    RGX = c.CL_RGx
    RGBX = c.CL_RGBx
    SRGB = c.CL_sRGB
    SRGBX = c.CL_sRGBx
    SRGBA = c.CL_sRGBA
    SBGRA = c.CL_sBGRA


class ChannelType(_OpenEnum):
    """How a channel is stored. Kernels read the NORM types as floats from 0 (or -1) to 1."""

    SNORM_INT8 = c.CL_SNORM_INT8
    SNORM_INT16 = c.CL_SNORM_INT16
    UNORM_INT8 = c.CL_UNORM_INT8
    UNORM_INT16 = c.CL_UNORM_INT16
    UNORM_SHORT_565 = c.CL_UNORM_SHORT_565
    UNORM_SHORT_555 = c.CL_UNORM_SHORT_555
    UNORM_INT_101010 = c.CL_UNORM_INT_101010
    UNORM_INT_101010_2 = c.CL_UNORM_INT_101010_2
    SIGNED_INT8 = c.CL_SIGNED_INT8
    SIGNED_INT16 = c.CL_SIGNED_INT16
    SIGNED_INT32 = c.CL_SIGNED_INT32
    UNSIGNED_INT8 = c.CL_UNSIGNED_INT8
    UNSIGNED_INT16 = c.CL_UNSIGNED_INT16
    UNSIGNED_INT32 = c.CL_UNSIGNED_INT32
    HALF_FLOAT = c.CL_HALF_FLOAT
    FLOAT = c.CL_FLOAT


class AddressingMode(_OpenEnum):
    """What a sampler returns for coordinates outside the image."""

    NONE = c.CL_ADDRESS_NONE
    CLAMP_TO_EDGE = c.CL_ADDRESS_CLAMP_TO_EDGE
    CLAMP = c.CL_ADDRESS_CLAMP
    REPEAT = c.CL_ADDRESS_REPEAT
    MIRRORED_REPEAT = c.CL_ADDRESS_MIRRORED_REPEAT


class FilterMode(_OpenEnum):
    """Whether a sampler interpolates between pixels."""

    NEAREST = c.CL_FILTER_NEAREST
    LINEAR = c.CL_FILTER_LINEAR


class BinaryType(_OpenEnum):
    """How far a program has been built."""

    NONE = c.CL_PROGRAM_BINARY_TYPE_NONE
    COMPILED_OBJECT = c.CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
    LIBRARY = c.CL_PROGRAM_BINARY_TYPE_LIBRARY
    EXECUTABLE = c.CL_PROGRAM_BINARY_TYPE_EXECUTABLE


class AddressSpace(_OpenEnum):
    """The memory that a kernel parameter refers to. Values are `PRIVATE`."""

    GLOBAL = c.CL_KERNEL_ARG_ADDRESS_GLOBAL
    LOCAL = c.CL_KERNEL_ARG_ADDRESS_LOCAL
    CONSTANT = c.CL_KERNEL_ARG_ADDRESS_CONSTANT
    PRIVATE = c.CL_KERNEL_ARG_ADDRESS_PRIVATE


class EventStatus(_OpenEnum):
    """How far a command has come. A negative value is the error that ended it."""

    COMPLETE = c.CL_COMPLETE
    RUNNING = c.CL_RUNNING
    SUBMITTED = c.CL_SUBMITTED
    QUEUED = c.CL_QUEUED


class CommandType(_OpenEnum):
    """The kind of command behind an event."""

    NDRANGE_KERNEL = c.CL_COMMAND_NDRANGE_KERNEL
    TASK = c.CL_COMMAND_TASK
    NATIVE_KERNEL = c.CL_COMMAND_NATIVE_KERNEL
    READ_BUFFER = c.CL_COMMAND_READ_BUFFER
    WRITE_BUFFER = c.CL_COMMAND_WRITE_BUFFER
    COPY_BUFFER = c.CL_COMMAND_COPY_BUFFER
    FILL_BUFFER = c.CL_COMMAND_FILL_BUFFER
    READ_BUFFER_RECT = c.CL_COMMAND_READ_BUFFER_RECT
    WRITE_BUFFER_RECT = c.CL_COMMAND_WRITE_BUFFER_RECT
    COPY_BUFFER_RECT = c.CL_COMMAND_COPY_BUFFER_RECT
    READ_IMAGE = c.CL_COMMAND_READ_IMAGE
    WRITE_IMAGE = c.CL_COMMAND_WRITE_IMAGE
    COPY_IMAGE = c.CL_COMMAND_COPY_IMAGE
    FILL_IMAGE = c.CL_COMMAND_FILL_IMAGE
    COPY_IMAGE_TO_BUFFER = c.CL_COMMAND_COPY_IMAGE_TO_BUFFER
    COPY_BUFFER_TO_IMAGE = c.CL_COMMAND_COPY_BUFFER_TO_IMAGE
    MAP_BUFFER = c.CL_COMMAND_MAP_BUFFER
    MAP_IMAGE = c.CL_COMMAND_MAP_IMAGE
    UNMAP_MEM_OBJECT = c.CL_COMMAND_UNMAP_MEM_OBJECT
    MIGRATE_MEM_OBJECTS = c.CL_COMMAND_MIGRATE_MEM_OBJECTS
    MARKER = c.CL_COMMAND_MARKER
    BARRIER = c.CL_COMMAND_BARRIER
    USER = c.CL_COMMAND_USER
    ACQUIRE_GL_OBJECTS = c.CL_COMMAND_ACQUIRE_GL_OBJECTS
    RELEASE_GL_OBJECTS = c.CL_COMMAND_RELEASE_GL_OBJECTS
    SVM_FREE = c.CL_COMMAND_SVM_FREE
    SVM_MEMCPY = c.CL_COMMAND_SVM_MEMCPY
    SVM_MEMFILL = c.CL_COMMAND_SVM_MEMFILL
    SVM_MAP = c.CL_COMMAND_SVM_MAP
    SVM_UNMAP = c.CL_COMMAND_SVM_UNMAP
    SVM_MIGRATE_MEM = c.CL_COMMAND_SVM_MIGRATE_MEM
