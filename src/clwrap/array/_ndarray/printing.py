"""An array as text, from only the elements that it shows."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clwrap.array._core.array import Array
from clwrap.array._dispatch.downloads import read
from clwrap.array._dispatch.pending import sources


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
