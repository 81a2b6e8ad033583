"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clwrap.array._core.array import Array, Out, expect_array
from clwrap.array._core.dtypes import promote
from clwrap.array._core.layout import Layout
from clwrap.array._core.shapes import axis_index, axis_indices, common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.arguments import (
    array_function,
    as_device_array,
    device_of,
    numeric_function,
)
from clwrap.array._dispatch.assignment import deliver, deliver_cast
from clwrap.array._dispatch.function import converted
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.promotion import Casting, check_casting
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._functions.contraction import (
    Product,
    labels,
    plan_contraction,
    product_type,
    sum_products,
)
from clwrap.array._functions.creation import zeros_like
from clwrap.array._functions.elementwise import conj, multiply
from clwrap.array._functions.joining import stack
from clwrap.array._functions.views import expand_dims, moveaxis, reshape

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["cross", "dot", "inner", "kron", "matmul", "outer", "tensordot", "vdot", "vecdot"]


def _in_dtype(
    x1: Array, x2: Array, given: DTypeLike | None, casting: Casting
) -> tuple[Array, Array]:
    """The operands of a function that takes a ufunc's `dtype=` and `casting=`."""
    dtype = promote([x1.dtype, x2.dtype]) if given is None else x1._layout.stream.dtype(given)
    for x in (x1, x2):
        check_casting(x.dtype, dtype, casting, "an operand")
    return (x1, x2) if given is None else (converted(x1, dtype), converted(x2, dtype))


def matmul(
    x1: Array,
    x2: Array,
    /,
    out: Out | tuple[Out] = None,
    *,
    casting: Casting = "same_kind",
    dtype: DTypeLike | None = None,
) -> Array:
    """The matrix product `x1 @ x2`: m by k times k by n gives m by n.

    Axes before the last two are stacks of matrices, and broadcast. A vector counts as a row on the
    left and as a column on the right, and the result lacks that axis. `out`, `dtype` and `casting`
    are as for a ufunc, though unlike NumPy's this is not one. Does not wait.

    Examples:
        >>> a = xp.asarray([[1.0, 2], [3, 4]])
        >>> xp.matmul(a, a).tolist()
        [[7.0, 10.0], [15.0, 22.0]]
    """
    if type(x1) is type(x2) is Array and out is None and dtype is None and casting == "same_kind":
        return x1._layout.stream.calls(_plan_matmul, x1._layout, x2._layout)(x1, x2)
    device = device_of([x1, x2, out])
    x1, x2 = as_device_array(x1, "matmul", device), as_device_array(x2, "matmul", device)
    x1, x2 = _in_dtype(x1, x2, dtype, casting)
    product = x1._layout.stream.calls(_plan_matmul, x1._layout, x2._layout)
    return deliver_cast(product(x1, x2), out, casting)


def _plan_matmul(stream: Stream, a: Layout, b: Layout) -> Product:
    dtype = product_type(a, b)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-min(len(b.shape), 2)]:
        raise ValueError(f"cannot multiply matrices of shapes {a.shape} and {b.shape}")
    batch = labels(len(common_shape([a.shape[:-2], b.shape[:-2]])))
    left = (batch + "ij")[-len(a.shape) :]
    right = (batch + "jk")[-len(b.shape) :] if len(b.shape) > 1 else "j"
    output = batch + ("i" if "i" in left else "") + ("k" if "k" in right else "")
    return plan_contraction(stream, a, b, (left, right, output), dtype)


@array_function
def vecdot(
    x1: Array,
    x2: Array,
    /,
    out: Out | tuple[Out] = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    casting: Casting = "same_kind",
    dtype: DTypeLike | None = None,
) -> Array:
    """The dot products of the vectors along an axis of each array: sums of `conj(x1) * x2`.

    The other axes broadcast, and `keepdims` leaves this one with length 1. `out`, `dtype` and
    `casting` are as for a ufunc, though unlike NumPy's this is not one. Does not wait.

    Examples:
        >>> print(xp.vecdot(xp.asarray([[1.0, 2], [3, 4]]), [1.0, 10]))
        [21. 43.]
    """
    first, second = (x if axis == -1 and x.ndim else moveaxis(x, axis, -1) for x in (x1, x2))
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} differ on axis {axis}")
    if dtype is not None or casting != "same_kind":
        first, second = _in_dtype(first, second, dtype, casting)
    sums = _conjugate_sums(first, second, "vecdot")
    return deliver_cast(expand_dims(sums, axis) if keepdims else sums, out, casting)


