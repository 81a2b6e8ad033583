"""The planner for rank filters of a contiguous image.

A small window gets a selection network of its own, and a long one on one axis slides in two heaps.
Any other is searched in a padded copy, by kernels that serve every footprint.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.rank.networks import Network
from clwrap.array._codegen.images import Mode, boundary_source
from clwrap.array._codegen.indexer import NARROW_LIMIT
from clwrap.array._codegen.template import KernelSource, kernel_source, template
from clwrap.array._core.dtypes import DType, c_name, unsigned
from clwrap.array._core.integers import ceil_divide, ceil_power_of_two
from clwrap.array._core.layout import OperandLayout, Shape, dense_strides
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Plan, Scratch, Table

_LEAST_FOR_NETWORK = 1 << 11  # a smaller image is not worth a build for each footprint
_LARGEST_NETWORK = 81  # elements of a window; NVIDIA takes 5 to 10 s to build for 125
_MOST_STEPS = 1600  # of a network for several windows at once
_MOST_KEPT = 32
_SHORTEST_CPU_HEAPS = 256  # bytes of a window
_SHORTEST_GPU_HEAPS, _LEAST_FOR_GPU_HEAPS = 256, 1 << 21  # elements of a window, and of an image
_HEAP_GROUP = 32
_CPU_CHUNKS_PER_UNIT = 4
_CPU_VECTOR_BYTES = 32
_CPU_NETWORK_ROUNDS, _CPU_PAD_ROUNDS = 16, 1024
_MOST_ROUNDS = 65_000  # under the quirk `cuts_long_loops_short`
_RUN = 4

_IMAGE, _OUT, _CVAL = range(3)


class Ranking(NamedTuple):
    """What a rank filter does."""

    footprint: bytes
    """A bool for each element of `shape`."""
    shape: Shape
    befores: Shape
    """How far the window reaches back on each axis."""
    taps: int
    rank: int
    """Neither the first nor the last of `taps`."""
    mode: Mode


def plan_ranks(
    limits: Limits, job: Ranking, x: OperandLayout, out: OperandLayout, cval: OperandLayout
) -> Plan:
    """`cval` is a number with an element's bits."""
    size, longest = math.prod(x.shape), max(job.shape)
    if not size:
        return Plan(3)
    largest = _LARGEST_NETWORK
    if limits.quirks.cuts_long_loops_short:  # llvmpipe, which also takes long to build vectors
        limits, largest = limits._replace(is_cpu=False), _LARGEST_NETWORK // 3
    elif longest == job.taps == len(job.footprint) and _suits_heaps(limits, job, x):
        return _plan_heaps(limits, job, x)
    if size >= _LEAST_FOR_NETWORK and max(job.taps, longest) <= largest:
        return _plan_network(limits, job, x)
    return _plan_search(limits, job, x)


def _suits_heaps(limits: Limits, job: Ranking, x: OperandLayout) -> bool:
    if job.taps > x.shape[job.shape.index(job.taps)]:
        return False
    if limits.is_cpu:
        return job.taps > _LARGEST_NETWORK or job.taps * x.dtype.itemsize > _SHORTEST_CPU_HEAPS
    return job.taps > _SHORTEST_GPU_HEAPS and math.prod(x.shape) >= _LEAST_FOR_GPU_HEAPS


class _Tiling(NamedTuple):
    """What a work item does: `rounds` tiles, of `lanes` on the last axis by `run` on another."""

    group: int
    lanes: int = 1
    rounds: int = 1
    run: int = 1
    run_axis: int = 0

    def groups(self, shape: Shape) -> int:
        lengths = list(shape)
        lengths[-1] = ceil_divide(lengths[-1], self.lanes)
        lengths[self.run_axis] = ceil_divide(lengths[self.run_axis], self.run)
        return ceil_divide(math.prod(lengths), self.group * self.rounds)


