"""Lines that are long enough for several parts, each of several tiles."""

import numpy as np
import pytest
from array_helpers import change_limits, check, pair

import clwrap.array as xp


@pytest.mark.parametrize(
    "shape", [(3, 70_001), pytest.param((1, 600_001), marks=pytest.mark.slow)], ids=str
)
def test_long_lines_sort_stably(shape, either_style, queue):
    change_limits(queue, compute_units=2)
    a, x = pair(shape, "float32", most=30_000)
    check(xp.argsort(x), np.argsort(a, kind="stable"))
