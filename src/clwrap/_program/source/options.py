"""Compiler options and macro definitions."""

import math
import os
import re
from collections.abc import Iterable, Mapping

import numpy as np

from clwrap import types
from clwrap._program.source.text import mask

ARGUMENT_INFO = "-cl-kernel-arg-info"

_LARGEST_LONG = 2**63 - 1
_COMPLEX: dict[object, str] = {np.dtype(np.complex64): "float2", np.dtype(np.complex128): "double2"}
_OPTION = r"-(?:[DIU]|W\w|(?:w|g|O\d)(?!\S)|-?[a-z]{2,}[-=][a-z])"
_IN_A_VALUE = r""""[^"]*"|'[^']*'|\([^()]*\)|\s[-+*/%?:<>=&|^]+\s+(?!\s|-D\s*\w+=)"""
"""Where an item is never split: in quotes or brackets, or after an operator (`2 * -DELTA`)."""


class Options:
    """A user's options, with `-I`, `-D` and `-U` taken out: drivers disagree about those.

    Attributes:
        flags: What is left for the compiler.
        include_dirs: The folders named by `-I`.
        macros: A directive for each `-D` and `-U`.
    """

    def __init__(self, options: str | Iterable[str]) -> None:
        self.flags: list[str] = []
        self.include_dirs: list[str] = []
        self.macros: list[str] = []
        words = iter(split_options(options))
        for word in words:
            if not word.startswith(("-I", "-D", "-U")):
                self.flags.append(word)
                continue
            argument = word[2:].strip() or next(words, "")
            if not argument:
                raise ValueError(f"the option {word} needs a value")
            if word.startswith("-I"):
                self.include_dirs.append(argument.strip('"'))
            elif word.startswith("-U"):
                self.macros.append(define(argument, None).replace("#define", "#undef"))
            else:
                name, equals, value = argument.partition("=")
                self.macros.append(define(name, value if equals else 1))


def split_options(options: str | Iterable[str]) -> list[str]:
    """A string is split as a shell would split it. An item is split only where an option begins."""
    if isinstance(options, str):
        words = _split_quoted(options) if '"' in options or "'" in options else options.split()
    elif isinstance(options, Iterable) and not isinstance(options, (bytes, Mapping)):
        words = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in options]
    else:
        raise TypeError(f"options must be a string or a list of strings, got {options!r}")
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"each option must be a string, got {word!r}")
        if "\0" in word:
            raise ValueError(f"the option {word!r} contains a NUL character")
    if not isinstance(options, str):
        words = [option for item in words for option in _split_item(item.strip())]
    return [word.strip() for word in words if word.strip()]


def _split_item(item: str) -> list[str]:
    if os.path.isdir(item.removeprefix("-I").strip()):  # its name may hold anything
        return [item]
    pattern = rf"{_IN_A_VALUE}|(\s+)(?={_OPTION})"
    return re.sub(pattern, lambda match: "\0" if match[1] else match[0], item).split("\0")


def _split_quoted(options: str) -> list[str]:
    import shlex

    lexer = shlex.shlex(options, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.sep == "\\":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError:
        raise ValueError(f"options has an unclosed quote: {options!r}") from None


def with_argument_info(flags: list[str]) -> str:
    return " ".join(flags if ARGUMENT_INFO in flags else [*flags, ARGUMENT_INFO])


def define_all(defines: Mapping[str, object] | None, has_doubles: bool) -> list[str]:
    if defines is None:
        return []
    if not isinstance(defines, Mapping):
        raise TypeError(f"defines must map names to values, as in {{'N': 4}}, got {defines!r}")
    if not has_doubles:  # the compiler would round it too, but with a warning
        with np.errstate(over="ignore"):
            defines = {k: np.float32(v) if isinstance(v, float) else v for k, v in defines.items()}
    return [define(name, value) for name, value in defines.items()]


def define(name: str, value: object) -> str:
    """One `#define` line, which cannot run on into the next."""
    if not isinstance(name, str):
        raise TypeError(f"a macro's name must be a string, got {name!r}")
    if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name, re.ASCII):
        raise ValueError(f"{name!r} is not a macro name such as 'N' or 'SQUARE(x)'")
    return f"#define {name} {c_text(name, value)}".rstrip()


def c_text(name: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return _single_line(name, value)
    if isinstance(value, (bool, np.bool_)):
        return "1" if value else "0"
    if isinstance(value, (int, np.integer)):
        return _integer_literal(name, int(value))
    if isinstance(value, (float, np.floating)):
        return _float_literal(value)
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        type_name = _COMPLEX.get(np.dtype(value)) or types._c_name(np.dtype(value))
        if type_name is not None:
            return type_name
    raise TypeError(
        f"defines[{name!r}] must be a number, a bool, a string of OpenCL C, "
        f"a dtype that OpenCL C has, or None; got {value!r}"
    )


def _single_line(name: str, value: str) -> str:
    if any(character in value for character in "\r\n\0") or value.rstrip().endswith(("\\", "??/")):
        raise ValueError(f"defines[{name!r}] must be one complete line, got {value!r}")
    if "/*" in value and not mask(value + "\n;").endswith(";"):
        raise ValueError(f"defines[{name!r}] has an unclosed comment: {value!r}")
    return value


def _integer_literal(name: str, value: int) -> str:
    if not -_LARGEST_LONG - 1 <= value < 2**64:
        raise OverflowError(f"defines[{name!r}] is {value}, which does not fit in 64 bits")
    if value < -_LARGEST_LONG:  # C negates a literal only after finding its type
        return f"(-{_LARGEST_LONG} - 1)"
    return f"{value}UL" if value > _LARGEST_LONG else str(value)


def _float_literal(value: float | np.floating) -> str:
    if math.isnan(value):
        return "NAN"
    if math.isinf(value):
        return "INFINITY" if value > 0 else "-INFINITY"
    single = isinstance(value, (np.float16, np.float32))
    return repr(float(value)) + ("f" if single else "")
