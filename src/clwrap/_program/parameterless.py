"""Building on a driver that rejects the argument info of a kernel that has no parameters.

Such a program is built without that info. Its signatures come from a twin, in which those kernels
have a parameter.
"""

from __future__ import annotations

import re
from contextlib import suppress

from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._program import driver
from clwrap._program.signatures import Signatures
from clwrap._program.source.options import without_argument_info
from clwrap._program.source.source import Source
from clwrap.errors import BuildError

_PADDING = "clwrap_unused"
_KERNEL = r"(\b(?:__)?kernel\b[^;{}]*?\bvoid\b[^;{}]*?\w\s*)\(\s*(?:void)?\s*\)(?=\s*[;{_])"


def is_the_cause(context: Context, error: BuildError) -> bool:
    is_affected = context._quirks.parameterless_kernels_break_argument_info
    return is_affected and "Parsing error near '}'" in error.log


def build(context: Context, program: Handle, source: Source, signatures: Signatures) -> None:
    driver.build(context, program, without_argument_info(source.options), source.listing)
    twin = driver.from_text(context, re.sub(_KERNEL, rf"\1(int {_PADDING})", source.text))
    with suppress(BuildError):  # the signatures stay unknown, when a macro hides the kernel
        driver.build(context, twin, source.options)
        signatures.restore(
            {
                name: [row for row in rows or () if row.name != _PADDING]
                for name, rows in Signatures(context._api).declarations(twin).items()
            }
        )


def object_options(context: Context, source: Source) -> str:
    """The options to compile an object with. Its link would fail, and with an empty log."""
    if context._quirks.parameterless_kernels_break_argument_info and re.search(
        _KERNEL, source.text
    ):
        return without_argument_info(source.options)
    return source.options
