"""What arrays keep for each queue: its pool, its kernels and the layouts of its arrays."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from clwrap._device.context import Context
from clwrap._kernel.kernel import Kernel
from clwrap._program.program import Program
from clwrap._queue.event import Event
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._runtime.locks import RLock
from clwrap.array._codegen.corrections import prelude_for
from clwrap.array._core import dtypes
from clwrap.array._core.dtypes import DType, Element
from clwrap.array._core.pool import MemoryPool
from clwrap.enums import FloatConfig

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Shape = tuple[int, ...]
T = TypeVar("T")

Access = Literal["array", "read-only", "scalar", "element"]
"""What writing does. The last two are values, as NumPy's scalars are: `+=` makes a new one."""

MOST_AXES = 32  # what every version of NumPy can read back
_MOST_REMEMBERED = 4096
_GROUP = 256

_creating = RLock()


class Layout:
    """All about an array but where its memory is. Strides count elements.

    A stream hands out one object for equal layouts, so it is a cheap key for a launch's plan.
    """

    __slots__ = (
        *("access", "dtype", "is_contiguous", "is_scalar", "nbytes"),
        *("shape", "size", "size_class", "stream", "strides"),
    )

    def __init__(
        self, stream: Stream, dtype: DType, shape: Shape, strides: Shape, access: Access
    ) -> None:
        if len(shape) > MOST_AXES:
            raise ValueError(f"an array has at most {MOST_AXES} axes, got {len(shape)}")
        self.stream, self.dtype, self.shape, self.strides = stream, dtype, shape, strides
        self.size = math.prod(shape)
        self.access, self.is_scalar = access, access in ("scalar", "element")
        self.nbytes = self.size * dtype.itemsize
        self.size_class = stream.pool.size_class(self.nbytes)
        pairs = zip(shape, strides, dense_strides(shape), strict=True)
        self.is_contiguous = not self.size or all(n == 1 or a == b for n, a, b in pairs)

    def reach(self) -> tuple[int, int]:
        """The lowest and the highest offset of an element from the first."""
        ends = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        return sum(end for end in ends if end < 0), sum(end for end in ends if end > 0)


def dense_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for length in reversed(shape):
        strides.append(step)
        step *= length
    return tuple(reversed(strides))


class Stream:
    """An in-order queue, as arrays use it."""

    def __init__(self, queue: CommandQueue) -> None:
        device = queue.device
        self.queue, self.state = queue, queue._state
        self.pool = MemoryPool(queue)
        self.has_doubles = "cl_khr_fp64" in device.extensions
        self.is_cpu = device._is_cpu
        """Use the kernels in which a work item walks through memory, and no group cooperates."""
        largest = min(_GROUP, device.max_work_group_size, device.max_work_item_sizes[0])
        self.group = floor_power_of_two(largest)
        self.compute_units = device.max_compute_units
        self.local_bytes = device.local_mem_size
        self.parameter_bytes = device.max_parameter_size
        self.plans: dict[object, Any] = {}
        """What has been worked out for an operation on some layouts."""
        self.uploads: deque[tuple[Event, int]] = deque()
        """The last event and the bytes of each batch of uploads that may still be on the host."""
        self._layouts: dict[object, Layout] = {}
        self._kernels = queue.context._helper(_kernel_table)
        is_exact = all(
            FloatConfig.CORRECTLY_ROUNDED_DIVIDE_SQRT in each.single_fp_config
            for each in queue.context.devices
        )
        # A warning about generated code is nothing that a user could mend.
        self._options = "-w" + " -cl-fp32-correctly-rounded-divide-sqrt" * is_exact

    def layout(
        self, dtype: Element, shape: Shape, strides: Shape | None = None, access: Access = "array"
    ) -> Layout:
        """By default a contiguous one. No array of a `Record` ever reaches the user."""
        key = (dtype, shape, strides, access)
        layout = self._layouts.get(key)
        if layout is None:
            if strides is None:
                layout = self.layout(dtype, shape, dense_strides(shape), access)
            else:
                layout = Layout(self, cast(DType, dtype), shape, strides, access)
            _remember(self._layouts, key, layout)
        return layout

    def result_layout(self, dtype: Element, shape: Shape) -> Layout:
        """For the result of an operation. Without axes, that is a scalar."""
        return self.layout(dtype, shape, None, "array" if shape else "scalar")

    def remember(self, key: object, plan: T) -> T:
        return _remember(self.plans, key, plan)

    def dtype(self, given: DTypeLike | None, default: DType = dtypes.FLOAT64) -> DType:
        """Check a dtype that the user has asked for. Python's types mean the device's own."""
        if given is None or given is float or given is complex:
            return self.narrowed(default if given is None else dtypes.as_dtype(given))
        dtype = dtypes.as_dtype(given)
        if dtype in dtypes.NARROWED:
            advice = f"{dtype}. Pass dtype=xp.{dtypes.NARROWED[dtype]}"
            self.queue.device._require(self.has_doubles, advice)
        return dtype

    def narrowed(self, dtype: DType) -> DType:
        """A dtype that clwrap has chosen, in single precision if the device has no other."""
        return dtype if self.has_doubles else dtypes.NARROWED.get(dtype, dtype)

    def kernel(self, name: str, source: str) -> Kernel:
        kernel = self._kernels.get((name, source))
        if kernel is None:
            text = prelude_for(self.queue.context.devices) + source
            program = Program(self.queue.context, text, options=self._options)
            kernel = program.kernels[name]
            _remember(self._kernels, (name, source), kernel)
        return kernel

    def allows(self, kernel: Kernel, group: int) -> bool:
        return kernel.work_group_info(self.queue.device).work_group_size >= group

    def fit(self, name: str, source_for: Callable[[int], str], group: int) -> tuple[Kernel, int]:
        """A kernel for groups of `group` work items, or of as many as the device allows it."""
        while not self.allows(kernel := self.kernel(name, source_for(group)), group):
            group //= 2
        return kernel, group


def _kernel_table(context: Context) -> dict[tuple[str, str], Kernel]:
    return {}


def _remember(table: dict[Any, Any], key: object, value: T) -> T:
    if len(table) >= _MOST_REMEMBERED:
        table.clear()
    table[key] = value
    return value


def stream_of(queue: CommandQueue) -> Stream:
    state = open_state(queue)
    stream: Stream | None = vars(queue).get("_stream")
    if stream is not None:
        return stream
    if not state.in_order:
        raise ValueError(f"arrays need an in-order queue, got {queue!r}")
    with _creating:
        if "_stream" not in vars(queue):
            vars(queue)["_stream"] = Stream(queue)
    return stream_of(queue)


def ceil_divide(count: int, step: int) -> int:
    return -(-count // step)


def floor_power_of_two(number: int) -> int:
    return 1 << max(number.bit_length() - 1, 0)


def ceil_power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()
