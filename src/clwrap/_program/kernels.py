"""A program's kernels, by name."""

from __future__ import annotations

import threading
from collections.abc import ItemsView, Iterator, Mapping, ValuesView

from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._driver.resource import Resource
from clwrap._kernel.kernel import Kernel
from clwrap._program import driver
from clwrap._program.signatures import Signatures

_MOST_NAMES_SHOWN = 20


class KernelOwner(Resource):
    """The part of a program that knows its kernels, and keeps those that have been made."""

    def _start_kernels(self, context: Context, signatures: Signatures, executable: bool) -> None:
        self._context = context
        self._devices = context.devices
        self._signatures = signatures
        self._is_executable = executable
        self._kernels: dict[str, Kernel] = {}
        self._names: dict[str, None] | None = None if executable else {}
        self._lock = threading.RLock()

    def _kernel_names(self) -> dict[str, None]:
        handle = self._open()
        if self._names is None:
            self._names = dict.fromkeys(sorted(driver.read_kernel_names(self._api, handle)))
        return self._names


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
            return self._existing(name) or self._add(
                name, driver.create_kernel(program._api, program._open(), name)
            )

    def __contains__(self, name: object) -> bool:
        return name in self._program._kernel_names()

    def __iter__(self) -> Iterator[str]:
        return iter(self._program._kernel_names())

    def __len__(self) -> int:
        return len(self._program._kernel_names())

    def values(self) -> ValuesView[Kernel]:
        self._make_all()
        return super().values()

    def items(self) -> ItemsView[str, Kernel]:
        self._make_all()
        return super().items()

    def __repr__(self) -> str:
        return f"<kernels of {self._program!r}>"

    def _existing(self, name: str) -> Kernel | None:
        kernel = self._program._kernels.get(name)
        return None if kernel is None or kernel.closed else kernel

    def _make_all(self) -> None:
        program = self._program
        with program._lock:
            if all(self._existing(name) for name in self):
                return
            for name, handle in driver.create_all_kernels(program._api, program._open()).items():
                if not self._existing(name):
                    self._add(name, handle)

    def _add(self, name: str, handle: Handle) -> Kernel:
        program = self._program
        parameters = program._signatures.parameters(program._open(), name, handle)
        kernel = Kernel._new(program, program._context, program._devices, name, handle, parameters)
        program._kernels[name] = kernel
        return kernel

    def _explain_missing(self, name: object) -> str:
        if not self._program._is_executable:
            return f"{name!r}: the program has no kernels until Program.link makes it an executable"
        return f"the program has no kernel named {name!r}; it has {listed(list(self))}"


def listed(names: list[str], most: int = _MOST_NAMES_SHOWN) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "none") + more
