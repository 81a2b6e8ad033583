"""A program's kernels, by name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from clwrap._device.context import Context
from clwrap._driver.resource import Resource
from clwrap._kernel.kernel import Kernel
from clwrap._program import driver
from clwrap._program.signatures import Signatures
from clwrap._program.source.places import locate
from clwrap._program.source.source import Source
from clwrap._runtime.locks import RLock
from clwrap._runtime.pyopencl_names import program_advice


class KernelOwner(Resource):
    """The part of a program that knows its kernels, and keeps those that have been made."""

    def _start_kernels(self, context: Context, signatures: Signatures, executable: bool) -> None:
        self._context = context
        self._devices = context.devices
        self._prefix = context._quirks.prefix_of_built_in_names
        self._signatures = signatures
        self._is_executable = executable
        self._kernels: dict[str, Kernel] = {}
        self._source: Source | None = None
        self._names: dict[str, str] | None = None if executable else {}
        self._lock = RLock()

    if not TYPE_CHECKING:  # a type checker would take it to mean that any name exists

        def __getattr__(self, name: str) -> object:
            advice = program_advice(name)
            raise AttributeError(f"{type(self).__name__!r} has no attribute {name!r}{advice}")

    def _kernel_names(self) -> dict[str, str]:
        """The driver's name for each of the user's kernels, by its name in the source."""
        handle = self._open()
        if self._names is None:
            found = driver.read_kernel_names(self._api, handle)
            own = {self._own_name(name): name for name in found}
            self._names = {name: own[name] for name in sorted(own) if name}
        return self._names

    def _own_name(self, name: str) -> str:
        """What the user calls one of the driver's kernels, or "" for the layout probe."""
        own = "" if name == driver.PROBE_KERNEL else name.removeprefix(self._prefix)
        return name if own != name and self._source and self._source.mentions(name) else own


class Kernels(Mapping[str, Kernel]):
    """A read-only view that makes each kernel on first use, and again if it has been closed."""

    __slots__ = ("_program",)

    def __init__(self, program: KernelOwner) -> None:
        self._program = program

    def __getitem__(self, name: str) -> Kernel:
        program = self._program
        kernel = program._kernels.get(name)
        if kernel is not None and kernel._handle is not None:
            return kernel
        if name not in self:
            raise KeyError(self._explain_missing(name))
        with program._lock:
            kernel = program._kernels.get(name)
            return self._make(name) if kernel is None or kernel.closed else kernel

    def __contains__(self, name: object) -> bool:
        return name in self._program._kernel_names()

    def __iter__(self) -> Iterator[str]:
        return iter(self._program._kernel_names())

    def __len__(self) -> int:
        return len(self._program._kernel_names())

    def __repr__(self) -> str:
        return f"<kernels of {self._program!r}>"

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def _make(self, name: str) -> Kernel:
        program, symbol = self._program, self._program._kernel_names()[name]
        handle = driver.create_kernel(program._api, program._open(), symbol)
        parameters = program._signatures.parameters(program._open(), symbol, handle)
        kernel = Kernel._new(program, program._context, program._devices, name, handle, parameters)
        kernel._sources = sources = program._signatures.all_sources()
        kernel._locate = partial(locate, sources, program._context._quirks)
        program._kernels[name] = kernel
        return kernel

    def _explain_missing(self, name: object) -> str:
        if not self._program._is_executable:
            return f"{name!r}: the program has no kernels until Program.link makes it an executable"
        return f"the program has no kernel named {name!r}; it has {listed(list(self))}"


def listed(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "none") + more
