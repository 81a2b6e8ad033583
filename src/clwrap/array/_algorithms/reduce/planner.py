"""The generator for reductions.

A pass reduces one axis, in parts if that is long. If that leaves several totals for an element of
the result, it stores them and another pass follows. The order of the work depends on the layout
and the device alone, so a reduction gives the same bits on every run.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from clwrap._queue.queue import open_state
from clwrap.array._codegen.axes import Axis, axes_of, collapse, leader_of, scaled, size_of, still
from clwrap.array._codegen.operation import Argument, Fold, Operation, Parameter
from clwrap.array._codegen.operation_source import SMALL, Form, Launch, Walk, form_of
from clwrap.array._core.dtypes import c_name
from clwrap.array._core.stream import (
    Shape,
    Stream,
    ceil_divide,
    ceil_power_of_two,
    floor_power_of_two,
)

# A running total takes at most this many steps, which keeps a float32 sum's error under 1e-6.
_MOST_STEPS = 32
_LEAST_STEPS = 4
_GROUPS_PER_UNIT = 16
_MOST_LINES_ACROSS = 64
_CPU_LANES = 128


class Scratch:
    """An operand in memory from the pool, for totals that a kernel leaves to the next."""

    __slots__ = ("_block", "_values")
    _layout = None

    def __init__(self, stream: Stream, nbytes: int) -> None:
        self._block = stream.pool.take(stream.pool.size_class(nbytes), nbytes)
        self._values = (self._block.owner, 0)


def can_unroll(stream: Stream, fold: Fold) -> bool:
    """Whether a kernel may fold a private array of totals in an unrolled loop."""
    return fold.type.kind != "V" or not stream.queue.device._quirks.miscompiles_arrays_of_structs


class _Pass(NamedTuple):
    launch: Launch
    taken: tuple[int, ...]
    """Which of the previous pass's operands this one has too."""
    scratch_bytes: int
    """For the totals, which are then its last operand. 0 if this pass gives the result."""


def run_reduction(
    stream: Stream,
    operation: Operation,
    shape: Shape,
    axes: tuple[int, ...],
    operands: Sequence[Argument],
) -> None:
    """Reduce some axes of a shape. The outputs have those too, with a length of 1."""
    key = (operation, shape, axes, *[operand._layout for operand in operands])
    passes = stream.plans.get(key)
    if passes is None:
        passes = stream.remember(key, _plan(stream, operation, shape, axes, key[3:]))
    if not passes:
        open_state(stream.queue)
    for launch, taken, scratch_bytes in passes:
        operands = [operands[index] for index in taken]
        if scratch_bytes:
            operands.append(Scratch(stream, scratch_bytes))
        launch.run(operands)


def _plan(
    stream: Stream, operation: Operation, shape: Shape, axes: tuple[int, ...], keys: Sequence[Any]
) -> list[_Pass]:
    every = axes_of(stream, operation, shape, keys)
    leader, forms = leader_of(operation, every, keys), [form_of(key) for key in keys]
    kept = collapse([axis for i, axis in enumerate(every) if i not in axes], leader)
    reduced = collapse([every[i] for i in axes], leader)
    if not size_of(reduced):
        reduced = [Axis(0, still(len(keys)).strides)]
    passes: list[_Pass] = []
    taken = tuple(range(len(keys)))
    while size_of(kept):
        planner = _Planner(stream, operation, forms, kept, reduced, leader)
        passes.append(_Pass(planner.launch(), taken, planner.scratch_bytes))
        if not planner.scratch_bytes:
            break
        # The next pass reads the totals, and needs only the outputs and the scalars besides.
        carried = [
            index
            for index, (parameter, form) in enumerate(
                zip(operation.parameters, forms, strict=False)
            )
            if parameter.role == "out" or form.kind == "scalar"
        ]
        taken, leader = (len(forms), *carried), 0
        kept = [Axis(a.length, tuple(a.strides[i] for i in taken)) for a in planner.kept]
        reduced = [Axis(planner.totals.length, (planner.totals.strides[-1], *[0] * len(carried)))]
        forms = [planner.forms[index] for index in taken]
        operation = _resuming(operation, tuple(carried))
    return passes


@lru_cache(maxsize=1024)
def _stopping(operation: Operation, count: int) -> Operation:
    """An operation of `count` operands, changed to store its total in one more, and no output."""
    assert operation.fold is not None
    given, computed = operation.parameters[:count], operation.parameters[count:]
    idle = [each._replace(role="whole") if each.role == "out" else each for each in given]
    parameters = (*idle, Parameter("clwrap_part", operation.fold.type, "out"), *computed)
    return replace(operation, parameters=parameters, code="clwrap_part = clwrap_total;")


@lru_cache(maxsize=1024)
def _resuming(operation: Operation, carried: tuple[int, ...]) -> Operation:
    """The operation that goes on from stored totals."""
    assert operation.fold is not None
    totals = Parameter("clwrap_stored", operation.fold.type)
    parameters = (totals, *(operation.parameters[index] for index in carried))
    fold = operation.fold._replace(map=totals.name, seeks=None)  # totals may be in any order
    return replace(operation, parameters=parameters, fold=fold, prologue="", is_heavy=False)


