"""Queues that kernels enqueue kernels on."""

from __future__ import annotations

import operator

from clwrap._cdef import constants as c
from clwrap._device.context import Context, open_context
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.handle import Handle, releaser
from clwrap._driver.info import Info, number
from clwrap._driver.resource import foreign, retain_if
from clwrap._memory.kernel_argument import Bindable
from clwrap._queue.queue import create_queue
from clwrap._queue.release import after_all_commands
from clwrap.enums import DeviceEnqueueCapabilities, QueueProperties


class DeviceQueue(Bindable):
    """A queue on the device, for `enqueue_kernel` in OpenCL C. It is a `queue_t` argument.

    Args:
        context: The context.
        device: One of the context's devices. The default is the first.
        nbytes: The queue's size. The default is the device's preferred one.
        default: Make it the queue that `get_default_queue()` returns, if there is none yet.
    """

    nbytes = Info(c.CL_QUEUE_SIZE, number)
    """The queue's size."""

    def __init__(
        self,
        context: Context,
        device: Device | None = None,
        *,
        nbytes: int | None = None,
        default: bool = True,
    ) -> None:
        open_context(context)
        api, device = context._api, context._device(device)
        supported = device.numeric_version >= (2, 0) and device.max_on_device_queues > 0
        device._require(supported, "device-side queues")
        flags = QueueProperties.ON_DEVICE | QueueProperties.OUT_OF_ORDER
        if default:
            flags |= QueueProperties.ON_DEVICE_DEFAULT
        if nbytes is not None:
            limit = device.queue_on_device_max_size
            if not 0 < operator.index(nbytes) <= limit:
                raise ValueError(
                    f"a device queue of {nbytes} bytes: {device!r} allows 1 to {limit}"
                )
        ptr = create_queue(context, device, flags, nbytes or 0)
        self._context, self._device = context, device
        self._attach(api, _own(context, ptr), context)

    @classmethod
    def from_int_ptr(
        cls, ptr: int, context: Context | None = None, *, retain: bool = True
    ) -> DeviceQueue:
        """Wrap another library's device-side queue.

        `ptr` is the handle, and `context` its context, if you have that wrapped already. With
        `retain=False`, this takes over the caller's reference.
        """
        api, ptr = foreign(ptr)

        def ask(parameter: int) -> int:
            return number(query(api.clGetCommandQueueInfo, ptr, parameter))

        if not ask(c.CL_QUEUE_PROPERTIES) & c.CL_QUEUE_ON_DEVICE:
            raise ValueError(f"{ptr:#x} is a host queue: use CommandQueue.from_int_ptr")
        queue = cls.__new__(cls)
        queue._context = context = Context._of_foreign(ask(c.CL_QUEUE_CONTEXT), context)
        queue._device = Device.from_int_ptr(ask(c.CL_QUEUE_DEVICE))
        retain_if(retain, api, "CommandQueue", ptr)
        queue._attach(api, _own(context, ptr), context)
        return queue

    @property
    def device(self) -> Device:
        """The device that the queue is on."""
        return self._device

    def make_default(self) -> None:
        """Make this the queue that `get_default_queue()` returns, in place of another."""
        device = self._device
        replaceable = (2, 1) <= device.numeric_version < (3, 0) or (
            device._reported(c.CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)
            & DeviceEnqueueCapabilities.REPLACEABLE_DEFAULT
        )
        device._require(replaceable, "replacing the default device-side queue")
        self._api.clSetDefaultDeviceCommandQueue(
            self._context._open(), device._open(), self._open()
        )

    def _query(self, parameter: int) -> bytes:
        return query(self._api.clGetCommandQueueInfo, self._open(), parameter)

    def _describe(self) -> str:
        return f"on {self._device._label!r}"


def _own(context: Context, ptr: int) -> Handle:
    release = releaser(context._api, "CommandQueue")
    return Handle(ptr, release, context._handle, after_all_commands(context))
