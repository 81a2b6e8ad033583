"""Importing this makes xarray index clwrap's arrays as it indexes NumPy's and CuPy's.

For an array with `__array_namespace__`, xarray takes an adapter that has no pointwise indexing,
and that sets two elements in `a[[0, 1], [2, 3]] = 0` where four are meant. It has no hook to choose
another. Other libraries' arrays keep that adapter's own methods.
"""

from __future__ import annotations

import sys
from typing import Any

from clwrap.array._core.array import Array

_indexing = sys.modules["xarray"].core.indexing  # an import would put xarray in every frozen app


def _reroute(name: str) -> None:
    original = getattr(_indexing.ArrayApiIndexingAdapter, name)

    def method(self: Any, *args: Any) -> Any:
        if not isinstance(self.array, Array):
            return original(self, *args)
        return getattr(_indexing.NdArrayLikeIndexingAdapter(self.array), name)(*args)

    setattr(_indexing.ArrayApiIndexingAdapter, name, method)


for _name in ("_oindex_set", "_vindex_get", "_vindex_set"):
    _reroute(_name)
