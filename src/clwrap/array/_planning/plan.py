"""Plans for sorts and matrix products, and running them.

A planner is a pure function of the device's limits and a problem. It builds and allocates nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from clwrap._kernel.kernel import Kernel
from clwrap._queue.queue import open_state
from clwrap.array._algorithms.reduce.planner import Scratch
from clwrap.array._codegen.operation import Argument
from clwrap.array._codegen.operation_source import kernel_text, with_defines
from clwrap.array._core.stream import Stream

_DRIVERS_LOCAL_BYTES = 256  # a driver may keep a little local memory for itself


class Limits(NamedTuple):
    """What a planner knows about the device."""

    is_cpu: bool
    group: int
    """The most work items in a group, a power of two."""
    local_bytes: int
    compute_units: int
    cuts_long_loops_short: bool


class Code(NamedTuple):
    """A kernel before its build."""

    name: str
    source: str
    group: int


class Step(NamedTuple):
    """One launch. The kernel takes the operands' values, and then the arguments."""

    code: Code
    groups: int
    operands: tuple[int, ...]
    """Positions in the call's operands, which the plan's scratch memory follows."""
    arguments: tuple[int, ...]


class Plan(NamedTuple):
    steps: Sequence[Step]
    scratch_bytes: Sequence[int] = ()


def code_from(
    name: str,
    templates: Sequence[str],
    group: int,
    defines: Mapping[str, object],
    library: Sequence[str] = (),
) -> Code:
    """Join some files of `kernels/`. The last one has the kernel."""
    head = f"kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void {name}"
    text = "".join(kernel_text(each) for each in ("common", *templates))
    text = with_defines(text, {"KERNEL": head, "GROUP": group, **defines})
    return Code(name, "\n".join([*library, text]), group)


def run_plan(
    stream: Stream,
    planner: Callable[..., Plan],
    problem: tuple[Any, ...],
    operands: Sequence[Argument],
) -> None:
    """Run `planner(limits, *problem)`, which is planned and built only the first time."""
    key = (planner, *problem)
    plan, kernels = stream.plans.get(key) or stream.remember(key, _fit(stream, planner, problem))
    if not kernels:
        open_state(stream.queue)
    operands = [*operands, *[Scratch(stream, nbytes) for nbytes in plan.scratch_bytes]]
    for (code, groups, positions, arguments), kernel in zip(plan.steps, kernels, strict=True):
        values = [value for position in positions for value in operands[position]._values]
        kernel.submit(stream.queue, groups * code.group, *values, *arguments, local_size=code.group)


def _fit(
    stream: Stream, planner: Callable[..., Plan], problem: tuple[Any, ...]
) -> tuple[Plan, list[Kernel]]:
    """Build a plan. If a kernel needs too many registers for its group, plan for smaller ones."""
    limits = Limits(
        is_cpu=stream.is_cpu,
        group=stream.group,
        local_bytes=stream.local_bytes - _DRIVERS_LOCAL_BYTES,
        compute_units=stream.compute_units,
        cuts_long_loops_short=stream.queue.device._quirks.cuts_long_loops_short,
    )
    while True:
        plan = planner(limits, *problem)
        kernels = [stream.kernel(step.code.name, step.code.source) for step in plan.steps]
        groups = [step.code.group for step in plan.steps]
        if all(map(stream.allows, kernels, groups)):
            return plan, kernels
        limits = limits._replace(group=limits.group // 2)
