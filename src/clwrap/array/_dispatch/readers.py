"""Finding the pending arrays that read some memory, before a write changes it.

Most pending arrays are gone before any write comes. So a new one only joins a queue, and the next
write files those that are left under the storage that they read.
"""

from __future__ import annotations

import weakref
from collections import deque

from clwrap._driver.resource import WeakKey, living
from clwrap._runtime.locks import unless_finalizing
from clwrap.array._core import pool
from clwrap.array._core.array import Array
from clwrap.array._core.storage import Notes
from clwrap.array._dispatch.overlap import overlap
from clwrap.array._dispatch.pending import Pending, abandon, compute, computing, sources
from clwrap.errors import Error

_MOST_UNFILED = 1024
_MOST_SPARED = 8  # to look at more readers before each write would take quadratic time

_unfiled: deque[weakref.ref[Array]] = deque()
_elements: dict[WeakKey, None] = {}
"""The elements that have been filed since a pool last grew. Each keeps its source's memory."""


def register(array: Array) -> weakref.ref[Array]:
    """Have a pending array computed before anything that it reads is written."""
    _unfiled.append(reference := weakref.ref(array))
    if len(_unfiled) > _MOST_UNFILED:
        _file()
    return reference


def announce_write(target: Array, *, anywhere: bool = False) -> None:
    """Compute what is pending on an array's present elements, and forget what is known of them.

    With `anywhere`, the write may reach the rest of its storage too.
    """
    storage = target._values[0]
    if not storage.is_watched:
        return
    if _unfiled:
        _file()
    if (notes := storage.notes) is not None:
        notes.facts = {}
        if notes.readers:
            _settle(notes, None if anywhere else target)


def _file() -> None:
    with unless_finalizing(computing):
        while _unfiled:
            array = _unfiled[0]()
            if type(array) is Pending:
                for source in sources(array):
                    readers = source._values[0].open_notes().readers
                    readers[WeakKey(array, readers.pop)] = None
                if array._layout.is_scalar:
                    _elements[WeakKey(array, _elements.pop)] = None
            _unfiled.popleft()  # only now, so that another thread's write waits for the lock


def _settle(notes: Notes, target: Array | None) -> None:
    with unless_finalizing(computing):
        due = {}
        may_spare = target is not None and len(notes.readers) <= _MOST_SPARED
        for key in notes.readers.copy():
            reader = key()
            if type(reader) is Pending and may_spare and not _reads(reader, target):
                continue
            due[key] = reader
        _compute_or_abandon(list(due.values()))
        for key in due:
            notes.readers.pop(key, None)


def _reads(reader: Array, target: Array | None) -> bool:
    return target is None or any(overlap(source, target) for source in sources(reader))


def _compute_or_abandon(readers: list[Array | None]) -> None:
    """One that cannot be computed, for lack of memory say, must not make its input unwritable."""
    try:
        compute(readers)
    except Error:
        for reader in readers:
            try:
                compute([reader])
            except Error as error:
                assert reader is not None
                abandon(reader, error)


def _unpin() -> None:
    """Copy the elements that hold on to far more memory than their own copies would take."""
    if _unfiled:
        _file()
    if not _elements:
        return
    with unless_finalizing(computing):
        storages = {id(x._values[0]): x._values[0] for e in living(_elements) for x in sources(e)}
        _elements.clear()
        for storage in storages.values():
            elements = [x for x in living(storage.open_notes().readers) if x._layout.is_scalar]
            if len(elements) * pool.LARGE_BYTES <= storage.used and not storage.closed:
                _compute_or_abandon(elements)


pool.before_growing.append(_unpin)
