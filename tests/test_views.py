"""Views, and host arrays, whose elements do not lie one after another."""

import numpy as np
import pytest
from helpers import or_skip

import clwrap as cl

NUMBERS = np.arange(6 * 6 * 6, dtype=np.int32).reshape(6, 6, 6)
SIX_ELEMENTS = [
    np.s_[0, 0],
    np.s_[1, :, 2],
    np.s_[:, 3, 1:2],
    np.s_[2:3, :, 4:5],
]
TWO_BY_THREE = [
    np.s_[1, :2, 2:5],
    np.s_[:2, 1:4, 0],
    np.s_[3:5, 2:3, :3],
    np.s_[4:5, 4:, 3:],
]


@pytest.mark.parametrize("kind", [cl.Buffer, cl.SVM])
def test_copy_between_strided_views_of_different_shapes(context, queue, kind):
    source = or_skip(lambda: kind.from_array(context, NUMBERS))
    target = kind.from_array(context, NUMBERS)
    flat = SIX_ELEMENTS[:2]
    groups = [
        (SIX_ELEMENTS, SIX_ELEMENTS),
        (TWO_BY_THREE, TWO_BY_THREE),
        (flat, TWO_BY_THREE),
        (TWO_BY_THREE, flat),
    ]
    for here, there in [(a, b) for ours, theirs in groups for a in ours for b in theirs]:
        expected = np.full_like(NUMBERS, -1)
        expected[there] = NUMBERS[here].reshape(expected[there].shape)
        target.fill(queue, -1)
        source[here].copy_to(queue, target[there])
        assert np.array_equal(target.read(queue), expected), (here, there)
