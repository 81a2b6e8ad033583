"""Arrays to and from PyOpenCL's."""

import gc
import threading
import time

import numpy as np
import pytest
from helpers import eventually
from numpy.testing import assert_array_equal

import clwrap as cl
import clwrap.array as xp
from clwrap.interop import from_pyopencl, to_pyopencl

pyopencl = pytest.importorskip("pyopencl")
their_arrays = pytest.importorskip("pyopencl.array")
their_tools = pytest.importorskip("pyopencl.tools")

DATA = np.arange(24, dtype=np.int32).reshape(4, 6)
VIEWS = ["x", "x[1:3]", "x.T", "x[::-1, 1::2]", "x[2, ::-2]", "x[1, 2, ...]", "x[2:2]"]


@pytest.fixture(scope="module")
def their_queue(device):
    context = pyopencl.Context([to_pyopencl(device)])  # Intel's queues do not keep it alive
    queue = pyopencl.CommandQueue(context)
    yield queue
    queue.finish()


@pytest.fixture
def theirs(their_queue):
    return their_arrays.to_device(their_queue, DATA)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("convert", [xp.asarray, lambda a: from_pyopencl(a, as_array=True)])
def test_a_view_of_theirs_is_shared(theirs, view, convert):
    x, data = convert(eval(view, {"x": theirs})), DATA.copy()
    expected = eval(view, {"x": data})
    assert isinstance(x, xp.Array) and x.device.int_ptr == theirs.queue.int_ptr
    assert_array_equal(x.read(), expected, strict=True)
    x[...] = expected[...] = -1
    assert_array_equal(theirs.get(), data)


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_of_ours_is_shared_and_comes_back_to_its_queue(queue, view):
    x, data = xp.asarray(DATA, device=queue), DATA[::-1].copy()
    theirs, expected = to_pyopencl(eval(view, {"x": x})), eval(view, {"x": data})
    assert (theirs.shape, theirs.dtype) == (expected.shape, DATA.dtype)
    assert theirs.queue.int_ptr == queue.int_ptr
    to_pyopencl(x).set(data)
    if expected.size:
        memory = np.empty(DATA.size, DATA.dtype)
        pyopencl.enqueue_copy(theirs.queue, memory, theirs.base_data)
        seen = np.ndarray(theirs.shape, theirs.dtype, memory, theirs.offset, theirs.strides)
        assert_array_equal(seen, expected)
    back = xp.asarray(theirs)
    assert back.device is queue
    assert_array_equal(back.read(), expected)


def test_arrays_of_one_queue_mix_and_their_overlap_is_seen(their_queue):
    data = np.arange(100_000, dtype=np.int32)
    theirs = their_arrays.to_device(their_queue, data)
    later, earlier = xp.asarray(theirs[1:]), xp.asarray(theirs[:-1])
    later += earlier
    assert_array_equal(theirs.get()[1:], data[1:] + data[:-1])


def test_a_converted_queue_is_the_arrays_own_until_it_closes(their_queue):
    fresh = pyopencl.CommandQueue(their_queue.context)
    theirs = their_arrays.to_device(fresh, DATA)
    with from_pyopencl(fresh) as queue:
        assert xp.asarray(theirs).device is queue
    assert_array_equal(xp.asarray(theirs).read(), DATA)


def test_asarray_copies_only_when_it_must(theirs, queue):
    near = cl.CommandQueue(from_pyopencl(theirs.context))
    copies = [xp.asarray(theirs, copy=True), xp.asarray(theirs, device=queue)]
    assert copies[1].device is queue
    assert_array_equal(copies[0].read(), DATA)
    xp.asarray(theirs.with_queue(None), device=near, copy=False)[...] = 0
    near.finish()
    assert not theirs.get().any()
    assert all((each.read() == DATA).all() for each in copies)
    with pytest.raises(ValueError, match="needs a copy"):
        xp.asarray(theirs, device=queue, copy=False)


def test_their_events_on_another_queue_come_first(theirs, device):
    if device.platform.name == "Oclgrind":
        pytest.skip("Oclgrind's flush blocks on an unset user event")
    gate, other = pyopencl.UserEvent(theirs.context), pyopencl.CommandQueue(theirs.context)
    theirs.add_event(
        pyopencl.enqueue_fill_buffer(other, theirs.data, np.int32(7), 0, 96, wait_for=[gate])
    )
    other.flush()
    threading.Timer(0.05, gate.set_status, [pyopencl.command_execution_status.COMPLETE]).start()
    assert (xp.asarray(theirs).read() == 7).all()


def test_our_held_commands_come_first(queue):
    x = xp.asarray(DATA, device=queue)
    to_pyopencl(x)
    cl.NativeKernel(lambda: time.sleep(0.05))(queue)
    x += 1
    assert_array_equal(to_pyopencl(x).get(), DATA + 1)


def test_our_memory_stays_out_of_the_pool(queue):
    theirs = to_pyopencl(xp.asarray(DATA, device=queue)[1:])
    gc.collect()
    xp.asarray(-DATA, device=queue)
    assert_array_equal(theirs.get(), DATA[1:])


def test_their_pooled_memory_outlasts_a_round_trip(their_queue):
    pool = their_tools.MemoryPool(their_tools.ImmediateAllocator(their_queue))
    x = xp.asarray(their_arrays.to_device(their_queue, DATA, allocator=pool)[1:])
    queue, back = x.device, to_pyopencl(x)
    del x
    gc.collect()
    queue.finish()
    their_arrays.to_device(their_queue, -DATA, allocator=pool)
    assert_array_equal(back.get(), DATA[1:])
    del back
    assert eventually(lambda: queue.finish() or pool.active_blocks == 0)


def test_what_cannot_cross_is_refused(theirs, queue):
    def over(shape, **layout):
        return their_arrays.Array(theirs.queue, shape, np.int32, data=theirs.data, **layout)

    for layout in [{"offset": 84}, {"strides": (-4,)}, {"strides": (32,)}]:
        with pytest.raises(ValueError, match="but its buffer has 96"):
            xp.asarray(over(4, **layout))
    with pytest.raises(ValueError, match="multiples of its elements' 4 bytes"):
        xp.asarray(over(4, offset=2))
    with pytest.raises(ValueError, match="read-only"):
        xp.asarray(over(4, strides=(0,)))[...] = 1
    with pytest.raises(ValueError, match="has no queue"):
        xp.asarray(theirs.with_queue(None), device=queue)
    with pytest.raises(TypeError, match="cannot hold"):
        xp.asarray(their_arrays.empty(theirs.queue, 2, pyopencl.cltypes.float4))
    with pytest.raises(TypeError, match="as_array takes"):
        from_pyopencl(theirs.data, as_array=True)
    x = xp.asarray(DATA, device=queue)
    with pytest.raises(ValueError, match=r"\(2, 4, 6\) of int32> is read-only"):
        to_pyopencl(xp.broadcast_to(x, (2, 4, 6)))
    with pytest.raises(TypeError, match="an element is a value"):
        to_pyopencl(x[0, 0])
    with x.buffer.map(queue), pytest.raises(ValueError, match="is mapped"):
        to_pyopencl(x)


def test_neither_module_imports_the_other_library(run_python):
    run_python("import sys, clwrap.interop; assert 'clwrap.array' not in sys.modules")
    run_python(
        "import sys, clwrap.array as xp; xp.asarray([1]); assert 'pyopencl' not in sys.modules"
    )
