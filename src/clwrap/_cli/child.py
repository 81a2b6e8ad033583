"""Running a function in another process, where a driver may crash or hang."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

_PREFIX = "clwrap-message "  # drivers print too
_SECONDS_TO_DIE = 5  # a process that is stuck in the kernel's driver never does


class Outcome(NamedTuple):
    messages: list[Any]
    """What the function sent before it ended."""
    failure: str | None
    """How the process ended, if it was not well: "crashed with SIGSEGV"."""


def send(message: object) -> None:
    """Report to the parent, from the child."""
    print(f"\n{_PREFIX}{json.dumps(message)}", flush=True)


def call(
    function: Callable[..., None], timeout: float, variables: Mapping[str, str], *arguments: str
) -> Outcome:
    """Run a module's function in a new interpreter, with these environment variables added."""
    code = f"from {function.__module__} import {function.__name__} as run; run(*{arguments!r})"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **variables}
    # Files, not pipes: a compiler that the driver has started could hold a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", code],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
        )
        try:
            status = _status_within(process, timeout)
        finally:
            process.kill()
            _status_within(process, _SECONDS_TO_DIE)
        output.seek(0)
        errors.seek(0)
        lines = output.read().decode(errors="replace").split("\n")[:-1]  # the complete ones
        last_words = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    messages = [json.loads(line[len(_PREFIX) :]) for line in lines if line.startswith(_PREFIX)]
    if status == 0:
        return Outcome(messages, None)
    return Outcome(messages, _ending(status, timeout) + (f": {last_words}" if last_words else ""))


def _status_within(process: subprocess.Popen[bytes], seconds: float) -> int | None:
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None


def _ending(status: int | None, timeout: float) -> str:
    if status is None:
        return f"did not end within {timeout:g} s"
    if status > 0:
        return f"ended the process with status {status}"
    names = {int(member): member.name for member in signal.Signals}
    return f"crashed with {names.get(-status, f'signal {-status}')}"
