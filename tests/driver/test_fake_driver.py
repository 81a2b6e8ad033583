"""What none of the CPU drivers offers, or can be made to do, checked on the fake one."""

import ctypes
import gc
import logging
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fake_icd import FOREVER, FakeDriver, eventually, in_subprocess
from fake_icd.scenario import NUMBERS, SOURCE, SPIRV, STEPS, add_kernel, same, start_driver

import clwrap as cl
from clwrap._cdef import constants as c

MIB = 1 << 20


def new_queue():
    return cl.CommandQueue(cl.Context())


def logged_messages():
    messages = []
    handler = logging.Handler()
    handler.emit = lambda record: messages.append((record.levelname, record.getMessage()))
    logging.getLogger("clwrap").addHandler(handler)
    return messages


def drop_in_a_cycle(*objects):
    cycle = [*objects]
    cycle.append(cycle)


@in_subprocess
def test_the_fake_notices_leaks_and_misuse():
    fake = FakeDriver()
    driver = ctypes.CDLL(os.environ["CLWRAP_LIBRARY"])
    with cl.Context() as context:
        buffer = cl.Buffer(context, 4, np.int32)
        handle = ctypes.c_void_p(buffer.int_ptr)
        driver.clRetainMemObject(handle)
    assert fake.problems(0) == ["leaked {'memory': 1}"]
    for function in (
        driver.clReleaseMemObject,
        driver.clReleaseMemObject,
        driver.clRetainMemObject,
    ):
        function(handle)
    assert fake.problems() == [
        "clReleaseMemObject: released twice",
        "clRetainMemObject: use after release",
    ]


@pytest.mark.parametrize("version", [(1, 2), (2, 0), (2, 1), (2, 2), (3, 0), (3, 1)], ids=str)
@in_subprocess
def test_what_a_version_lacks_is_unsupported_and_the_rest_works(version):
    start_driver(version, gpu=False)
    device = cl.devices()[0]
    assert device.numeric_version[:2] == version
    for step, needs in STEPS.values():
        if needs <= version:
            step(device)
        else:
            with pytest.raises(cl.UnsupportedError, match="Fake"):
                step(device)


@in_subprocess
def test_opencl_1_1_is_refused():
    FakeDriver((1, 1))
    with pytest.raises(cl.UnsupportedError, match=r"needs OpenCL 1\.2.*Fake"):
        cl.Context()


@pytest.mark.parametrize(
    ("function", "step"),
    [
        ("clCreatePipe", "pipes_and_device_queues"),
        ("clEnqueueSVMMigrateMem", "shared_virtual_memory"),
        ("clEnqueueNativeKernel", "native_kernels"),
        ("clGetHostTimer", "timers"),
        ("clCreateFromGLTexture", "opengl"),
    ],
)
@in_subprocess
def test_a_function_that_is_advertised_but_null_is_unsupported(function, step):
    start_driver((3, 1), gpu=False).withdraw(function)
    with pytest.raises(cl.UnsupportedError, match=function):
        STEPS[step][0](cl.devices()[0])


@pytest.mark.parametrize("function", ["clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs"])
@in_subprocess
def test_a_driver_that_fails_to_start_has_no_devices(function):
    FakeDriver().fail(function, c.CL_OUT_OF_HOST_MEMORY, times=FOREVER)
    with pytest.raises(cl.NoDeviceError):
        cl.Context()


@in_subprocess
def test_error_notifications_reach_logging():
    fake, messages = FakeDriver(), logged_messages()
    for context in (cl.Context(), cl.Context.from_type("cpu")):
        fake.notify(context, b"the bus is on fire \xff")
    assert messages == [("ERROR", "the driver reports: the bus is on fire \ufffd")] * 2


@in_subprocess
def test_a_failed_release_is_logged():
    fake, messages = FakeDriver(), logged_messages()
    fake.fail("clReleaseMemObject", c.CL_OUT_OF_RESOURCES)
    cl.Buffer(cl.Context(), 4, np.int32).close()
    assert eventually(lambda: messages)
    assert [(level, "clReleaseMemObject" in text) for level, text in messages] == [
        ("WARNING", True)
    ]


@in_subprocess
def test_a_failed_command_reports_its_status_everywhere():
    fake, queue = FakeDriver(gpu=True), new_queue()
    add, x = add_kernel(queue.context), cl.Buffer.from_array(queue.context, NUMBERS)
    fake.fail("clEnqueueNDRangeKernel", c.CL_OUT_OF_RESOURCES, later=True)
    heard = []
    with fake.busy():
        event = add(queue, x.size, x, 1)
        event.add_done_callback(lambda event: heard.append(event.status))
        assert event.status == cl.EventStatus.SUBMITTED
    with pytest.raises(cl.OpenCLError, match="CL_OUT_OF_RESOURCES") as caught:
        event.wait()
    assert event.error is caught.value
    assert event.status == caught.value.code == c.CL_OUT_OF_RESOURCES
    with pytest.raises(cl.OpenCLError, match="did not run"):
        x.read(queue, wait_for=event)
    assert eventually(lambda: heard) == [c.CL_OUT_OF_RESOURCES]
    same(x.read(queue), NUMBERS)


