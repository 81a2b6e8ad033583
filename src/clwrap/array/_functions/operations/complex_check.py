"""Refusing code that would treat a complex number as a vector of two.

To OpenCL C a complex number is a `float2`, so `a * b` multiplies part by part and `a + 1` adds to
both parts. Only the compiler knows an operand's type. So it is given a copy of the code, never run,
in which each suspect expression asserts that its operands are harmless.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from clwrap._cdef import constants as c
from clwrap._program.diagnostics import Diagnostic
from clwrap._program.source.text import SourceFile, reachable, words
from clwrap._runtime.warn import warn_caller
from clwrap.array._functions.operations.definitions import Definitions
from clwrap.array._functions.operations.syntax import (
    Expression,
    Reader,
    Token,
    Tokens,
    spelled,
    split,
    tokens_of,
)
from clwrap.errors import BuildError

# CLWRAP_SPREADS is whether a real number other than 0 goes where a complex one is wanted.
MACROS = """
#define CLWRAP_IS(type, x) __builtin_types_compatible_p(__typeof__((void)0, x), type)
#ifdef cl_khr_fp64
#define CLWRAP_IS_COMPLEX(x) (CLWRAP_IS(float2, x) || CLWRAP_IS(double2, x))
#else
#define CLWRAP_IS_COMPLEX(x) CLWRAP_IS(float2, x)
#endif
#define CLWRAP_IS_NOT_0(x) (__builtin_constant_p(x) ? (x) != 0 : 1)
#define CLWRAP_SPREADS(wanted, x) \\
    CLWRAP_IS_NOT_0(__builtin_choose_expr((wanted) && !CLWRAP_IS_COMPLEX(x), x, 0))
