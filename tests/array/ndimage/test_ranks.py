"""Median, rank and percentile filters, against SciPy and against sorted windows."""

import numpy as np
import pytest
from array_helpers import DTYPES, change_limits, check, need

import clwrap as cl
import clwrap.array as xp
from clwrap.array import ndimage
from clwrap.array._algorithms.rank import planner
from clwrap.array._algorithms.rank.networks import Network
from clwrap.array._core.stream import stream_of

scipy_ndimage = pytest.importorskip("scipy.ndimage")
pytestmark = pytest.mark.filterwarnings("ignore:the trace counts")

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
REAL_DTYPES = [dtype for dtype in DTYPES if "complex" not in dtype]
LARGE = (43, 51)  # enough for a network, and no whole number of tiles


def image(shape, dtype="float32"):
    """Random bits, so that floats have NaNs of both signs, and integers their whole range."""
    need(dtype)
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    x = rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    if dtype.kind == "f":
        special = rng.choice(np.array([np.nan, -np.nan, np.inf, -np.inf, 1], dtype), shape)
        x = np.where(rng.random(shape) < 0.3, special, x)
    return x


def noise(shape, dtype="float32"):
    return np.random.default_rng(1).uniform(0, 100, shape).astype(dtype)


def compare(name, x, *args, **kwargs):
    expected = getattr(scipy_ndimage, name)(x, *args, **kwargs)
    got = getattr(ndimage, name)(xp.asarray(x), *args, **kwargs)
    check(got, expected, message=f"{name} of {x.shape} {x.dtype} {args} {kwargs}")


def compare_with_sorting(x, rank, footprint, mode="reflect", origin=0):
    """Returns the name of the kernel that gave the result."""
    befores = np.array(footprint.shape) // 2 + origin
    widths = np.stack([befores, footprint.shape - befores - 1], axis=1)
    numpy_mode = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}.get(mode, mode)
    padded = np.pad(x, widths, numpy_mode)
    windows = np.lib.stride_tricks.sliding_window_view(padded, footprint.shape)[..., footprint]
    on_device = xp.asarray(x)
    with cl.trace() as trace:
        got = ndimage.rank_filter(on_device, rank, footprint=footprint, mode=mode, origin=origin)
    assert got.dtype == x.dtype
    np.testing.assert_array_equal(got.read(), np.sort(windows, kind="stable")[..., rank])
    return trace.commands[-1].name


def box(*shape):
    return np.ones(shape, bool)


def cuts_long_loops(queue):
    return stream_of(queue).limits.quirks.cuts_long_loops_short


def test_a_median_matches_scipy(either_style):
    compare("median_filter", noise(LARGE), 3)


def test_a_network_selects_every_rank_of_any_footprint():
    rng = np.random.default_rng(0)
    for _ in range(30):
        places = np.argwhere(rng.random(rng.integers(2, 7, 2)) < 0.8).tolist() or [[0, 0]]
        windows = [frozenset((i + k, j) for i, j in places) for k in range(rng.integers(1, 5))]
        rank, x = rng.integers(len(places)), rng.integers(0, 50, (10, 6, 100))
        network = Network(windows, rank, 0)
        names = {"v": [x[place] for place in network.places]}
        names |= {"LESSER": np.minimum, "GREATER": np.maximum}
        exec("\n".join(line.removeprefix("Keys ") for line in network.statements()), names)
        for window, result in zip(windows, network.results, strict=True):
            expected = np.sort([x[place] for place in window], axis=0)[rank]
            np.testing.assert_array_equal(eval(network.name(result), names), expected)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_each_method_orders_each_dtype_with_nans_last(dtype, either_style, queue, monkeypatch):
    monkeypatch.setattr(planner, "_LEAST_FOR_GPU_HEAPS", 0)
    x = image(LARGE, dtype)
    assert "network" in compare_with_sorting(x, 7, box(3, 4))
    assert "search" in compare_with_sorting(x, 90, box(12, 13))
    assert "search" in compare_with_sorting(x, -3, box(12, 13))
    assert "heaps" in compare_with_sorting(x.ravel(), 200, box(300)) or cuts_long_loops(queue)


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
def test_modes_and_origins_for_windows_of_any_length(mode, either_style, monkeypatch):
    monkeypatch.setattr(planner, "_LEAST_FOR_GPU_HEAPS", 0)
    for shape in [(1, 1), (2, 3), (9, 17), LARGE, (2100, 1), (2, 1100)]:
        compare_with_sorting(noise(shape), 9, box(5, 4), mode, (2, -2))
    compare_with_sorting(noise((3, 4)), 200, box(21, 20), mode, (-10, 9))
    compare_with_sorting(noise((3, 701, 2)), 77, box(1, 260, 1), mode, (0, 100, 0))
    compare("median_filter", noise(LARGE), (5, 4), mode=mode, cval=40.5, origin=(1, -1))


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 4, 5, 7, 9, 12, 31])
def test_medians_of_any_size(size, either_style):
    compare("median_filter", noise(LARGE, "uint16"), size)


