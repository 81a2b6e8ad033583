"""What the generators are given: an operation in OpenCL C, and its operands."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from clwrap.array._core.dtypes import DType, Element
from clwrap.array._core.stream import Layout, Stream

Role = Literal["in", "out", "inout", "whole", "whole out", "computed"]
"""A whole operand is a pointer to its first element. A computed one comes from `prologue`."""
WRITTEN = ("out", "inout", "whole out")

_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103  # the least number that rounds to infinity


class Parameter(NamedTuple):
    name: str
    type: Element
    role: Role = "in"


class Fold(NamedTuple):
    """How a reduction or a scan accumulates. The texts are expressions in OpenCL C."""

    type: Element
    map: str
    """The value of one element, from the operation's inputs."""
    combine: str
    """Of `a` and `b`."""
    identity: str
    commutes: bool = True
    exclusive: bool = False
    fields: tuple[tuple[str, DType], ...] = ()
    """If the type is a struct of numbers, their names and types."""
    seeks: Literal["greatest", "least", None] = None
    """The fields are a real `value` of 4 or 8 bytes and an `index`. The first such value wins."""


@dataclass(frozen=True, eq=False)
class Operation:
    """The work on one element. Operations are compared by identity, so their makers cache them."""

    name: str
    """The kernel's name, which a trace shows."""
    parameters: tuple[Parameter, ...]
    """One for each operand, and then the computed ones. Operands are cast to their types."""
    code: str
    """Statements that set the outputs. With a fold they have its result, as `clwrap_total`."""
    fold: Fold | None = None
    library: tuple[str, ...] = ()
    """The definitions that the code needs."""
    preamble: str = ""
    """The user's definitions. They come after all of clwrap's, which their macros could break."""
    prologue: str = ""
    """Statements that set the computed parameters, in the fields of `v`."""
    is_heavy: bool = False
    """The code is long, so unrolling it would cost build time and gain nothing."""


class Argument(Protocol):
    """An operand: an array, a `Scalar` or `Positions`."""

    @property
    def _layout(self) -> Any:
        """All that a plan depends on."""

    @property
    def _values(self) -> tuple[Any, ...]:
        """The kernel's arguments for it."""


class Scalar:
    """A number that a kernel takes by value."""

    __slots__ = ("_layout", "_values")

    def __init__(self, dtype: DType, value: Any) -> None:
        self._layout, self._values = dtype, converter_to(dtype)(value)


class Ramp(NamedTuple):
    """The layout of `Positions`."""

    of: Layout


class Positions:
    """An operand without memory. Each element is the offset that it would have in an array."""

    __slots__ = ("_layout", "_values")

    def __init__(self, layout: Layout, start: int = 0) -> None:
        self._layout, self._values = Ramp(layout), (start,)


def layout_in(key: Layout | Ramp | DType) -> Layout | None:
    """The shape and the strides of an operand with this `_layout`, unless it is a scalar."""
    return key.of if isinstance(key, Ramp) else key if isinstance(key, Layout) else None


def check_same_stream(stream: Stream, other: Stream) -> None:
    if other is not stream:
        raise ValueError(
            f"the arrays are on two queues, of {stream.queue.device.name!r} and "
            f"{other.queue.device.name!r}. Make both with the same device=, since the default is "
            "a queue of its own, or move one with x.to_device(y.device)"
        )


@cache
def converter_to(dtype: DType) -> Callable[[Any], tuple[Any, ...]]:
    """Makes a number into kernel arguments. A complex one is two, which the C module can take."""
    if dtype.kind == "b":
        return lambda value: (1 if value else 0,)
    if dtype.kind in "iu":
        low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)

        def to_integer(value: Any) -> tuple[int]:
            if not low <= (number := int(value)) <= high:
                raise OverflowError(f"{value} is out of range for {dtype}, {low} to {high}")
            return (number,)

        return to_integer
    to_real = _to_single if dtype.char in "fF" else float
    if dtype.kind == "f":
        return lambda value: (to_real(value),)
    return lambda value: (to_real(value.real), to_real(value.imag))


def _to_single(value: Any) -> float:
    number = float(value)
    return math.copysign(math.inf, number) if abs(number) >= _FLOAT32_OVERFLOW else number
