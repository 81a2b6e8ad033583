"""Copying host data, or another queue's array, to an array."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from clwrap._memory.host_data import as_array
from clwrap._memory.values import cast
from clwrap._queue.event import Event
from clwrap._queue.state import QueueState
from clwrap._queue.wait import native_threads
from clwrap._runtime.signals import uninterruptible
from clwrap._runtime.threads import deadline_after
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import COMMON_NUMBERS, as_dtype, python_type_of
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.joining import join
from clwrap.array._dispatch.promotion import check_keeps_imaginary_part
from clwrap.array._dispatch.sharing import elements_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_SMALLEST_UNCOPIED = 1 << 16
_MOST_PENDING_BYTES = 256 << 20
_BATCH_BYTES = 4 << 20  # one event stands for this much
_BYTES_PER_COMMAND = 1024  # about what the driver and clwrap keep for each
_MOST_MEASURED = 1 << 16  # integers whose range is worth finding, in case they are indices
_POLL_SECONDS = 0.005


def from_host(data: Any, dtype: DTypeLike | None, device: DeviceLike | None) -> Array:
    """An array of any host data, which can be nested lists of arrays too."""
    try:
        values = as_array(data)
    except TypeError:  # which is how an array in a list refuses NumPy
        if (inner := first_array(data)) is None:
            raise
        return _from_rows(data, dtype, inner.device if device is None else device)
    stream = stream_for(device)
    if dtype is values.dtype:
        dtype = as_dtype(values.dtype)  # the data's own may have another byte order
    if dtype is not None:
        values = cast(values, stream.dtype(dtype), source=data, wraps=True)
    elif isinstance(data, list | tuple | range) or python_type_of(data):
        values = values.astype(stream.narrowed(values.dtype), copy=False)
    return upload(stream, values)


def first_array(values: object) -> Array | None:
    if isinstance(values, list | tuple):
        for each in values:
            if type(each) not in COMMON_NUMBERS and (array := first_array(each)) is not None:
                return array
    return values if isinstance(values, Array) else None


def _from_rows(values: Sequence[Any], dtype: DTypeLike | None, device: DeviceLike) -> Array:
    stream = stream_for(device)
    rows = [each if isinstance(each, Array) else from_host(each, dtype, device) for each in values]
    rows = [x if x._layout.stream is stream else move(x, stream) for x in rows]
    if len(shapes := {row.shape for row in rows}) > 1:
        raise ValueError(f"the items of a sequence must have one shape, got {sorted(shapes)}")
    if dtype is not None:
        dtype = stream.dtype(dtype)
        for row in rows:
            check_keeps_imaginary_part(row.dtype, dtype)
    return join(rows, 0, is_new_axis=True, dtype=dtype)


def upload(stream: Stream, data: NDArray[Any]) -> Array:
    """An array with a copy of the data, which has one of the arrays' dtypes.

    On a busy queue the copy stays on the host until its turn. It waits only if those pile up.
    """
    x = new_array(stream.layout(stream.dtype(as_dtype(data.dtype)), data.shape))
    state, memory = stream.state, elements_of(x)
    if data.dtype.kind == "b":
        data = np.asarray(data.view(np.uint8) != 0)
    elif data.dtype.kind in "iu" and data.itemsize >= 4 and 0 < data.size <= _MOST_MEASURED:
        x._with_bounds(int(data.min()), int(data.max()))
    _make_room(state, stream.uploads, data.nbytes)
    if data.nbytes >= _SMALLEST_UNCOPIED and state.fast_path is not None and state.is_idle():
        memory.write(stream.queue, data)
        return x
    event = memory.write_async(stream.queue, np.array(data, x.dtype, order="C"))
    x._written_by(event)
    _count(stream.uploads, event, data.nbytes + _BYTES_PER_COMMAND)
    return x


def move(x: Array, stream: Stream) -> Array:
    """A copy on another queue."""
    stream.dtype(x.dtype)
    if x.device.context != stream.queue.context:
        result = upload(stream, read(x))
    else:
        result = new_array(stream.layout(x.dtype, x.shape))
        _copy_in_both_orders(contiguous(x), result)
    if x._layout.is_scalar:
        result._layout = stream.result_layout(x.dtype, ())
    return result


@uninterruptible
def _copy_in_both_orders(x: Array, result: Array) -> None:
    """Each pool relies on its own queue's order, so the copy must have a place in both."""
    source, target = x.device, result.device
    copied = elements_of(x).copy_to(source, elements_of(result), wait_for=target.marker())
    result._written_by(copied)
    target.barrier(wait_for=copied)


def _count(uploads: deque[tuple[Event, int]], event: Event, nbytes: int) -> None:
    try:
        if uploads[-1][1] < _BATCH_BYTES:
            nbytes += uploads.pop()[1]
    except IndexError:
        pass
    uploads.append((event, nbytes))


def _make_room(state: QueueState, uploads: deque[tuple[Event, int]], nbytes: int) -> None:
    """Wait for the oldest uploads, until the rest and one more are within the limit."""
    if not uploads or (len(uploads) == 1 and uploads[0][1] + nbytes <= _MOST_PENDING_BYTES):
        return
    excess = sum(size for _, size in uploads.copy()) + nbytes - _MOST_PENDING_BYTES
    while excess > 0:
        try:
            event, size = uploads[0]
            if not _has_ended(state, event):
                return
            uploads.popleft()
        except IndexError:
            return
        excess -= size
        state._sweep_unless_blocking()  # which frees the copy


def _has_ended(state: QueueState, event: Event) -> bool:
    """Wait for a command, unless it may be waiting for something that the program has yet to do."""
    outcome = event._host_outcome
    while outcome is not None and not outcome.settled:
        if not state.transfers:  # then a user event or a native kernel holds it up
            return False
        outcome.announced.wait(deadline_after(_POLL_SECONDS))
    if native_threads or state.shared:  # another library can have user events of its own
        return event._check(event._outcome()) <= 0
    return event._ended or event._wait_until(None)
