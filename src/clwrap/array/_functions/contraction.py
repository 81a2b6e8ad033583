"""Sums of products of two arrays whose axes have labels. All the products come down to this."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from clwrap.array._algorithms.gemm.arithmetic import product_code, sum_code
from clwrap.array._algorithms.gemm.grouping import (
    Grouping,
    Lengths,
    Strides,
    best_grouping,
    plain_grouping,
    size_of,
    stack_strides,
)
from clwrap.array._algorithms.gemm.planner import plan_gemm
from clwrap.array._algorithms.reduce.planner import plan_reduction
from clwrap.array._algorithms.reduce.totals import plain_total
from clwrap.array._codegen.indexer import SMALL
from clwrap.array._codegen.operands import Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, new_array, view_of
from clwrap.array._core.dtypes import DType, computed_type
from clwrap.array._core.layout import Layout, Shape, dense_strides
from clwrap.array._core.shapes import common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.folds import reduce
from clwrap.array._dispatch.function import contiguous, conversion, typed
from clwrap.array._dispatch.host_routines import run_on_host, suits_host
from clwrap.array._dispatch.promotion import common_type
from clwrap.array._functions.elementwise import add, multiply
from clwrap.array._planning.executable import prepare

Terms = tuple[str, str, str]
"""A character for each axis of the two operands and of the result, as in `einsum`."""
Product = Callable[[Array, Array], Array]
"""A contraction that is ready for operands of certain layouts."""

# A product is faster as a reduction if any side is under _THINNEST, or all are under _SMALLEST.
_THINNEST, _SMALLEST = 5, 13
_LEAST_FOR_HOST = 1 << 24  # multiplications


def labels(count: int, start: int = 0) -> str:
    """Labels that are none of the letters of `einsum`."""
    return "".join([chr(0x100 + number) for number in range(start, start + count)])


def product_type(a: Layout, b: Layout) -> DType:
    a.stream.check_owns(b)
    return common_type(a.stream, [a.dtype, b.dtype])


@cache
def dotting(name: str, dtype: DType) -> Operation:
    computed = computed_type(dtype)
    product = multiply._loop(computed)
    fold, library, _ = plain_total(add._loop(computed), 0, f"{product.function}(x, y)")
    variables = (Variable("x", computed), Variable("y", computed), Variable("out", dtype, "out"))
    library = tuple(dict.fromkeys([*library, *product.library]))
    return Operation(f"{name}_{dtype}", variables, "out = clwrap_total;", fold, library)


def sum_products(a: Array, b: Array, name: str, dtype: DType) -> Array:
    """Along the last axis, in one kernel with whatever is pending. The other axes broadcast."""
    shape = common_shape([a.shape, b.shape])
    return reduce(a._layout.stream, dotting(name, dtype), shape, [a, b], -1, False)


def label_strides(layout: Layout, term: str, every: Iterable[str]) -> Strides:
    """A repeated label steps along the diagonal. One that is missing or broadcast stands still."""
    strides = dict.fromkeys(every, 0)
    for label, length, stride in zip(term, layout.shape, layout.strides, strict=True):
        if length != 1:
            strides[label] += stride
    return strides


class _Problem(NamedTuple):
    stream: Stream
    dtype: DType
    lengths: Lengths
    output: str
    layouts: tuple[Layout, Layout]
    strides: tuple[Strides, Strides]

    def shape(self, term: str) -> Shape:
        return tuple([self.lengths[label] for label in term])

    def view(self, operand: int, term: str) -> Layout:
        strides = tuple([self.strides[operand][label] for label in term])
        return self.stream.layout(self.layouts[operand].dtype, self.shape(term), strides)

    def dense(self, term: str) -> Strides:
        """The strides of a new array with these axes."""
        own = zip(term, dense_strides(self.shape(term)), strict=True)
        return dict.fromkeys(self.lengths, 0) | dict(own)


def plan_contraction(
    stream: Stream, a: Layout, b: Layout, terms: Terms, dtype: DType, is_any_order: bool = False
) -> Product:
    """The lengths of a label must broadcast, and one that only the result has is 1.

    The result is contiguous, unless `is_any_order` lets its axes lie in memory as is quickest.
    """
    stream.check_owns(b)
    left, right, output = terms
    lengths = dict.fromkeys(output, 1)
    for label, length in zip(left + right, a.shape + b.shape, strict=True):
        if lengths.get(label, 1) == 1:
            lengths[label] = length
    strides = label_strides(a, left, lengths), label_strides(b, right, lengths)
    problem = _Problem(stream, dtype, lengths, output, (a, b), strides)
    plain = plain_grouping(lengths, *strides, output)
    batches, *sides = (size_of(group, lengths) for group in plain)
    if not plain.depth:
        return _as_map(problem)
    if min(sides) < _THINNEST or max(sides) < _SMALLEST or batches * math.prod(sides) <= SMALL:
        return _as_reduction(problem, plain.depth)
    return _as_gemm(problem, plain, is_any_order)


def _as_map(problem: _Problem) -> Product:
    computed = computed_type(problem.dtype)
    # A sum starts from zero, so even that of one product is never -0.0.
    function = typed(
        "product",
        sum_code(computed, product_code(computed, "a", "b"), "(T)0"),
        (computed, computed),
        problem.dtype,
    )
    left, right = problem.view(0, problem.output), problem.view(1, problem.output)
    return lambda a, b: function.run_binary(view_of(a, left), view_of(b, right))


def _as_reduction(problem: _Problem, summed: str) -> Product:
    stream, dtype, every = problem.stream, problem.dtype, problem.output + summed
    result = stream.result_layout(dtype, problem.shape(problem.output))
    kept = stream.layout(dtype, result.shape + (1,) * len(summed))
    shape, axes = problem.shape(every), tuple(range(len(result.shape), len(every)))
    layouts = problem.view(0, every), problem.view(1, every), kept
    operation = dotting("matmul", dtype)
    executable = stream.plans(prepare, plan_reduction, operation, shape, axes, *layouts)
    is_of_vectors = len(every) == 1 and all(each.shape == shape for each in problem.layouts)

    def product(a: Array, b: Array) -> Array:
        if is_of_vectors and not (type(a) is type(b) is Array):
            return sum_products(a, b, "matmul", dtype)
        out = new_array(result)
        executable.run_on([a._values, b._values, out._values])
        return out

    return product


def _as_gemm(problem: _Problem, plain: Grouping, is_any_order: bool) -> Product:
    stream, lengths, computed = problem.stream, problem.lengths, computed_type(problem.dtype)
    operands = [
        strides if layout.dtype == computed else None
        for layout, strides in zip(problem.layouts, problem.strides, strict=True)
    ]
    operands.append(problem.dense(problem.output))
    grouping = best_grouping(plain, lengths, operands, is_any_order)
    stacks, fits = [], []
    for groups, own in zip(grouping.stacks, operands, strict=True):
        strides = None if own is None else stack_strides(groups, lengths, own)
        shape = tuple([size_of(group, lengths) for group in groups])
        stacks.append(stream.layout(computed, shape, strides))
        fits.append(strides is not None)
    terms = ["".join(groups) for groups in grouping.stacks]
    placed = problem.dense(problem.output if fits[2] else terms[2])
    steps = tuple([placed[label] for label in problem.output])
    result = stream.layout(computed, problem.shape(problem.output), steps)
    multiply_stacks = _stack_product(*stacks, result=result)
    if all(fits) and computed == problem.dtype:
        return multiply_stacks
    left, right = (None if fits[i] else problem.view(i, terms[i]) for i in range(2))
    copy, round_off = conversion(computed).run_unary, conversion(problem.dtype).run_unary

    def product(a: Array, b: Array) -> Array:
        a = a if left is None else copy(view_of(a, left))
        b = b if right is None else copy(view_of(b, right))
        out = multiply_stacks(a, b)
        if computed != problem.dtype:
            return round_off(out)
        return out if is_any_order else contiguous(out)

    return product


def _stack_product(*stacks: Layout, result: Layout) -> Product:
    """The stacks are how the memory of the two operands and of the result is to be seen."""
    stream, dtype = result.stream, result.dtype
    problem = (plan_gemm, *stacks, False)
    one, zero = Uniform(dtype, 1)._values, Uniform(dtype, 0)._values
    is_large = result.size * stacks[0].shape[-1] >= _LEAST_FOR_HOST and dtype.kind in "fc"

    if not (is_large and stream.limits.is_cpu and all(map(_suits_blas, stacks[:2]))):
        run_on = stream.plans(prepare, *problem).run_on

        def on_device(a: Array, b: Array) -> Array:
            out = new_array(result)
            run_on([a._values, b._values, out._values, one, zero])
            return out

        return on_device

    def on_either(a: Array, b: Array) -> Array:
        out = new_array(result)
        if suits_host(out, a, b):
            left, right, target = map(view_of, (a, b, out), stacks)
            name = f"numpy_matmul_{dtype}"
            run_on_host(name, lambda z, x, y: np.matmul(x, y, out=z), target, left, right)
        else:
            stream.plans(prepare, *problem).run_on([a._values, b._values, out._values, one, zero])
        return out

    return on_either


def _suits_blas(x: Layout) -> bool:
    """Otherwise NumPy multiplies with plain loops."""
    (rows, columns), (down, across) = x.shape[-2:], x.strides[-2:]
    return (across == 1 and down >= columns) or (down == 1 and across >= rows)
