"""The planner for reductions.

A pass reduces one axis, in parts if that is long. If that leaves several totals for an element of
the result, it stores them and another pass follows. The order of the work depends on the layout
and the device alone, so a reduction gives the same bits on every run.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from clwrap.array._codegen.axes import (
    Axis,
    axes_of,
    collapse,
    leader_of,
    scaled,
    size_of,
    unit_axis,
)
from clwrap.array._codegen.indexer import SMALL, Indexer
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import KernelSource, template
from clwrap.array._core.dtypes import c_name
from clwrap.array._core.integers import ceil_divide, ceil_power_of_two, floor_power_of_two
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Scratch

# A running total takes at most this many steps, which keeps a float32 sum's error under 1e-6.
_MOST_STEPS = 32
_LEAST_STEPS = 4
_LEAST_STEPS_IF_SMALL = 16  # these take less time than the launch of another pass
_GROUPS_PER_UNIT = 16
_MOST_LINES_ACROSS = 64
_CPU_LANES = 128


_Launch = tuple[KernelSource, int, tuple[int, ...]]
"""A kernel, its groups and its arguments."""


def can_unroll(limits: Limits, fold: Fold) -> bool:
    """Whether a kernel may fold a private array of totals in an unrolled loop."""
    return fold.type.kind != "V" or not limits.quirks.miscompiles_arrays_of_structs


def plan_reduction(
    limits: Limits, operation: Operation, shape: Shape, axes: tuple[int, ...], *given: OperandLayout
) -> Plan:
    """Reduce some axes of a shape. The outputs have those too, with a length of 1."""
    every, layouts = axes_of(operation, shape, given), list(given)
    leader = leader_of(operation, every, layouts)
    kept = collapse([axis for i, axis in enumerate(every) if i not in axes], leader)
    reduced = collapse([every[i] for i in axes], leader)
    if not size_of(reduced):
        reduced = [Axis(0, unit_axis(len(layouts)).strides)]
    plan = Plan(len(layouts))
    operands = list(plan.given)
    while size_of(kept):
        step = _Pass(limits, operation, layouts, kept, reduced, leader)
        kernel, groups, arguments = step.launch()
        if step.scratch_bytes:
            operands.append(plan.add(Scratch(step.scratch_bytes)))
        plan.launch(kernel, groups, operands, *arguments)
        if not step.scratch_bytes:
            break
        # The next pass reads the totals, and besides them the outputs and what all elements share.
        carried = [
            index
            for index, (each, layout) in enumerate(zip(operation.variables, layouts, strict=False))
            if each.role == "out" or layout.kind == "uniform" or each.name in operation.shared
        ]
        taken, leader = (len(layouts), *carried), 0
        kept = [Axis(a.length, tuple(a.strides[i] for i in taken)) for a in step.kept]
        reduced = [Axis(step.totals.length, (step.totals.strides[-1], *[0] * len(carried)))]
        layouts, operands = [step.layouts[i] for i in taken], [operands[i] for i in taken]
        operation = _resuming(operation, tuple(carried))
    return plan


@lru_cache(maxsize=1024)
def _stopping(operation: Operation, count: int) -> Operation:
    """An operation of `count` operands, changed to store its total in one more, and no output."""
    assert operation.fold is not None
    given, computed = operation.variables[:count], operation.variables[count:]
    idle = [each._replace(role="whole") if each.role == "out" else each for each in given]
    variables = (*idle, Variable("clwrap_part", operation.fold.type, "out"), *computed)
    return replace(operation, variables=variables, code="clwrap_part = clwrap_total;")


@lru_cache(maxsize=1024)
def _resuming(operation: Operation, carried: tuple[int, ...]) -> Operation:
    """The operation that goes on from stored totals."""
    assert operation.fold is not None
    totals = Variable("clwrap_stored", operation.fold.type)
    variables = (totals, *(operation.variables[index] for index in carried))
    fold = operation.fold._replace(map=totals.name, seeks=None)  # totals may be in any order
    return replace(operation, variables=variables, fold=fold, prologue="", is_heavy=False)


class _Pass:
    """Lays out one pass."""

    def __init__(
        self,
        limits: Limits,
        operation: Operation,
        layouts: list[OperandLayout],
        kept: list[Axis],
        reduced: list[Axis],
        leader: int,
    ) -> None:
        assert operation.fold is not None
        self._limits, self._operation, self._total = limits, operation, operation.fold.type
        self._fold = operation.fold
        self.layouts, self.kept, self._leader = layouts, kept, leader
        self._is_large = size_of([*kept, *reduced]) > SMALL
        self._later = reduced.copy() or [unit_axis(len(layouts))]
        # The fastest axis, unless it is too short to be worth a pass.
        lengths = [min(axis.length, 64) for axis in reversed(self._later)]
        self._axis = self._later.pop(-1 - lengths.index(max(lengths)))
        self._lines = size_of([*kept, *self._later])
        fastest = min([*kept, *self._later], key=self._step, default=None)
        self._is_along = fastest is None or self._step(self._axis) <= self._step(fastest)
        self._columns = 1 if fastest is None else fastest.length
        self.scratch_bytes = 0

    def _step(self, axis: Axis) -> float:
        return abs(axis.strides[self._leader]) or float("inf")

    def launch(self) -> _Launch:
        return self._on_cpu() if self._limits.is_cpu else self._on_gpu()

    def _split(self, chunk: int) -> tuple[list[Axis], list[Axis]]:
        """Cut the axis into parts. Returns the outer axes, and the axis with that of the parts."""
        parts = max(ceil_divide(self._axis.length, chunk), 1)
        later = [*self._later, scaled(self._axis, chunk, parts)]
        axis, kept = self._axis, self.kept
        if size_of(later) > 1:
            self._operation = _stopping(self._operation, len(self.layouts))
            self.layouts = [*self.layouts, OperandLayout("memory", self._total)]
            self.scratch_bytes = size_of([*kept, *later]) * self._total.itemsize
            # The totals lie in the input's order, so that the next pass walks them as well.
            first, second = (kept, later) if self._is_along else (later, kept)
            second = _stored(second, 1)
            first = _stored(first, size_of(second))
            kept, later = (first, second) if self._is_along else (second, first)
            self.kept, self.totals = kept, Axis(size_of(later), later[-1].strides)
            axis = Axis(axis.length, (*axis.strides, 0))
            idle = [each.role == "whole" for each in self._operation.variables]
            kept = [
                Axis(a.length, tuple(0 if idle[i] else s for i, s in enumerate(a.strides)))
                for a in kept
            ]
        outer = sorted([*kept, *later[:-1]], key=self._step, reverse=True)
        return outer, [axis, later[-1]]

    def _indexer(self, outer: list[Axis], inner: list[Axis]) -> Indexer:
        fixed = self._is_large
        return Indexer(self._limits, self._operation, self.layouts, outer, inner, fixed=fixed)

    def _on_cpu(self) -> _Launch:
        length = self._axis.length
        is_long = length >= 32 if self._is_along else self._columns < min(length, 16)
        across = self._is_large and self._lines > 1 and not is_long
        self._is_along = not across
        chunk = _MOST_STEPS if across else _MOST_STEPS * _CPU_LANES
        outer, inner = self._split(chunk)
        if across:
            inner.append(outer.pop())
        indexer = self._indexer(outer, inner)
        lanes = 4 * _CPU_LANES if across else _CPU_LANES
        defines: dict[str, object]
        if self._fold.seeks and self._is_large and is_long:
            text, defines = "reduce_search", {"CHUNK": chunk, **_search_macros(self._fold)}
        else:
            text, defines = "reduce_chunks", {"ACROSS": across, "LANES": lanes}
            defines |= _lane_macros(self._fold)
        kernel = indexer.kernel(template(__file__, text), 1, **defines)
        parts, columns = inner[1].length, inner[-1].length if across else 1
        blocks = ceil_divide(columns, lanes)
        arguments = (*indexer.arguments, length, chunk, parts, columns)
        return kernel, size_of(outer) * parts * blocks, arguments

    def _on_gpu(self) -> _Launch:
        limits, length, lines = self._limits, self._axis.length, self._lines
        unroll = 2 if self._operation.is_heavy or self._total.itemsize > 16 else 8
        if not can_unroll(limits, self._fold):
            unroll = 1
        group = min(
            limits.group, floor_power_of_two(limits.local_bytes // 2 // self._total.itemsize)
        )
        lanes = self._lanes(group)
        step = lanes * unroll
        wanted = _GROUPS_PER_UNIT * limits.compute_units
        parts = ceil_divide(wanted, ceil_divide(lines, group // lanes))
        least = _LEAST_STEPS if self._is_large else _LEAST_STEPS_IF_SMALL
        steps = min(max(ceil_divide(length, parts * step), least), _MOST_STEPS)
        outer, inner = self._split(steps * step)
        indexer = self._indexer(outer, inner)
        kernel = indexer.kernel(template(__file__, "reduce"), group, UNROLL=unroll)
        spacing = 1 if self._is_along else group // lanes
        groups = ceil_divide(lines, group // lanes)
        bits = (lanes.bit_length() - 1, spacing.bit_length() - 1)
        arguments = (*indexer.arguments, lines, length, steps * step, groups, *bits)
        return kernel, groups * inner[1].length, arguments

    def _lanes(self, group: int) -> int:
        """How many work items of a group share a line."""
        useful = min(floor_power_of_two(self._axis.length // 8), group)
        if self._is_along:
            return useful
        return min(
            useful, max(group // min(ceil_power_of_two(self._columns), _MOST_LINES_ACROSS), 1)
        )


def _lane_macros(fold: Fold) -> dict[str, str]:
    """How reduce_chunks.cl keeps its totals. A struct vectorises only field by field."""
    arrays = [(c_name(dtype), name, f".{name}") for name, dtype in fold.fields]
    arrays = arrays or [("Total", "whole", "")]
    return {
        "LANE_ARRAYS": " ".join(f"{type} {name}[LANES];" for type, name, _ in arrays),
        "GET(total, lanes, k)": " ".join(f"total{at} = lanes.{name}[k];" for _, name, at in arrays),
        "PUT(lanes, k, total)": " ".join(f"lanes.{name}[k] = total{at};" for _, name, at in arrays),
    }


def _search_macros(fold: Fold) -> dict[str, str]:
    """The types and the comparison of reduce_search.cl."""
    dtype = dict(fold.fields)["value"]
    value, row = c_name(dtype), "long" if dtype.itemsize == 8 else "int"
    return {
        "Value": value,
        "Value16": f"{value}16",
        "Row": row,
        "Row16": f"{row}16",
        "IS_NAN(x)": "(x != x)" if dtype.kind == "f" else f"({row}16)(0)",
        "KEEPS_AGAINST": ">=" if fold.seeks == "greatest" else "<=",
    }


def _stored(axes: list[Axis], step: int) -> list[Axis]:
    """Add the strides of one more operand: a dense array whose elements are `step` apart."""
    result: list[Axis] = []
    for axis in reversed(axes):
        result.insert(0, Axis(axis.length, (*axis.strides, step)))
        step *= axis.length
    return result
