"""The planner for one axis of an exact Euclidean distance transform.

Each element of a line has a height: its squared distance along the axes so far. Its new one is the
least cost of any site, which is that site's height plus the squared distance to it. So the costs
are the lower envelope of some parabolas, and of equal ones the first site counts.

A line is cut into bands, so that even one line keeps a device busy:

1. Each band finds the envelope of its own sites with a stack, as Meijster's algorithm does.
2. The envelopes of two neighbouring sets of bands cross just once. A search finds where, for sets
   of 1, 2, 4 and more bands. The crossings make a search tree.
3. Each band of the result looks up its first site in the tree, and walks on from there.
"""

from __future__ import annotations

import math

from clwrap.array._codegen.indexer import NARROW_LIMIT
from clwrap.array._codegen.template import kernel_source, template
from clwrap.array._core.dtypes import BOOL, c_name
from clwrap.array._core.integers import ceil_divide
from clwrap.array._core.layout import OperandLayout
from clwrap.array._core.limits import Limits
from clwrap.array._planning.plan import Constant, Plan, Scratch

_BAND = 32
_GROUP, _CPU_GROUP = 128, 1
_NOTE_BYTES = 8


def plan_distances(limits: Limits, axis: int, *layouts: OperandLayout) -> Plan:
    """The operands, whose arrays are contiguous, are:

    - the heights or, for the first axis, the image as bools;
    - whether the image has no background;
    - the spacing of the axis, which counts only if the costs are floats;
    - the costs to write and, if they are wanted, the sites.
    """
    plan, heights, costs = Plan(len(layouts)), layouts[0], layouts[3]
    length, step = costs.shape[axis], math.prod(costs.shape[axis + 1 :])
    group = _CPU_GROUP if limits.is_cpu else min(_GROUP, limits.group)
    lines, bands = math.prod(costs.shape) // length, ceil_divide(length, _BAND)
    operands = [*plan.given]
    if len(layouts) == 4:
        operands.append(plan.add(Constant((None, 0))))
    operands.append(plan.add(Scratch(lines * bands * _NOTE_BYTES)))
    is_integer = costs.dtype.kind == "i"
    defines = {
        "IS_FIRST": heights.dtype == BOOL,
        "IS_INTEGER": is_integer,
        "Height": c_name(heights.dtype),
        "Cost": c_name(costs.dtype),
        "NONE": f"{c_name(costs.dtype).upper()}_MAX" if is_integer else "INFINITY",
        "index_t": "long" if limits.is_cpu or 2 * lines * length >= NARROW_LIMIT else "int",
    }

    def launch(name: str, parts: int, span: int) -> None:
        text, macros = template(__file__, "distance"), {"STEP": name.upper(), **defines}
        kernel, items = kernel_source(f"distance_{name}", text, group, macros), lines * parts
        plan.launch(kernel, ceil_divide(items, group), operands, items, step, length, span)

    span = 1
    launch("envelopes", bands, span)
    while span < bands:
        span *= 2
        launch("crossings", ceil_divide(bands, span), span)
    launch("costs", bands, span)
    return plan
