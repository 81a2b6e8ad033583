"""Sharing objects with PyOpenCL and CLBlast."""

import ctypes.util
import gc
import weakref
from pathlib import Path

import numpy as np
import pytest
from helpers import eventually
from numpy.testing import assert_array_equal

import clwrap as cl
import clwrap.array as xp
from clwrap.interop import from_pyopencl, to_pyopencl

pytestmark = pytest.mark.filterwarnings("ignore:Non-empty compiler output")

DOUBLE = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }"


@pytest.fixture(scope="module")
def pyopencl():
    pytest.importorskip("pyopencl.array")
    pytest.importorskip("pyopencl.tools")
    return pytest.importorskip("pyopencl")


@pytest.fixture(scope="module")
def their_context(pyopencl, device):
    """A context that PyOpenCL has made."""
    return pyopencl.Context([to_pyopencl(device)])


@pytest.fixture
def their_queue(pyopencl, their_context):
    queue = pyopencl.CommandQueue(their_context)
    yield queue
    queue.finish()


@pytest.fixture
def twice(context):
    return cl.Program(context, DOUBLE).kernels["twice"]


def skip_if_synchronous(device):
    if device.platform.name == "Oclgrind":
        pytest.skip("Oclgrind's flush blocks on an unset user event")


# Handles


def test_objects_make_the_round_trip(pyopencl, device, context, queue):
    for ours, kind in [
        (device.platform, pyopencl.Platform),
        (device, pyopencl.Device),
        (context, pyopencl.Context),
        (queue, pyopencl.CommandQueue),
        (queue.marker(), pyopencl.Event),
    ]:
        theirs = to_pyopencl(ours)
        assert type(theirs) is kind
        assert theirs.int_ptr == ours.int_ptr
        back = from_pyopencl(theirs)
        assert type(back) is type(ours)
        assert back == ours
    assert to_pyopencl(device).name.strip() == device.name


def test_devices_from_pyopencls_own_loader_are_ours(run_python, pyopencl):
    run_python("""
        import pyopencl
        try:
            platforms = pyopencl.get_platforms()  # before clwrap has loaded anything
        except pyopencl.Error:
            platforms = []
        import clwrap as cl
        from clwrap.interop import from_pyopencl
        for platform in platforms:
            if platform.name in [each.name for each in cl.platforms()]:
                ours = from_pyopencl(platform)
                assert tuple(map(from_pyopencl, platform.get_devices())) == ours.devices
        assert cl.select_device() in cl.devices()
    """)


def test_importing_interop_does_not_import_pyopencl(run_python):
    run_python("import sys, clwrap.interop; assert 'pyopencl' not in sys.modules")


def test_each_side_holds_one_reference(pyopencl, device):
    with cl.Context(device) as context:
        queue, buffer = cl.CommandQueue(context), cl.Buffer(context, 16, np.float32)
        for ours in (context, queue, buffer):
            before = ours.reference_count
            theirs = to_pyopencl(ours)
            assert ours.reference_count == before + 1
            again = from_pyopencl(theirs)
            assert ours.reference_count == before + 2
            again.close()
            del theirs
            assert eventually(lambda: ours.reference_count == before)  # noqa: B023


def test_an_event_has_one_reference_on_each_side(pyopencl, their_context):
    theirs = pyopencl.UserEvent(their_context)
    theirs.set_status(pyopencl.command_execution_status.COMPLETE)
    before = theirs.reference_count
    ours = from_pyopencl(theirs)
    again = to_pyopencl(ours)
    assert theirs.reference_count == before + 2
    del ours, again
    assert eventually(lambda: theirs.reference_count == before)


def test_either_side_can_go_first(run_python, pyopencl):
    run_python("""
        import gc
        import numpy as np, pyopencl, pyopencl.array
        import clwrap as cl
        from clwrap.interop import from_pyopencl, to_pyopencl

        data = np.arange(1000, dtype=np.int32)
        with cl.Context() as context:
            theirs = to_pyopencl(cl.Buffer.wrap(context, data.copy()), cl.CommandQueue(context))
        gc.collect()
        assert (theirs.get() == data).all()

        queue, buffer = from_pyopencl(theirs.queue), from_pyopencl(theirs)
        del theirs
        gc.collect()
        assert (buffer.read(queue) == data).all()

        device = cl.select_device()
        if cl.PartitionType.EQUALLY in device.partition_properties:
            parts = device.partition(equally=1)
            theirs = to_pyopencl(parts[0])
            for part in parts:
                part.close()
            assert theirs.max_compute_units == 1
            assert from_pyopencl(theirs).parent_device == device
    """)


