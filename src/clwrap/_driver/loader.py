"""Finds the ICD loader and the `cpu` extra's driver, on first use."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._driver.api import Api, checked, enumerate_handles, symbol
from clwrap._driver.quirks import cures_for_miscompilation
from clwrap._runtime import process
from clwrap._runtime.process import Drivers
from clwrap.errors import Error, NoDeviceError, OpenCLError

LOADER_NAMES = {
    "win32": ["OpenCL.dll"],
    "darwin": ["/System/Library/Frameworks/OpenCL.framework/OpenCL"],
}.get(sys.platform, ["libOpenCL.so.1", "libOpenCL.so"])

_INTEL_LIBRARIES = ("libintelocl.so", "intelocl64.dll")

Source = Literal["the system's ICD loader", "CLWRAP_LIBRARY", "the `cpu` extra"]


class Attempt(NamedTuple):
    """What came of looking for platforms in one library."""

    source: Source
    path: str
    outcome: Literal["loaded", "not installed", "cannot be opened", "unusable", "broken platform"]
    reason: str = ""
    """The system's or the driver's own words, for what went wrong."""
    platforms: int = 0

    def __str__(self) -> str:
        library = f"{self.source} ({self.path})"
        return {
            "loaded": f"{library}: {self.platforms} platform(s)",
            "not installed": f"{self.source}: not installed",
            "cannot be opened": f"{library}: cannot be opened: {self.reason}",
            "unusable": f"{library}: {self.reason}",
            "broken platform": f"a platform of {self.path} does not answer: {self.reason}",
        }[self.outcome]


_apis: list[Api] = []
_attempts: list[Attempt] = []


def apis() -> Iterator[Api]:
    """Each platform's functions. A driver is loaded only when the iteration reaches it."""
    process.check_not_forked()
    position = 0
    while _has_more(position):
        yield _apis[position]
        position += 1


def api_for(handle: int) -> Api:
    """The functions of the platform that made a handle."""
    for api in apis():
        if api.owns(handle):
            return api
    raise ValueError(f"{handle:#x} is not a handle of any OpenCL platform that clwrap has found")


def attempts() -> list[Attempt]:
    """Search everywhere, and say what was found in each place."""
    list(apis())
    return list(_attempts)


def no_device_error() -> NoDeviceError:
    searched = "".join(f"  - {attempt}\n" for attempt in attempts())
    cures = "".join(f"{cure}.\n" for api in _apis if (cure := api.quirks.cure_for_no_devices))
    if getattr(sys, "frozen", False):  # by PyInstaller or the like, where pip cannot help
        advice = (
            "This application has no driver of its own, since clwrap's `cpu` extra is not "
            "bundled. Install your GPU's driver or a CPU's, or name one in CLWRAP_LIBRARY."
        )
    else:
        advice = (
            "Install your GPU's driver, or a CPU driver: clwrap's `cpu` extra (Intel's runtime: "
            "pip install intel-opencl-rt intel-cmplr-lib-rt) or PoCL (Debian: pocl-opencl-icd). "
            "`clwrap doctor` checks the installation."
        )
    return NoDeviceError(f"no OpenCL device was found. Searched:\n{searched}{cures}{advice}")


def _has_more(known: int) -> bool:
    if not _sources or len(_apis) > known:
        return len(_apis) > known
    return process.start_driver(partial(_load_more, known))


def _load_more(known: int) -> bool:
    while len(_apis) == known and _sources:
        Drivers.started = True
        _sources[0]()
        del _sources[0]
        _repair_environment()
    return len(_apis) > known


def _repair_environment() -> None:
    """The Khronos loader cuts this list at its first colon, so child processes lose drivers."""
    if drivers := os.environ.get("OCL_ICD_FILENAMES"):
        os.putenv("OCL_ICD_FILENAMES", drivers)


