"""`distance_transform_edt`, against SciPy."""

import numpy as np
import pytest
from array_helpers import check, has_doubles, on_device

import clwrap.array as xp
from clwrap.array import ndimage

scipy = pytest.importorskip("scipy.ndimage")

SHAPES = [(1,), (1500,), (1, 65), (257, 1), (300, 530), (700, 3), (20, 70, 33), (4, 5, 6, 7)]


def images(shape):
    rng = np.random.default_rng(0)
    yield from (rng.random(shape) > share for share in (0, 0.001, 0.05, 0.6, 1))
    # From its centre, all of a ball's edge is about equally far.
    yield (
        sum((x - n // 2) ** 2 for x, n in zip(np.indices(shape), shape, strict=True))
        < max(shape) ** 2 // 5
    )


def check_transform(image, sampling=None):
    expected = scipy.distance_transform_edt(image, sampling, return_indices=True)
    found = ndimage.distance_transform_edt(xp.asarray(image), sampling, return_indices=True)
    check(found, expected, ulps=0 if has_doubles() else 4)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_distances_and_indices_are_scipys(shape, either_style):
    for image in images(shape):
        check_transform(image)
        check_transform(image, [2, 0.5, 1.5, 1][: len(shape)])


@pytest.mark.slow
def test_a_spacing_that_rounds(either_style):
    for image in images((130, 270)):
        for sampling in (0.1, (1e-3, 7.3), (0, 1.1)):
            found = ndimage.distance_transform_edt(xp.asarray(image), sampling)
            check(found, scipy.distance_transform_edt(image, sampling), ulps=16)


@pytest.mark.slow
def test_squares_beyond_32_bits(either_style):
    image = np.ones((2, 150_000), bool)
    image[0, 7] = image[1, 30_000] = False
    check_transform(image)
    check_transform(image.T)


@pytest.mark.slow
def test_outputs_may_be_views_and_overlap_the_input():
    image = (np.random.default_rng(0).random((9, 9)) > 0.1).astype(on_device("float64"))
    expected = scipy.distance_transform_edt(image[::-1], return_indices=True)
    x, indices = xp.asarray(image), xp.empty((9, 9, 2), dtype=xp.int32).T
    assert ndimage.distance_transform_edt(x[::-1], None, True, True, x.T, indices) is None
    check((x.T, indices), expected, ulps=2)
    check(ndimage.distance_transform_edt(x.T, None, False, True), expected[1])


@pytest.mark.slow
def test_empty_and_0d_images():
    check_transform(np.ones((3, 0), bool))
    check_transform(np.array(True))


def test_mistakes():
    x = xp.empty((4, 4), dtype=xp.int32)
    for error, options in [
        (RuntimeError, {"return_distances": False}),
        (RuntimeError, {"indices": xp.empty((2, 4, 4), dtype=xp.int32)}),
        (RuntimeError, {"indices": x, "return_indices": True}),
        (RuntimeError, {"distances": x}),
        (RuntimeError, {"sampling": (1, 2, 3)}),
        (ValueError, {"sampling": np.nan}),
        (TypeError, {"distances": np.zeros((4, 4))}),
    ]:
        with pytest.raises(error):
            ndimage.distance_transform_edt(x, **options)
