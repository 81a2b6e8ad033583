"""What Dask loads to work with clwrap's arrays. It uses only their public interface.

This is a package of its own because Dask finds a generator's library by the first part of its
class's module name. Every `import dask` runs this file, so it imports nothing until it is asked.
"""

import importlib
from typing import Any


def register_sizeof(sizeof: Any) -> None:
    """Have the scheduler count an array's bytes on the device."""

    def register() -> None:
        sizeof.register(importlib.import_module("clwrap.array").Array, _held_bytes)

    sizeof.register_lazy("clwrap", register)


def _held_bytes(x: Any) -> int:
    """A broadcast holds each element once."""
    nbytes: int = x.nbytes
    for length, stride in zip(x.shape, x.strides, strict=True):
        if length and not stride:
            nbytes //= length
    return nbytes


def __getattr__(name: str) -> Any:
    """Dask looks here for these two, to make the small host arrays that steer a graph."""
    if name in ("arange", "array"):
        return getattr(importlib.import_module("numpy"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
