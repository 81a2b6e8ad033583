"""A lock that no signal handler's exception can leave held."""

import _thread
import sys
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


__all__ = ["RLock"]
