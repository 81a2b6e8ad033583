"""Launches as real programs make them: into new buffers and slices, and behind other events."""

import numpy as np
import pyopencl
from timing import SOURCE, Bench, Row, check

import clwrap as cl

BATCH = 300
ROUNDS = 40
COUNT = 1024
NBYTES = 4 * COUNT


def measure(bench: Bench) -> list[Row]:
    context, queue, their_queue = bench.context, bench.queue, bench.their_queue
    ours = cl.Program(context, SOURCE).kernels["stamp"]
    theirs = pyopencl.Kernel(pyopencl.Program(bench.their_context, SOURCE).build(), "stamp")
    theirs.set_scalar_arg_dtypes([None, np.int32])
    flags = pyopencl.mem_flags.READ_WRITE
    whole = cl.Buffer(context, 2 * COUNT, np.int32)
    their_whole = pyopencl.Buffer(bench.their_context, flags, 2 * NBYTES)
    # With no buffer in use, a GPU's driver gives its heap back after each one, at great cost.
    whole.fill(queue, 0).wait()

    # Each batch ends by reading its last result, so that the time includes freeing the temporaries.
    def finish(buffer: cl.Buffer) -> None:
        queue.finish()
        check(buffer[COUNT - 1].read(queue) == BATCH - 1, "a temporary")

    def their_finish(buffer: pyopencl.Buffer) -> None:
        last = np.empty(1, np.int32)
        their_queue.finish()
        pyopencl.enqueue_copy(their_queue, last, buffer, src_offset=NBYTES - 4)
        check(last == BATCH - 1, "PyOpenCL's temporary")

    def new_buffers() -> None:
        for step in range(BATCH):
            out = cl.Buffer(context, COUNT, np.int32)
            ours(queue, 1, out, step, local_size=1)
        finish(out)

    def their_new_buffers() -> None:
        for step in range(BATCH):
            out = pyopencl.Buffer(bench.their_context, flags, NBYTES)
            theirs(their_queue, (1,), (1,), out, step)
        their_finish(out)

    def new_slices() -> None:
        for step in range(BATCH):
            out = whole[COUNT:]
            ours(queue, 1, out, step, local_size=1)
        finish(out)

    def their_new_slices() -> None:
        for step in range(BATCH):
            out = their_whole.get_sub_region(NBYTES, NBYTES)
            theirs(their_queue, (1,), (1,), out, step)
        their_finish(out)

    def chain() -> None:
        event = queue.marker()
        for step in range(BATCH):
            event = ours(queue, 1, whole, step, local_size=1, wait_for=[event])
        finish(whole)

    def their_chain() -> None:
        event = pyopencl.enqueue_marker(their_queue)
        for step in range(BATCH):
            event = theirs(their_queue, (1,), (1,), their_whole, step, wait_for=[event])
        their_finish(their_whole)

    jobs = {
        "make a buffer, launch, drop it": (new_buffers, their_new_buffers),
        "launch on a new slice": (new_slices, their_new_slices),
        "launch with a wait list": (chain, their_chain),
    }
    rows = []
    for job, (our_batch, their_batch) in jobs.items():
        times = bench.race({"ours": our_batch, "theirs": their_batch}, ROUNDS)
        rows.append(
            Row("temporaries", job, times["ours"] / BATCH, "PyOpenCL", times["theirs"] / BATCH)
        )
    return rows
