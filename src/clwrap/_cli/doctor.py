"""`clwrap doctor`. Drivers are loaded only in other processes, since a broken one can crash."""

from __future__ import annotations

import os
import platform
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import clwrap as cl
from clwrap._cli import registry
from clwrap._cli.survey import Survey, survey
from clwrap._driver.loader import Attempt
from clwrap._driver.quirks import Quirks
from clwrap._runtime import process

DEFAULT_TIMEOUT = 30.0

_CPU_EXTRA = "pip install intel-opencl-rt intel-cmplr-lib-rt"
_CHECK_ACCESS = (
    "if you have such a device, check that its kernel driver is loaded and that you may open it "
    "(groups render and video; in a container, pass the GPU in)"
)


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    text: str
    fix: str = ""


def run(timeout: float) -> int:
    speedups = "with" if process.speedups else "without"
    print(
        f"clwrap {cl.__version__} {speedups} its C module, Python {platform.python_version()}, "
        f"{platform.system()} {platform.machine()}"
    )
    found = survey(timeout)
    sections = {"Loader": _loading(found)}
    if sys.platform == "linux" and not os.environ.get("CLWRAP_LIBRARY"):
        sections["Drivers"] = _Drivers(found, timeout).findings()
    sections["Devices"] = _devices(found)
    problems = 0
    for title, findings in sections.items():
        print(f"\n{title}")
        for level, text, fix in findings:
            problems += level == "problem"
            print(f"  {level:<9}{text}" + (f"\n  {'':<9}fix: {fix}" if fix else ""), flush=True)
    print(f"\n{problems} problem(s) found." if problems else "\nNo problems found.")
    return 1 if problems else 0


def _loading(found: Survey) -> Iterator[Finding]:
    if found.failure:
        fix = "remove or reinstall the driver at fault"
        yield Finding("problem", f"loading the drivers {found.failure}", fix)
    loaders = [
        each
        for each in found.attempts
        if each.source == "the system's ICD loader" and each.outcome != "broken platform"
    ]
    if opened := [each for each in loaders if each.outcome != "cannot be opened"]:
        yield Finding("ok" if opened[0].outcome == "loaded" else "problem", str(opened[0]))
    elif loaders:
        yield Finding(
            # The `cpu` extra needs no loader, and may be all that the user wants.
            "note" if found.devices else "problem",
            f"there is no ICD loader, so no system driver can be found: {loaders[0]}",
            "install one (Debian and Ubuntu: ocl-icd-libopencl1; Fedora and Arch: ocl-icd; "
            "Windows: your GPU's driver has it), or name a driver in CLWRAP_LIBRARY",
        )
    yield from (_other_source(each) for each in found.attempts if each not in loaders)


def _other_source(attempt: Attempt) -> Finding:
    line, is_override = str(attempt), attempt.source == "CLWRAP_LIBRARY"
    if attempt.outcome == "not installed":
        return Finding("note", line)
    if attempt.platforms:
        return Finding("ok", line + "; nothing else is searched" * is_override)
    if attempt.outcome == "broken platform":
        return Finding("problem", line, "reinstall that driver")
    if is_override:
        return Finding("problem", line, "unset it, or set it to an ICD loader or a working driver")
    return Finding("problem", line, f"it needs both of its packages: {_CPU_EXTRA}")


def _devices(found: Survey) -> Iterator[Finding]:
    for position, description in found.devices.items():
        default = ", the default" if position == found.selected else ""
        yield Finding("ok", f"{position}  {description}{default}")
    query = os.environ.get("CLWRAP_DEVICE")
    if not found.attempts:
        yield Finding("note", "none can be listed until the drivers load")
    elif not found.devices:
        fix = f"install your GPU's driver, or a CPU's: {_CPU_EXTRA}, or Debian's pocl-opencl-icd"
        yield Finding("problem", "there is no device", fix)
    elif found.selected is None and query:
        fix = "unset it, or use one of the positions above"
        yield Finding("problem", f"CLWRAP_DEVICE={query} matches no available device", fix)
    elif found.selected is None:
        yield Finding("problem", "no device is available", "end the programs that have them")


