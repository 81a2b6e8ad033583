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
    """A NumPy array with a copy of an array, or of a list of them. This waits for the queue.

    Host data goes through `numpy.asarray` instead, so code can take either kind. `order="F"` gives
    Fortran's order, and `out` is a NumPy array of the same shape and dtype to fill and return.
    The name is CuPy's.

    Examples:
        >>> xp.asnumpy(xp.asarray([1, 2, 3]))
        array([1, 2, 3])
    """
    if first_array(a) is not None:
        return asarray(a).get(order=order, out=out)
    if out is None:
        return np.asarray(a, order=order)
    np.copyto(out, np.asarray(a), "no")
    return out


def get_array_module(*args: object) -> ModuleType:
    """The module `clwrap.array` if any argument is on a device, and else `numpy`. Does not wait.

    With it, one function can serve both kinds of array. The name is CuPy's.

    Examples:
        >>> xp.get_array_module(xp.asarray([1, 2, 3])) is xp
        True
        >>> xp.get_array_module(np.array([1, 2, 3])) is np
        True
    """
    return np if first_array(args) is None else sys.modules["clwrap.array"]


def save(file: Any, arr: object, allow_pickle: bool = True) -> None:
    """Write an array to a `.npy` file, which NumPy can load too. This waits for the queue.

    `file` is open, or is a path, which gets that suffix if it lacks it.

    Examples:
        >>> xp.save("counts.npy", xp.asarray([1, 2, 3]))
        >>> np.load("counts.npy")
        array([1, 2, 3])
    """
    np.save(file, asnumpy(arr), allow_pickle)


def _on_host(keywords: dict[str, object]) -> dict[str, Any]:
    return {name: x if name == "allow_pickle" else asnumpy(x) for name, x in keywords.items()}


def savez(file: Any, *args: object, **kwds: object) -> None:
    """Write several arrays to a `.npz` file, which NumPy can load too. This waits for the queue.

    Their names are their keywords, or by position `arr_0`, `arr_1` and so on. `file` is open, or is
    a path, which gets that suffix if it lacks it.

    Examples:
        >>> xp.savez("state.npz", counts=xp.asarray([1, 2, 3]))
        >>> with xp.load("state.npz") as archive:
        ...     print(archive["counts"])
        [1 2 3]
    """
    np.savez(file, *map(asnumpy, args), **_on_host(kwds))


def savez_compressed(file: Any, *args: object, **kwds: object) -> None:
    """Write several arrays to a compressed `.npz` file. This waits for the queue.

    Their names are their keywords, or by position `arr_0`, `arr_1` and so on. `file` is open, or is
    a path, which gets that suffix if it lacks it.

    Examples:
        >>> xp.savez_compressed("state.npz", xp.asarray([1, 2, 3]))
        >>> with xp.load("state.npz") as archive:
        ...     print(archive.files)
        ['arr_0']
    """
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

    The mapping uploads an array each time that it is asked for, and should be closed. An array of
    anything but numbers stays NumPy's. Like `asarray`, this does not wait for the queue.

    Args:
        file: A path, or an open file.
        mmap_mode: `"r"` maps the file on the host, instead of reading all of it first. Unlike in
            NumPy, the array is still a copy, and the modes that write to the file raise.
        allow_pickle: Also load Python objects, which can run any code.

    Examples:
        >>> np.save("counts.npy", [1, 2, 3])
        >>> xp.load("counts.npy")
        Array([1, 2, 3], dtype=int64)
    """
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(
            f'an array cannot write to its file: mmap_mode must be "r", got {mmap_mode!r}'
        )
    loaded = np.load(file, mmap_mode, allow_pickle)  # type: ignore[arg-type]
    if isinstance(loaded, np.lib.npyio.NpzFile):
        return Archive(loaded)
    return _uploaded(loaded)
