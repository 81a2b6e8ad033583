"""Vectors and structs in a user's operations."""

import numpy as np
import pytest
from array_helpers import check, pair
from helpers import is_rusticl

import clwrap as cl
import clwrap.array as xp

Range = cl.struct("Place", low="float", high="float")  # the templates have a macro of this name
Stats = cl.struct("Stats", centre="float3", count="uchar", range=Range, bins="int[2]")
Particle = cl.struct("Particle", mass="float", pos="float3")

STATS = {
    "map": "(Stats){(float3)(x, 2 * x, 1), 1, {x, x}, {x < 0, x >= 0}}",
    "combine": """(Stats){
        a.centre + b.centre, a.count + b.count,
        {min(a.range.low, b.range.low), max(a.range.high, b.range.high)},
        {a.bins[0] + b.bins[0], a.bins[1] + b.bins[1]}}""",
    "identity": {"count": 0, "centre": (0, 0, 0), "range": (np.inf, -np.inf), "bins": (0, 0)},
    "types": Stats,
}
shift = xp.ElementwiseKernel("float4 p, float4 by", "float4 q", "q += p.wzyx + by;")


def test_a_vectors_lanes_are_the_last_axis():
    a, x = pair((6, 4), "float32")
    check(shift(x, (1, 2, 3, 4)), a[:, ::-1] + np.float32([1, 2, 3, 4]))
    with pytest.raises(ValueError, match=r"argument p .* 4 lanes, got shape \(4, 6\)"):
        shift(x.T, x[0])
    with pytest.raises(TypeError, match="4 numbers"):
        shift(x, 1.0)
    with pytest.raises(TypeError, match="Upload"):
        shift(a, x)


@pytest.mark.slow
def test_vectors_can_be_any_view_and_overlap_the_output():
    a, x = pair((6, 9), "float32")
    check(shift(x[:, 1:5], x[0, ::-2][:4]), a[:, 4:0:-1] + a[0, ::-2][:4])
    check(shift(x[:4].T, xp.ones(4, xp.int8)), a[:4].T[:, ::-1] + 1)
    check(shift(x[:0, :4], x[0, :4]), a[:0, :4])
    view = x[:, 1::2]
    assert shift(view, (0, 0, 0, 0), out=view) is view
    a[:, 1::2] += a[:, 7::-2].copy()
    check(x, a)
    a, x = pair((999, 4), "float32")
    shift(x[:-1], x[0], out=x[1:])
    a[1:] += a[:-1, ::-1] + a[0]
    check(x, a)
    with pytest.raises(ValueError, match="read-only"):
        shift(x, x, out=xp.broadcast_to(x[0], x.shape))
    with pytest.raises(TypeError, match="cannot hold"):
        shift(x, x, out=xp.zeros(x.shape, xp.int32))


@pytest.mark.slow
def test_three_lanes_need_no_padding():
    (a, x), (b, y) = pair((5, 3), "float32"), pair(3, "float32", 1)
    cross = xp.ElementwiseKernel("float3 u, float3 *v", "float3 w", "w = cross(u, *v);")
    check(cross(x, y) + 0, np.cross(a, b) + 0)
    padded = xp.full((5, 4), 7, xp.float32)
    cross(x, y, out=padded[:, :3])
    check(padded + 0, np.column_stack([np.cross(a, b) + 0, [7] * 5]).astype("f4"))


@pytest.mark.slow
def test_a_float2_is_a_pair_or_a_complex_number():
    a, x = pair((4, 2), "float32")
    swap = xp.ElementwiseKernel("float2 p", "float2 q", "q = p.yx;")
    check(swap(x), a[:, ::-1])
    check(swap(x.view(xp.complex64)), a[:, ::-1].copy().view("complex64"))
    mark = xp.ElementwiseKernel("", "float2 *p", "p[i].x = i;")
    for view in (x, x.reshape(-1), x.view(xp.complex64)):
        x[:, 0] = -1
        mark(out=view, size=4)
        check(x, np.column_stack([range(4), a[:, 1]]).astype("f4"))


@pytest.mark.slow
def test_a_struct_of_totals_is_a_dict_of_arrays(either_style):
    a, x = pair((2, 20_001), "float32", most=9)
    stats = xp.ReductionKernel("float x", "Stats", **STATS)
    got = stats(x, axis=1)
    check(got["count"], np.uint8([20_001 % 256] * 2))
    check(got["centre"], np.stack([a, 2 * a, a * 0 + 1], -1).sum(1))
    check([got["range"]["low"], got["range"]["high"]], [a.min(1), a.max(1)])
    check(got["bins"], np.stack([a < 0, a >= 0], -1).sum(1, dtype="i4"))
    assert stats(-x, axis=1, out=got) is got
    check(got["range"]["low"], -a.max(1))
    running = xp.ScanKernel("float x", "Stats", **STATS)(x)
    check(running["range"]["low"], np.minimum.accumulate(a, 1))


@pytest.mark.slow
def test_structs_come_as_values_dicts_or_buffers(queue):
    code = "q.mass = p.mass + table[0].mass; q.pos += p.pos * by.mass + by.pos;"
    move = xp.ElementwiseKernel(
        "Particle p, Particle by, Particle *table", "Particle q", code, types=[Particle]
    )
    (a, x), by = pair((5, 3), "float32"), {"mass": 2, "pos": (1, 2, 3)}
    host = np.zeros(5, Particle)
    host["mass"], host["pos"] = 4, a
    buffer = cl.Buffer.from_array(queue.context, host)
    expected = [np.full(5, 8, "f4"), 2 * a + np.float32([1, 2, 3])]
    for p in (buffer, {"pos": x, "mass": 4}):
        moved = move(p, by, buffer)
        check(list(moved.values()), expected)
    check(move(buffer[2:], host[0], moved)["pos"], 4 * a[2:] + a[0])
    assert move(buffer, by, buffer, out=buffer) is buffer
    np.testing.assert_array_equal(buffer.read(queue)["pos"], a + expected[1])
    with pytest.raises(TypeError, match=r"dict of \['mass', 'pos'\]"):
        move({"pos": x}, by, buffer)
    with pytest.raises(ValueError, match=r"\['pos'\] must end in \(3,\)"):
        move({"pos": x.T, "mass": 1}, by, buffer)
    with pytest.raises(TypeError, match="layouts differ"):
        move(cl.Buffer(queue.context, 5, Stats), by, buffer)


@pytest.mark.slow
def test_a_struct_that_starts_with_a_byte_is_right_or_refused(device):
    texts = {"map": "(S){1, x}", "combine": "(S){a.n + b.n, a.sum + b.sum}", "identity": (0, 0)}
    kernel = xp.ReductionKernel("int x", "S", **texts, types=cl.struct("S", n="uchar", sum="int"))
    if is_rusticl(device):
        with pytest.raises(cl.UnsupportedError, match="wider field first"):
            kernel(xp.arange(5))
    else:
        check(list(kernel(xp.arange(5)).values()), [np.uint8(5), np.int32(10)])
