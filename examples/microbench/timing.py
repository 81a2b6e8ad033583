"""Warming a device up, scaling work to a target time, and sampling it."""

import time
from collections.abc import Callable
from dataclasses import dataclass

Trial = Callable[[int], float]
"""Does this many iterations of some work, and returns the nanoseconds that they took."""

LONGEST_TARGET_MS = 200  # display watchdogs reset a GPU after about two seconds
_MOST_ITERATIONS = 1 << 31  # kernels count in 32 bits
_MOST_GROWTH = 8  # a timer's reading of a very short launch cannot be trusted further


@dataclass
class Stopwatch:
    target_ms: float
    samples: int
    warm_up_ms: float
    _idle_since: float = float("-inf")

    def assume_cold(self) -> None:
        """Give the next measurement a full warm-up."""
        self._idle_since = float("-inf")

    def sample(
        self, trial: Trial, *, most: int = _MOST_ITERATIONS, priming: int = 0
    ) -> list[float]:
        """Time a trial several times. Returns each sample's nanoseconds per iteration.

        Args:
            trial: The work.
            most: The most iterations that one trial can take.
            priming: How many iterations it takes to fill the caches.
        """
        # Clocks fall while the host prepares data, so warm up for as long as that took.
        warm_up = min(self.warm_up_ms / 1000, time.monotonic() - self._idle_since)
        trial(1)  # drivers compile and allocate on first use
        started = time.monotonic()
        iterations, done, steady = 1, 0, 0
        while True:
            fitting = self._fit(iterations, trial(iterations), most)
            done += iterations
            steady = steady + 1 if fitting <= iterations * 3 // 2 else 0
            is_scaled = steady >= 2  # one long trial may only have been disturbed
            iterations = fitting
            elapsed = time.monotonic() - started
            # A working set that takes longer than this to visit is beyond any cache.
            is_primed = done >= priming or elapsed >= self.warm_up_ms / 1000
            if is_scaled and is_primed and elapsed >= warm_up:
                break
        samples = [trial(iterations) / iterations for _ in range(self.samples)]
        self._idle_since = time.monotonic()
        return samples

    def _fit(self, iterations: int, nanoseconds: float, most: int) -> int:
        growth = min(self.target_ms * 1e6 / max(nanoseconds, 1), _MOST_GROWTH)
        return max(1, min(int(iterations * growth), most))
