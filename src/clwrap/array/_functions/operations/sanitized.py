"""Telling the sanitizer where an operation's arrays end.

A generated kernel takes each as its whole storage and an offset, under a name of clwrap's.
"""

from __future__ import annotations

import numpy as np

from clwrap._sanitizer.arenas import DescribedBuffer, Operand
from clwrap.array._codegen.operation import Variable
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import DType
from clwrap.array._dispatch.sharing import strided_view_of


class Described:
    """Stands in for an array among a launch's operands."""

    def __init__(
        self, x: Array, variable: Variable, record: DType | None, owner: str, size: int
    ) -> None:
        """`record` is the declared dtype, for an array of vectors or structs."""
        storage, offset = x._values
        dtype = x.dtype
        if dtype.kind == "V":
            dtype = np.dtype(f"V{x.itemsize}") if record is None else record
        operand = Operand(
            number=0,
            name=variable.name,
            label=f"{owner}, parameter {variable.name!r}",
            view=strided_view_of(x, written=False)._replace(dtype=dtype),
            pointer=0,
            element=dtype,
            work_items=size,
            is_written=variable.is_written,
        )
        self._layout = x._layout
        self._values = DescribedBuffer.over(storage, operand), offset
