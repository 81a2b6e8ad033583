"""The part of `numpy.lib` that the arrays have, which is `stride_tricks`."""

import typing as _typing

import numpy as _np

from clwrap.array._core.lacking import lacking as _lacking
from clwrap.array.lib import stride_tricks

__all__ = ["stride_tricks"]

if not _typing.TYPE_CHECKING:  # a type checker would take any name to exist

    def __getattr__(name: str) -> object:
        raise _lacking(__name__, name, _np.lib)
