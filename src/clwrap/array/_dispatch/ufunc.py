"""The public face of an elementwise function. All that it offers derives from one declaration."""

from __future__ import annotations

import inspect
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap.array._algorithms.reduce.totals import FloatTotals, folding, literal, plain_total
from clwrap.array._codegen.loop import Loop
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, Axes, Operand, Out, expect_array, new_array
from clwrap.array._core.devices import stream_for
from clwrap.array._core.dtypes import BOOL, INT8, DType, accumulated_type, computed_type
from clwrap.array._core.lacking import explain_lacking
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_index, broadcast_strides, common_shape
from clwrap.array._dispatch import sequences
from clwrap.array._dispatch.arguments import (
    OPERANDS,
    are_wrapped,
    array_function,
    as_mask,
    as_operands,
    device_of,
)
from clwrap.array._dispatch.assignment import assign, assign_where, check_writable, deliver, write
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.folds import reduce, reduce_by, scan
from clwrap.array._dispatch.function import ARRAYS, Function, converted, filled, typed
from clwrap.array._dispatch.loops import Loops
from clwrap.array._dispatch.orders import Order, in_order, means_fortran
from clwrap.array._dispatch.promotion import (
    Casting,
    check_casting,
    check_keeps_imaginary_part,
    common_type,
    type_of,
)
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._dispatch.uploads import first_array

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_LEAST_LONG = 2**27  # from this many factors on, a product's exponent needs 64 bits


