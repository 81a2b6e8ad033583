"""Source files, and where each line of the compiler's text came from."""

from __future__ import annotations

import os
from bisect import bisect_right

from clwrap._program.source import text as source_text

FILE_TOKEN = "clwrap_source_"
"""Stands for a file in `#line` directives, followed by its number. Real names need escaping."""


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
