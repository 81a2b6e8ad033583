"""How the elements of a bin become its total."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from clwrap.array._algorithms.reduce.totals import literal
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import template
from clwrap.array._core.dtypes import (
    COMPLEX64,
    FLOAT32,
    INT64,
    DType,
    c_name,
    cast,
    load,
    store,
    unsigned,
)

Name = Literal["add", "subtract", "maximum", "minimum"]

PAIR = COMPLEX64
"""The type of a total that is kept in two floats: see pairs.cl."""


@dataclass(frozen=True, eq=False)
class Rule:
    """A way to combine weights, in any order, as numbers of 4 or 8 bytes."""

    name: Name
    dtype: DType

    @property
    def is_sum(self) -> bool:
        return self.name in ("add", "subtract")

    @cached_property
    def fold(self) -> Fold:
        dtype, name = self.dtype, c_name(self.dtype)
        if not self.is_sum:
            sign, start = (">", -math.inf) if self.name == "maximum" else ("<", math.inf)
            wins = f"a {sign} b || a != a" if dtype.kind == "f" else f"a {sign} b"
            return Fold(dtype, "weight", f"{wins} ? a : b", literal(start, dtype))
        sign = "-" if self.name == "subtract" else ""
        if dtype.kind in "iu":
            wraps = f"({c_name(unsigned(dtype))})"  # signed overflow is undefined
            return Fold(dtype, f"{sign}{wraps}weight", f"{wraps}a + {wraps}b", "0")
        # Only -0.0 leaves every number as it is.
        if dtype == PAIR:
            term = f"(float2)({sign}weight, 0)"
            return Fold(dtype, term, "clwrap_add_pairs(a, b)", "(float2)(-0.0f, 0)")
        return Fold(dtype, f"{sign}weight", "a + b", f"({name})(-0.0f)")

    @property
    def library(self) -> tuple[str, ...]:
        return (template(__file__, "pairs"),) if self.dtype == PAIR else ()

    @cached_property
    def tallying(self) -> Operation:
        """Of a table of sums, each element's bin, and its weight."""
        weight = Variable("weight", FLOAT32 if self.dtype == PAIR else self.dtype)
        variables = (Variable("sums", self.dtype, "whole out"), Variable("bin", INT64), weight)
        return Operation(f"tally_{self.name}_{self.dtype}", variables, "", self.fold, self.library)

    @cached_property
    def counting(self) -> Operation:
        """Of a table of int64, and each element's bin."""
        variables = (Variable("sums", INT64, "whole out"), Variable("bin", INT64))
        return Operation("tally_count", variables, "", self.fold._replace(map="1"))

    @cached_property
    def clearing(self) -> Operation:
        variables = (Variable("total", self.dtype, "out"),)
        return Operation(f"tally_clear_{self.dtype}", variables, f"total = {self.fold.identity};")

    @cached_property
    def merging(self) -> Operation:
        """Combines each total with those at its place in some more tables."""
        code = f"""
            for (long k = 0; k < count; k++) {{
                {c_name(self.dtype)} a = total, b = tables[k * pitch + place];
                total = {self.fold.combine};
            }}"""
        tables = (Variable("total", self.dtype, "inout"), Variable("tables", self.dtype, "whole"))
        numbers = [Variable(name, INT64) for name in ("place", "count", "pitch")]
        return Operation(f"tally_merge_{self.dtype}", (*tables, *numbers), code, None, self.library)


@cache
def rule_for(name: Name, dtype: DType) -> Rule:
    return Rule(name, dtype)


@cache
def settling(rule: Rule, dtype: DType) -> Operation:
    """Combines totals with elements of an array. A bin that got nothing is not even rewritten."""
    total, bits = c_name(rule.dtype), "as_uint" if rule.dtype.itemsize == 4 else "as_ulong"
    code = f"""
        if ({bits}(b) == {bits}(({total})({rule.fold.identity}))) continue;
        {c_name(dtype)} element = {load(dtype, "x", "place")};
        {total} a = {cast("element", dtype, rule.dtype)}, total = {rule.fold.combine};
        {store(dtype, "x", "place", cast("total", rule.dtype, dtype))}"""
    variables = (
        Variable("x", dtype, "whole out"),
        Variable("place", INT64),
        Variable("b", rule.dtype),
    )
    return Operation(f"tally_settle_{dtype}", variables, code, None, rule.library)
