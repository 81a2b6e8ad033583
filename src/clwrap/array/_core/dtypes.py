"""The data types: how kernels store and compute them, their promotion, and their casts."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

DType: TypeAlias = np.dtype[Any]
Number: TypeAlias = bool | int | float | complex | np.bool_ | np.number[Any]


class TypeInfo(NamedTuple):
    """How kernels treat a dtype."""

    stored: str
    """Its type in OpenCL C, in memory."""
    computed: str
    """That of a value."""
    accumulated: str
    """The dtype in which NumPy adds it up."""
    load: str = "{pointer}[{index}]"
    store: str = "{pointer}[{index}] = {value};"


_TYPES: dict[DType, TypeInfo] = {
    np.dtype(name): info
    for name, info in {
        # A kernel or a Buffer may have left any byte in a bool.
        "bool": TypeInfo("uchar", "uchar", "int64", load="({pointer}[{index}] != 0)"),
        "int8": TypeInfo("char", "char", "int64"),
        "int16": TypeInfo("short", "short", "int64"),
        "int32": TypeInfo("int", "int", "int64"),
        "int64": TypeInfo("long", "long", "int64"),
        "uint8": TypeInfo("uchar", "uchar", "uint64"),
        "uint16": TypeInfo("ushort", "ushort", "uint64"),
        "uint32": TypeInfo("uint", "uint", "uint64"),
        "uint64": TypeInfo("ulong", "ulong", "uint64"),
        "float32": TypeInfo("float", "float", "float32"),
        "float64": TypeInfo("double", "double", "float64"),
        "complex64": TypeInfo("float2", "float2", "complex64"),
        "complex128": TypeInfo("double2", "double2", "complex128"),
        "float16": TypeInfo(
            "half",
            "float",
            "float16",
            load="vload_half(0, {pointer} + ({index}))",
            store="vstore_half({value}, 0, {pointer} + ({index}));",
        ),
    }.items()
}
ALL = tuple(_TYPES)
BOOL, INT8, _, INT32, INT64, UINT8, _, UINT32, UINT64 = ALL[:9]
FLOAT32, FLOAT64, COMPLEX64, COMPLEX128, FLOAT16 = ALL[9:]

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

COMMON_NUMBERS = frozenset([bool, int, float, complex, *(dtype.type for dtype in ALL)])
"""The classes that `is_number` need not be asked about."""

_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
_CANONICAL = {dtype: dtype for dtype in ALL}


class Record(NamedTuple):
    """A vector or a struct that a kernel keeps for itself. It stands where a dtype could."""

    name: str
    itemsize: int
    declaration: str = ""
    kind: str = "V"
    pointee: DType | None = None
    """Set if this is a pointer to an array's elements."""


Element: TypeAlias = DType | Record


def as_dtype(value: DTypeLike) -> DType:
    """One of the arrays' dtypes, in the host's byte order."""
    if value is None:
        raise TypeError("a dtype is needed, such as xp.float32")
    given = np.dtype(value)
    dtype = _CANONICAL.get(given if given.isnative else given.newbyteorder("="))
    if dtype is None:
        names = ", ".join(each.name for each in ALL)
        raise TypeError(f"arrays cannot hold dtype {given}. They take {names}")
    return dtype


def c_name(element: Element) -> str:
    """The type of a value in OpenCL C."""
    return _info(element).computed


def stored_name(element: Element) -> str:
    return _info(element).stored


def load(element: Element, pointer: str, index: str) -> str:
    """An expression for an element in memory."""
    return _info(element).load.format(pointer=pointer, index=index)


def store(element: Element, pointer: str, index: str, value: str) -> str:
    """A statement that sets an element in memory."""
    return _info(element).store.format(pointer=pointer, index=index, value=value)


def _info(element: Element) -> TypeInfo:
    if isinstance(element, Record):
        return TypeInfo(element.name, element.name, "")
    return _TYPES[element]


def nan_test(dtype: DType, value: str) -> str:
    """An expression for whether a variable, or a part of it, is NaN."""
    return f"any(isnan({value}))" if dtype.kind == "c" else f"({value} != {value})"


def pointer_to(dtype: DType) -> Record:
    return Record(f"global const {stored_name(dtype)} *", 8, pointee=dtype)


@cache
def accumulated_type(dtype: DType) -> DType:
    return as_dtype(_TYPES[dtype].accumulated)


def computed_type(dtype: DType) -> DType:
    """The dtype of a kernel's variables, and so of the totals that it keeps."""
    return FLOAT32 if dtype == FLOAT16 else dtype


def index_type(count: int) -> DType:
    """What a kernel counts in. A GPU is faster with 32 bits."""
    return INT32 if count < 2**31 else INT64


def is_number(value: object) -> TypeGuard[Number]:
    return isinstance(value, int | float | complex | np.number | np.bool_)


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
            result = COMPLEX64 if computed_type(result) == FLOAT32 else default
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
    if target == FLOAT16:  # of halves.cl
        return f"clwrap_half_of_{'double' if source == FLOAT64 else 'float'}({code})"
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
