"""The typedefs and structs in a text.

Only names and nesting are read here. Sizes, offsets and built-in types come from the compiler.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from clwrap._program.source.text import LITERAL, SPLICE

TAG_KEYWORDS = ("struct", "union", "enum")
POINTER = "*"
"""The base of every pointer: the host sees only its bits."""

_SPACES = "global|local|constant|private|generic|read_only|write_only|read_write"
_IGNORED = re.compile(rf"(?:__)?(?:typedef|const|volatile|restrict|extension|{_SPACES})(?:__)?")
_ATTRIBUTES = ("__attribute__", "__attribute", "_Alignas", "_Pragma")
# Every choice starts with a fixed character, which makes these several times as fast.
_KEYWORD = re.compile("|".join(rf"{word}\b(?<!\w{word})" for word in ("typedef", *TAG_KEYWORDS)))
_PUNCTUATION = re.compile(rf"""#.*|{LITERAL}|\([^(){{}};#"']*\)|;|\{{|\}}|\(|\)""")
_BRACE = re.compile(rf"#.*|{LITERAL}|\{{|\}}")


class Group(NamedTuple):
    """What stands between a pair of brackets."""

    opener: str
    tokens: list[str | Group]


class Declarator(NamedTuple):
    """A field or a named type: `base name[..][..]`, with `rank` dimensions.

    The base is a type's name, or the fields of a struct that is defined on the spot. An enum has
    no fields, nor has a struct that could not be read.
    """

    name: str
    base: str | list[Declarator]
    rank: int = 0


def statements(text: str) -> Iterator[tuple[int, int]]:
    """Where each declaration outside all brackets lies that may name a type."""
    start, depth, in_function = 0, 0, False
    position, in_braces = 0, False
    while match := (_BRACE if depth and in_braces else _PUNCTUATION).search(text, position):
        token, position = match[0], match.end()
        in_braces = in_braces if depth else token == "{"
        if token in ("(", "{"):
            if depth == 0 and token == "{":
                in_function = _is_function(text[start : match.start()])
            depth += 1
        elif token in (")", "}"):
            depth = max(depth - 1, 0)
        if depth == 0 and token[0] in ";#}":
            keyword = _KEYWORD.search(text, start, match.start())
            if keyword and token == ";":
                yield keyword.start(), match.end()
            if not keyword or token == ";" or (token == "}" and in_function):
                start = match.end()


def read(statement: str) -> list[Declarator]:
    """The typedefs and the tags, such as `struct S`, that a declaration defines."""
    tags: list[Declarator] = []
    declarators = _read_declaration(_tokens(statement)[:-1], tags)
    return tags + declarators if declarators and statement.startswith("typedef") else tags


def _is_function(heading: str) -> bool:
    tokens = _tokens(heading) if _KEYWORD.search(heading) else []
    return not tokens or isinstance(tokens[-1], Group)


def _tokens(text: str) -> list[str | Group]:
    """The tokens, nested by their brackets, without qualifiers and attributes."""
    stack: list[list[str | Group]] = [[]]
    for token in re.findall(LITERAL + r"|\w+|\S", text.replace(SPLICE, "")):
        if token in ("(", "[", "{"):
            group = Group(token, [])
            if stack[-1] and stack[-1][-1] in _ATTRIBUTES:
                stack[-1].pop()
            else:
                stack[-1].append(group)
            stack.append(group.tokens)
        elif token in (")", "]", "}") and len(stack) > 1:
            stack.pop()
        elif not _IGNORED.fullmatch(token):
            stack[-1].append(token)
    return stack[0]


def _split(tokens: list[str | Group], separator: str) -> list[list[str | Group]]:
    cuts = [-1, *(index for index, token in enumerate(tokens) if token == separator), len(tokens)]
    return [tokens[start + 1 : stop] for start, stop in pairwise(cuts)]


def _read_declaration(tokens: list[str | Group], tags: list[Declarator]) -> list[Declarator] | None:
    """What a declaration names, or None if it is not understood. Adds to `tags`."""
    base: str | list[Declarator] | None = None
    match tokens:
        case [str(keyword), str(tag), Group("{", body), *tokens] if keyword in TAG_KEYWORDS:
            base = _read_fields(keyword, body, tags)
            tags.append(Declarator(f"{keyword} {tag}", base))
        case [str(keyword), Group("{", body), *tokens] if keyword in TAG_KEYWORDS:
            base = _read_fields(keyword, body, tags)
            if not tokens and keyword != "enum":  # an anonymous member lends its fields
                return base or None
    declarators = []
    for part in _split(tokens, ",") if tokens else ():
        rank = 0
        while part and isinstance(last := part[-1], Group) and last.opener == "[" and last.tokens:
            part, rank = part[:-1], rank + 1
        names = [token for token in part if isinstance(token, str) and token.isidentifier()]
        if not names or len(names) + part.count("*") < len(part) or part[-1] != names[-1]:
            return None
        if base is None and len(names) > 1:
            base = " ".join(names[:-1])
        elif base is None or len(names) > 1:
            return None
        declarators.append(Declarator(names[-1], POINTER if "*" in part else base, rank))
    return declarators


def _read_fields(keyword: str, body: list[str | Group], tags: list[Declarator]) -> list[Declarator]:
    members = [] if keyword == "enum" else [_read_declaration(x, tags) for x in _split(body, ";")]
    return [] if None in members else [field for member in members for field in member or ()]