@in_subprocess
def test_threads_that_wait_for_a_failed_command_get_its_one_error():
    fake, queue = FakeDriver(gpu=True), new_queue()
    add, x = add_kernel(queue.context), cl.Buffer.from_array(queue.context, NUMBERS)
    fake.fail("clEnqueueNDRangeKernel", c.CL_OUT_OF_RESOURCES, later=True)
    with ThreadPoolExecutor(4) as pool, fake.busy():
        event = add(queue, x.size, x, 1)
        waits = [pool.submit(event.wait) for _ in range(4)]
        time.sleep(0.1)  # so that all are waiting when it fails
    assert event.error.code == c.CL_OUT_OF_RESOURCES
    assert [each.exception() is event.error for each in waits] == [True] * 4


@pytest.mark.parametrize("kind", ["Buffer", "SVM", "Pipe"])
@pytest.mark.parametrize("gpu", [False, True], ids=["cpu", "gpu"])
@in_subprocess
def test_garbage_is_collected_when_memory_runs_out(kind, gpu):
    fake, queue = FakeDriver(gpu=gpu), new_queue()
    fake.limit_memory(device=3 * MIB)
    gc.disable()
    for _ in range(3):
        drop_in_a_cycle(getattr(cl, kind)(queue.context, 2 * MIB, np.uint8))
    creator = {"Buffer": "clCreateBuffer", "SVM": "clSVMAlloc", "Pipe": "clCreatePipe"}[kind]
    assert fake.calls(creator) == 1 + 2 + 2


@pytest.mark.parametrize("kind", ["Buffer", "SVM", "Pipe"])
@in_subprocess
def test_a_lack_of_memory_is_retried_once_and_states_the_request(kind):
    fake, context = FakeDriver(gpu=True), cl.Context()
    fake.limit_memory(device=MIB)
    with pytest.raises(cl.OutOfMemoryError, match=f"{2 * MIB} bytes.*{1 << 30}"):
        getattr(cl, kind)(context, 2 * MIB, np.uint8)
    assert sum(map(fake.calls, ["clCreateBuffer", "clSVMAlloc", "clCreatePipe"])) == 2


@pytest.mark.parametrize("gpu", [False, True], ids=["cpu", "gpu"])
@in_subprocess
def test_the_arrays_pool_gives_memory_back_before_an_error(gpu):
    fake, queue = FakeDriver(gpu=gpu), new_queue()
    fake.limit_memory(device=3 * MIB)
    cl.array.empty(2 * MIB, dtype=np.uint8, device=queue)
    assert cl.Buffer(queue.context, 2 * MIB, np.uint8).nbytes == 2 * MIB
    assert fake.calls("clCreateBuffer") == 1 + 2


@in_subprocess
def test_a_launch_is_retried_when_the_driver_allocates_late():
    fake, queue = FakeDriver(gpu=True), new_queue()
    add, x = add_kernel(queue.context), cl.Buffer.from_array(queue.context, NUMBERS)
    for _ in range(3):
        fake.fail("clEnqueueNDRangeKernel", c.CL_MEM_OBJECT_ALLOCATION_FAILURE)
        add(queue, x.size, x, 1)
    same(x.read(queue), NUMBERS + 3)


@pytest.mark.parametrize("pinned_mib", [1024, 8, 0])
@in_subprocess
def test_staging_makes_do_with_the_pinned_memory_that_it_gets(pinned_mib):
    fake, queue = FakeDriver(gpu=True), new_queue()
    fake.limit_memory(pinned=pinned_mib * MIB)
    data = np.arange(8 * MIB + 1, dtype=np.int32)
    x = cl.Buffer(queue.context, data.shape, data.dtype)
    os.environ["CLWRAP_STAGING"] = "1"
    x.write(queue, data)
    same(x.read(queue), data)
    for function in ("clEnqueueWriteBuffer", "clEnqueueReadBuffer"):
        in_pieces = fake.calls(function) > 1
        assert in_pieces == (pinned_mib > 0)


@in_subprocess
def test_refused_pinned_memory_raises():
    FakeDriver(gpu=True).limit_memory(pinned=0)
    with pytest.raises(cl.OutOfMemoryError, match="256 bytes"):
        cl.pinned_empty(cl.Context(), 64, np.int32)


@in_subprocess
def test_native_kernels_run_on_a_device_without_them():
    fake, queue = FakeDriver(gpu=True), new_queue()
    x = cl.Buffer.from_array(queue.context, NUMBERS)
    cl.NativeKernel(np.add)(queue, x[:32], x[32:], x[:32])
    same(x[:32].read(queue), NUMBERS[:32] + NUMBERS[32:])
    assert fake.calls("clEnqueueNativeKernel") == 0
    assert fake.calls("clEnqueueMapBuffer") == fake.calls("clEnqueueUnmapMemObject") == 1


