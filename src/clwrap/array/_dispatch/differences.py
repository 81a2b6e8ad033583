"""Differences of integers as floats. Converted first, two timestamps could be one float32."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT32, FLOAT64
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.loops import Loops
from clwrap.array._dispatch.uploads import first_array
from clwrap.errors import UnsupportedError

_SOFT = "clwrap_soft_to_float(clwrap_soft_subtract({0}, {1}))"

difference = Loops("difference", 2, least_float=FLOAT64, soft=_SOFT, b="", fc="a - b").run
"""`a - b`. Integers are subtracted as doubles, so they do not wrap around."""


def is_too_fine(x: Array) -> bool:
    """Whether it has integers that the device's widest float may round, though a double won't."""
    return soft_doubles.are_needed(x._layout.stream, [x.dtype, float], least_bytes=4)


def check_upload(data: Any, beside: Iterable[Any]) -> None:
    """Refuse host floats that float32 would move past one of the integers that they will meet."""
    if not any(isinstance(x, Array) and is_too_fine(x) for x in beside):
        return
    if first_array(data) is not None or (values := np.asarray(data)).dtype != FLOAT64:
        return
    values = values[abs(values) < 2.0**64]
    rounded = values.astype(FLOAT32)
    is_moved = (np.floor(values) != np.floor(rounded)) | (np.ceil(values) != np.ceil(rounded))
    if is_moved.any():
        raise UnsupportedError(
            f"this device has no doubles, and float32 would round {values[is_moved][0]} to "
            f"{rounded[is_moved][0]:.0f} before it meets integers. Give integers, or accept that "
            "with xp.asarray(values, xp.float32)"
        )
