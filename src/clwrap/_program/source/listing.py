"""What one run of the compiler reads: a text, and private copies of the files that it includes.

Drivers agree on `#include` with an absolute path, but not on `-I` or on encodings. So each
include names a copy in UTF-8, whose `#line` gives the user's own file. The copies last for one
build. Where they cannot be written, they go to the driver as named headers.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import blake2b

from clwrap._driver.quirks import Quirks
from clwrap._program.source.source import Source
from clwrap._program.source.text import SourceFile
from clwrap._runtime import log

_WHOLE_TEXT_NAMES = "<kernel>|<program source>|input\\.cl"
"""What compilers that ignore `#line` call the text that they were given."""
_LINE_DIRECTIVE = re.compile(r'\s*#\s*line\s+(\d+)\s*(?:"(.*)")?')
_COPY = "clwrap_source_"
# Intel's compiler for Windows doubles the backslashes of a `#line`, so paths there get slashes.
_ESCAPES = str.maketrans({c: f"\\{c}" for c in '\\"?'} | {"\n": "\\n", "\r": "\\r", os.sep: "/"})


class Listing:
    """A source, laid out for copies in `folder`.

    Attributes:
        text: The program's own pieces, joined.
        options: The options for the driver.
        headers: The text of each copy that is not on the disk, by its path.
    """

    def __init__(self, source: Source, quirks: Quirks, folder: str) -> None:
        self.options, self.source, self._folder = source.options, source, folder
        includes = source.includes
        # The compiler looks for a computed include beside the copy. There, a stub for each possible
        # name leads on to that file's copy. Stubs lie deep enough that no ".." leaves the folder.
        depth = max((n.count("..") for each in includes.computed.values() for n in each), default=0)
        self._stub_folders = {
            beside: f"{folder}/{number}{'/_' * depth}/" if os.path.isabs(folder) else ""
            for number, beside in enumerate(includes.computed)
        }
        self._copied: dict[SourceFile, str] = {}
        self._pieces: list[tuple[int, SourceFile]] = []
        parts, line = [], 1
        for file in source.pieces:
            # Include a copy, not the text, if it may need stubs beside it or has `#pragma once`.
            is_copied = (includes.computed and file in includes.files) or file.is_once_only
            body = f'#include "{self._path_of(file)}"' if is_copied else self._text_of(file)
            heading = "" if quirks.reports_quote_the_whole_text else _heading(file)
            self._pieces.append((line + bool(heading), file))
            parts.append(f"{heading}{body}\n\n")  # a last backslash swallows one line
            line += parts[-1].count("\n")
        self.text = "".join(parts)
        self.headers = {
            self._stub_folders[beside] + name: f'#include "{self._path_of(file)}"\n'
            for beside, files in includes.computed.items()
            for name, file in files.items()
            if not os.path.isabs(name) and not os.path.splitdrive(name)[0]
        }
        for file in includes.files:  # each comes after one that includes it
            if file in self._copied:
                self.headers[self._copied[file]] = f"{_heading(file)}{self._text_of(file)}\n\n"
        searched = [self._stub_folders.get(None), *(source.folders if includes.originals else ())]
        for path in map(os.path.abspath, filter(None, searched)):
            if re.fullmatch(r"[\w/\\:.+~-]+", path):
                self.options += f" -I {path}"
            elif not quirks.refuses_quoted_folders and '"' not in path:
                self.options += f' -I "{path}"'

    def retell(self, log: str) -> str:
        """A compiler's log, with the user's own files and lines in place of ours."""
        names = [file.name for file in self.source.includes.files]

        def in_whole_text(place: re.Match[str]) -> str:
            line = int(place[2])
            start, file = self._pieces[bisect_right(self._pieces, line, 1, key=lambda p: p[0]) - 1]
            name, number = file.name, 1
            for text in self.text.split("\n")[start - 1 : line - 1]:
                own = _LINE_DIRECTIVE.match(text)
                name, number = (own[2] or name, int(own[1])) if own else (name, number + 1)
            return place[0] if place[1] in names else f"{name}:{number}"

        def in_copy(place: re.Match[str]) -> str:
            return names[int(place[1])] + (f":{int(place[2]) - 1}" if place[2] else "")

        for file in (*self.source.pieces, *self.source.includes.files):
            log = log.replace(file.name.replace(os.sep, "/"), file.name)
        log = re.sub(rf"(?<![\w/\\])({_WHOLE_TEXT_NAMES}):(\d+)", in_whole_text, log)
        folder = rf"(?:{re.escape(self._folder)}|[^\s\"'<]*?)[\d/_]*"
        return re.sub(rf"{folder}{_COPY}(\d+)(?::(\d+))?", in_copy, log) if self._copied else log

    def _path_of(self, file: SourceFile) -> str:
        folder = self._stub_folders.get(file.folder) or f"{self._folder}/"
        return self._copied.setdefault(file, f"{folder}{_COPY}{self.source.includes.files[file]}")

    def _text_of(self, file: SourceFile) -> str:
        redirections = self.source.includes.redirected(file, self._path_of)
        return file.edited([*redirections, *self.source.edits.get(file, ())])


def _heading(file: SourceFile) -> str:
    return f'#line 1 "{file.name.translate(_ESCAPES)}"\n'


@contextmanager
def listed(source: Source, quirks: Quirks) -> Iterator[Listing]:
    """The listing of a source, with its copies on the disk for as long as the block lasts."""
    listing = Listing(source, quirks, "clwrap")
    with ExitStack() as cleanup:
        if listing.headers:
            # Named by the contents, so that a driver's own cache sees each edit, and nothing else.
            name = "clwrap-" + blake2b(source.contents.encode(), digest_size=12).hexdigest()
            try:
                listing = Listing(source, quirks, _private_folder(name, cleanup))
                _write(listing.headers)
                listing.headers = {}
            except OSError as error:
                log.debug("the headers go to the driver, since copies failed: %s", error)
                listing = Listing(source, quirks, name)
        yield listing


def _private_folder(name: str, cleanup: ExitStack) -> str:
    import shutil
    import tempfile  # slow to import, and most builds need no copies

    folder = os.path.join(os.path.abspath(tempfile.gettempdir()), name)
    if '"' in folder or not folder.isprintable():
        raise OSError(f"#include cannot name {folder!r}")
    try:
        os.mkdir(folder, 0o700)
    except FileExistsError:  # another build has it
        folder = tempfile.mkdtemp(prefix=name)
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _write(texts: dict[str, str]) -> None:
    for path, text in texts.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with suppress(FileExistsError), open(path, "xb") as file:  # "a.h" is also "./a.h"
            file.write(text.encode(errors="replace"))
