"""Building source into an executable, through the cache."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._program import cache, driver, parameterless
from clwrap._program.container import Header
from clwrap._program.signatures import Signatures
from clwrap._program.source.source import Source
from clwrap._runtime import log
from clwrap._runtime.threads import interruptibly
from clwrap.errors import BuildError, OpenCLError

_MOST_KERNELS_TO_EXPORT_SLOWLY = 8


class Built(NamedTuple):
    handle: Handle
    log: str


def build(context: Context, source: Source, signatures: Signatures) -> Built:
    """Load the program from the cache, or compile it and put it there."""
    cacheable = source.cacheable and not context._quirks.reports_quote_the_whole_text
    key = cache.key_for(context, "program", source.text, source.options) if cacheable else None
    entry = None if key is None else cache.load(key)
    if entry is not None and (cached := _load(context, source, signatures, *entry)):
        return cached

    handle = driver.from_text(context, source.text)
    interruptibly(partial(_compile, context, handle, source, signatures))
    built = Built(handle, driver.read_log(context._api, handle, context.devices))
    if key is not None:
        try:
            _store(key, context, built, signatures, seen_before=entry is not None)
        except OpenCLError as error:
            log.debug("the driver did not export a binary for the cache: %s", error)
    return built


def _compile(context: Context, program: Handle, source: Source, signatures: Signatures) -> None:
    try:
        driver.build(context, program, source.options, source.listing)
    except BuildError as error:
        if not parameterless.is_the_cause(context, error):
            raise
        parameterless.build(context, program, source, signatures)


def _load(
    context: Context, source: Source, signatures: Signatures, header: Header, binaries: list[bytes]
) -> Built | None:
    if not binaries:
        return None
    try:
        handle = driver.from_binaries(context, binaries)
        driver.build(context, handle, source.options)
    except OpenCLError as error:
        log.debug("the driver refused a cached binary: %s", error)
        return None
    signatures.restore(header["kernels"])
    log.debug("loaded program %#x from the build cache", handle.ptr)
    return Built(handle, header["log"])


def _store(
    key: str, context: Context, built: Built, signatures: Signatures, *, seen_before: bool
) -> None:
    api = context._api
    if context._quirks.exporting_binaries_is_slow:
        # That pays only for a small program that is built again and again. The driver's own cache
        # serves the others.
        if len(driver.read_kernel_names(api, built.handle)) > _MOST_KERNELS_TO_EXPORT_SLOWLY:
            return
        if not seen_before:
            cache.store(key, {})
            return
    export = partial(driver.read_binaries, api, built.handle, context.devices)
    binaries = interruptibly(export)
    if all(binaries):
        header = {"log": built.log, "kernels": signatures.declarations(built.handle)}
        cache.store(key, header, binaries)
