"""Events, user events, callbacks, and what follows from a failure."""

import asyncio
import queue as queues
import threading
import time
import tracemalloc

import numpy as np
import pytest
from helpers import eventually, ints, is_rusticl, require

import clwrap as cl
from clwrap._driver.quirks import Quirks

PATIENCE = 30


@pytest.fixture
def gate(context):
    with cl.UserEvent(context) as gate:
        yield gate


@pytest.fixture
def unordered(context):
    require(context, "out-of-order queues")
    return cl.CommandQueue(context, out_of_order=True)


def test_status_and_type(context, queue, kernels):
    event = kernels["set"](queue, 8, ints(context), 1)
    assert eventually(lambda: event.status == cl.EventStatus.COMPLETE)
    assert (event.error, event.command_type) == (None, cl.CommandType.NDRANGE_KERNEL)
    assert repr(event) == "<Event COMPLETE>"


def test_a_duration_is_right_or_absent(context, asynchronous):
    with cl.trace() as trace, cl.CommandQueue(context) as queue:
        started = time.perf_counter_ns()
        event = cl.Buffer(context, 1 << 22, np.int32).fill(queue, 1)
        event.wait()
        elapsed = time.perf_counter_ns() - started
        if is_rusticl(context, 22):
            with pytest.raises(cl.UnsupportedError, match=r"not timed.*cl\.benchmark"):
                _ = event.profile
            duration = None
        else:
            duration = event.profile.duration
            assert 100 < duration < elapsed
    assert trace.commands[-1].duration == duration


