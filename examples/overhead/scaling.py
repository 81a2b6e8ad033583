"""Whether cost grows with the job and no faster: the time per item, at two sizes."""

import threading
import uuid
from functools import partial

import numpy as np
from timing import Bench, Row

import clwrap as cl


def wait_list(bench: Bench, count: int) -> None:
    gates = [cl.UserEvent(bench.context) for _ in range(count)]
    done = bench.queue.marker(wait_for=gates + [bench.queue.marker() for _ in range(count)])
    for gate in gates:
        gate.complete()
    done.wait()


def pending_callbacks(bench: Bench, count: int) -> None:
    gate, called = cl.UserEvent(bench.context), threading.Semaphore(0)
    for _ in range(count):
        bench.queue.marker(wait_for=gate).add_done_callback(lambda _: called.release())
    gate.complete()
    for _ in range(count):
        called.acquire()


def live_buffers(bench: Bench, count: int) -> None:
    with cl.Context.from_int_ptr(bench.context.int_ptr) as context:
        buffers = [cl.Buffer(context, 16, np.float32) for _ in range(count)]
    assert buffers[-1].closed


def kernels_in_a_program(bench: Bench, count: int) -> None:
    unique = uuid.uuid4().hex  # so that no cache has it
    source = "".join(
        f"kernel void k{i}_{unique}(global int *x) {{ *x = {i}; }}" for i in range(count)
    )
    assert len(list(cl.Program(bench.context, source).kernels.values())) == count


JOBS = {
    "events in a wait list": (wait_list, 200),
    "pending callbacks": (pending_callbacks, 1000),
    "live buffers": (live_buffers, 1000),
    "kernels in a program": (kernels_in_a_program, 20),
}


def measure(bench: Bench) -> list[Row]:
    rows = []
    for name, (job, usual) in JOBS.items():
        few = usual // 20 if bench.quick else usual
        many = 10 * few
        times = bench.race({"few": partial(job, bench, few), "many": partial(job, bench, many)}, 3)
        label = f"each of {many} {name}"
        rows.append(Row("scaling", label, times["many"] / many, f"of {few}", times["few"] / few))
    return rows
