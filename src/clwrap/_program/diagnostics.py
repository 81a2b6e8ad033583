"""Errors and warnings from compiler logs, with the lines that they are about."""

import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from clwrap._program.cuda_names import cuda_advice
from clwrap._program.source.text import SourceFile
from clwrap._runtime.warn import warn_caller
from clwrap.errors import BuildError, BuildWarning

_SEVERITY = r"fatal error|error|warning|note"
_POSITION = r"(?P<file>.+?):(?P<line>\d+):(?P<column>\d+)(?: <Spelling=.*?:\d+>)?"
_FORMATS = (
    rf"(?P<severity>{_SEVERITY}): {_POSITION}: (?P<message>.*)",  # PoCL
    rf"{_POSITION}: (?P<severity>{_SEVERITY}): (?P<message>.*)",  # Clang's own
)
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

    def headline(self) -> str:
        return f"{self.name}:{self.line}:{self.column}: {self.severity}: {self.message}"

    def shown_in(self, text: str) -> str:
        lines = text.split("\n")
        if not text or self.line > len(lines):
            return self.headline()
        code = lines[self.line - 1]
        # Compilers count columns in bytes.
        before = code.encode(errors="replace")[: max(self.column - 1, 0)].decode(errors="ignore")
        caret = " " * len(before.expandtabs(4)) + "^"
        return f"{self.headline()}\n{self.line:5} | {code.expandtabs(4).rstrip()}\n      | {caret}"


def _parse(log_line: str) -> Diagnostic | None:
    if not any(word in log_line for word in ("error", "warning", "note")):
        return None
    match = re.match(_FORMATS[0], log_line) or re.match(_FORMATS[1], log_line)
    if match is None or match["line"] == "0":
        return None
    message, position = match["message"], (int(match["line"]), int(match["column"]))
    if message.startswith("#include nested too deeply"):
        message += ": a file includes itself, so give it an include guard"
    return Diagnostic(match["severity"], message, match["file"], *position)


def readable_log(log: str) -> str:
    """The whole log, with every compiler's messages in one format."""
    return "\n".join(each.headline() if (each := _parse(x)) else x for x in log.splitlines())


def warnings_as_errors(log: str) -> str:
    """A log in Clang's own format, as it would be with -Werror."""
    return re.sub(rf"(?m)^({_POSITION}): warning: ", r"\1: error: ", log)


def _texts_by_name(files: list[SourceFile]) -> dict[str, str]:
    """The files' texts, and each part to which a `#line 1 "name"` gives a name of its own."""
    texts = {}
    for file in files:
        marks = [each for each in file.directives if each.name == "line"]
        for mark, following in zip_longest(marks, marks[1:]):
            if name := re.fullmatch(r'1\s+"(.*)"', mark.text):
                part = file.text[mark.stop + 1 : following.start if following else None]
                texts[name[1]] = "" if name[1] in texts else part  # two parts are ambiguous
    return texts | {file.name: file.text for file in files}


def _reports(log: str, files: Iterable[SourceFile], severity: str) -> list[str]:
    """Each message of one severity, once, with its source line and the notes that concern it."""
    texts = _texts_by_name(list(files))
    reports: list[list[str]] = []
    wanted = False
    for diagnostic in filter(None, map(_parse, log.splitlines())):
        if diagnostic.severity != "note":
            wanted = diagnostic.severity.endswith(severity)
            if wanted:
                reports.append([diagnostic.shown_in(texts.get(diagnostic.name, ""))])
        elif wanted and diagnostic.name in texts:  # not the overloads in a driver's header
            reports[-1].append(diagnostic.shown_in(texts[diagnostic.name]))
    return list(dict.fromkeys("\n".join(report) for report in reports))


def _unplaced(log: str) -> list[str]:
    """The lines that name no place in the source and are not routine."""
    lines = [line.rstrip() for line in log.splitlines() if _parse(line) is None]
    return list(dict.fromkeys(line for line in lines if line and not re.match(_CHATTER, line)))


def _abridged(reports: list[str], whole_log: str) -> str:
    if len(reports) > _MOST_SHOWN:
        omitted = len(reports) - _MOST_SHOWN
        reports = [*reports[:_MOST_SHOWN], f"... and {omitted} more, in {whole_log}"]
    return "\n".join(reports)


def build_error(
    code: int, function: str, summary: str, log: str, files: Iterable[SourceFile]
) -> BuildError:
    reports = _reports(log, files, "error") or _unplaced(log)
    if reports:
        shown = _abridged(reports, "this error's log attribute")
        message = "\n".join([f"{summary}:", shown, *cuda_advice(reports)])
    else:
        message = f"{summary}: {BuildError(code, function)}"
    return BuildError(code, function, message, readable_log(log))


def warn(log: str, files: Iterable[SourceFile]) -> None:
    """Pass on the warnings of a build that succeeded."""
    reports = _reports(log, files, "warning") or [
        line for line in _unplaced(log) if re.search(r"(?i)\bwarning\s*:", line)
    ]
    if reports:
        message = "the OpenCL compiler warns:\n" + _abridged(reports, "the program's log")
        warn_caller(message, BuildWarning)
