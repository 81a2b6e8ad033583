"""On a CPU device, NumPy's own routines, in the queue's order and on the arrays' own memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap._kernel.native import enqueue_function
from clwrap.array._core.array import Array


def suits_host(*arrays: Array) -> bool:
    """Whether the host can work on some arrays without a copy, and without rules of their own."""
    stream = arrays[0]._layout.stream
    is_plain = not stream.state.shared and not any(x._values[0].is_shared for x in arrays)
    return stream.limits.is_cpu and not stream.state.quirks.runs_commands_in_the_caller and is_plain


def run_on_host(name: str, routine: Callable[..., object], out: Array, *inputs: Array) -> None:
    """Enqueue `routine(out, *inputs)`, which gets NumPy's views of arrays that are not empty."""
    layouts, spans = [x._layout for x in (out, *inputs)], []
    for x in (out, *inputs):
        (storage, offset), (low, high) = x._values, x._layout.reach()
        storage.check_written()
        spans.append(storage._bytes((offset + low) * x.itemsize, (offset + high + 1) * x.itemsize))

    def call(*memories: NDArray[Any]) -> None:
        views: list[NDArray[Any]] = []
        for layout, memory in zip(layouts, memories, strict=True):
            itemsize = layout.dtype.itemsize
            strides = [stride * itemsize for stride in layout.strides]
            start = -layout.reach()[0] * itemsize
            views.append(np.ndarray(layout.shape, layout.dtype, memory, start, strides))
        with np.errstate(all="ignore"):
            routine(*views)

    out._written_by(enqueue_function(out.device, name, call, spans, (), nbytes=out.nbytes))
