"""The one way from templates and defines to a kernel's source."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clwrap.array._codegen.user_build import UserBuild

DOUBLES = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif"

_FIXED_GROUP = "__attribute__((reqd_work_group_size(GROUP, 1, 1)))"


class KernelSource(NamedTuple):
    name: str
    """What a trace shows."""
    text: str
    group: int
    """The work items that it needs in a group."""
    user: UserBuild | None = None
    """Set if it has a user's own code."""


@cache
def template(beside: str, name: str) -> str:
    """The text of `name`.cl, in the folder of a module's `__file__`."""
    return Path(beside).with_name(f"{name}.cl").read_text(encoding="utf-8")


def numbers_template() -> str:
    """What goes before a template that is written once for real and complex numbers."""
    return template(__file__, "numbers")


def kernel_source(
    name: str,
    text: str,
    group: int,
    defines: Mapping[str, object],
    before: Iterable[str] = (),
    after: Iterable[str] = (),
) -> KernelSource:
    """Fill in a template, whose kernel starts with `KERNEL`. It can use GROUP and common.cl.

    Args:
        name: The kernel's name.
        text: The template.
        group: The size of a work group.
        defines: Its other macros.
        before: Definitions that it needs.
        after: Definitions that must not see its macros.
    """
    macros = {"KERNEL": f"kernel {_FIXED_GROUP} void {name}", "GROUP": group, **defines}
    body = with_defines(template(__file__, "common") + text, macros)
    return KernelSource(name, "\n".join([*before, body, *after]), group)


def with_defines(text: str, defines: Mapping[str, object]) -> str:
    """A piece of source with macros of its own. None of them, or of the text's, outlasts it."""
    lines = [f"#define {name} {_literal(value)}" for name, value in defines.items()]
    body = "\n".join([DOUBLES, *lines, text])
    names = dict.fromkeys(re.findall(r"^#define (\w+)", body, re.MULTILINE))
    return "\n".join([body, *(f"#undef {name}" for name in names), ""])


def _literal(value: object) -> object:
    return int(value) if isinstance(value, bool) else value
