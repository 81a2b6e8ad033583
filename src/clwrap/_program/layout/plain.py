"""Declarations that can be read as they are written, because no macro can alter their names.

These need no preprocessed text, so their probe can be a part of the program's own build. The
compiler still decides which of them count: a marker after each defines a macro if the compiler
gets there, and the probe asks about a declaration only if its macro is defined.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from clwrap._device.context import Context
from clwrap._program.layout import declarations
from clwrap._program.layout.declarations import Declarator
from clwrap._program.layout.probe import Probe
from clwrap._program.source.source import Source
from clwrap._program.source.text import Edit, SourceFile, reachable, words

# `#define` would take a line, and so move the user's lines. Restoring a saved macro takes none.
_SAVE = '#define {0}\n#pragma push_macro("{0}")\n#undef {0}\n'
# The probe uses this typedef, and so fails to build if the declaration is not at file scope.
_MARK = ' typedef int {0}_in_scope; _Pragma("pop_macro(\\"{0}\\")")'


class PlainDeclarations:
    """The plain declarations of a source, by name, each with its marker."""

    def __init__(self, source: Source) -> None:
        self.declared: dict[str, list[tuple[str, Declarator]]] = {}
        self._source = source
        self._places: dict[str, tuple[SourceFile, int]] = {}
        self._users: dict[str, list[str]] = {}
        for macro, text in source.macros.items():
            for word in words(text):
                self._users.setdefault(word, []).append(macro)
        # A macro with punctuation could add a field. One of words alone can only name a type.
        unsafe = self._with_users(k for k, v in source.macros.items() if re.search(r"[^\w\s]", v))
        for file in source.includes.files:
            for start, stop in declarations.statements(file.masked):
                # Array lengths may use any macro, since the probe gets them from the compiler.
                text = re.sub(r"\[[^][#]+\]", "[1]", file.masked[start:stop])
                if "#" not in text and unsafe.isdisjoint(words(text)):
                    self._add(declarations.read(text), file, stop)

    def in_signatures(self) -> set[str]:
        """The names that kernels' parameters seem to have. A miss costs only time."""
        source, starters = self._source, "|".join(self._with_users(["kernel", "__kernel"]))
        headings = " ".join(re.findall(rf"(?:{starters})\b[^;{{]*", source.code))
        found = reachable(words(headings), lambda word: words(source.macros.get(word, "")))
        return {name for name in self.declared if name.split()[-1] in found}

    def probe(self, context: Context, names: Iterable[str]) -> tuple[Probe, Source]:
        """A probe of some names, and the source to build for it."""
        probe = Probe(context, self.declared, names)
        edits: dict[SourceFile, list[Edit]] = {}
        for marker in probe.questions:
            file, position = self._places[marker]
            edits.setdefault(file, []).append((position, position, _MARK.format(marker)))
        head = "".join(map(_SAVE.format, probe.questions))
        return probe, self._source.edited(edits, head, probe.text(self._source))

    def _add(self, declarators: list[Declarator], file: SourceFile, position: int) -> None:
        if not self._has_a_macros_name(declarators):
            marker = f"clwrap_saw_{len(self._places)}"
            self._places[marker] = (file, position)
            for each in declarators:
                self.declared.setdefault(each.name, []).append((marker, each))

    def _has_a_macros_name(self, declarators: list[Declarator]) -> bool:
        return any(
            any(word in self._source.macros for word in name.split())
            or (not isinstance(base, str) and self._has_a_macros_name(base))
            for name, base, _ in declarators
        )

    def _with_users(self, names: Iterable[str]) -> set[str]:
        """Some names, and the macros that may expand to them."""
        return reachable(names, lambda name: self._users.get(name, ()))
