"""How a queue's waits come to raise the bad indices that its kernels have met."""

from __future__ import annotations

import time
from typing import Any, Protocol

from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._queue.order import HostOrder
from clwrap._queue.tail import Tail
from clwrap._queue.wait import SpinPolicy, wait_for_event
from clwrap._runtime import log
from clwrap.errors import Error

_PATIENCE = 2.0  # seconds


class Report(Protocol):
    """Where a queue's kernels note a bad index. `_kernel/faults.py` has the one kind."""

    argument: Any

    def read(self) -> Error | None: ...


class FaultWatch:
    """A part of `QueueState`."""

    api: Api
    spin: SpinPolicy
    tail: Tail
    order: HostOrder

    def __init__(self) -> None:
        self.suspects: set[object] = set()
        """The kernels with checked arrays whose launches no wait has cleared yet, and the states of
        other queues with such launches that commands here have waited for."""
        self.fault_report: Report | None = None

    def refresh(self) -> None:
        raise NotImplementedError

    def raise_fault(self) -> None:
        """After a wait, and if there are suspects: raise the first bad index that they have met."""
        suspects = self.suspects.copy()
        have_ended = not (self.tail.busy or self.order.held)
        for state in [*(each for each in suspects if isinstance(each, FaultWatch)), self]:
            state._raise_own_fault()
        if have_ended:
            self.suspects -= suspects
            if self.tail.busy or self.order.held:  # another thread has launched meanwhile
                self.suspects |= suspects

    def _raise_own_fault(self) -> None:
        report = self.fault_report
        fault = None if report is None else report.read()
        if fault is not None:
            # Later launches get a new one. A kernel that still runs would fill this one again.
            self.fault_report = None
            self.refresh()
            raise fault

    def inherit_suspects(self, other: FaultWatch) -> None:
        """A command here follows one on another queue, whose bad index would spoil its data."""
        self.suspects.update(each for each in other.suspects.copy() if isinstance(each, FaultWatch))
        self.suspects.add(other)

    def wait_until(self, event: Handle, deadline: float | None) -> int | None:
        """As `wait_for_event`. A long wait raises a bad index, which may make a loop endless."""
        while self.suspects and (deadline is None or deadline > time.monotonic() + _PATIENCE):
            code = wait_for_event(self.api, event, self.spin, time.monotonic() + _PATIENCE)
            if code is not None:
                return code
            self.raise_fault()
        return wait_for_event(self.api, event, self.spin, deadline)

    def log_fault(self) -> None:
        """The queue is ending where no exception can be raised."""
        try:
            if self.suspects:
                self.raise_fault()
        except Error as fault:
            log.logger().warning("nothing waited for a command that failed: %s", fault)
