"""NumPy's older interface, `RandomState`, over the generator."""

from __future__ import annotations

import math
from collections.abc import MutableSequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._core.array import Array, ShapeLike
from clwrap.array._core.devices import stream_for
from clwrap.array._core.lacking import lacking
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.elementwise import maximum, minimum
from clwrap.array._functions.random.generator import Generator, generator_of
from clwrap.array._functions.random.sequence import BlockSequence

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from clwrap.array._functions.random.sequence import Seed

    Real = Array | ArrayLike
    Size = ShapeLike | None
    Type = DTypeLike | None


class RandomState:
    """NumPy's older interface. Each call draws on the default device of that moment.

    A seed gives the numbers of `default_rng`, not NumPy's. The module's own functions are the
    methods of one shared instance.
    """

    def __init__(self, seed: Seed = None) -> None:
        self.seed(seed)

    def __reduce__(self) -> tuple[Any, ...]:
        return RandomState, (0,), self._sequence.stored()

    def __setstate__(self, stored: dict[str, int]) -> None:
        self._sequence = BlockSequence.loaded(stored)

    if not TYPE_CHECKING:  # which would then accept any name

        def __getattr__(self, name: str) -> object:
            raise lacking("clwrap.array.random.RandomState", name, np.random.RandomState)

    def _generator(self) -> Generator:
        return generator_of(self._sequence, stream_for(None))

    def seed(self, seed: Seed = None) -> None:
        """Start again from a seed. None takes a fresh one."""
        self._sequence = BlockSequence(seed)

    def rand(self, *lengths: int, dtype: Type = None) -> Array:
        """As `random`, with an argument for each axis."""
        return self._generator().random(lengths, dtype)

    def randn(self, *lengths: int, dtype: Type = None) -> Array:
        """As `standard_normal`, with an argument for each axis."""
        return self._generator().standard_normal(lengths, dtype)

    def random(self, size: Size = None, dtype: Type = None) -> Array:
        """As `Generator.random`."""
        return self._generator().random(size, dtype)

    def random_sample(self, size: Size = None, dtype: Type = None) -> Array:
        """As `Generator.random`."""
        return self._generator().random(size, dtype)

    def standard_normal(self, size: Size = None, dtype: Type = None) -> Array:
        """As `Generator.standard_normal`."""
        return self._generator().standard_normal(size, dtype)

    def randint(
        self, low: Real, high: Real | None = None, size: Size = None, dtype: DTypeLike = int
    ) -> Array:
        """As `Generator.integers`. A bound that is a float is rounded towards 0."""
        if size is not None and not math.prod(as_shape(size)):
            low, high = 0, 1  # no bounds are wrong for no numbers
        return self._generator().integers(_whole(low), _whole(high), size, dtype)

    def uniform(
        self, low: Real = 0.0, high: Real = 1.0, size: Size = None, dtype: Type = None
    ) -> Array:
        """As `Generator.uniform`, but the ends can come in either order."""
        generator = self._generator()
        shape, ends = generator._uploaded(size, low, high)
        if any(isinstance(each, Array) for each in ends):
            ends = [each * 1.0 for each in ends]  # one may not fit the other's integers
            ends = [minimum(*ends), maximum(*ends)]
        elif ends[0] > ends[1]:
            ends.reverse()
        return generator.uniform(ends[0], ends[1], shape, dtype=dtype)

    def normal(
        self, loc: Real = 0.0, scale: Real = 1.0, size: Size = None, dtype: Type = None
    ) -> Array:
        """As `Generator.normal`."""
        return self._generator().normal(loc, scale, size, dtype=dtype)

    def exponential(self, scale: Real = 1.0, size: Size = None, dtype: Type = None) -> Array:
        """As `Generator.exponential`."""
        return self._generator().exponential(scale, size, dtype=dtype)

    def gamma(self, shape: Real, scale: Real = 1.0, size: Size = None, dtype: Type = None) -> Array:
        """As `Generator.gamma`."""
        return self._generator().gamma(shape, scale, size, dtype=dtype)

    def poisson(self, lam: Real = 1.0, size: Size = None) -> Array:
        """As `Generator.poisson`."""
        return self._generator().poisson(lam, size)

    def binomial(self, n: Real, p: Real, size: Size = None) -> Array:
        """As `Generator.binomial`."""
        return self._generator().binomial(n, p, size)

    def choice(
        self, a: Real, size: Size = None, replace: bool = True, p: Real | None = None
    ) -> Array:
        """As `Generator.choice`, of a vector or an integer."""
        generator = self._generator()
        items = a if isinstance(a, int | np.integer) else asarray(a, device=generator.device)
        if isinstance(items, Array) and items.ndim > 1:
            raise ValueError(f"a must have one axis, got shape {items.shape}. Use Generator.choice")
        return generator.choice(items, size, replace, p)

    def shuffle(self, x: Array | MutableSequence[Any]) -> None:
        """As `Generator.shuffle`, along the first axis."""
        self._generator().shuffle(x)

    def permutation(self, x: Real) -> Array:
        """As `Generator.permutation`, along the first axis."""
        return self._generator().permutation(x)


def _whole(bound: Any) -> Any:
    return int(bound) if isinstance(bound, float | np.floating) else bound
