"""The source of a kernel that applies an operation, from an algorithm's template.

A template reaches the operands only through these macros:

    PARAMETERS         the kernel's parameters for the operands and the axes
    LOCATE(p, index)   sets the `Place` p to an element, by its flat index in the outer axes
    MOVE0(p, count)    moves p along the first inner axis; MOVE1 along the second, and so on
    READ(v, p)         loads the inputs at p into the `Values` v
    WRITE(v, p)        stores the outputs
    UNIFORMS(v)        sets only the numbers, the pointers and what a fold shares
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._codegen.template import DOUBLES, KernelSource, kernel_source, template
from clwrap.array._core.dtypes import (
    Element,
    Record,
    c_name,
    cast,
    load,
    real_part,
    store,
    stored_name,
    variable_type,
)
from clwrap.array._core.layout import Kind


class Pattern(NamedTuple):
    """What a kernel's text depends on, besides the operation and the template."""

    kinds: tuple[Kind, ...]
    types: tuple[Element, ...]
    outer_count: int
    strides: tuple[tuple[int | None, ...], ...]
    """For each axis and operand, the stride if it is fixed in the text."""
    index_type: str
    is_wide: bool
    staged: tuple[int, ...]


@lru_cache(maxsize=4096)
def operation_source(
    operation: Operation, pattern: Pattern, text: str, group: int, *defines: tuple[str, object]
) -> KernelSource:
    places = " ".join(f"{pattern.index_type} at{i};" for i in range(len(pattern.kinds)))
    macros = {
        "index_t": pattern.index_type,
        "WIDE": pattern.is_wide,
        "Values": "clwrap_Values",
        "Place": "clwrap_Place",
        "Total": c_name(operation.fold.type) if operation.fold else "void",
        "PARAMETERS": _parameters(operation, pattern),
        **_moving_macros(pattern),
        **_access_macros(operation, pattern),
        **dict(defines),
    }
    before, after = _surroundings(operation)
    before.append(f"typedef struct {{ {places} }} clwrap_Place;")
    source = kernel_source(operation.name, text, group, macros, before, after)
    return source._replace(user=operation.user)


def source_without_kernel(operation: Operation) -> str:
    """An operation's functions, for asking the compiler about them."""
    before, after = _surroundings(operation)
    return "\n".join([*before, *after])


def _surroundings(operation: Operation) -> tuple[list[str], list[str]]:
    """What comes before a template, and after it."""
    elements = [each.type for each in (*operation.variables, operation.fold) if each is not None]
    records = dict.fromkeys(each.declaration for each in elements if isinstance(each, Record))
    fields = " ".join(f"{_declared(each, c_name(each.type))}_;" for each in operation.variables)
    functions = _functions(operation)
    before = [
        DOUBLES,
        template(__file__, "halves"),
        *records,
        f"typedef struct {{ {fields} }} clwrap_Values;",
        *operation.library,
        f"static void clwrap_compute(clwrap_Values *v) {{ {operation.prologue} }}",
        *(f"{head};" for head in functions),
    ]
    after = [operation.preamble, *(f"{head} {{\n{body}\n}}" for head, body in functions.items())]
    return before, after


def _pointer_type(element: Element, *, is_written: bool) -> str:
    return f"global {'' if is_written else 'const '}{stored_name(element)} *"


def _declared(variable: Variable, value_type: str) -> str:
    if variable.is_whole:
        return _pointer_type(variable.type, is_written=variable.is_written) + variable.name
    return f"{value_type} {variable.name}"


def _local(operation: Operation, variable: Variable) -> str:
    """The declaration that gives the code an operand."""
    element, start = variable.type, f"clwrap_v->{variable.name}_"
    # A write to an input would be lost, so it is a build error.
    qualifier = "" if variable.is_written else "const "
    if variable.role == "out":
        start = "{0}" if isinstance(element, Record) and element.declaration else "0"
    elif variable.is_whole and element.kind == "b" and operation.user:  # so that 256 is true
        return f"global {qualifier}bool *{variable.name} = (global {qualifier}bool *){start};"
    return f"{_declared(variable, qualifier + variable_type(element))} = {start};"