def test_the_ticks_of_apple_silicon_become_nanoseconds(context, device, monkeypatch):
    require(context, "profiling")
    event = ints(context, 1 << 16).fill(cl.CommandQueue(context, profiling=True), 1)
    ticks = event.profile
    apple = Quirks("Apple", "1.2 1.0", is_cpu=False, device_name="Apple M1")
    monkeypatch.setattr(device._quirks, "ticks_per_microsecond", apple.ticks_per_microsecond)
    assert event.profile == tuple(count * 125 // 3 for count in ticks)
    assert Quirks("Apple", "1.2", is_cpu=False, device_name="Iris").ticks_per_microsecond == 1000


def test_profile(context, queue, kernels):
    require(context, "profiling")
    profiled, buffer = cl.CommandQueue(context, profiling=True), ints(context, (4, 4))
    for event in (
        kernels["spin"](profiled, 1, buffer.view(np.uint32), 1000),
        buffer[:, :2].fill(profiled, 300),
        cl.NativeKernel(np.sum)(profiled, buffer),
    ):
        times = event.profile
        assert times.queued <= times.submitted <= times.start <= times.end
        assert times.duration == times.end - times.start
    with pytest.raises(cl.OpenCLError, match="profiling=True"):
        _ = buffer.fill(queue, 1).profile


def test_a_user_event_holds_the_queue(context, queue, kernels, gate):
    buffer = ints(context, 1)
    first = kernels["set"](queue, 1, buffer, 5, wait_for=[gate])
    kernels["add"].submit(queue, 1, buffer, 1)
    with pytest.raises(TimeoutError):
        first.wait(timeout=0.01)
    with pytest.raises(TimeoutError):
        cl.wait([first], timeout=0)
    assert (first.status, gate.status) == (cl.EventStatus.QUEUED, cl.EventStatus.SUBMITTED)
    gate.complete()
    assert buffer.read(queue)[0] == 6
    with pytest.raises(ValueError, match="only once"):
        gate.fail()


def test_wait_lists_cross_queues(context, queue, kernels, gate):
    other, buffer = cl.CommandQueue(context), ints(context, 1)
    event = gate
    for step in range(200):
        event = kernels["add"]((queue, other)[step % 2], 1, buffer, step, wait_for=event)
        if step == 100:
            gate.complete()
    assert buffer.read(queue, wait_for=iter([event]))[0] == sum(range(200))


def test_a_long_chain_is_released_without_recursion(queue, gate):
    events = [queue.marker(wait_for=gate) for _ in range(3000)]
    gate.fail()
    assert all(event.status < 0 for event in events)


@pytest.mark.parametrize("wrong", [3, [None], "event", [[]]])
def test_wait_for_takes_only_events(context, queue, wrong):
    for value in (wrong, ints(context), [queue]):
        with pytest.raises(TypeError, match="only events"):
            queue.marker(wait_for=value)


@pytest.mark.parametrize("fails_first", [False, True])
def test_a_failure_raises_from_waits_and_reads(context, queue, kernels, gate, fails_first):
    buffer, out = ints(context, 1), np.full(1, -1, np.int32)
    if fails_first:
        gate.fail()
    launched = kernels["set"](queue, 1, buffer, 5, wait_for=gate)
    read = buffer.read_async(queue, out)
    if not fails_first:
        gate.fail()
    with pytest.raises(cl.OpenCLError, match="did not run") as caught:
        buffer.read(queue)
    assert caught.value.__cause__ is gate.error
    for event in (gate, launched, read):
        with pytest.raises(cl.OpenCLError) as caught:
            event.wait()
        assert event.error is caught.value and event.status == caught.value.code < 0
    assert out[0] == -1
    assert buffer.read(queue)[0] == 0  # the failure has been seen, so the queue works again
    with pytest.raises(cl.OpenCLError):
        buffer.read(queue, wait_for=launched)


def test_finish_and_close_report_a_failure_once(context, kernels, gate):
    gate.fail()
    for end in (cl.CommandQueue.finish, cl.CommandQueue.close):
        queue = cl.CommandQueue(context)
        kernels["set"].submit(queue, 1, ints(context), 5, wait_for=gate)
        with pytest.raises(cl.OpenCLError, match="user event was set to fail"):
            end(queue)
        end(queue)


def test_one_failed_dependency_is_enough(context, queue, gate):
    never = cl.UserEvent(context)
    event = queue.marker(wait_for=[never, gate])
    gate.fail()
    with pytest.raises(cl.OpenCLError):
        event.wait(PATIENCE)


def test_a_dropped_user_event_fails_its_dependents(context, queue):
    event = queue.marker(wait_for=cl.UserEvent(context))
    with pytest.raises(cl.OpenCLError, match="dropped"):
        event.wait(PATIENCE)


@pytest.mark.parametrize("status", [cl.EventStatus.RUNNING, cl.EventStatus.COMPLETE])
def test_a_callback_does_not_keep_a_user_event_from_being_dropped(context, queue, status):
    gate, errors = cl.UserEvent(context), []
    gate.add_status_callback(status, lambda event: errors.append(event.error))
    held = queue.marker(wait_for=gate)
    del gate
    with pytest.raises(cl.OpenCLError):
        held.wait(20)
    assert eventually(lambda: errors) and "dropped" in str(errors[0])


def test_wait_waits_for_all_before_it_raises(context, queue, gate):
    slow = cl.UserEvent(context)
    gate.fail()
    threading.Timer(0.02, slow.complete).start()
    with pytest.raises(cl.OpenCLError):
        cl.wait([gate, slow, queue.marker()])
    assert slow.status == cl.EventStatus.COMPLETE


def test_out_of_order_commands_overtake_until_a_barrier(context, unordered, kernels, gate):
    held, free = ints(context, 1), ints(context, 1)
    kernels["set"](unordered, 1, held, 5, wait_for=gate)
    marker = unordered.marker()
    kernels["set"](unordered, 1, free, 6).wait(PATIENCE)
    barrier = unordered.barrier()
    behind = kernels["add"](unordered, 1, held, 1)
    assert {marker.status, barrier.status, behind.status} == {cl.EventStatus.QUEUED}
    gate.complete()
    assert held.read(unordered, wait_for=behind)[0] == 6


def test_out_of_order_a_failure_spreads_only_along_dependencies(context, unordered, gate):
    buffer = ints(context, 1)
    buffer.fill(unordered, 1, wait_for=gate)
    gate.fail()
    assert buffer.read(unordered)[0] == 0
    unordered.barrier()
    with pytest.raises(cl.OpenCLError):
        buffer.read(unordered)
    assert buffer.read(unordered)[0] == 0


@pytest.mark.parametrize("outcome", ["complete", "fail"])
def test_callbacks_run_once_with_the_outcome(context, queue, kernels, gate, outcome):
    calls = queues.Queue()

    def record(label):
        return lambda event: calls.put((label, event, event.error, threading.get_ident()))

    event = kernels["set"](queue, 1, ints(context), 5, wait_for=gate)
    event.add_status_callback(cl.EventStatus.SUBMITTED, record("submitted"))
    event.add_status_callback(cl.EventStatus.RUNNING, record("running"))
    event.add_done_callback(record("done"))
    assert calls.empty()
    getattr(gate, outcome)()
    seen = [calls.get(timeout=PATIENCE) for _ in range(3)]
    event.add_done_callback(record("late"))
    seen.append(calls.get(timeout=PATIENCE))
    assert [call[0] for call in seen] == ["submitted", "running", "done", "late"]
    for _, passed, error, thread in seen:
        assert passed is event and thread != threading.get_ident()
        assert (error is None) == (outcome == "complete")
    assert calls.empty()


def test_callbacks_keep_their_order_and_outlive_their_events(context, kernels):
    order, buffer = [], ints(context)
    with cl.CommandQueue(context) as queue:
        for step in range(300):
            kernels["add"](queue, 1, buffer, 1).add_done_callback(lambda _, s=step: order.append(s))
    assert eventually(lambda: len(order) == 300) and order == list(range(300))


def test_a_callback_may_block_on_another_callback(context, queue, kernels, gate):
    buffer, results = ints(context, 1), queues.Queue()

    def read_behind_the_gate(event):
        kernels["set"](queue, 1, buffer, 9, wait_for=gate)
        results.put(buffer.read(queue)[0])

    event = queue.marker()
    event.add_done_callback(read_behind_the_gate)
    event.add_done_callback(lambda _: gate.complete())
    assert results.get(timeout=PATIENCE) == 9


def test_a_callbacks_exception_is_logged(queue, caplog):
    later, event = threading.Event(), queue.marker()
    event.add_done_callback(lambda _: 1 / 0)
    event.add_done_callback(lambda _: later.set())
    assert later.wait(PATIENCE) and eventually(lambda: "ZeroDivisionError" in caplog.text)
    with pytest.raises(TypeError, match="callable"):
        event.add_done_callback(None)


def test_await(context, queue, kernels, gate):
    buffer, out = ints(context, 1), np.zeros(1, np.int32)

    async def main():
        await kernels["set"](queue, 1, buffer, 4)
        event = buffer.read_async(queue, out, wait_for=gate)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(event, 0.01)  # cancels the wait, not the command
        asyncio.get_running_loop().call_soon(gate.complete)
        await asyncio.gather(event, gate, queue.marker())
        with pytest.raises(ZeroDivisionError):
            await cl.NativeKernel(lambda: 1 / 0)(queue)

    asyncio.run(main())
    assert out[0] == 4


def test_an_event_may_end_after_its_loop(queue, gate, caplog):
    event = queue.marker(wait_for=gate)

    async def give_up():
        await asyncio.wait_for(event, 0.001)

    with pytest.raises(TimeoutError):
        asyncio.run(give_up())
    gate.complete()
    queue.finish()
    assert event.error is None and not caplog.records


def test_a_held_event_has_a_handle_that_follows_it(context, queue, gate):
    event = queue.marker(wait_for=gate)
    twin = cl.Event.from_int_ptr(event.int_ptr, context)
    assert twin == event and twin.status > 0
    gate.complete()
    twin.wait(PATIENCE)


def test_out_of_order_many_held_barriers_cost_no_more_each(unordered, gate):
    unordered.marker(wait_for=gate)
    tracemalloc.start()
    for _ in range(1000):
        last = unordered.barrier()
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert last.status == cl.EventStatus.QUEUED and held_bytes < 10_000_000
    gate.fail()  # PoCL itself would take seconds over so many barriers
    assert last.error is not None


def test_out_of_order_a_marker_follows_what_earlier_markers_do(context, unordered, gate):
    other = cl.UserEvent(context)
    unordered.marker(wait_for=gate), unordered.marker(), unordered.marker(wait_for=other)
    marker = unordered.marker()
    other.complete()
    assert marker.status == cl.EventStatus.QUEUED
    gate.complete()
    marker.wait(PATIENCE)


def test_a_failure_once_seen_does_not_come_back_through_an_unmap(context, queue):
    buffer = ints(context)
    for _ in range(30):
        mapping, may_fail = buffer.map(queue), threading.Event()
        failing = cl.NativeKernel(lambda flag: flag.wait() / 0)(queue, may_fail)
        mapping.unmap_async()
        queue.marker()
        may_fail.set()
        with pytest.raises(ZeroDivisionError):
            failing.wait()
        assert not buffer.read(queue).any()


def test_closing_a_user_event_that_another_library_has_set_cancels_nothing(context, queue):
    for _ in range(10):
        with cl.UserEvent(context) as gate:
            held = queue.marker(wait_for=gate)
            context._api.clSetUserEventStatus(gate.int_ptr, 0)  # as the other library would
        held.wait(PATIENCE)
        assert gate.status == cl.EventStatus.COMPLETE


def test_an_unset_user_event_has_reached_submitted(gate):
    statuses = queues.SimpleQueue()
    gate.add_status_callback(cl.EventStatus.SUBMITTED, lambda event: statuses.put(event.status))
    assert statuses.get(timeout=PATIENCE) == cl.EventStatus.SUBMITTED


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_wait_list_may_be_an_array(context, queue, kernels, gate, count):
    buffer, values = ints(context), np.arange(16, dtype=np.int32)[::2]
    events = np.array([queue.marker() for _ in range(count)], object)
    buffer.write(queue, values, wait_for=events)
    buffer.write_async(queue, values, wait_for=events)
    kernels["add"](queue, 8, buffer, 1, wait_for=events)
    assert np.array_equal(buffer.read(queue, wait_for=events), values + 1)
    held = kernels["add"](queue, 8, buffer, 1, wait_for=np.array([*events, gate], object))
    assert held.status == cl.EventStatus.QUEUED
    gate.complete()
    held.wait()