@pytest.mark.slow
def test_ranks_of_a_footprint_with_gaps(either_style):
    footprint = noise((20, 21)) < 70
    for x in (noise((11, 19)), noise((11, 19)) // 40):  # the second is full of ties
        for rank in [*range(1, 40, 3), *range(-2, -footprint.sum(), -13)]:
            compare_with_sorting(x, rank, footprint)
    compare_with_sorting(noise((3000,)), 1, np.array([1, 0, 0, 1, 1, 0, 1], bool))


@pytest.mark.slow
@pytest.mark.parametrize("units", [1, 64])
def test_long_windows_on_signals(units, queue):
    change_limits(queue, compute_units=units)
    for x in (noise((5000,)), np.arange(5000, dtype="float32"), noise((5000,)) // 40):
        for rank, size in [(50, 101), (1, 1000), (-2, 1000), (700, 1500)]:
            compare("rank_filter", x, rank, size)


@pytest.mark.slow
def test_volumes_and_chosen_axes(either_style):
    compare("median_filter", noise((9, 13, 21)), 3)
    compare("median_filter", noise((9, 13, 21)), 6)
    compare("median_filter", noise((30, 31, 3), "uint8"), 3, axes=(0, 1))
    compare("median_filter", noise((3, 4, 5, 6)), (2, 3), origin=(1, 0), axes=(3, 1))
    compare("rank_filter", noise((5, 6, 7)), 0, (2, 3), mode=["wrap", "constant"], axes=(2, 0))


@pytest.mark.slow
def test_percentiles():
    for percentile in (0, 4, 25, 33.4, 99.9, 100, -20, -100):
        compare("percentile_filter", noise((9, 11)), percentile, (3, 4))


@pytest.mark.slow
@pytest.mark.parametrize("cval", [-7, 300, 40.5])
def test_a_cval_that_the_dtype_lacks_is_converted(cval):
    for output in ("int16", "float32"):
        compare("median_filter", noise((4, 5), "uint8"), 3, None, output, "constant", cval)


@pytest.mark.slow
def test_views_and_outputs():
    a = noise((10, 12))
    expected = scipy_ndimage.median_filter(a, 3)
    check(ndimage.median_filter(xp.asarray(a).T, footprint=xp.ones((3, 3), dtype=bool)), expected.T)
    x = xp.asarray(a)
    assert ndimage.median_filter(x, 3, output=x) is x
    check(x, expected)
    out = xp.zeros((12, 20), dtype=xp.int32)
    ndimage.median_filter(xp.asarray(a), 3, output=out.T[::2])
    check(out.T[::2], expected.astype("int32"))
    compare("median_filter", a / 50, 3, output=bool)
    compare("median_filter", a[:0], 3)
    compare("median_filter", a[0, 0, ...], 3)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (RuntimeError, lambda x: ndimage.median_filter(x)),
        (RuntimeError, lambda x: ndimage.median_filter(x, (3, 0))),
        (RuntimeError, lambda x: ndimage.median_filter(x, footprint=np.zeros((3, 3)))),
        (RuntimeError, lambda x: ndimage.median_filter(x, footprint=[1, 1, 1])),
        (RuntimeError, lambda x: ndimage.median_filter(x, 3, mode=["wrap", "wrap"])),
        (RuntimeError, lambda x: ndimage.rank_filter(x, 9, 3)),
        (RuntimeError, lambda x: ndimage.rank_filter(x, -10, 3)),
        (RuntimeError, lambda x: ndimage.percentile_filter(x, 101, 3)),
        (RuntimeError, lambda x: ndimage.percentile_filter(x, np.nan, 3)),
        (ValueError, lambda x: ndimage.median_filter(x, 3, origin=2)),
        (ValueError, lambda x: ndimage.median_filter(x, 10**9)),
        (TypeError, lambda x: ndimage.rank_filter(x, 1.5, 3)),
        (TypeError, lambda x: ndimage.median_filter(x.read(), 3)),
        (TypeError, lambda x: ndimage.median_filter(xp.empty(3, dtype=xp.complex64), 3)),
    ],
)
def test_a_mistake_raises(error, call):
    with pytest.raises(error):
        call(xp.asarray(noise((4, 4))))


def test_a_driver_that_cuts_loops_short_refuses_a_long_window(queue):
    if not cuts_long_loops(queue):
        pytest.skip("this driver runs loops to their end")
    with pytest.raises(ValueError, match="cuts long loops short"):
        ndimage.median_filter(xp.asarray(noise((4, 4))), 50)
