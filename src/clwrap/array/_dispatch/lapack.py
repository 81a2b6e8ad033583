"""NumPy's LAPACK, for the stacks of matrices that the device has no better way to factorise.

Each function downloads its operands, and so waits. A trace shows the call as `numpy_` and a name.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from clwrap._queue.enqueue import enqueue_host_task
from clwrap._queue.state import tracers
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.dtypes import as_dtype
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.sharing import elements_of

Host = NDArray[Any]
Routine = Callable[..., Any]


def call(name: str, routine: Routine, *inputs: Array) -> tuple[Array, ...]:
    """The uploaded results of `routine(*inputs)`, which gives an array or a tuple of them."""
    stream, operands = inputs[0]._layout.stream, [read(x) for x in inputs]
    outcome: Future[Any] = Future()

    def work(queue: object = None) -> None:
        try:
            with np.errstate(all="ignore"):
                outcome.set_result(routine(*operands))
        except Exception as error:  # it is the caller's, and no failure of the queue
            outcome.set_exception(error)

    if tracers:  # they see only commands, whose thread costs more than a small problem does
        label = f"numpy_{name}_{inputs[0].dtype}"
        enqueue_host_task(stream.state, label, work, (), nbytes=inputs[0].nbytes).wait()
    else:
        work()
    results = outcome.result()
    return tuple(_written(stream, x) for x in _as_tuple(results))


def _as_tuple(results: Host | tuple[Host, ...]) -> tuple[Host, ...]:
    return results if isinstance(results, tuple) else (results,)


def _written(stream: Stream, data: Host) -> Array:
    """The queue has drained, so a blocking write is quicker than `upload`'s copy of the data."""
    x = new_array(stream.layout(as_dtype(data.dtype), data.shape))
    elements_of(x).write(stream.queue, data)
    return x


def call_flagging(name: str, routine: Routine, *inputs: Array) -> tuple[Array, Array | None]:
    """For a routine whose result is like its last operand. Gives flags too, if a matrix fails."""

    def each_alone(*stacks: Host) -> tuple[Host, Host]:
        results, failed = np.full_like(stacks[-1], np.nan), np.zeros(len(stacks[0]), np.int32)
        for index, matrices in enumerate(zip(*stacks, strict=True)):
            try:
                results[index] = routine(*matrices)
            except LinAlgError:
                failed[index] = 1
        return results, failed

    try:
        return call(name, routine, *inputs)[0], None
    except LinAlgError:  # which does not say where
        results, failed = call(name, each_alone, *inputs)
        return results, failed


def call_on_finite(
    name: str, routine: Routine, a: Array, *, is_lower: bool = False
) -> tuple[Array, ...]:
    """For an iteration, which infinities can hang. A matrix that is not finite gives NaNs.

    With `is_lower`, the routine reads only the lower triangles.
    """

    def guarded(stack: Host) -> Any:
        is_odd = ~np.isfinite(stack)
        is_bad = (np.tril(is_odd) if is_lower else is_odd).any(axis=(1, 2))
        stack[is_bad] = 0
        results = routine(stack)
        for result in _as_tuple(results):
            result[is_bad] = np.nan
        return results

    return call(name, guarded, a)


def cholesky(a: Host) -> Host:
    """Some builds of LAPACK take a NaN for a positive number."""
    lower = np.linalg.cholesky(a)
    if np.isnan(lower.diagonal(axis1=-2, axis2=-1)).any():
        raise LinAlgError
    return lower
