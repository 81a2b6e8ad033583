"""What happens to the drivers when the process exits or forks, step by step."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import time

from clwrap._runtime.process import Drivers, speedups

_GRACE_SECONDS = 1.0


def _shut_down() -> None:
    if not Drivers.started:
        return
    # Imported only now, to keep `import clwrap` light.
    from clwrap._driver import destructors
    from clwrap._queue import event_bridge, native_calls, state

    is_idle = False
    try:
        if not Drivers.forked:
            event_bridge.cancel_unset_user_events()
            state.flush_all()
            is_idle = _await_pending_work()
    finally:
        _stop_releasing()
        if not is_idle or destructors.any_pending():
            _skip_driver_teardown()
        native_calls.let_driver_threads_leave()


def _after_fork_in_child() -> None:
    if not Drivers.started:
        return
    from clwrap._driver import api
    from clwrap._queue import state

    Drivers.forked = True
    _stop_releasing()
    api.withdraw_all_functions()
    state.close_all()


def _await_pending_work() -> bool:
    """Give commands, callbacks, builds and releases a moment. Returns whether all have ended."""
    from clwrap._queue import retirement, state
    from clwrap._queue.poller import poller
    from clwrap._runtime import threads
    from clwrap._runtime.callbacks import dispatcher

    checks = (state.any_busy, poller.busy, retirement.busy, dispatcher.busy, threads.any_long_call)
    deadline = time.monotonic() + _GRACE_SECONDS
    while any(is_busy() for is_busy in checks):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.001)
    return True


def _stop_releasing() -> None:
    Drivers.releasing = False
    if speedups is not None:
        speedups.stop()


def _skip_driver_teardown() -> None:
    """End the process once Python has shut down, with its status but without C destructors.

    Those would free a driver's compiler under its running threads, wait for a kernel, or call
    back into a Python that is gone.
    glibc's on_exit passes the exit status to its handlers, newest first.
    """
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        if hasattr(libc, "on_exit"):
            libc.on_exit(libc._exit, None)
            libc["__cxa_atexit"](libc.fflush, None, None)


atexit.register(_shut_down)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
