"""Checking the sizes of a launch against the kernel and the device."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex, overload

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.handle import Handle
from clwrap._driver.info import number, sizes
from clwrap._kernel.calls import Calls
from clwrap._memory.layout import is_several
from clwrap.types import _round_up

Size = SupportsIndex | Sequence[SupportsIndex]
"""A launch's size or offset: an integer, or up to three in (x, y, z) order."""

_LARGEST_INT = 2**31 - 1
_USERS_OF_THE_GLOBAL_SIZE = ("get_global_size", "get_global_linear_id")


@overload
def round_up(size: SupportsIndex, local_size: Size) -> int: ...


@overload
def round_up(size: Sequence[SupportsIndex], local_size: Size) -> tuple[int, ...]: ...


def round_up(size: Size, local_size: Size) -> int | tuple[int, ...]:
    """The smallest launch size that covers `size` with whole work groups of `local_size`.

    Both are integers, or tuples of one length. The kernel must then ignore the ids past `size`.

    Examples:
        >>> cl.round_up(1000, 64), cl.round_up((100, 30), (16, 16))
        (1024, (112, 32))
    """
    lengths = as_range("round_up", "size", size)
    group = _alike("round_up", lengths, "local_size", local_size)
    if 0 in group:
        raise ValueError(f"round_up: local_size {group} must be at least 1")
    rounded = tuple(map(_round_up, lengths, group))
    return rounded if is_several(size) else rounded[0]


class Work(NamedTuple):
    """A launch's range, in the order and the form that clEnqueueNDRangeKernel takes it."""

    dimensions: int
    offset: Any
    size: Any
    local_size: Any


