"""Reductions, scans, sorts and matrix products against NumPy's."""

import numpy as np
import pytest
from array_helpers import check, need, numbers, pair, shapes, views
from helpers import skip_if_simulated, skip_on_rusticl
from hypothesis import given
from hypothesis import strategies as st

import clwrap.array as xp


@given(st.data(), shapes(), st.booleans())
def test_a_sum_over_any_axes_of_any_view(data, shape, keepdims):
    a, x = data.draw(views(shape))
    axes = tuple(axis for axis in range(len(shape)) if data.draw(st.booleans()))
    check(xp.sum(x, axis=axes, keepdims=keepdims), np.sum(a, axis=axes, keepdims=keepdims))


@given(st.data(), shapes(min_dims=1))
def test_a_scan_and_a_sort_along_any_axis_of_any_view(data, shape):
    a, x = data.draw(views(shape))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    check(xp.cumulative_sum(x, axis=axis), np.cumsum(a, axis))
    check(xp.argsort(x, axis=axis), np.argsort(a, axis, kind="stable"))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((100_003,), 0), ((7, 9001), 1), ((9001, 7), 0), ((301, 259), 0), ((9001, 7), 1)],
    ids=str,
)
def test_long_lines(shape, axis, either_style):
    a, x = pair(shape, "int64")
    check(xp.sum(x, axis=axis), np.sum(a, axis))
    check(xp.cumulative_sum(x, axis=axis), np.cumsum(a, axis))


@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin", "prod", "mean", "std"])
def test_reductions_with_ties_and_nan(name):
    a = numbers((4, 9), "float32", most=2)
    a[2, 3] = a[2, 6] = np.nan
    check(getattr(xp, name)(xp.asarray(a), axis=1), getattr(np, name)(a, axis=1), ulps=8)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("argmax", (3, 4, 5)),
        *(
            pytest.param(name, shape, marks=pytest.mark.slow)
            for name in ("argmin", "nanargmax")
            for shape in [(3, 4, 5), (3, 70, 5000)]
        ),
    ],
)
def test_an_index_counts_through_several_axes(name, shape, either_style):
    a, x = pair(shape, "float32", most=3)
    views = [(a, x)] if name == "argmax" else [(a, x), (a.T[::-1], x.T[::-1])]
    for host, view in views:
        for kept, axes in [(0, (-2, -1)), (1, (2, 0))]:
            rows = np.moveaxis(host, kept, 0).reshape(host.shape[kept], -1)
            check(getattr(xp, name)(view, axis=axes), getattr(np, name)(rows, axis=1))


@pytest.mark.parametrize("name", ["max", "argmax", "mean", "std", "any", "count_nonzero"])
def test_reductions_that_take_several_passes(name, either_style):
    a, x = pair(1_000_003, "float32")
    expected = getattr(np, name)(a)
    check(getattr(xp, name)(x), np.asarray(expected), ulps=64)


def test_reductions_of_truth():
    a, x = pair((6, 3), "bool")
    for name in ("any", "all", "count_nonzero"):
        check(getattr(xp, name)(x, axis=1), getattr(np, name)(a, axis=1))


def test_reductions_of_nothing():
    x = xp.zeros((3, 0), dtype=xp.float32)
    check(xp.prod(x, axis=1), np.ones(3, np.float32))
    check(xp.max(x, axis=0), np.zeros(0, np.float32))
    for function in (xp.max, xp.argmin):
        with pytest.raises(ValueError, match=function.__name__):
            function(x, axis=1)


def test_a_large_float32_sum_is_accurate_and_repeats_its_bits(device):
    if device.platform.name == "Oclgrind":
        pytest.skip("too slow on a simulator")
    x = xp.full(2**26, 0.1, dtype=xp.float32)
    assert float(xp.sum(x)) == pytest.approx(2**26 * float(np.float32(0.1)), rel=1e-6)
    x = xp.asarray(np.random.default_rng(0).standard_normal(10**6, np.float32))
    assert len({float(xp.sum(x)) for _ in range(5)}) == 1


def test_variance_is_stable_under_a_large_mean(either_style):
    a = (np.random.default_rng(0).standard_normal(50_000) + 10_000).astype(np.float32)
    got = float(xp.var(xp.asarray(a), correction=1))
    assert got == pytest.approx(a.astype(float).var(ddof=1), rel=1e-4)


