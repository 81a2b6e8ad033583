"""Comparing one choice's results with the reference's."""

from __future__ import annotations

import math

import numpy as np

from clwrap._memory.values import Array

Results = dict[str, Array]
"""The contents of each piece of memory after a call, by its name."""

_CHUNK = 1 << 20  # elements, so that the temporaries stay small
_SAMPLE = 1 << 16


def difference(results: Results, reference: Results, tolerance: float | None) -> str | None:
    """The first difference that is beyond the tolerance, in words. None if there is none."""
    if results.keys() != reference.keys():
        return f"it gives {sorted(results)}, not {sorted(reference)}"
    for name, expected in reference.items():
        found = results[name]
        if (found.shape, found.dtype) != (expected.shape, expected.dtype):
            ours, theirs = (f"{each.shape} of {each.dtype}" for each in (found, expected))
            return f"{name} is {ours}, not {theirs}"
        if described := _difference(name, found, expected, tolerance):
            return described
    return None


def _difference(name: str, found: Array, expected: Array, tolerance: float | None) -> str | None:
    if expected.dtype.names is not None:  # field by field, which leaves out the padding
        by_field = (
            _difference(f"{name}[{field!r}]", found[field], expected[field], tolerance)
            for field in expected.dtype.names
        )
        return next(filter(None, by_field), None)
    position = _first_beyond(found.ravel(), expected.ravel(), _tolerance_for(expected, tolerance))
    if position is None:
        return None
    index = np.unravel_index(position, expected.shape)
    place = f"{name}[{', '.join(map(str, index))}]" if index else name
    return f"{place} is {found[index]!s}, not {expected[index]!s}"


def _tolerance_for(values: Array, given: float | None) -> float:
    kind = values.dtype.kind
    if given is not None and kind in "iufc":
        return given
    return math.sqrt(np.finfo(values.dtype).eps) if kind in "fc" else 0


def _first_beyond(found: Array, expected: Array, tolerance: float) -> int | None:
    typical = _typical_magnitude(expected) if tolerance else 0
    for start in range(0, expected.size, _CHUNK):
        ours, theirs = found[start : start + _CHUNK], expected[start : start + _CHUNK]
        unequal = np.flatnonzero(ours != theirs)
        ours, theirs = ours[unequal], theirs[unequal]
        agree = (ours != ours) & (theirs != theirs)  # both are NaN
        if tolerance:
            ours, theirs = _widened(ours), _widened(theirs)
            with np.errstate(all="ignore"):
                is_close = abs(ours - theirs) <= tolerance * (abs(theirs) + typical)
            agree |= is_close & np.isfinite(theirs)
        if not agree.all():
            return start + int(unequal[np.argmin(agree)])
    return None


def _typical_magnitude(values: Array) -> float:
    """The scale of the rounding errors in an element whose terms have cancelled.

    The median serves, since a few huge values such as FLT_MAX must not excuse every error.
    """
    step = values.size // _SAMPLE + 1
    with np.errstate(all="ignore"):
        magnitudes = abs(_widened(values[:: step | 1]))  # an odd step visits all channels
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    return float(np.median(magnitudes)) if magnitudes.size else 0


def _widened(values: Array) -> Array:
    with np.errstate(invalid="ignore"):  # memory that was never written can hold signalling NaNs
        return values.astype(np.result_type(values, np.float64))
