"""A call of a tuned function, beside the function itself with the same kernels and choice."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from timing import SOURCE, Bench, Row, check

import clwrap as cl
import clwrap.array as xp


def tally(
    queue: cl.CommandQueue,
    kernels: Mapping[str, cl.Kernel],
    choice: Mapping[str, int],
    total: Any,
    x: Any,
    y: Any,
    step: int,
) -> None:
    group = choice["GROUP"]
    kernels["tally"].submit(queue, group, total, x, y, 2.0, step, local_size=group)


def measure_on(bench: Bench, label: str, total: Any, x: Any, y: Any) -> Row:
    queue, kernels = bench.queue, cl.Program(bench.context, SOURCE).kernels
    tuned = cl.autotune(SOURCE, {"GROUP": [1, 2]})(tally)
    tuned(queue, total, x, y, 4)
    check(xp.asarray(total, device=queue).tolist() == [7], "a tuned call")
    choice = tuned.trials.best.choice
    contenders = {
        "tuned": lambda: tuned(queue, total, x, y, 4),
        "direct": lambda: tally(queue, kernels, choice, total, x, y, 4),
    }
    times = bench.race(contenders, rounds=41, repeats=100, afterwards=lambda _: queue.finish())
    job = f"a tuned call on three {label}"
    return Row("tuned", job, times["tuned"], "its function, called directly", times["direct"])


def measure(bench: Bench) -> list[Row]:
    one = np.ones(1, np.float32)
    buffers = [cl.Buffer.from_array(bench.context, one) for _ in range(3)]
    arrays = [xp.asarray(one, device=bench.queue) for _ in range(3)]
    return [measure_on(bench, "buffers", *buffers), measure_on(bench, "arrays", *arrays)]
