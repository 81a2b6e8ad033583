"""Compiler logs, retold in terms of the user's own files."""

from __future__ import annotations

import re
import sys
import warnings
from types import FrameType
from typing import NamedTuple

from clwrap._program.source.listing import FILE_TOKEN, Listing, SourceFile
from clwrap.errors import BuildError, BuildWarning

_SEVERITY = r"fatal error|error|warning|note"
_POSITION = r"(?P<file>.+?):(?P<line>\d+):(?P<column>\d+)(?: <Spelling=[^>]*>)?"
_FORMATS = (
    rf"(?P<severity>{_SEVERITY}): {_POSITION}: (?P<message>.*)",  # PoCL
    rf"{_POSITION}: (?P<severity>{_SEVERITY}): (?P<message>.*)",  # Clang's own
)
_WHOLE_TEXT_NAMES = ("<kernel>", "<source>", "<program source>", "input.cl")
"""What compilers that ignore `#line` call the text that they were given."""
_CHATTER = (
    r"(Compilation|Linking|Device build) (started|done)|Done\.|Options used by|remark:"
    r"|Kernel .* vectorized|<unknown>:0:0:|ignoring debug info|\d+ warnings? generated"
    r"|.*overriding noinline attribute|ptxas info"
)
_MOST_SHOWN = 10


class Diagnostic(NamedTuple):
    """One of the compiler's messages about a place in the source."""

    severity: str
    message: str
    name: str
    line: int
    column: int
    file: SourceFile | None

    def headline(self) -> str:
        return f"{self.name}:{self.line}:{self.column}: {self.severity}: {self.message}"

    def __str__(self) -> str:
        if self.file is None or not 1 <= self.line <= len(self.file.lines):
            return self.headline()
        code = self.file.lines[self.line - 1]
        # Compilers count columns in bytes.
        before = code.encode(errors="replace")[: max(self.column - 1, 0)].decode(errors="ignore")
        caret = " " * len(before.expandtabs(4)) + "^"
        return f"{self.headline()}\n{self.line:5} | {code.expandtabs(4).rstrip()}\n      | {caret}"


def _parse(log_line: str, listing: Listing | None) -> Diagnostic | None:
    if not any(word in log_line for word in ("error", "warning", "note")):
        return None
    match = re.match(_FORMATS[0], log_line) or re.match(_FORMATS[1], log_line)
    if match is None or match["line"] == "0":
        return None
    name, line, file = match["file"], int(match["line"]), None
    if listing is not None:
        file = listing.file_for(name)
        if name in _WHOLE_TEXT_NAMES:
            file, line = listing.origin(line) or (None, line)
    message = _with_file_names(match["message"], listing)
    name = name if file is None else file.name
    return Diagnostic(match["severity"], message, name, line, int(match["column"]), file)


def _with_file_names(text: str, listing: Listing | None) -> str:
    if listing is None or FILE_TOKEN not in text:
        return text

    def file_name(match: re.Match[str]) -> str:
        file = listing.file_for(match[0])
        return match[0] if file is None else file.name

    return re.sub(FILE_TOKEN + r"\d+", file_name, text)


def readable_log(log: str, listing: Listing | None) -> str:
    """The whole log, with the user's file names and line numbers."""
    lines = []
    for line in log.splitlines():
        diagnostic = _parse(line, listing)
        lines.append(diagnostic.headline() if diagnostic else _with_file_names(line, listing))
    return "\n".join(lines)


def _reports(log: str, listing: Listing | None, severity: str) -> list[str]:
    """Each message of one severity, once, with its source line and the notes that concern it."""
    reports: list[list[str]] = []
    wanted = False
    for line in log.splitlines():
        diagnostic = _parse(line, listing)
        if diagnostic is None:
            continue
        if diagnostic.severity != "note":
            wanted = diagnostic.severity.endswith(severity)
            if wanted:
                reports.append([str(diagnostic)])
        elif wanted and diagnostic.file is not None:  # not the overloads in a driver's header
            reports[-1].append(str(diagnostic))
    return list(dict.fromkeys("\n".join(report) for report in reports))


def _unplaced(log: str, listing: Listing | None) -> list[str]:
    """The lines that name no place in the source and are not routine."""
    lines = [line.rstrip() for line in log.splitlines() if _parse(line, listing) is None]
    return list(dict.fromkeys(line for line in lines if line and not re.match(_CHATTER, line)))


def _abridged(reports: list[str], whole_log: str) -> str:
    if len(reports) > _MOST_SHOWN:
        omitted = len(reports) - _MOST_SHOWN
        reports = [*reports[:_MOST_SHOWN], f"... and {omitted} more, in {whole_log}"]
    return "\n".join(reports)


def build_error(
    code: int, function: str, summary: str, log: str, listing: Listing | None
) -> BuildError:
    reports = _reports(log, listing, "error") or _unplaced(log, listing)
    if reports:
        message = f"{summary}:\n" + _abridged(reports, "this error's log attribute")
    else:
        message = f"{summary}: {BuildError(code, function)}"
    return BuildError(code, function, message, readable_log(log, listing))


def warn(log: str, listing: Listing | None) -> None:
    """Pass on the warnings of a build that succeeded."""
    if "warning" not in log.lower():
        return
    reports = _reports(log, listing, "warning") or [
        line for line in _unplaced(log, listing) if re.search(r"(?i)\bwarning\s*:", line)
    ]
    if reports:
        message = "the OpenCL compiler warns:\n" + _abridged(reports, "the program's log")
        warnings.warn(message, BuildWarning, stacklevel=_user_stack_level())


def _user_stack_level() -> int:
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("clwrap."):
        frame, level = frame.f_back, level + 1
    return level
