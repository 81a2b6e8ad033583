"""Asking the device's compiler what types are, with a kernel that measures them.

The kernel stores the values of constant expressions, such as `sizeof(real)`. It stands after the
source, where a type's name still means what it meant in every kernel, once no macro hides it.
Where a launch is slow, each value is instead an array's length in the type of a parameter.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from clwrap import types
from clwrap._cdef import constants as c
from clwrap._cdef.binding import ffi
from clwrap._device.context import Context
from clwrap._driver.handle import Handle
from clwrap._kernel.signature import ResolvedType, built_in_type, read_declarations
from clwrap._program import driver
from clwrap._program.layout.declarations import POINTER, Declarator
from clwrap._program.source.source import Source
from clwrap._program.source.text import words
from clwrap._queue.queue import private_queue
from clwrap._queue.release import own_deferred

_BUILT_INS = dict(enumerate(["bool", "signed char", *types._BUILT_IN], 1))
"""The kernel reports one of these numbers, or 0 for any other type."""
_OPTIONAL = {
    r"double\d*": ("cl_khr_fp64", "defined(cl_khr_fp64)"),
    r"half\d+": ("cl_khr_fp16", "defined(cl_khr_fp16)"),
    r"u?long\d*": (
        "",
        "!defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64) || defined(__opencl_c_int64)",
    ),
}
"""The types that a device can lack: the extension to enable, and how to tell that it has them."""
_TESTED = {word for _, condition in _OPTIONAL.values() for word in words(condition)}

Declared = Mapping[str, list[tuple[str, Declarator]]]
"""The declarations of each name. Each comes with a marker: a macro that is defined if the compiler
saw that declaration, or "" if it is certain to."""


def kernel_text(source: Source, body: str, definitions: str = "", parameters: str = "") -> str:
    """The probe's kernel, kept clear of the source's macros, warnings and unfinished text."""
    text = f"""_Static_assert(1, "");
#pragma clang diagnostic ignored "-Weverything"
{definitions}
__kernel void {driver.PROBE_KERNEL}(__global unsigned int *clwrap_out
{parameters}\n) {{\n{body}\n}}"""
    hidden = sorted((source.macros.keys() & words(text)) - _TESTED)
    return "".join(f"#undef {name}\n" for name in hidden) + text


def launch(context: Context, program: Handle, values: list[int]) -> Any:
    """Run the probe's kernel on some numbers, and return what it leaves in their place."""
    api, context_handle, queue = context._api, context._open(), private_queue(context)
    answers = ffi.new("cl_uint[]", values)
    nbytes = ffi.sizeof(answers)
    flags = c.CL_MEM_READ_WRITE | c.CL_MEM_COPY_HOST_PTR
    ptr = api.clCreateBuffer(context_handle, flags, nbytes, answers)
    buffer = own_deferred(context, "MemObject", ptr)
    kernel = driver.create_kernel(api, program, driver.PROBE_KERNEL)
    api.clSetKernelArg(kernel, 0, ffi.sizeof("uintptr_t"), ffi.new("uintptr_t *", buffer.ptr))
    no_events = (0, ffi.NULL, ffi.NULL)
    api.clEnqueueNDRangeKernel(queue, kernel, 1, ffi.NULL, [1], [1], *no_events)
    try:
        api.clEnqueueReadBuffer(queue, buffer, c.CL_TRUE, 0, nbytes, answers, *no_events)
    finally:
        api.raw.clFinish(queue)
    return answers


def _identifying_macros() -> str:
    def tests(pattern: str) -> str:
        named = [(n, name) for n, name in _BUILT_INS.items() if re.fullmatch(pattern, name)]
        return " + ".join(f"__builtin_types_compatible_p(T, {name}) * {n}" for n, name in named)

    lines, terms = [], [tests(f"(?!({'|'.join(_OPTIONAL)})$).*")]
    for number, (pattern, (extension, condition)) in enumerate(_OPTIONAL.items()):
        terms += [macro := f"clwrap_optional{number}(T)"]
        lines += [
            f"#if {condition}",
            f"#pragma OPENCL EXTENSION {extension} : enable" * bool(extension),
        ]
        lines += [f"#define {macro} {tests(pattern)}", "#else", f"#define {macro} 0", "#endif"]
    return "\n".join([*lines, f"#define clwrap_identify(T) {' + '.join(terms)}"])