def _conjugate_sums(a: Array, b: Array, name: str) -> Array:
    dtype = product_type(a._layout, b._layout)
    return sum_products(conj._function.defer(a) if a.dtype.kind == "c" else a, b, name, dtype)


@numeric_function
def vdot(a: Array, b: Array, /) -> Array:
    """The sum of `conj(a) * b`, for two arrays of one size, which are both flattened.

    The result has no axes. Does not wait.

    Examples:
        >>> print(xp.vdot(xp.asarray([1.0, 2]), [3.0, 4]))
        11.0
    """
    if a.size != b.size:
        raise ValueError(f"vdot needs two arrays of one size, got shapes {a.shape} and {b.shape}")
    return _conjugate_sums(flat(a), flat(b), "vdot")


@array_function
def tensordot(a: Array, b: Array, axes: int | Sequence[int | Sequence[int]] = 2) -> Array:
    """Multiply two arrays, and sum over pairs of their axes.

    `axes` is a count n, for the last n axes of a and the first n of b. Or it is a pair: some axes
    of a, and as many of b. The result has the other axes of a, and then those of b. Does not wait.

    Examples:
        >>> a = xp.asarray([[1.0, 2], [3, 4]])
        >>> xp.tensordot(a, a, axes=(0, 0)).tolist()  # a.T @ a
        [[10.0, 14.0], [14.0, 20.0]]
    """
    if not isinstance(axes, Sequence) and not getattr(axes, "ndim", 0):
        count, most = operator.index(axes), min(a.ndim, b.ndim)
        if not 0 <= count <= most:
            raise ValueError(f"shapes {a.shape} and {b.shape} allow 0 to {most} axes, got {count}")
        return _over_axes(a, b, tuple(range(a.ndim - count, a.ndim)), tuple(range(count)))
    first, second = axes  # type: ignore[misc]
    return _over_axes(a, b, _listed_axes(first, a), _listed_axes(second, b))


def _listed_axes(axes: Any, x: Array) -> tuple[int, ...]:
    if not isinstance(axes, Sequence) and not getattr(axes, "ndim", 0):
        return (axis_index(axes, x.ndim),)
    if len(axes) > x.ndim:
        raise ValueError(f"{len(axes)} axes are too many for shape {x.shape}")
    return axis_indices(tuple(axes), x.ndim)


def _over_axes(a: Array, b: Array, first: tuple[int, ...], second: tuple[int, ...]) -> Array:
    return a._layout.stream.calls(_plan_tensordot, a._layout, b._layout, first, second)(a, b)


def _plan_tensordot(
    stream: Stream, a: Layout, b: Layout, first: tuple[int, ...], second: tuple[int, ...]
) -> Product:
    dtype = product_type(a, b)
    if [a.shape[i] for i in first] != [b.shape[i] for i in second]:
        raise ValueError(f"axes {first} of shape {a.shape} do not match {second} of {b.shape}")
    left, right = labels(len(a.shape)), labels(len(b.shape), len(a.shape))
    for i, j in zip(first, second, strict=True):
        right = right.replace(right[j], left[i])
    output = "".join(label for label in left + right if (label in left) != (label in right))
    return plan_contraction(stream, a, b, (left, right, output), dtype)


