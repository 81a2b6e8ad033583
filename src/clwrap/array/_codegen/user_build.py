"""What a kernel's build needs if it has a user's own code."""

from __future__ import annotations

from dataclasses import dataclass, field

from clwrap._program.source.text import SourceFile

GENERATED = "<source>"
"""What the compiler's messages call the text around the user's."""

_BACK_TO_GENERATED = "#line clwrap_generated"
SILENCE = '#pragma clang diagnostic push\n#pragma clang diagnostic ignored "-Weverything"\n'
END_OF_SILENCE = "#pragma clang diagnostic pop"


@dataclass(frozen=True)
class UserBuild:
    """The settings of one operation. Those that are equal build one text to the same kernel."""

    structs: str
    """Their declarations, which come first."""
    flags: tuple[str, ...]
    folders: tuple[str, ...]
    working_folder: str
    contents: object
    """Differs whenever the headers do."""
    headers: tuple[SourceFile, ...] = field(compare=False)
    """As they were when the operation was made."""
    reported: set[str] = field(compare=False, default_factory=set)
    """The warnings that the user has had. Each dtype and layout would repeat them."""

    def whole_text(self, text: str) -> str:
        """A program, from generated text in which END_OF_SILENCE comes before the user's."""
        lines = f"{SILENCE}{self.structs}{text}".split("\n")
        for index, line in enumerate(lines):
            if line == _BACK_TO_GENERATED:
                lines[index] = f'#line {index + 2} "{GENERATED}"'
        return "\n".join(lines)


def located(text: str, name: str) -> str:
    """A user's text, marked so that the compiler's messages give its name and its own lines."""
    # A last backslash swallows one line.
    return f'\n#line 1 "{name}"\n{text}\n\n{_BACK_TO_GENERATED}\n'
