"""A user's own reductions and scans."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from clwrap._program.source.source import Path, Structs
from clwrap.array._algorithms.reduce.planner import plan_reduction
from clwrap.array._algorithms.scan.planner import plan_scan
from clwrap.array._codegen.operation import Fold, Operation, Variable
from clwrap.array._codegen.user_build import located
from clwrap.array._core.array import Array, Axes, ShapeLike, new_array
from clwrap.array._core.dtypes import DType, Element, computed_type, variable_type
from clwrap.array._core.shapes import axis_index, axis_indices, reduced_shape
from clwrap.array._dispatch.assignment import deliver
from clwrap.array._functions.operations.arguments import Arguments, as_result
from clwrap.array._functions.operations.base import UserOperation, ended, statements
from clwrap.array._functions.operations.declarations import Declared
from clwrap.array._functions.operations.definitions import Definitions
from clwrap.array._functions.operations.literals import literal
from clwrap.array._functions.operations.records import deliver_structs
from clwrap.array._functions.operations.signature import Given, Signature
from clwrap.errors import BuildError

_TOTALS = ("total", "previous")


class _FoldKernel(UserOperation):
    _commutes: bool

    def __init__(
        self,
        name: str,
        inputs: str,
        accumulator: str,
        outputs: str,
        texts: dict[str, object],
        *settings: Any,
    ) -> None:
        self._values = {x: texts[x] for x in ("map", "identity") if not isinstance(texts[x], str)}
        definitions = Definitions(texts | dict.fromkeys(self._values, ""), *settings)
        self._accumulator = definitions.types.accumulator(accumulator)
        super().__init__(name, inputs, outputs, definitions, self._accumulator)
        # A parameter would hide the totals, or a function of its name such as `max`.
        joined = f"{texts['combine']} {texts['identity']}"
        hidden = {"a", "b", *re.findall(r"(\w+)\s*\(", joined)}
        self._may_be_shared = {
            each.name
            for each in self._inputs
            if each.name not in hidden
            and any(definitions.may_use(text, each.name) for text in ("combine", "identity"))
        }
        if self._accumulator.dtype is not None:  # so that a wrong value raises now
            self._literals(self._accumulator.dtype.base)

    def _literals(self, dtype: DType) -> dict[str, str]:
        total = self._accumulator
        return {name: literal(x, total, dtype, name) for name, x in self._values.items()}

    def _totals(self, out: Any) -> Given:
        return [(Declared("out", self._accumulator, False), out)]

    def _signature(self, arguments: Arguments) -> Signature:
        if not self._may_be_shared:
            return arguments.signature
        shared = [
            each.name
            for each, x in zip(arguments.variables, arguments.operands, strict=True)
            if each.name in self._may_be_shared and (each.is_whole or not x._layout.shape)
        ]
        return arguments.signature._replace(shared=tuple(shared))

    def _with_guessed_scalars(self, signature: Signature) -> Signature:
        return signature._replace(shared=tuple(sorted(self._may_be_shared)))

    def _dtype(self, signature: Signature) -> DType:
        """That of the accumulator's numbers."""
        name, dtype, _ = self._accumulator
        return dict(signature.letters)[name] if dtype is None else dtype.base

    def _result(self, signature: Signature) -> Variable:
        return Variable("clwrap_result", self._accumulator.record or self._dtype(signature), "out")

    def _work(self, signature: Signature, texts: Mapping[str, str]) -> tuple[str, Fold | None]:
        total: Element = self._accumulator.record or computed_type(self._dtype(signature))
        texts = {**texts, **self._literals(self._dtype(signature))}
        map, combine, identity = (
            located(ended(texts[name]), name) for name in ("map", "combine", "identity")
        )
        fold = Fold(total, map, combine, identity, self._commutes, signature.exclusive)
        fold = fold._replace(shared=signature.shared, gives_previous=bool(self._outputs))
        if not self._outputs:
            return "clwrap_result = clwrap_total;", fold
        totals = " ".join(f"const {variable_type(total)} {x} = clwrap_{x};" for x in _TOTALS)
        return totals + statements(texts["code"]), fold

    def _launch(
        self, arguments: Arguments, operation: Operation, problem: tuple[Any, ...], *results: Array
    ) -> None:
        try:
            super()._launch(arguments, operation, problem, *results)
        except BuildError as error:
            for name in sorted(self._may_be_shared - set(operation.shared)):
                error.add_note(
                    f"combine and identity do not see {name}, which differs between elements. "
                    "They see numbers, 0-d arrays and pointers"
                )
            raise

    def _deliver(self, totals: Array, out: Any) -> Any:
        result = as_result(totals, self._accumulator)
        if isinstance(result, dict) and out is not None:
            return deliver_structs(totals, self._accumulator, out)
        return deliver(result, out)


