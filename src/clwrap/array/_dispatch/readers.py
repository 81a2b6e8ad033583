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
from clwrap.array._core.storage import Notes, Storage
from clwrap.array._dispatch.pending import Pending, abandon, compute, computing, sources
from clwrap.errors import Error

_MOST_UNFILED = 1024

unfiled: deque[weakref.ref[Array]] = deque()
_elements: dict[WeakKey, None] = {}
"""The elements that have been filed since a pool last grew. Each keeps its source's memory."""


def register(array: Array) -> None:
    """Have a pending array computed before anything that it reads is written."""
    unfiled.append(weakref.ref(array))
    if len(unfiled) > _MOST_UNFILED:
        _file()


def settle_readers(storage: Storage) -> None:
    """Compute the pending arrays that read some storage. One that cannot be is given up."""
    if unfiled:
        _file()
    if storage.notes is not None and storage.notes.readers:
        _settle(storage.notes)


def _file() -> None:
    with unless_finalizing(computing):
        while unfiled:
            array = unfiled[0]()
            if type(array) is Pending:
                for source in sources(array):
                    storage = source._values[0]
                    readers = storage.open_notes().readers
                    readers[WeakKey(array, readers.pop)] = None
                if array._layout.access == "element":
                    _elements[WeakKey(array, _elements.pop)] = None
            unfiled.popleft()  # only now, so that another thread's write waits for the lock


def _settle(notes: Notes) -> None:
    with unless_finalizing(computing):
        readers = living(notes.readers)
        try:
            compute(readers)
        except Error:
            for reader in readers:
                try:
                    compute([reader])
                except Error as error:
                    abandon(reader, error)
        notes.readers.clear()


def _unpin() -> None:
    """Copy the elements that hold on to far more memory than their own copies would take."""
    if unfiled:
        _file()
    if not _elements:
        return
    with unless_finalizing(computing):
        storages = {id(x._values[0]): x._values[0] for e in living(_elements) for x in sources(e)}
        _elements.clear()
        for storage in storages.values():
            readers = living(storage.open_notes().readers)
            elements = [each for each in readers if each._layout.access == "element"]
            if len(elements) * pool.LARGE_BYTES <= storage.used:
                compute(elements)


pool.before_growing.append(_unpin)
