"""Checking a kernel's arguments, and launching it."""

from clwrap._kernel.group_info import SubGroupInfo as SubGroupInfo
from clwrap._kernel.group_info import WorkGroupInfo as WorkGroupInfo
from clwrap._kernel.kernel import BoundKernel as BoundKernel
from clwrap._kernel.kernel import Kernel as Kernel
from clwrap._kernel.local_memory import LocalMemory as LocalMemory
from clwrap._kernel.native import NativeKernel as NativeKernel
from clwrap._kernel.signature import Parameter as Parameter
from clwrap._kernel.work_size import Size as Size
from clwrap._kernel.work_size import round_up as round_up
