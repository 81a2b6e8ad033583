"""The text and the options that the compiler gets."""

from __future__ import annotations

import copy
import io
import os
import re
import string
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from clwrap import types as cl_types
from clwrap._device.context import Context
from clwrap._program.source.includes import Includes
from clwrap._program.source.options import Options, define_all, with_argument_info
from clwrap._program.source.text import SPLICE, Edit, SourceFile, is_made_of, macros_in, words

Path = str | os.PathLike[str]
Structs = np.dtype[Any] | Iterable[np.dtype[Any]]

_VARYING_MACROS = ("__DATE__", "__TIME__", "__TIMESTAMP__")
_PTX_SUMS = "CLWRAP_ADDS_FLOATS_IN_PTX"  # for <clwrap/atomic.h>
_PASTING = ("##", "%:%:", "??=??=")
_NOT_COLLECTIONS = (str, bytes, bytearray, io.IOBase)  # an open file would iterate over its lines


class Source:
    """Everything that one run of the compiler is given. Files are read once, when it is made.

    Attributes:
        pieces: The macros, the structs and the user's own sources, in order.
        includes: Those, and the files that they may include.
        edits: Changes to the files, for a build that asks the compiler something.
        options: The options for the driver.
        given: The user's own sources, joined.
        structs: The dtypes of the structs declared for the user, unless `defines` may alter them.
        cacheable: Whether `contents` alone decides the result.
    """

    def __init__(
        self,
        context: Context,
        files: list[SourceFile],
        options: str | Iterable[str],
        defines: Mapping[str, object] | None,
        include_dirs: Path | Iterable[Path],
        types: Structs,
        headers: Mapping[str, str] | None = None,
        kept: Iterable[SourceFile] = (),
    ) -> None:
        context._require(lambda device: device.compiler_available, "building from source")
        parsed = Options(options)
        has_doubles = any(device.preferred_vector_width_double for device in context.devices)
        macros = "\n".join(parsed.macros + define_all(defines, has_doubles))
        structs = [types] if isinstance(types, np.dtype) else list(types)
        declared = cl_types.declaration(*structs)
        prelude = [SourceFile("<defines>", macros), SourceFile("<types>", declared)]
        roots = [file for file in prelude if file.text] + files

        self.folders = paths(include_dirs, "include_dirs") + parsed.include_dirs
        self.includes = Includes(roots, self.folders, _named_headers(headers), kept)
        self.pieces = self.includes.roots
        if self.mentions(_PTX_SUMS) and all(
            device._quirks.adds_floats_in_ptx(device._reported) for device in context.devices
        ):
            self.pieces = [SourceFile("<clwrap>", f"#define {_PTX_SUMS}"), *self.pieces]
        self.edits: dict[SourceFile, list[Edit]] = {}
        self.options = with_argument_info(parsed.flags)
        self.given = "\n".join(file.text for file in files)
        is_altered = structs and macros_in(prelude[:1]).keys() & words(declared)
        self.structs = {} if is_altered else structs_by_name(structs)
        self._has_unread_files = bool(
            self.includes.missing
            or self.includes.computed
            or any(flag.startswith(("-i", "--include", "@")) for flag in parsed.flags)
        )
        self.cacheable = not self._has_unread_files and not any(
            macro in file.text for file in self.includes.files for macro in _VARYING_MACROS
        )

    def edited(self, edits: dict[SourceFile, list[Edit]], head: str = "", tail: str = "") -> Source:
        """A variant for a build that asks the compiler something, with text before and after."""
        variant = copy.copy(self)
        variant.edits = self.edits | {x: self.edits.get(x, []) + edits[x] for x in edits}
        variant.pieces = [SourceFile("<clwrap>", head), *self.pieces, SourceFile("<clwrap>", tail)]
        return variant

    @property
    def contents(self) -> str:
        """A text that differs whenever the compiler's input does."""
        numbers = self.includes.files
        links = [[*self.includes.redirected(file, lambda to: str(numbers[to]))] for file in numbers]
        files = [(file.name, file.text, self.edits.get(file)) for file in numbers]
        pieces = [numbers.get(file, file.text) for file in self.pieces]
        return ascii((files, links, pieces, self.options))

    @property
    def code(self) -> str:
        """All the files' text, without comments, and with continued lines joined."""
        return "\n".join(file.masked for file in self.includes.files).replace(SPLICE, "")

    def mentions(self, word: str) -> bool:
        files = (file for file in self.includes.files if word in file.text)
        return any(re.search(rf"\b{re.escape(word)}\b", file.masked) for file in files)

    def may_have(self, word: str) -> bool:
        """False only if the compiler cannot have seen this word, not even by pasting."""
        return word in self._words or self.may_hide(word)

    def may_hide(self, word: str) -> bool:
        """Whether the compiler may see a word where the text does not show it."""
        if self._has_unread_files:
            return True
        pastes = any(operator in text for text in self.macros.values() for operator in _PASTING)
        return pastes and is_made_of(word, {*self._words, *string.digits} - {word})

    @cached_property
    def _words(self) -> set[str]:
        return set(words(self.code))

    @cached_property
    def macros(self) -> dict[str, str]:
        return macros_in(self.includes.files)


def structs_by_name(structs: Iterable[np.dtype[Any]]) -> dict[str, np.dtype[Any]]:
    named = {}
    for dtype in structs:
        named[cl_types._metadata(dtype)["name"]] = dtype
        fields = [dtype[name].base for name in dtype.names or ()]
        named |= structs_by_name(field for field in fields if field.names)
    return named


def _named_headers(headers: Mapping[str, str] | None) -> dict[str, SourceFile]:
    if headers is None:
        return {}
    if not isinstance(headers, Mapping) or not all(
        isinstance(name, str) and isinstance(text, str) for name, text in headers.items()
    ):
        raise TypeError("headers must map each include name to its text, both as strings")
    return {
        os.path.normpath(name): SourceFile(name, text, os.path.dirname(name))
        for name, text in headers.items()
    }


def paths(given: Path | Iterable[Path], role: str) -> list[str]:
    if isinstance(given, (str, bytes, os.PathLike)):
        return [os.fsdecode(given)]
    if not isinstance(given, Iterable) or isinstance(given, _NOT_COLLECTIONS):
        raise TypeError(f"{role} must be a path or several paths, got {type(given).__name__}")
    return [os.fsdecode(each) for each in given]


def from_paths(given: Path | Iterable[Path]) -> list[SourceFile]:
    if not (names := paths(given, "path")):
        raise ValueError("a program needs at least one file")
    return [SourceFile.read(name) for name in names]


def from_strings(given: str | Iterable[str]) -> list[SourceFile]:
    several = isinstance(given, Iterable) and not isinstance(given, _NOT_COLLECTIONS)
    files = []
    for number, text in enumerate(given if several else [given], 1):
        if not isinstance(text, str):
            raise TypeError(
                f"source must be OpenCL C in a string, or several, got {type(text).__name__}. "
                "Use Program.from_file for a path, and from_binary or from_il for bytes"
            )
        files.append(SourceFile(f"<source {number}>" if several else "<source>", text))
    if not files:
        raise ValueError("a program needs at least one source")
    return files
