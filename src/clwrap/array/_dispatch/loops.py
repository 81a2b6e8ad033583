"""Choosing among a ufunc's loops, by NumPy's rules."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._codegen.operands import Converter
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT64,
    UINT64,
    DType,
    promote,
)
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.call import Call, Input
from clwrap.array._dispatch.function import Function, Signature, evaluate, types_in
from clwrap.array._dispatch.promotion import Type, common_type


class Loops(Function):
    """A function whose operands all take their common type.

    If there is no code for that type, bools compute as int8, and integers as floats.

    Args:
        name: The function's name.
        arity: The number of its operands.
        result: Gives the result's dtype from the operands', if they differ.
        least_float: The narrowest float that integers become.
        soft: Code of the doubles `{0}` and `{1}`, for a device that must emulate them.
        **codes: An expression of `a` and `b` for each group of NumPy's letters b(ool), i(nteger),
            u(nsigned), f(loat) and c(omplex), or `e` for float16 alone. An empty one refuses them.
    """

    # Narrower integers are exact as float32, and compute as fast as those do.
    _least_soft_bytes = 4

    def __init__(
        self,
        name: str,
        arity: int,
        *,
        result: Callable[[DType], DType] | None = None,
        least_float: DType = FLOAT16,
        soft: str = "",
        **codes: str,
    ) -> None:
        super().__init__(name, arity, self._for_types)
        self._codes = {kind: code for kinds, code in codes.items() for kind in kinds}
        self._result, self._least_float = result, least_float
        self._soft = soft

    def of(self, dtype: DType) -> Loop:
        """The loop for operands of one dtype."""
        code = self._codes.get("e" if dtype == FLOAT16 and "e" in self._codes else dtype.kind)
        if not code:
            raise TypeError(f"{self.name} does not take {dtype}")
        output = dtype if self._result is None else self._result(dtype)
        return loop(self.name, code, (dtype,) * self.arity, output)

    def _for_types(self, stream: Stream, types: list[Type]) -> Loop:
        dtype = common_type(stream, types)
        if dtype.kind == "b" and "b" not in self._codes:
            dtype = INT8
        if dtype.kind in "iu" and dtype.kind not in self._codes and "f" in self._codes:
            # Each array converts on its own: an int8 with a uint16 is a float32, not an int32.
            own = [dtype] if any(each is int for each in types) else types
            dtype = common_type(stream, [self._least_float, *own])
        return self.of(dtype)

    def loop_for(self, stream: Stream, signature: Signature) -> Loop:
        chosen, types = super().loop_for(stream, signature), types_in(signature)
        if not self._soft or chosen.inputs[0] != FLOAT32:
            return chosen
        if self._least_float == FLOAT64:  # it divides even two integers as doubles
            types.append(float)
        if not soft_doubles.are_needed(stream, types, self._least_soft_bytes):
            return chosen
        return soft_doubles.loop_for(self.name, self._soft, signature, chosen.output)

    def converter_for(self, loop: Loop, position: int) -> Converter:
        if loop.is_soft:
            return lambda number: (soft_doubles.bits_of(number),)
        return super().converter_for(loop, position)


def truth(dtype: DType) -> DType:
    return BOOL


class Logical(Loops):
    """Its operands count as true or false."""

    def _for_types(self, stream: Stream, types: list[Type]) -> Loop:
        return self.of(BOOL)


class Comparison(Loops):
    """It rounds no integer, unless NumPy does."""

    _least_soft_bytes = 1

    def __init__(self, name: str, sign: str, for_complex: str = "") -> None:
        ordered = f"a.x == b.x ? a.y {sign} b.y : a.x {sign} b.x && a.y == a.y && b.y == b.y"
        soft = (
            f"clwrap_soft_unordered({{0}}, {{1}}) ? {int(sign == '!=')} : "
            f"clwrap_soft_rank({{0}}) {sign} clwrap_soft_rank({{1}})"
        )
        codes = {"biuf": f"a {sign} b", "c": for_complex or ordered}
        super().__init__(name, 2, result=truth, least_float=FLOAT32, soft=soft, **codes)
        self._sign = sign

    def _for_types(self, stream: Stream, types: list[Type]) -> Loop:
        # No integer holds both a signed one and a uint64, and a float would round them.
        name, sign = self.name, self._sign
        kinds = [each.kind for each in types if not isinstance(each, type)]
        if sorted(kinds) != ["i", "u"] or common_type(stream, types).kind != "f":
            return super()._for_types(stream, types)
        if kinds[0] == "i":
            return loop(name, f"a < 0 ? 0 {sign} 1 : (ulong)a {sign} b", (INT64, UINT64), BOOL)
        return loop(name, f"b < 0 ? 1 {sign} 0 : a {sign} (ulong)b", (UINT64, INT64), BOOL)

    def prepare(self, arguments: Sequence[Any]) -> tuple[Call, Sequence[Input]]:
        try:
            return super().prepare(arguments)
        except OverflowError:  # a Python int lies beyond every element, as an infinity does
            return super().prepare([_infinity(x) if isinstance(x, int) else x for x in arguments])


def _infinity(number: int) -> np.float32:
    return np.float32(math.inf if number > 0 else -math.inf)


class Power(Loops):
    """It looks at an exponent that is a number: 2 gives `square`, which is exact and quick."""

    def __init__(self, name: str, square: Function, *, iu: str, f: str, c: str) -> None:
        super().__init__(name, 2, iu=iu, f=f, c=c)
        self._square = square

    def run_binary(self, x: Any, y: Any) -> Array:
        return evaluate(*self.prepare((x, y)))

    def prepare(self, arguments: Sequence[Any]) -> tuple[Call, Sequence[Input]]:
        base, exponent = arguments
        if isinstance(base, Array) and not isinstance(exponent, Array):
            dtype, kind = base.dtype, type(exponent)
            if (
                kind in (int, float)
                and exponent == 2
                and (dtype.kind in "fc" or promote([dtype], [kind]) == dtype)
            ):
                return self._square.prepare([base])
            if dtype.kind in "biu" and isinstance(exponent, int | np.integer) and exponent < 0:
                raise ValueError("integers have no negative powers: convert them to floats first")
        return super().prepare(arguments)
