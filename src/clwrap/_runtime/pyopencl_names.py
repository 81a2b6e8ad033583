"""What to write for one of PyOpenCL's names, which a half-ported program still asks for."""

_IN_MODULE = {
    "LogicError": "Catch OpenCLError, or TypeError and ValueError for a wrong argument",
    "MemoryError": "Catch OutOfMemoryError",
    "RuntimeError": "Catch OpenCLError, or BuildError",
    "addressing_mode": "Use AddressingMode",
    "channel_order": "Use ChannelOrder",
    "channel_type": "Use ChannelType",
    "cltypes": "Use cl.types for dtypes, and a tuple for a vector's value",
    "command_queue_properties": "Use CommandQueue's keywords, such as profiling=True",
    "context_properties": "Context takes a device, or a query such as 'gpu'",
    "create_image": "Use Image(context, (height, width), format)",
    "create_some_context": "Use Context()",
    "device_type": "Use DeviceType, or a query as in Context('gpu')",
    "enqueue_barrier": "Use queue.barrier()",
    "enqueue_copy": "Use the read, write or copy_to of the buffer or the image",
    "enqueue_fill_buffer": "Use buffer.fill(queue, value)",
    "enqueue_fill_image": "Use the image's fill",
    "enqueue_map_buffer": "Use buffer.map(queue, 'rw') in a with statement",
    "enqueue_map_image": "Use the image's map in a with statement",
    "enqueue_marker": "Use queue.marker()",
    "enqueue_nd_range_kernel": "Use bound = kernel.bind(...), then bound(queue, size)",
    "filter_mode": "Use FilterMode",
    "get_platforms": "Use platforms(), or Context('gpu') to choose a device",
    "image_from_array": "Use Image.from_array(context, a)",
    "map_flags": "Use a mode, as in buffer.map(queue, 'rw')",
    "mem_flags": "Use Buffer(context, shape, dtype) or Buffer.from_array(context, a), with mode=",
    "wait_for_events": "Use wait(events)",
}
_IN_PROGRAM = {
    "all_kernels": "Use program.kernels.values()",
    "build": "It is built when it is made, so give the options to Program(context, source, ...)",
    "get_build_info": "Use program.log, or the log of the BuildError",
    "get_info": "Each query is a property",
}


def module_advice(name: str) -> str:
    """The end of the message about a name that `clwrap` lacks. It may be empty."""
    if name in _IN_MODULE:
        return f", which is PyOpenCL's. {_IN_MODULE[name]}"
    if name.endswith("_info") and not name.startswith("_"):
        return ". Each query is a property of its object, such as device.name"
    return ""


def program_advice(name: str) -> str:
    """The same for a program, where PyOpenCL takes any other name for a kernel's."""
    if name.startswith("_"):
        return ""
    return ". " + _IN_PROGRAM.get(name, f"A kernel is program.kernels[{name!r}]")
