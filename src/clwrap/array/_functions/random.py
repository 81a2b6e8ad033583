"""Random numbers. Each block of 128 bits depends on the seed and on its own number alone."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap._queue.queue import CommandQueue
from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operands import KernelOperand, Positions, Uniform
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.array import Array, ShapeLike, array_at, expect_array, new_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import FLOAT64, INT64, UINT64, DType, Record, c_name, is_number
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import axis_index, broadcast_strides, common_shape
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.function import Function, typed
from clwrap.array._dispatch.pending import launch_map
from clwrap.array._dispatch.selection import Selection
from clwrap.array._functions import reductions
from clwrap.array._functions.creation import asarray
from clwrap.array._functions.data_types import result_type
from clwrap.array._functions.sorting import argsort

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    Seed = int | Sequence[int] | np.random.SeedSequence | None

_BLOCK_BYTES = 16
_STATE = (Variable("block", UINT64), Variable("seed", UINT64))


@cache
def _drawing(name: str, dtype: DType) -> Operation:
    block = Record(f"{c_name(dtype)}{_BLOCK_BYTES // dtype.itemsize}", _BLOCK_BYTES)
    library = with_defines(template(__file__, "random"), {**macros_for(dtype), "Block": block.name})
    code = f"out = clwrap_{name}(clwrap_philox(block, 0, seed));"
    variables = (*_STATE, Variable("out", block, "out"))
    is_heavy = name != "random"
    return Operation(f"{name}_{dtype}", variables, code, None, (library,), is_heavy=is_heavy)


@cache
def _drawing_integers(dtype: DType) -> Operation:
    library = with_defines(template(__file__, "random"), macros_for(UINT64))
    ends = (Variable("low", UINT64), Variable("high", UINT64), Variable("is_open", UINT64))
    code = "out = low + clwrap_integer(block, seed, high - is_open - low);"
    variables = (*_STATE, *ends, Variable("out", dtype, "out"))
    return Operation(f"integers_{dtype}", variables, code, None, (library,), is_heavy=True)


def _on_host(seed: Any) -> Any:
    """A seed, with Python's integers in place of its arrays."""
    if isinstance(seed, list | tuple):
        return [_on_host(each) for each in seed]
    return seed.tolist() if isinstance(seed, Array | np.ndarray) else seed