def test_a_given_context_closes_what_was_converted(pyopencl, their_context, their_queue):
    theirs = pyopencl.array.to_device(their_queue, np.arange(4))
    with from_pyopencl(their_context) as context:
        converted = [from_pyopencl(each, context) for each in (their_queue, theirs, theirs[1:])]
        assert all(each.context is context for each in converted)
    assert all(each.closed for each in converted)
    assert theirs.get().tolist() == [0, 1, 2, 3]


def test_mistakes_are_refused(pyopencl, context, queue, their_queue):
    buffer = cl.Buffer(context, 4, np.float32)
    with pytest.raises(TypeError, match=r"of clwrap, got numpy\.ndarray"):
        to_pyopencl(np.zeros(3))
    with pytest.raises(TypeError, match="of clwrap, got pyopencl"):
        to_pyopencl(their_queue)
    with pytest.raises(TypeError, match="of PyOpenCL, got clwrap"):
        from_pyopencl(buffer)
    with pytest.raises(TypeError, match="only a Buffer"):
        to_pyopencl(context, queue)
    with pytest.raises(TypeError, match="only a queue, buffer or array"):
        from_pyopencl(their_queue.device, context)
    with pytest.raises(TypeError, match="queue must be a clwrap CommandQueue, got pyopencl"):
        to_pyopencl(buffer, their_queue)
    with pytest.raises(ValueError, match="another context"):
        to_pyopencl(buffer, from_pyopencl(their_queue))
    with pytest.raises(ValueError, match="another context"):
        from_pyopencl(their_queue, context)
    with buffer.map(queue), pytest.raises(ValueError, match="is mapped"):
        to_pyopencl(buffer)
    buffer.close()
    with pytest.raises(cl.ClosedError):
        to_pyopencl(buffer)


def test_programs_kernels_and_images_cross_by_handle(pyopencl, their_context, their_queue):
    queue = from_pyopencl(their_queue)
    context = queue.context
    built = pyopencl.Program(their_context, DOUBLE).build("-cl-kernel-arg-info", cache_dir=False)
    their_kernel = built.twice
    buffer = cl.Buffer.from_array(context, np.ones(4, np.float32))
    cl.Program.from_int_ptr(built.int_ptr, context).kernels["twice"](queue, 4, buffer)
    cl.Kernel.from_int_ptr(their_kernel.int_ptr, context)(queue, 4, buffer)
    ours = cl.Program(context, DOUBLE)
    pyopencl.Program.from_int_ptr(ours.int_ptr).twice(
        their_queue, (4,), None, to_pyopencl(buffer).data
    )
    assert buffer.read(queue).tolist() == [8] * 4

    if queue.device.image_support:
        pixels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
        image = cl.Image.from_array(context, pixels)
        theirs = pyopencl.Image.from_int_ptr(image.int_ptr)
        assert (theirs.width, theirs.height) == (3, 2)
        assert_array_equal(cl.Image.from_int_ptr(theirs.int_ptr).read(queue), pixels)
        with pytest.raises(ValueError, match="not a buffer"):
            from_pyopencl(theirs)


# Buffers and arrays


def test_pyopencl_reduces_a_buffer_that_our_kernel_wrote(pyopencl, context, queue, twice):
    pytest.importorskip("mako")  # PyOpenCL's reductions need it
    buffer = cl.Buffer.from_array(context, np.arange(1000, dtype=np.float32))
    twice.submit(queue, buffer.size, buffer)
    assert pyopencl.array.sum(to_pyopencl(buffer, queue)).get() == 999_000
    assert pyopencl.array.sum(to_pyopencl(buffer[3:6], queue)).get() == 24


