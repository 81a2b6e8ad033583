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


class Warner:
    """Warns about one subject, such as a kernel's parameter, at most once."""

    def __init__(self, subject: str) -> None:
        self._subject, self._has_warned = subject, False

    def silence(self) -> None:
        self._has_warned = True

    def __call__(self, message: str) -> None:
        if not self._has_warned:
            warn_caller(f"{self._subject}: {message}")
            self._has_warned = True  # not before: a filter that raises must go on doing so