class _Drivers:
    """Tries each driver that is registered or installed by itself, without the ICD loader."""

    def __init__(self, found: Survey, timeout: float) -> None:
        self._found, self._timeout = found, timeout
        self._vendors, self._variable = registry.vendors()
        self._registered: list[str] = []

    def findings(self) -> Iterator[Finding]:
        if self._variable is not None:
            yield Finding("note", f"{self._variable} makes the loader use {self._vendors} alone")
        if os.path.isdir(self._vendors):
            yield from self._folder()
        elif self._vendors.suffix == ".icd":
            yield self._icd_file(self._vendors)
        elif self._variable == "OCL_ICD_VENDORS" and ".so" in self._vendors.name:
            yield self._library("OCL_ICD_VENDORS", str(self._vendors))
        elif self._variable is not None:
            yield Finding("problem", f"{self._vendors} is not a folder", f"unset {self._variable}")
        else:
            yield Finding("note", f"{self._vendors} does not exist, so no driver is registered")
        for library in registry.extra_libraries():
            yield self._library("OCL_ICD_FILENAMES", library)
        for vendor, name in registry.KNOWN_DRIVERS.items():
            if not any(registry.same_driver(name, each) for each in self._registered):
                yield from self._unregistered(vendor, name)

    def _folder(self) -> Iterator[Finding]:
        try:
            files = sorted(self._vendors.iterdir())
        except OSError as error:
            fix = f"chmod a+rx {shlex.quote(str(self._vendors))}"
            yield Finding("problem", f"{self._vendors} cannot be listed: {error.strerror}", fix)
            return
        if not files:
            yield Finding("note", f"{self._vendors} is empty, so no driver is registered")
        for file in files:
            if file.suffix == ".icd":
                yield self._icd_file(file)
            else:
                yield Finding("note", f"{file} is ignored: its name does not end in .icd")

    def _icd_file(self, file: Path) -> Finding:
        fix = "make it a readable file of one line, the driver's library, or delete it"
        try:
            library = registry.library_in(file)
        except OSError as error:
            return Finding("problem", f"{file} cannot be read: {error.strerror}", fix)
        if not library.strip():
            return Finding("problem", f"{file} has nothing on its first line", fix)
        if library != library.strip():
            self._registered.append(library.strip())
            text = f"{file} has stray spaces or line ends, which the loader keeps: {library!r}"
            return Finding("problem", text, fix)
        return self._library(str(file), library)

    def _library(self, origin: str, library: str) -> Finding:
        self._registered.append(library)
        alone, subject = self._try(library), f"{origin} names {library}"
        remove = f"reinstall the driver, or remove {origin}"
        if alone.failure:
            return Finding("problem", f"{subject}, which {alone.failure}", remove)
        attempt = alone.attempts[0]
        if attempt.outcome == "cannot be opened":
            why = _why_unopened(library, attempt.reason)
            return Finding("problem", f"{subject}, {why}", remove)
        if attempt.outcome == "unusable":
            return Finding("problem", f"{subject}, which does not work: {attempt.reason}", remove)
        if not alone.devices:
            cures = (Quirks(name).cure_for_no_devices for name in alone.platforms)
            return Finding(
                "note" if self._found.devices else "problem",
                f"{subject}, which loads but finds no device",
                next(filter(None, cures), _CHECK_ACCESS),
            )
        if self._found.attempts and not self._is_listed(alone):
            return Finding(
                "problem",
                f"{subject}, which works, but the ICD loader does not list it",
                f"install or update the loader, or set CLWRAP_LIBRARY={shlex.quote(library)}",
            )
        return Finding("ok", f"{subject}: {', '.join(alone.devices.values())}")

    def _unregistered(self, vendor: str, name: str) -> Iterator[Finding]:
        path = registry.find_installed(name)
        if path is None:
            evidence, fix = registry.KERNEL_DRIVERS.get(vendor, ("", ""))
            if os.path.exists(evidence):
                text = f"{vendor}'s kernel driver is loaded, but its OpenCL library {name}"
                yield Finding("problem", f"{text} is missing", fix)
        elif self._variable and any(
            registry.same_driver(name, each) for each in registry.system_libraries()
        ):
            yield Finding("note", f"{self._variable} hides the {vendor} driver, {path}")
        elif not self._is_listed(self._try(path)):
            folder = self._vendors if os.path.isdir(self._vendors) else registry.SYSTEM_FOLDER
            quoted = shlex.quote(path)
            icd_file = shlex.quote(str(folder / f"{vendor.lower()}.icd"))
            yield Finding(
                "problem",
                f"the {vendor} driver is installed ({path}), but no .icd file registers it",
                f"as root, mkdir -p {shlex.quote(str(folder))} && echo {quoted} > {icd_file} "
                f"(or, for clwrap alone, set CLWRAP_LIBRARY={quoted})",
            )

    def _try(self, library: str) -> Survey:
        return survey(self._timeout, CLWRAP_LIBRARY=library)

    def _is_listed(self, alone: Survey) -> bool:
        return bool(alone.platforms) and set(alone.platforms) <= set(self._found.platforms)


def _why_unopened(library: str, reason: str) -> str:
    """The system's message starts with the file that it could not find."""
    culprit, _, rest = reason.partition(": ")
    if "No such file" not in rest:
        return f"which cannot be opened: {reason}"
    if culprit == library:
        return "which does not exist"
    return f"which needs {culprit}, and that is missing"
