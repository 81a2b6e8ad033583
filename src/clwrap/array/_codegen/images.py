"""What image kernels share: boundary modes, the type to compute in, and how results are stored."""

from __future__ import annotations

from typing import Literal

from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.dtypes import (
    FLOAT16,
    FLOAT32,
    FLOAT64,
    UINT8,
    DType,
    cast,
    computed_type,
    store,
)

Mode = Literal["reflect", "mirror", "nearest", "wrap", "constant"]
"""What lies beyond an image's edge, in SciPy's words."""


def boundary_source(mode: Mode, index: str) -> str:
    """Defines `source_index` of images.cl, for indices of this C type."""
    return with_defines(template(__file__, "images"), {mode.upper(): 1, "Index": index})


def real_type(*dtypes: DType) -> DType:
    """float32 if that holds all these real dtypes' values, or else float64."""
    is_narrow = all(dtype.itemsize <= 2 or dtype == FLOAT32 for dtype in dtypes)
    return FLOAT32 if is_narrow else FLOAT64


def truncating_store(value: str, source: DType, target: DType, pointer: str, index: str) -> str:
    """A statement that stores a variable as SciPy's filters do: a bool is truncated as a byte."""
    if target.kind == "b":
        return store(target, pointer, index, f"{cast(value, source, UINT8)} != 0")
    if (source, target) == (FLOAT64, FLOAT16):  # going through a float would round twice
        return store(target, pointer, index, value)
    return store(target, pointer, index, cast(value, source, computed_type(target)))
