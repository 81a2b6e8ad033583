"""Applying a function that cannot be regrouped to one element after another."""

from __future__ import annotations

from functools import cache
from typing import Any

from clwrap.array._codegen.loop import Loop, identity
from clwrap.array._codegen.operands import Positions, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, Axes, Operand, new_array
from clwrap.array._core.dtypes import INT64, DType, c_name, cast, is_number, load, store
from clwrap.array._core.layout import dense_strides
from clwrap.array._core.shapes import axis_indices, broadcast_strides, replaced
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch import tallies
from clwrap.array._dispatch.assignment import assign, prepare_write, write
from clwrap.array._dispatch.call import fixed_call
from clwrap.array._dispatch.function import Function, conversion
from clwrap.array._dispatch.indexing import parse
from clwrap.array._dispatch.pending import compute, defer, launch_map
from clwrap.array._dispatch.promotion import check_keeps_imaginary_part
from clwrap.array._dispatch.reshaping import flat, part, reshaped
from clwrap.array._dispatch.sorting import sort_rows
from clwrap.array._dispatch.uploads import from_host
from clwrap.errors import UnsupportedError

_MOST_ROUNDS = 60_000  # within the quirk `cuts_long_loops_short`


def accumulate(function: Function, x: Array, axis: int, dtype: DType) -> Array:
    result = conversion(dtype).run(x)
    _accumulate_in_place(function, result, axis)
    return result


def reduce(
    function: Function, x: Array, axis: Axes, dtype: DType, keepdims: bool, initial: Operand | None
) -> Array:
    x = x if x.ndim else flat(x)
    axes = axis_indices(axis, x.ndim)
    if len(axes) != 1:
        raise ValueError(f"{function.name} cannot be regrouped, so it reduces just one axis")
    (along,), start = axes, int(initial is not None)
    length = x.shape[along] + start
    if not length:
        raise ValueError(f"{function.name} of no elements has no value: pass initial=")
    totals = new_array(x._layout.stream.layout(dtype, replaced(x.shape, along, length)))
    if initial is not None:
        assign(part(totals, along, 0, 1), initial)
    assign(part(totals, along, start, length), x)
    _accumulate_in_place(function, totals, along)
    last = conversion(dtype).run(part(totals, along, length - 1, length))
    if keepdims:
        return last
    result = reshaped(last, replaced(x.shape, along))
    return result if result.shape else result[()]


def _accumulate_in_place(function: Function, x: Array, axis: int) -> None:
    stream, lines, strides = x._layout.stream, replaced(x.shape, axis, 1), dense_strides(x.shape)
    _check_rounds(stream, x.shape[axis])
    work = function.prepare((x, x))[0].loop
    line = (Uniform(INT64, x.shape[axis]), Uniform(INT64, strides[axis]))
    if x.size:
        launch_map(
            stream, _accumulating(work, x.dtype), lines, (x, Positions(lines, strides), *line)
        )


def _applied(work: Loop, dtype: DType, *operands: tuple[str, DType]) -> str:
    """A statement that updates `total`, from itself and other variables."""
    pairs = zip((("total", dtype), *operands), work.inputs, strict=False)
    arguments = ", ".join(cast(*each, wanted) for each, wanted in pairs)
    result = f"{c_name(work.output)} result = {work.function}({arguments});"
    return f"{{ {result} total = {cast('result', work.output, dtype)}; }}"


@cache
def _accumulating(work: Loop, dtype: DType) -> Operation:
    code = f"""
        {c_name(dtype)} total = {load(dtype, "x", "start")};
        for (long k = 1; k < length; k++) {{
            {c_name(dtype)} next = {load(dtype, "x", "start + k * stride")};
            {_applied(work, dtype, ("next", dtype))}
            {store(dtype, "x", "start + k * stride", "total")}
        }}"""
    line = [Variable(name, INT64) for name in ("start", "length", "stride")]
    variables = (Variable("x", dtype, "whole out"), *line)
    name = f"{work.name}_accumulate_{dtype}"
    return Operation(name, variables, code, library=work.library, is_heavy=True)


def update_at(function: Function, x: Array, key: object, other: Any) -> None:
    stream = x._layout.stream
    if other is not None and not isinstance(other, Array) and not is_number(other):
        other = from_host(other, None, x.device)
    parsed = parse(x, key if isinstance(key, tuple) else (key,))
    others = [] if other is None else [other]
    if not parsed.arrays:
        call, operands = function.prepare([parsed.view, *others])
        return write(call, operands, parsed.view)
    selection, sample = parsed.selection(), new_array(stream.layout(x.dtype, ()))
    call, operands = function.prepare([sample, *others])
    check_keeps_imaginary_part(call.loop.output, x.dtype)
    values = sample
    if other is not None:
        layout = stream.layout(call.loop.inputs[-1], selection.shape)
        broadcast_strides(call.layouts[-1], layout.shape)
        copying = stream.calls(fixed_call, identity(layout.dtype), layout, call.layouts[-1])
        values = defer(copying, operands[-1:])
    if tallies.can_regroup(function.name, call.loop, selection.x):
        return tallies.update(function.name, selection, values)
    compute([values])
    # Sorting brings each element's updates together, in their order.
    offsets = flat(selection.offsets())
    (order,) = sort_rows(reshaped(offsets, (1, offsets.size)), descending=False, as_indices=True)
    prepare_write(selection.x)
    operation, count = _updating(call.loop, x.dtype, values.dtype), offsets.size
    step = _MOST_ROUNDS if stream.limits.quirks.cuts_long_loops_short else max(count, 1)
    for start in range(0, count, step):
        some = part(order, 0, start, min(start + step, count))
        inputs = (offsets, some, values, Positions(some.shape), Uniform(INT64, some.size))
        launch_map(stream, operation, some.shape, (selection.x, *inputs))


@cache
def _updating(work: Loop, dtype: DType, given: DType) -> Operation:
    place = "order[k]" if len(work.inputs) > 1 else "0"
    code = f"""
        long offset = offsets[order[first]];
        if (first > 0 && offsets[order[first - 1]] == offset) continue;
        {c_name(dtype)} total = {load(dtype, "x", "offset")};
        for (long k = first; k < count && offsets[order[k]] == offset; k++) {{
            {c_name(given)} value = {load(given, "values", place)};
            {_applied(work, dtype, ("value", given))}
        }}
        {store(dtype, "x", "offset", "total")}"""
    tables = [Variable("offsets", INT64, "whole"), Variable("order", INT64, "whole")]
    variables = (
        Variable("x", dtype, "whole out"),
        *tables,
        Variable("values", given, "whole"),
        Variable("first", INT64),
        Variable("count", INT64),
    )
    return Operation(
        f"{work.name}_at_{dtype}", variables, code, library=work.library, is_heavy=True
    )


def _check_rounds(stream: Stream, count: int) -> None:
    if count > _MOST_ROUNDS and stream.limits.quirks.cuts_long_loops_short:
        raise UnsupportedError(f"this driver cannot go through {count} elements in order")
