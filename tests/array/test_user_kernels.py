"""ElementwiseKernel, ReductionKernel and ScanKernel."""

import pickle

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


@pytest.mark.parametrize(
    ("declaration", "advice"),
    [
        ("raw T x", '"T \\*x"'),
        ("raw float32 x", '"float \\*x"'),
        ("int32 x", '"int"'),
        ("cfloat_t *x", '"complex64"'),
        ("float16 x", '"half".*cl.types.float16'),
        ("Particle x", "types="),
    ],
)
def test_a_declaration_of_cupy_or_pyopencl_says_what_to_write(declaration, advice):
    with pytest.raises(ValueError, match=advice):
        xp.ElementwiseKernel(declaration, "T y", "y = 0;")


def test_arguments_go_by_name():
    a, x = pair((4, 3), "float32")
    check(blend(x.T, t=0.25, y=xp.zeros(4, xp.int8)), a.T * np.float32(0.75))
    for call, message in [
        (lambda: blend(x, x, 1, x=x), "two values for 'x'"),
        (lambda: blend(x, x, time=1), "no parameter 'time'"),
        (lambda: blend(x, t=1), "lacks y"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()


@pytest.mark.slow
def test_some_outputs_go_by_name_and_the_others_are_made():
    kernel = xp.ElementwiseKernel(
        "int self", "int twice, int *sum", "twice = 2 * self; atomic_add(sum, self);"
    )
    (a, x), total = pair(9), xp.zeros(1, xp.int32)
    check(kernel(self=x, sum=total), (2 * a, a.sum(dtype="i4", keepdims=True)))
    with pytest.raises(TypeError, match="needs out="):
        kernel(x, twice=x)


@pytest.mark.slow
def test_each_letter_has_a_type_of_its_own():
    take = xp.ElementwiseKernel("T *table, I k", "T y, U width", "y = table[k]; width = sizeof(I);")
    (a, x), k = pair(9, "float32"), xp.asarray([8, 0], dtype=xp.int16)
    check(
        take(x, k, out=(xp.empty(2, x.dtype), xp.empty(2, xp.uint8))), (a[[8, 0]], np.uint8([2, 2]))
    )
    with pytest.raises(TypeError, match="gives U a type"):
        take(x, k)
    total = xp.ReductionKernel("T x", "A", map="x", combine="a + b", identity=0)
    check(total(xp.full(9, 100, xp.int8), out=xp.empty((), xp.int32)), np.int32(900))


@pytest.mark.slow
def test_a_bool_pointer_has_only_true_and_false():
    kernel = xp.ElementwiseKernel(
        "int x, bool *given", "bool *flags, int n", "n = given[i] + flags[i]; flags[i] = x & 256;"
    )
    given, flags = (xp.asarray([2, 0], dtype=xp.uint8).view(bool) for _ in range(2))
    _, count = kernel(xp.asarray([1, 256]), given, flags=flags)
    assert (count.tolist(), flags.view(xp.uint8).tolist()) == ([2, 0], [0, 1])


def test_a_0d_array_beside_a_pointer_gives_no_shape():
    x = xp.asarray([1, 4], dtype=xp.float32)
    with pytest.raises(ValueError, match="pass size="):
        xp.ElementwiseKernel("float s", "float *x", "x[i] /= s;")(x[1], out=x)
    assert x.tolist() == [1, 4]


@pytest.mark.slow
def test_a_0d_array_is_one_element_unless_the_code_needs_the_index():
    x, n = xp.asarray([1, 4], dtype=xp.float32), xp.asarray(2)
    texts = {"map": "AT(x) * n", "combine": "a + b", "identity": 0, "defines": {"AT(p)": "p[i]"}}
    for kind in (xp.ReductionKernel, xp.ScanKernel):
        with pytest.raises(ValueError, match="pass size="):
            kind("float *x, int n", "float", **texts)(x, n)
    assert float(xp.ReductionKernel("float *x, int n", "float", **texts)(x, n, size=2)) == 10
    own = xp.ElementwiseKernel(
        "float *x, int n", "float y", "for (int i = 0; i < n; i++) y += x[i];"
    )
    check(own(x, n), np.float32(5))
    scale = xp.ElementwiseKernel("float s", "float *x", "x[i] /= s;")
    check(scale(x[1, ...], out=x, size=2), np.float32([0.25, 1]))


@pytest.mark.slow
def test_an_operation_pickles_after_a_call():
    a, x = pair(9, "float32")
    blend(x, x, x)
    check(pickle.loads(pickle.dumps(blend))(x, x, x), a)
