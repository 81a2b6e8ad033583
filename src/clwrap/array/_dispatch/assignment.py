"""Writing over an array that exists, as if every input had been read first."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from clwrap._runtime.locks import unless_finalizing
from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.loop import Loop, identity, loop
from clwrap.array._codegen.operands import KernelOperand, Pointer, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Operand, expect_array, new_array
from clwrap.array._core.dtypes import BOOL, COMMON_NUMBERS, DType
from clwrap.array._core.layout import Layout, Shape
from clwrap.array._core.shapes import broadcast_strides
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.function import Call, Function, new_call
from clwrap.array._dispatch.fusion import current_call, hold
from clwrap.array._dispatch.overlap import overlap
from clwrap.array._dispatch.pending import Pending, computing, launch_map, leaves_of, sources
from clwrap.array._dispatch.promotion import check_same_kind
from clwrap.array._dispatch.readers import announce_write, register, unfiled
from clwrap.array._planning.executable import Submit, prepare


def assign(target: Array, value: Operand) -> None:
    """`target[...] = value`."""
    layout = target._layout
    if not isinstance(value, Array):
        operand: KernelOperand = Uniform(layout.dtype, value)
    elif value._layout is layout and _is_same(value, target):
        return check_writable(target)  # Python ends `x[a:b] += y` by assigning the view to itself
    else:
        operand = value
    _forget_failure(target, value)
    write(identity(layout.dtype), [operand], target)


def _is_same(value: Array, target: Array) -> bool:
    if type(value) is not Array or type(target) is not Array:
        return value is target
    return value._block is target._block and value._values[1] == target._values[1]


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
        announce_write(target)
        notes.skipped = None


def assign_where(target: Array, mask: Array, value: KernelOperand) -> None:
    """Set the elements where a mask is true. It and the value broadcast to the target."""
    dtype = target.dtype
    if type(target) is Pending:
        write(
            loop("where", "a ? b : c", (BOOL, dtype, dtype), dtype), [mask, value, target], target
        )
    else:
        overwrite(_masked_assignment(dtype), target.shape, [mask, value, target])


@cache
def _masked_assignment(dtype: DType) -> Operation:
    variables = (Variable("mask", BOOL), Variable("value", dtype), Variable("x", dtype, "inout"))
    return Operation(f"assign_where_{dtype}", variables, "if (mask) x = value;")


def update(function: Function, target: Array, other: Any) -> None:
    """An in-place operator."""
    layout, is_array = target._layout, type(other) is Array
    if type(target) is Array and (is_array or type(other) in COMMON_NUMBERS) and not unfiled:
        storage = target._values[0]
        if (
            storage.notes is None
            and function.is_plain
            and not (is_array and _shares(other, target))
        ):
            kind = other._layout if is_array else type(other)
            call, (submit, head, tail) = layout.stream.calls(_new_update, function, layout, kind)
            values = other._values if is_array else call.converters[1](other)
            submit(*(head + target._values + values + target._values + tail))
            return
    call, operands = function.prepare((target, other))
    check_holds(layout, call.layout)
    write(call.loop, operands, target)


def _shares(x: Array, other: Array) -> bool:
    return x._values[0] is other._values[0] and overlap(x, other, in_step=True)


def _new_update(
    stream: Stream, function: Function, target: Layout, other: Layout | type
) -> tuple[Call, Submit]:
    call = new_call(stream, function, target, other)
    check_holds(target, call.layout)
    _check_access(target, "rw")
    problem = (call.loop.operation, target.shape, *call.layouts, target)
    return call, prepare(stream, plan_map, *problem).only_launch()


def check_holds(target: Layout, result: Layout) -> None:
    if result.shape != target.shape:
        raise ValueError(f"the result has shape {result.shape}, but the array has {target.shape}")
    check_same_kind(result.dtype, target.dtype)


def deliver(result: Array, out: Array | None) -> Array:
    """What a function with `out=` returns."""
    if out is None:
        return result
    check_holds(expect_array(out, "out=")._layout, result._layout)
    assign(out, result)
    return out


def write(work: Loop, operands: Sequence[KernelOperand], target: Array) -> None:
    """Store a loop's results in an array."""
    if type(target) is not Pending or not _rewrite(work, operands, target):
        overwrite(work.operation, target.shape, [*operands, target])


def _rewrite(work: Loop, operands: Sequence[KernelOperand], target: Array) -> bool:
    """A pending array has no memory and so no views. It can just take another expression."""
    call, layout = current_call.get(), target._layout
    if call is None or not call.is_open or work.output != layout.dtype or layout.access != "array":
        return False
    for operand in operands:
        layout.stream.check_owns(operand._layout)
        broadcast_strides(operand._layout, layout.shape)
    with unless_finalizing(computing):
        result = hold(call, work, layout, operands)
        if type(result) is not Pending or type(target) is not Pending:
            return False
        register(target)
        target._expression = result._expression
    return True


def overwrite(operation: Operation, shape: Shape, operands: Sequence[KernelOperand]) -> None:
    """Run a map into arrays that the user may hold, and that may overlap its inputs."""
    operands = list(operands)
    variables = operation.variables[: len(operands)]
    targets = [(each, x) for each, x in zip(variables, operands, strict=True) if each.is_written]
    for output, target in targets:
        assert isinstance(target, Array)
        prepare_write(target)
        for index, variable in enumerate(variables):
            if not variable.is_written:
                in_step = not variable.is_whole and not output.is_whole
                operands[index] = apart(operands[index], target, in_step=in_step)
    launch_map(target._layout.stream, operation, shape, operands)  # type: ignore[attr-defined]


def apart(value: Any, target: Array, *, in_step: bool = False) -> Any:
    """An input, or a copy of it if writing the target could change it before it is read."""
    if type(value) is Array:
        is_safe = not overlap(value, target, in_step=in_step)
    else:
        is_safe = all(_is_apart(leaf, target, in_step) for leaf in leaves_of(value))
    if is_safe:
        return value
    stream, dtype, shape = value._layout.stream, value.dtype, value.shape
    copy = new_array(stream.layout(dtype, shape))
    launch_map(stream, identity(dtype).operation, shape, [value, copy])
    return copy


def _is_apart(leaf: KernelOperand, target: Array, in_step: bool) -> bool:
    if isinstance(leaf, Pointer):
        return not overlap(leaf.array, target)
    return not isinstance(leaf, Array) or not overlap(leaf, target, in_step=in_step)


def prepare_write(target: Array) -> None:
    if target._layout.access != "array":
        check_writable(target)
    announce_write(target)


def check_writable(x: Array, other_cure: str = "") -> None:
    if x._layout.access in ("element", "read-only"):
        mode = "rw" if x._layout.is_scalar else x._values[0].mode
        _check_access(x._layout, mode, other_cure)


def _check_access(layout: Layout, mode: str, other_cure: str = "") -> None:
    if layout.access == "element":
        raise TypeError(
            "an element is a value, so writing it would not reach its array. Assign to x[i], or "
            f"take the 0-d view x[i, ...]{other_cure}"
        )
    if layout.access == "read-only":
        reason = 'its Buffer has mode="r"' if mode == "r" else "it is of a broadcast"
        raise ValueError(
            f"<Array {layout.shape} of {layout.dtype}> is read-only, since {reason}. "
            f"Copy it{other_cure}"
        )
