"""Launches that are legal but almost surely mistakes. Any warning that is not expected fails."""

from contextlib import contextmanager

import numpy as np
import pytest
from helpers import ints, is_simulator, kernel, require

import clwrap as cl


@contextmanager
def one_warning(pattern):
    with pytest.warns(cl.UsageWarning, match=pattern) as caught:
        yield
    assert [warning.filename for warning in caught] == [__file__]


def test_rows_of_three_for_a_4_vector(context, queue):
    source = "kernel void k(global const float4 *points, global float *x, global float2 *y) {}"
    k = kernel(context, source)
    rows = cl.Buffer(context, (5, 3), "f4")
    for right in (rows.reshape(-1), cl.Buffer(context, (3, 4), "f4"), cl.Buffer(context, 15, "f4")):
        k(queue, 1, right, rows, rows)
    k(queue, 1, cl.Buffer(context, (4, 3), "c8"), None, None)
    for _ in range(2):  # as an error, it does not go away
        with pytest.raises(cl.UsageWarning):
            k(queue, 1, cl.Buffer(context, (5, 3), "f4"), None, None)
    with one_warning(r"'points'.*\(5, 3\).*Pad.*reshape\(-1\)"):
        k(queue, 1, rows, None, None)
        k.submit(queue, 1, cl.Buffer(context, (8, 8, 3), "f4"), None, None)
    with one_warning("'points'"):
        k.clone().run(queue, 1, np.ones((4, 3), "f4"), None, None)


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
    with one_warning(f"'picture'.*{advice}"):
        k.bind(wrong, right, None)
        k.bind(wrong, right, None)


def test_an_image_that_no_call_can_write(context, queue):
    require(context, "images")
    source = "kernel void k(write_only image2d_t to) { write_imageui(to, (int2)0, (uint4)7); }"
    k = kernel(context, source)
    k(queue, 1, image_of(context, "u1", False))
    with one_warning("'to'.*write_imagef"):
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
    ],
    ids=["only its size", "both calls", "a pasted name", "a header"],
)
def test_right_programs_get_no_warning(context, queue, source, tmp_path):
    require(context, "images")
    header = "float get(read_only image2d_t i) { return read_imagef(i, (int2)0).x; }"
    (tmp_path / "get.h").write_text(header)
    k = kernel(context, source, include_dirs=tmp_path)
    k.run(queue, 1, image_of(context, "f4"), image_of(context, "u4"), np.zeros(1, "f4"))


def test_misaligned_wrapped_memory_warns_where_it_cannot_crash(context, device, monkeypatch):
    monkeypatch.setattr(context, "_all_cpus", False)
    k = kernel(context, "kernel void k(global float4 *wide, global float *narrow) {}")
    host = cl.pinned_empty(context, 68, "f4")
    aligned, shifted = (cl.Buffer.wrap(context, host[start : start + 32]) for start in (0, 33))
    k.bind(aligned, shifted)
    with one_warning("'wide'.*multiple of 16.*from_array"):
        k.bind(shifted, None)
    if device.image_support:
        with pytest.raises(cl.UsageWarning, match="multiple of 16"):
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


def test_a_driver_with_32_bit_ranges(context, device, queue, monkeypatch):
    """Other drivers stand in for NVIDIA's, without running the long launches."""
    if device.address_bits < 64 or is_simulator(device):
        pytest.skip("the device cannot take such ranges")
    is_real = device.platform.name == "NVIDIA CUDA"
    if not is_real:
        monkeypatch.setattr(device._quirks, "ranges_are_32_bit", True)
    last, out = kernel(context, LAST_ID), ints(context, 2).view(np.uint64)
    last(queue, 1, out, 0)  # from now on the C module comes first
    for launch in (last, last.submit, last.bind(out, 0)):
        arguments = {} if isinstance(launch, cl.BoundKernel) else {"out": out, "wanted": 0}
        with pytest.raises(OverflowError, match=f"offset.*{2**31 - 1}.*ulong"):
            launch(queue, (1, 1), offset=(0, 2**31), **arguments)
    with pytest.raises(cl.UsageWarning, match="get_global_size"):
        last(queue, 2**31, out, 0, local_size=256)
    if is_real:
        with one_warning("'last'.*get_global_size"):
            for size in (2**31, 2**31 + 256):
                last(queue, size, out, size - 1, local_size=256)
                assert out.read(queue) == size - 1
