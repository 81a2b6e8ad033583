"""The program that each choice gives."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from clwrap._device.context import Context
from clwrap._program.program import Program
from clwrap._program.source.options import define_all, split_options
from clwrap._program.source.source import Path, Source, Structs, from_strings, paths
from clwrap._program.source.text import SourceFile, words
from clwrap._tuning.choices import Choice


class Sources:
    """A source and `Program`'s keywords, to which each choice adds its macros."""

    def __init__(
        self,
        source: Path | Iterable[Path],
        options: str | Iterable[str],
        defines: Mapping[str, object] | None,
        include_dirs: Path | Iterable[Path],
        types: Structs,
    ) -> None:
        self._files = _files_of(source)
        self._options = options if isinstance(options, str) else split_options(options)
        define_all(defines, has_doubles=True)  # to report a mistake at once
        self.defines = dict(defines or {})
        self._folders = [os.path.abspath(each) for each in paths(include_dirs, "include_dirs")]
        self._types = list(types) if isinstance(types, Iterable) else types

    def source_with(self, context: Context, defines: Mapping[str, object]) -> Source:
        macros = {**self.defines, **defines}
        return Source(context, self._files, self._options, macros, self._folders, self._types)


class Programs:
    """The programs of one search. Choices that differ only in how they launch share one.

    Attributes:
        common: The source without any choice's macros.
    """

    def __init__(self, context: Context, sources: Sources) -> None:
        self._context, self._sources = context, sources
        self.common = sources.source_with(context, {})
        self._built: dict[str, Program] = {}

    def for_choice(self, choice: Choice) -> Program:
        values = dict(choice.values)
        # A string is code, which could name another macro.
        if not any(isinstance(value, str) for value in values.values()):
            values = {name: x for name, x in values.items() if self.common.may_have(words(name)[0])}
        key = Choice(values).key
        if key not in self._built:
            source = self._sources.source_with(self._context, values)
            self._built[key] = Program._from_source(self._context, source)
        return self._built[key]


def _files_of(source: Path | Iterable[Path]) -> list[SourceFile]:
    """A string is OpenCL C, and a path is a file of it."""
    is_several = isinstance(source, list | tuple)
    pieces: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if pieces and all(isinstance(each, os.PathLike) for each in pieces):
        return [SourceFile.read(os.path.abspath(each)) for each in pieces]
    for piece in pieces:
        if not isinstance(piece, str):
            raise TypeError(
                "source must be OpenCL C in a string, a Path, or a list of one kind or the other, "
                f"got {type(piece).__name__}"
            )
        if piece.endswith(".cl") and "\n" not in piece:
            raise ValueError(f"a string is taken as OpenCL C: for a file, pass Path({piece!r})")
    return from_strings(pieces if is_several else pieces[0])
