"""Dask's two kinds of generator, each of which makes one of clwrap's for every chunk."""

from __future__ import annotations

from typing import Any

import numpy as np

import clwrap.array as xp


class BitGenerator:
    """A seed sequence and a device. Dask passes a bit generator's `_seed_seq` to its tasks."""

    def __init__(self, seed: Any = None, like: xp.Array | None = None) -> None:
        if isinstance(seed, BitGenerator):
            seed, like = seed.sequence, seed.like
        is_sequence = isinstance(seed, np.random.SeedSequence)
        self.sequence: np.random.SeedSequence = (
            seed if is_sequence else np.random.SeedSequence(seed)
        )
        # Unlike a queue, an array pickles, and in a worker it is on that worker's device.
        self.like: xp.Array = xp.empty(0, xp.bool) if like is None else like

    @property
    def _seed_seq(self) -> BitGenerator:
        return self

    def spawn(self, count: int) -> list[BitGenerator]:
        return [BitGenerator(each, self.like) for each in self.sequence.spawn(count)]

    def __dask_tokenize__(self) -> object:
        return self.sequence.generate_state(4).tolist(), id(self.like.device)


class RandomState(xp.random.RandomState):
    """The same class, under a module name that leads Dask here."""


class _Generator(xp.random.Generator):
    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Dask permutes by shuffling indices on the host."""
        np.random.default_rng(int(self.integers(2**63))).shuffle(x, axis)


def default_rng(seed: Any = None) -> xp.random.Generator:
    bits = BitGenerator(seed)
    return _Generator(bits.sequence, bits.like.device)
