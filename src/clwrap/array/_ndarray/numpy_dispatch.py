"""NumPy's two protocols: `np.sin(x)` and `np.sum(x)` call their namesakes here."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

import numpy as np

from clwrap._memory.base import SHAPE_QUERIES
from clwrap.array._core.array import Array
from clwrap.array._core.devices import default_device
from clwrap.array._dispatch.arguments import device_of, is_wrapper

# Where another library's functions have their namesakes, under `clwrap.array`.
_UFUNC_MODULES = {"numpy": (), "scipy.special": ("special",)}


def _path_of(function: Any) -> tuple[str, ...] | None:
    name = function.__name__
    if not isinstance(function, np.ufunc):
        package, *modules = function.__module__.split(".")
        return (*modules, name) if package == "numpy" else None
    homes = [x for x in _UFUNC_MODULES if getattr(sys.modules.get(x), name, None) is function]
    return (*_UFUNC_MODULES[homes[0]], name) if homes else None


@lru_cache(maxsize=1024)
def _namesake(function: Any) -> Any:
    """The registry is the namespace itself, so a new function is in it at once."""
    path = _path_of(function)
    found: Any = path and sys.modules["clwrap.array"]
    for name in path or ():
        found = getattr(found, name, None)
    if not callable(found):
        raise TypeError(
            f"clwrap has no {'.'.join(path or [function.__name__])} for arrays in device memory. "
            "x.read() copies one to NumPy"
        )
    return found


class NumPyDispatch:
    __slots__ = ()

    __array_priority__ = 1.0  # Dask picks a library by it: above NumPy's, below any wrapper's

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
        if any(map(is_wrapper, inputs)):
            return NotImplemented
        function = _namesake(ufunc)
        if not hasattr(function, method):
            raise TypeError(f"clwrap has no {ufunc.__name__}.{method}: x.read() copies to NumPy")
        return getattr(function, method)(*inputs, **kwargs)

    def __array_function__(
        self: Array, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        if not all(issubclass(each, Array | np.ndarray) for each in types):
            return NotImplemented
        if function in SHAPE_QUERIES:
            return function.__wrapped__(*args, **kwargs)  # type: ignore[attr-defined]
        if device_of(args) is not None:
            return _namesake(function)(*args, **kwargs)
        with default_device(self.device):  # the array was `like=`
            return _namesake(function)(*args, **kwargs)
