"""Views with any strides, which stay inside their array."""

import numpy as np
import pytest
from array_helpers import check, pair

import clwrap.array as xp
from clwrap.array.lib.stride_tricks import as_strided

numpys = np.lib.stride_tricks.as_strided


def test_random_views_are_numpys_or_refused():
    rng, (a, x), taken = np.random.default_rng(0), pair(60), 0
    places = np.arange(-200, 200, dtype=np.int32)[200:]  # NumPy may reach outside
    for _ in range(500):
        shape = rng.integers(1, 5, rng.integers(1, 4))
        strides = 4 * rng.integers(-2, 14, len(shape))
        reached = numpys(places, shape, strides)
        if reached.min() < 0 or reached.max() >= a.size:
            with pytest.raises(ValueError, match="only those from 0 to 59"):
                as_strided(x, shape, strides)
            continue
        view, taken = as_strided(x, shape, strides), taken + 1
        assert view.shape == reached.shape
        assert not view.flags.writeable or len(np.unique(reached)) == reached.size
        if taken % 100 == 0:
            check(view, a[reached])
    assert taken > 200


@pytest.mark.slow
@pytest.mark.parametrize(
    "use",
    [
        lambda np, v: v + v[::-1],
        lambda np, v: v.max(axis=-2),
        lambda np, v: v.sum(axis=(0, 3)),
        lambda np, v: v.reshape(-1, 4),
        lambda np, v: v @ v.swapaxes(-1, -2),
        lambda np, v: np.cumsum(v, axis=1),
        lambda np, v: np.sort(v, axis=0),
        lambda np, v: v[v > 0],
    ],
)
def test_overlapping_blocks_are_operands(use):
    a, x = pair((8, 10), "float32")
    blocks = {"shape": (3, 4, 4, 4), "strides": (-80, 8, -40, 4)}
    check(use(xp, as_strided(x[::-1], **blocks)), use(np, numpys(a[::-1], **blocks)))


def test_defaults():
    a, x = pair((4, 6))
    check(as_strided(x, (3, 2)), numpys(a, (3, 2)))
    check(as_strided(x[:, 1:], (3, 2)), numpys(a[:, 1:], (3, 2)))
    check(as_strided(x[1:], ()), numpys(a[1:], ()))
    assert as_strided(x.T).strides == a.T.strides


def test_strides_that_are_never_taken_can_be_any():
    a, x = pair(6)
    check(as_strided(x, (1, 6), (2**80, 4)), a[None])
    assert as_strided(x[:0], (0, 9), (4, 2**80)).read().shape == (0, 9)


def test_only_separate_elements_can_be_written():
    a, x = pair((3, 3))
    as_strided(x, (3,), (16,), writeable=True)[...] = 7
    np.fill_diagonal(a, 7)
    check(x, a)
    frozen = as_strided(x, writeable=False)
    for view in (frozen, as_strided(frozen), as_strided(x, (2, 2), (4, 4))):
        with pytest.raises(ValueError, match="read-only"):
            view[...] = 0


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda x: as_strided(x, (7,)), "from 0 to 6 in memory.*from 0 to 5"),
        (lambda x: as_strided(x[::-1], (2,), (4,)), "from 0 to 1 in memory.*from -5 to 0"),
        (lambda x: as_strided(x[:0], (1,)), "no elements"),
        (lambda x: as_strided(x, (3,), (2,)), "count bytes.*multiples of 4"),
        (lambda x: as_strided(x, (2, 3), (4,)), "needs 2 strides, got 1"),
        (lambda x: as_strided(x, (2,), (0,), writeable=True), "overlap"),
    ],
)
def test_mistakes(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake(xp.empty(6, xp.int32))
