"""Scatters: `x[indices] = values`, where the last of the values for an element wins.

Each index claims its slot in a table with its own number, and the highest remains. If the table is
dense, each slot then fetches its winner's value, so that x is written in order.
"""

from __future__ import annotations

import math
from functools import cache

from clwrap.array._algorithms.map.planner import plan_map
from clwrap.array._algorithms.scatter.geometry import WRAPPED, Geometry
from clwrap.array._codegen.axes import Axis, collapse
from clwrap.array._codegen.operands import uniform_type
from clwrap.array._codegen.operation import Operation, Variable
from clwrap.array._core.dtypes import INT64, UINT32, DType, c_name, cast, load, store
from clwrap.array._core.layout import OperandLayout, Shape, dense_strides
from clwrap.array._core.limits import Limits
from clwrap.array._core.shapes import broadcast_strides
from clwrap.array._planning.plan import Constant, Plan, Scratch
from clwrap.errors import UnsupportedError

_MOST_SLOTS_PER_INDEX = 8  # up to here, to go through all slots beats random writes

_SLOT = WRAPPED.format(index="index", length="length")
_INDEX = (Variable("index", INT64), Variable("length", INT64))
_PLACE = (Variable("rest", INT64), Variable("stride", INT64))
_CLAIMS = Variable("claims", UINT32, "whole out")
_NUMBER = Variable("number", UINT32)
_CLEARING_ALL = Operation("scatter_clear", (Variable("claim", UINT32, "out"),), "claim = 0;")
_CLEARING = Operation("scatter_clear", (_CLAIMS, *_INDEX), f"claims[{_SLOT}] = 0;")
_CLAIMING = Operation(
    "scatter_claim", (_CLAIMS, *_INDEX, _NUMBER), f"atomic_max(claims + {_SLOT}, number);"
)

_Operand = tuple[int, OperandLayout]
"""An operand's number in the plan, and the layout that a launch sees it in."""


def plan_scatter(
    limits: Limits,
    axis: int,
    position: int,
    are_distinct: bool,
    x: OperandLayout,
    indices: OperandLayout,
    values: OperandLayout,
) -> Plan:
    """The indices are for `axis`, and their own axes come at `position` among the others."""
    geometry, plan = Geometry.of(x, axis, position, indices.shape), Plan(3)
    shape, count, slots = geometry.shape(x), math.prod(indices.shape), x.shape[axis]
    value_strides = broadcast_strides(values, shape)[position : position + len(indices.shape)]
    if not math.prod(shape):
        return plan

    def launch(operation: Operation, shape: Shape, *operands: _Operand) -> None:
        numbers, layouts = zip(*operands, strict=True)
        plan.include(plan_map(limits, operation, shape, *layouts), numbers)

    def uniform(value: int) -> _Operand:
        return plan.add(Constant((value,))), uniform_type(INT64)[0]

    def positions(shape: Shape, strides: Shape, start: int = 0) -> _Operand:
        return plan.add(Constant((start,))), OperandLayout("positions", INT64, shape, strides)

    picked, strides = geometry.aligned(indices)
    index = ((1, OperandLayout("memory", indices.dtype, picked, strides)), uniform(slots))
    place = (positions(shape, geometry.rest_strides(x)), uniform(x.strides[axis]))
    scattered = ((0, x), *place, *index, (2, values))
    # Indices that all have the same values cannot disagree.
    picked_axes = collapse(map(Axis, indices.shape, zip(value_strides)), None)
    if are_distinct or not any(each.strides[0] for each in picked_axes):
        launch(_scattering(x.dtype, is_contested=False), shape, *scattered)
        return plan

    if count >= 2**32:
        raise UnsupportedError("fewer than 2**32 indices can be assigned at once: split them")
    table = plan.add(Scratch(slots * UINT32.itemsize))
    claims = (table, OperandLayout("memory", UINT32, (slots,), (1,)))
    numbers = positions(picked, dense_strides(picked), 1)  # 0 means no claim
    is_dense = slots <= _MOST_SLOTS_PER_INDEX * count and len(picked_axes) == 1
    if is_dense:
        launch(_CLEARING_ALL, (slots,), claims)
    else:
        launch(_CLEARING, picked, claims, *index)
    launch(_CLAIMING, picked, claims, *index, numbers)
    if not is_dense:
        launch(_scattering(x.dtype, is_contested=True), shape, *scattered, claims, numbers)
        return plan

    every = geometry.around(x.shape, (slots,))
    source = list(broadcast_strides(values, shape))
    source[position : position + len(indices.shape)] = [0]
    line, step = geometry.aligned(claims[1])
    launch(
        _fetching(x.dtype, values.dtype),
        every,
        (table, OperandLayout("memory", UINT32, line, step)),
        (2, values),
        positions(every, tuple(source)),
        uniform(picked_axes[0].strides[0]),
        (0, x),
        positions(every, geometry.around(x.strides, (x.strides[axis],))),
    )
    return plan


@cache
def _scattering(dtype: DType, *, is_contested: bool) -> Operation:
    variables = [Variable("x", dtype, "whole out"), *_PLACE, *_INDEX, Variable("value", dtype)]
    code = store(dtype, "x", f"rest + {_SLOT} * stride", "value")
    if is_contested:
        variables += [Variable("claims", UINT32, "whole"), _NUMBER]
        code = f"if (claims[{_SLOT}] == number) {code}"
    return Operation(f"scatter_{dtype}", tuple(variables), code)


@cache
def _fetching(dtype: DType, given: DType) -> Operation:
    """It stores nothing for an unclaimed slot, whose memory may be that of a claimed one too."""
    inputs = (Variable("claim", UINT32), Variable("values", given, "whole"), *_PLACE)
    variables = (*inputs, Variable("x", dtype, "whole out"), Variable("offset", INT64))
    code = f"""
        if (claim) {{
            {c_name(given)} value = {load(given, "values", "rest + (long)(claim - 1) * stride")};
            {store(dtype, "x", "offset", cast("value", given, dtype))}
        }}"""
    return Operation(f"scatter_fetch_{dtype}", variables, code)
