"""Every event ends, even on a driver that starts nothing until its queue is flushed."""

import asyncio
import itertools
import sys
import threading
import time
import weakref

import numpy as np
import pytest
from fake_icd import FakeDriver, eventually, in_subprocess
from fake_icd.scenario import STEPS, start_driver

import clwrap as cl


def commands(queue):
    """Functions that each start a command: of one step, of several, held, and run by the host."""
    buffer = cl.Buffer.from_array(queue.context, np.ones((4, 4), np.int32))

    def behind_a_gate():
        gate = cl.UserEvent(queue.context)
        event = buffer[:2].copy_to(queue, buffer[1:3], wait_for=gate)
        gate.complete()
        return event

    return [
        lambda: buffer.fill(queue, 1),
        lambda: buffer[:2].copy_to(queue, buffer[1:3]),
        lambda: buffer[:, :2].fill(queue, 1),
        lambda: buffer.read_async(queue, np.empty((4, 8), np.int32)[:, ::2]),
        lambda: buffer.map(queue, "r").unmap_async(),
        lambda: cl.NativeKernel(len)(queue, buffer),
        behind_a_gate,
    ]


def by_callback(event):
    called = threading.Event()
    event.add_done_callback(lambda _: called.set())
    assert called.wait(10)


def by_await(event):
    async def wait():
        await event

    asyncio.run(asyncio.wait_for(wait(), 10))


def by_polling(event):
    assert eventually(lambda: event.status == cl.EventStatus.COMPLETE, 10)


def by_another_queue(event):
    with cl.CommandQueue(event.context) as other:
        other.marker(wait_for=event).wait(10)


def check_every_way_to_wait(queue):
    waits = [by_callback, by_await, by_polling, by_another_queue, lambda event: cl.wait(event, 10)]
    for start in commands(queue):
        for wait in waits:
            event = start()
            wait(event)
            assert event.error is None
            queue.finish()


def test_every_way_to_wait_starts_the_command(queue):
    check_every_way_to_wait(queue)


@pytest.mark.parametrize("gpu", [False, True], ids=["cpu", "gpu"])
@in_subprocess
def test_every_way_to_wait_flushes(gpu):
    FakeDriver(gpu=gpu).need_flushes()
    check_every_way_to_wait(cl.CommandQueue(cl.Context()))


@pytest.mark.parametrize("gpu", [False, True], ids=["cpu", "gpu"])
@in_subprocess
def test_the_whole_api_flushes_what_it_waits_for(gpu):
    start_driver((3, 1), gpu).need_flushes()
    for name, (step, _) in STEPS.items():
        if not (gpu and "fine" in name):
            step(cl.devices()[0])


def close_with_a_pause(context, call):
    """Stop at a function call until other threads have done their work. False if it never came."""
    calls = itertools.count()

    def profile(frame, event, argument):
        if event == "call" and next(calls) == call:
            time.sleep(0.03)

    sys.setprofile(profile)
    context.close()
    sys.setprofile(None)
    return next(calls) > call


@in_subprocess
def test_a_context_closes_while_its_dropped_queue_is_being_released():
    FakeDriver().need_flushes()
    for call in itertools.count():
        context = cl.Context()
        queue = cl.CommandQueue(context)
        assert queue.int_ptr  # others may use it now, so a wait for it needs a marker
        queue.marker()
        del queue
        if not close_with_a_pause(context, call):
            break
    assert call > 1


@in_subprocess
def test_host_memory_is_freed_although_nobody_waits():
    FakeDriver().need_flushes()
    queue, host = cl.CommandQueue(cl.Context()), np.zeros(4, np.int32)
    cl.Buffer(queue.context, 4, np.int32).write_async(queue, host)
    reference = weakref.ref(host)
    del host
    assert eventually(lambda: reference() is None)


@in_subprocess
def test_the_fake_needs_the_flush():
    FakeDriver().need_flushes()
    queue = cl.CommandQueue(cl.Context())
    event = queue.marker()
    time.sleep(0.05)
    assert "SUBMITTED" in repr(event)  # the one way to look that does not flush
    queue.flush()
    assert "COMPLETE" in repr(event)
