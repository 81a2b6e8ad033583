"""No array ever shows another's data: not through other queues, interrupts or failures."""

import gc
import threading

import numpy as np
import pytest
from array_helpers import check, pair
from helpers import posix_only, script

import clwrap as cl
import clwrap.array as xp


@pytest.fixture
def gate(context, asynchronous):
    with cl.UserEvent(context) as gate:
        yield gate


OTHER_USES = {
    "a write": lambda buffer, other, kernels: buffer.write_async(other, np.full(1000, 50, "i4")),
    "a kernel": lambda buffer, other, kernels: kernels["set"](other, 1000, buffer[:], 50),
    "an array": lambda buffer, other, kernels: xp.asarray(buffer, device=other).__setitem__(
        ..., 50
    ),
}


@pytest.mark.parametrize("use", OTHER_USES.values(), ids=OTHER_USES)
def test_a_new_arrays_buffer_on_a_second_queue(context, queue, kernels, gate, use):
    a, x = pair(1000)
    queue.barrier(wait_for=gate)
    y = x + 1
    del x
    with cl.CommandQueue(context) as other:
        buffer = xp.empty(1000, dtype=xp.int32).buffer
        use(buffer, other, kernels)
        other.flush()
        threading.Timer(0.1, gate.complete).start()
    check(y, a + 1)
    assert (buffer.read(queue) == 50).all()


def test_another_library_gets_the_memory_once_it_is_the_arrays(queue, gate):
    queue.barrier(wait_for=gate)
    buffer = xp.ones(4, dtype=xp.int32).buffer
    threading.Timer(0.1, gate.complete).start()
    assert buffer.int_ptr and gate.status == cl.EventStatus.COMPLETE


SKIPPED = {
    "a map": lambda x: x + 1,
    "a reduction": xp.sum,
    "a sort": xp.sort,
    "a view": lambda x: (x + 1)[::2],
    "an element": lambda x: (x + 1)[3],
    "an upload": lambda x: xp.asarray(np.arange(1000, dtype="i4")),
    "in place": lambda x: x.copy().__iadd__(1),
}


@pytest.mark.parametrize("operation", SKIPPED.values(), ids=SKIPPED)
def test_the_result_of_a_skipped_operation_raises(queue, gate, operation):
    a, x = pair(1000)
    queue.barrier(wait_for=gate)
    y = operation(x)
    gate.fail()
    for use in (y.read, y.read, lambda: y + 1, y.sum, lambda: y[...].copy().buffer):
        with pytest.raises(cl.OpenCLError, match="set to fail"):
            use()
    y = None  # so that its memory serves the next array
    check(x + 1, a + 1)


def test_setting_all_of_it_gives_it_values_again(queue, gate):
    a, x = pair(10)
    queue.barrier(wait_for=gate)
    y = x + 1
    gate.fail()
    with pytest.raises(cl.OpenCLError):
        queue.finish()
    with pytest.raises(cl.OpenCLError, match="skipped"):
        y[:5] = 0
    y[...] = x
    check(y, a)


def test_part_of_a_broadcast_is_read_only(queue, kernels):
    a, x = pair(3)
    wide = xp.broadcast_to(x, (2, 3))
    for part in (wide[0], wide[:1], wide.T[:, 1], xp.broadcast_arrays(x, wide)[0][0]):
        for write in ("part[0] = 9", "part += 1", "part.buffer", "set(queue, 1, part, 9)"):
            with pytest.raises(ValueError, match="read-only"):
                exec(write, {"part": part, "set": kernels["set"], "queue": queue})
    check(x, a)


@posix_only
def test_an_interrupt_at_any_point_loses_and_corrupts_nothing(run_python, asynchronous):
    run_python(
        script("""
        import itertools
        import clwrap.array as xp
        from clwrap.array._core.stream import stream_of

        other = cl.CommandQueue(context)
        x = xp.ones(1000, dtype="i4", device=queue)

        def interrupted(operation, point):
            points, sent = itertools.count(), []

            def profile(frame, kind, argument):
                in_finalizer = frame.f_code.co_name in ("__del__", "<genexpr>")
                if kind in ("call", "c_return") and not in_finalizer and next(points) == point:
                    sent.append(point)
                    signal.raise_signal(signal.SIGINT)

            try:
                sys.setprofile(profile)
                operation()
                sys.setprofile(None)
                while sent:  # one that lands in a finalizer is raised again, a moment later
                    time.sleep(0.001)
            except KeyboardInterrupt:
                sys.setprofile(None)
            return sent

        def update():
            y = x + 1
            first = y[0]
            y += first

        for operation in (lambda: x.to_device(other), update):
            operation()
            for point in itertools.count():
                gate = cl.UserEvent(context)
                queue.barrier(wait_for=gate)
                sent = interrupted(operation, point)
                z = xp.full(1000, 7, dtype="i4", device=other)
                other.flush()
                gate.complete()
                queue.finish()
                assert (z.read() == 7).all() and (x.read() == 1).all(), point
                if not sent:
                    break
        del z
        other.finish()
        for _ in range(200):
            gc.collect()
            xp.free_unused_memory()
            if [stream_of(each).pool.nbytes for each in (queue, other)] == [4096, 0]:
                break
            time.sleep(0.01)
        else:
            raise AssertionError("blocks were lost")
        """),
        timeout=120,
    )


@pytest.mark.parametrize("holds", ["busy(1.5)", "queue.barrier(wait_for=gate)"])
@pytest.mark.slow
def test_uploads_wait_past_their_limit_unless_that_would_deadlock(run_python, asynchronous, holds):
    run_python(
        script(f"""
        import tracemalloc
        import clwrap.array as xp

        frame, gate = np.ones(1 << 18, "i4"), cl.UserEvent(context)
        total = xp.asarray(frame, device=queue)
        total += total
        {holds}
        tracemalloc.start()
        for _ in range(340):
            total += xp.asarray(frame, device=queue)
        gate.complete()
        assert (total.read() == 342).all()
        assert "gate" in {holds!r} or tracemalloc.get_traced_memory()[1] < 290 << 20
        """)
    )


def test_an_array_that_dies_in_a_cycle_leaves_its_memory_usable():
    for number in range(4):
        cycle = [xp.asarray(np.full(1024, number, np.int32))]
        cycle.append(cycle)
        assert (cycle[0].read() == number).all()
        del cycle
        gc.collect()
