"""Interpolation and spline filters, against SciPy's."""

import numpy as np
import pytest
from array_helpers import change_limits, has_doubles, need, on_device

import clwrap as cl
import clwrap.array as xp
from clwrap.array import ndimage
from clwrap.array._algorithms.resample import planner
from clwrap.array._core.stream import stream_of

reference = pytest.importorskip("scipy.ndimage")

MODES = ["constant", "grid-constant", "nearest", "reflect", "mirror", "wrap", "grid-wrap"]
TURN = [[0.9, 0.3], [-0.4, 1.1]]


@pytest.fixture(params=["own", "emulated"])
def either_doubles(request, queue):
    """Runs a test again with the coordinates of a device without doubles."""
    if request.param == "emulated":
        stream_of(queue).has_doubles = False


def image(shape, dtype="float32"):
    real, imag = np.random.default_rng(0).uniform(0, 100, (2, *shape))
    kind = np.dtype(dtype).kind
    return {"b": real > 50, "c": real + 1j * imag}.get(kind, real).astype(dtype)


def labels(shape):
    return np.arange(np.prod(shape), dtype="int32").reshape(shape) + 2**30


def compare(name, data, *args, within=1e-3, **kwargs):
    expected = getattr(reference, name)(data, *args, **kwargs)
    if name == "map_coordinates":
        args = (xp.asarray(args[0]),)
    got = getattr(ndimage, name)(xp.asarray(data), *args, **kwargs)
    assert (got.shape, got.dtype) == (expected.shape, on_device(expected.dtype))
    message = f"{name}{args} {kwargs}"
    if within:
        np.testing.assert_allclose(got.read(), expected, rtol=0, atol=within, err_msg=message)
    else:
        np.testing.assert_array_equal(got.read(), expected, err_msg=message)


def test_the_default_is_a_cubic_spline():
    compare("affine_transform", image((19, 23)), TURN, (1, -2), (40, 150), cval=7)
    compare("rotate", image((19, 23)), -200)


def test_labels_are_equal_at_ties():
    for factor in (0.5, 1.5, (2, 3), 2.2):
        compare("zoom", labels((13, 21)), factor, order=0, within=0)


@pytest.mark.slow
@pytest.mark.parametrize("mode", [*MODES, "grid-mirror"])
@pytest.mark.parametrize("order", range(6))
def test_each_order_and_mode(order, mode):
    options = {"order": order, "mode": mode, "cval": -20}
    compare("affine_transform", image((13, 11)), np.multiply(TURN, 0.7), -30, (70, 150), **options)
    for shape in [(1, 2), (3, 1), (5, 4)]:
        compare("affine_transform", image(shape), TURN, -9, (30, 30), prefilter=False, **options)


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
def test_the_last_bit_of_a_coordinate_counts(mode, either_doubles):
    for length in (1, 2, 5, 6):
        halves = np.arange(-40, 41) / 2
        for nudge in (0, 1e-16, -1e-16, 4e-16, -4e-16, 2e-15, -2e-15, 0.3):
            options = {"order": 0, "mode": mode, "cval": -1, "within": 0}
            compare(
                "affine_transform", labels((length,)), [[0.5]], nudge - 20, halves.shape, **options
            )
            compare("affine_transform", labels((length,)), [[0.1]], nudge, (200,), **options)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["constant", "reflect"])
def test_labels_are_equal_after_any_move(mode, either_doubles):
    options = {"order": 0, "mode": mode, "within": 0}
    for shape in [(12, 12), (15, 28), (31, 17)]:
        for angle in (*range(-360, 361, 15), 12.3, 1e6):
            for reshape in (True, False):
                compare("rotate", labels(shape), angle, reshape=reshape, **options)
        for factor in np.arange(2, 40) / 10:
            compare("zoom", labels(shape), factor, **options)
            compare("shift", labels(shape), (factor, -factor), **options)
            compare("affine_transform", labels(shape), [factor, 0.3], (-0.7, factor), **options)
            if mode == "reflect":
                compare("zoom", labels(shape), factor, grid_mode=True, **options)


@pytest.mark.slow
def test_far_from_the_origin_nothing_is_lost(either_doubles):
    signal = image((3_000_000,))
    compare("affine_transform", signal, [[2999.123]], 0.377, (1000,), order=1, within=1e-4)
    compare(
        "affine_transform", signal, [[0.77]], 1e12, (1000,), order=1, mode="mirror", within=1e-4
    )


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", [0, 3])
def test_wild_coordinates(order, mode):
    points = xp.asarray([[np.nan, np.inf, -np.inf, 1e30, -1e30, 2.0**40, -(2.0**61)]], dtype="f4")
    ones = xp.ones(5, dtype="f4")
    got = ndimage.map_coordinates(ones, points, order=order, mode=mode, cval=9).read()
    expected = {"constant": [9] * 7, "grid-constant": [9] * 7, "nearest": [9] + [1] * 6}
    expected = expected.get(mode, [9] * 5 + [1] * 2)
    if order and mode in ("nearest", "grid-constant"):
        expected[0] = np.nan
    np.testing.assert_allclose(got, expected, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f8", "c8", "c16"]
)
def test_dtypes(dtype):
    need(dtype)
    data, kind = image((9, 14), dtype), np.dtype(dtype).kind
    cval = 3 + 4j if kind == "c" else -2.5 if kind != "b" else 1
    compare("zoom", data, 2.5, order=0, within=0)
    compare("shift", data, 1.7, order=0, cval=cval, within=0)
    if kind in "fc":
        within = 1e-3 if dtype == "c8" else 1e-11
        compare("rotate", data, 20, mode="grid-constant", cval=cval, order=5, within=within)
        return
    if has_doubles():
        compare("zoom", data, (25 / 9, 79 / 14), order=1, within=0)
    if kind != "b":
        compare("rotate", data, 20, cval=cval, within=0)


