"""Splitting a length into the radices of passes and of stages."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from clwrap.array._core.integers import ceil_divide, ceil_power_of_two

PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)
"""Those that have a butterfly. A length with any other factor needs Bluestein's algorithm."""


def _without(length: int, factors: Iterable[int]) -> int:
    for factor in factors:
        while length % factor == 0:
            length //= factor
    return length


def is_smooth(length: int) -> bool:
    return _without(length, PRIMES) == 1


@lru_cache(maxsize=4096)
def smooth_length(length: int) -> int:
    """The length itself, or else a quick one with room for Bluestein's convolution."""
    if is_smooth(length):
        return length
    least = 2 * length - 2  # the chirp's two ends are equal, so they may coincide
    return min(odd * ceil_power_of_two(ceil_divide(least, odd)) for odd in (1, 3, 5, 7, 9))


def _divisors(length: int, most: int) -> list[int]:
    divisors = [each for each in range(2, max(most, *PRIMES) + 1) if length % each == 0]
    return [each for each in divisors if each in PRIMES or smooth_length(each) <= most]


def can_factor(length: int, most: int) -> bool:
    return _without(length, _divisors(length, most)) == 1


@lru_cache(maxsize=4096)
def fewest_factors(length: int, most: int) -> tuple[int, ...]:
    """As even as they can be, and largest first.

    Each is one of the `PRIMES`, or has a `smooth_length` of at most `most`.
    """
    if length in PRIMES or smooth_length(length) <= most:
        return (length,)
    choices = [(each, *fewest_factors(length // each, most)) for each in _divisors(length, most)]
    best = min(choices, key=lambda factors: (len(factors), sum(map(smooth_length, factors))))
    return tuple(sorted(best, reverse=True))