class ufunc:
    """The class of the elementwise functions, such as `add` and `sin`.

    Operands are arrays, lists or numbers, and broadcast. A call returns a new array, or a scalar
    if that has no axes, and does not wait. Of nothing but numbers, it gives NumPy's own scalar. It
    takes these keywords:

    - `out`: an array to write the result to, and return.
    - `where`: a mask. Elsewhere `out` keeps its elements, and a new result has zeros.
    - `dtype`: the dtype to compute in.
    - `casting`: which casts are allowed, to `dtype` and to `out`.
    - `order`: `"F"` for a new result in Fortran's order.

    Unlike NumPy's, a ufunc never warns, and has no `reduceat`. The device's own maths functions can
    differ from NumPy's in the last bits. To make a function of your own, use `ElementwiseKernel`.

    Examples:
        >>> x = xp.asarray([1, 2, 3])
        >>> xp.add(x, 10, out=x, where=x > 1)
        Array([ 1, 12, 13], dtype=int64)
    """

    nin: int
    """The number of operands."""
    nout = 1
    """The number of results."""
    identity: Any
    """What `reduce` gives for no elements, or None if that raises."""

    def __init__(
        self,
        function: Function,
        doc: str,
        *,
        neutral: float | None = None,
        needs_elements: bool = False,
        float_totals: FloatTotals | None = None,
    ) -> None:
        if not isinstance(function, Function):
            raise TypeError("ufuncs are not constructed: write an ElementwiseKernel")
        self._function, self._neutral, self._float_totals = function, neutral, float_totals
        self._on_host: np.ufunc | None = None
        self._folding = cache(self._new_folding)
        self.__name__ = self.__qualname__ = function.name
        self.__doc__, self.nin = doc, function.arity
        self.identity = None if needs_elements else neutral

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    @property
    def __signature__(self) -> inspect.Signature:
        names = ["x"] if self.nin == 1 else [f"x{k + 1}" for k in range(self.nin)]
        _, _, *keywords = inspect.signature(ufunc.__call__).parameters.values()
        operands = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
        return inspect.Signature([*operands, *keywords])

    def __call__(
        self,
        *operands: Operand,
        out: Array | tuple[Array | None] | None = None,
        where: Array | bool = True,
        dtype: DTypeLike | None = None,
        casting: Casting = "same_kind",
        order: Order = "K",
    ) -> Array:
        is_plain = out is None and where is True and dtype is None
        if is_plain and casting == "same_kind" and order == "K" and len(operands) == self.nin:
            first, last = type(operands[0]), type(operands[-1])
            if first in ARRAYS and self.nin == 1:
                return self._function.run_unary(*operands)
            if self.nin == 2 and (
                (first in ARRAYS and last in OPERANDS) or (last in ARRAYS and first in OPERANDS)
            ):
                return self._function.run_binary(*operands)
        if len(operands) == self.nin + 1 and out is None:
            operands, out = operands[:-1], operands[-1]  # type: ignore[assignment]
        if len(operands) != self.nin:
            raise TypeError(f"{self.__name__} takes {self.nin} operands, got {len(operands)}")
        result: Array = self._call(operands, _only(out), where, dtype, casting, order)
        return result

    def _call(
        self,
        given: tuple[Any, ...],
        target: Out,
        where: Array | bool,
        dtype: DTypeLike | None,
        casting: Casting,
        order: Order,
    ) -> Any:
        if target is None and where is True and self._on_host is not None and are_wrapped(given):
            chosen: dict[str, Any] = {} if dtype is None else {"dtype": dtype}
            if (casting, order) != ("same_kind", "K"):
                chosen |= {"casting": casting, "order": order}
            return self._on_host(*given, **chosen)
        operands = as_operands(given, self.__name__, target, where)
        array = first_array([*operands, target, where])
        if array is None and where is True and self._on_host is not None:
            return self._on_host(*operands, dtype=dtype, casting=casting, order=order)
        if first_array(operands) is None:
            stream = stream_for(device_of([target, where]))
            common = common_type(stream, [type_of(each, self.__name__) for each in operands])
            operands[0] = filled(stream.result_layout(common, ()), operands[0])
        if dtype is not None:
            operands = self._in_dtype(operands, dtype, casting)
        mask, is_fortran = as_mask(where, first_array(operands)), means_fortran(order)
        if casting in ("no", "equiv"):
            wanted = self._function.prepare(operands)[0].loop.inputs
            for each, element in zip(operands, wanted, strict=False):
                if isinstance(each, Array | np.generic):
                    check_casting(each.dtype, np.dtype(element), casting, "an operand")  # type: ignore[arg-type]
        if target is not None:
            return self._into(operands, target, mask, casting)
        if mask is True:
            result = self._function.run(*operands)
        else:
            layout = self._function.prepare(operands)[0].layout
            shape = common_shape([layout.shape, mask.shape if isinstance(mask, Array) else ()])
            result = filled(layout.stream.layout(layout.dtype, shape), 0)
            self._into(operands, result, mask, casting)
        if array is None:
            return read(result)[()]
        if mask is not True and not result.ndim:
            return result[()]
        return in_order(result, "F") if is_fortran else result

    def _in_dtype(self, operands: list[Any], given: DTypeLike, casting: Casting) -> list[Any]:
        types = [type_of(each, self.__name__) for each in operands]
        stream = expect_array(first_array(operands), self.__name__)._layout.stream
        dtype = stream.dtype(given)
        # Otherwise only the result can have that dtype, as a comparison's or a magnitude's does.
        if all(isinstance(each, type) or np.can_cast(each, dtype, casting) for each in types):
            cast = [_cast(each, dtype, casting) for each in operands]
            is_comparison = dtype == BOOL == self._function.prepare(operands)[0].loop.output
            operands = operands if is_comparison else cast
        if self._function.prepare(operands)[0].loop.output != dtype:
            raise TypeError(f"{self.__name__} of these operands cannot give {dtype}")
        return operands

    def _into(
        self, operands: list[Any], target: Array, where: Array | bool, casting: Casting
    ) -> Array:
        call, inputs = self._function.prepare(operands)
        check_writable(target)
        broadcast_strides(call.layout, target.shape)
        check_casting(call.layout.dtype, target.dtype, casting)
        if isinstance(where, Array):
            assign_where(target, where, self._function.defer(*operands))
        elif where:
            write(call, inputs, target)
        return target

    def _loop(self, dtype: DType) -> Loop:
        assert isinstance(self._function, Loops)
        return self._function.of(dtype)

    def _new_folding(self, name: str, dtype: DType, is_running: bool, is_long: bool) -> Operation:
        assert self._neutral is not None
        total = computed_type(dtype)
        if self._float_totals is not None and dtype.kind in "fc":
            return folding(name, dtype, self._float_totals(total, is_running, is_long))
        return folding(name, dtype, plain_total(self._loop(total), self._neutral))

    def _total_type(self, x: Layout, dtype: DTypeLike | None, out: Array | None = None) -> DType:
        """What the elements accumulate in."""
        if self.nin != 2:
            raise ValueError(f"only a function of two operands can reduce, and {self!r} is none")
        if dtype is not None:
            dtype = x.stream.dtype(dtype)
            check_keeps_imaginary_part(x.dtype, dtype)
            return dtype
        if out is None and self._float_totals is not None:
            return accumulated_type(x.dtype)  # sums and products of narrow integers would overflow
        work = self._function.loop_for(
            x.stream, (x if out is None else expect_array(out, "out=")._layout, x)
        )
        if work.output == BOOL != work.inputs[0]:
            raise TypeError(f"{self!r} gives bools, so it can reduce only bools, not {x.dtype}")
        return work.output

    def _reduce(
        self,
        name: str,
        x: Array,
        axis: Axes,
        dtype: DTypeLike | None,
        out: Out,
        keepdims: bool,
        initial: Operand | None,
        where: Array | bool,
    ) -> Array:
        """`name` is what a trace shows."""
        layout = x._layout
        if not layout.shape and axis in (0, -1):
            axis = None
        is_plain = out is None and initial is None and where is True and self._neutral is not None
        if is_plain and dtype is None:
            return reduce_by(reduction, x, axis, keepdims, self, name)
        total_type, mask = self._total_type(layout, dtype, out), as_mask(where, x)
        return deliver(self._reduce_fully(name, x, axis, total_type, keepdims, initial, mask), out)

    def _scan(self, name: str, x: Array, axis: int, out: Array) -> None:
        operation = self._folding(name, out.dtype, True, x.size >= _LEAST_LONG)
        scan(x._layout.stream, operation, x.shape, [x, out], axis)

    @array_function
    def reduce(
        self,
        array: Array,
        axis: Axes = 0,
        dtype: DTypeLike | None = None,
        out: Array | tuple[Array] | None = None,
        keepdims: bool = False,
        initial: Operand | None = None,
        where: Array | bool = True,
    ) -> Array:
        """Combine the elements along some axes, by default the first. Does not wait.

        A function that cannot be regrouped, such as `subtract`, goes through one axis in order,
        which is slow for a long one, and takes no `where`.

        Args:
            axis: An axis, a tuple of them, or None for all.
            dtype: The dtype to compute in.
            out: An array to write the result to, and return.
            keepdims: Keep those axes, with length 1.
            initial: A value that comes before the elements.
            where: A mask of the elements that count.

        Examples:
            >>> xp.add.reduce([[1, 2], [3, 4]])
            Array([4, 6], dtype=int64)
        """
        name = f"{self.__name__}_reduce"
        return self._reduce(name, array, axis, dtype, _only(out), keepdims, initial, where)

    def _reduce_fully(
        self,
        name: str,
        x: Array,
        axis: Axes,
        total_type: DType,
        keepdims: bool,
        initial: Operand | None,
        where: Array | bool,
    ) -> Array:
        if self._neutral is None:
            if where is not True:
                raise TypeError(f"{self!r} cannot be regrouped, so it takes no where=")
            return sequences.reduce(self._function, x, axis, total_type, keepdims, initial)
        if where is not True:
            if self.identity is None and initial is None:
                raise ValueError(f"{name} has no value for no elements, so where= needs initial=")
            x = self._masked(x, where, total_type)
        if initial is None:
            return reduce_by(reduction, x, axis, keepdims, self, name, total_type)
        operation = self._folding(name, total_type, False, x.size >= _LEAST_LONG)
        total = reduce(x._layout.stream, operation, x.shape, [x], axis, keepdims)
        first = new_array(x._layout.stream.layout(total_type, ()))
        assign(first, initial)
        return self._function.run(first, total)

    def _masked(self, x: Array, mask: Array | bool, dtype: DType) -> Array:
        """The elements, with the neutral one in the place of those that a mask leaves out."""
        assert self._neutral is not None
        if isinstance(mask, Array):
            broadcast_strides(mask._layout, x.shape)
        neutral = literal(self._neutral, dtype)
        # rusticl 22.3 crashes on the operator's form of this, for signed bytes.
        code = f"select({neutral}, b, a)" if dtype == INT8 else f"a ? b : {neutral}"
        return typed("masked", code, (BOOL, dtype), dtype).defer(mask, x)

    @array_function
    def accumulate(
        self,
        array: Array,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Array | tuple[Array] | None = None,
    ) -> Array:
        """For each position along an axis, what `reduce` gives up to and with it. Does not wait.

        The result has the array's shape. `dtype` is the one to compute in, and `out` an array to
        write the result to.

        Examples:
            >>> xp.add.accumulate([1, 2, 3])
            Array([1, 3, 6], dtype=int64)
        """
        name = f"{self.__name__}_accumulate"
        target = _only(out)
        total_type = self._total_type(array._layout, dtype, target)
        axis = axis_index(axis, array.ndim)
        if self._neutral is None:
            result = sequences.accumulate(self._function, array, axis, total_type)
        else:
            result = new_array(array._layout.stream.layout(total_type, array.shape))
            self._scan(name, array, axis, result)
        return deliver(result, target)

    @array_function
    def outer(self, a: Operand, b: Operand, /, **keywords: Any) -> Array:
        """The function of every element of a with every element of b. Does not wait.

        The result has the axes of a, and then those of b. The keywords are those of a call.

        Examples:
            >>> xp.add.outer([10, 20], [1, 2, 3])
            Array([[11, 12, 13],
                   [21, 22, 23]], dtype=int64)
        """
        if isinstance(a, Array) and isinstance(b, Array):
            a = reshaped(a, a.shape + (1,) * b.ndim)
        return self(a, b, **keywords)

    def at(self, a: Array, indices: object, b: Operand | None = None, /) -> None:
        """Apply the function to `a[indices]` in place, with b as its second operand if it has one.

        Unlike in `a[indices] += b`, an element is updated as often as it is selected. Floats add up
        in any order, so their last bits can vary between runs. Does not wait, except where
        `a[indices]` does, and once if the same indices come again for millions of float32.

        Examples:
            >>> counts = xp.zeros(3, int)
            >>> xp.add.at(counts, [0, 2, 0], 1)
            >>> counts
            Array([2, 0, 1], dtype=int64)
        """
        if (b is None) != (self.nin == 1):
            raise ValueError(f"{self.__name__}.at takes {self.nin - 1} operands after the indices")
        sequences.update_at(self._function, expect_array(a, "at"), indices, b)


