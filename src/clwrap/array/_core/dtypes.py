"""The data types, their promotion, and their names in OpenCL C."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

DType: TypeAlias = np.dtype[Any]
Number: TypeAlias = bool | int | float | complex | np.bool_ | np.number[Any]

_C_NAMES: dict[DType, str] = {
    np.dtype(name): c_name
    for name, c_name in {
        "bool": "uchar",
        "int8": "char",
        "int16": "short",
        "int32": "int",
        "int64": "long",
        "uint8": "uchar",
        "uint16": "ushort",
        "uint32": "uint",
        "uint64": "ulong",
        "float32": "float",
        "float64": "double",
        "complex64": "float2",
        "complex128": "double2",
    }.items()
}
ALL = tuple(_C_NAMES)
BOOL, INT8, _, INT32, INT64, UINT8, _, UINT32, UINT64 = ALL[:9]
FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = ALL[9:]

NARROWED = {FLOAT64: FLOAT32, COMPLEX128: COMPLEX64}
"""What stands in for the wide types on a device without doubles."""
KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
PYTHON_TYPES: dict[object, DType] = {bool: BOOL, int: INT64, float: FLOAT64, complex: COMPLEX128}

_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_CANONICAL = {dtype: dtype for dtype in ALL}


class Record(NamedTuple):
    """A vector or a struct that a kernel keeps for itself. It stands where a dtype could."""

    name: str
    itemsize: int
    declaration: str = ""
    kind: str = "V"


Element: TypeAlias = DType | Record


def as_dtype(value: DTypeLike) -> DType:
    """One of the thirteen dtypes, in the host's byte order."""
    if value is None:
        raise TypeError("a dtype is needed, such as xp.float32")
    given = np.dtype(value)
    dtype = _CANONICAL.get(given if given.isnative else given.newbyteorder("="))
    if dtype is None:
        names = ", ".join(each.name for each in ALL)
        raise TypeError(f"arrays cannot hold dtype {given}. They take {names}")
    return dtype


def c_name(element: Element) -> str:
    return element.name if isinstance(element, Record) else _C_NAMES[element]


def variable_type(element: Element) -> str:
    """A bool is a byte in memory, but as a variable it must take 256 or 0.5 for true."""
    return "bool" if element.kind == "b" else c_name(element)


def rank(dtype: DType) -> int:
    """Orders the kinds: bool, integer, real, complex."""
    return _RANKS[dtype.kind]


def real_part(dtype: DType) -> DType:
    return {COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}.get(dtype, dtype)


def unsigned(dtype: DType) -> DType:
    """The unsigned integer of the same size."""
    return _CANONICAL[np.dtype(f"u{dtype.itemsize}")]


@cache
def _promote_pair(first: DType, second: DType) -> DType:
    return _CANONICAL[np.promote_types(first, second)]


def promote(dtypes: Iterable[DType], python_types: Iterable[type] = ()) -> DType:
    """NumPy 2's result type. A Python number is weak: it can change the kind, but not the size."""
    result = BOOL
    for dtype in dtypes:
        result = _promote_pair(result, dtype)
    for python_type in python_types:
        default = PYTHON_TYPES[python_type]
        if rank(default) > rank(result):
            result = COMPLEX64 if result == FLOAT32 else default
    return result


def python_type_of(value: object) -> type | None:
    """Which of Python's own kinds of number a value is. NumPy's are not weak, so give None."""
    if isinstance(value, np.generic):
        return None
    return next((each for each in (bool, int, float, complex) if isinstance(value, each)), None)


def cast(code: str, source: Element, target: Element) -> str:
    """OpenCL C that converts a variable, as `astype` does."""
    name = c_name(target)
    if source == target or isinstance(source, Record) or isinstance(target, Record):
        return code
    if target.kind == "b":
        return f"({code}.x != 0 || {code}.y != 0)" if source.kind == "c" else f"({code} != 0)"
    if source.kind == "c":
        if target.kind == "c":
            return f"convert_{name}({code})"
        return cast(f"{code}.x", real_part(source), target)
    if target.kind == "c":
        return f"(({name})(({c_name(real_part(target))}){code}, 0))"
    if source.kind == "f" and target.kind in "iu":
        # C leaves a float that is out of range undefined. Going through a signed type makes a
        # negative one wrap, as it does in NumPy.
        if target == UINT64:
            return f"({code} < 0 ? (ulong)convert_long_sat({code}) : convert_ulong_sat({code}))"
        through = "long" if target in (INT64, UINT32) else "int"
        return f"(({name})convert_{through}_sat({code}))"
    if source.kind == "i" and source != INT64 and target in (INT64, UINT64):
        return f"(({name})CLWRAP_WIDEN({code}))"  # of corrections.cl
    return f"(({name}){code})"
