"""The steps that bring all queues to rest at exit or after a fork. `_lifecycle` has their order."""

from __future__ import annotations

from contextlib import suppress

from clwrap._queue import held
from clwrap._queue.event_bridge import cancellation
from clwrap._queue.state import QueueState, forget_queues, live_queues
from clwrap._queue.wait import mark
from clwrap.errors import Error


def flush_all() -> None:
    for state in live_queues.copy():
        _flush_with_marker(state)


def _flush_with_marker(state: QueueState) -> None:
    """Give the queue's tail an event, which then tells whether all its commands have ended."""
    if not state.api.synchronous:
        state.shared = False
        with suppress(Error):
            state.tail.extend(mark(state.api, state.open()))
            state.flush()


def any_busy() -> bool:
    return any(state.order.held or not _has_ended(state) for state in live_queues.copy())


def _has_ended(state: QueueState) -> bool:
    if state.tail.busy and state.tail.event is None:  # a command has come since the last marker
        _flush_with_marker(state)
    return state.api.synchronous or state.is_idle()


def abandon_all() -> bool:
    """Make the queues usable without other threads, which Python is about to freeze.

    Returns whether host memory had to be kept for a command that is still running.
    """
    keeps_memory = False
    for state in live_queues.copy():
        for command in state.held():
            if command.has_started:  # a host task, which a wait in a `__del__` would hang on
                command.settle(error=cancellation("the program ended before the command did"))
        state.transfers.clear()
        state.refresh()
        if state.retirement and not _has_ended(state):
            state.retirement.abandon()
            keeps_memory = True
    forget_queues()
    held.lock.acquire()  # for good, so that no thread is frozen while it has the lock
    return keeps_memory


def close_all() -> None:
    for state in live_queues:
        state.fast_path, state.closed = None, True


def log_faults() -> None:
    for state in live_queues.copy():
        state.log_fault()
