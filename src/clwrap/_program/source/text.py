"""Source text as the preprocessor sees it: decoded, and cut into logical lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

LITERAL = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
OPENS_BRANCH = ("if", "ifdef", "ifndef")
SWITCHES_BRANCH = ("else", "elif", "elifdef", "elifndef")

_LITERAL_OR_COMMENT = LITERAL + r"|//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)"
_DOS_END_OF_FILE = "\x1a"


class Line(NamedTuple):
    """A logical line without its comments. It spans the physical lines `start` to `stop`."""

    start: int
    stop: int
    directive: str
    """Such as "include"; empty for a line of code."""
    text: str
    """The code, or what follows the directive's name."""


def read(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read()
    try:
        return normalize(data.decode(_encoding(data)), path)
    except UnicodeDecodeError:
        return normalize(data.removeprefix(codecs.BOM_UTF8).decode("latin-1"), path)


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # Source starts with an ASCII character, so a zero byte gives away UTF-16 without a mark.
    return {0: "utf-16-be", 1: "utf-16-le"}.get(data.find(0, 0, 2), "utf-8")


def normalize(text: str, name: str) -> str:
    text = text.removeprefix("\ufeff").rstrip(_DOS_END_OF_FILE + "\0")
    if "\0" in text:
        raise ValueError(
            f"{name} is not OpenCL C text: it contains NUL characters. "
            "Compiled programs load with Program.from_binary or Program.from_il"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def blank_comments(text: str) -> str:
    """Turn each comment into a space. Its line breaks stay, as continuations."""

    def blank(match: re.Match[str]) -> str:
        found = match[0]
        return " " + "\\\n" * found.count("\n") if found.startswith("/") else found

    return re.sub(_LITERAL_OR_COMMENT, blank, text, flags=re.DOTALL)


def logical_lines(text: str) -> Iterator[Line]:
    """The lines that hold more than comments and white space."""
    start, parts = 0, []
    for index, physical in enumerate([*blank_comments(text).split("\n"), ""]):
        if physical.rstrip().endswith("\\"):
            parts.append(physical.rstrip()[:-1])
            continue
        code = "".join([*parts, physical]).strip()
        directive = re.match(r"#\s*(\w*)\s*(.*)", code) if code.startswith("#") else None
        if directive:
            yield Line(start, index + 1, directive[1] or "#", directive[2])
        elif code:
            yield Line(start, index + 1, "", code)
        start, parts = index + 1, []


def first_word(text: str) -> str:
    return re.split(r"\W", text, maxsplit=1)[0]
