"""The standard's inspection API."""

from __future__ import annotations

from clwrap._device.selection import devices
from clwrap._memory.layout import MOST_AXES
from clwrap._queue.queue import CommandQueue
from clwrap.array._core import dtypes
from clwrap.array._core.devices import DeviceLike, stream_for
from clwrap.array._core.dtypes import DType
from clwrap.array._functions.data_types import isdtype


class Info:
    """What arrays can do here."""

    def capabilities(self) -> dict[str, bool | int]:
        """The standard's optional features."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MOST_AXES,
        }

    def default_device(self) -> CommandQueue:
        """The queue that a new array goes on."""
        return stream_for(None).queue

    def devices(self) -> tuple[CommandQueue, ...]:
        """The default queue, and then the default queue of each device."""
        queues = [self.default_device(), *(stream_for(device).queue for device in devices())]
        return tuple(dict.fromkeys(queues))

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtypes that Python's numbers and indices get."""
        stream = stream_for(device)
        return {
            "real floating": stream.narrowed(dtypes.FLOAT64),
            "complex floating": stream.narrowed(dtypes.COMPLEX128),
            "integral": dtypes.INT64,
            "indexing": dtypes.INT64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes that a device has, by name. `kind` is as for `isdtype`."""
        stream = stream_for(device)
        usable = [each for each in dtypes.ALL if stream.narrowed(each) == each != dtypes.FLOAT16]
        return {each.name: each for each in usable if kind is None or isdtype(each, kind)}


def __array_namespace_info__() -> Info:
    """The array API standard's object for asking what this library supports. Does not wait.

    Its methods are `capabilities`, `default_device`, `devices`, `default_dtypes` and `dtypes`. The
    last two tell whether a device has doubles.

    Examples:
        >>> info = xp.__array_namespace_info__()
        >>> list(info.dtypes(kind="signed integer"))
        ['int8', 'int16', 'int32', 'int64']
    """
    return Info()
