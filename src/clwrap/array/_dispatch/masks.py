"""The elements that a mask selects. Their number takes a wait for the queue, the first time."""

from __future__ import annotations

from functools import cache

from clwrap.array._codegen.operands import Uniform
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import BOOL, INT64, DType, index_type, load, store
from clwrap.array._dispatch.assignment import apart, prepare_write
from clwrap.array._dispatch.facts import count_true
from clwrap.array._dispatch.folds import scan
from clwrap.array._dispatch.function import contiguous, converted, typed
from clwrap.array._dispatch.pending import positions
from clwrap.array._dispatch.reshaping import flat

_COORDINATE = typed("coordinate", "a / b % c", (INT64,) * 3, INT64)


def compress(mask: Array, *arrays: Array) -> list[Array]:
    """From arrays of the mask's shape, the elements where it is true."""
    stream, counter = mask._layout.stream, index_type(mask.size)
    count, mask = count_true(mask), flat(mask)
    results = [new_array(stream.layout(x.dtype, (count,))) for x in arrays]
    for x, result in zip(arrays, results, strict=True):
        operands = (mask, flat(x), Uniform(counter, count), result)
        scan(stream, _compressing(x.dtype, counter), mask.shape, operands, 0)
    return results


def expand(x: Array, mask: Array, values: Array) -> None:
    """Set the elements of a contiguous array where a mask is true, from as many values."""
    stream, counter = x._layout.stream, index_type(mask.size)
    prepare_write(x)
    mask, values = flat(apart(mask, x)), contiguous(converted(apart(values, x), x.dtype))
    operands = (mask, values, Uniform(counter, values.size), flat(x))
    scan(stream, _expanding(x.dtype, counter), mask.shape, operands, 0)


# In both, the mask may have changed since it was counted, in another thread.
_IS_SELECTED = "keep && clwrap_total < count"


def _numbering(counter: DType) -> Fold:
    return Fold(counter, "keep", "a + b", "0", exclusive=True)


@cache
def _compressing(dtype: DType, counter: DType) -> Operation:
    inputs = (Variable("keep", BOOL), Variable("x", dtype), Variable("count", counter))
    code = f"if ({_IS_SELECTED}) {store(dtype, 'out', 'clwrap_total', 'x')}"
    variables = (*inputs, Variable("out", dtype, "whole out"))
    return Operation(f"compress_{dtype}", variables, code, _numbering(counter))


@cache
def _expanding(dtype: DType, counter: DType) -> Operation:
    values = Variable("values", dtype, "whole")
    inputs = (Variable("keep", BOOL), values, Variable("count", counter))
    code = f"if ({_IS_SELECTED}) x = {load(dtype, 'values', 'clwrap_total')};"
    variables = (*inputs, Variable("x", dtype, "inout"))
    return Operation(f"expand_{dtype}", variables, code, _numbering(counter))


def true_indices(x: Array) -> list[Array]:
    """The indices of the true elements, as one array for each axis."""
    (places,) = compress(x, positions(x._layout.stream, (x.size,)))
    indices, step = [], x.size
    for length in x.shape:
        step //= length or 1
        each = places if x.ndim == 1 else _COORDINATE.run(places, step or 1, length or 1)
        indices.append(each._with_bounds(0, length - 1))
    return indices
