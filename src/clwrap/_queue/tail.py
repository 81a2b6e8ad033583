"""What the host knows of the newest command that a driver's queue has."""

from __future__ import annotations

from clwrap._driver.handle import Handle


class Tail:
    """Lets a wait skip an idle queue, or wait for the last event without enqueueing a marker.

    It takes no lock, so it is only a hint when threads share the queue. A wrong hint makes a later
    call block for longer, and never changes a result. Only these methods write the fields;
    `extend_tail` in the C module is the twin of `extend`.
    """

    __slots__ = ("busy", "event")

    def __init__(self) -> None:
        self.busy = False
        """Commands may be pending."""
        self.event: Handle | None = None
        """An event that ends after all of them, if there is one."""

    def extend(self, event: Handle | None = None) -> None:
        """A command has been enqueued. Give its event only if that ends after all earlier ones."""
        self.busy, self.event = True, event

    def reach(self, event: Handle | None) -> None:
        """This event has ended. If no command has come after it, the queue is idle."""
        if self.event is event:
            self.busy, self.event = False, None
