"""The `clwrap` logger, without the cost of importing `logging` in programs that never use it."""

from __future__ import annotations

import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logging import Logger

_DEBUG = 10


@cache
def logger() -> Logger:
    import logging

    return logging.getLogger("clwrap")


def debug(message: str, *arguments: object) -> None:
    # Nobody can have asked for debug records without importing logging.
    if "logging" in sys.modules:
        logger().debug(message, *arguments)


def debugging() -> bool:
    return "logging" in sys.modules and logger().isEnabledFor(_DEBUG)
