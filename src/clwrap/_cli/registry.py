"""Where Linux's ICD loaders look for drivers, and where drivers are installed."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from pathlib import Path

SYSTEM_FOLDER = Path("/etc/OpenCL/vendors")

KNOWN_DRIVERS = {
    "NVIDIA": "libnvidia-opencl.so.1",
    "AMD": "libamdocl64.so",
    "Intel": "libigdrcl.so",
    "PoCL": "libpocl.so.2",
}
KERNEL_DRIVERS = {
    "NVIDIA": (
        "/proc/driver/nvidia/version",
        "install the driver's OpenCL package (Debian: nvidia-opencl-icd). Start a container with "
        "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
    ),
}
"""A file that shows a vendor's kernel driver to be loaded, and how to get its OpenCL library."""
_LIBRARY_FOLDERS = (
    "/usr/lib/*-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/lib",
    "/usr/local/nvidia/lib64",
    "/opt/rocm/lib",
    "/usr/lib/*-linux-gnu/intel-opencl",
    "/usr/lib*/intel-opencl",
)


def vendors() -> tuple[Path, str | None]:
    """The folder, `.icd` file or library that the loader uses, and the variable that chose it."""
    folder = os.environ.get("OPENCL_VENDOR_PATH")
    if chosen := os.environ.get("OCL_ICD_VENDORS"):
        in_folder = Path(folder or SYSTEM_FOLDER, chosen)
        is_bare_name = chosen.endswith(".icd") and "/" not in chosen and os.path.exists(in_folder)
        return in_folder if is_bare_name else Path(chosen), "OCL_ICD_VENDORS"
    return (Path(folder), "OPENCL_VENDOR_PATH") if folder else (SYSTEM_FOLDER, None)


def extra_libraries() -> list[str]:
    """The drivers that some loaders add to those of the folder."""
    return [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep) if name]


def library_in(icd_file: Path) -> str:
    """What an `.icd` file names. Like the loader, this takes the first line as it is."""
    return os.fsdecode(icd_file.read_bytes().partition(b"\n")[0].partition(b"\0")[0])


def system_libraries() -> Iterator[str]:
    """The drivers that are registered for a program without any of the loader's variables."""
    for icd_file in glob.glob(str(SYSTEM_FOLDER / "*.icd")):
        try:
            yield library_in(Path(icd_file))
        except OSError:
            continue


def find_installed(name: str) -> str | None:
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    folders += [folder for pattern in _LIBRARY_FOLDERS for folder in _native_first(pattern)]
    paths = (os.path.join(folder, name) for folder in folders if folder)
    return next(filter(os.path.exists, paths), None)


def _native_first(pattern: str) -> list[str]:
    """A system with 32-bit libraries too has a folder for each architecture."""
    return sorted(glob.glob(pattern), key=lambda folder: os.uname().machine not in folder)


def same_driver(library: str, other: str) -> bool:
    """Whether two names are of one library, whatever their folders and version suffixes."""
    return os.path.basename(library).split(".so")[0] == os.path.basename(other).split(".so")[0]
