"""The rules for the `ARRAY` parameters of <clwrap/array.h>."""

from __future__ import annotations

from typing import Any

import numpy as np

from clwrap import types
from clwrap._device.context import Context
from clwrap._kernel.converters import PointerConverter, Setting, alignment_of
from clwrap._kernel.faults import LARGEST_ELEMENT
from clwrap._kernel.signature import Parameter
from clwrap._memory.kernel_argument import QueueMemory
from clwrap._memory.linear import LinearMemory
from clwrap._memory.strided import StridedView


class ArrayConverter(PointerConverter):
    """The driver has a pointer and a view for it and, if it is checked, a report and a tag."""

    code = "a"
    takes = "an array, a Buffer or SVM"
    parameter: Parameter

    def __init__(self, label: str, context: Context, parameter: Parameter) -> None:
        super().__init__(label, context, parameter)
        self.view_size = 8 * (1 + 2 * parameter._axes)
        self.width = 4 if parameter._is_checked else 2

    def convert(self, value: Any) -> Setting:
        return self._convert_anew(value)  # an object's `_argument` is for pointers

    def _convert(self, value: Any) -> Setting:
        if not isinstance(value, LinearMemory | QueueMemory):
            advice = "Upload it with xp.asarray or Buffer.from_array, or call kernel.run"
            self._refuse(value, advice if isinstance(value, np.ndarray | list) else "")
        view = value._as_view(self.written)
        self.context._check_owns(view.memory._context, view.memory)
        argument = view.argument()
        if argument.kind not in self.accepted:
            self._check(view, is_array=isinstance(value, QueueMemory))
        return argument

    def _check(self, view: StridedView, is_array: bool) -> None:
        traits, element = view.traits(), self.dtype
        label = f"<Array {view.layout.shape} of {view.dtype}>" if is_array else view.memory
        self._check_pointee(label, view.dtype, "array" if is_array else "buffer")
        if self.written and not traits.is_writable:
            raise ValueError(f'{label} has mode="r": make the parameter const')

        size = self.parameter._size or view.dtype.itemsize
        if size > LARGEST_ELEMENT:
            raise ValueError(f"an element has {size} bytes, of at most {LARGEST_ELEMENT}")
        # Several of the memory's elements make up one of a vector type.
        lanes, rest = divmod(size, view.dtype.itemsize)
        if rest:
            raise TypeError(f"points to elements of {size} bytes, got {label}")
        if traits.ndim != self.parameter._axes + (lanes > 1):
            of_lanes = f", and then one of {lanes} lanes" if lanes > 1 else ""
            raise ValueError(f"takes {_axes(self.parameter._axes)}{of_lanes}, got {label}")
        if lanes > 1 and traits.lanes != lanes:
            is_triple = element is not None and types._lanes(element) == 3
            padding = ", since a 3-vector takes the room of four" if is_triple else ""
            raise ValueError(f"takes a last axis of {lanes} adjacent lanes{padding}, got {label}")

        needed = alignment_of(view.dtype if element is None else element)
        found = traits.row_alignment if lanes > 1 else traits.alignment
        if found < needed:
            raise ValueError(
                f"each element's address must be a multiple of {needed}, but those of {label} "
                f"are aligned to {found}. Pass a copy"
            )


def _axes(count: int) -> str:
    return "1 axis" if count == 1 else f"{count} axes"
