"""The generator's methods that draw from a distribution."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._codegen.operands import KernelOperand, Uniform
from clwrap.array._codegen.operation import Operation
from clwrap.array._core.array import Array, ShapeLike, array_at, expect_array
from clwrap.array._core.dtypes import FLOAT32, FLOAT64, INT64, UINT64, DType, is_number
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import Shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._dispatch.function import Function, typed
from clwrap.array._functions.random import kernels
from clwrap.array._functions.random.parameters import (
    bounds,
    double_bits,
    operand,
    parameters,
    refuse_negative,
    require,
    uploaded,
)
from clwrap.array._functions.random.sequence import BlockSequence

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


_MOST_LAM = 2.0**63 - 10 * 2**31.5  # ten standard deviations below the end of int64


class Distributions:
    _sequence: BlockSequence
    _stream: Stream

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
        """Evenly distributed floats from 0 up to 1, without it.

        `size` is the result's shape, by default no axes. `dtype` is float32 or float64, by default
        the device's widest. `out` is an array to fill. Does not wait.

        Examples:
            >>> print(xp.random.default_rng(7).random(3, xp.float32).round(2))
            [0.95 0.75 0.11]
        """
        return self._floats("random", size, dtype, out)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Normally distributed floats, with mean 0 and standard deviation 1.

        `size` is the result's shape, by default no axes. `dtype` is float32 or float64, by default
        the device's widest. `out` is an array to fill. Does not wait.

        Examples:
            >>> print(xp.random.default_rng(1).standard_normal(3, xp.float32).round(2))
            [ 0.38 -0.3  -0.25]
        """
        return self._floats("standard_normal", size, dtype, out)

    def uniform(
        self,
        low: Array | ArrayLike = 0.0,
        high: Array | ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Evenly distributed floats from `low` up to `high`. Unlike NumPy's, none rounds to `high`.

        `size` is the result's shape, by default that of the parameters, which broadcast. `dtype` is
        float32 or float64, by default the device's widest. This waits only to check a parameter
        that is on the device.

        Examples:
            >>> print(xp.random.default_rng(7).uniform(10, 20, 3, dtype=xp.float32).round(2))
            [19.55 17.5  11.14]
        """
        shape, (start, end) = bounds(self._stream, size, low, high)
        wanted = self._float_type(dtype)
        most = float(np.finfo(wanted).max)
        with np.errstate(all="ignore"):
            width = end * 1.0 - start
            is_valid = (width >= 0) & (width <= most) & (width < math.inf)
        require(is_valid, f"high - low must be finite in {wanted}, and not negative")
        start, end, width = (uploaded(self._stream, each) for each in (start, end, width))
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
        """Normally distributed floats, with mean `loc` and standard deviation `scale`.

        `size` is the result's shape, by default that of the parameters, which broadcast. `dtype` is
        float32 or float64, by default the device's widest. This waits only to check a `scale` that
        is on the device.

        Examples:
            >>> print(xp.random.default_rng(1).normal([0, 100], 2, dtype=xp.float32).round(2))
            [ 0.76 99.41]
        """
        shape, (mean, deviation) = parameters(self._stream, size, loc, scale)
        refuse_negative(deviation, "scale")
        x = self.standard_normal(shape, dtype)
        deviation, mean = uploaded(self._stream, deviation), uploaded(self._stream, mean)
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

        `high` itself comes up only with `endpoint`. `size` is the result's shape, by default that
        of the parameters, which broadcast. `dtype` is an integer type or bool. This waits only to
        check a bound that is on the device.

        Examples:
            >>> print(xp.random.default_rng(7).integers(1, 6, size=4, endpoint=True))
            [5 5 1 2]
        """
        wanted = self._stream.dtype(dtype, INT64)
        if wanted.kind not in "biu":
            raise TypeError(f"integers gives integers or bools, not {wanted}")
        shape, ends = bounds(self._stream, size, *((0, low) if high is None else (low, high)))
        if any(x.dtype.kind not in "biu" for x in ends if hasattr(x, "dtype")):
            raise TypeError("low and high must be integers")
        start, end = (x if hasattr(x, "dtype") else operator.index(x) for x in ends)
        least, most = (0, 1) if wanted.kind == "b" else (np.iinfo(wanted).min, np.iinfo(wanted).max)
        is_open = not endpoint
        require((start >= least) & (end <= most + is_open), f"the bounds must fit {wanted}")
        require(start < end if is_open else start <= end, "there is nothing from low to high")
        inputs = [
            Uniform(UINT64, x % 2**64) if isinstance(x, int) else uploaded(self._stream, x)
            for x in (start, end)
        ]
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
        """Exponentially distributed floats, with mean 1.

        `size` is the result's shape, by default no axes. `dtype` is float32 or float64, by default
        the device's widest. `out` is an array to fill. Unlike in NumPy, both methods give the same
        numbers. Does not wait.

        Examples:
            >>> print(xp.random.default_rng(7).standard_exponential(3, xp.float32).round(2))
            [1.39 1.59 0.01]
        """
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
        """Exponentially distributed floats, with mean `scale`.

        `size` is the result's shape, by default that of `scale`. `dtype` is float32 or float64, by
        default the device's widest. This waits only to check a parameter that is on the device.

        Examples:
            >>> print(xp.random.default_rng(7).exponential(10, 3, dtype=xp.float32).round(2))
            [13.87 15.86  0.08]
        """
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
        """Floats from the gamma distribution with a scale of 1, whose mean is `shape`.

        `size` is the result's shape, by default that of `shape`. `dtype` is float32 or
        float64, by default the device's widest. `out` is an array to fill. This waits only to check
        a parameter that is on the device.

        Examples:
            >>> print(xp.random.default_rng(7).standard_gamma(2, 3, xp.float32).round(2))
            [2.15 0.41 1.43]
        """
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
        """Floats from the gamma distribution, whose mean is `shape * scale`.

        `size` is the result's shape, by default that of the parameters, which broadcast. `dtype` is
        float32 or float64, by default the device's widest. This waits only to check a parameter
        that is on the device.

        Examples:
            >>> print(xp.random.default_rng(7).gamma(2, 10, 3, dtype=xp.float32).round(2))
            [21.5   4.07 14.27]
        """
        lengths, (mean, factor) = parameters(self._stream, size, shape, scale)
        refuse_negative(factor, "scale")
        return _scaled(self.standard_gamma(mean, lengths, dtype), factor)

    def poisson(self, lam: Array | ArrayLike = 1.0, size: ShapeLike | None = None) -> Array:
        """Counts, as int64, of independent events of which `lam` are expected.

        `size` is the result's shape, by default that of `lam`. This waits only to check a parameter
        that is on the device.

        Examples:
            >>> xp.random.default_rng(7).poisson([1, 100], size=(3, 2)).shape
            (3, 2)
        """
        stream = self._stream
        shape, (mean,) = parameters(stream, size, lam)
        require((mean >= 0) & (mean < _MOST_LAM), f"lam must be from 0 to {_MOST_LAM:.10g}")
        operation = kernels.sampling("poisson", stream.dtype(None), INT64, UINT64)
        return self._draw(operation, shape, double_bits(stream, mean))

    def binomial(
        self, n: Array | ArrayLike, p: Array | ArrayLike, size: ShapeLike | None = None
    ) -> Array:
        """Counts, as int64, of the successes in `n` trials that each have probability `p`.

        `size` is the result's shape, by default that of the parameters, which broadcast. This waits
        only to check a parameter that is on the device.

        Examples:
            >>> print(xp.random.default_rng(7).binomial(10, [0.0, 1.0]))
            [ 0 10]
        """
        stream = self._stream
        shape, (trials, chance) = parameters(stream, size, n, p)
        if not is_number(trials) and not np.can_cast(trials.dtype, INT64):
            raise TypeError(f"n must be integers that fit int64, got {trials.dtype}")
        require(trials >= 0, "n must be 0 or more")
        require((chance >= 0) & (chance <= 1), "p must be from 0 to 1")
        operation = kernels.sampling("binomial", stream.dtype(None), INT64, INT64, UINT64)
        inputs = operand(stream, trials, INT64), double_bits(stream, chance)
        return self._draw(operation, shape, *inputs)


def _scaled(x: Array, factor: Any) -> Array:
    scaling = typed("scale", "a * b", (x.dtype,) * 2, x.dtype)
    return scaling.run(x, uploaded(x._layout.stream, factor, x.dtype))


def _stretching(dtype: DType) -> Function:
    # Unlike `a * b + c`, this rounds in the same way on every device.
    return typed("stretch", "fma(a, b, c)", (dtype,) * 3, dtype)