class Generator:
    """A sequence of random numbers on one queue. Make one with `default_rng`.

    The methods have NumPy's signatures, but always return arrays. `uniform` and `normal` add
    `dtype`.
    """

    __module__ = "clwrap.array.random"

    def __init__(self, seed: Seed = None, device: DeviceLike | None = None) -> None:
        seed = _on_host(seed)
        if not (isinstance(seed, int | np.integer) and 0 <= int(seed) < 2**64):
            if not isinstance(seed, np.random.SeedSequence):
                seed = np.random.SeedSequence(seed)
            seed = int(seed.generate_state(1, np.uint64)[0])
        self._stream, self._seed = stream_for(device), Uniform(UINT64, seed)
        self._next_block, self._lock = 0, RLock()

    @property
    def device(self) -> CommandQueue:
        """The queue of the arrays that it makes."""
        return self._stream.queue

    def __repr__(self) -> str:
        return f"<Generator on {self.device!r}>"

    def _draw(self, operation: Operation, shape: Shape, *inputs: KernelOperand) -> Array:
        """One block for each element."""
        result = new_array(self._stream.result_layout(operation.variables[-1].type, shape))
        with unless_finalizing(self._lock):
            first = self._next_block
            self._next_block += result.size
        blocks = Positions(shape, start=first)
        launch_map(self._stream, operation, shape, [blocks, self._seed, *inputs, result])
        return result

    def _floats(
        self, name: str, size: ShapeLike | None, dtype: DTypeLike | None, out: Array | None
    ) -> Array:
        default, shape = FLOAT64, ()
        if out is not None:
            default, shape = expect_array(out, "out=").dtype, out.shape  # type: ignore[assignment]
        wanted, lengths = (
            self._stream.dtype(dtype, default),
            shape if size is None else as_shape(size),
        )
        if wanted.kind != "f":
            raise TypeError(f"{name} gives float32 or float64, not {wanted}")
        if out is not None and (out.dtype, out.shape) != (wanted, lengths):
            raise ValueError(f"out is {out._label()}, but the result is {lengths} of {wanted}")
        count = ceil_divide(math.prod(lengths) * wanted.itemsize, _BLOCK_BYTES)
        blocks = self._draw(_drawing(name, wanted), (count,))
        result = array_at(
            self._stream.result_layout(wanted, lengths), blocks._block, blocks._values
        )
        if out is None:
            return result
        assign(out, result)
        return out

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

    def _parameters(self, size: ShapeLike | None, *given: Any) -> tuple[Shape, list[Any]]:
        """The result's shape, and a distribution's parameters as Python numbers or arrays."""
        values = [
            np.asarray(each).item() if is_number(each) else asarray(each, device=self.device)
            for each in given
        ]
        if result_type(*values).kind == "c":
            raise TypeError("the parameters of a distribution must be real")
        layouts = [each._layout for each in values if isinstance(each, Array)]
        shape = common_shape([each.shape for each in layouts]) if size is None else as_shape(size)
        for layout in layouts:
            broadcast_strides(layout, shape)
        return shape, values

    def uniform(
        self,
        low: Array | ArrayLike = 0.0,
        high: Array | ArrayLike = 1.0,
        size: ShapeLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Floats from `low` up to `high`, without it."""
        shape, (start, end) = self._parameters(size, low, high)
        width = end * 1.0 - start
        wanted = self._stream.dtype(dtype)
        most = float(np.finfo(wanted).max) if wanted.kind == "f" else math.inf
        is_valid = (width >= 0) & (width <= most) & (width < math.inf)
        _require(is_valid, f"high - low must be finite in {wanted}, and not negative")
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
        shape, (mean, deviation) = self._parameters(size, loc, scale)
        _require(deviation >= 0, "scale must be 0 or more")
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
        shape, ends = self._parameters(size, *((0, low) if high is None else (low, high)))
        if any(x.dtype.kind not in "biu" for x in ends if isinstance(x, Array)):
            raise TypeError("low and high must be integers")
        start, end = (x if isinstance(x, Array) else operator.index(x) for x in ends)
        least, most = (0, 1) if wanted.kind == "b" else (np.iinfo(wanted).min, np.iinfo(wanted).max)
        is_open = not endpoint
        _require((start >= least) & (end <= most + is_open), f"the bounds must fit {wanted}")
        _require(start < end if is_open else start <= end, "there is nothing from low to high")
        inputs = [x if isinstance(x, Array) else Uniform(UINT64, x % 2**64) for x in (start, end)]
        result = self._draw(_drawing_integers(wanted), shape, *inputs, Uniform(UINT64, is_open))
        if isinstance(start, int) and isinstance(end, int):
            result._with_bounds(start, end - is_open)
        return result

    def permutation(self, x: Array | ArrayLike, axis: int = 0) -> Array:
        """A copy of x in a random order along an axis. An integer stands for `arange(x)`."""
        count: Any = x
        if isinstance(x, int) or getattr(x, "shape", None) == ():
            return argsort(self.integers(2**64, size=operator.index(count), dtype=UINT64))
        array = asarray(x, device=self.device)
        axis = axis_index(axis, array.ndim)
        return Selection(array, axis, self.permutation(array.shape[axis]), axis).get()


def _stretching(dtype: DType) -> Function:
    # Unlike `a * b + c`, this rounds in the same way on every device.
    return typed("stretch", "fma(a, b, c)", (dtype,) * 3, dtype)


def _require(condition: Array | bool, message: str) -> None:
    if not (reductions.all(condition) if isinstance(condition, Array) else condition):
        raise ValueError(message)


def default_rng(seed: Seed | Generator = None, device: DeviceLike | None = None) -> Generator:
    """A generator. A seed gives the same bits on every device, and None takes a fresh one."""
    if not isinstance(seed, Generator):
        return Generator(seed, device)
    if device is not None and stream_for(device) is not seed._stream:
        raise ValueError(f"{seed!r} cannot move to another queue: pass a seed with device=")
    return seed