def _plan_network(limits: Limits, job: Ranking, x: OperandLayout) -> Plan:
    # Lanes are on the last axis, so windows share work along the other one where they overlap most.
    overlaps = [(min(a, n), n) for a, n in zip(job.shape[:-1], x.shape, strict=False)]
    axis = overlaps.index(max(overlaps)) if overlaps else 0
    run = _RUN if overlaps and x.shape[axis] >= _RUN else 1
    run, defines = _network(job.footprint, job.shape, job.rank, axis, run)
    tiling = _Tiling(limits.group, run=run, run_axis=axis)
    if limits.is_cpu:
        tiling = _Tiling(1, _lanes(x.dtype.itemsize), _CPU_NETWORK_ROUNDS, run, axis)
    spans = list(job.shape)
    spans[axis] += run - 1
    spans[-1] += tiling.lanes - 1
    defines = {**defines, "SPAN_LIST": _listed(spans), "LONGEST_SPAN": max(spans)}
    kernel = _kernel("network", job, x, tiling, defines)
    plan = Plan(3)
    plan.launch(kernel, tiling.groups(x.shape), (_IMAGE, _OUT, _CVAL), *x.shape, *job.befores)
    return plan


@lru_cache(maxsize=64)
def _network(
    footprint: bytes, shape: Shape, rank: int, axis: int, run: int
) -> tuple[int, dict[str, object]]:
    """How many windows fit in one network, of at most `run`, and its macros."""
    places, step = _places(footprint, shape), np.eye(len(shape), dtype=int)[axis]
    windows = [frozenset(map(tuple, (places + k * step).tolist())) for k in range(run)]
    network = Network(windows, rank, axis)
    statements = network.statements()
    if len(statements) > _MOST_STEPS and run > 1:
        return _network(footprint, shape, rank, axis, run // 2)
    return run, {
        "PLACES": len(network.places),
        "PLACE_LIST": _listed(f"{{{_listed(place)}}}" for place in network.places),
        "NETWORK": " ".join(statements),
        "RESULTS": _listed(map(network.name, network.results)),
    }


def _plan_search(limits: Limits, job: Ranking, x: OperandLayout) -> Plan:
    itemsize, padded, plan = x.dtype.itemsize, _padded(job, x), Plan(3)
    rank = min(job.rank, job.taps - 1 - job.rank)
    flip = 0 if rank == job.rank else (1 << 8 * itemsize) - 1
    kept = max(ceil_power_of_two(rank + 1), 4) if rank < min(_MOST_KEPT, job.taps // 4) else 0
    longest = _MOST_ROUNDS // (1 if kept else 8 * itemsize + 1)
    if limits.quirks.cuts_long_loops_short and job.taps > longest:
        raise ValueError(
            f"this driver cuts long loops short, so a window of {x.dtype} has at most {longest:,} "
            f"elements, got {job.taps:,}. Use another device"
        )
    padding = _Tiling(1, rounds=_CPU_PAD_ROUNDS) if limits.is_cpu else _Tiling(limits.group)
    tiling = _Tiling(1, _lanes(max(itemsize, 4))) if limits.is_cpu else _Tiling(limits.group)
    # The last tile of a row reads on into the next row, or past the end.
    keys = plan.add(Scratch((math.prod(padded) + tiling.lanes) * itemsize))
    kernel, lengths = _kernel("pad", job, x, padding, {}), (*x.shape, *job.befores, *padded)
    plan.launch(kernel, padding.groups(padded), (_IMAGE, keys, _CVAL), flip, *lengths)

    wide = _vector("ulong" if itemsize == 8 else "uint", tiling.lanes)
    defines = {
        "KEPT": kept,
        "Wide": wide,
        "WIDEN": f"convert_{wide}",
        "NARROW": f"convert_{_vector(c_name(unsigned(x.dtype)), tiling.lanes)}",
        "ANY": "any" if tiling.lanes > 1 else "",
    }
    table = plan.add(Table(_offsets, (job.footprint, job.shape, padded, _is_wide(job, x))))
    kernel, lengths = _kernel("search", job, x, tiling, defines), (*x.shape, *padded)
    plan.launch(kernel, tiling.groups(x.shape), (keys, _OUT, table), flip, job.taps, rank, *lengths)
    return plan


def _plan_heaps(limits: Limits, job: Ranking, x: OperandLayout) -> Plan:
    axis, size, plan = job.shape.index(job.taps), math.prod(x.shape), Plan(3)
    length, stride = x.shape[axis], math.prod(x.shape[axis + 1 :])
    group, chunk = min(_HEAP_GROUP, limits.group), job.taps  # filling the heaps costs as much again
    if limits.is_cpu:
        group, chunk = 1, max(chunk, size // (_CPU_CHUNKS_PER_UNIT * limits.compute_units))
    chunks = ceil_divide(length, chunk)
    chunk, items = ceil_divide(length, chunks), size // length * chunks
    entries = plan.add(Scratch(items * job.taps * 2 * max(x.dtype.itemsize, 4)))
    places = plan.add(Scratch(items * job.taps * 4))
    kernel = _kernel("heaps", job, x, _Tiling(group), {})
    arguments = (job.taps, job.rank, job.befores[axis], length, stride, chunks, chunk, items)
    operands = (_IMAGE, _OUT, entries, places, _CVAL)
    plan.launch(kernel, ceil_divide(items, group), operands, *arguments)
    return plan


def _kernel(
    name: str, job: Ranking, x: OperandLayout, tiling: _Tiling, defines: dict[str, object]
) -> KernelSource:
    bits, axes = c_name(unsigned(x.dtype)), range(len(x.shape))
    sign = 1 << (8 * x.dtype.itemsize - 1) if x.dtype.kind in "if" else 0
    index = "long" if _is_wide(job, x) else "int"
    defines = {
        **defines,
        **{field.upper(): value for field, value in tiling._asdict().items()},
        "Bits": bits,
        "Keys": _vector(bits, tiling.lanes),
        "SIGN": f"{sign}UL",
        "NEGATIVE_NANS": f"{_negative_nans(x.dtype)}UL",
        "VLOAD": f"vload{tiling.lanes}",
        "VSTORE": f"vstore{tiling.lanes}",
        "HAS_CVAL": job.mode == "constant",
        "NDIM": len(axes),
        "index_t": index,
        "unsigned_index_t": f"u{index}",
        "PARAMETERS(name)": _listed(f"index_t name##{axis}" for axis in axes),
        "VALUES(name)": _listed(f"name##{axis}" for axis in axes),
    }
    text = template(__file__, "rank_common") + template(__file__, f"rank_{name}")
    before = [boundary_source(job.mode, index)]
    return kernel_source(f"rank_{name}_{x.dtype}", text, tiling.group, defines, before)


def _negative_nans(dtype: DType) -> int:
    """How many patterns of bits are NaNs with the sign set."""
    return (1 << np.finfo(dtype).nmant) - 1 if dtype.kind == "f" else 0


def _places(footprint: bytes, shape: Shape) -> NDArray[Any]:
    return np.argwhere(np.frombuffer(footprint, bool).reshape(shape))


def _offsets(footprint: bytes, shape: Shape, padded: Shape, is_wide: bool) -> NDArray[Any]:
    offsets = _places(footprint, shape) @ np.array(dense_strides(padded), np.int64)
    return np.asarray(offsets, np.int64 if is_wide else np.int32)


def _padded(job: Ranking, x: OperandLayout) -> Shape:
    return tuple(n + window - 1 for n, window in zip(x.shape, job.shape, strict=True))


def _is_wide(job: Ranking, x: OperandLayout) -> bool:
    return 2 * math.prod(_padded(job, x)) >= NARROW_LIMIT  # a reflection counts to twice a length


def _lanes(itemsize: int) -> int:
    return min(_CPU_VECTOR_BYTES // itemsize, 16)


def _vector(name: str, lanes: int) -> str:
    return f"{name}{lanes}" if lanes > 1 else name


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
