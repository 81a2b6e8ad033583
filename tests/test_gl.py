"""clwrap.gl. No CPU driver shares with OpenGL, so the sharing itself is checked on the fake one."""

import ctypes
import importlib.util
import os
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from fake_icd import FakeDriver, FakeWindowSystem, eventually, in_subprocess, run_in_subprocess
from fake_icd.scenario import NUMBERS, add_kernel, same

import clwrap as cl
from clwrap import gl
from clwrap._cdef import constants as c

EXAMPLE = Path(__file__).parents[1] / "examples" / "gl_interop.py"
SHARING = ["cl_khr_gl_sharing"]
CGL = "/System/Library/Frameworks/OpenGL.framework/OpenGL"
TEXTURE_2D = gl.TextureTarget.TEXTURE_2D


class Shared:
    """A sharing context and a queue on the fake, and GL buffer 1, whose storage is `numbers`."""

    def __init__(self, extensions=SHARING, **queue_options):
        self.fake = FakeDriver(gpu=True, extensions=extensions)
        self.window_system = FakeWindowSystem()
        self.numbers = NUMBERS.copy()
        self.fake.define_gl_object(gl.ObjectType.BUFFER, 1, self.numbers)
        self.context = gl.create_context()
        self.queue = cl.CommandQueue(self.context, **queue_options)
        self.buffer = gl.buffer(self.context, 1, dtype=np.int32)

    def acquire(self, **options):
        return gl.acquire(self.queue, self.buffer, **options)


def properties_of(context):
    return np.frombuffer(context._query(c.CL_CONTEXT_PROPERTIES), np.intp).tolist()[2:]


def test_a_device_without_the_extension_is_unsupported(device, context, queue):
    if any(name.endswith("gl_sharing") for name in device.extensions):
        pytest.skip("the device shares with OpenGL")
    buffer = cl.Buffer(context, 4, np.int32)
    for call in (
        lambda: gl.create_context(device),
        lambda: gl.buffer(context, 1),
        lambda: gl.texture(context, 1),
        lambda: gl.renderbuffer(context, 1),
        lambda: gl.object_info(buffer),
        lambda: gl.acquire(queue, buffer).__enter__(),
    ):
        with pytest.raises(cl.UnsupportedError, match="cl_khr_gl_sharing") as caught:
            call()
        assert device.name in str(caught.value)


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("libGLX.so.0", [c.CL_GL_CONTEXT_KHR, 0x1000, c.CL_GLX_DISPLAY_KHR, 0x1001]),
        ("libGL.so.1", [c.CL_GL_CONTEXT_KHR, 0x1000, c.CL_GLX_DISPLAY_KHR, 0x1001]),
        ("libEGL.so.1", [c.CL_GL_CONTEXT_KHR, 0x1000, c.CL_EGL_DISPLAY_KHR, 0x1002]),
        ("opengl32.dll", [c.CL_GL_CONTEXT_KHR, 0x1000, c.CL_WGL_HDC_KHR, 0x1003]),
        (CGL, [c.CL_CGL_SHAREGROUP_KHR, 0x1004]),
    ],
    ids=["GLX", "old GLX", "EGL", "WGL", "CGL"],
)
@in_subprocess
def test_the_current_context_of_each_window_system_is_found(library, expected):
    fake, window_system = FakeDriver(extensions=SHARING), FakeWindowSystem(library)
    context = gl.create_context()
    assert properties_of(context) == [*expected, 0]
    fake.define_gl_object(gl.ObjectType.BUFFER, 1, NUMBERS.copy())
    with gl.acquire(cl.CommandQueue(context), gl.buffer(context, 1)):
        assert window_system.finishes == 1


@in_subprocess
def test_apples_extension_has_its_own_property_and_no_device_query():
    FakeDriver((1, 2), extensions=["cl_APPLE_gl_sharing"]).withdraw("clGetGLContextInfoKHR")
    FakeWindowSystem(CGL)
    assert properties_of(gl.create_context()) == [0x10000000, 0x1004, 0]


@in_subprocess
def test_a_gl_context_must_be_current():
    FakeDriver(extensions=SHARING)
    with pytest.raises(cl.Error, match="no OpenGL context is current"):
        gl.create_context()
    FakeWindowSystem("libGLX.so.0", context=0)
    with pytest.raises(cl.Error, match="no OpenGL context is current"):
        gl.create_context()
    FakeWindowSystem("libEGL.so.1")
    assert c.CL_EGL_DISPLAY_KHR in properties_of(gl.create_context())


