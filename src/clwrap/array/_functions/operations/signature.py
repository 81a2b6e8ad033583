"""The types of a call: what its letters stand for, and whether its arguments suit them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from clwrap.array._codegen.operation import Variable
from clwrap.array._core.array import Array, expect_array
from clwrap.array._core.dtypes import DType, Element, is_number, promote, rank
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.promotion import check_same_kind, common_type, type_of
from clwrap.array._functions.operations.declarations import CType, Declared

Given = Sequence[tuple[Declared, Any]]
"""Parameters with their values. That of an output is None if the call is to make it."""


class Signature(NamedTuple):
    """All that an operation's source depends on, besides the layouts of a call."""

    letters: tuple[tuple[str, DType], ...]
    """T comes first."""
    variables: tuple[Variable, ...]
    """The inputs, and then the outputs."""
    has_doubles: bool
    shared: tuple[str, ...] = ()
    exclusive: bool = False


def signature_of(
    stream: Stream, name: str, inputs: Given, outputs: Given, totals: Given = ()
) -> Signature:
    """It depends on the dtypes of the arrays, and on the classes of the other values.

    `totals` is a fold's accumulator, with the `out` that may give it a type.
    """
    given = [*inputs, *(each for each in outputs if each[1] is not None)]
    letters = _letters(stream, name, inputs, given, [*outputs, *totals])

    def element_of(type: CType, is_complex: bool) -> Element:
        if type.dtype is None:
            return letters[type.name]
        if type.record is None or is_complex:
            return stream.dtype(type.as_complex if is_complex else type.dtype)
        _check_device_has(stream, type.dtype)
        return type.record

    variables = []
    for (own, type, is_whole), value in inputs:
        element = element_of(type, _is_complex(type, value))
        variables.append(Variable(own, element, "whole" if is_whole else "in"))
        _check_suits(variables[-1], value, f"argument {own} of {name}")
    has_lanes = any(each.type.lanes and not _is_complex(each.type, x) for each, x in given)
    for (own, type, is_whole), value in outputs:
        if value is None:
            element = element_of(type, type.as_complex is not None and not has_lanes)
            variables.append(Variable(own, element, "out"))
        else:
            element = element_of(type, _is_complex(type, value))
            variables.append(Variable(own, element, "whole out" if is_whole else "inout"))
            _check_suits(variables[-1], value, f"output {own} of {name}")
    for declared, _ in totals:
        element_of(declared.type, False)
    return Signature(tuple(letters.items()), tuple(variables), stream.has_doubles)


def _letters(
    stream: Stream, name: str, inputs: Given, given: Given, results: Given
) -> dict[str, DType]:
    plain = [x for each, x in inputs if each.type.record is None or _is_complex(each.type, x)]
    letters = {"T": common_type(stream, [type_of(x, name) for x in plain])}
    declared = [each.type for each, _ in (*inputs, *results)]
    for letter in dict.fromkeys(each.name for each in declared if each.dtype is None):
        # The code can read an output too, so its letter must hold its elements.
        values = [x for each, x in given if each.type.name == letter]
        if not values and letter != "T":
            values = [x for each, x in results if each.type.name == letter and x is not None]
        if values:
            letters[letter] = common_type(stream, [type_of(x, name) for x in values])
        elif letter != "T" or not plain:
            raise TypeError(
                f"no argument of {name} gives {letter} a type: pass out=, or declare a type such "
                "as float"
            )
        if letters[letter].kind == "c":
            raise TypeError(
                f"{letter} cannot be complex, since OpenCL C's operators would work on each part "
                "alone. Declare complex64 or complex128, and use cmulf and the other functions of "
                "<clwrap/complex.h>"
            )
    return letters


def _is_complex(type: CType, value: Any) -> bool:
    """Whether a `float2` or a `double2` is given complex numbers, and not pairs."""
    if type.as_complex is None:
        return False
    return is_number(value) or (isinstance(value, Array) and value.dtype.kind == "c")


def _check_device_has(stream: Stream, dtype: DType) -> None:
    fields = [dtype.base[name].base for name in dtype.base.names or ()]
    if not fields:
        stream.dtype(dtype.base)
    elif stream.limits.quirks.miscompiles_structs_that_start_with_a_byte:
        feature = "structs that start with a byte, in an operation. Put a wider field first"
        stream.queue.device._require(fields[0].itemsize > 1, feature)
    for field in fields:
        _check_device_has(stream, field)


def _check_suits(variable: Variable, value: Any, subject: str) -> None:
    if variable.type.kind == "V":  # records.py checks those
        return
    dtype = cast(DType, variable.type)
    if variable.is_whole:
        if (own := expect_array(value, subject).dtype) != dtype:
            raise TypeError(f"{subject} points to {dtype}, got {own}. Convert it with astype")
    elif variable.is_written:
        check_readable_output(expect_array(value, subject), dtype, subject)
    elif not isinstance(given := type_of(value, subject), type):
        check_same_kind(given, dtype, subject)
    elif rank(promote([], [given])) > rank(dtype):
        raise TypeError(f"{subject} is a {given.__name__}, which {dtype} cannot hold")


def check_readable_output(out: Array, dtype: DType, subject: str) -> None:
    """The code can read an output as well as write it."""
    check_same_kind(dtype, out.dtype)
    if not np.can_cast(out.dtype, dtype):
        raise TypeError(
            f"{subject} is {dtype}, which cannot hold the {out.dtype} elements of out. "
            "Declare it as that type, or as T"
        )
