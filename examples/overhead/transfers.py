"""Transfer rates, from 4 bytes up, for ordinary and pinned memory."""

from collections.abc import Callable

import numpy as np
import pyopencl
from timing import Bench, Row, check

import clwrap as cl

SIZES = [4 * 4**power for power in range(15)]  # up to 1 GiB
LARGE = 256 << 20

Call = Callable[[], object]


def pattern(nbytes: int) -> np.ndarray:
    return np.arange(nbytes // 4, dtype=np.uint32)


def size_name(nbytes: int) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if nbytes >= size:
            return f"{nbytes // size} {unit}"
    return f"{nbytes} B"


class Pair:
    """One buffer in both libraries, since where memory lies affects the rate."""

    def __init__(self, bench: Bench, nbytes: int) -> None:
        self.bench, self.nbytes, self.data = bench, nbytes, pattern(nbytes)
        self.ours = cl.Buffer(bench.context, self.data.shape, np.uint32)
        self.theirs = pyopencl.Buffer.from_int_ptr(self.ours.int_ptr)

    def row(self, section: str, job: str, ours: Call, theirs: Call) -> Row:
        repeats = max(1, min(100, (8 << 20) // self.nbytes))
        rounds = 41 if self.nbytes <= 16 << 20 else 9
        times = self.bench.race({"ours": ours, "theirs": theirs}, rounds, repeats)
        return Row(section, job, times["ours"], "PyOpenCL", times["theirs"], self.nbytes)

    def both_ways(self, section: str, label: str, host: np.ndarray) -> list[Row]:
        """Write from, and read into, a host array."""
        queue, their_queue, copy = self.bench.queue, self.bench.their_queue, pyopencl.enqueue_copy
        writes = (
            lambda: self.ours.write(queue, host),
            lambda: copy(their_queue, self.theirs, host),
        )
        reads = (lambda: self.ours.read(queue, host), lambda: copy(their_queue, host, self.theirs))
        for write, read in zip(writes, reads, strict=True):
            self.ours.fill(queue, 0).wait()
            host[:] = self.data
            write()
            host[:] = 0
            read()
            check(np.array_equal(host, self.data), label)
        return [
            self.row(section, f"write {label}", *writes),
            self.row(section, f"read {label}", *reads),
        ]

    def with_new_memory(self, label: str) -> list[Row]:
        bench, data = self.bench, self.data

        def their_upload() -> None:  # what pyopencl.array.to_device does
            buffer = pyopencl.Buffer(
                bench.their_context, pyopencl.mem_flags.READ_WRITE, data.nbytes
            )
            pyopencl.enqueue_copy(bench.their_queue, buffer, data)

        def upload() -> cl.Buffer:
            return cl.Buffer.from_array(bench.context, data)

        check(np.array_equal(upload().read(bench.queue), data), "from_array")
        return [
            self.row("large", f"from_array {label}", upload, their_upload),
            self.row(
                "large",
                f"read {label} into a new array",
                lambda: self.ours.read(bench.queue),
                lambda: pyopencl.enqueue_copy(bench.their_queue, np.empty_like(data), self.theirs),
            ),
        ]


def measure(bench: Bench) -> list[Row]:
    largest = min(4 << 20 if bench.quick else SIZES[-1], bench.device.max_mem_alloc_size)
    rows = []
    for nbytes in SIZES:
        if nbytes <= largest:
            rows += Pair(bench, nbytes).both_ways("sizes", size_name(nbytes), pattern(nbytes))
    large = Pair(bench, min(LARGE, largest))
    label, pinned = size_name(large.nbytes), cl.pinned_empty(bench.context, large.data.shape, "u4")
    rows += large.both_ways("large", f"{label}, pinned", pinned)
    return rows + large.with_new_memory(label)
