"""Object creation, info queries, and the delay of Ctrl-C."""

import signal
import statistics
import threading
import time

import numpy as np
import pyopencl
from timing import SOURCE, Bench, Row

import clwrap as cl

PROMISED_INTERRUPT_SECONDS = 0.1


def interrupt_delay(bench: Bench) -> float:
    """The time from Ctrl-C to KeyboardInterrupt, while waiting for a running kernel."""
    spin = cl.Program(bench.context, SOURCE).kernels["spin"]
    state, sent, delays = cl.Buffer.from_array(bench.context, [1], np.uint32), [0.0], []
    spin(bench.queue, 1, state, 1).wait()

    def interrupt() -> None:
        sent[0] = time.perf_counter()
        signal.raise_signal(signal.SIGINT)  # on this thread, as when it lands on a driver's

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    rounds = 1 << 20
    while len(delays) < (1 if bench.quick else 5):
        timer = threading.Timer(0.02, interrupt)
        try:
            timer.start()
            spin(bench.queue, 1, state, rounds).wait()
            timer.cancel()
            timer.join()
            rounds *= 2
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - sent[0])
        bench.queue.finish()
    return statistics.median(delays)


def measure(bench: Bench) -> list[Row]:
    context, device = bench.context, bench.device
    their_context, their_device = bench.their_context, bench.their_queue.device
    jobs = {
        "create and free a 4 KiB buffer": (
            lambda: cl.Buffer(context, 1024, np.float32),
            lambda: pyopencl.Buffer(their_context, pyopencl.mem_flags.READ_WRITE, 4096),
        ),
        "query device.max_compute_units": (
            lambda: device.max_compute_units,
            lambda: their_device.max_compute_units,
        ),
        "query queue.properties": (
            lambda: bench.queue.properties,
            lambda: bench.their_queue.properties,
        ),
    }
    rows = []
    for job, (ours, theirs) in jobs.items():
        times = bench.race({"ours": ours, "theirs": theirs}, rounds=21, repeats=200)
        rows.append(Row("calls", job, times["ours"], "PyOpenCL", times["theirs"]))
    delay = interrupt_delay(bench)
    return [
        *rows,
        Row("calls", "Ctrl-C in a wait", delay, "the promise", PROMISED_INTERRUPT_SECONDS),
    ]