explain_lacking(ufunc, np.ufunc)


def _only(out: Array | tuple[Array | None] | None) -> Array | None:
    if isinstance(out, tuple):
        if len(out) != 1:
            raise ValueError(f"out= takes one array, got a tuple of {len(out)}")
        (out,) = out
    return None if out is None else expect_array(out, "out=")


def _cast(operand: Any, dtype: DType, casting: Casting) -> Any:
    """Python's numbers take the dtype of the other operands, if they are not of a higher kind."""
    if isinstance(operand, Array):
        check_keeps_imaginary_part(operand.dtype, dtype)
        return converted(operand, dtype)
    is_weak = not isinstance(operand, np.generic) and casting != "unsafe"
    return operand if is_weak else np.asarray(operand).astype(dtype)[()]


def reduction(
    x: Layout, axes: tuple[int, ...], function: ufunc, name: str, dtype: DType | None = None
) -> tuple[Operation, tuple[()]]:
    if function.identity is None:
        check_not_empty(x, axes, name)
    total_type = function._total_type(x, dtype)
    return function._folding(name, total_type, False, x.size >= _LEAST_LONG), ()


def check_not_empty(x: Layout, axes: tuple[int, ...], name: str) -> None:
    if 0 in [x.shape[axis] for axis in axes]:
        raise ValueError(f"{name} of no elements has no value: shape {x.shape}, axes {axes}")
