"""Transfer rates, from 4 bytes up, for ordinary and pinned memory."""

import numpy as np
import pyopencl
from timing import Bench, Row, check

import clwrap as cl

SIZES = [4 * 4**power for power in range(15)]  # up to 1 GiB
LARGE = 256 << 20


def pattern(nbytes: int) -> np.ndarray:
    return np.arange(nbytes // 4, dtype=np.uint32)


def size_name(nbytes: int) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if nbytes >= size:
            return f"{nbytes // size} {unit}"
    return f"{nbytes} B"


class Pair:
    """A buffer of each library, with the same contents."""

    def __init__(self, bench: Bench, nbytes: int) -> None:
        self.bench, self.nbytes, self.data = bench, nbytes, pattern(nbytes)
        self.ours = cl.Buffer(bench.context, self.data.shape, np.uint32)
        self.theirs = pyopencl.Buffer(bench.their_context, pyopencl.mem_flags.READ_WRITE, nbytes)

    def row(self, section: str, job: str, ours: object, theirs: object, rival: str = "") -> Row:
        repeats = max(1, min(100, (8 << 20) // self.nbytes))
        rounds = 41 if self.nbytes <= 16 << 20 else 9
        times = self.bench.race({"ours": ours, "theirs": theirs}, rounds, repeats)
        return Row(section, job, times["ours"], rival or "PyOpenCL", times["theirs"], self.nbytes)

    def both_ways(self, section: str, label: str, host: np.ndarray, rival: str = "") -> list[Row]:
        """Write from, and read into, a host array. PyOpenCL uses it too, unless `rival` is set."""
        queue, their_queue, copy = self.bench.queue, self.bench.their_queue, pyopencl.enqueue_copy
        their_host = self._pinned_by_pyopencl() if rival else host
        host[:] = their_host[:] = self.data
        write = self.row(
            section,
            f"write {label}",
            lambda: self.ours.write(queue, host),
            lambda: copy(their_queue, self.theirs, their_host),
            rival,
        )
        read = self.row(
            section,
            f"read {label}",
            lambda: self.ours.read(queue, host),
            lambda: copy(their_queue, their_host, self.theirs),
            rival,
        )
        host[:] = 0
        check(np.array_equal(self.ours.read(queue, host), self.data), f"clwrap, {label}")
        their_host[:] = 0
        copy(their_queue, their_host, self.theirs)
        check(np.array_equal(their_host, self.data), f"PyOpenCL, {label}")
        return [write, read]

    def _pinned_by_pyopencl(self) -> np.ndarray:
        bench, access = self.bench, pyopencl.map_flags.READ | pyopencl.map_flags.WRITE
        buffer = pyopencl.Buffer(
            bench.their_context, pyopencl.mem_flags.ALLOC_HOST_PTR, self.nbytes
        )
        shape = self.data.shape
        return pyopencl.enqueue_map_buffer(bench.their_queue, buffer, access, 0, shape, np.uint32)[
            0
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
    rows += large.both_ways("large", f"{label}, pinned", pinned, "PyOpenCL, pinned")
    return rows + large.with_new_memory(label)
