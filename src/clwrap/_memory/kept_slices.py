"""Keeps a driver's own threads from freeing sub-buffers, where that races with an enqueue."""

from __future__ import annotations

from collections import deque
from contextlib import suppress

from clwrap._cdef import constants as c
from clwrap._driver.api import Api, query
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import number

_MOST_KEPT = 256  # a command on the parent takes time as the square of their number


class KeptSlices:
    """A spare reference to each sub-buffer of one buffer, so that no command holds the last.

    Those that nothing else holds are freed when the next is made, by the thread that makes it.
    """

    def __init__(self, api: Api) -> None:
        self._api = api
        self._spares: deque[Handle] = deque(maxlen=_MOST_KEPT)

    def add(self, sub_buffer: Handle) -> None:
        self._free_unused()
        self._api.clRetainMemObject(sub_buffer)
        # No owner: that may lead back to a PyOpenCL object that holds this list.
        self._spares.append(own(self._api, "MemObject", sub_buffer.ptr))

    def _free_unused(self) -> None:
        """Stop at the first that is in use. It goes to the back, since its view may live long."""
        with suppress(IndexError):  # none is left
            spare = self._spares.popleft()
            while self._references(spare) == 1:
                spare = self._spares.popleft()
            self._spares.append(spare)

    def _references(self, spare: Handle) -> int:
        return number(query(self._api.clGetMemObjectInfo, spare, c.CL_MEM_REFERENCE_COUNT))
