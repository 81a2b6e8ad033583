"""What it costs to launch a kernel that does next to nothing."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

import clwrap as cl

from .base import Bench, Case, Options, Plan, check

_MOST_LAUNCHES = 2000

_Way = Callable[[cl.Kernel, cl.CommandQueue, cl.Buffer, int], float]


def plan(bench: Bench, options: Options) -> Plan:
    # Profiling makes launches dearer, so what the host's clock times goes to a plain queue.
    plain = cl.CommandQueue(bench.context)
    ways: dict[str, tuple[_Way, cl.CommandQueue]] = {
        "queued to start": (_queued_to_start, bench.queue),
        "start to end": (_start_to_end, bench.queue),
        "launch and wait": (_launch_and_wait, plain),
        "back to back, with events": (_with_events, plain),
        "back to back, no events": (_without_events, plain),
    }
    return Plan(cases=[Case(name, None, partial(_measure, bench, *ways[name])) for name in ways])


def _measure(bench: Bench, way: _Way, queue: cl.CommandQueue) -> list[float]:
    kernel = bench.kernel("launch.cl", "count")
    counter = cl.Buffer.from_array(bench.context, np.zeros(1, np.uint32))
    launched = 0

    def trial(launches: int) -> float:
        nonlocal launched
        launched += launches
        return way(kernel, queue, counter, launches)

    nanoseconds = bench.stopwatch.sample(trial, most=_MOST_LAUNCHES)
    check("count of launches", counter.read(queue), launched)
    return [each / 1000 for each in nanoseconds]


def _queued_to_start(kernel: cl.Kernel, queue: cl.CommandQueue, counter: cl.Buffer, n: int) -> int:
    profiles = [kernel(queue, 1, counter).profile for _ in range(n)]
    return sum(max(profile.start - profile.queued, 0) for profile in profiles)


def _start_to_end(kernel: cl.Kernel, queue: cl.CommandQueue, counter: cl.Buffer, n: int) -> int:
    return sum(kernel(queue, 1, counter).profile.duration for _ in range(n))


def _launch_and_wait(kernel: cl.Kernel, queue: cl.CommandQueue, counter: cl.Buffer, n: int) -> int:
    started = time.perf_counter_ns()
    for _ in range(n):
        kernel(queue, 1, counter).wait()
    return time.perf_counter_ns() - started


def _with_events(kernel: cl.Kernel, queue: cl.CommandQueue, counter: cl.Buffer, n: int) -> int:
    started = time.perf_counter_ns()
    for _ in range(n):
        kernel(queue, 1, counter)
    queue.finish()
    return time.perf_counter_ns() - started


def _without_events(kernel: cl.Kernel, queue: cl.CommandQueue, counter: cl.Buffer, n: int) -> int:
    started = time.perf_counter_ns()
    for _ in range(n):
        kernel.submit(queue, 1, counter)
    queue.finish()
    return time.perf_counter_ns() - started