@pytest.mark.parametrize("in_cycle", [False, True], ids=["dropped", "collected"])
@in_subprocess
def test_a_gpu_releases_memory_only_when_it_is_idle(in_cycle):
    fake, queue = FakeDriver(gpu=True), new_queue()
    with fake.busy():
        x = cl.Buffer(queue.context, 4, np.int32)
        x.fill(queue, 1)
        if in_cycle:
            drop_in_a_cycle(x)
        del x
        gc.collect()
        time.sleep(0.02)
        assert fake.live().get("memory") == 1
    assert eventually(lambda: "memory" not in fake.live())


@pytest.mark.parametrize("make", [cl.SVM, cl.pinned_empty], ids=["svm", "pinned"])
@in_subprocess
def test_memory_that_is_collected_with_its_context_is_freed_first(make):
    fake, context = FakeDriver(), cl.Context()
    drop_in_a_cycle(context, make(context, 4, np.int32))
    del context
    assert fake.problems() == []


@in_subprocess
def test_built_in_kernels():
    FakeDriver()
    queue = new_queue()
    assert queue.device.built_in_kernels == ("add", "paint")
    program = cl.Program.from_built_ins(queue.context, ["paint", "add"])
    assert sorted(program.kernels) == ["add", "paint"]
    x = NUMBERS.copy()
    program.kernels["add"].run(queue, x.size, x, 3)
    same(x, NUMBERS + 3)
    with pytest.raises(cl.UnsupportedError, match=r"Fake 0.*'blur'.*add, paint"):
        cl.Program.from_built_ins(queue.context, "blur")


@pytest.mark.parametrize("version", [(2, 1), (3, 0)], ids=str)
@in_subprocess
def test_the_default_device_queue_can_be_replaced(version):
    fake, context = FakeDriver(version), cl.Context()
    first, second = cl.DeviceQueue(context), cl.DeviceQueue(context, default=False)
    assert fake.default_device_queue() == first.int_ptr
    second.make_default()
    assert fake.default_device_queue() == second.int_ptr


@in_subprocess
def test_a_default_device_queue_that_cannot_be_replaced():
    fake = FakeDriver()
    fixed = {c.CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: c.CL_DEVICE_QUEUE_SUPPORTED}
    fake.describe(fake.devices[0], fixed)
    with pytest.raises(cl.UnsupportedError, match=r"Fake 0.*replacing"):
        cl.DeviceQueue(cl.Context(), default=False).make_default()


@in_subprocess
def test_a_program_is_destroyed_after_its_last_kernel():
    FakeDriver((2, 2))
    context, destroyed = cl.Context(), threading.Event()
    program = cl.Program(context, SOURCE)
    program.add_destructor_callback(destroyed.set)
    add = program.kernels["add"]
    del program
    gc.collect()
    assert not destroyed.wait(0.02)
    del add
    gc.collect()
    assert destroyed.wait(5)


@in_subprocess
def test_specialization_constants_that_the_module_lacks():
    FakeDriver((2, 2))
    context = cl.Context()
    with pytest.raises(ValueError, match="no specialization constant 5"):
        cl.Program.from_il(context, SPIRV, constants={5: np.int32(1)})


@in_subprocess
def test_properties_reach_the_driver():
    FakeDriver()
    context, properties = cl.Context(), [0x4242, 7]
    buffer = cl.Buffer(context, 4, np.int32, properties=properties)
    image = cl.Image(context, (2, 2), ("r", "float"), properties=properties)
    for memory in (buffer, image):
        same(np.frombuffer(memory.info(c.CL_MEM_PROPERTIES), np.uint64), [*properties, 0])


@in_subprocess
def test_the_best_device_is_the_gpu_with_the_most_power():
    fake = FakeDriver(gpu=True)
    fake.describe(fake.devices[1], {c.CL_DEVICE_MAX_COMPUTE_UNITS: 8})
    assert cl.select_device().name == "Fake 1"


@in_subprocess
def test_sub_groups_of_a_2_0_device_come_from_its_extension():
    fake = FakeDriver((2, 0), gpu=True, extensions=["cl_khr_subgroups"])
    assert add_kernel(cl.Context()).sub_group_info((16, 4)) == (32, 2, 8)
    fake.describe(fake.devices[1], {c.CL_DEVICE_EXTENSIONS: ""})
    with pytest.raises(cl.UnsupportedError, match="sub-groups"):
        add_kernel(cl.Context(cl.devices()[1])).sub_group_info(64)


@in_subprocess
def test_arrays_on_a_1_2_device_without_doubles():
    FakeDriver((1, 2), gpu=True)
    import clwrap.array as xp

    with cl.Context() as context, xp.default_device(cl.CommandQueue(context)):
        x = xp.asarray([1.5, 2.5])
        assert x.dtype == xp.float32 and x.tolist() == [1.5, 2.5]
        assert "float64" not in xp.__array_namespace_info__().dtypes(device=x.device)
        with pytest.raises(cl.UnsupportedError, match="float32"):
            xp.asarray(np.zeros(2))
