"""Calling an elementwise function. All but the launch is worked out once for each signature."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from clwrap._runtime.locks import unless_finalizing
from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.loop import Loop, identity, loop
from clwrap.array._codegen.operands import Converter, KernelOperand, Uniform, uniform_type
from clwrap.array._core.array import Array, expect_array, new_array
from clwrap.array._core.dtypes import COMMON_NUMBERS, DType, is_number
from clwrap.array._core.layout import Layout, OperandLayout
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.fusion import current_call, hold
from clwrap.array._dispatch.pending import Pending, compute, computing, defer, launch_map
from clwrap.array._dispatch.promotion import Type, type_of_numbers
from clwrap.array._dispatch.scalars import viewed_by
from clwrap.array._planning.executable import Submit, prepare

Signature = Sequence[Layout | type]
"""The layout of each array in a call, and the class of each number."""

_new = object.__new__


class Call:
    """A function's call on arguments of one signature."""

    __slots__ = ("converters", "layout", "layouts", "loop", "submit")

    def __init__(self, loop: Loop, layout: Layout) -> None:
        self.loop, self.layout = loop, layout
        self.layouts: list[OperandLayout] = []
        self.converters: list[Any] = []
        """For each number what makes it a kernel's arguments, and None for each array."""
        self.submit: Submit | None = None  # built only if the call ever runs unfused

    def build(self) -> Submit:
        layout = self.layout
        problem = (self.loop.operation, layout.shape, *self.layouts, layout)
        self.submit = prepare(layout.stream, plan_map, *problem).only_launch()
        return self.submit

    def operands(self, arguments: Sequence[Any]) -> list[KernelOperand]:
        operands = [*arguments]
        for index, convert in enumerate(self.converters):
            if convert is not None:
                operands[index] = uniform = _new(Uniform)
                uniform._layout, uniform._values = self.layouts[index], convert(arguments[index])
        return operands

    def run(self, values: tuple[Any, ...]) -> Array:
        submit, head, tail = self.submit or self.build()
        result = new_array(self.layout)
        submit(*(head + values + result._values + tail))
        return result


class Function:
    """An elementwise function. `choose` gives the loop for its operands' types, or raises.

    A result without axes is a scalar, unless the function `keeps_arrays` and was given one.
    """

    is_plain = True
    """False if `prepare` looks at the values of numbers, so that no shortcut may pass it by."""

    def __init__(
        self,
        name: str,
        arity: int,
        choose: Callable[[Stream, list[Type]], Loop],
        *,
        keeps_arrays: bool = False,
    ) -> None:
        self.name, self.arity = name, arity
        self._choose, self._keeps_arrays = choose, keeps_arrays

    def run(self, *arguments: Any) -> Array:
        call, operands = self.prepare(arguments)
        if (fused := current_call.get()) is not None and fused.is_open:
            return hold(fused, call.loop, call.layout, operands)
        if Pending not in map(type, operands):
            return call.run(_values_of(operands))
        with unless_finalizing(computing):
            operands = [each if (view := viewed_by(each)) is None else view for each in operands]
            if Pending not in map(type, operands):
                return call.run(_values_of(operands))
            return evaluate(call.loop, call.layout, operands)

    def run_binary(self, x: Any, y: Any) -> Array:
        """As `run`, by the shortest way for the commonest calls."""
        if current_call.get() is None:
            try:
                if type(x) is Array:
                    layout = x._layout
                    if type(y) is Array:
                        call = layout.stream.calls(new_call, self, layout, y._layout)
                        return call.run(x._values + y._values)
                    if type(y) in COMMON_NUMBERS:
                        call = layout.stream.calls(new_call, self, layout, type(y))
                        return call.run(x._values + call.converters[1](y))
                elif type(y) is Array and type(x) in COMMON_NUMBERS:
                    layout = y._layout
                    call = layout.stream.calls(new_call, self, type(x), layout)
                    return call.run(call.converters[0](x) + y._values)
            except OverflowError:
                pass  # `prepare` may know what to do with such a number
        return self.run(x, y)

    def defer(self, *arguments: Any) -> Array:
        """The result as an input for another of clwrap's own operations."""
        call, operands = self.prepare(arguments)
        # The user holds these, so a write on another thread could come before the result's use.
        elements = [each for each in operands if viewed_by(each) is not None]
        if elements:
            compute(elements)
        return defer(call.loop, call.layout, operands)

    def prepare(self, arguments: Sequence[Any]) -> tuple[Call, list[KernelOperand]]:
        signature: list[Layout | type] = []
        layout = None
        for argument in arguments:
            if isinstance(argument, Array):
                signature.append(layout := argument._layout)
            elif type(argument) in COMMON_NUMBERS or is_number(argument):
                signature.append(type(argument))
            else:
                expect_array(argument, self.name)
        if layout is None:
            layout = expect_array(arguments[0], self.name)._layout
        call = layout.stream.calls(new_call, self, *signature)
        return call, call.operands(arguments)

    def loop_for(self, stream: Stream, signature: Signature) -> Loop:
        return self._choose(stream, types_in(signature))

    def converter_for(self, loop: Loop, position: int) -> Converter:
        return uniform_type(loop.inputs[position])[1]


