"""A queue's order, for the commands that the host holds."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Literal

from clwrap._queue.held import HeldCommand, HostOutcome
from clwrap._runtime.threads import Job

Scope = Literal["command", "marker", "barrier", "cleanup"]
"""How a command is ordered. A cleanup, such as an unmap, runs even behind a failure."""


class HostOrder:
    """Decides what each new command must follow. Call its methods under `held.lock`.

    A failure is *unseen* until the program has been told of it. Until then later commands inherit
    it, so that a read never returns what a skipped kernel should have written.
    """

    def __init__(self, in_order: bool) -> None:
        self._in_order = in_order
        self.held: set[HeldCommand] = set()
        """The commands that have neither reached the driver nor ended on the host."""
        self.unseen: dict[int, HostOutcome] = {}
        """One failed command for each unseen failure, by the `id` of its cause."""
        # What every new command follows: the newest held command or, out of order, barrier.
        self._fence: HeldCommand | None = None
        # The held commands that no marker or barrier follows yet. The next one follows just these.
        self._unfollowed: set[HeldCommand] = set()

    def add(
        self, command: HeldCommand, awaited: Sequence[HostOutcome], scope: Scope, has_waits: bool
    ) -> Job:
        """Put a command in its place. Run the result once the lock has been released."""
        waits_for_all = scope in ("marker", "barrier") and not has_waits
        ahead: list[HostOutcome] = [] if self._fence is None else [self._fence]
        if waits_for_all and not self._in_order:
            ahead, self._unfollowed = list(self._unfollowed), set()
        if waits_for_all or self._in_order:
            ahead += islice(self.unseen.values(), 1)  # one failure is enough to fail it
        self.held.add(command)
        self._unfollowed.add(command)
        if self._in_order or scope == "barrier":
            self._fence = command
        return command.follow(ahead, awaited)

    def remove(self, command: HeldCommand) -> None:
        """The command has reached the driver, or has ended on the host."""
        self.held.discard(command)
        self._unfollowed.discard(command)
        if command.cause is not None:
            self.unseen.setdefault(id(command.cause), command)
        # Out of order, a failed barrier stays the fence: only through it does the failure spread.
        if self._fence is command and (self._in_order or command.cause is None):
            self._fence = None

    def acknowledge(self, failed: HostOutcome) -> None:
        """The program has seen this failure, so later commands no longer inherit it."""
        self.unseen.pop(id(failed.cause), None)
        fence = self._fence
        if fence is not None and fence.settled and id(fence.cause) not in self.unseen:
            self._fence = None
