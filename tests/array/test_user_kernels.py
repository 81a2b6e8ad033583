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


def test_out_takes_part_in_the_common_type():
    add = xp.ElementwiseKernel("T step", "T total", "if (step) total += step;")
    check(add(1, out=xp.asarray([0.5, 1.5], dtype=xp.float32)), np.float32([1.5, 2.5]))
    steps = xp.asarray([0, 1], dtype=xp.int32)
    check(add(steps, out=xp.asarray([2**40, 5])), np.int64([2**40, 6]))


def test_an_output_too_narrow_for_out_is_refused():
    out = xp.asarray([2**40])
    with pytest.raises(TypeError, match="int32, which cannot hold the int64"):
        xp.ElementwiseKernel("", "int y", "y += 1;")(out=out)
    assert out.tolist() == [2**40]


def test_complex_numbers_must_be_declared():
    a, z = pair(5, "complex64")
    product = xp.ReductionKernel("T x", "T", map="x", combine="a * b", identity="1")
    for call in (lambda: blend(z, z, 0.5), lambda: blend(xp.real(z), 1j, 0.5), lambda: product(z)):
        with pytest.raises(TypeError, match="Declare complex64"):
            call()
    for name in ("complex64", "float2"):
        square = xp.ElementwiseKernel(f"{name} z", f"{name} w", "w = cmulf(z, z);")
        check(square(z), a * a)
    total = xp.ReductionKernel("float2 z", "complex64", map="z", combine="a + b", identity="0")
    check(total(z), a.sum())


def test_vectors_go_through_pointers():
    a, x = pair((6, 2), "float32")
    with pytest.raises(TypeError, match="vloadn"):
        xp.ElementwiseKernel("float2 p", "float r", "r = dot(p, p);")(x)
    squares = xp.ElementwiseKernel("float *p", "float r", "r = dot(vload2(i, p), vload2(i, p));")
    check(squares(x, size=len(x)), (a * a).sum(1))


@pytest.mark.parametrize("code", ["x & 256", "x / 1024.0f"])
def test_a_bool_is_true_for_whatever_is_not_zero(code, either_style):
    x = xp.asarray([0, 256] * 3000, dtype=xp.int32)
    truths = np.array([False, True] * 3000)
    check(xp.ElementwiseKernel("int x", "bool y", f"y = {code};")(x), truths)
    texts = {"map": code, "combine": "a + b", "identity": "false"}
    check(xp.ReductionKernel("int x", "bool", **texts)(x), truths.any())
    check(xp.ScanKernel("int x", "bool", **texts)(x), np.logical_or.accumulate(truths))


@pytest.mark.parametrize("leave", ["return;", "continue;", "for (;;) return;"])
def test_leaving_early_keeps_what_was_assigned(leave):
    code = f"if (x == 3) {leave} y = 7; if (x == 2) {leave} y = 1;"
    kernel, x = xp.ElementwiseKernel("long x", "long y", code), xp.arange(4)
    assert kernel(x).tolist() == [1, 1, 7, 0]
    assert kernel(x, out=xp.full(4, -1)).tolist() == [1, 1, 7, -1]


def test_a_write_to_an_input_does_not_build():
    with pytest.raises(cl.BuildError, match=r"code[:(]1\b"):
        xp.ElementwiseKernel("int x", "int y", "x += 1; y = x;")(pair(3)[1])


def test_declarations_that_cannot_be_read():
    texts = {"map": "x", "combine": "a + b", "identity": "0"}
    with pytest.raises(TypeError, match="inputs must be text"):
        xp.ElementwiseKernel(xp.zeros(1).device.context, "float *x", "x[i] = 0")
    with pytest.raises(TypeError, match="accumulator must be text"):
        xp.ReductionKernel("float x", np.float32, **texts)
    with pytest.raises(ValueError, match="uchar"):
        xp.ReductionKernel("uint8 x", "uint8", **texts)
    with pytest.raises(TypeError, match="gives T a type"):
        xp.ElementwiseKernel("", "T y", "y = i;")(size=3)
