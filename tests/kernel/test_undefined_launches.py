"""Launches that a driver would take, but whose results would be wrong or undefined."""

import numpy as np
import pytest
from helpers import ints, is_simulator, kernel, require

import clwrap as cl


def test_rows_of_three_for_a_4_vector(context, queue):
    source = "kernel void k(global const float4 *points, global float *x, global float2 *y) {}"
    k = kernel(context, source)
    rows = cl.Buffer(context, (5, 3), "f4")
    for right in (rows.reshape(-1), cl.Buffer(context, (3, 4), "f4"), cl.Buffer(context, 15, "f4")):
        k(queue, 1, right, rows, rows)
    k(queue, 1, cl.Buffer(context, (4, 3), "c8"), None, None)
    for launch in (k, k.submit, k.clone(), k):
        for wrong in (rows, cl.Buffer(context, (8, 8, 3), "f4")):
            with pytest.raises(TypeError, match=r"'points'.*, 3\).*Pad.*reshape\(-1\)"):
                launch(queue, 1, wrong, None, None)
    with pytest.raises(TypeError, match="'points'"):
        k.run(queue, 1, np.ones((4, 3), "f4"), None, None)


def image_of(context, dtype, normalized=None):
    return cl.Image.from_array(context, np.ones((2, 2, 4), dtype), normalized=normalized)


def reader(body, before=""):
    return f"""{before}
    kernel void k(read_only image2d_t picture, read_only image2d_t other, global float *out) {{
        int2 at = 0;
        {body}
    }}"""


@pytest.mark.parametrize(
    ("call", "dtype", "normalized", "advice"),
    [
        ("ui", "u1", None, "normalized values.*Call read_imagef.*normalized=False"),
        ("f", "u2", None, "Call read_imageui.*normalized=True"),
        ("ui", "i4", None, "int32.*Call read_imagei.*astype"),
        ("i", "f4", None, "float32.*Call read_imagef.*astype"),
    ],
)
def test_an_image_that_no_call_can_read(context, call, dtype, normalized, advice):
    require(context, "images")
    helper = f"float get(read_only image2d_t i) {{ return read_image{call}(i, (int2)0).x; }}"
    k = kernel(context, reader("*out = get(picture); // not read_imagef or read_imagei", helper))
    right = image_of(context, {"ui": "u4", "i": "i4", "f": "f4"}[call])
    wrong = image_of(context, dtype, normalized)
    k.bind(right, wrong, None)
    for _ in range(2):
        with pytest.raises(TypeError, match=f"'picture'.*{advice}"):
            k.bind(wrong, right, None)


@pytest.mark.parametrize(
    "source",
    [
        reader("if (at.x >= get_image_width(other)) return; *out = read_imageui(picture, at).x;"),
        reader("if (at.x <= 1 && at.y <= 1) *out = read_imageui(picture, at).x;"),
        reader("*out = GET(at, picture);", "#define GET(p, i) \\\n read_imageui((i), p).x"),
        reader(
            "*out = read_imageui(picture, at).x;",
            "kernel void b(image2d_t i, global float4 *o) { *o = read_imagef(i, (int2)0); }",
        ),
    ],
    ids=["after a return", "within bounds", "a macro", "beside a right kernel"],
)
def test_wrong_reads_are_found(context, source):
    require(context, "images")
    k = cl.Program(context, source).kernels["k"]
    with pytest.raises(TypeError, match=r"'picture'.*Call read_imagef"):
        k.bind(image_of(context, "f4"), image_of(context, "u4"), None)


def test_an_image_that_no_call_can_write(context, queue):
    require(context, "images")
    source = "kernel void k(write_only image2d_t to) { write_imageui(to, (int2)0, (uint4)7); }"
    k = kernel(context, source)
    k(queue, 1, image_of(context, "u1", False))
    with pytest.raises(TypeError, match=r"'to'.*write_imagef"):
        k.bind(image_of(context, "u1"))


@pytest.mark.parametrize(
    "source",
    [
        reader("*out = get_image_width(picture) + read_imageui(other, at).x;"),
        reader("*out = read_imagef(picture, at).x + read_imageui(other, at).x;"),
        reader(
            "*out = READ(f)(picture, at).x + read_imageui(other, at).x;",
            "#define READ(type) read_image##type",
        ),
        reader("*out = get(picture) + read_imageui(other, at).x;", '#include "get.h"'),
        reader(
            "*out = width(picture) + read_imageui(other, at).x;",
            "int width(read_only image2d_t i) { return get_image_width(i); }",
        ),
        reader("(void)picture; *out = read_imageui(other, at).x;"),
        reader("if (*out) *out = read_imageui(picture, at).x;"),
        reader("if (at.x < 1 && out[0] > 0) { at = 1; *out = read_imageui(picture, at).x; }"),
        reader("*out = *out != 0 ? read_imageui(picture, at).x : 0;"),
        reader("\n#ifdef MASKED\n*out = read_imageui(picture, at).x;\n#endif\n"),
        reader(
            """int is_wide = get_image_channel_data_type(picture) == CLK_UNSIGNED_INT32;
            for (int i = 0; i < is_wide; i++) *out = read_imageui(picture, at).x;"""
        ),
    ],
    ids=range(11),
)
def test_right_programs_are_not_refused(context, queue, source, tmp_path):
    require(context, "images")
    header = "float get(read_only image2d_t i) { return read_imagef(i, (int2)0).x; }"
    (tmp_path / "get.h").write_text(header)
    k = kernel(context, source, include_dirs=tmp_path)
    k.run(queue, 1, image_of(context, "f4"), image_of(context, "u4"), np.zeros(1, "f4"))


