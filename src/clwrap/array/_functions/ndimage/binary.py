"""Binary morphology."""

from __future__ import annotations

import itertools
import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.frontier.planner import CHANGED, plan_frontier, suits_frontier
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import BOOL, UINT8
from clwrap.array._core.layout import Shape
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import assign
from clwrap.array._dispatch.function import conversion
from clwrap.array._functions.choosing import where
from clwrap.array._functions.creation import full_like
from clwrap.array._functions.ndimage.arguments import (
    ImageAxes,
    Output,
    PerAxis,
    Small,
    check_real,
    check_taps,
    delivered,
    image_axes,
    on_host,
    output_type,
    window_on_axes,
)
from clwrap.array._functions.ndimage.extremes import Extreme, extreme_filter
from clwrap.array._functions.ndimage.morphology import mirrored_origins
from clwrap.array._functions.numerics import array_equal
from clwrap.array._planning.executable import run

__all__ = [
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_hit_or_miss",
    "binary_opening",
    "binary_propagation",
    "generate_binary_structure",
]

_STEPS_BETWEEN_WAITS = 32
_OPENING: tuple[Extreme, ...] = ("minimum", "maximum")


def generate_binary_structure(rank: int, connectivity: int) -> NDArray[np.bool_]:
    """A structure with `rank` axes of length 3. It is a NumPy array, so that using it never waits.

    Its true elements differ from the centre on at most `connectivity` axes, or at least on one.

    Examples:
        >>> ndimage.generate_binary_structure(2, 1).astype(int).tolist()
        [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    check_taps(3 ** min(rank, 64))
    distances = np.zeros((), np.uint8)
    for _ in range(rank):
        distances = np.add.outer(distances, np.array([1, 0, 1], np.uint8))
    return np.asarray(distances <= max(connectivity, 1))


@array_function
def binary_erosion(
    input: Array,
    structure: Small | None = None,
    iterations: int = 1,
    mask: Array | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis[int] = 0,
    brute_force: bool = False,
    *,
    axes: ImageAxes = None,
) -> Array:
    """Whether all the elements under a structure are true, around each one.

    It waits to read a structure that is on the device. With `iterations` below 1 or above 32, it
    may also wait now and then, to stop when nothing changes.

    Args:
        input: Bools, or real numbers of which all but 0 are true.
        structure: Bools that mark the neighbours. By default, the centre and the nearest two on
            each axis.
        iterations: How many times to do it. Below 1, until nothing changes.
        mask: Where the input may change.
        output: The result's dtype, which is bool by default, or an array to fill. SciPy ignores a
            dtype.
        border_value: What lies beyond the edges.
        origin: How far to shift the structure towards lower indices, on each axis.
        brute_force: Go over the whole image in each iteration, as a GPU always does. The result is
            the same.
        axes: The axes that the structure has. By default, all.

    Raises:
        RuntimeError: If the iterations go round in a cycle, where SciPy would never return. Only a
            structure without its centre can do that.

    Examples:
        >>> ndimage.binary_erosion(xp.asarray([1, 1, 1, 0, 1])).tolist()
        [False, True, False, False, False]
    """
    steps = [_step("minimum", input, structure, origin, axes, border_value)]
    return _morphed(input, steps, iterations, mask, output, brute_force)


@array_function
def binary_dilation(
    input: Array,
    structure: Small | None = None,
    iterations: int = 1,
    mask: Array | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis[int] = 0,
    brute_force: bool = False,
    *,
    axes: ImageAxes = None,
) -> Array:
    """The union of a structure's copies, with one placed at each true element.

    The arguments and the waits are those of `binary_erosion`.

    Examples:
        >>> ndimage.binary_dilation(xp.asarray([0, 1, 0, 0, 0]), iterations=2).tolist()
        [True, True, True, True, False]
    """
    steps = [_step("maximum", input, structure, origin, axes, border_value)]
    return _morphed(input, steps, iterations, mask, output, brute_force)


@array_function
def binary_opening(
    input: Array,
    structure: Small | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: PerAxis[int] = 0,
    mask: Array | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: ImageAxes = None,
) -> Array:
    """Erosions and then as many dilations, which removes what the structure does not fit in.

    The arguments and the waits are those of `binary_erosion`.

    Examples:
        >>> ndimage.binary_opening(xp.asarray([1, 1, 1, 0, 1])).tolist()
        [True, True, True, False, False]
    """
    steps = [_step(fold, input, structure, origin, axes, border_value) for fold in _OPENING]
    return _morphed(input, steps, iterations, mask, output, brute_force)


@array_function
def binary_closing(
    input: Array,
    structure: Small | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: PerAxis[int] = 0,
    mask: Array | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: ImageAxes = None,
) -> Array:
    """Dilations and then as many erosions, which fills the gaps that the structure does not fit in.

    The arguments and the waits are those of `binary_erosion`.

    Examples:
        >>> ndimage.binary_closing(xp.asarray([0, 1, 0, 1, 0])).tolist()
        [False, True, True, True, False]
    """
    steps = [_step(fold, input, structure, origin, axes, border_value) for fold in _OPENING[::-1]]
    return _morphed(input, steps, iterations, mask, output, brute_force)


@array_function
def binary_propagation(
    input: Array,
    structure: Small | None = None,
    mask: Array | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array:
    """Dilate within `mask` until nothing changes.

    The arguments and the waits are those of `binary_erosion`.

    Examples:
        >>> ndimage.binary_propagation(xp.asarray([1, 0, 0, 0]), mask=[1, 1, 0, 1]).tolist()
        [True, True, False, False]
    """
    return binary_dilation(input, structure, -1, mask, output, border_value, origin, axes=axes)


@array_function
def binary_hit_or_miss(
    input: Array,
    structure1: Small | None = None,
    structure2: Small | None = None,
    output: Output = None,
    origin1: PerAxis[int] = 0,
    origin2: PerAxis[int] | None = None,
    *,
    axes: ImageAxes = None,
) -> Array:
    """Where all the elements under `structure1` are true, and all under `structure2` false.

    By default the second is the complement of the first, with the same origin. The other arguments
    are those of `binary_erosion`. It waits only to read a structure that is on the device. It
    returns an array given as `output`, where SciPy returns None.

    Examples:
        >>> ndimage.binary_hit_or_miss(xp.asarray([1, 0, 1, 1]), [0, 1, 0]).tolist()
        [True, False, False, False]
    """
    hits = _structure(structure1, input, axes)
    misses = ~hits if structure2 is None else structure2
    hit = _step("minimum", input, hits, origin1, axes, 0)
    miss = _step("minimum", input, misses, origin1 if origin2 is None else origin2, axes, 0)
    x = _as_bools(input)
    return delivered_bools(hit.once(x) > miss._replace(fold="maximum").once(x), output)


class _Step(NamedTuple):
    """An erosion or a dilation, as a filter over all the axes."""

    fold: Extreme
    footprint: NDArray[Any]
    befores: Shape
    border: bool

    def once(self, x: Array, mask: Array | None = None) -> Array:
        if self.footprint.any():
            origins = [a - n // 2 for a, n in zip(self.befores, self.footprint.shape, strict=True)]
            y = extreme_filter(
                self.fold, x, None, self.footprint, None, "constant", self.border, origins, None
            )
        else:
            y = full_like(x, self.fold == "minimum")
        return y if mask is None else where(mask, y, x)

    def repeated(self, x: Array, mask: Array | None, steps: float, brute_force: bool) -> Array:
        is_monotonic = self.footprint[self.befores]  # then no element changes twice
        if is_monotonic and not brute_force and suits_frontier(x._layout.stream.limits, steps):
            return self._by_frontier(x, mask, int(min(steps, x.size)))
        landmark = x
        for done in itertools.count(1):
            previous, x = x, self.once(x, mask)
            if done == steps:
                break
            is_power_of_two = done.bit_count() == 1
            is_due = is_power_of_two or done % _STEPS_BETWEEN_WAITS == 0
            if steps <= _STEPS_BETWEEN_WAITS or not is_due:
                continue
            if array_equal(x, previous):
                break
            if steps == math.inf and not is_monotonic and array_equal(x, landmark):
                raise RuntimeError("the iterations go round in a cycle. Say how many to do")
            if is_power_of_two:  # Brent's way to find a cycle of any length
                landmark = x
        return x

    def _by_frontier(self, x: Array, mask: Array | None, steps: int) -> Array:
        """After the first step, only the neighbours of what has just changed can change."""
        stream, shape = x._layout.stream, self.footprint.shape
        padded = tuple(n + length - 1 for n, length in zip(x.shape, shape, strict=True))
        states = new_array(stream.layout(UINT8, padded))
        assign(states, 0)
        starts = [length - 1 - before for length, before in zip(shape, self.befores, strict=True)]
        inside = states[(*[slice(a, a + n) for a, n in zip(starts, x.shape, strict=True)], ...)]
        is_open = x if self.fold == "minimum" else ~x
        assign(inside, is_open if mask is None else is_open & mask)
        inside += self.once(x, mask) != x  # only an open element can have changed
        offsets = (self.befores - np.argwhere(self.footprint)) @ states._layout.strides
        run(stream, plan_frontier, (offsets.astype(np.int64).tobytes(), steps - 1), [states])
        return x ^ (inside == CHANGED)


def _structure(structure: Small | None, x: Array, axes: ImageAxes) -> NDArray[Any]:
    if structure is None:
        return generate_binary_structure(len(image_axes(axes, x.ndim)), 1)
    return on_host(structure, bool)


def _step(
    fold: Extreme,
    x: Array,
    structure: Small | None,
    origin: PerAxis[int],
    axes: ImageAxes,
    border_value: int,
) -> _Step:
    footprint = _structure(structure, x, axes)
    if fold == "maximum":
        footprint, origin = np.flip(footprint), mirrored_origins(origin, footprint.shape)
    shape, befores = window_on_axes(footprint.shape, origin, image_axes(axes, x.ndim), x.ndim)
    return _Step(fold, footprint.reshape(shape), befores, bool(border_value))


def _morphed(
    x: Array,
    steps: list[_Step],
    iterations: int,
    mask: Array | None,
    output: Output,
    brute_force: bool,
) -> Array:
    count = iterations if operator.index(iterations) >= 1 else math.inf
    if mask is not None and mask.shape != x.shape:
        raise RuntimeError(f"mask must have the input's shape, {x.shape}, got {mask.shape}")
    x, mask = _as_bools(x), None if mask is None else _as_bools(mask)
    for step in steps:
        x = step.repeated(x, mask, count, brute_force)
    return delivered_bools(x, output)


def _as_bools(x: Array) -> Array:
    check_real(x)
    return x if x.dtype == BOOL else conversion(BOOL).run(x)


def delivered_bools(result: Array, output: Output) -> Array:
    dtype = output_type(output, result, result.shape)
    if dtype.kind == "c":
        raise TypeError(f"output must be real, got {dtype}")
    return delivered(
        result if isinstance(output, Array) else result.astype(dtype, copy=False), output
    )
