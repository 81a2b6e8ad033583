"""A loop on operands of certain layouts. All but its launch is worked out once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.loop import Loop, identity
from clwrap.array._codegen.operands import Converter, KernelOperand, uniform_type
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.layout import Layout, OperandLayout
from clwrap.array._core.stream import Stream
from clwrap.array._planning.executable import Submit, prepare

Values: TypeAlias = tuple[Any, ...]
Input: TypeAlias = KernelOperand | Values
"""An operand or, for a number, just the kernel's arguments."""


class Call:
    """`layout` is the result's. Calls are compared by identity, so their makers cache them."""

    __slots__ = ("_submit", "converters", "layout", "layouts", "loop")

    def __init__(
        self,
        loop: Loop,
        layout: Layout,
        layouts: Sequence[OperandLayout],
        converters: Sequence[Converter | None] = (),
    ) -> None:
        self.loop, self.layout, self.layouts = loop, layout, layouts
        self.converters: Sequence[Any] = converters
        """For each number what makes it a kernel's arguments, and None for each other operand."""
        self._submit: Submit | None = None  # built only if the call ever runs unfused

    def run(self, values: Values) -> Array:
        """Launch it into a new array."""
        if self._submit is None:
            self._submit = launch_into(self.layout.stream, self, self.layout)
        submit, head, tail = self._submit
        result = new_array(self.layout)
        submit(*(head + values + result._values + tail))
        return result


def launch_into(stream: Stream, call: Call, target: Layout) -> Submit:
    problem = (call.loop.operation, target.shape, *call.layouts, target)
    return prepare(stream, plan_map, *problem).only_launch()


def fixed_call(stream: Stream, loop: Loop, layout: Layout, *layouts: OperandLayout) -> Call:
    for each in layouts:
        stream.check_owns(each)
    return Call(loop, layout, layouts)


def call_on(loop: Loop, layout: Layout, operands: Sequence[KernelOperand]) -> Call:
    return layout.stream.calls(fixed_call, loop, layout, *[each._layout for each in operands])


def filling(stream: Stream, layout: Layout) -> Call:
    uniform, convert = uniform_type(layout.dtype)
    return Call(identity(layout.dtype), layout, [uniform], [convert])