def test_misaligned_wrapped_memory(context, device):
    k = kernel(context, "kernel void k(global float4 *wide, global float *narrow) {}")
    host = cl.pinned_empty(context, 68, "f4")
    aligned, shifted = (cl.Buffer.wrap(context, host[start : start + 32]) for start in (0, 33))
    k.bind(aligned, shifted)
    with pytest.raises(ValueError, match=r"'wide'.*multiple of 16.*from_array"):
        k.bind(shifted, None)
    if device.image_support:
        with pytest.raises(ValueError, match="multiple of 16"):
            cl.Image.from_buffer(shifted.reshape((-1, 4)))


LAST_ID = """kernel void last(global ulong *out, ulong wanted) {
    if (get_global_id(0) == wanted) *out = wanted;
}"""


def test_offsets_past_31_bits_are_right_or_refused(context, device, queue):
    if device.address_bits < 64:
        pytest.skip("the device's ids have 32 bits")
    last, out = kernel(context, LAST_ID), cl.Buffer.zeros(context, 1, np.uint64)
    for offset in (0, 2**31 - 1, 2**31, 2**32 + 5):
        if offset >= 2**31 and device.platform.name == "NVIDIA CUDA":
            with pytest.raises(OverflowError, match=f"offset.*{2**31 - 1}"):
                last(queue, 64, out, offset + 63, offset=offset)
        else:
            last(queue, 64, out, offset + 63, offset=offset)
            assert out.read(queue) == offset + 63


@pytest.fixture
def ranges_of_32_bits(device, monkeypatch):
    """Other drivers stand in for NVIDIA's."""
    if device.address_bits < 64 or is_simulator(device):
        pytest.skip("the device cannot take such ranges")
    monkeypatch.setattr(device._quirks, "ranges_are_32_bit", True)


def test_an_offset_past_31_bits_is_refused_in_every_launch(context, queue, ranges_of_32_bits):
    last, out = kernel(context, LAST_ID), ints(context, 2).view(np.uint64)
    last(queue, 1, out, 0)  # from now on the C module comes first
    for launch in (last, last.submit, last.bind(out, 0)):
        arguments = {} if isinstance(launch, cl.BoundKernel) else {"out": out, "wanted": 0}
        with pytest.raises(OverflowError, match=f"offset.*{2**31 - 1}.*ulong"):
            launch(queue, (1, 1), offset=(0, 2**31), **arguments)


SIZES = """
kernel void direct(global ulong *out) { *out = get_global_size(0); }
kernel void called(global ulong *out) { *out = get_glo\\
bal_size(0); }
kernel void caller(global ulong *out) { called(out); }
"""
PASTED = """#define GET(what) get_global_##what
kernel void k(global ulong *out) { *out = GET(size)(0); }"""


def test_a_huge_launch_is_refused_if_it_may_need_its_size(context, queue, ranges_of_32_bits):
    program, out = cl.Program(context, SIZES), cl.Buffer(context, 1, np.uint64)
    loaded = cl.Program.from_binary(context, program.binaries)
    for k in (*program.kernels.values(), kernel(context, PASTED), loaded.kernels["direct"]):
        k(queue, 1, out)
        for launch in (k, k.submit, k.clone()):
            with pytest.raises(OverflowError, match=r"get_global_size.*ulong argument"):
                launch(queue, 2**31, out, local_size=64)


def test_a_huge_launch_runs_if_it_cannot_need_its_size(context, device, queue, ranges_of_32_bits):
    source = """#include <clwrap/complex.h>
    #define GET(what) get_##what
    kernel void beside(global ulong *out) { *out = get_global_size(0); }
    kernel void last(global ulong *out, ulong size) {  // not get_global_size
        if (GET(global_id)(0) == size - 1) *out = get_num_groups(0) * get_local_size(0);
    }"""
    last, out = cl.Program(context, source).kernels["last"], cl.Buffer(context, 1, np.uint64)
    if cl.DeviceType.CPU in device.type:  # too slow: it is enough that only the argument is wrong
        with pytest.raises(TypeError, match="'size'"):
            last(queue, 2**31, out, None, local_size=32)
        return
    for size in (2**31, 2**31 + 256):
        last(queue, size, out, size, local_size=256)
        assert out.read(queue) == size
