"""Copies and pickles. A pickle has plain values alone, and names only `clwrap.array.Array`."""

from __future__ import annotations

import pickle
from typing import Any, SupportsIndex

import numpy as np

from clwrap.array._core.array import Array
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.uploads import from_host

_VERSION = 1


class Pickling:
    __slots__ = ()

    def __copy__(self: Array) -> Array:
        return self.copy()

    def __deepcopy__(self: Array, memo: object) -> Array:
        return self.copy()

    def __reduce_ex__(self: Array, protocol: SupportsIndex) -> tuple[Any, ...]:
        elements = read(self).reshape(-1).view(np.uint8).data
        state = {
            "version": _VERSION,
            "dtype": self.dtype.str,
            "shape": self.shape,
            "is_scalar": self._layout.is_scalar,
            # From this protocol on, the bytes can travel beside the pickle, without a copy.
            "data": pickle.PickleBuffer(elements) if int(protocol) >= 5 else bytes(elements),
        }
        return Array, (0,), state

    def __setstate__(self: Array, state: dict[str, Any]) -> None:
        if state["version"] != _VERSION:
            raise pickle.UnpicklingError(
                f"the array is pickled in format {state['version']}, and this clwrap reads only "
                f"format {_VERSION}. Upgrade it"
            )
        data = np.frombuffer(state["data"], state["dtype"]).reshape(state["shape"])
        x = from_host(data, None, None)
        self._block, self._values = x._block, x._values
        self._layout = (
            x._layout.stream.result_layout(x.dtype, ()) if state["is_scalar"] else x._layout
        )
