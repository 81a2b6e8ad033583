"""The types of a call's arguments, and the dtype that they have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from clwrap.array._core.array import expect_array
from clwrap.array._core.dtypes import DType, as_dtype, is_number, promote
from clwrap.array._core.stream import Stream

Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Type = DType | type
"""An operand's dtype or, for a Python number, its class."""


def type_of(value: Any, function: str) -> Type:
    if is_number(value):
        return type_of_numbers(type(value))
    return expect_array(value, function).dtype


def type_of_numbers(kind: type) -> Type:
    """NumPy's numbers have a dtype. Python's are weak."""
    if issubclass(kind, np.generic):
        return as_dtype(kind)
    return next(each for each in (bool, int, float, complex) if issubclass(kind, each))


def common_type(stream: Stream, types: Sequence[Type]) -> DType:
    strong = [each for each in types if not isinstance(each, type)]
    return stream.narrowed(promote(strong, [each for each in types if isinstance(each, type)]))


def check_same_kind(given: DType, wanted: DType, subject: str = "the result") -> None:
    if given is not wanted and not np.can_cast(given, wanted, "same_kind"):
        raise TypeError(f"{subject} is {given}, which {wanted} cannot hold. Convert it with astype")


def check_casting(
    given: DType, wanted: DType, casting: Casting, subject: str = "the result"
) -> None:
    if not np.can_cast(given, wanted, casting):
        raise TypeError(
            f"{subject} is {given}, which {wanted} cannot hold with casting={casting!r}. "
            "Convert it with astype"
        )
    check_keeps_imaginary_part(given, wanted)


def check_keeps_imaginary_part(given: DType, wanted: DType) -> None:
    if given.kind == "c" and wanted.kind not in "bc":
        raise TypeError(
            f"{wanted} would lose the imaginary part of {given}: take the real part first"
        )