@pytest.mark.slow
def test_integers_are_rounded_and_clipped():
    data = np.array([-1e10, -128.5, -2.5, -0.5, 0.49, 0.5, 2.5, 255.5, 2**23 + 1, 1e10], "f4")
    for output in ("i1", "u1", "i4"):
        compare("shift", data, 1, output, order=0, cval=1e30, within=0)
    compare("shift", np.arange(5, dtype="u1"), 1, order=0, cval=300, within=0)
    for output in ("u1", "u4", "i8"):
        compare("shift", np.array([-5, 2**30 + 1, 7], "i4"), 1, output, order=0, cval=-1, within=0)
    huge = xp.asarray([2**63 - 1, 2**62 + 1])
    assert ndimage.shift(huge, 1, order=0, cval=-np.inf).tolist() == [-(2**63), 2**63 - 1]


@pytest.mark.slow
def test_halves():
    data = image((9, 14), "f2")
    for order in (0, 3):
        got = ndimage.rotate(xp.asarray(data), 20, order=order)
        assert got.dtype == "f2"
        expected = reference.rotate(data.astype("f4"), 20, order=order)
        np.testing.assert_allclose(got.read(), expected, atol=0.07)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "u1"])
def test_coordinates_of_any_dtype_and_shape(dtype):
    need(dtype)
    points = np.random.default_rng(1).uniform(0 if dtype == "u1" else -9, 20, (2, 3, 50, 4))
    compare("map_coordinates", image((9, 14)), points.astype(dtype), order=1, mode="grid-wrap")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["constant", "nearest"])
@pytest.mark.parametrize("order", [0, 2, 3])
def test_float32_coordinates_at_ties_and_edges(order, mode):
    halves = np.arange(-4, 16, dtype="f4") / 2
    halves[4] = -0.0
    points = np.concatenate([halves, halves * np.float32(1 - 2**-24), halves * (1 + 2**-23)])
    compare("map_coordinates", image((6,)), points[None], order=order, mode=mode, cval=-1)


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, 3])
def test_volumes_and_colours(order, either_style):
    volume, options = image((10, 11, 12)), {"order": order, "mode": "nearest"}
    compare("zoom", volume, (1.5, 0.7, 2), **options)
    compare("zoom", volume, (1.5, 2, 1), **options)
    compare("zoom", volume, (1.5, 2, 1), prefilter=False, **options)
    compare("shift", volume, (0, 0, 0), **options)
    compare("rotate", volume, 25, (-1, 0), prefilter=False, **options)
    compare("rotate", image((2, 7, 9, 3)), 25, (1, 2), **options)
    homogeneous = np.array([[1, 0, 0, 0], [0, 0.8, 0.3, 1], [0, -0.2, 1.2, 2], [0, 0, 0, 1]])
    compare("affine_transform", volume, homogeneous, **options)
    compare("affine_transform", volume, homogeneous[:3], output_shape=(14, 5, 5), **options)
    compare("affine_transform", volume, [[0.5], [0.3], [1]], output_shape=(14,), **options)
    compare("zoom", image((3, 4, 2, 3, 4)), 1.4, order=order)


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_spline_filters(dtype, mode, either_style):
    need(dtype)
    within = 1e-3 if dtype == "f4" else 1e-11
    for order in range(2, 6):
        compare("spline_filter", image((22, 150), dtype), order, dtype, mode, within=within)
        # SciPy 1.17 is inexact when it reflects a short line, so the samples are the reference.
        for length in (1, 2, 3, 6):
            data = image((length,), dtype)
            spline = ndimage.spline_filter1d(xp.asarray(data), order, output=dtype, mode=mode)
            same = {"nearest": "reflect", "grid-constant": "mirror"}.get(mode, mode)
            back = reference.shift(spline.read(), 0, order=order, mode=same, prefilter=False)
            np.testing.assert_allclose(back, data, atol=within)


@pytest.mark.slow
def test_spline_filters_give_the_widest_floats():
    compare("spline_filter1d", image((5, 30), "u1"), axis=0)
    compare("spline_filter1d", image((5, 30), "u1"), order=1, within=0)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(70001,), (3, 9001), (9001, 3), (301, 259), (3, 130, 67, 3)])
