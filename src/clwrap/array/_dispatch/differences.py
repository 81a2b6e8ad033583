"""Differences of integers as floats. Converted first, two timestamps could be one float32."""

from __future__ import annotations

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT64
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.loops import Loops

_SOFT = "clwrap_soft_to_float(clwrap_soft_subtract({0}, {1}))"

difference = Loops("difference", 2, least_float=FLOAT64, soft=_SOFT, b="", fc="a - b").run
"""`a - b`. Integers are subtracted as doubles, so they do not wrap around."""


def is_too_fine(x: Array) -> bool:
    """Whether it has integers that the device's widest float may round, though a double won't."""
    return soft_doubles.are_needed(x._layout.stream, [x.dtype, float], least_bytes=4)
