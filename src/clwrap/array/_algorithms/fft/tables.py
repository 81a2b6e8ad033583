"""Roots of unity and chirps. The host computes them in doubles, and rounds them once."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clwrap.array._algorithms.fft.factors import smooth_length
from clwrap.array._core.dtypes import DType

_QUARTER_TURNS = np.array([1, -1j, -1, 1j])


def roots(powers: ArrayLike, order: int) -> NDArray[Any]:
    """`exp(-2j * pi * powers / order)`. Quarter turns are exact, and leave only a small angle."""
    fourfold = 4 * np.asarray(powers, np.int64)
    quarters = (fourfold + order // 2) // order
    angles = (fourfold - quarters * order) * (-np.pi / 2 / order)
    return np.asarray(np.exp(1j * angles) * _QUARTER_TURNS[quarters % 4])


def stage_twiddles(dtype: DType, *stages: tuple[int, int]) -> NDArray[Any]:
    """For each radix and span, a row of `span` factors for every input but the first."""
    rows = [
        roots(q * np.arange(span), radix * span) for radix, span in stages for q in range(1, radix)
    ]
    return np.concatenate(rows).astype(dtype)


def half_turn(dtype: DType, length: int) -> NDArray[Any]:
    """The roots of twice the length, from 1 to -1."""
    return roots(np.arange(length + 1), 2 * length).astype(dtype)


def fine_bits(order: int) -> int:
    return max(order.bit_length() // 2 - 1, 0)


def split_roots(dtype: DType, order: int) -> NDArray[Any]:
    """Two short tables in place of all the roots: for a power's `fine_bits`, and for the others.

    The fine roots are near 1. Their differences from it lose far less in the rounding.
    """
    step = 1 << fine_bits(order)
    fine, coarse = roots(np.arange(step), order) - 1, roots(np.arange(0, order, step), order)
    return np.concatenate([fine, coarse]).astype(dtype)


def _chirp(length: int) -> NDArray[Any]:
    return roots(np.arange(length, dtype=np.int64) ** 2 % (2 * length), 2 * length)


def chirp(dtype: DType, length: int) -> NDArray[Any]:
    """What Bluestein's algorithm multiplies its input and its output by, and then a zero."""
    return np.append(_chirp(length), 0).astype(dtype)


def chirp_spectrum(dtype: DType, length: int) -> NDArray[Any]:
    """Half the transform of the filter that it convolves with. The other half mirrors that."""
    padded = smooth_length(length)
    taps = np.zeros(padded, complex)
    taps[:length] = _chirp(length).conj()
    taps[:-length:-1] = taps[1:length]
    return np.fft.fft(taps, norm="forward")[: padded // 2 + 1].astype(dtype)
