"""Making a kernel from an operation, a template in `kernels/`, and the axes to walk.

A template reaches the operands only through these macros:

    PARAMETERS         the kernel's parameters for the operands and the axes
    LOCATE(p, index)   sets the `Place` p to an element, by its flat index in the outer axes
    MOVE0(p, count)    moves p along the first inner axis; MOVE1 along the second, and so on
    READ(v, p)         loads the inputs at p into the `Values` v
    WRITE(v, p)        stores the outputs
    UNIFORMS(v)        sets only the scalars and pointers

Lengths and strides are arguments, so a kernel serves every shape with the same pattern.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from clwrap.array._codegen.axes import Axis, size_of, still
from clwrap.array._codegen.operation import WRITTEN, Argument, Operation, Parameter, Ramp
from clwrap.array._core.dtypes import INT64, Element, Record, c_name, cast, real_part, variable_type
from clwrap.array._core.stream import Layout, Stream

SMALL = 1 << 14
"""Up to this many elements, one kernel for every layout is better than a build for each."""

NARROW_LIMIT = 2**31 - 2**20  # leaves room for the work items past the end
_FIXED_GROUP = "__attribute__((reqd_work_group_size(GROUP, 1, 1)))"
_DOUBLES = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif"


class Form(NamedTuple):
    """How an operand reaches the kernel."""

    kind: Literal["memory", "scalar", "positions"]
    type: Element


def form_of(key: Any) -> Form:
    if isinstance(key, Layout):
        return Form("memory", key.dtype)
    return Form("positions", INT64) if isinstance(key, Ramp) else Form("scalar", key)


class Launch(NamedTuple):
    """A kernel, with all its arguments but the operands."""

    stream: Stream
    submit: Any
    size: int | tuple[int, int]
    group: int | tuple[int, int]
    arguments: tuple[Any, ...]

    def run(self, operands: Iterable[Argument], *last: object) -> None:
        stream, submit, size, group, arguments = self
        values: list[Any] = []
        for operand in operands:
            values += operand._values
        submit(stream.queue, size, *values, *arguments, *last, local_size=group)


class _Pattern(NamedTuple):
    """What a kernel's text depends on, besides the operation and the template."""

    forms: tuple[Form, ...]
    outer_count: int
    strides: tuple[tuple[int | None, ...], ...]
    """For each axis and operand, the stride if it is fixed in the text."""
    index_type: str
    is_wide: bool
    staged: tuple[int, ...]


class Walk:
    """Some operands, and the axes on which a template walks them.

    Args:
        stream: Where the kernel runs.
        operation: The work on each element.
        forms: One for each operand.
        outer: The axes that `LOCATE` takes a flat index in.
        inner: The axes for `MOVE0`, `MOVE1` and so on.
        fixed: Put strides of 0 and 1 in the text. That is faster, but needs more builds.
        staged: The operands that `READ` takes from a tile in local memory.
    """

    def __init__(
        self,
        stream: Stream,
        operation: Operation,
        forms: Sequence[Form],
        outer: Sequence[Axis],
        inner: Sequence[Axis] = (),
        *,
        fixed: bool,
        staged: Sequence[int] = (),
    ) -> None:
        self.stream, self._operation = stream, operation
        padding = max(1 - len(outer), 0) if fixed else -len(outer) % 4 if outer else 4
        outer = [*[still(len(forms))] * padding, *outer]
        axes = [*outer, *inner]
        reaches = [
            sum(abs(axis.strides[index]) * axis.length for axis in axes)
            for index in range(len(forms))
        ]
        is_wide = max(size_of(axes), *reaches) >= NARROW_LIMIT
        strides = tuple(
            tuple(
                stride if (fixed and stride in (0, 1)) or not moves else None
                for stride, moves in zip(axis.strides, _moving(operation, forms), strict=True)
            )
            for axis in axes
        )
        # A CPU's compiler vectorises only what is indexed as wide as its pointers.
        index_type = "long" if is_wide or stream.is_cpu else "int"
        self._pattern = _Pattern(
            tuple(forms), len(outer), strides, index_type, is_wide, tuple(staged)
        )
        self._arguments = [
            *(number for axis in outer[1:] for number in (axis.length, _magic(axis.length))),
            *(
                stride
                for axis, known in zip(axes, strides, strict=True)
                for stride, constant in zip(axis.strides, known, strict=True)
                if constant is None
            ),
        ]

    def build(self, template: str, group: int, **defines: object) -> int:
        """Build a template. Returns the size of a work group, which may be less than `group`."""

        def source_for(size: int) -> str:
            settings = (*defines.items(), ("GROUP", size))
            return _source(self._operation, self._pattern, template, settings)

        self._kernel, self._group = self.stream.fit(self._operation.name, source_for, group)
        return self._group

    def launch(self, groups: int, *arguments: object, rows: int | None = None) -> Launch:
        """The launch of what `build` has built. `arguments` follow PARAMETERS."""
        size, group = groups * self._group, self._group
        submit, arguments = self._kernel.submit, (*self._arguments, *arguments)
        if rows is None:
            return Launch(self.stream, submit, size, group, arguments)
        return Launch(self.stream, submit, (size, rows), (group, 1), arguments)


