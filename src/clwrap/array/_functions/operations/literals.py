"""A Python value, as a constant of an accumulator's type."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from clwrap._memory.values import by_value
from clwrap._program.source.options import c_text
from clwrap.array._core.dtypes import DType, c_name, is_number
from clwrap.array._functions.operations.declarations import CType
from clwrap.array._functions.operations.records import host_value


def literal(value: Any, type: CType, dtype: DType, subject: str) -> str:
    """`dtype` is that of the numbers. A single one fills a vector."""
    if type.record is not None and not (type.lanes and is_number(value)):
        given = host_value(value, type, subject)
        if type.lanes:
            return f"({type.name})({', '.join(map(_number, given))})"
        return f"({type.record.name}){_initializer(given, dtype)}"
    if not is_number(value):
        raise TypeError(f"{subject} must be a number or text in OpenCL C, got {value!r}")
    if dtype.kind in "biu" and isinstance(value, float | np.floating):
        if math.isinf(value):  # as the identity of a minimum or a maximum
            least, most = (
                (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
            )
            value = most if value > 0 else least
        elif float(value).is_integer():
            value = int(value)
    try:
        return _number(by_value(value, dtype)[()])
    except (TypeError, OverflowError) as error:
        raise error.__class__(f"{subject}: {error}") from None


def _number(value: Any) -> str:
    if value.dtype.kind == "c":
        return f"({c_name(value.dtype)})({_number(value.real)}, {_number(value.imag)})"
    return f"({c_name(value.dtype)})({c_text('identity', value)})"


def _initializer(value: Any, dtype: DType) -> str:
    """Braces set a struct, an array and a vector alike."""
    if value.ndim:
        parts = [_initializer(each, dtype) for each in value]
    elif dtype.names is not None:
        parts = [_initializer(value[name], dtype[name].base) for name in dtype.names]
    else:
        return _number(value[()])
    return f"{{{', '.join(parts)}}}"
