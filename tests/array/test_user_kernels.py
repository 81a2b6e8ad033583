"""ElementwiseKernel, ReductionKernel and ScanKernel."""

import numpy as np
import pytest
from array_helpers import check, pair

import clwrap as cl
import clwrap.array as xp

blend = xp.ElementwiseKernel("T x, T y, T t", "T out", "out = x + t * (y - x);")
moments = xp.ReductionKernel(
    "float x", "float2", map="(float2)(x, x * x)", combine="a + b", identity="0"
)
peak = xp.ScanKernel("int x", "int", map="x", combine="max(a, b)", identity="INT_MIN")


def test_arguments_broadcast_and_share_a_type():
    (a, x), (b, y) = pair((4, 3), "float32"), pair(4, "int8")
    check(blend(x.T, y, 0.25), a.T + 0.25 * (b - a.T))


def test_out_can_be_a_view_that_overlaps_an_input():
    a, x = pair(9, "float32")
    view = x[1:]
    assert blend(x[:-1], view, 0.5, out=view) is view
    check(x[1:], (a[:-1] + a[1:]) / 2)


def test_whole_arrays_an_index_a_preamble_and_two_outputs():
    lookup = xp.ElementwiseKernel(
        "int *table, int last",
        "int twice, long index",
        "twice = doubled(table[last - i]); index = i;",
        preamble="int doubled(int x) { return 2 * x; }",
    )
    a, x = pair(12)
    check(lookup(x[::2], 5, size=(2, 3)), (2 * a[-2::-2].reshape(2, 3), np.arange(6).reshape(2, 3)))


def test_a_whole_output_takes_atomics():
    histogram = xp.ElementwiseKernel("uchar x", "int *bins", "atomic_inc(bins + x);")
    a, x = pair(1000, "uint8", most=7)
    check(histogram(x, out=xp.zeros(8, dtype=xp.int32)), np.bincount(a).astype(np.int32))


def test_a_vectors_lanes_become_the_last_axis(either_style):
    a, x = pair((7001, 3), "float32", most=9)
    check(moments(x, axis=0), np.stack([a.sum(0), (a * a).sum(0)], -1))


def test_a_scan_along_an_axis():
    a, x = pair((3, 8))
    expected = np.maximum.accumulate(a, 1)
    check(peak(x), expected)
    check(peak(x, exclusive=True), np.insert(expected[:, :-1], 0, -(2**31), axis=1))
    check(peak(x.T, axis=None), np.maximum.accumulate(a.T.ravel()))


def test_a_scans_combine_need_not_commute(either_style):
    segmented = xp.ScanKernel(
        "int x, bool starts",
        "int2",
        map="(int2)(x, starts)",
        combine="(int2)(b.y ? b.x : a.x + b.x, a.y | b.y)",
        identity="0",
    )
    a, x = pair(40_000)
    starts = np.arange(a.size) % 10_000 == 0
    check(segmented(x, xp.asarray(starts))[:, 0], a.reshape(4, -1).cumsum(1, "int32").ravel())


def test_a_build_error_points_into_the_snippet():
    broken = xp.ElementwiseKernel("int x", "int y", "y = x;\ny += oops;")
    with pytest.raises(cl.BuildError, match=r"code[:(]2\b.*oops"):
        broken(pair(3)[1])


def test_mistakes_name_their_cause():
    a, x = pair(4, "float32")
    with pytest.raises(ValueError, match='"quad x"'):
        xp.ElementwiseKernel("quad x", "T y", "y = x;")
    with pytest.raises(TypeError, match="takes 3 arguments"):
        blend(x, x)
    with pytest.raises(TypeError, match=r"argument x .* astype"):
        peak(x)
    with pytest.raises(ValueError, match="shape"):
        blend(x, x, 1, out=x[:2])
    check(x, a)


def test_an_update_in_place_needs_no_input():
    a, x = pair(9, "float32")
    xp.ElementwiseKernel("", "float a", "a = max(a, 0.0f)")(out=x)
    check(x, np.maximum(a, 0))


def test_a_scan_and_a_map_do_the_work_of_an_output_statement():
    count = xp.ScanKernel("int x", "int", map="x != 0", combine="a + b", identity="0")
    pack = xp.ElementwiseKernel("int x, int n", "int *kept", "if (x) kept[n - 1] = x;")
    a, x = pair(99, most=2)
    totals = count(x)
    check(pack(x, totals, out=xp.empty(int(totals[-1]), dtype=x.dtype)), a[a != 0])