def _only_library() -> str | None:
    """The library to use instead of all others. Other drivers crash under the oclgrind command."""
    preloaded = os.environ.get("LD_PRELOAD", "").replace(":", " ").split()
    oclgrind = [path for path in preloaded if path.endswith("liboclgrind-rt.so")]
    simulator = oclgrind[0].removesuffix(".so") + "-icd.so" if oclgrind else None
    return os.environ.get("CLWRAP_LIBRARY") or simulator


def _load_system() -> None:
    if override := _only_library():
        _load(override, "CLWRAP_LIBRARY")
        return
    for name in LOADER_NAMES:
        if _load(name, "the system's ICD loader"):
            return


def _load_cpu_extra() -> None:
    if _only_library() or any(map(_duplicates_cpu_extra, _apis)):
        return
    path = find_cpu_extra()
    if path is None:
        _attempts.append(Attempt("the `cpu` extra", "", "not installed"))
    else:
        _load(path, "the `cpu` extra")


_sources: list[Callable[[], None]] = [_load_system, _load_cpu_extra]


def _duplicates_cpu_extra(api: Api) -> bool:
    if not api.quirks.duplicates_the_cpu_extra:
        return False
    count = ffi.new("cl_uint *")
    api.raw.clGetDeviceIDs(api.platform, c.CL_DEVICE_TYPE_CPU, 0, ffi.NULL, count)
    return bool(count[0])


def find_cpu_extra() -> str | None:
    """The path of Intel's runtime, read from its wheel's list of installed files.

    importlib.metadata would do, but importing it takes longer than importing clwrap.
    """
    for folder in sys.path:
        try:
            wheels = [name for name in os.listdir(folder) if name.startswith("intel_opencl_rt-")]
            for wheel in wheels:
                with open(os.path.join(folder, wheel, "RECORD"), encoding="utf-8") as record:
                    for line in record:
                        file = line.split(",")[0]
                        if os.path.basename(file) in _INTEL_LIBRARIES:
                            return os.path.normpath(os.path.join(folder, file))
        except OSError:
            continue
    return None


def _load(path: str, source: Source) -> bool:
    """Add the platforms of a loader or a driver. Returns whether the library opened."""
    try:
        library = process.immortal(ffi.dlopen(path))  # cffi unloads a library that is collected
    except OSError as error:
        reason = str(error).split(": ", 1)[-1].split(".  Additionally")[0]
        _attempts.append(Attempt(source, path, "cannot be opened", reason))
        return False
    try:
        platforms, loader = _list_platforms(library)
    except Error as error:
        _attempts.append(Attempt(source, path, "unusable", str(error)))
        return True
    _attempts.append(Attempt(source, path, "loaded", platforms=len(platforms)))
    for platform in platforms:
        if all(api.platform != platform for api in _apis):
            try:
                _add(Api(platform, loader))
            except Error as error:  # one broken driver must not hide the others
                _attempts.append(Attempt(source, path, "broken platform", str(error)))
    return True


def _add(api: Api) -> None:
    for name, value in cures_for_miscompilation(api.version_text).items():
        os.environ.setdefault(name, value)
    _apis.append(api)


def _list_platforms(library: Any) -> tuple[list[int], Any]:
    """A library's platforms, and the library again if it is a loader rather than a driver."""
    driver_entry = None
    if symbol(library, "clGetExtensionFunctionAddress"):
        driver_entry = library.clGetExtensionFunctionAddress(b"clIcdGetPlatformIDsKHR")
    if driver_entry:
        list_ids, loader = ffi.cast("clIcdGetPlatformIDsKHR_fn", driver_entry), None
    elif symbol(library, "clGetPlatformIDs"):
        list_ids, loader = library.clGetPlatformIDs, library
    else:
        raise Error("not an OpenCL library")
    try:
        return enumerate_handles(checked("clGetPlatformIDs", list_ids)), loader
    except OpenCLError as error:
        if error.code == c.CL_PLATFORM_NOT_FOUND_KHR:
            return [], loader
        raise
