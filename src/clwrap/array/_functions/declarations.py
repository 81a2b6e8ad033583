"""Reading the C declarations that a user's kernel gives for its parameters and its accumulator."""

from __future__ import annotations

import re
from typing import NamedTuple

from clwrap.array._core import dtypes
from clwrap.array._core.dtypes import DType, c_name, stored_name

# NumPy's other names are left out: its int8 and int16 are vectors to OpenCL.
_TYPES: dict[str, DType | None] = {
    "T": None,
    **{stored_name(dtype): dtype for dtype in dtypes.ALL},
    **{f"unsigned {c_name(dtype)[1:]}": dtype for dtype in dtypes.ALL if dtype.kind == "u"},
    **{dtype.name: dtype for dtype in dtypes.ALL if dtype.kind in "bc"},
}
_DECLARATION = re.compile(r"(?:(?:const|(?:__)?global) )*(\w[\w ]*?) ?(\*| ) ?([A-Za-z_]\w*)")
_VECTOR = re.compile(r"(u?(?:char|short|int|long)|float|double)(2|3|4|8|16)")
VECTOR_ADVICE = 'For vectors, declare a pointer such as "float *x", and use vloadn and vstoren'


class Declared(NamedTuple):
    name: str
    dtype: DType | None
    """None for T."""
    is_whole: bool
    is_vector: bool
    """Declared as `float2` or `double2`, which only complex numbers can stand for."""


def _words(text: object, subject: str, example: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f'{subject} must be text in OpenCL C, such as "{example}", got {text!r}')
    return " ".join(text.split())


def parse_parameters(declarations: str, subject: str) -> list[Declared]:
    parsed = []
    texts = _words(declarations, subject, "float x, int *table").split(",")
    for text in filter(None, map(str.strip, texts)):
        match = _DECLARATION.fullmatch(text)
        if match is None or match[1] not in _TYPES:
            raise ValueError(
                f'cannot read the parameter "{text}". Write a type and a name, such as "T x", '
                f'"float x" or "int *table". The types are {", ".join(_TYPES)}. {VECTOR_ADVICE}'
            )
        is_vector = _VECTOR.fullmatch(match[1]) is not None
        parsed.append(Declared(match[3], _TYPES[match[1]], match[2] == "*", is_vector))
    return parsed


def parse_accumulator(accumulator: str) -> tuple[DType | None, int]:
    """The type of its numbers, None for T, and its lanes, 0 unless it is a vector."""
    text = _words(accumulator, "accumulator", "float")
    if vector := _VECTOR.fullmatch(text):
        return _TYPES[vector[1]], int(vector[2])
    if text not in _TYPES:
        raise ValueError(f"an accumulator is a vector or one of {', '.join(_TYPES)}, got {text!r}")
    return _TYPES[text], 0
