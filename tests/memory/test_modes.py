"""What kernels may do with buffers and images."""

import numpy as np
import pytest
from helpers import kernel, require

import clwrap as cl

FLAGS = {"rw": 1, "w": 2, "r": 4}
CL_MEM_FLAGS = 0x1101
ACCESS = """
kernel void get(read_only image2d_t image, global float4 *out) {
    *out = read_imagef(image, (int2)0);
}
kernel void put(write_only image2d_t image) { write_imagef(image, (int2)0, (float4)1); }
"""


def driver_flags(memory):
    return int(np.frombuffer(memory.info(CL_MEM_FLAGS), np.uint64)[0]) & 7 or FLAGS["rw"]


@pytest.mark.parametrize("mode", FLAGS)
def test_a_buffer_has_its_mode(context, queue, kernels, mode):
    for count in (0, 2048, 2**18):
        values = np.zeros(count, np.int32)
        for buffer in (
            cl.Buffer(context, count, np.int32, mode=mode),
            cl.Buffer.zeros(context, count, np.int32, mode=mode),
            cl.Buffer.from_array(context, values, mode=mode),
            cl.Buffer.wrap(context, values.copy(), mode=mode),
        ):
            assert driver_flags(buffer) == FLAGS[mode]
            view = buffer[1024:]
            foreign = cl.Buffer.from_int_ptr(view.int_ptr, context)
            assert buffer.mode == view.mode == buffer.view("u1").mode == foreign.mode == mode
            buffer.write(queue, values + 1)
            if mode != "r":
                kernels["set"](queue, view.size, view, 1)
            assert (buffer.read(queue) == 1).all()


def test_a_wrong_mode(context, queue):
    for mode in ("wr", "", None, ["r"]):
        with pytest.raises(ValueError, match="mode must be 'r', 'w' or 'rw'"):
            cl.Buffer(context, 4, "f4", mode=mode)
        with pytest.raises(ValueError, match="mode must be 'r', 'w' or 'rw'"):
            cl.Buffer(context, 4, "f4").map(queue, mode)
    require(context, "images")
    with pytest.raises(ValueError, match="mode must be"):
        cl.Image.from_array(context, np.ones((2, 2), "f4"), mode="read")


def test_a_parameter_takes_only_the_modes_that_suit_it(context, queue):
    require(context, "images")
    kernels, out = cl.Program(context, ACCESS).kernels, cl.Buffer(context, 4, np.float32)
    for mode in FLAGS:  # "rw" comes first, so that a remembered check could hide a refusal
        image = cl.Image.from_array(context, np.ones((2, 2, 4), np.float32), mode=mode)
        foreign = cl.Image.from_int_ptr(image.int_ptr, context)
        assert image.mode == image[:1].mode == foreign.mode == mode
        assert driver_flags(image) == FLAGS[mode]
        for name, needed, rest in [("get", "r", [out]), ("put", "w", [])]:
            for each in (image, foreign):
                if needed in mode:
                    kernels[name](queue, 1, each, *rest)
                    continue
                with pytest.raises(TypeError, match=f"'image'.*mode '{needed}'.*has '{mode}'"):
                    kernels[name](queue, 1, each, *rest)


def test_every_format_that_can_be_read(context, queue):
    require(context, "images")
    readable = cl.Image.supported_formats(context, mode="r")
    both = cl.Image.supported_formats(context)
    assert set(both) <= set(readable)
    for format in set(readable) - set(both):
        with pytest.raises(cl.UnsupportedError, match="except with mode='r'"):
            cl.Image(context, (2, 3), format)
        pixels = np.arange(6 * format.channels).astype(format.dtype).reshape(2, 3, -1)
        image = cl.Image.from_array(context, pixels, format=format, mode="r")
        image[1].fill(queue, 7)
        pixels[1] = 7
        assert np.array_equal(image.read(queue), pixels), format


def test_srgba(context, queue):
    require(context, "images")
    format = cl.ImageFormat("srgba", "unorm_int8")
    if format not in cl.Image.supported_formats(context, mode="r"):
        pytest.skip("the device lacks sRGBA")
    pixels = np.full((2, 2, 3), 188, np.uint8)
    image, out = cl.Image.from_array(context, pixels, format=format, mode="r"), np.zeros(4, "f4")
    cl.Program(context, ACCESS).kernels["get"].run(queue, 1, image, out)
    assert out == pytest.approx([0.5, 0.5, 0.5, 1], abs=0.01)
    assert np.array_equal(image.read(queue), pixels)


def test_an_image_over_a_buffer_allows_no_more_than_the_buffer(context):
    require(context, "images")
    buffer = cl.Buffer(context, (64, 4), "f4", mode="r")
    assert cl.Image.from_buffer(buffer).mode == "r"
    assert cl.Image.from_buffer(cl.Buffer(context, (64, 4), "f4"), mode="w").mode == "w"
    for mode in ("w", "rw"):
        with pytest.raises(ValueError, match="has mode 'r'"):
            cl.Image.from_buffer(buffer, mode=mode)


def test_run_reads_any_format_that_can_be_read(context, queue):
    require(context, "images")
    source = """kernel void get(read_only image2d_t image, global int *out) {
        *out = read_imagei(image, (int2)(1, 0)).x; }"""
    if ("r", "signed_int16") not in [
        (x.channel_order.name.lower(), x.channel_type.name.lower())
        for x in cl.Image.supported_formats(context, mode="r")
    ]:
        pytest.skip("the device lacks the format")
    out = np.zeros(1, np.int32)
    kernel(context, source).run(queue, 1, np.array([[1, -2]], np.int16), out)
    assert out == -2


@pytest.mark.parametrize("mode", ["r", "w"])
def test_a_foreign_sub_buffer_has_its_own_mode(context, mode):
    pytest.importorskip("pyopencl")
    parent = cl.Buffer(context, 2**14, np.uint8)
    theirs = cl.interop.to_pyopencl(parent).base_data
    part = theirs.get_sub_region(4096, 8192, FLAGS[mode])
    wrapped = cl.Buffer.from_int_ptr(part.int_ptr, context)
    view = wrapped[4096:]
    assert wrapped.mode == view.mode == cl.Buffer.from_int_ptr(view.int_ptr, context).mode == mode
    assert parent.mode == "rw"
