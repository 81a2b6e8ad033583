"""The public API, used in short steps that check their results. Each step needs only a device."""

import asyncio
import itertools
import os
import struct
import threading
from unittest import mock

import numpy as np

import clwrap as cl
from clwrap import gl
from clwrap._cdef import constants as c
from fake_icd.driver import FakeDriver, FakeWindowSystem

SOURCE = "kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }"
# A header, a name for the fake to find, OpMemoryModel for OpenCL, and OpFunctionEnd.
SPIRV = struct.pack("=5I", 0x07230203, 0x10200, 0, 2, 0)
SPIRV += struct.pack("=2I4s4I", 3 << 16 | 5, 1, b"add", 3 << 16 | 14, 2, 2, 1 << 16 | 56)

NUMBERS = np.arange(64, dtype=np.int32)
PIXELS = np.arange(4 * 6 * 4, dtype=np.float32).reshape(4, 6, 4)
LARGE = np.arange(1 << 20, dtype=np.int32)  # the least that can be staged
GL_NUMBERS = np.zeros(64, np.int32)
GL_PIXELS = np.zeros((2, 3, 4), np.uint8)

STEPS = {}
"""Each step by name, with the OpenCL version that it needs."""

_serials = itertools.count()


def start_driver(version, gpu):
    extensions = ["cl_khr_gl_sharing", "cl_khr_suggested_local_work_size"]
    fake = FakeDriver(version, gpu=gpu, extensions=extensions)
    FakeWindowSystem()
    fake.define_gl_object(gl.ObjectType.BUFFER, 1, GL_NUMBERS)
    fake.define_gl_object(gl.ObjectType.RENDERBUFFER, 2, GL_PIXELS.copy())
    fake.define_gl_object(
        gl.ObjectType.TEXTURE_2D, 3, GL_PIXELS, target=gl.TextureTarget.TEXTURE_2D
    )
    return fake


def step(version=(1, 2)):
    def register(function):
        STEPS[function.__name__] = (function, version)
        return function

    return register


def on_queue(version=(1, 2), **options):
    """A step that takes a context and a queue. They are closed after it, however it ends."""

    def register(function):
        def run(device):
            with cl.Context(device) as context, cl.CommandQueue(context, **options) as queue:
                function(context, queue)

        STEPS[function.__name__] = (run, version)
        return function

    return register


def same(actual, expected):
    assert np.array_equal(actual, expected), "wrong data"


def check_add(queue, kernel, extra=0):
    x = cl.Buffer.from_array(queue.context, NUMBERS)
    kernel(queue, x.size, x, 2).wait()
    same(x.read(queue), NUMBERS + 2 + extra)


def add_kernel(context):
    return cl.Program(context, SOURCE).kernels["add"]


@step()
def platforms_and_devices(device):
    assert device.platform.name == "Fake"
    assert cl.select_device("fake 0") == device
    assert device.reference_count == 1
    device.platform.unload_compiler()


@step()
def sub_devices(device):
    first, _ = device.partition(equally=2)
    assert first.parent_device == device
    with cl.Context(first) as context:
        assert context.devices[0].max_compute_units == 2


@step()
def contexts(device):
    context = cl.Context.from_type(device.type)
    assert len(context.devices) == 2
    assert cl.Context.from_int_ptr(context.int_ptr) == context
    assert context.reference_count >= 1


@step((2, 1))
def timers(device):
    earlier = device.host_timer()
    assert device.device_and_host_timer() == (earlier + 1007, earlier + 1000)


@step((3, 0))
def destructor_callbacks(device):
    called = threading.Semaphore(0)
    with cl.Context(device) as context:
        context.add_destructor_callback(called.release)
        cl.Buffer(context, 4, np.int32).add_destructor_callback(called.release)
        cl.Program(context, SOURCE).add_destructor_callback(called.release)
    assert all(called.acquire(timeout=5) for _ in range(3))


@step()
def nothing_is_closed(device):
    context = cl.Context(device)
    queue = cl.CommandQueue(context)
    x = cl.Buffer(context, NUMBERS.shape, NUMBERS.dtype)
    x.write_async(queue, NUMBERS).wait()
    same(x.map(queue, "r").array, NUMBERS)


@on_queue()
def transfers(context, queue):
    x, y = cl.Buffer(context, 64, np.int32), cl.Buffer(context, 64, np.int32)
    x.write(queue, NUMBERS)
    copied = x.copy_to(queue, y)
    filled = y[:8].fill(queue, 7, wait_for=copied)
    y.migrate(queue)
    out = np.zeros_like(NUMBERS)
    y.read_async(queue, out, wait_for=filled).wait()
    same(out, [7] * 8 + list(range(8, 64)))


@on_queue()
def unwatched_transfers(context, queue):
    x, out = cl.Buffer(context, 64, np.int32), np.zeros_like(NUMBERS)
    x.write_async(queue, NUMBERS).wait()
    x.read_async(queue, out)
    queue.finish()
    same(out, NUMBERS)


