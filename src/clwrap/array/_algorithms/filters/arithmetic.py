"""How a filter's kernel loads elements, combines them, and stores the total."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from clwrap.array._codegen.images import truncating_store
from clwrap.array._codegen.template import KernelSource, kernel_source, template
from clwrap.array._core.dtypes import (
    FLOAT16,
    INT64,
    UINT32,
    DType,
    c_name,
    load,
    stored_name,
)

Fold = Literal["sum", "mean", "minimum", "maximum"]

# PoCL 7.1 crashes on a vector of halves that is not aligned. So loads, and stores too, go by way of
# a private one.
_LOAD_HALVES = """static float{lanes} load_halves(global const half *at) {{
    ushort{lanes} bits = vload{lanes}(0, (global const ushort *)at);
    return vload_half{lanes}(0, (half *)&bits);
}}
"""


class Arithmetic(NamedTuple):
    fold: Fold
    computed: DType
    has_weights: bool = False
    """They multiply the terms of a sum, and are added to those of a minimum or a maximum."""
    skips_zeros: bool = False
    is_truncated: bool = False
    pairing: int = 0
    """See totals.cl for these two."""
    has_doubles: bool = True

    @property
    def is_settled(self) -> bool:
        return self.is_truncated and self.has_doubles


class Style(NamedTuple):
    """What a kernel is built for, whatever its template."""

    arithmetic: Arithmetic
    source: DType
    target: DType
    offset: DType
    lanes: int
    group: int


def filter_kernel(
    kind: str, style: Style, defines: Mapping[str, object], before: Iterable[str] = ()
) -> KernelSource:
    """From the template of this name."""
    arithmetic, lanes = style.arithmetic, style.lanes
    computed = arithmetic.computed
    values = c_name(computed) + (str(lanes) if lanes > 1 else "")
    identity, step = _fold(arithmetic, values)
    is_extreme = arithmetic.fold in ("minimum", "maximum")
    shared = {
        "Source": stored_name(style.source),
        "Target": stored_name(style.target),
        "Index": c_name(style.offset),
        "Value": c_name(computed),
        "Values": values,
        "LANES": lanes,
        "IDENTITY": f"(Value){identity}",
        "FOLD(total, term, weight)": step,
        "LOAD(at, i)": _load(style.source, values, lanes),
        "STORE(at, value)": _store(computed, style.target, lanes),
        "HAS_WEIGHTS": arithmetic.has_weights,
        "IS_LOGICAL": style.source.kind == "b" and is_extreme and not arithmetic.has_weights,
        "IS_MEAN": arithmetic.fold == "mean",
        "IS_SNAPPED": arithmetic.is_truncated and not arithmetic.has_doubles,
        "IS_SETTLED": arithmetic.is_settled,
        "IS_TRUNCATED": arithmetic.is_truncated,
        "PAIRING": f"({arithmetic.pairing})",
        "SKIPS_ZEROS": arithmetic.skips_zeros,
    }
    name = f"{kind}_{arithmetic.fold}_{style.source}"
    text = template(__file__, "totals") + template(__file__, kind)
    if style.source == FLOAT16 and lanes > 1:
        text = _LOAD_HALVES.format(lanes=lanes) + text
    return kernel_source(name, text, style.group, {**shared, **defines}, before)


def _fold(arithmetic: Arithmetic, values: str) -> tuple[str, str]:
    """The identity, and a step. Extremes pass over NaNs."""
    fold, dtype = arithmetic.fold, arithmetic.computed
    if fold in ("sum", "mean"):
        return "0", "(total + term * weight)" if arithmetic.has_weights else "(total + term)"
    term = f"({values})(term + weight)" if arithmetic.has_weights else "term"
    if dtype.kind == "f":
        return "NAN", f"f{fold[:3]}(total, {term})"
    largest = np.iinfo(dtype).max
    return f"{largest}UL" if fold == "minimum" else f"~{largest}UL", f"{fold[:3]}(total, {term})"


def _load(source: DType, values: str, lanes: int) -> str:
    if lanes == 1:
        return f"((Value){load(source, '(at)', 'i')})"
    loaded = "load_halves(at + (i))" if source == FLOAT16 else f"vload{lanes}(0, at + (i))"
    if source.kind == "b":
        loaded = f"min({loaded}, (uchar{lanes})1)"  # Oclgrind 21.10 misreads a scalar bound
    return f"convert_{values}({loaded})"


def _store(computed: DType, target: DType, lanes: int) -> str:
    """A vector converts as each of its numbers would. Its target is neither complex nor uint64."""
    if lanes == 1:
        return truncating_store("value", computed, target, "at", "0")
    value = "value"
    if target == FLOAT16:
        value = value if computed.kind == "f" else f"convert_float{lanes}({value})"
        rounded = f"ushort{lanes} bits; vstore_half{lanes}({value}, 0, (half *)&bits);"
        return f"{{ {rounded} vstore{lanes}(bits, 0, (global ushort *)(at)); }}"
    if computed.kind == "f" and target.kind != "f":
        value = f"convert_{'long' if target in (INT64, UINT32) else 'int'}{lanes}_sat({value})"
    value = f"convert_{stored_name(target)}{lanes}({value})"
    if target.kind == "b":
        value = f"min({value}, (uchar{lanes})1)"
    return f"vstore{lanes}({value}, 0, at);"
