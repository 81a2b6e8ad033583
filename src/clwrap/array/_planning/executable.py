"""Building a plan's kernels, and running it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from clwrap._kernel.kernel import Kernel
from clwrap._queue.queue import CommandQueue, open_state
from clwrap.array._codegen.operands import KernelOperand
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.stream import Stream
from clwrap.array._planning.caches import kernel_for, table_for
from clwrap.array._planning.plan import Constant, Launch, Plan, Scratch, Shifted, Table
from clwrap.errors import BuildError, OutOfMemoryError

Planner = Callable[..., Plan]
Submit = tuple[Callable[..., object], tuple[Any, ...], tuple[Any, ...]]
"""A function, and its arguments before and after the operands' values."""

_Bound = tuple[Callable[..., object], tuple[Any, ...], tuple[int, ...], tuple[Any, ...]]

_SMALLEST_RETRIED_GROUP = 32
_LEAST_RETRIED_LOCAL_BYTES = 8 << 10  # below this, the launch says what is lacking


class Executable:
    """A plan whose kernels are built for a stream."""

    __slots__ = ("_own", "_stream", "launches")

    def __init__(self, stream: Stream, plan: Plan, kernels: Sequence[Kernel]) -> None:
        self._stream = stream
        self._own: list[Any] = [
            (stream.pool.size_class(x.nbytes), x.nbytes) if type(x) is Scratch else x
            for x in plan.own
        ]
        self.launches: list[_Bound] = [
            (kernel.submit, (stream.queue, _size_of(launch)), launch.operands, launch.arguments)
            for launch, kernel in zip(plan.launches, kernels, strict=True)
        ]
        """Each is called as `submit(*head, *the operands' values, *tail)`."""

    def run(self, operands: Iterable[KernelOperand]) -> None:
        self.run_on([operand._values for operand in operands])

    def run_on(self, values: list[tuple[Any, ...]]) -> None:
        """Run it on the given operands' values."""
        _held = self._add_own(values) if self._own else None
        for submit, head, numbers, tail in self.launches:
            arguments = [*head]
            for number in numbers:
                arguments += values[number]
            arguments += tail
            submit(*arguments)
        if not self.launches:
            open_state(self._stream.queue)

    def only_launch(self) -> Submit:
        """For a plan of at most one launch, which takes just the given operands, in order."""
        if not self.launches:
            return _check_open, (self._stream.queue,), ()
        ((submit, head, _, tail),) = self.launches
        return submit, head, tail

    def _add_own(self, values: list[tuple[Any, ...]]) -> object:
        """Returns the claims on the scratch memory, to hold until the last launch."""
        blocks = []
        for operand in self._own:
            if type(operand) is Constant:
                values.append(operand.values)
            elif type(operand) is Shifted:
                memory, offset = values[operand.operand]
                values.append((memory, offset + operand.elements))
            elif type(operand) is Table:
                values.append((table_for(self._stream.queue.context, operand), 0))
            else:
                blocks.append(block := self._stream.pool.take(*operand))
                values.append((block.owner, 0))
        return blocks


def _check_open(queue: CommandQueue, *values: object) -> None:
    open_state(queue)


def _size_of(launch: Launch) -> int | tuple[int, int]:
    """A launch needs no `local_size`, since every kernel requires its own."""
    if isinstance(launch.groups, int):
        return launch.groups * launch.kernel.group
    return launch.groups[0] * launch.kernel.group, launch.groups[1]


def prepare(stream: Stream, planner: Planner, *problem: Any) -> Executable:
    """Plan and build. If a kernel is too much for the device, plan again for smaller limits."""
    for each in problem:
        if isinstance(each, OperandLayout):
            stream.check_owns(each)
    limits, queue = stream.limits, stream.queue
    while True:
        plan = planner(limits, *problem)
        largest = max([launch.kernel.group for launch in plan.launches], default=1)
        try:
            built = [kernel_for(queue.context, queue.device, x.kernel) for x in plan.launches]
        except (BuildError, OutOfMemoryError) as error:
            if largest <= _SMALLEST_RETRIED_GROUP or not _is_about_resources(error):
                raise
        else:
            lacks_memory = not all(each.fits_local_memory for each in built)
            if lacks_memory and limits.local_bytes >= _LEAST_RETRIED_LOCAL_BYTES:
                limits = limits._replace(local_bytes=limits.local_bytes // 2)
                continue
            if all(each.fits_group for each in built):
                return Executable(stream, plan, [each.kernel for each in built])
        limits = limits._replace(group=largest // 2)


def _is_about_resources(error: Exception) -> bool:
    """An error in a user's code has a place in the source. One of the back end has none."""
    return not isinstance(error, BuildError) or " | " not in str(error)


def run(
    stream: Stream, planner: Planner, problem: Sequence[Any], operands: Sequence[KernelOperand]
) -> None:
    """Run `planner(limits, *problem, *the operands' layouts)`, which is planned only once."""
    layouts, values = [], []
    for operand in operands:
        layouts.append(operand._layout)
        values.append(operand._values)
    stream.plans(prepare, planner, *problem, *layouts).run_on(values)
