"""A generator's state. Each block of 128 bits depends on the seed and on its own number alone."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.array._codegen.operands import KernelOperand, Positions, Uniform
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import UINT64
from clwrap.array._core.layout import Shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.pending import launch_map

if TYPE_CHECKING:
    Seed = int | Sequence[int] | np.random.SeedSequence | None

_FORMAT = 1
_MOST_CHILDREN = 1 << 24


class BlockSequence:
    """A seed, and how much of it has been used. It belongs to no device, and threads share it."""

    def __init__(self, seed: Seed, next_block: int = 0, children: int = 0) -> None:
        seed = _on_host(seed)
        if not (isinstance(seed, int | np.integer) and 0 <= int(seed) < 2**64):
            if not isinstance(seed, np.random.SeedSequence):
                seed = np.random.SeedSequence(seed)
            seed = int(seed.generate_state(1, np.uint64)[0])
        self._seed, self._key = int(seed), Uniform(UINT64, seed)
        self._next_block, self._children, self._lock = next_block, children, RLock()

    def draw(
        self, stream: Stream, operation: Operation, shape: Shape, *inputs: KernelOperand
    ) -> Array:
        """Use one block for each element."""
        result = new_array(stream.result_layout(operation.variables[-1].type, shape))
        with unless_finalizing(self._lock):
            first = self._next_block
            self._next_block += result.size
        blocks = Positions(shape, start=first)
        launch_map(stream, operation, shape, [blocks, self._key, *inputs, result])
        return result

    def spawn(self, count: int) -> list[np.random.SeedSequence]:
        """The seeds of the next children."""
        if not 0 <= (count := operator.index(count)) <= _MOST_CHILDREN:
            error = ValueError if count < 0 else OverflowError
            raise error(f"n_children must be from 0 to {_MOST_CHILDREN}, got {count}")
        with unless_finalizing(self._lock):
            first = self._children
            self._children += count
        return [np.random.SeedSequence(self._seed, spawn_key=(first + i,)) for i in range(count)]

    def stored(self) -> dict[str, int]:
        """What a pickle holds."""
        with unless_finalizing(self._lock):
            used = {"next_block": self._next_block, "children": self._children}
        return {"version": _FORMAT, "seed": self._seed, **used}

    @classmethod
    def loaded(cls, stored: dict[str, int]) -> BlockSequence:
        if stored["version"] != _FORMAT:
            raise ValueError(
                f"the generator was pickled in format {stored['version']}, and this clwrap reads "
                f"only format {_FORMAT}. Upgrade clwrap"
            )
        return cls(stored["seed"], stored["next_block"], stored["children"])


def _on_host(seed: Any) -> Any:
    """A seed, with Python's integers in place of its arrays."""
    if isinstance(seed, list | tuple):
        return [_on_host(each) for each in seed]
    return seed.tolist() if isinstance(seed, Array | np.ndarray) else seed
