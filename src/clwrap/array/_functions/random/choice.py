"""The indices that `choice` picks, from the draws that a generator hands in."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import FLOAT32, FLOAT64, INT64
from clwrap.array._dispatch.function import converted, typed
from clwrap.array._functions import reductions
from clwrap.array._functions.choosing import where
from clwrap.array._functions.cumulative import cumulative_sum
from clwrap.array._functions.elementwise import log
from clwrap.array._functions.sets import unique_all
from clwrap.array._functions.sorting import argsort, searchsorted, sort

LEAST_SPARSE_RATIO = 8
"""Of a population to its sample. From here on, under a tenth of the draws are repeats."""


def check_probabilities(p: Array, population: int) -> None:
    if p.shape != (population,):
        raise ValueError(f"p must have the population's shape, ({population},), got {p.shape}")
    total = float(reductions.sum(where(p >= 0, p, math.nan)))
    if math.isnan(total):
        raise ValueError("the probabilities must be 0 or more, and not NaN")
    if abs(total - 1) > math.sqrt(np.finfo(p.dtype if p.dtype.kind == "f" else FLOAT64).eps):
        raise ValueError(f"the probabilities must sum to 1, got {total}. Pass p / p.sum()")


def weighted(p: Array, draw_below: Callable[[Array], Array]) -> Array:
    """The weights are integers, since a running sum of floats would round small ones away."""
    real = FLOAT64 if p.dtype == FLOAT64 else FLOAT32
    ends = cumulative_sum(typed("weight", "(long)(a * 0x1p62f)", (real,), INT64).defer(p))
    return searchsorted(ends, draw_below(ends[-1]), side="right")


def weighted_and_distinct(p: Array, count: int, exponentials: Array) -> Array:
    """Each item arrives after a time whose rate is its probability. The first to arrive win."""
    if (possible := int(reductions.sum(p > 0))) < count:
        raise ValueError(f"only {possible} probabilities are above 0, too few for {count} samples")
    return argsort(log(exponentials) - log(converted(p, exponentials.dtype)))[:count].copy()


def first_distinct(count: int, draw: Callable[[int], Array]) -> Array:
    """For a population that is far larger than the sample, and may be too large to permute."""
    while True:
        draws = draw(count + count // 4 + 16)
        firsts = unique_all(draws).indices
        if firsts.size >= count:
            return draws[sort(firsts)[:count]]
