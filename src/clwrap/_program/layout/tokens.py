"""Tokens of OpenCL C, for finding declarations without evaluating any `#if`.

Each token carries the number of the innermost conditional branch around it. The probe's source
defines a marker macro in every branch, so the compiler itself says which ones it took.
"""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clwrap._program.source.text import LITERAL, OPENS_BRANCH, SWITCHES_BRANCH, logical_lines

UNCONDITIONAL = 0
UNKNOWN = "?"
"""Stands for a macro that may hold declarations, but has no single definition to expand."""

_TOKEN = re.compile(LITERAL + r"|\w+|##|\S")
_DEFINITION = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)")
_ATTRIBUTES = ("__attribute__", "__attribute", "_Alignas", "_Pragma")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DEEPEST_EXPANSION = 16


class Token(NamedTuple):
    text: str
    branch: int


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[str]
    branch: int


def marker(branch: int) -> str:
    return f"CLWRAP_BRANCH_{branch}"


class TokenizedSource:
    """A source's code with attributes removed, and macros expanded where that is safe.

    Attributes:
        marked_text: The source, defining the marker of each branch that gets compiled.
        macros: Every definition of each macro.
    """

    def __init__(self, text: str) -> None:
        self.macros: dict[str, list[_Macro]] = {}
        code: list[Token] = []
        physical_lines = [*text.split("\n"), ""]
        numbers, branches = itertools.count(1), [UNCONDITIONAL]
        branch_starts = {UNCONDITIONAL: 0}
        for line in logical_lines(text):
            if line.directive in SWITCHES_BRANCH:
                code += _closing_braces(code[branch_starts[branches[-1]] :], branches[-1])
            if line.directive in (*SWITCHES_BRANCH, "endif") and len(branches) > 1:
                branches.pop()
            if line.directive in (*OPENS_BRANCH, *SWITCHES_BRANCH):
                branches.append(next(numbers))
                branch_starts[branches[-1]] = len(code)
                physical_lines[line.stop - 1] += f"\n#define {marker(branches[-1])}"
            elif line.directive == "define":
                self._define(line.text, branches[-1])
            elif not line.directive:
                code += [Token(word, branches[-1]) for word in _TOKEN.findall(line.text)]
        self.marked_text = "\n".join(physical_lines)
        self.tokens = list(_without_attributes(self._expand(code, ())))

    def _define(self, definition: str, branch: int) -> None:
        if match := _DEFINITION.match(definition):
            parameters = None if match[2] is None else match[2].replace(",", " ").split()
            macro = _Macro(parameters, _TOKEN.findall(match[3]), branch)
            self.macros.setdefault(match[1], []).append(macro)

    def _expand(self, code: Iterable[Token], expanding: tuple[str, ...]) -> Iterator[Token]:
        pending = deque(code)
        while pending:
            token = pending.popleft()
            definitions = self.macros.get(token.text)
            if not definitions or token.text in expanding or len(expanding) > _DEEPEST_EXPANSION:
                yield token
                continue
            macro = _usable(definitions)
            if macro is None:
                declares = any(";" in each.body for each in definitions)
                yield Token(UNKNOWN, token.branch) if declares else token
            elif macro.parameters is not None and not (pending and pending[0].text == "("):
                yield token
            else:
                arguments = [] if macro.parameters is None else split(take_group(pending), ",")
                body = [Token(word, token.branch) for word in _substituted(macro, arguments)]
                yield from self._expand(body, (*expanding, token.text))


def _closing_braces(code: list[Token], branch: int) -> list[Token]:
    """What ends a branch that leaves braces open, which its alternative will open again."""
    words = [token.text for token in code if token.branch == branch]
    unclosed = words.count("{") - words.count("}")
    return [Token("}", branch), Token(";", branch)] * unclosed


def _usable(definitions: list[_Macro]) -> _Macro | None:
    """The definition to expand, if the choice cannot change what is declared."""
    first = definitions[0]
    if all(not each.body or each.body[0] in _ATTRIBUTES for each in definitions):
        return first
    if any(each[:2] != first[:2] for each in definitions):
        return None
    # A plain word under a condition may be just another name for a type. The compiler knows.
    is_alias = first.parameters is None and ";" not in first.body
    return None if is_alias and first.branch != UNCONDITIONAL else first


def _substituted(macro: _Macro, arguments: list[list[Token]]) -> list[str]:
    values = dict(zip(macro.parameters or (), arguments, strict=False))
    words: list[str] = []
    pasting = False
    for word in macro.body:
        if word == "##":
            pasting = True
            continue
        replacement = [token.text for token in values[word]] if word in values else [word]
        if pasting and words and replacement:
            words[-1] += replacement.pop(0)
        words += replacement
        pasting = False
    return words


def _without_attributes(code: Iterable[Token]) -> Iterator[Token]:
    pending = deque(code)
    while pending:
        token = pending.popleft()
        if token.text in _ATTRIBUTES and pending and pending[0].text == "(":
            take_group(pending)
        else:
            yield token


def take_group(pending: deque[Token]) -> list[Token]:
    """Remove a bracketed group from the front, and return what was inside it."""
    opener = pending.popleft().text
    inside, depth = [], 1
    while pending:
        token = pending.popleft()
        depth += (token.text == opener) - (token.text == _CLOSERS[opener])
        if depth == 0:
            break
        inside.append(token)
    return inside


def split(tokens: Iterable[Token], separator: str) -> list[list[Token]]:
    """Cut at each separator that is outside all brackets."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if token.text == separator and depth == 0:
            parts.append([])
        else:
            depth += (token.text in _CLOSERS) - (token.text in _CLOSERS.values())
            parts[-1].append(token)
    return parts
