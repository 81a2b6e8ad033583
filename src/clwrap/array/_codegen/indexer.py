"""From a work item's number to its operands' elements.

Lengths and strides are arguments, so a kernel serves every shape with the same pattern.
"""

from __future__ import annotations

from collections.abc import Sequence

from clwrap.array._codegen.axes import Axis, size_of, unit_axis
from clwrap.array._codegen.operation import Operation
from clwrap.array._codegen.operation_source import Pattern, operation_source
from clwrap.array._codegen.template import KernelSource
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits

SMALL = 1 << 14
"""Up to this many elements, one kernel for every layout is better than a build for each."""

NARROW_LIMIT = 2**31 - 2**20  # leaves room for the work items past the end

_AXES_PER_STEP = 4


class Indexer:
    """Some operands, and the axes on which a template walks them.

    Args:
        limits: The device's.
        operation: The work on each element.
        layouts: One for each operand. Only their kinds and dtypes count.
        outer: The axes that `LOCATE` takes a flat index in.
        inner: The axes for `MOVE0`, `MOVE1` and so on.
        fixed: Put the number of axes, and strides of 0 and 1, in the text. That is faster, but
            needs more builds.
        staged: The operands that `READ` takes from a tile in local memory.
    """

    def __init__(
        self,
        limits: Limits,
        operation: Operation,
        layouts: Sequence[OperandLayout],
        outer: Sequence[Axis],
        inner: Sequence[Axis] = (),
        *,
        fixed: bool,
        staged: Sequence[int] = (),
    ) -> None:
        outer = _padded(outer, len(layouts), 1 if fixed else _AXES_PER_STEP)
        axes = [*outer, *inner]
        moves = [
            layout.kind != "uniform" and not variable.is_whole
            for variable, layout in zip(operation.variables, layouts, strict=False)
        ]
        self.arguments: list[int] = []
        """What the kernel takes after the operands, and before the template's own parameters."""
        for axis in outer[1:]:
            self.arguments += (axis.length, magic_for(axis.length))
        constants, reaches = [], [0] * len(layouts)
        for length, strides in axes:
            row: list[int | None] = []
            for index, stride in enumerate(strides):
                reaches[index] += abs(stride) * length
                if (fixed and stride in (0, 1)) or not moves[index]:
                    row.append(stride)
                else:
                    row.append(None)
                    self.arguments.append(stride)
            constants.append(tuple(row))
        is_wide = max(size_of(axes), *reaches) >= NARROW_LIMIT
        self._operation = operation
        self._pattern = Pattern(
            kinds=tuple([layout.kind for layout in layouts]),
            types=tuple([layout.dtype for layout in layouts]),
            outer_count=len(outer),
            strides=tuple(constants),
            # A CPU's compiler vectorises only what is indexed as wide as its pointers.
            index_type="long" if is_wide or limits.is_cpu else "int",
            is_wide=is_wide,
            staged=tuple(staged),
        )

    def kernel(self, text: str, group: int, **defines: object) -> KernelSource:
        return operation_source(self._operation, self._pattern, text, group, *defines.items())


def _padded(axes: Sequence[Axis], operand_count: int, step: int) -> list[Axis]:
    """At least one axis, and a multiple of `step`, so that few numbers of axes need kernels."""
    missing = -len(axes) % step if axes else step
    return [*[unit_axis(operand_count)] * missing, *axes]


def magic_for(divisor: int) -> int:
    """The multiplier that stands in for a division: see QUOTIENT in common.cl."""
    bits = (divisor - 1).bit_length()
    return ((1 << 32) * ((1 << bits) - divisor) // divisor + 1) & 0xFFFFFFFF
