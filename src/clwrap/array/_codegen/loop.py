"""Elementwise functions in OpenCL C, for given dtypes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, cached_property

from clwrap.array._codegen.operation import Operation, Parameter
from clwrap.array._codegen.operation_source import kernel_text, with_defines
from clwrap.array._core.dtypes import FLOAT32, DType, c_name, real_part

COMPLEX_HEADER = "#include <clwrap/complex.h>"

_NAMES = "abc"
_HEAVY = re.compile(
    r"\b(pow|a?(sin|cos|tan)h?|atan2|gammaln|erfc|ndtr|fmod|remainder|floor_divide|incomplete_\w+)\b"
    r"|CLWRAP_TANH|clwrap_soft_(remainder|floor_divide)"
)


@dataclass(frozen=True, eq=False)
class Formula:
    """A C function of up to three values. `formula` makes each only once."""

    name: str
    inputs: tuple[DType, ...]
    output: DType
    function: str
    """Its name in C."""
    library: tuple[str, ...]
    """Its definition, after those that it needs."""
    is_heavy: bool
    is_soft: bool
    """It emulates doubles, with kernels/soft_doubles.cl."""

    @cached_property
    def operation(self) -> Operation:
        inputs = [Parameter(*each) for each in zip(_NAMES, self.inputs, strict=False)]
        return Operation(
            f"{self.name}_{self.inputs[-1]}",
            (*inputs, Parameter("out", self.output, "out")),
            f"out = {self.function}({', '.join(each.name for each in inputs)});",
            library=self.library,
            is_heavy=self.is_heavy,
        )


@cache
def formula(name: str, code: str, inputs: tuple[DType, ...], output: DType) -> Formula:
    """A formula from an expression of `a`, `b` and `c`. It can use the `macros_for` the last."""
    macros, library = macros_for(inputs[-1]), []
    if inputs[-1].kind == "c":
        library.append(COMPLEX_HEADER)
    if is_soft := "clwrap_soft_" in code:
        library.append(with_defines(kernel_text("soft_doubles"), {}))
    if "OF(" in code:
        file = "special" if "OF(incomplete_" in code else "functions"
        library.append(with_defines(kernel_text(file), macros))
    function = "_".join(["clwrap", name, *(each.name for each in inputs)])
    parameters = ", ".join(f"{c_name(t)} {x}" for x, t in zip(_NAMES, inputs, strict=False))
    definition = f"static {c_name(output)} {function}({parameters}) {{ return {code}; }}"
    library.append(with_defines(definition, macros))
    is_heavy = bool(_HEAVY.search(code))
    return Formula(name, inputs, output, function, tuple(library), is_heavy, is_soft)


def macros_for(dtype: DType) -> dict[str, object]:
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
        "OF(name)": f"clwrap_##name##_of_{dtype}",  # of kernels/functions.cl
    }


@cache
def identity(dtype: DType) -> Formula:
    """Operands are cast to a formula's types, so this is `astype` too."""
    return formula("copy", "a", (dtype,), dtype)
