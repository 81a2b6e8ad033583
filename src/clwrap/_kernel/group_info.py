"""What a driver reports about a kernel's work groups."""

from __future__ import annotations

from typing import NamedTuple

from clwrap._runtime.pickling import pickled_as_public


@pickled_as_public
class WorkGroupInfo(NamedTuple):
    """What a kernel needs and allows on one device, from `kernel.work_group_info`.

    `work_group_size` is the largest group that the driver promises to run, and
    `compile_work_group_size` the one that the source requires, or None. The sizes of memory are in
    bytes.
    """

    work_group_size: int
    """The largest work group that the driver promises to run."""
    preferred_work_group_size_multiple: int
    """Work groups of a multiple of this run best."""
    compile_work_group_size: tuple[int, ...] | None
    """The source's `reqd_work_group_size`, if it has one."""
    local_mem_size: int
    """The bytes of local memory that it uses besides its arguments."""
    private_mem_size: int
    """The bytes of private memory that each work item uses."""


@pickled_as_public
class SubGroupInfo(NamedTuple):
    """How a device splits a kernel's work group into sub-groups."""

    max_sub_group_size: int
    """The work items in a full sub-group."""
    sub_group_count: int
    """The sub-groups in the work group."""
    max_num_sub_groups: int
    """The most sub-groups that any work group can have."""
