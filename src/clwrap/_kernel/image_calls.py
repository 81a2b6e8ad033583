"""Whether a program has any call that can read or write an image of some format.

A call of the wrong type gives undefined values, and no error. This goes by the words in the
source, so wherever the compiler might see something else, it finds no fault.
"""

import re
from collections.abc import Sequence
from typing import Protocol

from clwrap._kernel.signature import Parameter
from clwrap._memory.image_format import NORMALIZED, ImageFormat

_VERBS = {"read_only": ["read"], "write_only": ["write"], "read_write": ["read", "write"]}
_SUFFIXES = {"SIGNED": ["i"], "UNSIGNED": ["ui"]}
_FLOAT_SUFFIXES = ["f", "h"]


class SourceText(Protocol):
    @property
    def code(self) -> str: ...
    def mentions(self, word: str) -> bool: ...
    def may_have(self, word: str) -> bool: ...


class ImageCalls:
    """The image functions that a kernel may call. `sources` is all of its program, or empty."""

    def __init__(self, kernel: str, sources: Sequence[SourceText]) -> None:
        self._kernel, self._sources = kernel, sources

    def mismatch(self, parameter: Parameter, format: ImageFormat) -> str | None:
        """What is wrong with an image of this format for a parameter, if something surely is."""
        verbs, channel_type = _VERBS.get(parameter._access, []), format.channel_type
        suffixes = _SUFFIXES.get(channel_type.name.split("_")[0], _FLOAT_SUFFIXES)
        right = [f"{verb}_image{suffix}" for verb in verbs for suffix in suffixes]
        if any(source.may_have(name) for source in self._sources for name in right):
            return None
        every = [f"{verb}_image{suffix}" for verb in verbs for suffix in ("f", "h", "i", "ui")]
        wrong = [name for name in every if any(source.mentions(name) for source in self._sources)]
        if not wrong or not self._touches_pixels(parameter.name):
            return None
        if channel_type in NORMALIZED:
            held, fix = "normalized values", "make the image with normalized=False"
        elif suffixes != _FLOAT_SUFFIXES and format.dtype.itemsize < 4 and wrong[0][-1] in "fh":
            held, fix = "integers", "make the image with normalized=True"
        else:
            held, fix = f"{format.dtype} values", "convert the pixels with astype"
        return (
            f"{format!r} holds {held}, which need {right[0]}, but the program calls only "
            f"{' and '.join(wrong)}. Call {right[0]}, or {fix}"
        )

    def _touches_pixels(self, name: str) -> bool:
        """Whether the kernel surely does more with a parameter than ask for its size or format."""
        code = "\n".join(source.code for source in self._sources)
        if re.search(r"_block_(read|write)", code):  # these extensions take any format
            return False
        headings = re.finditer(rf"\bvoid\s+{re.escape(self._kernel)}\s*\([^{{;]*{{", code)
        bodies = [
            re.sub(r"\bget_image_\w+\s*\([^()]*\)", "", _block(code, x.end())) for x in headings
        ]
        return bool(bodies) and all(name in re.findall(r"\w+", body) for body in bodies)


def _block(code: str, start: int) -> str:
    """The text from just inside a brace up to its partner, or none if it has none."""
    depth = 1
    for brace in re.compile("[{}]").finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return code[start : brace.start()]
    return ""
