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
    """The cross products of the vectors of three along an axis. The other axes broadcast."""
    if (lengths := (views.size(x1, axis), views.size(x2, axis))) != (3, 3):
        raise ValueError(f"linalg.cross takes vectors of 3 elements, got lengths {lengths}")
    return linear_algebra.cross(x1, x2, axis=axis)


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A read-only view of a diagonal of each matrix on the last two axes."""
    return views.diagonal(x, offset, -2, -1)


def trace(x: Array, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum along a diagonal of each matrix on the last two axes."""
    return matrices.trace(x, offset, -2, -1, dtype)


def outer(x1: Array, x2: Array, /) -> Array:
    """The matrix of each element of one vector times each of another."""
    if (views.ndim(x1), views.ndim(x2)) != (1, 1):
        shapes = f"{views.shape(x1)} and {views.shape(x2)}"
        raise ValueError(f"linalg.outer takes two vectors, got shapes {shapes}")
    return linear_algebra.outer(x1, x2)


@array_function
def multi_dot(arrays: Sequence[Array], *, out: Out = None) -> Array:
    """The product of two or more matrices, grouped so that it takes the fewest multiplications.

    The first and the last can be vectors. `out` is as for `dot`.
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
