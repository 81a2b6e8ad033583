"""Showing the line of source at which a running kernel has gone wrong."""

import os
import re
from collections.abc import Iterator, Sequence

from clwrap._driver.quirks import Quirks
from clwrap._program.source.source import Source


def locate(sources: Sequence[Source], quirks: Quirks, name: str, line: int) -> str:
    """The user's own file and line, and its text. `name` may be just the end of the compiler's."""
    places = [place for source in sources for place in _places(source, quirks, name, line)]
    if len(places) > 1:  # linked sources can share a name
        places = [place for place in places if re.search(r"\bAT\d", place)]
    return places[0] if len(set(places)) == 1 else f"{name}:{line}"


def _places(source: Source, quirks: Quirks, name: str, line: int) -> Iterator[str]:
    if quirks.reports_quote_the_whole_text:
        from clwrap._program.source.listing import Listing  # slow to import

        retold = Listing(source, quirks, "clwrap").retell(f"{name}:{line}")
        name, _, number = retold.rpartition(":")
        line = int(number)
    files = [x for x in source.includes.files if _slashed(x.name).endswith(_slashed(name))]
    for file in [x for x in files if x.name == name] or files:
        lines = file.text.split("\n")
        # After the user's own `#line`, that number is some other line's.
        if 0 < line <= len(lines) and not re.search(r"(?m)^\s*#\s*line\b", file.masked):
            yield f"{file.name}:{line}\n{line:5} | {lines[line - 1].expandtabs(4).rstrip()}"


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