#define CLWRAP_REFUSE(name, condition) sizeof(struct { char name[(condition) ? -1 : 1]; })
"""
_ADVICE = (
    "A complex number is a float2 or a double2. Use cmulf, cdivf, cexpf, cabsf and the rest of "
    "<clwrap/complex.h>, without the f for doubles, and write a real operand as (float2)(r, 0). "
    "To work on each part, say so with z.x and z.y, or with z.xy"
)

_FAILED = re.compile(r"(?m)^(.+):\d+:\d+: error: 'clwrap_refused_(\d+)' declared as an array with")
_DEFINE = re.compile(r"[^d]*define[\s\0]+(\w+)(?:\([^)]*\))?")
_TYPEDEF = re.compile(r"(?:\btypedef\b[^;{]*?|\})\s*(\w+)\s*;")
_PARTS = re.compile(r"\. (?:[xy]{2}|[sS][01]{2})\b")
_TRIGONOMETRIC = r"a?(?:sin|cos|tan)(?:h|pi)?"
_TAKES_COMPLEX = re.compile(
    rf"(?:conj|c(?:mul|div|pow|real|imag|abs|arg|sqrt|exp|expm1|log|log1p|{_TRIGONOMETRIC}))f?"
)
_BY_PARTS = re.compile(
    rf"(?:native_|half_)?(?:{_TRIGONOMETRIC}|sincos|atan2(?:pi)?|exp(?:2|10|m1)?|log(?:2|10|1p|b)?"
    r"|r?sqrt|cbrt|pow[nr]?|rootn|recip|hypot|erfc?|[lt]gamma|fabs|(?:copy)?sign|fdim|fmod|remainder"
    r"|f?(?:min|max)(?:mag)?|clamp|(?:smooth)?step|is(?:not)?equal|is(?:less|greater)\w*)"
)
_SPREADS = "a real number here would go into both parts of a complex one"

_Suspicion = tuple[Token, str, str]
"""Where, the condition under which it is a mistake, and what is wrong then."""


class Questions:
    """Puts the assertions into an operation's texts, and reads the compiler's answers."""

    def __init__(self, definitions: Definitions, letters: Sequence[str]) -> None:
        macros, files = definitions.macros, definitions.files
        self._aliases = {
            name: text.strip()
            for name, text in macros.items()
            if _is_operator_or_call(text.strip())
        }
        conditions = [x.text for f in files for x in f.directives if x.name in ("if", "elif")]
        # The preprocessor could not evaluate these, with assertions in them.
        self._in_conditions = reachable(
            words(" ".join(conditions)), lambda word: words(macros.get(word, ""))
        )
        typedefs = {name for file in files for name in _TYPEDEF.findall(file.masked)}
        self._reader = Reader({*typedefs, *letters})
        self._refusals: list[tuple[SourceFile, int, str]] = []

    def asked(self, file: SourceFile, *, is_total: bool = False) -> str:
        """A text with assertions, and its lines as they were. A total is a complex expression."""
        added: dict[int, str] = defaultdict(str)
        for expression in self._expressions(file, is_total):
            refusals = [self._refusal(file, *each) for each in _suspicions(expression)]
            if refusals:
                added[expression.whole[0].start] += f" __builtin_choose_expr({'+'.join(refusals)}, "
                added[expression.whole[-1].stop] += ", 0)"
        return file.edited((position, position, text) for position, text in added.items())

    def report(self, log: str, subject: str, strict: Sequence[str]) -> None:
        """Raise for a mistake in one of the `strict` texts. Of one in any other, only warn."""
        # The compiler names the text that has the mistake, or that uses the macro which has it.
        failed = _FAILED.findall(log)
        if sure := [int(number) for name, number in failed if name in strict]:
            shown = self._shown(sure, "error")
            message = f"{subject} misuses complex numbers:\n{shown}\n{_ADVICE}"
            raise BuildError(c.CL_BUILD_PROGRAM_FAILURE, "clBuildProgram", message, shown)
        if failed:
            shown = self._shown([int(number) for _, number in failed], "warning")
            warn_caller(
                f"if these are complex numbers, {subject} misuses them:\n{shown}\n{_ADVICE}"
            )

    def _shown(self, numbers: Sequence[int], severity: str) -> str:
        reports = []
        for number in sorted(set(numbers)):
            file, start, problem = self._refusals[number]
            before = file.text[:start].split("\n")
            line, column = len(before), len(before[-1].encode(errors="replace")) + 1
            reports.append(
                Diagnostic(severity, problem, file.name, line, column).shown_in(file.text)
            )
        return "\n".join(reports)

    def _expressions(self, file: SourceFile, is_total: bool) -> Iterator[Expression]:
        code = file.masked
        for start, stop, name, _ in file.directives:
            head = _DEFINE.match(code, start, stop) if name == "define" else None
            if head and head[1] not in self._in_conditions:
                body = tokens_of(code, head.end(), stop, self._aliases)
                has_statements = any(each.text in (";", "{") for each in body)
                read = self._reader.in_statements if has_statements else self._reader.in_expression
                yield from read(body)
            code = code[:start] + " " * (stop - start) + code[stop:]
        tokens = tokens_of(code, 0, len(code), self._aliases)
        if file.name not in ("map", "combine", "identity"):
            yield from self._reader.in_statements(tokens)
        elif value := split(split(tokens, ";")[0], ",")[-1]:
            if is_total:
                yield Expression("total", value[:1], [value], value)
            yield from self._reader.in_expression(split(tokens, ";")[0])

    def _refusal(self, file: SourceFile, place: Token, condition: str, problem: str) -> str:
        self._refusals.append((file, place.start, problem))
        return f"CLWRAP_REFUSE(clwrap_refused_{len(self._refusals) - 1}, {condition})"


def _is_operator_or_call(text: str) -> bool:
    return bool(re.fullmatch(r"[-+*/<>=!]=?", text) or _BY_PARTS.fullmatch(text))


def _is_complex(*operands: Tokens) -> str:
    """Whether any of them is."""
    return f"({' || '.join(f'CLWRAP_IS_COMPLEX(({spelled(each)}))' for each in operands)})"


def _spreads(value: Tokens, is_wanted: str = "1") -> str:
    return f"CLWRAP_SPREADS({is_wanted}, ({spelled(value)}))"


def _are_mixed(a: Tokens, b: Tokens) -> str:
    return f"{_spreads(a, _is_complex(b))} || {_spreads(b, _is_complex(a))}"


def _suspicions(expression: Expression) -> Iterator[_Suspicion]:
    kind, signs, operands, _, caller = expression
    if any(_PARTS.search(spelled(each)) for each in operands):
        return
    first = signs[0]
    if kind == "total":
        yield first, _spreads(operands[0]), _SPREADS
    elif kind == "cast":
        is_literal = len(split(operands[0][0].inside, ",")) > 1 and operands[0][0].text == "("
        if (
            spelled(signs) in ("float2", "double2")
            and not is_literal
            and operands[0][0].text != "{"
        ):
            yield first, _spreads(operands[0]), _SPREADS
    elif kind == "call":
        yield from _in_call(first, operands)
    elif kind == "choice":
        if len(operands) == 3:
            yield first, _are_mixed(operands[1], operands[2]), _SPREADS
    elif first.text in ("=", "+=", "-="):
        yield first, _spreads(operands[1], _is_complex(operands[0])), _SPREADS
    else:
        for index, (sign, (left, right)) in enumerate(zip(signs, pairwise(operands), strict=True)):
            if sign.text in ("*", "*="):
                both = f"{_is_complex(*operands[: index + 1])} && {_is_complex(right)}"
                yield sign, both, "this would multiply part by part: call cmulf or cmul"
            elif sign.text in ("/", "/="):
                yield sign, _is_complex(right), "this would divide part by part: call cdivf or cdiv"
            elif sign.text in ("+", "-") or (caller, sign.text) in (("all", "=="), ("any", "!=")):
                yield sign, _are_mixed(left, right), _SPREADS
            elif sign.text in ("==", "!="):
                cure = "write all(a == b) or any(a != b)"
                yield sign, _is_complex(left, right), f"this would compare part by part: {cure}"
            elif sign.text in ("<", ">", "<=", ">="):
                cure = "compare cabsf(z) or z.x"
                yield sign, _is_complex(left, right), f"this would compare part by part: {cure}"


def _in_call(name: Token, arguments: Sequence[Tokens]) -> Iterator[_Suspicion]:
    by_parts = f"{name.text} would work on each part alone"
    if _TAKES_COMPLEX.fullmatch(name.text):
        for each in arguments:
            yield each[0], _spreads(each), _SPREADS
    elif _BY_PARTS.fullmatch(name.text):
        yield name, _is_complex(*arguments), by_parts
    elif name.text in ("fma", "mad") and len(arguments) == 3:
        a, b, addend = arguments
        yield name, f"{_is_complex(a)} && {_is_complex(b)}", by_parts
        yield name, _are_mixed([*a, Token("*", 0, 0), *b], addend), _SPREADS
    elif name.text == "mix" and len(arguments) == 3:
        yield name, _is_complex(arguments[2]), by_parts
