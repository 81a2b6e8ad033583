"""A command's times, as the driver has recorded them."""

from typing import NamedTuple

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._driver.quirks import Quirks
from clwrap._runtime.pickling import pickled_as_public
from clwrap.errors import UnsupportedError


@pickled_as_public
class Profile(NamedTuple):
    """When a command passed each stage, in nanoseconds on the device's clock."""

    queued: int
    submitted: int
    start: int
    end: int

    @property
    def duration(self) -> int:
        """How long the command ran, in nanoseconds."""
        return self.end - self.start


def profile_of(api: Api, quirks: Quirks, first: Handle, last: Handle) -> Profile:
    """The times from one event to another, in nanoseconds. Raises if the driver has none."""

    def read(event: Handle, stage: int) -> int:
        ticks = ffi.new("cl_ulong *")
        api.clGetEventProfilingInfo(event, stage, 8, ticks, ffi.NULL)
        return int(ticks[0]) * 1000 // quirks.ticks_per_microsecond

    # A marker may have no start, but it takes no time.
    start = read(first, c.CL_PROFILING_COMMAND_START) or read(first, c.CL_PROFILING_COMMAND_END)
    end = read(last, c.CL_PROFILING_COMMAND_END)
    if not 0 < start <= end or (start, end) == quirks.made_up_start_and_end:
        raise UnsupportedError(
            f"the driver of {api.name!r} has not timed the command. cl.benchmark times commands "
            "by the host's clock instead"
        )
    queued = read(first, c.CL_PROFILING_COMMAND_QUEUED)
    return Profile(queued, read(first, c.CL_PROFILING_COMMAND_SUBMIT), start, end)
