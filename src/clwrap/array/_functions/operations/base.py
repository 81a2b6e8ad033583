"""What the three kinds of operation share: their parameters, their builds and their launch."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from clwrap._device.device import Device
from clwrap._program.source.text import SourceFile
from clwrap._runtime.process import sanitizers
from clwrap.array._codegen.corrections import prelude_for
from clwrap.array._codegen.loop import COMPLEX_HEADER
from clwrap.array._codegen.operands import Positions
from clwrap.array._codegen.operation import Fold, Operation, Role, Variable
from clwrap.array._codegen.operation_source import source_without_kernel
from clwrap.array._codegen.user_build import located
from clwrap.array._core.array import Array, ShapeLike
from clwrap.array._core.devices import stream_for
from clwrap.array._core.dtypes import FLOAT32, INT64, variable_type
from clwrap.array._core.layout import OperandLayout, Shape
from clwrap.array._core.limits import Limits
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.pending import launch
from clwrap.array._functions.operations.arguments import Arguments
from clwrap.array._functions.operations.declarations import CType
from clwrap.array._functions.operations.definitions import Definitions
from clwrap.array._functions.operations.records import first_array
from clwrap.array._functions.operations.sanitized import Described
from clwrap.array._functions.operations.signature import Given, Signature, signature_of
from clwrap.array._planning.executable import Planner
from clwrap.array._planning.programs import program_of
from clwrap.errors import BuildError

_INDEX = Variable("i", INT64)


class UserOperation:
    """A subclass says how its texts become an `Operation`, and which planner runs that."""

    _planner: ClassVar[Planner]
    _example: ClassVar[tuple[Any, ...]]
    """The planner's problem for vectors."""

    def __init__(
        self,
        name: str,
        inputs: str,
        outputs: str,
        definitions: Definitions,
        accumulator: CType | None = None,
    ) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"name must be a C identifier, got {name!r}")
        self._name, self._definitions = name, definitions
        self._inputs = definitions.types.parameters(inputs, "inputs")
        self._outputs = definitions.types.parameters(outputs, "outputs")
        self._parameters = parameters = [*self._inputs, *self._outputs]
        self._names = [each.name for each in parameters]
        if len(set(self._names)) < len(self._names):
            raise ValueError(
                f"each parameter needs a name of its own, got {', '.join(self._names)}"
            )
        self._types = [each.type for each in parameters] + ([accumulator] if accumulator else [])
        self._letters = list(dict.fromkeys(x.name for x in self._types if x.dtype is None))
        self._has_index = "i" not in self._names and any(
            definitions.may_use(text, "i") for text in ("map", "code")
        )
        self._has_pointer = any(each.is_whole for each in parameters)
        self._operations: dict[Signature, Operation] = {}
        self._signatures: dict[object, Signature] = {}
        self._latest: tuple[Device, Operation] | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name}({', '.join(p.name for p in self._inputs)})>"

    @property
    def source(self) -> str:
        """The program that is generated around the code, for the types of the latest call.

        It is the one for contiguous vectors: other layouts differ in clwrap's part alone. Before
        any call it is for the default device, and each type letter is `float`.
        """
        device, operation = self._latest or self._first_guess()
        layouts = [
            OperandLayout("positions" if each == _INDEX else "memory", each.type, (1,), (1,))
            for each in operation.variables
        ]
        plan = type(self)._planner(Limits.of(device), operation, *self._example, *layouts)
        text = prelude_for([device]) + plan.launches[0].kernel.text
        return self._definitions.build.whole_text(text)

    def _first_guess(self) -> tuple[Device, Operation]:
        stream = stream_for(None)
        variables = [
            Variable(name, _guess(type), "whole" if is_whole else "in")
            for name, type, is_whole in self._inputs
        ]
        variables += [
            Variable(name, _guess(type), "whole out" if is_whole else "out")
            for name, type, is_whole in self._outputs
        ]
        letters = tuple(dict.fromkeys(["T", *self._letters], FLOAT32).items())
        signature = Signature(letters, tuple(variables), stream.has_doubles)
        return stream.queue.device, self._generate(self._with_guessed_scalars(signature))

    def _with_guessed_scalars(self, signature: Signature) -> Signature:
        return signature

    # From a call to its operands

    def _bind(self, positional: Sequence[Any], named: Mapping[str, Any], out: Any) -> list[Any]:
        """The value of each parameter, or None for an output that is to be made."""
        count = len(self._inputs)
        if len(positional) > count:
            raise TypeError(f"{self!r} takes {count} arguments, got {len(positional)}")
        outputs = out if isinstance(out, tuple | list) else [out]
        if out is None:
            outputs = [None] * len(self._outputs)
        elif len(outputs) != len(self._outputs):
            raise TypeError(self._needs_out())
        values = [*positional, *[None] * (count - len(positional)), *outputs]
        for name, value in named.items():
            if name not in self._names:
                known = ", ".join(self._names)
                raise TypeError(f"{self!r} has no parameter {name!r}: it has {known}")
            index = self._names.index(name)
            if index < len(positional) or values[index] is not None:
                raise TypeError(f"{self!r} got two values for {name!r}")
            values[index] = value
        if missing := [name for name in self._names[len(positional) : count] if name not in named]:
            raise TypeError(
                f"{self!r} takes {count} arguments, and lacks {', '.join(missing)}. "
                "One that is named like a keyword of the call, such as size, goes by position"
            )
        return values

    def _arguments(self, values: Sequence[Any], totals: Given = ()) -> Arguments:
        first = first_array(values)
        stream = stream_for(None) if first is None else first._layout.stream
        kinds = [
            x._layout.dtype if isinstance(x, Array) else type(x)
            for x in (*values, *[out for _, out in totals])
        ]
        key = (stream.queue.device, stream.has_doubles, *kinds)
        signature = self._signatures.get(key)
        if signature is None:
            given = list(zip(self._parameters, values, strict=True))
            inputs, outputs = given[: len(self._inputs)], given[len(self._inputs) :]
            if any(each.is_whole and x is None for each, x in outputs):
                raise TypeError(self._needs_out())
            signature = signature_of(stream, self._name, inputs, outputs, totals)
            self._signatures[key] = signature
        return Arguments(stream, self._name, signature, self._parameters, values)

    def _needs_out(self) -> str:
        names = ", ".join(each.name for each in self._outputs)
        return f"{self!r} needs out= with an array for each of: {names}"

    def _signature(self, arguments: Arguments) -> Signature:
        return arguments.signature

    def _shape(
        self, arguments: Arguments, size: ShapeLike | None, roles: Sequence[Role] = ("in", "inout")
    ) -> Shape:
        shape = arguments.shape(size, roles)
        if shape is None:
            raise ValueError(f"no argument of {self!r} gives it a shape: pass size=")
        # Beside a pointer, a 0-d input is a number, and does not mean that `i` stops at 0.
        if shape == () and size is None and self._has_index and self._has_pointer:
            has_output = any(each.role == "inout" for each in arguments.variables)
            signature = self._signature(arguments)
            if not has_output and arguments.stream.calls(_needs_index, self, signature):
                raise ValueError(
                    f"no argument of {self!r} gives it a shape, since pointers and 0-d arrays do "
                    "not: pass size="
                )
        return shape

    # From the texts to an operation

    def _work(self, signature: Signature, texts: Mapping[str, str]) -> tuple[str, Fold | None]:
        """The operation's code and its fold."""
        raise NotImplementedError

    def _generate(
        self,
        signature: Signature,
        texts: Mapping[str, str] | None = None,
        *,
        has_index: bool = True,
    ) -> Operation:
        """`texts` can stand in for some of the user's."""
        definitions = self._definitions
        texts = {**definitions.texts(signature.has_doubles), **(texts or {})}
        code, fold = self._work(signature, texts)
        variables = list(signature.variables)
        if has_index and self._has_index:
            variables.insert(len(self._inputs), _INDEX)
        if fold is not None and not self._outputs:
            variables.append(self._result(signature))
        has_pair = any(each.type.as_complex is not None for each in self._parameters)
        letters = {letter: variable_type(dtype) for letter, dtype in signature.letters}
        return Operation(
            f"{self._name}_{signature.letters[0][1]}",
            tuple(variables),
            code,
            fold,
            library=(COMPLEX_HEADER,) if has_pair or _has_complex(variables, fold) else (),
            preamble=definitions.preamble(letters, texts),
            user=definitions.build,
        )

    def _result(self, signature: Signature) -> Variable:
        """What a fold without outputs writes its totals to."""
        raise NotImplementedError

    def _operation(self, stream: Stream, signature: Signature) -> Operation:
        operation = self._operations.get(signature)
        if operation is None:
            operation = self._generate(signature)
            if _has_complex(operation.variables, operation.fold):
                self._check_complex(stream, signature, operation)
            self._operations[signature] = operation
        self._latest = stream.queue.device, operation
        return operation

    def _check_complex(self, stream: Stream, signature: Signature, operation: Operation) -> None:
        from clwrap.array._functions.operations.complex_check import MACROS, Questions

        definitions = self._definitions
        has_total = operation.fold is not None and operation.fold.type.kind == "c"
        questions = Questions(definitions, self._letters)
        texts = {
            name: questions.asked(SourceFile(name, text), is_total=has_total)
            for name, text in definitions.texts(signature.has_doubles).items()
        }
        headers = [
            SourceFile(each.name, questions.asked(each), each.folder)
            for each in definitions.build.headers
        ]
        build = replace(definitions.build, headers=tuple(headers))
        asking = replace(
            self._generate(signature, texts), library=(COMPLEX_HEADER, MACROS), user=build
        )
        # What is declared as a float2, be it in a function, may be meant as a vector.
        strict = ["combine", "identity"] if has_total else []
        if any(x.dtype is not None and x.dtype.kind == "c" for x in self._types):
            strict += ["map", "code"]
        questions.report(_errors_of(stream, asking), repr(self), strict)

    def _launch(
        self, arguments: Arguments, operation: Operation, problem: tuple[Any, ...], *results: Array
    ) -> None:
        """Every user's operation is launched here, with one operand for each of its variables."""
        operands = [*arguments.operands, *results]
        if self._has_index:
            operands.insert(len(self._inputs), Positions(problem[0]))
        if sanitizers:
            declared = {each.name: each.type.dtype for each in (*self._inputs, *self._outputs)}
            for index, (x, variable) in enumerate(zip(operands, operation.variables, strict=True)):
                if type(x) is Array:
                    record, size = declared.get(variable.name), math.prod(problem[0])
                    operands[index] = Described(x, variable, record, repr(self), size)
        launch(arguments.stream, type(self)._planner, operation, problem, operands)


