"""The time to import, and to get a first result with a warm build cache, in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile

import pyopencl
from timing import FOLDER, Bench, Row, check

import clwrap as cl

ROUNDS = 11
WARM_UP_ROUNDS = 3

SCRIPT = """
import time
import numpy as np
source = open({path!r}).read()
start = time.perf_counter()
import {library} as cl
imported = time.perf_counter()
one = np.ones(1, np.float32)
{body}
print(imported - start, time.perf_counter() - start, result[0])
"""
BODIES = {
    "clwrap": """
context = cl.Context({position!r})
queue = cl.CommandQueue(context)
tally = cl.Program(context, source).kernels["tally"]
x = cl.Buffer.from_array(context, one)
tally(queue, 1, x, x, x, 2.0, 4)
result = x.read(queue)
""",
    "pyopencl": """
platform = next(each for each in cl.get_platforms() if each.name == {platform!r})
context = cl.Context([each for each in platform.get_devices() if each.name.strip() == {name!r}][:1])
queue = cl.CommandQueue(context)
tally = cl.Program(context, source).build().tally
x = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=one)
tally(queue, (1,), None, x, x, x, np.float32(2), np.int32(4))
result = np.empty_like(one)
cl.enqueue_copy(queue, result, x)
""",
}


def pyopencl_platform_names() -> list[str]:
    try:
        return [platform.name for platform in pyopencl.get_platforms()]
    except pyopencl.LogicError:  # its loader has found no driver
        return []


def measure(bench: Bench) -> list[Row]:
    device, platform = bench.device, bench.device.platform
    if platform.name not in pyopencl_platform_names():
        print("no start-up times: PyOpenCL does not find this device by itself", file=sys.stderr)
        return []
    position = f"{cl.platforms().index(platform)}:{platform.devices.index(device)}"
    names = {"position": position, "platform": platform.name, "name": device.name}
    samples: dict[str, list[list[float]]] = {library: [] for library in BODIES}
    warm_up, rounds = (0, 1) if bench.quick else (WARM_UP_ROUNDS, ROUNDS)
    # Both libraries get cached bytecode, as they do when pip has installed them.
    bytecode = tempfile.TemporaryDirectory()
    environment = {
        **os.environ,
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": bytecode.name,
    }
    for _ in range(warm_up + rounds):
        for library, body in BODIES.items():
            path = str(FOLDER / "kernels.cl")
            script = SCRIPT.format(path=path, library=library, body=body.format(**names))
            printed = subprocess.check_output(
                [sys.executable, "-Wignore", "-c", script], env=environment
            )
            *times, result = map(float, printed.split())
            check(result == 7, f"{library}'s first result")
            samples[library].append(times)
    bytecode.cleanup()

    def median(library: str, column: int) -> float:
        return statistics.median(times[column] for times in samples[library][warm_up:])

    jobs = ("import, after NumPy", "import to first result")
    return [
        Row("start", job, median("clwrap", column), "PyOpenCL", median("pyopencl", column))
        for column, job in enumerate(jobs)
    ]
