"""Deciding from trials whether a kernel is at fault, and saying where."""

from __future__ import annotations

from bisect import bisect_left

import numpy as np

from clwrap import types
from clwrap._memory.values import Array, DType
from clwrap._sanitizer.arenas import Operand, Span
from clwrap._sanitizer.poison import Poison
from clwrap._sanitizer.trials import Outcome, Region, Trials
from clwrap.errors import KernelError

# Thue-Morse: no period, so that a result which merely alternates cannot seem to follow it.
_ORDER_OF_REPEATS = [step.bit_count() % 2 for step in range(24)]
_MOST_RUNS_SHOWN = 4


def check_writes(trials: Trials, poison: Poison = Poison.UNUSUAL) -> Outcome:
    """One trial, which raises if the kernel writes where it must not."""
    outcome = trials.run(poison)
    if outcome.damaged:
        faults = (_describe_write(trials, region, poison) for region in outcome.damaged)
        raise KernelError("\n".join(faults))
    return outcome


def check(trials: Trials) -> None:
    """Raises if the kernel writes outside or, as far as can be told, reads there."""
    if not trials.candidate.is_repeatable:
        check_writes(trials)
        return
    first, *others = Poison.SMALL, Poison.OTHER_SMALL, Poison.HIGH, Poison.LOW
    steady = check_writes(trials, first).checksums
    for poison in others:
        checksums = check_writes(trials, poison).checksums
        expected = {x: (steady[x], checksums[x]) for x in steady if steady[x] != checksums[x]}
        for region in _following_the_poison(trials, (first, poison), expected):
            if effect := _describe_effect(trials, region, first, poison):
                cause = _describe_read(trials, region, steady[region], first, poison)
                raise KernelError(f"{cause}. {effect}")
        steady = {region: checksum for region, checksum in steady.items() if region not in expected}


def _following_the_poison(
    trials: Trials, poisons: tuple[Poison, Poison], expected: dict[Region, tuple[bytes, bytes]]
) -> list[Region]:
    """The results that each poison gives again and again, unlike those that vary with the order."""
    regions = list(expected)
    for which in _ORDER_OF_REPEATS:
        if not regions:
            break
        checksums = trials.run(poisons[which]).checksums
        regions = [region for region in regions if checksums[region] == expected[region][which]]
    return regions


def _describe_write(trials: Trials, region: Region, poison: Poison) -> str:
    offsets = trials.changes(region, poison)
    changed = Region(region.arena, Span(int(offsets[0]), int(offsets[-1]) + 1))
    operand = _nearest(changed, prefers_written=True)
    elements = _listed(_indices(region, operand, offsets))
    if operand.is_written or region in trials.zones:
        return f"{operand.label}: wrote outside its {_length(operand)}, to {elements}"
    return f"{operand.label}: wrote to read-only memory, at {elements}"


def _describe_effect(trials: Trials, region: Region, first: Poison, second: Poison) -> str:
    """Empty if only padding differs, which may hold anything that was left on a CPU's stack."""
    results = []
    for poison in (first, second):
        trials.run(poison)
        results.append(trials.read(region))
    offsets = region.span.start + np.flatnonzero(results[0] != results[1])
    for operand in region.arena.operands:
        start, end = region.arena.span_of(operand)
        own = offsets[(offsets >= start) & (offsets < end)]
        is_value = _value_bytes(operand.element)
        own = own[is_value[(own - start) % is_value.size]]
        if operand.is_written and own.size:
            return f"That changes {operand.name!r}, at {_listed(_indices(region, operand, own))}"
    return ""


def _describe_read(
    trials: Trials, result: Region, checksum: bytes, first: Poison, second: Poison
) -> str:
    """Find the zone that matters, and then its nearest byte that does."""

    def matters(zone: Region, nbytes: int) -> bool:
        patch = _near_end(zone, nbytes), second
        return trials.run(first, patch).checksums[result] != checksum

    zone = next((zone for zone in trials.zones if matters(zone, zone.span.nbytes)), None)
    if zone is None:
        return f"{_nearest(result).label}: depends on memory outside the kernel's arguments"
    operand = _nearest(zone)
    size = operand.element.itemsize
    lengths = range(size, zone.span.nbytes, size)
    count = bisect_left(lengths, True, key=lambda nbytes: matters(zone, nbytes)) + 1
    start, end = _near_end(zone, count * size).span
    farthest = np.array([start if _is_before(zone) else end - 1])
    element = _listed(_indices(zone, operand, farthest))
    return f"{operand.label}: read outside its {_length(operand)}, from {element}"


def _near_end(zone: Region, nbytes: int) -> Region:
    """The part of a zone that is next to the contents."""
    start, end = zone.span
    nbytes = min(nbytes, end - start)
    span = Span(end - nbytes, end) if _is_before(zone) else Span(start, start + nbytes)
    return Region(zone.arena, span)


def _is_before(zone: Region) -> bool:
    return zone.span == zone.arena.zones[0]


def _nearest(region: Region, *, prefers_written: bool = False) -> Operand:
    """Of operands that overlap, the one through which the kernel most likely got there."""
    arena = region.arena

    def distance(operand: Operand) -> int:
        start, end = arena.span_of(operand)
        return max(start - region.span.end, region.span.start - end)

    written = [operand for operand in arena.operands if operand.is_written]
    return min(written if prefers_written and written else arena.operands, key=distance)


def _indices(region: Region, operand: Operand, offsets: Array) -> Array:
    """From offsets in a copy to the kernel's own indices."""
    origin = operand.view.layout.offset + region.arena.shift
    indices: Array = (offsets - origin) // operand.element.itemsize
    return indices[np.diff(indices, prepend=indices[0] - 1) > 0]


def _length(operand: Operand) -> str:
    count = operand.view.layout.nbytes // operand.element.itemsize
    return "1 element" if count == 1 else f"{count} elements"


def _listed(indices: Array) -> str:
    """Such as `elements 3, 8 to 11`."""
    if indices.size == 1:
        return f"element {indices[0]}"
    breaks = np.flatnonzero(np.diff(indices) > 1)[:_MOST_RUNS_SHOWN] + 1
    runs = np.split(indices, breaks)[:_MOST_RUNS_SHOWN]
    shown = ", ".join(str(run[0]) if run.size == 1 else f"{run[0]} to {run[-1]}" for run in runs)
    omitted = indices.size - sum(run.size for run in runs)
    return f"elements {shown} and {omitted} more" if omitted else f"elements {shown}"


def _value_bytes(dtype: DType) -> Array:
    """Which bytes of an element are not padding."""
    if dtype.subdtype is not None:
        mask = np.resize(_value_bytes(dtype.base), dtype.itemsize)
        if types._lanes(dtype) == 3:
            mask.reshape(-1, 4, dtype.base.itemsize)[:, 3] = False
        return mask
    mask = np.full(dtype.itemsize, dtype.fields is None)
    for field, offset, *_ in (dtype.fields or {}).values():
        mask[offset : offset + field.itemsize] |= _value_bytes(field)
    return mask
