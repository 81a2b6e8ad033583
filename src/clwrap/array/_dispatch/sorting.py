"""Running a sort, or a selection."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.sort.planner import plan_middles, plan_sort
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import INT64
from clwrap.array._core.integers import ceil_divide
from clwrap.array._dispatch.facts import bounds
from clwrap.array._dispatch.host_routines import run_on_host, suits_host
from clwrap.array._planning.executable import prepare

_LEAST_FOR_HOST = 1 << 17


def sort_rows(x: Array, *, descending: bool, as_indices: bool, digits: int | None = None) -> Array:
    """Sort the rows of a contiguous matrix of real numbers. If `as_indices`, give the indices.

    `digits` promises that the elements differ only in so many of their lowest bytes.
    """
    stream = x._layout.stream
    out = new_array(stream.layout(INT64 if as_indices else x.dtype, x.shape))
    # NumPy has vector instructions for these, but its stable sorts are slower than a radix sort.
    is_quicker_on_host = x.itemsize >= 4 and x.size >= _LEAST_FOR_HOST and not as_indices
    if is_quicker_on_host and not descending and suits_host(x):
        run_on_host(f"numpy_sort_{x.dtype}", _sort_stably, out, x)
    else:
        problem = (x._layout, descending, as_indices, digits or x.itemsize)
        stream.plans(prepare, plan_sort, *problem).run((x, out))
    return out


def middles_of_rows(x: Array, *, skips_nan: bool) -> Array:
    """The middle two elements of each row of a contiguous matrix, if that `suits_selection`."""
    stream = x._layout.stream
    out = new_array(stream.layout(x.dtype, (len(x), 2)))
    stream.plans(prepare, plan_middles, x._layout, skips_nan).run((x, out))
    return out


def varying_bytes(x: Array) -> int:
    """In how many of their lowest bytes some integers differ. This may wait for the queue."""
    low, high = bounds(x)
    if low < 0 <= high:
        return x.itemsize
    return max(ceil_divide((low ^ high).bit_length(), 8), 1)


def _sort_stably(out: NDArray[Any], x: NDArray[Any]) -> None:
    out[...] = x
    out.sort()
    if x.dtype.kind == "f":  # equal elements differ only in the signs of zeros and in NaNs' bits
        if np.isnan(out[:, -1]).any():
            out[np.isnan(out)] = x[np.isnan(x)]
        if (is_zero := x == 0).any():
            out[out == 0] = x[is_zero]
