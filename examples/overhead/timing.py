"""Timing several ways to do one job, in turns, so that noise falls on all of them alike."""

import gc
import random
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyopencl

import clwrap as cl

FOLDER = Path(__file__).parent
SOURCE = (FOLDER / "kernels.cl").read_text()


@dataclass
class Row:
    """One job: the median seconds that clwrap and its rival take for it."""

    section: str
    job: str
    seconds: float
    rival: str
    rival_seconds: float
    nbytes: int = 0


class Bench:
    """One context, with a queue of each library."""

    def __init__(self, device: cl.Device, quick: bool) -> None:
        self.device, self.quick = device, quick
        self.context = cl.Context(device)
        self.queue = cl.CommandQueue(self.context)
        self.their_context = pyopencl.Context.from_int_ptr(self.context.int_ptr)
        self.their_queue = pyopencl.CommandQueue(self.their_context)

    def race(
        self,
        contenders: dict[str, Callable[[], object]],
        rounds: int,
        repeats: int = 1,
        afterwards: Callable[[str], None] = lambda name: None,
    ) -> dict[str, float]:
        """The median seconds per call of each contender, after one round to warm up."""
        samples: dict[str, list[float]] = {name: [] for name in contenders}
        order, shuffler = list(contenders), random.Random(0)
        gc.collect()
        for _ in range(1 + (min(rounds, 2) if self.quick else rounds)):
            shuffler.shuffle(order)
            for name in order:
                function = contenders[name]
                start = time.perf_counter()
                for _ in range(repeats):
                    function()
                samples[name].append((time.perf_counter() - start) / repeats)
                afterwards(name)
        return {name: statistics.median(times[1:]) for name, times in samples.items()}


def check(condition: object, what: str) -> None:
    if not condition:
        raise SystemExit(f"wrong result: {what}")
