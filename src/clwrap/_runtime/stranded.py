"""Finalizing the program's globals at exit, although a thread of ours still refers to them.

Python leaves that to the garbage collector, and never collects what a frozen thread can reach.
A callback that is still running would so keep the program's open files from being flushed.
"""

from __future__ import annotations

import gc
import sys
import weakref
from collections.abc import Iterable
from functools import partial
from types import FrameType, FunctionType, ModuleType
from typing import Any

from clwrap._runtime.process import immortal

_CODE = (ModuleType, type, FunctionType)


def free_globals(threads: Iterable[int]) -> None:
    main = sys.modules.get("__main__")
    if main is not None:  # Python drops the module once it has frozen the other threads
        immortal(weakref.ref(main, partial(_empty, vars(main))))
    frames = sys._current_frames()
    for thread in threads:
        frame: FrameType | None = frames.get(thread)
        while frame is not None:
            name = frame.f_globals.get("__name__", "")
            if name != "__main__" and name.partition(".")[0] != "clwrap":
                immortal(sys.modules.get(name))  # Python empties each module that is left over
            frame = frame.f_back


def _empty(names: dict[str, Any], reference: object) -> None:
    """Drop the newest values first, and then the code that their `__del__` methods may call."""
    for name in reversed(list(names)):
        if not name.startswith("__") and not isinstance(names.get(name), _CODE):
            names.pop(name, None)
    gc.collect()
    names.clear()
