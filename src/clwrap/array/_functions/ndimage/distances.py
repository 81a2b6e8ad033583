"""The exact Euclidean distance transform."""

from __future__ import annotations

import math

from clwrap.array._algorithms.distance.planner import plan_distances
from clwrap.array._codegen.operands import Uniform
from clwrap.array._core.array import Array, Out, expect_array, new_array
from clwrap.array._core.dtypes import BOOL, FLOAT64, INT32, DType, index_type
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import assign, write
from clwrap.array._dispatch.function import contiguous, converted, typed
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._dispatch.selection import along_axis
from clwrap.array._functions import reductions
from clwrap.array._functions.ndimage.arguments import PerAxis, output_type, per_axis
from clwrap.array._functions.views import moveaxis
from clwrap.array._planning.executable import run
from clwrap.errors import UnsupportedError

__all__ = ["distance_transform_edt"]

_LONGEST_AXIS = 10**9  # twice this fits in 32 bits


@array_function
def distance_transform_edt(
    input: Array,
    sampling: PerAxis[float] | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Out = None,
    indices: Out = None,
) -> Array | tuple[Array, ...] | None:
    """The exact Euclidean distance from each element to the nearest zero. It does not wait.

    Of zeros that are equally near, it chooses as SciPy does, unless `sampling` makes that a matter
    of rounding. If there are none, it measures to index (-1, 0, ...), as SciPy does too.

    Args:
        input: The image.
        sampling: The spacing of the elements, for all axes or for each. By default 1.
        return_distances: Whether to give the distances: float64, or float32 without doubles.
        return_indices: Whether to give each nearest zero's index: int32, with a new first axis
            for its coordinates.
        distances: An array to fill with the distances, which are then not returned.
        indices: The same for the indices.

    Returns:
        The distances, the indices, a tuple of both, or None.

    Examples:
        >>> ndimage.distance_transform_edt(xp.asarray([0, 1, 1, 1, 0])).tolist()
        [0.0, 1.0, 2.0, 1.0, 0.0]
    """
    if not (return_distances or return_indices):
        raise RuntimeError("at least one of return_distances and return_indices must be True")
    image = contiguous(converted(input if input.ndim else flat(input), BOOL))
    shape, real = image.shape, image._layout.stream.narrowed(FLOAT64)
    spacings = [
        float(x) for x in per_axis(1 if sampling is None else sampling, len(shape), "sampling")
    ]
    if not all(map(math.isfinite, spacings)):
        raise ValueError(f"sampling must be finite, got {spacings}")
    if max(shape) > _LONGEST_AXIS:
        raise UnsupportedError(f"an axis can have at most {_LONGEST_AXIS} elements, got {shape}")
    lengths = _target("distances", return_distances, distances, image, real, shape)
    nearest = _target("indices", return_indices, indices, image, INT32, (len(shape), *shape))
    if image.size:
        squares, coordinates = _transform(image, spacings, nearest is not None)
        if lengths is not None:
            write(*typed("sqrt", "sqrt(a)", (real,), real).prepare([squares]), lengths)
        if nearest is not None:
            for axis, each in enumerate(coordinates):
                assign(nearest[axis], each)
    pairs = ((lengths, distances), (nearest, indices))
    results = tuple(made for made, given in pairs if made is not None and given is None)
    return results if len(results) == 2 else next(iter(results), None)


def _target(
    name: str, is_wanted: bool, given: Out, image: Array, dtype: DType, shape: tuple[int, ...]
) -> Array | None:
    if given is None:
        return new_array(image._layout.stream.layout(dtype, shape)) if is_wanted else None
    if not is_wanted:
        raise RuntimeError(f"return_{name} must be True if {name} is given")
    if (expect_array(given, f"{name}=").dtype, given.shape) != (dtype, shape):
        raise RuntimeError(f"{name} must be {dtype} of shape {shape}, got {given._label()}")
    output_type(given, image, shape)
    return given


def _transform(
    image: Array, spacings: list[float], finds_indices: bool
) -> tuple[Array, list[Array]]:
    """The squared distances and, if they are wanted, the nearest zeros' coordinates."""
    stream, shape = image._layout.stream, image.shape
    if set(spacings) == {1}:
        dtype = index_type(sum(length**2 for length in shape) + 1)
    else:
        dtype = stream.narrowed(FLOAT64)
    heights, is_full = image, reductions.all(image)
    coordinates: list[Array] = []
    for axis, spacing in enumerate(spacings):
        # On a GPU, neighbouring lines must lie side by side in memory.
        along = 0 if axis == image.ndim - 1 and not stream.limits.is_cpu else axis
        heights = contiguous(moveaxis(heights, axis, along))
        dtypes = (dtype, INT32) if finds_indices else (dtype,)
        results = [new_array(stream.layout(each, heights.shape)) for each in dtypes]
        run(stream, plan_distances, (along,), [heights, is_full, Uniform(dtype, spacing), *results])
        heights, *sites = [moveaxis(each, along, axis) for each in results]
        coordinates = [along_axis(each, sites[0], axis) for each in coordinates] + sites
    return heights, coordinates
