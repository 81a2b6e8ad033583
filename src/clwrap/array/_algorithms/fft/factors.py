"""Splitting a length into the radices of passes and of stages."""

from __future__ import annotations

from functools import lru_cache

from clwrap.array._core.integers import ceil_divide, ceil_power_of_two

PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)
"""Those that have a butterfly. A length with any other factor needs Bluestein's algorithm."""


def is_smooth(length: int) -> bool:
    for prime in PRIMES:
        while length % prime == 0:
            length //= prime
    return length == 1


@lru_cache(maxsize=4096)
def fewest_factors(length: int, most: int) -> tuple[int, ...]:
    """Of a smooth length, as even as they can be and largest first. Only a prime exceeds `most`."""
    if length <= most or length in PRIMES:
        return (length,)
    divisors = [each for each in {*range(2, most + 1), *PRIMES} if length % each == 0]
    choices = [(each, *fewest_factors(length // each, most)) for each in divisors]
    best = min(choices, key=lambda factors: (len(factors), sum(factors)))
    return tuple(sorted(best, reverse=True))


def convolution_length(length: int) -> int:
    """A quick length with room for Bluestein's convolution. The chirp's two ends may coincide."""
    least = 2 * length - 2
    return min(odd * ceil_power_of_two(ceil_divide(least, odd)) for odd in (1, 3, 5, 7, 9))
