"""Tracing."""

import itertools
import json
import textwrap
import threading
import time
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import is_rusticl, require

import clwrap as cl

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SOURCE = """
kernel void bump(global int *x) { x[get_global_id(0)] += 1; }
kernel void fill(global int *x) { x[get_global_id(0)] = 1; }
"""


@pytest.fixture(scope="module")
def kernels(context):
    return cl.Program(context, SOURCE).kernels


@pytest.fixture
def buffer(context):
    return cl.Buffer.from_array(context, np.zeros(256, np.int32))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


def commands(path):
    entries = json.loads(path.read_text())["traceEvents"]
    return [entry for entry in entries if entry["ph"] != "M"]


def labels(path, kind):
    entries = json.loads(path.read_text())["traceEvents"]
    return [entry["args"]["name"] for entry in entries if entry["name"] == f"{kind}_name"]


def rows(trace):
    return [line.split(maxsplit=6) for line in trace.summary().splitlines()[1:]]


def outcomes(path):
    return [(each["name"], each["args"].get("status")) for each in commands(path)]


def test_every_launch_and_transfer_is_recorded_in_order(context, kernels, buffer, path):
    bump, other = kernels["bump"], cl.Buffer(context, 256, np.int32)
    with cl.trace(path):
        queue = cl.CommandQueue(context)
        buffer.write(queue, np.arange(256, dtype=np.int32))
        bump(queue, 256, buffer)
        bump.submit(queue, 256, buffer)
        bump.bind(buffer)(queue, 256)
        buffer.copy_to(queue, other)
        other[:64].fill(queue, 0)
        with other.map(queue, "r"):
            pass
        result = other[128:].read(queue)
    assert result.tolist() == list(range(131, 259))
    found = commands(path)
    assert [(each["name"], each["args"].get("bytes")) for each in found] == [
        ("write", 1024),
        *[("bump", None)] * 3,
        ("copy", 1024),
        ("fill", 256),
        ("map", 1024),
        ("unmap", 1024),
        ("read", 512),
    ]
    phase = "i" if is_rusticl(context, 22) else "X"
    assert all(each["ph"] == phase for each in found if each["name"] not in ("map", "unmap"))
    assert labels(path, "thread") == ["queue 1"]
    assert labels(path, "process") == [f"{queue.device.name} ({queue.device.platform.name})"]


def test_times_are_those_of_the_events(context, kernels, buffer, path):
    require(context, "profiling")
    with cl.trace(path) as trace:
        queue = cl.CommandQueue(context)
        events = [kernels["bump"](queue, 256, buffer) for _ in range(3)]
    profiles, found = [event.profile for event in events], commands(path)
    assert [round(each["dur"] * 1000) for each in found] == [each.duration for each in profiles]
    gaps = [(each["ts"] - found[0]["ts"]) * 1000 for each in found]
    assert gaps == pytest.approx([each.start - profiles[0].start for each in profiles], abs=1)
    total = sum(each.duration for each in profiles)
    assert rows(trace) == [["bump", "3", f"{total / 1e6:.3f}", f"{total / 3 / 1e3:.1f}", "-", "-"]]


def test_the_summary_keeps_a_kernel_apart_from_its_namesake(context, kernels, buffer):
    require(context, "profiling")
    with cl.trace() as trace:
        queue = cl.CommandQueue(context)
        kernels["fill"](queue, 256, buffer)
        buffer.fill(queue, 0)
        buffer.fill(queue, 0)
    assert {(row[0], row[1], row[4]) for row in rows(trace)} == {
        ("fill", "1", "-"),
        ("fill", "2", "2,048"),
    }
    totals = [float(row[2]) for row in rows(trace)]
    assert totals == sorted(totals, reverse=True)


def test_only_the_block_is_recorded(context, kernels, buffer):
    queue = cl.CommandQueue(context, profiling=True)

    def launch(times):
        for _ in range(times):
            kernels["bump"].submit(queue, 256, buffer)

    launch(5)  # so that launches are on the fast path
    with cl.trace() as outer:
        launch(1)
        with cl.trace() as inner:
            launch(2)
        assert rows(outer)[0][1] == "3"
        launch(4)
    launch(5)
    assert (rows(outer)[0][1], rows(inner)[0][1]) == ("7", "2")
    assert (buffer.read(queue) == 17).all()
    assert cl.QueueProperties.PROFILING not in cl.CommandQueue(context).properties


def test_an_unprofiled_queue_is_counted_and_reported_once(context, buffer, path):
    queues = [cl.CommandQueue(context) for _ in range(3)]
    with pytest.warns(RuntimeWarning, match="profiling=True") as caught, cl.trace(path) as trace:
        for queue in queues[:2] * 3:
            buffer.read(queue)
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert rows(trace) == [["read", "6", "-", "-", "6,144", "-", "6 untimed"]]
    assert [each["ph"] for each in commands(path)] == ["i"] * 6


def test_an_empty_trace_is_valid(path):
    with cl.trace(str(path)) as trace:
        pass
    assert commands(path) == []
    assert rows(trace) == []


