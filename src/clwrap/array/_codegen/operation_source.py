"""The source of a kernel that applies an operation, from an algorithm's template.

A template reaches the operands only through these macros:

    PARAMETERS         the kernel's parameters for the operands and the axes
    LOCATE(p, index)   sets the `Place` p to an element, by its flat index in the outer axes
    MOVE0(p, count)    moves p along the first inner axis; MOVE1 along the second, and so on
    READ(v, p)         loads the inputs at p into the `Values` v
    WRITE(v, p)        stores the outputs
    UNIFORMS(v)        sets only the numbers and pointers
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
    elements = [each.type for each in (*operation.variables, operation.fold) if each is not None]
    records = dict.fromkeys(each.declaration for each in elements if isinstance(each, Record))
    fields = " ".join(f"{_declared(each, c_name(each.type))}_;" for each in operation.variables)
    places = " ".join(f"{pattern.index_type} at{i};" for i in range(len(pattern.kinds)))
    functions = _functions(operation)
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
    before = [
        DOUBLES,
        template(__file__, "halves"),
        *records,
        f"typedef struct {{ {fields} }} clwrap_Values;",
        f"typedef struct {{ {places} }} clwrap_Place;",
        *operation.library,
        f"static void clwrap_compute(clwrap_Values *v) {{ {operation.prologue} }}",
        *(f"{head};" for head in functions),
    ]
    after = [operation.preamble, *(f"{head} {{\n{body}\n}}" for head, body in functions.items())]
    return kernel_source(operation.name, text, group, macros, before, after)


def _pointer_type(element: Element, *, is_written: bool) -> str:
    return f"global {'' if is_written else 'const '}{stored_name(element)} *"


def _declared(variable: Variable, value_type: str) -> str:
    if variable.is_whole:
        return _pointer_type(variable.type, is_written=variable.is_written) + variable.name
    return f"{value_type} {variable.name}"


def _functions(operation: Operation) -> dict[str, str]:
    """The operation's own code, in functions that have each operand as a local variable."""
    declarations = []
    for each in operation.variables:
        # A write to an input would be lost, so it is a build error.
        qualifier = "" if each.is_written else "const "
        zero = "{0}" if isinstance(each.type, Record) and each.type.declaration else "0"
        start = zero if each.role == "out" else f"clwrap_v->{each.name}_"
        declarations.append(f"{_declared(each, qualifier + variable_type(each.type))} = {start};")
    read = " ".join(declarations)
    outputs = [each for each in operation.variables if each.role in ("out", "inout")]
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
