"""What numpy_cases cannot express: long lines, extreme values, kernels and refusals of our own."""

import warnings

import numpy as np
import pytest
from array_helpers import DTYPES, change_limits, check, on_device
from costs import commands

import clwrap.array as xp

OTHER_REALS = [x for x in DTYPES if np.dtype(x).kind != "c" and x not in ("float32", "int16")]


def awkward_rows(dtype, length):
    """Any bits, narrow ranges, ties at the middle, and for floats some NaNs or only NaNs."""
    rng = np.random.default_rng(length)
    rows = rng.integers(-100, 100, (8, length)).astype(dtype)
    rows[1], rows[2] = rows[1, 0], np.arange(length) < length // 2
    if dtype.kind == "f":
        rows[3] = rng.normal(-3, 1, length)
        rows[4, ::3], rows[5], rows[6, 1:] = np.nan, -np.nan, np.nan
        rows[7, 7:] = np.inf
    elif dtype.kind != "b":
        rows[3] = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, length, dtype)
    return rows


@pytest.mark.parametrize(
    "dtype", ["float32", "int16", *[pytest.param(x, marks=pytest.mark.slow) for x in OTHER_REALS]]
)
def test_medians_of_long_rows(dtype, either_style, queue):
    if queue.device.max_compute_units == 1:  # for which no row is split
        change_limits(queue, compute_units=2)
    for length in (257, 4098, 40_001):
        a = awkward_rows(on_device(dtype), length)
        x = xp.asarray(a)[1:]
        for name in ("median", "nanmedian"):
            with warnings.catch_warnings(action="ignore"), commands() as names:
                expected, got = getattr(np, name)(a[1:], 1), getattr(xp, name)(x, 1)
            np.testing.assert_allclose(got.read(), expected, rtol=np.finfo(got.dtype).eps)
            if either_style == "gpu":
                assert len(names) == (2 if length < 2**14 else 3 + x.itemsize)


def test_a_median_neither_overflows_nor_rounds_integers_first():
    check(xp.median(xp.asarray([3e38, 3e38], dtype=xp.float32)), np.float32(3e38))
    assert float(xp.median(xp.asarray([-(2**40), 2**40 + 1]))) == 0.5
    assert float(xp.quantile(xp.asarray([-128, 127], dtype=xp.int8), 0.5)) == -0.5


@pytest.mark.parametrize("name", ["nansum", "nanmean", "nanvar", "nanmax", "nanargmin"])
@pytest.mark.parametrize(
    "either_style", ["own", pytest.param("gpu", marks=pytest.mark.slow)], indirect=True
)
def test_skipping_nans_costs_no_launch_and_no_accuracy(name, either_style):
    a = np.random.default_rng(0).normal(1000, 1, 300_001).astype(np.float32)
    a[::7] = a[:20_000] = np.nan
    x = xp.asarray(a)
    with commands() as plain:
        getattr(xp, name.removeprefix("nan"))(x).read()
    with commands() as skipping:
        got = getattr(xp, name)(x)
        got.read()
    assert len(skipping) <= len(plain) + (name == "nanargmin")  # its check
    assert float(got) == pytest.approx(getattr(np, name)(a.astype(float)), rel=1e-6)


def test_an_infinity_beats_a_nan_in_a_search():
    assert int(xp.nanargmin(xp.asarray([np.nan, np.inf], dtype=xp.float32))) == 1


def test_what_is_not_supported_raises():
    x = xp.arange(3, dtype=xp.float32)
    with pytest.raises(TypeError, match="weights="):
        xp.quantile(x, 0.5, method="inverted_cdf", weights=x)
    with pytest.raises(TypeError, match="computes in floats"):
        xp.var(x, dtype=xp.int32)
    with pytest.raises(RuntimeError, match=r"fweights must have shape \(3,\)"):
        xp.cov(x, fweights=[1, 2])


def test_quantiles_take_a_list_of_scalars():
    x = xp.asarray([25, 50, 100])
    check(xp.percentile(x, [x[0], x[1]]), np.percentile([25, 50, 100], [25, 50]))
