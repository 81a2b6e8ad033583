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
from clwrap.array._functions.random.generator import Generator, generator_of
from clwrap.array._functions.random.parameters import bounds
from clwrap.array._functions.random.sequence import BlockSequence

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from clwrap.array._functions.random.sequence import Seed

    Real = Array | ArrayLike
    Size = ShapeLike | None
    Type = DTypeLike | None


class RandomState:
    """NumPy's older interface to random numbers. Each call draws on the current default device.

    A seed gives the numbers of `default_rng`, not NumPy's, and the methods always return arrays.
    The module's own functions, such as `xp.random.rand`, are the methods of one shared instance.

    Examples:
        >>> print(xp.random.RandomState(7).randint(10, size=4))
        [7 7 0 2]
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
        """Start the sequence again from a seed, as `default_rng` takes one. None takes a fresh one.

        The numbers are those of `default_rng`, not NumPy's. This waits only for a seed that is on
        the device.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.randint(10, size=4))
            [7 7 0 2]
        """
        self._sequence = BlockSequence(seed)

    def rand(self, *lengths: int, dtype: Type = None) -> Array:
        """Evenly distributed floats from 0 up to 1, without it, with an argument for each axis.

        `dtype` is float32 or float64, by default the device's widest. Does not wait.

        Examples:
            >>> xp.random.rand(2, 3, dtype=xp.float32).shape
            (2, 3)
        """
        return self._generator().random(lengths, dtype)

    def randn(self, *lengths: int, dtype: Type = None) -> Array:
        """Normally distributed floats, with mean 0 and deviation 1, and an argument for each axis.

        `dtype` is float32 or float64, by default the device's widest. Does not wait.

        Examples:
            >>> xp.random.randn(2, 3, dtype=xp.float32).shape
            (2, 3)
        """
        return self._generator().standard_normal(lengths, dtype)

    def random(self, size: Size = None, dtype: Type = None) -> Array:
        """Evenly distributed floats from 0 up to 1, without it.

        `size` is the result's shape, by default no axes. `dtype` is float32 or float64, by default
        the device's widest. Does not wait.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.random(3, xp.float32).round(2))
            [0.95 0.75 0.11]
        """
        return self._generator().random(size, dtype)

    def random_sample(self, size: Size = None, dtype: Type = None) -> Array:
        """Evenly distributed floats from 0 up to 1, without it. It is another name for `random`.

        `size` is the result's shape, by default no axes. `dtype` is float32 or float64, by default
        the device's widest. Does not wait.

        Examples:
            >>> xp.random.random_sample((2, 3), xp.float32).shape
            (2, 3)
        """
        return self._generator().random(size, dtype)

    def standard_normal(self, size: Size = None, dtype: Type = None) -> Array:
        """Normally distributed floats, with mean 0 and standard deviation 1.

        `size` is the result's shape, by default no axes. `dtype` is float32 or float64, by default
        the device's widest. Does not wait.

        Examples:
            >>> xp.random.standard_normal((2, 3), xp.float32).shape
            (2, 3)
        """
        return self._generator().standard_normal(size, dtype)

    def randint(
        self, low: Real, high: Real | None = None, size: Size = None, dtype: DTypeLike = int
    ) -> Array:
        """Integers from `low` up to `high`, without it. A single bound is `high`.

        A bound that is a float is rounded towards 0. `size` is the result's shape, by default that
        of the parameters, which broadcast. This waits only to check a bound that is on the device.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.randint(1, 7, size=4))
            [5 5 1 2]
        """
        if size is not None and not math.prod(as_shape(size)):
            low, high = 0, 1  # no bounds are wrong for no numbers
        return self._generator().integers(_whole(low), _whole(high), size, dtype)

    def uniform(
        self, low: Real = 0.0, high: Real = 1.0, size: Size = None, dtype: Type = None
    ) -> Array:
        """Evenly distributed floats between `low` and `high`, which can come in either order.

        `size` is the result's shape, by default that of the parameters, which broadcast. `dtype` is
        float32 or float64, by default the device's widest. This waits only to check a parameter
        that is on the device.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.uniform(10, 20, 3, xp.float32).round(2))
            [19.55 17.5  11.14]
        """
        generator = self._generator()
        shape, ends = bounds(generator._stream, size, low, high)
        # One may not fit the other's integers. NumPy's functions leave each where it is.
        first, second = (each * 1.0 for each in ends)
        start, end = np.minimum(first, second), np.maximum(first, second)
        return generator.uniform(start, end, shape, dtype=dtype)

    def normal(
        self, loc: Real = 0.0, scale: Real = 1.0, size: Size = None, dtype: Type = None
    ) -> Array:
        """Normally distributed floats, with mean `loc` and standard deviation `scale`.

        `size` is the result's shape, by default that of the parameters, which broadcast. `dtype` is
        float32 or float64, by default the device's widest. This waits only to check a `scale` that
        is on the device.

        Examples:
            >>> xp.random.seed(1)
            >>> print(xp.random.normal([0, 100], 2, dtype=xp.float32).round(2))
            [ 0.76 99.41]
        """
        return self._generator().normal(loc, scale, size, dtype=dtype)

    def exponential(self, scale: Real = 1.0, size: Size = None, dtype: Type = None) -> Array:
        """Exponentially distributed floats, with mean `scale`.

        `size` is the result's shape, by default that of `scale`. `dtype` is float32 or float64, by
        default the device's widest. This waits only to check a parameter that is on the device.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.exponential(10, 3, xp.float32).round(2))
            [13.87 15.86  0.08]
        """
        return self._generator().exponential(scale, size, dtype=dtype)

    def gamma(self, shape: Real, scale: Real = 1.0, size: Size = None, dtype: Type = None) -> Array:
        """Floats from the gamma distribution, whose mean is `shape * scale`.

        `size` is the result's shape, by default that of the parameters, which broadcast. `dtype` is
        float32 or float64, by default the device's widest. This waits only to check a parameter
        that is on the device.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.gamma(2, 10, 3, xp.float32).round(2))
            [21.5   4.07 14.27]
        """
        return self._generator().gamma(shape, scale, size, dtype=dtype)

    def poisson(self, lam: Real = 1.0, size: Size = None) -> Array:
        """Counts, as int64, of independent events of which `lam` are expected.

        `size` is the result's shape, by default that of `lam`. This waits only to check a parameter
        that is on the device.

        Examples:
            >>> xp.random.poisson([1, 100], size=(3, 2)).shape
            (3, 2)
        """
        return self._generator().poisson(lam, size)

    def binomial(self, n: Real, p: Real, size: Size = None) -> Array:
        """Counts, as int64, of the successes in `n` trials that each have probability `p`.

        `size` is the result's shape, by default that of the parameters, which broadcast. This waits
        only to check a parameter that is on the device.

        Examples:
            >>> print(xp.random.binomial(10, [0.0, 1.0]))
            [ 0 10]
        """
        return self._generator().binomial(n, p, size)

    def choice(
        self, a: Real, size: Size = None, replace: bool = True, p: Real | None = None
    ) -> Array:
        """A random sample of the elements of a vector. An integer stands for `arange(a)`.

        `size` is the sample's shape, `replace` lets an element come again, and `p` has each one's
        probability. This waits if it has `p`, to check that, and can wait without `replace`.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.choice([10, 20, 30], size=4))
            [30 30 10 10]
        """
        generator = self._generator()
        items = a if isinstance(a, int | np.integer) else asarray(a, device=generator.device)
        if isinstance(items, Array) and items.ndim > 1:
            raise ValueError(f"a must have one axis, got shape {items.shape}. Use Generator.choice")
        return generator.choice(items, size, replace, p)

    def shuffle(self, x: Array | MutableSequence[Any]) -> None:
        """Put an array or a list in a random order along its first axis, in place.

        This waits only for a list.

        Examples:
            >>> x = xp.asarray([10, 20, 30, 40])
            >>> xp.random.seed(7)
            >>> xp.random.shuffle(x)
            >>> print(x)
            [30 40 10 20]
        """
        self._generator().shuffle(x)

    def permutation(self, x: Real) -> Array:
        """A copy of x in a random order along its first axis. An integer stands for `arange(x)`.

        This waits only if that integer is on the device.

        Examples:
            >>> xp.random.seed(7)
            >>> print(xp.random.permutation(4))
            [2 3 0 1]
        """
        return self._generator().permutation(x)


def _whole(bound: Any) -> Any:
    return int(bound) if isinstance(bound, float | np.floating) else bound
