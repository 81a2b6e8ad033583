"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from clwrap.array._algorithms.gemm.planner import Arithmetic, plan_gemm
from clwrap.array._algorithms.reduce.totals import plain_total
from clwrap.array._codegen.indexer import SMALL
from clwrap.array._codegen.loop import loop
from clwrap.array._codegen.operands import Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.array import Array, expect_array, new_array
from clwrap.array._core.dtypes import DType, Number
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_indices, common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import apart, prepare_write
from clwrap.array._dispatch.folds import reduce
from clwrap.array._dispatch.function import converted
from clwrap.array._dispatch.host_routines import run_on_host, suits_host
from clwrap.array._dispatch.promotion import common_type
from clwrap.array._functions.elementwise import add, conj, multiply
from clwrap.array._functions.views import (
    broadcast_to,
    expand_dims,
    moveaxis,
    permute_dims,
    reshape,
)
from clwrap.array._planning.executable import Executable, prepare

__all__ = ["matmul", "tensordot", "vecdot"]

# A product is faster as a reduction if any side is under _THINNEST, or all are under _SMALLEST.
_THINNEST, _SMALLEST = 5, 13
_LEAST_FOR_HOST = 1 << 24  # multiplications
_MULTIPLY_ADD = {"b": "c || (a && b)", "f": "a * b + c", "c": "C(cmul)(a, b) + c"}


def _product_type(x1: Array, x2: Array, name: str) -> DType:
    stream = expect_array(x1, name)._layout.stream
    stream.check_owns(expect_array(x2, name)._layout)
    return common_type(stream, [x1.dtype, x2.dtype])


@cache
def _dotting(name: str, dtype: DType) -> Operation:
    product = multiply._loop(dtype)
    fold, library, _ = plain_total(add._loop(dtype), 0, f"{product.function}(x, y)")
    variables = (Variable("x", dtype), Variable("y", dtype), Variable("out", dtype, "out"))
    library = tuple(dict.fromkeys([*library, *product.library]))
    return Operation(f"{name}_{dtype}", variables, "out = clwrap_total;", fold, library)


def _dot(x1: Array, x2: Array, name: str, dtype: DType) -> Array:
    """The sums of products along the last axis."""
    shape = common_shape([x1.shape, x2.shape])
    return reduce(x1._layout.stream, _dotting(name, dtype), shape, [x1, x2], -1, False)


@cache
def _arithmetic(dtype: DType) -> Arithmetic:
    code = _MULTIPLY_ADD.get(dtype.kind, "(U)a * (U)b + (U)c")
    loops = [
        add._loop(dtype),
        multiply._loop(dtype),
        loop("multiply_add", code, (dtype,) * 3, dtype),
    ]
    library = tuple(dict.fromkeys(text for each in loops for text in each.library))
    return Arithmetic(loops[0].function, loops[1].function, loops[2].function, library)


def gemm(alpha: Number, a: Array, b: Array, beta: Number, out: Array) -> None:
    """Set `out` to `alpha * (a @ b) + beta * out`. If beta is 0, `out` is not read.

    The arrays are three matrices or three equally long stacks of them, of one dtype. They can be
    any views, also of one array. Only an input that has elements in common with `out` is copied.
    """
    prepare_write(out)
    factors = (Uniform(out.dtype, alpha), Uniform(out.dtype, beta))
    _multiply(apart(a, out), apart(b, out), out, factors, reads_out=bool(beta))


def _multiply(
    a: Array, b: Array, out: Array, factors: tuple[Uniform, Uniform], *, reads_out: bool
) -> None:
    layout = out._layout
    problem = (a._layout, b._layout, layout, reads_out, _arithmetic(layout.dtype))
    layout.stream.plans(prepare, plan_gemm, *problem).run((a, b, out, *factors))


@cache
def _one_and_zero(dtype: DType) -> tuple[Uniform, Uniform]:
    return Uniform(dtype, 1), Uniform(dtype, 0)


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product `x1 @ x2`. Axes before the last two broadcast."""
    if type(x1) is Array and type(x2) is Array:
        plain = x1._layout.stream.calls(_plain_product, x1._layout, x2._layout)
        if plain is not None:
            layout, executable, factors = plain
            out = new_array(layout)
            executable.run_on([x1._values, x2._values, out._values, *factors])
            return out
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


def _plain_product(
    stream: Stream, a: Layout, b: Layout
) -> tuple[Layout, Executable, list[tuple[Any, ...]]] | None:
    """The whole call, for two matrices that need nothing but `gemm`."""
    if not (len(a.shape) == len(b.shape) == 2 and a.shape[1] == b.shape[0] and a.dtype == b.dtype):
        return None
    sides = (*a.shape, b.shape[1])
    if _is_thin(1, *sides) or (stream.limits.is_cpu and math.prod(sides) >= _LEAST_FOR_HOST):
        return None
    layout = stream.layout(a.dtype, (a.shape[0], b.shape[1]))
    executable = stream.plans(prepare, plan_gemm, a, b, layout, False, _arithmetic(a.dtype))
    return layout, executable, [each._values for each in _one_and_zero(a.dtype)]


def _is_thin(batches: int, *sides: int) -> bool:
    """Whether a product is faster as a reduction."""
    return min(sides) < _THINNEST or max(sides) < _SMALLEST or batches * math.prod(sides) <= SMALL


def _suits_blas(x: Array) -> bool:
    """Otherwise NumPy multiplies with plain loops."""
    (rows, columns), (down, across) = x.shape[-2:], x._layout.strides[-2:]
    return (across == 1 and down >= columns) or (down == 1 and across >= rows)


def _product(left: Array, right: Array, dtype: DType) -> Array:
    out = new_array(left._layout.stream.layout(dtype, (*left.shape[:-1], right.shape[-1])))
    left, right = converted(left, dtype), converted(right, dtype)
    is_large = out.size * left.shape[-1] >= _LEAST_FOR_HOST and dtype.kind in "fc"
    if is_large and _suits_blas(left) and _suits_blas(right) and suits_host(out, left, right):
        run_on_host(
            f"numpy_matmul_{dtype}", lambda c, a, b: np.matmul(a, b, out=c), out, left, right
        )
    else:
        _multiply(left, right, out, _one_and_zero(dtype), reads_out=False)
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
