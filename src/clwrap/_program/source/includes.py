"""Finding the files that a source may include.

No condition and no macro is evaluated, so this errs on the side of too many. The compiler
chooses among them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product

from clwrap._program.source.text import Edit, SourceFile, is_made_of, macros_in, reachable, words

OWN_HEADERS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "include")
_NAME = r'"[^"]+"|<[^<>]+>'
_LOOKUP = rf"(^#(?:include|include_next|import)\b|__has_include(?:_next)?\s*\()\s*({_NAME})?"


class Includes:
    """Some files, and all that they can reach. Each is read once.

    Attributes:
        files: Every file, with a number.
        missing: The names that were not found. They are left to the compiler.
        computed: Empty, unless some include's name comes from a macro. Then, what each possible
            name stands for: in quotes, by the including file's folder; in brackets, under None.
    """

    def __init__(
        self,
        roots: list[SourceFile],
        folders: list[str],
        headers: dict[str, SourceFile],
        kept: Iterable[SourceFile] = (),
    ) -> None:
        """`kept` are files that were read earlier, and stand for what is at their paths now."""
        self._kept = {file.name: file for file in kept}
        self.files: dict[SourceFile, int] = {}
        self.missing: set[str] = set()
        self.computed: dict[str | None, dict[str, SourceFile]] = {}
        self._folders, self._headers = folders, headers
        self._opened: dict[tuple[str, str], SourceFile] = {}
        self._found: dict[tuple[SourceFile, str, str], SourceFile | None] = {}
        self._next_folder: dict[SourceFile, int] = {}
        self._pending: list[SourceFile] = []
        self.roots = [self._add(self._open(x.name, x) if x.is_on_disk else x) for x in roots]
        while self._pending:
            list(self.redirected(self._pending.pop(), lambda header: self._add(header).name))
            if self.computed and not self._pending:
                self._add_computed()

    def redirected(self, file: SourceFile, path_of: Callable[[SourceFile], str]) -> Iterator[Edit]:
        """The edits that make a file name each of its headers by `path_of` that header."""

        def redirect(lookup: re.Match[str]) -> str:
            header = self._look_up(file, *lookup.groups())
            return f'{lookup[1].replace("_next", "")} "{path_of(header)}"' if header else lookup[0]

        for start, stop, name, text in file.directives:
            line = f"#{name} {text}"
            is_lookup = name == "import" or ("include" in line and name not in ("error", "warning"))
            if is_lookup and (new := re.sub(_LOOKUP, redirect, line)) != line:
                yield start, stop, new

    @property
    def originals(self) -> list[SourceFile]:
        """The files that the compiler may read itself: all, if a macro gives an absolute path."""
        names = (name for files in self.computed.values() for name in files)
        return list(self._opened.values()) if any(map(os.path.isabs, names)) else []

    def _add(self, file: SourceFile) -> SourceFile:
        if file not in self.files:
            self.files[file] = len(self.files)
            self._pending.append(file)
        return file

    def _look_up(self, file: SourceFile, keyword: str, argument: str | None) -> SourceFile | None:
        if argument is None:
            self.computed.setdefault(None, {})
            return None
        key = (file, keyword, argument)
        if key not in self._found:
            skipped = self._next_folder.get(file, 0) if "_next" in keyword else None
            self._found[key] = self._search(argument, file.folder, skipped)
            if self._found[key] is None:
                self.missing.add(argument[1:-1])
        return self._found[key]

    def _search(self, argument: str, beside: str, skipped: int | None = None) -> SourceFile | None:
        """Find `"name"` or `<name>`. For `#include_next`, some include folders are skipped."""
        name = argument[1:-1].replace("\\", "/")
        for header_name in (os.path.join(beside, name), name):
            if header := self._headers.get(os.path.normpath(header_name)):
                return header
        first = [beside] if argument.startswith('"') else []
        folders = [*first, *self._folders, beside, ""]
        for folder in [*(folders if skipped is None else self._folders[skipped:]), OWN_HEADERS]:
            if (path := os.path.join(folder, name)) in self._kept or os.path.isfile(path):
                file = self._open(path, self._kept.get(path))
                if folder in self._folders:
                    self._next_folder.setdefault(file, self._folders.index(folder) + 1)
                return file
        return None

    def _open(self, path: str, given: SourceFile | None = None) -> SourceFile:
        """One object for each file, by whatever path it is reached."""
        real_path, folder = os.path.realpath(path), os.path.realpath(os.path.dirname(path))
        file = self._opened.get((real_path, "")) or self._opened.get((real_path, folder))
        if file is None:
            file = given or read_header(path)
            # A link in another folder has other neighbours, but `#pragma once` covers it too.
            self._opened[real_path, "" if file.is_once_only else folder] = file
        return file

    def _add_computed(self) -> None:
        """Add each file whose name a macro holds, or could put together from macros' words."""
        text = _text_for_names(list(self.files))
        pieces = {*words(text), *"0123456789"}
        besides = list(dict.fromkeys(file.folder for file in self.files))
        names = {name[1:-1] for name in re.findall(_NAME, text)} | self._headers.keys()
        for folder in {*besides, *self._folders, OWN_HEADERS}:
            for start in {"", "/", *re.findall(r"(?:\.\.?/)+", text)}:
                names.update(_spellable(folder, start, pieces, set()))
        for beside, name in product(besides, sorted(names)):
            if file := self._search(f'"{name}"', beside):
                self.computed.setdefault(beside, {})[name] = self._add(file)
            # All files share the `<name>` entries, so search `beside` only if the text has one.
            is_meant = f"<{name}>" in text and name not in self.missing
            if file := self._search(f"<{name}>", beside if is_meant else ""):
                self.computed[None].setdefault(name, self._add(file))


def read_header(path: str) -> SourceFile:
    try:
        return SourceFile.read(path)
    except (OSError, ValueError) as error:  # this matters only if the compiler gets there
        return SourceFile(path, f"#error {str(error)!r}")


def _text_for_names(files: list[SourceFile]) -> str:
    """The computed includes and the conditions, with every macro that they may come to use."""
    lines = [
        text
        for file in files
        for _, _, name, text in file.directives
        if name in ("if", "elif", "import", "include", "include_next") and not re.match(_NAME, text)
    ]
    macros, used = macros_in(files), set[str]()
    new = set(words(" ".join(lines)))
    while new:
        used |= reachable(new, lambda word: words(macros.get(word, "")))
        pieces = {*used, *"0123456789"}
        new = {name for name in macros.keys() - used if is_made_of(name, pieces)}  # with `##`
    return "\n".join([*lines, *(macros.get(word, "") for word in used)])


def _spellable(folder: str, start: str, pieces: set[str], seen: set[str]) -> Iterator[str]:
    """The paths from a folder that begin with `start`, and go on in `pieces` and punctuation."""
    path = os.path.realpath(os.path.join(folder, start))
    if path not in seen:
        with suppress(OSError):
            for name in os.listdir(path):
                if all(is_made_of(word, pieces) for word in words(name)):
                    yield start + name
                    yield from _spellable(folder, f"{start}{name}/", pieces, seen | {path})