def statements(code: str) -> str:
    """The outputs are stored after the code, so a `return` in it must not leave the function."""
    body = located(ended(code), "code")
    return f"\n#define return goto clwrap_end{body};\n#undef return\nclwrap_end:;"


def ended(text: str) -> str:
    """With a semicolon on its last line of code, so that what is missing is reported there."""
    file = SourceFile("", text)
    end = len(file.masked.rstrip(" \t\n\0"))
    is_ended = file.masked[:end].endswith((";", "}")) or any(x.stop >= end for x in file.directives)
    return text if is_ended else f"{text[:end]};{text[end:]}"


def _has_complex(variables: Sequence[Variable], fold: Fold | None) -> bool:
    return any(each.type.kind == "c" for each in (*variables, fold) if each is not None)


def _guess(type: CType) -> Any:
    return type.record or (FLOAT32 if type.dtype is None else type.dtype)


def _errors_of(stream: Stream, operation: Operation) -> str:
    """The compiler's log of an operation's own functions, or nothing if they compile."""
    assert operation.user is not None
    quiet = tuple(flag for flag in operation.user.flags if not flag.startswith("-Werror"))
    build = replace(operation.user, flags=(*quiet, "-w"))
    text = f"kernel void clwrap_nothing(int unused) {{}}\n{source_without_kernel(operation)}"
    try:
        program_of(stream.queue.context, text, build).close()
    except BuildError as error:
        return error.log
    return ""


def _needs_index(stream: Stream, owner: UserOperation, signature: Signature) -> bool:
    """The text has an `i`, but that may be a variable of its own."""
    return "identifier 'i'" in _errors_of(stream, owner._generate(signature, has_index=False))
