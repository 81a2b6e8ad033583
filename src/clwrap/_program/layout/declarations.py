"""The typedefs and structs that a source declares.

Only names and nesting are read here. Sizes, offsets and built-in types come from the compiler.
"""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from clwrap._kernel.signature import ResolvedType, built_in_type
from clwrap._program.layout.tokens import UNCONDITIONAL, Token, TokenizedSource, split, take_group

TAG_KEYWORDS = ("struct", "union", "enum")

_SPACES = ("global", "local", "constant", "private", "generic")
_ACCESSES = ("read_only", "write_only", "read_write")
_QUALIFIERS = frozenset(
    prefix + word
    for prefix in ("", "__")
    for word in ("typedef", "const", "volatile", "restrict", *_SPACES, *_ACCESSES)
)
_ANONYMOUS = "<anonymous>"
POINTER = "size_t"
"""The base type of every pointer: the host sees only its bits."""


class Declarator(NamedTuple):
    """A typedef or a field: `base name[..][..]`. An anonymous member has no name."""

    name: str
    base: str
    rank: int
    branch: int


class Record(NamedTuple):
    """A struct, union or enum. It has no fields if any of them could not be read."""

    fields: list[Declarator]
    branch: int


class _NotUnderstood(Exception):
    pass


class Declarations:
    """The types declared at file scope. A name has one definition for each `#if` branch."""

    def __init__(self, text: str) -> None:
        source = TokenizedSource(text)
        self.marked_text = source.marked_text
        self.typedefs: dict[str, list[Declarator]] = {}
        self.records: dict[str, list[Record]] = {}
        self.macros = set(source.macros)
        self._words = {token.text for token in source.tokens} | self.macros
        pending = deque(source.tokens)
        while pending:
            self._read_statement(_take_statement(pending))

    def spelling(self, name: str) -> str | None:
        """How to write a type in this source, where a tag may be given without its keyword."""
        if name in self.typedefs or name in self.records:
            return name
        tags = [f"{keyword} {name}" for keyword in TAG_KEYWORDS]
        tag = next((tag for tag in tags if tag in self.records), None)
        return tag or (name if name.split()[-1] in self._words else None)

    def plain_alias(self, name: str) -> ResolvedType | None:
        """Resolve a typedef of a built-in type without the compiler, if nothing can alter it."""
        for _ in self.typedefs:
            definitions = self.typedefs.get(name, [])
            bases = {each.base for each in definitions}
            if len(bases) != 1 or any(each.rank for each in definitions):
                return None
            name = bases.pop()
            resolved = built_in_type(name)
            if resolved is not None and resolved.dtype is None:
                return resolved  # images and samplers cannot be probed
            conditional = any(each.branch != UNCONDITIONAL for each in definitions)
            if conditional or not self.macros.isdisjoint(name.split()):
                return None
            if resolved is not None:
                return None if self._attributes_change_types() else resolved
        return None

    def is_incomplete(self, name: str) -> bool:
        """Whether a name stands for a struct that is declared but never defined."""
        for _ in self.typedefs:
            if len(self.typedefs.get(name, [])) != 1:
                break
            name = self.typedefs[name][0].base
        return name.partition(" ")[0] in TAG_KEYWORDS and name not in self.records

    def _attributes_change_types(self) -> bool:
        return any(word in self.marked_text for word in ("vector_type", "vector_size", "mode("))

    def _read_statement(self, statement: list[Token]) -> None:
        try:
            declarators = self._read_declaration(statement)
        except _NotUnderstood:
            return
        if any(token.text == "typedef" for token in statement):
            for declarator in declarators:
                self.typedefs.setdefault(declarator.name, []).append(declarator)

    def _read_declaration(self, tokens: list[Token]) -> list[Declarator]:
        pending = deque(token for token in tokens if token.text not in _QUALIFIERS)
        if not pending:
            return []
        branch = pending[0].branch
        base = self._read_record(pending) if pending[0].text in TAG_KEYWORDS else ""
        if not pending:
            return [Declarator("", base, 0, branch)] if base.startswith(_ANONYMOUS) else []
        declarators = []
        for part in split(pending, ","):
            words, rank, is_pointer = _read_declarator(part)
            base = base or " ".join(word.text for word in words[:-1])
            if not base:
                raise _NotUnderstood
            name = words[-1]
            declarators.append(
                Declarator(name.text, POINTER if is_pointer else base, rank, name.branch)
            )
        return declarators

    def _read_record(self, pending: deque[Token]) -> str:
        """Read `struct [tag] [{...}]`, and return the type's name."""
        keyword = pending.popleft().text
        if pending and pending[0].text.isidentifier():
            name = f"{keyword} {pending.popleft().text}"
        else:
            name = f"{_ANONYMOUS}{len(self.records)}"
        if pending and pending[0].text == "{":
            definitions = self.records.setdefault(name, [])
            branch, body = pending[0].branch, take_group(pending)
            definitions.append(Record([] if keyword == "enum" else self._read_fields(body), branch))
        return name

    def _read_fields(self, body: list[Token]) -> list[Declarator]:
        try:
            fields = [field for part in split(body, ";") for field in self._read_declaration(part)]
        except _NotUnderstood:
            return []
        readable = all(field.name or self.records[field.base][0].fields for field in fields)
        return fields if readable else []


def _read_declarator(tokens: list[Token]) -> tuple[list[Token], int, bool]:
    """Its words, ending in the name; its number of array dimensions; whether it is a pointer."""
    pending = deque(tokens)
    words, rank, is_pointer = [], 0, False
    while pending:
        if pending[0].text == "[":
            take_group(pending)
            rank += 1
            continue
        token = pending.popleft()
        if token.text == "*":
            is_pointer = True
        elif token.text.isidentifier() and not rank:
            words.append(token)
        else:
            raise _NotUnderstood
    if not words:
        raise _NotUnderstood
    return words, rank, is_pointer


def _take_statement(pending: deque[Token]) -> list[Token]:
    """Remove the next declaration from the front. A function definition gives nothing."""
    statement: list[Token] = []
    depth = 0
    while pending:
        text = pending[0].text
        if text == "{" and depth == 0 and statement and statement[-1].text == ")":
            take_group(pending)
            return []
        token = pending.popleft()
        if text == ";" and depth == 0:
            break
        depth = max(depth + (text == "{") - (text == "}"), 0)
        statement.append(token)
    return statement
