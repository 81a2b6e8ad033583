"""The tables that tell a kernel which elements a window has. The templates declare their rows."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clwrap.array._core.layout import Shape, dense_strides

Order = Literal["plain", "last first", "centre and half"]
"""That in which taps are added. The last two are SciPy's for a line, and for a symmetric one."""


class Footprint(NamedTuple):
    shape: Shape
    starts: Shape
    """On each axis, how many elements lie before the one that is computed."""
    counted: bytes | None = None
    """Bools that say which elements of the shape count, unless all do."""

    def mask(self) -> NDArray[Any]:
        if self.counted is None:
            return np.ones(self.shape, bool)
        return np.frombuffer(self.counted, bool).reshape(self.shape)


def padded_taps(footprint: Footprint, order: Order, strides: Shape) -> NDArray[Any]:
    """For vectors.cl, on a padded image with these strides."""
    places = _places(footprint, order)
    return np.stack([places @ dense_strides(footprint.shape), places @ strides], 1).astype(np.int64)


def single_taps(footprint: Footprint, order: Order) -> NDArray[Any]:
    """For sliding.cl, as lines of one element."""
    places = _places(footprint, order)
    return _lines(footprint, places, np.ones(len(places), int))


def lines_along(footprint: Footprint, axis: int) -> NDArray[Any]:
    """For sliding.cl, the longest lines that the elements make."""
    edges = np.diff(np.moveaxis(footprint.mask(), axis, -1).view(np.int8), prepend=0, append=0)
    firsts, ends = np.argwhere(edges > 0), np.argwhere(edges < 0)
    places = np.insert(firsts[:, :-1], axis, firsts[:, -1], axis=1)
    return _lines(footprint, places, ends[:, -1] - firsts[:, -1])


def _lines(footprint: Footprint, places: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    weights = places @ dense_strides(footprint.shape)
    return np.column_stack([weights, lengths, places - footprint.starts]).astype(
        np.int32, order="C"
    )


def _places(footprint: Footprint, order: Order) -> NDArray[Any]:
    places = np.argwhere(footprint.mask())
    if order == "centre and half":
        places = places[: len(places) // 2 + 1]
    return places if order == "plain" else np.roll(places, 1, axis=0)
