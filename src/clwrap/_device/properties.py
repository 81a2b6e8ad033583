"""Every core device query, as a typed property."""

from __future__ import annotations

from clwrap import enums
from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._driver.info import (
    Info,
    boolean,
    member,
    name_versions,
    number,
    sizes,
    text,
    uints,
    words,
)
from clwrap._driver.resource import Resource

_DOT_PRODUCTS = (
    "signed",
    "unsigned",
    "mixed_signedness",
    "accumulating_saturating_signed",
    "accumulating_saturating_unsigned",
    "accumulating_saturating_mixed_signedness",
)


def _accelerations(data: bytes) -> tuple[str, ...]:
    return tuple(name for name, fast in zip(_DOT_PRODUCTS, uints(data), strict=False) if fast)


def _strings(data: bytes) -> tuple[str, ...]:
    return tuple(text(ffi.string(ffi.cast("char *", address))) for address in sizes(data))


def _partition_types(data: bytes) -> tuple[enums.PartitionType, ...]:
    return tuple(enums.PartitionType(value) for value in sizes(data) if value)


class DeviceInfo(Resource):
    """The info properties of `Device`.

    A version in brackets is the OpenCL version that added the query. A driver without it raises
    `UnsupportedError`.
    """

    def _query(self, parameter: int) -> bytes:
        raise NotImplementedError

    # Identity
    name = Info(c.CL_DEVICE_NAME, text)
    """The device's name."""
    vendor = Info(c.CL_DEVICE_VENDOR, text)
    """The vendor's name."""
    vendor_id = Info(c.CL_DEVICE_VENDOR_ID, number)
    """The vendor's PCI or Khronos identifier."""
    type = Info(c.CL_DEVICE_TYPE, member(enums.DeviceType))
    """Whether it is a GPU, a CPU or something else."""
    version = Info(c.CL_DEVICE_VERSION, text)
    """"OpenCL", the supported version, and the vendor's own words."""
    driver_version = Info(c.CL_DRIVER_VERSION, text)
    """The driver's version, in the vendor's format."""
    profile = Info(c.CL_DEVICE_PROFILE, text)
    """"FULL_PROFILE" or "EMBEDDED_PROFILE"."""
    available = Info(c.CL_DEVICE_AVAILABLE, boolean, changes=True)
    """Whether the device can run commands."""
    extensions = Info(c.CL_DEVICE_EXTENSIONS, words)
    """The names of the supported extensions."""
    extensions_with_version = Info(c.CL_DEVICE_EXTENSIONS_WITH_VERSION, name_versions)
    """The extensions, with their versions (3.0)."""
    latest_conformance_version_passed = Info(c.CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, text)
    """The newest conformance suite that the driver passed (3.0)."""
    uuid = Info(c.CL_DEVICE_UUID, bytes)
    """The device's universally unique identifier (3.1)."""
    driver_uuid = Info(c.CL_DRIVER_UUID, bytes)
    """The driver's universally unique identifier (3.1)."""
    luid_valid = Info(c.CL_DEVICE_LUID_VALID, boolean)
    """Whether `luid` and `node_mask` mean anything (3.1)."""
    luid = Info(c.CL_DEVICE_LUID, bytes)
    """The locally unique identifier that Windows gives the adapter (3.1)."""
    node_mask = Info(c.CL_DEVICE_NODE_MASK, number)
    """The device's node in a linked adapter (3.1)."""
    reference_count = Info(c.CL_DEVICE_REFERENCE_COUNT, number, changes=True)
    """The driver's count of references, for debugging."""

    # Execution
    max_compute_units = Info(c.CL_DEVICE_MAX_COMPUTE_UNITS, number)
    """The number of cores or multiprocessors."""
    max_clock_frequency = Info(c.CL_DEVICE_MAX_CLOCK_FREQUENCY, number)
    """The highest clock rate, in MHz."""
    max_work_item_dimensions = Info(c.CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, number)
    """The most dimensions that a launch can have."""
    max_work_group_size = Info(c.CL_DEVICE_MAX_WORK_GROUP_SIZE, number)
    """The most work-items in a work-group."""
    max_work_group_sizes = Info(c.CL_DEVICE_MAX_WORK_GROUP_SIZES, sizes)
    """The most work-items along each dimension of a work-group."""
    max_work_item_sizes = Info(c.CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes)
    """The name of `max_work_group_sizes` before OpenCL 3.1."""
    preferred_work_group_size_multiple = Info(
        c.CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, number
    )
    """Work-groups run best at a multiple of this size (3.0)."""
    non_uniform_work_group_support = Info(c.CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, boolean)
    """Whether the last work-group can be smaller than the rest (3.0)."""
    work_group_collective_functions_support = Info(
        c.CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, boolean
    )
    """Whether kernels have work-group reductions and scans (3.0)."""
    max_num_sub_groups = Info(c.CL_DEVICE_MAX_NUM_SUB_GROUPS, number)
    """The most sub-groups in a work-group; 0 without sub-groups (2.1)."""
    sub_group_independent_forward_progress = Info(
        c.CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, boolean
    )
    """Whether sub-groups progress independently (2.1)."""
    max_parameter_size = Info(c.CL_DEVICE_MAX_PARAMETER_SIZE, number)
    """The most bytes that a kernel's arguments can take."""
    execution_capabilities = Info(
        c.CL_DEVICE_EXECUTION_CAPABILITIES, member(enums.ExecutionCapabilities)
    )
    """Whether the driver runs native kernels itself."""
    printf_buffer_size = Info(c.CL_DEVICE_PRINTF_BUFFER_SIZE, number)
    """The bytes of `printf` output that one launch can produce."""
    profiling_timer_resolution = Info(c.CL_DEVICE_PROFILING_TIMER_RESOLUTION, number)
    """The resolution of event profiles, in nanoseconds."""
    preferred_interop_user_sync = Info(c.CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, boolean)
    """Whether the program should synchronise with graphics APIs itself."""

    # Queues
    queue_on_host_properties = Info(
        c.CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, member(enums.QueueProperties)
    )
    """The options that command queues can have."""
    queue_properties = Info(c.CL_DEVICE_QUEUE_PROPERTIES, member(enums.QueueProperties))
    """The name of `queue_on_host_properties` before OpenCL 2.0."""
    queue_on_device_properties = Info(
        c.CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, member(enums.QueueProperties)
    )
    """The options that device-side queues can have (2.0)."""
    queue_on_device_preferred_size = Info(c.CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, number)
    """The best size for a device-side queue, in bytes (2.0)."""
    queue_on_device_max_size = Info(c.CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, number)
    """The largest device-side queue, in bytes (2.0)."""
    max_on_device_queues = Info(c.CL_DEVICE_MAX_ON_DEVICE_QUEUES, number)
    """The most device-side queues in a context (2.0)."""
    max_on_device_events = Info(c.CL_DEVICE_MAX_ON_DEVICE_EVENTS, number)
    """The most events that a device-side queue can have in use (2.0)."""
    device_enqueue_capabilities = Info(
        c.CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, member(enums.DeviceEnqueueCapabilities)
    )
    """Whether kernels can enqueue kernels (3.0)."""

    # Memory
    address_bits = Info(c.CL_DEVICE_ADDRESS_BITS, number)
    """The width of the device's pointers and `size_t`."""
    endian_little = Info(c.CL_DEVICE_ENDIAN_LITTLE, boolean)
    """Whether the device is little-endian."""
    global_mem_size = Info(c.CL_DEVICE_GLOBAL_MEM_SIZE, number)
    """The bytes of global memory."""
    max_mem_alloc_size = Info(c.CL_DEVICE_MAX_MEM_ALLOC_SIZE, number)
    """The bytes in the largest buffer."""
    mem_base_addr_align = Info(c.CL_DEVICE_MEM_BASE_ADDR_ALIGN, number)
    """The alignment of buffers and sub-buffers, in bits."""
    min_data_type_align_size = Info(c.CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, number)
    """The smallest alignment that suits every type, in bytes."""
    global_mem_cache_type = Info(c.CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, member(enums.CacheType))
    """The kind of cache in front of global memory."""
    global_mem_cache_size = Info(c.CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, number)
    """The bytes of that cache."""
    global_mem_cacheline_size = Info(c.CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, number)
    """The bytes in a line of that cache."""
    max_constant_buffer_size = Info(c.CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, number)
    """The bytes in the largest `constant` argument."""
    max_constant_args = Info(c.CL_DEVICE_MAX_CONSTANT_ARGS, number)
    """The most `constant` arguments of a kernel."""
    local_mem_type = Info(c.CL_DEVICE_LOCAL_MEM_TYPE, member(enums.LocalMemoryType))
    """Whether local memory is dedicated."""
    local_mem_size = Info(c.CL_DEVICE_LOCAL_MEM_SIZE, number)
    """The bytes of local memory that a work-group can use."""
    max_global_variable_size = Info(c.CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, number)
    """The bytes in the largest program-scope variable (2.0)."""
    global_variable_preferred_total_size = Info(
        c.CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, number
    )
    """The bytes of program-scope variables that stay fast (2.0)."""
    error_correction_support = Info(c.CL_DEVICE_ERROR_CORRECTION_SUPPORT, boolean)
    """Whether memory has error correction."""
    host_unified_memory = Info(c.CL_DEVICE_HOST_UNIFIED_MEMORY, boolean)
    """Whether the device shares the host's memory."""
    svm_capabilities = Info(c.CL_DEVICE_SVM_CAPABILITIES, member(enums.SVMCapabilities))
    """The kinds of shared virtual memory (2.0)."""
    generic_address_space_support = Info(c.CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, boolean)
    """Whether pointers can be generic (3.0)."""
    atomic_memory_capabilities = Info(
        c.CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, member(enums.AtomicCapabilities)
    )
    """The orders and scopes of atomic operations (3.0)."""
    atomic_fence_capabilities = Info(
        c.CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, member(enums.AtomicCapabilities)
    )
    """The orders and scopes of fences (3.0)."""
    preferred_platform_atomic_alignment = Info(
        c.CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, number
    )
    """The best alignment of SVM atomics in bytes; 0 if natural (2.0)."""
    preferred_global_atomic_alignment = Info(c.CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, number)
    """The best alignment of global atomics in bytes; 0 if natural (2.0)."""
    preferred_local_atomic_alignment = Info(c.CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, number)
    """The best alignment of local atomics in bytes; 0 if natural (2.0)."""

    # Images
    image_support = Info(c.CL_DEVICE_IMAGE_SUPPORT, boolean)
    """Whether the device has images and samplers."""
    image2d_max_width = Info(c.CL_DEVICE_IMAGE2D_MAX_WIDTH, number)
    """The greatest width of a 1-D or 2-D image, in pixels."""
    image2d_max_height = Info(c.CL_DEVICE_IMAGE2D_MAX_HEIGHT, number)
    """The greatest height of a 2-D image."""
    image3d_max_width = Info(c.CL_DEVICE_IMAGE3D_MAX_WIDTH, number)
    """The greatest width of a 3-D image."""
    image3d_max_height = Info(c.CL_DEVICE_IMAGE3D_MAX_HEIGHT, number)
    """The greatest height of a 3-D image."""
    image3d_max_depth = Info(c.CL_DEVICE_IMAGE3D_MAX_DEPTH, number)
    """The greatest depth of a 3-D image."""
    image_max_buffer_size = Info(c.CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, number)
    """The most pixels in a 1-D buffer image."""
    image_max_array_size = Info(c.CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, number)
    """The most images in an image array."""
    image_pitch_alignment = Info(c.CL_DEVICE_IMAGE_PITCH_ALIGNMENT, number)
    """The row alignment of 2-D images over buffers, in pixels (2.0)."""
    image_base_address_alignment = Info(c.CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, number)
    """The start alignment of 2-D images over buffers, in pixels (2.0)."""
    max_read_image_args = Info(c.CL_DEVICE_MAX_READ_IMAGE_ARGS, number)
    """The most `read_only` image arguments of a kernel."""
    max_write_image_args = Info(c.CL_DEVICE_MAX_WRITE_IMAGE_ARGS, number)
    """The most `write_only` image arguments of a kernel."""
    max_read_write_image_args = Info(c.CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, number)
    """The most `read_write` image arguments of a kernel (2.0)."""
    max_samplers = Info(c.CL_DEVICE_MAX_SAMPLERS, number)
    """The most samplers in a kernel."""

    # Pipes
    pipe_support = Info(c.CL_DEVICE_PIPE_SUPPORT, boolean)
    """Whether the device has pipes (3.0)."""
    max_pipe_args = Info(c.CL_DEVICE_MAX_PIPE_ARGS, number)
    """The most pipe arguments of a kernel (2.0)."""
    pipe_max_active_reservations = Info(c.CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, number)
    """The most reservations that a work-item can have on a pipe (2.0)."""
    pipe_max_packet_size = Info(c.CL_DEVICE_PIPE_MAX_PACKET_SIZE, number)
    """The bytes in the largest pipe packet (2.0)."""

    # Arithmetic
    half_fp_config = Info(c.CL_DEVICE_HALF_FP_CONFIG, member(enums.FloatConfig))
    """What `half` arithmetic supports (`cl_khr_fp16`)."""
    single_fp_config = Info(c.CL_DEVICE_SINGLE_FP_CONFIG, member(enums.FloatConfig))
    """What `float` arithmetic supports."""
    double_fp_config = Info(c.CL_DEVICE_DOUBLE_FP_CONFIG, member(enums.FloatConfig))
    """What `double` arithmetic supports; empty without it."""
    integer_dot_product_capabilities = Info(
        c.CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES, member(enums.DotProductCapabilities)
    )
    """The inputs of integer dot products (3.1)."""
    integer_dot_product_acceleration_properties_8bit = Info(
        c.CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT, _accelerations
    )
    """The kinds of 8-bit dot product that are accelerated, such as "signed" (3.1)."""
    integer_dot_product_acceleration_properties_4x8bit_packed = Info(
        c.CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED, _accelerations
    )
    """The same for packed inputs (3.1)."""
    preferred_vector_width_char = Info(c.CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, number)
    """The best number of `char` lanes in a vector."""
    preferred_vector_width_short = Info(c.CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, number)
    """The best number of `short` lanes in a vector."""
    preferred_vector_width_int = Info(c.CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, number)
    """The best number of `int` lanes in a vector."""
    preferred_vector_width_long = Info(c.CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, number)
    """The best number of `long` lanes in a vector."""
    preferred_vector_width_half = Info(c.CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, number)
    """The best number of `half` lanes in a vector."""
    preferred_vector_width_float = Info(c.CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, number)
    """The best number of `float` lanes in a vector."""
    preferred_vector_width_double = Info(c.CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, number)
    """The best number of `double` lanes in a vector."""
    native_vector_width_char = Info(c.CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, number)
    """The number of `char` lanes in the hardware's vectors."""
    native_vector_width_short = Info(c.CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, number)
    """The number of `short` lanes in the hardware's vectors."""
    native_vector_width_int = Info(c.CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, number)
    """The number of `int` lanes in the hardware's vectors."""
    native_vector_width_long = Info(c.CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, number)
    """The number of `long` lanes in the hardware's vectors."""
    native_vector_width_half = Info(c.CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, number)
    """The number of `half` lanes in the hardware's vectors."""
    native_vector_width_float = Info(c.CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, number)
    """The number of `float` lanes in the hardware's vectors."""
    native_vector_width_double = Info(c.CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, number)
    """The number of `double` lanes in the hardware's vectors."""

    # Compiler
    compiler_available = Info(c.CL_DEVICE_COMPILER_AVAILABLE, boolean)
    """Whether programs can be built from source."""
    linker_available = Info(c.CL_DEVICE_LINKER_AVAILABLE, boolean)
    """Whether programs can be linked."""
    opencl_c_version = Info(c.CL_DEVICE_OPENCL_C_VERSION, text)
    """"OpenCL C", the newest fully compatible language version, and the vendor's words."""
    opencl_c_all_versions = Info(c.CL_DEVICE_OPENCL_C_ALL_VERSIONS, name_versions)
    """Every supported version of OpenCL C (3.0)."""
    opencl_c_features = Info(c.CL_DEVICE_OPENCL_C_FEATURES, name_versions)
    """The optional language features (3.0)."""
    il_version = Info(c.CL_DEVICE_IL_VERSION, words)
    """The supported intermediate languages, such as "SPIR-V_1.2" (2.1)."""
    ils_with_version = Info(c.CL_DEVICE_ILS_WITH_VERSION, name_versions)
    """The same, with versions apart (3.0)."""
    spirv_extended_instruction_sets = Info(c.CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS, _strings)
    """The supported SPIR-V instruction sets (3.1)."""
    spirv_extensions = Info(c.CL_DEVICE_SPIRV_EXTENSIONS, _strings)
    """The supported SPIR-V extensions (3.1)."""
    spirv_capabilities = Info(c.CL_DEVICE_SPIRV_CAPABILITIES, uints)
    """The supported SPIR-V capabilities, by number (3.1)."""
    built_in_kernels = Info(c.CL_DEVICE_BUILT_IN_KERNELS, words)
    """The names of the kernels that the device comes with."""
    built_in_kernels_with_version = Info(c.CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, name_versions)
    """The same, with versions (3.0)."""

    # Sub-devices
    partition_max_sub_devices = Info(c.CL_DEVICE_PARTITION_MAX_SUB_DEVICES, number)
    """The most sub-devices that the device splits into."""
    partition_properties = Info(c.CL_DEVICE_PARTITION_PROPERTIES, _partition_types)
    """The ways in which it can be split."""
    partition_affinity_domain = Info(
        c.CL_DEVICE_PARTITION_AFFINITY_DOMAIN, member(enums.AffinityDomain)
    )
    """The affinity domains along which it can be split."""
    partition_type = Info(c.CL_DEVICE_PARTITION_TYPE, sizes)
    """How a sub-device was made: a `PartitionType`, then its values."""
