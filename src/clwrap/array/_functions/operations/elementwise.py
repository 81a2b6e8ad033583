"""A user's own elementwise function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from clwrap._program.source.source import Path, Structs
from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._codegen.operation import Fold
from clwrap.array._core.array import ShapeLike
from clwrap.array._functions.operations.base import UserOperation, statements
from clwrap.array._functions.operations.definitions import Definitions
from clwrap.array._functions.operations.signature import Signature


class ElementwiseKernel(UserOperation):
    """An elementwise function in OpenCL C. Its arguments broadcast, and can be any views.

    It is built at the first call with each set of dtypes, but reads its headers now.

    A call does not wait. NumPy has nothing like it, but CuPy's class of this name is close.

    Args:
        inputs: Declarations, such as `"T x, float y, int *table"`. A capital letter is the common
            type of the arguments that have it. A parameter with `*` is a whole array, which the
            code indexes.
        outputs: The same for the results. Only these can be written.
        code: Statements that set the outputs. `i` is the element's flat index, as a `long`.
        preamble: Definitions that the code needs.
        name: What a trace shows.
        options: Compiler options, as for `Program`.
        defines: Macros for the preamble and the code. One for a type can declare parameters too.
        include_dirs: Where `#include` looks, besides the working folder.
        types: Structs made with `struct`, for the parameters and the code.

    Examples:
        >>> blend = xp.ElementwiseKernel("T x, T y, T t", "T out", "out = x + t * (y - x);")
        >>> print(blend(xp.asarray([0.0, 4]), 8, t=0.25))
        [2. 5.]
    """

    _planner, _example = plan_map, ((2,),)

    def __init__(
        self,
        inputs: str,
        outputs: str,
        code: str,
        *,
        preamble: str = "",
        name: str = "elementwise",
        options: str | Iterable[str] = "",
        defines: Mapping[str, object] | None = None,
        include_dirs: Path | Iterable[Path] = (),
        types: Structs = (),
    ) -> None:
        texts = {"preamble": preamble, "code": code}
        definitions = Definitions(texts, options, defines, include_dirs, types)
        super().__init__(name, inputs, outputs, definitions)
        if not self._outputs:
            raise ValueError("an ElementwiseKernel needs at least one output")

    def __call__(
        self, /, *inputs: Any, out: Any = None, size: ShapeLike | None = None, **named: Any
    ) -> Any:
        """Enqueue the function, without waiting. Returns the output, or a tuple of them.

        Args:
            *inputs: An array or a number for each input. Vectors have their lanes on the last
                axis, and structs are a dict of their fields, or a `Buffer`.
            out: The arrays to write to, whose elements the code can also read. An output with `*`
                needs one.
            size: The shape to work through, if the arrays do not give it.
            **named: Inputs and outputs by their names.
        """
        arguments = self._arguments(self._bind(inputs, named, out))
        shape = self._shape(arguments, size)
        arguments.make_outputs(shape)
        operation = self._operation(arguments.stream, arguments.signature)
        arguments.prepare_writes(in_step=True)
        self._launch(arguments, operation, (shape,))
        return arguments.results(len(self._outputs))

    def _work(self, signature: Signature, texts: Mapping[str, str]) -> tuple[str, Fold | None]:
        return statements(texts["code"]), None
