"""Moving an array's elements to and from the host, and to another queue."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap.array._core.array import Array, new_array
from clwrap.array._core.stream import Stream
from clwrap.array._evaluation.function import contiguous
from clwrap.array._evaluation.sharing import elements_of

_SMALLEST_UNCOPIED = 1 << 16
DLPACK_CPU = (1, 0)


def upload(stream: Stream, data: NDArray[Any]) -> Array:
    """An array with a copy of the data, which has one of the thirteen dtypes. It never waits."""
    x = new_array(stream.layout(stream.dtype(data.dtype), data.shape))
    state, memory = stream.state, elements_of(x)
    if data.dtype.kind == "b":
        data = np.asarray(data.view(np.uint8) != 0)
    if data.nbytes >= _SMALLEST_UNCOPIED and not state.held() and state.is_idle():
        memory.write(stream.queue, data)
    else:
        memory.write_async(stream.queue, np.array(data, x.dtype, order="C"))
    return x


def read(x: Array) -> NDArray[Any]:
    x = contiguous(x)
    data = elements_of(x).read(x.device)
    if data.dtype.kind == "b":  # a kernel may have left any byte there
        np.not_equal(data.view(np.uint8), 0, out=data)
    return data


def move(x: Array, stream: Stream) -> Array:
    """A copy on another queue."""
    source, target = x.device, stream.queue
    stream.dtype(x.dtype)
    if source.context != target.context:
        return upload(stream, read(x))
    x, result = contiguous(x), new_array(stream.layout(x.dtype, x.shape))
    # Each pool relies on its own queue's order, so the copy must have a place in both.
    copied = elements_of(x).copy_to(source, elements_of(result), wait_for=target.marker())
    target.barrier(wait_for=copied)
    return result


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
    return data.__dlpack__(max_version=max_version, copy=copy)


def show(x: Array, *, in_full: bool) -> str:
    if x.device.closed or x._values[0].closed:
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
