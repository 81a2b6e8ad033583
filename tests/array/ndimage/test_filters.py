"""The linear, minimum and maximum filters, against SciPy."""

import numpy as np
import pytest
from array_helpers import has_doubles, need

import clwrap.array as xp
from clwrap.array import ndimage

scipy_ndimage = pytest.importorskip("scipy.ndimage")

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
DTYPES = ["bool", "uint8", "int8", "uint16", "int16", "int32", "int64", "float32", "float64"]
CROSS = [[0, 1, 0], [1, 1, 1], [0, 1, 1]]


def image(shape, dtype="float32", seed=0):
    """Noise over most of a small integer's range, with a flat corner, where sums are whole."""
    need(dtype)
    most = {"bool": 2, "uint8": 256, "int8": 128, "uint16": 65536}.get(dtype, 1000)
    least = -most if dtype[0] in "if" else 0
    values = np.random.default_rng(seed).uniform(least, most, shape)
    values[tuple(slice(length // 2) for length in shape)] = most - 1
    return (np.floor(values) if dtype == "bool" else values).astype(dtype)


def compare(name, x, *args, **kwargs):
    expected = getattr(scipy_ndimage, name)(x, *args, **kwargs)
    got = getattr(ndimage, name)(xp.asarray(x), *args, **kwargs).read()
    check(got, expected, f"{name} of {x.shape} {x.dtype} {args} {kwargs}")


def check(got, expected, message=""):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), message
    if expected.dtype.kind in "fc":
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        tolerance = 100 * np.finfo(expected.dtype).eps * scale
        np.testing.assert_allclose(got, expected, 0, tolerance, err_msg=message)
    elif has_doubles():
        np.testing.assert_array_equal(got, expected, message)
    else:  # each axis may truncate the other way
        assert np.abs(got.astype(int) - expected).max(initial=0) <= got.ndim, message


def test_a_gaussian_matches_scipy(either_style):
    compare("gaussian_filter", image((37, 53)), 2)


@pytest.mark.slow
def test_a_gaussian_of_bytes_truncates_as_scipy_does(either_style):
    compare("gaussian_filter", image((37, 53), "uint8"), 2)


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
def test_modes_hold_for_windows_of_any_length(mode, either_style):
    rng = np.random.default_rng(1)
    for shape in [(1, 1), (2, 3), (9, 16), (23, 41)]:
        x = image(shape)
        for taps in [1, 2, 5, 8, 9, 100]:
            weights, origin = rng.normal(size=taps), rng.integers(-(taps // 2), (taps + 1) // 2)
            for axis in (0, 1):
                compare("correlate1d", x, weights, axis, mode=mode, cval=2.5, origin=origin)
                compare("convolve1d", x, weights, axis, mode=mode, cval=2.5, origin=origin)
        for name in ("correlate", "convolve"):
            compare(name, x, rng.normal(size=(4, 3)), mode=mode, cval=-1, origin=(-2, 1))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_gives_scipys_numbers(dtype, either_style):
    x = image((21, 35), dtype)
    compare("minimum_filter", x, (3, 4))
    compare("maximum_filter", x, footprint=CROSS, mode="constant", cval=1)
    if dtype == "bool" and not has_doubles():
        return
    compare("gaussian_filter", x, (1, 2.5))
    compare("uniform_filter", x, 3)
    compare("convolve", x, np.ones((3, 3)) / 9)
    compare("correlate1d", x, [0.1, 0.2, 0.3, 0.4])
    if dtype != "bool":
        compare("sobel", x)


@pytest.mark.slow
@pytest.mark.parametrize("level", [1, 37, 100, 255])
def test_a_flat_region_of_bytes_stays_as_in_scipy(level, either_style):
    x = np.full((20, 20), level, np.uint8)
    for sigma in (0.5, 1, 2, 3.3):
        expected = scipy_ndimage.gaussian_filter(x, sigma) if has_doubles() else x
        got = ndimage.gaussian_filter(xp.asarray(x), sigma)
        np.testing.assert_array_equal(got.read(), expected)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(70,), (5, 6, 19), (12, 17, 3), (3, 4, 5, 6), (3, 1, 4, 2, 5)])
def test_any_number_of_axes(shape, either_style):
    x, rng = image(shape), np.random.default_rng(2)
    compare("gaussian_filter", x, 1.2)
    compare("correlate", x, rng.normal(size=(3,) * len(shape)), mode="wrap")
    compare("correlate", x, rng.normal(size=4), axes=(0,), origin=1)
    compare("maximum_filter", x, 3, axes=-1)


@pytest.mark.slow
def test_derivatives(either_style):
    x, modes = image((9, 14, 19)), ["wrap", "constant", "mirror"]
    compare("gaussian_filter", x, (1, 0, 2), (1, 0, 3), truncate=3)
    compare("gaussian_filter", x, 2, radius=(1, 4), axes=(2, 0), mode=["wrap", "nearest"])
    compare("gaussian_filter1d", x, 1.5, 1, 2)
    for name in ("sobel", "prewitt"):
        compare(name, x, 1, mode=modes, cval=3)
    compare("laplace", x, mode=modes)
    compare("laplace", x, axes=(2, 0))
    for name in ("gaussian_laplace", "gaussian_gradient_magnitude"):
        compare(name, x, (1, 2, 0.7), mode=modes)
    compare("gaussian_laplace", x, (1, 2), axes=(2, 0), truncate=2)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("name", ["uniform_filter", "minimum_filter", "maximum_filter"])
def test_long_boxes(name, dtype, either_style):
    x = image((40, 700), dtype)
    compare(name, x, (201, 350), origin=(3, -100))
    compare(name, x, (1, 202), mode="constant", cval=7)


@pytest.mark.slow
def test_a_cval_that_the_dtype_lacks(either_style):
    x = image((9, 20), "uint8") // 2
    compare("gaussian_filter", x, 1, mode="constant", cval=100.5)
    compare("uniform_filter1d", x, 5, mode="constant", cval=-300, output="float32")
    compare("minimum_filter1d", x, 3, mode="constant", cval=-4, output="int16")
    compare("maximum_filter", x, footprint=CROSS, mode="constant", cval=200.7)
    compare("correlate", x, CROSS, mode="constant", cval=np.nan, output="float32")


@pytest.mark.slow
def test_float16_is_computed_in_float32(either_style):
    x = image((9, 20)).astype("float16")
    for name, size in [("gaussian_filter1d", 1), ("maximum_filter", 3)]:
        expected = getattr(scipy_ndimage, name)(x.astype("float32"), size)
        got = getattr(ndimage, name)(xp.asarray(x), size).read()
        assert got.dtype == np.float16
        np.testing.assert_allclose(got, expected, rtol=1e-3)


@pytest.mark.slow
def test_complex_images_and_weights():
    real = image((6, 7))
    z, weights = real + 1j * image((6, 7), seed=1), np.array([[1, 2j], [3 - 1j, 0.5]])
    for name in ("correlate", "convolve"):
        compare(name, z, weights, mode="constant", cval=1 + 2j)
        compare(name, real, weights)
        compare(f"{name}1d", z, weights[1])
    compare("gaussian_filter", z, 1)
    compare("uniform_filter", z, 3)


@pytest.mark.slow
def test_output_may_be_the_input_or_any_view(either_style):
    host = image((20, 33))
    for name, argument in [("gaussian_filter1d", 1), ("convolve", CROSS), ("minimum_filter", 3)]:
        ours, theirs = getattr(ndimage, name), getattr(scipy_ndimage, name)
        x = xp.asarray(host)
        assert ours(x, argument, output=x) is x
        check(x.read(), theirs(host, argument))
        x, expected = xp.asarray(host), host.copy()
        ours(x[1:, ::-2], argument, output=x[:-1, ::2])
        expected[:-1, ::2] = theirs(host[1:, ::-2], argument)
        check(x.read(), expected)
        x = xp.asarray(host)
        ours(x[:10], argument, output=x[10:])
        check(x.read(), np.concatenate([host[:10], theirs(host[:10], argument)]))


@pytest.mark.slow
def test_weights_on_the_device(either_style):
    x, weights = image((12, 20)), np.array([[0.25, 0, 1], [0, 0.5, 0.125]], np.float32)
    x[8, 9] = np.nan  # which a weight of 0 does not spread
    got = ndimage.convolve(xp.asarray(x), xp.asarray(weights))
    check(got.read(), scipy_ndimage.convolve(x, weights))
    got = ndimage.correlate1d(xp.asarray(x), xp.asarray(weights)[1], 0)
    check(got.read(), scipy_ndimage.correlate1d(x, weights[1], 0))
    x = image((12, 20), "uint8") // 2
    got = ndimage.correlate(xp.asarray(x), xp.asarray(weights))
    check(got.read(), scipy_ndimage.correlate(x, weights))


@pytest.mark.slow
def test_a_nan_reaches_only_the_windows_that_hold_it(either_style):
    x = xp.asarray([1, 2, np.nan, 4, 5, 6, 7], dtype=xp.float32)
    check(ndimage.uniform_filter(x, 3).read()[1:6], np.float32([np.nan] * 3 + [5, 6]))
    assert ndimage.minimum_filter(x, 3).tolist() == [1, 1, 2, 4, 4, 5, 6]


@pytest.mark.slow
def test_filters_work_inside_fuse():
    host = image((12, 20))
    sharpen = xp.fuse(lambda x: 2 * x - ndimage.gaussian_filter(x + 1, 1))
    check(sharpen(xp.asarray(host)).read(), 2 * host - scipy_ndimage.gaussian_filter(host + 1, 1))


def test_empty_images():
    assert ndimage.gaussian_filter(xp.zeros((0, 4), dtype=xp.float32), 1).shape == (0, 4)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: ndimage.gaussian_filter(x.read(), 1), TypeError, "xp.asarray"),
        (lambda x: ndimage.gaussian_filter(x, 1, output=x.read()), TypeError, "xp.asarray"),
        (lambda x: ndimage.gaussian_filter(x, 1, output=x[0]), RuntimeError, "shape"),
        (lambda x: ndimage.gaussian_filter(x, (1, 2, 3)), RuntimeError, "sigma"),
        (lambda x: ndimage.gaussian_filter(x, 1, mode="edge"), RuntimeError, "nearest"),
        (lambda x: ndimage.gaussian_filter(x, 1e12), ValueError, "at most"),
        (lambda x: ndimage.gaussian_filter(x, 1, order=10**8), ValueError, "at most"),
        (lambda x: ndimage.gaussian_filter(x, 1, axes=(0, 0)), ValueError, "twice"),
        (lambda x: ndimage.uniform_filter(x, 10**12), ValueError, "at most"),
        (lambda x: ndimage.uniform_filter(x, 3, origin=2), ValueError, "from -1 to 1"),
        (lambda x: ndimage.correlate(x, [1, 2]), RuntimeError, "2 axes"),
        (lambda x: ndimage.correlate1d(x, []), RuntimeError, "vector"),
        (lambda x: ndimage.affine_transform(x, [1j, 1]), TypeError, "real numbers"),
        (lambda x: ndimage.minimum_filter(x), RuntimeError, "size"),
        (lambda x: ndimage.minimum_filter(x, footprint=[[0]]), ValueError, "no true"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(xp.empty((3, 4), dtype=xp.float32))


@pytest.mark.slow
def test_the_mean_of_a_flat_line_is_its_level(either_style):
    levels = np.arange(256, dtype=np.uint8)[:, None].repeat(16, axis=1)
    for size in [*range(2, 60), 255, 1000]:
        got = ndimage.uniform_filter1d(xp.asarray(levels), size)
        np.testing.assert_array_equal(got.read(), levels)


@pytest.mark.slow
@pytest.mark.parametrize("scalar", [np.uint8, np.array, xp.asarray])
def test_any_scalar_can_be_a_parameter(scalar):
    host = image((9, 20))
    for name, arguments, numbers in [
        ("convolve1d", [[1, 2, 3, 4]], {"origin": 1}),
        ("correlate1d", [[1, 2, 3, 4]], {"origin": 1}),
        ("uniform_filter1d", [], {"size": 3, "origin": 1}),
        ("maximum_filter1d", [], {"size": 3, "origin": 1}),
        ("median_filter", [3, None, None, "constant"], {"cval": 200}),
    ]:
        scalars = {key: scalar(number) for key, number in numbers.items()}
        got = getattr(ndimage, name)(xp.asarray(host), *arguments, **scalars)
        check(got.read(), getattr(scipy_ndimage, name)(host, *arguments, **numbers), name)


@pytest.mark.slow
def test_a_narrow_radius_does_not_overflow():
    host = image((9, 20))
    got = ndimage.gaussian_filter(xp.asarray(host), 40, radius=np.uint8(200))
    check(got.read(), scipy_ndimage.gaussian_filter(host, 40, radius=200))


@pytest.mark.slow
def test_the_output_may_hold_the_weights(either_style):
    host, weights = image((9, 20)), image((9, 20), seed=1)
    output = xp.asarray(weights)
    ndimage.correlate(xp.asarray(host), output[:3], output)
    check(output.read(), scipy_ndimage.correlate(host, weights[:3]))


@pytest.mark.slow
def test_a_real_image_can_have_a_complex_output():
    host = image((9, 20))
    got = ndimage.gaussian_filter(xp.asarray(host), 1, output=xp.complex64)
    check(got.read(), scipy_ndimage.gaussian_filter(host, 1).astype(np.complex64))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cval"), [("minimum_filter", 2**63 - 1), ("maximum_filter", -np.inf)]
)
def test_a_cval_that_never_wins_keeps_integers_exact(either_style, name, cval):
    small, base = image((20,), "int64"), 2**60
    for size in (3, 300):
        got = getattr(ndimage, name)(xp.asarray(small + base), size, mode="constant", cval=cval)
        expected = getattr(scipy_ndimage, name)(small, size, mode="nearest") + base
        np.testing.assert_array_equal(got.read(), expected)
