"""Arrays on the host, and in NumPy's file formats. What makes one waits for the queue."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._dispatch.orders import Order
from clwrap.array._dispatch.uploads import first_array
from clwrap.array._functions.creation import asarray

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["asnumpy", "get_array_module", "load", "save", "savez", "savez_compressed"]


def asnumpy(a: object, *, order: Order = "C", out: NDArray[Any] | None = None) -> NDArray[Any]:
    """A NumPy array: a copy of one on the device, or whatever NumPy makes of host data."""
    if first_array(a) is not None:
        return asarray(a).get(order=order, out=out)
    if out is None:
        return np.asarray(a, order=order)
    np.copyto(out, np.asarray(a), "no")
    return out


def get_array_module(*args: object) -> ModuleType:
    """`clwrap.array` if any argument is on a device, and else `numpy`. This never waits."""
    return np if first_array(args) is None else sys.modules["clwrap.array"]


def save(file: Any, arr: object, allow_pickle: bool = True) -> None:
    """Write an array to a `.npy` file, which is a path or is open."""
    np.save(file, asnumpy(arr), allow_pickle)


def _on_host(keywords: dict[str, object]) -> dict[str, Any]:
    return {name: x if name == "allow_pickle" else asnumpy(x) for name, x in keywords.items()}


def savez(file: Any, *args: object, **kwds: object) -> None:
    """Write arrays to a `.npz` file, under their keywords or as `arr_0`, `arr_1` and so on."""
    np.savez(file, *map(asnumpy, args), **_on_host(kwds))


def savez_compressed(file: Any, *args: object, **kwds: object) -> None:
    """As `savez`, but the file is compressed."""
    np.savez_compressed(file, *map(asnumpy, args), **_on_host(kwds))


def _uploaded(loaded: Any, device: DeviceLike | None = None) -> Any:
    """Text and objects stay on the host, since no device can hold them."""
    if not isinstance(loaded, np.ndarray) or loaded.dtype.kind not in "biufc":
        return loaded
    is_fortran = not loaded.flags.c_contiguous
    return asarray(loaded.T, device=device).T if is_fortran else asarray(loaded, device=device)


class Archive(Mapping[str, Any]):
    """The arrays in a `.npz` file. Each is uploaded when it is asked for."""

    def __init__(self, archive: np.lib.npyio.NpzFile) -> None:
        self._archive, self._device = archive, stream_for(None).queue
        self.files = archive.files

    def __getitem__(self, name: str) -> Any:
        return _uploaded(self._archive[name], self._device)

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        """Close the file."""
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def load(file: Any, mmap_mode: str | None = None, allow_pickle: bool = False) -> Any:
    """The array in a `.npy` file, or a mapping of those in a `.npz` file, on the default device.

    With `mmap_mode="r"` the host maps the file, and keeps no copy. No write ever reaches the file.
    An array of anything but numbers stays NumPy's.
    """
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(
            f'an array cannot write to its file: mmap_mode must be "r", got {mmap_mode!r}'
        )
    loaded = np.load(file, mmap_mode, allow_pickle)  # type: ignore[arg-type]
    if isinstance(loaded, np.lib.npyio.NpzFile):
        return Archive(loaded)
    return _uploaded(loaded)
