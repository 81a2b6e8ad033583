"""Setting a kernel's arguments and enqueueing it, as one step."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._device.device import Device
from clwrap._driver.api import Api, Function, checked
from clwrap._driver.handle import Handle, own
from clwrap._kernel.array_parameters import ArrayConverter
from clwrap._kernel.calls import Calls, SourceText
from clwrap._kernel.converters import (
    Converter,
    ImageConverter,
    LocalConverter,
    PointerConverter,
    Setting,
    converter_for,
    size_of,
)
from clwrap._kernel.faults import TAG_PART, CheckedKernel, Locate, report_of
from clwrap._kernel.inference import inferred_converters
from clwrap._kernel.instance import Instance
from clwrap._kernel.signature import Parameter
from clwrap._kernel.work_size import Limits, Size, Work
from clwrap._memory.base import Memory
from clwrap._memory.kernel_argument import Argument, Bindable, Prepared, QueueMemory
from clwrap._memory.linear import LinearMemory
from clwrap._queue.enqueue import enqueue
from clwrap._queue.event import Event, WaitFor, has_events, new_event
from clwrap._queue.queue import CommandQueue, open_state
from clwrap._queue.state import QueueState
from clwrap._queue.tail import Tail
from clwrap._runtime import process
from clwrap._runtime.process import sanitizers
from clwrap.errors import OpenCLError

_speedups = process.speedups
_NO_EVENTS = ()  # the default wait list, which needs no call to recognise
_NULL = ffi.NULL
_MOST_REMEMBERED_RANGES = 256

if _speedups is not None:
    _speedups.configure(
        (CommandQueue, Event),
        (vars(CommandQueue)["_state"], vars(QueueState)["fast_path"]),
        (vars(Tail)["busy"], vars(Tail)["event"]),
        (vars(Event)["_handle"], vars(Event)["_state"], vars(Event)["_context"]),
        sanitizers,
    )
    _speedups.configure_arguments(
        (Bindable, Prepared, LinearMemory, QueueMemory, Argument, np.float32, np.integer),
        vars(Bindable)["_argument"],
    )


class Launcher:
    """Launches one kernel. Each launch borrows a `cl_kernel`, so threads need no lock.

    Args:
        name: The kernel's name.
        symbol: The driver's name for it.
        context: Its context.
        devices: The devices that it was built for.
        program: Its program's handle.
        parameters: Its signature or, if that is unknown, the number of parameters.
        sources: Its program's sources, if they are known.
        locate: Shows a line of those.
    """

    def __init__(
        self,
        name: str,
        symbol: bytes,
        context: Context,
        devices: Sequence[Device],
        program: Handle,
        parameters: tuple[Parameter, ...] | int,
        sources: Sequence[SourceText],
        locate: Locate,
    ) -> None:
        self.name, self.context = name, context
        self.program, self.sources, self.locate = program, sources, locate
        self._origin = name, symbol, context, devices
        self._parameters = parameters
        self.is_sanitized = True
        """False for clwrap's own kernels."""
        self._api = api = context._api
        self._enqueue = api.raw.clEnqueueNDRangeKernel
        self._new_kernel = partial(_create_kernel, api, program, symbol)
        first = self._new_kernel()
        self.calls = calls = Calls(name, sources)
        self._device_limits = {each._ptr: Limits(name, first, each, calls) for each in devices}
        if isinstance(parameters, int):
            self.converters = inferred_converters(name, context, first, parameters)
            self._declared = f"{parameters} argument(s)"
        else:
            self.converters = [_converter(name, context, each, calls) for each in parameters]
            self._declared = f"{len(parameters)} argument(s) ({', '.join(map(str, parameters))})"
        for before, converter in pairwise(self.converters):
            converter.position = before.position + before.width
        is_checked = any(each.parameter and each.parameter._is_checked for each in self.converters)
        self._checked = CheckedKernel(self.converters, locate) if is_checked else None
        self._locals = [
            i
            for i, converter in enumerate(self.converters)
            if isinstance(converter, LocalConverter)
        ]
        self._needs_two_objects = context._quirks.lone_buffer_image_crashes and any(
            each.parameter and each.parameter._type == "image1d_buffer_t"
            for each in self.converters
        )
        has_arrays = any(each.view_size for each in self.converters)
        self._has_more_checks = bool(self._locals or self._needs_two_objects or has_arrays)
        # A launch that raises does not put its instance back, since that may be half set.
        self._spare = [Instance(context, first, self._new_kernel, self.converters)]
        self._limits: dict[object, Limits] = {}  # by `device_key`, for the queues admitted so far
        self._ranges: dict[tuple[object, ...], Work | None] = {}
        self.indirect: tuple[Any, ...] = ()
        """The shared memory that the kernel reaches through pointers in memory."""

    def twin(self, program: Handle, locate: Locate) -> Launcher:
        """That of the same kernel in another build."""
        return Launcher(*self._origin, program, self._parameters, self.sources, locate)

    def plan(self, positions: dict[str, int]) -> object:
        """What the C module needs to launch this kernel, or None if it must not.

        The plan shares each converter's set of accepted kinds, and the table of admitted queues.
        So once a launch here has passed the checks, the C module takes others of the same kinds.
        """
        if _speedups is None or self._api.synchronous or self.indirect or self._needs_two_objects:
            return None
        api, kernel, limits = self._api, self._new_kernel(), list(self._device_limits.values())
        functions = ("clSetKernelArg", "clEnqueueNDRangeKernel", "clReleaseEvent", "clFlush")
        for position, tag in self._checked.tags.items() if self._checked else ():
            api.clSetKernelArg(kernel, position + TAG_PART, len(tag), tag)
        return _speedups.Plan(
            kernel,
            kernel.ptr,
            tuple(map(api.address, functions)),
            "".join(converter.code for converter in self.converters).encode(),
            bytes(converter.view_size for converter in self.converters),
            self._checked,
            tuple(converter.accepted for converter in self.converters),
            self._limits,
            positions,
            min(each.largest_plain_index for each in limits),
            min(each.group for each in limits),
            tuple(min(sides) for sides in zip(*(e.group_sides for e in limits), strict=True)),
            limits[0].required_group,
            min(each.free_local for each in limits),
        )

    def declare_indirect(self, allocations: tuple[Any, ...]) -> None:
        self.indirect = allocations
        self._spare.clear()  # a cl_kernel cannot be made to forget its earlier allocations

    def convert(self, arguments: Sequence[object]) -> list[Setting]:
        if len(arguments) != len(self.converters):
            message = f"kernel {self.name!r} takes {self._declared}, got {len(arguments)}"
            if len(arguments) == len(self.converters) + 1 and isinstance(
                arguments[0], tuple | None
            ):
                message += ". A work group's size goes in local_size="
            raise TypeError(message)
        return [
            converter.convert(value)
            for converter, value in zip(self.converters, arguments, strict=True)
        ]

    def launch(
        self,
        queue: CommandQueue,
        size: Size,
        arguments: Sequence[object],
        local_size: Size | None,
        offset: Size | None,
        wait_for: WaitFor,
        wants_event: bool,
    ) -> Any:
        """Check and enqueue a launch. Returns its event if that is wanted."""
        fast_path = queue._state.fast_path if type(queue) is CommandQueue else None
        state = queue._state if fast_path else open_state(queue)
        limits = self._limits.get(state.device_key) or self._admit(state)
        if type(size) is int and offset is None and (local_size is None or type(local_size) is int):
            key = (limits, size, local_size)
            work = self._ranges.get(key) or self._remember_range(key, limits, size, local_size)
        else:
            work = limits.work(size, local_size, offset)

        # The short way, for a launch that needs nothing but its arguments and one driver call.
        is_plain = (wait_for is _NO_EVENTS or not has_events(wait_for)) and not (
            self._has_more_checks or self.indirect or (sanitizers and self.is_sanitized)
        )
        if is_plain and fast_path is not None and work and len(arguments) == len(self.converters):
            instance = self._borrow()
            # Holding the arguments' handles keeps a close() on another thread from freeing them.
            _kept_alive = instance.take(arguments, state)
            event_out = instance.event if wants_event else _NULL
            dimensions, start, lengths, group = work
            # A guard may just have put a barrier first, which the host could be holding.
            if not state.order.held and not self._enqueue(
                fast_path.ptr, instance.ptr, dimensions, start, lengths, group, 0, _NULL, event_out
            ):
                last = Handle(event_out[0], state.release_event) if wants_event else None
                state.tail.extend(last if state.in_order else None)
                self._spare.append(instance)
                if state.fast_path is None:
                    state.finish_if_too_late(fast_path.ptr)
                return None if last is None else new_event(state.context, state, last)

        # The general way, which also retries and explains what the driver has refused above.
        settings = self.convert(arguments)
        for converter, setting in zip(self.converters, settings, strict=True):
            if isinstance(setting, Argument):
                setting.admit_to(state, converter.label)
        limits.check_local_memory(sum(size_of(settings[index]) for index in self._locals))
        if self._needs_two_objects and work:
            self._check_two_objects(settings)
        sanitize = next(iter(sanitizers), None)
        if sanitize and work and self.is_sanitized:
            event: Event = sanitize(self, queue, work, arguments, settings, wait_for)
        else:
            event = self.enqueue(state, work, settings, wait_for)
        for converter, argument in zip(self.converters, arguments, strict=True):
            is_written = isinstance(converter, PointerConverter) and converter.written
            if is_written and isinstance(argument, Memory | QueueMemory):
                argument._written_by(event)
        return event if wants_event else None

    def enqueue(
        self, state: QueueState, work: Work | None, settings: list[Setting], wait_for: WaitFor
    ) -> Event:
        """Enqueue a launch that has passed the checks."""
        steps = [] if work is None else [(self._step(state, work, settings), ())]
        try:
            return enqueue(state, self.name, steps, wait_for)
        finally:  # only now, or another thread's wait could clear it before its launch
            if self._checked is not None:
                state.suspects.add(self._checked)

    def suggest(
        self, state: QueueState, size: Size, arguments: Sequence[object], offset: Size | None
    ) -> tuple[int, ...]:
        work = self._admit(state).work(size, None, offset)
        if work is None:
            raise ValueError(f"kernel {self.name!r}: an empty size has no work groups")
        function, settings = _suggesting_function(state.device), self.convert(arguments)
        instance, answer = self._borrow(), ffi.new("size_t[]", work.dimensions)
        instance.set_all(settings)
        if self._checked:
            instance.set_report(report_of(state).argument, self._checked.tags)
        start = work.offset or ffi.new("size_t[]", work.dimensions)  # rusticl 25 refuses NULL
        function(state.open(), instance.ptr, work.dimensions, start, work.size, answer)
        self._spare.append(instance)
        return tuple(answer)

    def _admit(self, state: QueueState) -> Limits:
        """Check that the kernel can run on a queue, and remember that it can."""
        if state.context._ptr != self.context._ptr:
            raise ValueError(f"kernel {self.name!r} and the queue belong to different contexts")
        limits = self._device_limits.get(state.device._ptr)
        if limits is None:
            raise ValueError(f"kernel {self.name!r} was not built for {state.device!r}")
        limits.check_local_memory(0)
        self._limits[state.device_key] = limits
        return limits

    def _check_two_objects(self, settings: list[Setting]) -> None:
        count = sum(
            isinstance(setting, Argument) and not setting.is_svm
            for converter, setting in zip(self.converters, settings, strict=True)
            if isinstance(converter, PointerConverter | ImageConverter)
        )
        feature = "launches whose only memory is an image1d_buffer_t. Pass a Buffer too"
        self.context._require(lambda device: count > 1, feature)

    def _remember_range(
        self, key: tuple[object, ...], limits: Limits, size: int, local_size: int | None
    ) -> Work | None:
        if len(self._ranges) >= _MOST_REMEMBERED_RANGES:
            self._ranges.clear()
        work = self._ranges[key] = limits.work(size, local_size, None)
        return work

    def _step(self, state: QueueState, work: Work, settings: list[Setting]) -> Function:
        indirect = [memory._as_argument(True) for memory in self.indirect]

        def enqueue_range(queue: Handle, *events: object) -> None:
            instance = self._borrow()
            instance.set_all(settings)
            instance.set_indirect(indirect)
            if self._checked:
                report = report_of(state)  # held until the enqueue, in case a wait replaces it
                instance.set_report(report.argument, self._checked.tags)
            try:
                self._api.clEnqueueNDRangeKernel(queue, instance.ptr, *work, *events)
            except OpenCLError:
                self._device_limits[state.device._ptr].explain_refusal(work)
                raise
            self._spare.append(instance)

        return enqueue_range

    def _borrow(self) -> Instance:
        try:
            return self._spare.pop()
        except IndexError:
            return Instance(self.context, self._new_kernel(), self._new_kernel, self.converters)


def _converter(name: str, context: Context, parameter: Parameter, calls: Calls) -> Converter:
    label = f"kernel {name!r}, parameter {parameter.name!r} ({parameter})"
    if parameter._kind == "array":
        return ArrayConverter(label, context, parameter)
    return converter_for(label, context, parameter, calls)


def _create_kernel(api: Api, program: Handle, symbol: bytes) -> Handle:
    return own(api, "Kernel", api.clCreateKernel(program, symbol), program)


def _suggesting_function(device: Device) -> Function:
    name, api = "clGetKernelSuggestedLocalWorkSize", device._api
    address = None
    # The extension has the same function. Intel's driver reports 3.1, but has only that one.
    if "cl_khr_suggested_local_work_size" in device.extensions:
        address = api.clGetExtensionFunctionAddressForPlatform(api.platform, f"{name}KHR".encode())
    if not address and device.numeric_version >= (3, 1):
        return api.clGetKernelSuggestedLocalWorkSize
    device._require(address, "suggesting a local size")
    return checked(name, ffi.cast(f"{name}_fn", address))
