"""Counts and sums by index: every kind of table, their accuracy, and values beside an edge."""

import numpy as np
import pytest
from array_helpers import DTYPES, check, need, numbers
from helpers import skip_if_simulated

import clwrap as cl
import clwrap.array as xp

pytestmark = pytest.mark.filterwarnings("ignore:the trace counts the commands")

COUNT = 70_001  # more than some drivers can go through in order


def spreads(bins):
    """Indices in no order, in runs, all the same, and with one that is popular."""
    scattered = np.random.default_rng(bins).integers(bins, size=COUNT)
    popular = np.where(numbers(COUNT) > 0, bins - 1, scattered)
    return [scattered, np.sort(scattered), np.full(COUNT, bins - 1), popular]


@pytest.mark.parametrize("bins", [2, 256, 3000, 100_000])
def test_bincount_of_any_spread(either_style, bins):
    weights = numbers(COUNT, "float32")
    for i in spreads(bins):
        check(xp.bincount(xp.asarray(i)), np.bincount(i))
        check(xp.bincount(xp.asarray(i), xp.asarray(weights)), np.bincount(i, weights))


def check_at(name, dtype, bins):
    need(dtype)
    values = numbers(COUNT, dtype)
    if values.dtype.kind in "iu":
        values *= np.iinfo(dtype).max // 70  # so that words carry, and totals wrap around
    for i in spreads(bins):
        a = numbers(bins, dtype, seed=1)
        x = xp.asarray(a)
        getattr(xp, name).at(x, xp.asarray(i), xp.asarray(values))
        wide = a.astype(np.promote_types(dtype, "float32") if a.dtype.kind == "f" else dtype)
        getattr(np, name).at(wide, i, values)
        with np.errstate(over="ignore"):
            check(x, wide.astype(dtype))


@pytest.mark.parametrize(("name", "dtype"), [("add", "int64"), ("maximum", "float32")])
def test_at_of_any_spread(either_style, name, dtype):
    check_at(name, dtype, 20_000)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_at_of_every_dtype(either_style, dtype):
    check_at("add", dtype, 20_000)
    if np.dtype(dtype).kind != "c":
        check_at("minimum", dtype, 7)


def test_floats_are_added_to_integers_in_order_however_many():
    a, i, values = np.int16([5, -5]), np.arange(2 * COUNT) % 9 // 8, numbers(2 * COUNT) / 8
    x, values = xp.asarray(a), values.astype("float32")
    np.add.at(a, i, values)
    xp.add.at(x, xp.asarray(i), xp.asarray(values))
    check(x, a)


@pytest.mark.parametrize("bins", [3, 100_000])
def test_a_long_sum_neither_stalls_nor_drifts(either_style, bins, device):
    skip_if_simulated(device)
    count, tenth = 2**24 + 2**22, np.float32(0.1)
    x = xp.zeros(bins, dtype=xp.float32)
    xp.add.at(x, xp.ones(count, dtype=xp.int8), tenth)
    check(x[:3], np.float32([0, count * float(tenth), 0]), ulps=1)


@pytest.mark.parametrize("bins", [8, 100_000])
def test_each_bin_has_its_own_accuracy_and_its_own_nans(either_style, bins):
    i = np.arange(COUNT * 4) % 8
    scales = np.float32([1e-20, 1e20, 1, 1e-20, 1, 1, 1, 1e30])
    weights = (np.random.default_rng(0).random(i.size, np.float32) + 1) * scales[i]
    weights[[12, 13, 14, 8006]] = np.nan, np.inf, np.inf, -np.inf
    got = xp.bincount(xp.asarray(i), xp.asarray(weights), bins).read()
    expected = np.bincount(i, weights, bins)
    np.testing.assert_allclose(got, expected, rtol=1e-7 if got.itemsize == 4 else 1e-12)


def test_at_keeps_the_signs_of_zeros_and_the_gaps_of_a_view(either_style):
    a = np.float32([-0.0, 5, -0.0, 6, -0.0, 7, 0.0, 8])
    x, i, values = xp.asarray(a), [0, 1, 1, 3], np.float32([0.0, -0.0, -0.0, -0.0])
    np.add.at(a[::2], i, values)
    xp.add.at(x[::2], i, xp.asarray(values))
    check(x, a)


@pytest.mark.parametrize(("repeats", "goes_straight"), [(3, True), (5000, False)])
def test_indices_that_come_back_skip_the_wide_totals_only_if_that_is_accurate(
    either_style, repeats, goes_straight
):
    x, tenth = xp.zeros(2**21 + 1, dtype=xp.float32), np.float32(0.1)
    i = xp.asarray(np.tile([7, -1], repeats))
    for _ in range(3):
        x[...] = 0
        with cl.trace() as trace:
            xp.add.at(x, i, tenth)
        check(x[[0, 7, -1]], np.float32([0, 1, 1]) * np.float32(repeats * float(tenth)), ulps=1)
    assert any("settle" in each.name for each in trace.commands) != goes_straight


def around(edges, dtype):
    edges = np.asarray(edges).astype(dtype)
    return np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("count", "ends"),
    [(7, (0, 1)), (1000, (-0.3, 1e5)), (30_000, (1000.1, 1003.7)), (9, (0, 1e-36))],
)
@pytest.mark.slow
def test_values_beside_an_edge_fall_as_in_numpy(either_style, dtype, count, ends):
    need(dtype)
    edges = np.linspace(*ends, count + 1)
    a = around(edges, dtype)
    x = xp.asarray(a)
    check(xp.histogram(x, count, ends), np.histogram(a, count, ends))
    check(xp.histogram(x, count), np.histogram(a, count))
    check(xp.histogram(x, edges)[0], np.histogram(a, edges)[0])
    check(xp.digitize(x, edges), np.digitize(a, edges))


def test_integers_beyond_a_floats_digits_fall_as_in_numpy():
    a = 2**40 + np.arange(100)
    check(xp.histogram(xp.asarray(a), 7)[0], np.histogram(a, 7)[0])


def test_absurd_numbers_of_bins_are_refused():
    x = xp.asarray([0, 1], dtype=xp.float32)
    with pytest.raises(ValueError, match="too few numbers"):
        xp.histogram(x, 2**30)
    with pytest.raises(ValueError, match="number of bins"):
        xp.histogram(x, 10**15)
    with pytest.raises((ValueError, MemoryError)):
        xp.bincount([2**60])
    with pytest.raises((ValueError, MemoryError)):
        xp.histogram2d(x, x, 2**30)
    with pytest.raises(ValueError, match="supports the rules auto"):
        xp.histogram(x, "stone")


def test_a_histogram_of_a_fused_expression_stores_no_values(either_style):
    a = numbers(COUNT, "float32")
    x = xp.asarray(a)
    with cl.trace() as trace:
        got = xp.fuse(lambda x: xp.histogram(x * x, 5, (0, 2000), weights=x + 1))(x)
    check(got, np.histogram(a * a, 5, (0, 2000), weights=a + 1))
    assert any(
        each.name.startswith("tally_add") and "multiply" in each.name for each in trace.commands
    )
