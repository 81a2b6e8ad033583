"""What an operation's code can use besides its parameters: macros, headers, structs, a preamble."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

import numpy as np

from clwrap import types as cl_types
from clwrap._program.source.includes import OWN_HEADERS, Includes
from clwrap._program.source.options import Options, define_all
from clwrap._program.source.source import Path, Structs, paths, structs_by_name
from clwrap._program.source.text import SourceFile, macros_in, reachable, words
from clwrap.array._codegen.user_build import END_OF_SILENCE, UserBuild, located
from clwrap.array._functions.operations.declarations import TypeNames


class Definitions:
    """Checks the keywords that operations share with `Program`, and reads the headers, once.

    Attributes:
        files: The user's own texts and headers.
        macros: What each macro in those may stand for.
        types: Reads declarations.
        build: The settings for the compiler.
    """

    def __init__(
        self,
        texts: Mapping[str, object],
        options: str | Iterable[str],
        defines: Mapping[str, object] | None,
        include_dirs: Path | Iterable[Path],
        types: Structs,
    ) -> None:
        parsed = Options(options)
        self._defines = {
            has_doubles: "\n".join(parsed.macros + define_all(defines, has_doubles))
            for has_doubles in (False, True)
        }
        structs = [types] if isinstance(types, np.dtype) else list(types)
        declarations = cl_types.declaration(*structs)
        folders = [os.path.abspath(x) for x in paths(include_dirs, "include_dirs")]
        folders += map(os.path.abspath, parsed.include_dirs)
        here = os.getcwd()
        roots = [SourceFile("defines", self._defines[True], here)]
        for name, text in texts.items():
            if not isinstance(text, str):
                raise TypeError(f"{name} must be text in OpenCL C, got {text!r}")
            roots.append(SourceFile(name, text, here))
        includes = Includes(roots, folders, {})
        self.files = [x for x in includes.files if not x.name.startswith(OWN_HEADERS)]
        self.macros = macros_in(self.files)
        self._texts = {file.name: file for file in roots}
        self._structs = structs_by_name(structs)
        self.types = TypeNames(self._structs, {**_values_of(parsed.macros), **(defines or {})})
        headers = tuple(file for file in self.files if file not in roots)
        # A header that is missing now may be there for the build, and no other build can stand in.
        contents = object() if includes.missing else tuple((x.name, x.text) for x in headers)
        self.build = UserBuild(
            declarations, tuple(parsed.flags), tuple(folders), here, contents, headers
        )

    def texts(self, has_doubles: bool) -> dict[str, str]:
        """The user's own, by the names that messages give them."""
        own = {name: file.text for name, file in self._texts.items()}
        return own | {"defines": self._defines[has_doubles]}

    def may_use(self, name: str, word: str) -> bool:
        """Whether one of the texts has a word, perhaps by way of macros."""
        own = words(self._texts[name].masked) if name in self._texts else []
        return word in reachable(own, lambda each: words(self.macros.get(each, "")))

    def preamble(self, letters: Mapping[str, str], texts: Mapping[str, str]) -> str:
        """All that comes between clwrap's definitions and the functions with the user's code."""
        typedefs = [
            f"typedef {x} {letter};" for letter, x in letters.items() if letter not in self._structs
        ]
        user = "".join(located(texts[name], name) for name in ("defines", "preamble"))
        return f"{' '.join(typedefs)}\n{END_OF_SILENCE}{user}"


def _values_of(directives: list[str]) -> dict[str, str]:
    """The macros that the options `-D` and `-U` leave defined."""
    values = {}
    for line in directives:
        directive, name, *value = line.split()
        if directive == "#define":
            values[name] = " ".join(value)
        else:
            values.pop(name, None)
    return values
