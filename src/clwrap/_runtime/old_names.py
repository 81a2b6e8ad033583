"""The private names that the pickles of clwrap 1.0 hold. Later pickles name only public ones.

Some of its modules are still in place, and must keep these classes or join `_FORMER_MODULES`:

    _kernel.kernel          WorkGroupInfo, SubGroupInfo
    _kernel.local_memory    LocalMemory
    _kernel.native          NativeKernel
    _kernel.signature       Parameter
    _memory.image_format    ImageFormat
"""

import sys

_FORMER_MODULES = (
    *("_context", "_device_queue", "_event", "_info"),
    *("_resource", "_selection", "_user_event"),
)


def register() -> None:
    """Let the package stand in for its former modules. It loads each name on first use."""
    for module in _FORMER_MODULES:
        sys.modules[f"clwrap.{module}"] = sys.modules["clwrap"]


def _find_device(platform_name: str, device_name: str, position: int) -> object:
    """A pickle looks for this in `clwrap._device`, which imports it."""
    return sys.modules["clwrap"].Device._unpickle(platform_name, device_name, position)
