"""The pointer chase behind the latency and TLB tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import clwrap as cl

from .base import Bench, OptionError, check

WORD = 4


@dataclass(frozen=True)
class Chain:
    """Words in device memory, each with the index of the next, in one random cycle."""

    order: NDArray[np.uint32]
    buffer: cl.Buffer

    @classmethod
    def through(cls, context: cl.Context, offsets: NDArray[np.int64], size: int) -> "Chain":
        """Link the words at these byte offsets, in a buffer of `size` bytes."""
        order = (offsets // WORD).astype(np.uint32)
        np.random.default_rng(size).shuffle(order)
        words = np.zeros(size // WORD, np.uint32)
        words[order] = np.roll(order, -1)
        return cls(order, cl.Buffer.from_array(context, words))


def check_stride(stride: int) -> None:
    if stride % WORD:
        raise OptionError(f"--stride must be a multiple of {WORD} bytes, got {stride}")


def chase(
    bench: Bench, kernel: cl.Kernel, chain: Chain, *memory: object, walkers: int = 1
) -> list[float]:
    """Samples of the nanoseconds per load. `memory` is what the kernel reads the chain through.

    A launch goes on from where the last one stopped. From a fixed start, it would walk only the
    part of a long chain that the last one left in the cache.
    """
    length = len(chain.order)
    positions = np.arange(walkers) * length // walkers
    cursors = cl.Buffer.from_array(bench.context, chain.order[positions])

    def trial(loads: int) -> float:
        nonlocal positions
        # After whole laps, a kernel that did nothing would pass the check.
        steps = loads if loads % length else loads + 1
        event = kernel(bench.queue, walkers, *memory, cursors, steps, local_size=walkers)
        positions = (positions + steps) % length
        check("final index", cursors.read(bench.queue), chain.order[positions])
        return event.profile.duration * loads / steps

    return bench.stopwatch.sample(trial, priming=length)
