"""Calling an elementwise function. All but the launch is worked out once for each signature."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from clwrap._runtime.locks import unless_finalizing
from clwrap.array._codegen.loop import Loop, identity, loop
from clwrap.array._codegen.operands import Converter, uniform_type
from clwrap.array._core.array import Array, expect_array
from clwrap.array._core.dtypes import COMMON_NUMBERS, DType, is_number
from clwrap.array._core.layout import Layout, OperandLayout
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.call import Call, Input, Values, call_on, filling
from clwrap.array._dispatch.fusion import current_call
from clwrap.array._dispatch.pending import Pending, compute, compute_one, computing, defer
from clwrap.array._dispatch.promotion import Type, type_of_numbers
from clwrap.array._dispatch.scalars import viewed_by

Signature = Sequence[Layout | type]
"""The layout of each array in a call, and the class of each number."""

ARRAYS: frozenset[object] = frozenset([Array, Pending])


class Function:
    """An elementwise function. `choose` gives the loop for its operands' types, or raises.

    A result without axes is a scalar, unless the function `keeps_arrays` and was given one.
    """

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
        return evaluate(*self.prepare(arguments))

    def run_unary(self, x: Any) -> Array:
        """As `run`, by the shortest way."""
        if type(x) is not Array or current_call.get() is not None:
            return self.run(x)
        return x._layout.stream.calls(new_call, self, x._layout).run(x._values)

    def run_binary(self, x: Any, y: Any) -> Array:
        """As `run`, by the shortest way for the commonest calls."""
        left, right = type(x), type(y)
        try:
            if left in ARRAYS and right in ARRAYS:
                call = x._layout.stream.calls(new_call, self, x._layout, y._layout)
            elif left in ARRAYS and right in COMMON_NUMBERS:
                call = x._layout.stream.calls(new_call, self, x._layout, right)
                y = call.converters[1](y)
            elif right in ARRAYS and left in COMMON_NUMBERS:
                call = y._layout.stream.calls(new_call, self, left, y._layout)
                x = call.converters[0](x)
            else:
                return self.run(x, y)
        except OverflowError:  # `prepare` may know what to do with such a number
            return self.run(x, y)
        if (fused := current_call.get()) is not None and fused.is_open:
            return fused.hold(call, (x, y))
        if left is Pending or right is Pending:
            return _evaluate_pending(call, (x, y))
        values = (x._values if left is Array else x) + (y._values if right is Array else y)
        return call.run(values)  # type: ignore[no-any-return]

    def defer(self, *arguments: Any) -> Array:
        """The result as an input for another of clwrap's own operations."""
        call, inputs = self.prepare(arguments)
        # The user holds these, so a write on another thread could come before the result's use.
        if elements := [each for each in inputs if viewed_by(each) is not None]:
            compute(elements)
        return defer(call, inputs)

    def prepare(self, arguments: Sequence[Any]) -> tuple[Call, Sequence[Input]]:
        signature: list[Layout | type] = []
        layout, has_numbers = None, False
        for argument in arguments:
            if type(argument) in ARRAYS:
                signature.append(layout := argument._layout)
            elif type(argument) in COMMON_NUMBERS or is_number(argument):
                signature.append(type(argument))
                has_numbers = True
            else:
                expect_array(argument, self.name)
        if layout is None:
            layout = expect_array(arguments[0], self.name)._layout
        call = layout.stream.calls(new_call, self, *signature)
        if has_numbers:
            pairs = zip(call.converters, arguments, strict=True)
            return call, [each if convert is None else convert(each) for convert, each in pairs]
        return call, arguments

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
    is_array = function._keeps_arrays and not all(layout.is_scalar for layout in arrays)
    result = (stream.layout if is_array else stream.result_layout)(chosen.output, shape)
    layouts: list[OperandLayout] = []
    converters: list[Converter | None] = []
    for position, each in enumerate(signature):
        layouts.append(uniform_type(chosen.inputs[position])[0] if isinstance(each, type) else each)
        converters.append(
            function.converter_for(chosen, position) if isinstance(each, type) else None
        )
    return Call(chosen, result, layouts, converters)


def evaluate(call: Call, inputs: Sequence[Any]) -> Array:
    """A call's result for the user to hold: at once, or inside `fuse` when it is needed."""
    if (fused := current_call.get()) is not None and fused.is_open:
        return fused.hold(call, inputs)
    values: Values = ()
    for each in inputs:
        if type(each) is tuple:
            values += each
        elif type(each) is not Pending:
            values += each._values
        else:
            return _evaluate_pending(call, inputs)
    return call.run(values)


def _evaluate_pending(call: Call, inputs: Sequence[Any]) -> Array:
    with unless_finalizing(computing):
        values: Values = ()
        for each in inputs:
            if type(each) is not Pending:
                values += each if type(each) is tuple else each._values
            elif (view := viewed_by(each)) is not None:
                values += view._values
            else:
                compute_one(result := defer(call, inputs))
                return result
        return call.run(values)


def filled(layout: Layout, value: Any) -> Array:
    """A new array of one number."""
    call = layout.stream.calls(filling, layout)
    values = call.converters[0](value)
    return call.run(values) if current_call.get() is None else evaluate(call, [values])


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
    return evaluate(call_on(identity(x.dtype), x._layout.stream.layout(x.dtype, ()), [x]), [x])
