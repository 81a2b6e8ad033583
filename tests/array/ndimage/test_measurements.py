"""The statistics of regions, against SciPy."""

import numpy as np
import pytest
from array_helpers import DTYPES, check, need, on_device

import clwrap.array as xp
from clwrap.array import ndimage

scipy = pytest.importorskip("scipy.ndimage")

pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")

STATISTICS = ["sum_labels", "sum", "mean", "variance", "standard_deviation", "minimum", "maximum"]
POINTS = ["minimum_position", "maximum_position", "center_of_mass"]

RNG = np.random.default_rng(0)
VALUES = RNG.permutation(30 * 41).reshape(30, 41).astype("float32")
LABELS = RNG.choice(np.array([0, 1, 2, 3, 5, 9], "int32"), VALUES.shape)
HUGE = 2**62


def compare(name, values, labels=None, index=None):
    expected = getattr(scipy, name)(values, labels, index)
    on = None if labels is None else xp.asarray(labels)
    found = getattr(ndimage, name)(xp.asarray(values), on, index)
    if name in POINTS:
        assert type(found) is type(expected)
    else:
        assert (found.shape, found.dtype) == (expected.shape, on_device(expected.dtype)), name
        found = found.read()
    np.testing.assert_allclose(found, expected, rtol=2e-6, err_msg=name)


def test_sums():
    compare("sum_labels", VALUES, LABELS, [5, 1, 4])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("labels", "index"),
    [
        (None, None),
        (LABELS, None),
        (LABELS, 3),
        (LABELS, np.uint8(0)),
        (LABELS, range(1, 10)),
        (LABELS, [9, 0, 4, 9, 1, 700]),
        (LABELS, [[1, 2, 3], [5, 5, 4]]),
        (LABELS, [-1, 2, 2**32 + 3]),
        (LABELS - 3, [-3, 6, 1]),
        (LABELS + np.int64(HUGE), [HUGE + 1, HUGE + 4]),
        (LABELS + np.int64(HUGE), [HUGE + 1, 1, HUGE + 2]),
        (LABELS.astype("float32") / 2, [0.5, 4.5, 0.7, 1]),
        (LABELS > 2, [1, 0]),
    ],
)
def test_every_form_of_labels_and_index(labels, index):
    is_nested = np.ndim(index) > 1  # SciPy's centres then make no sense
    for name in STATISTICS + POINTS[: 2 if is_nested else 3]:
        if labels is not None and labels.ndim > 1 and np.ndim(index):
            compare(name, VALUES.ravel(), labels.ravel(), index)
        else:
            compare(name, VALUES, labels, index)


@pytest.mark.slow
def test_images_and_labels_that_broadcast(either_style):
    for name in [*STATISTICS, *POINTS, "median"]:
        for labels in (LABELS, LABELS[0], LABELS[:, :1]):
            compare(name, VALUES, labels, [2, 1, 9])
    compare("median", VALUES, LABELS, 2)
    compare("median", VALUES)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [each for each in DTYPES if "complex" not in each])
def test_any_dtype(dtype):
    need(dtype)
    values = (VALUES % 101).astype(dtype)
    for name in ("mean", "minimum", "maximum", "median"):
        compare(name, values, LABELS.astype(dtype), [1, 0])
    compare("maximum", values, LABELS)


@pytest.mark.slow
def test_an_index_on_the_device_or_empty():
    x, labels = xp.asarray(VALUES), xp.asarray(LABELS)
    check(ndimage.maximum(x, labels, xp.arange(11)), scipy.maximum(VALUES, LABELS, range(11)))
    check(ndimage.maximum(x, labels, labels.max()), scipy.maximum(VALUES, LABELS, 9))
    check(ndimage.mean(x, labels, []), np.zeros(0))
    check(ndimage.median(x, labels, [4]), np.array([np.nan], "float32"))
    check(ndimage.sum_labels(x[:0], labels[:0], [1]), np.zeros(1))
    assert ndimage.center_of_mass(x, labels, []) == []


@pytest.mark.slow
def test_nans_and_infinities():
    values = np.array([np.nan, 1, np.nan, np.inf, np.nan, -np.inf], "float32")
    labels = np.array([1, 1, 2, 3, 3, 4], "int32")
    for name in ("minimum", "maximum", "minimum_position", "maximum_position", "sum_labels"):
        compare(name, values, labels, [1, 2, 3, 4, 5])


@pytest.mark.slow
def test_extrema_gives_the_first_of_equal_elements():
    x, labels = xp.asarray([[1, 7, 7], [1, 2, 2]]), xp.asarray([[1, 1, 1], [1, 2, 2]])
    least, greatest, *places = ndimage.extrema(x, labels, [1, 2])
    assert (least.tolist(), greatest.tolist()) == ([1, 2], [7, 2])
    assert places == [[(0, 0), (1, 1)], [(0, 1), (1, 1)]]


@pytest.mark.slow
def test_large_and_small_regions_are_accurate(either_style):
    values = (1000 + np.random.default_rng(0).random((1500, 1500))).astype("float32")
    labels = np.ones(values.shape, "int32")
    labels[-1, -2:], values[-1, -2:] = 2, (1e-9, 3e-9)
    for name in ("sum_labels", "variance", "center_of_mass"):
        compare(name, values, labels, [1, 2])


@pytest.mark.slow
def test_boxes(either_style):
    for shape in [(50,), (60, 70), (7, 8, 9)]:
        labels = scipy.label(np.random.default_rng(0).random(shape) < 0.3)[0] * 2 - 3
        for most in (0, 3, 2000):
            assert ndimage.find_objects(xp.asarray(labels), most) == scipy.find_objects(
                labels, most
            )
    for labels in (np.array(2), np.zeros(3, "int32"), np.array([False, True])):
        assert ndimage.find_objects(xp.asarray(labels)) == scipy.find_objects(labels.astype(int))


@pytest.mark.slow
def test_mistakes():
    x = xp.ones(4, dtype=xp.int32)
    for error, function, arguments in [
        (ValueError, ndimage.minimum, (x, x, 2)),
        (ValueError, ndimage.maximum_position, (x[:0],)),
        (ValueError, ndimage.mean, (x, x[1:])),
        (ValueError, ndimage.find_objects, (x[:0],)),
        (TypeError, ndimage.find_objects, (x / 2,)),
        (TypeError, ndimage.sum_labels, (x, np.ones(4))),
        (TypeError, ndimage.sum_labels, (x * 1j, x, [1])),
        (TypeError, ndimage.sum_labels, (x, x, "1")),
    ]:
        with pytest.raises(error):
            function(*arguments)
