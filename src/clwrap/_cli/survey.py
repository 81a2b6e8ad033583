"""What clwrap finds when it loads the drivers, asked of another process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import clwrap as cl
from clwrap._cli import child
from clwrap._cli.info import position_of
from clwrap._device.selection import _working_devices
from clwrap._driver import loader


class Survey(NamedTuple):
    failure: str | None = None
    """How the process ended, if it was not well."""
    attempts: Sequence[loader.Attempt] = ()
    """Each library that was tried."""
    platforms: Sequence[str] = ()
    devices: Mapping[str, str] = {}
    """Each device's description, by its position."""
    selected: str | None = None
    """The position of the device that `select_device()` gives."""
    refusal: str | None = None
    """Or else, what it raises."""


def survey(timeout: float, **variables: str) -> Survey:
    outcome = child.call(look_around, timeout, variables)
    if not outcome.messages:
        return Survey(outcome.failure or "ended the process")
    found = Survey(*outcome.messages[0])
    attempts = [loader.Attempt(*fields) for fields in found.attempts]  # JSON has made them lists
    return found._replace(failure=outcome.failure, attempts=attempts)


def look_around() -> None:
    selected = refusal = None
    try:
        selected = position_of(cl.select_device())
    except cl.NoDeviceError as error:
        refusal = str(error)
    devices = {
        position_of(device): f"{device.name} ({platform.name})"
        for platform in cl.platforms()
        for device in _working_devices(platform)
    }
    platforms = [platform.name for platform in cl.platforms()]
    child.send(Survey(None, loader.attempts(), platforms, devices, selected, refusal))
