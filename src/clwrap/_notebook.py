"""What `%load_ext clwrap` gives IPython: the `%%opencl` cell magic, and a completer."""

from __future__ import annotations

import keyword
import re
from functools import partial, reduce
from types import SimpleNamespace
from typing import Any

from clwrap._device.context import Context, open_context
from clwrap._program.program import Program
from clwrap._program.source.source import Source
from clwrap._program.source.text import SourceFile
from clwrap._queue.queue import CommandQueue
from clwrap.errors import BuildError

_OPEN_KEY = r"""(?<![\w.])(?P<variable>\w+)\.kernels\[["'](?P<start>\w*)$"""
_HELP = """Build a cell of OpenCL C, and define each of its kernels as a variable.

    %%opencl [NAME] [OPTIONS]

NAME is a variable that holds a context or a queue, or an attribute such as `x.device`. The default
is the context of `clwrap.array`'s default device. OPTIONS are for the compiler, such as
`-D N=4 -cl-mad-enable`.
"""


def register(shell: Any) -> None:
    magic = partial(_run_cell, shell)
    magic.__doc__ = _HELP
    shell.register_magic_function(magic, "cell", "opencl")

    def complete(request: Any) -> dict[str, object]:
        names = _kernel_names(shell.user_ns, request.text_until_cursor)
        completions = [SimpleNamespace(text=name, type="dict key") for name in names]
        return {"completions": completions, "suppress": bool(names)}

    vars(complete).update(matcher_api_version=2, matcher_identifier="clwrap.kernel_names")
    shell.Completer.custom_matchers.append(complete)


def _kernel_names(variables: dict[str, object], text: str) -> list[str]:
    """What may follow `program.kernels["`. IPython's own completer evaluates no property."""
    typed = re.search(_OPEN_KEY, text)
    program = variables.get(typed["variable"]) if typed else None
    if typed is None or not isinstance(program, Program) or program.closed:
        return []
    return [name for name in program.kernels if name.startswith(typed["start"])]


def _run_cell(shell: Any, line: str, cell: str) -> None:
    line = line.strip()
    name = "" if line.startswith("-") else re.split(r"\s", line)[0]
    context = _named_context(shell.user_ns, name) if name else _default_context()
    open_context(context)
    file = SourceFile("<cell>", "\n" + cell)  # the cell's first line is `%%opencl`
    source = Source(context, [file], line.removeprefix(name), None, (), ())
    try:
        program = Program._from_source(context, source)
    except BuildError as error:
        raise error.with_traceback(None) from None  # the fault is in the cell, not in these frames
    kernels = dict(program.kernels)
    if not kernels:
        raise ValueError(
            "the cell has no kernel. Each cell is built alone, so put shared code in a file, with "
            "%%writefile, and #include that"
        )
    if reserved := list(filter(keyword.iskeyword, kernels)):
        raise ValueError(f"kernel {reserved[0]!r} has the name of a Python keyword: rename it")
    shell.push(kernels)


def _named_context(variables: dict[str, object], name: str) -> Context:
    root, *attributes = name.split(".")
    if root not in variables:
        raise NameError(f"%%opencl takes the name of a context or a queue: {root!r} is not defined")
    value = reduce(getattr, attributes, variables[root])
    if isinstance(value, CommandQueue):
        return value.context
    if not isinstance(value, Context):
        kind = type(value).__name__
        raise TypeError(f"%%opencl takes the name of a context or a queue: {name!r} is a {kind}")
    return value


def _default_context() -> Context:
    from clwrap.array._core.devices import stream_for  # slow to import

    return stream_for(None).queue.context
