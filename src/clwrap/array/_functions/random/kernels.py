"""The operations that turn blocks into numbers. Each takes a block's number and the seed first."""

from __future__ import annotations

from functools import cache

from clwrap.array._codegen.loop import macros_for
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._codegen.template import template, with_defines
from clwrap.array._core.dtypes import UINT64, DType, Record, c_name

BLOCK_BYTES = 16

_STATE = (Variable("block", UINT64), Variable("seed", UINT64))
_HEADER = "#include <clwrap/random.h>"
_FUNCTIONS = {"random": "philox_uniform", "standard_normal": "philox_normal"}


@cache
def drawing_floats(name: str, dtype: DType) -> Operation:
    """Fills a whole block with floats."""
    block = Record(f"{c_name(dtype)}{BLOCK_BYTES // dtype.itemsize}", BLOCK_BYTES)
    code = f"out = {_FUNCTIONS[name]}_{block.name}(seed, block);"
    variables = (*_STATE, Variable("out", block, "out"))
    return Operation(
        f"{name}_{dtype}", variables, code, None, (_HEADER,), is_heavy=name != "random"
    )


@cache
def drawing_integers(dtype: DType) -> Operation:
    ends = (Variable("low", UINT64), Variable("high", UINT64), Variable("is_open", UINT64))
    code = "out = low + philox_integer(seed, block, high - is_open - low);"
    variables = (*_STATE, *ends, Variable("out", dtype, "out"))
    return Operation(f"integers_{dtype}", variables, code, None, (_HEADER,), is_heavy=True)


@cache
def sampling(name: str, real: DType, output: DType, *parameters: DType) -> Operation:
    """Calls a function of samplers.cl, which computes in `real`."""
    inputs = (*_STATE, *(Variable(f"given{i}", dtype) for i, dtype in enumerate(parameters)))
    code = f"out = clwrap_{name}({', '.join(each.name for each in inputs)});"
    library = (_HEADER, with_defines(template(__file__, "samplers"), macros_for(real)))
    variables = (*inputs, Variable("out", output, "out"))
    return Operation(f"{name}_{real}", variables, code, None, library, is_heavy=True)
