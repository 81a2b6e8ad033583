"""What `clwrap check` compares `ndimage` with. It is plain NumPy, since SciPy is no dependency."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

__all__ = ["bell", "distances", "grow", "label", "windows"]

Image = NDArray[Any]

IMAGE = np.random.RandomState(1).standard_normal((301, 515)).astype(np.float32)

bell = np.exp(-0.5 * np.arange(-4, 5) ** 2)
bell /= bell.sum()


def windows(*shape: int) -> Image:
    """The window around each pixel of IMAGE, which is reflected at its edges."""
    margins = [(length // 2, (length - 1) // 2) for length in shape]
    return sliding_window_view(np.pad(IMAGE.astype(float), margins, "symmetric"), shape)


def label(mask: Image) -> Image:
    """Spread the least of the pixels' numbers through each region, and then renumber them."""
    numbers = np.where(mask, np.arange(mask.size).reshape(mask.shape), mask.size)
    while True:
        x = np.pad(numbers, 1, "edge")
        least = np.min([numbers, x[:-2, 1:-1], x[2:, 1:-1], x[1:-1, :-2], x[1:-1, 2:]], axis=0)
        if np.array_equal(least[mask], numbers[mask]):
            return np.where(mask, np.searchsorted(np.unique(numbers), numbers) + 1, 0)
        numbers[mask] = least[mask]


def grow(seeds: Image, mask: Image) -> Image:
    """The regions of a mask that have a seed in them."""
    labels = label(mask)
    return np.isin(labels, labels[seeds])


def distances(targets: Image) -> Image:
    """From each pixel to the nearest target."""
    rows, columns = np.indices(targets.shape)
    each = [np.hypot(rows - row, columns - column) for row, column in np.argwhere(targets)]
    return np.asarray(np.min(each, axis=0))
