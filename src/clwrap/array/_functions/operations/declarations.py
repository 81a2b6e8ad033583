"""Reading the C declarations that an operation gives for its parameters and its accumulator."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from clwrap import types
from clwrap.array._core import dtypes
from clwrap.array._core.dtypes import DType, Record, c_name, stored_name

_NUMBERS: dict[str, DType] = {
    **{stored_name(dtype): dtype for dtype in dtypes.ALL if dtype.kind in "iuf"},
    **{f"unsigned {c_name(dtype)[1:]}": dtype for dtype in dtypes.ALL if dtype.kind == "u"},
    **{dtype.name: dtype for dtype in dtypes.ALL if dtype.kind in "bc"},
}
_PEERS_NAMES = {
    **{dtype.name: stored_name(dtype) for dtype in dtypes.ALL if dtype.kind in "iuf"},
    **{"cfloat_t": "complex64", "cdouble_t": "complex128", "size_t": "ulong", "unsigned": "uint"},
}
"""What to write for a type of NumPy, CuPy or PyOpenCL. OpenCL's `int8` and the like are vectors."""

_QUALIFIERS = re.compile(r"\b(const|(__)?global|(__)?restrict)\b")
_DECLARATION = re.compile(r"(\w[\w ]*?) ?(\*| ) ?([A-Za-z_]\w*)", re.ASCII)
_VECTOR = re.compile(r"(u?(?:char|short|int|long)|float|double)(2|3|4|8|16)")
_KNOWN = (
    f"The types are a capital letter, {', '.join(_NUMBERS)}, vectors such as float4, and structs "
    "from cl.struct that are passed in types="
)


class CType(NamedTuple):
    """A declared type."""

    name: str
    dtype: DType | None
    """On the host. None for a letter, which each call gives a type."""
    record: Record | None = None
    """What kernels take a vector or a struct as."""

    @property
    def lanes(self) -> int:
        """0 unless it is a vector."""
        return 0 if self.dtype is None else types._lanes(self.dtype)

    @property
    def as_complex(self) -> DType | None:
        """The complex type that a `float2` or a `double2` can also be."""
        if self.dtype is None or self.lanes != 2 or self.dtype.base.kind != "f":
            return None
        return dtypes.as_dtype(f"c{self.dtype.itemsize}")


class Declared(NamedTuple):
    name: str
    type: CType
    is_whole: bool


class TypeNames:
    """The types that an operation can declare, its own structs and macros included."""

    def __init__(self, structs: Mapping[str, DType], defines: Mapping[str, object]) -> None:
        self._structs, self._defines = structs, defines

    def parameters(self, declarations: object, subject: str) -> list[Declared]:
        texts = _words(declarations, subject, "float x, int *table").split(",")
        return [self._parameter(text) for text in map(str.strip, texts) if text]

    def accumulator(self, accumulator: object) -> CType:
        text = _words(accumulator, "accumulator", "float")
        if (found := self._find(text)) is None:
            raise ValueError(f'cannot read the accumulator "{text}". {_advice(text)}')
        return found

    def _parameter(self, text: str) -> Declared:
        problem = f'cannot read the parameter "{text}"'
        match = _DECLARATION.fullmatch(" ".join(_QUALIFIERS.sub(" ", text).split()))
        if match is None:
            raise ValueError(f'{problem}. Write a type and a name, as in "T x" or "int *table"')
        spelling, star, name = match.groups()
        if spelling.startswith("raw "):
            wanted = _PEERS_NAMES.get(spelling[4:], spelling[4:])
            raise ValueError(
                f'{problem}. For CuPy\'s raw, write "{wanted} *{name}", and index it as before. '
                f"For {name}.size() or _ind.size(), pass the length as another argument"
            )
        if spelling in _PEERS_NAMES and _VECTOR.fullmatch(spelling):
            raise ValueError(
                f'the parameter "{text}" is ambiguous. For NumPy\'s {spelling}, write '
                f'"{_PEERS_NAMES[spelling]}". For OpenCL\'s vector, write "V", and pass '
                f'defines={{"V": cl.types.{spelling}}}'
            )
        if (found := self._find(spelling)) is None:
            raise ValueError(f"{problem}. {_advice(spelling)}")
        return Declared(name, found, star == "*")

    def _find(self, spelling: str) -> CType | None:
        if spelling in self._defines:
            return self._built_in(_spelling_of(self._defines[spelling]))
        if re.fullmatch("[A-Z]", spelling) and spelling not in self._structs:
            return CType(spelling, None)
        return self._built_in(spelling)

    def _built_in(self, spelling: str) -> CType | None:
        if spelling in _NUMBERS:
            return CType(spelling, _NUMBERS[spelling])
        if _VECTOR.fullmatch(spelling):
            vector = types._BUILT_IN[spelling]
            return CType(spelling, vector, Record(spelling, vector.itemsize))
        name = spelling.removeprefix("struct ")
        if name in self._structs:
            struct, alias = self._structs[name], f"clwrap_struct_{name}"  # which no template hides
            return CType(name, struct, Record(alias, struct.itemsize, f"typedef {name} {alias};"))
        return None


def _spelling_of(define: object) -> str:
    """The type that a macro's value names, if any."""
    if isinstance(define, np.dtype) or (
        isinstance(define, type) and issubclass(define, np.generic)
    ):
        return types._c_name(np.dtype(define)) or np.dtype(define).name
    return " ".join(str(define).split())


def _advice(spelling: str) -> str:
    return f'Write "{_PEERS_NAMES[spelling]}"' if spelling in _PEERS_NAMES else _KNOWN


def _words(text: object, subject: str, example: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f'{subject} must be text in OpenCL C, such as "{example}", got {text!r}')
    return " ".join(text.split())
