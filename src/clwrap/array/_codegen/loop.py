"""Loops, in NumPy's sense: an elementwise function in OpenCL C, for given dtypes."""

from __future__ import annotations

import re
import string
import zlib
from dataclasses import dataclass
from functools import cache, cached_property

from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.dtypes import (
    FLOAT16,
    FLOAT32,
    DType,
    Element,
    Record,
    c_name,
    cast,
    computed_type,
    real_part,
)

COMPLEX_HEADER = "#include <clwrap/complex.h>"

_NAMES = string.ascii_lowercase
_HEAVY = re.compile(
    r"\b(pow|a?(sin|cos|tan)h?|atan2|gammaln|erfc|ndtr|fmod|remainder|floor_divide|incomplete_\w+)\b"
    r"|CLWRAP_(FMOD|TANH)|clwrap_soft_(remainder|floor_divide)"
)


@dataclass(frozen=True, eq=False)
class Loop:
    """A C function of some values. `loop` makes each only once."""

    name: str
    inputs: tuple[Element, ...]
    output: DType
    function: str
    """Its name in C."""
    library: tuple[str, ...]
    """Its definition, after those that it needs."""
    is_heavy: bool
    is_soft: bool
    """It emulates doubles, with soft_doubles.cl."""

    @cached_property
    def operation(self) -> Operation:
        inputs = [_variable(*each) for each in zip(_NAMES, self.inputs, strict=False)]
        return Operation(
            f"{self.name}_{_subject(self.inputs)}",
            (*inputs, Variable("out", self.output, "out")),
            f"out = {self.function}({', '.join(each.name for each in inputs)});",
            library=self.library,
            is_heavy=self.is_heavy,
        )


def _variable(name: str, element: Element) -> Variable:
    if isinstance(element, Record) and element.pointee is not None:
        return Variable(name, element.pointee, "whole")
    return Variable(name, element)


def _subject(inputs: tuple[Element, ...]) -> DType:
    """The dtype that a loop is about: that of its array in memory, or else of its last input."""
    first, last = inputs[0], inputs[-1]
    subject = first.pointee if isinstance(first, Record) else last
    assert subject is not None and not isinstance(subject, Record)
    return subject


@cache
def loop(
    name: str, code: str, inputs: tuple[Element, ...], output: DType, header: str = ""
) -> Loop:
    """A loop from an expression of `a`, `b`, `c` and so on.

    The code can use the `macros_for` its dtype, and the functions of functions.cl and `header`.
    """
    dtype = _subject(inputs)
    macros, library = macros_for(dtype), []
    if dtype.kind == "c" and not isinstance(inputs[0], Record):
        library.append(COMPLEX_HEADER)
    if is_soft := "clwrap_soft_" in code:
        library.append(with_defines(template(__file__, "soft_doubles"), {}))
    if "OF(" in code:
        library.append(with_defines(header or template(__file__, "functions"), macros))
    parameters = ", ".join(f"{c_name(t)} {x}" for x, t in zip(_NAMES, inputs, strict=False))
    if output == FLOAT16:
        code = cast(code, FLOAT32, FLOAT16)
    rest = f"({parameters}) {{ return {code}; }}"
    # Any loops can meet in a fused kernel, so the name must tell all that differ apart.
    function = f"clwrap_{name}_{zlib.crc32(f'{inputs} {output} {rest}'.encode()):08x}"
    library.append(with_defines(f"static {c_name(output)} {function}{rest}", macros))
    return Loop(name, inputs, output, function, tuple(library), bool(_HEAVY.search(code)), is_soft)


def macros_for(dtype: DType) -> dict[str, object]:
    dtype = computed_type(dtype)
    is_single = real_part(dtype) == FLOAT32
    return {
        "T": c_name(dtype),
        # Signed overflow is undefined in C, and so is that of a ushort, which computes as an int.
        "U": "ulong" if dtype.itemsize > 4 else "uint",
        "BITS": 8 * dtype.itemsize,
        "IS_INTEGER": dtype.kind in "biu",
        "IS_REAL": dtype.kind == "f",
        "C(name)": "name##f" if is_single else "name",  # of <clwrap/complex.h>
        "M(name)": "M_##name##_F" if is_single else "M_##name",  # a constant
        "OF(name)": f"clwrap_##name##_of_{dtype}",  # of functions.cl, or of another header
    }


@cache
def identity(dtype: DType) -> Loop:
    """Operands are cast to a loop's types, so this is `astype` too."""
    return loop("copy", "a", (dtype,), dtype)