class ReductionKernel(_FoldKernel):
    """A reduction in OpenCL C, which maps each element to a total and joins the totals in pairs.

    A call takes `axis` and `keepdims` as `sum` does, and does not wait. The first with each set of
    dtypes builds it. `preamble` and the arguments after it are as for `ElementwiseKernel`.

    Args:
        inputs: Declarations, such as `"T x, float y, int *table"`, as for `ElementwiseKernel`.
        accumulator: The type of the totals. The lanes of a vector become the result's last axis,
            and the fields of a struct become a dict of arrays.
        map: The expression for one element's total, from the inputs and its flat index `i`.
        combine: The expression that joins the totals `a` and `b`. It must be associative, and
            commute. It also sees the inputs that are pointers, numbers or 0-d arrays.
        identity: The total that `combine` leaves another unchanged by: an expression, or a Python
            value.

    Examples:
        >>> squares = xp.ReductionKernel("T x", "T", map="x * x", combine="a + b", identity=0)
        >>> print(squares(xp.asarray([[1, 2], [3, 4]]), axis=1))
        [ 5 25]
    """

    _planner, _example, _commutes = plan_reduction, ((2,), (0,)), True

    def __init__(
        self,
        inputs: str,
        accumulator: str,
        *,
        map: str,
        combine: str,
        identity: object,
        preamble: str = "",
        name: str = "reduction",
        options: str | Iterable[str] = "",
        defines: Mapping[str, object] | None = None,
        include_dirs: Path | Iterable[Path] = (),
        types: Structs = (),
    ) -> None:
        texts = {"preamble": preamble, "map": map, "combine": combine, "identity": identity}
        super().__init__(
            name, inputs, accumulator, "", texts, options, defines, include_dirs, types
        )

    def __call__(
        self,
        /,
        *inputs: Any,
        axis: Axes = None,
        keepdims: bool = False,
        out: Any = None,
        size: ShapeLike | None = None,
        **named: Any,
    ) -> Any:
        """Enqueue the reduction, without waiting. Returns the totals.

        Args:
            *inputs: An array or a number for each input. They broadcast.
            axis: One axis or a tuple of them, by default all.
            keepdims: Leave those axes in the result, with length 1.
            out: An array to hold the result.
            size: The shape to work through, if the arrays do not give it.
            **named: Inputs by their names.
        """
        arguments = self._arguments(self._bind(inputs, named, None), self._totals(out))
        stream, shape = arguments.stream, self._shape(arguments, size)
        axes = axis_indices(axis, len(shape))
        operation = self._operation(stream, self._signature(arguments))
        element = operation.variables[-1].type
        totals = new_array(stream.result_layout(element, reduced_shape(shape, axes, keepdims=True)))
        self._launch(arguments, operation, (shape, axes), totals)
        totals._layout = stream.result_layout(element, reduced_shape(shape, axes, keepdims))
        return self._deliver(totals, out)


class ScanKernel(_FoldKernel):
    """A scan in OpenCL C: the running totals along an axis, as `cumsum` gives for a sum.

    It is made with the arguments of a `ReductionKernel`, but `combine` need not commute. A call
    does not wait. The first with each set of dtypes builds it.

    Args:
        outputs: Results to give in place of the totals, declared as for `ElementwiseKernel`.
        code: The output statement, which sets those for each element. It sees the inputs, `i`, the
            `total` up to and with the element, and the `previous` one, without it.

    Examples:
        >>> peak = xp.ScanKernel("int x", "int", map="x", combine="max(a, b)", identity="INT_MIN")
        >>> print(peak(xp.asarray([1, 3, 2, 5])))
        [1 3 3 5]
    """

    _planner, _example, _commutes = plan_scan, ((2,), 0), False

    def __init__(
        self,
        inputs: str,
        accumulator: str,
        *,
        map: str,
        combine: str,
        identity: object,
        outputs: str = "",
        code: str = "",
        preamble: str = "",
        name: str = "scan",
        options: str | Iterable[str] = "",
        defines: Mapping[str, object] | None = None,
        include_dirs: Path | Iterable[Path] = (),
        types: Structs = (),
    ) -> None:
        texts = {"preamble": preamble, "map": map, "combine": combine, "identity": identity}
        settings = (options, defines, include_dirs, types)
        super().__init__(name, inputs, accumulator, outputs, texts | {"code": code}, *settings)
        if bool(self._outputs) != bool(code.strip()):
            raise ValueError("outputs= and code= go together: the code sets the outputs")
        if self._outputs and set(_TOTALS) & set(self._names):
            raise ValueError("the code of a scan has total and previous: rename the parameter")

    def __call__(
        self,
        /,
        *inputs: Any,
        axis: int | None = -1,
        exclusive: bool = False,
        out: Any = None,
        size: ShapeLike | None = None,
        **named: Any,
    ) -> Any:
        """Enqueue the scan, without waiting. Returns the running totals, or else its outputs.

        Args:
            *inputs: An array or a number for each input. They broadcast.
            axis: The axis to run along. None runs through all the elements, and gives a vector.
            exclusive: Leave each element out of its own total.
            out: An array to hold the totals, or one for each output.
            size: The shape to work through, if the arrays do not give it.
            **named: Inputs and outputs by their names.
        """
        if exclusive and self._outputs:
            raise ValueError("exclusive is for a scan without code, which has both totals anyway")
        values = self._bind(inputs, named, out if self._outputs else None)
        arguments = self._arguments(values, self._totals(None if self._outputs else out))
        stream = arguments.stream
        if axis is None:  # the outputs are flat already
            shape = arguments.flatten(self._shape(arguments, size, roles=["in"]))
        else:
            shape = self._shape(arguments, size)
        problem = (shape, axis_index(0 if axis is None else axis, len(shape)))
        arguments.make_outputs(shape)
        signature = self._signature(arguments)._replace(exclusive=bool(exclusive))
        operation = self._operation(stream, signature)
        if self._outputs:
            arguments.prepare_writes(in_step=False)
            self._launch(arguments, operation, problem)
            return arguments.results(len(self._outputs))
        totals = new_array(stream.layout(operation.variables[-1].type, shape))
        self._launch(arguments, operation, problem, totals)
        return self._deliver(totals, out)
