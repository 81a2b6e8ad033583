"""Running the compiler on a source."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._program import driver
from clwrap._program.source.listing import listed
from clwrap._program.source.options import ARGUMENT_INFO
from clwrap._program.source.source import Source
from clwrap._program.source.text import Edit, SourceFile
from clwrap.errors import BuildError

_PADDING = "clwrap_unused"
_PARAMETERLESS = r"\b(?:__)?kernel\b[^;{}]*?\bvoid\b[^;{}]*?\w\s*\((\s*(?:void)?\s*)\)(?=\s*[;{_])"


class Built(NamedTuple):
    """A program and its log, with its kernels' parameters if those are known already."""

    handle: Handle
    log: str
    kernels: driver.Declarations | None = None


def build(
    context: Context,
    source: Source,
    without: Sequence[str] = (),
    linked_with: Sequence[Handle] | None = (),
) -> Built:
    """Build a source, leaving out some options. With `linked_with` None, only compile it."""
    with listed(source, context._quirks) as listing:
        options = " ".join(word for word in listing.options.split(" ") if word not in without)
        program = driver.from_text(context, listing.text)
        in_steps = linked_with is None or linked_with or listing.headers
        (driver.compile_object if in_steps else driver.build)(context, program, options, listing)
        log = listing.retell(driver.read_log(context._api, program, context.devices))
    if in_steps and linked_with is not None:
        program = driver.link(context, [program, *linked_with], "")
    return Built(program, log)


def build_executable(context: Context, source: Source) -> Built:
    """Build with argument info, even where the driver rejects that of a parameterless kernel.

    There, the signatures come from a twin in which those kernels have a parameter.
    """
    try:
        return build(context, source)
    except BuildError as error:
        is_affected = context._quirks.parameterless_kernels_break_argument_info
        is_the_cause = "Parsing error near '}'" in error.log or error.function == "clLinkProgram"
        if not (is_affected and is_the_cause):
            raise
    built = build(context, source, [ARGUMENT_INFO])
    with suppress(BuildError):  # the signatures stay unknown, when a macro hides the kernel
        twin = build(context, source.edited(_padding(source))).handle
        padded = driver.read_all_declarations(context._api, twin).items()
        kernels = {k: v and tuple(x for x in v if x.name != _PADDING) for k, v in padded}
        return built._replace(kernels=kernels)
    return built


def build_object(context: Context, source: Source) -> Built:
    """Compile for a link, which a parameterless kernel's argument info could break."""
    is_affected = context._quirks.parameterless_kernels_break_argument_info
    without = [ARGUMENT_INFO] if is_affected and any(_padding(source).values()) else []
    return build(context, source, without, None)


def _padding(source: Source) -> dict[SourceFile, list[Edit]]:
    return {
        file: [(*x.span(1), f"int {_PADDING}") for x in re.finditer(_PARAMETERLESS, file.masked)]
        for file in source.includes.files
    }
