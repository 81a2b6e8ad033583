"""Gathers and scatters: the elements that integer arrays or a mask select."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

from clwrap.array._algorithms.map.planner import run_map
from clwrap.array._algorithms.reduce.totals import fold_of
from clwrap.array._codegen.operation import Argument, Operation, Parameter, Positions, Scalar
from clwrap.array._core.array import Array, expect_array, new_array
from clwrap.array._core.dtypes import BOOL, INT64, UINT32, UINT64, DType
from clwrap.array._core.shapes import axis_index, broadcast_strides, common_shape, replaced
from clwrap.array._core.stream import Shape, dense_strides
from clwrap.array._dispatch.assignment import overwrite
from clwrap.array._dispatch.folds import scan
from clwrap.array._dispatch.function import typed
from clwrap.array._dispatch.pending import inline, positions
from clwrap.array._functions import reductions
from clwrap.array._functions.elementwise import floor_divide, remainder
from clwrap.array._functions.views import flat, reshape
from clwrap.errors import UnsupportedError

__all__ = ["nonzero", "take", "take_along_axis"]

# The clamp keeps a kernel inside the array, even if another thread changes a checked index.
_STEP = typed("index", "clamp(a < 0 ? a + b : a, 0L, b - 1) * c", (INT64,) * 3, INT64)
_ADD = typed("offset", "a + b", (INT64,) * 2, INT64)
_IS_OUTSIDE = {
    "i": typed("outside", "a < -b || a >= b", (INT64,) * 2, BOOL),
    "u": typed("outside", "a >= b", (UINT64,) * 2, BOOL),
}


def out_of_range(index: int, axis: int, length: int) -> IndexError:
    return IndexError(f"index {index} is out of range for axis {axis}, of length {length}")


def check_indices(indices: Array, axis: int, length: int) -> None:
    """This waits for the queue."""
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, got {indices.dtype}")
    if indices.size and reductions.any(_IS_OUTSIDE[indices.dtype.kind].defer(indices, length)):
        high = int(reductions.max(indices))
        raise out_of_range(high if high >= length else int(reductions.min(indices)), axis, length)


class Selection:
    """The elements of x that checked indices select on some axes.

    Args:
        x: The array.
        indices: By the axis that they index. They broadcast together.
        position: Where their axes go among the other axes of x.
    """

    def __init__(self, x: Array, indices: dict[int, Array], position: int) -> None:
        try:
            picked = common_shape([each.shape for each in indices.values()])
        except ValueError as error:
            raise IndexError(f"the indices do not fit together: {error}") from None
        others = [axis for axis in range(x.ndim) if axis not in indices]
        before, after = others[:position], others[position:]
        self._x, self._stream, ones = x, x._layout.stream, (1,) * len(after)
        self._picked = picked + ones
        self._indices = {
            axis: reshape(each, each.shape + ones) if ones else each
            for axis, each in indices.items()
        }

        def around(values: Shape, middle: Shape) -> Shape:
            return (*(values[i] for i in before), *middle, *(values[i] for i in after))

        self.shape = around(x.shape, picked)
        strides = around(x._layout.strides, (0,) * len(picked))
        self._rest = Positions(self._stream.layout(INT64, self.shape, strides))

    def _offsets(self, strides: Sequence[int]) -> Array:
        pairs = zip(self._indices.items(), strides, strict=True)
        total, *more = (
            _STEP.defer(each, self._x.shape[axis], step) for (axis, each), step in pairs
        )
        for each in more:
            total = _ADD.defer(total, each)
        return total

    def _places(self) -> list[Argument]:
        strides = [self._x._layout.strides[axis] for axis in self._indices]
        return [self._x, self._offsets(strides), self._rest]

    def get(self) -> Array:
        result = new_array(self._stream.layout(self._x.dtype, self.shape))
        operands = [*self._places(), result]
        run_map(*inline(self._stream, _gathering(result.dtype), self.shape, operands))
        return result

    def set(self, value: Array | Scalar, *, distinct: bool) -> None:
        """Unless the indices are known to be distinct, the last value for an element wins."""
        operands = [*self._places(), value]
        if isinstance(value, Array):
            broadcast_strides(value._layout, self.shape)
        if distinct or isinstance(value, Scalar) or math.prod(self._picked) <= 1:
            overwrite(_scattering(self._x.dtype, contested=False), self.shape, operands)
            return
        if math.prod(self._picked) > 2**32:
            raise UnsupportedError("at most 2**32 indices can be assigned at once: split them")
        # Each index claims its slot in a table with its own number, and the highest remains.
        lengths = tuple(self._x.shape[axis] for axis in self._indices)
        claims: list[Argument] = [
            new_array(self._stream.layout(UINT32, lengths)),
            self._offsets(dense_strides(lengths)),
            Positions(self._stream.layout(INT64, self._picked)),
        ]
        for operation in (_CLEARING, _CLAIMING):
            run_map(*inline(self._stream, operation, self._picked, claims))
        overwrite(_scattering(self._x.dtype, contested=True), self.shape, [*operands, *claims])


_PLACE = (Parameter("offset", INT64), Parameter("rest", INT64))
_CLAIM = (Parameter("slot", INT64), Parameter("number", UINT32))
_CLAIMS = (Parameter("claims", UINT32, "whole out"), *_CLAIM)
_CLEARING = Operation("scatter_clear", _CLAIMS, "claims[slot] = 0;")
_CLAIMING = Operation("scatter_claim", _CLAIMS, "atomic_max(claims + slot, number);")


@cache
def _gathering(dtype: DType) -> Operation:
    parameters = (Parameter("x", dtype, "whole"), *_PLACE, Parameter("out", dtype, "out"))
    return Operation(f"gather_{dtype}", parameters, "out = x[offset + rest];")


@cache
def _scattering(dtype: DType, *, contested: bool) -> Operation:
    parameters = [Parameter("x", dtype, "whole out"), *_PLACE, Parameter("value", dtype)]
    code = "x[offset + rest] = value;"
    if contested:
        parameters += [Parameter("claims", UINT32, "whole"), *_CLAIM]
        code = f"if (claims[slot] == number) {code}"
    return Operation(f"scatter_{dtype}", tuple(parameters), code)


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    """The elements at some indices of an axis, or by default of the flattened array."""
    x = flat(expect_array(x, "take")) if axis is None else expect_array(x, "take")
    axis = axis_index(0 if axis is None else axis, x.ndim)
    check_indices(expect_array(indices, "take"), axis, x.shape[axis])
    taken = Selection(x, {axis: indices}, axis).get()
    return taken if taken.shape else taken[()]


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    """For each line of x along an axis, the elements at the same line of `indices`."""
    axis = axis_index(axis, expect_array(x, "take_along_axis").ndim)
    if expect_array(indices, "take_along_axis").ndim != x.ndim:
        raise ValueError(f"indices must have {x.ndim} axes, as x has, got shape {indices.shape}")
    check_indices(indices, axis, x.shape[axis])
    return along_axis(x, indices, axis)


def along_axis(x: Array, indices: Array, axis: int) -> Array:
    """`take_along_axis`, for indices that are in range."""
    stream, strides, lines = x._layout.stream, x._layout.strides, replaced(x.shape, axis, 1)
    result = new_array(stream.layout(x.dtype, common_shape([lines, indices.shape])))
    offsets = _STEP.defer(indices, x.shape[axis], strides[axis])
    operands = (x, offsets, Positions(stream.layout(INT64, lines, strides)), result)
    run_map(*inline(stream, _gathering(x.dtype), result.shape, operands))
    return result


@cache
def _compressing(dtype: DType, counter: DType) -> Operation:
    fold, library = fold_of("add", counter, "keep")
    inputs = (Parameter("keep", BOOL), Parameter("x", dtype), Parameter("count", counter))
    # The mask may have changed since it was counted, in another thread.
    code = "if (keep && clwrap_total < count) out[clwrap_total] = x;"
    parameters = (*inputs, Parameter("out", dtype, "whole out"))
    return Operation(f"compress_{dtype}", parameters, code, fold._replace(exclusive=True), library)


def compress(mask: Array, *arrays: Array) -> list[Array]:
    """From arrays of the mask's shape, the elements where it is true. This waits for the queue."""
    stream, counter = mask._layout.stream, reductions.index_type(mask.size)
    count, mask = int(reductions.count_nonzero(mask)), flat(mask)
    results = [new_array(stream.layout(x.dtype, (count,))) for x in arrays]
    for x, result in zip(arrays, results, strict=True):
        operands = (mask, flat(x), Scalar(counter, count), result)
        scan(stream, _compressing(x.dtype, counter), mask.shape, operands, 0)
    return results


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """The indices of the true elements, as one array for each axis. This waits for the queue."""
    if not expect_array(x, "nonzero").ndim:
        raise ValueError("nonzero needs an array with at least one axis")
    (rest,) = compress(flat(x), positions(x._layout.stream, (x.size,)))
    indices = []
    for length in x.shape[:0:-1]:
        indices.append(remainder(rest, length))
        rest = floor_divide(rest, length)
    return (rest, *reversed(indices))