@in_subprocess
def test_the_device_is_the_one_that_runs_the_gl_context():
    fake, _ = FakeDriver(extensions=SHARING), FakeWindowSystem()

    def chosen(*arguments):
        return gl.create_context(*arguments).devices[0].name

    fake.set_gl_devices(current=fake.devices[1:], possible=fake.devices)
    assert chosen() == "Fake 1"
    assert chosen("fake 0") == chosen(cl.devices()[0]) == "Fake 0"
    os.environ["CLWRAP_DEVICE"] = "0:0"
    assert chosen() == "Fake 0"
    del os.environ["CLWRAP_DEVICE"]

    fake.set_gl_devices(current=[], possible=fake.devices[1:])
    assert chosen() == "Fake 1"
    with pytest.raises(cl.UnsupportedError, match=r"'Fake 0'.*current EGL context"):
        chosen("fake 0")

    fake.fail("clGetGLContextInfoKHR", c.CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, times=100)
    with pytest.raises(cl.UnsupportedError, match="'Fake 0' or 'Fake 1'") as caught:
        chosen()
    assert caught.value.__cause__.code == c.CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR


@pytest.mark.parametrize("out_of_order", [False, True])
@in_subprocess
def test_a_kernel_works_on_a_gl_buffer(out_of_order):
    shared = Shared(out_of_order=out_of_order)
    buffer, add = shared.buffer, add_kernel(shared.context)
    assert isinstance(buffer, cl.Buffer)
    assert (buffer.shape, buffer.dtype) == ((64,), np.int32)
    assert gl.buffer(shared.context, 1, dtype=cl.types.float4).shape == (16, 4)
    assert gl.object_info(buffer[8:]) == (gl.ObjectType.BUFFER, 1, None, None)
    for frame in (100, 200, 300):
        shared.numbers[:] = frame
        with gl.acquire(shared.queue, buffer[:8], buffer):  # any view stands for the whole
            add(shared.queue, 32, buffer[32:], 1)
        same(shared.numbers, [frame] * 32 + [frame + 1] * 32)


@in_subprocess
def test_arrays_and_images_over_a_gl_buffer_need_it_acquired():
    import clwrap.array as xp

    shared = Shared()
    queue, add = shared.queue, add_kernel(shared.context)
    x, image = (
        xp.asarray(shared.buffer, device=queue),
        cl.Image.from_buffer(shared.buffer.view("f4")),
    )
    uses = (x.read, lambda: add(queue, 1, x, 1), lambda: x.buffer.read(queue))
    uses += (lambda: image.read(queue), lambda: image[:2].read(queue))
    for _ in range(2):
        for use in uses:
            with pytest.raises(ValueError, match=r"gl\.acquire"):
                use()
        with shared.acquire():
            for use in uses[:3]:
                use()


@pytest.mark.parametrize(
    ("target", "kind", "shape"),
    [
        ("TEXTURE_1D", "IMAGE_1D", (5, 4)),
        ("TEXTURE_BUFFER", "IMAGE_1D_BUFFER", (5, 4)),
        ("TEXTURE_1D_ARRAY", "IMAGE_1D_ARRAY", (3, 5, 4)),
        ("TEXTURE_2D", "IMAGE_2D", (3, 5, 4)),
        ("TEXTURE_CUBE_MAP_NEGATIVE_Y", "IMAGE_2D", (5, 5, 4)),
        ("TEXTURE_2D_ARRAY", "IMAGE_2D_ARRAY", (2, 3, 5, 4)),
        ("TEXTURE_3D", "IMAGE_3D", (2, 3, 5, 4)),
    ],
)
@in_subprocess
def test_textures_are_images(target, kind, shape):
    shared = Shared()
    pixels = np.arange(np.prod(shape), dtype=np.uint8).reshape(shape)
    before, kind = pixels.copy(), cl.ImageKind[kind]
    type = gl.ObjectType.__members__.get(target, gl.ObjectType.TEXTURE_2D)
    target = gl.TextureTarget[target]
    shared.fake.define_gl_object(type, 7, pixels, target=target, image_type=kind)
    image = gl.texture(shared.context, 7, target=int(target), level=1)
    assert isinstance(image, cl.Image)
    assert (image.kind, image.shape, image.dtype) == (kind, shape, np.uint8)
    assert gl.object_info(image) == (type, 7, target, 1)
    with gl.acquire(shared.queue, image):
        image.write(shared.queue, image.read(shared.queue) + 1)
    same(pixels, before + 1)


@in_subprocess
def test_a_kernel_paints_a_renderbuffer():
    shared, pixels = Shared(), np.zeros((3, 5, 4), np.uint8)
    shared.fake.define_gl_object(gl.ObjectType.RENDERBUFFER, 1, pixels)
    image = gl.renderbuffer(shared.context, 1, mode="w")
    assert gl.object_info(image) == (gl.ObjectType.RENDERBUFFER, 1, None, None)
    assert int.from_bytes(image.info(c.CL_MEM_FLAGS), sys.byteorder) == c.CL_MEM_WRITE_ONLY
    paint = cl.Program.from_built_ins(shared.context, "paint").kernels["paint"]
    with gl.acquire(shared.queue, image, shared.buffer):
        paint(shared.queue, image.extent, image, 0.0)
    assert (pixels == 255).all()


