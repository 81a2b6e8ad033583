"""Closing, dropping and collecting things: each stays alive while needed, or raises ClosedError."""

import gc
import time
import weakref

import numpy as np
import pytest
from helpers import SOURCE, eventually, ints, require, script, skip_on_rusticl

import clwrap as cl

MAKERS = {
    "context": lambda context: cl.Context(context.devices),
    "queue": cl.CommandQueue,
    "buffer": ints,
    "view": lambda context: ints(context, 4096)[1024:],
    "image": lambda context: cl.Image(context, (2, 2), ("rgba", "float")),
    "sampler": cl.Sampler,
    "pipe": lambda context: cl.Pipe(context, 4, np.int32),
    "svm": lambda context: cl.SVM(context, 4, np.int32),
    "program": lambda context: cl.Program(context, SOURCE),
    "kernel": lambda context: cl.Program(context, SOURCE).kernels["add"],
    "event": lambda context: cl.CommandQueue(context).marker(),
    "user event": cl.UserEvent,
}
NEEDS = {"image": "images", "sampler": "images", "pipe": "pipes", "svm": "svm"}


@pytest.mark.parametrize("kind", MAKERS)
def test_every_resource_closes(context, kind):
    require(context, NEEDS.get(kind))
    resource = MAKERS[kind](context)
    with resource as entered:
        assert entered is resource and not resource.closed and resource.int_ptr > 0
        assert resource != MAKERS[kind](context)
    resource.close()
    assert resource.closed and repr(resource).startswith(f"<{type(resource).__name__} ")
    assert "closed" in repr(resource)
    for use in (lambda: resource.int_ptr, resource.__enter__):
        with pytest.raises(cl.ClosedError):
            use()


@pytest.mark.parametrize("kind", [kind for kind in MAKERS if kind not in ("svm", "user event")])
def test_from_int_ptr_gives_an_equal_object_with_its_own_reference(context, kind):
    require(context, NEEDS.get(kind))
    resource = MAKERS[kind](context)
    twin = type(resource).from_int_ptr(resource.int_ptr)
    assert twin == resource and hash(twin) == hash(resource)
    resource.close()
    assert type(twin).from_int_ptr(twin.int_ptr) == twin
    with pytest.raises(ValueError, match="not an OpenCL handle"):
        type(twin).from_int_ptr(0)


@pytest.mark.parametrize("kind", [kind for kind in MAKERS if kind != "context"])
def test_a_context_closes_what_was_made_in_it(device, kind):
    with cl.Context(device) as context:
        require(context, NEEDS.get(kind))
        child = MAKERS[kind](context)
    assert child.closed
    with pytest.raises(cl.ClosedError):
        MAKERS[kind](context)


def test_closed_objects_raise_in_every_command(context, queue):
    add, buffer, spare = cl.Program(context, SOURCE).kernels["add"], ints(context), ints(context)
    other, view, bound = cl.CommandQueue(context), buffer[:], add.bind(buffer, 1)
    event = add(other, 8, view, 1)
    for launch in (lambda: bound(other, 8), lambda: add(other, 8, view, 1)):
        launch().wait()
    for resource in (buffer, other, event):
        resource.close()
    uses = [
        lambda: add(queue, 8, buffer, 1),
        lambda: add.submit(queue, 8, view, 1),
        lambda: add(other, 8, spare, 1),
        lambda: add(queue, 8, spare, 1, wait_for=event),
        lambda: bound(queue, 8),
        lambda: view.read(queue),
        lambda: buffer[:2],
        lambda: buffer.map(queue),
        lambda: spare.copy_to(queue, buffer),
        lambda: spare.fill(other, 0),
        lambda: cl.NativeKernel(print)(queue, buffer),
        other.finish,
        lambda: add.close() or add(queue, 8, spare, 1),
    ]
    for use in uses:
        with pytest.raises(cl.ClosedError):
            use()


def test_closing_a_view_leaves_the_buffer(context, queue):
    buffer = ints(context)
    buffer[:4].close()
    assert buffer.read(queue).shape == (8,)