@numeric_function
def dot(a: Array, b: Array, out: Out = None) -> Array:
    """The dot product of two vectors, or the matrix product of two matrices.

    In general it sums products over the last axis of a, and the last but one of b, or its only one.
    Stacks do not broadcast: for that, use `a @ b`. If either has no axes, this is `a * b`. `out`
    must have the result's dtype. Does not wait.

    Examples:
        >>> print(xp.dot(xp.asarray([1.0, 2]), [3.0, 4]))
        11.0
    """
    left, right = len(a.shape), len(b.shape)
    is_scaling = not left or not right
    result = multiply(a, b) if is_scaling else _over_axes(a, b, (left - 1,), (max(right - 2, 0),))
    if out is not None and expect_array(out, "out=").dtype != result.dtype:
        raise ValueError(f"out must have the product's dtype, {result.dtype}, got {out.dtype}")
    return deliver(result, out)


@numeric_function
def inner(a: Array, b: Array, /) -> Array:
    """Multiply two arrays, and sum over the last axis of each.

    The result has the other axes of a, and then those of b. Nothing is conjugated. If either has no
    axes, this is `a * b`. Does not wait.

    Examples:
        >>> print(xp.inner(xp.asarray([1.0, 2]), [3.0, 4]))
        11.0
    """
    if not a.ndim or not b.ndim:
        return multiply(a, b)
    return _over_axes(a, b, (a.ndim - 1,), (b.ndim - 1,))


@array_function
def outer(a: Array, b: Array, out: Out = None) -> Array:
    """The matrix whose element (i, j) is `a[i] * b[j]`, with both arrays flattened first.

    `out` is an array to hold the result. Does not wait.

    Examples:
        >>> xp.outer(xp.asarray([1, 2]), [1, 10]).tolist()
        [[1, 10], [2, 20]]
    """
    return multiply(reshape(a, (a.size, 1)), flat(b), out=out)


@numeric_function
def kron(a: Array, b: Array) -> Array:
    """The Kronecker product: a block for each element of a, which is that element times b.

    Each axis is as long as the product of theirs. The array with fewer axes first gets leading ones
    of length 1. Does not wait.

    Examples:
        >>> print(xp.kron(xp.asarray([1, 10]), [1, 2]))
        [ 1  2 10 20]
    """
    ndim = max(a.ndim, b.ndim)
    pairs = [*zip(*((1,) * (ndim - x.ndim) + x.shape for x in (a, b)), strict=True)]
    # Axes of length 1 are left out, since the others count double against the most there can be.
    axes = [axis for m, n in pairs for axis in ((m, 1), (1, n)) if axis != (1, 1)]
    blocks = multiply(reshape(a, [m for m, _ in axes]), reshape(b, [n for _, n in axes]))
    return reshape(blocks, [m * n for m, n in pairs])


@array_function
def cross(
    a: Array, b: Array, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross products of the vectors along an axis of each array, by default the last.

    `axisa` and `axisb` name those axes, `axisc` the result's, and `axis` all three. The other axes
    broadcast. A vector of two elements lies in the plane z = 0, and two such give only z. Does not
    wait.

    Examples:
        >>> print(xp.cross(xp.asarray([1, 0, 0]), [0, 1, 0]))
        [0 0 1]
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = moveaxis(a, axisa, 0), moveaxis(b, axisb, 0)
    if not {len(a), len(b)} <= {2, 3}:
        raise ValueError(f"cross takes vectors of 2 or 3 elements, got {len(a)} and {len(b)}")
    # Stored products are rounded alike, so a vector times itself is exactly 0.
    if len(a) == len(b) == 2:
        terms = _component_products(a, b, [(0, 1), (1, 0)])
        return terms[..., 0] - terms[..., 1]
    terms = _component_products(a, b, [(1, 2), (2, 0), (0, 1), (2, 1), (0, 2), (1, 0)])
    return moveaxis(terms[..., :3] - terms[..., 3:], -1, axisc)


@fuse
def _component_products(a: Array, b: Array, pairs: list[tuple[int, int]]) -> Array:
    products = {(i, j): a[i, ...] * b[j, ...] for i, j in pairs if i < len(a) and j < len(b)}
    terms = [products[pair] if pair in products else zeros_like(products[0, 1]) for pair in pairs]
    return stack(terms, axis=-1)
