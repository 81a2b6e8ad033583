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
    """A view for each position on an axis. Those of a vector are scalars."""
    return tuple(moveaxis(x, operator.index(axis), 0))


@array_function
def array_split(ary: Array, indices_or_sections: Cuts, axis: int = 0) -> list[Array]:
    """Views between some indices of an axis, or so many sections, of which the first are longer.

    An array of indices makes this wait for the queue.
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
    """As `array_split`, but a number of sections must divide the axis."""
    sections = array_split(ary, indices_or_sections, axis)
    if not is_several(indices_or_sections) and ary.shape[axis] % len(sections):
        raise ValueError(
            f"a length of {ary.shape[axis]} has no {len(sections)} equal parts: use array_split"
        )
    return sections


@array_function
def hsplit(ary: Array, indices_or_sections: Cuts) -> list[Array]:
    """As `split`, along the columns, or along a vector."""
    return split(ary, indices_or_sections, 1 if ary.ndim > 1 else 0)


@array_function
def vsplit(ary: Array, indices_or_sections: Cuts) -> list[Array]:
    """As `split`, along the rows."""
    if ary.ndim < 2:
        raise ValueError(f"vsplit needs at least two axes, got shape {ary.shape}")
    return split(ary, indices_or_sections, 0)
