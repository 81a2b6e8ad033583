"""Distinct elements, membership, and the operations on sets."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple

from clwrap.array._core.array import Array, Operand, expect_array
from clwrap.array._core.dtypes import BOOL, INT64, UINT64
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function, numeric_function
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.masks import compress, true_indices
from clwrap.array._dispatch.pending import positions
from clwrap.array._dispatch.promotion import common_type
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._dispatch.selection import Selection, along_axis
from clwrap.array._dispatch.sorting import sort_rows, varying_bytes
from clwrap.array._functions import cumulative, reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.creation import empty_like, full_like
from clwrap.array._functions.elementwise import equal, isnan, logical_not
from clwrap.array._functions.joining import concat, roll
from clwrap.array._functions.ranges import arange
from clwrap.array._functions.sorting import argsort, lexsort, searchsorted, sort, strong_beside
from clwrap.array._functions.views import moveaxis, reshape

__all__ = [
    "intersect1d",
    "isin",
    "setdiff1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

_LEAST_WORTH_A_LOOK = 1 << 14
_MOST_KEYS = 16


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def _sort(x: Array, *, as_indices: bool = False) -> Array:
    """Of a vector. Labels often have a narrow range, which spares a radix sort some passes."""
    if x.dtype.kind not in "iu" or x.size < _LEAST_WORTH_A_LOOK:
        return argsort(x) if as_indices else sort(x)
    row = reshape(contiguous(x), (1, x.size))
    return flat(sort_rows(row, descending=False, as_indices=as_indices, digits=varying_bytes(x)))


def _order_of_rows(rows: Array) -> Array:
    """As in a dictionary. Each key costs a sort, so many keys first merge in pairs."""
    keys = rows.T
    while len(keys) > _MOST_KEYS and keys.size < 2**31:
        ranks, odd = searchsorted(sort(keys, None), keys), len(keys) % 2
        keys = concat([ranks[:odd], ranks[odd::2] * keys.size + ranks[odd + 1 :: 2]])
    return lexsort([*keys][::-1]) if len(keys) else arange(len(rows), device=rows.device)


@fuse
def _is_first(ordered: Array, equal_nan: bool) -> Array:
    """Marks where each run of equal elements starts, or of a matrix's equal rows."""
    before = roll(ordered, 1, axis=0)
    differs = ordered != before
    if ordered.ndim > 1:
        differs = reductions.any(differs, axis=1)
    elif equal_nan and ordered.dtype.kind in "fc":
        differs = differs & ~isnan(before)  # only NaNs follow a NaN
    return (positions(ordered._layout.stream, differs.shape) == 0) | differs


@fuse
def _run_lengths(starts: Array, end: int) -> Array:
    next_starts = roll(starts, -1, axis=0)
    return where(next_starts == 0, end, next_starts) - starts


def _unique(x: Array, index: bool, inverse: bool, counts: bool, equal_nan: bool) -> list[Array]:
    """The distinct elements of a vector or rows of a matrix, and then what else is asked for."""
    if x.ndim > 1 or index or inverse:
        order = _order_of_rows(x) if x.ndim > 1 else _sort(x, as_indices=True)
        ordered = Selection(x, 0, order, 0).get()
    else:
        ordered = _sort(x)
    marks = _is_first(ordered, equal_nan)
    if x.ndim == 1 and not (index or inverse or counts):
        return [compress(marks, ordered)[0]]
    (starts,) = true_indices(marks)
    found = [Selection(ordered, 0, starts, 0).get()]
    if index:
        found.append(Selection(order, 0, starts, 0).get())
    if inverse:
        found.append(empty_like(order, dtype=INT64))
        runs = cumulative.cumulative_sum(marks) - 1
        Selection(found[-1], 0, order, 0).set(runs, are_distinct=True)
    if counts:
        found.append(_run_lengths(starts, len(x)))
    return found


