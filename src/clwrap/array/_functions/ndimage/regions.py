"""Finding the connected regions of an image."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap.array._algorithms.label.planner import (
    WORD,
    Grid,
    grid_for,
    plan_boxes,
    plan_label,
    plan_writing,
)
from clwrap.array._codegen.operands import Positions
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import BOOL, INT64, UINT32, DType, index_type
from clwrap.array._core.layout import Shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._dispatch.assignment import assign, prepare_write
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.facts import bounds
from clwrap.array._dispatch.function import contiguous, converted, filled
from clwrap.array._dispatch.reshaping import part
from clwrap.array._functions.ndimage.arguments import (
    ImageAxes,
    Output,
    PerAxis,
    Small,
    check_real,
    image_axes,
    on_host,
    output_type,
    window_on_axes,
)
from clwrap.array._functions.ndimage.binary import binary_dilation, delivered_bools
from clwrap.array._planning.executable import run

__all__ = ["binary_fill_holes", "find_objects", "label"]

Offsets = tuple[Shape, ...]


class _Forest:
    """The regions of an image that has some elements."""

    def __init__(self, image: Array, offsets: Offsets) -> None:
        stream = image._layout.stream
        self._grid = grid = stream.calls(_grid, image.shape, offsets)
        padded = filled(stream.layout(BOOL, (grid.words * WORD,)), False)
        assign(padded._view(image.shape, grid.strides), converted(image, BOOL))
        lengths = (grid.words, grid.words * grid.runs, grid.words, grid.words)
        self._tables = [new_array(stream.layout(UINT32, (each,))) for each in lengths]
        run(stream, plan_label, (grid,), (padded, *self._tables))

    def count(self) -> int:
        """This waits."""
        return int(read(self._tables[-1][-1]))

    def write_labels(self, labels: Array) -> None:
        prepare_write(labels)
        stream, places = labels._layout.stream, Positions(labels.shape, self._grid.strides)
        run(stream, plan_writing, (self._grid.runs,), (*self._tables, places, labels))


def _grid(stream: Stream, shape: Shape, offsets: Offsets) -> Grid:
    return grid_for(shape, offsets)


def _offsets(structure: NDArray[Any], centre: Shape) -> Offsets:
    return tuple(map(tuple, (np.argwhere(structure) - centre).tolist()))


def _faces(ndim: int, axes: tuple[int, ...]) -> Offsets:
    """The default structure's offsets. It would have 3 ** ndim elements itself."""
    steps = [(axis, step) for axis in axes for step in (-1, 1)]
    return tuple((0,) * axis + (step,) + (0,) * (ndim - axis - 1) for axis, step in steps)


def _is_symmetric(offsets: Offsets) -> bool:
    return set(offsets) == {tuple(-step for step in each) for each in offsets}


def _most_labels(dtype: DType) -> int:
    if dtype.kind == "f":
        return 2 << int(np.finfo(dtype).nmant)
    return 1 if dtype == BOOL else int(np.iinfo(dtype).max)


@array_function
def label(
    input: Array, structure: Small | None = None, output: Output = None
) -> tuple[Array, int] | int:
    """Number the connected regions of nonzero elements, in the order of their first elements.

    It waits for the number of regions.

    Args:
        input: The image. With a margin of one element, it can have up to 2**32 elements.
        structure: Which neighbours are connected: 3 long on each axis, and the same when mirrored
            through its centre. By default, those that share a face.
        output: The labels' dtype, by default int32, or an array to fill. If it cannot hold the
            last label, `RuntimeError` is raised.

    Returns:
        The labels, with 0 for the background, and the number of regions. If `output` is an array,
        just the number.

    Examples:
        >>> labels, count = ndimage.label(xp.asarray([[1, 1, 0, 1], [0, 0, 1, 1]]))
        >>> labels.tolist(), count
        ([[1, 1, 0, 2], [0, 0, 2, 2]], 2)
    """
    check_real(input)
    shape, ndim = input.shape, input.ndim
    offsets = _faces(ndim, tuple(range(ndim))) if structure is None else _links(structure, ndim)
    if isinstance(output, Array) and output.shape != shape:
        raise ValueError(f"output must have shape {shape}, got {output.shape}")
    dtype = output_type(index_type(input.size + 2) if output is None else output, input, shape)
    stream, count = input._layout.stream, 0
    forest = _Forest(input, offsets) if input.size else None
    labels = output if isinstance(output, Array) else new_array(stream.layout(dtype, shape))
    check_real(labels)
    if forest:
        most = _most_labels(dtype)
        if input.size > most and (count := forest.count()) > most:
            raise RuntimeError(f"{dtype} cannot number {count} regions: choose a wider output")
        forest.write_labels(labels)
        count = count or forest.count()
    return count if labels is output else (labels, count)


