"""Timing a function that enqueues commands."""

import operator
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.state import QueueState, refresh_queues, tracers
from clwrap._runtime.pickling import pickled_as_public

T = TypeVar("T")

_SHORTEST_BATCH_NS = 10_000_000  # beside this, the wait at a batch's end counts for little
_BUDGET_NS = 1_000_000_000
_FEWEST_BATCHES, _MOST_BATCHES = 3, 15


@pickled_as_public
class Timing(NamedTuple):
    """The nanoseconds that one call takes, from `benchmark`.

    `median`, `low` and `high` are from the middle, the fastest and the slowest batch of calls.
    """

    median: float
    """In the middle batch of calls."""
    low: float
    """In the fastest batch."""
    high: float
    """In the slowest batch."""


def benchmark(
    queue: CommandQueue, function: Callable[[], object], *, max_calls: int = 1000
) -> Timing:
    """Time `function()` and the commands that it puts on a queue, by the host's clock.

    After a warm-up, it is called in batches, each of which ends with `queue.finish()`. That takes
    about a quarter of a second, or at least five calls, unless `max_calls` ends it sooner. The
    queue needs no profiling.

    This waits, and returns the nanoseconds of one call as a `Timing`.

    Args:
        queue: The queue that the function uses.
        function: What to time. Nothing is restored between its calls.
        max_calls: The most times to call it, the warm-up included. At least 2.

    Raises:
        ValueError: The function puts its commands on another queue, and none on this one.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> x = cl.Buffer(context, 1000, np.int32)
        >>> timing = cl.benchmark(queue, lambda: x.fill(queue, 7), max_calls=20)
        >>> timing.low <= timing.median <= timing.high
        True
    """
    open_state(queue)
    if not callable(function):
        raise TypeError(
            f"benchmark takes a function, such as lambda: kernel(...), got {function!r}"
        )
    if operator.index(max_calls) < 2:
        raise ValueError(f"max_calls must allow a warm-up and a timed call, got {max_calls}")

    def batch(calls: int) -> int:
        start = time.perf_counter_ns()
        for _ in range(calls):
            function()
        queue.finish()
        return time.perf_counter_ns() - start

    warm_up(queue, function)
    # Finding the batches' length takes as many calls as two of them, at most.
    longest = (max_calls - 1) // (_MOST_BATCHES + 2)
    calls = 1
    while 2 * calls <= longest and batch(calls) < _SHORTEST_BATCH_NS:
        calls *= 2
    most_batches = min(_MOST_BATCHES, max_calls - 1)
    times = [batch(calls) for _ in range(min(_FEWEST_BATCHES, most_batches))]
    while len(times) + 2 <= most_batches and sum(times) < _BUDGET_NS:
        times += [batch(calls), batch(calls)]  # an odd count has a middle
    times.sort()
    return Timing(times[len(times) // 2] / calls, times[0] / calls, times[-1] / calls)


def warm_up(queue: CommandQueue, function: Callable[[], T]) -> T:
    """Make the first call, which compiles and allocates, and check where its commands go."""
    ptr, caller = queue._open().ptr, threading.get_ident()
    places: set[str] = set()

    def note(state: QueueState, *_: object) -> None:
        if (handle := state.handle) is not None and handle.ptr == ptr:
            places.add("here")
        elif threading.get_ident() == caller:  # other threads may have work of their own
            places.add("elsewhere")

    tracers.append(note)
    try:
        refresh_queues()
        result = function()
    finally:
        tracers.remove(note)
        refresh_queues()
    queue.finish()
    if places == {"elsewhere"}:
        raise ValueError(
            f"the function put its commands on another queue than {queue!r}, so they would not be "
            "timed. Pass the queue that it uses: for a clwrap.array array x, that is x.device"
        )
    return result
