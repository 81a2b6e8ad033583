"""Maps, reductions and scans whose work on an element is written in OpenCL C."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clwrap._memory.layout import as_shape
from clwrap.array._codegen.loop import COMPLEX_HEADER
from clwrap.array._codegen.operands import KernelOperand, Positions, Uniform
from clwrap.array._codegen.operation import Fold, Operation, Role, Variable
from clwrap.array._core.array import Array, Axes, Operand, ShapeLike, expect_array, new_array
from clwrap.array._core.devices import stream_for
from clwrap.array._core.dtypes import (
    INT64,
    DType,
    Element,
    Record,
    c_name,
    computed_type,
    promote,
    rank,
    variable_type,
)
from clwrap.array._core.layout import Shape
from clwrap.array._core.shapes import axis_index, common_shape
from clwrap.array._core.stream import Stream
from clwrap.array._dispatch.assignment import deliver, overwrite
from clwrap.array._dispatch.folds import reduce, scan
from clwrap.array._dispatch.function import contiguous
from clwrap.array._dispatch.promotion import Type, check_same_kind, common_type, type_of
from clwrap.array._dispatch.reshaping import flat
from clwrap.array._functions.declarations import (
    VECTOR_ADVICE,
    Declared,
    parse_accumulator,
    parse_parameters,
)
from clwrap.array._functions.views import broadcast_to

__all__ = ["ElementwiseKernel", "ReductionKernel", "ScanKernel"]

_BY_LANE = (
    "T cannot be complex, since OpenCL C's operators would work on each part alone. "
    "Declare complex64 or complex128, and use the functions of <clwrap/complex.h>"
)


def _located(text: str, label: str) -> str:
    """So that the compiler's messages name the user's own text and line."""
    return f'#line 1 "{label}"\n{text}\n'


class _Call(NamedTuple):
    stream: Stream
    shape: Shape
    common: DType
    """What T stands for."""
    operands: list[KernelOperand]


class _UserKernel:
    def __init__(
        self, inputs: str, outputs: str, texts: Sequence[str], preamble: str, name: str
    ) -> None:
        self._inputs = parse_parameters(inputs, "inputs")
        self._outputs = parse_parameters(outputs, "outputs")
        self._has_generic = any(each.dtype is None for each in (*self._inputs, *self._outputs))
        self._name, self._preamble = name, preamble
        names = [each.name for each in (*self._inputs, *self._outputs)]
        if len(set(names)) < len(names):
            raise ValueError(f"each parameter needs a name of its own, got {', '.join(names)}")
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"name must be a C identifier, got {name!r}")
        self._has_index = "i" not in names and any(re.search(r"\bi\b", text) for text in texts)
        self._operations: dict[object, Operation] = {}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name}({', '.join(p.name for p in self._inputs)})>"

    def _prepare(
        self, values: Sequence[Any], outputs: Sequence[Array], size: ShapeLike | None
    ) -> _Call:
        if len(values) != len(self._inputs):
            raise TypeError(f"{self!r} takes {len(self._inputs)} arguments, got {len(values)}")
        types = [type_of(value, self._name) for value in values]
        given = [
            *zip(self._inputs, values, strict=True),
            *zip(self._outputs, outputs, strict=False),
        ]
        arrays = [(each, x) for each, x in given if isinstance(x, Array)]
        stream = arrays[0][1]._layout.stream if arrays else stream_for(None)
        shapes = [x.shape for each, x in arrays if not each.is_whole]
        if size is None and not shapes:
            raise ValueError(f"no argument of {self!r} gives it a shape: pass size=")
        shape = common_shape(shapes) if size is None else as_shape(size)
        generic = [t for each, t in zip(self._inputs, types, strict=True) if each.dtype is None]
        # The code can read `out` too, so T must hold its elements.
        generic += [x.dtype for each, x in given[len(values) :] if each.dtype is None]
        common = common_type(stream, generic or types)
        if self._has_generic and not (generic or types):
            raise TypeError(f"no argument of {self!r} gives T a type: declare one such as float")
        if self._has_generic and common.kind == "c":
            raise TypeError(_BY_LANE)
        operands = [
            self._operand(each, stream.dtype(each.dtype, common), value, own)
            for each, value, own in zip(self._inputs, values, types, strict=True)
        ]
        if self._has_index:
            operands.append(Positions(shape))
        return _Call(stream, shape, common, operands)

    def _operand(self, declared: Declared, dtype: DType, value: Any, own: Type) -> KernelOperand:
        subject = f"argument {declared.name} of {self._name}"
        if declared.is_whole:
            self._check_whole(expect_array(value, subject), dtype, subject)
            return contiguous(value)
        if declared.is_vector and isinstance(value, Array) and value.dtype.kind != "c":
            raise TypeError(f"{subject} takes complex numbers, got {own}. {VECTOR_ADVICE}")
        if not isinstance(own, type):
            check_same_kind(own, dtype, subject)
        elif rank(promote([], [own])) > rank(dtype):
            raise TypeError(f"{subject} is a {own.__name__}, which {dtype} cannot hold")
        return value if isinstance(value, Array) else Uniform(dtype, value)

    def _check_whole(self, x: Array, dtype: DType, subject: str) -> None:
        if x.dtype != dtype:
            raise TypeError(f"{subject} points to {dtype}, got {x.dtype}. Convert it with astype")

    def _operation(
        self, common: DType, outputs: Sequence[Variable], code: str, fold: Fold | None = None
    ) -> Operation:
        key = (common, *outputs, fold)
        if key not in self._operations:
            inputs = [
                Variable(name, common if dtype is None else dtype, "whole" if is_whole else "in")
                for name, dtype, is_whole, _ in self._inputs
            ]
            variables = (*inputs, *[Variable("i", INT64)] * self._has_index, *outputs)
            self._operations[key] = Operation(
                f"{self._name}_{common}",
                variables,
                code,
                fold,
                (COMPLEX_HEADER,) * any(each.type.kind == "c" for each in variables),
                f"typedef {variable_type(common)} T;\n{_located(self._preamble, 'preamble')}",
            )
        return self._operations[key]


class ElementwiseKernel(_UserKernel):
    """An elementwise function in OpenCL C. Its arguments broadcast, and can be any views.

    Args:
        inputs: Declarations, such as `"T x, float y, int *table"`. `T` is the common type of the
            inputs that have it. A parameter with `*` is a whole array, which the code indexes.
        outputs: The same for the results. Only these can be written.
        code: Statements that set the outputs. `i` is the element's flat index, as a `long`.
        preamble: Definitions that the code needs.
        name: What a trace shows.
    """

    __module__ = "clwrap.array"

    def __init__(
        self, inputs: str, outputs: str, code: str, *, preamble: str = "", name: str = "elementwise"
    ) -> None:
        super().__init__(inputs, outputs, [code, preamble], preamble, name)
        if not self._outputs:
            raise ValueError("an ElementwiseKernel needs at least one output")
        # The outputs are stored after the code, so a `return` in it must not leave the function.
        body = _located(f"{code}\n;", "code")
        self._code = f"#define return goto clwrap_end\n{body}#undef return\nclwrap_end:;"

    def __call__(
        self,
        *inputs: Operand,
        out: Array | Sequence[Array] | None = None,
        size: ShapeLike | None = None,
    ) -> Any:
        """Returns the output, or a tuple of them.

        Args:
            *inputs: An array or a number for each input.
            out: The arrays to write to, whose elements the code can also read. An output with `*`
                needs this.
            size: The shape to work through, if the arrays do not give it.
        """
        given = [] if out is None else list(out) if isinstance(out, tuple | list) else [out]
        results = [expect_array(x, f"out= of {self._name}") for x in given]
        if len(results) != len(self._outputs) and (given or any(p.is_whole for p in self._outputs)):
            names = ", ".join(each.name for each in self._outputs)
            raise TypeError(f"{self!r} needs out= with an array for each of: {names}")
        stream, shape, common, operands = self._prepare(inputs, results, size)
        variables = []
        for index, (name, declared, is_whole, _) in enumerate(self._outputs):
            dtype = stream.dtype(declared, common)
            role: Role = "whole out" if is_whole else "inout" if given else "out"
            if not given:
                results.append(new_array(stream.layout(dtype, shape)))
            elif not is_whole:
                _check_out(results[index], shape, dtype)
                if not np.can_cast(results[index].dtype, dtype):  # the code can read it too
                    raise TypeError(
                        f"output {name} of {self._name} is {dtype}, which cannot hold the "
                        f"{results[index].dtype} elements of out. Declare it as that type, or as T"
                    )
            else:
                self._check_whole(results[index], dtype, f"output {name} of {self._name}")
                if not results[index]._layout.is_contiguous:
                    raise ValueError(f"output {name} of {self._name} must be contiguous")
            variables.append(Variable(name, dtype, role))
        overwrite(self._operation(common, variables, self._code), shape, [*operands, *results])
        return results[0] if len(results) == 1 else tuple(results)


def _check_out(out: Array, shape: Shape, dtype: DType) -> None:
    if expect_array(out, "out=").shape != shape:
        raise ValueError(f"the result has shape {shape}, but out has {out.shape}")
    check_same_kind(dtype, out.dtype)


class _FoldKernel(_UserKernel):
    def __init__(
        self, inputs: str, accumulator: str, texts: dict[str, str], preamble: str, name: str
    ) -> None:
        super().__init__(inputs, "", [str(texts["map"]), preamble], preamble, name)
        self._texts = [_located(str(text), label) for label, text in texts.items()]
        self._dtype, self._lanes = parse_accumulator(accumulator)
        self._has_generic |= self._dtype is None

    def _folding(self, call: _Call, *, commutes: bool, exclusive: bool = False) -> Operation:
        dtype = call.stream.dtype(self._dtype, call.common)
        total: Element = computed_type(dtype)
        if self._lanes:  # three lanes take the room of four
            nbytes = total.itemsize * (self._lanes + self._lanes % 2)
            total = Record(f"{c_name(total)}{self._lanes}", nbytes)
        map, combine, identity = self._texts
        fold = Fold(total, map, combine, identity, commutes, exclusive)
        result = Variable("clwrap_result", total if self._lanes else dtype, "out")
        return self._operation(call.common, [result], "clwrap_result = clwrap_total;", fold)

    def _deliver(self, result: Array, out: Array | None) -> Array:
        if self._lanes:
            result = contiguous(result._lanes(np.dtype(self._dtype), self._lanes))
        return deliver(result, out)


class ReductionKernel(_FoldKernel):
    """A reduction in OpenCL C.

    Args:
        inputs: As for `ElementwiseKernel`.
        accumulator: The type of the totals. The lanes of a vector become the result's last axis.
        map: The expression for one element's total, from the inputs and `i`.
        combine: The expression that joins the totals `a` and `b`. It must be associative, and
            commute.
        identity: The total that `combine` leaves another unchanged by.
        preamble: Definitions that the expressions need.
        name: What a trace shows.
    """

    __module__ = "clwrap.array"

    def __init__(
        self,
        inputs: str,
        accumulator: str,
        *,
        map: str,
        combine: str,
        identity: str,
        preamble: str = "",
        name: str = "reduction",
    ) -> None:
        texts = {"map": map, "combine": combine, "identity": identity}
        super().__init__(inputs, accumulator, texts, preamble, name)

    def __call__(
        self,
        *inputs: Operand,
        axis: Axes = None,
        keepdims: bool = False,
        out: Array | None = None,
        size: ShapeLike | None = None,
    ) -> Array:
        """Reduce some axes, by default all. `size` is the shape, if the inputs do not give it."""
        call = self._prepare(inputs, (), size)
        operation = self._folding(call, commutes=True)
        totals = reduce(call.stream, operation, call.shape, call.operands, axis, keepdims)
        return self._deliver(totals, out)


class ScanKernel(_FoldKernel):
    """A scan in OpenCL C. It is made like a `ReductionKernel`, but `combine` need not commute."""

    __module__ = "clwrap.array"

    def __init__(
        self,
        inputs: str,
        accumulator: str,
        *,
        map: str,
        combine: str,
        identity: str,
        preamble: str = "",
        name: str = "scan",
    ) -> None:
        texts = {"map": map, "combine": combine, "identity": identity}
        super().__init__(inputs, accumulator, texts, preamble, name)

    def __call__(
        self,
        *inputs: Operand,
        axis: int | None = -1,
        exclusive: bool = False,
        out: Array | None = None,
        size: ShapeLike | None = None,
    ) -> Array:
        """The running totals along an axis, or with None through all elements.

        If `exclusive`, each total leaves out its own element.
        """
        call = self._prepare(inputs, (), size)
        if axis is None:
            values = [
                flat(broadcast_to(x, call.shape))
                if isinstance(x, Array) and not each.is_whole
                else x
                for each, x in zip(self._inputs, inputs, strict=True)
            ]
            call = self._prepare(values, (), call.stream.layout(INT64, call.shape).size)
        axis = axis_index(0 if axis is None else axis, len(call.shape))
        operation = self._folding(call, commutes=False, exclusive=bool(exclusive))
        totals = new_array(call.stream.layout(operation.variables[-1].type, call.shape))
        scan(call.stream, operation, call.shape, [*call.operands, totals], axis)
        return self._deliver(totals, out)
