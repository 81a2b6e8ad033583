"""From a kernel's launch to what the sanitizer checks."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from clwrap._cdef import constants as c
from clwrap._driver.api import query
from clwrap._driver.info import number, text
from clwrap._kernel.converters import (
    Converter,
    ImageConverter,
    PipeConverter,
    PointerConverter,
    QueueConverter,
    Setting,
)
from clwrap._kernel.launcher import Launcher
from clwrap._kernel.work_size import Work
from clwrap._memory.kernel_argument import QueueMemory
from clwrap._memory.strided import StridedView
from clwrap._queue.event import Event, WaitFor
from clwrap._queue.queue import CommandQueue
from clwrap._sanitizer.arenas import Arena, Operand
from clwrap._sanitizer.checks import Suspect, check_then
from clwrap.errors import OpenCLError


def launch_kernel(
    launcher: Launcher,
    queue: CommandQueue,
    work: Work,
    arguments: Sequence[Any],
    settings: list[Setting],
    wait_for: WaitFor,
) -> Event:
    """Check a launch whose arguments have passed, and carry it out."""
    converters = launcher.converters
    operands = {
        index: _operand(index, converter, arguments[index])
        for index, converter in enumerate(converters)
        if isinstance(converter, PointerConverter) and arguments[index] is not None
    }
    launch = partial(launcher.enqueue, queue._state, work, settings)
    shared = [each for each in operands.values() if each.view.memory._is_svm]
    is_repeatable = not _has_other_effects(launcher, queue)
    may_hold_addresses = [each for each in shared if _may_hold_addresses(each)]
    # Copies would break the addresses in such memory, or cut the kernel off from the host.
    talks_to_host = any(each.view.memory._owner()._has_atomics for each in shared)
    if launcher.indirect or talks_to_host or (may_hold_addresses and not is_repeatable):
        return launch(wait_for)

    def launch_on_copies(trial_queue: CommandQueue, views: Mapping[str, StridedView]) -> Event:
        moved = list(settings)
        for index, operand in operands.items():
            moved[index] = _setting(converters[index], views[operand.name])
        return launcher.enqueue(trial_queue._state, work, moved, ())

    ends = [work.size[i] + (work.offset[i] if work.offset else 0) for i in range(work.dimensions)]
    facts = math.prod(ends), launch_on_copies, launcher.locate, is_repeatable
    suspect = Suspect(launcher.name, list(operands.values()), *facts)
    holders = [Arena([each], 0) for each in may_hold_addresses]
    return check_then(queue, suspect, wait_for, launch, partial(_lack_addresses, holders, shared))


def _operand(index: int, converter: Converter, value: Any) -> Operand:
    if isinstance(value, QueueMemory) and not converter.view_size:
        value = value._as_memory(converter.written)
    view = value._as_view(converter.written)
    element = view.dtype if converter.dtype is None else converter.dtype
    name = converter.parameter.name if converter.parameter else f"parameter {index}"
    return Operand(name, converter.label, view, element, converter.written and view.is_writable)


def _setting(converter: Converter, view: StridedView) -> Setting:
    if converter.view_size:
        return view.argument()
    start, nbytes = view.layout.offset, view.layout.nbytes
    return view.memory[start : start + max(nbytes, 1)]._as_argument(True)  # type: ignore[no-any-return]


def _has_other_effects(launcher: Launcher, queue: CommandQueue) -> bool:
    for converter in launcher.converters:
        is_written_image = isinstance(converter, ImageConverter) and converter.written
        if is_written_image or isinstance(converter, PipeConverter | QueueConverter):
            return True
    return launcher.calls.names("printf") or _has_global_variables(launcher, queue)


def _has_global_variables(launcher: Launcher, queue: CommandQueue) -> bool:
    subject = (queue._api.clGetProgramBuildInfo, launcher.program, queue.device._open())
    if not re.search(r"-cl-std=CL[23]", text(query(*subject, c.CL_PROGRAM_BUILD_OPTIONS))):
        return False
    try:
        return number(query(*subject, c.CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)) > 0
    except OpenCLError:  # the driver does not count them
        return True


def _may_hold_addresses(operand: Operand) -> bool:
    element = operand.element.base
    is_wide_integer = element.kind in "iu" and element.itemsize == 8
    return is_wide_integer or element.kind == "V" or element.itemsize == 1


def _lack_addresses(holders: list[Arena], shared: list[Operand], queue: CommandQueue) -> bool:
    """Whether no word of some memory is an address in the launch's shared memory."""
    for holder in holders:
        data = holder.original.read(queue)
        words = data[: data.size // 8 * 8].view(np.uint64)
        for each in shared:
            owner = each.view.memory._owner()
            if ((words >= owner._ptr) & (words <= owner._ptr + owner.nbytes)).any():
                return False
    return True
