"""Programs. The modules that build and store them are slow to import, so they load on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clwrap._cdef import constants as c
from clwrap._device.context import Context, open_context
from clwrap._device.device import Device
from clwrap._driver.api import query
from clwrap._driver.destructors import add_destructor_callback
from clwrap._driver.handle import Handle
from clwrap._driver.info import Info, ask, boolean, member, number, text
from clwrap._driver.resource import expect, foreign, retain_if
from clwrap._kernel.kernel import Kernel
from clwrap._kernel.signature import built_in_type
from clwrap._program import driver
from clwrap._program.driver import PROBE_KERNEL
from clwrap._program.kernels import KernelOwner, Kernels, listed
from clwrap._program.signatures import Part, Signatures
from clwrap._program.source.options import split_options, with_argument_info
from clwrap._program.source.source import Path, Source, Structs, from_paths, from_strings
from clwrap._queue.release import own_deferred
from clwrap._runtime.threads import interruptibly
from clwrap.enums import BinaryType
from clwrap.errors import Error, OpenCLError, UnsupportedError

if TYPE_CHECKING:
    from typing_extensions import Buffer as Bytes

_BUILD_INFO = range(c.CL_PROGRAM_BUILD_STATUS, c.CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE + 1)
_CONTENT_INFO = (c.CL_PROGRAM_BINARY_SIZES, c.CL_PROGRAM_NUM_KERNELS, c.CL_PROGRAM_KERNEL_NAMES)


class Program(KernelOwner):
    """OpenCL C source, built for every device of a context.

    Builds are cached on disk. The compiler's warnings are issued as `BuildWarning`.

    This returns when the build has ended, and `kernels` then has each kernel by its name.

    Args:
        context: The context to build for.
        source: OpenCL C, or several pieces of it to be compiled as one.
        options: Compiler options, in a string or one to an item.
        defines: Macros. A value is a number, a bool, a string of OpenCL C, a dtype (for its
            name in OpenCL C), or None for a macro without a value.
        include_dirs: Where `#include` looks, besides the including file's folder.
        types: Structs made with `struct`, to be declared ahead of the source.

    Raises:
        BuildError: The source does not compile. The message shows the lines at fault.

    Examples:
        >>> source = "kernel void fill(global int *x) { x[get_global_id(0)] = VALUE; }"
        >>> program = cl.Program(cl.Context(), source, defines={"VALUE": 7})
        >>> list(program.kernels)
        ['fill']
    """

    binary_type = Info(c.CL_PROGRAM_BINARY_TYPE, member(BinaryType), changes=True)
    """Whether this is an executable, a compiled object or a library."""
    build_options = Info(c.CL_PROGRAM_BUILD_OPTIONS, text, changes=True)
    """The options that the driver was given."""
    build_global_variable_total_size = Info(
        c.CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, number, changes=True
    )
    """The bytes that program-scope variables take on the first device (2.0)."""
    il = Info(c.CL_PROGRAM_IL, bytes)
    """The module that `from_il` was given; empty for other programs (2.1)."""
    scope_global_ctors_present = Info(c.CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, boolean)
    """Whether program-scope constructors run before the first kernel (2.2)."""
    scope_global_dtors_present = Info(c.CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, boolean)
    """Whether program-scope destructors run when the program is destroyed (2.2)."""
    reference_count = Info(c.CL_PROGRAM_REFERENCE_COUNT, number, changes=True)
    """The driver's count of references, for debugging."""

    def __init__(
        self,
        context: Context,
        source: str | Iterable[str],
        *,
        options: str | Iterable[str] = "",
        defines: Mapping[str, object] | None = None,
        include_dirs: Path | Iterable[Path] = (),
        types: Structs = (),
    ) -> None:

        open_context(context)
        files = from_strings(source)
        self._build(context, Source(context, files, options, defines, include_dirs, types))

    @classmethod
    def from_file(
        cls,
        context: Context,
        path: Path | Iterable[Path],
        *,
        options: str | Iterable[str] = "",
        defines: Mapping[str, object] | None = None,
        include_dirs: Path | Iterable[Path] = (),
        types: Structs = (),
    ) -> Self:
        """Build a file, or several as one. They may be in UTF-8, UTF-16, UTF-32 or Latin-1.

        The other arguments are as for `Program`.
        """
        open_context(context)
        source = Source(context, from_paths(path), options, defines, include_dirs, types)
        return cls._from_source(context, source)

    @classmethod
    def compile(
        cls,
        context: Context,
        source: str | Iterable[str],
        *,
        headers: Mapping[str, str] | None = None,
        options: str | Iterable[str] = "",
        defines: Mapping[str, object] | None = None,
        include_dirs: Path | Iterable[Path] = (),
        types: Structs = (),
    ) -> Self:
        """Compile source into an object for `link`. Other arguments are as for `Program`.

        Args:
            headers: The text for each name that the source includes. These come before files.
        """
        from clwrap._program.compiler import build_object
        from clwrap._program.layout.units import Unit

        open_context(context)
        files = from_strings(source)
        prepared = Source(context, files, options, defines, include_dirs, types, headers)
        handle, log, _ = interruptibly(partial(build_object, context, prepared))
        signatures = Signatures(context._api, [Part(Unit(context, prepared), handle)])
        program = cls.__new__(cls)._start(context, handle, signatures, executable=False)
        return program._report(prepared, log)

    @classmethod
    def link(
        cls,
        context: Context,
        programs: Iterable[Program],
        *,
        options: str | Iterable[str] = "",
        library: bool = False,
    ) -> Self:
        """Link compiled objects and libraries into an executable, or into another library.

        `programs` come from `compile`, or from `link` with `library=True`. `options` go to the
        linker.
        """
        open_context(context)
        context._require(lambda device: device.linker_available, "linking programs")
        inputs = _linker_inputs(context, programs)
        flags = split_options(options)
        if library and "-create-library" not in flags:
            flags.append("-create-library")
        handles = [each._open() for each in inputs]
        handle = interruptibly(partial(driver.link, context, handles, " ".join(flags)))
        parts = [
            part
            for each, compiled in zip(inputs, handles, strict=True)
            for part in each._signatures.parts or [Part(None, compiled)]
        ]
        signatures, executable = Signatures(context._api, parts), "-create-library" not in flags
        return cls.__new__(cls)._start(context, handle, signatures, executable=executable)._report()

    @classmethod
    def from_binary(
        cls, context: Context, binary: Bytes | Iterable[Bytes], *, options: str | Iterable[str] = ""
    ) -> Self:
        """Load what `binaries` or `raw_binaries` gave, or a binary from a vendor's compiler.

        Args:
            context: A context on the kind of device that the binary was built for.
            binary: One for all of the context's devices, or one for each.
            options: The default is the options that `binaries` recorded.

        Raises:
            ValueError: The binary is damaged, or is from another platform.
            BuildError: The driver refuses it.
        """
        from clwrap._program.binaries import unwrap
        from clwrap._program.layout.layouts import decode_types

        open_context(context)
        flags = split_options(options)
        header, binaries = unwrap(context, binary)
        handle = driver.from_binaries(context, binaries)
        signatures = Signatures(context._api, (), header.get("kernels"))
        if header:
            executable = header["executable"]
            signatures.types = decode_types(header["types"])
            flags = flags or header["options"].split()
        else:
            executable = not driver.needs_linking(context._api, handle, context.devices[0])
        if executable:
            interruptibly(partial(driver.build, context, handle, with_argument_info(flags)))
        program = cls.__new__(cls)._start(context, handle, signatures, executable=executable)
        program._flags = " ".join(flags)
        return program._report() if executable else program

    @classmethod
    def from_il(
        cls,
        context: Context,
        il: Bytes,
        *,
        constants: Mapping[int, bool | np.generic] | None = None,
        options: str | Iterable[str] = "",
    ) -> Self:
        """Build a SPIR-V module.

        Args:
            context: A context whose devices list an `il_version`.
            il: The module.
            constants: Values for specialization constants, by ID: bools, or NumPy scalars of
                the types that the module declares.
            options: Compiler options.
        """
        from clwrap._program.binaries import from_il

        open_context(context)
        flags = with_argument_info(split_options(options))
        handle = from_il(context, il, {} if constants is None else constants)
        interruptibly(partial(driver.build, context, handle, flags))
        program = cls.__new__(cls)._start(context, handle, Signatures(context._api))
        program._flags = flags
        return program._report()

    @classmethod
    def from_built_ins(cls, context: Context, names: str | Iterable[str]) -> Self:
        """Make a program of kernels that the devices list in `built_in_kernels`."""
        open_context(context)
        wanted = [names] if isinstance(names, str) else [expect(n, str, "a name") for n in names]
        if not wanted:
            raise ValueError("a program needs at least one built-in kernel")
        for device in context.devices:
            available = list(device.built_in_kernels)
            for name in wanted:
                feature = f"the built-in kernel {name!r}; it has {listed(available)}"
                device._require(name in available, feature)
        handle = driver.from_built_ins(context, wanted)
        program = cls.__new__(cls)._start(context, handle, Signatures(context._api))
        program._names = {name: name for name in wanted}
        return program

    @classmethod
    def from_int_ptr(cls, ptr: int, context: Context | None = None, *, retain: bool = True) -> Self:
        """Wrap another library's built `cl_program`.

        Args:
            ptr: The program's handle.
            context: The program's context, if it has been wrapped already.
            retain: False takes over the caller's reference.
        """
        api, ptr = foreign(ptr)
        context_ptr = number(query(api.clGetProgramInfo, ptr, c.CL_PROGRAM_CONTEXT))
        context = Context._of_foreign(context_ptr, context)
        devices = context._devices_of_program(ptr)
        executable = driver.is_executable(api, Handle(ptr, None), devices[0])
        retain_if(retain, api, "Program", ptr)
        handle = own_deferred(context, "Program", ptr)
        program = cls.__new__(cls)._start(context, handle, Signatures(api), executable=executable)
        program._devices = devices
        return program

    @classmethod
    def _from_source(cls, context: Context, source: Source, *, warns: bool = True) -> Self:
        return cls.__new__(cls)._build(context, source, warns=warns)

    def _build(self, context: Context, source: Source, *, warns: bool = True) -> Self:
        from clwrap._program.build import build
        from clwrap._program.layout.units import Unit

        unit = Unit(context, source)
        handle, log, kernels = build(context, source, unit)
        signatures = Signatures(context._api, [Part(unit)], kernels)
        return self._start(context, handle, signatures)._report(source, log, warns=warns)

    def _start(
        self, context: Context, handle: Handle, signatures: Signatures, *, executable: bool = True
    ) -> Self:
        self._start_kernels(context, signatures, executable)
        self._alone: Handle | None = None
        self._flags = ""
        self._log: str | None = None
        self._attach(context._api, handle, context)
        return self

    def _report(
        self, source: Source | None = None, log: str | None = None, *, warns: bool = True
    ) -> Self:
        """Keep what the build was given and what it said, and pass on its warnings."""
        if source is not None:
            self._source, self._flags = source, source.options
        self._log = driver.read_log(self._api, self._open(), self._devices) if log is None else log
        if warns and "warning" in self._log.lower() and "-w" not in self._flags.split():
            from clwrap._program.diagnostics import warn

            warn(self._log, () if source is None else source.includes.files)
        return self

    @property
    def context(self) -> Context:
        """The context that the program belongs to."""
        return self._context

    @property
    def devices(self) -> tuple[Device, ...]:
        """The devices that the program is for."""
        return self._devices

    @property
    def kernels(self) -> Mapping[str, Kernel]:
        """The kernels by name. Each is made on first use, and the same one is given after that."""
        return Kernels(self)

    @property
    def source(self) -> str:
        """The source as it was given; empty for a program that was not made from source."""
        if self._source is not None:
            return self._source.given
        return self._query(c.CL_PROGRAM_SOURCE).rstrip(b"\0").decode(errors="replace")

    @property
    def log(self) -> str:
        """The compiler's whole output, with positions in the user's own files."""
        from clwrap._program.diagnostics import readable_log

        if self._log is None:
            return driver.read_log(self._api, self._open(), self._devices)
        return readable_log(self._log)

    @property
    def binaries(self) -> tuple[bytes, ...]:
        """The program for `from_binary`, one for each device, with signatures and a checksum."""
        from clwrap._program import container
        from clwrap._program.layout.layouts import encode_types

        handle, signatures = self._open(), self._signatures
        with self._lock:
            if self._is_executable:
                signatures.resolve_parameter_types(handle)
            kernels = signatures.declarations(handle) if self._is_executable else {}
            header = {
                "platform": self._api.name,
                "executable": self._is_executable,
                "options": self._flags,
                "kernels": {k: v for k, v in kernels.items() if k in self.kernels},
                "types": encode_types(signatures.types),
            }
        return tuple(container.pack(header, [binary]) for binary in self.raw_binaries)

    @property
    def raw_binaries(self) -> tuple[bytes, ...]:
        """The driver's own binary for each device, such as PTX. Nothing guards it from damage."""
        export = partial(driver.read_binaries, self._api, self._without_probe(), self._devices)
        binaries = tuple(interruptibly(export))
        if not all(binaries):
            raise UnsupportedError(f"the driver has no binary to give for {self!r}")
        return binaries

    def dtype(self, name: str) -> np.dtype[Any]:
        """The dtype of a struct, union, enum or typedef, as the device's compiler lays it out.

        A type whose members cannot be read from the source comes as raw bytes of the right size.

        Args:
            name: Such as `"Material"` or `"struct Material"`.
        """
        handle, name = self._open(), " ".join(expect(name, str, "name").split())
        with self._lock:
            executable = handle if self._is_executable else None
            resolved = built_in_type(name) or (name and self._signatures.resolve(name, executable))
        if resolved and resolved.dtype is not None:
            return resolved.dtype
        if resolved and resolved.size:
            return np.dtype((np.void, resolved.size))
        if resolved or self._signatures.parts:
            raise ValueError(f"{name!r} is not a type with a known layout in {self!r}")
        known = listed(list(self._signatures.types))
        raise ValueError(f"{self!r} has no source to find {name!r} in; its known types are {known}")

    def info(self, parameter: int, *, device: Device | None = None) -> bytes:
        """Ask for an info parameter by number, or for a device's build info. Returns raw bytes."""
        if parameter == c.CL_PROGRAM_BINARIES:  # the driver would write through its buffer
            raise ValueError("CL_PROGRAM_BINARIES cannot be asked by number: use raw_binaries")
        if device is None:
            return ask(self, parameter, f"info parameter {parameter:#x}")
        chosen = self._context._device(device)._open()
        return query(self._api.clGetProgramBuildInfo, self._open(), chosen, parameter)

    def add_destructor_callback(self, fn: Callable[[], object]) -> None:
        """Call `fn` on the dispatcher thread after the program-scope destructors have run.

        Only drivers that support such destructors (OpenCL 2.2) offer this.
        """
        handle, feature = self._open(), "program destructor callbacks"
        self._context._require(lambda device: device.numeric_version >= (2, 2), feature)
        try:
            add_destructor_callback(self._api.clSetProgramReleaseCallback, handle, fn)
        except OpenCLError as error:
            self._devices[0]._require(error.code != c.CL_INVALID_OPERATION, feature)
            raise

    def _without_probe(self) -> Handle:
        """The program for other tools to see: another build, if this one has the layout probe."""
        from clwrap._program.build import build

        if not (self._source and self._is_executable) or PROBE_KERNEL in self.kernels:
            return self._open()
        with self._lock:
            if PROBE_KERNEL in driver.read_kernel_names(self._api, self._alone or self._open()):
                self._alone = build(self._context, self._source, None).handle
            return self._alone or self._open()

    def _query(self, parameter: int) -> bytes:
        if parameter in _BUILD_INFO:
            return self.info(parameter, device=self._devices[0])
        handle = self._without_probe() if parameter in _CONTENT_INFO else self._open()
        return query(self._api.clGetProgramInfo, handle, parameter)

    def _close(self, wait: bool) -> None:
        try:
            super()._close(wait)
        finally:
            self._kernels, self._alone = {}, None
            self._signatures.parts = ()  # they hold compiled objects

    def _describe(self) -> str:
        if not self._is_executable:
            return f"{self._ptr:#x}, not an executable"
        if not self.closed:  # or else the error would ask for this description again
            with suppress(Error):  # the driver has failed, or this is a forked child
                self._kernel_names()
        names = self._names
        return f"{self._ptr:#x}" if names is None else f"with kernels: {listed(list(names), 5)}"


def _linker_inputs(context: Context, programs: Iterable[Program]) -> list[Program]:
    if not isinstance(programs, Iterable):
        raise TypeError(f"programs must be a list of programs, got {type(programs).__name__}")
    inputs = [expect(each, Program, "each of programs") for each in programs]
    if not inputs:
        raise ValueError("link needs at least one program")
    for each in inputs:
        context._check_owns(each.context, each)
        if each._is_executable:
            raise ValueError(f"{each!r} is already an executable: link what Program.compile gives")
    return inputs
