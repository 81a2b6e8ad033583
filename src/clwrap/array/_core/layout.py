"""Layouts: all about an operand but where its memory is, or what its value is."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal, cast

from clwrap._memory.layout import MOST_AXES, offset_range
from clwrap.array._core.dtypes import DType, Element

if TYPE_CHECKING:
    from clwrap.array._core.stream import Stream

Shape = tuple[int, ...]

Kind = Literal["memory", "positions", "uniform"]
"""How an operand reaches a kernel: as memory and an offset, as an offset alone, or by value."""
Access = Literal["array", "read-only", "scalar", "element"]
"""What writing does. The last two are values, as NumPy's scalars are: `+=` makes a new one."""


class OperandLayout:
    """What a plan depends on. Strides count elements. Layouts are compared by identity."""

    __slots__ = ("dtype", "kind", "shape", "strides")

    def __init__(self, kind: Kind, dtype: Element, shape: Shape = (), strides: Shape = ()) -> None:
        # A `Record` has all of a dtype that planners ask for.
        self.kind, self.dtype, self.shape, self.strides = kind, cast(DType, dtype), shape, strides

    def reach(self) -> tuple[int, int]:
        """The lowest and the highest offset of an element from the first."""
        return offset_range(self.shape, self.strides)


class Layout(OperandLayout):
    """An array's. A stream hands out one object for equal layouts, so it is a cheap key."""

    __slots__ = (
        *("access", "access_of_views", "is_contiguous", "is_scalar", "most_arrays"),
        *("nbytes", "size", "size_class", "spare", "stream"),
    )

    def __init__(
        self, stream: Stream, dtype: Element, shape: Shape, strides: Shape, access: Access
    ) -> None:
        if len(shape) > MOST_AXES:
            raise ValueError(f"an array has at most {MOST_AXES} axes, got {len(shape)}")
        super().__init__("memory", dtype, shape, strides)
        self.stream, self.access = stream, access
        self.access_of_views: Access = "array" if access == "array" else "read-only"
        self.is_scalar = access in ("scalar", "element")
        self.size = math.prod(shape)
        self.nbytes = self.size * dtype.itemsize
        self.size_class = stream.pool.size_class(self.nbytes)
        self.spare = stream.pool.spare
        self.most_arrays = stream.limits.most_arrays(len(shape))
        pairs = zip(shape, strides, dense_strides(shape), strict=True)
        self.is_contiguous = not self.size or all(n == 1 or a == b for n, a, b in pairs)


def dense_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for length in reversed(shape):
        strides.append(step)
        step *= length
    return tuple(reversed(strides))