@in_subprocess
def test_objects_cannot_be_used_while_opengl_has_them():
    shared = Shared()
    queue, buffer, add = shared.queue, shared.buffer, add_kernel(shared.context)
    view, other = buffer[32:], cl.Buffer(shared.context, 64, np.int32)
    uses = [
        lambda: buffer.read(queue),
        lambda: view.fill(queue, 0),
        lambda: other.copy_to(queue, buffer),
        lambda: buffer.map(queue).close(),
        lambda: add(queue, 64, buffer, 1),
        lambda: add.submit(queue, 32, view, 1),
        lambda: cl.NativeKernel(np.negative)(queue, buffer),
    ]
    for _ in range(2):  # the second time, launches have been remembered
        for use in uses:
            with pytest.raises(ValueError, match=r"gl\.acquire"):
                use()
        with shared.acquire():
            for use in uses * 2:
                use()


@in_subprocess
def test_a_small_transfer_does_not_reach_the_driver_while_opengl_has_the_buffer():
    shared = Shared()
    with pytest.raises(ValueError, match=r"gl\.acquire"):
        shared.buffer.write(shared.queue, NUMBERS)
    assert shared.fake.calls("clEnqueueWriteBuffer") == 0


@in_subprocess
def test_wrong_arguments():
    shared = Shared()
    context, queue, plain = shared.context, shared.queue, cl.Context()
    shared.fake.define_gl_object(
        gl.ObjectType.TEXTURE_2D, 2, np.zeros((1, 1, 4), np.uint8), target=TEXTURE_2D
    )
    moderngl_object = type("Texture", (), {"glo": 2})()
    closed = gl.buffer(context, 1)
    closed.close()

    def acquire(*arguments):
        with gl.acquire(*arguments):
            pass

    for error, message, call in [
        (TypeError, "Device or a query", lambda: gl.create_context(0)),
        (TypeError, "must be a Context", lambda: gl.buffer(queue, 1)),
        (ValueError, r"gl\.create_context", lambda: gl.buffer(plain, 1)),
        (TypeError, r"got Texture.*\.glo", lambda: gl.texture(context, moderngl_object)),
        (TypeError, "got float", lambda: gl.buffer(context, 1.0)),
        (ValueError, "0 is not the name", lambda: gl.buffer(context, 0)),
        (ValueError, "-1 is not the name", lambda: gl.renderbuffer(context, -1)),
        (ValueError, "buffer 2: .*no such object", lambda: gl.buffer(context, 2)),
        (ValueError, "TEXTURE_3D.*no such object", lambda: gl.texture(context, 2, target=0x806F)),
        (ValueError, "0x8513 cannot be shared", lambda: gl.texture(context, 2, target=0x8513)),
        (ValueError, "no such level", lambda: gl.texture(context, 2, level=5)),
        (ValueError, "from 0 up", lambda: gl.texture(context, 2, level=-1)),
        (ValueError, "mode must be", lambda: gl.buffer(context, 1, mode="x")),
        (ValueError, "400 bytes, of 256", lambda: gl.buffer(context, 1, 100, np.int32)),
        (ValueError, "not made from a GL", lambda: gl.object_info(cl.Buffer(context, 1, "i4"))),
        (ValueError, "not made from a GL", lambda: acquire(queue, cl.Buffer(context, 1, "i4"))),
        (TypeError, "got int", lambda: acquire(queue, 1)),
        (TypeError, "got list", lambda: acquire(queue, [shared.buffer])),
        (TypeError, "at least one", lambda: acquire(queue)),
        (TypeError, "CommandQueue", lambda: acquire(shared.buffer)),
        (cl.ClosedError, "closed", lambda: acquire(queue, closed)),
        (
            ValueError,
            "another context",
            lambda: acquire(cl.CommandQueue(gl.create_context()), shared.buffer),
        ),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert shared.fake.calls("clEnqueueAcquireGLObjects") == 0


@in_subprocess
def test_an_object_cannot_be_acquired_twice():
    shared = Shared()
    with shared.acquire():
        with pytest.raises(ValueError, match="acquired already"), shared.acquire():
            pass
        shared.buffer.fill(shared.queue, 1)
    assert (shared.numbers == 1).all()


@in_subprocess
def test_leaving_the_block_waits_for_the_release():
    shared = Shared()
    block = shared.acquire()
    block.__enter__()
    leaving = threading.Thread(target=block.__exit__, args=(None, None, None))
    with shared.fake.busy():
        leaving.start()
        assert eventually(lambda: shared.fake.calls("clEnqueueReleaseGLObjects"))
        leaving.join(0.05)
        assert leaving.is_alive()
    leaving.join()


@pytest.mark.parametrize("out_of_order", [False, True])
@in_subprocess
def test_an_exception_leaves_without_waiting_and_the_release_keeps_its_place(out_of_order):
    shared = Shared(out_of_order=out_of_order)
    gate = cl.UserEvent(shared.context)
    with pytest.raises(ZeroDivisionError), shared.acquire():
        shared.buffer.fill(shared.queue, 9, wait_for=gate)
        raise ZeroDivisionError
    assert shared.fake.calls("clEnqueueReleaseGLObjects") == 0
    gate.complete()
    shared.queue.finish()
    assert (shared.numbers == 9).all()


@pytest.mark.parametrize("out_of_order", [False, True])
@in_subprocess
def test_a_failed_command_is_raised_and_the_objects_are_given_back(out_of_order):
    shared = Shared(out_of_order=out_of_order)
    with pytest.raises(cl.OpenCLError, match="ZeroDivisionError"), shared.acquire():
        shared.buffer.fill(shared.queue, 9).wait()
        cl.NativeKernel(lambda: 1 / 0)(shared.queue)
    assert (shared.numbers == 9).all()
    with shared.acquire():
        pass


@in_subprocess
def test_a_failed_wait_list_acquires_nothing():
    shared = Shared()
    gate = cl.UserEvent(shared.context)
    gate.fail()
    with pytest.raises(cl.OpenCLError, match="set to fail"), shared.acquire(wait_for=gate):
        pytest.fail("the block ran")
    assert shared.fake.calls("clEnqueueAcquireGLObjects") == 0
    with shared.acquire():
        same(shared.buffer.read(shared.queue), NUMBERS)


@pytest.mark.parametrize("closed", ["buffer", "queue", "context"])
@in_subprocess
def test_closing_inside_the_block_gives_the_objects_back(closed):
    shared = Shared()
    with shared.acquire():
        shared.buffer.fill(shared.queue, 9)
        getattr(shared, closed).close()
    assert (shared.numbers == 9).all()


@in_subprocess
def test_an_open_mapping_is_closed_before_the_release():
    shared = Shared()
    with shared.acquire():
        mapping = shared.buffer.map(shared.queue)
        mapping.array[:] = 9
    assert mapping.closed
    assert (shared.numbers == 9).all()


@in_subprocess
def test_glfinish_is_left_out_when_the_driver_waits_for_opengl_itself():
    shared = Shared(extensions=[*SHARING, "cl_khr_gl_event"])
    with shared.acquire():
        assert shared.window_system.finishes == 0
    gate = cl.UserEvent(shared.context)
    threading.Timer(0.01, gate.complete).start()  # the driver is then called on that thread
    with shared.acquire(wait_for=gate):
        assert shared.window_system.finishes == 1


@pytest.fixture(scope="module")
def headless_gl():
    if importlib.util.find_spec("moderngl") is None:
        pytest.skip("moderngl is not installed")
    script = "import moderngl; moderngl.create_context(standalone=True, backend='egl')"
    if subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).returncode:
        pytest.skip("a headless EGL is not installed")