class Limits:
    """What one device allows one kernel."""

    def __init__(self, name: str, kernel: Handle, device: Device, calls: Calls) -> None:
        def ask(parameter: int) -> bytes:
            return query(device._api.clGetKernelWorkGroupInfo, kernel, device._open(), parameter)

        self._label, self._device = f"kernel {name!r}", device
        self.largest_index = min(2**device.address_bits - 1, sys.maxsize)
        self._calls, self._is_32_bit = calls, device._quirks.ranges_are_32_bit
        self.largest_plain_index = _LARGEST_INT if self._is_32_bit else self.largest_index
        """A range that stays within this needs no closer look."""
        self.group = device.max_work_group_size
        self.group_sides = device.max_work_item_sizes[:3]
        self.required_group = sizes(ask(c.CL_KERNEL_COMPILE_WORK_GROUP_SIZE))
        # NVIDIA runs larger groups than it reports, so this only explains a refusal.
        self._reported_group = number(ask(c.CL_KERNEL_WORK_GROUP_SIZE))
        self._static_local = number(ask(c.CL_KERNEL_LOCAL_MEM_SIZE))
        self.free_local = device.local_mem_size - self._static_local

    def work(self, size: Size, local_size: Size | None, offset: Size | None) -> Work | None:
        """Check a range. None means that it is empty."""
        lengths = as_range(self._label, "size", size)
        starts = None if offset is None else _alike(self._label, lengths, "offset", offset)
        group = (
            None if local_size is None else _alike(self._label, lengths, "local_size", local_size)
        )
        if any(self.required_group):
            group = self._required(lengths, group)
        if group is not None:
            self._check_group(lengths, group)
        ends = map(operator.add, lengths, starts or (0, 0, 0))
        if max(*ends, math.prod(lengths)) > self.largest_index:
            raise OverflowError(
                f"{self._label}: size {lengths} at offset {starts or 0} is past the largest index "
                f"on {self._device!r}, {self.largest_index}"
            )
        if 0 in lengths:
            return None
        if self._is_32_bit:
            self._check_32_bits(lengths, starts or (0,))
        return Work(len(lengths), _array(starts), _array(lengths), _array(group))

    def check_local_memory(self, requested: int) -> None:
        if requested > self.free_local:
            raise ValueError(
                f"{self._label} needs {requested + self._static_local} bytes of local memory "
                f"({requested} as arguments), but {self._device!r} has "
                f"{self._device.local_mem_size} (local_mem_size)"
            )

    def explain_refusal(self, work: Work) -> None:
        """The driver has refused a launch: raise if its sizes are why."""
        if not work.local_size:
            return
        lengths, group = tuple(work.size), tuple(work.local_size)
        self._check_divides(lengths, group)
        if math.prod(group) > self._reported_group:
            raise ValueError(
                f"{self._label}: local_size {group} has {math.prod(group)} work items, but this "
                f"kernel allows {self._reported_group} on {self._device!r}"
            ) from None

    def _check_32_bits(self, lengths: tuple[int, ...], starts: tuple[int, ...]) -> None:
        if max(starts) > _LARGEST_INT:
            raise OverflowError(
                f"{self._label}: offset {starts} is past {_LARGEST_INT}, the largest for which "
                f"{self._device!r} gives the right ids. Pass it as a ulong argument instead"
            )
        if max(lengths) <= _LARGEST_INT:
            return
        for function in _USERS_OF_THE_GLOBAL_SIZE:
            if self._calls.may_call(function):
                raise OverflowError(
                    f"{self._label}: size {lengths} is past {_LARGEST_INT}, the largest for which "
                    f"{self._device!r} gets {function} right, and the kernel may call that. Launch "
                    "it in smaller parts, or build it from a source that takes the size as a "
                    "ulong argument instead"
                )

    def _required(self, lengths: tuple[int, ...], group: tuple[int, ...] | None) -> tuple[int, ...]:
        required = self.required_group[: len(lengths)]
        if group not in (None, required) or math.prod(required) != math.prod(self.required_group):
            raise ValueError(
                f"{self._label} requires work groups of {self.required_group} "
                f"(reqd_work_group_size), got size {lengths} and local_size {group}"
            )
        return required

    def _check_group(self, lengths: tuple[int, ...], group: tuple[int, ...]) -> None:
        device = self._device
        if 0 in group:
            raise ValueError(f"{self._label}: local_size {group} must be at least 1")
        if math.prod(group) > self.group:
            raise ValueError(
                f"{self._label}: local_size {group} has {math.prod(group)} work items, but "
                f"{device!r} allows {self.group} (max_work_group_size)"
            )
        if any(map(operator.gt, group, self.group_sides)):
            raise ValueError(
                f"{self._label}: local_size {group} is over the {self.group_sides} that "
                f"{device!r} allows (max_work_item_sizes)"
            )
        if any(map(operator.mod, lengths, group)) and not self._may_be_non_uniform():
            self._check_divides(lengths, group)

    def _may_be_non_uniform(self) -> bool:
        """Whether a last, smaller group may work. The driver knows: it depends on the build."""
        device = self._device
        reported = device._reported(c.CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)
        return bool(reported) or (2, 0) <= device.numeric_version < (3, 0)

    def _check_divides(self, lengths: tuple[int, ...], group: tuple[int, ...]) -> None:
        if any(map(operator.mod, lengths, group)):
            rounded = tuple(map(_round_up, lengths, group))
            raise ValueError(
                f"{self._label}: size {lengths} is not a multiple of local_size {group}. "
                f"Round it up to {rounded} with round_up(size, local_size), and check the index in "
                "the kernel"
            ) from None


def as_range(label: str, role: str, value: Any) -> tuple[int, ...]:
    several = is_several(value)
    try:
        if several and not isinstance(value, tuple | list) and not hasattr(value, "tolist"):
            raise TypeError
        lengths = tuple(map(operator.index, value if several else [value]))
    except TypeError:
        raise TypeError(
            f"{label}: {role} must be an integer or a tuple of integers, got {_brief(value)}"
        ) from None
    if not 1 <= len(lengths) <= 3:
        raise ValueError(f"{label}: {role} must have 1 to 3 dimensions, got {_brief(lengths)}")
    if min(lengths) < 0:
        raise ValueError(f"{label}: {role} cannot be negative, got {lengths}")
    return lengths


def _alike(label: str, lengths: tuple[int, ...], role: str, value: Size) -> tuple[int, ...]:
    other = as_range(label, role, value)
    if len(other) != len(lengths):
        raise ValueError(f"{label}: size {lengths} and {role} {other} must have as many dimensions")
    return other


def _brief(value: object) -> str:
    return repr(value)[:80]


def _array(values: tuple[int, ...] | None) -> Any:
    return ffi.NULL if values is None else ffi.new("size_t[]", values)