def test_a_bad_path_is_reported_before_the_work(context, tmp_path):
    with pytest.raises(FileNotFoundError), cl.trace(tmp_path / "absent" / "run.json"):
        pytest.fail("the block ran")
    with pytest.raises(TypeError), cl.trace(1):
        pytest.fail("the block ran")
    assert cl.QueueProperties.PROFILING not in cl.CommandQueue(context).properties


def test_the_context_may_close_inside_the_block(device, path):
    require(device, "profiling")
    with cl.trace(path), cl.Context(device) as context:
        queue = cl.CommandQueue(context)
        cl.Buffer(context, 1024, np.int32).fill(queue, 1)
    assert [(each["name"], each["ph"]) for each in commands(path)] == [("fill", "X")]


def test_devices_share_one_timeline(path):
    # rusticl 22 times nothing.
    contexts = [cl.Context(device) for device in cl.devices() if not is_rusticl(device, 22)]
    started = time.perf_counter()
    with cl.trace(path):
        queues = [cl.CommandQueue(context) for context in contexts]
        for turn, queue in enumerate(queues * 3, 1):
            cl.Buffer(queue.context, turn, np.uint8).fill(queue, 0).wait()
            time.sleep(0.02)
    elapsed = time.perf_counter() - started
    found = sorted(commands(path), key=lambda each: each["ts"])
    assert [each["args"]["bytes"] for each in found] == list(range(1, 3 * len(queues) + 1))
    assert 0 < found[0]["ts"] < found[-1]["ts"] < elapsed * 1e6
    assert len(labels(path, "process")) == len({each["pid"] for each in found}) == len(queues)


def test_threads_are_recorded_with_a_track_for_each_queue(context, kernels, path):
    def work():
        with cl.CommandQueue(context) as queue:
            own = cl.Buffer(context, 4, np.int32)
            for _ in range(100):
                kernels["fill"].submit(queue, 4, own)

    with cl.trace(path):
        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert list(Counter(each["tid"] for each in commands(path)).values()) == [100] * 4
    assert labels(path, "thread") == ["queue 1", "queue 2", "queue 3", "queue 4"]


def test_commands_that_overlap_get_rows_of_their_own(context, device, path):
    if cl.QueueProperties.OUT_OF_ORDER not in device.queue_properties:
        pytest.skip("no out-of-order queues")
    with cl.trace(path):
        queue = cl.CommandQueue(context, out_of_order=True)
        for _ in range(4):
            cl.NativeKernel(time.sleep)(queue, 0.02)
            cl.Buffer(context, 1 << 20, np.int32).fill(queue, 1)
    found = commands(path)
    assert len(found) == 8
    for one, other in itertools.combinations([each for each in found if "dur" in each], 2):
        if one["tid"] == other["tid"]:
            assert one["ts"] + one["dur"] <= other["ts"] + 0.001
    assert all(label.startswith("queue 1") for label in labels(path, "thread"))


def test_driver_events_do_not_pile_up(context, device, kernels, buffer):
    pyopencl = pytest.importorskip("pyopencl")  # which can count an event's references
    gate = cl.UserEvent(context)
    with cl.trace() as trace:
        queue, stuck = cl.CommandQueue(context), cl.CommandQueue(context)
        stuck.marker(wait_for=gate)
        first = kernels["bump"](queue, 1, buffer)
        watched = pyopencl.Event.from_int_ptr(first.int_ptr)
        del first
        for _ in range(10):
            for _ in range(200):
                kernels["bump"].submit(queue, 1, buffer)
            queue.finish()
        assert watched.reference_count == 1
        gate.complete()
    assert {row[0]: row[1] for row in rows(trace)} == {"bump": "2001", "marker": "1"}


def test_a_failure_is_recorded_and_left_for_the_program(context, buffer, path):
    def broken():
        raise KeyError("no such thing")

    with cl.trace(path) as trace:
        queue = cl.CommandQueue(context)
        cl.NativeKernel(broken)(queue)
        buffer.fill(queue, 1)
    assert outcomes(path) == [("broken", "failed"), ("fill", "failed")]
    assert commands(path)[0]["args"]["error"] == "KeyError: 'no such thing'"
    assert rows(trace)[1] == ["fill", "1", "-", "-", "0", "-", "1 failed"]
    with pytest.raises(KeyError):
        queue.finish()


def run_traced(run_python, path, script):
    setup = f"""
        import os, threading, time
        import numpy as np
        import clwrap as cl

        path, context = {str(path)!r}, cl.Context()
        queue = cl.CommandQueue(context, profiling=True)
        buffer = cl.Buffer(context, 4, np.int32)
    """
    return run_python(textwrap.dedent(setup) + textwrap.dedent(script), timeout=30)


