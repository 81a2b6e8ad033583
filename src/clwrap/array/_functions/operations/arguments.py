"""From the arguments of a call to the operands of a kernel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, cast

from clwrap._memory.layout import as_shape
from clwrap.array._codegen.loop import identity
from clwrap.array._codegen.operands import KernelOperand, Uniform
from clwrap.array._codegen.operation import Role, Variable
from clwrap.array._core.array import Array, ShapeLike, expect_array, new_array
from clwrap.array._core.devices import stream_for
from clwrap.array._core.dtypes import BOOL, DType, Element, is_number, promote, rank
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import apart, assign, prepare_write
from clwrap.array._dispatch.function import contiguous, conversion
from clwrap.array._dispatch.overlap import overlap
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.promotion import Type, check_same_kind, common_type, type_of
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._functions.operations.declarations import CType, Declared
from clwrap.array._functions.operations.records import (
    Copy,
    arrays_in,
    check_readable_output,
    copy_of,
    packed,
    unpacked,
)
from clwrap.array._functions.views import broadcast_to

Given = Sequence[tuple[Declared, Any]]


class Arguments:
    """One call's. An output that the call is to make is None until `make_outputs`.

    Attributes:
        letters: The dtype that each type letter stands for.
        variables: What the code calls the inputs, and then the outputs.
        operands: One for each of those.
    """

    def __init__(
        self, name: str, inputs: Given, outputs: Given, letters: Sequence[str], others: Given = ()
    ) -> None:
        """`others` are no operands, but can give a letter its type."""
        self._name, self._outputs = name, outputs
        given = [*inputs, *(each for each in outputs if each[1] is not None)]
        first = next((x for _, value in given for x in arrays_in(value)), None)
        self.stream: Stream = stream_for(None) if first is None else first._layout.stream
        self._copies: list[Copy] = []
        self.letters = {"T": self._common_type(inputs)}
        for letter in letters:
            self.letters[letter] = self._type_of_letter(letter, [*given, *others])
        self.variables: list[Variable] = []
        self.operands: list[Any] = []
        self._has_lanes = any(
            each.type.lanes and not _is_complex(each.type, value) for each, value in given
        )
        for declared, value in inputs:
            self._add_input(declared, value)
        for declared, value in outputs:
            self._add_output(declared, value)

    def _common_type(self, inputs: Given) -> DType:
        """What T is if no parameter has it."""
        types = [type_of(x, self._name) for each, x in inputs if _is_plain(each, x)]
        return common_type(self.stream, types)

    def _type_of_letter(self, letter: str, given: Given) -> DType:
        # The code can read `out` too, so a letter must hold its elements.
        types = [type_of(x, self._name) for each, x in given if each.type.name == letter]
        if types:
            dtype = common_type(self.stream, types)
        elif letter == "T" and any(each.type.record is None for each, _ in given):
            dtype = self.letters["T"]
        else:
            raise TypeError(
                f"no argument of {self._name} gives {letter} a type: pass out=, or declare a type "
                "such as float"
            )
        if dtype.kind == "c":
            raise TypeError(
                f"{letter} cannot be complex, since OpenCL C's operators would work on each part "
                "alone. Declare complex64 or complex128, and use cmulf and the other functions of "
                "<clwrap/complex.h>"
            )
        return dtype

    def element_of(self, type: CType, *, is_complex: bool = False) -> Element:
        """A declared type in this call, if the device has it."""
        if type.dtype is None:
            return self.letters[type.name]
        if type.record is None or is_complex:
            return self.stream.dtype(type.as_complex if is_complex else type.dtype)
        _check_device_has(self.stream, type.dtype)
        return type.record

    def _add(self, name: str, element: Element, role: Role, operand: object) -> None:
        self.variables.append(Variable(name, element, role))
        self.operands.append(operand)

    def _add_input(self, declared: Declared, value: Any) -> None:
        name, type, is_whole = declared
        subject = f"argument {name} of {self._name}"
        element = self.element_of(type, is_complex=_is_complex(type, value))
        operand: KernelOperand
        if element.kind == "V":
            operand, _ = packed(
                self.stream, value, type, subject, is_whole=is_whole, is_written=False
            )
            if is_whole and not operand._layout.is_contiguous:
                operand = copy_of(operand)
        elif is_whole:
            _check_pointee(expect_array(value, subject), element, subject)
            # A kernel may have left any byte in a bool, and a copy has only 0 and 1.
            operand = conversion(BOOL).run(value) if element.kind == "b" else contiguous(value)
        else:
            dtype = cast(DType, element)
            _check_holds(dtype, type_of(value, self._name), subject)
            operand = value if isinstance(value, Array) else Uniform(dtype, value)
        self._add(name, element, "whole" if is_whole else "in", operand)

    def _add_output(self, declared: Declared, value: Any) -> None:
        name, type, is_whole = declared
        subject = f"output {name} of {self._name}"
        if value is None:
            is_complex = type.as_complex is not None and not self._has_lanes
            return self._add(name, self.element_of(type, is_complex=is_complex), "out", None)
        element = self.element_of(type, is_complex=_is_complex(type, value))
        if element.kind == "V":
            value, copies = packed(
                self.stream, value, type, subject, is_whole=is_whole, is_written=True
            )
            self._copies += copies
        elif is_whole:
            _check_pointee(expect_array(value, subject), element, subject)
        else:
            check_readable_output(expect_array(value, subject), cast(DType, element), subject)
        if is_whole and not value._layout.is_contiguous:
            raise ValueError(f"{subject} must be contiguous")
        self._add(name, element, "whole out" if is_whole else "inout", value)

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
        pairs = list(enumerate(zip(self.variables, self.operands, strict=True)))
        for _, (variable, x) in pairs:
            if variable.role == "inout" and x.shape != shape:
                raise ValueError(f"the result has shape {shape}, but out has {x.shape}")
        for index, (variable, _) in pairs:
            if variable.role == "out":
                self.operands[index] = new_array(self.stream.layout(variable.type, shape))

    def prepare_writes(self, inputs: Sequence[Declared], *, in_step: bool) -> None:
        """Copy each input that the kernel could overwrite before reading it."""
        for output, target in zip(self.variables, self.operands, strict=True):
            if output.role not in ("inout", "whole out"):
                continue
            prepare_write(target)
            for index, declared in enumerate(inputs):
                x, is_in_step = self.operands[index], in_step and not output.is_whole
                is_in_step &= not declared.is_whole
                if self.variables[index].type.kind != "V":
                    self.operands[index] = apart(x, target, in_step=is_in_step)
                elif overlap(x, target, in_step=is_in_step):
                    self.operands[index] = copy_of(x)
            if output.is_whole and output.type.kind == "b":  # so that it has only 0 and 1
                launch_map(self.stream, identity(BOOL).operation, target.shape, [target, target])

    def results(self) -> Any:
        """The output after the launch, or a tuple of them."""
        for target, source in self._copies:
            assign(target, source)
        results, made = [], self.operands[-len(self._outputs) :]
        for (declared, given), x in zip(self._outputs, made, strict=True):
            results.append(as_result(x, declared.type) if given is None else given)
        return results[0] if len(results) == 1 else tuple(results)


def as_result(x: Array, type: CType) -> Any:
    """What the user gets for an array that a kernel has written."""
    if x.dtype.kind != "V":
        return x
    return contiguous(unpacked(x, type)) if type.lanes else unpacked(x, type)


def _is_plain(declared: Declared, value: Any) -> bool:
    return declared.type.record is None or _is_complex(declared.type, value)


def _is_complex(type: CType, value: Any) -> bool:
    """Whether a `float2` or a `double2` is given complex numbers, and not pairs."""
    if type.record is None or type.as_complex is None:
        return False
    return is_number(value) or (isinstance(value, Array) and value.dtype.kind == "c")


def _check_device_has(stream: Stream, dtype: DType) -> None:
    fields = [dtype.base[name].base for name in dtype.base.names or ()]
    if not fields:
        stream.dtype(dtype.base)
    elif (
        fields[0].itemsize == 1 and stream.limits.quirks.miscompiles_structs_that_start_with_a_byte
    ):
        feature = "structs that start with a byte, in an operation. Put a wider field first"
        stream.queue.device._require(False, feature)
    for field in fields:
        _check_device_has(stream, field)


def _check_pointee(x: Array, element: Element, subject: str) -> None:
    if x.dtype != element:
        raise TypeError(f"{subject} points to {element}, got {x.dtype}. Convert it with astype")


def _check_holds(dtype: DType, given: Type, subject: str) -> None:
    if not isinstance(given, type):
        check_same_kind(given, dtype, subject)
    elif rank(promote([], [given])) > rank(dtype):
        raise TypeError(f"{subject} is a {given.__name__}, which {dtype} cannot hold")
