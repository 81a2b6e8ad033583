"""Where a view's elements lie in linear memory, and how to cut that into rectangular copies."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence, Sized
from types import EllipsisType
from typing import Any, NamedTuple, SupportsIndex

Shape = tuple[int, ...]
ShapeLike = SupportsIndex | Sequence[SupportsIndex]
Index = SupportsIndex | slice | EllipsisType | tuple[SupportsIndex | slice | EllipsisType, ...]
Triple = tuple[int, int, int]

MOST_AXES = 32  # what every version of NumPy allows


def as_shape(shape: Any) -> Shape:
    if type(shape) is int and shape >= 0:
        return (shape,)
    if type(shape) is tuple and len(shape) <= MOST_AXES:
        for length in shape:
            if type(length) is not int or length < 0:
                break
        else:
            return shape
    if isinstance(shape, Sized) and getattr(shape, "ndim", 1) > 0 and len(shape) > MOST_AXES:
        raise ValueError(
            f"a shape has at most {MOST_AXES} axes, got {len(shape)}. For data, use from_array"
        )
    lengths = _integers(shape)
    if min(lengths, default=0) < 0:
        raise ValueError(f"a shape cannot be negative, got {shape!r}")
    return lengths


def shape_of_size(shape: Any, size: int) -> Shape:
    """A shape for `size` elements, in which a -1 stands for the length that makes them fit."""
    lengths = _integers(shape)
    if lengths.count(-1) == 1 and (others := -math.prod(lengths)) > 0:
        lengths = tuple(size // others if length == -1 else length for length in lengths)
    if min(lengths, default=0) < 0 or math.prod(lengths) != size:
        raise ValueError(f"{size} elements cannot have shape {shape!r}")
    return as_shape(lengths)


def is_several(value: object) -> bool:
    """Whether a value is a sequence, and not one number. A 0-d array only claims to be iterable."""
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def offset_range(shape: Iterable[int], strides: Iterable[int]) -> tuple[int, int]:
    """The lowest and the highest offset of an element from the first. Strides may be negative."""
    ends = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return sum(end for end in ends if end < 0), sum(end for end in ends if end > 0)


def _integers(shape: Any) -> Shape:
    try:
        return tuple(map(operator.index, shape if is_several(shape) else [shape]))
    except TypeError:
        raise TypeError(f"a shape is an integer or a tuple of integers, got {shape!r}") from None


class Selection(NamedTuple):
    """What an index takes from one axis."""

    start: int
    length: int
    keeps_axis: bool


def select(shape: Shape, index: Index) -> list[Selection]:
    """Apply NumPy's basic indexing, without steps. There is a result for every axis."""
    parts: list[Any] = list(index) if isinstance(index, tuple) else [index]
    ellipses = [position for position, part in enumerate(parts) if part is ...]
    if len(ellipses) > 1 or len(parts) - len(ellipses) > len(shape):
        raise IndexError(f"too many indices for shape {shape}")
    position = ellipses[0] if ellipses else len(parts)
    parts[position : position + 1] = [slice(None)] * (len(shape) - len(parts) + len(ellipses))
    return [_select_on_axis(length, part) for length, part in zip(shape, parts, strict=True)]


def _select_on_axis(length: int, part: Any) -> Selection:
    if isinstance(part, slice):
        start, stop, step = part.indices(length)
        if step != 1:
            raise ValueError(f"a view of device memory cannot have a step, got {step}")
        return Selection(start, max(stop - start, 0), True)
    if isinstance(part, bool) or not hasattr(part, "__index__") or getattr(part, "shape", ()) != ():
        raise TypeError(f"device memory is indexed by integers and slices, got {part!r}")
    position = operator.index(part)
    if not -length <= position < length:
        raise IndexError(f"index {position} is out of bounds for an axis of length {length}")
    return Selection(position % length, 1, False)


