"""Planning the transform of one axis, as passes over memory."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

from clwrap.array._algorithms.fft.factors import (
    can_factor,
    fewest_factors,
    smooth_length,
)
from clwrap.array._algorithms.fft.kernels import VECTOR_BYTES, uses_lanes
from clwrap.array._algorithms.fft.passes import End, Packing, Pass, add_pass, add_untangling
from clwrap.array._algorithms.fft.stages import tile_capacity
from clwrap.array._core.layout import OperandLayout, dense_strides
from clwrap.array._core.limits import DRIVERS_LOCAL_BYTES, Limits
from clwrap.array._core.shapes import replaced
from clwrap.array._planning.plan import Plan, Scratch

_CPU_POINTS = 8192
_CPU_PASS_POINTS = 1024
_LEAST_RUN_BYTES = 32  # on an H100, a pass in runs of 16 takes four times as long


class Transform(NamedTuple):
    """If the target is real, the source is half of a Hermitian sequence."""

    axis: int
    length: int
    is_halved: bool
    """The source is real, and the target holds only the frequencies that are not negative."""
    is_inverse: bool
    scale: float


def plan_fft(
    limits: Limits,
    transform: Transform,
    source: OperandLayout,
    target: OperandLayout,
    is_in_place: bool,
    is_aligned: bool,
) -> Plan:
    """`is_aligned` means that the source starts at a multiple of a complex number's size.

    The target always does, and is contiguous.
    """
    axis, has_real_side = transform.axis, transform.is_halved or target.dtype.kind == "f"
    # A real sequence of even length is transformed as the complex one of its pairs.
    is_paired = has_real_side and transform.length % 2 == 0
    length = transform.length // 2 if is_paired else transform.length
    dtype = source.dtype if target.dtype.kind == "f" else target.dtype

    whole = Pass(dtype, axis, length, padded_length=length, points=length)
    passes = _passes(whole, _radices(limits, whole, source, target))
    padded = passes[0].padded_length
    untangles = is_paired and transform.is_halved
    ends_in_chirp = padded > length or passes[-1].chirps_lines
    untangles_apart = untangles and (ends_in_chirp or (len(passes) > 1 and uses_lanes(limits)))
    if untangles_apart:
        passes.append(Pass(dtype, axis, length, length, points=2, untangles=True))
    elif untangles:
        passes[-1] = passes[-1]._replace(untangles=True)

    plan = Plan(2)
    first, last = _ends(transform, source, target, is_paired=is_paired, is_aligned=is_aligned)
    is_target_free = target.dtype == dtype and target.shape[axis] >= padded and not is_in_place
    ends = [first, *_between(plan, passes, target, is_target_free=is_target_free), last]
    for number, job in enumerate(passes):
        start, end = ends[number : number + 2]
        if job.untangles and untangles_apart:
            add_untangling(plan, limits, job, start, end)
            continue
        if padded > length:
            start = start._replace(is_chirped=number == 0)
            end = end._replace(is_chirped=number == len(passes) - 1 - untangles_apart)
        add_pass(plan, limits, job, start, end)
    return plan


def _between(
    plan: Plan, passes: list[Pass], target: OperandLayout, *, is_target_free: bool
) -> list[End]:
    """Where each pass but the last leaves its results. Two places take turns."""
    dtype, axis, padded = passes[0].dtype, passes[0].axis, passes[0].padded_length
    shape = replaced(target.shape, axis, padded)
    layout = OperandLayout("memory", dtype, shape, dense_strides(shape))
    places = {0: End(1, target, padded)} if is_target_free else {}
    ends, turn = [], 0
    for writer, reader in reversed(list(itertools.pairwise(passes))):
        if turn not in places:
            scratch = plan.add(Scratch(math.prod(shape) * dtype.itemsize))
            places[turn] = End(scratch, layout, padded)
        ends.append(places[turn]._replace(used=reader.padded_length))
        if writer.convolves or writer.done * writer.points < padded:  # it moves its points
            turn = 1 - turn
    return ends[::-1]


def _ends(
    transform: Transform,
    source: OperandLayout,
    target: OperandLayout,
    *,
    is_paired: bool,
    is_aligned: bool,
) -> tuple[End, End]:
    """Every kernel transforms forwards. An inverse conjugates its source and its target."""
    axis, length, sign = transform.axis, transform.length, -1 if transform.is_inverse else 1
    reads: Packing = "complex"
    writes: Packing = "complex"
    scale = complex(transform.scale, sign * transform.scale)
    if target.dtype.kind == "f":
        reads = "tangled" if is_paired else "hermitian"
        writes = _pairs(target, axis, length) if is_paired else "real"
        length, scale = length // 2 + 1, complex(transform.scale, transform.scale)
    elif source.dtype.kind == "f":
        pairs = _pairs(source, axis, length) if is_aligned else "pairs"
        reads, sign = pairs if is_paired else "real", 1
    return (
        End(0, source, min(source.shape[axis], length), reads, scale=complex(1, sign)),
        End(1, target, target.shape[axis], writes, scale=scale),
    )


def _pairs(layout: OperandLayout, axis: int, length: int) -> Packing:
    others = zip(replaced(layout.shape, axis), replaced(layout.strides, axis), strict=True)
    counts = [min(layout.shape[axis], length), *(stride for n, stride in others if n > 1)]
    is_adjacent = layout.strides[axis] == 1 and all(each % 2 == 0 for each in counts)
    return "adjacent_pairs" if is_adjacent else "pairs"


def _radices(
    limits: Limits, whole: Pass, source: OperandLayout, target: OperandLayout
) -> tuple[int, ...]:
    """The points of each pass. If a prime is too large for one, they make a padded length."""
    dtype, axis, length = whole.dtype, whole.axis, whole.points
    if uses_lanes(limits):
        lines = math.prod(replaced(target.shape, axis))
        fills_lanes = 2 * lines * dtype.itemsize > VECTOR_BYTES
        capacity = (limits.local_bytes + DRIVERS_LOCAL_BYTES) // VECTOR_BYTES  # a CPU keeps none
        among_others = min(capacity, _CPU_PASS_POINTS)
        alone = min(capacity, _CPU_POINTS) if fills_lanes else among_others
    else:
        capacity = tile_capacity(limits, dtype.itemsize)
        among_others = capacity * dtype.itemsize // _LEAST_RUN_BYTES
        is_row = _is_fastest(source, axis) and _is_fastest(target, axis)
        alone = capacity if is_row else among_others
    if smooth_length(length) <= alone:
        return (length,)
    if not can_factor(length, among_others):
        length = smooth_length(length)
    return fewest_factors(length, among_others)


def _is_fastest(layout: OperandLayout, axis: int) -> bool:
    others = zip(layout.shape, layout.strides, strict=True)
    return all(abs(layout.strides[axis]) <= abs(step) for n, step in others if n > 1 and step)


def _passes(job: Pass, radices: tuple[int, ...]) -> list[Pass]:
    """Bluestein's two transforms share a pass, so the second takes the radices in reverse."""
    job = job._replace(padded_length=math.prod(radices))

    def in_order(radices: tuple[int, ...]) -> list[Pass]:
        return [job._replace(points=x, done=math.prod(radices[:i])) for i, x in enumerate(radices)]

    passes = in_order(radices)
    if job.padded_length == job.length:
        return passes
    return [*passes[:-1], passes[-1]._replace(convolves=True), *in_order(radices[::-1])[1:]]
