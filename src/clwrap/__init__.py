"""Idiomatic, safe and fast OpenCL for Python."""

from clwrap import types
from clwrap._context import Context
from clwrap._device import Device, Platform, platforms
from clwrap._selection import devices, select_device
from clwrap.enums import *  # noqa: F403
from clwrap.errors import *  # noqa: F403
from clwrap.types import struct

__version__ = "1.0.0"
