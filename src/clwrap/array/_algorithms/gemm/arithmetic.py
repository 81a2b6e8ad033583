"""The C functions that sums of products are made of."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from clwrap.array._codegen.loop import loop
from clwrap.array._core.dtypes import DType

Conjugates = tuple[bool, bool]
"""Whether the left factor, and whether the right one, stands for its complex conjugate."""

_SUMS = {"b": "({}) || {}", "f": "{} + {}", "c": "{} + {}"}
_PRODUCTS = {"b": "{} && {}", "f": "{} * {}", "c": "C(cmul)({}, {})"}


class Arithmetic(NamedTuple):
    """The names of the C functions for one dtype, and their definitions."""

    add: str
    multiply: str
    multiply_add: str
    library: tuple[str, ...]


def sum_code(dtype: DType, first: str, second: str) -> str:
    """An expression for a `loop`. Integers are computed as unsigned, so that they wrap."""
    return _SUMS.get(dtype.kind, "(U){} + (U){}").format(first, second)


def product_code(dtype: DType, first: str, second: str) -> str:
    """As `sum_code`."""
    return _PRODUCTS.get(dtype.kind, "(U){} * (U){}").format(first, second)


@cache
def arithmetic(dtype: DType, conjugates: Conjugates = (False, False)) -> Arithmetic:
    """Only `multiply_add` conjugates."""
    left = "C(conj)(a)" if conjugates[0] and dtype.kind == "c" else "a"
    right = "C(conj)(b)" if conjugates[1] and dtype.kind == "c" else "b"
    term = product_code(dtype, left, right)
    add = loop("add", sum_code(dtype, "a", "b"), (dtype,) * 2, dtype)
    multiply = loop("multiply", product_code(dtype, "a", "b"), (dtype,) * 2, dtype)
    both = loop("multiply_add", sum_code(dtype, term, "c"), (dtype,) * 3, dtype)
    library = tuple(dict.fromkeys([*add.library, *multiply.library, *both.library]))
    return Arithmetic(add.function, multiply.function, both.function, library)
