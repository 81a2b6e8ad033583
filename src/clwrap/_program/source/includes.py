"""Inlining `#include` directives.

Conditions are left to the compiler, so a header is inlined in every branch that includes it.
It is left out only where its guard is certain to be defined already.
"""

from __future__ import annotations

import itertools
import os
import re

from clwrap._program.source.listing import Listing, SourceFile
from clwrap._program.source.text import (
    OPENS_BRANCH,
    SWITCHES_BRANCH,
    Line,
    first_word,
    logical_lines,
)

_MOST_SELF_INCLUSIONS = 2


class _Outline:
    """A file's directives, and how it protects itself against a second inclusion."""

    def __init__(self, file: SourceFile, number: int) -> None:
        lines = list(logical_lines(file.text))
        self.directives = [line for line in lines if line.directive]
        self.once = any(_is_pragma_once(line) for line in self.directives)
        self.own_guard = _include_guard(lines)
        self.guard = f"CLWRAP_ONCE_{number}" if self.once else self.own_guard


class Inliner:
    """Copies files into a listing, with the files that they include.

    Attributes:
        complete: Whether every include was resolved, so that the compiler reads no file itself.
    """

    def __init__(
        self, listing: Listing, folders: list[str], headers: dict[str, SourceFile]
    ) -> None:
        self.complete = True
        self._listing = listing
        self._folders = folders
        self._headers = headers
        self._files: dict[str, SourceFile] = {}
        self._outlines: dict[SourceFile, _Outline] = {}
        self._open_files: list[SourceFile] = []
        self._branch_numbers = itertools.count()
        self._branches: list[int] = []
        self._macros: set[str] = set()
        self._guarded_in: dict[tuple[SourceFile, str], set[tuple[int, ...]]] = {}

    def add(self, file: SourceFile) -> None:
        """Add one of the program's own sources."""
        if os.path.isfile(file.name):
            file = self._files.setdefault(os.path.realpath(file.name), file)
        self._inline(file)

    def _inline(self, file: SourceFile) -> None:
        if file not in self._outlines:
            self._outlines[file] = _Outline(file, len(self._outlines))
        outline = self._outlines[file]
        if outline.guard is not None:
            places = self._guarded_in.setdefault((file, outline.guard), set())
            here = tuple(self._branches)
            if any(here[:depth] in places for depth in range(len(here) + 1)):
                return
            places.add(here)
        if outline.once:
            opening = [f"#ifndef {outline.guard}", f"#define {outline.guard}"]
            self._listing.substitute(file, 0, opening)
        self._open_files.append(file)
        self._copy(file, outline)
        self._open_files.pop()
        if outline.once:
            self._listing.substitute(file, len(file.lines), ["#endif"])

    def _copy(self, file: SourceFile, outline: _Outline) -> None:
        # A guard that nothing has defined yet is no real condition: what it holds gets compiled.
        certain = outline.own_guard is not None and outline.own_guard not in self._macros
        copied = 0
        for line in outline.directives[1:-1] if certain else outline.directives:
            self._follow(line)
            header = self._find(line.text, file) if line.directive == "include" else None
            if header is not None or _is_pragma_once(line):
                self._listing.copy(file, copied, line.start)
                copied = line.stop
                if header is not None:
                    self._include(header, file, line)
            elif line.directive.startswith("include") or "__has_include" in line.text:
                self.complete = False
            elif copied and line.directive in (*SWITCHES_BRANCH, "endif"):
                # A skipped branch skips its #line directives too, so start counting afresh.
                self._listing.copy(file, copied, line.stop)
                copied = line.stop
        self._listing.copy(file, copied)

    def _include(self, header: SourceFile, includer: SourceFile, line: Line) -> None:
        if self._open_files.count(header) > _MOST_SELF_INCLUSIONS:
            error = f"#error {line.text} includes itself: give it an include guard"
            self._listing.substitute(includer, line.start, [error])
        else:
            self._inline(header)

    def _follow(self, line: Line) -> None:
        """Keep track of the branch that the text is in, and of the macros it has touched."""
        if line.directive in (*SWITCHES_BRANCH, "endif") and self._branches:
            self._branches.pop()
        if line.directive in (*OPENS_BRANCH, *SWITCHES_BRANCH):
            self._branches.append(next(self._branch_numbers))
        elif line.directive == "define":
            self._macros.add(first_word(line.text))
        elif line.directive == "undef":
            for (_, guard), places in self._guarded_in.items():
                if guard == line.text:
                    places.clear()

    def _find(self, argument: str, includer: SourceFile) -> SourceFile | None:
        match = re.fullmatch(r'"([^"]+)"|<([^>]+)>', argument)
        if match is None:
            return None
        name = (match[1] or match[2]).replace("\\", "/")
        for header_name in (os.path.join(includer.folder, name), name):
            if header := self._headers.get(os.path.normpath(header_name)):
                return header
        quoted = match[1] is not None
        folders = [includer.folder, *self._folders] if quoted else [*self._folders, includer.folder]
        for folder in folders:
            path = os.path.join(folder, name)
            if os.path.isfile(path):
                real_path = os.path.realpath(path)
                if real_path not in self._files:
                    self._files[real_path] = SourceFile.read(path)
                return self._files[real_path]
        return None


def _is_pragma_once(line: Line) -> bool:
    return line.directive == "pragma" and line.text == "once"


def _include_guard(lines: list[Line]) -> str | None:
    """The macro in `#ifndef X`, `#define X`, ..., `#endif`, when that wraps the whole file."""
    if len(lines) < 3 or lines[1].directive != "define":
        return None
    macro = first_word(lines[1].text)
    condition = re.sub(r"[\s()]", "", lines[0].directive + lines[0].text)
    if condition not in (f"ifndef{macro}", f"if!defined{macro}"):
        return None
    depth = 1
    for line in lines[1:-1]:
        if depth == 1 and line.directive in (*SWITCHES_BRANCH, "endif"):
            return None
        depth += (line.directive in OPENS_BRANCH) - (line.directive == "endif")
    return macro if lines[-1].directive == "endif" else None