def test_scans_with_their_initial_value():
    a, x = pair((2, 5), "complex64", most=2)
    expected = np.cumprod(np.insert(a, 0, 1, axis=1), 1)
    check(xp.cumulative_prod(x, axis=1, include_initial=True), expected)


@pytest.mark.parametrize("shape", [(3, 50), (2, 9001)], ids=str)
def test_floats_sort_as_in_numpy(shape, either_style):
    a = numbers(shape, "float32", most=9) / 4
    a[:, :6] = np.nan, 0.0, -0.0, np.inf, -np.nan, -np.inf
    x, expected = xp.asarray(a), np.sort(a, kind="stable")
    assert xp.sort(x).read().tobytes() == expected.tobytes()
    # A descending sort is stable too.
    backwards = np.argsort(a[:, ::-1], kind="stable")
    check(xp.argsort(x, descending=True), shape[1] - 1 - backwards[:, ::-1])


@pytest.mark.parametrize("dtype", ["int8", "uint64", "complex64"])
def test_sorts_of_other_dtypes(dtype):
    a, x = pair(70_000, dtype)
    check(xp.sort(x), np.sort(a))


def test_searchsorted():
    a, b = np.float32([-1, 0, 0, 2, np.nan]), np.float32([[0, -0.0, 3], [np.nan, -5, 2]])
    for side in ("left", "right"):
        got = xp.searchsorted(xp.asarray(a), xp.asarray(b), side=side)
        check(got, np.searchsorted(a, b, side))


def test_set_functions():
    a, x = pair((7, 9), most=6)
    values, indices, inverse, counts = np.unique(a, True, True, True)
    inverse = inverse.reshape(a.shape)
    check(xp.unique_all(x), (values, indices, inverse, counts))
    check(xp.unique_counts(x), (values, counts))
    check(xp.unique_inverse(x), (values, inverse))
    check(xp.unique_values(x), values)
    check(xp.isin(x, x[0, :3], invert=True), ~np.isin(a, a[0, :3]))


@pytest.mark.parametrize(
    ("left", "right"),
    [((5,), (5,)), ((4, 5), (5,)), ((5,), (2, 5, 3)), ((2, 1, 3, 4), (3, 4, 2)), ((3, 0), (0, 2))],
    ids=str,
)
def test_matmul_of_vectors_and_stacks(left, right):
    (a, x), (b, y) = pair(left, "float32"), pair(right, "float32", seed=1)
    check(x @ y, a @ b)


@pytest.mark.parametrize(
    ("dtype", "rows", "depth", "columns"),
    [
        ("float32", 131, 67, 259),
        ("float32", 532, 900, 260),
        ("complex128", 40, 37, 70),
        ("int8", 41, 137, 35),
        ("int64", 41, 137, 35),
    ],
)
def test_large_matmul(dtype, rows, depth, columns, either_style, device):
    need(dtype)
    if rows > 500:
        skip_if_simulated(device)
    if (dtype, either_style) == ("int8", "gpu"):
        skip_on_rusticl(device, "crashes on the GPUs' kernel for bytes", major=22)
    (a, x), (b, y) = pair((rows, depth), dtype), pair((columns, depth), dtype, seed=1)
    check(x @ y.T, a @ b.T)


def test_tensordot_and_vecdot():
    (a, x), (b, y) = pair((3, 4, 5), "complex64"), pair((5, 3, 2), "complex64", seed=1)
    check(xp.tensordot(x, y, axes=([0, 2], [1, 0])), np.tensordot(a, b, ([0, 2], [1, 0])))
    check(xp.vecdot(x, x[0], axis=-2), np.sum(a.conj() * a[0], -2))


@pytest.mark.slow
def test_signed_bytes_reduce_under_a_mask(either_style):
    a, mask = (np.arange(1230) % 101 - 120).astype(np.int8), np.arange(1230) % 3 > 0
    for name, initial in [("max", -125), ("min", 5)]:
        got = getattr(xp, name)(xp.asarray(a), initial=initial, where=xp.asarray(mask))
        assert int(got) == getattr(np, name)(a, initial=initial, where=mask)
