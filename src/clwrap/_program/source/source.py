"""The text and the options that the compiler gets."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from clwrap import types as cl_types
from clwrap._program.source import text as source_text
from clwrap._program.source.includes import Inliner
from clwrap._program.source.listing import Listing, SourceFile
from clwrap._program.source.options import Options, define_all, with_argument_info

Path = str | os.PathLike[str]
Structs = np.dtype[Any] | Iterable[np.dtype[Any]]

_VARYING_MACROS = ("__DATE__", "__TIME__", "__TIMESTAMP__")
_NOT_COLLECTIONS = (str, bytes, bytearray, io.IOBase)  # an open file would iterate over its lines


class Source:
    """Everything that one run of the compiler is given.

    Attributes:
        text: The macros, structs and files in one text, with includes inlined.
        options: The options for the driver.
        given: The user's own sources, joined.
        structs: The dtypes of the structs declared for the user, by name.
        headers: Named headers that the compiler may have to look up for itself.
        cacheable: Whether `text` and `options` alone decide the result.
    """

    def __init__(
        self,
        files: list[SourceFile],
        *,
        options: str | Iterable[str],
        defines: Mapping[str, object] | None,
        include_dirs: Path | Iterable[Path],
        types: Structs,
        headers: Mapping[str, str] | None = None,
        line_directives: bool = True,
    ) -> None:
        parsed = Options(options)
        folders = paths(include_dirs, "include_dirs") + parsed.include_dirs
        structs = [types] if isinstance(types, np.dtype) else list(types)
        named_headers = _named_headers(headers)
        prelude = {
            "<defines>": "\n".join(parsed.macros + define_all(defines)),
            "<types>": cl_types.declaration(*structs),
        }
        pieces = [SourceFile(name, text) for name, text in prelude.items() if text] + files

        self.listing = Listing(line_directives=line_directives)
        complete = _join(self.listing, pieces, folders, named_headers)
        self.text = self.listing.text()
        self.given = "\n".join(file.text for file in files)
        self.structs = _by_name(structs)
        self.headers = {} if complete else {name: h.text for name, h in named_headers.items()}
        search = [] if complete else _search_flags([file.folder for file in files] + folders)
        self.options = with_argument_info(parsed.flags + search)
        reads_files = any(flag.startswith(("-i", "--include", "@")) for flag in parsed.flags)
        varies = any(macro in self.text for macro in _VARYING_MACROS)
        self.cacheable = complete and not reads_files and not varies


def _join(
    listing: Listing, files: list[SourceFile], folders: list[str], headers: dict[str, SourceFile]
) -> bool:
    """Fill the listing. Returns whether it holds every file that the compiler will read."""
    if not any("include" in file.text or "once" in file.text for file in files):
        for file in files:
            listing.copy(file)
        return True

    inliner = Inliner(listing, folders, headers)
    for file in files:
        inliner.add(file)
    return inliner.complete


def _search_flags(folders: list[str]) -> list[str]:
    """`-I` for includes left to the compiler, but only with paths that need no quoting."""
    absolute = dict.fromkeys(os.path.abspath(folder) for folder in folders)
    return [f"-I {path}" for path in absolute if all(c.isalnum() or c in "/\\:._-+" for c in path)]


def _by_name(structs: Iterable[np.dtype[Any]]) -> dict[str, np.dtype[Any]]:
    named = {}
    for dtype in structs:
        named[cl_types._metadata(dtype)["name"]] = dtype
        fields = [dtype[name].base for name in dtype.names or ()]
        named |= _by_name(field for field in fields if field.names)
    return named


def _named_headers(headers: Mapping[str, str] | None) -> dict[str, SourceFile]:
    if headers is None:
        return {}
    if not isinstance(headers, Mapping) or not all(
        isinstance(name, str) and isinstance(text, str) for name, text in headers.items()
    ):
        raise TypeError("headers must map each include name to its text, both as strings")
    return {
        os.path.normpath(name): SourceFile(
            name, source_text.normalize(text, name), os.path.dirname(name)
        )
        for name, text in headers.items()
    }


def paths(given: Path | Iterable[Path], role: str) -> list[str]:
    if isinstance(given, (str, bytes, os.PathLike)):
        return [os.fsdecode(given)]
    if not isinstance(given, Iterable) or isinstance(given, _NOT_COLLECTIONS):
        raise TypeError(f"{role} must be a path or several paths, got {type(given).__name__}")
    return [os.fsdecode(each) for each in given]


def from_paths(given: Path | Iterable[Path]) -> list[SourceFile]:
    files = [SourceFile.read(path) for path in paths(given, "path")]
    if not files:
        raise ValueError("a program needs at least one file")
    return files


def from_strings(given: str | Iterable[str]) -> list[SourceFile]:
    several = isinstance(given, Iterable) and not isinstance(given, _NOT_COLLECTIONS)
    files = []
    for number, text in enumerate(given if several else [given], 1):
        if not isinstance(text, str):
            raise TypeError(
                f"source must be OpenCL C in a string, or several, got {type(text).__name__}. "
                "Use Program.from_file for a path, and from_binary or from_il for bytes"
            )
        files.append(SourceFile.from_string(f"<source {number}>" if several else "<source>", text))
    if not files:
        raise ValueError("a program needs at least one source")
    return files
