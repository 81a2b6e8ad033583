"""Command queues."""

from __future__ import annotations

import threading
from functools import partial

from clwrap._cdef import constants as c
from clwrap._device.context import Context, open_context
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.handle import Handle, own
from clwrap._driver.info import Info, forget_answers, member, number
from clwrap._driver.resource import Resource, foreign, retain_if
from clwrap._queue.enqueue import enqueue
from clwrap._queue.event import Event, WaitFor
from clwrap._queue.poller import poller
from clwrap._queue.state import QueueState, traces
from clwrap._runtime import process
from clwrap._runtime.callbacks import dispatcher
from clwrap._runtime.process import Drivers
from clwrap._runtime.signals import uninterruptible
from clwrap.enums import QueueProperties

_CALLBACK_GRACE_SECONDS = 1.0


class CommandQueue(Resource):
    """A stream of commands for one device. By default each starts after the one before has ended.

    Closing a queue finishes it. When an exception leaves its `with` block, it does not wait.

    Args:
        context: The context.
        device: One of the context's devices. The default is the first.
        profiling: Record the timings that `Event.profile` gives.
        out_of_order: Let commands run in any order that wait lists and barriers allow.

    Examples:
        >>> context = cl.Context()
        >>> queue = cl.CommandQueue(context)
        >>> event = cl.Buffer(context, 4, np.int32).fill(queue, 7)
        >>> queue.finish()
        >>> event.status.name
        'COMPLETE'
    """

    __slots__ = ("_state",)

    _CLOSING_RANK = 1

    properties = Info(c.CL_QUEUE_PROPERTIES, member(QueueProperties))
    """The queue's options."""
    reference_count = Info(c.CL_QUEUE_REFERENCE_COUNT, number, changes=True)
    """The driver's count of references, for debugging."""

    def __init__(
        self,
        context: Context,
        device: Device | None = None,
        *,
        profiling: bool = False,
        out_of_order: bool = False,
    ) -> None:
        owner = open_context(context)
        device = context._device(device)
        offered, properties = device.queue_properties, QueueProperties(0)
        if profiling or (traces and QueueProperties.PROFILING in offered):
            device._require(QueueProperties.PROFILING in offered, "profiling")
            properties |= QueueProperties.PROFILING
        if out_of_order:
            device._require(QueueProperties.OUT_OF_ORDER in offered, "out-of-order queues")
            properties |= QueueProperties.OUT_OF_ORDER
        ptr = create_queue(context, device, properties)
        self._start(context, device, own(context._api, "CommandQueue", ptr, owner), properties)

    def _start(self, context: Context, device: Device, handle: Handle, properties: int) -> None:
        poller.service.start()  # now, since Python 3.12 starts no thread at exit
        self._state = QueueState(self, context, device, handle, properties)
        self._attach(context._api, handle, context)
        context._adopt(self._state)

    @classmethod
    def from_int_ptr(
        cls, ptr: int, context: Context | None = None, *, retain: bool = True
    ) -> CommandQueue:
        """Wrap another library's `cl_command_queue`.

        Args:
            ptr: The handle.
            context: Its context, if you have that wrapped already.
            retain: Take a reference of our own, rather than take over the caller's.
        """
        api, ptr = foreign(ptr)

        def ask(parameter: int) -> int:
            return number(query(api.clGetCommandQueueInfo, ptr, parameter))

        context = Context._of_foreign(ask(c.CL_QUEUE_CONTEXT), context)
        device = context._device(Device.from_int_ptr(ask(c.CL_QUEUE_DEVICE)))
        properties = ask(c.CL_QUEUE_PROPERTIES)
        if properties & c.CL_QUEUE_ON_DEVICE:
            raise ValueError(f"{ptr:#x} is a device-side queue: use DeviceQueue.from_int_ptr")
        retain_if(retain, api, "CommandQueue", ptr)
        queue = cls.__new__(cls)
        queue._start(context, device, own(api, "CommandQueue", ptr, context._open()), properties)
        queue._state.shared = True
        return queue

    @property
    def int_ptr(self) -> int:
        """The OpenCL handle, for other libraries. It is valid until this object is closed."""
        handle, state = self._open(), self._state
        if not state.shared:
            state.shared = True
            state.await_transfers()  # the other library could overtake them
        return handle.ptr

    @property
    def context(self) -> Context:
        """The queue's context."""
        return self._state.context

    @property
    def device(self) -> Device:
        """The device that runs the commands."""
        return self._state.device

    def flush(self) -> None:
        """Make sure that the device gets the commands so far, without waiting for them."""
        self._open()
        self._state.flush()

    def finish(self) -> None:
        """Wait for every command so far. Raises a failure that nothing has reported yet."""
        state = open_state(self)
        state.finish()
        if state.fast_path is None and (failure := state.take_failure()) is not None:
            raise failure
        if state.suspects:
            state.raise_fault()

    def marker(self, *, wait_for: WaitFor = ()) -> Event:
        """An event that ends after `wait_for` or, if that is empty, after all earlier commands.

        Does not wait.
        """
        return enqueue(open_state(self), "marker", (), wait_for, scope="marker")

    def barrier(self, *, wait_for: WaitFor = ()) -> Event:
        """Enqueue a marker that all later commands wait for, on an out-of-order queue too.

        Returns the command's event, without waiting.
        """
        state = open_state(self)
        step = (state.api.clEnqueueBarrierWithWaitList, ())
        return enqueue(state, "barrier", [step], wait_for, scope="barrier")

    def close(self) -> None:
        """Wait for the queue's commands, and release it.

        Raises a failure that nothing has reported yet.
        """
        if self._handle is None or Drivers.forked:
            return
        try:
            self._close_children(wait=True)
            self._state.finish()  # not self.finish(): another thread may be closing it too
            if (failure := self._state.take_failure()) is not None:
                raise failure
            if self._state.suspects:
                self._state.raise_fault()
        except BaseException:
            self._close(wait=False)
            raise
        self._close(wait=True)

    def _close(self, wait: bool) -> None:
        if self._handle is None:
            return
        try:
            self._close_children(wait)
            if wait:
                self._state.finish()
                if self._state.callbacks and threading.get_ident() not in dispatcher.threads:
                    # They may use the queue, or enqueue more on it.
                    self._state.await_callbacks(_CALLBACK_GRACE_SECONDS)
                    self._state.finish()
                self._state.log_fault()
        finally:
            self._retire()

    @uninterruptible
    def _retire(self) -> None:
        self._handle = None
        forget_answers(self)
        self._state.retire()

    def _query(self, parameter: int) -> bytes:
        return query(self._api.clGetCommandQueueInfo, self._open(), parameter)

    def _describe(self) -> str:
        state = self._state
        options = ", profiling" * state.profiling + ", out of order" * (not state.in_order)
        return f"on {state.device._label!r}{options}"


