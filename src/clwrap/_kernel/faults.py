"""The bad indices that the checks of <clwrap/array.h> find, on their way to a `KernelError`."""

from __future__ import annotations

import itertools
import struct
import weakref
from collections.abc import Callable, Sequence

import numpy as np

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.handle import Handle, own
from clwrap._kernel.converters import Converter
from clwrap._memory.allocation import create_buffer
from clwrap._memory.kernel_argument import handle_argument
from clwrap._queue.queue import create_queue
from clwrap._queue.state import QueueState
from clwrap._queue.suspects import Report
from clwrap._runtime.locks import RLock
from clwrap.errors import KernelError

Locate = Callable[[str, int], str]
"""From the end of a file's name, and a line, to that place as an error shows it."""

VIEW_PART, REPORT_PART, TAG_PART = 1, 2, 3
"""How far an `ARRAY`'s other parameters come after its pointer."""

LARGEST_ELEMENT = 32 << 10
"""The spare bytes after the record, where a bad access goes."""

# What clwrap_fault writes.
_RECORD = np.dtype(
    [
        ("state", "i4", 2),
        ("tag", "i8"),
        ("line", "i8", 2),
        ("index", "i8", 4),
        ("shape", "i8", 4),
        ("file", "S32"),
    ]
)
_COMPLETE = 2
_BLANK = bytes(_RECORD.itemsize + LARGEST_ELEMENT)
_TAGS_PER_KERNEL = 1024

_serials = itertools.count(1)
_by_serial: weakref.WeakValueDictionary[int, CheckedKernel] = weakref.WeakValueDictionary()
_creating = RLock()


def plain_place(file: str, line: int) -> str:
    return f"{file}:{line}"


class CheckedKernel:
    """What explains a kernel's faults. A queue keeps it from a launch until a wait has looked."""

    def __init__(self, converters: Sequence[Converter], locate: Locate) -> None:
        self._locate, serial = locate, next(_serials)
        _by_serial[serial] = self
        self._parameters = {}
        self.tags: dict[int, bytes] = {}
        """Each checked array's tag, by its pointer's position among the driver's parameters."""
        for number, each in enumerate(converters):
            if each.parameter is not None and each.parameter._is_checked:
                tag = serial * _TAGS_PER_KERNEL + number
                self._parameters[tag] = each.label, each.parameter._axes
                self.tags[each.position] = struct.pack("q", tag)

    def error_for(self, record: np.void) -> KernelError:
        label, axes = self._parameters[int(record["tag"])]
        index, shape = (tuple(record[name][:axes].tolist()) for name in ("index", "shape"))
        file = record["file"].decode(errors="ignore").lstrip(" ")
        place = self._locate(file, int(record["line"][0]))
        shown = index[0] if axes == 1 else index
        return KernelError(f"{label}: index {shown} is out of bounds for shape {shape}, at {place}")


class FaultReport:
    """A queue's buffer, in which its kernels note their first bad index."""

    def __init__(self, state: QueueState) -> None:
        context, self._api = state.context, state.api
        flags, blank = c.CL_MEM_COPY_HOST_PTR, ffi.from_buffer(_BLANK)
        self._buffer = create_buffer(context, len(_BLANK), flags, blank)
        self.argument = handle_argument(None, self._buffer)
        # A wait for one event must not wait for the commands behind it, so another queue reads.
        self._queue = _side_queue(context, state.device)

    def read(self) -> KernelError | None:
        """The fault that has been noted, if any."""
        records = np.zeros(1, _RECORD)
        what = (self._buffer, True, 0, records.nbytes, ffi.from_buffer(records))
        self._api.clEnqueueReadBuffer(self._queue, *what, 0, ffi.NULL, ffi.NULL)
        if self._api.quirks.blocking_calls_return_early:
            self._api.clFinish(self._queue)
        if records[0]["state"][0] != _COMPLETE:
            return None
        kernel = _by_serial.get(int(records[0]["tag"]) // _TAGS_PER_KERNEL)
        if kernel is None:  # only a stray pointer can have written that
            return KernelError("a kernel has written outside its memory: find it with cl.sanitize")
        return kernel.error_for(records[0])


def report_of(state: QueueState) -> Report:
    with _creating:
        report = state.fault_report
        if report is None:
            report = state.fault_report = FaultReport(state)
            state.refresh()
    return report


def _side_queue(context: Context, device: Device) -> Handle:
    queues = context._helper(_side_queues)
    if device._ptr not in queues:
        ptr = create_queue(context, device)
        queues[device._ptr] = own(context._api, "CommandQueue", ptr, context._open())
    return queues[device._ptr]


def _side_queues(context: Context) -> dict[int, Handle]:
    return {}
