"""From the arguments of a call to the operands of a kernel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast

from clwrap._memory.layout import as_shape
from clwrap.array._codegen.loop import identity
from clwrap.array._codegen.operands import Uniform
from clwrap.array._codegen.operation import Role, Variable
from clwrap.array._core.array import Array, ShapeLike, new_array
from clwrap.array._core.dtypes import BOOL, DType
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import apart, assign, prepare_write
from clwrap.array._dispatch.function import contiguous, conversion
from clwrap.array._dispatch.overlap import overlap
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._functions.operations.declarations import CType, Declared
from clwrap.array._functions.operations.records import (
    Copy,
    copy_of,
    packed,
    unpacked,
)
from clwrap.array._functions.operations.signature import Signature
from clwrap.array._functions.views import broadcast_to

_BY_ELEMENT = ("in", "inout")


class Arguments:
    """One call's, whose types suit its signature.

    Attributes:
        operands: One for each variable. An output that is to be made is None until `make_outputs`.
    """

    def __init__(
        self,
        stream: Stream,
        name: str,
        signature: Signature,
        parameters: Sequence[Declared],
        values: Sequence[Any],
    ) -> None:
        self.stream, self.signature, self.variables = stream, signature, signature.variables
        self._name, self._parameters, self._values = name, parameters, values
        self._copies: list[Copy] = []
        self.operands: list[Any] = [*map(self._operand, self.variables, parameters, values)]

    def _operand(self, variable: Variable, declared: Declared, x: Any) -> Any:
        name, element, role = variable
        if role == "out":
            return None
        if element.kind == "V":
            subject = f"{'output' if variable.is_written else 'argument'} {name} of {self._name}"
            x, copies = packed(self.stream, x, declared.type, subject, variable)
            self._copies += copies
        if role == "in" and not isinstance(x, Array):
            return Uniform(cast(DType, element), x)
        if role == "whole" and element.kind == "V":
            return x if x._layout.is_contiguous else copy_of(x)
        if role == "whole":  # a kernel may have left any byte in a bool, and a copy has 0 or 1
            return conversion(BOOL).run(x) if element.kind == "b" else contiguous(x)
        if role == "whole out" and not x._layout.is_contiguous:
            raise ValueError(f"output {name} of {self._name} must be contiguous")
        return x

    def shape(self, size: ShapeLike | None, roles: Sequence[Role]) -> Shape | None:
        """What the call works through, or None if nothing tells."""
        if size is not None:
            return as_shape(size)
        pairs = zip(self.variables, self.operands, strict=True)
        shapes = [x.shape for each, x in pairs if isinstance(x, Array) and each.role in roles]
        return common_shape(shapes) if shapes else None

    def flatten(self, shape: Shape) -> Shape:
        """Lay out the elements of a shape on one axis. Returns the new shape."""
        flat = (math.prod(shape),)
        for index, (variable, x) in enumerate(zip(self.variables, self.operands, strict=True)):
            if variable.role != "in" or not x._layout.shape or shape == flat:
                continue
            x = broadcast_to(x, shape)
            if x.dtype.kind == "V" and not x._layout.is_contiguous:
                x = copy_of(x)
            self.operands[index] = reshaped(x, flat)
        return flat

    def make_outputs(self, shape: Shape) -> None:
        """Check those that were given, and make the others."""
        for index, variable in enumerate(self.variables):
            if variable.role == "out":
                self.operands[index] = new_array(self.stream.layout(variable.type, shape))
            elif variable.role == "inout" and (own := self.operands[index].shape) != shape:
                raise ValueError(f"the result has shape {shape}, but out has {own}")

    def prepare_writes(self, *, in_step: bool) -> None:
        """Copy each input that the kernel could overwrite before reading it."""
        for output, target in zip(self.variables, self.operands, strict=True):
            if output.role not in ("inout", "whole out"):
                continue
            prepare_write(target)
            for index, (_, element, role) in enumerate(self.variables):
                x, is_in_step = self.operands[index], in_step and (role, output.role) == _BY_ELEMENT
                if role not in ("in", "whole") or not isinstance(x, Array):
                    continue
                if element.kind != "V":
                    self.operands[index] = apart(x, target, in_step=is_in_step)
                elif overlap(x, target, in_step=is_in_step):
                    self.operands[index] = copy_of(x)
            if output.is_whole and output.type.kind == "b":  # so that it has only 0 and 1
                launch_map(self.stream, identity(BOOL).operation, target.shape, [target, target])

    def results(self, count: int) -> Any:
        """After the launch: the only output, or a tuple of so many."""
        for target, source in self._copies:
            assign(target, source)
        results = list(self._values[-count:])
        for index in range(-count, 0):
            if results[index] is None:
                results[index] = as_result(self.operands[index], self._parameters[index].type)
        return results[0] if count == 1 else tuple(results)


def as_result(x: Array, type: CType) -> Any:
    """What the user gets for an array that a kernel has written."""
    if x.dtype.kind != "V":
        return x
    return contiguous(unpacked(x, type)) if type.lanes else unpacked(x, type)
