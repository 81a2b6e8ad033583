"""Idiomatic, safe and fast OpenCL for Python. Import it with `import clwrap as cl`.

A `Context` holds the memory and the programs of some devices, and a `CommandQueue` runs commands on
one of them. A command is a method of what it acts on, and takes the queue first. `read`, `write`
and `map` wait for their command, while most others return an `Event` at once. Each takes
`wait_for=`, the events that must end before it starts.

Sizes count elements, as in NumPy, and a mistake raises an exception. For NumPy's arrays on the
device, see `clwrap.array`.

Examples:
    >>> context = cl.Context()
    >>> queue = cl.CommandQueue(context)
    >>> x = cl.Buffer.from_array(context, [1, 2, 3], np.int32)
    >>> source = "kernel void times(global int *x, int k) { x[get_global_id(0)] *= k; }"
    >>> program = cl.Program(context, source)
    >>> event = program.kernels["times"](queue, x.size, x, 10)
    >>> x.read(queue)
    array([10, 20, 30], dtype=int32)
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

# Registers the exit handler now, so that it runs after those that the program registers later.
from clwrap import _lifecycle  # noqa: F401
from clwrap._runtime import old_names as _old_names
from clwrap._runtime.process import env_flag as _env_flag
from clwrap._runtime.pyopencl_names import module_advice as _advice

if TYPE_CHECKING:
    from clwrap import array as array
    from clwrap import gl as gl
    from clwrap import interop as interop
    from clwrap import types as types
    from clwrap._device import *  # noqa: F403
    from clwrap._driver import *  # noqa: F403
    from clwrap._kernel import *  # noqa: F403
    from clwrap._memory import *  # noqa: F403
    from clwrap._program import *  # noqa: F403
    from clwrap._queue import *  # noqa: F403
    from clwrap._sanitizer import *  # noqa: F403
    from clwrap._trace import *  # noqa: F403
    from clwrap._tuning import *  # noqa: F403
    from clwrap.enums import *  # noqa: F403
    from clwrap.errors import *  # noqa: F403

__version__ = "2.0.0"

_LAYERS = (
    *("errors", "enums", "_driver", "_device", "_queue"),
    *("_memory", "_kernel", "_program", "_sanitizer", "_trace", "_tuning"),
)
_SUBMODULES = ("array", "enums", "errors", "gl", "interop", "types")

_old_names.register()
if _env_flag("CLWRAP_SANITIZE"):
    importlib.import_module("clwrap._sanitizer.sanitizer").turn_on()


def load_ipython_extension(shell: object) -> None:
    """Define the `%%opencl` cell magic. IPython calls this on `%load_ext clwrap`."""
    from clwrap._notebook import register

    register(shell)


def _exports(layer: str) -> dict[str, object]:
    contents = vars(importlib.import_module(f"clwrap.{layer}")).copy()
    return {
        name: contents[name]
        for name in contents.get("__all__", contents)
        if not name.startswith("_") and not isinstance(contents[name], ModuleType)
    }


def _public_names() -> list[str]:
    return sorted(["types", *(name for layer in _LAYERS for name in _exports(layer))])


def _load(name: str) -> object:
    if name == "__all__":
        return _public_names()
    if name in _SUBMODULES:
        return importlib.import_module(f"clwrap.{name}")
    for layer in () if name.startswith("_") else _LAYERS:
        if name in (exports := _exports(layer)):
            globals().update(exports)
            return exports[name]
    raise AttributeError(f"module 'clwrap' has no attribute {name!r}{_advice(name)}")


if not TYPE_CHECKING:  # a type checker would take it to mean that any name exists
    __getattr__ = _load


def __dir__() -> list[str]:
    return [*_public_names(), "__version__"]
