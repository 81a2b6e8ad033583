"""What planners know of a device."""

from __future__ import annotations

from typing import NamedTuple

from clwrap._device.device import Device
from clwrap._driver.quirks import Quirks
from clwrap.array._core.integers import floor_power_of_two

_LARGEST_GROUP = 256
DRIVERS_LOCAL_BYTES = 256  # a driver may keep a little local memory for itself
_MOST_ARRAYS = 32  # beyond this, a kernel takes long to build and runs out of registers


class Limits(NamedTuple):
    is_cpu: bool
    """Use the kernels in which a work item walks through memory, and no group cooperates."""
    group: int
    """The most work items in a group, a power of two."""
    local_bytes: int
    compute_units: int
    parameter_bytes: int
    quirks: Quirks

    @classmethod
    def of(cls, device: Device) -> Limits:
        largest = min(_LARGEST_GROUP, device.max_work_group_size, device.max_work_item_sizes[0])
        return cls(
            is_cpu=device._is_cpu,
            group=floor_power_of_two(largest),
            local_bytes=device.local_mem_size - DRIVERS_LOCAL_BYTES,
            compute_units=device.max_compute_units,
            parameter_bytes=device.max_parameter_size,
            quirks=device._quirks,
        )

    def most_arrays(self, ndim: int) -> int:
        """How many arrays of so many axes fit in the arguments of one generated kernel."""
        axes = ndim + -ndim % 4 + 2  # an `Indexer` pads them to fours, and a reduction adds two
        each = 16 + 8 * axes  # a pointer, an offset and the strides
        lengths_and_counts = 2 * each + 64
        return min((self.parameter_bytes - lengths_and_counts) // each, _MOST_ARRAYS)
