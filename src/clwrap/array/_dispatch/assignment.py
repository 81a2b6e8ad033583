"""Writing over an array that exists, as if every input had been read first."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from clwrap._runtime.locks import unless_finalizing
from clwrap.array._codegen.loop import identity, loop
from clwrap.array._codegen.operands import KernelOperand, Pointer
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Operand, Out, expect_array, new_array
from clwrap.array._core.dtypes import BOOL, DType
from clwrap.array._core.layout import Layout, Shape
from clwrap.array._core.shapes import broadcast_strides
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.call import (
    Call,
    Input,
    Values,
    call_on,
    filling,
    fixed_call,
    launch_into,
)
from clwrap.array._dispatch.function import Function, converted
from clwrap.array._dispatch.fusion import current_call
from clwrap.array._dispatch.overlap import overlap
from clwrap.array._dispatch.pending import (
    Pending,
    compute_one,
    computing,
    defer,
    flatten,
    launch_map,
    leaves_of,
    sources,
    store,
)
from clwrap.array._dispatch.promotion import Casting, check_casting, check_same_kind
from clwrap.array._dispatch.readers import announce_write


def assign(target: Array, value: Operand) -> None:
    """`target[...] = value`."""
    layout = target._layout
    if not isinstance(value, Array):
        call = layout.stream.calls(filling, layout.stream.layout(layout.dtype, layout.shape))
        inputs: list[Input] = [call.converters[0](value)]
    elif value._layout is layout and _is_same(value, target):
        return check_writable(target)  # Python ends `x[a:b] += y` by assigning the view to itself
    else:
        call, inputs = layout.stream.calls(_copying, layout, value._layout), [value]
    if type(target) is Array and target._values[0].notes is not None:
        _forget_failure(target, value)
    write(call, inputs, target)


def _copying(stream: Stream, target: Layout, value: Layout) -> Call:
    broadcast_strides(value, target.shape)
    return fixed_call(
        stream, identity(target.dtype), stream.layout(target.dtype, target.shape), value
    )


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
        for source in sources(value):
            source._values[0].check_written()
    if layout.is_contiguous and layout.nbytes == storage.used:
        announce_write(target)
        notes.skipped = None


def assign_where(target: Array, mask: Array, value: KernelOperand) -> None:
    """Set the elements where a mask is true. It and the value broadcast to the target."""
    dtype, operands = target.dtype, [mask, value, target]
    if type(target) is Pending:
        for each in operands:
            broadcast_strides(each._layout, target.shape)
        choice = loop("where", "a ? b : c", (BOOL, dtype, dtype), dtype)
        write(call_on(choice, target._layout, operands), operands, target)
    else:
        overwrite(_masked_assignment(dtype), target.shape, operands)


@cache
def _masked_assignment(dtype: DType) -> Operation:
    variables = (Variable("mask", BOOL), Variable("value", dtype), Variable("x", dtype, "inout"))
    return Operation(f"assign_where_{dtype}", variables, "if (mask) x = value;")


def update(function: Function, target: Array, other: Any) -> None:
    """An in-place operator."""
    call, inputs = function.prepare((target, other))
    layout, result = target._layout, call.layout
    if result.shape != layout.shape or result.dtype is not layout.dtype:
        check_holds(layout, result)
    write(call, inputs, target)


def check_holds(target: Layout, result: Layout) -> None:
    if result.shape != target.shape:
        raise ValueError(f"the result has shape {result.shape}, but the array has {target.shape}")
    check_same_kind(result.dtype, target.dtype)


def deliver(result: Array, out: Out) -> Array:
    """What a function with `out=` returns."""
    if out is None:
        return result
    check_holds(expect_array(out, "out=")._layout, result._layout)
    assign(out, result)
    return out


def deliver_cast(result: Array, out: Out | tuple[Out], casting: Casting) -> Array:
    """As `deliver`, for a function that also takes `casting=`."""
    if isinstance(out, tuple):
        (out,) = out
    if out is None:
        return result
    check_casting(result.dtype, expect_array(out, "out=").dtype, casting)
    return deliver(converted(result, out.dtype), out)


def write(call: Call, inputs: Sequence[Any], target: Array) -> None:
    """Store a call's results in an array, which they broadcast to."""
    layout = target._layout
    if type(target) is Pending and _rewrite(call, inputs, target):
        return
    place = target._values
    if place[0].is_watched or layout.access != "array":
        prepare_write(target)
    values: Values = ()
    for each in inputs:
        if type(each) is tuple:
            values += each
        elif type(each) is Pending:
            return _write_merged(call, inputs, target)
        elif each is target or not isinstance(each, Array) or each._values[0]._ptr != place[0]._ptr:
            values += each._values
        elif overlap(each, target, in_step=True):
            return _write_merged(call, inputs, target)
        else:
            values += each._values
    submit, head, tail = layout.stream.calls(launch_into, call, layout)
    submit(*(head + values + place + tail))


def _write_merged(call: Call, inputs: Sequence[Input], target: Array) -> None:
    with unless_finalizing(computing):
        result = defer(call, inputs)
        if type(result) is Pending:
            flat = flatten(result, target._layout)
            if _are_apart(flat.leaves, target, in_step=True):
                return store(flat, target)
            compute_one(result)
        assign(target, result)


def _rewrite(call: Call, inputs: Sequence[Input], target: Array) -> bool:
    """A pending array has no memory and so no views. It can just take another expression."""
    fused = current_call.get()
    if fused is None or not fused.is_open or call.layout is not target._layout:
        return False
    with unless_finalizing(computing):
        result = defer(call, inputs)
        if type(result) is not Pending or type(target) is not Pending:
            return False
        target._expression = result._expression
        fused.add(target)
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
    elif not target._values[0].is_watched:
        is_safe = True
    else:
        is_safe = _are_apart(leaves_of(value), target, in_step=in_step)
    if is_safe:
        return value
    stream, dtype, shape = value._layout.stream, value.dtype, value.shape
    copy = new_array(stream.layout(dtype, shape))
    launch_map(stream, identity(dtype).operation, shape, [value, copy])
    return copy


def _are_apart(leaves: Sequence[KernelOperand], target: Array, *, in_step: bool) -> bool:
    for leaf in leaves:
        if type(leaf) is Pointer and overlap(leaf.array, target):
            return False
        if type(leaf) is Array and overlap(leaf, target, in_step=in_step):
            return False
    return True


def prepare_write(target: Array) -> None:
    if target._layout.access != "array":
        check_writable(target)
    announce_write(target)


def check_writable(x: Array, other_cure: str = "") -> None:
    if x._layout.access == "element":
        raise TypeError(
            "an element is a value, so writing it would not reach its array. Assign to x[i], or "
            f"take the 0-d view x[i, ...]{other_cure}"
        )
    if x._layout.access == "read-only":
        reason = "it is of a broadcast, a diagonal or windows"
        if x._values[0].mode == "r":
            reason = 'its Buffer has mode="r"'
        raise ValueError(f"{x._label()} is read-only, since {reason}. Copy it{other_cure}")
