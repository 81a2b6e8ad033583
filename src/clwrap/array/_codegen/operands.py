"""What a generated kernel takes besides arrays: numbers, positions and pointers."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Protocol

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT16, INT64, DType
from clwrap.array._core.layout import OperandLayout, Shape, dense_strides

_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103  # the least number that rounds to infinity
_FLOAT16_OVERFLOW = 2.0**16 - 2.0**4

Converter = Callable[[Any], tuple[Any, ...]]


class KernelOperand(Protocol):
    """An array, or one of this module's classes."""

    @property
    def _layout(self) -> OperandLayout:
        """All that a plan depends on."""

    @property
    def _values(self) -> tuple[Any, ...]:
        """The kernel's arguments for it."""


class Uniform:
    """A number that a kernel takes by value."""

    __slots__ = ("_layout", "_values")

    def __init__(self, dtype: DType, value: Any) -> None:
        self._layout, convert = uniform_type(dtype)
        self._values = convert(value)


class Positions:
    """An operand without memory. Each element is the offset that it would have in an array."""

    __slots__ = ("_layout", "_values")

    def __init__(self, shape: Shape, strides: Shape | None = None, start: int = 0) -> None:
        self._layout, self._values = _positions_layout(shape, strides), (start,)


class Pointer:
    """An array as the address of its first element, for a loop that reads wherever it likes."""

    __slots__ = ("_layout", "_values", "array")

    def __init__(self, array: Array) -> None:
        self._layout, self._values, self.array = pointer_layout(array.dtype), array._values, array


class PointerLayout(OperandLayout):
    __slots__ = ()


@cache
def pointer_layout(dtype: DType) -> OperandLayout:
    return PointerLayout("memory", dtype)


@lru_cache(maxsize=4096)
def _positions_layout(shape: Shape, strides: Shape | None) -> OperandLayout:
    strides = dense_strides(shape) if strides is None else strides
    return OperandLayout("positions", INT64, shape, strides)


@cache
def uniform_type(dtype: DType) -> tuple[OperandLayout, Converter]:
    """The layout of a number, and what makes it into kernel arguments."""
    return OperandLayout("uniform", dtype), _converter_to(dtype)


def _converter_to(dtype: DType) -> Converter:
    if dtype.kind == "b":
        return lambda value: (1 if value else 0,)
    if dtype.kind in "iu":
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)

        def to_integer(value: Any) -> tuple[int]:
            if not low <= (number := int(value)) <= high:
                raise OverflowError(f"{value} is out of range for {dtype}, {low} to {high}")
            return (number,)

        return to_integer
    if dtype == FLOAT16:
        return _to_half
    to_real: Converter = _to_single if dtype.char in "fF" else lambda value: (float(value),)
    if dtype.kind == "f":
        return to_real
    # A complex number is two arguments, which the C module can take.
    return lambda value: to_real(value.real) + to_real(value.imag)


def _to_single(value: Any) -> tuple[float]:
    number = float(value)
    if -_FLOAT32_OVERFLOW < number < _FLOAT32_OVERFLOW:
        return (number,)
    return (number * math.inf,)


def _to_half(value: Any) -> tuple[float]:
    number = float(value)
    return (float(np.float16(number)) if abs(number) < _FLOAT16_OVERFLOW else number * math.inf,)
