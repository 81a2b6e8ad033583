"""Importing this makes the arrays a chunk type, and `array.backend="clwrap"` a way to make them."""

from __future__ import annotations

import importlib
import uuid
from typing import Any

import dask.array as da
import numpy as np
from dask.array import backends, dispatch
from dask.tokenize import normalize_token

import clwrap.array as xp

_NUMPY = backends.array_creation_dispatch.dispatch("numpy")


def _filled(create: Any, *args: Any, **kwargs: Any) -> Any:
    """Dask makes each chunk like the meta: on its queue, or in a worker on the worker's."""
    if kwargs.get("meta") is None:
        meta = xp.empty(0, kwargs.get("dtype"))
        kwargs.update(meta=meta, dtype=meta.dtype)
    return create(*args, **kwargs)


def _upload(chunk: Any, like: xp.Array) -> xp.Array:
    return xp.asarray(chunk, device=like.device)


class Backend(backends.ArrayBackendEntrypoint):  # type: ignore[misc]
    # Their module is imported late, since importing it can be what imports this one.
    @property
    def RandomState(self) -> Any:
        return importlib.import_module("_clwrap_dask.random").RandomState

    @property
    def default_bit_generator(self) -> Any:
        return importlib.import_module("_clwrap_dask.random").BitGenerator

    @classmethod
    def to_backend_dispatch(cls) -> Any:
        return xp.asarray

    @staticmethod
    def to_backend(data: Any, **kwargs: Any) -> Any:
        if isinstance(data._meta, xp.Array):
            return data
        meta = xp.asarray(data._meta)
        return data.map_blocks(_upload, like=xp.empty(0, xp.bool), meta=meta, **kwargs)

    @staticmethod
    def empty(*args: Any, **kwargs: Any) -> Any:
        return _filled(_NUMPY.empty, *args, **kwargs)

    @staticmethod
    def zeros(*args: Any, **kwargs: Any) -> Any:
        return _filled(_NUMPY.zeros, *args, **kwargs)

    @staticmethod
    def ones(*args: Any, **kwargs: Any) -> Any:
        return _filled(_NUMPY.ones, *args, **kwargs)

    @staticmethod
    def full(*args: Any, **kwargs: Any) -> Any:
        return _filled(_NUMPY.full, *args, **kwargs)

    @staticmethod
    def arange(*args: Any, like: Any = None, dtype: Any = None, **kwargs: Any) -> Any:
        bounds = [*args, *(kwargs[name] for name in ("start", "stop", "step") if name in kwargs)]
        if dtype is None and any(isinstance(each, float) for each in bounds):
            dtype = xp.empty(0).dtype
        like = xp.empty(0, xp.bool) if like is None else like
        return _NUMPY.arange(*args, like=like, dtype=dtype, **kwargs)


def _token(x: xp.Array) -> object:
    """To hash the elements would download them, and they can change. So no two tokens match."""
    return uuid.uuid4().hex if x.size else ("clwrap", x.shape, x.dtype.str, id(x.device))


def _count(
    x: xp.Array, axis: Any = None, keepdims: bool = False, dtype: Any = None, **_: Any
) -> Any:
    """How many elements a reduction takes for each of its results."""
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis) % max(x.ndim, 1)
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i not in axes]
    count = np.prod([x.shape[i] for i in axes], dtype=np.int64)
    return xp.full(shape, count, dtype, device=x.device)


def _divide(x1: Any, x2: Any, dtype: Any = None) -> Any:
    """A variance asks for doubles midway, whatever its dtype. `float` is the device's widest."""
    quotient = xp.divide(x1, x2)
    if dtype is None:
        return quotient
    return quotient.astype(float if np.dtype(dtype) == np.float64 else dtype, copy=False)


da.register_chunk_type(xp.Array)
normalize_token.register(xp.Array, _token)
dispatch.numel_lookup.register(xp.Array, _count)
dispatch.divide_lookup.register(xp.Array, _divide)
dispatch.empty_lookup.register(xp.Array, xp.empty)
dispatch.percentile_lookup.register(xp.Array, backends.percentile)
dispatch.to_numpy_dispatch.register(xp.Array, xp.asnumpy)
# The entry point does this too, but only if clwrap is installed.
backends.array_creation_dispatch.register_backend("clwrap", Backend())
