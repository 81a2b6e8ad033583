"""Calling an elementwise function: its types, its broadcasting, and the launch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeGuard

import numpy as np

from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.loop import Formula, formula, identity
from clwrap.array._codegen.operation import Argument, Scalar, check_same_stream
from clwrap.array._codegen.operation_source import Launch
from clwrap.array._core.array import Array, expect_array, new_array
from clwrap.array._core.dtypes import DType, Number, as_dtype, promote, python_type_of
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Layout, Stream
from clwrap.array._dispatch.fusion import current_call, release
from clwrap.array._dispatch.pending import Pending, defer

Type = DType | type
"""An operand's dtype or, for a Python number, its class."""


class Plan:
    """A function's call on operands of certain layouts and types."""

    __slots__ = ("formula", "launch", "layout", "scalars")

    def __init__(self, formula: Formula, layout: Layout, scalars: list[int]) -> None:
        self.formula, self.layout, self.scalars = formula, layout, scalars
        self.launch: Launch | None = None  # built when it is first needed


class Function:
    """An elementwise function. `choose` gives the formula for its operands' types, or raises.

    A result without axes is a scalar, unless the function `keeps_arrays` and was given one.
    """

    def __init__(
        self,
        name: str,
        choose: Callable[[Stream, list[Type]], Formula],
        *,
        keeps_arrays: bool = False,
    ) -> None:
        self.name, self._choose, self._keeps_arrays = name, choose, keeps_arrays

    def run(self, *arguments: Any) -> Array:
        plan, operands = self.prepare(arguments)
        if current_call.get() is not None or Pending in map(type, arguments):
            return release(defer(plan.formula, plan.layout, operands))
        result = new_array(plan.layout)
        operands.append(result)
        if plan.launch is None:
            layout, keys = plan.layout, [operand._layout for operand in operands]
            plan.launch = plan_map(layout.stream, plan.formula.operation, layout.shape, keys)
        plan.launch.run(operands)
        return result

    def defer(self, *arguments: Any) -> Array:
        """The result as an input for another of clwrap's own operations."""
        plan, operands = self.prepare(arguments)
        return defer(plan.formula, plan.layout, operands)

    def prepare(self, arguments: Sequence[Any]) -> tuple[Plan, list[Argument]]:
        keys: list[object] = [self]
        layout = None
        for argument in arguments:
            if isinstance(argument, Array):
                keys.append(layout := argument._layout)
            else:
                keys.append(type(argument))
        if layout is None:
            odd = next((each for each in arguments if not is_number(each)), arguments[0])
            layout = expect_array(odd, self.name)._layout
        stream, key = layout.stream, tuple(keys)
        plan = stream.plans.get(key) or stream.remember(key, self._plan(stream, arguments))
        operands = list(arguments)
        for index in plan.scalars:
            operands[index] = Scalar(plan.formula.inputs[index], operands[index])
        return plan, operands

    def _plan(self, stream: Stream, arguments: Sequence[Any]) -> Plan:
        formula = self._choose(stream, [type_of(each, self.name) for each in arguments])
        arrays = [each for each in arguments if isinstance(each, Array)]
        for array in arrays:
            check_same_stream(stream, array._layout.stream)
        shape = common_shape([array.shape for array in arrays])
        is_array = self._keeps_arrays and not all(array._layout.is_scalar for array in arrays)
        layout = (stream.layout if is_array else stream.result_layout)(formula.output, shape)
        scalars = [i for i, each in enumerate(arguments) if not isinstance(each, Array)]
        return Plan(formula, layout, scalars)


def is_number(value: object) -> TypeGuard[Number]:
    return isinstance(value, int | float | complex | np.number | np.bool_)


def type_of(value: Any, function: str) -> Type:
    if not is_number(value):
        return expect_array(value, function).dtype
    return python_type_of(value) or as_dtype(np.result_type(value))


def common_type(stream: Stream, types: Sequence[Type]) -> DType:
    strong = [each for each in types if not isinstance(each, type)]
    return stream.narrowed(promote(strong, [each for each in types if isinstance(each, type)]))


@cache
def typed(name: str, code: str, inputs: tuple[DType, ...], output: DType) -> Function:
    """A function with just one `formula`, whose types its operands are cast to."""
    return Function(name, lambda stream, types: formula(name, code, inputs, output))


@cache
def conversion(dtype: DType) -> Function:
    """Copies an array into a contiguous one of this dtype."""
    return Function("astype", lambda stream, types: identity(dtype), keeps_arrays=True)


def converted(x: Array, dtype: DType) -> Array:
    """The array itself if it has this dtype, or else a deferred copy."""
    return x if x.dtype == dtype else conversion(dtype).defer(x)


def contiguous(x: Array) -> Array:
    """The array itself if it is contiguous, or else a copy."""
    return x if x._layout.is_contiguous else conversion(x.dtype).run(x)
