"""Showing the line of source at which a running kernel has gone wrong."""

import os
import re
from collections.abc import Sequence

from clwrap._driver.quirks import Quirks
from clwrap._program.source.listing import Listing
from clwrap._program.source.source import Source


def locate(sources: Sequence[Source], quirks: Quirks, name: str, line: int) -> str:
    """The user's own file and line, and its text. `name` may be just the end of the compiler's."""
    for source in sources:
        own_name, own_line = name, line
        if quirks.reports_quote_the_whole_text:
            retold = Listing(source, quirks, "clwrap").retell(f"{name}:{line}")
            own_name, _, number = retold.rpartition(":")
            own_line = int(number)
        for file in sorted(source.includes.files, key=lambda file: len(file.name)):
            lines = file.text.split("\n")
            if _slashed(file.name).endswith(_slashed(own_name)) and 0 < own_line <= len(lines):
                # After the user's own `#line`, that number is some other line's.
                if re.search(r"(?m)^\s*#\s*line\b", file.masked):
                    return f"{file.name}:{own_line}"
                code = lines[own_line - 1].expandtabs(4).rstrip()
                return f"{file.name}:{own_line}\n{own_line:5} | {code}"
    return f"{name}:{line}"


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
