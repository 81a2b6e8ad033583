"""Writing over an array that exists, as if every input had been read first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clwrap.array._algorithms.map.planner import run_map
from clwrap.array._codegen.loop import identity
from clwrap.array._codegen.operation import WRITTEN, Argument, Operation, Scalar
from clwrap.array._core.array import Array, Operand
from clwrap.array._core.dtypes import DType
from clwrap.array._core.shapes import broadcast_strides
from clwrap.array._core.stream import Shape
from clwrap.array._dispatch.function import Function, conversion
from clwrap.array._dispatch.pending import compute, inline, sources
from clwrap.array._dispatch.readers import settle_readers

IN_PLACE: dict[object, Function] = {}
"""The public functions that can write straight into their first operand."""


def assign(target: Array, value: Operand) -> None:
    """`target[...] = value`."""
    dtype = target.dtype
    _forget_failure(target, value)
    if not isinstance(value, Array):
        overwrite(identity(dtype).operation, target.shape, [Scalar(dtype, value), target])
    # Python ends `x[a:b] += y` by assigning the view to itself.
    elif value._layout is target._layout and _is_same(value, target):
        check_writable(target)
    else:
        overwrite(identity(dtype).operation, target.shape, [value, target])


def _forget_failure(target: Array, value: Operand) -> None:
    """An array that a skipped operation left without values gets them when all of it is set."""
    storage, layout = target._values[0], target._layout
    notes = storage.notes
    if notes is None or notes.skipped is None or notes.is_shared:
        return
    check_writable(target)
    if isinstance(value, Array):
        broadcast_strides(value._layout, layout.shape)
        for source in sources(value):
            source._values[0].check_written()
    if layout.is_contiguous and layout.nbytes == storage.used:
        settle_readers(storage)
        notes.skipped = None


def _is_same(value: Array, target: Array) -> bool:
    return (
        type(value) is Array and value._block is target._block and _start(value) == _start(target)
    )


def update(target: Array, public: Callable[..., Array], other: Any) -> None:
    """An in-place operator."""
    function = IN_PLACE.get(public)
    if function is None:
        result = public(target, other)
        operation, layout = identity(result.dtype).operation, result._layout
        operands: list[Argument] = [result]
    else:
        plan, operands = function.prepare((target, other))
        operation, layout = plan.formula.operation, plan.layout
    if layout.shape != target.shape:
        raise ValueError(f"the result has shape {layout.shape}, but the array has {target.shape}")
    check_same_kind(layout.dtype, target.dtype)
    overwrite(operation, layout.shape, [*operands, target])


def check_same_kind(given: DType, wanted: DType, subject: str = "the result") -> None:
    if given is not wanted and not np.can_cast(given, wanted, "same_kind"):
        raise TypeError(f"{subject} is {given}, which {wanted} cannot hold. Convert it with astype")


def overwrite(operation: Operation, shape: Shape, operands: Sequence[Argument]) -> None:
    """Run a map into arrays that the user may hold, and that may overlap its inputs."""
    roles = zip(operation.parameters, operands, strict=False)
    stream = next(x for parameter, x in roles if parameter.role in WRITTEN)._layout.stream
    run_map(*inline(stream, operation, shape, separated(operation, operands)))


def separated(
    operation: Operation, operands: Sequence[Argument], *, elementwise: bool = True
) -> list[Argument]:
    """The operands, with a copy for each input that the outputs would overwrite too early."""
    roles = [parameter.role for parameter in operation.parameters]
    result = list(operands)
    for target, role in zip(operands, roles, strict=False):
        if role not in WRITTEN or not isinstance(target, Array):
            continue
        prepare_write(target)
        for index, value in enumerate(result):
            if roles[index] not in WRITTEN and isinstance(value, Array):
                in_step = elementwise and roles[index] == "in" and role != "whole out"
                if any(_would_lose(each, target, in_step) for each in sources(value)):
                    result[index] = conversion(value.dtype).defer(value)
                    compute([result[index]])
    return result


def prepare_write(target: Array) -> None:
    check_writable(target)
    settle_readers(target._values[0])


def check_writable(x: Array, other_cure: str = "") -> None:
    if x._layout.access == "element":
        raise TypeError(
            "an element is a value, so writing it would not reach its array. Assign to x[i], or "
            f"take the 0-d view x[i, ...]{other_cure}"
        )
    if x._layout.access == "read-only":
        reason = 'its Buffer has mode="r"' if x._values[0].mode == "r" else "it is of a broadcast"
        raise ValueError(f"{x._label()} is read-only, since {reason}. Copy it{other_cure}")


def _would_lose(source: Array, target: Array, in_step: bool) -> bool:
    """Whether writing `target` could change an element of `source` before it is read.

    `in_step` means that a work item reads only the position that it then writes.
    """
    if source._values[0]._ptr != target._values[0]._ptr:
        return False
    if in_step and _start(source) == _start(target) and source.itemsize == target.itemsize:
        shape = target.shape
        if broadcast_strides(source._layout, shape) == broadcast_strides(target._layout, shape):
            return False
    (low, high), (target_low, target_high) = _span(source), _span(target)
    return low < target_high and target_low < high


def _start(array: Array) -> int:
    return array._values[1] * array.itemsize


def _span(array: Array) -> tuple[int, int]:
    low, high = array._layout.reach()
    return _start(array) + low * array.itemsize, _start(array) + (high + 1) * array.itemsize
