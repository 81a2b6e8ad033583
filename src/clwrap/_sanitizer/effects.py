"""What a kernel does besides writing its buffers, which its trials must not repeat."""

from __future__ import annotations

import re
import weakref
from contextlib import suppress
from functools import partial

from clwrap._cdef import constants as c
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.info import number, text
from clwrap._kernel.converters import PipeConverter, QueueConverter
from clwrap._kernel.launcher import Launcher
from clwrap._program.compiler import build_executable
from clwrap._program.source.places import locate
from clwrap._program.source.source import Source
from clwrap.errors import BuildError, OpenCLError

# The arguments are still evaluated, as a comma expression.
_WITHOUT_PRINTF = "#undef printf\n#define printf (void)"

_silent_twins: weakref.WeakKeyDictionary[Launcher, Launcher | None] = weakref.WeakKeyDictionary()


def repeatable_form(launcher: Launcher, device: Device) -> Launcher | None:
    """The kernel, or a twin that does not print. None if it can be run only once."""
    uses_queues = any(isinstance(x, PipeConverter | QueueConverter) for x in launcher.converters)
    if uses_queues or _may_have_global_variables(launcher, device):
        return None
    if not launcher.calls.names("printf"):
        return launcher
    if launcher not in _silent_twins:
        _silent_twins[launcher] = _silent_twin(launcher)
    return _silent_twins[launcher]


def _silent_twin(launcher: Launcher) -> Launcher | None:
    source, *linked = launcher.sources
    if linked or not isinstance(source, Source):
        return None
    silent = source.edited({}, head=_WITHOUT_PRINTF)
    silent.options += " -w"
    try:
        program = build_executable(launcher.context, silent).handle
    except BuildError:  # the kernel uses what printf returns
        return None
    return launcher.twin(program, partial(locate, [silent], launcher.context._quirks))


def _may_have_global_variables(launcher: Launcher, device: Device) -> bool:
    ask = partial(query, device._api.clGetProgramBuildInfo, launcher.program, device._open())
    options = [source.options for source in launcher.sources if isinstance(source, Source)]
    options.append(text(ask(c.CL_PROGRAM_BUILD_OPTIONS)))
    if not re.search(r"-cl-std=CL[23]", " ".join(options)):
        return False  # the size would count constants too
    if not device._quirks.counts_no_global_variables:
        with suppress(OpenCLError):
            return number(ask(c.CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)) > 0
    return True
