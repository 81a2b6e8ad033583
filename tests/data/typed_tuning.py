"""A tuned function keeps its own parameters' types, and its result's."""

from collections.abc import Mapping
from typing import assert_type

import clwrap as cl


@cl.autotune("", {"GROUP": [64, 256]})
def clear(
    queue: cl.CommandQueue,
    kernels: Mapping[str, cl.Kernel],
    choice: Mapping[str, int],
    x: cl.Buffer,
) -> cl.Event:
    return kernels["clear"](queue, x.size, x, local_size=choice["GROUP"])


def use(queue: cl.CommandQueue, x: cl.Buffer) -> None:
    assert_type(clear(queue, x=x), cl.Event)
    assert_type(clear.trials.best, cl.Trial | None)
    clear(queue, 4)  # type: ignore[arg-type]