def create_queue(context: Context, device: Device, properties: int = 0, nbytes: int = 0) -> int:
    """A new queue in the driver. Only a device-side queue has a size."""
    api, handle = context._api, context._open()
    if api.version < (2, 0):
        create = partial(api.clCreateCommandQueue, handle, device._open(), properties)
    else:
        size = [c.CL_QUEUE_SIZE, nbytes] if nbytes else []
        listed = [c.CL_QUEUE_PROPERTIES, properties, *size, 0]
        create = partial(api.clCreateCommandQueueWithProperties, handle, device._open(), listed)
    return int(process.start_driver(create))


def private_queue(context: Context) -> Handle:
    """A queue for clwrap's own work. The program's commands never hold it up; no trace shows it."""
    return context._helper(_new_private_queue)


def _new_private_queue(context: Context) -> Handle:
    ptr = create_queue(context, context.devices[0])
    return own(context._api, "CommandQueue", ptr, context._open())


def open_state(queue: CommandQueue) -> QueueState:
    """The state of the queue that a command was given."""
    if not isinstance(queue, CommandQueue):
        raise TypeError(f"the first argument must be a CommandQueue, got {type(queue).__name__}")
    state = queue._state
    if state.closed:
        process.check_not_forked()
        queue._raise_closed()
    return state
