"""What checked arrays and the sanitizer cost, over raw pointers."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from timing import FOLDER, Bench, Row, check

import clwrap as cl
import clwrap.array as xp

GROUP = (128, 1)
BATCH = 500


def kernel_rows(bench: Bench, kernels: dict[str, cl.Kernel], side: int) -> Iterator[Row]:
    queue, repeats = bench.queue, 1 if cl.DeviceType.CPU in bench.device.type else 10
    x = xp.random.default_rng(0, device=queue).random((side, side), dtype=xp.float32)
    ours, theirs = xp.zeros_like(x), xp.zeros_like(x)

    def run(kernel: cl.BoundKernel, count: int = repeats) -> None:
        for _ in range(count):
            kernel.submit(queue, (side, side), local_size=GROUP)
        queue.finish()

    for job in ("stencil", "copy"):
        raw = kernels[f"raw_{job}"].bind(x, theirs, side)
        checked = kernels[f"checked_{job}"].bind(x, ours)
        times = bench.race({"raw": partial(run, raw), "checked": partial(run, checked)}, 11)
        check(xp.allclose(ours, theirs), f"the checked {job}")
        seconds, raw_seconds = times["checked"] / repeats, times["raw"] / repeats
        yield Row("checks", f"checked {job}", seconds, "raw pointers", raw_seconds)

    ours.fill(0)
    copy = partial(run, kernels["raw_copy"].bind(x, ours, side), 1)
    with cl.sanitize():
        sanitized = bench.race({"copy": copy}, 5)["copy"]
    check(xp.array_equal(ours, x), "the sanitized copy")
    job = f"sanitized copy of {x.nbytes >> 20} MiB"
    yield Row("checks", job, sanitized, "plain", bench.race({"copy": copy}, 5)["copy"])


def launch_rows(bench: Bench, kernels: dict[str, cl.Kernel]) -> Iterator[Row]:
    queue, ones = bench.queue, np.ones((8, 8), np.float32)
    buffers = [cl.Buffer.from_array(bench.context, ones) for _ in range(4)]
    x, y = (xp.asarray(ones, device=queue) for _ in range(2))
    raw, checked = kernels["raw_first"], kernels["checked_first"]

    def launches(kernel: cl.Kernel, a: object, b: object) -> Callable[[], None]:
        def batch() -> None:
            for _ in range(BATCH // 2):  # swapped, so that each launch sets its arguments
                kernel(queue, 1, a, b, local_size=1)
                kernel(queue, 1, b, a, local_size=1)

        return batch

    def waits(kernel: cl.Kernel) -> None:
        for _ in range(BATCH):
            kernel(queue, 1, buffers[0], buffers[1], local_size=1).wait()

    batches = {
        "two buffers": launches(raw, *buffers[:2]),
        "launch, two views of arrays": launches(checked, x.T, y[1:-1, 1:-1]),
        "launch, two views of buffers": launches(checked, *(each[1:, 1:] for each in buffers[2:])),
        "checked launch and wait": partial(waits, checked),
        "raw launch and wait": partial(waits, raw),
    }
    times = bench.race(batches, 30, afterwards=lambda name: queue.finish())
    for job, rival in [
        ("launch, two views of arrays", "two buffers"),
        ("launch, two views of buffers", "two buffers"),
        ("checked launch and wait", "raw launch and wait"),
    ]:
        yield Row("checks", job, times[job] / BATCH, rival, times[rival] / BATCH)


def measure(bench: Bench) -> list[Row]:
    kernels = dict(cl.Program.from_file(bench.context, FOLDER / "checks.cl").kernels)
    side = 512 if bench.quick else 8192
    return [*kernel_rows(bench, kernels, side), *launch_rows(bench, kernels)]
