"""Gathers and scatters: the elements that checked integer arrays select."""

from __future__ import annotations

import math
import operator
from functools import cache
from typing import NamedTuple

from clwrap._memory.layout import offset_range
from clwrap.array._algorithms.scatter.geometry import WRAPPED, Geometry
from clwrap.array._algorithms.scatter.planner import plan_scatter
from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._codegen.operands import (
    KernelOperand,
    Pointer,
    Positions,
    Uniform,
    pointer_layout,
)
from clwrap.array._core.array import Array, view_of
from clwrap.array._core.dtypes import INT64, DType, load, pointer_to
from clwrap.array._core.layout import Layout, Shape
from clwrap.array._core.shapes import common_shape, replaced
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import apart, prepare_write
from clwrap.array._dispatch.call import Call, call_on
from clwrap.array._dispatch.function import evaluate, typed
from clwrap.array._dispatch.host_routines import run_on_host, suits_host
from clwrap.array._dispatch.pending import defer
from clwrap.array._planning.executable import run

_LEAST_FOR_HOST = 1 << 17
_STEP_CODE = f"a + {WRAPPED.format(index='b', length='c')} * d"
_STEP_LOOP = loop("index", _STEP_CODE, (INT64,) * 4, INT64)
_STEP = typed("index", _STEP_CODE, (INT64,) * 4, INT64)


class Selection(NamedTuple):
    """The elements of x at some indices of one axis."""

    x: Array
    axis: int
    indices: Array
    position: int
    """Where the axes of the indices go among the other axes of x."""

    @property
    def shape(self) -> Shape:
        layout = self.x._layout
        return Geometry.of(layout, self.axis, self.position, self.indices.shape).shape(layout)

    def get(self) -> Array:
        """Without axes, the result is a scalar."""
        x, axis, indices, position = self
        gather = x._layout.stream.calls(_new_gather, x._layout, axis, indices._layout, position)
        if gather.aligned is not None:
            indices = view_of(indices, gather.aligned)
        return evaluate(gather.call, (Pointer(x), indices, *gather.constants))

    def offsets(self, start: int = 0) -> Array:
        """Where each selected element is, if the first of x is at `start`. It is deferred."""
        x, axis, indices, position = self
        layout = x._layout
        geometry = Geometry.of(layout, axis, position, indices.shape)
        shape = geometry.shape(layout)
        operands: list[KernelOperand] = [
            Positions(shape, geometry.rest_strides(layout), start),
            indices._view(*geometry.aligned(indices._layout)) if geometry.after else indices,
            Uniform(INT64, layout.shape[axis]),
            Uniform(INT64, layout.strides[axis]),
        ]
        return defer(call_on(_STEP_LOOP, layout.stream.layout(INT64, shape), operands), operands)

    def set(self, values: KernelOperand, *, are_distinct: bool) -> None:
        """Unless the indices are known to be distinct, the last value for an element wins."""
        x, axis, indices, position = self
        prepare_write(x)
        operands = (x, apart(indices, x), apart(values, x))
        if not are_distinct and _is_quicker_on_host(*operands):
            run_on_host(f"numpy_scatter_{x.dtype}", operator.setitem, *operands)
        else:
            run(x._layout.stream, plan_scatter, (axis, position, are_distinct), operands)


def _is_quicker_on_host(x: Array, indices: Array, values: KernelOperand) -> bool:
    """A CPU's one pass in order beats the claims that let the last of many work items win."""
    if not x._layout.stream.limits.is_cpu or indices.size < _LEAST_FOR_HOST:
        return False
    if not isinstance(values, Array) or values.dtype != x.dtype:
        return False
    are_vectors = x.ndim == indices.ndim == 1 and values.shape == indices.shape
    # NumPy would go through reversed views in the order of their memory.
    is_forward = indices._layout.is_contiguous and values._layout.is_contiguous
    return are_vectors and is_forward and suits_host(x, indices, values)


def select(x: Array, indices: dict[int, Array], position: int) -> Selection:
    """For indices on any axes, which broadcast together."""
    if len(indices) == 1:
        ((axis, only),) = indices.items()
        return Selection(x, axis, only, position)
    try:
        common_shape([each.shape for each in indices.values()])
    except ValueError as error:
        raise IndexError(f"the indices do not fit together: {error}") from None
    # The indexed axes become one, which steps through all the memory that they span.
    lengths, strides = x.shape, x._layout.strides
    lowest, highest = offset_range([lengths[i] for i in indices], [strides[i] for i in indices])
    step = math.gcd(*[strides[axis] for axis in indices if lengths[axis] > 1]) or 1
    total: Array | int = -lowest // step
    for axis, each in indices.items():
        total = _STEP.defer(total, each, lengths[axis], strides[axis] // step)
    others = [axis for axis in range(x.ndim) if axis not in indices]
    span = (highest - lowest) // step + 1 if x.size else 0
    shape = (span, *[lengths[axis] for axis in others])
    line = x._view(shape, (step, *[strides[axis] for axis in others]), lowest)
    assert isinstance(total, Array)
    return Selection(line, 0, total, position)


class _Gather(NamedTuple):
    call: Call
    aligned: Layout | None
    """For the indices, if they do not broadcast to the result as they are."""
    constants: tuple[KernelOperand, ...]


def _new_gather(stream: Stream, x: Layout, axis: int, indices: Layout, position: int) -> _Gather:
    stream.check_owns(indices)
    geometry = Geometry.of(x, axis, position, indices.shape)
    shape = geometry.shape(x)
    aligned = stream.layout(indices.dtype, *geometry.aligned(indices)) if geometry.after else None
    constants = _constants(x, axis, Positions(shape, geometry.rest_strides(x)))
    layouts = (pointer_layout(x.dtype), aligned or indices, *[each._layout for each in constants])
    call = Call(_gathering(x.dtype), stream.result_layout(x.dtype, shape), layouts)
    return _Gather(call, aligned, constants)


def _constants(x: Layout, axis: int, rest: Positions) -> tuple[KernelOperand, ...]:
    return Uniform(INT64, x.shape[axis]), Uniform(INT64, x.strides[axis]), rest


@cache
def _gathering(dtype: DType) -> Loop:
    """Of the array, an index, the length and the stride of its axis, and the rest of the offset."""
    code = load(dtype, "a", f"{WRAPPED.format(index='b', length='c')} * d + e")
    return loop("gather", code, (pointer_to(dtype), *(INT64,) * 4), dtype)


def along_axis(x: Array, indices: Array, axis: int) -> Array:
    """`take_along_axis`, for indices that are in range."""
    layout, lines = x._layout, replaced(x.shape, axis, 1)
    result = layout.stream.layout(x.dtype, common_shape([lines, indices.shape]))
    constants = _constants(layout, axis, Positions(lines, layout.strides))
    operands: list[KernelOperand] = [Pointer(x), indices, *constants]
    return evaluate(call_on(_gathering(x.dtype), result, operands), operands)