@array_function
def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, sorted. This waits, since their number depends on the data.

    Each `return_` flag adds an int64 array, and makes the result a tuple.

    Args:
        ar: Any array. Without an `axis`, it counts as flattened.
        return_index: Add where each distinct element first is.
        return_inverse: Add the indices into the distinct elements that rebuild `ar`.
        return_counts: Add how often each is there.
        axis: Find the distinct slices along this axis, such as the rows for 0.
        equal_nan: Count all NaNs as one element. Slices that have a NaN always differ.
        sorted: The result is sorted even if this is false.

    Examples:
        >>> values, counts = xp.unique(xp.asarray([3, 1, 3]), return_counts=True)
        >>> print(values, counts)
        [1 3] [1 2]
    """
    options = (return_index, return_inverse, return_counts, equal_nan)
    axis = None if axis is None else axis_index(axis, ar.ndim)
    if axis is None or ar.ndim == 1:
        found = _unique(flat(ar), *options)
        if return_inverse:
            position = 2 if return_index else 1
            found[position] = reshape(found[position], ar.shape)
    else:
        slices = moveaxis(ar, axis, 0)
        count, *shape = slices.shape
        found = _unique(reshape(slices, (count, math.prod(shape))), *options)
        found[0] = moveaxis(reshape(found[0], (len(found[0]), *shape)), 0, axis)
    return tuple(found) if len(found) > 1 else found[0]


@array_function
def unique_values(x: Array, /) -> Array:
    """A sorted vector of the distinct elements. Each NaN counts as distinct.

    This waits, since their number depends on the data. NumPy's need not be sorted.

    Examples:
        >>> print(xp.unique_values(xp.asarray([3, 1, 3])))
        [1 3]
    """
    values: Array = unique(x, equal_nan=False)
    return values


@array_function
def unique_counts(x: Array, /) -> UniqueCounts:
    """A named tuple of the distinct `values`, sorted, and the `counts` of each.

    Each NaN counts as distinct. This waits, since the number of values depends on the data.

    Examples:
        >>> values, counts = xp.unique_counts(xp.asarray([3, 1, 3]))
        >>> print(values, counts)
        [1 3] [1 2]
    """
    return UniqueCounts(*unique(x, return_counts=True, equal_nan=False))


@array_function
def unique_inverse(x: Array, /) -> UniqueInverse:
    """A named tuple of the distinct `values`, sorted, and `inverse_indices` of x's shape.

    `values[inverse_indices]` is x. Each NaN counts as distinct. This waits, since the number of
    values depends on the data.

    Examples:
        >>> values, inverse = xp.unique_inverse(xp.asarray([3, 1, 3]))
        >>> print(values, inverse)
        [1 3] [1 0 1]
    """
    return UniqueInverse(*unique(x, return_inverse=True, equal_nan=False))


@array_function
def unique_all(x: Array, /) -> UniqueAll:
    """A named tuple of the distinct `values`, sorted, `indices`, `inverse_indices` and `counts`.

    `indices` says where each value first is in the flattened x, and `values[inverse_indices]` is x.
    Each NaN counts as distinct. This waits, since the number of values depends on the data.

    Examples:
        >>> print(*xp.unique_all(xp.asarray([3, 1, 3])))
        [1 3] [1 0] [1 0 1] [1 2]
    """
    return UniqueAll(*unique(x, True, True, True, equal_nan=False))


@numeric_function
def isin(
    element: Operand,
    test_elements: Operand,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> Array:
    """For each of `element`, whether it is among `test_elements`, or with `invert` is not.

    The result is bools of `element`'s shape. Does not wait. `assume_unique` and `kind` are hints
    that change nothing here: every call sorts `test_elements` and searches them.

    Examples:
        >>> print(xp.isin(xp.asarray([1, 2, 3]), [3, 1]))
        [ True False  True]
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f'kind must be None, "sort" or "table", got {kind!r}')
    return _is_in(element, test_elements, invert)


@fuse
def _is_in(x1: Operand, x2: Operand, invert: bool) -> Array:
    if not isinstance(x2, Array):
        found = equal(x1, strong_beside(expect_array(x1, "isin"), x2))
    elif not isinstance(x1, Array):
        found = reductions.any(equal(strong_beside(x2, x1), x2))
    elif not x2.size:
        found = full_like(x1, False, dtype=BOOL)
    else:
        table, values = flat(x2), x1
        if {x1.dtype.kind, x2.dtype.kind} == {"i", "u"}:
            # Their common type could round them. A negative one wraps, and then fails to be equal.
            table, values = table.astype(UINT64), x1.astype(UINT64)
        table = sort(table)
        nearest = along_axis(table, flat(searchsorted(table, values)), 0)
        found = equal(reshape(nearest, x1.shape).astype(x2.dtype, copy=False), x1)
    return logical_not(found) if invert else found


@array_function
def union1d(ar1: Array, ar2: Array) -> Array:
    """A sorted vector of the distinct elements that are in either array.

    This waits, since their number depends on the data.

    Examples:
        >>> print(xp.union1d(xp.asarray([3, 1]), xp.asarray([2, 3])))
        [1 2 3]
    """
    values: Array = unique(concat([flat(ar1), flat(ar2)]))
    return values


@array_function
def intersect1d(
    ar1: Array, ar2: Array, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """A sorted vector of the distinct elements that are in both arrays.

    `return_indices` makes the result a tuple, which adds where each first is in the flattened
    `ar1`, and in `ar2`. `assume_unique` is a hint that changes nothing here. This waits, since the
    number of elements depends on the data.

    Examples:
        >>> print(xp.intersect1d(xp.asarray([3, 1, 2]), xp.asarray([2, 3, 4])))
        [2 3]
    """
    dtype = common_type(ar1._layout.stream, [ar1.dtype, ar2.dtype])
    values, *firsts = _unique(flat(ar1), return_indices, False, False, False)
    is_shared = isin(values, ar2)
    shared = values[is_shared].astype(dtype, copy=False)
    if not return_indices:
        return shared
    order = argsort(ar2, None)
    return shared, firsts[0][is_shared], order[searchsorted(flat(ar2), shared, sorter=order)]


@array_function
def setdiff1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """A sorted vector of the distinct elements of `ar1` that are not in `ar2`.

    With `assume_unique`, they keep their order, and repeats stay. This waits, since their number
    depends on the data.

    Examples:
        >>> print(xp.setdiff1d(xp.asarray([3, 1, 2]), xp.asarray([2, 4])))
        [1 3]
    """
    values: Array = flat(ar1) if assume_unique else unique(ar1)
    return values[isin(values, ar2, invert=True)]
