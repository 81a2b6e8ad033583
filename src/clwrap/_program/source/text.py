"""Source text: decoded, with its comments hidden and its directives found."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

LITERAL = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
"""A string or a character. One that is not closed ends with its line."""
SPLICE = "\0"
"""What `mask` puts in place of a backslash and the line break after it."""

_DOS_END_OF_FILE = "\x1a"

Edit = tuple[int, int, str]
"""A start and a stop in a file's text, and what to put between them."""


class Directive(NamedTuple):
    """A line such as `#define N 4`: where it is, its name, and the rest without comments."""

    start: int
    stop: int
    name: str
    text: str


class SourceFile:
    """A file or a string of OpenCL C. `folder` is where its includes are looked for first."""

    def __init__(self, name: str, text: str, folder: str = "", is_on_disk: bool = False) -> None:
        self.name, self.text, self.folder = name, _normalize(text, name), folder
        self.is_on_disk = is_on_disk

    @classmethod
    def read(cls, path: str) -> SourceFile:
        import json

        with open(path, "rb") as file:
            data = file.read()
        # Like JSON, source begins with ASCII. A stray byte becomes C's own escape for it, \xe9.
        text = data.decode(json.detect_encoding(data), "backslashreplace")
        return cls(path, text, os.path.dirname(path), is_on_disk=True)

    @cached_property
    def masked(self) -> str:
        return mask(self.text)

    @property
    def is_once_only(self) -> bool:
        return "once" in self.text and bool(re.search(r'(?i)pragma[\s("]+once\b', self.masked))

    @cached_property
    def directives(self) -> list[Directive]:
        """Every directive, whether or not the compiler will skip it."""
        pattern = r"\n[ \t\f\v\0]*(?:#|%:|\?\?=)[ \t\f\v\0]*([\w\0]*)(.*)"
        return [
            Directive(x.start(), x.end() - 1, *(y.replace(SPLICE, "").strip() for y in x.groups()))
            for x in re.finditer(pattern, "\n" + self.masked)
        ]

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text after some edits, with every other line at its old number."""
        parts, position = [], 0
        for start, stop, new in sorted(edits):
            lost_lines = self.text.count("\n", start, stop) - new.count("\n")
            parts += [self.text[position:start], new, "\n" * lost_lines]
            position = stop
        return "".join([*parts, self.text[position:]])


def _normalize(text: str, name: str) -> str:
    text = text.removeprefix("\ufeff").rstrip(_DOS_END_OF_FILE + "\0")
    if "\0" in text:
        raise ValueError(
            f"{name} is not OpenCL C text: it contains NUL characters. "
            "Compiled programs load with Program.from_binary or Program.from_il"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def mask(text: str) -> str:
    """Blank the comments and join the continued lines, leaving all else at its position."""
    joined = re.sub(r"(?:\\|\?\?/)[ \t]*\n", lambda match: SPLICE * len(match[0]), text)
    pattern = LITERAL + r"|/\0*/.*|/\0*\*(?s:.*?)(?:\*\0*/|\Z)"
    return re.sub(pattern, lambda x: " " * len(x[0]) if x[0][0] == "/" else x[0], joined)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def is_made_of(word: str, pieces: set[str]) -> bool:
    """Whether `##` could paste a word together from some of these pieces."""
    cuts = [0]
    for stop in range(1, len(word) + 1):
        if any(word[start:stop] in pieces for start in cuts):
            cuts.append(stop)
    return cuts[-1] == len(word)


def macros_in(files: Iterable[SourceFile]) -> dict[str, str]:
    """Each name that any `#define` or `#undef` has, with what follows it in all of them."""
    texts: dict[str, list[str]] = {}
    for file in files:
        for _, _, name, text in file.directives:
            if name in ("define", "undef") and (macro := re.match(r"\w+", text)):
                texts.setdefault(macro[0], []).append(text[macro.end() :])
    return {macro: "\n".join(each) for macro, each in texts.items()}


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found
