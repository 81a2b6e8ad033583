"""Locks that neither a signal handler's exception nor the exit can leave held."""

import _thread
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info < (3, 14):
    from threading import RLock
else:

    class RLock(_thread.RLock):
        """Python 3.14 runs handlers between an `__enter__` and its block, if that is C code."""

        def __enter__(self) -> None:
            depth = self._recursion_count()
            try:
                self.acquire()
            except BaseException:
                if self._recursion_count() > depth:
                    self.release()
                raise


def unless_finalizing(lock: RLock) -> AbstractContextManager[object]:
    """The lock, or none once Python has frozen its daemon threads, one of which may hold it."""
    return nullcontext() if sys.is_finalizing() else lock


__all__ = ["RLock", "unless_finalizing"]