def test_our_kernel_changes_their_array(pyopencl, their_queue):
    theirs = pyopencl.array.to_device(their_queue, np.arange(2048, dtype=np.float32))
    queue = from_pyopencl(their_queue)
    twice = cl.Program(queue.context, DOUBLE).kernels["twice"]
    twice(queue, 1024, from_pyopencl(theirs[1024:]))
    assert_array_equal(theirs.get(), np.r_[0:1024, 2048:4096:2])
    with pytest.raises(ValueError, match="must start at a multiple"):
        twice(queue, 4, from_pyopencl(theirs[1:5]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "row"),
    [
        ("zeros(their_queue, *form)", "from_pyopencl(theirs[row])"),
        ("zeros(their_queue, *form)", "from_pyopencl(theirs[row], as_array=True)"),
        ("zeros(their_queue, *form, allocator=pool)", "from_pyopencl(theirs[row])"),
    ],
)
def test_our_dropped_slices_may_end_while_they_use_the_memory(run_python, pyopencl, make, row):
    run_python(f"""
        import gc, time
        import numpy as np, clwrap as cl
        from clwrap.interop import from_pyopencl, to_pyopencl
        from pyopencl.array import zeros
        from pyopencl.tools import ImmediateAllocator, MemoryPool

        queue = cl.CommandQueue(cl.Context())
        their_queue, form = to_pyopencl(queue), ((9, 1024), np.int32)
        pool = MemoryPool(ImmediateAllocator(their_queue))
        source = "kernel void add(global int *x) {{ x[get_global_id(0)] += 1; }}"
        add = cl.Program(queue.context, source).kernels["add"]
        theirs = {make}
        for count in range(1, 301):
            for row in range(1, 9):
                add(queue, 1, {row})
                assert theirs.get()[row, 0] == count

        gc.disable()  # the memory must come back without it
        del theirs
        queue.finish()
        while pool.active_blocks:
            time.sleep(0.01)
    """)


@pytest.mark.parametrize(
    "dtype", [np.uint8, np.float64, np.complex64, cl.struct("Pair", a="char", b="int")], ids=str
)
@pytest.mark.parametrize("index", [..., np.s_[1:3], np.s_[2, 1:], np.s_[1, 2, 3], np.s_[2:2]])
def test_shape_dtype_and_offset_are_kept(pyopencl, context, queue, dtype, index):
    data = np.arange(60).reshape(3, 4, 5).astype(dtype)
    view = cl.Buffer.from_array(context, data)[index]
    theirs = to_pyopencl(view, queue)
    assert (theirs.shape, theirs.dtype) == (data[index].shape, data.dtype)
    assert_array_equal(theirs.get(), data[index])
    back = from_pyopencl(theirs)
    assert (back.shape, back.dtype) == (view.shape, view.dtype)
    assert_array_equal(back.read(queue), data[index])
    assert back == view or not view.size


def test_nothing_is_copied(pyopencl, context, queue):
    buffer = cl.Buffer.from_array(context, np.zeros(6, np.int32))
    theirs = to_pyopencl(buffer[1:4], queue)
    assert theirs.base_data.int_ptr == buffer.int_ptr
    theirs.set(np.array([1, 2, 3], np.int32))
    from_pyopencl(theirs[2:]).fill(queue, 9)
    assert buffer.read(queue).tolist() == [0, 1, 2, 9, 0, 0]


def test_an_array_without_a_queue_has_the_context(pyopencl, context, queue):
    theirs = to_pyopencl(cl.Buffer.from_array(context, [1, 2]))
    assert theirs.queue is None
    assert theirs.context.int_ptr == context.int_ptr
    assert theirs.get(to_pyopencl(queue)).tolist() == [1, 2]


def test_offsets_in_a_sub_buffer_add_up(pyopencl, their_queue):
    data = np.arange(4096, dtype=np.int32)
    whole, queue = pyopencl.array.to_device(their_queue, data), from_pyopencl(their_queue)
    part = whole.data.get_sub_region(4096, 400)
    assert_array_equal(from_pyopencl(part).read(queue), data[1024:1124].view(np.uint8))
    theirs = pyopencl.array.Array(their_queue, (100,), np.int32, data=part)
    for index in (np.s_[:], np.s_[7:20]):
        ours = from_pyopencl(theirs[index])
        assert_array_equal(ours.read(queue), data[1024:1124][index])
        assert_array_equal(to_pyopencl(ours, queue).get(), data[1024:1124][index])


def test_the_start_of_an_array_stays_in_its_bounds(pyopencl, their_queue):
    theirs = pyopencl.array.to_device(their_queue, np.zeros(5, np.int32))
    from_pyopencl(theirs[:2]).fill(from_pyopencl(their_queue), 1)
    assert theirs.get().tolist() == [1, 1, 0, 0, 0]


