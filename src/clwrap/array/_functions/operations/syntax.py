"""Finding the expressions in OpenCL C, so that the compiler can be asked about their types.

The text is not preprocessed. Where a macro makes this misread it, the question about that
expression does not compile, and so has no answer.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from clwrap._program.source.text import LITERAL

_TOKEN = re.compile(
    rf"{LITERAL}|\.?\d(?:[eEpP][-+]|[\w.])*|#?\w+(?:\s*##\s*\w+)*"
    r"|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|[^\s\0]"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=")
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {
    **dict.fromkeys([*ASSIGNMENTS, "?"], 0),
    **{sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()},
}
_CONTROLS = ("if", "for", "while", "switch")
_BUILT_IN_TYPE = re.compile(r"(u?(char|short|int|long)|half|float|double|bool|size_t|unsigned)\d*")


class Token(NamedTuple):
    """A word, a number, an operator, or a pair of brackets with what is `inside`."""

    text: str
    start: int
    stop: int
    inside: Sequence[Token] = ()

    @property
    def is_word(self) -> bool:
        return self.text.isidentifier() or "##" in self.text


Tokens = Sequence[Token]


class Expression(NamedTuple):
    """Operands with operators of one precedence between them, a call, or a cast."""

    kind: str
    """One of "operators", "assignment", "choice", "call", "cast" and "total"."""
    signs: Tokens
    """The operators, the function's name, or the type."""
    operands: Sequence[Tokens]
    whole: Tokens
    """A part of it that is an expression too, and could be put in brackets."""
    caller: str = ""
    """The function that it is an argument of."""


def tokens_of(masked: str, start: int, stop: int, aliases: Mapping[str, str]) -> Tokens:
    """Part of a text that has no comments. `aliases` are the macros that stand for one token."""
    levels: list[list[Token]] = [[]]
    for match in _TOKEN.finditer(masked, start, stop):
        text = aliases.get(match[0], match[0])
        if len(levels) > 1 and text == _CLOSERS[levels[-2][-1].text]:
            inside = levels.pop()
            levels[-1][-1] = levels[-1][-1]._replace(stop=match.end(), inside=inside)
        else:
            levels[-1].append(Token(text, *match.span()))
            if text in _CLOSERS:
                levels.append([])
    return [token for level in levels for token in level]


def spelled(tokens: Tokens) -> str:
    """On one line."""
    return " ".join(
        f"{each.text}{spelled(each.inside)}{_CLOSERS.get(each.text, '')}" for each in tokens
    )


def split(tokens: Tokens, sign: str) -> list[Tokens]:
    return _between(tokens, [i for i, each in enumerate(tokens) if each.text == sign])


def _between(tokens: Tokens, cuts: Sequence[int]) -> list[Tokens]:
    return [tokens[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]


class Reader:
    """Gives each expression before those inside it."""

    def __init__(self, typedefs: set[str]) -> None:
        self._typedefs = typedefs

    def in_statements(self, tokens: Tokens) -> Iterator[Expression]:
        statement: list[Token] = []
        for token in tokens:
            texts = [each.text for each in statement] if token.text in ("(", "{", ":") else []
            if (token.text == "(" and texts[-1:] and texts[-1] in _CONTROLS) or (
                token.text == "{" and not {"return", "enum", *ASSIGNMENTS} & set(texts)
            ):
                yield from self.in_statements(token.inside)
            elif token.text in (";", "else", "do") or (token.text == ":" and "?" not in texts):
                yield from self._in_statement(statement)
            else:
                statement.append(token)
                continue
            statement = []
        yield from self._in_statement(statement)

    def _in_statement(self, tokens: Tokens) -> Iterator[Expression]:
        if len(tokens) > 1 and tokens[0].text in ("return", "case"):
            yield from self.in_expression(tokens[1:])
        elif len(tokens) > 1 and tokens[0].is_word and (tokens[1].is_word or tokens[1].text == "*"):
            for declarator in split(tokens, ","):
                if len(sides := split(declarator, "=")) > 1 and sides[0]:
                    name = len(sides[0]) - 1  # it is in scope in its own initial value
                    is_plain = declarator[name].is_word
                    yield from self.in_expression(declarator[name if is_plain else name + 2 :])
        else:
            yield from self.in_expression(tokens)

    def in_expression(self, tokens: Tokens, caller: str = "") -> Iterator[Expression]:
        if any(each.text == ";" for each in tokens):  # GNU C's statement in an expression
            yield from self.in_statements(tokens)
            return
        for part in split(tokens, ","):
            binary = [i for i in range(1, len(part)) if self._is_binary(part, i)]
            if not binary:
                yield from self._in_operand(part)
                continue
            loosest = min(_PRECEDENCE[part[i].text] for i in binary)
            cuts = [i for i in binary if _PRECEDENCE[part[i].text] == loosest]
            if loosest:
                kind, whole = "operators", part
            elif part[cuts[0]].text == "?":
                kind, whole, cuts = "choice", part, [cuts[0], *_colon_of(part, cuts[0])]
            else:
                kind, whole, cuts = "assignment", part[cuts[0] + 1 :], cuts[:1]
            operands = _between(part, cuts)
            # Braces, and the `.field` of an initial value, are no expressions.
            if all(each and each[0].text not in ("{", ".", "[") for each in operands):
                yield Expression(kind, [part[i] for i in cuts], operands, whole, caller)
            for operand in operands:
                yield from self.in_expression(operand)

    def _in_operand(self, tokens: Tokens) -> Iterator[Expression]:
        for index, token in enumerate(tokens):
            caller = ""
            if self._is_cast(tokens, index):
                if rest := tokens[index + 1 :]:
                    yield Expression("cast", token.inside, [rest], tokens[index:])
                continue
            if token.text == "(" and index and tokens[index - 1].is_word:
                call = tokens[index - 1 : index + 1]
                caller, arguments = call[0].text, split(token.inside, ",")
                if all(arguments):
                    yield Expression("call", call[:1], arguments, call)
            yield from self.in_expression(token.inside, caller) if token.inside else ()

    def _is_binary(self, tokens: Tokens, index: int) -> bool:
        before = tokens[index - 1].text
        if tokens[index].text not in _PRECEDENCE or self._is_cast(tokens, index - 1):
            return False
        return before not in _PRECEDENCE and before not in ("!", "~", ":", "sizeof")

    def _is_cast(self, tokens: Tokens, index: int) -> bool:
        inside = tokens[index].inside
        if tokens[index].text != "(" or not inside or (index and tokens[index - 1].is_word):
            return False
        last = inside[-1].text
        return last == "*" or last in self._typedefs or bool(_BUILT_IN_TYPE.fullmatch(last))


def _colon_of(tokens: Tokens, question: int) -> list[int]:
    depth = 0
    for index in range(question, len(tokens)):
        depth += (tokens[index].text == "?") - (tokens[index].text == ":")
        if not depth:
            return [index]
    return []