def _links(structure: Small, ndim: int) -> Offsets:
    cube = on_host(structure, bool)
    if cube.shape != (3,) * ndim:
        error = ValueError if cube.ndim == ndim else RuntimeError
        raise error(f"structure must have shape {(3,) * ndim}, got {cube.shape}")
    offsets = _offsets(cube, (1,) * ndim)
    if not _is_symmetric(offsets):
        raise AssertionError("structure must be the same when mirrored through its centre")
    return offsets


@array_function
def binary_fill_holes(
    input: Array,
    structure: Small | None = None,
    output: Output = None,
    origin: PerAxis[int] = 0,
    *,
    axes: ImageAxes = None,
) -> Array | None:
    """Fill the parts of the background that cannot be reached from outside the image.

    It labels the background, so a maze takes no longer than a disc, and it does not wait. Only a
    structure that is not symmetric about its origin needs repeated dilations, which wait.

    Args:
        input: The image, whose zeros are the background.
        structure: The steps that can be taken. By default, to the neighbours that share a face.
        output: The result's dtype, which is bool by default, or an array to fill. SciPy ignores a
            dtype.
        origin: How far the structure's centre is shifted, for all axes or for each.
        axes: The axes on which steps are taken, by default all.

    Returns:
        The filled image or, as in SciPy, None if `output` is an array.

    Examples:
        >>> ring = xp.asarray([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
        >>> ndimage.binary_fill_holes(ring).astype(int).tolist()
        [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    chosen = image_axes(axes, input.ndim)
    if structure is None:
        _, centre = window_on_axes((3,) * len(chosen), origin, chosen, input.ndim)
        is_centred = all(centre[axis] == 1 for axis in chosen)
        offsets = _faces(input.ndim, chosen) if is_centred else None
    else:
        structure = on_host(structure, bool)
        lengths, centre = window_on_axes(structure.shape, origin, chosen, input.ndim)
        offsets = _offsets(structure.reshape(lengths), centre)
    background = input == 0
    if not input.size:
        outside = background
    elif offsets is not None and _is_symmetric(offsets):
        outside = _reached_from_outside(background, offsets)
    else:
        nothing = filled(input._layout.stream.layout(BOOL, input.shape), False)
        outside = binary_dilation(nothing, structure, -1, background, None, 1, origin, axes=axes)
    result = delivered_bools(~outside, output)
    return None if result is output else result


def _reached_from_outside(background: Array, offsets: Offsets) -> Array:
    stream, shape = background._layout.stream, background.shape
    labels = new_array(stream.layout(index_type(background.size), shape))
    _Forest(background, offsets).write_labels(labels)
    labels._with_bounds(0, background.size)
    is_open = filled(stream.layout(BOOL, (background.size + 1,)), False)
    for axis, length in enumerate(shape):
        if reach := min(max((each[axis] for each in offsets), default=0), length):
            is_open[part(labels, axis, 0, reach)] = True
            is_open[part(labels, axis, length - reach, length)] = True
    is_open[0] = False
    return is_open[labels]


@array_function
def find_objects(input: Array, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """The smallest box around each of the labels 1, 2, 3 and so on. It waits.

    Args:
        input: The labels.
        max_label: The last label to look for, by default the greatest.

    Returns:
        For each label, a tuple of slices, or None if it is absent.

    Examples:
        >>> ndimage.find_objects(xp.asarray([0, 2, 2, 0]))
        [None, (slice(1, 3, None),)]
    """
    check_real(input)
    if (count := operator.index(max_label)) < 1:
        if not input.size:
            raise ValueError("an empty array has no greatest label: give max_label")
        if input.dtype.kind == "f":
            raise TypeError(f"labels of {input.dtype} need max_label: or convert them to integers")
        count = bounds(input)[1]
    if count < 1:
        return []
    if not input.ndim:
        return [() if each == int(input) else None for each in range(1, count + 1)]
    stream = input._layout.stream
    sides = filled(stream.layout(UINT32, (count, input.ndim, 2)), 0)
    if input.size:
        labels = input if input.dtype.kind in "iu" else converted(input, INT64)
        run(stream, plan_boxes, (), (contiguous(labels), sides))
    starts, stops = read(sides).T
    slices = [map(slice, *pair) for pair in zip((~starts).tolist(), stops.tolist(), strict=True)]
    boxes: list[tuple[slice, ...] | None] = list(zip(*slices, strict=True))
    for absent in np.flatnonzero(stops[0] == 0).tolist():
        boxes[absent] = None
    return boxes
