"""What the reductions and the scans accumulate, and how that becomes an element of the result."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operation import Fold, Operation, Parameter
from clwrap.array._codegen.operation_source import kernel_text, with_defines
from clwrap.array._core.dtypes import BOOL, INT32, INT64, DType, Record, c_name, real_part
from clwrap.array._core.stream import ceil_divide
from clwrap.array._functions.elementwise import TABLE

Fields = tuple[tuple[str, DType], ...]

_MOST_NARROW_FACTORS = 2**27  # each moves an exponent by a few steps


class Total(NamedTuple):
    """A fold of the elements `x`."""

    fold: Fold
    library: tuple[str, ...]
    result: str = "clwrap_total"
    """The expression for the result's element."""


def struct_of(name: str, fields: Fields) -> Record:
    members = " ".join(f"{c_name(dtype)} {field};" for field, dtype in fields)
    nbytes = 0
    for _, dtype in fields:  # a field is aligned to its size, and the whole to the widest
        nbytes = (ceil_divide(nbytes, dtype.itemsize) + 1) * dtype.itemsize
    widest = max(dtype.itemsize for _, dtype in fields)
    nbytes = ceil_divide(nbytes, widest) * widest
    return Record(name, nbytes, f"typedef struct {{ {members} }} {name};")


def identity_of(function: str, dtype: DType) -> str:
    """OpenCL C for the value that an elementwise function changes nothing with."""
    name = c_name(dtype)
    if function in ("add", "multiply"):
        value = 1 if function == "multiply" else 0
        return f"({name})({value}, 0)" if dtype.kind == "c" else f"({name})({value})"
    if dtype.kind in "fc":
        return f"({name})(-INFINITY)" if function == "maximum" else f"({name})(INFINITY)"
    low, high = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return f"({name}){(low if function == 'maximum' else high) % 2**64}UL"


def fold_of(function: str, dtype: DType, value: str = "x") -> tuple[Fold, tuple[str, ...]]:
    """How an elementwise function accumulates a value, and the definitions that it needs."""
    formula = TABLE[function].formula(dtype)
    fold = Fold(dtype, value, f"{formula.function}(a, b)", identity_of(function, dtype))
    return fold, formula.library


def float_sum(dtype: DType) -> Total:
    """A sum that overflows only if the result does."""
    fields = (("plain", dtype), ("shrunk", dtype))
    record = struct_of(f"clwrap_sum_{dtype}", fields)
    macros = {**macros_for(dtype), "Sum": record.name, "Real": c_name(real_part(dtype))}
    term, plus = f"clwrap_term_of_{dtype}(x)", f"clwrap_plus_of_{dtype}(a, b)"
    fold = Fold(record, term, plus, f"({record.name}){{0}}", fields=fields)
    library = (with_defines(kernel_text("sum"), macros),)
    return Total(fold, library, f"clwrap_sum_of_{dtype}(clwrap_total)")


def _real_product(dtype: DType, exponent: DType) -> Total:
    fields = (("mantissa", dtype), ("exponent", exponent))
    record = struct_of(f"clwrap_scaled_{dtype}", fields)
    factor, times = f"clwrap_scaled_of_{dtype}(x)", f"clwrap_scaled_times_of_{dtype}(a, b)"
    fold = Fold(record, factor, times, f"({record.name}){{1, 0}}", fields=fields)
    macros = {**macros_for(dtype), "Scaled": record.name, "Exponent": c_name(exponent)}
    library = (with_defines(kernel_text("product"), macros),)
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
    text = with_defines(kernel_text("product") + kernel_text("complex_product"), macros)
    return Total(fold, (scaled.declaration, text), f"clwrap_complex_value_of_{real}(clwrap_total)")


def _operation(name: str, dtype: DType, total: Total) -> Operation:
    parameters = (Parameter("x", dtype), Parameter("out", dtype, "out"))
    code = f"out = {total.result};"
    return Operation(f"{name}_{dtype}", parameters, code, total.fold, total.library)


@cache
def folding(name: str, function: str, dtype: DType) -> Operation:
    """The operation that accumulates a dtype by an elementwise function."""
    return _operation(name, dtype, Total(*fold_of(function, dtype)))


@cache
def summing(dtype: DType) -> Operation:
    if dtype.kind not in "fc":
        return folding("sum", "add", dtype)
    return _operation("sum", dtype, float_sum(dtype))


@cache
def running_summing(dtype: DType) -> Operation:
    if dtype.kind not in "fc":
        return folding("cumulative_sum", "add", dtype)
    # A scan nests a bare sum of floats. An identity of 0.0 would change a first -0.0.
    fold = Fold(dtype, "x", "a + b", f"-{identity_of('add', dtype)}")
    return _operation("cumulative_sum", dtype, Total(fold, ()))


def multiplying(name: str, dtype: DType, count: int) -> Operation:
    """For products of up to `count` elements. Those of floats leave the range only at the end."""
    if dtype.kind not in "fc":
        return folding(name, "multiply", dtype)
    return _multiplying_floats(name, dtype, INT32 if count < _MOST_NARROW_FACTORS else INT64)


@cache
def _multiplying_floats(name: str, dtype: DType, exponent: DType) -> Operation:
    product = _complex_product if dtype.kind == "c" else _real_product
    return _operation(name, dtype, product(dtype, exponent))