def _moving(operation: Operation, forms: Sequence[Form]) -> list[bool]:
    pairs = zip(operation.parameters, forms, strict=False)
    return [form.kind != "scalar" and "whole" not in parameter.role for parameter, form in pairs]


def _magic(divisor: int) -> int:
    """The multiplier that stands in for a division: see QUOTIENT in kernels/common.cl."""
    bits = (divisor - 1).bit_length()
    return ((1 << 32) * ((1 << bits) - divisor) // divisor + 1) & 0xFFFFFFFF


@cache
def kernel_text(name: str) -> str:
    return next(Path(__file__).parents[1].rglob(f"{name}.cl")).read_text(encoding="utf-8")


def with_defines(text: str, defines: Mapping[str, object]) -> str:
    """A piece of source with macros of its own. None of them, or of the text's, outlasts it."""
    lines = [f"#define {name} {_literal(value)}" for name, value in defines.items()]
    body = "\n".join([_DOUBLES, *lines, text])
    names = dict.fromkeys(re.findall(r"^#define (\w+)", body, re.MULTILINE))
    return "\n".join([body, *(f"#undef {name}" for name in names), ""])


def _literal(value: object) -> object:
    return int(value) if isinstance(value, bool) else value


@lru_cache(maxsize=4096)
def _source(
    operation: Operation, pattern: _Pattern, template: str, defines: tuple[tuple[str, object], ...]
) -> str:
    elements = [each.type for each in (*operation.parameters, operation.fold) if each is not None]
    records = dict.fromkeys(each.declaration for each in elements if isinstance(each, Record))
    fields = " ".join(f"{_declared(each, c_name(each.type))}_;" for each in operation.parameters)
    places = " ".join(f"{pattern.index_type} at{i};" for i in range(len(pattern.forms)))
    functions = _functions(operation)
    macros = {
        "KERNEL": f"kernel {_FIXED_GROUP} void {operation.name}",
        "index_t": pattern.index_type,
        "WIDE": pattern.is_wide,
        "Values": "clwrap_Values",
        "Place": "clwrap_Place",
        "Total": c_name(operation.fold.type) if operation.fold else "void",
        **_walking_macros(operation, pattern),
        **_access_macros(operation, pattern),
        **dict(defines),
    }
    return "\n".join(
        [
            _DOUBLES,
            *records,
            f"typedef struct {{ {fields} }} clwrap_Values;",
            f"typedef struct {{ {places} }} clwrap_Place;",
            *operation.library,
            f"static void clwrap_compute(clwrap_Values *v) {{ {operation.prologue} }}",
            *(f"{head};" for head in functions),
            with_defines(kernel_text("common") + kernel_text(template), macros),
            operation.preamble,
            *(f"{head} {{\n{body}\n}}" for head, body in functions.items()),
        ]
    )


def _declared(parameter: Parameter, value_type: str) -> str:
    name = c_name(parameter.type)
    pointers = {"whole": f"global const {name} *", "whole out": f"global {name} *"}
    return f"{pointers.get(parameter.role, value_type)} {parameter.name}"


def _functions(operation: Operation) -> dict[str, str]:
    """The operation's own code, in functions that have each parameter as a local variable."""
    variables = []
    for each in operation.parameters:
        # A write to an input would be lost, so it is a build error.
        qualifier = "" if each.role in WRITTEN else "const "
        zero = "{0}" if isinstance(each.type, Record) and each.type.declaration else "0"
        start = zero if each.role == "out" else f"clwrap_v->{each.name}_"
        variables.append(f"{_declared(each, qualifier + variable_type(each.type))} = {start};")
    read = " ".join(variables)
    outputs = [each for each in operation.parameters if each.role in ("out", "inout")]
    results = " ".join(f"clwrap_v->{each.name}_ = {each.name};" for each in outputs)
    # The loop lets the code leave early, with `continue`.
    apply = f"{read} do {{\n{operation.code}\n}} while (0); {results}"
    fold = operation.fold
    if fold is None:
        return {"static void clwrap_apply(clwrap_Values *clwrap_v)": apply}
    total = variable_type(fold.type)
    return {
        f"static {total} clwrap_identity(void)": f"return (\n{fold.identity}\n);",
        f"static {total} clwrap_map(clwrap_Values *clwrap_v)": f"{read} return (\n{fold.map}\n);",
        f"static {total} clwrap_combine({total} a, {total} b)": f"return (\n{fold.combine}\n);",
        f"static void clwrap_apply(clwrap_Values *clwrap_v, {total} clwrap_total)": apply,
    }


def _walking_macros(operation: Operation, pattern: _Pattern) -> dict[str, str]:
    def move(axis: int, count: str) -> str:
        return " ".join(
            f"p.at{i} += ({count}) * {f'stride{axis}_{i}' if stride is None else stride};"
            for i, stride in enumerate(pattern.strides[axis])
            if stride != 0
        )

    parameters, roles = [], [each.role for each in operation.parameters]
    for i, (kind, element) in enumerate(pattern.forms):
        if kind == "memory":
            parameters.append(f"global {'' if roles[i] in WRITTEN else 'const '}uchar *memory{i}")
        if kind != "scalar":
            parameters.append(f"long offset{i}")
        elif isinstance(element, Record) or element.kind != "c":
            parameters.append(f"{c_name(element)} value{i}")
        else:
            parameters += [f"{c_name(real_part(element))} {part}{i}" for part in ("real", "imag")]
    locate = [f"p.at{i} = 0;" for i in range(len(pattern.forms))]
    for axis in range(1, pattern.outer_count):
        parameters += [f"{pattern.index_type} length{axis}", f"uint magic{axis}"]
    for axis in reversed(range(1, pattern.outer_count)):
        locate.append(f"next = QUOTIENT(rest, length{axis}, magic{axis});")
        locate += [move(axis, f"rest - next * length{axis}"), "rest = next;"]
    for axis, strides in enumerate(pattern.strides):
        free = [i for i, stride in enumerate(strides) if stride is None]
        parameters += [f"{pattern.index_type} stride{axis}_{i}" for i in free]
    inner = range(pattern.outer_count, len(pattern.strides))
    steps = " ".join([*locate, move(0, "rest")])
    return {
        "PARAMETERS": ", ".join(parameters),
        "LOCATE(p, index)": f"{{ index_t rest = (index), next; {steps} }}",
        **{f"MOVE{k}(p, count)": f"{{ {move(axis, 'count')} }}" for k, axis in enumerate(inner)},
    }


def _access_macros(operation: Operation, pattern: _Pattern) -> dict[str, str]:
    uniforms, reads, writes, tiles, stages = [], [], [], [], []
    for i, ((name, wanted, role), (kind, element)) in enumerate(
        zip(operation.parameters, pattern.forms, strict=False)
    ):
        field, stored = f"v.{name}_", c_name(element)
        pointer = f"((global {stored} *)memory{i} + offset{i})"
        source = f"{pointer}[p.at{i}]"
        if i in pattern.staged:
            tiles.append(f"local {stored} tile{i}[TILE][TILE + 1];")
            stages.append(f"tile{i}[column][row] = {source};")
            source = f"tile{i}[COLUMN][ROW]"
        if kind == "scalar":
            value = f"(({stored})(real{i}, imag{i}))" if element.kind == "c" else f"value{i}"
            uniforms.append(f"{field} = {cast(value, element, wanted)};")
        elif kind == "positions":
            reads.append(f"{field} = offset{i} + p.at{i};")
        elif role.startswith("whole"):
            uniforms.append(f"{field} = {pointer};")
        else:
            if role != "out":
                # A kernel or a Buffer may have left any byte in a bool.
                value = "(loaded != 0)" if element.kind == "b" else "loaded"
                value = cast(value, element, wanted)
                reads.append(f"{{ {stored} loaded = {source}; {field} = {value}; }}")
            if role != "in":
                writes.append(f"{pointer}[p.at{i}] = {cast(field, wanted, element)};")
    return {
        "UNIFORMS(v)": f"{{ {' '.join(uniforms)} }}",
        "READ(v, p)": f"{{ UNIFORMS(v) {' '.join(reads)} }}",
        "WRITE(v, p)": f"{{ {' '.join(writes)} }}",
        "TILES": " ".join(tiles),
        "STAGE(p, column, row)": f"{{ {' '.join(stages)} }}",
    }
