"""Platforms, devices and contexts."""

from clwrap._device.context import Context as Context
from clwrap._device.device import Device as Device
from clwrap._device.device import Platform as Platform
from clwrap._device.device import platforms as platforms
from clwrap._device.selection import devices as devices
from clwrap._device.selection import select_device as select_device
from clwrap._runtime.old_names import _find_device as _find_device
