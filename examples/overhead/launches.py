"""The cost of a launch: in C, in PyOpenCL and in clwrap."""

import ctypes
import ctypes.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyopencl
from timing import FOLDER, SOURCE, Bench, Row, check

import clwrap as cl

BATCH = 500
ROUNDS = 80
NO_EVENT, EVENT, WAIT = range(3)
FUNCTIONS = ("clSetKernelArg", "clEnqueueNDRangeKernel", "clWaitForEvents", "clReleaseEvent")
ONE = np.ones(1, np.float32)
LAST_SUM = 2 * 1 + 1 + BATCH - 1


class Batch(NamedTuple):
    run: Callable[[], None]
    result: Callable[[], float]
    """Waits for the batch, outside the clock."""


Batches = dict[str, Batch]


def c_batches(bench: Bench) -> Batches:
    loader_name = ctypes.util.find_library("OpenCL")
    with tempfile.TemporaryDirectory() as folder:
        library = os.path.join(folder, "launch_loop.so")
        command = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", "-o", library]
        try:
            subprocess.run([*command, FOLDER / "launch_loop.c"], check=True)
            loop, loader = ctypes.CDLL(library).launch_loop, ctypes.CDLL(loader_name or "OpenCL")
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"no C loop, which needs a compiler and an ICD loader: {error}", file=sys.stderr)
            return {}
    addresses = [ctypes.cast(getattr(loader, name), ctypes.c_void_p) for name in FUNCTIONS]
    table = (ctypes.c_void_p * 4)(*addresses)
    context = cl.Context(bench.device)
    queue, kernel = cl.CommandQueue(context), cl.Program(context, SOURCE).kernels["tally"]
    buffers = [cl.Buffer.from_array(context, ONE) for _ in range(3)]
    handles = (ctypes.c_void_p * 3)(*(buffer.int_ptr for buffer in buffers))

    def batch(mode: int) -> None:
        pointers = map(ctypes.c_void_p, (queue.int_ptr, kernel.int_ptr))
        check(loop(table, *pointers, handles, BATCH, mode) == 0, "the C loop failed")

    def last_sum() -> float:
        return buffers[0].read(queue)[0]

    modes = {"C, no event": NO_EVENT, "C with an event": EVENT, "C, waiting": WAIT}
    return {name: Batch(partial(batch, mode), last_sum) for name, mode in modes.items()}


def pyopencl_batches(bench: Bench) -> Batches:
    queue, program = bench.their_queue, pyopencl.Program(bench.their_context, SOURCE).build()
    typed, untyped = pyopencl.Kernel(program, "tally"), pyopencl.Kernel(program, "tally")
    typed.set_scalar_arg_dtypes([None, None, None, np.float32, np.int32])
    flags = pyopencl.mem_flags.READ_WRITE | pyopencl.mem_flags.COPY_HOST_PTR
    total, x, y = (pyopencl.Buffer(bench.their_context, flags, hostbuf=ONE) for _ in range(3))
    result = np.empty(1, np.float32)

    def last_sum() -> float:
        pyopencl.enqueue_copy(queue, result, total)
        return result[0]

    def with_dtypes() -> None:
        for step in range(BATCH):
            typed(queue, (1,), (1,), total, x, y, 2.0, step)

    def with_numpy_scalars() -> None:
        a = np.float32(2)
        for step in range(BATCH):
            untyped(queue, (1,), (1,), total, x, y, a, np.int32(step))

    def without_local_size() -> None:
        for step in range(BATCH):
            typed(queue, (1,), None, total, x, y, 2.0, step)

    def round_trips() -> None:
        for step in range(BATCH):
            typed(queue, (1,), (1,), total, x, y, 2.0, step).wait()
            pyopencl.enqueue_copy(queue, result, total)

    return {
        "PyOpenCL, set_scalar_arg_dtypes": Batch(with_dtypes, last_sum),
        "PyOpenCL, NumPy scalars": Batch(with_numpy_scalars, last_sum),
        "PyOpenCL, no local size": Batch(without_local_size, last_sum),
        "PyOpenCL": Batch(round_trips, last_sum),
    }


def clwrap_batches(bench: Bench) -> Batches:
    queue, tally = bench.queue, cl.Program(bench.context, SOURCE).kernels["tally"]
    total, x, y = (cl.Buffer.from_array(bench.context, ONE) for _ in range(3))
    result = np.empty(1, np.float32)

    def last_sum() -> float:
        return total.read(queue, result)[0]

    def calls() -> None:
        for step in range(BATCH):
            tally(queue, 1, total, x, y, 2.0, step, local_size=1)

    def submits() -> None:
        for step in range(BATCH):
            tally.submit(queue, 1, total, x, y, 2.0, step, local_size=1)

    def by_name() -> None:
        for step in range(BATCH):
            tally(queue, 1, sum=total, x=x, y=y, a=2.0, step=step, local_size=1)

    def one_replaced() -> None:
        bound = tally.bind(total, x, y, 2.0, 0)
        for step in range(BATCH):
            bound(queue, 1, step=step, local_size=1)

    def without_local_size() -> None:
        for step in range(BATCH):
            tally(queue, 1, total, x, y, 2.0, step)

    def waits() -> None:
        for step in range(BATCH):
            tally(queue, 1, total, x, y, 2.0, step, local_size=1).wait()

    def round_trips() -> None:
        for step in range(BATCH):
            tally(queue, 1, total, x, y, 2.0, step, local_size=1).wait()
            total.read(queue, result)

    return {
        "kernel(...)": Batch(calls, last_sum),
        "kernel.submit(...)": Batch(submits, last_sum),
        "launch by name": Batch(by_name, last_sum),
        "bound, one replaced": Batch(one_replaced, last_sum),
        "launch, no local size": Batch(without_local_size, last_sum),
        "launch and wait": Batch(waits, last_sum),
        "launch, wait, read 4 bytes": Batch(round_trips, last_sum),
    }


def measure(bench: Bench) -> list[Row]:
    batches = c_batches(bench) | pyopencl_batches(bench) | clwrap_batches(bench)
    per_batch = bench.race(
        {name: batch.run for name, batch in batches.items()},
        ROUNDS,
        afterwards=lambda name: check(batches[name].result() == LAST_SUM, name),
    )
    times = {name: seconds / BATCH for name, seconds in per_batch.items()}
    pairs = [
        ("kernel(...)", "C with an event"),
        ("kernel(...)", "PyOpenCL, set_scalar_arg_dtypes"),
        ("kernel(...)", "PyOpenCL, NumPy scalars"),
        ("kernel.submit(...)", "C, no event"),
        ("kernel.submit(...)", "PyOpenCL, set_scalar_arg_dtypes"),
        ("launch by name", "kernel(...)"),
        ("bound, one replaced", "kernel(...)"),
        ("launch, no local size", "PyOpenCL, no local size"),
        ("launch and wait", "C, waiting"),
        ("launch, wait, read 4 bytes", "PyOpenCL"),
    ]
    return [
        Row("launch", job, times[job], rival, times[rival])
        for job, rival in pairs
        if rival in times
    ]
