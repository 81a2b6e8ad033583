"""The generator, with NumPy's methods."""

from __future__ import annotations

import math
import operator
from collections.abc import MutableSequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap._queue.queue import CommandQueue
from clwrap.array._codegen.operands import KernelOperand, Uniform
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, ShapeLike, array_at, expect_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import FLOAT32, FLOAT64, INT64, UINT64, DType, is_number
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.lacking import lacking
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import axis_index
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import assign, check_writable, deliver
from clwrap.array._dispatch.function import Function, typed
from clwrap.array._dispatch.reshaping import reshaped
from clwrap.array._dispatch.selection import Selection
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.random import choice, kernels
from clwrap.array._functions.random.parameters import (
    double_bits,
    operand,
    parameter,
    parameters,
    refuse_negative,
    require,
    uploaded,
)
from clwrap.array._functions.random.sequence import BlockSequence
from clwrap.array._functions.sorting import argsort

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from clwrap.array._functions.random.sequence import Seed

_MOST_LAM = 2.0**63 - 10 * 2**31.5  # ten standard deviations below the end of int64


class Generator:
    """A sequence of random numbers on one queue. Make one with `default_rng`.

    The methods have NumPy's signatures, but always return arrays, and all that give floats take
    `dtype`. They wait only to check a parameter that is on the device, unless they say otherwise.
    A pickle goes on with the same sequence, on the default device.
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
        """New generators on this queue, independent of this one and of all its other children."""
        return [Generator(seed, self.device) for seed in self._sequence.spawn(n_children)]

    def _draw(self, operation: Operation, shape: Shape, *inputs: KernelOperand) -> Array:
        return self._sequence.draw(self._stream, operation, shape, *inputs)

    def _float_type(self, dtype: DTypeLike | None, default: DType = FLOAT64) -> DType:
        if (wanted := self._stream.dtype(dtype, default)) not in (FLOAT32, FLOAT64):
            raise TypeError(f"random floats are float32 or float64, not {wanted}")
        return wanted

    def _wanted(
        self, size: ShapeLike | None, dtype: DTypeLike | None, out: Array | None
    ) -> tuple[Shape, DType]:
        if out is None:
            return () if size is None else as_shape(size), self._float_type(dtype)
        wanted = self._float_type(dtype, expect_array(out, "out=").dtype)
        shape = out.shape if size is None else as_shape(size)
        if (out.dtype, out.shape) != (wanted, shape):
            raise ValueError(f"out is {out._label()}, but the result is {shape} of {wanted}")
        return shape, wanted

    def _floats(
        self, name: str, size: ShapeLike | None, dtype: DTypeLike | None, out: Array | None
    ) -> Array:
        shape, wanted = self._wanted(size, dtype, out)
        count = ceil_divide(math.prod(shape) * wanted.itemsize, kernels.BLOCK_BYTES)
        blocks = self._draw(kernels.drawing_floats(name, wanted), (count,))
        layout = self._stream.result_layout(wanted, shape)
        return deliver(array_at(layout, blocks._block, blocks._values), out)

    def random(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Floats from 0 up to 1, without it."""
        return self._floats("random", size, dtype, out)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Normally distributed floats, with mean 0 and standard deviation 1."""
        return self._floats("standard_normal", size, dtype, out)

    def _uploaded(self, size: ShapeLike | None, *given: Any) -> tuple[Shape, list[Any]]:
        shape, values = parameters(self._stream, size, *given)
        return shape, [uploaded(self._stream, each) for each in values]

    def uniform(
        self,
        low: Array | ArrayLike = 0.0,
        high: Array | ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Floats from `low` up to `high`, without it."""
        shape, (start, end) = self._uploaded(size, low, high)
        width = end * 1.0 - start
        wanted = self._float_type(dtype)
        is_valid = (width >= 0) & (width <= float(np.finfo(wanted).max)) & (width < math.inf)
        require(is_valid, f"high - low must be finite in {wanted}, and not negative")
        x = _stretching(wanted).defer(self.random(shape, wanted), width, start)
        # Rounding takes the greatest values to `high` itself.
        below = typed("below_high", "a < c ? a : nextafter(c, b)", (wanted,) * 3, wanted)
        return below.run(x, start, end)

    def normal(
        self,
        loc: Array | ArrayLike = 0.0,
        scale: Array | ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Normally distributed floats, with mean `loc` and standard deviation `scale`."""
        shape, (mean, deviation) = self._uploaded(size, loc, scale)
        refuse_negative(deviation, "scale")
        x = self.standard_normal(shape, dtype)
        return _stretching(x.dtype).run(x, deviation, mean)

    def integers(
        self,
        low: Array | ArrayLike,
        high: Array | ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = INT64,
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` up to `high`, each as likely as the next. A single bound is `high`.

        `high` itself comes up only with `endpoint`.
        """
        wanted = self._stream.dtype(dtype, INT64)
        if wanted.kind not in "biu":
            raise TypeError(f"integers gives integers or bools, not {wanted}")
        shape, ends = self._uploaded(size, *((0, low) if high is None else (low, high)))
        if any(x.dtype.kind not in "biu" for x in ends if isinstance(x, Array)):
            raise TypeError("low and high must be integers")
        start, end = (x if isinstance(x, Array) else operator.index(x) for x in ends)
        least, most = (0, 1) if wanted.kind == "b" else (np.iinfo(wanted).min, np.iinfo(wanted).max)
        is_open = not endpoint
        require((start >= least) & (end <= most + is_open), f"the bounds must fit {wanted}")
        require(start < end if is_open else start <= end, "there is nothing from low to high")
        inputs = [x if isinstance(x, Array) else Uniform(UINT64, x % 2**64) for x in (start, end)]
        result = self._draw(
            kernels.drawing_integers(wanted), shape, *inputs, Uniform(UINT64, is_open)
        )
        if isinstance(start, int) and isinstance(end, int):
            result._with_bounds(start, end - is_open)
        return result

    def standard_exponential(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        method: Literal["zig", "inv"] = "zig",
        out: Array | None = None,
    ) -> Array:
        """Exponentially distributed floats, with mean 1. Both methods give the same ones."""
        if method not in ("zig", "inv"):
            raise ValueError(f'method must be "zig" or "inv", got {method!r}')
        shape, real = self._wanted(size, dtype, out)
        return deliver(self._draw(kernels.sampling("standard_exponential", real, real), shape), out)

    def exponential(
        self,
        scale: Array | ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Exponentially distributed floats, with mean `scale`."""
        shape, (mean,) = parameters(self._stream, size, scale)
        refuse_negative(mean, "scale")
        return _scaled(self.standard_exponential(shape, dtype), mean)

    def standard_gamma(
        self,
        shape: Array | ArrayLike,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Floats from the gamma distribution with a scale of 1, whose mean is `shape`."""
        if size is None and out is not None:
            size = expect_array(out, "out=").shape
        lengths, (mean,) = parameters(self._stream, size, shape)
        lengths, real = self._wanted(lengths, dtype, out)
        refuse_negative(mean, "shape")
        operation = kernels.sampling("standard_gamma", real, real, real)
        return deliver(self._draw(operation, lengths, operand(self._stream, mean, real)), out)

    def gamma(
        self,
        shape: Array | ArrayLike,
        scale: Array | ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Floats from the gamma distribution, whose mean is `shape * scale`."""
        lengths, (mean, factor) = parameters(self._stream, size, shape, scale)
        refuse_negative(factor, "scale")
        return _scaled(self.standard_gamma(mean, lengths, dtype), factor)

    def poisson(self, lam: Array | ArrayLike = 1.0, size: ShapeLike | None = None) -> Array:
        """Counts, as int64, of independent events of which `lam` are expected."""
        stream = self._stream
        shape, (mean,) = parameters(stream, size, lam)
        require((mean >= 0) & (mean < _MOST_LAM), f"lam must be from 0 to {_MOST_LAM:.10g}")
        operation = kernels.sampling("poisson", stream.dtype(None), INT64, UINT64)
        return self._draw(operation, shape, double_bits(stream, mean))

    def binomial(
        self, n: Array | ArrayLike, p: Array | ArrayLike, size: ShapeLike | None = None
    ) -> Array:
        """Counts, as int64, of the successes in `n` trials that each have probability `p`."""
        stream = self._stream
        shape, (trials, chance) = parameters(stream, size, n, p)
        if not is_number(trials) and not np.can_cast(trials.dtype, INT64):
            raise TypeError(f"n must be integers that fit int64, got {trials.dtype}")
        require(trials >= 0, "n must be 0 or more")
        require((chance >= 0) & (chance <= 1), "p must be from 0 to 1")
        operation = kernels.sampling("binomial", stream.dtype(None), INT64, INT64, UINT64)
        inputs = operand(stream, trials, INT64), double_bits(stream, chance)
        return self._draw(operation, shape, *inputs)

    def permutation(self, x: Array | ArrayLike, axis: int = 0) -> Array:
        """A copy of x in a random order along an axis. An integer stands for `arange(x)`."""
        count: Any = x
        if isinstance(x, int) or getattr(x, "shape", None) == ():
            return argsort(self.integers(2**64, size=operator.index(count), dtype=UINT64))
        array = asarray(x, device=self.device)
        axis = axis_index(axis, array.ndim)
        return Selection(array, axis, self.permutation(array.shape[axis]), axis).get()

    def shuffle(self, x: Array | MutableSequence[Any], axis: int = 0) -> None:
        """Put an array in a random order along an axis, in place. For a list, this waits."""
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
        """A sample of `a` along an axis, with probabilities `p`. An integer means `arange(a)`.

        With `p`, or without `replace`, it can wait for a few numbers. Without `shuffle` any order
        is allowed, and the random one costs nothing here, so it stays.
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


def _scaled(x: Array, factor: Any) -> Array:
    scaling = typed("scale", "a * b", (x.dtype,) * 2, x.dtype)
    return scaling.run(x, uploaded(x._layout.stream, factor, x.dtype))


def _stretching(dtype: DType) -> Function:
    # Unlike `a * b + c`, this rounds in the same way on every device.
    return typed("stretch", "fma(a, b, c)", (dtype,) * 3, dtype)


def default_rng(seed: Seed | Generator = None, device: DeviceLike | None = None) -> Generator:
    """A generator. A seed gives the same bits on every device, and None takes a fresh one."""
    if not isinstance(seed, Generator):
        return Generator(seed, device)
    if device is not None and stream_for(device) is not seed._stream:
        raise ValueError(f"{seed!r} cannot move to another queue: pass a seed with device=")
    return seed
