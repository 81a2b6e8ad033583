"""Platforms, devices and contexts."""

from clwrap._device.context import Context as Context
from clwrap._device.device import Device as Device
from clwrap._device.device import Platform as Platform
from clwrap._device.device import platforms as platforms
from clwrap._device.selection import devices as devices
from clwrap._device.selection import select_device as select_device

_find_device = Device._unpickle  # the name in the pickles of clwrap 1.0
