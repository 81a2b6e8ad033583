"""Images that share a buffer's memory."""

from functools import partial

import numpy as np
import pytest
from helpers import FEATURES, ints, is_rusticl, kernel, require, skip_on_rusticl

import clwrap as cl

TWO_D = "2-D images over buffers"
DOUBLE = """kernel void twice(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 2 * read_imagef(from, at));
}"""


@pytest.fixture
def pitch(device):
    require(device, "images", TWO_D)
    return cl.round_up(40, device.image_pitch_alignment)


@pytest.mark.parametrize("channels", [(), (4,)])
@pytest.mark.parametrize("rows", [slice(None), slice(8, 13)])
@pytest.mark.parametrize("width", [None, 37])
def test_two_dimensions(context, queue, pitch, channels, rows, width):
    values = np.random.default_rng(0).random((16, pitch, *channels), np.float32)
    buffer, where = cl.Buffer.from_array(context, values), (rows, slice(width))
    if rows.start and is_rusticl(context):
        with pytest.raises(cl.UnsupportedError, match="start within a buffer"):
            cl.Image.from_buffer(buffer[where], kind="2d")
        return
    image = cl.Image.from_buffer(buffer[where], kind="2d")
    pixels, plain = values[where], cl.Image(context, image.shape, image.format)
    assert (image.kind, image.shape) == (cl.ImageKind.IMAGE_2D, pixels.shape)

    def check():
        assert np.array_equal(buffer.read(queue), values)
        assert np.array_equal(image.read(queue), pixels)

    twice = kernel(context, DOUBLE)
    twice(queue, image.extent, image, plain)
    twice(queue, image.extent, plain, image)
    pixels *= 4
    check()
    image[1:3, 2:5].fill(queue, 7)
    image[3, :9].write(queue, pixels[0, :9])
    image[4, :8].copy_to(queue, buffer[where][4, 2:10])
    pixels[1:3, 2:5], pixels[3, :9], pixels[4, 2:10] = 7, pixels[0, :9], pixels[4, :8].copy()
    check()
    image.copy_to(queue, plain)
    with image[1:].map(queue) as mapped:
        assert np.array_equal(mapped, pixels[1:])
        mapped[...] = 0
    plain.copy_to(queue, image)
    check()
    buffer.close()
    image[0].fill(queue, 1)
    assert (image[0].read(queue) == 1).all()


def test_what_cannot_be_a_2d_image(context, device, pitch):
    buffer = cl.Buffer(context, (4, 2 * pitch, 4), "f4")
    for view in (buffer[:, pitch:], buffer[:, :, 0]):
        with pytest.raises(ValueError, match="not the first columns"):
            cl.Image.from_buffer(view, kind="2d")
    if device.image_pitch_alignment > 1:
        with pytest.raises(ValueError, match=r"image_pitch_alignment.*round_up"):
            cl.Image.from_buffer(cl.Buffer(context, (4, pitch + 1), "f4"), kind="2d")
    if device.image_base_address_alignment > 1:
        memory = cl.pinned_empty(context, 4 * pitch + 1, "f4")[1:].reshape(4, -1)
        with pytest.raises(ValueError, match="image_base_address_alignment"):
            cl.Image.from_buffer(cl.Buffer.wrap(context, memory), kind="2d")


def test_a_1d_image_is_refused_where_it_would_ignore_its_offset(context):
    if not is_rusticl(context):
        pytest.skip("only rusticl ignores the offset")
    with pytest.raises(cl.UnsupportedError, match="start within a buffer"):
        cl.Image.from_buffer(cl.Buffer(context, 1024, "f4")[256:])


def test_other_kinds_are_refused(context, device):
    require(device, "images")
    buffer = cl.Buffer(context, (64, 64, 4), "f4")
    with pytest.raises(ValueError, match="'1d_buffer' or '2d'"):
        cl.Image.from_buffer(buffer, kind="3d")
    if not FEATURES[TWO_D](device):
        with pytest.raises(cl.UnsupportedError, match=TWO_D):
            cl.Image.from_buffer(buffer, kind="2d")


@pytest.mark.parametrize("kind", ["1d_buffer", "2d"])
def test_mapping_either_maps_both(context, queue, kernels, kind):
    require(context, "images", TWO_D if kind == "2d" else None)
    skip_on_rusticl(context, "cannot map an image that lies in a buffer", major=22)
    buffer = cl.Buffer.zeros(context, (64, 256, 4) if kind == "2d" else (64, 4), np.int32)
    image, twin = (cl.Image.from_buffer(buffer, kind=kind) for _ in range(2))
    source = f"kernel void look(global int *out, read_only image{kind}_t image) {{}}"
    look = partial(kernel(context, source), queue, 1, ints(context))
    uses = [
        lambda: look(image),
        lambda: kernels["add"](queue, 1, buffer, 1),
        lambda: image.fill(queue, 1),
        lambda: image[:2].read(queue),
        lambda: buffer.read(queue),
        lambda: image[4:6].map(queue).unmap_async(),
        lambda: buffer[5].map(queue).unmap_async(),
    ]
    for mapped in (buffer, twin):
        for use in uses:
            use()
        with mapped[:8].map(queue, "w"):
            for use in uses:
                with pytest.raises(ValueError, match="is mapped"):
                    use()
            with image[8:].map(queue, "w"):
                pass
    with buffer.map(queue, "r"):
        look(image)
        image.read(queue)


@pytest.mark.parametrize("part", [slice(1024), slice(1024, 2048)])
def test_an_image_over_a_slice_works_or_is_unsupported(context, queue, part):
    require(context, "images")
    values = np.arange(4096, dtype=np.float32)
    buffer = cl.Buffer.from_array(context, values)
    try:
        image = cl.Image.from_buffer(buffer[part])
    except cl.UnsupportedError as error:
        refusal = str(error)
    else:
        assert np.array_equal(image.read(queue), values[part])
        return
    assert "Use copy_to and an Image" in refusal
