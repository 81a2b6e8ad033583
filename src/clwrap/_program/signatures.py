"""The signatures of a program's kernels, wherever they are known from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from clwrap._driver.api import Api
from clwrap._driver.handle import Handle
from clwrap._kernel.signature import (
    Declaration,
    Parameter,
    ResolvedType,
    built_in_type,
    read_declarations,
    resolve_parameters,
)
from clwrap._program import driver

if TYPE_CHECKING:
    from clwrap._program.layout.units import Unit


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

    def __init__(self, api: Api, parts: Sequence[Part] = ()) -> None:
        self.parts = parts
        self.types: dict[str, ResolvedType] = {}
        self._api = api
        self._declarations: dict[str, tuple[Declaration, ...] | None] | None = None

    def restore(self, stored: dict[str, Any]) -> None:
        """Take the result of `declarations` back from JSON."""
        self._declarations = {
            name: None if rows is None else tuple(Declaration(*row) for row in rows)
            for name, rows in stored.items()
        }

    def declarations(self, program: Handle) -> dict[str, tuple[Declaration, ...] | None]:
        """Every kernel's parameters, in the driver's words."""
        if self._declarations is None:
            kernels = driver.create_all_kernels(self._api, program)
            self._declarations = {
                name: read_declarations(self._api, kernel) for name, kernel in kernels.items()
            }
        return self._declarations

    def parameters(
        self, program: Handle, name: str, kernel: Handle
    ) -> tuple[Parameter, ...] | None:
        declarations = (self._declarations or {}).get(name) or read_declarations(self._api, kernel)
        if declarations is None:
            return None
        return resolve_parameters(declarations, partial(self._parameter_type, program))

    def resolve_parameter_types(self, program: Handle) -> None:
        for name in self._parameter_type_names(program):
            self._parameter_type(program, name)

    def resolve(self, name: str, executable: Handle | None) -> ResolvedType | None:
        """What a type's name stands for, or None if no source has it."""
        if name not in self.types:
            answers = [self._ask(part, name, executable) for part in self.parts]
            found = [answer for answer in answers if answer is not None]
            if not found:
                return None
            # Linked sources may give one name different meanings.
            agreed = all(_same(answer, found[0]) for answer in found)
            self.types[name] = found[0] if agreed else ResolvedType(name)
        return self.types[name]

    def _ask(self, part: Part, name: str, executable: Handle | None) -> ResolvedType | None:
        if part.unit is None:
            return None
        others = [each.compiled for each in self.parts if each is not part and each.compiled]
        likely = () if executable is None else self._parameter_type_names(executable)
        return part.unit.resolve(name, likely, others)

    def _parameter_type(self, program: Handle, name: str) -> ResolvedType:
        return self.resolve(name, program) or ResolvedType(name)

    def _parameter_type_names(self, program: Handle) -> Iterator[str]:
        """The types in signatures that are not built in. Nothing is asked until iteration."""
        signatures = self.declarations(program).values()
        names = dict.fromkeys(each.element_name for rows in signatures for each in rows or ())
        yield from (name for name in names if built_in_type(name) is None)


def _same(one: ResolvedType, other: ResolvedType) -> bool:
    if one.dtype is None or other.dtype is None:
        return one.dtype is other.dtype and one.size == other.size
    return one.dtype == other.dtype