def test_pyopencls_vectors_can_be_viewed_as_ours(pyopencl, their_queue):
    data = np.arange(8, dtype=np.float32).view(pyopencl.cltypes.float4)
    ours = from_pyopencl(pyopencl.array.to_device(their_queue, data))
    queue = from_pyopencl(their_queue)
    assert ours.dtype == data.dtype
    assert_array_equal(ours.read(queue), data)
    assert ours.view(cl.types.float4).read(queue).tolist() == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_layouts_that_do_not_fit_are_refused(pyopencl, context, queue, their_queue):
    with pytest.raises(ValueError, match="not contiguous"):
        to_pyopencl(cl.Buffer(context, (4, 4), np.int32)[:, 1:3], queue)
    theirs = pyopencl.array.empty(their_queue, (4, 4), np.int32)
    for strided in (theirs.T, theirs[:, 1:3], theirs[::2], theirs[::-1], theirs[:, 0]):
        with pytest.raises(ValueError, match="not C-contiguous"):
            from_pyopencl(strided)
    assert from_pyopencl(theirs[1:2].T).shape == (4, 1)
    with pytest.raises(ValueError, match="64 bytes from byte 4, but its buffer has 64"):
        from_pyopencl(pyopencl.array.Array(their_queue, 16, np.int32, data=theirs.data, offset=4))
    with pytest.raises(TypeError, match="byte order"):
        from_pyopencl(pyopencl.array.empty(their_queue, 4, np.dtype("i4").newbyteorder()))


def test_an_array_in_svm_is_refused(pyopencl, device, their_queue):
    if device.numeric_version < (2, 0) or not device.svm_capabilities:
        pytest.skip("no SVM")
    allocator = pyopencl.tools.SVMAllocator(their_queue.context, alignment=0, queue=their_queue)
    with pytest.raises(TypeError, match="shared virtual memory"):
        from_pyopencl(pyopencl.array.empty(their_queue, 4, np.int32, allocator=allocator))


@pytest.mark.parametrize("start", [0, 1])
def test_pooled_memory_returns_to_its_pool_only_after_us(pyopencl, their_queue, start):
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(their_queue))
    queue = from_pyopencl(their_queue)
    ones = pyopencl.array.to_device(their_queue, np.ones(64, np.int32), allocator=pool)
    ours = from_pyopencl(ones[start:])
    del ones
    pyopencl.array.to_device(their_queue, np.zeros(64, np.int32), allocator=pool)
    assert ours.read(queue).all()
    assert pool.active_blocks == 1
    del ours
    assert eventually(lambda: pool.active_blocks == 0)


def test_host_memory_behind_their_buffer_lives_as_long_as_ours(pyopencl, their_queue):
    host = np.arange(1024, dtype=np.int32)
    theirs = pyopencl.Buffer(their_queue.context, pyopencl.mem_flags.USE_HOST_PTR, hostbuf=host)
    ours, reference = from_pyopencl(theirs).view(np.int32), weakref.ref(host)
    del host, theirs
    gc.collect()
    assert reference() is not None
    assert_array_equal(ours.read(from_pyopencl(their_queue)), np.arange(1024))
    del ours
    assert eventually(lambda: reference() is None)


def test_an_arrays_pending_events_come_first(run_python, pyopencl, device):
    skip_if_synchronous(device)
    run_python("""
        import threading
        import numpy as np, pyopencl, pyopencl.array
        import clwrap as cl
        from clwrap.interop import from_pyopencl, to_pyopencl

        context = cl.Context()
        their_queue = pyopencl.CommandQueue(to_pyopencl(context))
        theirs = pyopencl.array.to_device(their_queue, np.zeros(4, np.int32))
        gate = pyopencl.UserEvent(their_queue.context)
        theirs.add_event(pyopencl.enqueue_fill_buffer(
            their_queue, theirs.data, np.int32(5), 0, 16, wait_for=[gate]))
        threading.Timer(0.1, gate.set_status, [0]).start()
        assert from_pyopencl(theirs).read(cl.CommandQueue(context)).tolist() == [5] * 4
    """)


# Events


