"""Asking the device's compiler what types are, by running a kernel that measures them.

Each type becomes the one field of a wrapper struct. Every part of it then has a path, such as
`t0.points[0].x`, for which the kernel reports a size, an offset, a built-in type and an
alignment.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from clwrap import types
from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._kernel.signature import ResolvedType, built_in_type
from clwrap._program import driver
from clwrap._program.layout.declarations import POINTER, Declarations
from clwrap._program.layout.tokens import UNCONDITIONAL, marker
from clwrap._queue.queue import private_queue
from clwrap._queue.release import own_deferred

_KERNEL_NAME = "clwrap_probe"
_BUILT_INS = ["", "bool", "signed char", *types._BUILT_IN]
"""The kernel reports a position in this list; 0 for any other type."""
_ANSWERS_PER_PATH = 4
_DEEPEST_NESTING = 32


def _identifying_macro(name: str, type_names: list[str]) -> str:
    tests = [
        f"__builtin_types_compatible_p(T, {each}) * {_BUILT_INS.index(each)}" for each in type_names
    ]
    return f"#define {name}(T) ({' + '.join(tests)})"


def _preamble(macros: Container[str]) -> str:
    doubles = [name for name in _BUILT_INS if name.startswith("double")]
    half_vectors = [name for name in _BUILT_INS if name.startswith("half") and name != "half"]
    others = [name for name in _BUILT_INS[1:] if name not in doubles + half_vectors]
    # A macro with a built-in type's name would make two of the tests succeed.
    lines = [f"#undef {name}" for name in types._BUILT_IN if name in macros]
    for extension, names in (("cl_khr_fp64", doubles), ("cl_khr_fp16", half_vectors)):
        lines += [
            f"#ifdef {extension}",
            f"#pragma OPENCL EXTENSION {extension} : enable",
            _identifying_macro(f"clwrap_{extension}", names),
            "#else",
            f"#define clwrap_{extension}(T) 0",
            "#endif",
        ]
    lines += [
        _identifying_macro("clwrap_core", others),
        "#define clwrap_identify(T) clwrap_core(T) + clwrap_cl_khr_fp64(T) + clwrap_cl_khr_fp16(T)",
        "#define clwrap_measure(at, W, path) \\",
        "    clwrap_out[at] = sizeof(((struct W *)0)->path); \\",
        "    clwrap_out[at + 1] = __builtin_offsetof(struct W, path); \\",
        "    clwrap_out[at + 2] = clwrap_identify(__typeof__(((struct W *)0)->path)); \\",
        "    clwrap_out[at + 3] = __alignof__(__typeof__(((struct W *)0)->path));",
    ]
    return "\n".join(lines)


class _Answer(NamedTuple):
    """What the kernel reports about a path. One that was not compiled has size 0."""

    size: int = 0
    offset: int = 0
    built_in: int = 0
    alignment: int = 0


class Probe:
    """The questions about some types, and the reading of their answers.

    Args:
        declarations: What the source declares.
        spellings: The types, as they are written in OpenCL C.
        look_inside: Whether to ask about fields and elements too, or only about whole types.
    """

    def __init__(
        self, declarations: Declarations, spellings: Sequence[str], *, look_inside: bool
    ) -> None:
        self._declarations = declarations
        self._roots = {f"clwrap_t{number}": each for number, each in enumerate(spellings)}
        self._slots: dict[str, int] = {}
        self._fields: dict[str, dict[str, None]] = {}
        self._bases: dict[str, set[str]] = {}
        self._statements: list[str] = []
        self._answers: list[int] = []
        for root, spelling in self._roots.items():
            self._measure(root)
            if look_inside:
                self._explore(root, spelling, 0)

    def run(self, context: Context, build: Callable[[str], Handle]) -> list[ResolvedType]:
        """Get the answers, with a function that turns source text into an executable."""
        wrappers = [f"struct {root} {{ {name} {root}; }};" for root, name in self._roots.items()]
        text = "\n".join(
            [
                self._declarations.marked_text,
                *wrappers,
                _preamble(self._declarations.macros),
                f"__kernel void {_KERNEL_NAME}(__global unsigned int *clwrap_out) {{",
                *self._statements,
                "}\n",
            ]
        )
        self._answers = _launch(context, build(text), len(self._slots) * _ANSWERS_PER_PATH)
        return [self._resolved(root, spelling) for root, spelling in self._roots.items()]

    def _measure(self, path: str) -> None:
        slot = self._slots.setdefault(path, len(self._slots) * _ANSWERS_PER_PATH)
        root = path.partition(".")[0].partition("[")[0]
        self._statements.append(f"clwrap_measure({slot}, {root}, {path})")

    @contextmanager
    def _only_in(self, branch: int) -> Iterator[None]:
        if branch != UNCONDITIONAL:
            self._statements.append(f"#ifdef {marker(branch)}")
        yield
        if branch != UNCONDITIONAL:
            self._statements.append("#endif")

    def _explore(self, path: str, type_name: str, depth: int, rank: int = 0) -> None:
        """Ask about the parts of what is at `path`: an array of `rank` dimensions of a type."""
        if depth > _DEEPEST_NESTING:
            return
        for _ in range(rank):
            path += "[0]"
            self._measure(path)
        self._bases.setdefault(path, set()).add(type_name)
        for typedef in self._declarations.typedefs.get(type_name, ()):
            if typedef.base != type_name:
                with self._only_in(typedef.branch):
                    self._explore(path, typedef.base, depth + 1, typedef.rank)
        for record in self._declarations.records.get(type_name, ()):
            for field in record.fields:
                with self._only_in(record.branch), self._only_in(field.branch):
                    field_path = f"{path}.{field.name}" if field.name else path
                    if field.name:
                        self._fields.setdefault(path, {})[field.name] = None
                        self._measure(field_path)
                    self._explore(field_path, field.base, depth + 1, field.rank)

    def _answer(self, path: str) -> _Answer:
        slot = self._slots.get(path)
        if slot is None:
            return _Answer()
        return _Answer(*self._answers[slot : slot + _ANSWERS_PER_PATH])

    def _resolved(self, root: str, spelling: str) -> ResolvedType:
        dtype, answer = self._dtype(root), self._answer(root)
        if dtype is not None and dtype.names:
            dtype = np.dtype(dtype, metadata={"name": spelling, "alignment": answer.alignment})
        name = spelling if dtype is None else types._c_name(dtype) or spelling
        return ResolvedType(name, dtype, answer.size or None)

    def _dtype(self, path: str) -> np.dtype[Any] | None:
        """None unless every part is understood."""
        element_path, shape = self._array_shape(path)
        element = self._element_dtype(element_path)
        if element is None or not shape:
            return element
        return types._field_dtype(element, shape)

    def _array_shape(self, path: str) -> tuple[str, tuple[int, ...]]:
        shape = []
        while element_size := self._answer(path + "[0]").size:
            shape.append(self._answer(path).size // element_size)
            path += "[0]"
        return path, tuple(shape)

    def _element_dtype(self, path: str) -> np.dtype[Any] | None:
        size, _, position, _ = self._answer(path)
        if 0 < position < len(_BUILT_INS):
            dtype = _built_in_dtype(_BUILT_INS[position])
        elif path in self._fields:
            dtype = self._record_dtype(path)
        else:
            dtype = self._dtype_by_declaration(path, size)
        return dtype if dtype is not None and dtype.itemsize == size else None

    def _dtype_by_declaration(self, path: str, size: int) -> np.dtype[Any] | None:
        """Pointers and atomic types equal no built-in type, though they are stored as one."""
        bases = self._bases.get(path, set())
        if POINTER in bases and size in (4, 8):
            return np.dtype(f"u{size}")
        atomics = [name for name in bases if name.startswith("atomic_")]
        return _built_in_dtype(atomics[0]) if len(atomics) == 1 else None

    def _record_dtype(self, path: str) -> np.dtype[Any] | None:
        size, start, _, _ = self._answer(path)
        compiled = [name for name in self._fields[path] if self._answer(f"{path}.{name}").size]
        offsets = {name: self._answer(f"{path}.{name}").offset - start for name in compiled}
        names = sorted(offsets, key=offsets.__getitem__)
        formats = []
        for name in names:
            dtype = self._dtype(f"{path}.{name}")
            if dtype is None:
                return None
            formats.append(types._field_dtype(dtype, ()))
        if not names:
            return None
        starts = [offsets[name] for name in names]
        return np.dtype({"names": names, "formats": formats, "offsets": starts, "itemsize": size})


def _built_in_dtype(name: str) -> np.dtype[Any] | None:
    if name == "bool":
        return np.dtype(np.bool_)
    resolved = built_in_type(name)
    return None if resolved is None else resolved.dtype


def _launch(context: Context, program: Handle, count: int) -> list[int]:
    api, context_handle, queue = context._api, context._open(), private_queue(context)
    answers = ffi.new("cl_uint[]", count)
    nbytes = ffi.sizeof(answers)
    flags = c.CL_MEM_READ_WRITE | c.CL_MEM_COPY_HOST_PTR
    ptr = api.clCreateBuffer(context_handle, flags, nbytes, answers)
    buffer = own_deferred(context, "MemObject", ptr)
    kernel = driver.create_kernel(api, program, _KERNEL_NAME)
    api.clSetKernelArg(kernel, 0, ffi.sizeof("uintptr_t"), ffi.new("uintptr_t *", buffer.ptr))
    no_events = (0, ffi.NULL, ffi.NULL)
    api.clEnqueueNDRangeKernel(queue, kernel, 1, ffi.NULL, [1], [1], *no_events)
    try:
        api.clEnqueueReadBuffer(queue, buffer, c.CL_TRUE, 0, nbytes, answers, *no_events)
    finally:
        api.raw.clFinish(queue)
    return list(answers)
