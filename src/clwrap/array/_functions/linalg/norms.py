"""Norms and condition numbers."""

from __future__ import annotations

import math
from functools import cache
from typing import Literal

from numpy.linalg import LinAlgError

from clwrap.array._algorithms.reduce.totals import struct_of
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operands import KernelOperand
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.array import Array, Axes
from clwrap.array._core.dtypes import FLOAT64, DType, computed_type, real_part
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_indices, reduced_shape
from clwrap.array._dispatch import factorisations
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.folds import reduce_by
from clwrap.array._dispatch.function import converted
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._functions import reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.elementwise import isnan
from clwrap.array._functions.linalg.decompositions import svdvals
from clwrap.array._functions.linalg.stacks import (
    as_stack,
    check_matrices,
    check_square,
    unstacked,
    value_of,
)
from clwrap.array._functions.views import moveaxis

__all__ = ["cond", "matrix_norm", "norm", "vector_norm"]

MatrixOrder = float | Literal["fro", "nuc"]

_FROBENIUS = (None, "fro", "f")


def _float_type(x: Layout) -> DType:
    return x.dtype if x.dtype.kind in "fc" else x.stream.narrowed(FLOAT64)


@cache
def _euclidean(dtype: DType) -> Operation:
    computed = computed_type(dtype)
    real = real_part(computed)
    fields = (("plain", real), ("shrunk", real), ("grown", real))
    record = struct_of(f"clwrap_squares_{real}", fields)
    squares, add = f"clwrap_squares_of_{real}", f"clwrap_add_squares_of_{real}"
    term = f"{add}({squares}(x.x), {squares}(x.y))" if dtype.kind == "c" else f"{squares}(x)"
    macros = {**macros_for(real), "Squares": record.name}
    return Operation(
        f"norm_{dtype}",
        (Variable("x", computed), Variable("out", real_part(dtype), "out")),
        f"out = clwrap_root_of_squares_of_{real}(clwrap_total);",
        Fold(record, term, f"{add}(a, b)", f"({record.name}){{0}}", fields=fields),
        (with_defines(template(__file__, "squares"), macros),),
    )


def _euclidean_recipe(x: Layout, axes: tuple[int, ...]) -> tuple[Operation, list[KernelOperand]]:
    return _euclidean(_float_type(x)), []


@array_function
def vector_norm(
    x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float | None = 2
) -> Array:
    """The length of an array as one vector, or of its vectors along some axes.

    That is `sum(abs(x) ** ord) ** (1 / ord)`. An `ord` of infinity gives the largest magnitude,
    minus infinity the smallest, and 0 counts what is not zero. `keepdims` leaves the axes in the
    result with length 1.

    Does not wait. Unlike NumPy's, the Euclidean norm overflows or underflows only if its result
    does.

    Examples:
        >>> print(xp.linalg.vector_norm(xp.asarray([3.0, 4])).round(2))
        5.0
    """
    if isinstance(ord, str):
        raise ValueError(f"the order of a vector's norm is a number, got {ord!r}")
    if ord is None or ord == 2:
        return reduce_by(_euclidean_recipe, x, axis, keepdims)
    return _power_norm(x, axis, keepdims, float(ord))


@fuse
def _power_norm(x: Array, axis: Axes, keepdims: bool, order: float) -> Array:
    sizes = abs(converted(x, _float_type(x._layout)))
    if order == math.inf:
        return reductions.max(sizes, axis, keepdims=keepdims, initial=0)
    if order == -math.inf:
        return reductions.min(sizes, axis, keepdims=keepdims)
    if order in (0, 1):
        return reductions.sum(sizes if order else sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    return reductions.sum(sizes**order, axis, keepdims=keepdims) ** (1 / order)


@array_function
def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: MatrixOrder = "fro") -> Array:
    """A norm of each matrix on the last two axes.

    The orders 2, -2 and `"nuc"` wait where `svd` does. The others do not wait.

    Args:
        x: A matrix, or a stack of them.
        keepdims: Leave their two axes in the result, with length 1.
        ord: `"fro"` is the Euclidean norm of the elements, and `"nuc"` the sum of the singular
            values. 2 is the largest singular value, 1 the largest sum of a column's magnitudes, and
            infinity that of a row's. Their negatives give the smallest instead.

    Examples:
        >>> print(xp.linalg.matrix_norm(xp.asarray([[1.0, 2], [2, 4]])).round(2))
        5.0
    """
    check_matrices("matrix_norm", x)
    if ord in _FROBENIUS:
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord in ("nuc", 2, -2):
        sizes = svdvals(x)
    elif ord in (1, -1, math.inf, -math.inf):
        sizes = vector_norm(x, axis=-2 if ord in (1, -1) else -1, ord=1)
    else:
        raise ValueError(f'a matrix has the norms "fro", "nuc", ±1, ±2 and ±inf, got {ord!r}')
    if isinstance(ord, str):
        result = reductions.sum(sizes, -1)
    else:
        result = reductions.max(sizes, -1, initial=0) if ord > 0 else reductions.min(sizes, -1)
    return reshaped(result, (*result.shape, 1, 1)) if keepdims else result


@array_function
def norm(
    x: Array, ord: MatrixOrder | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    """A norm of a vector or a matrix. By default it is the root of the sum of all the squares.

    With one `axis`, or for a vector, `ord` is as for `vector_norm`. With a pair of axes, or for a
    matrix, it is as for `matrix_norm`. `keepdims` leaves the axes in the result with length 1.

    Only a matrix's orders 2, -2 and `"nuc"` can wait, where `svd` does. Unlike NumPy's, the
    Euclidean norm overflows or underflows only if its result does.

    Examples:
        >>> print(xp.linalg.norm(xp.asarray([[3.0, 4], [6, 8]]), axis=1).round(2))
        [ 5. 10.]
    """
    if ord is None and axis is None:
        return reduce_by(_euclidean_recipe, x, None, keepdims)
    axes = axis_indices(axis, x.ndim)
    if len(axes) == 1:
        return vector_norm(x, axis=axes[0], keepdims=keepdims, ord=ord)  # type: ignore[arg-type]
    if len(axes) != 2:
        raise ValueError(
            f"norm goes over one axis or two, got {len(axes)}. Use vector_norm for more"
        )
    result = matrix_norm(moveaxis(x, axes, (-2, -1)), ord="fro" if ord is None else ord)
    return reshaped(result, reduced_shape(x.shape, axes, keepdims)) if keepdims else result


@array_function
def cond(x: Array, p: MatrixOrder | None = None) -> Array:
    """The condition number of each matrix: its norm times its inverse's, or infinity without one.

    A solution loses about `log10` of this many digits. `p` is an order of `matrix_norm`. For the
    default, 2, and for -2, x need not be square. This waits only for large matrices, where NumPy's
    LAPACK does the work.

    Examples:
        >>> print(xp.linalg.cond(xp.asarray([[2.0, 1], [1, 2]])).round(2))
        3.0
    """
    check_matrices("cond", x)
    if not x.shape[-1] * x.shape[-2]:
        raise LinAlgError(f"matrices without elements have no condition number, got {x.shape}")
    if p is None or p in (2, -2):
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        check_square("cond", x)
        stack = as_stack(x)
        inverse, failed = factorisations.invert(stack) if stack.size else (stack, None)
        ratio = matrix_norm(stack, ord=p) * matrix_norm(inverse, ord=p)
        ratio = unstacked(ratio if failed is None else where(failed, math.nan, ratio), x)
    return value_of(where(isnan(ratio) & ~reductions.any(isnan(x), (-2, -1)), math.inf, ratio))