def test_wait_for_takes_their_events(pyopencl, context, queue, twice):
    buffer = cl.Buffer(context, 1 << 20, np.float32)
    their_queue = pyopencl.CommandQueue(to_pyopencl(context))
    memory = to_pyopencl(buffer).data
    filled = pyopencl.enqueue_fill_buffer(their_queue, memory, np.float32(3), 0, buffer.nbytes)
    doubled = twice(queue, buffer.size, buffer, wait_for=filled)
    cl.wait([filled, doubled])
    assert (buffer.read(queue, wait_for=[doubled, filled]) == 6).all()
    with pytest.raises(TypeError, match="only events"):
        queue.marker(wait_for=[memory])


def test_their_event_of_another_context_is_refused(pyopencl, queue, their_queue):
    with pytest.raises(ValueError, match="another context"):
        queue.marker(wait_for=pyopencl.enqueue_marker(their_queue))


EVENT_SETUP = """
        import numpy as np, pyopencl, pytest
        import clwrap as cl
        from clwrap.interop import from_pyopencl, to_pyopencl

        context = cl.Context()
        queue, other = cl.CommandQueue(context), cl.CommandQueue(context)
        buffer = cl.Buffer.from_array(context, np.zeros(4, np.int32))
"""


def test_their_user_events_hold_and_fail_our_commands(run_python, pyopencl):
    script = """
        gate = pyopencl.UserEvent(to_pyopencl(context))
        filled = buffer.fill(queue, 1, wait_for=gate)
        with pytest.raises(TimeoutError):
            filled.wait(0.05)
        assert not buffer.read(other).any()
        gate.set_status(0)
        assert buffer.read(queue).tolist() == [1] * 4

        gate = pyopencl.UserEvent(to_pyopencl(context))
        doomed = buffer.fill(queue, 2, wait_for=gate)
        gate.set_status(-1)
        with pytest.raises(cl.OpenCLError):
            doomed.wait()
        with pytest.raises(cl.OpenCLError):  # behind an event that has failed already
            buffer.read(queue, wait_for=gate)
        assert from_pyopencl(gate).error is not None
        assert buffer.read(queue).tolist() == [1] * 4

        never_set = pyopencl.UserEvent(to_pyopencl(context))
        buffer.fill(queue, 3, wait_for=never_set)  # and the program still exits
    """
    run_python(EVENT_SETUP + script)


def test_their_commands_wait_for_what_we_hold_on_the_host(run_python, pyopencl, device):
    skip_if_synchronous(device)
    script = """
        their_queue, memory = to_pyopencl(queue), to_pyopencl(buffer).data
        their_other, out = to_pyopencl(other), np.empty(4, np.int32)

        gate = cl.UserEvent(context)
        buffer.fill(queue, 1, wait_for=gate)
        added = cl.NativeKernel(np.add)(queue, buffer, 6, buffer)
        pyopencl.enqueue_copy(their_queue, out, memory)
        assert out.tolist() == [0] * 4  # the documented limit: it has overtaken them

        copied = pyopencl.enqueue_copy(
            their_other, out, memory, wait_for=[to_pyopencl(added)], is_blocking=False)
        gate.complete()
        copied.wait()
        assert out.tolist() == [7] * 4
    """
    run_python(EVENT_SETUP + script)


def test_finish_covers_their_commands_on_a_shared_queue(pyopencl, context, queue):
    buffer = cl.Buffer(context, 1 << 22, np.int32)
    their_queue, memory = to_pyopencl(queue), to_pyopencl(buffer).data
    filled = pyopencl.enqueue_fill_buffer(their_queue, memory, np.int32(3), 0, buffer.nbytes)
    queue.finish()
    assert filled.command_execution_status == 0


# CLBlast


@pytest.mark.slow
def test_clblast_multiplies_our_buffers(run_python):
    if ctypes.util.find_library("clblast") is None:
        pytest.skip("CLBlast is not installed")
    example = Path(__file__).parent.parent / "examples" / "clblast_gemm.py"
    script = f"import runpy; runpy.run_path({str(example)!r}, run_name='__main__')"
    assert "(131, 128) @ (128, 133) by CLBlast" in run_python(script, timeout=170).stdout


def test_arrays_cross_as_buffers(pyopencl, their_queue):
    theirs = pyopencl.array.to_device(their_queue, np.arange(4, dtype=np.int32))
    x = xp.asarray(from_pyopencl(theirs), device=from_pyopencl(their_queue))
    x += 1
    assert theirs.get().tolist() == [1, 2, 3, 4]
    assert to_pyopencl((2 * x).buffer, x.device).get().tolist() == [2, 4, 6, 8]