def _functions(operation: Operation) -> dict[str, str]:
    """The operation's own code, in functions that have the operands as local variables."""
    declared = {each: _local(operation, each) for each in operation.variables}
    outputs = [each for each in operation.variables if each.role in ("out", "inout")]
    results = " ".join(f"clwrap_v->{each.name}_ = {each.name};" for each in outputs)
    # The loop lets the code leave early, with `continue`.
    apply = f"{' '.join(declared.values())} do {{\n{operation.code}\n}} while (0); {results}"
    fold, values = operation.fold, "clwrap_Values *clwrap_v"
    if fold is None:
        return {f"static void clwrap_apply({values})": apply}
    inputs = " ".join(text for each, text in declared.items() if not each.is_written)
    shared = " ".join(text for each, text in declared.items() if each.name in fold.shared)
    total = variable_type(fold.type)
    totals = f"{total} clwrap_total"
    if fold.gives_previous:
        totals += f", {total} clwrap_previous"
    return {
        f"static {total} clwrap_identity({values})": f"{shared} return {fold.identity};",
        f"static {total} clwrap_map({values})": f"{inputs} return {fold.map};",
        f"static {total} clwrap_combine({values}, {total} a, {total} b)": (
            f"{shared} return {fold.combine};"
        ),
        f"static void clwrap_apply({values}, {totals})": apply,
    }


def _parameters(operation: Operation, pattern: Pattern) -> str:
    parameters = []
    for i, (kind, element) in enumerate(zip(pattern.kinds, pattern.types, strict=True)):
        if kind == "memory":
            qualifier = "" if operation.variables[i].is_written else "const "
            parameters.append(f"global {qualifier}uchar *memory{i}")
        if kind != "uniform":
            parameters.append(f"long offset{i}")
        elif isinstance(element, Record) or element.kind != "c":
            parameters.append(f"{c_name(element)} value{i}")
        else:
            parameters += [f"{c_name(real_part(element))} {part}{i}" for part in ("real", "imag")]
    for axis in range(1, pattern.outer_count):
        parameters += [f"{pattern.index_type} length{axis}", f"uint magic{axis}"]
    for axis, strides in enumerate(pattern.strides):
        free = [i for i, stride in enumerate(strides) if stride is None]
        parameters += [f"{pattern.index_type} stride{axis}_{i}" for i in free]
    return ", ".join(parameters)


def _moving_macros(pattern: Pattern) -> dict[str, str]:
    def move(axis: int, count: str) -> str:
        return " ".join(
            f"p.at{i} += ({count}) * {f'stride{axis}_{i}' if stride is None else stride};"
            for i, stride in enumerate(pattern.strides[axis])
            if stride != 0
        )

    steps = [f"p.at{i} = 0;" for i in range(len(pattern.kinds))]
    for axis in reversed(range(1, pattern.outer_count)):
        steps.append(f"next = QUOTIENT(rest, length{axis}, magic{axis});")
        steps += [move(axis, f"rest - next * length{axis}"), "rest = next;"]
    steps.append(move(0, "rest"))
    inner = range(pattern.outer_count, len(pattern.strides))
    return {
        "LOCATE(p, index)": f"{{ index_t rest = (index), next; {' '.join(steps)} }}",
        **{f"MOVE{k}(p, count)": f"{{ {move(axis, 'count')} }}" for k, axis in enumerate(inner)},
    }


def _access_macros(operation: Operation, pattern: Pattern) -> dict[str, str]:
    uniforms, reads, writes, tiles, stages = [], [], [], [], []
    for i, (kind, element) in enumerate(zip(pattern.kinds, pattern.types, strict=True)):
        variable, name = operation.variables[i], c_name(element)
        field = f"v.{variable.name}_"
        pointer_type = _pointer_type(element, is_written=variable.is_written)
        pointer = f"(({pointer_type})memory{i} + offset{i})"
        source = load(element, pointer, f"p.at{i}")
        if i in pattern.staged:
            tiles.append(f"local {name} tile{i}[TILE][TILE + 1];")
            stages.append(f"tile{i}[column][row] = {source};")
            source = f"tile{i}[COLUMN][ROW]"
        if kind == "uniform":
            value = f"(({name})(real{i}, imag{i}))" if element.kind == "c" else f"value{i}"
            uniforms.append(f"{field} = {cast(value, element, variable.type)};")
        elif kind == "positions":
            reads.append(f"{field} = offset{i} + p.at{i};")
        elif variable.is_whole:
            uniforms.append(f"{field} = {pointer};")
        elif variable.name in operation.shared:
            value = cast("loaded", element, variable.type)
            uniforms.append(
                f"{{ {name} loaded = {load(element, pointer, '0')}; {field} = {value}; }}"
            )
        else:
            if variable.role != "out":
                value = cast("loaded", element, variable.type)
                reads.append(f"{{ {name} loaded = {source}; {field} = {value}; }}")
            if variable.role != "in":
                value = cast(field, variable.type, element)
                writes.append(store(element, pointer, f"p.at{i}", value))
    return {
        "UNIFORMS(v)": f"{{ {' '.join(uniforms)} }}",
        "READ(v, p)": f"{{ UNIFORMS(v) {' '.join(reads)} }}",
        "WRITE(v, p)": f"{{ {' '.join(writes)} }}",
        "TILES": " ".join(tiles),
        "STAGE(p, column, row)": f"{{ {' '.join(stages)} }}",
    }
