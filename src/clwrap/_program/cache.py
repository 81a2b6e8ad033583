"""The build cache: one file for each entry, in the user's cache folder.

Nothing here raises because of the disk. An entry that cannot be read is a miss, and one that
cannot be written is dropped.
"""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b

from clwrap._device.context import Context
from clwrap._program import container
from clwrap._program.container import Header
from clwrap._runtime import log
from clwrap._runtime.process import env_flag

_LAYOUT = 3
"""Raise this when the content of entries changes, so that older ones are never found."""
_MOST_BYTES = 256 << 20
_MOST_ENTRIES = 4096
_WRITES_BETWEEN_TRIMS = 32
_KEY_BYTES = 20
_SUFFIX = ".clwrap"
_DRIVER_VARIABLES = re.compile(
    "AMD_OCL_|CLVK_|CL_CONFIG_|CLOVER_|CUDA_FORCE_|GPU_|IGC_|NEO|OCLGRIND_|POCL_|RUSTICL_|VOLCANO_"
)


class _Writes:
    """What this process has added since it last measured the folder."""

    entries = _WRITES_BETWEEN_TRIMS  # so that the first write measures it
    nbytes = 0


def folder() -> str:
    """Where the cache is, whether or not it exists yet."""
    if chosen := os.environ.get("CLWRAP_CACHE_DIR"):
        return os.path.expanduser(chosen)
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    elif sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Caches")
    else:
        base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(base, "clwrap")


def usage() -> tuple[int, int]:
    """The number of entries, and their size in bytes."""
    files = _files()
    return len(files), sum(status.st_size for status in files.values())


def clear() -> int:
    """Delete every entry, and nothing else in the folder. Returns how many there were."""
    return sum(_remove(path) for path in _files())


def key_for(context: Context, *inputs: str) -> str | None:
    """The name of what these inputs give on the context's devices. None if the cache is off."""
    if env_flag("CLWRAP_NO_CACHE"):
        return None
    platform = context.devices[0].platform
    devices = [
        (device.name, device.vendor_id, device.version, device.driver_version, device.extensions)
        for device in context.devices
    ]
    names = sorted(filter(_DRIVER_VARIABLES.match, os.environ))
    environment = [(name, os.environ.get(name)) for name in names]
    described = ascii((_LAYOUT, platform.name, platform.version, devices, environment, inputs))
    return blake2b(described.encode(), digest_size=_KEY_BYTES).hexdigest()


def load(key: str) -> tuple[Header, list[bytes]] | None:
    path = _path(key)
    try:
        with open(path, "rb") as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            header, binaries = container.unpack(file.read())
    except (OSError, ValueError):
        return None
    if header.get("key") != key:
        return None
    with suppress(OSError):
        os.utime(path)  # the least recently used entries go first
    return header, binaries


def store(key: str, header: Header, binaries: Sequence[bytes] = ()) -> None:
    data = container.pack({**header, "key": key}, binaries)
    if len(data) > _MOST_BYTES // 4:
        return
    import tempfile  # slow to import, and a cached build stores nothing

    temporary = ""
    try:
        os.makedirs(folder(), mode=0o700, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(_SUFFIX, f"{key}.", folder())
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(temporary, _path(key))
    except OSError as error:
        log.debug("the build cache was not written: %s", error)
        _remove(temporary)
    else:
        _trim_now_and_then(len(data))


def _path(key: str) -> str:
    return os.path.join(folder(), key + _SUFFIX)


def _is_private(status: os.stat_result) -> bool:
    """Entries are code that will run, so one that another user could have written is ignored."""
    if sys.platform == "win32":
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _files() -> dict[str, os.stat_result]:
    """The entries, with any temporary files that a killed process left behind."""
    found = {}
    with suppress(OSError), os.scandir(folder()) as listing:
        for file in listing:
            key = file.name.partition(".")[0]
            is_key = len(key) == 2 * _KEY_BYTES and not key.strip("0123456789abcdef")
            if is_key and file.name.endswith(_SUFFIX):
                with suppress(OSError):  # another process has just removed it
                    found[file.path] = file.stat()
    return found


def _remove(path: str) -> bool:
    try:
        os.remove(path)
    except OSError:
        return False
    return True


def _trim_now_and_then(written: int) -> None:
    """Keep the folder within its limits, without listing it after every write."""
    _Writes.entries += 1
    _Writes.nbytes += written
    if _Writes.entries <= _WRITES_BETWEEN_TRIMS and _Writes.nbytes < _MOST_BYTES // 16:
        return
    _Writes.entries = _Writes.nbytes = 0
    newest_first = sorted(_files().items(), key=lambda file: file[1].st_mtime, reverse=True)
    total = 0
    for count, (path, status) in enumerate(newest_first, 1):
        total += status.st_size
        if total > _MOST_BYTES or count > _MOST_ENTRIES:
            _remove(path)