class Probe:
    """The questions about some types and those that they are made of, and their answers.

    One walk over a declaration serves twice: to collect the questions, then to read the answers.
    """

    def __init__(self, context: Context, declared: Declared, names: Iterable[str]) -> None:
        self.questions: dict[str, dict[str, int]] = {}
        self._context, self._quirks, self._declared = context, context._quirks, declared
        self._answers: list[int] = []
        self._count = 0
        self._resolved: dict[str, ResolvedType] = {}
        self._names, pending = set[str](), sorted(names)

        def note(base: str) -> ResolvedType:
            pending.append(base)
            return ResolvedType(base)

        while pending:
            if (name := pending.pop()) in declared and name not in self._names:
                self._names.add(name)
                for marker, declarator in declared[name]:
                    self._ask(marker, f"sizeof({marker}_in_scope)" if marker else "1")
                    self._measure(partial(self._ask, marker), note, declarator, name)

    def text(self, source: Source) -> str:
        in_types, lines = self._quirks.first_launch_is_slow, []
        form = ", __global char (*clwrap_{})[1 + {}]" if in_types else "clwrap_out[{}] = {};"
        for marker, slots in self.questions.items():
            lines += [f"#ifdef {marker}" if marker else "#if 1"]
            lines += [*(form.format(slot, each) for each, slot in slots.items()), "#endif"]
        body, parameters = ("", "\n".join(lines)) if in_types else ("\n".join(lines), "")
        return kernel_text(source, body, _identifying_macros(), parameters)

    def run(self, program: Handle) -> dict[str, ResolvedType]:
        """What each name stands for, according to a program that was built with `text`."""
        api, self._answers = self._context._api, [0] * self._count
        if self._quirks.first_launch_is_slow:
            kernel = driver.create_kernel(api, program, driver.PROBE_KERNEL)
            for each in (read_declarations(api, kernel) or ())[1:]:
                slot, length = re.findall(r"\d+", f"{each.name} {each.type_name}")
                self._answers[int(slot)] = int(length) - 1
        else:
            self._answers = list(launch(self._context, program, self._answers))
        return {name: self._resolve(name) for name in self._declared if name in self._names}

    def _ask(self, marker: str, expression: str) -> int:
        slots = self.questions.setdefault(marker, {})
        if expression not in slots:
            slots[expression], self._count = self._count, self._count + 1
        return self._answers[slots[expression]] if self._answers else 0

    def _resolve(self, name: str) -> ResolvedType:
        if name not in self._resolved:
            self._resolved[name] = built_in_type(name) or ResolvedType(name)
            for marker, declarator in self._declared.get(name, ()):
                if self._ask(marker, next(iter(self.questions[marker]))):
                    ask = partial(self._ask, marker)
                    self._resolved[name] = self._measure(ask, self._resolve, declarator, name)
        return self._resolved[name]

    def _measure(
        self,
        ask: Callable[[str], int],
        resolve: Callable[[str], ResolvedType],
        declarator: Declarator,
        type_: str,
    ) -> ResolvedType:
        """What a declarator stands for, whose type is written `type_`.

        The questions must not depend on the answers, which are all 0 on the first walk.
        """
        name, base, rank = declarator
        value, dtype = f"(*({type_} *)0)", None
        size: int | None = None
        if rank:
            element_type = f"__typeof__({value}[0])"
            element = self._measure(ask, resolve, Declarator(name, base, rank - 1), element_type)
            size, element_size = ask(f"sizeof({type_})"), ask(f"sizeof({element_type})")
            if element.dtype is not None and 0 < element.dtype.itemsize == element_size <= size:
                dtype = types._field_dtype(element.dtype, (size // element_size,))
            return ResolvedType(name, dtype, size or None)
        built_in = _BUILT_INS.get(ask(f"clwrap_identify({type_})"), "")
        if base == POINTER:
            size = ask(f"sizeof({type_})")
            dtype = np.dtype(f"u{size}") if size in (4, 8) else None
        elif isinstance(base, str):
            found = resolve(base)
            # An attribute can make a typedef another type than its base.
            can_compare = base in self._declared or base.startswith("atomic_")
            if can_compare and ask(f"__builtin_types_compatible_p({type_}, {base})"):
                _, dtype, size = found
            if found.dtype is None and built_in_type(found.name):  # void, an image or a sampler
                name = found.name
            elif dtype is not None and dtype.fields:
                dtype = _record(name, dtype.fields, dtype.itemsize, types._alignment(dtype))
        else:
            size, alignment, fields = ask(f"sizeof({type_})"), ask(f"__alignof__({type_})"), {}
            for field in base:
                member = self._measure(ask, resolve, field, f"__typeof__({value}.{field.name})")
                offset = ask(f"__builtin_offsetof({type_}, {field.name})")
                own_name = field.name.removeprefix(self._quirks.prefix_of_built_in_names)
                fields[own_name] = (member.dtype, offset)
            if len(fields) == len(base) > 0 and all(x is not None for x, _ in fields.values()):
                dtype = _record(name, fields, size, alignment)
        dtype = np.dtype(np.bool_) if built_in == "bool" else dtype
        return built_in_type(built_in) or ResolvedType(name, dtype, size or None)


def _record(name: str, fields: Mapping[str, Any], size: int, alignment: int) -> np.dtype[Any]:
    """A struct's dtype, from the dtype and the offset of each field."""
    formats = [types._field_dtype(dtype, ()) for dtype, _ in fields.values()]
    offsets = [offset for _, offset in fields.values()]
    layout: Any = {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    dtype: np.dtype[Any] = np.dtype(layout, metadata={"name": name, "alignment": alignment})
    return dtype