def test_leaving_a_context_cancels_its_gates_and_unmaps(device):
    with cl.Context(device) as context:
        queue, gate, buffer = cl.CommandQueue(context), cl.UserEvent(context), ints(context)
        mapping, pinned = buffer.map(queue), cl.pinned_empty(context, 4, np.int32)
        array, ended = mapping.array, []
        queue.marker(wait_for=gate).add_done_callback(lambda event: ended.append(event.error))
    assert mapping.closed and not array.flags.writeable
    assert eventually(lambda: ended) and "closed before it was set" in str(ended[0])
    gc.collect()
    pinned[:] = 7
    assert pinned.sum() == 28


def test_an_exception_leaves_a_queue_without_waiting(context):
    gate, buffer = cl.UserEvent(context), ints(context, 1)
    with pytest.raises(KeyError), cl.CommandQueue(context) as queue:
        event = buffer.fill(queue, 4, wait_for=gate)
        raise KeyError
    assert queue.closed
    gate.complete()
    assert buffer.read(cl.CommandQueue(context), wait_for=event)[0] == 4


def test_a_launch_keeps_nothing_once_enqueued_but_a_bound_kernel_does(context, queue, kernels):
    plain, bound_to = ints(context), ints(context)
    references = [weakref.ref(plain), weakref.ref(bound_to)]
    for _ in range(2):
        kernels["add"](queue, 8, plain, 1)
    bound = kernels["add"].bind(bound_to, 1)
    del plain, bound_to
    assert references[0]() is None and references[1]() is not None
    bound(queue, 8).wait()


def test_host_memory_is_held_until_the_transfer_ends_and_no_longer(context, queue):
    buffer, gate, host = ints(context), cl.UserEvent(context), np.arange(8, dtype=np.int32)
    reference = weakref.ref(host)
    buffer.write_async(queue, host, wait_for=gate)
    del host
    gc.collect()
    assert reference() is not None
    gate.complete()
    assert eventually(lambda: reference() is None)
    assert buffer.read(queue).tolist() == list(range(8))


def test_a_dropped_event_and_queue_still_complete_the_transfer(context):
    out = np.zeros(2, np.int32)
    cl.Buffer.from_array(context, [4, 5], np.int32).read_async(cl.CommandQueue(context), out)
    assert eventually(lambda: out.tolist() == [4, 5])


def test_what_a_pending_kernel_uses_survives_being_dropped(run_python):
    run_python(
        script("""
        source = '''kernel void gather(global int *out, global const int *in, int at) {
            *out += in[at];
        }
        #ifdef __IMAGE_SUPPORT__
        kernel void sample(global int *out, read_only image2d_t image, sampler_t sampler) {
            *out += read_imagef(image, sampler, (float2)(9, 9)).x;
        }
        #endif'''
        size = 10 << 20  # large enough for freed memory to go back to the system
        def ones():
            return np.ones(size, np.int32)
        makers = [
            lambda: cl.Buffer.from_array(context, ones()),
            lambda: cl.Buffer.wrap(context, ones()),
            lambda: cl.Buffer.wrap(context, ones())[1024:],
            lambda: cl.Buffer.from_array(context, ones())[1024:],
        ]
        if context.devices[0].numeric_version >= (2, 0) and context.devices[0].svm_capabilities:
            makers.append(lambda: cl.SVM.from_array(context, ones()))
        program = cl.Program(context, source)
        temporaries = [make() for make in makers]
        image = cl.Image.from_array(context, np.ones((2, 2, 4), np.float32))
        busy(0.3)
        while temporaries:
            program.kernels["gather"](queue, 1, data, temporaries.pop(), size - 2000)
        program.kernels["sample"](queue, 1, data, image, cl.Sampler(context))
        image.close()
        program.close()
        gc.collect()
        litter = [np.zeros(size, np.int32) for _ in range(4)]
        assert data.read(queue)[0] == len(makers) + 1
        """)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "make", ["cl.Buffer.zeros(context, *form)", "xp.zeros(*form, device=queue)"]
)
def test_dropped_slices_may_end_while_their_buffer_is_used(run_python, make):
    body = f"""
        import clwrap.array as xp
        source = "kernel void add(global int *x) {{ x[get_global_id(0)] += 1; }}"
        add = cl.Program(context, source).kernels["add"]
        form = (9, 1024), np.int32
        x = {make}
        for _ in range(300):
            for row in range(1, 9):
                add(queue, 1, x[row])
                add(queue, 1, x)
            queue.finish()
        result = x.read(queue) if isinstance(x, cl.Buffer) else x.read()
        assert result[:, 0].tolist() == [2400] + [300] * 8
    """
    run_python(script(body))


