"""From generated text to a program. Only a user's own code has warnings worth showing."""

from __future__ import annotations

import re

from clwrap._device.context import Context
from clwrap._program.program import Program
from clwrap._program.source.source import Source
from clwrap._program.source.text import SourceFile
from clwrap.array._codegen.corrections import prelude_for
from clwrap.array._codegen.user_build import GENERATED, SILENCE, UserBuild
from clwrap.enums import FloatConfig

_ABOUT_THE_USERS_TEXT = re.compile(rf"(?m)^(?!{GENERATED}).+:\d+:\d+: (?:warning|note): .*")


def program_of(context: Context, text: str, user: UserBuild | None) -> Program:
    exact = FloatConfig.CORRECTLY_ROUNDED_DIVIDE_SQRT
    options = []
    if all(exact in each.single_fp_config for each in context.devices):
        options.append("-cl-fp32-correctly-rounded-divide-sqrt")
    text = prelude_for(context.devices) + text
    if user is None:  # NVIDIA never gets the -w, and keeps another library's -Werror
        return Program(context, SILENCE + text, options=["-w", *options])
    file = SourceFile(GENERATED, user.whole_text(text), user.working_folder)
    options += [flag for flag in user.flags if flag not in options]
    source = Source(context, [file], options, None, user.folders, (), kept=user.headers)
    return Program._from_source(context, source, warns=False)


def pass_on_warnings(user: UserBuild, program: Program) -> None:
    """Once for each operation, even if an equal one has built the program."""
    from clwrap._program.diagnostics import warn

    log = "\n".join(_ABOUT_THE_USERS_TEXT.findall(program.log))
    if log and log not in user.reported and "-w" not in user.flags:
        assert program._source is not None
        warn(log, program._source.includes.files)
        user.reported.add(log)
