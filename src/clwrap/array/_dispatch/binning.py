"""The bins of a histogram: their edges, and exactly which of them each value is in."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._codegen.loop import Loop, loop
from clwrap.array._codegen.operands import KernelOperand, Pointer, Positions, Uniform
from clwrap.array._codegen.template import template
from clwrap.array._core.array import Array
from clwrap.array._core.dtypes import (
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    DType,
    c_name,
    pointer_to,
    promote,
)
from clwrap.array._dispatch import soft_doubles
from clwrap.array._dispatch.call import call_on
from clwrap.array._dispatch.function import contiguous, converted, evaluate
from clwrap.array._dispatch.pending import defer, positions
from clwrap.array._dispatch.uploads import upload

MOST_BINS = 2**31 - 2

_ROUNDINGS = 8  # more than a value's position and an edge go through together


class Binning(NamedTuple):
    edges: Array
    bins: Array
    """That of each value, or -1. It takes no memory."""
    exact_edges: NDArray[Any] | None = None
    """Those on the host, if the device has had to round them."""


class _Spacing(NamedTuple):
    """What the kernels need for equal bins."""

    finding: Loop
    listing: Loop
    numbers: tuple[Uniform, ...]


def equal_bins(x: Array, first: Any, last: Any, count: int) -> Binning:
    """The types of the two ends count, as they do for NumPy's `linspace`."""
    stream = x._layout.stream
    spacing = _spacing(x.dtype, first, last, count, stream.has_doubles)
    if spacing is None:
        return given_bins(x, _edges_on_host(x.dtype, first, last, count))
    listed: list[KernelOperand] = [Positions((count + 1,)), *spacing.numbers[:4]]
    layout = stream.layout(spacing.listing.output, (count + 1,))
    edges = evaluate(call_on(spacing.listing, layout, listed), listed)
    return Binning(edges, _deferred(spacing.finding, x, x, *spacing.numbers))


def _edge_type(dtype: DType, first: Any, last: Any) -> DType:
    found = np.result_type(first, last, dtype)
    return found if found.kind == "f" else FLOAT64


def _edges_on_host(dtype: DType, first: Any, last: Any, count: int) -> NDArray[Any]:
    dtype = _edge_type(dtype, first, last)
    with np.errstate(all="ignore"):
        # A few edges show most counts that are absurd, without the memory for all.
        width = (float(last) - float(first)) / count
        ends = (np.array([[first], [last]], float) + width * np.arange(-4, 5)).astype(dtype)
        if _rise(ends[0, 4:][: count + 1]) and _rise(ends[1, :5][-count - 1 :]):
            edges = np.linspace(first, last, count + 1, dtype=dtype)
            if _rise(edges):
                return edges
    raise ValueError(
        f"{dtype} has too few numbers from {first} to {last} for {count} bins: ask for fewer"
    )


def _rise(edges: NDArray[Any]) -> bool:
    return bool((edges[:-1] < edges[1:]).all())


@lru_cache(maxsize=256, typed=True)
def _spacing(given: DType, first: Any, last: Any, count: int, has_doubles: bool) -> _Spacing | None:
    """None if the device cannot work out NumPy's edges."""
    dtype, wide = _edge_type(given, first, last), np.result_type(first, last, 1.0)
    if not {dtype, wide} <= ({FLOAT32, FLOAT64} if has_doubles else {FLOAT32}):
        return None
    with np.errstate(all="ignore"):
        start, length = wide.type(first), wide.type(last) - wide.type(first)
        step, end = length / wide.type(count), dtype.type(wide.type(last))
        scale = dtype.type(1 / float(step)) if step else 0
        if not all(np.finfo(FLOAT32).tiny < each < 2.0**126 for each in (length, step, scale)):
            return None
    largest = max(abs(float(first)), abs(float(last)))
    epsilon = float(max(np.finfo(dtype).eps, np.finfo(wide).eps))
    margin = _ROUNDINGS * epsilon * (count + largest / float(step))
    if not margin < 0.5:  # then two edges may be the same
        _edges_on_host(given, first, last, count)
    numbers = [(INT32, count), (wide, start), (wide, step), (dtype, end), (dtype, scale)]
    uniforms = tuple(Uniform(np.dtype(x), value) for x, value in (*numbers, (dtype, margin)))
    return _Spacing(*_equal_loops(dtype, wide), uniforms)


@cache
def _equal_loops(dtype: DType, wide: DType) -> tuple[Loop, Loop]:
    header = f"#define Wide {c_name(wide)}\n{template(__file__, 'binning')}"
    spacing = (INT32, wide, wide, dtype)
    finding, listing = "OF(equal_bin)(a, b, c, d, e, f, g)", "a == b ? e : OF(edge)(a, c, d)"
    return (
        loop("equal_bin", finding, (dtype, *spacing, dtype, dtype), INT32, header),
        loop("bin_edges", listing, (INT32, *spacing), dtype, header),
    )


def given_bins(x: Array, edges: Array | NDArray[Any]) -> Binning:
    """For edges that never decrease."""
    stream = x._layout.stream
    values, table = comparable(x, edges)
    exact = None
    if not isinstance(edges, Array):
        exact = edges if stream.narrowed(edges.dtype) != edges.dtype else None
        with np.errstate(over="ignore"):
            is_same = table.dtype == edges.dtype and values is x
            edges = table if is_same else upload(stream, edges.astype(stream.narrowed(edges.dtype)))
    if edges.size < 2:
        return Binning(edges, positions(stream, x.shape))  # every bin is out of range
    search = _searching(table.dtype, stream.limits.is_cpu)
    count = Uniform(INT32, edges.size - 1)
    return Binning(edges, _deferred(search, x, Pointer(table), count, values), exact)


@cache
def _searching(dtype: DType, is_cpu: bool) -> Loop:
    """A CPU is held up by each load that needs the one before, and a GPU by their number."""
    header = f"#define WAYS {4 if is_cpu else 2}\n{template(__file__, 'binning')}"
    inputs = (pointer_to(dtype), INT32, dtype)
    return loop("searched_bin", "OF(searched_bin)(a, b, c)", inputs, INT32, header)


def comparable(x: Array, edges: Array | NDArray[Any]) -> tuple[Array, Array]:
    """Values, and contiguous edges of the dtype in which to compare them.

    Edges from the host keep their precision, even on a device without doubles.
    """
    stream, dtype = x._layout.stream, promote([x.dtype, edges.dtype])
    dtype = FLOAT32 if dtype.kind == "f" and dtype != FLOAT64 else dtype
    needs_ranks = stream.narrowed(dtype) != dtype
    values = soft_doubles.rank_of(x) if needs_ranks else x
    if not isinstance(edges, Array):
        return values, upload(stream, _ranks(edges) if needs_ranks else edges.astype(dtype))
    stream.check_owns(edges._layout)
    return values, contiguous(
        soft_doubles.rank_of(edges) if needs_ranks else converted(edges, dtype)
    )


def _ranks(edges: NDArray[Any]) -> NDArray[np.int64]:
    """As `soft_doubles.rank_of` gives them."""
    magnitudes = abs(edges.astype(FLOAT64)).view(INT64)
    return np.where(edges < 0, -magnitudes, magnitudes)


def _deferred(work: Loop, like: Array, *operands: KernelOperand) -> Array:
    layout = like._layout.stream.layout(work.output, like.shape)
    return defer(call_on(work, layout, operands), operands)
