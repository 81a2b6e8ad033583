"""The text that the compiler gets, and where each of its lines came from."""

from __future__ import annotations

import io
import os
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from clwrap import types as cl_types
from clwrap._program import text as source_text
from clwrap._program.options import Options, define_all, with_argument_info

Path = str | os.PathLike[str]
Structs = np.dtype[Any] | Iterable[np.dtype[Any]]

FILE_TOKEN = "clwrap_source_"
"""Stands for a file in `#line` directives, followed by its number. Real names need escaping."""

_VARYING_MACROS = ("__DATE__", "__TIME__", "__TIMESTAMP__")
_NOT_COLLECTIONS = (str, bytes, bytearray, io.IOBase)  # an open file would iterate over its lines


class SourceFile:
    """A file or a string of OpenCL C. `folder` is where its includes are looked for first."""

    def __init__(self, name: str, text: str, folder: str = "") -> None:
        self.name = name
        self.text = text
        self.folder = folder
        self.lines = text.removesuffix("\n").split("\n")

    @classmethod
    def read(cls, path: str) -> SourceFile:
        return cls(path, source_text.read(path), os.path.dirname(path))

    @classmethod
    def from_string(cls, name: str, text: str) -> SourceFile:
        return cls(name, source_text.normalize(text, name))


class Listing:
    """Pieces of files, joined into one text.

    Some compilers report the positions that `#line` gives them. Others count the lines of the
    whole text, so both can be traced back.
    """

    def __init__(self, *, line_directives: bool) -> None:
        self._line_directives = line_directives
        self._lines: list[str] = []
        self._files: list[SourceFile] = []
        self._numbers: dict[SourceFile, int] = {}
        self._piece_starts: list[int] = []
        self._piece_origins: list[tuple[SourceFile, int]] = []

    def copy(self, file: SourceFile, start: int = 0, stop: int | None = None) -> None:
        self.substitute(file, start, file.lines[start:stop])

    def substitute(self, file: SourceFile, start: int, lines: list[str]) -> None:
        """Add lines that count as the file's own, from its line with the index `start`."""
        if not lines:
            return
        if file not in self._numbers:
            self._numbers[file] = len(self._files)
            self._files.append(file)
        if self._line_directives:
            self._lines.append(f'#line {start + 1} "{FILE_TOKEN}{self._numbers[file]}"')
        self._piece_starts.append(len(self._lines))
        self._piece_origins.append((file, start))
        self._lines += lines
        if lines[-1].rstrip().endswith("\\"):  # it would swallow the next piece's first line
            self._lines.append("")

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    def file_for(self, token: str) -> SourceFile | None:
        number = token.rpartition(FILE_TOKEN)[2]
        known = FILE_TOKEN in token and number.isdecimal() and int(number) < len(self._files)
        return self._files[int(number)] if known else None

    def origin(self, physical_line: int) -> tuple[SourceFile, int] | None:
        """The file and line number behind a line of the whole text. Both count from 1."""
        piece = bisect_right(self._piece_starts, physical_line - 1) - 1
        if piece < 0:
            return None
        file, start = self._piece_origins[piece]
        return file, start + physical_line - self._piece_starts[piece]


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

    from clwrap._program.includes import Inliner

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
