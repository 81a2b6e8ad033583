"""Distinct elements and membership. Values are equal as by `==`, so each NaN is distinct."""

from __future__ import annotations

from typing import NamedTuple

from clwrap.array._core.array import Array, Operand, expect_array
from clwrap.array._core.dtypes import BOOL, INT64, UINT64
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.fusion import fuse
from clwrap.array._dispatch.masks import compress, true_indices
from clwrap.array._dispatch.pending import positions
from clwrap.array._dispatch.promotion import type_of
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._dispatch.selection import Selection, along_axis
from clwrap.array._dispatch.sorting import sort_rows, varying_bytes
from clwrap.array._functions import cumulative, reductions
from clwrap.array._functions.creation import empty_like, full_like
from clwrap.array._functions.elementwise import equal, logical_not, where
from clwrap.array._functions.joining import roll
from clwrap.array._functions.sorting import argsort, searchsorted, sort, strong_beside
from clwrap.array._functions.views import reshape

__all__ = ["isin", "unique_all", "unique_counts", "unique_inverse", "unique_values"]

_LEAST_WORTH_A_LOOK = 1 << 14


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


@fuse
def _is_first(ordered: Array) -> Array:
    """Marks where each run of equal elements starts."""
    places = positions(ordered._layout.stream, ordered.shape)
    return (places == 0) | (ordered != roll(ordered, 1, axis=0))


@fuse
def _run_lengths(starts: Array, end: int) -> Array:
    next_starts = roll(starts, -1, axis=0)
    return where(next_starts == 0, end, next_starts) - starts


def unique_values(x: Array, /) -> Array:
    """The distinct elements, sorted. Like the other `unique` functions, it waits for the queue."""
    ordered = _sort(flat(expect_array(x, "unique_values")))
    return compress(_is_first(ordered), ordered)[0]


def unique_counts(x: Array, /) -> UniqueCounts:
    """The distinct `values`, sorted, and their `counts`."""
    ordered = _sort(flat(expect_array(x, "unique_counts")))
    (starts,) = true_indices(_is_first(ordered))
    return UniqueCounts(Selection(ordered, 0, starts, 0).get(), _run_lengths(starts, x.size))


def unique_inverse(x: Array, /) -> UniqueInverse:
    """The distinct `values`, sorted, and the `inverse_indices` into them that rebuild x."""
    found = unique_all(expect_array(x, "unique_inverse"))
    return UniqueInverse(found.values, found.inverse_indices)


def unique_all(x: Array, /) -> UniqueAll:
    """The distinct `values`, their first `indices` in x, `inverse_indices` and `counts`."""
    elements = flat(expect_array(x, "unique_all"))
    order = _sort(elements, as_indices=True)
    ordered = along_axis(elements, order, 0)
    marks = _is_first(ordered)
    (starts,) = true_indices(marks)
    values, indices = (Selection(each, 0, starts, 0).get() for each in (ordered, order))
    inverse = empty_like(order, dtype=INT64)
    Selection(inverse, 0, order, 0).set(cumulative.cumulative_sum(marks) - 1, are_distinct=True)
    return UniqueAll(values, indices, reshape(inverse, x.shape), _run_lengths(starts, x.size))


@fuse
def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Whether each element of x1 is in x2, or with `invert` whether it is not."""
    for each in (x1, x2):
        type_of(each, "isin")  # raises under this function's name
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
