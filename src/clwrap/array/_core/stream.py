"""What arrays keep for each queue."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

import numpy as np

from clwrap._queue.event import Event
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap.array._core import dtypes
from clwrap.array._core.dtypes import DType, Element
from clwrap.array._core.layout import Access, Layout, OperandLayout, Shape, dense_strides
from clwrap.array._core.limits import Limits
from clwrap.array._core.pool import MemoryPool

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

T = TypeVar("T")

_CACHE_ENTRIES = 8192

_creating = RLock()


class Cache(Protocol):
    """Gives `make(stream, *key)`, which it calls only if that was not used recently."""

    def __call__(self, make: Callable[..., T], /, *key: Any) -> T: ...


class _Layouts(Protocol):
    def __call__(
        self, dtype: Element, shape: Shape, strides: Shape | None = ..., access: Access = ..., /
    ) -> Layout: ...


class Stream:
    """An in-order queue, as arrays use it.

    Its caches are apart, so that a run of new layouts, say, costs no call its plan.
    """

    def __init__(self, queue: CommandQueue) -> None:
        self.queue, self.state = queue, queue._state
        self.pool = MemoryPool(queue)
        self.limits = Limits.of(queue.device)
        self.has_doubles = "cl_khr_fp64" in queue.device.extensions
        self.uploads: deque[tuple[Event, int]] = deque()
        """The last event and the bytes of each batch of uploads that may still be on the host."""
        self.layout: _Layouts = lru_cache(_CACHE_ENTRIES)(self._new_layout)
        """By default a contiguous one. No array of a `Record` ever reaches the user."""
        self.calls = self._new_cache()
        """All that a function works out from its arguments' layouts and types."""
        self.plans = self._new_cache()
        """Plans, with their kernels built."""

    def _new_cache(self) -> Cache:
        return cast(Cache, lru_cache(_CACHE_ENTRIES)(lambda make, *key: make(self, *key)))

    def _new_layout(
        self,
        dtype: Element,
        shape: Shape,
        strides: Shape | None = None,
        access: Access | None = None,
    ) -> Layout:
        if strides is None or access is None:  # so that every spelling gives the one object
            strides = dense_strides(shape) if strides is None else strides
            return self.layout(dtype, shape, strides, access or "array")
        return Layout(self, dtype, shape, strides, access)

    def result_layout(self, dtype: Element, shape: Shape) -> Layout:
        """For the result of an operation. Without axes, that is a scalar."""
        return self.layout(dtype, shape, None, "array" if shape else "scalar")

    def dtype(self, given: DTypeLike | None, default: DType = dtypes.FLOAT64) -> DType:
        """Check a dtype that the user has asked for. Python's types mean the device's own."""
        if given is None or given is float or given is complex:
            return self.narrowed(default if given is None else dtypes.as_dtype(given))
        dtype = dtypes.as_dtype(given)
        if dtype is not given and not np.dtype(given).isnative:
            raise TypeError(
                f"arrays have only the host's byte order, got {np.dtype(given).str}. Uploads "
                "convert to it, and NumPy can convert what x.read() gives"
            )
        if not self.has_doubles and dtype in dtypes.NARROWED:
            self.queue.device._require(False, f"{dtype}. Pass dtype=xp.{dtypes.NARROWED[dtype]}")
        return dtype

    def narrowed(self, dtype: DType) -> DType:
        """A dtype that clwrap has chosen, in single precision if the device has no other."""
        return dtype if self.has_doubles else dtypes.NARROWED.get(dtype, dtype)

    def check_owns(self, layout: OperandLayout) -> None:
        if isinstance(layout, Layout) and layout.stream is not self:
            raise ValueError(
                f"the arrays are on two queues, of {self.queue.device.name!r} and "
                f"{layout.stream.queue.device.name!r}. Make both with the same device=, since the "
                "default is a queue of its own, or move one with x.to_device(y.device)"
            )


def stream_of(queue: CommandQueue) -> Stream:
    state = open_state(queue)
    stream: Stream | None = vars(queue).get("_stream")
    if stream is not None:
        return stream
    if not state.in_order:
        raise ValueError(f"arrays need an in-order queue, got {queue!r}")
    with unless_finalizing(_creating):
        if "_stream" not in vars(queue):
            vars(queue)["_stream"] = Stream(queue)
    return stream_of(queue)
