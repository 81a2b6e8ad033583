"""The format of exported binaries and cache entries: a JSON header, then drivers' binaries.

Users store these, so every version must stay readable. Version 1, with little-endian numbers:

    8 bytes    MAGIC
    4 bytes    the version
    4 bytes    the CRC-32 of everything after it
    4 bytes    the length of the header
    header     a JSON object in UTF-8, whose "sizes" lists the lengths of the binaries
    binaries   one after another
"""

import io
import json
import struct
import zlib
from collections.abc import Sequence
from typing import Any

MAGIC = b"\x89CLWRAP\n"

_VERSION = 1
_PREFIX = struct.Struct("<8sII")
_HEADER_LENGTH = struct.Struct("<I")

Header = dict[str, Any]


def pack(header: Header, binaries: Sequence[bytes] = ()) -> bytes:
    sizes = [len(binary) for binary in binaries]
    encoded = json.dumps({**header, "sizes": sizes}, separators=(",", ":")).encode()
    body = b"".join([_HEADER_LENGTH.pack(len(encoded)), encoded, *binaries])
    return _PREFIX.pack(MAGIC, _VERSION, zlib.crc32(body)) + body


def unpack(data: bytes) -> tuple[Header, list[bytes]]:
    """Split a container, or raise ValueError if it is damaged or too new."""
    header_start = _PREFIX.size + _HEADER_LENGTH.size
    if len(data) < header_start or not data.startswith(MAGIC):
        raise ValueError("the program binary is damaged: its beginning is incomplete")
    _, version, checksum = _PREFIX.unpack_from(data)
    if version != _VERSION:
        raise ValueError(
            f"the program binary has format {version}, but this clwrap reads format {_VERSION}: "
            "upgrade clwrap, or build the program again"
        )
    if zlib.crc32(memoryview(data)[_PREFIX.size :]) != checksum:
        raise ValueError("the program binary is damaged: its checksum does not match")
    rest = io.BytesIO(data[header_start:])
    header = json.loads(rest.read(_HEADER_LENGTH.unpack_from(data, _PREFIX.size)[0]))
    return header, [rest.read(size) for size in header.pop("sizes")]