class _Planner:
    """Lays out one pass."""

    def __init__(
        self,
        stream: Stream,
        operation: Operation,
        forms: list[Form],
        kept: list[Axis],
        reduced: list[Axis],
        leader: int,
    ) -> None:
        assert operation.fold is not None
        self._stream, self._operation, self._total = stream, operation, operation.fold.type
        self._fold = operation.fold
        self.forms, self.kept, self._leader = forms, kept, leader
        self._is_large = size_of([*kept, *reduced]) > SMALL
        self._later = reduced.copy() or [still(len(forms))]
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

    def launch(self) -> Launch:
        return self._on_cpu() if self._stream.is_cpu else self._on_gpu()

    def _split(self, chunk: int) -> tuple[list[Axis], list[Axis]]:
        """Cut the axis into parts. Returns the outer axes, and the axis with that of the parts."""
        parts = max(ceil_divide(self._axis.length, chunk), 1)
        later = [*self._later, scaled(self._axis, chunk, parts)]
        axis, kept = self._axis, self.kept
        if size_of(later) > 1:
            self._operation = _stopping(self._operation, len(self.forms))
            self.forms = [*self.forms, Form("memory", self._total)]
            self.scratch_bytes = size_of([*kept, *later]) * self._total.itemsize
            # The totals lie in the input's order, so that the next pass walks them as well.
            first, second = (kept, later) if self._is_along else (later, kept)
            second = _stored(second, 1)
            first = _stored(first, size_of(second))
            kept, later = (first, second) if self._is_along else (second, first)
            self.kept, self.totals = kept, Axis(size_of(later), later[-1].strides)
            axis = Axis(axis.length, (*axis.strides, 0))
            idle = [each.role == "whole" for each in self._operation.parameters]
            kept = [
                Axis(a.length, tuple(0 if idle[i] else s for i, s in enumerate(a.strides)))
                for a in kept
            ]
        outer = sorted([*kept, *later[:-1]], key=self._step, reverse=True)
        return outer, [axis, later[-1]]

    def _walk(self, outer: list[Axis], inner: list[Axis]) -> Walk:
        fixed = self._is_large
        return Walk(self._stream, self._operation, self.forms, outer, inner, fixed=fixed)

    def _on_cpu(self) -> Launch:
        length = self._axis.length
        is_long = length >= 32 if self._is_along else self._columns < min(length, 16)
        across = self._is_large and self._lines > 1 and not is_long
        self._is_along = not across
        chunk = _MOST_STEPS if across else _MOST_STEPS * _CPU_LANES
        outer, inner = self._split(chunk)
        if across:
            inner.append(outer.pop())
        walk = self._walk(outer, inner)
        lanes = 4 * _CPU_LANES if across else _CPU_LANES
        if self._fold.seeks and self._is_large and is_long:
            walk.build("reduce_search", 1, CHUNK=chunk, **_search_macros(self._fold))
        else:
            walk.build("reduce_chunks", 1, ACROSS=across, LANES=lanes, **_lane_macros(self._fold))
        parts, columns = inner[1].length, inner[-1].length if across else 1
        blocks = ceil_divide(columns, lanes)
        return walk.launch(size_of(outer) * parts * blocks, length, chunk, parts, columns)

    def _on_gpu(self) -> Launch:
        stream, length, lines = self._stream, self._axis.length, self._lines
        unroll = 2 if self._operation.is_heavy or self._total.itemsize > 16 else 8
        if not can_unroll(stream, self._fold):
            unroll = 1
        group = min(
            stream.group, floor_power_of_two(stream.local_bytes // 2 // self._total.itemsize)
        )
        lanes = self._lanes(group)
        step = lanes * unroll
        wanted = _GROUPS_PER_UNIT * stream.compute_units
        parts = ceil_divide(wanted, ceil_divide(lines, group // lanes))
        steps = min(max(ceil_divide(length, parts * step), _LEAST_STEPS), _MOST_STEPS)
        outer, inner = self._split(steps * step)
        walk = self._walk(outer, inner)
        group = walk.build("reduce", group, UNROLL=unroll)
        lanes = min(lanes, group)
        spacing = 1 if self._is_along else group // lanes
        groups = ceil_divide(lines, group // lanes)
        bits = (lanes.bit_length() - 1, spacing.bit_length() - 1)
        return walk.launch(groups * inner[1].length, lines, length, steps * step, groups, *bits)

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
        "KEEPS_AGAINST": ">=" if fold.seeks == "greatest" else "<=",
    }


def _stored(axes: list[Axis], step: int) -> list[Axis]:
    """Add the strides of one more operand: a dense array whose elements are `step` apart."""
    result: list[Axis] = []
    for axis in reversed(axes):
        result.insert(0, Axis(axis.length, (*axis.strides, step)))
        step *= axis.length
    return result
