"""What the reductions and the scans accumulate, and how that becomes an element of the result."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clwrap.array._codegen.loop import Loop, macros_for
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.dtypes import BOOL, INT32, INT64, DType, Record, c_name, real_part
from clwrap.array._core.integers import ceil_divide

Fields = tuple[tuple[str, DType], ...]


class Total(NamedTuple):
    """A fold of the elements `x`."""

    fold: Fold
    library: tuple[str, ...]
    result: str = "clwrap_total"
    """The expression for the result's element."""


FloatTotals = Callable[[DType, bool, bool], Total]
"""A way to accumulate a dtype, given whether it is for a scan, and for very many elements."""


def struct_of(name: str, fields: Fields) -> Record:
    members = " ".join(f"{c_name(dtype)} {field};" for field, dtype in fields)
    nbytes = 0
    for _, dtype in fields:  # a field is aligned to its size, and the whole to the widest
        nbytes = (ceil_divide(nbytes, dtype.itemsize) + 1) * dtype.itemsize
    widest = max(dtype.itemsize for _, dtype in fields)
    nbytes = ceil_divide(nbytes, widest) * widest
    return Record(name, nbytes, f"typedef struct {{ {members} }} {name};")


def literal(value: float, dtype: DType) -> str:
    """A whole number in OpenCL C. For integers, an infinity or a NaN is the limit of its sign."""
    name = c_name(dtype)
    if dtype.kind in "fc":
        if math.isnan(value):
            return f"({name})(NAN)"
        if math.isfinite(value):
            return f"({name})({int(value)}, 0)" if dtype.kind == "c" else f"({name})({int(value)})"
        return f"({name})(-INFINITY)" if value < 0 else f"({name})(INFINITY)"
    low, high = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not math.isfinite(value):
        value = low if math.copysign(1, value) < 0 else high
    return f"({name}){int(bool(value) if dtype == BOOL else value) % 2**64}UL"


def plain_total(work: Loop, neutral: float, value: str = "x") -> Total:
    """A value, accumulated by a loop in its own dtype."""
    fold = Fold(work.output, value, f"{work.function}(a, b)", literal(neutral, work.output))
    return Total(fold, work.library)


def float_sum(dtype: DType) -> Total:
    """A sum that overflows only if the result does."""
    fields = (("plain", dtype), ("shrunk", dtype))
    record = struct_of(f"clwrap_sum_{dtype}", fields)
    macros = {**macros_for(dtype), "Sum": record.name, "Real": c_name(real_part(dtype))}
    term, plus = f"clwrap_term_of_{dtype}(x)", f"clwrap_plus_of_{dtype}(a, b)"
    fold = Fold(record, term, plus, f"({record.name}){{0}}", fields=fields)
    library = (with_defines(template(__file__, "sum"), macros),)
    return Total(fold, library, f"clwrap_sum_of_{dtype}(clwrap_total)")


def _real_product(dtype: DType, exponent: DType) -> Total:
    fields = (("mantissa", dtype), ("exponent", exponent))
    record = struct_of(f"clwrap_scaled_{dtype}", fields)
    factor, times = f"clwrap_scaled_of_{dtype}(x)", f"clwrap_scaled_times_of_{dtype}(a, b)"
    fold = Fold(record, factor, times, f"({record.name}){{1, 0}}", fields=fields)
    macros = {**macros_for(dtype), "Scaled": record.name, "Exponent": c_name(exponent)}
    library = (with_defines(template(__file__, "product"), macros),)
    return Total(fold, library, f"clwrap_scaled_value_of_{dtype}(clwrap_total)")


def _complex_product(dtype: DType, exponent: DType) -> Total:
    real = real_part(dtype)
    scaled = struct_of(f"clwrap_scaled_{real}", (("mantissa", real), ("exponent", exponent)))
    exponents = (("real_exponent", exponent), ("imag_exponent", exponent))
    fields = (("real", real), ("imag", real), *exponents)
    record = struct_of(f"clwrap_product_{dtype}", fields)
    factor, times = f"clwrap_complex_scaled_of_{real}(x)", f"clwrap_complex_times_of_{real}(a, b)"
    fold = Fold(record, factor, times, f"clwrap_no_factors_of_{real}()", fields=fields)
    macros = {
        **macros_for(real),
        "Scaled": scaled.name,
        "Exponent": c_name(exponent),
        "Product": record.name,
        "Complex": c_name(dtype),
    }
    text = with_defines(
        template(__file__, "product") + template(__file__, "complex_product"), macros
    )
    return Total(fold, (scaled.declaration, text), f"clwrap_complex_value_of_{real}(clwrap_total)")


def sum_of_floats(dtype: DType, is_running: bool, is_long: bool) -> Total:
    if not is_running:
        return float_sum(dtype)
    # A scan nests a bare sum of floats. An identity of 0.0 would change a first -0.0.
    return Total(Fold(dtype, "x", "a + b", f"-{literal(0, dtype)}"), ())


def product_of_floats(dtype: DType, is_running: bool, is_long: bool) -> Total:
    """A product that leaves the range of its dtype only at the end."""
    product = _complex_product if dtype.kind == "c" else _real_product
    return product(dtype, INT64 if is_long else INT32)


def folding(name: str, dtype: DType, total: Total) -> Operation:
    variables = (Variable("x", dtype), Variable("out", dtype, "out"))
    code = f"out = {total.result};"
    return Operation(f"{name}_{dtype}", variables, code, total.fold, total.library)
