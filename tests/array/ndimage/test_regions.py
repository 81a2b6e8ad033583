"""`label` and `binary_fill_holes`, against SciPy."""

import numpy as np
import pytest
from array_helpers import DTYPES, change_limits, check, need

import clwrap as cl
import clwrap.array as xp
from clwrap.array import ndimage

scipy = pytest.importorskip("scipy.ndimage")

SHAPES = [(1,), (20_000,), (1, 70), (300, 1), (3000, 3), (70, 255), (67, 256), (150, 601)]
SHAPES += [(9, 11, 13), (40, 17, 19), (5, 40, 300), (2, 1, 900), (6, 5, 7, 9), (3, 2, 4, 3, 5)]


def noise(shape, share=0.55, seed=0):
    return np.random.default_rng(seed).random(shape) < share


def spiral(n):
    """One path, with one of background between its turns."""
    rows, columns = np.indices((n, n))
    image = np.minimum.reduce([rows, columns, n - 1 - rows, n - 1 - columns]) % 2 == 0
    turns = np.arange(n // 2 - 1)
    image[turns + 1, turns] ^= True
    return image


def check_labels(image, structure=None):
    expected, count = scipy.label(image, structure)
    labels, found = ndimage.label(xp.asarray(image), structure)
    assert (type(found), found) == (int, count)
    check(labels, expected)


def test_regions_are_numbered_as_scipy_does():
    check_labels(noise((150, 601)))
    check_labels(noise((150, 601), 0.4), np.ones((3, 3)))


@pytest.mark.slow
def test_any_shape_and_structure(either_style):
    rng = np.random.default_rng(0)
    for seed, shape in enumerate(SHAPES):
        check_labels(noise(shape, seed=seed))
        for share in (0.1, 0.4, 0.7, 1):
            structure = rng.random((3,) * len(shape)) < rng.choice([0.1, 0.3, 1])
            check_labels(noise(shape, share, seed), structure | np.flip(structure))


@pytest.mark.slow
def test_patterns_that_make_long_chains(either_style):
    rows, columns = np.indices((515, 515))
    comb = (columns % 2 == 0) & (rows + columns > 514) | (rows == 514)
    for image in (spiral(515), (rows + columns) % 2 == 0, columns % 2 == 0, comb, rows < 0):
        check_labels(image)
        check_labels(image, np.ones((3, 3)))


@pytest.mark.slow
@pytest.mark.parametrize("group", [4, 64])
def test_small_groups(queue, group):
    change_limits(queue, is_cpu=False, group=group)
    check_labels(noise((70, 300), 0.4), np.ones((3, 3)))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [each for each in DTYPES if "complex" not in each])
def test_any_dtype_and_view(dtype):
    need(dtype)
    image = (noise((9, 14)) * (0.25 if "float" in dtype else 64)).astype(dtype)
    check(ndimage.label(xp.asarray(image).T[::-2])[0], scipy.label(image.T[::-2] != 0)[0])
    check(ndimage.label(xp.ones(3), output=dtype)[0], np.ones(3, dtype))


@pytest.mark.slow
def test_the_output_may_be_a_view_of_the_input():
    image = noise((20, 20)).astype("int16")
    expected, count = scipy.label(image)
    x = xp.asarray(image)
    assert ndimage.label(x, xp.asarray(scipy.generate_binary_structure(2, 1)), x.T) == count
    check(x.T, expected.astype("int16"))


@pytest.mark.slow
def test_an_output_that_is_too_narrow_is_left_alone():
    x, output = xp.arange(512) % 2, xp.zeros(512, dtype=xp.uint8)
    with pytest.raises(RuntimeError, match="cannot number 256 regions"):
        ndimage.label(x, output=output)
    assert not output.any()
    assert ndimage.label(x[:-1], output=output[:-1]) == 255


@pytest.mark.slow
def test_empty_and_0d_images():
    for image in (np.zeros((0, 3), bool), np.array(True), np.array(False)):
        check_labels(image)
    check(ndimage.binary_fill_holes(xp.zeros((0, 3))), np.zeros((0, 3), bool))


def test_mistakes():
    x = xp.empty((4, 4), dtype=xp.int32)
    for error, arguments in [
        (RuntimeError, (x, [1, 1, 1])),
        (ValueError, (x, np.ones((3, 5)))),
        (AssertionError, (x, np.tri(3))),
        (ValueError, (x, None, x[1:])),
        (TypeError, (x, None, np.zeros((4, 4)))),
        (TypeError, (np.zeros(3),)),
        (TypeError, (xp.empty(3, dtype=xp.complex64),)),
        (cl.UnsupportedError, (xp.broadcast_to(x[0, 0], (2**17, 2**17)),)),
    ]:
        with pytest.raises(error):
            ndimage.label(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"axes": (0, 2)},
        {"axes": 1},
        {"structure": np.ones((3, 3, 3))},
        {"structure": np.ones((1, 5, 3))},
        {"structure": np.eye(5)[::-1], "axes": (2, 1)},
        {"structure": [[1, 0, 0, 0, 1]], "axes": (0, 2)},
        {"structure": np.ones((2, 2, 2))},
        {"origin": (0, 1, -1)},
    ],
)
def test_holes_are_filled(options):
    for share in (0.5, 0.9):
        image = noise((12, 30, 41), share)
        expected = scipy.binary_fill_holes(image, **options)
        check(ndimage.binary_fill_holes(xp.asarray(image), **options), expected)


@pytest.mark.slow
def test_a_maze_is_a_hole_only_once_it_is_closed(either_style):
    image = spiral(301)
    check(ndimage.binary_fill_holes(xp.asarray(image)), image)
    image[1, 0] = True
    x = xp.asarray(image, dtype=xp.float32)
    assert ndimage.binary_fill_holes(x, output=xp.uint8).dtype == xp.uint8
    assert ndimage.binary_fill_holes(x, output=x) is None
    check(x, np.ones(image.shape, "float32"))


@pytest.mark.slow
def test_inside_fuse():
    @xp.fuse
    def measure(x):
        labels = xp.zeros_like(x, dtype=xp.int32)
        before = labels + 1
        count = ndimage.label(x > 0.5, output=labels)
        depths = ndimage.distance_transform_edt(ndimage.binary_fill_holes(x > 0.5))
        return before, labels, ndimage.maximum(depths * 2, labels, range(count))

    image = np.random.default_rng(0).random((20, 30), "float32")
    labels, count = scipy.label(image > 0.5)
    depths = scipy.distance_transform_edt(scipy.binary_fill_holes(image > 0.5))
    expected = (np.ones_like(labels), labels, scipy.maximum(depths * 2, labels, range(count)))
    check(measure(xp.asarray(image)), expected, ulps=2)