@on_queue()
def rectangles(context, queue):
    expected = NUMBERS.reshape(8, 8).copy()
    x = cl.Buffer.from_array(context, expected)
    expected[:2, :3] = expected[4:6, 5:] = 9
    x[:2, :3].write(queue, expected[:2, :3])
    x[:2, :3].copy_to(queue, x[4:6, 5:]).wait()
    out = np.zeros((7, 4), np.int32).T
    same(x[2:6, 1:].read(queue, out), expected[2:6, 1:])


@on_queue()
def staged_transfers(context, queue):
    with mock.patch.dict(os.environ, CLWRAP_STAGING="1"):
        same(cl.Buffer.from_array(context, LARGE).read(queue), LARGE)


@on_queue()
def host_memory(context, queue):
    pinned = cl.pinned_empty(context, 64, np.int32)
    cl.Buffer.wrap(context, NUMBERS.copy()).read(queue, pinned)
    same(pinned, NUMBERS)


@on_queue()
def mappings(context, queue):
    x = cl.Buffer.from_array(context, NUMBERS)
    with x.map(queue) as array:
        array += 1
    mapping = x[8:].map_async(queue, "r")
    same(mapping.array, NUMBERS[8:] + 1)
    mapping.unmap_async().wait()


@on_queue((3, 0))
def creation_with_properties(context, queue):
    assert cl.Buffer(context, 4, np.int32, properties=[]).nbytes == 16
    assert cl.Image(context, (2, 2, 4), ("rgba", "float"), properties=[]).element_size == 16


@on_queue()
def images(context, queue):
    first = cl.Image.from_array(context, PIXELS)
    second = cl.Image(context, PIXELS.shape, first.format)
    first.copy_to(queue, second).wait()
    second[:1].fill(queue, 0.5).wait()
    second[1:2].write(queue, PIXELS[3:])
    same(second.read(queue), [np.full((6, 4), 0.5), PIXELS[3], PIXELS[2], PIXELS[3]])


@on_queue()
def images_and_buffers(context, queue):
    image = cl.Image(context, PIXELS.shape, ("rgba", "float"))
    x = cl.Buffer.from_array(context, PIXELS)
    x.copy_to(queue, image).wait()
    with image[1:, 2:].map(queue) as array:
        array[...] = 0
    image[1:2].copy_to(queue, x[:1]).wait()
    same(cl.Image.from_buffer(x[0]).read(queue), [*PIXELS[1, :2], *np.zeros((4, 4))])


@on_queue()
def samplers(context, queue):
    sampler = cl.Sampler(context, filter_mode="linear")
    assert cl.Sampler.from_int_ptr(sampler.int_ptr).filter_mode == cl.FilterMode.LINEAR


@on_queue((2, 1))
def shared_virtual_memory(context, queue):
    x = cl.SVM.from_array(context, NUMBERS)
    x[:4].fill(queue, 3).wait()
    x.migrate(queue).wait()
    y = cl.Buffer(context, 64, np.int32)
    x.copy_to(queue, y).wait()
    with x.map(queue, "r") as array:
        same(array, y.read(queue))
        same(array[:5], [3, 3, 3, 3, 4])
    x.close()


@on_queue((2, 0))
def kernels_on_shared_memory(context, queue):
    x, add = cl.SVM.from_array(context, NUMBERS), add_kernel(context)
    add.set_indirect_svm([x])
    add(queue, x.size, x, 1).wait()
    same(x.read(queue), NUMBERS + 1)


@step((2, 0))
def shared_memory_without_a_queue(device):
    with cl.Context(device) as context:
        assert cl.SVM(context, 4, np.int32).int_ptr


@on_queue((2, 1))
def pipes_and_device_queues(context, queue):
    pipe = cl.Pipe(context, 10, np.int32)
    assert cl.Pipe.from_int_ptr(pipe.int_ptr, context).capacity == 10
    device_queue = cl.DeviceQueue(context, nbytes=512, default=False)
    device_queue.make_default()
    assert cl.DeviceQueue.from_int_ptr(device_queue.int_ptr).nbytes == 512


@on_queue()
def launches(context, queue):
    x, add = cl.Buffer.from_array(context, NUMBERS), add_kernel(context)
    add(queue, 64, x, 1).wait()
    add(queue, 64, x, 2).wait()  # from now on, the C module launches
    add.bind(x=x[32:], amount=4)(queue, 32).wait()
    add.submit(queue, 1, x, 8, local_size=1)
    same(x.read(queue), NUMBERS + 3 + 4 * (NUMBERS >= 32) + 8 * (NUMBERS == 0))


@on_queue()
def kernels_on_host_arrays(context, queue):
    x = NUMBERS.copy()
    add_kernel(context).clone().run(queue, x.size, x, 1)
    same(x, NUMBERS + 1)


