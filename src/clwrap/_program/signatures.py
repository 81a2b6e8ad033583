"""The signatures of a program's kernels, wherever they are known from."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._kernel.signature import (
    Declaration,
    Parameter,
    ResolvedType,
    read_declarations,
    resolve_parameters,
)
from clwrap._program import driver

if TYPE_CHECKING:
    from clwrap._program.layout.units import Unit
    from clwrap._program.source.source import Source


class Part(NamedTuple):
    """A source that went into a program. Without a unit, only its compiled object is known."""

    unit: Unit | None
    compiled: Handle | None = None


class Signatures:
    """Parameters come from the driver or from storage; their types, from the sources or storage.

    Attributes:
        parts: The sources to ask about types.
        types: The types resolved so far.
    """

    def __init__(self, api: Api, parts: Sequence[Part] = (), stored: Any = None) -> None:
        self.parts = parts
        self.types: dict[str, ResolvedType] = {}
        self._api = api
        # `stored` is an earlier result of `declarations`, which may have been through JSON.
        self._declarations: driver.Declarations | None = stored and {
            name: None if rows is None else tuple(Declaration(*row) for row in rows)
            for name, rows in stored.items()
        }

    def declarations(self, program: Handle) -> driver.Declarations:
        if self._declarations is None:
            self._declarations = driver.read_all_declarations(self._api, program)
        return self._declarations

    def parameters(
        self, program: Handle, name: str, kernel: Handle
    ) -> tuple[Parameter, ...] | None:
        declarations = (self._declarations or {}).get(name) or read_declarations(self._api, kernel)
        return resolve_parameters(self._api, declarations, partial(self._parameter_type, program))

    def resolve_parameter_types(self, program: Handle) -> None:
        for rows in self.declarations(program).values():
            resolve_parameters(self._api, rows, partial(self._parameter_type, program))

    def resolve(self, name: str, executable: Handle | None) -> ResolvedType | None:
        """What a type's name stands for, or None if no source has it."""
        found = [] if name in self.types else [self._ask(part, name) for part in self.parts]
        if known := [each for each in found if each]:
            # Linked sources may give one name different meanings.
            meanings = {(each.dtype is None, each.dtype, each.size) for each in known}
            is_foreign = executable and self._is_used_without_source(name, executable)
            self.types[name] = ResolvedType(name) if len(meanings) > 1 or is_foreign else known[0]
        return self.types.get(name)

    def all_sources(self) -> list[Source]:
        """The sources of the program, or none if a part of it has none."""
        sources = [part.unit.source for part in self.parts if part.unit]
        return sources if len(sources) == len(self.parts) else []

    def _is_used_without_source(self, name: str, executable: Handle) -> bool:
        """Whether a kernel that has this type may come from an object that was only loaded."""
        sources = [part.unit.source for part in self.parts if part.unit]
        prefix = self._api.quirks.prefix_of_built_in_names
        return len(sources) < len(self.parts) and any(
            not any(source.mentions(kernel.removeprefix(prefix)) for source in sources)
            for kernel, rows in self.declarations(executable).items()
            if any(row.element_name == name for row in rows or ())
        )

    def _ask(self, part: Part, name: str) -> ResolvedType | None:
        others = [each.compiled for each in self.parts if each is not part and each.compiled]
        return part.unit.resolve(name, others) if part.unit else None

    def _parameter_type(self, program: Handle, name: str) -> ResolvedType:
        return self.resolve(name, program) or ResolvedType(name)
