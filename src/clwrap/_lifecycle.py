"""What happens to the drivers when the process exits or forks, step by step.

The steps import their modules only when they run, to keep `import clwrap` light.
"""

from __future__ import annotations

import atexit
import os
import time

from clwrap._runtime.process import Drivers, skip_driver_teardown, speedups


class _Exit:
    """Python calls exit handlers newest first, and drops them all after the last has returned.

    So `begin` runs in clwrap's own turn, and `__del__` after the handlers that are older than
    clwrap. Those can still use it in full.
    """

    _has_begun = False
    _grace_seconds = 1.0  # for both steps together

    def begin(self) -> None:
        self._has_begun = True
        if Drivers.started and not Drivers.forked:
            from clwrap._queue import shutdown

            self._let_work_end()
            shutdown.log_faults()

    def __del__(self) -> None:
        if self._has_begun and Drivers.started:
            is_idle = False
            try:
                is_idle = not Drivers.forked and self._let_work_end()
            finally:
                _shut_down(is_idle)

    def _let_work_end(self) -> bool:
        """Give commands, callbacks, builds and releases a moment. Returns whether all ended."""
        from clwrap._queue import event_bridge, shutdown
        from clwrap._queue.poller import poller
        from clwrap._runtime import callbacks, housekeeping, threads

        event_bridge.cancel_unset_user_events()
        shutdown.flush_all()
        # In the order in which work is handed on, so that none is missed between two of them.
        checks = [shutdown.any_busy, poller.busy, callbacks.host_tasks.busy, housekeeping.busy]
        checks += [callbacks.dispatcher.busy, threads.any_long_call]
        deadline = time.monotonic() + self._grace_seconds
        try:
            while any(is_busy() for is_busy in checks):
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.001)
            return True
        finally:
            self._grace_seconds = deadline - time.monotonic()


def _shut_down(is_idle: bool) -> None:
    """Stop, and let go of all that is the program's, so that Python can finalize it as usual."""
    from clwrap._driver import destructors
    from clwrap._queue import native_calls, shutdown
    from clwrap._queue.poller import poller
    from clwrap._runtime import housekeeping, stranded
    from clwrap._runtime.callbacks import dispatcher, host_tasks

    _stop_running()
    if not is_idle or destructors.any_pending():
        skip_driver_teardown()
    if Drivers.forked:
        return
    native_calls.let_driver_threads_leave()
    poller.abandon()
    dispatcher.abandon()
    host_tasks.abandon()
    destructors.abandon_callbacks()
    keeps_memory = shutdown.abandon_all()
    housekeeping.abandon()
    # The poller is still busy only if a driver has blocked its query.
    if keeps_memory or poller.busy() or dispatcher.threads or host_tasks.threads:
        stranded.free_globals(dispatcher.threads | host_tasks.threads)


def _after_fork_in_child() -> None:
    if Drivers.started:
        from clwrap._driver import api
        from clwrap._queue import shutdown

        Drivers.forked = True
        _stop_running()
        api.withdraw_all_functions()
        shutdown.close_all()


def _stop_running() -> None:
    Drivers.running = False
    if speedups is not None:
        speedups.stop()


atexit.register(_Exit().begin)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
