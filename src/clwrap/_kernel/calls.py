"""What a kernel calls, going by the words in its program's source.

Only the compiler knows for sure. So `may_call` errs towards yes, and `surely_passes` towards no.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol


class SourceText(Protocol):
    @property
    def code(self) -> str: ...
    def may_hide(self, word: str) -> bool: ...


class Definition(NamedTuple):
    """A function, or a macro that takes arguments."""

    parameters: list[str]
    body: str


class Calls:
    """The calls of one kernel. `sources` is all of its program, or empty if that is unknown."""

    def __init__(self, kernel: str, sources: Sequence[SourceText]) -> None:
        self._kernel, self._sources = kernel, sources

    def may_call(self, function: str) -> bool:
        """False only if nothing that the kernel can reach names this function."""
        return not self._sources or self._may_hide(function) or function in self._reachable_words

    def names(self, function: str) -> bool:
        """Whether the function's name stands where the kernel can reach it."""
        return function in self._reachable_words

    def surely_passes(self, parameter: str, function: str) -> bool:
        """Whether the kernel hands a parameter to a function, itself or through others."""
        kernels = self._definitions(self._kernel)
        return bool(kernels) and all(self._passes(k, parameter, function, ()) for k in kernels)

    @cached_property
    def _code(self) -> str:
        return "\n".join(source.code for source in self._sources)

    def _may_hide(self, word: str) -> bool:
        return any(source.may_hide(word) for source in self._sources)

    @cached_property
    def _reachable_words(self) -> set[str]:
        """The program's words, without the bodies of the other kernels that nothing calls."""
        code = self._code
        words = _words(code)
        headings = list(re.finditer(r"\bvoid\s+(\w+)\s*\([^(){};]*\)\s*{", code))
        for heading in reversed(headings):
            name, start = heading[1], heading.end()
            body = _enclosed(code, start, "{}")
            is_called = name == self._kernel or words.count(name) > 1 or self._may_hide(name)
            # Directives and macros can make a body end elsewhere than it seems to.
            if not is_called and "#" not in body and self._kernel not in _words(body):
                code = code[:start] + code[start + len(body) :]
        return set(_words(code))

    def _definitions(self, name: str) -> list[Definition]:
        found = []
        for heading in re.finditer(rf"(#\s*define\s+)?\b{re.escape(name)}\s*\(", self._code):
            listed = _enclosed(self._code, heading.end(), "()")
            rest = self._code[heading.end() + len(listed) + 1 :]
            parameters = ["".join(_words(each)[-1:]) for each in _split(listed)]
            if heading[1]:
                found.append(Definition(parameters, rest.partition("\n")[0]))
            elif brace := re.match(r"\s*{", rest):
                found.append(Definition(parameters, _enclosed(rest, brace.end(), "{}")))
        return found

    def _passes(self, caller: Definition, name: str, target: str, above: tuple[str, ...]) -> bool:
        for callee, arguments in _unconditional_calls(caller):
            if name not in arguments or callee in above:
                continue
            position, definitions = arguments.index(name), self._definitions(callee)
            if not definitions and callee == target:
                return True
            if definitions and all(
                position < len(each.parameters)
                and self._passes(each, each.parameters[position], target, (*above, callee))
                for each in definitions
            ):
                return True
        return False


def _unconditional_calls(caller: Definition) -> Iterator[tuple[str, list[str]]]:
    """Each call and its arguments, as long as nothing but tests of bounds could skip it."""
    for call in re.finditer(r"(\w+)\s*\(", caller.body):
        callee, listed = call[1], _enclosed(caller.body, call.end(), "()")
        before = caller.body[: call.start()]
        if callee == "switch" or re.search(r"#\s*if", before):
            return
        if callee == "if" and not _tests_bounds(listed, caller.parameters):
            return
        statement = before.rpartition(";")[2]
        if not re.search(r"\?|=[^{]*(&&|\|\|)", re.sub(r"[<>]=", "<", statement)):
            yield callee, [each.strip("() \t\n") for each in _split(listed)]


def _tests_bounds(condition: str, parameters: Collection[str]) -> bool:
    """True of `x < width`, but not of a test of an option, such as `blend` or `radius > 0`."""
    for term in re.split(r"&&|\|\|", condition):
        variables = set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", term)) - set(parameters)
        compares = re.search(r"[<>]", re.sub(r"->|<<|>>", "", term))
        if not (compares and variables):
            return False
    return True


def _words(code: str) -> list[str]:
    return re.findall(r"\w+", code)


def _enclosed(code: str, start: int, brackets: str) -> str:
    """The text from just inside a bracket up to its partner, or none if it has none."""
    depth = 1
    for bracket in re.compile(f"[{brackets}]").finditer(code, start):
        depth += 1 if bracket[0] == brackets[0] else -1
        if not depth:
            return code[start : bracket.start()]
    return ""


def _split(listed: str) -> list[str]:
    """The items of a list, between the commas that no parentheses enclose."""
    items, depth = [""], 0
    for character in listed:
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return items
