"""From a kernel's launch to what the sanitizer checks."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from clwrap._kernel.converters import Converter, ImageConverter, PointerConverter, Setting
from clwrap._kernel.launcher import Launcher
from clwrap._kernel.work_size import Work
from clwrap._memory.kernel_argument import Argument, QueueMemory
from clwrap._memory.linear import LinearMemory
from clwrap._queue.event import Event, WaitFor
from clwrap._queue.queue import CommandQueue
from clwrap._sanitizer.arenas import DescribedBuffer, Operand
from clwrap._sanitizer.checks import check_and_launch, warn_unchecked
from clwrap._sanitizer.effects import repeatable_form
from clwrap._sanitizer.trials import Candidate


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
    launch = partial(launcher.enqueue, queue._state, work, settings)
    ends = [work.size[i] + (work.offset[i] if work.offset else 0) for i in range(work.dimensions)]
    operands = [
        _operand(index, converter, value, math.prod(ends))
        for index, (converter, value) in enumerate(zip(converters, arguments, strict=True))
        if isinstance(converter, PointerConverter) and isinstance(value, LinearMemory | QueueMemory)
    ]
    owners = [operand.view.memory._owner() for operand in operands]
    if launcher.indirect or any(owner._is_svm and owner._has_atomics for owner in owners):
        # It may be waiting for the host, so the host must not wait for it.
        warn_unchecked(launcher.name, "it has indirect SVM, or SVM with atomics")
        return launch(wait_for)

    repeatable = repeatable_form(launcher, queue.device)
    tried = repeatable or launcher

    def launch_on_copies(trial_queue: CommandQueue, copies: Mapping[int, Operand]) -> Event:
        moved = list(settings)
        for index, copy in copies.items():
            moved[index] = _argument_for(converters[index], copy)
        return tried.enqueue(trial_queue._state, work, moved, ())

    candidate = Candidate(
        name=launcher.name,
        operands=operands,
        values=[setting for setting in settings if isinstance(setting, bytes)],
        images=[
            value
            for converter, value in zip(converters, arguments, strict=True)
            if isinstance(converter, ImageConverter) and converter.written
        ],
        launch=launch_on_copies,
        locate=tried.locate,
        is_repeatable=repeatable is not None,
    )
    return check_and_launch(queue, candidate, wait_for, launch)


def _operand(index: int, converter: Converter, value: Any, work_items: int) -> Operand:
    if isinstance(value, DescribedBuffer):
        return value.operand._replace(number=index, is_written=converter.written)
    if isinstance(value, QueueMemory) and not converter.view_size:
        value = value._as_memory(converter.written)
    view = value._as_view(converter.written)
    return Operand(
        number=index,
        name=converter.parameter.name if converter.parameter else f"parameter {index}",
        label=converter.label,
        view=view,
        pointer=view.layout.offset,
        element=view.dtype if converter.dtype is None else converter.dtype,
        work_items=work_items,
        is_written=converter.written and view.is_writable,
    )


def _argument_for(converter: Converter, copy: Operand) -> Argument:
    if converter.view_size:
        return copy.view.argument()
    memory: LinearMemory = copy.view.memory[copy.pointer : max(copy.span.end, copy.pointer + 1)]
    return memory._as_argument(True)
