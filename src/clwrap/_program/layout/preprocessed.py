"""A source's declarations as the compiler's preprocessor leaves them.

OpenCL has no `-E`. So each stretch of code between directives becomes the argument of a macro
that turns it into a string, and a kernel copies those strings out.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._kernel.signature import ResolvedType
from clwrap._program.layout import declarations
from clwrap._program.layout.declarations import TAG_KEYWORDS, Declarator
from clwrap._program.layout.probe import Probe, kernel_text, launch
from clwrap._program.source.source import Source
from clwrap._program.source.text import LITERAL, SPLICE, Edit, SourceFile, words
from clwrap.errors import BuildError

_HEAD = r"""#define clwrap_quote(code) #code "\n"
#define clwrap_expand(code) clwrap_quote(code)
__constant char clwrap_text[] = "" """
_COPY = """unsigned int clwrap_room = clwrap_out[0];
clwrap_out[0] = sizeof(clwrap_text);
for (unsigned int clwrap_i = 0; clwrap_i < clwrap_room; clwrap_i++)
    ((__global char *)(clwrap_out + 1))[clwrap_i] = clwrap_text[clwrap_i];"""
_UNPAIRED = {"(": " clwrap_open ", ")": " clwrap_close "}
"""Stand-ins for a bracket whose partner is past a directive, since an argument needs both."""

Build = Callable[[Source], Handle]


class Preprocessed:
    """The declarations of a source, whatever macros made them. This takes a build."""

    def __init__(self, context: Context, source: Source, build: Build) -> None:
        self._context, self._source, text = context, source, ""
        edits = {file: list(_quote(file)) for file in source.includes.files}
        tail = ";\n" + kernel_text(source, _COPY)
        with suppress(BuildError):  # types can then be measured only as wholes
            text = _read(context, build(source.edited(edits, _HEAD, tail)))
        self._words = set(words(text))
        self._all: dict[str, ResolvedType] | None = None
        self._declared = {
            each.name: [("", each)]
            for start, stop in declarations.statements(text)
            for each in declarations.read(text[start:stop])
        }

    def resolve(self, name: str, build: Build) -> dict[str, ResolvedType]:
        """What a name stands for, if the source has it. The first call resolves others too."""
        source, declared, word = self._source, self._declared, name.split()[-1]
        spellings = [name, *(f"{keyword} {name}" for keyword in TAG_KEYWORDS)]
        spelling = next((each for each in spellings if each in declared), name)
        if spelling in declared:
            self._all = self._probe(declared, build) if self._all is None else self._all
            # One type that the probe gets wrong must not take the others with it.
            if found := self._all or self._probe([spelling], build):
                return found | {name: found[spelling]}
        is_in_code = word in self._words or not self._words
        if not is_in_code and word not in source.macros:
            return {}
        if self._words and spelling not in declared and name.split()[0] in TAG_KEYWORDS:
            return {name: ResolvedType(name)}  # never defined
        # Measure the type without its fields. If the code has the word, no macro may replace it.
        alias = (f"#undef {word}\n" if is_in_code else "") + f"typedef {spelling} clwrap_type;\n"
        whole = {"clwrap_type": [("", Declarator(spelling, []))]}
        probe = Probe(self._context, whole, whole)
        program = build(source.edited({}, tail=alias + probe.text(source)))
        return {name: probe.run(program)["clwrap_type"]}

    def _probe(self, names: Iterable[str], build: Build) -> dict[str, ResolvedType]:
        probe, source = Probe(self._context, self._declared, names), self._source
        with suppress(BuildError):
            return probe.run(build(source.edited({}, tail=probe.text(source))))
        return {}


def _read(context: Context, program: Handle) -> str:
    size = launch(context, program, [0])[0]
    data = ffi.buffer(launch(context, program, [size] + [0] * (size // 4 + 1)))[4 : 3 + size]
    text = " ".join(line[1:-1] for line in data.decode(errors="replace").split("\n"))
    return text.replace(_UNPAIRED["("].strip(), "(").replace(_UNPAIRED[")"].strip(), ")")


def _quote(file: SourceFile) -> Iterator[Edit]:
    position = 0
    for start, stop, name, text in [*file.directives, (len(file.text) + 1, 0, "", "")]:
        code = file.masked[position : max(start - 1, position)]
        if code.strip():
            argument = _paired(_shortened(code)).replace(SPLICE, "")
            yield position, start - 1, f"clwrap_expand(({argument}))"
        if name == "pragma" and not text.startswith(("once", "push_macro", "pop_macro")):
            yield start, stop, ""  # most cannot stand inside an expression
        elif name == "define" and "{" in text and "__has_include" not in text:
            yield start, stop, f"#define {_shortened(text)}"
        position = stop + 1


def _shortened(code: str) -> str:
    """Code without its functions' bodies and its tables, since constant memory is small.

    Those have `=` or `return` directly in their braces, or `=` before them, and no struct has.
    """
    tokens = re.split(rf"({LITERAL}|=\s*{{|[{{}}]|(?<![=!<>])=(?!=)|\breturn\b)", code)
    braces: list[tuple[int, bool]] = []
    for index, token in enumerate(tokens):
        if token[:1] in ("=", "{") and token.endswith("{"):
            braces.append((index, token != "{"))
        elif token in ("=", "return") and braces:
            braces[-1] = (braces[-1][0], True)
        elif token == "}" and braces:
            start, is_code = braces.pop()
            inside = "".join(tokens[start + 1 : index])
            if is_code and inside.count("(") == inside.count(")"):
                tokens[start + 1 : index] = [""] * (index - start - 1)
                tokens[start] += "?"  # no declaration can be read from this
    return "".join(tokens)


def _paired(code: str) -> str:
    tokens, opened = re.split(rf"({LITERAL}|[()])", code), list[int]()
    for index, token in enumerate(tokens):
        if token == ")" and opened:
            tokens[opened.pop()] = "("
        elif token in _UNPAIRED:
            tokens[index] = _UNPAIRED[token]
            opened += [index] if token == "(" else []
    return "".join(tokens)
