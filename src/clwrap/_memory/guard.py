"""Rules about when, and on which queues, some memory may be used."""

from __future__ import annotations

from clwrap._queue.state import QueueState


class Guard:
    """A rule of one allocation. Every view, image and array over it has the same guard."""

    @property
    def is_lifted(self) -> bool:
        """Whether the rule has ended for good, so that commands need not ask any more."""
        return False

    def admit(self, state: QueueState, subject: object) -> None:
        """Raise, naming `subject`, unless a command on this queue may use the memory now."""
        raise NotImplementedError

    def lend(self) -> None:
        """Another library is about to get the handle, and will not ask."""