class ByteLayout(NamedTuple):
    """A view's place in an allocation. Offsets and strides are in bytes."""

    offset: int
    shape: Shape
    strides: Shape
    itemsize: int

    @classmethod
    def dense(cls, shape: Shape, itemsize: int, offset: int = 0) -> ByteLayout:
        strides, stride = [], itemsize
        for length in reversed(shape):
            strides.append(stride)
            stride *= length
        return cls(offset, shape, tuple(reversed(strides)), itemsize)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.itemsize

    @property
    def reach(self) -> int:
        """The bytes from the start of the first element to the end of the last."""
        if 0 in self.shape:
            return 0
        _, shape, strides, itemsize = self
        return sum(map(operator.mul, shape, strides)) - sum(strides) + itemsize

    def selected(self, index: Index) -> ByteLayout:
        axes = list(zip(select(self.shape, index), self.strides, strict=True))
        return ByteLayout(
            self.offset + sum(axis.start * stride for axis, stride in axes),
            tuple(axis.length for axis, _ in axes if axis.keeps_axis),
            tuple(stride for axis, stride in axes if axis.keeps_axis),
            self.itemsize,
        )

    def reshaped(self, shape: Shape) -> ByteLayout | None:
        """The same elements in another shape of that size, or None if strides cannot say it."""
        if self.reach == self.nbytes:
            return ByteLayout.dense(shape, self.itemsize, self.offset)
        axes = zip(self.shape, self.strides, strict=True)
        lengths, strides = zip(*(axis for axis in axes if axis[0] != 1), strict=True)
        if len(lengths) == 1:  # evenly spaced, like a dense array of wider items
            return self._replace(shape=shape, strides=ByteLayout.dense(shape, strides[0]).strides)
        if lengths != tuple(length for length in shape if length != 1):
            return None
        remaining = iter(strides)
        spread = tuple(0 if length == 1 else next(remaining) for length in shape)
        return self._replace(shape=shape, strides=spread)

    def reinterpreted(self, itemsize: int, lanes: Shape) -> ByteLayout:
        """The same bytes as other elements. As in NumPy, the last axis changes its length."""
        element = ByteLayout.dense(lanes, itemsize)
        if element.nbytes == self.itemsize:
            shape, strides = self.shape, self.strides
        else:
            row = (self.shape[-1] if self.shape else 1) * self.itemsize
            if row > self.itemsize and self.strides[-1] != self.itemsize:
                raise ValueError("a view with another item size needs a contiguous last axis")
            if row % element.nbytes:
                raise ValueError(
                    f"the last axis has {row} bytes, which is no multiple of {element.nbytes}"
                )
            shape = (*self.shape[:-1], row // element.nbytes)
            strides = (*self.strides[:-1], element.nbytes)
            if lanes and len(shape) > 1 and shape[-1] == 1:  # (N, 4) is N vectors already
                shape, strides = shape[:-1], strides[:-1]
        return ByteLayout(self.offset, shape + lanes, strides + element.strides, itemsize)


class Side(NamedTuple):
    """The source or the destination of a rectangular copy."""

    offset: int
    row_pitch: int
    slice_pitch: int

    @property
    def origin(self) -> Triple:
        z, rest = divmod(self.offset, self.slice_pitch)
        y, x = divmod(rest, self.row_pitch)
        return x, y, z


class _Axis(NamedTuple):
    length: int
    strides: tuple[int, int]


def rectangles(
    a: ByteLayout, b: ByteLayout, max_axes: int = 3
) -> Iterator[tuple[Triple, Side, Side]]:
    """Cut a copy between two views into as few regions as possible.

    The views have shapes that `check_shape` accepts. A region is (bytes, rows, slices).
    """
    if a.shape != b.shape:
        a, b = _in_one_shape(a, b)
    axes = _merged_axes(a, b)
    count = min(len(axes), max_axes)
    if count == 3 and any(axes[2].strides[i] % axes[1].strides[i] for i in (0, 1)):
        count = 2  # OpenCL wants each slice pitch to be a multiple of the row pitch
    inner, outer = axes[:count], axes[count:]
    width, rows, slices = [axis.length for axis in inner] + [1] * (3 - count)

    def side(which: int, layout: ByteLayout, position: tuple[int, ...]) -> Side:
        shift = sum(axis.strides[which] * i for axis, i in zip(outer, position, strict=True))
        row_pitch = inner[1].strides[which] if count > 1 else width
        slice_pitch = inner[2].strides[which] if count > 2 else row_pitch * rows
        return Side(layout.offset + shift, row_pitch, slice_pitch)

    for position in itertools.product(*(range(axis.length) for axis in outer)):
        yield (width, rows, slices), side(0, a, position), side(1, b, position)


def _in_one_shape(a: ByteLayout, b: ByteLayout) -> tuple[ByteLayout, ByteLayout]:
    if (reshaped := a.reshaped(b.shape)) is not None:
        return reshaped, b
    if (reshaped := b.reshaped(a.shape)) is not None:
        return a, reshaped
    raise ValueError(f"cannot copy between views of shapes {a.shape} and {b.shape}")


def _merged_axes(a: ByteLayout, b: ByteLayout) -> list[_Axis]:
    """The axes from the innermost out, which counts bytes. Those without gaps are joined."""
    axes = [_Axis(a.itemsize, (1, 1))]
    for length, *strides in reversed(list(zip(a.shape, a.strides, b.strides, strict=True))):
        inner = axes[-1]
        if length == 1 or strides == [inner.length * stride for stride in inner.strides]:
            axes[-1] = _Axis(inner.length * length, inner.strides)
        else:
            axes.append(_Axis(length, (strides[0], strides[1])))
    return axes
