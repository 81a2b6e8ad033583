"""Commands that wait on the host until what they depend on is settled.

Drivers disagree about what follows from a failed or unset user event: they hang, lose callbacks,
or report reads that never happened. So they never see one. A command that depends on something
that only the host can settle stays here, and then either goes to the driver or fails here.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from clwrap._cdef import constants as c
from clwrap._driver.handle import Handle
from clwrap._runtime.locks import RLock
from clwrap._runtime.threads import Job, Latch
from clwrap.errors import OpenCLError

lock = RLock()
"""Guards every outcome. No driver is called under it."""

Span = tuple[Handle, Handle]
"""The events of the first and the last driver command that make up one of ours."""


class HostOutcome:
    """An outcome that the host decides: success, failure, or a hand-over to the driver."""

    def __init__(self) -> None:
        self.settled = False
        self.announced = Latch()
        """Set after `settled`, once a failure has reached every command that follows it."""
        self.span: Span | None = None
        """After a hand-over, the driver's events tell the rest."""
        self.error: BaseException | None = None
        self.cause: BaseException | None = None
        """The first failure in the chain that led to `error`."""
        self._followers: list[tuple[HeldCommand, bool]] = []
        self._listeners: list[Job] = []
        self._on_failure: list[Job] = []

    def settle(self, span: Span | None = None, error: BaseException | None = None) -> bool:
        """Decide the outcome, and start what waited for it. Returns False if it is too late.

        If anything may follow the outcome, a caller on the main thread must be `uninterruptible`.
        """
        with lock:
            if self.settled:
                return False
            changes = _Changes()
            changes.settle(self, span, error)
        changes.carry_out()
        return True

    def listen(self, job: Job) -> None:
        """Run `job`, which must not block, once the outcome is settled."""
        with lock:
            if not self.announced.is_set:
                self._listeners.append(job)
                return
        job()

    def if_failed(self, job: Job) -> None:
        """Run `job` on a failure, before anyone can see that. It runs under the lock."""
        with lock:
            if not self.settled:
                self._on_failure.append(job)
            elif self.error is not None:
                job()

    def _on_settled(self) -> None:
        """Called under the lock."""

    def _announce(self) -> None:
        with lock:
            self.announced.set()
            listeners, self._listeners = self._listeners, []
        self._on_failure.clear()  # not under the lock: this may release driver objects
        for job in listeners:
            job()


Start = Callable[["HeldCommand", list[Handle]], Span | None]
"""Gives a command to the driver, after these events. If it returns None, it settles it later."""


class HeldCommand(HostOutcome):
    """A command that starts once all that it follows has succeeded, and fails if any of it fails.

    Args:
        start: Starts the command.
        after: The driver's events that it waits for.
        on_settled: Called with the command, under the lock, when it has started or failed.
        cleanup: Start it even if it must then be reported as failed, as an unmap must.
    """

    def __init__(
        self,
        start: Start,
        after: list[Handle],
        on_settled: Callable[[HeldCommand], None],
        cleanup: bool,
    ) -> None:
        super().__init__()
        self._work: tuple[Start, list[Handle]] | None = (start, after)
        self._report = on_settled
        self._cleanup = cleanup
        self._ahead = 0  # unsettled commands ahead of it in its queue
        self._awaited = 0  # unsettled outcomes in its wait list
        self.has_started = False
        """Its turn has come. A host task then stays unsettled while it waits and runs."""

    def follow(self, ahead: Sequence[HostOutcome], awaited: Sequence[HostOutcome]) -> Job:
        """Under the lock, say what comes first. Run the result once the lock is released."""
        self._ahead, self._awaited = len(ahead), len(awaited)
        for outcomes, is_ahead in ((ahead, True), (awaited, False)):
            for outcome in outcomes:
                if outcome.settled:
                    self._hear(outcome, is_ahead)
                else:
                    outcome._followers.append((self, is_ahead))
        changes = _Changes()
        if self._decide():
            changes.proceed(self)
        return changes.carry_out

    def _hear(self, outcome: HostOutcome, is_ahead: bool) -> None:
        """Take note that something it follows has been settled."""
        if self.has_started or self._work is None:
            return
        if is_ahead:
            self._ahead -= 1
        else:
            self._awaited -= 1
            if outcome.span is not None:
                self._work[1].append(outcome.span[1])
        if self.cause is None:
            self.cause = outcome.cause

    def _decide(self) -> bool:
        """Returns True once: when the command can start, or must fail."""
        # One that must fail still waits for its turn, or later ones would overtake earlier ones.
        if self.has_started or self._ahead or (self._awaited and self.cause is None):
            return False
        self.has_started = True
        return True

    def _on_settled(self) -> None:
        self._report(self)


class _Changes:
    """What follows from settling an outcome: worked out under the lock, carried out after it.

    There is no recursion, so chains of any length work.
    """

    def __init__(self) -> None:
        self._settled: deque[HostOutcome] = deque()
        self._ready: deque[HeldCommand] = deque()
        # Cleanups behind a failure. They still start, and only then does the failure spread on.
        self._failed_cleanups: deque[HeldCommand] = deque()

    def settle(self, outcome: HostOutcome, span: Span | None, error: BaseException | None) -> None:
        # A failure spreads to the end before anyone is told, so no one sees only part of it.
        spreading = deque([(outcome, span, error)])
        while spreading:
            outcome, span, error = spreading.popleft()
            outcome.span, outcome.error = span, error
            if outcome.cause is None:
                outcome.cause = error
            if error is not None:
                for job in outcome._on_failure:
                    job()
            outcome.settled = True
            outcome._on_settled()
            self._settled.append(outcome)
            followers, outcome._followers = outcome._followers, []
            for command, is_ahead in followers:
                command._hear(outcome, is_ahead)
                if not command._decide():
                    continue
                if command.cause is None:
                    self._ready.append(command)
                elif command._cleanup:
                    self._failed_cleanups.append(command)
                else:
                    spreading.append((command, None, _inherited(command.cause)))

    def proceed(self, command: HeldCommand) -> None:
        if command.cause is None or command._cleanup:
            self._ready.append(command)
        else:
            self.settle(command, None, _inherited(command.cause))

    def carry_out(self) -> None:
        interruption = None
        while self._failed_cleanups or self._settled or self._ready:
            try:
                if self._failed_cleanups:
                    self._start(self._failed_cleanups.popleft())
                elif self._settled:
                    self._announce(self._settled.popleft())
                else:
                    self._start(self._ready.popleft())
            except BaseException as error:  # the other commands must not be lost
                interruption = error
        if interruption is not None:
            raise interruption

    def _announce(self, outcome: HostOutcome) -> None:
        if isinstance(outcome, HeldCommand):
            outcome._work = None  # not under the lock: this may release driver objects
        outcome._announce()

    def _start(self, command: HeldCommand) -> None:
        assert command._work is not None
        start, after = command._work
        try:
            span = start(command, after)
        except BaseException as error:
            with lock:
                self.settle(command, None, error)
            if not isinstance(error, Exception):
                raise
            return
        with lock:
            if command.cause is not None and span is not None:
                self.settle(command, None, _inherited(command.cause))
            elif span is not None:
                self.settle(command, span, None)


def _inherited(cause: BaseException) -> OpenCLError:
    error = OpenCLError(
        c.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "clWaitForEvents",
        f"the command did not run, because of an earlier {type(cause).__name__}: "
        f"{getattr(cause, '_message', cause)}",
    )
    error.__cause__ = cause
    return error
