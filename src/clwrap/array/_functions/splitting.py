"""Cutting an array into views."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence

from clwrap._memory.layout import is_several
from clwrap.array._core.array import Array
from clwrap.array._core.shapes import axis_index
from clwrap.array._dispatch.arguments import array_function
from clwrap.array._functions.views import moveaxis

__all__ = ["array_split", "hsplit", "split", "unstack", "vsplit"]

_MOST_SECTIONS = 1 << 24  # each is a Python object

Cuts = int | Sequence[int] | Array


@array_function
def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A tuple with a view for each position on an axis, which undoes `stack`. Does not wait.

    Those of a vector are scalars.

    Examples:
        >>> first, second = xp.unstack([[1, 2], [3, 4]], axis=1)
        >>> first
        Array([1, 3], dtype=int64)
    """
    return tuple(moveaxis(x, operator.index(axis), 0))


@array_function
def array_split(ary: Array, indices_or_sections: Cuts, axis: int = 0) -> list[Array]:
    """Cut an array along an axis into a list of views, which need not be equally long.

    An integer is the number of sections, of which the first take what is left over. A list has the
    indices to cut before. Does not wait, unless that argument is on the device.

    Examples:
        >>> xp.array_split(xp.arange(5), 2)
        [Array([0, 1, 2], dtype=int64), Array([3, 4], dtype=int64)]
    """
    axis = axis_index(axis, ary.ndim)
    given = indices_or_sections
    cuts = given.tolist() if isinstance(given, Array) else given
    if not is_several(cuts):
        count = operator.index(cuts)  # type: ignore[arg-type]
        if not 0 < count <= _MOST_SECTIONS:
            raise ValueError(f"there can be 1 to {_MOST_SECTIONS} sections, got {count}")
        length, longer = divmod(ary.shape[axis], count)
        cuts = [k * length + min(k, longer) for k in range(1, count)]
    before = (slice(None),) * axis
    return [ary[*before, start:stop] for start, stop in itertools.pairwise([None, *cuts, None])]  # type: ignore[misc]


@array_function
def split(ary: Array, indices_or_sections: Cuts, axis: int = 0) -> list[Array]:
    """Cut an array along an axis into a list of views.

    An integer is the number of sections, which must come out equal, unlike in `array_split`. A list
    has the indices to cut before. Does not wait, unless that argument is on the device.

    Examples:
        >>> xp.split(xp.arange(5), [2])
        [Array([0, 1], dtype=int64), Array([2, 3, 4], dtype=int64)]
    """
    sections = array_split(ary, indices_or_sections, axis)
    if not is_several(indices_or_sections) and ary.shape[axis] % len(sections):
        raise ValueError(
            f"a length of {ary.shape[axis]} has no {len(sections)} equal parts: use array_split"
        )
    return sections


@array_function
def hsplit(ary: Array, indices_or_sections: Cuts) -> list[Array]:
    """Cut an array between its columns, or a vector between its elements, into a list of views.

    An integer is the number of equal sections, and a list has the indices to cut before. Does not
    wait, unless that argument is on the device.

    Examples:
        >>> left, right = xp.hsplit([[1, 2, 3], [4, 5, 6]], [1])
        >>> left.shape, right.shape
        ((2, 1), (2, 2))
    """
    return split(ary, indices_or_sections, 1 if ary.ndim > 1 else 0)


@array_function
def vsplit(ary: Array, indices_or_sections: Cuts) -> list[Array]:
    """Cut an array of at least two axes between its rows, into a list of views.

    An integer is the number of equal sections, and a list has the indices to cut before. Does not
    wait, unless that argument is on the device.

    Examples:
        >>> xp.vsplit([[1, 2], [3, 4]], 2)
        [Array([[1, 2]], dtype=int64), Array([[3, 4]], dtype=int64)]
    """
    if ary.ndim < 2:
        raise ValueError(f"vsplit needs at least two axes, got shape {ary.shape}")
    return split(ary, indices_or_sections, 0)
