"""The regions that `labels` and `index` select, and totals over each of them."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import BOOL, INT64, DType, Number, as_dtype, is_number
from clwrap.array._dispatch import tallies
from clwrap.array._dispatch.facts import bounds
from clwrap.array._dispatch.function import converted, filled
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._dispatch.selection import Selection
from clwrap.array._dispatch.uploads import from_host
from clwrap.array._functions import reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.elementwise import maximum, minimum
from clwrap.array._functions.ndimage.arguments import Small, check_real
from clwrap.array._functions.sorting import searchsorted, sort
from clwrap.array._functions.views import broadcast_arrays

Extreme = Literal["minimum", "maximum"]

_FEW_BINS = 1 << 16
_MOST_BINS_PER_REGION = 4


class OneRegion:
    """The elements under a mask, or all. A table of its totals is a scalar."""

    def __init__(self, values: Array, mask: Array | bool) -> None:
        self.values, self.mask = values, mask

    def counts(self) -> Array:
        if isinstance(self.mask, Array):
            return reductions.count_nonzero(self.mask)
        return filled(self.values._layout.stream.result_layout(INT64, ()), self.values.size)

    def sums(self, terms: Array, dtype: DType) -> Array:
        return reductions.sum(terms, dtype=dtype, where=self.mask)

    def extremes(self, name: Extreme, terms: Array) -> Array:
        reduce = reductions.min if name == "minimum" else reductions.max
        return reduce(terms, initial=worst(name, terms.dtype), where=self.mask)

    def spread(self, table: Array) -> Array:
        return table

    def pick(self, table: Array) -> Array:
        return table


class ManyRegions:
    """Those with some labels. A table of totals has a bin for each, and maybe some more."""

    def __init__(self, values: Array, labels: Array, index: Small) -> None:
        self.values, self._stream = values, values._layout.stream
        given = index if isinstance(index, Array) else np.asarray(index)
        wanted = given if isinstance(given, Array) else _uploaded(given, values)
        check_real(wanted)
        low = high = -1
        if wanted.size and wanted.dtype.kind in "iu" and labels.dtype.kind != "f":
            low, high = bounds(given) if isinstance(given, Array) else _ends(given)
        most = max(_MOST_BINS_PER_REGION * wanted.size, _FEW_BINS)
        if 0 <= low <= high < min(low + most, 2**63):
            self._length = high - low + 1
            self.bins, self._slots = (converted(x, INT64) - low for x in (labels, wanted))
            return
        # A label's bin is its place in the sorted index. The last is for what no label can be.
        self._length = wanted.size + 1
        keys = converted(wanted, labels.dtype)
        known = sort(flat(keys))
        self._slots = where(keys == wanted, searchsorted(known, keys), wanted.size)
        self.bins = searchsorted(known, labels)
        if wanted.size:
            self.bins = where(clipped_take(known, self.bins) == labels, self.bins, -1)

    def counts(self) -> Array:
        table = self._table(INT64, 0)
        tallies.count(table, self.bins)
        return table

    def sums(self, terms: Array, dtype: DType) -> Array:
        tallies.tally("add", table := self._table(dtype, 0), self.bins, terms)
        return table

    def extremes(self, name: Extreme, terms: Array) -> Array:
        table = self._table(terms.dtype, worst(name, terms.dtype))
        tallies.tally(name, table, self.bins, terms)
        return table

    def spread(self, table: Array) -> Array:
        """For each element, its region's entry."""
        return clipped_take(table, self.bins)

    def pick(self, table: Array) -> Array:
        """For each label in the index, its entry."""
        return clipped_take(table, self._slots)

    def _table(self, dtype: DType, start: Number) -> Array:
        return filled(self._stream.layout(dtype, (self._length,)), start)


Regions = OneRegion | ManyRegions


def select_regions(input: Array, labels: Array | None, index: Small | None) -> Regions:
    """Call this inside `fuse`, so that the masks and the bins take no memory."""
    check_real(input)
    if labels is None:
        return OneRegion(input, True)
    check_real(labels)
    input, labels = broadcast_arrays(input, labels)
    if index is None:
        return OneRegion(input, labels > 0)
    if is_number(index) or getattr(index, "shape", None) == ():
        return OneRegion(input, labels == index)
    return ManyRegions(input, labels, index)


def clipped_take(table: Array, places: Array) -> Array:
    """Inside `fuse`, `take` would store the places and wait to check them."""
    return Selection(table, 0, minimum(maximum(places, 0), table.size - 1), 0).get()


def _uploaded(index: NDArray[Any], beside: Array) -> Array:
    dtype = beside._layout.stream.narrowed(as_dtype(index.dtype))
    return from_host(index, dtype, beside.device)


def _ends(index: NDArray[Any]) -> tuple[int, int]:
    return int(index.min()), int(index.max())


def worst(name: Extreme, dtype: DType) -> Number:
    """What no element can lose to."""
    if dtype.kind == "f":
        return math.inf if name == "minimum" else -math.inf
    low, high = (False, True) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return high if name == "minimum" else low
