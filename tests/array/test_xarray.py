"""xarray with its data on the device, against the same calls with NumPy's data."""

import numpy as np
import pytest
from array_helpers import check, need, numbers, on_device

import clwrap.array as xp

xr = pytest.importorskip("xarray")
pd = pytest.importorskip("pandas")

# `a` has the dimensions t and x, and NaNs if it can have any. `w` has x. g labels groups along t.
COMMON = """
    a.sum("t"), a.mean("t"), a.mean("t", skipna=False), a.std("t"), a.max("t"), a.count("t")
    a.argmax("t"), a.median("t"), a.cumsum("t")
    a.groupby("g").mean(), a.groupby("g") - a.groupby("g").max()
    a.rolling(t=3).mean(), a.coarsen(t=3).mean()
    a.shift(x=-1, fill_value=0), a.pad(x=2, mode="edge"), a.dot(w), a.weighted(w).mean("x")
    a + w.data, w.data - a, np.add(w.data, a), a.where(a > 0, 0), a.where(a.x > 15, 0), a.fillna(0)
    a.sel(x=[30, 10]), a.isel(t=[1, 3], x=[0, 2]), xr.concat([a, a], "t"), a.roll(t=2)
"""
RARE = """
    a.sum(), a.sum("t", skipna=False), a.var("t", ddof=1), a.min(), a.argmin("x"), a.idxmax("x")
    a.quantile([0.2, 0.7], "t"), a.quantile(0.5, skipna=False), a.median("t", skipna=False)
    a.groupby("t.month").sum(), a.groupby_bins("x", [0, 15, 50]).count(), a.resample(t="30D").max()
    a.diff("t"), a.clip(-2, 3), a.fillna(0).astype("int16"), np.sin(a), a.T, a.stack(z=["t", "x"])
    xr.Dataset({"a": a, "w": w}).mean().a, xr.Dataset({"a": a, "w": w}).to_dataarray()
"""
# To make room for NaNs, xarray turns int32 into float64.
COMMON_WITH_NANS = """
    a.shift(t=2), a.pad(x=(1, 2)), a.where(a > 0), a.rolling(t=3, center=True).max()
"""
RARE_WITH_NANS = """
    a.rolling(t=3, min_periods=1).std(), a.rolling(t=3).construct("k"), a.reindex(x=[10, 15])
    a.coarsen(t=5, boundary="pad").max(), a.weighted(w).std("x"), a.dropna("t")
"""
CHUNKED = """
    a.mean("t"), a.std("t"), a.max("t"), a.groupby("g").mean(), a.coarsen(t=3).sum()
    a.rolling(t=3).sum(), a.shift(t=2), a.where(a > 0), a.dot(w), a.weighted(w).mean("x"), a + w
"""


def lines(*texts):
    return [line.strip() for text in texts for line in text.strip().splitlines()]


def labelled(dtype, upload):
    data = numbers((12, 4), dtype, most=9)
    if data.dtype.kind == "f":
        data[[1, 4, 7], [0, 2, 3]] = np.nan
    times = pd.date_range("2020-01-01", periods=12, freq="10D")
    coords = {"t": times, "x": [10, 20, 30, 40], "g": ("t", [0, 1, 2, 1] * 3)}
    a = xr.DataArray(upload(data), coords, ("t", "x"))
    return a, xr.DataArray(upload(np.array([1, 2, 3, 1], dtype)), dims="x")


def compare(code, dtype, is_chunked=False):
    def results(upload):
        a, w = labelled(dtype, upload)
        if is_chunked:  # the labels of the groups stay as they are
            a, w = a.chunk(t=6).assign_coords(g=a.g), w.chunk()
        return [each.compute() for each in eval(code, {"np": np, "xr": xr, "a": a, "w": w})]

    for got, wanted in zip(results(xp.asarray), results(np.asarray), strict=True):
        assert isinstance(got.data, xp.Array)
        assert got.dtype == on_device(wanted.dtype)
        xr.testing.assert_allclose(got.as_numpy(), wanted, rtol=1e-5, atol=1e-5)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("code", "dtype"),
    [
        *((code, "float32") for code in lines(COMMON, COMMON_WITH_NANS)),
        *(slow(code, "float32") for code in lines(RARE, RARE_WITH_NANS)),
        *(slow(x, T) for x in lines(COMMON, COMMON_WITH_NANS) for T in ("float64", "int32")),
    ],
)
def test_a_call_gives_what_it_does_with_numpys_data(code, dtype):
    need("float64" if dtype == "int32" and code in lines(COMMON_WITH_NANS) else dtype)
    compare(code, dtype)


@pytest.mark.slow
@pytest.mark.parametrize("code", lines(CHUNKED))
def test_it_works_over_dask(code):
    pytest.importorskip("dask.array")
    compare(code, "float32", is_chunked=True)


def test_it_downloads_when_asked():
    a, on_host = labelled("float32", xp.asarray)[0], labelled("float32", np.asarray)[0]
    np.testing.assert_array_equal(a.to_numpy(), on_host.data, strict=True)
    assert a[0, 0].item() == on_host[0, 0].item()


def test_it_prints():
    a = labelled("float32", xp.asarray)[0]
    assert repr(a.data) in repr(a)
    assert "Array(" in a._repr_html_()
    assert "float32" in repr(a.to_dataset(name="a"))
    assert "float32" in a.to_dataset(name="a")._repr_html_()


@pytest.mark.parametrize("code", ["a.values", "a * a.x", "a.to_pandas()"])
def test_no_transfer_is_hidden(code):
    with pytest.raises(TypeError, match=r"x\.read\(\)"):
        eval(code, {"a": labelled("float32", xp.asarray)[0]})


def test_lists_of_indices_cross_and_arrays_of_them_are_points():
    def indexed(upload):
        a = xr.DataArray(upload(numbers((4, 4), "float32")), dims=("t", "x"))
        points = {"t": xr.DataArray([3, 0], dims="k"), "x": xr.DataArray([1, 2], dims="k")}
        a[[0, 1], [2, 3]] = 100
        picked = a.isel(points)
        a[points] = -100
        return a.data, picked.data

    check(indexed(xp.asarray), indexed(np.asarray))


@pytest.mark.slow
@pytest.mark.parametrize(
    "imports", ["xarray as xr, clwrap.array as xp", "clwrap.array as xp, xarray as xr"]
)
def test_the_order_of_the_imports_makes_no_difference(run_python, imports):
    run_python(f"""
        import {imports}
        a = xr.DataArray(xp.zeros((2, 2), int))
        a[[0, 1], [0, 1]] = 1
        assert a.data.tolist() == [[1, 1], [1, 1]]
    """)


def test_our_functions_take_a_data_array():
    a = xr.DataArray(xp.asarray([1, 4, 16], xp.float32), dims="x")
    results = xp.sqrt(a), xp.maximum(2, a), xp.mean(a), xp.cumsum(a)
    assert [each.dims for each in results] == [("x",), ("x",), (), ("x",)]
    assert [each.data.tolist() for each in results] == [[1, 2, 4], [2, 4, 16], 7, [1, 5, 21]]
    with pytest.raises(TypeError):
        xp.add(a, np.int8(1), casting="no")
