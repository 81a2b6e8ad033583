"""Python's operators, each of which is a ufunc's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from clwrap._memory.host_data import is_host_data
from clwrap.array._core.array import Array, Operand
from clwrap.array._core.dtypes import BOOL, is_number
from clwrap.array._dispatch.arguments import OPERANDS, is_wrapper
from clwrap.array._dispatch.assignment import assign, check_holds, update
from clwrap.array._dispatch.function import filled
from clwrap.array._dispatch.ufunc import ufunc
from clwrap.array._functions import elementwise
from clwrap.array._functions.linear_algebra import matmul

Operator: TypeAlias = "Callable[[Array, Operand], Array]"


def _is_operand(other: object) -> bool:
    """Host data counts, for an error that says what to do. Python's own answer could be False."""
    return (
        isinstance(other, Array)
        or (is_host_data(other) and not is_wrapper(other))
        or is_number(other)
    )


def _operators(declared: ufunc) -> tuple[Operator, Operator, Operator]:
    """The plain, the reflected and the in-place operator."""
    function = declared._function
    run = function.run_binary

    def takes(self: Array, other: object) -> bool:
        is_sequence = isinstance(other, list | tuple)
        if declared is elementwise.multiply and self._layout.is_scalar and is_sequence:
            return False  # Python repeats it
        return _is_operand(other)

    def plain(self: Array, other: Operand, /) -> Any:
        if type(other) in OPERANDS:
            return run(self, other)
        return declared(self, other) if takes(self, other) else NotImplemented

    def reflected(self: Array, other: Operand, /) -> Any:
        if type(other) in OPERANDS:
            return run(other, self)
        return declared(other, self) if takes(self, other) else NotImplemented

    def in_place(self: Array, other: Operand, /) -> Any:
        if self._layout.is_scalar:
            return NotImplemented  # Python then binds the plain operator's result
        if type(other) in OPERANDS:
            update(function, self, other)
            return self
        # A wrapper is refused too, since Python would bind its result and leave the array as it is.
        is_taken = _is_operand(other) or is_wrapper(other)
        return declared(self, other, out=self) if is_taken else NotImplemented

    return plain, reflected, in_place


def _equality(declared: ufunc, of_unlike: bool) -> Operator:
    compare = _operators(declared)[0]

    def equality(self: Array, other: Operand, /) -> Array:
        if other is None or isinstance(other, str):  # Python's one bool would be a wrong mask
            return filled(self._layout.stream.result_layout(BOOL, self.shape), of_unlike)
        return compare(self, other)

    return equality


class Operators:
    __slots__ = ()

    __add__, __radd__, __iadd__ = _operators(elementwise.add)
    __sub__, __rsub__, __isub__ = _operators(elementwise.subtract)
    __mul__, __rmul__, __imul__ = _operators(elementwise.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(elementwise.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(elementwise.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(elementwise.remainder)
    __pow__, __rpow__, __ipow__ = _operators(elementwise.pow)
    __and__, __rand__, __iand__ = _operators(elementwise.bitwise_and)
    __or__, __ror__, __ior__ = _operators(elementwise.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(elementwise.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = _operators(elementwise.bitwise_left_shift)
    __rshift__, __rrshift__, __irshift__ = _operators(elementwise.bitwise_right_shift)
    __lt__ = _operators(elementwise.less)[0]
    __le__ = _operators(elementwise.less_equal)[0]
    __gt__ = _operators(elementwise.greater)[0]
    __ge__ = _operators(elementwise.greater_equal)[0]
    __eq__ = _equality(elementwise.equal, False)  # type: ignore[assignment]
    __ne__ = _equality(elementwise.not_equal, True)  # type: ignore[assignment]

    def __matmul__(self: Array, other: Array, /) -> Array:
        return matmul(self, other) if _is_operand(other) else NotImplemented

    def __rmatmul__(self: Array, other: Array, /) -> Array:
        return matmul(other, self) if _is_operand(other) else NotImplemented

    def __imatmul__(self: Array, other: Array, /) -> Array:
        product = matmul(self, other)
        check_holds(self._layout, product._layout)
        assign(self, product)
        return self

    def __divmod__(self: Array, other: Operand, /) -> Any:
        return elementwise.divmod(self, other) if _is_operand(other) else NotImplemented

    def __rdivmod__(self: Array, other: Operand, /) -> Any:
        return elementwise.divmod(other, self) if _is_operand(other) else NotImplemented

    def __neg__(self: Array, /) -> Array:
        return elementwise.negative._function.run_unary(self)

    def __pos__(self: Array, /) -> Array:
        return elementwise.positive._function.run_unary(self)

    def __abs__(self: Array, /) -> Array:
        return elementwise.abs._function.run_unary(self)

    def __invert__(self: Array, /) -> Array:
        return elementwise.bitwise_invert._function.run_unary(self)
