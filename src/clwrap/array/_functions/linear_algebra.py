"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import cache

from clwrap.array._algorithms.gemm.planner import Arithmetic, plan_gemm
from clwrap.array._algorithms.reduce.totals import fold_of
from clwrap.array._codegen.loop import formula
from clwrap.array._codegen.operation import Operation, Parameter, Scalar, check_same_stream
from clwrap.array._codegen.operation_source import SMALL
from clwrap.array._core.array import Array, expect_array, new_array
from clwrap.array._core.dtypes import DType, Number
from clwrap.array._core.shapes import axis_indices, common_shape
from clwrap.array._dispatch.folds import reduce
from clwrap.array._dispatch.function import common_type, converted
from clwrap.array._functions.elementwise import TABLE, conj
from clwrap.array._functions.views import (
    broadcast_to,
    expand_dims,
    moveaxis,
    permute_dims,
    reshape,
)
from clwrap.array._planning.plan import run_plan

__all__ = ["matmul", "tensordot", "vecdot"]

# A product is faster as a reduction if any side is under _THINNEST, or all are under _SMALLEST.
_THINNEST, _SMALLEST = 5, 13
_MULTIPLY_ADD = {"b": "c || (a && b)", "f": "a * b + c", "c": "C(cmul)(a, b) + c"}


def _product_type(x1: Array, x2: Array, name: str) -> DType:
    stream = expect_array(x1, name)._layout.stream
    check_same_stream(stream, expect_array(x2, name)._layout.stream)
    return common_type(stream, [x1.dtype, x2.dtype])


@cache
def _dotting(name: str, dtype: DType) -> Operation:
    multiply = TABLE["multiply"].formula(dtype)
    fold, library = fold_of("add", dtype, f"{multiply.function}(x, y)")
    parameters = (Parameter("x", dtype), Parameter("y", dtype), Parameter("out", dtype, "out"))
    library = tuple(dict.fromkeys([*library, *multiply.library]))
    return Operation(f"{name}_{dtype}", parameters, "out = clwrap_total;", fold, library)


def _dot(x1: Array, x2: Array, name: str, dtype: DType) -> Array:
    """The sums of products along the last axis."""
    shape = common_shape([x1.shape, x2.shape])
    return reduce(x1._layout.stream, _dotting(name, dtype), shape, [x1, x2], -1, False)


@cache
def _arithmetic(dtype: DType) -> Arithmetic:
    code = _MULTIPLY_ADD.get(dtype.kind, "(U)a * (U)b + (U)c")
    add, multiply = TABLE["add"].formula(dtype), TABLE["multiply"].formula(dtype)
    both = formula("multiply_add", code, (dtype,) * 3, dtype)
    library = tuple(dict.fromkeys(add.library + multiply.library + both.library))
    return Arithmetic(add.function, multiply.function, both.function, library)


def gemm(alpha: Number, a: Array, b: Array, beta: Number, out: Array) -> None:
    """Set `out` to `alpha * (a @ b) + beta * out`. If beta is 0, `out` is not read.

    The arrays are three matrices or three equally long stacks of them, of one dtype. They can be
    any views, but the caller sees to it that `out` may be written and overlaps neither a nor b.
    """
    dtype = out.dtype
    problem = (a._layout, b._layout, out._layout, bool(beta), _arithmetic(dtype))
    operands = (a, b, out, Scalar(dtype, alpha), Scalar(dtype, beta))
    run_plan(out._layout.stream, plan_gemm, problem, operands)


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product `x1 @ x2`. Axes before the last two broadcast."""
    dtype = _product_type(x1, x2, "matmul")
    if not x1.ndim or not x2.ndim or x1.shape[-1] != x2.shape[-min(x2.ndim, 2)]:
        raise ValueError(f"cannot multiply matrices of shapes {x1.shape} and {x2.shape}")
    if x1.ndim == x2.ndim == 2 and not _is_thin(1, *x1.shape, x2.shape[1]):
        return _product(x1, x2, dtype)
    left = x1 if x1.ndim > 1 else expand_dims(x1, 0)
    right = x2 if x2.ndim > 1 else expand_dims(x2, 1)
    batch = common_shape([left.shape[:-2], right.shape[:-2]])
    rows, (depth, columns), batches = left.shape[-2], right.shape[-2:], math.prod(batch)
    shape = batch + (rows,) * (x1.ndim > 1) + (columns,) * (x2.ndim > 1)
    if _is_thin(batches, rows, depth, columns):
        if x1.ndim == x2.ndim == 1:
            return _dot(x1, x2, "matmul", dtype)
        sums = _dot(expand_dims(left, -2), expand_dims(right.mT, -3), "matmul", dtype)
        return reshape(sums, shape)
    left, right = converted(left, dtype), converted(right, dtype)
    if right.size == depth * columns:  # then the left matrices are the rows of one
        left, right = reshape(left, (-1, depth)), reshape(right, (depth, columns))
    else:
        left, right = (
            reshape(broadcast_to(x, batch + x.shape[-2:]), (batches, *x.shape[-2:]))
            for x in (left, right)
        )
    return reshape(_product(left, right, dtype), shape)


def _is_thin(batches: int, *sides: int) -> bool:
    """Whether a product is faster as a reduction."""
    return min(sides) < _THINNEST or max(sides) < _SMALLEST or batches * math.prod(sides) <= SMALL


def _product(left: Array, right: Array, dtype: DType) -> Array:
    out = new_array(left._layout.stream.layout(dtype, (*left.shape[:-1], right.shape[-1])))
    gemm(1, converted(left, dtype), converted(right, dtype), 0, out)
    return out


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The sums of `conj(x1) * x2` along an axis of each. The other axes broadcast."""
    dtype = _product_type(x1, x2, "vecdot")
    first, second = (x if axis == -1 and x.ndim else moveaxis(x, axis, -1) for x in (x1, x2))
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} differ on axis {axis}")
    return _dot(conj(first) if first.dtype.kind == "c" else first, second, "vecdot", dtype)


def tensordot(
    x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sums of products over pairs of axes. A number means the last of x1 and the first of x2."""
    _product_type(x1, x2, "tensordot")
    if not isinstance(axes, tuple | list):
        count, most = operator.index(axes), min(x1.ndim, x2.ndim)
        if not 0 <= count <= most:
            raise ValueError(
                f"shapes {x1.shape} and {x2.shape} allow 0 to {most} axes, got {count}"
            )
        axes = (range(-count, 0), range(count))
    for each, x in zip(axes, (x1, x2), strict=True):
        if isinstance(each, Sequence) and len(each) > x.ndim:
            raise ValueError(f"{len(each)} axes are too many for shape {x.shape}")
    first, second = (
        axis_indices(tuple(each) if isinstance(each, Sequence) else each, x.ndim)
        for each, x in zip(axes, (x1, x2), strict=True)
    )
    inner = [x1.shape[i] for i in first]
    if inner != [x2.shape[i] for i in second]:
        raise ValueError(f"axes {first} of shape {x1.shape} do not match {second} of {x2.shape}")
    left = permute_dims(x1, (*(i for i in range(x1.ndim) if i not in first), *first))
    right = permute_dims(x2, (*second, *(i for i in range(x2.ndim) if i not in second)))
    rows, columns = left.shape[: x1.ndim - len(inner)], right.shape[len(inner) :]
    left = reshape(left, (math.prod(rows), math.prod(inner)))
    right = reshape(right, (math.prod(inner), math.prod(columns)))
    return reshape(matmul(left, right), rows + columns)
