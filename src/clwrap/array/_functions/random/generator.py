"""The generator: its state, and its methods that shuffle and choose."""

from __future__ import annotations

import math
import operator
from collections.abc import MutableSequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap._queue.queue import CommandQueue
from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.array import Array, ShapeLike, expect_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import INT64, UINT64, is_number
from clwrap.array._core.lacking import lacking
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import axis_index
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import assign, check_writable
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._dispatch.selection import Selection
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.random import choice, kernels
from clwrap.array._functions.random.distributions import Distributions
from clwrap.array._functions.random.parameters import (
    parameter,
    uploaded,
)
from clwrap.array._functions.random.sequence import BlockSequence
from clwrap.array._functions.sorting import argsort

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from clwrap.array._functions.random.sequence import Seed


class Generator(Distributions):
    """A sequence of random numbers on one queue. Make one with `default_rng`.

    The methods have NumPy's signatures and distributions, but not its numbers. They always return
    arrays, and all that give floats take `dtype`. A seed and a dtype give the same numbers on every
    device, up to the rounding of functions such as `log`. A pickle goes on with the same sequence,
    on the default device.

    Examples:
        >>> rng = xp.random.default_rng(7)
        >>> print(rng.integers(10, size=4), rng.integers(10, size=4))
        [7 7 0 2] [9 3 4 4]
    """

    def __init__(self, seed: Seed = None, device: DeviceLike | None = None) -> None:
        self._sequence, self._stream = BlockSequence(seed), stream_for(device)

    @property
    def device(self) -> CommandQueue:
        """The queue of the arrays that it makes."""
        return self._stream.queue

    def __repr__(self) -> str:
        return f"<Generator on {self.device!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (0,), self._sequence.stored()

    def __setstate__(self, stored: dict[str, int]) -> None:
        self._sequence = BlockSequence.loaded(stored)

    def __copy__(self) -> Generator:
        return generator_of(self._sequence, self._stream)  # they take turns, as NumPy's do

    def __deepcopy__(self, memo: object) -> Generator:
        return generator_of(BlockSequence.loaded(self._sequence.stored()), self._stream)

    if not TYPE_CHECKING:  # which would then accept any name

        def __getattr__(self, name: str) -> object:
            raise lacking("clwrap.array.random.Generator", name, np.random.Generator)

    def spawn(self, n_children: int) -> list[Generator]:
        """A list of new generators on this queue, independent of this one and its other children.

        This one's own numbers do not change. Does not wait.

        Examples:
            >>> first, second = xp.random.default_rng(7).spawn(2)
            >>> print(first.integers(10, size=4), second.integers(10, size=4))
            [6 3 3 7] [2 8 1 4]
        """
        return [Generator(seed, self.device) for seed in self._sequence.spawn(n_children)]

    def permutation(self, x: Array | ArrayLike, axis: int = 0) -> Array:
        """A copy of x in a random order along an axis. An integer stands for `arange(x)`.

        This waits only if that integer is on the device.

        Examples:
            >>> print(xp.random.default_rng(7).permutation(4))
            [2 3 0 1]
        """
        count: Any = x
        if isinstance(x, int) or getattr(x, "shape", None) == ():
            return argsort(self.integers(2**64, size=operator.index(count), dtype=UINT64))
        array = asarray(x, device=self.device)
        axis = axis_index(axis, array.ndim)
        return Selection(array, axis, self.permutation(array.shape[axis]), axis).get()

    def shuffle(self, x: Array | MutableSequence[Any], axis: int = 0) -> None:
        """Put an array or a list in a random order along an axis, in place.

        This waits only for a list.

        Examples:
            >>> x = xp.asarray([10, 20, 30, 40])
            >>> xp.random.default_rng(7).shuffle(x)
            >>> print(x)
            [30 40 10 20]
        """
        if isinstance(x, MutableSequence):
            if axis != 0:
                raise NotImplementedError(f"a list is shuffled along axis 0 only, got {axis}")
            items = list(x)
            for position, source in enumerate(self.permutation(len(x)).tolist()):
                x[position] = items[source]
            return
        if not expect_array(x, "shuffle").ndim:
            raise TypeError("an array without axes cannot be shuffled")
        check_writable(x)
        assign(x, generator_of(self._sequence, x._layout.stream).permutation(x, axis))

    def choice(
        self,
        a: Array | ArrayLike,
        size: ShapeLike | None = None,
        replace: bool = True,
        p: Array | ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A random sample of the elements of an array, or of its slices along an axis.

        This waits if it has `p`, to check that, and can wait without `replace`.

        Args:
            a: What to choose from. An integer stands for `arange(a)`.
            size: The sample's shape. By default it is one item.
            replace: Let an item come more than once.
            p: Each item's probability. They must add up to 1. By default they are equal.
            axis: The axis to choose along.
            shuffle: If false, any order is allowed. The random one costs nothing here, so it stays.

        Examples:
            >>> print(xp.random.default_rng(7).choice([10, 20, 30], size=4))
            [30 30 10 10]
        """
        items = a if is_number(a) else asarray(a, device=self.device)
        shape = () if size is None else as_shape(size)
        if isinstance(items, Array) and items.ndim:
            axis = axis_index(axis, items.ndim)
            indices = self._indices(items.shape[axis], shape, replace, p)
            return Selection(items, axis, indices, axis).get()
        population = items.item() if isinstance(items, Array | np.generic) else items
        if not isinstance(population, int):
            raise ValueError(f"a must be an integer or have an axis, got {population!r}")
        return self._indices(population, shape, replace, p)

    def _indices(self, population: int, shape: Shape, replace: bool, p: Any) -> Array:
        count = math.prod(shape)
        if count and population < (1 if replace else count):
            how = "" if replace else " without replacement"
            raise ValueError(f"a population of {population} is too small for {count} samples{how}")
        if p is not None:
            p = asarray(uploaded(self._stream, parameter(self._stream, p)), device=self.device)
            choice.check_probabilities(p, population)
        if not count or (p is None and (replace or count == 1)):
            return self.integers(max(population, 1), size=shape)
        if replace:
            return choice.weighted(p, lambda end: self._below(end, shape))
        if p is not None:
            found = choice.weighted_and_distinct(p, count, self.standard_exponential(population))
        elif population < choice.LEAST_SPARSE_RATIO * count:
            found = self.permutation(population)[:count].copy()
        else:
            found = choice.first_distinct(count, lambda n: self.integers(population, size=n))
        return reshaped(found, shape) if shape else found[0]

    def _below(self, end: Array, shape: Shape) -> Array:
        """As `integers`, without waiting to check the bound."""
        low, is_open = Uniform(UINT64, 0), Uniform(UINT64, 1)
        return self._draw(kernels.drawing_integers(INT64), shape, low, end, is_open)


def generator_of(sequence: BlockSequence, stream: Stream) -> Generator:
    """A generator that takes its blocks from a sequence that others may use too."""
    generator = Generator.__new__(Generator)
    generator._sequence, generator._stream = sequence, stream
    return generator


def default_rng(seed: Seed | Generator = None, device: DeviceLike | None = None) -> Generator:
    """A `Generator` of random numbers on a queue, by default that of the default device.

    `seed` is an integer that is not negative, a sequence of them, or a NumPy `SeedSequence`. None
    takes a fresh one from the system, and a generator is returned as it is. A seed gives the same
    bits on every device, but not NumPy's. This waits only for a seed that is on the device.

    Examples:
        >>> rng = xp.random.default_rng(7)
        >>> print(rng.integers(1, 7, size=4))
        [5 5 1 2]
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device)
    if device is not None and stream_for(device) is not seed._stream:
        raise ValueError(f"{seed!r} cannot move to another queue: pass a seed with device=")
    return seed