@on_queue((2, 1))
def kernel_queries(context, queue):
    add, x = add_kernel(context), cl.Buffer(context, 64, np.int32)
    assert add.work_group_info().work_group_size == 256
    assert add.sub_group_info(64) == (32, 2, 8)
    assert add.suggested_local_size(queue, 64, x, 1) == (32,)


@on_queue()
def binaries(context, queue):
    program = cl.Program.from_binary(context, cl.Program(context, SOURCE).binaries)
    (add,) = program.kernels.values()
    check_add(queue, add)


@on_queue()
def cached_builds(context, queue):
    source = f"{SOURCE} // {os.getpid()} {next(_serials)}"
    with mock.patch.dict(os.environ, CLWRAP_NO_CACHE=""):
        cl.Program(context, source)
        assert cl.Program(context, source).kernels["add"].parameters[1].dtype == np.int32


@on_queue()
def build_errors(context, queue):
    try:
        cl.Program(context, "#error")
    except cl.BuildError as error:
        assert "as asked" in error.log
    else:
        raise AssertionError("it was built")


@on_queue()
def linking(context, queue):
    compiled = cl.Program.compile(context, '#include "a.h"\n' + SOURCE, headers={"a.h": ""})
    assert list(cl.Program.link(context, [compiled]).kernels) == ["add"]


@on_queue((2, 2))
def spirv_and_built_ins(context, queue):
    assert list(cl.Program.from_built_ins(context, "paint").kernels) == ["paint"]
    program = cl.Program.from_il(context, SPIRV, constants={0: np.int32(10)})
    check_add(queue, program.kernels["add"], extra=10)


@on_queue()
def struct_layouts(context, queue):
    program = cl.Program(context, "typedef struct { int count; } Cell;")
    assert program.dtype("Cell").itemsize == 4


@on_queue()
def foreign_memory(context, queue):
    x, image = cl.Buffer.from_array(context, NUMBERS), cl.Image.from_array(context, PIXELS)
    assert cl.Image.from_int_ptr(image.int_ptr, context).shape == PIXELS.shape
    part = x[32:]
    other_queue = cl.CommandQueue.from_int_ptr(queue.int_ptr, context)
    other = cl.Buffer.from_int_ptr(part.int_ptr, context, dtype=np.int32)
    same(other.read(other_queue), NUMBERS[32:])


@on_queue()
def foreign_programs_and_events(context, queue):
    program, marker = cl.Program(context, SOURCE), queue.marker()
    assert "add" in cl.Program.from_int_ptr(program.int_ptr, context).kernels
    assert cl.Kernel.from_int_ptr(program.kernels["add"].int_ptr, context).name == "add"
    cl.Event.from_int_ptr(marker.int_ptr).wait()


@on_queue(profiling=True, out_of_order=True)
def events(context, queue):
    x = cl.Buffer(context, 64, np.int32)
    written = x.write_async(queue, NUMBERS)
    cl.wait([written, queue.barrier(), queue.marker()])
    queue.flush()
    assert written.profile.duration == 100
    assert written.command_type == cl.CommandType.WRITE_BUFFER
    same(x.read(queue), NUMBERS)


@on_queue()
def user_events(context, queue):
    x, gate = cl.Buffer(context, 64, np.int32), cl.UserEvent(context)
    written = x.write_async(queue, NUMBERS, wait_for=gate)
    assert written.int_ptr != gate.int_ptr
    gate.complete()
    written.wait()
    same(x.read(queue), NUMBERS)


@on_queue()
def callbacks_and_await(context, queue):
    async def wait_for(event):
        await event

    called = threading.Event()
    queue.marker().add_done_callback(lambda event: called.set())
    assert called.wait(5), "the callback was lost"
    asyncio.run(wait_for(queue.marker()))


@on_queue()
def native_kernels(context, queue):
    x = cl.Buffer.from_array(context, NUMBERS)
    cl.NativeKernel(np.add)(queue, x, 5, x).wait()
    same(x.read(queue), NUMBERS + 5)


@step()
def tracing(device):
    with cl.Context(device) as context, cl.trace(os.devnull) as trace:
        queue = cl.CommandQueue(context)
        cl.Buffer(context, 64, np.int32).fill(queue, 1).wait()
    assert "fill" in trace.summary()


@step()
def opengl(device):
    GL_NUMBERS[:], GL_PIXELS[:] = NUMBERS, 0
    with gl.create_context(device) as context, cl.CommandQueue(context) as queue:
        x, texture = gl.buffer(context, 1, dtype=np.int32), gl.texture(context, 3)
        assert gl.object_info(texture).target == gl.TextureTarget.TEXTURE_2D
        assert gl.renderbuffer(context, 2).info(c.CL_MEM_SIZE)
        with gl.acquire(queue, x, texture):
            same(x.read(queue), NUMBERS)
            texture.write(queue, np.ones_like(GL_PIXELS))
        same(GL_PIXELS, np.ones_like(GL_PIXELS))