def test_tiles_cover_any_shape(shape, either_style, queue):
    change_limits(queue, compute_units=1)  # so that a work item takes several elements
    compare("zoom", labels(shape), 1.1, order=0, within=0)
    if len(shape) > 2:
        compare("rotate", labels(shape), 10, (0, 2), order=0, within=0)


@pytest.mark.slow
def test_the_kernels_of_huge_arrays(monkeypatch, either_style, either_doubles):
    monkeypatch.setattr(planner, "NARROW_LIMIT", 0)
    compare("rotate", labels((20, 19, 3)), 40, order=0, mode="reflect", within=0)


@pytest.mark.slow
def test_views_and_outputs():
    data = image((20, 20))
    x = xp.asarray(data)
    turn = np.float32(TURN)  # which a device without doubles holds too
    expected = reference.affine_transform(data[::-2, 3:].T, turn, output_shape=(10, 20), order=1)
    output = x[::2]
    result = ndimage.affine_transform(x[::-2, 3:].T, xp.asarray(turn), output=output, order=1)
    assert result is output
    data[::2] = expected
    np.testing.assert_allclose(x.read(), data, atol=1e-3)
    ndimage.affine_transform(x, TURN, output=x, order=1)
    np.testing.assert_allclose(x.read(), reference.affine_transform(data, TURN, order=1), atol=1e-3)
    points = xp.asarray(image((2, 300)) / 5)
    expected = reference.map_coordinates(x.read(), points.read()[:, ::-1], order=1)
    ndimage.map_coordinates(x, [points[0, ::-1], points[1, ::-1]], order=1)
    ndimage.map_coordinates(x, points[:, ::-1], points[0], order=1)
    np.testing.assert_allclose(points[0].read(), expected, atol=1e-3)


@pytest.mark.slow
def test_special_factors():
    x = xp.asarray(image((4, 5)))
    assert ndimage.zoom(x, 1).tolist() == x.tolist()
    assert ndimage.zoom(x, (0, 2)).shape == (0, 10)
    assert ndimage.affine_transform(x, [0, 1], (2, 0), order=0).tolist() == [x[2].tolist()] * 4
    compare("zoom", image((4, 5)), (0.25, 2), order=1)
    compare("rotate", image((0, 5)), 45, cval=2)
    with pytest.warns(UserWarning, match="grid-constant"):
        ndimage.zoom(x, 2, order=1, grid_mode=True)


def test_new_shapes_and_angles_need_no_build(monkeypatch):
    ndimage.rotate(xp.asarray(image((19, 23))), 10)
    x = xp.asarray(image((41, 37)))
    monkeypatch.setattr(cl.Program, "__init__", None)
    assert ndimage.rotate(x, 90, cval=3).shape == (37, 41)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (RuntimeError, "order", lambda x: ndimage.shift(x, 1, order=6)),
        (RuntimeError, "order", lambda x: ndimage.spline_filter(x, 1)),
        (RuntimeError, "mode", lambda x: ndimage.shift(x, 1, mode="edge")),
        (RuntimeError, "shift needs", lambda x: ndimage.shift(x, [1, 2, 3])),
        (RuntimeError, "one axis", lambda x: ndimage.shift(x[0, 0], 1)),
        (RuntimeError, "one axis", lambda x: ndimage.map_coordinates(x, x[0, :2])),
        (RuntimeError, "a row for each", lambda x: ndimage.map_coordinates(x, x)),
        (RuntimeError, "a row for each", lambda x: ndimage.affine_transform(x, [1, 2, 3])),
        (RuntimeError, "output must have shape", lambda x: ndimage.zoom(x, 2, x)),
        (ValueError, "last row", lambda x: ndimage.affine_transform(x, np.ones((3, 3)))),
        (ValueError, "negative", lambda x: ndimage.zoom(x, -1)),
        (ValueError, "two integers", lambda x: ndimage.rotate(x, 1, (0.5, 1))),
        (ValueError, "axis", lambda x: ndimage.rotate(x, 1, (0, 2))),
        (ValueError, "axis", lambda x: ndimage.rotate(x, 1, (1, -1))),
        (ValueError, "finite", lambda x: ndimage.rotate(x, np.nan)),
        (ValueError, "no samples", lambda x: ndimage.rotate(x[:0], 45, mode="wrap")),
        (
            ValueError,
            "too many",
            lambda x: ndimage.shift(x[(0, 0, *[None] * 12)], 1, prefilter=False),
        ),
        (TypeError, "real", lambda x: ndimage.map_coordinates(x, [[1j], [1]])),
        (TypeError, "real", lambda x: ndimage.shift(x, 1, cval=1j)),
        (TypeError, "asarray", lambda x: ndimage.map_coordinates(x, np.ones((2, 2)))),
        (MemoryError, "", lambda x: ndimage.zoom(x, 1e7)),
    ],
)
def test_mistakes(error, words, call):
    with pytest.raises(error, match=words or None):
        call(xp.asarray(image((3, 4))))
