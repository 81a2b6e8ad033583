"""Building source into an executable, through the cache."""

import re
from contextlib import suppress
from functools import partial

from clwrap._device.context import Context
from clwrap._program import cache, driver
from clwrap._program.compiler import Built, build_executable
from clwrap._program.container import Header
from clwrap._program.driver import PROBE_KERNEL
from clwrap._program.layout.units import Unit
from clwrap._program.source.source import Source
from clwrap._runtime import log
from clwrap._runtime.locks import RLock, unless_finalizing
from clwrap._runtime.threads import interruptibly
from clwrap.errors import BuildError, OpenCLError

_MOST_KERNELS_TO_EXPORT_SLOWLY = 8

_built_here: set[str] = set()
_exporting = RLock()


def build(context: Context, source: Source, unit: Unit | None) -> Built:
    """Load the program from the cache, or compile it and put it there.

    Given the source's unit, the program may have the layout probe as one more kernel.
    """
    if context._quirks.reports_quote_the_whole_text:  # a binary has none, and the probe alters it
        return interruptibly(partial(build_executable, context, source))
    kind = "program" if unit else "program alone"
    key = cache.key_for(context, kind, source.contents) if source.cacheable else None
    if key is None:
        return interruptibly(partial(_compile, context, source, unit))
    if not context._quirks.exports_crash_launches:
        return _through_cache(context, source, unit, key, may_export=True)
    # Only a process's first build of a source is sure that none of its kernels is being launched.
    with unless_finalizing(_exporting):
        is_first = key not in _built_here
        _built_here.add(key)
        return _through_cache(context, source, unit, key, may_export=is_first)


def _through_cache(
    context: Context, source: Source, unit: Unit | None, key: str, *, may_export: bool
) -> Built:
    entry = cache.load(key)
    if entry is not None and (cached := _load(context, source, *entry)):
        return cached
    built = interruptibly(partial(_compile, context, source, unit))
    try:
        _store(key, context, built, seen_before=may_export and entry is not None)
    except OpenCLError as error:
        log.debug("the driver did not export a binary for the cache: %s", error)
    return built


def _compile(context: Context, source: Source, unit: Unit | None) -> Built:
    """Build with the probe, which saves a build, unless that fails or shows in the log."""
    if unit and not source.includes.originals and (probed := unit.with_probe()):
        probe, variant = probed
        with suppress(BuildError):
            built = build_executable(context, variant)
            unit.built_in_probe = (probe, built.handle)
            # Some drivers have one routine line for each kernel.
            rest = re.sub(f"(?m)^.*{PROBE_KERNEL}.*\n?", "", built.log, count=1).strip()
            edited_lines = (
                f"{file.name}:{file.text.count(chr(10), 0, start) + 1}:"
                for file, edits in variant.edits.items()
                if f"{file.name}:" in rest
                for start, _, _ in edits
            )
            if not any(sign in rest for sign in (PROBE_KERNEL, "<clwrap>", *edited_lines)):
                return built._replace(log=rest)
    return build_executable(context, source)


def _load(context: Context, source: Source, header: Header, binaries: list[bytes]) -> Built | None:
    if not binaries:
        return None
    try:
        handle = driver.from_binaries(context, binaries)
        driver.build(context, handle, source.options)
    except OpenCLError as error:
        log.debug("the driver refused a cached binary: %s", error)
        return None
    log.debug("loaded program %#x from the build cache", handle.ptr)
    return Built(handle, header["log"], header["kernels"])


def _store(key: str, context: Context, built: Built, *, seen_before: bool) -> None:
    api = context._api
    if context._quirks.exporting_binaries_is_slow:
        # That pays only for a small program that is built again and again. The driver's own cache
        # serves the others.
        if len(driver.read_kernel_names(api, built.handle)) > _MOST_KERNELS_TO_EXPORT_SLOWLY:
            return
        if not seen_before:
            cache.store(key, {})
            return
    binaries = interruptibly(partial(driver.read_binaries, api, built.handle, context.devices))
    if all(binaries):
        kernels = built.kernels or driver.read_all_declarations(api, built.handle)
        cache.store(key, {"log": built.log, "kernels": kernels}, binaries)
