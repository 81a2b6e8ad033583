"""The products, in the forms that `linalg` has them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

from clwrap.array._core.array import Array, Out
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._functions import linear_algebra, matrices, views

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["cross", "diagonal", "multi_dot", "outer", "trace"]


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of three elements along an axis of each array.

    The other axes broadcast. Does not wait.

    Examples:
        >>> print(xp.linalg.cross(xp.asarray([1, 0, 0]), [0, 1, 0]))
        [0 0 1]
    """
    if (lengths := (views.size(x1, axis), views.size(x2, axis))) != (3, 3):
        raise ValueError(f"linalg.cross takes vectors of 3 elements, got lengths {lengths}")
    return linear_algebra.cross(x1, x2, axis=axis)


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A read-only view of the diagonal of each matrix on the last two axes.

    A positive `offset` takes one above the main diagonal, and a negative one below. Does not wait.

    Examples:
        >>> print(xp.linalg.diagonal(xp.asarray([[1, 2], [3, 4]])))
        [1 4]
    """
    return views.diagonal(x, offset, -2, -1)


def trace(x: Array, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum along the diagonal of each matrix on the last two axes.

    A positive `offset` takes one above the main diagonal, and a negative one below. `dtype` is as
    for `sum`. Does not wait.

    Examples:
        >>> print(xp.linalg.trace(xp.asarray([[1, 2], [3, 4]])))
        5
    """
    return matrices.trace(x, offset, -2, -1, dtype)


def outer(x1: Array, x2: Array, /) -> Array:
    """The matrix whose element (i, j) is `x1[i] * x2[j]`, for two vectors.

    Unlike `xp.outer`, it refuses other shapes. Does not wait.

    Examples:
        >>> xp.linalg.outer(xp.asarray([1, 2]), [1, 10]).tolist()
        [[1, 10], [2, 20]]
    """
    if (views.ndim(x1), views.ndim(x2)) != (1, 1):
        shapes = f"{views.shape(x1)} and {views.shape(x2)}"
        raise ValueError(f"linalg.outer takes two vectors, got shapes {shapes}")
    return linear_algebra.outer(x1, x2)


@array_function
def multi_dot(arrays: Sequence[Array], *, out: Out = None) -> Array:
    """The product of two or more matrices, grouped so that it takes the fewest multiplications.

    The first and the last can be vectors. `out` must have the result's dtype. Does not wait.

    Examples:
        >>> a = xp.asarray([[1.0, 1], [0, 1]])
        >>> xp.linalg.multi_dot([a, a, a]).tolist()
        [[1.0, 3.0], [0.0, 1.0]]
    """
    if len(arrays) < 2:
        raise ValueError(f"multi_dot takes at least two arrays, got {len(arrays)}")
    first, *inner, last = arrays
    if inner and (any(x.ndim != 2 for x in inner) or not {first.ndim, last.ndim} <= {1, 2}):
        raise LinAlgError(f"multi_dot takes matrices, got shapes {[x.shape for x in arrays]}")
    if not inner:
        return linear_algebra.dot(first, last, out)
    rows, columns = len(first) if first.ndim == 2 else 1, last.shape[1] if last.ndim == 2 else 1
    splits = _best_splits([rows, *map(len, arrays[1:]), columns])

    def product(start: int, end: int, out: Out = None) -> Array:
        if end - start == 1:
            return arrays[start]
        split = splits[start, end]
        return linear_algebra.dot(product(start, split), product(split, end), out)

    return product(0, len(arrays), out)


def _best_splits(sides: list[int]) -> dict[tuple[int, int], int]:
    """Where to split each run of matrices. Matrix i is `sides[i]` by `sides[i + 1]`."""
    count = len(sides) - 1
    costs, splits = {(i, i + 1): 0 for i in range(count)}, {}
    for length in range(2, count + 1):
        for start in range(count - length + 1):
            end = start + length
            costs[start, end], splits[start, end] = min(
                (costs[start, i] + costs[i, end] + sides[start] * sides[i] * sides[end], i)
                for i in range(start + 1, end)
            )
    return splits
