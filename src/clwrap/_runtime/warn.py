"""Warnings that point at the user's own line."""

import sys
import warnings
from types import FrameType

from clwrap.errors import UsageWarning

_NOT_THE_USER = ("clwrap.", "contextlib")  # contextlib runs our context managers


def warn_caller(message: str, category: type[Warning] = UsageWarning) -> None:
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_NOT_THE_USER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
