"""Images and samplers."""

import numpy as np
import pytest
from helpers import is_rusticl, kernel, require
from numpy.testing import assert_allclose, assert_array_equal

import clwrap as cl

SHAPES = {
    "1d": (7,),
    "1d_buffer": (7,),
    "1d_array": (3, 7),
    "2d": (5, 7),
    "2d_array": (3, 5, 7),
    "3d": (3, 5, 7),
}
COORDINATES = {1: "x", 2: "(int2)(x, y)", 3: "(int4)(x, y, z, 0)"}


@pytest.fixture(autouse=True)
def needs_images(device):
    if not device.image_support:
        pytest.skip("no images")


def pixels(shape, dtype=np.float32):
    return (np.arange(np.prod(shape)) % 120).astype(dtype).reshape(shape)


@pytest.mark.parametrize("kind", SHAPES)
def test_each_kind_reaches_a_kernel(context, queue, kind):
    data = pixels((*SHAPES[kind], 4))
    image = cl.Image.from_array(context, data, kind=kind)
    assert (image.shape, image.extent) == (data.shape, SHAPES[kind][::-1])
    assert (image.kind.name, image.element_size) == (f"IMAGE_{kind.upper()}", 16)
    source = f"""kernel void load(read_only image{kind}_t image, global float4 *out) {{
        int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
        out[(z * get_global_size(1) + y) * get_global_size(0) + x] =
            read_imagef(image, {COORDINATES[len(image.extent)]});
    }}"""
    out = cl.Buffer(context, data.shape, np.float32)
    kernel(context, source)(queue, image.extent, image, out)
    assert_array_equal(out.read(queue), data)
    assert cl.Image.from_int_ptr(image.int_ptr, context).shape == data.shape


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
@pytest.mark.parametrize("kind", SHAPES)
def test_regions_match_numpy(context, queue, kind, channels):
    model = pixels(SHAPES[kind] + channels)
    image = cl.Image.from_array(context, model, kind=kind)
    axes = len(SHAPES[kind])
    for index in [(slice(1, 3),) * axes, (1, slice(2, 5), slice(1, None))[:axes]]:
        region = image[index]
        assert_array_equal(region.read(queue), model[index])
        model[index] += 100
        region.write(queue, model[index])
        assert_array_equal(image.read(queue), model)
        if kind in ("1d_buffer", "1d_array") and is_rusticl(context, 22):
            with pytest.raises(cl.UnsupportedError, match="wrong pixels"):
                region.map(queue)
            continue
        with region.map(queue) as mapped:
            assert_array_equal(mapped, model[index])
            mapped += 1
        model[index] += 1
        assert_array_equal(image.read(queue), model)
        region.fill(queue, -2)
        model[index] = -2
        assert_array_equal(image.read(queue), model)


@pytest.mark.parametrize("kind", SHAPES)
def test_copies(context, queue, kind):
    model = pixels((*SHAPES[kind], 4))
    source = cl.Image.from_array(context, model, kind=kind)
    target = cl.Image(context, SHAPES[kind], source.format, kind=kind)
    source.copy_to(queue, target)
    source[:2].copy_to(queue, target[1:3])
    target[:2].copy_to(queue, target[1:3])
    expected = model.copy()
    expected[1:3] = model[:2]
    expected[1:3] = expected[:2]
    assert_array_equal(target.read(queue), expected)

    buffer = cl.Buffer(context, model.shape, np.float32)
    source.copy_to(queue, buffer)
    assert_array_equal(buffer.read(queue), model)
    buffer[..., 1:3, :].copy_to(queue, target[..., 4:6, :])
    source[..., 5:, :].copy_to(queue, buffer[..., :2, :])
    assert_array_equal(target.read(queue)[..., 4:6, :], model[..., 1:3, :])
    assert_array_equal(buffer.read(queue)[..., :2, :], model[..., 5:, :])


def test_every_supported_format_fills_and_reads_exactly(context, queue):
    formats = cl.Image.supported_formats(context)
    assert cl.ImageFormat(cl.ChannelOrder.RGBA, cl.ChannelType.UNORM_INT8) in formats
    for format in formats:
        if not any(word in repr(format) for word in ("UNKNOWN", "X,")):
            image = cl.Image(context, (2, 4), format)
            pixel = [11, 22, 33, 44][: format.channels] if format.channels > 1 else 11
            image.fill(queue, pixel)
            assert (image.read(queue) == pixel).all(), format


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "I;16", "F"])
def test_a_pillow_picture_comes_back_identical(context, queue, mode):
    pillow = pytest.importorskip("PIL.Image")
    picture = pillow.new(mode, (7, 5))
    picture.frombytes(pixels(len(picture.tobytes()), np.uint8).tobytes())
    image = cl.Image.from_array(context, picture)
    assert image.extent == picture.size
    assert pillow.fromarray(image.read(queue)).tobytes() == picture.tobytes()
    out = np.empty(image.shape, image.dtype)
    image.read_async(queue, out).wait()
    assert out.tobytes() == picture.tobytes()
    with pytest.raises(ValueError, match="palette"):
        cl.Image.from_array(context, pillow.new("P", (2, 2)))


