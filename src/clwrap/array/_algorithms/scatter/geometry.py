"""What an array of indices on one axis selects."""

from __future__ import annotations

from typing import NamedTuple

from clwrap.array._core.layout import OperandLayout, Shape

# The clamp keeps a kernel inside the array, even if another thread changes a checked index.
WRAPPED = "clamp({index} < 0 ? {index} + {length} : {index}, 0L, {length} - 1)"


class Geometry(NamedTuple):
    """The selection has the other axes of the array, with those of the indices among them."""

    before: tuple[int, ...]
    """The axes of the array that come before those of the indices."""
    after: tuple[int, ...]
    picked: Shape
    """The shape of the indices."""

    @classmethod
    def of(cls, x: OperandLayout, axis: int, position: int, picked: Shape) -> Geometry:
        others = [each for each in range(len(x.shape)) if each != axis]
        return cls(tuple(others[:position]), tuple(others[position:]), picked)

    def around(self, values: Shape, middle: Shape) -> Shape:
        """The lengths or the strides of the other axes, around some for the indices."""
        return (*[values[i] for i in self.before], *middle, *[values[i] for i in self.after])

    def shape(self, x: OperandLayout) -> Shape:
        return self.around(x.shape, self.picked)

    def rest_strides(self, x: OperandLayout) -> Shape:
        """Those that give an element's offset, but for what its index adds."""
        return self.around(x.strides, (0,) * len(self.picked))

    def aligned(self, layout: OperandLayout) -> tuple[Shape, Shape]:
        """The shape and the strides with which a layout like the indices' broadcasts."""
        return layout.shape + (1,) * len(self.after), layout.strides + (0,) * len(self.after)
