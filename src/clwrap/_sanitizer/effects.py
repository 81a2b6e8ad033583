"""What a kernel does besides writing its buffers, which its trials must not repeat."""

from __future__ import annotations

import re
import weakref
from functools import partial

from clwrap._cdef import constants as c
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.handle import Handle
from clwrap._driver.info import text
from clwrap._kernel.converters import PipeConverter, QueueConverter
from clwrap._kernel.launcher import Launcher
from clwrap._program.compiler import build_executable
from clwrap._program.source.places import locate
from clwrap._program.source.source import Source
from clwrap.errors import BuildError

# The arguments are still evaluated, as a comma expression.
_WITHOUT_PRINTF = "#undef printf\n#define printf (void)"

_VERSION_OPTION = r"-cl-std=CL(?:C\+\+|[23])\S*"

_forms: weakref.WeakKeyDictionary[Launcher, Launcher | bool] = weakref.WeakKeyDictionary()


def repeatable_form(launcher: Launcher, device: Device) -> Launcher | None:
    """The kernel, or a twin that does not print. None if it can be run only once."""
    if launcher not in _forms:
        _forms[launcher] = _find_form(launcher, device)
    form = _forms[launcher]
    if isinstance(form, Launcher):
        return form
    return launcher if form else None


def _find_form(launcher: Launcher, device: Device) -> Launcher | bool:
    """True stands for the launcher itself, which its own entry must not keep alive."""
    uses_queues = any(isinstance(x, PipeConverter | QueueConverter) for x in launcher.converters)
    if uses_queues or _may_have_global_variables(launcher, device):
        return False
    if not launcher.calls.names("printf"):
        return True
    source = _only_source(launcher)
    if source is None:
        return False
    silent = source.edited({}, head=_WITHOUT_PRINTF)
    program = _try_building(launcher, silent)  # it fails if the kernel uses what printf returns
    if program is None:
        return False
    return launcher.twin(program, partial(locate, [silent], launcher.context._quirks))


def _may_have_global_variables(launcher: Launcher, device: Device) -> bool:
    """OpenCL C 1.2 has none. Drivers' own counts of them cannot be trusted."""
    subject = (launcher.program, device._open(), c.CL_PROGRAM_BUILD_OPTIONS)
    options = [source.options for source in launcher.sources if isinstance(source, Source)]
    options.append(text(query(device._api.clGetProgramBuildInfo, *subject)))
    if not re.search(_VERSION_OPTION, " ".join(options)):
        return False
    source = _only_source(launcher)
    if source is None or re.search(r"(?i)__OPENCL_C_(?!fp64)", source.code):
        return True
    older = source.edited({})
    older.options = re.sub(_VERSION_OPTION, "-cl-std=CL1.2", source.options)
    return _try_building(launcher, older) is None


def _only_source(launcher: Launcher) -> Source | None:
    sources = launcher.sources
    return sources[0] if len(sources) == 1 and isinstance(sources[0], Source) else None


def _try_building(launcher: Launcher, variant: Source) -> Handle | None:
    variant.options += " -w"
    try:
        return build_executable(launcher.context, variant).handle
    except BuildError:
        return None