def test_bytes_are_normalized_and_samplers_interpolate(context, queue):
    source = """
        kernel void sample(read_only image2d_t image, sampler_t sampler, float2 at,
                           global float4 *out) { *out = read_imagef(image, sampler, at); }"""
    sample, out = kernel(context, source), cl.Buffer(context, 4, np.float32)
    image = cl.Image.from_array(context, np.uint8([[[0, 0, 0], [255, 51, 0]]]))
    wrapping = {"normalized_coords": True, "addressing_mode": cl.AddressingMode.REPEAT}
    for options, at, expected in [
        ({}, (9, 0.5), [1, 0.2, 0, 1]),
        ({"filter_mode": "linear"}, (1, 0.5), [0.5, 0.1, 0, 1]),
        (wrapping, (1.25, 0.5), [0, 0, 0, 1]),
    ]:
        sample(queue, 1, image, cl.Sampler(context, **options), at, out)
        assert_allclose(out.read(queue), expected, atol=0.01)
    sampler = cl.Sampler(context, **wrapping)
    assert sampler.normalized_coords and sampler.filter_mode == cl.FilterMode.NEAREST
    with pytest.raises(ValueError, match="normalized_coords"):
        cl.Sampler(context, addressing_mode="repeat")
    volume = cl.Image.from_array(context, pixels((2, 2, 2)), kind="3d")
    for wrong, error in [(out, TypeError), (volume, TypeError), (image[:, :1], ValueError)]:
        with pytest.raises(error, match="'image'"):
            sample(queue, 1, wrong, sampler, (0, 0), out)
    with pytest.raises(TypeError, match="'sampler'"):
        sample(queue, 1, image, np.int64(1), (0, 0), out)


def test_kernels_write_images_also_from_host_arrays(context, queue):
    source = """kernel void invert(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, 1 - read_imagef(from, at));
    }"""
    data, out = pixels((5, 7, 3), np.uint8), np.zeros((5, 7, 3), np.uint8)
    kernel(context, source).run(queue, (7, 5), data, out)
    assert_array_equal(out, 255 - data)


def test_fill_takes_stored_values_or_normalized_floats(context, queue):
    image = cl.Image(context, (1, 2), ("rgba", "unorm_int8"))
    image[:, :1].fill(queue, (255, 1, 0, 128))
    image[:, 1:].fill(queue, (1.0, 0.2, 0, 0))
    assert image.read(queue).tolist() == [[[255, 1, 0, 128], [255, 51, 0, 0]]]
    for value, error in [(256, OverflowError), (1.5, ValueError), ((1, 2), ValueError)]:
        with pytest.raises(error):
            image.fill(queue, value)


def test_an_image_over_a_buffer_shares_its_memory(context, queue):
    buffer = cl.Buffer.from_array(context, pixels(8, np.uint32))
    image = cl.Image.from_buffer(buffer)
    buffer[:2].fill(queue, 99)
    assert image.read(queue)[:3].tolist() == [99, 99, 2]


def test_destinations_are_checked(context, queue):
    image = cl.Image.from_array(context, pixels((20, 20, 4)))
    with pytest.raises(ValueError, match=r"\(20, 20, 4\).*\(2, 2, 4\)"):
        image.read(queue, np.zeros((2, 2, 4), np.float32))
    with pytest.raises(TypeError, match="uint8"):
        image.read_async(queue, np.zeros(image.shape, np.uint8))
    with pytest.raises(ValueError, match="shape"):
        image.copy_to(queue, cl.Buffer(context, 16, np.float32))
    with pytest.raises(ValueError, match="whole pixels"):
        image[..., 0]


def test_creation_refuses(context, device):
    with pytest.raises(cl.UnsupportedError, match=r"nearest.*RGBA, FLOAT"):
        cl.Image(context, (2, 2), ("rgbx", "float"))
    with pytest.raises(TypeError, match=r"float64.*astype"):
        cl.Image.from_array(context, np.zeros((2, 2)))
    with pytest.raises(ValueError, match="kind="):
        cl.Image.from_array(context, pixels((5, 5, 5)))
    limit = device.image2d_max_width
    for width in (0, limit + 1):
        with pytest.raises(ValueError, match=f"{width} is not between 1 and {limit}"):
            cl.Image(context, (1, width), ("rgba", "float"))


def test_creation_with_properties(context, queue):
    require(context, "OpenCL 3.0")
    image = cl.Image(context, (2, 2), ("rgba", "float"), properties=[])
    image.fill(queue, 0.5)
    assert (image.read(queue) == 0.5).all()


def test_a_copy_of_a_padded_image_says_why_it_needs_four_channels(context, queue):
    pixels = np.zeros((2, 2, 3), np.uint8)
    image, buffer = cl.Image.from_array(context, pixels), cl.Buffer.from_array(context, pixels)
    for source, target in ((image, buffer), (buffer, image)):
        with pytest.raises(ValueError, match=r"four channels.*\(2, 2, 4\)"):
            source.copy_to(queue, target)


def test_an_rgb_images_shape_and_format_make_another(context, queue):
    data = pixels((2, 4, 3), np.uint8)
    source = cl.Image.from_array(context, data)
    assert source.format == cl.ImageFormat("rgba", "unorm_int8")
    assert cl.ImageFormat("rgba", "float").dtype == np.float32
    target = cl.Image(context, source.shape, source.format)
    cl.Image.from_array(context, data, format=source.format).copy_to(queue, target)
    assert_array_equal(target.read(queue), data)
    with pytest.raises(ValueError, match="4 channel"):
        cl.Image(context, (2, 4, 3), ("bgra", "unorm_int8"))