def types_in(signature: Signature) -> list[Type]:
    return [type_of_numbers(x) if isinstance(x, type) else x.dtype for x in signature]


def new_call(stream: Stream, function: Function, *signature: Layout | type) -> Call:
    chosen = function.loop_for(stream, signature)
    arrays = [each for each in signature if not isinstance(each, type)]
    for layout in arrays:
        stream.check_owns(layout)
    shape = common_shape([layout.shape for layout in arrays])
    if function._keeps_arrays and not all(layout.is_scalar for layout in arrays):
        call = Call(chosen, stream.layout(chosen.output, shape))
    else:
        call = Call(chosen, stream.result_layout(chosen.output, shape))
    for position, each in enumerate(signature):
        if isinstance(each, type):
            call.layouts.append(uniform_type(chosen.inputs[position])[0])
            call.converters.append(function.converter_for(chosen, position))
        else:
            call.layouts.append(each)
            call.converters.append(None)
    return call


def _values_of(operands: Sequence[KernelOperand]) -> tuple[Any, ...]:
    values: tuple[Any, ...] = ()
    for operand in operands:
        values += operand._values
    return values


def evaluate(loop: Loop, layout: Layout, operands: Sequence[KernelOperand]) -> Array:
    """A loop's result for the user to hold: at once, or inside `fuse` when it is needed."""
    if (fused := current_call.get()) is not None and fused.is_open:
        return hold(fused, loop, layout, operands)
    result = new_array(layout)
    launch_map(layout.stream, loop.operation, layout.shape, [*operands, result])
    return result


def filled(layout: Layout, value: Any) -> Array:
    """A new array of one number."""
    call = layout.stream.calls(_new_fill, layout)
    if current_call.get() is None:
        return call.run(call.converters[0](value))
    return evaluate(call.loop, layout, call.operands([value]))


def _new_fill(stream: Stream, layout: Layout) -> Call:
    call = Call(identity(layout.dtype), layout)
    uniform, convert = uniform_type(layout.dtype)
    call.layouts, call.converters = [uniform], [convert]
    return call


@cache
def typed(name: str, code: str, inputs: tuple[DType, ...], output: DType) -> Function:
    """A function with just one loop, whose types its operands are cast to."""
    return Function(name, len(inputs), lambda stream, types: loop(name, code, inputs, output))


@cache
def conversion(dtype: DType) -> Function:
    """Copies an array into a contiguous one of this dtype."""
    return Function("astype", 1, lambda stream, types: identity(dtype), keeps_arrays=True)


def converted(x: Array, dtype: DType) -> Array:
    """The array itself if it has this dtype, or else a deferred copy."""
    return x if x.dtype == dtype else conversion(dtype).defer(x)


def contiguous(x: Array) -> Array:
    """The array itself if it is contiguous, or else a copy."""
    return x if x._layout.is_contiguous else conversion(x.dtype).run(x)


def as_mutable(x: Array) -> Array:
    """The array itself or, for a scalar, a 0-d copy. A view of a value must not change it."""
    if not x._layout.is_scalar:
        return x
    return evaluate(identity(x.dtype), x._layout.stream.layout(x.dtype, ()), [x])
