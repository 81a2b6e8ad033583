"""Views whose elements overlap."""

import typing as _typing

import numpy as _np

from clwrap.array._core.lacking import lacking as _lacking
from clwrap.array._functions.stride_tricks import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]

as_strided.__module__ = sliding_window_view.__module__ = __name__

if not _typing.TYPE_CHECKING:  # a type checker would take any name to exist

    def __getattr__(name: str) -> object:
        raise _lacking(__name__, name, _np.lib.stride_tricks)
