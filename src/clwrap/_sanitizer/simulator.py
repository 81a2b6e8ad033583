"""Catching what Oclgrind reports while a kernel runs. It only prints that, or logs it."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable

from clwrap._kernel.faults import Locate
from clwrap._runtime.locks import RLock

_REPORT = re.compile(r"(?ms)^(?P<fault>[^\t\n][^\n]*)\n\tKernel: (?P<details>.*?)(?=^[^\t]|\Z)")
_PLACE = re.compile(r"At line (\d+) \(column \d+\) of (.*):")
_WORK_ITEM = re.compile(r"Global(\([\d,]+\))")
_STANDARD_ERROR = 2

_redirecting = RLock()


class Simulator:
    has_fallen_silent = False
    """It stops reporting after a thousand faults in the process."""


def first_report(run: Callable[[], object], locate: Locate) -> str:
    """Call `run`, and say what the simulator found first, if anything."""
    with _redirecting:
        log = os.environ.get("OCLGRIND_LOG")
        output = _logged(run, log) if log else _printed(run)
    text = output.decode(errors="replace")
    Simulator.has_fallen_silent |= "suppressing further errors" in text
    report = _REPORT.search(text)
    if report is None:
        if not log:
            os.write(_STANDARD_ERROR, output)  # another thread's, perhaps
        return ""
    found = re.sub(r" address 0x\w+", "", report["fault"]).replace(" at global", " in global")
    if work_item := _WORK_ITEM.search(report["details"]):
        found += f", by work item {work_item[1].replace(',', ', ')}"
    if place := _PLACE.search(report["details"]):
        found += f", at {locate(place[2], int(place[1]))}"
    return found


def _printed(run: Callable[[], object]) -> bytes:
    with tempfile.TemporaryFile() as file:
        original = os.dup(_STANDARD_ERROR)
        try:
            os.dup2(file.fileno(), _STANDARD_ERROR)
            run()
        finally:
            os.dup2(original, _STANDARD_ERROR)
            os.close(original)
        file.seek(0)
        return file.read()


def _logged(run: Callable[[], object], path: str) -> bytes:
    with open(path, "rb") as file:
        file.seek(0, os.SEEK_END)
        run()
        return file.read()