def test_the_end_waits_for_native_kernels_but_not_for_user_events(run_python, path):
    script = """
        gate = cl.UserEvent(context)
        cl.NativeKernel(time.sleep)(queue, 0.1)
        with cl.trace(path) as trace:
            cl.NativeKernel(time.sleep)(queue, 0.1)
            buffer.fill(queue, 1)
            buffer.copy_to(queue, cl.Buffer(context, 4, np.int32), wait_for=gate)
            buffer.write_async(queue, [2] * 4)
        summary = trace.summary()
        gate.complete()
        assert buffer.read(queue).tolist() == [2] * 4
        assert trace.summary() == summary and "1 unfinished" in summary
    """
    run_traced(run_python, path, script)
    assert dict(outcomes(path)) == {
        "sleep": None,
        "fill": None,
        "copy": "unfinished",
        "write": "unfinished",
    }


def test_an_exception_leaves_the_block_without_waiting(run_python, path):
    script = """
        release = threading.Event()
        try:
            with cl.trace(path):
                buffer.fill(queue, 1).wait()
                cl.NativeKernel(release.wait)(queue)
                raise KeyError
        except KeyError:
            release.set()
            print("left")
        queue.finish()
    """
    assert run_traced(run_python, path, script).stdout == "left\n"
    assert dict(outcomes(path)) == {"fill": None, "wait": "unfinished"}


def test_a_forked_child_leaves_the_file_alone(run_python, path):
    script = """
        with cl.trace(path):
            buffer.fill(queue, 1).wait()
            child = os.fork() if hasattr(os, "fork") else None
        if child == 0:
            os._exit(0)
        assert child is None or os.waitpid(child, 0)[1] == 0
    """
    run_traced(run_python, path, script)
    assert outcomes(path) == [("fill", None)]


def test_commands(context, kernels, asynchronous):
    require(context, "profiling")
    data, other = (cl.Buffer.zeros(context, 8, np.int32) for _ in range(2))
    gate = cl.UserEvent(context)
    with cl.trace() as trace, cl.CommandQueue(context) as held, cl.CommandQueue(context) as queue:
        kernels["bump"](held, 8, data, wait_for=gate)
        other.read(queue)
        waiting, read = trace.commands
        gate.complete()
    assert waiting == ("bump", 0, None)
    assert (read.name, read.nbytes) == ("read", 32)
    assert [command.name for command in trace.commands] == ["bump", "read"]
    assert all(command.duration >= 0 for command in trace.commands)


@pytest.mark.parametrize(("cost", "calls"), [(3_000_000, 1 + 7 + 15 * 4), (10**9, 5)])
def test_benchmark(context, queue, kernels, monkeypatch, cost, calls):
    counter, events = cl.Buffer.zeros(context, 1, np.int32), []

    def clock():
        """Counts the launches that have ended, of which the first is slow."""
        ended = sum(event.status == cl.EventStatus.COMPLETE for event in events)
        return ended * cost + bool(ended) * 10**10

    monkeypatch.setattr("clwrap._queue.timing.time", SimpleNamespace(perf_counter_ns=clock))
    timing = cl.benchmark(queue, lambda: events.append(kernels["bump"](queue, 1, counter)))
    assert timing == cl.Timing(median=cost, low=cost, high=cost)
    assert counter.read(queue) == calls


@pytest.mark.parametrize("limit", [None, 2, 3, 5, 17, 35, 69])
def test_benchmark_limits_its_calls(queue, monkeypatch, limit):
    calls = []  # each takes a nanosecond
    clock = SimpleNamespace(perf_counter_ns=lambda: len(calls))
    monkeypatch.setattr("clwrap._queue.timing.time", clock)
    options = {} if limit is None else {"max_calls": limit}
    assert cl.benchmark(queue, lambda: calls.append(1), **options) == (1, 1, 1)
    assert (limit or 1000) // 2 <= len(calls) <= (limit or 1000)


def test_benchmark_needs_two_calls(queue):
    with pytest.raises(ValueError, match="max_calls"):
        cl.benchmark(queue, queue.marker, max_calls=1)


def test_benchmark_takes_a_function(queue):
    with pytest.raises(TypeError, match="lambda"):
        cl.benchmark(queue, queue.marker())


def test_benchmark_refuses_commands_that_it_would_not_wait_for(context, queue, kernels):
    other, counter = cl.CommandQueue(context), cl.Buffer.zeros(context, 1, np.int32)
    kernels["bump"](other, 1, counter)  # the next launch could take the fast path
    with pytest.raises(ValueError, match=r"another queue.*x\.device"):
        cl.benchmark(queue, lambda: kernels["bump"].submit(other, 1, counter))
    assert counter.read(other) == 2
    x = cl.array.ones(4, dtype=np.float32, device=other)
    with pytest.raises(ValueError, match="another queue"):
        cl.benchmark(queue, lambda: x + x)
    assert cl.benchmark(x.device, lambda: x + x).median > 0
    assert cl.benchmark(queue, lambda: queue.marker(wait_for=other.marker())).median > 0


def test_benchmark_ignores_the_commands_of_other_threads(context, queue):
    queues = []

    def use_another_queue():
        queues.append(cl.CommandQueue(context))
        queues[-1].marker().wait()

    def on_the_host():
        if not queues:
            thread = threading.Thread(target=use_another_queue)
            thread.start()
            thread.join()

    assert cl.benchmark(queue, on_the_host).median > 0
    assert cl.QueueProperties.PROFILING not in queues[0].properties
