"""Finding out what the type names in a program's sources stand for."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._kernel.signature import ResolvedType, built_in_type
from clwrap._program import cache, compiler
from clwrap._program.layout.layouts import decode_types, encode_types
from clwrap._program.source.includes import read_header
from clwrap._program.source.options import ARGUMENT_INFO
from clwrap._program.source.source import Source
from clwrap._runtime import log
from clwrap._runtime.threads import interruptibly
from clwrap.errors import BuildError

if TYPE_CHECKING:  # most programs need no probe, and are spared these imports
    from clwrap._program.layout.plain import PlainDeclarations
    from clwrap._program.layout.preprocessed import Preprocessed
    from clwrap._program.layout.probe import Probe


class Unit:
    """One source that was compiled on its own, and the types that have been resolved in it.

    Attributes:
        built_in_probe: A probe that the program's own build has, and that has not run yet.
    """

    def __init__(self, context: Context, source: Source) -> None:
        self.source = source
        self.built_in_probe: tuple[Probe, Handle] | None = None
        self._context = context
        self._tried_plainly: set[str] = set()
        self._known = {
            spelling: ResolvedType(name, dtype, dtype.itemsize)
            for name, dtype in source.structs.items()
            for spelling in (name, f"struct {name}")
        }

    def with_probe(self) -> tuple[Probe, Source] | None:
        """The source with a probe of its kernels' parameters, if they seem to need one."""
        texts = [file.text for file in self.source.includes.files if file.name != "<types>"]
        if not any(word in x for x in texts for word in ("typedef", "struct", "union", "enum")):
            return None
        names = self._plain.in_signatures() - self._known.keys()
        return self._plain.probe(self._context, names) if names else None

    def resolve(self, name: str, linked_with: Sequence[Handle]) -> ResolvedType | None:
        """Resolve a type, or return None if this source has no such name.

        `linked_with` are the compiled objects that define what this source only declares.
        """
        if not all(word.isidentifier() for word in name.split()):  # `typeof(x)`, say
            return ResolvedType(name)
        if name not in self._known and self._cache_key and (entry := cache.load(self._cache_key)):
            self._known = decode_types(entry[0]["types"]) | self._known
        if name not in self._known:
            try:
                interruptibly(partial(self._learn, name, linked_with))
            except (BuildError, RecursionError) as error:  # not stored: it may work another time
                log.debug("the layout of %s could not be probed: %s", name, error)
                return ResolvedType(name)
            if self._cache_key:
                cache.store(self._cache_key, {"types": encode_types(self._known)})
        return self._known.get(name)

    def _learn(self, name: str, linked_with: Sequence[Handle]) -> None:
        """Resolve a type by the cheapest probe that works. Keep the other types that it finds."""
        if self.built_in_probe is not None:
            self._run_plain(*self.built_in_probe)
            self.built_in_probe = None
        if name in self._known or not self.source.may_have(name.split()[-1]):
            return
        if any(read_header(x.name).text != x.text for x in self.source.includes.originals):
            self._known[name] = ResolvedType(name)  # another build would see another source
            return
        build = partial(self._build, linked_with)
        if name in self._plain.declared and name not in self._tried_plainly:
            probe, source = self._plain.probe(self._context, self._plain.declared)
            with suppress(BuildError):
                self._run_plain(probe, build(source))
            self._tried_plainly.update(self._plain.declared)
        if name not in self._known:
            self._known = self._preprocessed.resolve(name, build) | self._known

    def _run_plain(self, probe: Probe, program: Handle) -> None:
        for name, found in probe.run(program).items():
            self._tried_plainly.add(name)
            if found.dtype is not None or built_in_type(found.name):
                self._known.setdefault(name, found)

    @cached_property
    def _plain(self) -> PlainDeclarations:
        from clwrap._program.layout.plain import PlainDeclarations

        return PlainDeclarations(self.source)

    @cached_property
    def _preprocessed(self) -> Preprocessed:
        from clwrap._program.layout.preprocessed import Preprocessed

        return Preprocessed(self._context, self.source, partial(self._build, ()))

    @cached_property
    def _cache_key(self) -> str | None:
        source = self.source
        return cache.key_for(self._context, "types", source.contents) if source.cacheable else None

    def _build(self, linked_with: Sequence[Handle], variant: Source) -> Handle:
        variant.options += " -w"
        is_at_risk = self._context._quirks.parameterless_kernels_break_argument_info
        without = ["-Werror", ARGUMENT_INFO] if is_at_risk else ["-Werror"]
        return compiler.build(self._context, variant, without, linked_with).handle
