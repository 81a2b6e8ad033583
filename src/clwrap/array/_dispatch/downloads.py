"""Moving an array's elements to the host, and to another queue."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap._runtime.signals import uninterruptible
from clwrap.array._core.array import Array, new_array
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.pending import sources
from clwrap.array._dispatch.scalars import viewed_by
from clwrap.array._dispatch.sharing import elements_of
from clwrap.array._dispatch.uploads import upload

DLPACK_CPU = (1, 0)


def read(x: Array) -> NDArray[Any]:
    if (view := viewed_by(x)) is not None:
        data = read(view)
        if viewed_by(x) is view:  # else another thread's write may have come first
            return data
    x = contiguous(x)
    data = elements_of(x).read(x.device)
    if data.dtype.kind == "b":  # a kernel may have left any byte there
        np.not_equal(data.view(np.uint8), 0, out=data)
    return data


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


def export(
    x: Array,
    stream: object,
    max_version: tuple[int, int] | None,
    device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    if device is None or tuple(device) != DLPACK_CPU or copy is False or stream is not None:
        raise BufferError(
            "an array can be exported only as a copy on the CPU: "
            'use np.from_dlpack(x, device="cpu"), or x.read()'
        )
    data = read(x)
    if max_version is None or np.lib.NumpyVersion(np.__version__) < "2.1.0":
        return data.__dlpack__()
    # NumPy marks the result as a copy only if it makes one itself.
    return data.__dlpack__(max_version=max_version, copy=True)


def show(x: Array, *, in_full: bool) -> str:
    if x.device.closed or any(each._values[0].closed for each in sources(x)):
        return f"{x._label()[:-1]}, closed>"
    options = np.get_printoptions()
    is_cut, edge = x.size > options["threshold"], options["edgeitems"]
    data = _edges(x, edge) if is_cut else read(x)
    with np.printoptions(threshold=0 if is_cut else options["threshold"]):
        if not in_full:
            return str(data)
        text = np.array2string(data, separator=", ", prefix="Array(")
    shape = f", shape={x.shape}" if is_cut or (not x.size and x.ndim > 1) else ""
    return f"Array({text}{shape}, dtype={x.dtype})"


def _edges(x: Array, edge: int) -> NDArray[Any]:
    """Both ends of each long axis, and an element between them that NumPy prints as dots."""
    shape: list[int] = []
    strides: list[int] = []
    for length, stride in zip(x.shape, x._layout.strides, strict=True):
        is_cut = length > 2 * edge
        shape += (2, edge) if is_cut else (length,)
        strides += ((length - edge) * stride, stride) if is_cut else (stride,)
    data = read(x._view(tuple(shape), tuple(strides))).reshape([min(n, 2 * edge) for n in x.shape])
    for axis, length in enumerate(x.shape):
        if length > 2 * edge > 0:
            data = data.take([*range(edge), 0, *range(edge, 2 * edge)], axis)
    return data