@pytest.mark.examples
def test_the_example_draws(headless_gl, tmp_path):
    if cl.select_device().platform.name == "Oclgrind":
        pytest.skip("Oclgrind's compiler crashes in a process that has loaded Mesa")
    picture = pytest.importorskip("PIL.Image")
    command = [sys.executable, EXAMPLE, "--output", tmp_path / "frame.png"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    assert "3 frames match NumPy" in result.stdout
    assert picture.open(tmp_path / "frame.png").size == (320, 200)


def paint_a_real_texture_on_the_fake():
    import moderngl

    fake, pixels = FakeDriver(gpu=True, extensions=SHARING), np.zeros((3, 5, 4), np.uint8)
    graphics = moderngl.create_context(standalone=True, backend="egl")
    texture = graphics.texture((5, 3), 4)
    fake.define_gl_object(gl.ObjectType.TEXTURE_2D, texture.glo, pixels, target=TEXTURE_2D)
    painter = runpy.run_path(str(EXAMPLE))["Painter"](texture)
    painter.paint(0.0)
    assert painter.shared
    assert (pixels == 255).all()
    egl = ctypes.CDLL("libEGL.so.1")
    egl.eglGetCurrentContext.restype = egl.eglGetCurrentDisplay.restype = ctypes.c_void_p
    assert properties_of(painter.queue.context) == [
        *(c.CL_GL_CONTEXT_KHR, egl.eglGetCurrentContext()),
        *(c.CL_EGL_DISPLAY_KHR, egl.eglGetCurrentDisplay(), 0),
    ]


@pytest.mark.examples
def test_the_example_shares_where_it_can(headless_gl):
    run_in_subprocess(paint_a_real_texture_on_the_fake)
