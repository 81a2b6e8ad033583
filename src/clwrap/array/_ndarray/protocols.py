"""What other libraries, and clwrap's own kernels, ask of an array."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from clwrap._memory.linear import LinearMemory
from clwrap._memory.strided import StridedView
from clwrap._queue.event import Event
from clwrap.array._core.array import Array
from clwrap.array._dispatch import sharing
from clwrap.array._dispatch.downloads import read

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_DLPACK_CPU, _DLPACK_OPENCL = (1, 0), (4, 0)


class Protocols:
    __slots__ = ()

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        """The module `clwrap.array`, for libraries that follow the array API standard."""
        if api_version not in (None, *API_VERSIONS):
            raise ValueError(f"api_version must be one of {API_VERSIONS}, got {api_version!r}")
        return sys.modules["clwrap.array"]

    def __dlpack__(
        self: Array,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Export a copy on the CPU, which the consumer must ask for. This waits for the queue."""
        if tuple(dl_device or ()) != _DLPACK_CPU or copy is False or stream is not None:
            raise BufferError(
                "an array can be exported only as a copy on the CPU: "
                'use np.from_dlpack(x, device="cpu"), or x.read()'
            )
        data = read(self)
        if max_version is None or np.lib.NumpyVersion(np.__version__) < "2.1.0":
            return data.__dlpack__()
        # NumPy marks the result as a copy only if it makes one itself.
        return data.__dlpack__(max_version=max_version, copy=True)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return _DLPACK_OPENCL

    def __array__(self: Array, dtype: object = None, copy: object = None) -> NoReturn:
        """Raise `TypeError`, so that NumPy never downloads an array unasked. Use `read`."""
        raise TypeError(f"{self._label()} is in device memory: x.read() copies it to NumPy")

    _argument: Any = property(sharing.argument_of)
    _view_argument: Any = property(sharing.view_argument_of)

    def _as_memory(self: Array, written: bool) -> LinearMemory:
        return sharing.memory_of(self, written)

    def _as_view(self: Array, written: bool) -> StridedView:
        return sharing.strided_view_of(self, written)

    def _written_by(self: Array, event: Event) -> None:
        self._values[0]._written_by(event)
