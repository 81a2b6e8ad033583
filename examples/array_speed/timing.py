"""Timing a job in several libraries, which take turns, and checking that they agree."""

import functools
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from jobs import Job
from libraries import Library

BATCH_SECONDS = 0.01
SLOW_SECONDS = 0.03  # a call this long needs fewer rounds

FIRST_CALLS = """
import statistics, sys, time, numpy as np, clwrap as cl, libraries
library = libraries.MAKERS[sys.argv[1]](cl.select_device(sys.argv[2]))
x, times = library.upload(np.ones(1024, np.float32)), []
for name in "abs sin exp tanh sqrt floor".split():
    start = time.perf_counter()
    library.download(getattr(library.xp, name)(x))
    times.append(time.perf_counter() - start)
print(statistics.median(times[1:]))
"""


@functools.lru_cache(maxsize=4)
def elements(count: int, dtype: str, seed: int) -> Any:
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "i":
        return rng.integers(0, np.iinfo(dtype).max, count, dtype)
    real = np.finfo(dtype).dtype
    return rng.random(count * np.dtype(dtype).itemsize // real.itemsize, real).view(dtype)


def inputs_for(job: Job, side: int) -> list[Any]:
    shape = list(eval(f"({job.shape},)", {"n": side}))
    if -1 in shape:
        shape[shape.index(-1)] = side * side // -math.prod(shape)
    seeds = range(2 if "y" in job.code.replace("copy", "") else 1)
    lines = [elements(max(side * side, 1024), job.dtype, seed) for seed in seeds]
    return [line[: math.prod(shape)].reshape(shape) for line in lines]


def call_for(job: Job, library: Library, inputs: list[Any], side: int) -> Callable[[], Any]:
    code = job.pyopencl if library.name == "PyOpenCL" and job.pyopencl else job.code
    function = eval(f"lambda x, y=None: {code}", {"xp": library.xp, "n": side, **library.extras})
    if job.fused and library.name == "clwrap":
        function = library.xp.fuse(function)
    return functools.partial(function, *map(library.upload, inputs))


def check(job: Job, results: dict[str, Any]) -> None:
    ours = results["clwrap"]
    for name, result in results.items():
        if job.code.startswith("random"):
            assert abs(result.mean() - 0.5) < 2 / math.sqrt(result.size), name
        # NumPy adds float32 one by one along these, until its total stops growing.
        elif not (name == "NumPy" and job.dtype == "float32" and "sum(x" in job.code):
            assert ours.shape == result.shape, (job.label, name)
            samples = (each.ravel()[::101] for each in (ours, result))
            np.testing.assert_allclose(*samples, rtol=2e-3, err_msg=f"{job.label}, {name}")


def measure(job: Job, libraries: list[Library], side: int, rounds: int) -> dict[str, float]:
    """Each library's median seconds per call, with the result's allocation."""
    inputs = inputs_for(job, side)
    able = [each for each in libraries if each.name != "PyOpenCL" or job.pyopencl is not None]
    calls = {each.name: call_for(job, each, inputs, side) for each in able}
    results = {each.name: each.download(calls[each.name]()) for each in able}
    if "NumPy" in results and job.dtype == "float32" and "sum(x" in job.code:
        numpy = next(each for each in able if each.name == "NumPy")
        results["float64"] = call_for(job, numpy, [x.astype(float) for x in inputs], side)()
    check(job, results)

    def batch(library: Library, count: int) -> float:
        call, start = calls[library.name], time.perf_counter()
        for _ in range(count):
            call()
        library.finish()
        return (time.perf_counter() - start) / count

    times = {each.name: [batch(each, 1)] for each in able}
    for turn in range(rounds):
        for each in random.sample(able, len(able)):
            fastest = min(times[each.name])
            if fastest < SLOW_SECONDS:
                batch(each, 1)  # a GPU takes time to change over from another library's context
            if fastest < SLOW_SECONDS or turn < 2:
                times[each.name].append(batch(each, math.ceil(BATCH_SECONDS / fastest)))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def first_call(module: str, query: str) -> float:
    """The seconds until a function's first result, in a process whose caches are empty."""
    with tempfile.TemporaryDirectory() as folder:
        caches = ("CLWRAP_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "POCL_CACHE_DIR")
        environment = {**os.environ, **dict.fromkeys(caches, folder)}
        command = [sys.executable, "-c", FIRST_CALLS, module, query]
        return float(subprocess.check_output(command, env=environment, cwd=Path(__file__).parent))
