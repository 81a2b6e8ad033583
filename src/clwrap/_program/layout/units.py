"""Finding out what the type names in a program's sources stand for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._kernel.signature import ResolvedType
from clwrap._program import driver
from clwrap._program.layout.layouts import decode_types, encode_types
from clwrap._program.source.options import without_argument_info
from clwrap._runtime import log
from clwrap._runtime.threads import interruptibly
from clwrap.errors import BuildError

if TYPE_CHECKING:
    from clwrap._program.layout.declarations import Declarations
    from clwrap._program.source.source import Source


class Unit:
    """One source that was compiled on its own, and the types that have been resolved in it."""

    def __init__(self, context: Context, source: Source) -> None:
        self._context = context
        self._source = source
        self._known = {
            spelling: ResolvedType(name, dtype, dtype.itemsize)
            for name, dtype in source.structs.items()
            for spelling in (name, f"struct {name}")
        }

    def resolve(
        self, name: str, likely: Iterable[str], linked_with: Sequence[Handle]
    ) -> ResolvedType | None:
        """Resolve a type, or return None if this source has no such name.

        Args:
            name: The type.
            likely: Other types to resolve at the same time, since a probe costs a build.
            linked_with: The compiled objects that define what this source only declares.
        """
        if name not in self._known:
            self._known = self._load() | self._known
        if name not in self._known:
            if self._declarations.spelling(name) is None and self._source.cacheable:
                return None
            try:
                self._learn(name, likely, linked_with)
            except BuildError as error:  # not remembered: it may work another time
                log.debug("the layout of %s could not be probed: %s", name, error)
                return ResolvedType(name)
            self._store()
        return self._known[name]

    @cached_property
    def _declarations(self) -> Declarations:
        from clwrap._program.layout.declarations import Declarations

        return Declarations(self._source.text)

    def _learn(self, name: str, likely: Iterable[str], linked_with: Sequence[Handle]) -> None:
        declarations = self._declarations
        if (resolved := self._without_probe(name)) is not None:
            self._known[name] = resolved
            return
        others = [
            other
            for other in likely
            if other != name and other not in self._known
            if declarations.spelling(other) and self._without_probe(other) is None
        ]
        # One type that the probe gets wrong must not take the others with it.
        attempts = [[name, *others]] if others else []
        for names in [*attempts, [name]]:
            try:
                self._probe(names, linked_with, look_inside=True)
                return
            except BuildError as error:
                log.debug("the layout probe for %s did not build: %s", names, error)
        self._probe([name], linked_with, look_inside=False)

    def _without_probe(self, name: str) -> ResolvedType | None:
        spelling = self._declarations.spelling(name) or name
        is_name = spelling.split()[-1].isidentifier()  # not `float[4]`, say
        if not is_name or (self._source.cacheable and self._declarations.is_incomplete(spelling)):
            return ResolvedType(name)
        return self._declarations.plain_alias(spelling)

    def _probe(self, names: list[str], linked_with: Sequence[Handle], *, look_inside: bool) -> None:
        from clwrap._program.layout.probe import Probe

        spellings = [self._declarations.spelling(name) or name for name in names]
        probe = Probe(self._declarations, spellings, look_inside=look_inside)
        run = partial(probe.run, self._context, partial(self._build, linked_with))
        self._known.update(zip(names, interruptibly(run), strict=True))

    def _build(self, linked_with: Sequence[Handle], text: str) -> Handle:
        context, source = self._context, self._source
        words = without_argument_info(source.options).split()
        options = " ".join(word for word in words if word != "-Werror") + " -w"
        program = driver.from_text(context, text)
        if not linked_with and not source.headers:
            driver.build(context, program, options)
            return program
        driver.compile_object(context, program, options, source.headers)
        return driver.link(context, [program, *linked_with], "")

    @cached_property
    def _cache_key(self) -> str | None:
        from clwrap._program import cache

        if not self._source.cacheable:
            return None
        return cache.key_for(self._context, "types", self._source.text, self._source.options)

    def _load(self) -> dict[str, ResolvedType]:
        from clwrap._program import cache

        entry = cache.load(self._cache_key) if self._cache_key else None
        return decode_types(entry[0]["types"]) if entry else {}

    def _store(self) -> None:
        from clwrap._program import cache

        if self._cache_key:
            cache.store(self._cache_key, {"types": encode_types(self._known)})
