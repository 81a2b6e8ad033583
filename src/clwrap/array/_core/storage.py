"""The memory under arrays, and what is known of its contents."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from clwrap._cdef import constants as c
from clwrap._driver.resource import WeakKey
from clwrap._memory.buffer import Buffer
from clwrap._memory.kernel_argument import Argument
from clwrap._memory.layout import ByteLayout
from clwrap._memory.values import DType
from clwrap._queue.event import Event
from clwrap._queue.queue import CommandQueue
from clwrap._queue.state import QueueState
from clwrap.errors import OpenCLError


class Notes:
    """What a write to some storage must attend to. Most storage has none, and is just written."""

    __slots__ = ("facts", "is_shared", "readers", "skipped")

    def __init__(self) -> None:
        self.is_shared = False
        """The user has the memory as a `Buffer`, and so may change it unseen."""
        self.readers: dict[WeakKey, None] = {}
        """The pending arrays whose values come from the present contents."""
        self.facts: dict[object, Any] = {}
        """What has been found out about the contents. A dtype gives the bounds of all elements."""
        self.skipped: Event | None = None
        """A write that failed, so that the contents are not the array's."""

    def check_written(self) -> None:
        if self.skipped is not None:
            cause = self.skipped.error  # the queue now counts this failure as seen
            raise OpenCLError(
                c.CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "clWaitForEvents",
                "the array has no values, since an operation that writes it failed or was "
                f"skipped. Compute it again. The cause: {getattr(cause, '_message', cause)}",
            ) from cause


class Storage(Buffer):
    """Bytes that an array shares with its views. Generated kernels take them with an offset."""

    __slots__ = ("is_watched", "notes", "used")

    notes: Notes | None
    is_watched: bool
    """There may be notes, or pending arrays that read it. The pool clears both for a new array."""
    used: int
    """How many of the bytes that array has."""

    @classmethod
    def over(cls, buffer: Buffer) -> Storage:
        """All the memory that a user's buffer is part of."""
        storage, owner = cls.__new__(cls), buffer._owner()
        layout, byte = ByteLayout.dense((owner.nbytes,), 1), np.dtype(np.uint8)
        storage._start_linear(owner._context, owner._open(), layout, byte, owner)  # type: ignore[arg-type]
        storage.notes, storage.used = Notes(), owner.nbytes
        storage.notes.is_shared = storage.is_watched = True
        return storage

    @property
    def is_shared(self) -> bool:
        return self.notes is not None and self.notes.is_shared

    def open_notes(self) -> Notes:
        if self.notes is None:
            self.notes = Notes()
        self.is_watched = True
        return self.notes

    def open_facts(self) -> dict[object, Any]:
        """Of shared memory, nothing can be known for longer than a call."""
        return {} if self.is_shared else self.open_notes().facts

    def check_written(self) -> None:
        if self.notes is not None:
            self.notes.check_written()

    def _with_layout(self, layout: ByteLayout, dtype: DType) -> Any:
        """A view is a plain buffer."""
        view = Buffer.__new__(Buffer)
        view._start_linear(self._context, self._open(), layout, dtype, self._owner())
        return view

    def _written_by(self, event: Event) -> None:
        if event._host_outcome is not None and not self.is_shared:
            event._host_outcome.if_failed(partial(self._note_skipped, self.open_notes(), event))

    def _note_skipped(self, notes: Notes, event: Event) -> None:
        notes.skipped = event
        # The next launch then comes to `_as_argument`. By now the notes may be an earlier array's.
        self._argument = self._recipe = None

    def _as_argument(self, written: bool) -> Argument:
        self.check_written()
        return super()._as_argument(written)

    def _state_for(self, queue: CommandQueue, written: bool, to_map: bool = False) -> QueueState:
        self.check_written()
        return super()._state_for(queue, written, to_map)
