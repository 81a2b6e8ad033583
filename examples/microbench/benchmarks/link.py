"""Transfer rates between host memory and the device."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

import clwrap as cl

from ..sizes import KIB, MIB, ladder
from .base import Bench, Case, Options, Plan, check, random_words, rates

_STAGING = "CLWRAP_STAGING"


def plan(bench: Bench, options: Options) -> Plan:
    smallest, largest = options.size_range(128 * KIB, 512 * MIB)
    plan = Plan({"min_size": smallest, "max_size": largest})
    sizes = plan.cut(ladder(smallest, largest, fine=False), bench.largest_buffer, "a buffer")
    plan.cases = [
        Case(f"{direction}, {route}", size, partial(_measure, bench, size, route, upload))
        for size in sizes
        for direction, upload in (("to device", True), ("to host", False))
        for route in ("driver", "staged", "pinned")
    ]
    return plan


def _measure(bench: Bench, size: int, route: str, upload: bool) -> list[float]:
    context, queue = bench.context, bench.queue
    payload = random_words(size // 4 + 1).view(np.uint8)[:size]
    host = cl.pinned_empty(context, size, np.uint8) if route == "pinned" else np.empty_like(payload)
    # The receiving side starts with every byte wrong.
    host[:] = payload if upload else ~payload
    buffer = cl.Buffer.from_array(context, ~host)
    transfer = buffer.write_async if upload else buffer.read_async

    def trial(transfers: int) -> float:
        if route == "staged":  # much of this work is the host's, which no event times
            start = time.perf_counter_ns()
            for _ in range(transfers):
                transfer(queue, host).wait()
            return time.perf_counter_ns() - start
        return sum(_nanoseconds(transfer(queue, host).profile) for _ in range(transfers))

    with _staging(route == "staged"):
        nanoseconds = bench.stopwatch.sample(trial, most=256)
    check("byte", buffer.read(queue, host) if upload else host, payload)
    return rates(size, nanoseconds)


def _nanoseconds(profile: cl.Profile) -> int:
    """The time since the enqueue: NVIDIA copies ordinary memory before a command's `start`."""
    return profile.end - (profile.queued or profile.start)  # Intel's CPU driver can leave it 0


@contextmanager
def _staging(wanted: bool) -> Iterator[None]:
    """Make clwrap stage large transfers through pinned memory, or leave them to the driver."""
    before = os.environ.get(_STAGING)
    os.environ[_STAGING] = "1" if wanted else "0"
    try:
        yield
    finally:
        if before is None:
            del os.environ[_STAGING]
        else:
            os.environ[_STAGING] = before