def test_finalizers_do_not_wait_for_a_running_kernel(run_python, asynchronous):
    run_python(
        script("""
        other = cl.CommandQueue(context)
        doomed = [
            cl.Buffer.from_array(context, np.ones(1 << 20, np.int32)),
            cl.Buffer.wrap(context, np.ones(1024, np.int32)),
            cl.pinned_empty(context, 1024, np.int32),
            cl.Program(context, "kernel void k() {}").kernels["k"],
            cl.CommandQueue(context),
        ]
        doomed.append(doomed[1].map(other))
        kernels["add"](queue, 8, doomed[0], 1).wait()
        running = busy(20)
        doomed.append(doomed[0][:8].read_async(queue, np.empty(8, np.int32)))
        doomed.append(doomed[4].marker(wait_for=running))
        del doomed
        gc.collect()
        assert running.status > 0
        os._exit(0)
        """)
    )


def test_an_escaped_view_of_a_mapping_stays_addressable(run_python, device):
    skip_on_rusticl(device, "frees a mapping's pages at the unmap", major=25)
    run_python(
        script("""
        with cl.Buffer.from_array(context, np.ones(10 << 20, np.int32)) as buffer:
            with buffer.map(queue) as array:
                escaped = array[5:]
        context.close()
        del buffer, array
        gc.collect()
        time.sleep(0.05)
        assert escaped.sum() is not None
        """)
    )


def test_nothing_is_left_once_everything_is_dropped(device):
    context = cl.Context(device)
    watcher = cl.Context.from_int_ptr(context.int_ptr)
    baseline = watcher.reference_count

    def use_everything():
        queue, gate = cl.CommandQueue(context), cl.UserEvent(context)
        buffer, add = ints(context, 4096), cl.Program(context, SOURCE).kernels["add"]
        add(queue, 8, buffer[1024:], 1, wait_for=gate).add_done_callback(lambda event: None)
        cl.NativeKernel(np.sum)(queue, cl.Buffer.wrap(context, np.zeros(64)))
        buffer.write_async(queue, np.zeros(4096, np.int32))
        gate.complete()
        add(queue, 8, buffer, 1).wait()
        buffer.map(queue)
        return weakref.ref(queue), weakref.ref(buffer), weakref.ref(add)

    references = use_everything()
    assert eventually(lambda: all(reference() is None for reference in references))
    assert eventually(lambda: watcher.reference_count == baseline)
    gone = weakref.ref(context)
    context = None
    assert eventually(lambda: gone() is None)


def test_a_context_finishes_the_queues_that_were_dropped(device):
    out = np.zeros(8, np.int32)
    with cl.Context(device) as context:
        queue, buffer = cl.CommandQueue(context), ints(context)
        cl.NativeKernel(lambda array: (time.sleep(0.1), array.fill(4)))(queue, buffer)
        buffer.read_async(queue, out)
        del queue
    assert out.tolist() == [4] * 8


def test_from_int_ptr_tells_host_queues_from_device_queues(context, queue):
    with pytest.raises(ValueError, match="host queue"):
        cl.DeviceQueue.from_int_ptr(queue.int_ptr)
    require(context, "device queues")
    on_device = cl.DeviceQueue(context)
    with pytest.raises(ValueError, match="device-side queue"):
        cl.CommandQueue.from_int_ptr(on_device.int_ptr)
