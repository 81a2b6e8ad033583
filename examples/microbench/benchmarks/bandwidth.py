"""How fast all the compute units together read and write a working set."""

from functools import partial
from typing import NamedTuple

import numpy as np

import clwrap as cl

from ..sizes import GIB, KIB, powers_of_two
from .base import Bench, Case, OptionError, Options, Plan, check, random_words, rates, vector_type

PATTERNS = ("interleaved", "sliced")

_SMALLEST = 4 * KIB  # one row of the largest interleaved work-group
_ROWS = 32
_FEWEST_INTERLEAVED_ITEMS = 1 << 16  # fewer would fight over the cache lines of their sums
_MOST_ITEMS = 1 << 31


class _Sweep(NamedTuple):
    """How one iteration covers a working set."""

    pattern: str
    lanes: int
    vectors: int
    items: int
    group: int
    passes: int

    @classmethod
    def over(cls, bench: Bench, pattern: str, size: int) -> "_Sweep":
        device = bench.device
        if pattern == "sliced":
            lanes = min(max(device.native_vector_width_int, 4), 16)
            return cls(pattern, lanes, size // (4 * lanes), device.max_compute_units, 1, 1)
        vectors = size // 16
        items = max(vectors // _ROWS, _FEWEST_INTERLEAVED_ITEMS)
        group = powers_of_two(1, min(256, device.max_work_group_size))[-1]
        return cls(pattern, 4, vectors, items, group, items * _ROWS // vectors)

    def time(self, bench: Bench, verb: str, data: cl.Buffer, operand: object) -> list[float]:
        defines = {"VECTOR": vector_type("uint", self.lanes), "ROWS": _ROWS}
        kernel = bench.kernel("bandwidth.cl", f"{verb}_{self.pattern}", **defines)
        launch = partial(kernel, bench.queue, local_size=self.group)

        def sliced(iterations: int) -> float:
            return launch(self.items, data, operand, self.vectors, iterations, 0).profile.duration

        def interleaved(iterations: int) -> float:
            masks = (self.vectors - 1, self.items - 1) if verb == "read" else (self.vectors - 1,)
            return launch(self.items * iterations, data, operand, *masks).profile.duration

        trial = sliced if self.pattern == "sliced" else interleaved
        nanoseconds = bench.stopwatch.sample(trial, most=_MOST_ITEMS // self.items)
        return rates(data.nbytes * self.passes, nanoseconds)


def plan(bench: Bench, options: Options) -> Plan:
    pattern = options.pattern or ("sliced" if bench.is_cpu else "interleaved")
    smallest, largest = options.size_range(16 * KIB, GIB)
    sizes = powers_of_two(max(smallest, _SMALLEST), largest)
    if not sizes:
        raise OptionError("for bandwidth, the sizes must include a power of two from 4 KiB up")
    plan = Plan({"min_size": smallest, "max_size": largest, "pattern": pattern})
    for size in plan.cut(sizes, bench.largest_buffer, "a buffer"):
        sweep = _Sweep.over(bench, pattern, size)
        plan.cases += [
            Case("read", size, partial(_read, bench, sweep)),
            Case("write", size, partial(_write, bench, sweep)),
        ]
    return plan


def _read(bench: Bench, sweep: _Sweep) -> list[float]:
    words = random_words(sweep.vectors * sweep.lanes)
    data = cl.Buffer.from_array(bench.context, words)
    sums = cl.Buffer.from_array(bench.context, np.zeros(sweep.items, np.uint32))
    samples = sweep.time(bench, "read", data, sums)
    expected = int(words.sum(dtype=np.uint32)) * sweep.passes % (1 << 32)
    check("checksum", sums.read(bench.queue).sum(dtype=np.uint32), expected)
    return samples


def _write(bench: Bench, sweep: _Sweep) -> list[float]:
    data = cl.Buffer(bench.context, (sweep.vectors, sweep.lanes), np.uint32)
    data.fill(bench.queue, 0)
    key = 0x9E3779B9
    samples = sweep.time(bench, "write", data, key)
    expected = np.arange(sweep.vectors, dtype=np.uint32) ^ np.uint32(key)
    check("word", data.read(bench.queue), expected[:, np.newaxis])
    return samples
