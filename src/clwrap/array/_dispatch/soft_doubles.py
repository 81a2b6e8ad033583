"""Where integers meet floats, NumPy computes in doubles. A device without any emulates them.

A float32 would round the integers before the operation, and so change more than the last digit.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT32, FLOAT64, INT64, UINT64, DType, c_name, promote
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.function import Signature, typed
from clwrap.array._dispatch.promotion import Type

_WIDEST = {"b": INT64, "i": INT64, "u": UINT64, "f": FLOAT32}


def are_needed(stream: Stream, types: Sequence[Type], least_bytes: int = 1) -> bool:
    """Whether an integer of this size or more would become a double, which the device lacks."""
    strong = [each for each in types if not isinstance(each, type)]
    weak = [each for each in types if isinstance(each, type)]
    has_integer = any(each.kind in "biu" and each.itemsize >= least_bytes for each in strong)
    return has_integer and not stream.has_doubles and promote(strong, weak) == FLOAT64


def bits_of(number: Any) -> int:
    """A number as soft_doubles.cl takes it."""
    return int.from_bytes(struct.pack("<d", float(number)), "little")


def loop_for(name: str, code: str, signature: Signature, output: DType) -> Loop:
    """A loop whose code has the emulated doubles `{0}` and `{1}`. It takes numbers as bits."""
    inputs, values = [], []
    for variable, argument in zip("ab", signature, strict=True):
        if not isinstance(argument, type):
            inputs.append(_WIDEST[argument.dtype.kind])
            values.append(f"clwrap_soft_of_{c_name(inputs[-1])}({variable})")
        else:
            inputs.append(UINT64)
            values.append(variable)
            name += f"_number_{variable}"
    return loop(f"soft_{name}", code.format(*values), tuple(inputs), output)


def rank_of(value: Any) -> Any:
    """For an array or a number, int64 that is ordered as its doubles are, with NaN last."""
    if isinstance(value, Array):
        dtype = _WIDEST[value.dtype.kind]
        code = f"clwrap_soft_rank(clwrap_soft_of_{c_name(dtype)}(a))"
        return typed("rank", code, (dtype,), INT64).defer(value)
    if value != value:
        return 2**63 - 1
    return -bits_of(-float(value)) if value < 0 else bits_of(abs(float(value)))
