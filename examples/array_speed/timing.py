"""Timing a row in several libraries, which take turns, and checking that they agree."""

import contextlib
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from libraries import Library
from rows import Call, Row

Times = dict[str, float]
Sample = tuple[tuple[int, ...], Any]

BATCH_SECONDS = 0.01
SLOW_SECONDS = 0.03  # a call this long needs fewer rounds
MOST_TRUSTED = (
    "PyTorch",
    "CuPy",
    "NumPy",
    "PyOpenCL",
    "clwrap",
    "torch.compile",
    "fused",
    "clEsperanto",
)

FIRST_CALLS = """
import statistics, sys, time, numpy as np, clwrap as cl, libraries
library = libraries.MAKERS[sys.argv[1]](cl.select_device(sys.argv[2]))
x, times = library.upload(np.ones(1024, np.float32)), []
for name in "abs sin exp tanh sqrt floor".split():
    start = time.perf_counter()
    library.download(getattr(library.xp, name)(x), 1)
    times.append(time.perf_counter() - start)
print(statistics.median(times[1:]))
"""


class Failures(list[str]):
    """What has gone wrong so far. A run goes on, so that one failure does not cost every figure."""

    @contextlib.contextmanager
    def noting(self, where: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            first_line = str(error).partition("\n")[0]
            self.append(f"{where}: {type(error).__name__}: {first_line}")
            print(f"FAILED: {where}\n{''.join(traceback.format_exception(error, limit=-4))}")


def samples(library: Library, results: Any) -> list[Sample]:
    """The shape and elements of each result. Of a large one, only some are downloaded."""
    if isinstance(results, tuple):
        return [sample for each in results for sample in samples(library, each)]
    if isinstance(results, float):
        return [((), np.array([results]))]
    step = 101 if math.prod(results.shape) > 2**17 else 1
    return [(tuple(results.shape), library.download(results.reshape(-1), step))]


def first_result(row: Row, library: Library, call: Call) -> list[Sample]:
    if row.long_sum and library.name == "NumPy":
        in_doubles = replace(library, upload=lambda data: data.astype(float))
        return samples(in_doubles, row.prepare(in_doubles)())
    return samples(library, call())


def first_results(
    row: Row, calls: dict[Library, Call], failures: Failures
) -> dict[str, list[Sample]]:
    """First calls build kernels, so ours run in a thread while the rivals build theirs."""
    results = {}

    def collect(library: Library) -> None:
        with failures.noting(f"{row.label}, {library.name}"):
            results[library.name] = first_result(row, library, calls[library])

    with ThreadPoolExecutor(max_workers=1) as thread:
        for library in calls:
            if library.name in ("clwrap", "fused"):
                thread.submit(collect, library)
            else:
                collect(library)
    return results


def check(row: Row, results: dict[str, list[Sample]], failures: Failures) -> None:
    trusted = min(results, key=MOST_TRUSTED.index, default="")
    for name, result in results.items():
        with failures.noting(f"{row.label}, {name}"):
            for (shape, got), (wanted_shape, wanted) in zip(result, results[trusted], strict=True):
                if shape != wanted_shape:
                    raise ValueError(f"the shape is {shape}, but {wanted_shape} in {trusted}")
                if not row.agree(got, wanted):
                    error = abs(got.astype(complex) - wanted).max()
                    raise ValueError(f"differs from {trusted} by up to {error}")


def batch(library: Library, call: Call, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    library.finish()
    return (time.perf_counter() - start) / count


def take_turn(library: Library, call: Call, times: list[float]) -> None:
    """Add a time to a library's list, whose first only says how long a batch to make."""
    if not times:
        times.append(batch(library, call, 1))
    elif min(times) < SLOW_SECONDS:
        batch(library, call, 1)  # a GPU takes time to change over from another library's context
    elif len(times) > 2:
        return
    times.append(batch(library, call, math.ceil(BATCH_SECONDS / min(times))))


def measure(row: Row, libraries: list[Library], rounds: int, failures: Failures) -> Times:
    """Each library's median seconds per call, with the result's allocation."""
    calls = {}
    for library in libraries:
        with failures.noting(f"{row.label}, {library.name}"):
            if call := row.prepare(library):
                calls[library] = call
    results = first_results(row, calls, failures)
    check(row, results, failures)

    times: dict[Library, list[float]] = {each: [] for each in calls if each.name in results}
    for _ in range(rounds):
        for library in random.sample(list(times), len(times)):
            with failures.noting(f"{row.label}, {library.name}"):
                so_far = times.pop(library)  # a library that fails stays out
                take_turn(library, calls[library], so_far)
                times[library] = so_far
    return {each.name: statistics.median(times[each][1:]) for each in calls if each in times}


def first_call(module: str, query: str) -> float:
    """The seconds until a function's first result, in a process whose caches are empty."""
    with tempfile.TemporaryDirectory() as folder:
        caches = ("CLWRAP_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "POCL_CACHE_DIR")
        environment = {**os.environ, **dict.fromkeys(caches, folder)}
        command = [sys.executable, "-c", FIRST_CALLS, module, query]
        return float(subprocess.check_output(command, env=environment, cwd=Path(__file__).parent))
